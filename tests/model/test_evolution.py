"""Evolution, layout, upkeep and expiry must leave right answers at every kept snapshot."""

import functools
import os
import re

import pytest

from tests.support.evolving_model import CLEAN_UP, EvolvingModel
from tests.support.model import MismatchError
from tests.support.text_rows import fetch
from tools.dev import hosts

SEEDS = range(int(os.environ.get("LOCHAN_TEST_SEEDS", "1")))
STEPS = 40


def exercise(model, lake, reattach=lambda: None):
    try:
        for step in range(STEPS):
            model.write(lake)
            if step % 20 == 19:
                reattach()
            model.check_present(lake)
            model.check_past(lake, at_most=1)
        model.check_past(lake)
    finally:
        print(model.script())


@pytest.mark.parametrize("lake", ["sqlite", "postgres", "duckdb"], indirect=True)
@pytest.mark.parametrize("seed", SEEDS)
def test_an_evolving_lake_behaves_like_plain_tables(lake, seed):
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql)
        run = functools.partial(fetch, connection)
        reattach = f"{lake.detach_sql}; {lake.attach_sql}"
        exercise(EvolvingModel(f"{lake.kind} {seed}"), run, reattach=lambda: run(reattach))
        run(CLEAN_UP)
    assert lake.files_on_disk() == lake.files_in_catalog()


@pytest.mark.parametrize("lake", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        pytest.param(r"(ADD COLUMN .*) DEFAULT .*", r"\1", id="forgets a default"),
        pytest.param(r"max\(id\)", "max(id) + 1", id="trusts a loose bound"),
        pytest.param(
            r"^(SELECT change_type.*)", r"\1 WHERE change_type <> 'insert'", id="short feed"
        ),
        pytest.param(r"^SELECT data_file,", "SELECT data_file || '.gone',", id="loses a file"),
    ],
)
def test_a_faulty_lake_is_caught(lake, pattern, replacement):
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql)
        with pytest.raises(MismatchError):
            exercise(
                EvolvingModel(6), lambda sql: fetch(connection, re.sub(pattern, replacement, sql))
            )
