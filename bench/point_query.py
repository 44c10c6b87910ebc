"""A query that one file of very many can answer, so that its time is that of planning."""

import contextlib
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from bench import many_files
from bench.answers import expect
from bench.lakes import Catalog, Lake
from bench.many_files import LAYOUTS, Probe
from bench.results import LOCHAN, REFERENCE, TIME, Figure, times_as_fast, under, within
from bench.run import Metrics, Run, Samples
from bench.session import peak_megabytes, query, timed

CATCH_UP_SQL = "CALL lochan_summarize_files('lake')"
WARM_UP_QUERIES = 2
TIMED_QUERIES = {LOCHAN: 30, REFERENCE: 3}


@dataclass(frozen=True)
class _Table:
    lake: Lake
    probes: dict[str, list[Probe]]


def point_query(run: Run, catalog: Catalog) -> None:
    """On PostgreSQL, also through the relay, since the lake takes long to make."""
    with _table(run, catalog, run.size(200_000, 2000)) as table, contextlib.ExitStack() as stack:
        routes = {"": table}
        if catalog is Catalog.POSTGRES:
            delayed = stack.enter_context(table.lake.delayed())
            routes[f"{Catalog.DELAYED}, "] = _Table(delayed, table.probes)
        cases = {(route, layout): Samples() for route in routes for layout in LAYOUTS}

        def measure_cases(peer: str) -> None:
            for (route, layout), samples in cases.items():
                run.take_turns(
                    partial(_measure, run, routes[route], layout),
                    [peer],
                    once=[REFERENCE] if route or table.lake.is_sqlite else [],
                    samples=samples,
                )

        # The reference goes first, so that it meets nothing of Lochan's, not even an index.
        measure_cases(REFERENCE)
        _catch_up(run, table.lake, "catching up")
        measure_cases(LOCHAN)

    for (route, layout), samples in cases.items():
        is_headline = catalog is Catalog.POSTGRES and not route
        for state, speedup in (("warm", 50), ("new process", 10)):
            name = f"{route}{layout} keys, {state}"
            target = times_as_fast(speedup) if is_headline else None
            run.report(name, TIME, samples.figures(state), target)
            if route:
                run.report(f"{name}, per query", "round trips", samples.figures(f"{state} trips"))


def growth(run: Run) -> None:
    """Ten times the files, in turns with a lake of the usual size."""
    files = run.size(2_000_000, 20_000)
    fewer = f"at {files // 10:,}"
    with (
        _table(run, Catalog.POSTGRES, files) as large,
        _table(run, Catalog.POSTGRES, files // 10) as small,
    ):
        tables = {LOCHAN: large, fewer: small}
        _catch_up(run, small.lake, f"catching up {fewer}")
        _catch_up(run, large.lake, "catching up")

        def compare(layout: str) -> Samples:
            return run.take_turns(lambda side: _measure(run, tables[side], layout, LOCHAN), tables)

        for layout in LAYOUTS:
            samples, name = compare(layout), f"{layout} keys"
            run.report(f"{name}, warm", TIME, samples.figures("warm", [LOCHAN]), under(50))
            run.report(f"{name}, warm, growth", TIME, samples.figures("warm", tables), within(2))
            run.report(f"{name}, new process", TIME, samples.figures("new process", tables))
            run.report(f"{name}, peak memory", "MB", samples.figures("peak", tables), under(500))


@contextlib.contextmanager
def _table(run: Run, catalog: Catalog, files: int) -> Iterator[_Table]:
    with run.lake(catalog) as lake:
        with run.attached(REFERENCE, lake) as worker:
            worker.call(query, many_files.create_sql(files))
        hits = 1 + WARM_UP_QUERIES + max(TIMED_QUERIES.values())
        yield _Table(lake, many_files.register(lake, files, hits))


def _catch_up(run: Run, lake: Lake, name: str) -> None:
    with run.worker(LOCHAN) as worker:
        milliseconds, _ = worker.call(timed, lake.attach_sql, CATCH_UP_SQL)
        peak = worker.call(peak_megabytes)
    lake.settle()
    run.report(name, "s", [Figure(LOCHAN, [milliseconds / 1000])])
    run.report(f"{name}, peak memory", "MB", [Figure(LOCHAN, [peak])])


def _measure(run: Run, table: _Table, layout: str, peer: str) -> Metrics:
    lake, probes = table.lake, iter(table.probes[layout])

    def ask(*before: str) -> tuple[float, int]:
        probe, round_trips = next(probes), lake.round_trips()
        milliseconds, rows = worker.call(timed, *before, probe.sql)
        expect(probe.sql, rows, probe.answer)
        return milliseconds, lake.round_trips() - round_trips

    with run.worker(peer) as worker:
        first, first_trips = ask(lake.attach_sql)
        for _ in range(WARM_UP_QUERIES):
            ask()
        times, trips = zip(*(ask() for _ in range(TIMED_QUERIES[peer])), strict=True)
        return {
            "new process": first,
            "new process trips": first_trips,
            "warm": statistics.median(times),
            "warm trips": statistics.mean(trips),
            "peak": worker.call(peak_megabytes),
        }
