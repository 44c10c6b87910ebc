"""Schemas, data files, changed tables and rights."""

import duckdb
import pytest


def test_schemas_with_their_folders(run, lake):
    run("CREATE SCHEMA Zoo; CREATE TABLE zoo.a(n INT); CREATE VIEW v AS SELECT 1; CREATE SCHEMA b")
    assert run("FROM lochan_schemas('lake')") == [
        ("b", f"{lake.data_path}/b/", 0, 0, 0),
        ("main", f"{lake.data_path}/main/", 0, 1, 0),
        ("Zoo", f"{lake.data_path}/Zoo/", 1, 0, 0),
    ]


def test_a_table_that_lies_outside_its_schema_s_folder_is_counted(run, lake):
    run(f"CREATE TABLE t(n INT); {lake.detach_sql}")
    lake.in_catalog("UPDATE ducklake_table SET path = '/elsewhere/', path_is_relative = false")
    run(lake.attach_sql)
    assert run("SELECT tables, tables_elsewhere FROM lochan_schemas('lake')") == [(1, 1)]


def test_data_files(run):
    def files(at=""):
        columns = "partition, stored_rows, deleted_rows, snapshot_id"
        return run(f"SELECT {columns} FROM lochan_data_files('lake', 't'{at}) ORDER BY ALL")

    run("CREATE TABLE t AS SELECT range AS n, 'old' AS k FROM range(100)")
    run("ALTER TABLE t SET PARTITIONED BY (k)")
    run("INSERT INTO t SELECT range, if(range % 2, 'it''s', NULL) FROM range(100, 140)")
    run("DELETE FROM t WHERE n < 30; DELETE FROM t WHERE n = 101")
    assert files() == [("k = 'it''s'", 20, 1, 3), ("k IS NULL", 20, 0, 3), (None, 100, 30, 1)]
    assert files(", version => 3")[0] == ("k = 'it''s'", 20, 0, 3)
    assert files(", version => 1") == [(None, 100, 0, 1)]
    assert set(run("SELECT path, size_bytes FROM lochan_data_files('lake', 't')")) == set(
        run("SELECT data_file, data_file_size_bytes FROM ducklake_list_files('lake', 't')")
    )
    # Its one delete file now has the rows of two snapshots.
    run("DELETE FROM t WHERE n < 60")
    assert (files()[2][2], files(", version => 4")[2][2]) in [(60, None), (60, 30)]


def test_changed_tables(run):
    def changed(between):
        listing = f"lochan_changed_tables('lake', {between})"
        return dict(run(f"SELECT table_name, change FROM {listing}"))

    names = ("same", "merged", "written", "altered", "renamed", "dropped", "replaced")
    run(f"BEGIN; {''.join(f'CREATE TABLE {name} AS SELECT 1 AS n;' for name in names)} COMMIT")
    run("""INSERT INTO written VALUES (2); ALTER TABLE altered ADD COLUMN m INT;
        ALTER TABLE renamed RENAME TO named; DROP TABLE dropped; CREATE VIEW v AS SELECT 1;
        CREATE OR REPLACE TABLE replaced(n INT);
        CALL ducklake_flush_inlined_data('lake', table_name => 'merged')""")
    known = {"altered": "altered", "named": "altered", "dropped": "dropped", "v": "created"}
    known |= {"replaced": "replaced"}
    assert changed("from_version => 1") == known | {"written": "written"}
    assert changed("to_version => 2") == {"written": "written"}
    assert changed("from_version => 2, to_version => 2") == {}
    run("ALTER TABLE written RENAME TO later; DROP TABLE later")
    assert run("SELECT last_name FROM lochan_changed_tables('lake', to_version => 2)") == [
        ("later",)
    ]
    run("CALL lochan_restore('lake', 'written', version => 2)")
    known |= {"written": "replaced"}
    with pytest.raises(duckdb.Error, match="Give the earlier one first"):
        changed("from_version => 2, to_version => 1")
    run("CALL ducklake_expire_snapshots('lake', versions => [2])")
    assert changed("from_version => 1") == known | dict.fromkeys(names[:2], "unknown")


def test_a_name_at_a_snapshot(run):
    def names(table):
        asked = (f"lochan_name_at('lake', '{table}', version => {n})" for n in range(6))
        return [run(f"SELECT min(table_name || ' ' || kind) FROM {one}")[0][0] for one in asked]

    run("""BEGIN; CREATE TABLE t(n INT); CREATE VIEW v AS SELECT 1; COMMIT; CREATE TABLE new(n INT);
        BEGIN; ALTER TABLE t RENAME TO old; ALTER TABLE new RENAME TO t; COMMIT;
        ALTER VIEW v RENAME TO w; DROP TABLE old""")
    assert names("t") == [None, "t table", "new table", *["t table"] * 3]
    assert names("old") == [None, "t table", "t table", "old table", "old table", None]
    assert names("w") == [None, *["v view"] * 3, "w view", "w view"]


@pytest.mark.parametrize(("follows", "rows"), [("false", [("old",)]), ("true", [("new",)])])
def test_a_restore_goes_by_the_name_unless_it_follows_renames(run, follows, rows):
    run("""CREATE TABLE t AS SELECT 'old' AS v; CREATE TABLE new AS SELECT 'new' AS v;
        BEGIN; ALTER TABLE t RENAME TO old; ALTER TABLE new RENAME TO t; COMMIT;
        DELETE FROM t; DROP TABLE old""")
    run(f"CALL lochan_restore('lake', 't', version => 2, follow_renames => {follows})")
    assert run("FROM t") == rows
    run("CALL lochan_restore('lake', 'old', version => 1, follow_renames => true)")
    assert (run("FROM old"), run("FROM t")) == ([("old",)], rows)


def test_an_owner_s_rights(run, lake):
    assert run("FROM lochan_rights('lake')") == [(None, ["admin"], True, True, True)]
    run(f"{lake.detach_sql}; ATTACH 'ducklake:{lake.catalog}' AS lake (READ_ONLY)")
    assert run("FROM lochan_rights('lake', 'any')") == [(None, ["admin"], True, False, False)]
