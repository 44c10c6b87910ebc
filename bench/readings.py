"""The table of the commit benchmarks: sensor readings of 23 columns, sent 10 rows at a time.

A row is a function of its id. It is written here in Python and in SQL, and in arrow_readings.cc.
"""

import functools
from collections.abc import Collection
from datetime import datetime, timedelta

from bench.answers import expect
from bench.session import Session, query

ROWS_PER_BATCH = 10
MEASUREMENTS = 19
START = datetime(2025, 1, 1)

# Name, type and value.
COLUMNS = [
    ("id", "BIGINT", "id"),
    ("taken_at", "TIMESTAMP", f"TIMESTAMP '{START}' + to_milliseconds(id * 100)"),
    ("sensor", "VARCHAR", "'sensor-' || (id * 37 % 100)"),
    ("healthy", "BOOLEAN", "id % 8 <> 0"),
    *(
        (f"m{n}", "DOUBLE", f"(id % 1000 + 1) * {n + 1} * 618033 % 1000003 / 1000")
        for n in range(MEASUREMENTS)
    ),
]
CREATE_SQL = f"CREATE TABLE readings ({', '.join(f'{name} {kind}' for name, kind, _ in COLUMNS)})"


def ids(batch: int) -> range:
    return range(batch * ROWS_PER_BATCH, (batch + 1) * ROWS_PER_BATCH)


def values(row_id: int) -> tuple[object, ...]:
    return (row_id, _taken_at(row_id), *_repeating_values(row_id % 1000))


def literals(row_id: int) -> str:
    return f"{row_id}, '{_taken_at(row_id)}', {_repeating_literals(row_id % 1000)}"


def count_snapshots(session: Session) -> int:
    return int(query(session, "SELECT count(*) FROM lake.snapshots()")[0][0])


def check(
    session: Session,
    committed: Collection[int],
    doubtful: Collection[int] = (),
    rows_per_batch: int = ROWS_PER_BATCH,
) -> int:
    """Returns the number of batches in `readings`.

    Raises unless it holds all that were committed and none but the doubtful besides, each of them
    whole, once, and with the right values.
    """
    wrong = " OR ".join(f"{name} IS DISTINCT FROM ({value})" for name, _, value in COLUMNS)
    batches = query(
        session,
        f"""SELECT id // {rows_per_batch}, count(*) = {rows_per_batch}
                AND count(DISTINCT id) = {rows_per_batch} AND NOT bool_or({wrong})
            FROM readings GROUP BY 1""",
    )
    found = {batch for batch, _ in batches}
    expect("damaged batches", [batch for batch, is_right in batches if not is_right], [])
    expect("lost batches", set(committed) - found, set())
    expect("batches that were not committed", found.difference(committed, doubtful), set())
    return len(found)


def _taken_at(row_id: int) -> datetime:
    return START + timedelta(milliseconds=row_id * 100)


# Cached, so that making rows takes little of the processor from the writers.
@functools.cache
def _repeating_values(phase: int) -> tuple[object, ...]:
    measurements = ((phase + 1) * (n + 1) * 618033 % 1000003 / 1000 for n in range(MEASUREMENTS))
    return (f"sensor-{phase * 37 % 100}", phase % 8 != 0, *measurements)


@functools.cache
def _repeating_literals(phase: int) -> str:
    sensor, healthy, *measurements = _repeating_values(phase)
    return ", ".join([repr(sensor), str(healthy), *(f"{value:.3f}" for value in measurements)])
