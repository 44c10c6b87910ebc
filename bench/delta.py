"""Reading a Delta table where it lies, beside delta-rs. Only the peers' Python has that."""

import time
from pathlib import Path

from bench.answers import expect
from bench.results import DELTA, LOCHAN, TIME, faster_than_peer
from bench.run import Metrics, Run
from bench.session import Rows, Session, query

OVER_ARROW = f"{DELTA} with DuckDB"
QUERY_BUILDER = f"{DELTA}'s own SQL"
SIDES = [LOCHAN, OVER_ARROW, QUERY_BUILDER]


def _write(session: Session, path: Path, rows: int, files: int) -> None:
    """In ten commits, with a checkpoint after the eighth."""
    from deltalake import DeltaTable, write_deltalake

    for commit in range(10):
        first, end = rows * commit // 10, rows * (commit + 1) // 10
        batch = session.connection.execute(
            f"SELECT range AS id, range * {files} // {rows} AS part, md5(range::VARCHAR) AS name,"
            " (hash(range) % 100000)::BIGINT AS cents, TIMESTAMPTZ '2025-01-01 00:00:00Z' +"
            f" to_seconds(range) AS made_at FROM range({first}, {end})"
        ).to_arrow_table()
        write_deltalake(path, batch, mode="append", partition_by="part")
        if commit == 7:
            DeltaTable(path).create_checkpoint()


def _ask(session: Session, side: str, path: Path, sql: str) -> tuple[float, Rows]:
    """The milliseconds that it takes from the path to the answer, without loading libraries."""
    if side != LOCHAN:
        import pyarrow.dataset
        from deltalake import DeltaTable, QueryBuilder
    start = time.perf_counter()
    if side == LOCHAN:
        rows = query(session, sql.format(f"lochan_delta_scan('{path}')"))
    elif side == OVER_ARROW:
        session.connection.register("t", DeltaTable(path).to_pyarrow_dataset())
        rows = query(session, sql.format("t"))
    else:
        found = QueryBuilder().register("t", DeltaTable(path)).execute(sql.format("t")).read_all()
        rows = [tuple(row.values()) for row in pyarrow.table(found).to_pylist()]
    return (time.perf_counter() - start) * 1000, rows


def _compare(run: Run, path: Path, name: str, sql: str, speedup: float) -> None:
    answers: list[Rows] = []

    def measure(side: str) -> Metrics:
        with run.worker(side) as worker:
            milliseconds, rows = worker.call(_ask, side, path, sql)
        answers.append(rows)
        expect("the answer", rows, answers[0])
        expect("that there is one", bool(rows), True)
        return {"time": milliseconds}

    ours, over_arrow, own_sql = run.take_turns(measure, SIDES).figures("time", SIDES)
    run.report(f"{name}, over Arrow", TIME, [ours, over_arrow], faster_than_peer(speedup))
    run.report(name, TIME, [ours, own_sql], faster_than_peer(1) if speedup == 1 else None)


def scan(run: Run) -> None:
    with run.lake() as lake:
        with run.worker(DELTA) as worker:
            worker.call(_write, lake.data, run.size(20_000_000, 4_000_000), 20)
        # No statistic can answer it.
        every_column = (
            "SELECT sum(CASE WHEN name < '8' AND made_at > '2025-02-01T00:00:00Z'"
            " THEN id + part + cents END) FROM {}"
        )
        _compare(run, lake.data, "every column", every_column, 1)
        _compare(run, lake.data, "one column", "SELECT sum(cents) FROM {}", 1)


def many_files(run: Run) -> None:
    files = run.size(10_000, 200)
    with run.lake() as lake:
        with run.worker(DELTA) as worker:
            worker.call(_write, lake.data, 100 * files, files)
        for name, condition in [("statistics", "id = 12345"), ("partition", "part = 123")]:
            sql = f"SELECT max(name) FROM {{}} WHERE {condition}"
            _compare(run, lake.data, f"one file by its {name}", sql, 2)
        _compare(run, lake.data, "all files", "SELECT sum(cents) FROM {}", 1)
