import pytest

from tests.support.lake import new_lake
from tests.support.search import fill_sql


@pytest.fixture(params=["sqlite"])
def lake(request, tmp_path):
    return new_lake(request, tmp_path)


@pytest.fixture
def filled(run):
    run(fill_sql())


@pytest.fixture
def indexed(run, filled):
    run("CALL lochan_create_index('lake', 't', 'body')")
    run("CALL lochan_create_index('lake', 't', 'trace', kind => 'key')")
