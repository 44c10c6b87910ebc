"""Writer processes that commit to one table at once."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench import readings, writer
from bench.answers import expect
from bench.lakes import Catalog, Lake
from bench.results import LOCHAN, RATE, REFERENCE, at_most, times_as_fast
from bench.run import Metrics, Run
from bench.session import query
from bench.worker import Worker
from bench.writer import Method, Outcome, Writer

WRITERS = 8
WARM_UP_COMMITS = 3
TARGETS = {Method.LITERAL: times_as_fast(10), Method.PREPARED: times_as_fast(15)}


def eight_writers(run: Run, method: Method, catalog: Catalog) -> None:
    def measure(peer: str) -> Metrics:
        with run.lake(catalog) as lake, _team(run, peer, lake, method) as team:
            with team.flat_out():
                time.sleep(run.size(6, 1))
            team.check()
            return {"rate": team.count_timed() / team.seconds, "failed": team.count_failed(peer)}

    is_headline = catalog is Catalog.POSTGRES
    samples = run.take_turns(measure, rounds=None if is_headline else 1)
    run.report("", RATE, samples.figures("rate"), TARGETS[method] if is_headline else None)
    run.report("failed", "commits", samples.figures("failed"), at_most(0))


def reference_among_writers(run: Run) -> None:
    """Eight of Lochan's writers must leave room for one that does not queue with them."""
    commits = run.size(20, 5)

    def measure(_: str) -> Metrics:
        with (
            run.lake() as lake,
            _team(run, LOCHAN, lake, Method.PREPARED) as team,
            run.attached(REFERENCE, lake) as worker,
        ):
            guest = Writer(worker, Method.LITERAL, number=WRITERS)
            with team.flat_out():
                time.sleep(1)  # For the others to reach full speed.
                outcome = guest.commit(commits)
            team.check(outcome)
            team.count_failed(LOCHAN)
            return {
                "failed": len(outcome.errors),
                "guest": len(outcome.committed) / outcome.seconds,
                "ours": (team.count_timed() - len(outcome.committed)) / team.seconds,
            }

    samples = run.take_turns(measure, [LOCHAN], rounds=1)
    failed, guest, ours = (samples.figures(name, [LOCHAN]) for name in ("failed", "guest", "ours"))
    run.report(f"failed of its {commits}", "commits", failed, at_most(0))
    run.report("its rate", RATE, guest)
    run.report("their rate", RATE, ours)


class _Team:
    def __init__(self, workers: list[Worker], method: Method) -> None:
        self._first = workers[0]
        self._snapshots_before = self._first.call(readings.count_snapshots)
        with ThreadPoolExecutor(len(workers)) as pool:
            self._writers = list(pool.map(Writer, workers, [method] * WRITERS, range(WRITERS)))
        for sender in self._writers:
            expect("failed commits", sender.commit(WARM_UP_COMMITS).errors, [])
        self._start = self._end = 0.0

    @property
    def seconds(self) -> float:
        return self._end - self._start

    @contextlib.contextmanager
    def flat_out(self) -> Iterator[None]:
        """The writers start together, and commit for as long as the block lasts."""
        ready, over = threading.Barrier(len(self._writers) + 1), threading.Event()

        def write(sender: Writer) -> None:
            ready.wait()
            sender.commit_until(over.is_set)

        with ThreadPoolExecutor(len(self._writers)) as pool:
            running = pool.map(write, self._writers)
            self._start = time.time()
            ready.wait()
            try:
                yield
            finally:
                self._end = time.time()
                over.set()
            list(running)

    def count_timed(self) -> int:
        """The snapshots dated within the block. A writer may retry for long after it."""
        sql = f"""SELECT count(*) FROM lake.snapshots()
                  WHERE epoch(snapshot_time) BETWEEN {self._start} AND {self._end}"""
        return int(self._first.call(query, sql)[0][0])

    def count_failed(self, peer: str) -> int:
        """Raises if any of Lochan's commits failed."""
        errors = [error for sender in self._writers for error in sender.outcome.errors]
        if errors and peer == LOCHAN:
            raise RuntimeError(f"{len(errors)} commits failed, the first with: {errors[0]}")
        return len(errors)

    def check(self, *others: Outcome) -> None:
        outcome = writer.total([*others, *(sender.outcome for sender in self._writers)])
        writer.check(self._first, outcome, self._snapshots_before)


@contextlib.contextmanager
def _team(run: Run, peer: str, lake: Lake, method: Method) -> Iterator[_Team]:
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(run.worker(peer)) for _ in range(WRITERS)]
        for worker in workers:
            worker.call(query, lake.attach_sql)
        workers[0].call(query, readings.CREATE_SQL)
        yield _Team(workers, method)
