from collections.abc import Callable, Iterator
from typing import Any

import pytest

from tools.dev import hosts


@pytest.fixture
def run() -> Iterator[Callable[[str], Any]]:
    """Runs SQL in a DuckDB that has Lochan and httpfs loaded, and nothing attached."""
    with hosts.connect_lochan() as connection:
        connection.execute(hosts.load_httpfs_sql())
        connection.execute("SET GLOBAL http_proxy = ''")
        # Not text_rows.fetch, which plans a query under Python's lock, and so would stop a server
        # that runs in this process.
        yield lambda sql: connection.execute(sql).fetchall()
