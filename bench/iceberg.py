"""Serving a lake to Iceberg's clients."""

import json
import os
import statistics
import time
from pathlib import Path

from bench import many_files
from bench.answers import expect
from bench.lakes import Lake
from bench.results import LOCHAN, TIME, Figure, under, within
from bench.run import Metrics, Run
from tools.dev import hosts
from tools.dev.server import Server
from tools.dev.spark import Spark

TABLE = "/iceberg/v1/namespaces/main/tables/events"
NATIVE = "a native Iceberg table"
WITH_ZSTD = "with zstd"  # As the native table has, by default.
COMMITS = 120  # So that the server has as many snapshots as it serves.
CHANGES = {
    "an append": "INSERT INTO events (rising) SELECT -1 - range FROM range(1000)",
    "a delete": "DELETE FROM events WHERE rising = {}",
}


def _serve(lake: Lake) -> Server:
    return Server([lake.catalog], lake.folder / "state", upkeep_enabled="false")


def _load(server: Server) -> tuple[float, int]:
    """The milliseconds that it takes, and the rows that the current snapshot counts."""
    start = time.perf_counter()
    reply = server.request(TABLE)
    milliseconds = (time.perf_counter() - start) * 1000
    totals = json.loads(reply.body)["metadata"]["snapshots"][-1]["summary"]
    return milliseconds, int(totals["total-records"]) - int(totals["total-position-deletes"])


def _fill(lake: Lake, files: int) -> list[str]:
    """Every file is a link to one, since the server reads each footer. Gives some of its keys."""
    with hosts.connect_lochan() as connection:
        connection.execute(f"{lake.attach_sql}; {many_files.create_sql(files)}")
    many_files.register(lake, files, hits=1)
    [first] = (lake.data / "main/events").iterdir()
    source = first
    for number in range(files):
        path = first.with_name(f"events-{number}.parquet")
        if path == first:
            continue
        if number % 50_000 == 0:  # A file can have only so many links.
            (source := path).write_bytes(first.read_bytes())
        else:
            os.link(source, path)
    start = int(first.stem.removeprefix("events-")) * many_files.ROWS_PER_FILE
    return [str(start + row) for row in range(many_files.ROWS_PER_FILE)]


def _derived_bytes(lake: Lake) -> int:
    return sum(path.stat().st_size for path in (lake.data / "main/iceberg.cache").rglob("*.*"))


def _measure_loads(run: Run, files: int) -> dict[str, list[float]]:
    samples: dict[str, list[float]] = {}
    with run.lake() as lake:
        keys = _fill(lake, files)
        with hosts.connect_lochan() as connection:
            connection.execute(lake.attach_sql)

            def load(name: str, server: Server) -> None:
                milliseconds, rows = _load(server)
                expect(
                    "the rows",
                    [(rows,)],
                    connection.execute("SELECT count(*) FROM events").fetchall(),
                )
                samples.setdefault(name, []).append(milliseconds)

            with _serve(lake) as server:
                load("the first load ever", server)
                for _ in range(COMMITS):
                    connection.execute(CHANGES["an append"])
                _load(server)
                for name, sql in CHANGES.items():
                    before = _derived_bytes(lake)
                    for key in keys[:20]:
                        connection.execute(sql.format(key))
                        load(f"after {name}", server)
                        load("unchanged", server)
                    samples[f"written after {name}"] = [(_derived_bytes(lake) - before) / 20e3]
                samples["memory"] = [server.megabytes("VmRSS")]
            with _serve(lake) as server:
                load("after a restart", server)
    return samples


def loads(run: Run) -> None:
    large, small = _measure_loads(run, run.size(100_000, 5_000)), _measure_loads(run, 1_000)
    targets = {"unchanged": under(20)}
    for change in CHANGES:
        targets |= {f"after {change}": within(2), f"written after {change}": within(2)}
    for name in large:
        unit = "MB" if name == "memory" else "KB" if name.startswith("written") else TIME
        figures = [Figure(LOCHAN, large[name]), Figure("1,000 files", small[name])]
        run.report(name, unit, figures, targets.get(name))


def spark_scan(run: Run) -> None:
    rows = run.size(20_000_000, 2_000_000)
    with run.lake() as lake:
        with hosts.connect_lochan() as connection:
            connection.execute(f"{lake.attach_sql}; CALL set_option('target_file_size', '128MB')")
            connection.execute(
                "CREATE TABLE events AS SELECT range AS id, md5(range::VARCHAR) AS name,"
                " (hash(range) % 100000)::BIGINT AS cents, 'region-' || range % 50 AS region,"
                " TIMESTAMPTZ '2025-01-01 00:00:00Z' + to_seconds(range) AS made_at"
                f" FROM range({rows}); CALL set_option('parquet_compression', 'zstd');"
                " CREATE TABLE packed AS FROM events"
            )
            # No statistic can answer them.
            queries = {
                "every column": "SELECT sum(CASE WHEN name < '8' AND region < 'region-3' AND"
                " made_at > TIMESTAMP '2025-01-02 00:00:00' THEN id + cents END) FROM {}",
                "two columns": "SELECT sum(cents) FROM {} WHERE region <> 'region-7'",
            }
            answers = {
                name: connection.execute(sql.format("events")).fetchall()
                for name, sql in queries.items()
            }
        with _serve(lake) as server, Spark(lake.folder / "spark") as spark:
            served = spark.use_catalog(type="rest", uri=f"http://{server.http}/iceberg")
            native = spark.use_catalog(type="hadoop", warehouse=Path(lake.folder, "native"))
            tables = {
                LOCHAN: f"{served}.main.events",
                WITH_ZSTD: f"{served}.main.packed",
                NATIVE: f"{native}.main.events",
            }
            spark.sql(f"CREATE TABLE {tables[NATIVE]} AS SELECT * FROM {tables[LOCHAN]}")
            for name, sql in queries.items():

                def measure(side: str, name: str = name, sql: str = sql) -> Metrics:
                    times = []
                    for _ in range(3):
                        seconds, answer = spark.ask(sql=sql.format(tables[side]), timed=True)
                        expect("the answer", list(map(tuple, answer)), answers[name])
                        times.append(seconds * 1000)
                    return {"time": statistics.median(times)}

                run.take_turns(measure, tables, rounds=1)  # For the JVMs to warm up.
                samples = run.take_turns(measure, tables)
                for side, title in ((LOCHAN, name), (WITH_ZSTD, f"{name}, {WITH_ZSTD}")):
                    run.report(title, TIME, samples.figures("time", [side, NATIVE]), within(1.1))
