"""`lochan serve` through the ADBC driver, with every setting at its default."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.answers import expect
from bench.results import LOCHAN, TIME, under, within
from bench.run import Metrics, Run
from bench.streaming import TABLE_SQL
from tools.dev import clients
from tools.dev.server import Server
from tools.dev.workspace import PROGRAM, ROOT

IN_PROCESS = "in process"
ONE_CLIENT = "one client"


def _client(*arguments: object) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "bench.flight_client", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{clients.python_packages()}"},
        stdout=subprocess.PIPE,
        text=True,
    )


def _findings(*arguments: object) -> dict[str, float]:
    with _client(*arguments) as client:
        printed, _ = client.communicate()
    expect("the client's exit status", client.returncode, 0)
    found: dict[str, float] = json.loads(printed)
    return found


@contextlib.contextmanager
def _lake(rows: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        subprocess.check_output([PROGRAM, "sql", f"{folder}/lake", TABLE_SQL.format(rows)])
        yield Path(folder, "lake")


def stream_out(run: Run) -> None:
    rows, sides = run.size(80_000_000, 200_000), [LOCHAN, IN_PROCESS]
    with _lake(rows) as lake:

        def measure(side: str) -> Metrics:
            if side == IN_PROCESS:
                seen = _findings("stream_in_process", lake)
            else:
                with Server([lake], lake.with_name("state")) as server:
                    seen = _findings("stream", server.grpc) | {"memory": server.megabytes("VmHWM")}
                    expect("the exit status", server.stop(), 0)
            expect("the sum of the ids", seen["ids"], rows * (rows - 1) // 2)
            return seen

        samples = run.take_turns(measure, sides)
    size = (samples.figure(IN_PROCESS, "bytes").value or 0) / 1e9
    run.report(f"{size:.1f} GB", TIME, samples.figures("time", sides), within(2))
    run.report("the server's peak memory", "MB", samples.figures("memory", sides), under(1000))


def many_clients(run: Run) -> None:
    rows, seconds, sides = run.size(1_000_000, 10_000), run.size(10, 1), [LOCHAN, ONE_CLIENT]
    with _lake(rows) as lake:

        def measure(side: str) -> Metrics:
            with Server([lake], lake.with_name("state")) as server:
                clients = 100 if side == LOCHAN else 1
                seen = _findings("look_up", server.grpc, clients, seconds, rows)
                seen["memory"] = server.megabytes("VmHWM")
                expect("the exit status", server.stop(), 0)
            return seen

        samples = run.take_turns(measure, sides)
    run.report("", "queries/s", samples.figures("rate", sides))
    run.report("p99", TIME, samples.figures("p99", sides))
    run.report("the server's peak memory", "MB", samples.figures("memory", sides), under(1000))


@contextlib.contextmanager
def heavy_query(server: Server) -> Iterator[None]:
    """It keeps the server's cores busy throughout."""
    with _client("grind", server.grpc) as client:
        try:
            assert client.stdout
            client.stdout.readline()
            time.sleep(0.5)
            yield
            expect("the query's end", client.poll(), None)
        finally:
            client.kill()
