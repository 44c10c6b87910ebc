"""Very many writers at once, each a DuckDB of its own, and the connections that they hold."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

from bench import readings, writer
from bench.lakes import Lake
from bench.results import LOCHAN, RATE, Figure, at_most
from bench.run import Run
from bench.session import Session, query
from bench.writer import Method, Outcome
from tools.dev import hosts

PROCESSES = 4
SAMPLE_SECONDS = 0.25


def connected_writers(run: Run) -> None:
    writers, commits = run.size((200, 20), (20, 5))
    batches = [range(n * commits, (n + 1) * commits) for n in range(writers)]
    with run.lake() as lake, contextlib.ExitStack() as stack:
        with run.attached(LOCHAN, lake) as worker:
            worker.call(query, readings.CREATE_SQL)
            snapshots = worker.call(readings.count_snapshots)
        workers = [stack.enter_context(run.worker(LOCHAN)) for _ in range(PROCESSES)]
        for worker in workers:
            worker.call(_connect, lake.attach_sql, writers // PROCESSES)

        connections = []
        start = time.perf_counter()
        with ThreadPoolExecutor(PROCESSES) as pool:
            running = [
                pool.submit(worker.call, _write, batches[n::PROCESSES])
                for n, worker in enumerate(workers)
            ]
            while wait(running, timeout=SAMPLE_SECONDS).not_done:
                connections.append(_count_connections(lake))
        seconds = time.perf_counter() - start
        connections.append(_count_connections(lake))

        outcome = writer.total(future.result() for future in running)
        with run.attached(LOCHAN, lake) as worker:
            writer.check(worker, outcome, snapshots)

    run.report("", RATE, [Figure(LOCHAN, [len(outcome.committed) / seconds])])
    run.report("failed", "commits", [Figure(LOCHAN, [len(outcome.errors)])], at_most(0))
    run.report("at the peak", "connections", [Figure(LOCHAN, [max(connections)])], at_most(writers))
    if outcome.errors:
        run.fail(LOCHAN, outcome.errors[0])


def _count_connections(lake: Lake) -> int:
    sql = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
             AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""
    return int(lake.catalog_sql(sql))


def _connect(session: Session, attach_sql: str, count: int) -> None:
    session.kept["writers"] = [Session(hosts.connect_lochan()) for _ in range(count)]
    for own in session.kept["writers"]:
        query(own, f"SET threads = 1; {attach_sql}")


def _write(session: Session, batches: list[range]) -> Outcome:
    ready = threading.Barrier(len(batches))

    def write(own: Session, own_batches: range) -> Outcome:
        ready.wait()
        return writer.commit(own, Method.LITERAL, own_batches)

    with ThreadPoolExecutor(len(batches)) as pool:
        return writer.total(pool.map(write, session.kept["writers"], batches))
