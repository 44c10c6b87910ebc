"""Parquet files outside the lake, read by read_parquet."""

import os

import duckdb
import pytest

from tests.support.search import GROUP_ROWS, account, groups_read, index_files, rows_sql


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "outside"


@pytest.fixture
def write(run, folder):
    def write_file(name, sql):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        options = f"ROW_GROUP_SIZE {GROUP_ROWS}, COMPRESSION uncompressed"
        run(f"COPY ({sql}) TO '{folder / name}' ({options})")

    for day in range(3):
        write_file(f"day={day}/a.parquet", rows_sql(day * 10_240, (day + 1) * 10_240))
    for column, kind in (("body", "text"), ("trace", "key")):
        run(
            f"CALL lochan_create_index('lake', '{folder}', '{column}',"
            f" kind => '{kind}', format => 'parquet')"
        )
    return write_file


def test_queries_skip_files_and_groups(run, folder, write):
    for source in (
        f"'{folder}/**/*.parquet'",
        f"read_parquet('{folder}/*/a.parquet', union_by_name => true, filename => true)",
        f"parquet_scan('{os.path.relpath(folder)}/day=1/../day=1/a.parquet')",
    ):
        for condition, rows, groups in [
            ("body LIKE '%w15000x%'", [(15000, 4760)], 1),
            ("BODY ILIKE '%W15000X%' OR trace = md5('20000')", [(15000, 4760), (20000, 9760)], 2),
            ("trace IN (md5('15000'), md5('none'))", [(15000, 4760)], 1),
            ("contains(body, 'nowhere')", [], 0),
        ]:
            query = f"SELECT id, file_row_number FROM {source} WHERE {condition} ORDER BY id"
            assert (run(query), groups_read(run, query)) == (rows, groups), query
    found = run(f"SELECT file_index, day FROM '{folder}/*/*.parquet' WHERE body LIKE '%w25000x%'")
    assert found == [(2, 2)]


def test_only_those_groups_are_read(run, folder, write):
    run("CALL enable_logging('PhysicalOperator')")
    assert run(f"SELECT id FROM '{folder}/**/*.parquet' WHERE body ILIKE '%w15000x%'") == [(15000,)]
    assert run("SELECT count(*) FROM duckdb_logs WHERE message LIKE '%ReadRowGroup%'") == [(1,)]


def test_a_file_that_is_new_or_has_changed_is_read_whole(run, folder, write, lake):
    query = f"SELECT id FROM '{folder}/**/*.parquet' WHERE body LIKE '%w15000y%' ORDER BY id"
    path = folder / "day=1/a.parquet"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"w15000x", b"w15000y"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    write("day=3/a.parquet", rows_sql(0, 1).replace("GET", "w15000y"))
    assert (run(query), account(run, query)["Files Not Narrowed"]) == ([(0,), (15000,)], "2")
    listed = "SELECT schema_name, table_name, files, files_indexed FROM lochan_indexes('lake')"
    assert run(listed) == [(None, f"{folder}/", 4, 2)] * 2
    run("CALL lochan_maintain('lake')")
    assert (run(query), groups_read(run, query)) == ([(0,), (15000,)], 2)
    for column in ("body", "trace"):
        run(f"CALL lochan_drop_index('lake', '{folder}/', '{column}', format => 'parquet')")
    assert (run(listed), index_files(lake), groups_read(run, query)) == ([], [], None)


def test_a_column_that_comes_from_elsewhere_is_not_looked_up(run, folder, write):
    write("body=frompath/a.parquet", rows_sql(0, 5))
    write("body=frompath/b.parquet", "SELECT 9 AS id")
    run("CALL lochan_refresh_indexes('lake')")
    query = (
        "SELECT id FROM read_parquet('{}/body=frompath/{}.parquet', {})"
        " WHERE body LIKE '%frompath%' OR body LIKE '%w1x%'"
    )
    for files, options, count in [
        ("a", "hive_partitioning => true", 5),
        ("b", "hive_partitioning => false, filename => 'body'", 1),
        ("*", "hive_partitioning => false, union_by_name => true", 1),
    ]:
        assert len(run(query.format(folder, files, options))) == count


def test_a_file_whose_column_has_another_type_is_read_whole(run, folder, write):
    write("day=4/a.parquet", "SELECT 9 AS id, 123456789 AS body")
    with pytest.raises(duckdb.Error, match=r"1 file could not be indexed.*is of type INTEGER"):
        run(f"CALL lochan_refresh_indexes('lake', '{folder}', 'body', format => 'parquet')")
    assert run(f"SELECT id FROM '{folder}/**/*.parquet' WHERE body LIKE '%3456789%'") == [(9,)]


def test_wrong_folders(run, folder, write):
    for arguments, complaint in [
        (f"'{folder}/none', 'body', format => 'parquet'", "no .parquet file"),
        (f"'{folder}', 'none', format => 'parquet'", 'has a column "none"'),
        (f"'{folder}', 'body', format => 'orc'", "must be 'parquet'"),
        (f"'{folder}', 'body', format => 'parquet', since => now()", "indexed whole"),
    ]:
        with pytest.raises(duckdb.Error, match=complaint):
            run(f"CALL lochan_create_index('lake', {arguments})")


def test_an_alias_is_not_taken_for_the_stored_column_of_its_name(run, folder, write):
    write("aliased/a.parquet", "SELECT 'apple' AS title, 'pear' AS body")
    run("CALL lochan_refresh_indexes('lake')")
    query = f"FROM read_parquet('{folder}/aliased/*.parquet') t(body, other) WHERE contains({{}})"
    assert run(query.format("body, 'apple'")) == [("apple", "pear")]
    assert groups_read(run, query.format("other, 'ear'")) == 1
