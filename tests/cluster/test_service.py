"""Several servers act as one."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.streams import Sender, numbered, on_shared_catalogs
from tools.dev import hosts
from tools.dev.server import Server, ServerError, wait_until

TOTALS = "SELECT count(*), count(DISTINCT n) FROM t"


@on_shared_catalogs
def test_any_node_takes_any_write_and_answers_any_query(cluster, lake):
    servers = cluster.start("abc")
    for i in range(12):
        servers[i % 3].send("t", *numbered(10 * i, 10 * i + 10), X_Scope_OrgID=f"t{i % 4}")
    assert [server.sql(TOTALS) for server in servers] == [[(120, 120)]] * 3
    assert [server.metric("hot_rows") for server in servers] == [40] * 3
    assert sum(server.metric("copied_rows") for server in servers) == 120
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql)
        assert connection.execute(TOTALS).fetchall() == [(120, 120)]
        for server in servers:
            assert server.stop() == 0
            assert connection.execute(TOTALS).fetchall() == [(120, 120)]
        assert connection.execute("FROM lochan_verify('lake', deep => true)").fetchall() == []
    assert {row["state"] for row in cluster.status().values()} == {"stopped"}
    assert cluster.command("status").returncode == 1
    assert not any(server.events("task_failed") for server in servers)


def test_one_owner_drains_a_partition_whoever_took_its_rows(cluster):
    servers, sender = cluster.start("abc", drain_window="2s"), Sender()
    for server in servers:
        sender.send(server)
    cluster.await_drain()
    assert sorted(server.metric("drained_rows") for server in servers) == [0, 0, 3 * Sender.ROWS]
    sender.judge(servers[0])


def test_a_node_alone_takes_nothing(cluster):
    alone = cluster.launch("a")
    wait_until(lambda: b"needs 2 copies" in alone.request("/readyz").body)
    refusal = alone.request("/v1/streams/t", '{"n": 0}')
    assert (refusal.status, refusal.json()["code"]) == (503, "overloaded")
    assert refusal.headers["Retry-After"]
    shown = cluster.command("status")
    assert shown.returncode == 1
    assert "Start another, or lower --rf" in shown.stdout
    cluster.start("b")
    alone.send("t", {"n": 1})
    assert alone.sql("SELECT n FROM t") == [(1,)]


@pytest.mark.parametrize(("rf", "copied"), [(1, 0), (3, 20)])
def test_other_numbers_of_copies(cluster, rf, copied):
    a, b, c = cluster.start("abc", "--rf", str(rf))
    a.send("t", *numbered(0, 10))
    assert b.metric("copied_rows") + c.metric("copied_rows") == copied
    a.kill()
    b.kill()
    assert c.request("/v1/sql", TOTALS).status == (503 if rf == 1 else 200)
    assert c.request("/v1/sql?reads=available", "FROM t").body.count(b'"n"') == copied / 2


def test_copies_go_to_another_zone_while_there_is_one(cluster):
    a, b = cluster.start("ab", "--zone", "east")
    (c,) = cluster.start("c", "--zone", "west")
    for i in range(20):
        a.send("t", {"n": i}, X_Scope_OrgID=f"t{i}")
    assert (b.metric("copied_rows"), c.metric("copied_rows")) == (0, 20)
    c.kill()
    a.send("t", {"n": 20})
    a.kill()
    cluster.launch("c", "--zone", "west")
    assert b.sql(TOTALS) == [(21, 21)]


@on_shared_catalogs
def test_a_retry_through_another_node_is_stored_once(cluster):
    servers, sender = cluster.start("abc"), Sender()
    for server in servers:
        sender.send(server)
    for server in servers:
        sender.retry_all(server)
        sender.judge(server)
    assert servers[0].sql("SELECT total_rows FROM freshness() WHERE dataset = 'main.t'") == [(9,)]
    assert servers[0].stop() == 0
    for server in servers[1:]:
        sender.judge(server)
        sender.retry_all(server)
    assert [server.stop() for server in servers[1:]] == [0, 0]
    fresh = cluster.start("de")
    sender.retry_all(fresh[0])
    assert fresh[0].metric("hot_rows") == 0
    sender.judge(fresh[1])
    assert fresh[0].sql("SELECT total_rows FROM freshness() WHERE dataset = 'main.t'") == [(9,)]


def test_a_retry_that_is_drained_first_keeps_the_time_of_the_first_try(cluster):
    a, *others = cluster.start("abc")
    a.send("t?key=k", {"k": 1}, Idempotency_Key="upsert")
    a.send("t", {"k": 1, "_deleted": True})
    unaware = min(others, key=lambda server: server.metric("copied_rows"))
    unaware.send("t", {"k": 1}, Idempotency_Key="upsert")
    before = a.sql("FROM t ORDER BY _received")
    assert unaware.stop() == 0
    assert a.sql("SELECT count(rowid) FROM t") == [(1,)]
    assert a.sql("FROM t ORDER BY _received") == before
    assert a.sql("FROM t_latest") == []


def test_absence_is_known_only_when_every_node_vouches_for_it(cluster):
    a, b, c = cluster.start("abc", cluster_lease="6s")
    a.send("t", {"n": 0})
    ((sent,),) = a.sql("SELECT _received FROM t")
    since = f"FROM absent('t', TIMESTAMPTZ '{sent}' + INTERVAL 1 microsecond, now())"
    wait_until(lambda: b.sql(since) == [(True,)])
    a.kill()
    assert b.sql(since) == [(None,)]
    assert b.sql(f"FROM absent('t', '{sent}', now())") == [(False,)]
    cluster.await_state(a, "taken over")
    wait_until(lambda: c.sql(since) == [(True,)])


def test_status(cluster):
    assert cluster.command("status").returncode != 0
    a, b = cluster.start("ab", "--zone", "east", cluster_lease="10s")
    a.send("t", *numbered(0, 100))
    shown = cluster.command("status")
    assert shown.returncode == 0
    for word in (a.node, b.http, "east", "running", "watermark", "lag_seconds", "undrained"):
        assert word in shown.stdout
    own, other = (cluster.status()[server.node] for server in (a, b))
    assert (own["undrained_rows"], own["batches_short_of_copies"], own["rf"]) == (100, 0, 2)
    assert own["undrained_bytes"] == other["copy_bytes"] > 400
    assert own["lag_seconds"] > other["lag_seconds"] == other["undrained_bytes"] == 0
    assert own["drained_through"] < own["watermark"]
    a.kill()
    assert cluster.command("status").returncode == 1
    own = cluster.status()[a.node]
    assert (own["state"], own["undrained_rows"]) == ("missing", 100)
    assert (own["batches_short_of_copies"], own["watermark"]) == (1, None)


def test_only_one_node_does_upkeep(cluster):
    idle = cluster.launch("a", upkeep_enabled=False, drain_window="10ms")
    keepers = cluster.start("bc", upkeep_interval="100ms", drain_window="10ms")
    while sum(len(server.events("upkeep", step="merge")) for server in keepers) < 3:
        idle.send("t", {"n": 0})
        cluster.await_drain()
    assert [bool(server.events("upkeep")) for server in (idle, *keepers)] == [False, True, False]


def test_a_batch_that_outgrows_its_request_gets_its_copy(cluster):
    a, b = cluster.start("ab", limits_request_size="1MiB")
    assert a.request("/v1/streams/t", '{"n": 1}\n' * 120_000).status == 413
    a.send("t?key=n", *[{"n": n % 10} for n in range(100_000)])
    assert cluster.status()[b.node]["copy_bytes"] > 2**20
    a.kill()
    assert b.sql(TOTALS) == [(100_000, 10)]


def test_a_node_holds_copies_of_larger_requests_than_it_takes(cluster):
    a = cluster.launch("a")
    (b,) = cluster.start("b", limits_request_size="64KiB")
    a.send("t", {"text": "x" * 8_000_000})
    assert b.metric("copied_rows") == 1


def test_a_server_moves_into_a_cluster_and_out_again(cluster):
    def alone():
        return Server(cluster.lake_arguments, cluster.folder / "a", drain_window="1h")

    sender = Sender()
    with alone() as server:
        sender.send(server)
    a, b = cluster.start("ab")
    sender.retry_all(b)
    sender.send(a)
    sender.judge(b)
    a.kill()
    with pytest.raises(ServerError, match="Start it with --cluster"):
        alone()
    cluster.await_state(a, "taken over")
    with alone() as server:
        wait_until(lambda: server.metric("ready"))
        sender.retry_all(server)
        sender.send(server)
        assert server.sql("SELECT max(_received) <= now() FROM t") == [(True,)]
        sender.judge(b)
        assert server.stop() == 0
    sender.judge(b)


@pytest.mark.parametrize(
    ("options", "settings", "complaint"),
    [
        (["--rf", "2"], {}, "--rf needs --cluster"),
        (["--cluster", "--rf", "0"], {}, "--rf must be a whole number from 1 to 9"),
        (["--cluster"], {"cluster_lease": "1ms"}, "LOCHAN_CLUSTER_LEASE must be from 1s to 10m"),
        (["--cluster", "--advertise", "127.0.0.1:0"], {}, "Peers cannot reach 127.0.0.1:0"),
        (["--cluster", "--advertise", "0.0.0.0:4318"], {}, "Peers cannot reach 0.0.0.0:4318"),
    ],
)
def test_wrong_settings(tmp_path, options, settings, complaint):
    with pytest.raises(ServerError, match=complaint):
        Server([tmp_path / "lake", *options], tmp_path / "state", **settings)
    assert list(tmp_path.iterdir()) == []


def test_a_catalog_for_one_process_is_refused(tmp_path):
    with pytest.raises(ServerError, match="A cluster needs another catalog"):
        Server([f"duckdb:{tmp_path}/catalog", "--cluster"], tmp_path / "state")


def test_nodes_that_start_at_once_make_one_lake(cluster):
    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(cluster.launch, "abc"))
        cluster.await_health()
        list(pool.map(lambda i: servers[i % 3].send("t", {"n": i, f"f{i}": i}), range(9)))
    assert servers[0].sql(TOTALS) == [(9, 9)]


@on_shared_catalogs
def test_a_node_outlasts_peers_that_keep_adding_fields(cluster):
    servers, fields = cluster.start("abc"), 150
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda i: servers[i % 3].send("t", {"n": i, f"f{i}": i}), range(fields)))
    assert servers[0].sql(TOTALS) == [(fields, fields)]
    assert servers[1].sql(r"SELECT sum(COLUMNS('^f\d+$') - n) FROM t") == [(0,) * fields]
