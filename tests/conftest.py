import os

import pytest

from tests.support.lake import new_lake
from tools.dev import mysql, postgres


@pytest.fixture
def postgres_database():
    """The libpq string of an empty database."""
    if "LOCHAN_TEST_POSTGRES" not in os.environ:
        pytest.fail("there is no PostgreSQL; run the tests with ./dev test")
    with postgres.database(os.environ["LOCHAN_TEST_POSTGRES"]) as database:
        yield database


@pytest.fixture(scope="session")
def mysql_server():
    if "LOCHAN_TEST_MYSQL" in os.environ:
        yield os.environ["LOCHAN_TEST_MYSQL"]
    else:
        with mysql.server() as server:
            yield server


@pytest.fixture
def mysql_database(mysql_server):
    """The connection string of an empty database."""
    with mysql.database(mysql_server) as database:
        yield database


@pytest.fixture(params=["sqlite", "postgres", "mysql", "duckdb"])
def lake(request, tmp_path):
    """A place for a new lake, on each kind of catalog in turn."""
    return new_lake(request, tmp_path)
