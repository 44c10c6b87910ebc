import os

import pytest

from tests.support.lake import Lake
from tools.dev import postgres


@pytest.fixture
def postgres_database():
    """The libpq string of an empty database."""
    if "LOCHAN_TEST_POSTGRES" not in os.environ:
        pytest.fail("there is no PostgreSQL; run the tests with ./dev test")
    with postgres.database(os.environ["LOCHAN_TEST_POSTGRES"]) as database:
        yield database


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def lake(request, tmp_path):
    """A place for a new lake, on each kind of catalog in turn."""
    if request.param == "postgres":
        catalog = request.getfixturevalue("postgres_database")
    else:
        catalog = tmp_path / f"catalog.{request.param}"
    return Lake(f"{request.param}:{catalog}", tmp_path / "data")
