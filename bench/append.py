"""Threads that commit through the C++ API, in append.cc."""

import contextlib
import json
from collections.abc import Callable, Iterator

from bench import readings
from bench.answers import expect
from bench.lakes import Catalog, Lake
from bench.program import Program
from bench.results import FLAT, LOCHAN, RATE, TIME, Figure, over, under
from bench.run import Metrics, Run
from bench.session import query

THREADS = 64


def append_threads(run: Run, catalog: Catalog) -> None:
    commits = run.size(10_000, 1000)

    def measure(_: str) -> Metrics:
        with run.lake(catalog) as lake, _appender(run, lake, readings.ROWS_PER_BATCH) as commit:
            commit(4 * THREADS)
            round_trips = lake.round_trips()
            metrics = commit(commits)
            return {**metrics, "round trips": (lake.round_trips() - round_trips) / commits}

    is_headline = catalog is Catalog.POSTGRES
    samples = run.take_turns(measure, [LOCHAN], rounds=None if is_headline else 1)
    run.report("", RATE, samples.figures("rate", [LOCHAN]), over(2000) if is_headline else None)
    run.report("p50", TIME, samples.figures("p50", [LOCHAN]))
    run.report("p99", TIME, samples.figures("p99", [LOCHAN]), under(50) if is_headline else None)
    if catalog is Catalog.DELAYED:
        run.report("per commit", "round trips", samples.figures("round trips", [LOCHAN]))


def writer_memory(run: Run) -> None:
    steps, commits_per_step = 20, run.size(50_000, 250)
    # One row each, since the rows all stay in the catalog and are read back to be checked.
    with run.lake() as lake, _appender(run, lake, rows_per_commit=1) as commit:
        history = [commit(commits_per_step) for _ in range(steps)]
    early = Figure(f"after {2 * commits_per_step:,}", [history[1]["resident"]])
    late = Figure(LOCHAN, [history[-1]["resident"]])
    run.report(f"resident after {steps * commits_per_step:,} commits", "MB", [late, early], FLAT)
    run.report("rate", RATE, [Figure(LOCHAN, [step["rate"] for step in history])])


@contextlib.contextmanager
def _appender(run: Run, lake: Lake, rows_per_commit: int) -> Iterator[Callable[[int], Metrics]]:
    """Yields a function that makes so many commits, and checks the lake afterwards."""
    with run.attached(LOCHAN, lake) as worker:
        worker.call(query, readings.CREATE_SQL)
        snapshots_before = worker.call(readings.count_snapshots)

    made = 0

    def commit(count: int) -> Metrics:
        nonlocal made
        made += count
        return dict(json.loads(program.ask(count)))

    with Program("bench_append", THREADS, rows_per_commit) as program:
        program.tell(lake.catalog)
        yield commit

    with run.attached(LOCHAN, lake) as worker:
        expect("new snapshots", worker.call(readings.count_snapshots) - snapshots_before, made)
        worker.call(readings.check, range(made), rows_per_batch=rows_per_commit)
