"""Random work on a lake must give the answers that plain DuckDB tables give.

LOCHAN_TEST_SEEDS=N runs N seeds. A failure prints a script that repeats it.
"""

import functools
import os
import re

import pytest

from tests.support.model import MismatchError, Model
from tests.support.text_rows import fetch
from tools.dev import hosts

SEEDS = range(int(os.environ.get("LOCHAN_TEST_SEEDS", "2")))
STEPS = 60


@pytest.mark.parametrize("seed", SEEDS)
def test_a_lake_behaves_like_plain_tables(lake, seed):
    with hosts.connect_lochan() as connection:
        connection.execute(f"SET lochan_files_per_summary = {2 if seed % 2 else 4096}")
        connection.execute(lake.attach_sql)
        run = functools.partial(fetch, connection)
        reattach = f"{lake.detach_sql}; {lake.attach_sql}"
        Model(f"{lake.kind} {seed}").exercise(run, STEPS, reattach)
    assert lake.files_on_disk() == lake.files_in_catalog()


@pytest.mark.parametrize("lake", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        pytest.param(r"^ROLLBACK$", "COMMIT", id="keeps what was rolled back"),
        pytest.param(r"^COMMIT$", "ROLLBACK", id="loses a commit"),
        pytest.param(r"^(UPDATE \S+ SET (\w+) =) .*? WHERE", r"\1 \2 WHERE", id="skips an update"),
        pytest.param(r"^(SELECT .* WHERE) ", r"\1 id % 5 > 0 AND ", id="prunes too much"),
        pytest.param(r"^(FROM \S+) AT \(.*?\)", r"\1", id="forgets the past"),
    ],
)
def test_a_faulty_lake_is_caught(lake, pattern, replacement):
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql)
        with pytest.raises(MismatchError):
            Model(0).exercise(
                lambda sql: fetch(connection, re.sub(pattern, replacement, sql)), STEPS
            )
