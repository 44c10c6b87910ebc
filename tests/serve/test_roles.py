"""Each role on each HTTP route. tests/flight runs the same tables over the gRPC port."""

import json

import pytest

from tests.support import team as tables
from tests.support.team import ACME, HIDDEN, READERS, ROLES, SOME_READERS, WRITERS


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with tables.team(tmp_path_factory.mktemp("team")) as team:
        yield team


def rows(team, name, sql):
    reply = team.request(name, "/v1/sql", sql)
    assert reply.status == 200, reply.body
    return [tuple(row.values()) for row in reply.json()]


@pytest.mark.parametrize(("sql", "allowed"), tables.STATEMENTS.items())
def test_each_statement_with_each_token(team, sql, allowed):
    replies = {name: team.request(name, "/v1/sql", sql) for name in ROLES}
    assert {name for name, reply in replies.items() if reply.status == 200} == allowed, {
        name: reply.body[:200] for name, reply in replies.items()
    }
    for name in ROLES.keys() - allowed:
        assert replies[name].status == 403 or tables.hides(replies[name].json()["message"])
    if "was_here" not in sql:
        assert [name for name in ROLES.keys() - READERS if HIDDEN in str(replies[name].body)] == []


@pytest.mark.parametrize("sql", tables.LISTINGS)
def test_what_a_token_may_not_read_is_not_listed(team, sql):
    assert {name for name in SOME_READERS if HIDDEN in str(rows(team, name, sql))} == READERS


@pytest.mark.parametrize(
    ("scope", "readers", "writers", "admins"),
    [
        ("", READERS, WRITERS, tables.ADMINS),
        (", 'notes'", READERS, WRITERS, tables.ADMINS),
        (", schema => 'SALES'", tables.SALES_READERS, tables.SALES_WRITERS, tables.SALES_ADMINS),
        (
            ", 'orders', schema => 'sales'",
            tables.ORDERS_READERS,
            tables.SALES_WRITERS,
            tables.SALES_ADMINS,
        ),
    ],
)
def test_a_token_learns_its_rights(team, scope, readers, writers, admins):
    for name in SOME_READERS:
        assert rows(team, name, f"FROM lochan_rights('lake'{scope})") == [
            (name, ROLES[name], name in readers, name in writers, name in admins)
        ]


SENDERS = {*WRITERS, "sender"}
LOGS = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [{"timeUnixNano": "1"}]}]}]})


@pytest.mark.parametrize(
    ("path", "body", "tenant", "allowed"),
    [
        ("/v1/logs", LOGS, "", {*SENDERS, "acme_sender"}),
        ("/v1/logs", LOGS, "other", SENDERS),
        ("/v1/traces", "{}", "acme", {*SENDERS, "acme_sender"}),
        ("/v1/metrics", "{}", "Acme", SENDERS),
        ("/v1/streams/events", "", "acme", {*SENDERS, "acme_sender", "acme_writer"}),
        ("/v1/streams/events", "", "other", SENDERS),
        ("/v1/streams/clicks", "", "acme", {*SENDERS, "acme_writer"}),
        ("/v1/streams/sales.clicks", "", "", {*SENDERS, "sales_admin", "sales_writer"}),
        ("/metrics", None, "", READERS),
    ],
)
def test_each_route_with_each_token(team, path, body, tenant, allowed):
    headers = {"Content_Type": "application/json", "X_Scope_OrgID": tenant}
    statuses = {name: team.request(name, path, body, **headers).status for name in [None, *ROLES]}
    assert statuses == {None: 401} | {name: 200 if name in allowed else 403 for name in ROLES}


def test_routes_that_take_no_token(team):
    assert [team.request(None, path).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert {team.request(name, "/v1/hot", "").status for name in [None, *ROLES]} == {401}


def test_a_token_with_one_tenant_need_not_name_it(team):
    assert team.request("acme_writer", "/v1/streams/unnamed", '{"n": 1}').status == 200
    assert rows(team, "admin", "SELECT _tenant FROM unnamed") == [("acme",)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM {events}",
        "SELECT min(n), max(n), count(DISTINCT word) FROM {events}",
        "SELECT n FROM {events} ORDER BY n LIMIT 3",
        "SELECT count(*) FROM {events} WHERE n < 5 OR n IN (1001, -7)",
        "SELECT count(*) FROM {events} WHERE _tenant <> 'acme'",
        "SELECT count(*) FROM {events} WHERE _tenant LIKE '%corp' OR n = 3",
        "SELECT count(*) FROM {events} a JOIN {events} b ON a.n = -b.n",
        "WITH e AS (FROM {events}) SELECT (SELECT count(*) FROM e), (SELECT sum(n) FROM e)",
        "SELECT count(*), max(note) FROM {notes}",
        "SELECT count(*) FROM {notes} WHERE _tenant IS NULL",
        "SELECT rowid, note FROM {notes} ORDER BY 1",
    ],
)
def test_a_tenant_gets_what_a_table_of_its_own_rows_would_give(team, sql):
    own = "(SELECT rowid, * FROM {} WHERE _tenant = 'acme')"
    expected = rows(
        team, "admin", sql.format(events=own.format("events"), notes=own.format("notes"))
    )
    assert expected != rows(team, "admin", sql.format(events="events", notes="notes"))
    for name in ACME:
        assert rows(team, name, sql.format(events="events", notes="notes")) == expected


def test_a_tenant_of_the_whole_lake_sees_the_schemas_that_have_something_for_it(team):
    team.tokens["anywhere"] = tables.new_token(team.server.sql, "anywhere", "read@acme")
    schemas = rows(team, "anywhere", "SELECT schema_name FROM duckdb_schemas WHERE NOT internal")
    assert ("otel",) in schemas
    assert HIDDEN not in str(schemas)
    for table in ("hr.pay", "sales.through_view", "sales.through_macro()"):
        assert team.request("anywhere", "/v1/sql", f"FROM {table}").status == 404


def test_a_tenants_past_and_feed(team):
    assert rows(
        team, "acme_reader", "SELECT count(*), max(note) FROM notes AT (VERSION => 'before')"
    ) == [(20, "b")]
    assert rows(
        team,
        "acme_reader",
        "SELECT change_type, count(*) FROM table_changes('notes', '2000-01-01'::TIMESTAMPTZ, now())"
        " GROUP BY ALL ORDER BY ALL",
    ) == [("delete", 1), ("insert", 21)]


@pytest.mark.parametrize(("table", "column"), [("events", "word"), ("notes", "note")])
@pytest.mark.parametrize("where", ["WHERE", "WHERE true GROUP BY ALL HAVING"])
def test_a_failing_filter_never_meets_another_tenants_value(team, table, column, where):
    trap = f"if({column} LIKE 'cl%', {column}, '0')::INT = 1"
    sql = f"SELECT {column} FROM {table} {where} {trap}"
    assert HIDDEN in team.request("admin", "/v1/sql", sql).json()["message"]
    assert rows(team, "acme_reader", sql) == []


def test_a_tenant_gets_no_figures_of_the_whole_table(team):
    for sql, expected in {
        "SELECT row_count, size_bytes FROM lochan_tables('lake', 'notes')": [(None, None)],
        "SELECT estimated_size FROM duckdb_tables() WHERE table_name = 'notes'": [(None,)],
        "SELECT tenant, total_rows FROM freshness() WHERE dataset = 'main.events'": [("acme", 60)],
        "FROM table_info()": [],
    }.items():
        assert rows(team, "acme_reader", sql) == expected
    for name, tells in (("admin", True), ("acme_reader", False)):
        plan = str(rows(team, name, "EXPLAIN ANALYZE FROM notes"))
        assert ("Files" in plan) == tells
        assert ("~41 rows" in str(rows(team, name, "EXPLAIN FROM notes"))) == tells


def test_a_tenant_changes_only_its_own_rows(tmp_path):
    with tables.team(tmp_path) as team:
        assert rows(team, "acme_writer", "UPDATE notes SET note = 'c'") == [(20,)]
        assert {row[0] for row in rows(team, "acme_writer", "DELETE FROM notes RETURNING *")} == {
            "acme"
        }
        assert rows(team, "admin", "SELECT DISTINCT note, count(*) OVER () FROM notes") == [
            (HIDDEN, 21)
        ]
        team.tokens["both"] = tables.new_token(team.server.sql, "both", "read", "write@acme")
        assert team.request("both", "/v1/sql", "DELETE FROM notes").status == 403
        assert rows(team, "both", "INSERT INTO notes VALUES ('acme', 'd')") == [(1,)]


def test_a_table_goes_by_its_present_name_at_every_time(team):
    for name in ("was_here", "renamed"):
        team.tokens[name] = tables.new_token(team.server.sql, name, f"write:sales.{name}")
    past = "FROM sales.was_here AT (VERSION => 'before')"
    assert team.request("was_here", "/v1/sql", past).status == 404
    assert rows(team, "renamed", past) == [(HIDDEN,)]
    rename = "ALTER TABLE sales.renamed RENAME TO elsewhere"
    assert team.request("renamed", "/v1/sql", rename).status == 403
    by_id = """
        SET VARIABLE id = (SELECT table_id FROM table_info() WHERE table_name = 'renamed');
        SET VARIABLE tagged = (SELECT snapshot_id FROM lochan_tags('lake') WHERE tag = 'before');
        SELECT getvariable('id') AS id, getvariable('tagged') AS tagged
    """
    ((table, at),) = rows(team, "admin", by_id)
    scan = f"FROM lochan_rows_at('lake', {table}, {at}, {at})"
    assert rows(team, "renamed", scan) == [(HIDDEN,)]
    assert team.request("was_here", "/v1/sql", scan).status == 400


def test_the_token_is_the_author_and_has_its_own_commit_keys(tmp_path):
    with tables.team(tmp_path) as team:
        for name in ("writer", "sales_writer", "writer"):
            rows(
                team,
                name,
                "BEGIN; CALL set_commit_message('someone else', 'mine');"
                "CALL lochan_set_commit_key('lake', 'k'); INSERT INTO sales.orders VALUES (1, 1);"
                "COMMIT",
            )
        mine = "SELECT author FROM snapshots() WHERE commit_message = 'mine' ORDER BY snapshot_id"
        assert rows(team, "orders_reader", mine) == [("writer",), ("sales_writer",)]
        rows(team, "admin", "CHECKPOINT")
        assert rows(team, "admin", "FROM snapshots() ORDER BY 1 DESC LIMIT 1")[0][4] == "admin"
        assert team.request("writer", "/v1/sql", "CHECKPOINT").status == 403


def test_a_dropped_table_goes_by_its_last_name(tmp_path):
    with tables.team(tmp_path) as team:
        team.server.sql("DROP TABLE sales.renamed")
        for name in ("was_here", "renamed"):
            team.tokens[name] = tables.new_token(team.server.sql, name, f"read:sales.{name}")
        past = "FROM sales.was_here AT (VERSION => 'before')"
        assert team.request("was_here", "/v1/sql", past).status == 404
        assert rows(team, "renamed", past) == [(HIDDEN,)]


def test_to_a_tenant_a_row_that_changes_hands_is_deleted_or_inserted(tmp_path):
    with tables.team(tmp_path) as team:
        team.server.sql(
            "UPDATE notes SET note = 'moved', _tenant = CASE rowid WHEN 0 THEN 'other' ELSE 'acme'"
            " END WHERE rowid IN (0, 1, 6)"
        )
        ((last,),) = team.server.sql("FROM current_snapshot()")
        feed = f"SELECT rowid, change_type FROM table_changes('notes', {last}, {last}) ORDER BY ALL"
        assert len(rows(team, "admin", feed)) == 6
        assert rows(team, "acme_reader", feed) == [
            (0, "delete"),
            (1, "insert"),
            (6, "update_postimage"),
            (6, "update_preimage"),
        ]
