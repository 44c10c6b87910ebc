import os
import sys

import pytest

from tests.support.delta import Log, field, metadata, protocol
from tests.support.lake import new_lake

if "LOCHAN_TEST_DELTA_RS" in os.environ:
    sys.path.append(os.environ["LOCHAN_TEST_DELTA_RS"])
else:
    collect_ignore_glob = ["test_*delta_rs.py"]


@pytest.fixture(params=["sqlite"])
def lake(request, tmp_path):
    return new_lake(request, tmp_path)


@pytest.fixture
def log(run, tmp_path):
    """With no commit yet."""
    return Log(run, tmp_path / "a delta table")


@pytest.fixture
def of_ids(log):
    """Version 0 has the column `id`, and no rows."""
    log.commit(protocol(), metadata(field("id", "long")))
    return log
