"""A prepared INSERT takes values of whatever types a plain table takes, with the same result."""

import datetime
import decimal
import uuid

import duckdb
import pytest

from tools.dev import hosts

pytestmark = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)

TYPES = "TINYINT BIGINT HUGEINT FLOAT DOUBLE DECIMAL(9,2) VARCHAR BOOLEAN DATE TIMESTAMPTZ INT[]"
VALUES = [
    *(None, True, 1, -129, 2**40, 2**70, 0.1, 2.5, -0.0, 1e300, decimal.Decimal("1.005")),
    *("7", " 7.5 ", "", "true", "2025-03-04", "[1, 2]", b"\x007", [1, None], ["3"], []),
    *(datetime.date(2025, 1, 2), datetime.datetime(2025, 1, 2, 3, 4, 5, 6), uuid.UUID(int=7)),
]


@pytest.fixture
def connection(lake):
    with hosts.connect_lochan() as connection:
        connection.execute(f"{lake.attach_sql}; SET TimeZone = 'Asia/Kolkata'")
        yield connection


def outcomes(connection, columns, insert, batches):
    """For the lake and for a plain table: whether each batch went in, and then the rows."""
    for table in ("lake.t", "memory.t"):
        connection.execute(f"CREATE OR REPLACE TABLE {table} ({columns})")
        accepted = []
        for batch in batches:
            try:
                connection.executemany(f"INSERT INTO {table} {insert}", batch)
                accepted.append(True)
            except duckdb.Error:
                accepted.append(False)
        rows = connection.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {table} ORDER BY ALL")
        yield accepted, rows.fetchall()


@pytest.mark.parametrize("kind", TYPES.split())
def test_any_value_may_follow_any_other(connection, kind):
    batches = [[[None], [before], [value]] for before in (1, "7") for value in VALUES]
    batches += [[[value], [value]] for value in VALUES]
    ours, plain = outcomes(connection, f"v {kind}", "VALUES (?)", batches)
    assert ours == plain
    assert any(ours[0])


@pytest.mark.parametrize(
    "insert",
    [
        "VALUES ($1, $1, $2)",
        "VALUES ($1, $2, DEFAULT), ($2, $1, 'x')",
        "(c, a) VALUES ($1, $2)",
        "VALUES ($1 / 2, $2 / 2, typeof($1))",
        "VALUES (TRY_CAST($1 AS TINYINT), $2::FLOAT, $1)",
        "VALUES ($1, (SELECT $2), 'x')",
    ],
)
def test_parameters_keep_their_meaning(connection, insert):
    batches = [[[1, 2], [300, 0.1], [2.5, 2**40], [None, 3]]]
    columns = "a BIGINT, b DOUBLE DEFAULT 0.5, c VARCHAR DEFAULT 'none'"
    ours, plain = outcomes(connection, columns, insert, batches)
    assert ours == plain
    assert ours[0] == [True]


def test_a_prepared_insert_follows_changes_to_its_table(connection):
    connection.execute("CREATE TABLE t (a INT); PREPARE put AS INSERT INTO t (a) VALUES (?)")
    connection.execute("EXECUTE put('1'); EXECUTE put(2.0)")
    connection.cursor().execute(
        "ALTER TABLE lake.t ALTER a TYPE BIGINT; ALTER TABLE lake.t ADD b INT DEFAULT 5"
    )
    connection.execute("EXECUTE put('3000000000'); ALTER TABLE t ALTER a SET NOT NULL")
    with pytest.raises(duckdb.ConstraintException):
        connection.execute("EXECUTE put(NULL)")
    assert connection.execute("FROM t ORDER BY a").fetchall() == [(1, 5), (2, 5), (3 * 10**9, 5)]


def test_a_variable_is_read_whenever_a_plain_table_would_read_it(connection):
    for table in ("lake.t", "memory.t"):
        connection.execute(f"""CREATE TABLE {table} (a INT, b VARCHAR); SET VARIABLE v = 'old';
                               PREPARE put AS INSERT INTO {table} VALUES (?, getvariable('v'));
                               SET VARIABLE v = 'a'; EXECUTE put('1');
                               SET VARIABLE v = 'b'; EXECUTE put('2')""")
        assert connection.execute(f"FROM {table} ORDER BY a").fetchall() == [(1, "a"), (2, "b")]
