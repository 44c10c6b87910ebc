"""A SQLite catalog with a rollback journal, as on a shared drive."""

import contextlib
import sqlite3
from pathlib import Path

import duckdb
import pytest

from tests.support.host import Host

pytestmark = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)


def attach_sql(lake, mode):
    return lake.attach_sql.replace("(DATA_PATH", f"(META_JOURNAL_MODE '{mode}', DATA_PATH")


def test_several_processes_write_and_read_at_once(lake):
    commits = 30
    with contextlib.ExitStack() as stack:
        *writers, reader = (stack.enter_context(Host()) for _ in range(4))
        for writer in writers:
            writer.send(attach_sql(lake, "delete"))
        for writer in writers:
            writer.receive()
        # Whoever names no mode leaves it as it is.
        reader.run(f"{lake.attach_sql}; CREATE TABLE t (writer INT, n INT)")
        for batch in range(commits):
            rows = f"FROM (VALUES (-1), (1)) v(n), range({20 if batch % 2 else 1})"
            for number, writer in enumerate(writers):
                writer.send(f"INSERT INTO t SELECT {number}, n {rows}")
        for _ in range(commits):
            assert reader.run("SELECT coalesce(sum(n), 0) FROM t") == [["0"]]
            for writer in writers:
                writer.receive()
        counts = reader.run("SELECT count(DISTINCT rowid) FROM t GROUP BY writer")
        assert counts == [[str(commits * 21)]] * len(writers)
        assert not Path(f"{lake.catalog.removeprefix('sqlite:')}-wal").exists()
    assert lake.in_catalog("PRAGMA journal_mode") == ["delete"]
    assert lake.files_on_disk() == lake.files_in_catalog()


def test_a_commit_that_a_reader_holds_up_changes_nothing(lake, run):
    run(f"{attach_sql(lake, 'delete')}; CREATE TABLE t (n INT)")
    run("SET lochan_catalog_timeout_ms = 200")
    with contextlib.closing(sqlite3.connect(lake.catalog.removeprefix("sqlite:"))) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM ducklake_snapshot").fetchall()
        with pytest.raises(duckdb.Error, match=r"Timed out.*unlock"):
            run("INSERT INTO t FROM range(100)")
    assert lake.files_on_disk() == []
    run("INSERT INTO t VALUES (1)")
    assert run("FROM t") == [["1"]]


def test_an_existing_catalog_can_change_its_mode(lake, run):
    for mode in ("wal", "delete", "wal"):
        run(f"{attach_sql(lake, mode.upper())}; {lake.detach_sql}")
        assert lake.in_catalog("PRAGMA journal_mode") == [mode]
    with pytest.raises(duckdb.Error, match="not a safe journal mode"):
        run(attach_sql(lake, "off"))


def test_attaching_it_again_by_its_bare_path_keeps_our_locks(lake):
    path = lake.catalog.removeprefix("sqlite:")
    with Host() as host:
        host.run(f"{attach_sql(lake, 'wal')}; ATTACH 'ducklake:{path}' AS again")
        # The last to close removes the log, and only the others' locks tell it that it is not.
        lake.in_catalog("SELECT count(*) FROM ducklake_snapshot")
        assert Path(f"{path}-wal").exists()
