import contextlib
import os
import sys

import pytest

from tests.support.iceberg import ServedLake
from tests.support.lake import new_lake
from tools.dev.server import Server
from tools.dev.spark import Spark

if "LOCHAN_TEST_PYICEBERG" in os.environ:
    sys.path.append(os.environ["LOCHAN_TEST_PYICEBERG"])
else:
    collect_ignore_glob = ["test_*pyiceberg*.py", "test_*spark*.py", "test_*trino*.py"]


@pytest.fixture(params=["sqlite"])
def lake(request, tmp_path):
    return new_lake(request, tmp_path)


@pytest.fixture
def serve(lake, connection, tmp_path):
    """Starts a server that does no upkeep, with a state folder of its own."""
    with contextlib.ExitStack() as running:

        def start(state="state", **settings):
            arguments = [lake.catalog, "--data-path", lake.data_path]
            server = Server(arguments, tmp_path / state, upkeep_enabled="false", **settings)
            return ServedLake(running.enter_context(server), connection)

        yield start


@pytest.fixture
def served(serve):
    return serve()


@pytest.fixture
def catalog(served):
    from pyiceberg.catalog.rest import RestCatalog

    return RestCatalog("lake", uri=served.uri)


@pytest.fixture(scope="session")
def started_spark(tmp_path_factory):
    with Spark(tmp_path_factory.mktemp("spark")) as spark:
        yield spark


@pytest.fixture
def spark(started_spark, served):
    """With the served lake's schema `main` as its default."""
    started_spark.use_catalog(type="rest", uri=served.uri)
    started_spark.sql("USE NAMESPACE main")
    return started_spark
