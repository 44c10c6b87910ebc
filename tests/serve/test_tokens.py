"""Tokens from their making to their end, the audit log, and TLS."""

import base64
import csv
import http.client
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tests.support import team as tables
from tests.support.damage import on_sqlite
from tests.support.streams import on_shared_catalogs
from tests.support.user import User
from tools.dev.server import Server, ServerError, wait_until
from tools.dev.workspace import PROGRAM

ENDLESS = "SELECT count(*) FROM range(1e15::BIGINT) WHERE random() < 0"


def lochan(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)


def create(lake, name, *options):
    done = lochan("token", "create", lake, name, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def status(server, token, path="/v1/sql", body="SELECT 1"):
    return server.request(path, body, Authorization=f"Bearer {token}").status


def test_the_commands(tmp_path):
    lake = tmp_path / "lake"
    token = create(
        lake, "ada", "--role", "READ", "--role", 'write:"a.b".c@x@y', "--expires", "1 day"
    )
    assert token.startswith("lochan_v1_")
    assert not any(token[10:].encode() in f.read_bytes() for f in lake.glob("catalog*"))
    assert "already" in lochan("token", "create", lake, "Ada", "--role", "read").stderr
    assert lochan("token", "revoke", lake, "ada").returncode == 0
    assert "no live token" in lochan("token", "revoke", lake, "ada").stderr
    assert create(lake, "ada", "--role", "admin") != token
    listed = list(csv.DictReader(lochan("token", "list", lake, "-fcsv").stdout.splitlines()))
    assert [(row["name"], row["state"], bool(row["expires_at"])) for row in listed] == [
        ("ada", "revoked", True),
        ("ada", "live", False),
    ]
    assert 'write:"a.b".c@x@y' in listed[0]["roles"]


@on_sqlite
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("'a'", "1 to 1000 roles"),
        ("'', roles => 'read'", "one line"),
        ("'a', roles => 'owner'", "not a role"),
        ("'a', roles => 'read:*'", "not a role"),
        ("'a', roles => 'admin@acme'", "no tenant"),
        ("'a', roles => 'read:t'", "write read:main.t"),
        ("'a', roles => 'read', expires => 'soon'", "expires at a time"),
        ("'a', roles => 'read', expires => '2001-01-01'", "expired already"),
    ],
)
def test_a_wrong_token_is_not_made(run, arguments, cause):
    run("CREATE TABLE t(n INT)")
    with pytest.raises(duckdb.InvalidInputException, match=cause):
        run(f"CALL lochan_create_token('lake', {arguments})")
    assert run("FROM lochan_tokens('lake')") == []


@on_shared_catalogs
def test_a_change_holds_as_soon_as_it_returns(serve, attach):
    server, run = serve(), attach()
    for _ in range(2):
        was_open = status(server, "anything") == 200
        token = tables.new_token(run, "ada", "write")
        assert (status(server, token), status(server, "anything")) == (200, 401)
        assert status(server, token, "/v1/streams/t", '{"n": 1}') == 200
        run("CALL lochan_revoke_token('lake', 'ada')")
        assert (status(server, token, "/v1/streams/t", "{}"), status(server, token)) == (401, 401)
    assert not was_open, "revoking the last token opened the server"


@on_sqlite
def test_dropping_the_table_does_not_open_a_running_server(lake, serve, attach):
    token = tables.new_token(attach(), "ada", "read")
    server = serve()
    lake.in_catalog("DROP TABLE lochan_v1_tokens")
    wait_until(lambda: status(server, token) == 401)
    assert server.request("/v1/sql", "SELECT 1").status == 401


@on_sqlite
def test_a_revocation_stops_a_running_query(serve, attach):
    run = attach()
    admin, token = tables.new_token(run, "root", "admin"), tables.new_token(run, "ada", "write")
    server = serve(token=admin, query_timeout="1h")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(status, server, token, body=f"CREATE SCHEMA begun; {ENDLESS}")
        wait_until(lambda: run("FROM duckdb_schemas() WHERE schema_name = 'begun'"))
        server.sql("CALL lochan_revoke_token('lake', 'ada')")
        assert running.result() == 401


@on_sqlite
def test_a_token_expires(serve, attach):
    server = serve()
    ((token,),) = attach()(
        "SELECT token FROM lochan_create_token('lake', 'a', roles => 'read', expires => '1 second')"
    )
    wait_until(lambda: status(server, token) == 401)
    reply = server.request("/v1/sql", "SELECT 1", Authorization=f"Bearer {token}")
    assert (reply.json()["message"], reply.headers["WWW-Authenticate"]) == (
        "The token has expired",
        "Bearer",
    )


@on_sqlite
def test_a_caller_without_a_token_cannot_make_one(serve):
    reply = serve().request("/v1/sql", "CALL lochan_create_token('lake', 'a', roles => 'admin')")
    assert (reply.status, "lochan token create" in reply.json()["message"]) == (400, True)


def test_a_backup_keeps_the_lake_closed(tmp_path):
    token = create(tmp_path / "lake", "ada", "--role", "read")
    assert lochan("backup", tmp_path / "lake", tmp_path / "copy").returncode == 0
    with Server([tmp_path / "copy"], tmp_path / "state") as server:
        assert (status(server, token), status(server, "")) == (200, 401)


@pytest.mark.parametrize("port", ["--http", "--grpc"])
def test_beyond_loopback_it_needs_a_live_token(tmp_path, port):
    create(tmp_path / "lake", "ada", "--role", "read")
    lochan("token", "revoke", tmp_path / "lake", "ada")
    for lake in ("lake", "new"):
        # An address for documentation, which no machine has.
        done = User(tmp_path, os.environ).attempt(
            PROGRAM, "serve", lake, "--state", "state", port, "192.0.2.1:4000"
        )
        assert (done.returncode, "lochan token create" in done.stderr) == (2, True)


def test_with_tokens_any_host_name_will_do_but_no_other_origin(tmp_path):
    token = create(tmp_path / "lake", "ada", "--role", "read")
    login = base64.b64encode(f"whoever:{token}".encode()).decode()
    with Server([tmp_path / "lake"], tmp_path / "state", token=token) as server:
        for headers, expected in [
            ({"Host": "lake.example"}, 200),
            ({"Authorization": f"Basic {login}"}, 200),
            ({"Authorization": f"bearer  {token}"}, 200),
            ({"Authorization": token}, 401),
            ({"Authorization": "Basic !"}, 401),
            ({"Origin": "http://other.example"}, 403),
        ]:
            assert server.request("/v1/sql", "SELECT 1", **headers).status == expected, headers


def test_the_audit_log(tmp_path):
    with tables.team(tmp_path) as team:
        assert team.audit() == []
        team.request(None, "/metrics")
        team.request("reader", "/v1/sql", "CREATE SECRET (TYPE s3, SECRET 'hunter2')")
        team.request("reader", "/v1/sql", "FROM read_csv('s3://hunter2')")
        team.request("sales_reader", "/v1/sql", f"FROM {tables.HIDDEN}_table")
        team.request("acme_sender", "/v1/streams/events", "{}", X_Scope_OrgID="other")
        team.request("reader", "/v1/sql", "FROM hr.pay")
        new = tables.new_token(team.server.sql, "ada\\", "read")
        team.server.sql("CALL lochan_revoke_token('lake', 'ada\\')")
        status(team.server, new)
        entries = team.audit()
        told = [(entry["event"], entry["token"], entry["route"]) for entry in entries]
        assert list(dict.fromkeys(told)) == [
            ("refused", None, "prometheus"),
            ("refused", "reader", "sql"),
            ("refused", "sales_reader", "sql"),
            ("refused", "acme_sender", "streams"),
            ("act", "admin", "sql"),
            ("token_created", "ada\\", None),
            ("token_revoked", "ada\\", None),
            ("refused", "ada\\", "sql"),
        ]
        assert {entry["peer"] for entry in entries if entry["route"]} == {"127.0.0.1"}
        assert "lochan_revoke_token('lake', 'ada\\')" in [entry["detail"] for entry in entries]
        everything = json.dumps(entries) + "".join(team.server.lines)
        assert [s for s in ("hunter2", new, *team.tokens.values()) if s in everything] == []


@pytest.mark.parametrize(
    ("sql", "detail"),
    [
        ("FROM sales.large", "sales.large"),
        ("SELECT sales.twice(1)", "sales.twice"),
        ("FROM sales.was_here AT (VERSION => 'before')", "sales.was_here"),
        ("FROM hr.pay", "hr"),
        ("FROM 's3://me:hunter2@bucket/a.csv?key=hunter2'", '"s3://bucket/a.csv"'),
    ],
)
def test_a_refusal_has_one_line_that_names_the_thing(tmp_path, sql, detail):
    with tables.team(tmp_path) as team:
        assert team.request("orders_reader", "/v1/sql", sql).status != 200
        (entry,) = team.audit()
        assert detail in entry["detail"]


def test_an_act_that_cannot_be_audited_does_not_happen(tmp_path):
    with tables.team(tmp_path) as team:
        log = tmp_path / "state/audit.jsonl"
        team.request(None, "/metrics")
        log.rename(tmp_path / "rotated")
        log.mkdir()
        assert (
            team.request("admin", "/v1/sql", "CALL lochan_drop_tag('lake', 'before')").status == 503
        )
        log.rmdir()
        assert ("before",) in team.server.sql("SELECT tag FROM lochan_tags('lake')")
        team.request(None, "/metrics")
        assert len(team.audit()) == 1


def test_a_flood_of_refusals_is_counted_and_hides_no_other(tmp_path):
    with tables.team(tmp_path) as team:
        sent = 0
        while not any(entry["skipped"] for entry in team.audit()[-50:]):
            sent += len([team.request(None, "/metrics") for _ in range(50)])
        team.request("sender", "/metrics")
        assert len(team.audit()) < sent
        assert team.audit()[-1]["token"] == "sender"


@on_sqlite
@pytest.mark.parametrize("has_tls", [False, True])
def test_whoever_attaches_the_lake_still_gets_hot_rows(lake, serve, attach, tmp_path, has_tls):
    run = attach()
    tls = tables.certificate(tmp_path) if has_tls else {}
    serve(token=tables.new_token(run, "a", "ingest"), drain_window="1h", **tls).send("t", {"n": 1})
    assert run("SELECT n FROM t") == [["1"]]
    wrong = "key_pin = 'sha256//AAAA'" if has_tls else "pass = 'guess'"
    lake.in_catalog(f"UPDATE lochan_v1_stream_passes SET {wrong}")
    with pytest.raises(duckdb.IOException, match="gave no answer"):
        run("SELECT n FROM t")


def test_tls(tmp_path):
    with Server([tmp_path / "lake"], tmp_path / "state", **tables.certificate(tmp_path)) as server:
        assert len(server.sql("FROM range(300000)")) == 300000
        assert server.request("/healthz", Origin=f"https://{server.http}").status == 200
        plain = http.client.HTTPConnection(server.http)
        plain.request("GET", "/healthz")
        with pytest.raises((http.client.HTTPException, OSError)):
            plain.getresponse()
        assert server.stop() == 0


@pytest.mark.parametrize(
    ("certificate", "key", "cause"),
    [
        ("server.pem", "other.key", "is not the key"),
        ("server.key", "server.key", "no certificate"),
        ("server.pem", "server.pem", "no private key"),
        ("missing.pem", "server.key", "No such file"),
        ("server.pem", "", "needs both"),
    ],
)
def test_wrong_tls_files_are_named(tmp_path, certificate, key, cause):
    for name in ("server", "other"):
        tables.certificate(tmp_path, name)
    files = {"tls_certificate": tmp_path / certificate, "tls_key": key and tmp_path / key}
    with pytest.raises(ServerError, match=cause):
        Server([tmp_path / "lake"], tmp_path / "state", **files)
