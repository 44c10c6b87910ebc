import functools

import pytest

from tests.support.text_rows import fetch
from tools.dev import hosts


@pytest.fixture
def connection(lake):
    """To a lake whose table t has 100 rows in one file."""
    with hosts.connect_lochan() as connection:
        connection.execute(f"{lake.attach_sql}; CREATE TABLE t AS SELECT range n FROM range(100)")
        yield connection


@pytest.fixture
def run(connection):
    return functools.partial(fetch, connection)
