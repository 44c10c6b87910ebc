"""Evolution, partitions, sorting, macros, the change feed and upkeep, in both directions."""

import pytest

from tests.support.host import HostError
from tests.support.text_rows import fetch
from tests.support.values import VALUES
from tools.dev import hosts

pytestmark = pytest.mark.slow

on_sqlite = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("lake", ["postgres"], indirect=True)

FLUSH = "CALL ducklake_flush_inlined_data('lake')"
MERGE = "CALL ducklake_merge_adjacent_files('lake')"
REWRITE = "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)"
EXPIRE = "CALL ducklake_expire_snapshots('lake', older_than => now())"
CLEAN_UP = """
    CALL ducklake_cleanup_old_files('lake', cleanup_all => true);
    CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"""


class Pair:
    """Two hosts on one lake, and plain tables that say what both must answer."""

    def __init__(self, lake, *both):
        self.hosts = both
        self._lake = lake
        self._plain = hosts.connect_plain()
        for host in both:
            host.run(lake.attach_sql)

    def change(self, host, script):
        for sql in map(str.strip, script.split(";")):
            host.run(sql)
            self.expect(sql)

    def expect(self, sql):
        """Plain tables have no upkeep, partitioning or sorting."""
        if not sql.startswith(("CALL", "BEGIN", "COMMIT")) and "ED BY" not in sql:
            self._plain.execute(sql)

    def keep_up(self, host, script):
        host.run(script)
        # The reference does not notice that a flush has dropped a table of inlined rows.
        for other in self.hosts:
            if other.implementation == "reference":
                other.run(f"{self._lake.detach_sql}; {self._lake.attach_sql}")

    def check(self, *queries):
        for sql in queries:
            wanted = fetch(self._plain, sql)
            for host in self.hosts:
                assert host.run(sql) == wanted, f"{host.implementation}: {sql}"


def rows(first, end):
    return f"INSERT INTO t SELECT range, range FROM range({first}, {end})"


NEW_T = "DROP TABLE t; CREATE TABLE t (n INT, v INT)"
NEW_V = "ALTER TABLE t DROP v; ALTER TABLE t ADD v INT"
HISTORIES = {
    "deletes": "DELETE FROM t WHERE n > 50",
    "inlined deletes": "DELETE FROM t WHERE n > 97",
    "updates": "UPDATE t SET v = 50 WHERE n > 50",
    "inlined updates": "UPDATE t SET v = 50 WHERE n > 97",
    "a deleted file": f"{rows(100, 200)}; DELETE FROM t WHERE n > 99; {EXPIRE}",
    "a flush": f"{rows(100, 103)}; DELETE FROM t WHERE n = 102; {FLUSH}",
    "a merge": f"{rows(100, 200)}; {MERGE}",
    "a rewrite": f"DELETE FROM t WHERE n > 50; {REWRITE}; {EXPIRE}",
    "a wider type": "ALTER TABLE t ALTER v TYPE BIGINT; INSERT INTO t VALUES (1, 10000000000)",
    "rows that never were": f"BEGIN; {rows(100, 200)}; DELETE FROM t WHERE n > 150; COMMIT",
    "inlined rows that never were": f"BEGIN; {rows(100, 103)}; DELETE FROM t WHERE n = 102; COMMIT",
    "inlined values that never were": (
        f"BEGIN; {rows(100, 101)}; UPDATE t SET v = 1 WHERE n = 100; COMMIT"
    ),
    "an added column": f"{NEW_V}; {rows(100, 200)}",
    "an added default": f"{NEW_V} DEFAULT 700; {rows(100, 200)}",
    "an added default, rewritten": (
        f"{NEW_V} DEFAULT 700; {rows(100, 200)}; CALL lochan_rewrite_table('lake', 't')"
    ),
    "a new table's added default": (f"BEGIN; {NEW_T}; {rows(0, 20)}; {NEW_V} DEFAULT 700; COMMIT"),
    "only NULLs at first": (f"{NEW_T}; INSERT INTO t VALUES (0, NULL); {rows(100, 200)}"),
}


@on_sqlite
@pytest.mark.parametrize("history", HISTORIES)
def test_the_reference_can_trust_our_table_statistics(lake, ours, theirs, history):
    pair = Pair(lake, ours, theirs)
    pair.change(ours, f"CREATE TABLE t (n INT, v INT); {rows(0, 100)}; {HISTORIES[history]}")
    queries = [
        "SELECT count(*) FROM t",
        "SELECT min(v), max(v) FROM t",
        "SELECT count(*) FROM t WHERE v > 99",
        "SELECT count(*) FROM t WHERE v IS NULL",
        "FROM t ORDER BY v, n",
    ]
    pair.check(*queries)
    pair.change(theirs, rows(40, 60))
    pair.check(*queries)


@pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)
def test_evolution_in_turns(lake, turns):
    pair = Pair(lake, *turns)
    pair.change(turns[0], "CREATE TABLE t (n INT, s STRUCT(a INT, b VARCHAR), f FLOAT)")
    edits = [
        "ADD word VARCHAR DEFAULT 'it''s'",
        "ADD COLUMN s.c SMALLINT",
        "ALTER n TYPE BIGINT",
        "RENAME COLUMN s.b TO z",
        "ALTER f TYPE DOUBLE",
        "RENAME word TO old",
        "ADD word DATE DEFAULT '2024-02-29'",
        "ALTER s TYPE STRUCT(a BIGINT, z VARCHAR, c INT)",
        "DROP COLUMN s.z",
        "DROP old",
    ]
    for step, edit in enumerate(edits):
        writer, editor = turns[step % 2], turns[1 - step % 2]
        for count in (2, 20):
            pair.change(
                writer,
                f"INSERT INTO t (n, s, f) SELECT {step}, {{'a': range}}, 0.5 FROM range({count})",
            )
        pair.change(editor, f"ALTER TABLE t {edit}; DELETE FROM t WHERE s.a = {step}")
        pair.check("FROM t ORDER BY n, s.a", "SELECT count(*) FROM t WHERE n = 1 AND s.a > 5")
    pair.keep_up(turns[0], f"{FLUSH}; {MERGE}; {REWRITE}")
    pair.check("FROM t ORDER BY n, s.a")


KEY_TYPES = [
    *("BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT"),
    *("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "FLOAT", "DOUBLE"),
    *("DECIMAL(4, 2)", "DECIMAL(38, 10)", "DATE", "TIME", "TIMETZ", "TIMESTAMP", "TIMESTAMPTZ"),
    *("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", "INTERVAL", "VARCHAR", "BLOB", "UUID"),
]
KEYS = {
    "bucket(7, v)": KEY_TYPES,
    "v": KEY_TYPES,
    "year(v), month(v), day(v)": ["DATE", "TIMESTAMP", "TIMESTAMPTZ"],
    "hour(v)": ["TIMESTAMP", "TIMESTAMPTZ"],
}


@on_sqlite
@pytest.mark.parametrize("keys", KEYS)
def test_each_finds_rows_in_the_partitions_of_the_other(lake, turns, keys):
    pair = Pair(lake, *turns)
    for host in turns:
        host.run("CALL lake.set_option('data_inlining_row_limit', 0)")
    for n, kind in enumerate(KEYS[keys]):
        cells = VALUES[kind][: 2 if kind == "BLOB" else 3]  # The reference takes only UTF-8 there.
        values = ", ".join(f"({i}, {cell})" for i, cell in enumerate([*cells, "NULL"]))
        pair.change(
            turns[0],
            f"""CREATE TABLE t{n} (id INT, v {kind}); ALTER TABLE t{n} SET PARTITIONED BY ({keys});
            INSERT INTO t{n} VALUES {values}""",
        )
        tests = ["IS NULL", *(f"= {cell}" for cell in cells)]
        pair.check(*(f"SELECT id FROM t{n} WHERE v {test}" for test in tests))
        pair.change(turns[1], f"INSERT INTO t{n} VALUES {values}")
    # Pruning by statistics would hide a disagreement, so compare the values themselves.
    disagreeing = lake.in_catalog("""
        SELECT table_name FROM ducklake_file_partition_value JOIN ducklake_table USING (table_id)
        GROUP BY table_name, partition_key_index, partition_value HAVING count(*) % 2 = 1""")
    assert {KEYS[keys][int(name[1:])] for name in disagreeing} == set()


@on_sqlite
def test_each_sorts_as_the_other_asked(lake, turns):
    first, second = turns
    pair = Pair(lake, *turns)
    pair.change(
        first,
        """CREATE TABLE t (n INT, v INT);
        ALTER TABLE t SET SORTED BY (v % 3 DESC NULLS FIRST, n DESC)""",
    )
    pair.change(second, f"{rows(0, 20)}; {rows(20, 40)}; {MERGE}")
    wanted = [[str(n)] for n in sorted(range(40), key=lambda n: (n % 3, n), reverse=True)]
    assert first.run("SELECT n FROM t ORDER BY file_row_number") == wanted


@on_sqlite
def test_macros(lake, turns):
    first, second = turns
    pair = Pair(lake, *turns)
    pair.change(
        first,
        """CREATE MACRO plus(a, b := 5) AS a + b;
        CREATE MACRO greet(who := 'it''s me') AS 'hi ' || who;
        CREATE MACRO size(a) AS 1, (a, b) AS 2;
        CREATE MACRO kind(a INTEGER) AS 'number', (a VARCHAR) AS 'text';
        CREATE MACRO upto(n) AS TABLE FROM range(n)""",
    )
    pair.check(
        "SELECT plus(1), plus(1, b := 2), greet(), size(0), size(0, 0), kind(1), kind('a'::TEXT)",
        "FROM upto(3)",
    )
    pair.change(second, "CREATE OR REPLACE MACRO plus(a) AS a + 100; DROP MACRO TABLE upto")
    pair.check("SELECT plus(1)")
    with pytest.raises(HostError, match="upto"):
        first.run("FROM upto(3)")


def busy_table(pair, first, second):
    pair.change(
        first,
        f"""CREATE TABLE t (n INT, v INT); ALTER TABLE t SET PARTITIONED BY (bucket(2, n));
        {rows(0, 60)}; {rows(60, 63)}; DELETE FROM t WHERE n = 61;
        UPDATE t SET v = -1 WHERE n IN (5, 60); DELETE FROM t WHERE n BETWEEN 10 AND 39""",
    )
    pair.change(second, f"{rows(100, 140)}; UPDATE t SET v = -2 WHERE n < 60; {rows(200, 240)}")
    return int(first.run("SELECT max(snapshot_id) FROM lake.snapshots()")[0][0])


@on_sqlite
def test_both_give_one_change_feed(lake, turns):
    latest = busy_table(Pair(lake, *turns), *turns)
    feed = f"FROM lake.table_changes('t', 1, {latest})"
    first, second = (host.run(f"{feed} ORDER BY ALL") for host in turns)
    assert first == second
    kinds = turns[0].run(f"SELECT change_type, count(*) {feed} GROUP BY ALL ORDER BY ALL")
    assert [int(count) for _, count in kinds] == [31, 143, 32, 32]


@pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)
def test_upkeep_by_one_changes_nothing_for_the_other(lake, turns):
    keeper, reader = turns
    pair = Pair(lake, *turns)
    latest = busy_table(pair, reader, keeper)
    past = [f"SELECT rowid, * FROM t AT (VERSION => {n}) ORDER BY n" for n in range(3, latest + 1)]
    before = [reader.run(sql) for sql in past]
    for step in (FLUSH, MERGE, REWRITE):
        pair.keep_up(keeper, f"{step}; {CLEAN_UP}")
        assert [reader.run(sql) for sql in past] == before, step
    pair.keep_up(
        keeper, f"CALL ducklake_expire_snapshots('lake', versions => [1, 2, 3, 4, 5]); {CLEAN_UP}"
    )
    assert [reader.run(sql) for sql in past[3:]] == before[3:]
    pair.keep_up(keeper, f"{EXPIRE}; {CLEAN_UP}")
    pair.change(reader, f"{rows(300, 302)}; DELETE FROM t WHERE n % 2 = 0; {CLEAN_UP}")
    pair.check("FROM t ORDER BY n", "SELECT count(*), min(v), max(v) FROM t")
    assert lake.files_on_disk() == lake.files_in_catalog()


@on_postgres
@pytest.mark.parametrize("step", [FLUSH, MERGE, REWRITE], ids=["flush", "merge", "rewrite"])
@pytest.mark.parametrize(
    "change",
    [rows(500, 502), rows(500, 520), "DELETE FROM t WHERE n IN (1, 101, 300)"],
    ids=["inlined insert", "insert", "delete"],
)
@pytest.mark.parametrize("we_keep", [True, False], ids=["our upkeep", "their upkeep"])
def test_we_commit_after_the_reference_got_in_first(lake, ours, theirs, step, change, we_keep):
    pair = Pair(lake, ours, theirs)
    pair.change(
        ours,
        f"""CREATE TABLE t (n INT, v INT); {rows(0, 50)}; {rows(100, 150)}; {rows(200, 250)};
        {rows(300, 303)}; DELETE FROM t WHERE n BETWEEN 10 AND 30""",
    )
    late, early = (step, change) if we_keep else (change, step)
    ours.run(f"BEGIN; {late}")
    pair.change(theirs, early)
    if change.startswith("INSERT"):
        ours.run("COMMIT")
    else:
        with pytest.raises(HostError, match="Transaction conflict"):
            ours.run("COMMIT")
        ours.run(late)
    pair.expect(late)
    pair.check("FROM t ORDER BY n", "SELECT count(*), count(DISTINCT rowid) FROM t")


@pytest.mark.parametrize("lake", ["postgres"], indirect=True)
def test_expiry_leaves_an_attached_reference_reading(lake, ours, theirs):
    ours.run(f"{lake.attach_sql}; CREATE TABLE t (a INT); ALTER TABLE t ADD b INT")
    ours.run("INSERT INTO t VALUES (1, 2)")
    assert theirs.run(f"{lake.attach_sql}; FROM t") == [["1", "2"]]
    ours.run("CALL ducklake_expire_snapshots('lake', versions => [1])")
    assert theirs.run("FROM t") == [["1", "2"]]
