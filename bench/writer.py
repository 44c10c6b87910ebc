"""Commits batches of readings through SQL, and remembers what became of each."""

import enum
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import duckdb

from bench import readings
from bench.answers import expect
from bench.session import Session, query
from bench.worker import Worker
from tools.dev import peers

BATCHES_PER_WRITER = 10_000_000  # Keeps the ids of writers apart.
SECONDS_PER_CALL = 0.5


class Method(enum.StrEnum):
    LITERAL = "literal"
    PREPARED = "prepared"  # With bound values.
    EXECUTE = "SQL EXECUTE"  # With literal arguments.


@dataclass
class Outcome:
    committed: list[int] = field(default_factory=list)
    doubtful: list[int] = field(default_factory=list)  # Sent in a call that failed.
    errors: list[str] = field(default_factory=list)  # One for each failed commit.
    seconds: float = 0

    def add(self, other: "Outcome") -> None:
        self.committed += other.committed
        self.doubtful += other.doubtful
        self.errors += other.errors
        self.seconds += other.seconds


def total(outcomes: Iterable[Outcome]) -> Outcome:
    whole = Outcome()
    for outcome in outcomes:
        whole.add(outcome)
    return whole


class Writer:
    """Drives a worker that has attached a lake with the table `readings`."""

    def __init__(self, worker: Worker, method: Method, number: int = 0) -> None:
        self.outcome = Outcome()
        self._worker = worker
        self._method = method
        self._next_batch = number * BATCHES_PER_WRITER
        if method is Method.PREPARED:
            worker.call(_find_pandas, str(peers.site_packages()))
        elif method is Method.EXECUTE:
            worker.call(query, f"PREPARE add_readings AS {_PARAMETERIZED_SQL}")

    def commit(self, count: int) -> Outcome:
        batches = range(self._next_batch, self._next_batch + count)
        self._next_batch += count
        outcome = self._worker.call(commit, self._method, batches)
        self.outcome.add(outcome)
        return outcome

    def commit_until(self, is_over: Callable[[], bool]) -> None:
        # `executemany` cannot be stopped, so each call is sized to end soon.
        count = 1
        while not is_over():
            seconds = self.commit(count).seconds
            count = max(1, min(2 * count, int(count * SECONDS_PER_CALL / seconds)))


def commit(session: Session, method: Method, batches: Sequence[int]) -> Outcome:
    """Commits each batch on its own. The time leaves out the making of the rows."""
    outcome = Outcome()

    def attempt(sent: Sequence[int], call: Callable[..., object], *arguments: object) -> None:
        start = time.perf_counter()
        try:
            call(*arguments)
            outcome.committed += sent
        except duckdb.Error as error:
            outcome.doubtful += sent
            outcome.errors.append(str(error))
        outcome.seconds += time.perf_counter() - start

    if method is Method.PREPARED:
        parameters = [
            [value for row_id in readings.ids(batch) for value in readings.values(row_id)]
            for batch in batches
        ]
        # Prepares once, commits each execution, and stops at the first that fails.
        attempt(batches, session.connection.executemany, _PARAMETERIZED_SQL, parameters)
    else:
        for batch in batches:
            rows = map(readings.literals, readings.ids(batch))
            is_literal = method is Method.LITERAL
            sql = _insert_sql(rows) if is_literal else f"EXECUTE add_readings({', '.join(rows)})"
            attempt([batch], session.connection.execute, sql)
    return outcome


def check(worker: Worker, outcome: Outcome, snapshots_before: int) -> None:
    """Raises unless the lake holds what the writers were told, in a snapshot for each batch."""
    batches = worker.call(readings.check, outcome.committed, outcome.doubtful)
    expect("new snapshots", worker.call(readings.count_snapshots) - snapshots_before, batches)


def _insert_sql(rows: Iterable[str]) -> str:
    return "INSERT INTO readings VALUES " + ", ".join(f"({row})" for row in rows)


_PARAMETERIZED_SQL = _insert_sql([", ".join("?" * len(readings.COLUMNS))] * readings.ROWS_PER_BATCH)


def _find_pandas(_: Session, site_packages: str) -> None:
    # Where pandas is missing, DuckDB's client searches for it again for every value that it binds,
    # which would take far longer than the commit.
    sys.path.append(site_packages)
    __import__("pandas")
