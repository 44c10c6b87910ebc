"""INSERT ... VALUES must store what it stores in a plain table, however the values are spelled."""

import duckdb
import pytest

from tests.support.text_rows import fetch
from tests.support.values import PRIMITIVE
from tools.dev import hosts

pytestmark = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)

MIXED = "(1, 1, 1), (2.5, 2.25, 2.50), ('3', '1e3', true), (NULL, 1e-2, NULL), (-4, -0.125, 'x')"


def outcome(connection, sql):
    try:
        return fetch(connection, sql)
    except duckdb.Error as error:
        return str(error)


@pytest.fixture
def both(lake):
    """Runs SQL on the lake and on plain DuckDB, and returns the outcome on which they agree."""
    with hosts.connect_lochan() as ours, hosts.connect_plain() as plain:
        ours.execute(lake.attach_sql)

        def run(sql):
            want = outcome(plain, sql)
            assert outcome(ours, sql) == want, sql
            return want

        yield run


def test_every_primitive_type(both):
    for n, (name, values) in enumerate(PRIMITIVE.items()):
        literals = [value for value in values if "(" not in value.partition("'")[0]]
        rows = ", ".join(f"({i}, {value})" for i, value in enumerate([*literals, "NULL"]))
        both(f"CREATE TABLE t{n} (id INT, v {name}); INSERT INTO t{n} VALUES {rows}")
        assert len(both(f"FROM t{n} ORDER BY id")) == len(literals) + 1


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        pytest.param(f"INSERT INTO t VALUES {MIXED}", 5, id="mixed types"),
        pytest.param(f"INSERT INTO t VALUES {', '.join([MIXED] * 1000)}", 5000, id="many rows"),
        pytest.param("INSERT INTO t (s, i) VALUES ('a', 1) RETURNING d", 1, id="some columns"),
        pytest.param("INSERT INTO t VALUES (1 + 1, DEFAULT, (SELECT 'a'))", 1, id="expressions"),
        pytest.param("INSERT INTO t (i) VALUES (TRY_CAST('x' AS INT)), (1.5::INT)", 2, id="casts"),
        pytest.param("INSERT INTO t (i) VALUES (1), ('one')", 0, id="not a number"),
        pytest.param("INSERT INTO t (i) VALUES (1), (3000000000)", 0, id="too large"),
        pytest.param(
            "PREPARE p AS INSERT INTO t VALUES (?, 2, ?); EXECUTE p(1, 'a'); EXECUTE p(2.5, 7)",
            2,
            id="parameters",
        ),
        pytest.param(
            "PREPARE p AS INSERT INTO t VALUES (1, 2, 3); EXECUTE p; EXECUTE p", 2, id="run twice"
        ),
    ],
)
def test_spellings(both, sql, rows):
    both("CREATE TABLE t (i INT, d DOUBLE DEFAULT 9, s VARCHAR)")
    both(sql)
    assert len(both("FROM t ORDER BY rowid")) == rows
