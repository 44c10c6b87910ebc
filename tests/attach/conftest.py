import functools
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from tests.support.text_rows import fetch
from tools.dev import hosts


@pytest.fixture
def run() -> Iterator[Callable[[str], Any]]:
    """Runs SQL in a DuckDB that has Lochan loaded and nothing attached."""
    with hosts.connect_lochan() as connection:
        yield functools.partial(fetch, connection)
