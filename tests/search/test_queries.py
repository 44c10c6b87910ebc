"""Which queries skip what, and what EXPLAIN ANALYZE says."""

import hashlib

import duckdb
import pytest

from tests.support.search import FILE_ROWS, FILES, account, groups_read, rows_sql
from tools.dev import hosts


def trace(number):
    return f"'{hashlib.md5(str(number).encode()).hexdigest()}'"


def test_filters_read_only_the_groups_that_may_match(run, indexed):
    for condition, ids, groups in [
        ("body LIKE '%w5000x%'", [5000], 1),
        ("body LIKE 'GET /page w5000_ from%'", [5000], 2),
        ("body LIKE '%w5000x!_%' ESCAPE '!'", [], 1),
        ("body ILIKE '%W5000X%'", [5000], 1),
        ("contains(body, '61439')", [61439], 1),
        ("contains(lower(body), 'w5000x')", [5000], 1),
        ("starts_with(body, 'GET /page w5000x')", [5000], 1),
        ("suffix(body, 'w5000x from host2')", [5000], 1),
        ("body = 'GET /page w5000x from host2'", [5000], 1),
        (r"regexp_matches(body, 'w(5000|40000)x\s+from')", [5000, 40000], 2),
        ("body ~ '(?i).*W500[01]X.*'", [5000, 5001], 1),
        ("body SIMILAR TO '.*w5000x.*'", [5000], 1),
        (f"trace = {trace(5000)}", [5000], 1),
        (f"trace IN ({', '.join(trace(n * 5000) for n in range(9))})", range(0, 45000, 5000), 9),
        ("trace IN (SELECT md5(n::VARCHAR) FROM (VALUES (7), (9000)) v(n))", [7, 9000], 2),
        (f"body LIKE '%w5000x%' OR trace = {trace(9)}", [9, 5000], 2),
        (f"body LIKE '%w5000x%' AND trace = {trace(9)}", [], 0),
        (f"body LIKE '%w5000x%' AND (id % 2 = 0 OR trace = {trace(9)})", [5000], 1),
        ("body LIKE '%w5000x%' OR id = 9", [9, 5000], None),
        ("body NOT LIKE '%w5%' AND id = 9", [9], None),
        ("body LIKE '%nowhere%'", [], 0),
    ]:
        query = f"SELECT id FROM t WHERE {condition} ORDER BY id"
        assert [number for (number,) in run(query)] == list(ids), condition
        assert groups_read(run, query) == groups, condition


def test_what_explain_says(run, indexed, lake):
    query = "FROM t WHERE body LIKE '%w5000x%'"
    assert (
        account(run, query).items()
        >= {
            "Index": "body (text)",
            "Row Groups Skipped": "29 of 30",
            "Total Files Read": "1",
            "Files Skipped": "9",
        }.items()
    )
    run(f"INSERT INTO t {rows_sql(4900, 5100)}")
    said = account(run, query)
    assert (said["Files Not Narrowed"], said["Index Notes"]) == (
        "1",
        "Some files are not indexed yet",
    )
    for condition, why in [
        ("trace LIKE '%abc%'", "trace has no text index"),
        ("body LIKE '%/%'", "no filter requires a literal of an indexed column"),
        ("length(body) > 3", "no filter requires a literal of an indexed column"),
    ]:
        assert account(run, f"FROM t WHERE {condition}")["Index Not Used"] == why
    run("SET lochan_use_indexes = false")
    assert account(run, query)["Index Not Used"] == "lochan_use_indexes is off"


def test_an_object_is_read_in_two_waves_and_then_in_one(run, indexed, lake):
    with hosts.connect_lochan() as fresh:
        fresh.execute(lake.attach_sql)
        query = f"FROM t WHERE body LIKE '%w5000x%' OR trace = {trace(9)}"
        for waves in ("in 2 waves", "in 1 wave,"):
            assert waves in account(lambda sql: fresh.execute(sql).fetchall(), query)["Index Reads"]


def test_rows_that_no_index_has_are_found(run, indexed):
    query = "SELECT count(*) FROM t WHERE body LIKE '%w5000x%'"
    run(f"INSERT INTO t {rows_sql(5000, 5001)}; INSERT INTO t {rows_sql(4900, 5100)}")
    assert run(query) == [(3,)]
    run(f"BEGIN; INSERT INTO t {rows_sql(4900, 5100)}; CALL lochan_refresh_indexes('lake')")
    assert run(query) == [(4,)]
    run("UPDATE t SET body = 'moved' WHERE body LIKE '%w5000x%'")
    assert (run(query), run("SELECT count(*) FROM t WHERE body = 'moved'")) == ([(0,)], [(4,)])
    run("ROLLBACK")
    assert run(query) == [(3,)]


def test_a_prepared_statement_sees_its_parameter_and_new_files(run, indexed):
    run("PREPARE find AS SELECT id FROM t WHERE body LIKE '%' || $1 || '%'")
    run("PREPARE fixed AS SELECT id FROM t WHERE body LIKE '%w70000x%'")
    assert (run("EXECUTE find('w5000x')"), run("EXECUTE fixed")) == ([(5000,)], [])
    assert run("EXECUTE find('w60000x')") == [(60000,)]
    assert groups_read(run, "EXECUTE find('w60000x')") == 1
    run(f"INSERT INTO t {rows_sql(70000, 70100)}")
    for _ in ("before it is indexed", "and after"):
        assert run("EXECUTE find('w70000x')") == run("EXECUTE fixed") == [(70000,)]
        run("CALL lochan_refresh_indexes('lake')")
    assert groups_read(run, "EXECUTE fixed") == 1


def test_an_index_serves_the_past_with_its_deleted_rows(run, filled, lake):
    ((before,),) = run("FROM lake.current_snapshot()")
    run("DELETE FROM t WHERE id BETWEEN 4000 AND 6000; ALTER TABLE t RENAME body TO message")
    run("CALL lochan_create_index('lake', 't', 'message')")
    query = "SELECT id FROM {} WHERE body LIKE '%w5000x%'"
    past = query.format(f"t AT (VERSION => {before})")
    assert (run(past), groups_read(run, past)) == ([(5000,)], 1)
    assert run("FROM t WHERE message LIKE '%w5000x%'") == []
    run(f"ATTACH 'ducklake:{lake.catalog}' AS old (SNAPSHOT_VERSION {before})")
    pinned = query.format("old.t")
    assert (run(pinned), groups_read(run, pinned)) == ([(5000,)], 1)


def test_two_scans_of_one_table_keep_their_own_filters(run, indexed):
    counts = [f"(SELECT sum(id) FROM t WHERE body LIKE '%w{n}x%')" for n in (5, 50000)]
    assert run(f"SELECT {', '.join(counts)}") == [(5, 50000)]
    assert run("SELECT id FROM t WHERE body LIKE '%w5000%' ORDER BY id DESC LIMIT 1") == [(50009,)]


def test_old_files_have_an_added_columns_default(run, filled):
    count = "SELECT count(*) FROM t WHERE note LIKE '%{}%'"
    for default, end in (("first", "ROLLBACK"), ("second", "COMMIT")):
        run(f"BEGIN; ALTER TABLE t ADD COLUMN note VARCHAR DEFAULT '{default}'")
        assert run(count.format(default)) == [(FILES * FILE_ROWS,)]
        run("CALL lochan_create_index('lake', 't', 'note', build => false)")
        assert run(count.format(default)) == [(FILES * FILE_ROWS,)]
        run("CALL lochan_refresh_indexes('lake')")
        assert run(count.format(default)) == [(FILES * FILE_ROWS,)]
        assert groups_read(run, count.format("other")) == 0
        run(end)


@pytest.mark.parametrize(
    ("type_name", "value"),
    [
        ("UUID", "md5({}::VARCHAR)::UUID"),
        ("BLOB", "unhex(md5({}::VARCHAR))"),
        ("BIGINT", "(hash({}::BIGINT) >> 1)::BIGINT - 4611686018427387904"),
        ("UBIGINT", "hash({}::BIGINT)"),
        ("INTEGER", "((hash({}::BIGINT) >> 33)::INTEGER * -1)"),
    ],
)
def test_keys_of_each_type(run, filled, type_name, value):
    run(f"CREATE TABLE k AS SELECT id, ({value.format('id')})::{type_name} AS key FROM t")
    run("CALL lochan_create_index('lake', 'k', 'key', kind => 'key')")
    if type_name == "INTEGER":
        run("ALTER TABLE k ALTER key TYPE BIGINT")
    for number in range(0, 60_000, 7001):
        query = f"SELECT id FROM k WHERE key = {value.format(number)}"
        assert (run(query), groups_read(run, query)) == ([(number,)], 1)


def test_json_is_searched_as_its_text(run, filled):
    run("CREATE TABLE j AS SELECT id, to_json({'user': 'u' || id || 'x'}) AS doc FROM t")
    run("CALL lochan_create_index('lake', 'j', 'doc')")
    query = "SELECT id FROM j WHERE doc LIKE '%u5000x%'"
    assert (run(query), groups_read(run, query)) == ([(5000,)], 1)


def test_random_ids_are_hashed_unless_the_index_is_exact(run, filled):
    run("CREATE TABLE ids AS SELECT id, 'trace=' || trace AS body FROM t")
    whole, part = (
        f"SELECT id FROM ids WHERE body LIKE '%{text}%'"
        for text in (trace(9)[1:-1], trace(9)[5:20])
    )
    sizes = []
    for exact, groups_for_part in (("false", 30), ("true", 1)):
        run(f"CALL lochan_create_index('lake', 'ids', 'body', exact => {exact})")
        assert run(whole) == run(part) == [(9,)]
        assert (groups_read(run, whole), groups_read(run, part)) == (1, groups_for_part)
        assert ("hashed id" in account(run, part).get("Index Notes", "")) == (exact == "false")
        sizes += run("SELECT size_bytes / 61440 FROM lochan_indexes('lake', 'ids')")[0]
    assert sizes[0] < 3 < 12 < sizes[1]


def test_a_search_by_an_index_conflicts_with_an_insert(run, indexed, connection):
    other = connection.cursor()
    run("BEGIN; DELETE FROM t WHERE body LIKE '%w70000x%'; INSERT INTO t (id) VALUES (0)")
    other.execute(f"INSERT INTO lake.t {rows_sql(70000, 70100)}")
    with pytest.raises(duckdb.Error, match="conflict"):
        run("COMMIT")
