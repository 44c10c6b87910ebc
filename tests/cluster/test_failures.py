"""Nodes die, stall and come back, and the catalog goes away."""

import shutil
import socket
import subprocess

import pytest

from tests.support.relay import Relay
from tests.support.streams import Sender, on_shared_catalogs
from tools.dev.cluster import Cluster, paused
from tools.dev.server import Server, ServerError, wait_until
from tools.dev.workspace import PROGRAM

DRAINED = "SET lochan_stream_reads = 'drained'; SELECT count(*) FROM t"


def send_everywhere(sender, servers):
    assert {sender.send(server) for server in servers for _ in range(2)} == {200}


@on_shared_catalogs
def test_the_rows_of_a_dead_node_are_read_at_once_and_then_taken_over(cluster):
    (a, b, c), sender = cluster.start("abc"), Sender()
    send_everywhere(sender, [a, b, c])
    a.kill()
    shutil.rmtree(cluster.folder / "a")
    sender.judge(b)
    assert "has lost nothing" in cluster.command("declare-loss", a.node).stderr
    cluster.await_state(a, "taken over")
    assert b.sql(DRAINED) == [(6 * Sender.ROWS,)]
    # So the cluster can bear the loss of another.
    send_everywhere(sender, [b, c])
    b.kill()
    sender.judge(c)
    assert c.sql("FROM lochan_stream_losses('lake')") == []


def test_a_substitute_gets_all_that_a_lost_replica_had(cluster):
    (a, *others), sender = cluster.start("abc", cluster_lease="10s"), Sender()
    send_everywhere(sender, [a])
    substitute, replica = sorted(others, key=lambda server: server.metric("copied_rows"))
    with paused(replica):
        assert sender.send(a) == 200
        assert substitute.metric("copied_rows") == 3 * Sender.ROWS
        assert a.await_event("peer_lost")["node"] == replica.node
        assert sender.send(a) == 200
    wait_until(lambda: replica.metric("copied_rows") + replica.metric("drained_rows") != 6)
    a.kill()
    sender.judge(replica)


def test_a_node_that_wakes_past_its_lease_joins_anew(cluster):
    (a, b, c), sender = cluster.start("abc"), Sender()
    send_everywhere(sender, [a, b, c])
    with paused(a):
        sender.judge(b)
        cluster.await_state(a, "taken over")
        send_everywhere(sender, [b, c])
    assert "lease ran out" in a.await_event("fenced")["reason"]
    assert a.await_event("listening", incarnation=2)["http"] == a.http
    cluster.await_health()
    send_everywhere(sender, [a])
    sender.judge(a)
    assert a.stop() == 0


def test_a_fenced_node_waits_for_the_catalog_to_join_anew(postgres_database, tmp_path):
    lake = [f"postgres:{postgres_database}", "--data-path", tmp_path / "data"]
    with Relay(postgres_database) as relay, Cluster(lake, tmp_path) as cluster:
        cluster.start("bc")
        cluster.lake_arguments = [f"postgres:{relay.database}", *lake[1:]]
        (a,), sender = cluster.start("a"), Sender()
        sender.send(a)
        with paused(a):
            cluster.await_state(a, "taken over")
            relay.refusing = True  # Its open connections still tell it of the fence.
        a.await_event("task_failed", task="join")
        relay.refusing = False
        a.await_event("listening", incarnation=2)
        assert a.metric("incarnation") == 2
        sender.judge(a)
        assert a.stop() == 0


def kill_two_of_three(cluster, sender):
    """Gives the two, which hold both copies of some rows, and the third."""
    a, *others = cluster.start("abc")
    send_everywhere(sender, [a])
    third, replica = sorted(others, key=lambda server: server.metric("copied_rows"))
    a.kill()
    replica.kill()
    return a, replica, third


def test_without_two_nodes_reads_fail_until_one_is_back(cluster):
    a, replica, third = kill_two_of_three(cluster, sender := Sender())
    cluster.await_state(a, "fenced")
    with pytest.raises(ServerError, match=r"503 .*Rows of main\.t") as failure:
        sender.judge(third)
    partial = third.request("/v1/sql?reads=available", "FROM t")
    assert partial.json() == []
    for dead in (a, replica):
        assert dead.node in str(failure.value)
        assert dead.node in partial.headers["Lochan-Incomplete"]
    assert third.sql("FROM absent('t', '2000-01-01', now())") == [(None,)]
    assert sender.send(third) == 503
    cluster.start("a")
    sender.judge(third)
    cluster.await_state(replica, "taken over")
    sender.judge(third)


def test_a_loss_is_declared_for_each_node_and_undone_if_a_disk_turns_up(cluster):
    a, replica, third = kill_two_of_three(cluster, sender := Sender())
    # A node that lost its disk is no answer for the time before.
    cluster.start("d")
    assert cluster.command("declare-loss", a.node, "--reason", "fire").returncode == 0
    assert "declared already" in cluster.command("declare-loss", a.node).stderr
    assert "is running" in cluster.command("declare-loss", third.node).stderr
    assert third.request("/v1/sql", "FROM t").status == 503
    assert cluster.command("declare-loss", replica.node).returncode == 0
    assert third.sql("FROM t") == []
    losses = dict(third.sql("SELECT node, reason FROM lochan_stream_losses('lake')"))
    assert losses == {a.node: "fire", replica.node: ""}
    assert cluster.status()[a.node]["state"] == "declared lost"
    wait_until(lambda: cluster.command("status").returncode == 0)
    assert third.sql("FROM absent('t', '2000-01-01', now())") == [(None,)]
    cluster.start("a")
    sender.judge(third)


def test_a_loss_is_declared_for_nodes_that_keep_unequal_numbers_of_copies(cluster):
    a, c, _ = cluster.start("acd")
    (b,) = cluster.start("b", "--rf", "3")
    a.send("t", {"n": 0})
    a.kill()
    b.kill()
    assert [cluster.command("declare-loss", dead.node).stderr for dead in (a, b)] == ["", ""]
    assert c.request("/v1/sql", "FROM t").status == 200


def test_no_loss_is_declared_for_a_node_that_beats(cluster):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        a = cluster.launch("a", "--rf", "1", "--advertise", f"127.0.0.1:{unused.getsockname()[1]}")
        assert "sends heartbeats" in cluster.command("declare-loss", a.node).stderr


def test_a_node_that_died_as_the_last_left_is_taken_over_by_the_next(cluster):
    (a, b), sender = cluster.start("ab", cluster_lease="6s"), Sender()
    sender.send(a)
    a.kill()
    assert b.stop() == 0
    assert "Any node that runs with --cluster" in cluster.command("declare-loss", a.node).stderr
    c = cluster.launch("c")
    cluster.await_state(a, "taken over")
    sender.judge(c)


def test_a_folder_that_was_drained_into_a_backup_costs_no_row(cluster, tmp_path):
    (a, b, c), sender = cluster.start("abc"), Sender()
    sender.send(a)
    subprocess.run([PROGRAM, "backup", cluster.lake_arguments[0], tmp_path / "backup"], check=True)
    for server in (a, b, c):
        server.kill()
    with Server([tmp_path / "backup", "--cluster"], tmp_path / "a") as mistaken:
        assert mistaken.stop() == 0
    a, _, _ = cluster.start("abc")
    cluster.await_drain()
    sender.judge(a)


def test_a_crash_of_all_loses_nothing(cluster):
    servers, sender = cluster.start("abc"), Sender()
    send_everywhere(sender, servers)
    for server in servers:
        server.kill()
    a, _, _ = cluster.start("abc")
    sender.judge(a)
    cluster.await_drain()
    sender.judge(a)


def test_a_copy_of_a_folder_and_a_damaged_log_do_not_start(cluster):
    (a, b, _), sender = cluster.start("abc", cluster_lease="10s"), Sender()
    shutil.copytree(cluster.folder / "a", cluster.folder / "clone")
    send_everywhere(sender, [a])
    beat = cluster.status()[a.node]["last_heartbeat"]
    wait_until(lambda: cluster.status()[a.node]["last_heartbeat"] != beat)
    with pytest.raises(ServerError, match="old copy"):
        cluster.launch("clone")
    with paused(b), paused(cluster["c"]):
        a.kill()
        (log,) = (cluster.folder / "a").glob("*.log")
        log.write_bytes(log.read_bytes().replace(b"batch", b"botch", 1))
        with pytest.raises(ServerError, match="is damaged"):
            cluster.launch("a")
        with pytest.raises(ServerError, match="a salvage would spoil"):
            cluster.launch("a", "--salvage")
    sender.judge(b)


def test_rows_are_taken_without_the_catalog_until_the_logs_are_full(postgres_database, tmp_path):
    settings = {"drain_window": "100ms", "catalog_timeout": "1s", "limits_log_size": "200KB"}
    with Relay(postgres_database) as relay:
        lake = [f"postgres:{relay.database}", "--data-path", tmp_path / "data"]
        with Cluster(lake, tmp_path, **settings) as cluster:
            (a, b, c), sender = cluster.start("abc"), Sender()
            for server in (a, b, c):
                sender.send(server, pad="")
            relay.refusing = True
            relay.drop_connections()
            a.await_event("task_failed", task="heartbeat")
            wait_until(lambda: a.metric('task_failures_total{task="heartbeat"') > 12)
            taken = 0
            while sender.send(a, pad="x" * 10_000) == 200:
                taken += 1
            assert taken > 10
            assert b"full" in a.request("/readyz").body
            assert a.request("/v1/sql", "FROM t").status == 503
            relay.refusing = False
            cluster.await_drain()
            cluster.await_health()
            send_everywhere(sender, [a, b, c])
            sender.retry_doubtful(b)
            sender.judge(c)
            assert {row["incarnation"] for row in cluster.status().values()} == {1}
