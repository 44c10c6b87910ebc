"""The predicate for engines that cannot use an index."""

import itertools

import duckdb
import pytest

from tests.support.search import GROUP_ROWS, rows_sql
from tools.dev.hosts import quote


def ranges(run, condition, options="", table="t"):
    call = f"lochan_matching_ranges('lake', '{table}', {quote(condition)}{options})"
    return run(f"SELECT predicate, ranges, len(files), has_inlined_rows FROM {call}")[0]


def test_each_dialect(run, indexed):
    between = (
        "BETWEEN {0} '2025-01-01 01:08:16.000000+00:00' AND {0} '2025-01-01 01:42:23.000000+00:00')"
    )
    for dialect, column, kind in [
        ("spark", "`ts`", "TIMESTAMP"),
        ("trino", '"ts"', "TIMESTAMP"),
        ("duckdb", '"ts"', "TIMESTAMPTZ"),
    ]:
        found = ranges(run, "body LIKE '%w5000x%'", f", dialect => '{dialect}'")
        assert found == (f"({column} {between.format(kind)}", 1, 1, False)
    assert ranges(run, "body LIKE '%nowhere%'") == ranges(run, "1 = 2") == ("false", 0, 0, False)


def test_the_predicate_keeps_every_row_that_matches(run, indexed):
    run(f"INSERT INTO t {rows_sql(500_000, 500_001)}; INSERT INTO t {rows_sql(500_050, 500_100)}")
    run("INSERT INTO t (body) VALUES ('w5000')")
    for condition, most, most_rows in [
        ("body LIKE '%w5000%'", 100, 3 * GROUP_ROWS),
        ("body LIKE '%w5000%'", 2, 50_000),
        ("trace = md5('9') OR body ILIKE '%W60000X%'", 100, 3 * GROUP_ROWS),
        ("id % 1000 = 0", 3, 70_000),
        ("id IN (SELECT id + 30000 FROM t WHERE body LIKE '%w5000x%')", 100, 70_000),
    ]:
        predicate, count, *_ = ranges(
            run, condition, f", dialect => 'duckdb', max_ranges => {most}"
        )
        assert 0 < count <= most
        assert run(f"FROM t WHERE ({condition}) AND {predicate} IS NOT TRUE") == []
        assert run(f"SELECT count(*) FROM t WHERE {predicate}")[0][0] < most_rows


@pytest.mark.parametrize(
    ("type_name", "time"),
    [
        *(
            (name, "1969-12-31 23:59:58.123456789")
            for name in ("DATE", "TIMESTAMP_S", "TIMESTAMP_NS")
        ),
        *itertools.product(["DATE", "TIMESTAMP"], ["infinity", "-infinity", "0100-01-01"]),
        *itertools.product(["TIMESTAMP_NS"], ["infinity", "-infinity"]),
    ],
)
def test_each_type_of_time(run, type_name, time):
    run(f"CREATE TABLE t AS SELECT '{time}'::{type_name} AS \"a b\", 'word' AS body FROM range(20)")
    for _ in ("by statistics", "by the group's rows"):
        predicate, *_ = ranges(run, "body = 'word'", ", dialect => 'duckdb'")
        assert run(f"SELECT count(*) FROM t WHERE {predicate}") == [(20,)], predicate
        run("CALL lochan_create_index('lake', 't', 'body')")


def test_a_table_without_times_gets_only_files(run):
    run("CREATE TABLE t AS SELECT 'word' AS body FROM range(20)")
    assert ranges(run, "body = 'word'") == (None, None, 1, False)
    with pytest.raises(duckdb.Error, match="'spark', 'trino' or 'duckdb'"):
        ranges(run, "true", ", dialect => 'hive'")


def test_the_filter_of_a_subquery_that_a_macro_hides_is_not_the_table_s(run):
    run("CALL ducklake_set_option('lake', 'data_inlining_row_limit', 0)")
    run("CREATE TABLE t (ts TIMESTAMP, k INT); CREATE TABLE bad (ts TIMESTAMP, n INT, k INT)")
    for k in range(3):
        run(f"INSERT INTO t VALUES (DATE '2025-01-01' + {k}, {k})")
    run("INSERT INTO bad SELECT '2025-01-01', 2, range % 3 FROM range(1000)")
    run("CREATE MACRO memory.main.is_bad(x) AS x IN (SELECT k FROM lake.bad WHERE n = 2)")
    assert ranges(run, "memory.main.is_bad(k)")[1:3] == (3, 3)


@pytest.mark.parametrize("type_name", ["DATE", "TIMESTAMP_S", "TIMESTAMP_NS", "TIMESTAMPTZ"])
def test_a_range_is_in_the_caller_s_zone_for_each_type_of_time(run, type_name):
    run(f"SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t (ts {type_name}, body TEXT)")
    run("CALL ducklake_set_option('lake', 'data_inlining_row_limit', 0)")
    for day in (1, 2, 3):
        run(f"INSERT INTO t VALUES ('2025-01-0{day}', 'a{day}')")
    second_day = "since => '2025-01-02', until => '2025-01-03'"
    assert run(f"SELECT body FROM lochan_grep('lake', 't', 'a', {second_day})") == [("a2",)]
    run(f"CALL lochan_create_index('lake', 't', 'body', {second_day})")
    assert ranges(run, "contains(body, 'a2')")[2] == 3
    assert ranges(run, "contains(body, 'a3')")[2] == 2
