import pytest

from tests.support.lake import new_lake
from tools.dev.cluster import Cluster


@pytest.fixture(params=["postgres"])
def lake(request, tmp_path):
    return new_lake(request, tmp_path)


@pytest.fixture
def cluster(lake, tmp_path):
    with Cluster([lake.catalog, "--data-path", lake.data_path], tmp_path) as cluster:
        yield cluster
