import os

import pytest

from tests.support.host import Host
from tests.support.lake import new_lake


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def lake(request, tmp_path):
    """Not on MySQL, where the reference fails at a table's second insert."""
    return new_lake(request, tmp_path)


@pytest.fixture
def start_reference():
    if "LOCHAN_TEST_REFERENCE" not in os.environ:
        pytest.fail("the reference is not installed; run ./dev test tests/interop")
    return lambda: Host("reference", os.environ["LOCHAN_TEST_REFERENCE"])


@pytest.fixture
def theirs(start_reference):
    with start_reference() as host:
        yield host


@pytest.fixture
def ours():
    with Host() as host:
        yield host


@pytest.fixture(params=["lochan first", "reference first"])
def turns(request, ours, theirs):
    return [ours, theirs] if request.param == "lochan first" else [theirs, ours]
