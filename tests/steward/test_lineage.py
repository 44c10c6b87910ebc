"""Lineage is recorded with each commit, and followed both ways."""

import re
import secrets

import duckdb
import pytest

from tests.support.damage import on_sqlite
from tools.dev import hosts

TABLES = """
    CREATE TABLE a AS SELECT range AS id, range AS x, range AS y, [range] AS items FROM range(20);
    CREATE TABLE b AS SELECT range AS id, range AS z FROM range(20)"""


def columns(run, arguments="'t'"):
    edges = "source || '.' || source_column || '>' || target_column"
    found = run(f"SELECT {edges} FROM lochan_lineage('lake', {arguments}, by_column => true)")
    return " ".join(sorted(edge.removeprefix("main.") for (edge,) in found))


def tables(run, arguments):
    return run(
        f"SELECT distance, source, target FROM lochan_lineage('lake', {arguments}) ORDER BY ALL"
    )


@on_sqlite
@pytest.mark.parametrize(
    ("query", "edges"),
    [
        ("SELECT x + z AS p, 1 AS q FROM a JOIN b USING (id) WHERE y > 0", "a.x>p b.z>p"),
        ("SELECT y AS p, sum(x) AS q FROM a GROUP BY ALL ORDER BY max(id)", "a.x>q a.y>p"),
        ("SELECT sum(x) OVER (ORDER BY y) AS p FROM a", "a.x>p a.y>p"),
        ("SELECT x AS p FROM a UNION SELECT z FROM b", "a.x>p b.z>p"),
        ("SELECT x AS p FROM a EXCEPT SELECT z + 5 FROM b", "a.x>p"),
        ("SELECT x AS p FROM a UNION ALL BY NAME SELECT z AS q FROM b", "a.x>p b.z>q"),
        ("WITH c AS MATERIALIZED (SELECT x, y FROM a) SELECT d.y AS p FROM c, c d", "a.y>p"),
        ("SELECT (SELECT max(z) + y FROM b WHERE b.id = a.id) AS p FROM a", "a.y>p b.z>p"),
        ("SELECT x IN (SELECT z FROM b) AS p FROM a", "a.x>p b.z>p"),
        ("SELECT x AS p, EXISTS (FROM b WHERE b.id = a.id) AS q FROM a", "a.x>p"),
        ("SELECT z AS p, snapshot_id AS q FROM lake.table_changes('b', 0, 2)", "b.z>p"),
        ("SELECT z AS p FROM lake.table_insertions('b', 0, 2)", "b.z>p"),
        ("SELECT unnest(items) AS p FROM a", "a.items>p"),
        ("SELECT p FROM a, unnest(items) AS u(p)", "a.items>p"),
        ("SELECT list_transform(items, lambda i: i + x) AS p FROM a", "a.items>p a.x>p"),
        (
            "WITH RECURSIVE r(p, q, n) AS (SELECT x, y, 0 FROM a UNION SELECT q, p, 1 "
            "FROM r) SELECT p FROM r",
            "a.x>p a.y>p",
        ),
        ("SELECT id AS p FROM a FULL JOIN b USING (id)", "a.id>p b.id>p"),
    ],
)
@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_columns_are_traced_through_the_plan(run, kind, query, edges):
    run(f"{TABLES}; CREATE {kind} t AS {query}")
    assert columns(run) == edges


@on_sqlite
@pytest.mark.parametrize(
    ("sql", "operation", "edges"),
    [
        ("INSERT INTO t (q) SELECT x FROM a", "insert", "a.x>q"),
        (
            "WITH c AS (FROM a) INSERT INTO t BY NAME SELECT x AS q, y AS p FROM c RETURNING *",
            "insert",
            "a.x>q a.y>p",
        ),
        (
            "PREPARE s AS INSERT INTO t SELECT x, $1 FROM a; EXECUTE s(1); EXECUTE s(2)",
            "insert",
            "a.x>p",
        ),
        (
            "PRAGMA disable_optimizer; INSERT INTO t VALUES (1, (SELECT max(y) FROM a))",
            "insert",
            "a.y>q",
        ),
        ("UPDATE t SET q = x + p FROM a WHERE id = p", "update", "a.x>q"),
        (
            "MERGE INTO t USING a ON id = p WHEN MATCHED THEN UPDATE SET q = x "
            "WHEN NOT MATCHED THEN INSERT (p) VALUES (y)",
            "merge",
            "a.x>q a.y>p",
        ),
    ],
)
def test_each_kind_of_write(run, sql, operation, edges):
    run(f"{TABLES}; CREATE TABLE t (p BIGINT, q BIGINT); INSERT INTO t VALUES (1, 1); {sql}")
    assert columns(run) == edges
    assert run("SELECT source, operation FROM lochan_lineage('lake', 't')") == [
        ("main.a", operation)
    ]


def test_snapshots_are_those_that_were_read_and_written(run):
    run(
        f"{TABLES}; CREATE TABLE t AS SELECT id FROM a; "
        "INSERT INTO t SELECT id FROM a AT (VERSION => 1)"
    )
    run("BEGIN; DELETE FROM a WHERE id = 0; INSERT INTO t SELECT id FROM a; COMMIT")
    asked = (
        "SELECT operation, source_snapshot, snapshot_id "
        "FROM lochan_lineage('lake', 't', history => {})"
    )
    assert run(asked.format("true")) == [
        ("create table as", 2, 3),
        ("insert", 1, 4),
        ("insert", 5, 5),
    ]
    assert run(asked.format("false")) == [("create table as", 2, 3), ("insert", 5, 5)]


@pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)
def test_what_did_not_happen_is_not_recorded_and_plain_inserts_pay_nothing(lake, run):
    run(
        f"{TABLES}; CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1); "
        "INSERT INTO t FROM range(99)"
    )
    run(
        "INSERT INTO t FROM t; INSERT INTO t SELECT x FROM a WHERE x < 0; "
        "EXPLAIN INSERT INTO t SELECT x FROM a"
    )
    run("BEGIN; INSERT INTO t SELECT x FROM a")
    assert columns(run) == "a.x>n"
    run("ROLLBACK; CREATE TABLE IF NOT EXISTS t AS FROM b")
    assert run("FROM lochan_lineage('lake')") == []
    assert run("FROM duckdb_tables() WHERE table_name = 'lochan_v1_lineage'") == []


def test_it_survives_renames_replacements_expiry_and_a_backup(run, tmp_path):
    run(f"""{TABLES}; BEGIN; CREATE TABLE staging AS SELECT x AS s FROM a;
        CREATE TABLE t AS SELECT s + z AS p FROM staging, b; DROP TABLE staging; COMMIT;
        CREATE VIEW v AS FROM t; CREATE TABLE report AS FROM v;
        ALTER TABLE a RENAME TO first; ALTER TABLE first RENAME x TO w; ALTER TABLE t RENAME p TO r;
        CREATE OR REPLACE TABLE b AS SELECT 0 AS other, 1 AS z;
        CALL ducklake_expire_snapshots('lake', older_than => now());
        CALL lochan_backup('lake', '{tmp_path}/backup'); USE memory; DETACH lake;
        ATTACH 'ducklake:sqlite:{tmp_path}/backup/catalog.sqlite' AS lake (READ_ONLY)""")
    assert tables(run, "'t'") == [
        (-2, "main.first", "main.staging"),
        (-1, "main.b", "main.t"),
        (-1, "main.staging", "main.t"),
        (1, "main.t", "main.report"),
        (1, "main.t", "main.v"),
        (2, "main.v", "main.report"),
    ]
    assert columns(run, "'report', column_name => 'p'") == "b.z>r first.w>s staging.s>r t.r>p"
    assert columns(run, "'first', column_name => 'y'") == ""
    assert tables(run, "'b', direction => 'downstream', steps => 1") == [(1, "main.b", "main.t")]


def test_by_hand(run):
    run(f"{TABLES}; INSERT INTO a (id) SELECT id FROM b")
    assert run(
        "FROM lochan_declare_lineage('lake', 'b', ['A', 'https://u:pw@crm/x?key=1'], "
        "note => 'nightly')"
    ) == [("main.a", "table"), ("https://crm/x", "outside")]
    run(
        "CALL lochan_declare_lineage('lake', 'b', 'main.a', column_name => 'z', "
        "source_column => 'x')"
    )
    assert columns(run, "'b', column_name => 'z'") == "a.x>z"
    assert len(tables(run, "'b', direction => 'upstream'")) == 3  # It is a cycle.
    run("CALL lochan_forget_lineage('lake', 'b', 'a')")
    assert run("SELECT source, note FROM lochan_lineage('lake', 'b', direction => 'upstream')") == [
        ("https://crm/x", "nightly")
    ]
    with pytest.raises(duckdb.Error, match="is not a source"):
        run("CALL lochan_forget_lineage('lake', 'b', 'a')")


@on_sqlite
def test_files_and_other_databases_are_sources_by_name(run, load, tmp_path):
    load("Order Date\n2025-01-01\n")
    run(
        "CREATE TABLE memory.m AS SELECT 1 AS n; "
        f"CREATE TABLE u AS FROM read_csv('{tmp_path}/f.csv'), memory.m"
    )
    assert columns(run) == f"{tmp_path}/f.csv.Order Date>Order Date"
    assert {source for _, source, _ in tables(run, "'u'")} == {f"{tmp_path}/f.csv", "memory.main.m"}


@on_sqlite
@pytest.mark.parametrize(("name", "read"), [("f.csv", "#1"), ("f.parquet", "#1"), ("f.json", "q")])
def test_a_copy_has_its_file_for_a_source(run, tmp_path, name, read):
    path = tmp_path / name
    run(
        f"COPY (SELECT 1 AS q) TO '{path}'; CREATE TABLE t (p INT, q INT); COPY t (q) FROM '{path}'"
    )
    assert columns(run) == f"{path}.{read}>q"


@on_sqlite
def test_a_view_that_another_writer_made(lake, run):
    run(f"{TABLES}; CREATE VIEW t (p) AS SELECT x FROM a")
    lake.in_catalog("DROP TABLE lochan_v1_lineage")
    run("INSERT INTO b (z) SELECT y FROM a")
    assert (columns(run), columns(run, "'b'")) == ("a.x>p", "a.y>z")


@pytest.mark.parametrize("lake", ["postgres"], indirect=True)
def test_a_writer_without_the_right_to_it_still_commits(lake, run):
    run(f"{TABLES}; CREATE TABLE t AS SELECT x FROM a")
    user, password = f"writer_{secrets.token_hex(4)}", secrets.token_hex(8)
    lake.in_catalog(
        f"CREATE USER {user} PASSWORD '{password}'; GRANT ALL ON ALL TABLES IN SCHEMA public TO "
        f"{user}; REVOKE ALL ON lochan_v1_lineage FROM {user}"
    )
    catalog = re.sub(r"user=\S+ password=\S+", f"user={user} password={password}", lake.catalog)
    with hosts.connect_lochan() as writer:
        writer.execute(
            f"{hosts.attach_sql(catalog, lake.data_path)}; INSERT INTO t SELECT z FROM b"
        )
    assert run("SELECT count(*) FROM t") == [(40,)]


@on_sqlite
def test_names_stay_text_in_a_diagram(run):
    run('CREATE TABLE "a""]-->x" AS SELECT 1 AS "<b>"; CREATE VIEW v AS FROM "a""]-->x"')
    assert run("FROM lochan_lineage_diagram('lake')")[0][0].splitlines() == [
        "flowchart LR",
        '  n0["main.a#34;#93;--#62;x"]',
        '  n1(["main.v"])',
        "  n0 --> n1",
    ]
    assert run("FROM lochan_lineage_diagram('lake', 'v', by_column => true)")[0][0].splitlines()[
        4:
    ] == ['  subgraph g1["main.v"]', '    n1["#60;b#62;"]', "  end", "  n0 --> n1"]


@on_sqlite
def test_a_table_that_is_rebuilt_from_itself_keeps_its_trail(run):
    run(f"{TABLES}; CREATE TABLE t AS SELECT x FROM a")
    run("CREATE OR REPLACE TABLE t AS SELECT x + 1 AS x FROM t;" * 2)
    assert tables(run, "'t'") == [
        (-3, "main.a", "main.t"),
        (-2, "main.t", "main.t"),
        (-1, "main.t", "main.t"),
    ]


@on_sqlite
@pytest.mark.parametrize(
    ("between", "edges"),
    [
        ("", "a.x>p"),
        ("CREATE OR REPLACE TEMP TABLE s AS SELECT p + z AS p FROM s, b", "a.x>p b.z>p"),
        ("INSERT INTO s SELECT z FROM b", "temp.main.s.p>p"),
        ("EXPLAIN CREATE OR REPLACE TEMP TABLE s AS SELECT z AS p FROM b", "temp.main.s.p>p"),
        (
            "DROP TABLE s; CREATE TEMP TABLE r AS SELECT z AS p FROM b; ALTER TABLE r RENAME TO s",
            "temp.main.s.p>p",
        ),
    ],
)
def test_a_temporary_table_stands_for_its_sources_while_that_is_certain(run, between, edges):
    run(f"{TABLES}; CREATE TEMP TABLE s AS SELECT x AS p FROM a")
    run(f"{between}; CREATE TABLE t AS FROM s")
    assert columns(run) == edges
