"""One writer commits 10 rows of 23 columns at a time, as a stream of sensor readings would."""

import random
import time
from datetime import datetime, timedelta

from duckdb import DuckDBPyConnection

ROWS_PER_COMMIT = 10
WARM_UP_COMMITS = 20
TIMED_COMMITS = 300
MEASUREMENTS = 19

COLUMNS = ["id BIGINT", "taken_at TIMESTAMP", "sensor VARCHAR", "healthy BOOLEAN"]
COLUMNS += [f"m{n} DOUBLE" for n in range(MEASUREMENTS)]

Batch = list[list[str]]  # Rows of SQL literals.


def literal(connection: DuckDBPyConnection) -> float:
    batches = _set_up(connection)
    return _time(connection, batches, [_insert("readings", batch) for batch in batches])


def prepared(connection: DuckDBPyConnection) -> float:
    batches = _set_up(connection)
    placeholders = [["?"] * len(COLUMNS)] * ROWS_PER_COMMIT
    connection.execute(f"PREPARE add_readings AS {_insert('readings', placeholders)}")
    calls = [f"EXECUTE add_readings({', '.join(map(', '.join, batch))})" for batch in batches]
    return _time(connection, batches, calls)


def _set_up(connection: DuckDBPyConnection) -> list[Batch]:
    connection.execute(f"CREATE TABLE readings ({', '.join(COLUMNS)})")
    draw = random.Random(0)
    rows = [
        [
            str(n),
            f"'{datetime(2025, 1, 1) + timedelta(milliseconds=100 * n)}'",
            f"'sensor-{draw.randrange(100)}'",
            str(draw.random() < 0.9),
            *(f"{draw.uniform(0, 1000):.3f}" for _ in range(MEASUREMENTS)),
        ]
        for n in range((WARM_UP_COMMITS + TIMED_COMMITS) * ROWS_PER_COMMIT)
    ]
    return [rows[n : n + ROWS_PER_COMMIT] for n in range(0, len(rows), ROWS_PER_COMMIT)]


def _insert(table: str, batch: Batch) -> str:
    return f"INSERT INTO {table} VALUES " + ", ".join(f"({', '.join(row)})" for row in batch)


def _time(connection: DuckDBPyConnection, batches: list[Batch], commits: list[str]) -> float:
    snapshots_before = _count_snapshots(connection)
    for commit in commits[:WARM_UP_COMMITS]:
        connection.execute(commit)
    start = time.perf_counter()
    for commit in commits[WARM_UP_COMMITS:]:
        connection.execute(commit)
    seconds = time.perf_counter() - start

    if _count_snapshots(connection) - snapshots_before != len(commits):
        raise RuntimeError("the commits did not make one snapshot each")
    connection.execute(f"CREATE TABLE memory.expected ({', '.join(COLUMNS)})")
    for batch in batches:
        connection.execute(_insert("memory.expected", batch))
    expected = connection.execute("FROM memory.expected ORDER BY id").fetchall()
    if connection.execute("FROM readings ORDER BY id").fetchall() != expected:
        raise RuntimeError("the lake does not hold the rows that were inserted")
    return TIMED_COMMITS / seconds


def _count_snapshots(connection: DuckDBPyConnection) -> int:
    return len(connection.execute("SELECT snapshot_id FROM lake.snapshots()").fetchall())
