"""Only a live member may forward, and only a member's receipt counts."""

import contextlib
import http.server
import json
import socket
import threading

import pytest

from tests.support import team
from tests.support.damage import on_sqlite
from tests.support.streams import Sender
from tools.dev import hosts
from tools.dev.cluster import Cluster
from tools.dev.server import Server, wait_until


@on_sqlite
def test_no_token_and_no_pass_opens_the_route_of_peers(cluster, lake):
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql)
        make = "SELECT token FROM lochan_create_token('lake', 'root', roles => ['admin'])"
        (token,) = connection.execute(make).fetchone()
    a, b = cluster.start("ab", token=token)
    known = lake.in_catalog(
        "SELECT pass FROM lochan_v1_stream_passes"
        " UNION ALL SELECT public_key FROM lochan_v1_cluster_members"
    )
    assert len(known) == 4
    for secret in ("", token, *known):
        assert a.request("/v1/peer", b"\1\1", Authorization=f"Bearer {secret}").status == 401
    audit = map(json.loads, (cluster.folder / "a/audit.jsonl").read_text().splitlines())
    assert sum(line.get("route") == "peer" for line in audit) >= 6
    a.send("t", {"n": 0})
    assert b.metric("copied_rows") == 1


def test_a_server_alone_has_no_such_route(tmp_path):
    with Server([tmp_path / "lake"], tmp_path / "state") as server:
        assert server.request("/v1/peer", b"").status == 404


class Impostor(http.server.BaseHTTPRequestHandler):
    """Answers each request with its own proof, and a well-formed end."""

    def do_POST(self):
        self.server.sizes.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = self.headers["Authorization"].split()[1].encode() + b"\1\2" + bytes(8)
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def test_something_else_at_a_peers_address_gets_no_rows(cluster):
    with http.server.HTTPServer(("127.0.0.1", 0), Impostor) as impostor:
        impostor.sizes = []
        threading.Thread(target=impostor.serve_forever, daemon=True).start()
        try:
            a = cluster.launch("a")
            cluster.launch("b", "--advertise", f"127.0.0.1:{impostor.server_port}")
            assert "Something else answers" in a.await_event("peer_lost")["error"]
            assert Sender().send(a, pad="x" * 1000) == 503
            assert 0 < max(impostor.sizes) < 100
        finally:
            impostor.shutdown()


@pytest.mark.parametrize("has_the_pinned_key", [True, False])
def test_peers_speak_tls_to_the_key_that_the_catalog_names(lake, tmp_path, has_the_pinned_key):
    with Cluster([lake.catalog, "--data-path", lake.data_path], tmp_path) as cluster:
        a = cluster.launch("a", **team.certificate(tmp_path, "a"))
        elsewhere = []
        if not has_the_pinned_key:
            elsewhere = ["--advertise", cluster.launch("c", **team.certificate(tmp_path, "c")).http]
        b = cluster.launch("b", *elsewhere, **team.certificate(tmp_path, "b"))
        if not has_the_pinned_key:
            assert "pinned public key" in a.await_event("peer_lost", node=b.node)["error"]
            return
        cluster.await_health()
        a.send("t", {"n": 0})
        a.kill()
        assert b.sql("SELECT n FROM t") == [(0,)]


def test_a_node_that_nobody_can_reach_still_has_its_rows_drained(cluster):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        settings = {"drain_window": "10ms", "cluster_lease": "2s"}
        a, b = cluster.start("ab", **settings)
        c = cluster.launch("c", "--advertise", f"127.0.0.1:{unused.getsockname()[1]}", **settings)
        wait_until(lambda: c.metric("ready"))
        for i in range(30):
            (a, b, c)[i % 3].send("t", {"n": i}, X_Scope_OrgID=f"t{i}")
        assert a.sql("SELECT count(*) FROM t") == [(30,)]
        cluster.await_drain()
        assert a.sql("SELECT count(DISTINCT n), count(rowid) FROM t") == [(30, 30)]


def test_clients_that_keep_their_connections_shut_out_no_peer(cluster):
    a = cluster.launch("a")
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(a.connect())) for _ in range(600)]
        for client in clients:
            client.request("GET", "/healthz")
            assert client.getresponse().read() == b"ok\n"
        assert 400 < sum(client.sock is not None for client in clients) < 500
        (b,) = cluster.start("b")
        b.send("t", {"n": 0})


def test_a_reader_that_knows_of_no_copies_is_turned_away(cluster):
    a, _ = cluster.start("ab")
    pin_of_the_first_release = b"\1\1" + (2**40).to_bytes(8, "little") + b"\0"
    assert b"Upgrade the extension" in a.request("/v1/hot", pin_of_the_first_release).body
    assert a.metric("pins") == 0
