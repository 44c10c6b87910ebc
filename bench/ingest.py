"""OTLP logs into `lochan serve`, which has one core and every setting at its default."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import flight, otlp_logs
from bench.otlp_logs import needing_logs, percentiles
from bench.results import FLAT, LOCHAN, TIME, Figure, over, under, within
from bench.run import Metrics, Run
from tools.dev import hosts
from tools.dev.server import Server

TARGET_RATE = 100_000
BATCH_RECORDS = 512
BATCH_BYTES = 230_000  # About what a batch takes in the log.
COPY = "DuckDB's COPY"
BARE_SYNC = "a bare write and sync"


@dataclass
class Served:
    server: Server
    folder: Path
    sender: otlp_logs.Sender

    def load(self, seconds: float, rate: int) -> list[float]:
        return self.sender.load([self.server], seconds, rate)

    @contextlib.contextmanager
    def attached(self) -> Iterator[Callable[[str], object]]:
        with hosts.connect_lochan() as connection:
            connection.execute(
                f"ATTACH 'ducklake:sqlite:{self.folder}/lake/catalog.sqlite' AS lake"
            )
            yield lambda sql: connection.execute(sql).fetchone()


@contextlib.contextmanager
def _served() -> Iterator[Served]:
    """On the way out, it checks that the lake has what was acknowledged."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, otlp_logs.sender() as sender:
        folder, core = Path(scratch), otlp_logs.on_the_servers_core()
        with Server([folder / "lake"], folder / "state", wrapper=core) as server:
            served = Served(server, folder, sender)
            yield served
            otlp_logs.stop(server)
        with served.attached() as fetch:
            sender.check(fetch(otlp_logs.COUNT_SQL))


@needing_logs
def throughput(run: Run) -> None:
    seconds, copy_rates = run.size(20, 2), []

    def measure(_: str) -> Metrics:
        with _served() as served:
            served.load(seconds, 0)
            start = time.perf_counter()
            peak = served.server.megabytes("VmHWM")
            otlp_logs.stop(served.server)
            rate = served.sender.sent / (seconds + time.perf_counter() - start)
            with served.attached() as fetch:
                fetch("SET threads = 1; CREATE TABLE rows AS FROM lake.otel.logs LIMIT 500000")
                start = time.perf_counter()
                copied = fetch(f"COPY rows TO '{served.folder}/copy.parquet'")
                assert isinstance(copied, tuple)
                copy_rates.append(copied[0] / (time.perf_counter() - start))
        return {"rate": rate, "memory": peak}

    samples = run.take_turns(measure, [LOCHAN])
    rates = [samples.figure(LOCHAN, "rate"), Figure(COPY, copy_rates)]
    run.report("", "records/s", rates, over(TARGET_RATE))
    run.report("peak memory", "MB", samples.figures("memory", [LOCHAN]), under(1000))


def _bare_syncs(seconds: float) -> list[float]:
    waits, batch = [], os.urandom(BATCH_BYTES)
    period = BATCH_RECORDS / (TARGET_RATE / 2)
    with tempfile.TemporaryFile(dir="/var/tmp", buffering=0) as file:
        first = time.perf_counter()
        for turn in range(int(seconds / period)):
            due = first + turn * period
            time.sleep(max(due - time.perf_counter(), 0))
            file.write(batch)
            os.fdatasync(file.fileno())
            waits.append((time.perf_counter() - due) * 1000)
    return waits


@needing_logs
def latency(run: Run) -> None:
    seconds = run.size(20, 2)

    def measure(side: str) -> Metrics:
        if side == BARE_SYNC:
            waits = _bare_syncs(seconds)
        else:
            with _served() as served:
                waits = served.load(seconds, TARGET_RATE // 2)
        return percentiles(waits)

    sides = [LOCHAN, BARE_SYNC]
    samples = run.take_turns(measure, sides)
    run.report("p50", TIME, samples.figures("p50", sides))
    run.report("p99", TIME, samples.figures("p99", sides), under(10))


@needing_logs
def beside_a_query(run: Run) -> None:
    seconds, sides = run.size(20, 2), [LOCHAN, "without the query"]

    def measure(side: str) -> Metrics:
        with _served() as served, contextlib.ExitStack() as stack:
            if side == LOCHAN:
                stack.enter_context(flight.heavy_query(served.server))
            waits = served.load(seconds, TARGET_RATE // 2)
        return percentiles(waits)

    samples = run.take_turns(measure, sides)
    run.report("p50", TIME, samples.figures("p50", sides), within(2))
    run.report("p99", TIME, samples.figures("p99", sides), within(2))


@needing_logs
def memory(run: Run) -> None:
    seconds, sizes = run.size(1800, 6), []
    with _served() as served, ThreadPoolExecutor(1) as pool:
        loading = pool.submit(served.load, seconds, TARGET_RATE // 2)
        while not loading.done():
            sizes.append(served.server.megabytes("VmRSS"))
            time.sleep(0.5)
        waits, peak = loading.result(), served.server.megabytes("VmHWM")
    third = len(sizes) // 3
    ends = [Figure(LOCHAN, [max(sizes[-third:])]), Figure("first third", [max(sizes[:third])])]
    run.report("peak", "MB", [Figure(LOCHAN, [peak])], under(1000))
    run.report("peak of the last third", "MB", ends, FLAT)
    run.report("p99 with upkeep", TIME, [Figure(LOCHAN, [percentiles(waits)["p99"]])])
