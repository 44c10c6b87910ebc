"""The load of OTLP logs that servers are measured under, and the cores that each side gets."""

import contextlib
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.answers import expect
from bench.run import Metrics, Run
from tools.dev.server import Server
from tools.dev.workspace import BUILD, ROOT

LOGS = ROOT.parent / "shared/data/logs/hdfs-datanode"
COUNT_SQL = "SELECT count(body), count(trace_id) FROM lake.otel.logs"


def _on_core(index: int) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[index])]


def on_the_servers_core() -> list[str]:
    return _on_core(0)


@dataclass
class Sender:
    lines: Path
    sent: int = 0

    def load(self, servers: Iterable[Server], seconds: float, rate: int) -> list[float]:
        """At full speed if `rate` is 0. Gives the milliseconds that each batch took."""
        addresses = ",".join(server.grpc for server in servers)
        command = [f"{BUILD}/bin/bench_otlp_load", addresses, self.lines, seconds, rate]
        count, *waits = subprocess.check_output(
            [*_on_core(-1), *map(str, command)], text=True
        ).split()
        self.sent += int(count)
        return list(map(float, waits))

    def check(self, counts: object) -> None:
        """Takes the row that COUNT_SQL gave."""
        expect("the rows", counts, (self.sent, self.sent))


@contextlib.contextmanager
def sender() -> Iterator[Sender]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        lines = Path(scratch, "lines")
        subprocess.run(["zstd", "-dq", *sorted(LOGS.glob("*.zst")), "-fo", lines], check=True)
        os.sync()
        yield Sender(lines)


def stop(server: Server) -> None:
    expect("the exit status", server.stop(), 0)
    expect("failed tasks", server.events("task_failed"), [])


def needing_logs(benchmark: Callable[[Run], None]) -> Callable[[Run], None]:
    def skip(run: Run) -> None:
        print(f"{run.benchmark}: skipped, since there is no ../shared/data")

    return benchmark if LOGS.exists() else skip


def percentiles(waits: list[float]) -> Metrics:
    p99 = statistics.quantiles(waits, n=100, method="inclusive")[-1]
    return {"p50": statistics.median(waits), "p99": p99}
