"""A new process attaches a lake of many tables, and lists them with their columns."""

import contextlib
import functools

from bench.answers import expect
from bench.lakes import Lake
from bench.results import TIME, times_as_fast
from bench.run import Metrics, Run
from bench.session import query, timed

TYPES = ["BIGINT", "VARCHAR", "DOUBLE", "TIMESTAMP", "BOOLEAN"] * 2
NAMES = [f"c{n}" for n in range(len(TYPES))]
LIST_SQL = """SELECT name, column_names, column_types FROM (SHOW ALL TABLES)
              WHERE database = 'lake' ORDER BY name"""


def attach_and_list(run: Run) -> None:
    tables = [f"t{n:04}" for n in range(run.size(1000, 50))]
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(NAMES, TYPES, strict=True))

    @functools.cache
    def lake_of(peer: str) -> Lake:
        lake = stack.enter_context(run.lake())
        creates = (f"CREATE TABLE {table} ({columns})" for table in tables)
        with run.attached(peer, lake) as worker:
            worker.call(query, ";".join(["BEGIN", *creates, "COMMIT"]))
        lake.settle()
        return lake

    def measure(peer: str) -> Metrics:
        lake = lake_of(peer)
        with run.worker(peer) as worker:
            milliseconds, rows = worker.call(timed, lake.attach_sql, LIST_SQL)
        expect("tables", rows, [(table, NAMES, TYPES) for table in tables])
        return {"time": milliseconds}

    with contextlib.ExitStack() as stack:
        run.report("", TIME, run.take_turns(measure).figures("time"), times_as_fast(15))
