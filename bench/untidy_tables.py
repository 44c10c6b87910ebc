"""Warm scans of tables that upkeep has not reached, against clean ones with the same rows."""

import statistics
from collections.abc import Callable

from bench import orders
from bench.answers import expect
from bench.lakes import Lake
from bench.results import LOCHAN, TIME, within
from bench.run import DUCKLAKES, Metrics, Run
from bench.session import query, timed
from bench.worker import Worker

INLINING_COMMITS = 100


def inlined_rows(run: Run) -> None:
    rows = run.size(100_000, 5000)
    step = rows // INLINING_COMMITS

    def fill(worker: Worker, lake: Lake) -> None:
        worker.call(query, f"CREATE TABLE untidy AS {orders.rows_sql(0, 0)}")
        worker.call(query, f"CALL lake.set_option('data_inlining_row_limit', {step})")
        for start in range(0, rows, step):
            worker.call(query, f"INSERT INTO untidy {orders.rows_sql(start, start + step)}")
        expect("data files", lake.catalog_sql("SELECT count(*) FROM ducklake_data_file"), "0")

    _compare(run, fill, orders.rows_sql(0, rows))


def deleted_rows(run: Run) -> None:
    rows = run.size(10_000_000, 200_000)
    is_deleted = "hash(id, 6) % 10 = 0"

    def fill(worker: Worker, _: Lake) -> None:
        worker.call(query, f"CREATE TABLE untidy AS {orders.rows_sql(0, rows)}")
        worker.call(query, f"DELETE FROM untidy WHERE {is_deleted}")

    _compare(run, fill, f"FROM ({orders.rows_sql(0, rows)}) WHERE NOT ({is_deleted})")


def _compare(run: Run, fill: Callable[[Worker, Lake], None], rows_sql: str) -> None:
    def measure(peer: str) -> Metrics:
        times: dict[str, list[float]] = {"untidy": [], "clean": []}
        with run.lake() as lake, run.attached(peer, lake) as worker:
            fill(worker, lake)
            worker.call(query, f"CREATE TABLE clean AS {rows_sql}")
            answer = worker.call(query, orders.scan_sql(f"({rows_sql})"))
            lake.settle()
            for number in range(1 + 4 * run.rounds):
                for table in list(times)[:: -1 if number % 2 else 1]:
                    milliseconds, rows = worker.call(timed, orders.scan_sql(table))
                    expect(f"the {table} table", rows, answer)
                    times[table].append(milliseconds)
        # The first of each warms up.
        return {table: statistics.median(values[1:]) for table, values in times.items()}

    # The rounds are within one process, since the tables take long to make.
    samples = run.take_turns(measure, rounds=1)
    for peer in DUCKLAKES:
        figures = [samples.figure(peer, "untidy"), samples.figure(peer, "clean").named("clean")]
        run.report(peer, TIME, figures, within(1.5, or_more_by=20) if peer == LOCHAN else None)
