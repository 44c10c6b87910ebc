"""Catalogs of the format's older versions migrate on request, and read as they did."""

import contextlib

import duckdb
import pytest

from tests.support.host import Host
from tests.support.old_formats import HISTORY, QUERIES, VERSIONS, downgrade, migrate_sql

META = "__ducklake_metadata_lake"
VERSION = """SELECT "value" FROM ducklake_metadata WHERE "key" = 'version'"""


@pytest.fixture
def answers(lake, run):
    """Gives the lake its history, and leaves it detached."""
    run(f"{lake.attach_sql}; {HISTORY}")
    answers = list(map(run, QUERIES))
    run(lake.detach_sql)
    return answers


@pytest.mark.parametrize("version", VERSIONS)
def test_every_snapshot_reads_as_before_and_writing_goes_on(lake, run, answers, version):
    downgrade(lake, version)
    run(migrate_sql(lake))
    assert list(map(run, QUERIES)) == answers

    run("""
        BEGIN;
        INSERT INTO t (n) VALUES (200); INSERT INTO t (n) FROM range(300, 400);
        DELETE FROM t WHERE n < 50; CREATE TABLE fresh AS SELECT 1 AS n;
        CALL lake.set_commit_message('Ada', 'After');
        COMMIT;
        CALL lake.set_option('parquet_compression', 'zstd', table_name => 't');
        CALL ducklake_flush_inlined_data('lake')""")
    run(f"{lake.detach_sql}; {lake.attach_sql}")
    assert run("SELECT count(*), count(*) FILTER (word = 'none') FROM t") == [["154", "151"]]
    assert list(map(run, QUERIES[:-1])) == answers[:-1]
    assert run(f"FROM {META}.ducklake_macro, {META}.ducklake_sort_info") == []
    run(lake.detach_sql)
    assert lake.files_on_disk() == lake.files_in_catalog()


@pytest.mark.usefixtures("answers")
def test_nothing_migrates_unasked_or_read_only(lake, run):
    downgrade(lake, "0.3")
    for sql in (lake.attach_sql, migrate_sql(lake, ", READ_ONLY")):
        with pytest.raises(duckdb.Error, match=r"version 0\.3.*for writing.*AUTOMATIC_MIGRATION"):
            run(sql)
    assert lake.in_catalog(VERSION) == ["0.3"]


@pytest.mark.usefixtures("answers")
def test_rows_take_on_their_new_meaning(lake, run):
    downgrade(lake, "0.1")
    for sql in (
        "INSERT INTO ducklake_partition_info VALUES (9, 1, 2, NULL)",
        "INSERT INTO ducklake_partition_column VALUES (9, 1, 0, 2, 'identity')",
        "INSERT INTO ducklake_partition_column VALUES (9, 1, 1, 1, 'identity')",
        "UPDATE ducklake_data_file SET partial_file_info = '4:1|5:2' WHERE begin_snapshot = 4",
    ):
        lake.in_catalog(sql)
    run(migrate_sql(lake))
    assert run(f"""
        SELECT column_name FROM {META}.ducklake_partition_column
        JOIN {META}.ducklake_column USING (table_id, column_id) ORDER BY partition_key_index
    """) == [["word"], ["n"]]
    assert run("SELECT max(n) FROM t AT (VERSION => 4)") == [["100"]]
    assert run(f"""
        SELECT table_id, list(begin_snapshot ORDER BY schema_version)
        FROM {META}.ducklake_schema_versions GROUP BY ALL ORDER BY ALL
    """) == [["1", "[1, 7, 9]"], ["3", "[9]"]]


def test_a_damaged_catalog_stays_as_it_was(lake, run, answers):
    downgrade(lake, "0.2")
    spoil = "UPDATE ducklake_data_file SET partial_file_info = '{}' WHERE begin_snapshot = 2"
    lake.in_catalog(spoil.format("what?"))
    with pytest.raises(duckdb.Error, match=r"partial_file_info of data file 0 is malformed"):
        run(migrate_sql(lake))
    lake.in_catalog(spoil.format(""))
    run(migrate_sql(lake))
    assert list(map(run, QUERIES)) == answers


@pytest.mark.parametrize("lake", ["sqlite", "postgres", "duckdb"], indirect=True)
def test_a_failure_half_way_undoes_the_alterations(lake, run, answers):
    downgrade(lake, "0.1")
    lake.in_catalog("CREATE VIEW ducklake_sort_info AS SELECT 1 AS in_the_way")
    with pytest.raises(duckdb.Error, match="ducklake_sort_info"):
        run(migrate_sql(lake))
    assert lake.in_catalog(VERSION) == ["0.1"]
    assert lake.in_catalog("SELECT max(partial_file_info) FROM ducklake_data_file") == [
        "partial_max:5"
    ]
    lake.in_catalog("DROP VIEW ducklake_sort_info")
    run(migrate_sql(lake))
    assert list(map(run, QUERIES)) == answers


@pytest.mark.parametrize("lake", ["sqlite", "postgres", "mysql"], indirect=True)
def test_several_processes_may_ask_at_once(lake, answers):
    downgrade(lake, "0.1")
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(Host()) for _ in range(3)]
        for process in processes:
            process.run("SELECT 1")
        for process in processes:
            process.send(migrate_sql(lake))
        for process in processes:
            process.receive()
            assert list(map(process.run, QUERIES)) == answers
