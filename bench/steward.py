"""Importing a large file beside DuckDB's own COPY, and searching a lake of many tables."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.answers import expect
from bench.results import LOCHAN, TIME, under, within
from bench.run import Metrics, Run
from bench.session import query, timed
from tools.dev import hosts
from tools.dev.workspace import PROGRAM

COPY = "DuckDB's COPY"
LIMIT = "1GB"
ROWS_SQL = """
    SELECT range AS id, 'customer ' || hash(range) % 100000 AS customer,
        (hash(range, 1) % 50)::INT AS units,
        (hash(range, 2) % 100000) / 100 AS price, DATE '2020-01-01' + (range % 1800)::INT AS day,
        TIMESTAMP '2020-01-01' + to_seconds(range) AS seen, range % 3 = 0 AS paid,
        md5(range::VARCHAR) AS token, 'left at the door, "as asked" ' || range % 97 AS note
    FROM range({})"""
CHECK_SQL = (
    "SELECT count(*), bit_xor(hash(id, customer, units, price, day, seen, paid, token, "
    "note)) FROM {}"
)


def import_file(run: Run, *, extension: str, rows: int) -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, hosts.connect_plain() as plain:
        source = Path(scratch, f"source.{extension}")
        plain.execute(f"COPY ({ROWS_SQL.format(run.size(rows, 100_000))}) TO {hosts.quote(source)}")
        answers = []

        def measure(side: str) -> Metrics:
            with tempfile.TemporaryDirectory(dir=scratch) as out:
                copy = (
                    f"SET memory_limit = '{LIMIT}'; "
                    f"COPY (FROM {hosts.quote(source)}) TO '{out}/t.parquet'"
                )
                metrics = _spend(
                    [PROGRAM, "import", f"{out}/lake", "t", source, "--memory-limit", LIMIT]
                    if side == LOCHAN
                    else [Path(sys.prefix, "bin/duckdb"), "-c", copy]
                )
                answers.append(plain.execute(CHECK_SQL.format(f"'{out}/**/*.parquet'")).fetchall())
            expect("the rows", answers[-1], answers[0])
            return metrics

        samples = run.take_turns(measure, [LOCHAN, COPY])
        size = f"{source.stat().st_size / 1e9:.1f} GB"
    run.report(size, TIME, samples.figures("time", [LOCHAN, COPY]), within(1.2))
    run.report("peak memory", "MB", samples.figures("memory", [LOCHAN, COPY]), under(1000))


def _spend(command: list[str | Path]) -> Metrics:
    os.sync()
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[0]} failed")
    return {"time": (time.perf_counter() - start) * 1000, "memory": usage.ru_maxrss / 1000}


def documented_tables_sql(count: int) -> str:
    columns = ", ".join(f"c{n} INT" for n in range(9))
    script = [
        f"""CREATE TABLE t{n} (own_{n}_ INT, {columns}); COMMENT ON TABLE t{n} IS
            '{{"description": "Sales of shop {n}.", "owner": "team {n % 20}", "tags": ["gold"]}}'"""
        for n in range(count)
    ]
    return ";".join(["BEGIN", *script, "COMMIT"])


def search(run: Run) -> None:
    searches = {
        "tables": "SELECT table_name FROM lochan_search('lake', 'gold shop 7.') LIMIT 1",
        "columns": "SELECT table_name FROM lochan_search_columns('lake', 'own_7_')",
    }
    with run.lake() as lake:
        with run.attached(LOCHAN, lake) as worker:
            worker.call(query, documented_tables_sql(run.size(10_000, 100)))
        lake.settle()

        def measure(peer: str) -> Metrics:
            metrics = {}
            for kind, sql in searches.items():
                with run.attached(peer, lake) as worker:
                    for turn in ("first", "again"):
                        metrics[f"{kind}, {turn}"], rows = worker.call(timed, sql)
                        expect(kind, len(rows), 1)
            return metrics

        samples = run.take_turns(measure, [LOCHAN])
    for kind in searches:
        for turn in ("first", "again"):
            run.report(
                f"{kind}, {turn}", TIME, samples.figures(f"{kind}, {turn}", [LOCHAN]), under(200)
            )
