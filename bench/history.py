"""Commit, attach and time travel in a lake with a short history, and in one with a long one."""

import contextlib
import functools
import statistics
from datetime import UTC, datetime, timedelta

from bench import readings
from bench.answers import expect
from bench.lakes import Lake
from bench.results import FLAT, LOCHAN, REFERENCE, TIME
from bench.run import Metrics, Run
from bench.session import query, timed
from bench.worker import Worker
from bench.writer import Method, Writer

# Snapshot n is dated n seconds after this.
START = datetime(2020, 1, 1, tzinfo=UTC)
WARM_UP = 2
TIMED = 20


def long_history(run: Run) -> None:
    short, long = 1000, run.size(1_000_000, 10_000)
    ours_short, theirs_short = f"{LOCHAN} at {short:,}", f"{REFERENCE} at {short:,}"
    sides = {
        LOCHAN: (LOCHAN, long),
        ours_short: (LOCHAN, short),
        REFERENCE: (REFERENCE, long),
        theirs_short: (REFERENCE, short),
    }

    @functools.cache
    def history_of(side: str) -> _History:
        return _History(run, stack.enter_context(run.lake()), *sides[side])

    with contextlib.ExitStack() as stack:
        samples = run.take_turns(
            lambda side: history_of(side).measure(), sides, once=[REFERENCE, theirs_short]
        )
    for work in ("commit", "attach", "travel by version", "travel by timestamp"):
        ours, theirs = samples.figures(work, [ours_short, theirs_short])
        run.report(f"{work} at {short:,}", TIME, [ours, theirs.named(REFERENCE)])
        figures = samples.figures(work, [LOCHAN, ours_short, REFERENCE])
        run.report(f"{work} at {long:,}", TIME, figures, FLAT)


class _History:
    """A table that got one batch at the start of history, and a second half way through."""

    def __init__(self, run: Run, lake: Lake, peer: str, snapshots: int) -> None:
        self._run, self._lake, self._peer = run, lake, peer
        self._middle = snapshots // 2
        self._batches: list[int] = []
        with run.attached(peer, lake) as worker:
            worker.call(query, readings.CREATE_SQL)
        for end in (self._middle, snapshots):
            with run.attached(peer, lake) as worker:
                self._commit(worker, 1)
            self._pad(end)
        lake.settle()

    def measure(self) -> Metrics:
        with self._run.worker(self._peer) as worker:
            # With a first query, since ATTACH may put off its work until then.
            attach = self._count(worker, "", len(self._batches), self._lake.attach_sql)
            by_version, by_timestamp = [], []
            for n in range(WARM_UP + TIMED):
                # Never the same snapshot twice, and from both sides of the second batch.
                version, batches = (self._middle - n, 1) if n % 2 else (self._middle + n, 2)
                by_version.append(self._count(worker, f"AT (VERSION => {version})", batches))
            for n in range(WARM_UP + TIMED, 2 * (WARM_UP + TIMED)):
                version, batches = (self._middle - n, 1) if n % 2 else (self._middle + n, 2)
                at = f"AT (TIMESTAMP => TIMESTAMPTZ '{START + timedelta(seconds=version)}')"
                by_timestamp.append(self._count(worker, at, batches))
            commits = self._commit(worker, WARM_UP + TIMED)
        return {
            "attach": attach,
            "travel by version": statistics.median(by_version[WARM_UP:]),
            "travel by timestamp": statistics.median(by_timestamp[WARM_UP:]),
            "commit": statistics.median(commits[WARM_UP:]),
        }

    def _count(self, worker: Worker, at: str, batches: int, *before: str) -> float:
        """Times a query that must see the first so many batches."""
        sql = f"SELECT count(*), sum(id) FROM readings {at}"
        milliseconds, rows = worker.call(timed, *before, sql)
        ids = [row_id for batch in self._batches[:batches] for row_id in readings.ids(batch)]
        expect(sql, rows, [(len(ids), sum(ids))])
        return milliseconds

    def _commit(self, worker: Worker, count: int) -> list[float]:
        before = self._latest()
        sender = Writer(worker, Method.LITERAL, number=len(self._batches))
        times = [sender.commit(1).seconds * 1000 for _ in range(count)]
        expect("failed commits", sender.outcome.errors, [])
        expect("new snapshots", self._latest() - before, count)
        self._batches += sender.outcome.committed
        worker.call(readings.check, self._batches)
        return times

    def _latest(self) -> int:
        return int(self._lake.catalog_sql("SELECT max(snapshot_id) FROM ducklake_snapshot"))

    def _pad(self, end: int) -> None:
        """Adds snapshots up to `end`. Each says that it inserted into the table, but no rows."""
        latest = self._latest()
        ids = f"generate_series({latest + 1}, {end - 1}) n"
        dated = f"TIMESTAMPTZ '{START}' + INTERVAL '1 second' *"
        self._lake.catalog_sql(
            f"""UPDATE ducklake_snapshot SET snapshot_time = {dated} snapshot_id
                WHERE snapshot_time <> {dated} snapshot_id""",
            f"""INSERT INTO ducklake_snapshot
                SELECT n, {dated} n, schema_version, next_catalog_id, next_file_id
                FROM ducklake_snapshot, {ids} WHERE snapshot_id = {latest}""",
            f"""INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made)
                SELECT n, changes_made FROM ducklake_snapshot_changes, {ids}
                WHERE snapshot_id = {latest}""",
        )
