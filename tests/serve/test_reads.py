"""A query sees the lake and the hot rows as one table, or says what it cannot see."""

import shutil
import threading

import duckdb
import pytest

from tests.support.damage import on_sqlite
from tests.support.streams import await_drain, numbered, on_shared_catalogs
from tools.dev import hosts
from tools.dev.server import ServerError, wait_until

TOTALS = "SELECT count(*), count(DISTINCT n), min(n), max(n) FROM t"


def with_drained_and_hot_rows(serve, **settings):
    server = serve()
    server.send("t", *numbered(0, 3000))
    assert server.stop() == 0
    server = serve(**settings)
    server.send("t", *numbered(3000, 6000), X_Scope_OrgID="acme")
    return server


@on_shared_catalogs
def test_one_attach_reads_both(serve, attach):
    server, run = with_drained_and_hot_rows(serve), attach()
    assert run(TOTALS) == [["6000", "6000", "0", "5999"]]
    assert run("SELECT count(*) FROM t") == [["6000"]]
    assert run("SELECT max(n) FROM t") == [["5999"]]
    assert run("SELECT n FROM t WHERE n > 5998") == [["5999"]]
    assert run("SELECT n FROM t ORDER BY n DESC LIMIT 1") == [["5999"]]
    assert run("SELECT count(*) FROM t WHERE _tenant = 'acme'") == [["3000"]]
    assert run("SELECT count(*) FROM t a JOIN t b ON a.n = b.n + 3000") == [["3000"]]
    assert run("SELECT count(rowid), count(filename) FROM t") == [["3000", "3000"]]
    run("PREPARE counting AS SELECT count(*) FROM t")
    server.send("t", {"n": -1})
    assert run("EXECUTE counting") == [["6001"]]
    [[latest]] = run("FROM lake.current_snapshot()")
    assert run(f"SELECT count(*) FROM t AT (VERSION => {latest})") == [["3000"]]
    assert run("SET lochan_stream_reads = 'drained'; SELECT count(*) FROM t") == [["3000"]]
    assert server.metric("pins") == 0


@on_shared_catalogs
def test_no_gap_and_no_double_beside_drains(serve, attach):
    server = serve(drain_window="10ms", upkeep_interval="200ms")
    server.send("t", {"n": 0})
    run, acknowledged = attach(), [1]

    def send():
        while len(server.events("drained")) < 15:
            server.send("t", *numbered(acknowledged[0], acknowledged[0] + 3))
            acknowledged[0] += 3

    sender = threading.Thread(target=send)
    sender.start()
    while sender.is_alive():
        for ask in (run, server.sql):
            before = acknowledged[0]
            count, distinct, least, most = map(int, ask(TOTALS)[0])
            assert (count, least, most) == (distinct, 0, count - 1)
            assert before <= count <= int(ask("SELECT count(*) FROM t")[0][0])
    sender.join()
    assert not server.events("task_failed")


@on_sqlite
def test_a_transaction_keeps_its_rows_or_is_told_that_it_is_too_old(serve, attach, tmp_path):
    server = serve(drain_window="1s", drain_grace="1ms")
    server.send("t", {"n": 0})
    pinning, idle = attach(), attach()
    assert pinning("BEGIN; SELECT sum(n) FROM t") == [["0"]]
    idle("BEGIN; FROM lake.current_snapshot()")
    server.send("t", {"n": 1})
    await_drain(server)
    wait_until(lambda: len(list((tmp_path / "state").iterdir())) > 1)
    assert pinning("SELECT count(n) FROM t") == [["1"]]
    pinning("COMMIT")
    wait_until(lambda: len(list((tmp_path / "state").iterdir())) == 1)
    with pytest.raises(duckdb.TransactionException, match="drained after this transaction began"):
        idle("SELECT count(*) FROM t")
    assert idle("ROLLBACK; SELECT count(n) FROM t") == [["2"]]


@on_shared_catalogs
def test_a_missing_node_never_looks_like_no_rows(serve, attach):
    server, run = with_drained_and_hot_rows(serve), attach()
    server.kill()
    missing = f"main.t for tenant 'default' or any other that arrived at node {server.node} since"
    for query in ("SELECT count(*) FROM t", "FROM t WHERE n > 9999", "SELECT max(n) FROM t"):
        with pytest.raises(duckdb.IOException, match=missing):
            run(query)
    [[watermark, note]] = run("SELECT watermark, missing FROM freshness() WHERE dataset = 'main.t'")
    assert missing in note
    assert run(f"SELECT count(*) FROM t WHERE _received < '{watermark}'") == [["3000"]]
    assert run(f"FROM absent('t', '{watermark}', now())") == [[None]]
    assert run("FROM absent('t', '2000-01-01', now())") == [["false"]]
    run("CALL enable_logging(level = 'warning'); SET lochan_stream_reads = 'available'")
    assert run("SELECT count(*) FROM t") == [["3000"]]
    assert any(missing in message for (message,) in run("SELECT message FROM duckdb_logs"))
    serve()
    assert run("RESET lochan_stream_reads; SELECT count(*) FROM t") == [["6000"]]


def test_a_lost_state_folder_must_be_declared(serve):
    lost = with_drained_and_hot_rows(serve)
    lost.kill()
    server = serve("another")
    assert server.request("/v1/sql", "FROM t").status == 503
    partial = server.request("/v1/sql?reads=available", "SELECT count(*) AS n FROM t")
    assert partial.json() == [{"n": 3000}]
    assert lost.node in partial.headers["Lochan-Incomplete"]
    assert dict(server.sql("SELECT node, state FROM lochan_stream_nodes('lake')")) == {
        lost.node: "missing",
        server.node: "running",
    }
    with pytest.raises(ServerError, match="is running"):
        server.sql(f"CALL lochan_declare_loss('lake', '{server.node}')")
    server.sql(f"CALL lochan_declare_loss('lake', '{lost.node}', reason => 'fire')")
    assert server.sql("SELECT count(*) FROM t") == [(3000,)]
    ((since, until, reason),) = server.sql(
        "SELECT * EXCLUDE node FROM lochan_stream_losses('lake')"
    )
    assert reason == "fire"
    assert server.sql(f"FROM absent('t', '{since}', '{until}')") == [(None,)]


@on_sqlite
def test_freshness_and_absence(serve):
    server = with_drained_and_hot_rows(serve)
    server.send("t", {"n": 0, "time": "2020-01-01"})
    counts = "tenant, total_rows, hot_rows, late_rows, drained_through <= last_arrival, missing"
    assert server.sql(f"SELECT {counts} FROM freshness() WHERE dataset = 'main.t'") == [
        ("acme", 3000, 3000, 0, True, None),
        ("default", 3001, 1, 1, True, None),
    ]
    ((last,),) = server.sql("SELECT max(last_arrival) FROM lochan_freshness('lake')")
    since = f"TIMESTAMPTZ '{last}'"
    answers = {
        f"{since}, now()": False,
        f"{since}, now(), tenant => 'acme'": True,
        f"{since}, now(), tenant => 'o''brien'": True,
        f"{since} + INTERVAL 1 microsecond, now()": True,
        f"{since} + INTERVAL 1 microsecond, now() + INTERVAL 1 hour": None,
    }
    for arguments, answer in answers.items():
        assert server.sql(f"FROM absent('t', {arguments})") == [(answer,)], arguments


@on_sqlite
def test_only_drained_rows_can_be_changed(serve):
    server = with_drained_and_hot_rows(serve)
    for change in (
        "DELETE FROM t",
        "UPDATE t SET n = 0 WHERE n % 4000 = 1",
        "MERGE INTO t USING (SELECT 4000 AS n) s USING (n) WHEN MATCHED THEN DELETE",
    ):
        with pytest.raises(ServerError, match=r"409 .*not yet drained"):
            server.sql(change)
    assert server.sql("DELETE FROM t WHERE n % 7000 < 10") == [(10,)]
    assert server.sql(TOTALS) == [(5990, 5990, 10, 5999)]


@on_sqlite
def test_a_backup_needs_no_server_and_a_plain_copy_is_not_served(serve, attach, tmp_path):
    with_drained_and_hot_rows(serve)
    attach()(f"CALL lochan_backup('lake', '{tmp_path}/backup')")
    for file in tmp_path.glob("catalog.sqlite*"):
        shutil.copy(file, file.with_name(file.name.replace("catalog", "copy")))
    with hosts.connect_lochan() as connection:
        connection.execute(f"ATTACH 'ducklake:sqlite:{tmp_path}/backup/catalog.sqlite' AS backup")
        assert connection.execute("SELECT count(n) FROM backup.t").fetchall() == [(3000,)]
        connection.execute(f"ATTACH 'ducklake:sqlite:{tmp_path}/copy.sqlite' AS copy")
        with pytest.raises(duckdb.IOException, match="copied or moved"):
            connection.execute("FROM copy.t")


@on_sqlite
def test_a_drain_is_sorted_parquet_by_day(serve, attach, lake):
    server = serve()
    times = ["2024-01-02 03:00", "2024-01-01 02:00", "2024-01-02 01:00"]
    server.send("t", *({"time": time} for time in times))
    assert server.stop() == 0
    files = sorted((lake.data_path / "main/t").rglob("*.parquet"))
    assert [file.parent.name for file in files] == ["day=1", "day=2"]
    run = attach()
    assert run(f"SELECT time FROM '{files[1]}'") == [[times[2]], [times[0]]]
    assert run("SELECT count(*) FROM t") == [["3"]]
    assert run("FROM lochan_verify('lake', deep => true)") == []
