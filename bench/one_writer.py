"""One writer commits 10 rows of 23 columns at a time, as a stream of sensor readings would."""

from bench import other_formats, readings, writer
from bench.answers import expect
from bench.lakes import Catalog
from bench.results import DELTA, ICEBERG, RATE, REFERENCE, times_as_fast
from bench.run import DUCKLAKES, Metrics, Run
from bench.session import query
from bench.writer import Method, Writer

TARGETS = {Method.LITERAL: times_as_fast(5), Method.PREPARED: times_as_fast(8)}
# These take Arrow tables, which are nearest to bound values. Delta has no catalog to delay.
OTHER_FORMATS = {Catalog.POSTGRES: [DELTA, ICEBERG], Catalog.DELAYED: [ICEBERG]}


def one_writer(run: Run, method: Method, catalog: Catalog) -> None:
    others = OTHER_FORMATS.get(catalog, []) if method is Method.PREPARED else []
    sides = [*DUCKLAKES, *others]
    is_headline = catalog is Catalog.POSTGRES and method in TARGETS

    def measure(peer: str) -> Metrics:
        if peer in others:
            return other_formats.measure(run, peer, catalog)
        return _measure(run, peer, method, catalog)

    samples = run.take_turns(measure, sides, once=others if is_headline else [REFERENCE, *others])
    run.report("", RATE, samples.figures("rate", sides), TARGETS[method] if is_headline else None)
    if catalog is Catalog.DELAYED:
        run.report("per commit", "round trips", samples.figures("round trips", sides))


def _measure(run: Run, peer: str, method: Method, catalog: Catalog) -> Metrics:
    commits = run.size(300, 30)
    with run.lake(catalog) as lake, run.attached(peer, lake) as worker:
        worker.call(query, readings.CREATE_SQL)
        snapshots = worker.call(readings.count_snapshots)
        sender = Writer(worker, method)
        sender.commit(run.size(20, 5))
        round_trips = lake.round_trips()
        seconds = sender.commit(commits).seconds
        round_trips = lake.round_trips() - round_trips
        expect("failed commits", sender.outcome.errors, [])
        writer.check(worker, sender.outcome, snapshots)
    return {"rate": commits / seconds, "round trips": round_trips / commits}
