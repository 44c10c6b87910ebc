import pytest

from tools.dev import hosts


@pytest.fixture
def connection(lake):
    """To a lake whose table t has 100 rows in one file."""
    with hosts.connect_lochan() as connection:
        connection.execute(f"{lake.attach_sql}; CREATE TABLE t AS SELECT range n FROM range(100)")
        yield connection


@pytest.fixture
def run(connection):
    # Not text_rows.fetch, which plans a query under Python's lock, and so would stop the relay.
    return lambda sql: connection.execute(sql).fetchall()
