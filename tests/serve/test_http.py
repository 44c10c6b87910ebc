"""SQL over HTTP, the limits, and who may call."""

import gzip
import http.client
import json
import re
import socket
import threading

import pytest

from tests.support.damage import on_sqlite
from tests.support.streams import await_drain, numbered
from tools.dev.server import ServerError, wait_until

FOREVER = "SELECT sum(hash(range)) FROM range(1000000000000)"


def exchange(server, raw):
    """Gives the status of each answer to the bytes."""
    host, port = server.http.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(raw + b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
        answers = b""
        try:
            while more := connection.recv(65536):
                answers += more
        except ConnectionResetError:
            pass
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", answers)]


@pytest.mark.parametrize(
    ("accept", "body"),
    [
        ("*/*", '[{"n":1,"s":"a,\\"b"},\n {"n":null,"s":""}]\n'),
        ("application/x-ndjson", '{"n":1,"s":"a,\\"b"}\n{"n":null,"s":""}\n'),
        ("*/*, text/csv", 'n,s\n1,"a,""b"\n,""\n'),
        ("application/json;q=0.5, text/*", 'n,s\n1,"a,""b"\n,""\n'),
    ],
)
def test_the_format_goes_by_accept(server, accept, body):
    reply = server.request(
        "/v1/sql", "FROM (VALUES (1, 'a,\"b'), (NULL, '')) t(n, s)", Accept=accept
    )
    assert reply.body.decode() == body


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "code"),
    [
        ("/v1/sql", "SELEC", {}, 400, "invalid"),
        ("/v1/sql", "", {}, 400, "invalid"),
        ("/v1/sql", b"SELECT '\xff'", {}, 400, "invalid"),
        ("/v1/sql", "SELECT " + "(" * 100_000, {}, 400, "invalid"),
        ("/v1/sql", "FROM nowhere", {}, 404, "not_found"),
        ("/v1/sql", "BEGIN; CREATE TABLE half (n INT)", {}, 400, "invalid"),
        ("/v1/sql", "USE memory; DETACH lake", {}, 400, "invalid"),
        ("/v1/sql", "EXPLAIN ANALYZE ATTACH ':memory:' AS more", {}, 400, "invalid"),
        ("/v1/sql", "SET memory_limit = '1MB'", {}, 400, "invalid"),
        ("/v1/sql", "SET GLOBAL lochan_stream_reads = 'drained'", {}, 400, "invalid"),
        ("/v1/sql?reads=some", "SELECT 1", {}, 400, "invalid"),
        ("/v1/sql", "SELECT 1", {"Accept": "text/html"}, 406, "not_acceptable"),
        ("/v1/sql", None, {}, 405, "wrong_method"),
        ("/v2/sql", "", {}, 404, "not_found"),
        ("/v1/streams/s", "{}", {"Content_Encoding": "br"}, 415, "unsupported_media"),
        (
            "/v1/streams/s",
            gzip.compress(b"{}\n{}", mtime=0)[:-4],
            {"Content_Encoding": "gzip"},
            400,
            "invalid",
        ),
        ("/v1/streams/s", "{}", {"X_Scope_OrgID": "x" * 151}, 400, "invalid"),
        ("/v1/streams/s", b" " * (2**24 + 1), {}, 413, "too_large"),
        (
            "/v1/streams/s",
            gzip.compress(b" " * 2**25, mtime=0),
            {"Content_Encoding": "gzip"},
            413,
            "too_large",
        ),
        ("/v1/streams/s", "{}" * 1_000_001, {}, 413, "too_large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause_and_harms_nothing(server, path, body, headers, status, code):
    reply = server.request(path, body, **headers)
    assert (reply.status, reply.json()["code"]) == (status, code)
    assert server.sql("SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'main'") == [(0,)]


def test_a_setting_lasts_for_one_request(server):
    query = "SELECT TIMESTAMPTZ '2024-01-01 00:00:00+00'"
    assert server.sql(f"SET TimeZone = 'Asia/Tokyo'; {query}") == [("2024-01-01 09:00:00+09",)]
    assert server.sql(query) == [("2024-01-01 00:00:00+00",)]


def test_a_large_answer_streams_and_one_that_fails_late_is_cut(server):
    reply = server.request("/v1/sql", "FROM range(500000)", Range="bytes=0-9")
    assert (len(reply.json()), reply.headers["Transfer-Encoding"]) == (500000, "chunked")
    with pytest.raises(http.client.IncompleteRead):
        server.request(
            "/v1/sql", "SELECT if(range < 2e6, range, error('late')) FROM range(3000000)"
        )


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Host": "rebound.example.com", "Origin": "http://rebound.example.com"},
        {"Host": "127.0.0.1.example.com"},
    ],
)
def test_a_page_from_elsewhere_is_refused(server, headers):
    for path, body in [("/v1/sql", "SELECT 1"), ("/v1/streams/s", "{}"), ("/metrics", None)]:
        reply = server.request(path, body, **headers)
        assert reply.status == 403
        assert "Access-Control-Allow-Origin" not in reply.headers
    assert server.request("/v1/sql", "SELECT 1", Origin=f"http://{server.http}").status == 200


@pytest.mark.parametrize(
    "head",
    [
        "POST /v1/sql HTTP/1.1",
        f"POST /v1/sql?{'x' * 9000} HTTP/1.1",
        f"POST /v1/sql?{'x' * 40000} HTTP/1.1",
        "POST /v1/sql HTTP/1.1\r\nRange: bytes=9-1",
        "POST /v1/sql HTTP/1.1\r\nContent-Type: multipart/form-data",
        f"POST /v1/sql HTTP/1.1\r\nReferer: {'x' * 9000}",
    ],
    ids=len,
)
def test_nor_can_it_hide_a_request_in_a_body(server, head):
    hidden = "POST /v1/sql HTTP/1.1\r\nContent-Length: 20\r\n\r\nCREATE SCHEMA hidden" * 500
    raw = f"{head}\r\nOrigin: http://example.com\r\nContent-Length: {len(hidden)}\r\n\r\n{hidden}"
    assert exchange(server, raw.encode()) in ([], [400], [403, 200], [403], [414], [416])
    assert server.sql("FROM duckdb_schemas() WHERE schema_name = 'hidden'") == []


def test_a_body_that_is_cut_short_is_not_stored(server):
    connection = server.connect()
    connection.request("POST", "/v1/streams/cut", b"{}\n", {"Content-Length": "100"})
    connection.sock.shutdown(socket.SHUT_WR)
    wait_until(lambda: server.metric('request_seconds_count{route="streams"') > 0)
    connection.close()
    assert server.request("/v1/sql", "FROM cut").status == 404


@on_sqlite
def test_a_query_is_held_to_its_time_and_its_memory(serve):
    server = serve(query_timeout="1s", query_memory="20MB")
    with pytest.raises(ServerError, match=r"504 .*query\.timeout"):
        server.sql(FOREVER)
    with pytest.raises(ServerError, match=r"503 .*19\.0 MiB"):
        server.sql("SELECT list(range) FROM range(100000000)")
    server.send("t", {"n": 1})
    assert server.sql("SELECT n FROM t") == [(1,)]


@on_sqlite
def test_a_busy_query_holds_its_seat_until_its_caller_goes(serve):
    server = serve(query_concurrency=1, query_timeout="1h")
    connection = server.connect()
    connection.request("POST", "/v1/sql", FOREVER)
    wait_until(lambda: server.request("/v1/sql", "SELECT 1").headers["Retry-After"] == "1")
    assert server.send("t", {"n": 1})["rows"] == 1
    connection.close()
    wait_until(lambda: server.request("/v1/sql", "SELECT 1").status == 200)


@on_sqlite
def test_a_full_log_pushes_back_and_drops_nothing(serve):
    server = serve(limits_log_size="64KB")
    batch = "\n".join(map(json.dumps, numbered(0, 5000)))
    replies = []
    while not replies or replies[-1].status == 200:
        replies.append(server.request("/v1/streams/t", batch))
    assert (replies[-1].status, replies[-1].headers["Retry-After"]) == (503, "1")
    await_drain(server)
    wait_until(lambda: server.request("/readyz").status == 200)
    server.send("t", {"n": 0})
    assert server.sql("SELECT count(n) FROM t") == [(5000 * (len(replies) - 1) + 1,)]


@on_sqlite
def test_metrics_and_the_log_tell_what_happened(serve):
    server = serve()
    senders = [
        threading.Thread(target=server.send, args=("t", {f"f{n}": "secret"}, {"ts": 1.5e9}))
        for n in range(20)
    ]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    server.request("/v1/sql", "SELECT 'secret")
    wanted = {
        'ingested_rows_total{dataset="main.t"}': 40,
        "late_rows_total": 20,
        "hot_rows": 40,
        'requests_total{code="invalid",route="sql"}': 1,
        "ready": 1,
    }
    assert {name: server.metric(name) for name in wanted} == wanted
    assert [server.request(path).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert server.stop() == 0
    assert [json.loads(line)["event"] for line in server.lines] == [
        "listening",
        "stopping",
        "stopped",
    ]
