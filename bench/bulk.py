"""A large write and a full scan, against plain Parquet in the same DuckDB."""

import os
import statistics
import time
from collections import defaultdict
from pathlib import Path

from bench import orders
from bench.answers import expect
from bench.results import LOCHAN, TIME, at_most
from bench.run import DUCKLAKES, Metrics, Run
from bench.session import Rows, query, timed
from bench.worker import Worker
from tools.dev.hosts import quote

SCANS_PER_WRITE = 3


def write_and_scan(run: Run) -> None:
    samples = run.take_turns(lambda peer: _measure(run, peer))
    for work in ("write", "scan"):
        run.report(work, "of plain Parquet's time", samples.figures(work), at_most(1.05))
        for peer in DUCKLAKES:
            lake, plain = (samples.figure(peer, f"{way} {work}") for way in ("lake", "plain"))
            run.report(f"{work}, {peer}", TIME, [lake, plain.named("plain Parquet")])
    synced = samples.figures("synced write", [LOCHAN])
    run.report("write", "of the time of plain Parquet and an fsync", synced)


def _measure(run: Run, peer: str) -> Metrics:
    rows, pairs = run.size((4_000_000, 6), (200_000, 2))
    with run.lake() as lake, run.attached(peer, lake) as worker:
        worker.call(query, f"CREATE TABLE memory.source AS {orders.rows_sql(0, rows)}")
        contest = _Contest(worker, lake.folder)
        contest.pair(0)  # Warms up.
        contest.times.clear()
        for number in range(1, pairs + 1):
            contest.pair(number)

    times = contest.times
    return {name: statistics.median(values) for name, values in times.items()} | {
        "write": _ratio(times["lake write"], times["plain write"]),
        "synced write": _ratio(times["lake write"], times["plain synced write"]),
        "scan": _ratio(times["lake scan"], times["plain scan"]),
    }


def _ratio(ours: list[float], plain: list[float]) -> float:
    """Taken between neighbours in time, which a change in the machine's load affects alike."""
    return statistics.median(a / b for a, b in zip(ours, plain, strict=True))


class _Contest:
    def __init__(self, worker: Worker, folder: Path) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)
        self._worker = worker
        self._folder = folder
        self._answer = worker.call(query, orders.scan_sql("memory.source"))

    def pair(self, number: int) -> None:
        """Writes and scans both ways. Which goes first alternates."""
        table, plain = f"orders_{number}", self._folder / "plain.parquet"
        self._worker.call(query, f"CREATE TABLE {table} AS FROM memory.source LIMIT 0")
        writes = {
            "lake": f"INSERT INTO {table} FROM memory.source",
            "plain": f"COPY memory.source TO {quote(plain)}",
        }
        sources = {"lake": table, "plain": f"read_parquet({quote(plain)})"}
        ways = list(writes)[:: -1 if number % 2 else 1]

        for way in ways:
            self._time(f"{way} write", writes[way])
            self.times[f"{way} synced write"].append(self.times[f"{way} write"][-1] + self._sync())
        for _ in range(SCANS_PER_WRITE):
            ways.reverse()
            for way in ways:
                rows = self._time(f"{way} scan", orders.scan_sql(sources[way]))
                expect(f"the {way} scan", rows, self._answer)

        files = quote(f"{self._folder}/**/*.parquet")
        codecs = f"SELECT DISTINCT compression FROM parquet_metadata({files})"
        expect("compression", self._worker.call(query, codecs), [("SNAPPY",)])
        plain.unlink()

    def _time(self, name: str, sql: str) -> Rows:
        milliseconds, rows = self._worker.call(timed, sql)
        self.times[name].append(milliseconds)
        return rows

    def _sync(self) -> float:
        """Keeps a write's dirty pages out of the next one's time. Returns its own milliseconds."""
        start = time.perf_counter()
        for path in self._folder.rglob("*.parquet"):
            with path.open("rb") as file:
                os.fsync(file.fileno())
        return (time.perf_counter() - start) * 1000
