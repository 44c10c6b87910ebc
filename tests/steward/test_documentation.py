"""Descriptions, owners, tags and units; listing and searching by them."""

import json

import duckdb
import pytest

from tests.support.damage import THREE_FILES, on_sqlite

COMMENT = "SELECT comment FROM duckdb_tables() WHERE table_name = 't'"


def test_parts_are_merged_into_an_ordinary_comment(run):
    run(
        "CREATE TABLE t (n INT); COMMENT ON TABLE t IS 'It''s plain'; "
        "COMMENT ON COLUMN t.n IS '{not json'"
    )
    run("CALL lochan_document('lake', 't', owner => 'Zoë', tags => ['a', 'b \"c\"'])")
    run("CALL lochan_document('lake', 't', column_name => 'N', units => 'kg')")
    assert json.loads(run(COMMENT)[0][0]) == {
        "description": "It's plain",
        "owner": "Zoë",
        "tags": ["a", 'b "c"'],
    }
    assert run("FROM lochan_dictionary('lake')") == [
        (
            "main",
            "t",
            "table",
            "It's plain",
            "Zoë",
            'a, b "c"',
            "n",
            "INTEGER",
            True,
            None,
            "{not json",
            "kg",
        )
    ]
    assert run("SELECT units FROM lochan_describe('lake', 't', version => 4)") == [(None,)]
    run("CALL lochan_document('lake', 't', owner => '', tags => [], description => '')")
    assert run(COMMENT) == [(None,)]


@on_sqlite
def test_a_views_columns(run):
    run("CREATE VIEW w AS SELECT 1 AS n, 2 AS m; COMMENT ON COLUMN w.N IS 'a count'")
    assert run("SELECT comment FROM duckdb_columns() WHERE table_name = 'w'") == [
        ("a count",),
        (None,),
    ]
    run("CALL lochan_document('lake', 'w', column_name => 'n', units => 'kg')")
    run("ALTER VIEW w RENAME TO renamed")
    said = "SELECT description, units FROM lochan_describe('lake', 'renamed')"
    assert run(said) == [("a count", "kg"), (None, None)]
    assert run(f"COMMENT ON COLUMN renamed.n IS NULL; {said}") == [(None, None)] * 2


def test_other_tools_keys_stay(run):
    run("""CREATE TABLE t (n INT); COMMENT ON TABLE t IS '{"tags": "one", "sla": {"hours": 4}}'""")
    assert run("SELECT tags FROM lochan_document('lake', 't', owner => 'Ada')") == [(["one"],)]
    assert json.loads(run(COMMENT)[0][0])["sla"] == {"hours": 4}
    run(f"""COMMENT ON TABLE t IS '{{"a": {"[" * 100_000}{"]" * 100_000}}}'""")
    assert run("SELECT length(description) FROM lochan_document('lake', 't', owner => 'Bo')") == [
        (200_007,)
    ]


@on_sqlite
@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ("'SALES'", ["by_month", "sales"]),
        ("'sales', field => 'name'", ["sales"]),
        ("'zoË gold'", ["sales"]),
        ("'%'", ["by_month"]),
        ("'gold', field => 'owner'", []),
        ("'', schema => 'raw'", ["sales"]),
    ],
)
def test_search(run, arguments, found):
    run("""
        CREATE SCHEMA raw; CREATE TABLE raw.sales (amount INT);
        CREATE VIEW by_month AS FROM raw.sales;
        CALL lochan_document('lake', 'sales', schema => 'raw', owner => 'Zoë', tags => 'gold');
        CALL lochan_document('lake', 'by_month', description => '100% of sales')""")
    assert [
        name for (name,) in run(f"SELECT table_name FROM lochan_search('lake', {arguments})")
    ] == found


@on_sqlite
def test_columns_are_found_in_tables_and_views_even_beside_a_broken_view(run):
    run("""
        CREATE TABLE t (mass DOUBLE, n INT); CREATE VIEW v (mass_total) AS SELECT sum(mass) FROM t;
        CREATE TABLE gone (mass INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone;
        CALL lochan_document('lake', 't', column_name => 'n', description => 'Masses weighed')""")
    assert run(
        "SELECT table_name, column_name, column_type FROM lochan_search_columns('lake', 'mass')"
    ) == [("t", "mass", "DOUBLE"), ("t", "n", "INTEGER"), ("v", "mass_total", "DOUBLE")]


@on_sqlite
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("'t', schema => 'main'", "Give a description"),
        ("'t', units => 'kg'", "a column has units"),
        ("'t', column_name => 'x', units => 'kg'", "no column"),
        ("'v', column_name => 'nothing', units => 'kg'", "has no column"),
    ],
)
def test_refusals(run, arguments, complaint):
    run("CREATE TABLE t (n INT); CREATE VIEW v AS FROM t")
    with pytest.raises(duckdb.Error, match=complaint):
        run(f"CALL lochan_document('lake', {arguments})")


def test_counts_are_exact_at_every_snapshot(lake, run):
    run(f"{THREE_FILES}; DELETE FROM t WHERE n = 2001; DELETE FROM t WHERE n BETWEEN 2000 AND 2050")
    run("CALL ducklake_flush_inlined_data('lake'); CALL ducklake_merge_adjacent_files('lake')")
    for snapshot in range(1, 10):
        counted = run(f"SELECT count(n) FROM t AT (VERSION => {snapshot})")
        assert run(f"SELECT row_count FROM lochan_tables('lake', version => {snapshot})") == counted
    run("CALL ducklake_cleanup_old_files('lake', cleanup_all => true)")
    stored = sum(path.stat().st_size for path in lake.data_path.rglob("*.parquet"))
    assert run(
        "SELECT size_bytes + history_bytes, snapshots, tables FROM lochan_status('lake')"
    ) == [(stored, 10, 1)]
    assert "password" not in run("SELECT catalog FROM lochan_status('lake')")[0][0]
