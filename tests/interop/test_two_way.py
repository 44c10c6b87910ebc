"""Lochan and the reference take turns on one lake, and each reads all that the other wrote."""

import contextlib

import pytest

from tests.support.model import Model
from tests.support.text_rows import fetch
from tests.support.values import NESTED, UNORDERED, VALUES
from tools.dev import hosts

pytestmark = pytest.mark.slow

# Less those that the reference cannot read back when it has written them itself: it stores 128-bit
# integers as doubles, cannot store TIME_NS, and garbles some text inside inlined nested values.
REFERENCE_VALUES = {
    name: values[:2] if "HUGEINT" in name or name in NESTED else values
    for name, values in VALUES.items()
    if name != "TIME_NS" and not name.startswith("STRUCT(s ")
}


def reference_can_search_for(cell):
    """In its own files too, it misses NaN, extreme FLOATs and binary BLOBs, and fails on NUL."""
    return not any(part in cell for part in ("'nan'", "3.4028235e38", "1e-45", r"\x", "chr(0)"))


@contextlib.contextmanager
def attached(host, lake):
    """Hosts attach one at a time, since a DuckDB file is open in only one process."""
    host.run(lake.attach_sql)
    yield host.run
    host.run(lake.detach_sql)


def read_by_both(lake, first, second, queries):
    answers = []
    for host in (first, second):
        with attached(host, lake) as run:
            answers.append({sql: run(sql) for sql in queries})
    assert answers[0] == answers[1]
    return answers[0]


@pytest.mark.parametrize("copies", [1, 11], ids=["inlined", "in files"])
def test_every_type(lake, turns, copies):
    writer, reader = turns
    plain = hosts.connect_plain()
    values = VALUES if writer.implementation == "lochan" else REFERENCE_VALUES
    queries = []
    with attached(writer, lake) as run:
        for n, (name, cells) in enumerate(values.items()):
            statements = [f"CREATE TABLE t{n} (id INT, v {name})"]
            statements += [
                f"INSERT INTO t{n} SELECT {i}, {cell} FROM range({copies})"
                for i, cell in enumerate([*cells, "NULL"])
            ]
            for sql in statements:
                plain.execute(sql)
                run(sql)
            queries += [f"SELECT typeof(v), * FROM t{n} ORDER BY id"]
            # These lean on the writer's statistics.
            queries += [f"SELECT id FROM t{n} WHERE v IS NULL"]
            queries += [
                f"SELECT id FROM t{n} WHERE v = {cell} ORDER BY id"
                for cell in cells
                if name not in UNORDERED
                and (reader.implementation == "lochan" or reference_can_search_for(cell))
            ]
    with attached(reader, lake) as run:
        for sql in queries:
            assert run(sql) == fetch(plain, sql), sql


def test_random_work_in_turns(lake, turns):
    values = {
        name: list(filter(reference_can_search_for, cells))
        for name, cells in REFERENCE_VALUES.items()
    }
    model = Model(f"{lake.kind} {turns[0].implementation}", values)
    try:
        for host in turns * 4:
            with attached(host, lake) as run:
                model.log.append(f"-- {host.implementation}")
                model.check_present(run)
                model.check_past(run, at_most=3)
                for _ in range(5):
                    model.write(run)
    finally:
        print(model.script())


def test_schemas_views_and_the_log_of_commits(lake, turns):
    first, second = turns
    with attached(first, lake) as run:
        run("""
            CREATE SCHEMA "it's";
            CREATE TABLE "it's"."a ""b\""" (n INT NOT NULL, word VARCHAR DEFAULT 'none');
            BEGIN;
            INSERT INTO "it's"."a ""b\""" (n) FROM range(20);
            CREATE VIEW evens (even) AS SELECT n FROM "it's"."a ""b\""" WHERE n % 2 = 0;
            CALL lake.set_commit_message('Ada', 'Zoë''s rows', extra_info => '{"job": 7}');
            COMMIT""")
    with attached(second, lake) as run:
        run("""
            INSERT INTO "it's"."a ""b\""" (n) VALUES (100);
            ALTER VIEW evens RENAME TO halves;
            CREATE SCHEMA gone; CREATE TABLE gone.t AS SELECT 1; DROP SCHEMA gone CASCADE""")

    queries = [
        "SELECT sum(even) FROM halves",
        """SELECT DISTINCT word FROM "it's"."a ""b\"\"\"""",
        "SELECT author, commit_message, commit_extra_info FROM lake.snapshots() WHERE author > ''",
        """SELECT column_name, column_type, "null" FROM (DESCRIBE "it's"."a ""b\""")""",
        "SELECT schema_name FROM duckdb_schemas() WHERE database_name = 'lake' ORDER BY ALL",
        "FROM lake.snapshots() ORDER BY snapshot_id",
    ]
    answers = list(read_by_both(lake, *turns, queries).values())
    assert answers[:3] == [[["190"]], [["none"]], [["Ada", "Zoë's rows", '{"job": 7}']]]


@pytest.mark.parametrize(
    "history",
    [
        pytest.param("DELETE FROM t WHERE n = 7; DELETE FROM t WHERE n = 8", id="inlined deletes"),
        pytest.param(
            "DELETE FROM t WHERE n < 20; DELETE FROM t WHERE n >= 80",
            id="a delete file of several snapshots",
        ),
        pytest.param(
            """INSERT INTO t VALUES (200, 'a'), (201, 'b'); INSERT INTO t VALUES (202, 'c');
            DELETE FROM t WHERE n = 7; DELETE FROM t WHERE n = 201;
            CALL ducklake_flush_inlined_data('lake')""",
            id="flushed rows and deletes",
        ),
        pytest.param(
            """INSERT INTO t SELECT range, 'b' FROM range(100, 200);
            CALL ducklake_merge_adjacent_files('lake')""",
            id="merged files",
        ),
        pytest.param(
            """UPDATE t SET word = 'b' WHERE n % 2 = 0; DELETE FROM t WHERE n > 50;
            CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.1)""",
            id="rewritten files",
        ),
        pytest.param(
            """INSERT INTO t VALUES (200, 'inlined'); ALTER TABLE t ALTER n TYPE BIGINT;
            ALTER TABLE t RENAME word TO old; ALTER TABLE t ADD word VARCHAR DEFAULT 'new';
            INSERT INTO t VALUES (201, 'x', 'y'); ALTER TABLE t DROP old""",
            id="changed columns",
        ),
    ],
)
def test_we_read_and_extend_what_the_reference_lays_out(lake, ours, theirs, history):
    with attached(theirs, lake) as run:
        run(f"CREATE TABLE t AS SELECT range::INT AS n, 'a' AS word FROM range(100); {history}")
        rows = run("FROM t")
    with attached(ours, lake) as run:
        run("""
            DELETE FROM t WHERE n % 10 = 2; UPDATE t SET word = 'ours' WHERE n % 10 = 1;
            INSERT INTO t VALUES (-1, 'ours'); CALL ducklake_flush_inlined_data('lake')""")
        latest = int(run("SELECT max(snapshot_id) FROM lake.snapshots()")[0][0])

    queries = [f"SELECT rowid, * FROM t AT (VERSION => {n + 1}) ORDER BY n" for n in range(latest)]
    present = read_by_both(lake, ours, theirs, queries)[queries[-1]]
    kept = [[n, "ours" if n.endswith("1") else word] for n, word in rows if not n.endswith("2")]
    assert sorted(row[1:] for row in present) == sorted([["-1", "ours"], *kept])


@pytest.mark.parametrize("lake", ["postgres"], indirect=True)
def test_both_write_at_once(lake, ours, theirs):
    commits = 60
    for host in (ours, theirs):
        host.run(lake.attach_sql)
    theirs.run("SET ducklake_max_retry_count = 100; CREATE TABLE t (n BIGINT)")
    for n in range(commits):
        first = 100 * n
        rows = f"FROM range({first}, {first + (50 if n % 2 else 5)})"
        for host in (ours, theirs):
            host.send(f"BEGIN; INSERT INTO t {rows}")
        for host in (ours, theirs):
            host.receive()
        for host in (theirs, ours):
            host.send("COMMIT")
        for host in (ours, theirs):
            host.receive()

    rows = commits * 55
    for host in (ours, theirs):
        counts = host.run("SELECT count(*), count(DISTINCT rowid), count(DISTINCT n) * 2 FROM t")
        assert counts == [[str(rows)] * 3]
