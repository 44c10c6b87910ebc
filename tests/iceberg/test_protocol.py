"""Requests as any client may send them."""

import pytest

from tests.support import team as teams
from tests.support.iceberg import call, error_of, table_path
from tools.dev import hosts
from tools.dev.server import Server

SCHEMA = {"type": "struct", "fields": [{"id": 1, "name": "id", "required": False, "type": "long"}]}
BAD, UNSUPPORTED = (400, "BadRequestException"), (400, "UnsupportedOperationException")
CONFLICT = (409, "CommitFailedException")


def field(number, name, kind="long", **more):
    return {"id": number, "name": name, "required": False, "type": kind, **more}


def with_fields(*fields):
    schema = {"type": "struct", "schema-id": 900, "fields": list(fields)}
    return updates(
        {"action": "add-schema", "schema": schema},
        {"action": "set-current-schema", "schema-id": -1},
    )


def updates(*actions, requirements=()):
    return {"requirements": list(requirements), "updates": list(actions)}


def partitioned_by(transform):
    part = {"source-id": 1, "name": "p", "transform": transform}
    return updates(
        {"action": "add-spec", "spec": {"spec-id": 900, "fields": [part]}},
        {"action": "set-default-spec", "spec-id": -1},
    )


def test_the_config_lists_only_endpoints_that_answer(served):
    served.run("CREATE TABLE t (id BIGINT)")
    for endpoint in served.call("GET", "config").json()["endpoints"]:
        method, path = endpoint.replace("/v1/{prefix}/", "").split()
        reply = served.call(
            method, path.format(namespace="main", table="t"), "{}" if method == "POST" else None
        )
        assert b"no such endpoint" not in reply.body, endpoint
        assert reply.status < 500
    assert error_of(served.call("GET", "namespaces/main/views")) == (404, "NotFoundException")
    assert served.call("PUT", "namespaces").status == 405


def test_a_bad_commit_gets_a_typed_error_and_changes_nothing(served):
    served.run("CREATE TABLE t (id BIGINT, gone BIGINT); ALTER TABLE t DROP gone")
    served.run("INSERT INTO t VALUES (NULL)")
    before = served.load("t")
    head = before["metadata"]["current-snapshot-id"]
    ref = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch"}

    def snapshot(manifest_list, number=1 << 40, parent=head):
        added = {"snapshot-id": number, "parent-snapshot-id": parent, "timestamp-ms": 1}
        added |= {"manifest-list": manifest_list, "summary": {"operation": "append"}}
        return updates({"action": "add-snapshot", "snapshot": added}, ref | {"snapshot-id": number})

    folder = before["metadata"]["location"] + "/metadata"
    for body, wanted, message in [
        ("", BAD, "not JSON"),
        ("[]", BAD, "an object"),
        ("[" * 100_000, BAD, "nested"),
        (b'{"updates": ["\xff"]}', BAD, "not JSON"),
        ({}, BAD, '"updates" is missing'),
        ({"updates": 1}, BAD, "an array"),
        (updates({"action": "dance"}), UNSUPPORTED, "dance"),
        (updates({"action": "set-current-schema", "schema-id": 1e30}), BAD, "integer"),
        (updates({"action": "set-current-schema", "schema-id": 777}), BAD, "no schema 777"),
        (updates({"action": "upgrade-format-version", "format-version": 3}), UNSUPPORTED, "v2"),
        (updates({"action": "set-location", "location": "/elsewhere"}), UNSUPPORTED, "location"),
        (updates({"action": "remove-snapshots", "snapshot-ids": [head]}), UNSUPPORTED, "expire"),
        (updates(ref | {"snapshot-id": 1}), UNSUPPORTED, "lochan_restore"),
        (updates(ref | {"ref-name": "v1", "snapshot-id": head}), UNSUPPORTED, "branch"),
        (
            updates({"action": "set-properties", "updates": {"write.data.path": "/"}}),
            UNSUPPORTED,
            "write.data.path",
        ),
        (updates(requirements=[{"type": "assert-luck"}]), UNSUPPORTED, "assert-luck"),
        (updates(requirements=[{"type": "assert-table-uuid", "uuid": "0"}]), CONFLICT, "UUID"),
        (
            updates(requirements=[{"type": "assert-ref-snapshot-id", "ref": "main"}]),
            CONFLICT,
            "snapshot",
        ),
        (updates(requirements=[{"type": "assert-create"}]), (409, "AlreadyExistsException"), '"t"'),
        (with_fields(), UNSUPPORTED, "no fields"),
        (with_fields(field(1, "id", "int")), UNSUPPORTED, "from int64 to int32"),
        (with_fields(field(1, "id", required=True)), UNSUPPORTED, "SET NOT NULL"),
        (with_fields(field(1, "id"), field(2, "back")), BAD, "field id 2"),
        (with_fields(field(1, "id"), field(1, "twin")), BAD, "used twice"),
        (with_fields(field(1, "id"), field(3, "ID")), UNSUPPORTED, "ignore case"),
        (with_fields(field(1, "id"), field(3, "v", "variant")), UNSUPPORTED, "variant"),
        (with_fields(field(1, "id"), field(2147483540, "row")), BAD, "reserved"),
        (with_fields(field(3, "_ducklake_internal_row_id")), BAD, "reserved"),
        (partitioned_by("truncate[4]"), UNSUPPORTED, "truncate[4]"),
        (partitioned_by("day"), UNSUPPORTED, 'day of "id"'),
        (snapshot(f"{folder}/none.avro", number=9), BAD, "the lake's own"),
        (snapshot(f"{folder}/none.avro", parent=head - 1), CONFLICT, "snapshot"),
        (snapshot(f"{folder}/none.avro"), BAD, "missing"),
        (snapshot(before["metadata-location"]), BAD, "not an Avro file"),
        (snapshot(f"{folder}/../../../../../catalog.sqlite"), BAD, "must lie in"),
    ]:
        reply = served.call("POST", table_path("t"), body)
        assert error_of(reply) == wanted, reply.body
        assert message in reply.json()["error"]["message"]
    assert served.snapshot() == head
    assert served.load("t") == before


def test_one_transaction_changes_several_tables_or_none(served):
    served.run("CREATE TABLE a (id BIGINT); CREATE TABLE b (id BIGINT)")
    before = served.snapshot()

    def commit(kind):
        changes = [
            {"identifier": {"namespace": ["main"], "name": name}}
            | with_fields(field(1, "key", own))
            for name, own in [("a", "long"), ("b", kind)]
        ]
        return served.call("POST", "transactions/commit", {"table-changes": changes}).status

    assert (commit("string"), served.snapshot()) == (400, before)
    assert (commit("long"), served.snapshot()) == (204, before + 1)
    assert served.run("SELECT a.key, b.key FROM a, b") == []


def test_what_iceberg_cannot_see_of_a_table_survives_its_changes(served):
    served.run("""
        CREATE TABLE t (small TINYINT DEFAULT 3, d DATE, doc JSON, f FLOAT);
        ALTER TABLE t SET PARTITIONED BY (month(d)); ALTER TABLE t SET SORTED BY (small + 1);
        INSERT INTO t (d) VALUES ('2024-01-01'); ALTER TABLE t ADD tenth FLOAT DEFAULT 0.1""")
    kept = [field(1, "tiny", "int"), field(3, "doc", "string"), field(5, "tenth", "double")]
    refused = served.call("POST", table_path("t"), with_fields(*kept))
    assert b"partitioned by this column" in refused.body
    assert (
        served.call("POST", table_path("t"), with_fields(field(2, "d", "date"), *kept)).status
        == 200
    )
    served.run("INSERT INTO t (d, tenth) SELECT '2024-02-01', 0 FROM range(20)")
    assert [row[:2] for row in served.run("DESCRIBE t")] == [
        ("d", "DATE"),
        ("tiny", "TINYINT"),
        ("doc", "JSON"),
        ("tenth", "DOUBLE"),
    ]
    assert served.run("SELECT min(tiny), max(tenth) = 0.1::FLOAT::DOUBLE FROM t") == [(3, True)]
    assert "month=2" in served.run("SELECT data_file FROM list_files('t')")[0][0]
    served.assert_same(f"FROM {served.scan('t')}", "FROM t")


def test_namespaces_and_names(served):
    new = {"namespace": ["s"], "properties": {"comment": "Ours", "owner": "ada"}}
    assert served.call("POST", "namespaces", new).status == 200
    assert error_of(served.call("POST", "namespaces", new)) == (409, "AlreadyExistsException")
    assert error_of(served.call("POST", "namespaces", {"namespace": ["s", "t"]})) == UNSUPPORTED
    changes = {"updates": {"a": "b"}, "removals": ["owner", "none"]}
    changed = served.call("POST", "namespaces/s/properties", changes).json()
    assert changed == {"updated": ["a"], "removed": ["owner"], "missing": ["none"]}
    assert served.call("GET", "namespaces/s").json()["properties"].keys() == {
        "a",
        "comment",
        "location",
    }
    for name in ("t", "../u"):
        assert (
            served.call("POST", "namespaces/s/tables", {"name": name, "schema": SCHEMA}).status
            == 200
        )
    assert (
        ".."
        not in served.call("GET", "namespaces/s/tables/..%2Fu").json()["metadata"]["properties"][
            "write.data.path"
        ]
    )

    def rename(schema, name):
        source = {"namespace": ["s"], "name": "t"}
        body = {"source": source, "destination": {"namespace": [schema], "name": name}}
        return served.call("POST", "tables/rename", body)

    assert error_of(rename("s", "../u")) == (409, "AlreadyExistsException")
    assert error_of(rename("main", "t")) == UNSUPPORTED
    assert error_of(rename("none", "t")) == (404, "NoSuchNamespaceException")
    assert rename("s", "v").status == 204
    assert served.call("HEAD", table_path("s.t")).status == 404
    assert error_of(served.call("DELETE", "namespaces/s")) == (409, "NamespaceNotEmptyException")
    assert error_of(served.call("DELETE", "namespaces/main"))[0] == 400


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("TIMESTAMP_NS", "NULL", '"c" is of type timestamp_ns'),
        ("STRUCT(a TIMETZ)", "NULL", '"c.a" is of type timetz'),
        ("VARIANT", "NULL", '"c" is of type variant'),
        ("TIMESTAMP[]", "['-infinity']", '"c" has the value -infinity'),
        ("TIME", "'24:00:00'", '"c" has the value 24:00:00'),
        ("DATE", "'infinity'", '"c" has the value infinity'),
        (
            "HUGEINT",
            "1::HUGEINT << 126 | (1::HUGEINT << 125)",
            '"c" has a value that Iceberg cannot hold',
        ),
    ],
)
def test_what_cannot_be_served_is_refused_until_it_is_gone(served, column, value, message):
    served.run(f"CREATE TABLE t (id INTEGER, c {column}); INSERT INTO t VALUES (1, {value})")
    reply = served.call("GET", table_path("t"))
    assert error_of(reply) == UNSUPPORTED
    assert message in reply.json()["error"]["message"]
    if "value" in message:
        served.run("DELETE FROM t")
        assert served.run(f"FROM {served.scan('t')}") == []
    served.run("DELETE FROM t; ALTER TABLE t DROP c; INSERT INTO t VALUES (2)")
    assert served.run(f"FROM {served.scan('t')}") == [(2,)]
    assert all(
        served.run(f"FROM {served.scan('t', s['snapshot-id'])}") in ([], [(2,)])
        for s in served.metadata("t")["snapshots"]
    )


def test_an_encrypted_lake_is_refused_and_nothing_is_written(tmp_path, run):
    data = tmp_path / "secret"
    run(
        f"{hosts.load_httpfs_sql()};"
        f"ATTACH 'ducklake:sqlite:{data}.db' AS e (DATA_PATH '{data}', ENCRYPTED)"
    )
    run("CREATE TABLE e.t AS SELECT 1 AS id")
    with Server([f"sqlite:{data}.db"], tmp_path / "state", upkeep_enabled="false") as server:
        new = {"name": "u", "schema": SCHEMA}
        for reply in (
            call(server, "GET", table_path("t")),
            call(server, "POST", "namespaces/main/tables", new),
        ):
            assert error_of(reply) == UNSUPPORTED
            assert b"encrypted" in reply.body
    assert list(data.rglob("iceberg.cache")) == []


def test_a_duckdb_catalog_is_served(tmp_path, run):
    with Server([f"duckdb:{tmp_path}/own.duckdb"], tmp_path / "state") as server:
        assert (
            call(server, "POST", "namespaces/main/tables", {"name": "t", "schema": SCHEMA}).status
            == 200
        )
        for sql, count in [
            ("INSERT INTO t FROM range(50)", 50),
            ("INSERT INTO t VALUES (99)", 51),
            ("DELETE FROM t WHERE id < 3", 48),
        ]:
            server.sql(sql)
            location = call(server, "GET", table_path("t")).json()["metadata-location"]
            assert run(f"SELECT count(*) FROM lochan_iceberg_scan('{location}')") == [(count,)]


def test_each_request_with_each_token(tmp_path):
    with teams.team(tmp_path) as team:

        def allowed(method, path, body=None):
            replies = {
                name: call(team.server, method, path, body, token)
                for name, token in team.tokens.items()
            }
            for name, reply in replies.items():
                assert name in teams.READERS or teams.HIDDEN.encode() not in reply.body
            return {name for name, reply in replies.items() if reply.status not in (403, 404)}

        assert error_of(call(team.server, "GET", "config", token="wrong")) == (
            401,
            "NotAuthorizedException",
        )
        assert allowed("GET", "namespaces") == teams.SOME_READERS
        assert allowed("GET", "namespaces/main/tables") >= teams.READERS | teams.ACME
        assert allowed("GET", table_path("sales.orders")) == teams.ORDERS_READERS
        assert allowed("GET", table_path("hr.pay")) == teams.READERS
        # A client reads the files itself, and they have other tenants' rows.
        assert allowed("GET", table_path("events")) == teams.READERS
        setting = updates({"action": "set-properties", "updates": {"a": "b"}})
        assert allowed("POST", table_path("sales.orders"), setting) == teams.SALES_WRITERS
        assert allowed("POST", table_path("notes"), setting) == teams.WRITERS
        staged = {"name": "new", "schema": SCHEMA, "stage-create": True}
        assert allowed("POST", "namespaces/sales/tables", staged) == teams.SALES_WRITERS
        assert allowed("POST", "namespaces", {"namespace": ["hr"]}) == teams.WRITERS
        for name in ("reader", "sales_reader", "acme_writer"):
            for table in ("sales.orders", "notes"):
                assert call(
                    team.server, "DELETE", table_path(table), token=team.tokens[name]
                ).status in (403, 404)
        assert (
            call(
                team.server, "DELETE", table_path("sales.orders"), token=team.tokens["sales_writer"]
            ).status
            == 204
        )
        last = "SELECT author, commit_message FROM snapshots() ORDER BY snapshot_id DESC LIMIT 1"
        assert team.server.sql(last) == [("sales_writer", "Iceberg: drop table")]
        assert any(record.get("route") == "iceberg" for record in team.audit())
