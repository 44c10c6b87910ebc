"""Runs the benchmarks in bench/ against Lochan and the reference, turn about."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.benchmarks import BENCHMARKS
from tools.dev import build, postgres, reference
from tools.dev.workspace import DevError, announce


def bench(keyword: str, rounds: int) -> None:
    names = [name for name in BENCHMARKS if keyword in name]
    if not names or rounds < 1:
        raise DevError(f"nothing to run; the benchmarks are: {'; '.join(BENCHMARKS)}")
    build.build("lochan_extension")
    pythons = {"lochan": Path(sys.executable), "reference": reference.python()}

    rates: dict[tuple[str, str], list[float]] = {}
    with postgres.server(synced=True) as server:
        for number in range(rounds):
            announce(f"Round {number + 1} of {rounds}")
            for name in names:
                for host, python in pythons.items():
                    rate = _measure(python, host, name, server)
                    print(f"{name}, {host}: {rate:.1f}/s", flush=True)
                    rates.setdefault((name, host), []).append(rate)

    width = max(map(len, names))
    print(f"\n{'Per second (median)':{width}}  {'Lochan':>9}  {'Reference':>9}  {'Ratio':>6}")
    for name in names:
        ours, theirs = (statistics.median(rates[name, host]) for host in pythons)
        print(f"{name:{width}}  {ours:9.1f}  {theirs:9.1f}  {ours / theirs:5.1f}x")


def _measure(python: Path, host: str, name: str, server: str) -> float:
    with postgres.database(server) as database, tempfile.TemporaryDirectory(dir="/var/tmp") as data:
        # The connection string has a password, so it goes by standard input.
        worker = subprocess.run(
            [python, "-m", "bench.worker", host, name, data],
            input=f"postgres:{database}",
            stdout=subprocess.PIPE,
            text=True,
        )
    if worker.returncode:
        raise DevError(f'"{name}" failed on {host}')
    return float(worker.stdout)
