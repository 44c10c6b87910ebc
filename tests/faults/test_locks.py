"""Somebody else holds the catalog's write lock and does not let go."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait

import duckdb
import pytest

pytestmark = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)

INSERT = "INSERT INTO t FROM range(100)"


@pytest.fixture
def holder(lake, connection):
    with contextlib.closing(sqlite3.connect(lake.catalog.removeprefix("sqlite:"))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield holder


def test_readers_go_on_and_a_writer_times_out(lake, run, holder):
    run("SET lochan_catalog_timeout_ms = 200")
    with pytest.raises(duckdb.Error, match=r"Timed out.*unlock.*lochan_catalog_timeout_ms"):
        run(INSERT)
    assert run("SELECT count(*) FROM t") == [(100,)]
    assert len(lake.files_on_disk()) == 1
    holder.rollback()
    assert run(INSERT) == [(100,)]


def test_a_waiting_commit_can_be_cancelled(lake, connection, run, holder):
    run(f"BEGIN; {INSERT}")
    with ThreadPoolExecutor() as pool:
        commit = pool.submit(run, "COMMIT")
        # DuckDB forgets an interruption that comes before the statement starts.
        while wait([commit], timeout=0.2).not_done:
            connection.interrupt()
    with pytest.raises(duckdb.Error, match=r"Cancelled|Interrupted"):
        commit.result()
    holder.rollback()
    with contextlib.suppress(duckdb.TransactionException):  # If the COMMIT never started.
        run("ROLLBACK")
    assert run("SELECT count(*) FROM t") == [(100,)]
    assert len(lake.files_on_disk()) == 1
