"""The catalog or the object store fails under a running server."""

import dataclasses
import os
import subprocess

import pytest

from tests.support.relay import Relay
from tests.support.streams import Sender, await_drain
from tools.dev import minio
from tools.dev.server import Server, wait_until
from tools.dev.workspace import PROGRAM


@pytest.fixture
def relay(postgres_database):
    with Relay(postgres_database) as relay:
        yield relay


@pytest.fixture
def start(relay, tmp_path):
    lake = [f"postgres:{relay.database}", "--data-path", tmp_path / "data"]
    return lambda window: Server(
        lake, tmp_path / "state", drain_window=window, catalog_timeout="1s"
    )


def cut_off(relay):
    relay.refusing = True
    relay.drop_connections()


def test_rows_are_taken_while_the_catalog_is_down(relay, start):
    sender = Sender()
    with start("50ms") as server:
        sender.send(server)
        cut_off(relay)
        assert [sender.send(server), sender.send(server, newcomer=1)] == [200, 200]
        assert Sender("unheard_of").send(server) == 503
        server.await_event("task_failed", task="drain")
        assert server.request("/readyz").status == 200
        assert server.request("/v1/sql", "FROM t").status == 503
        relay.refusing = False
        await_drain(server)
        sender.judge(server)
        assert server.sql("SELECT sum(newcomer) FROM t") == [(Sender.ROWS,)]


def test_a_stop_without_the_catalog_leaves_the_rows_for_the_next_start(relay, start):
    sender = Sender()
    with start("1h") as server:
        sender.send(server)
        cut_off(relay)
        assert server.stop() == 1
        assert "stay in the state folder" in server.await_event("failed")["error"]
    relay.refusing = False
    with start("1h") as server:
        sender.judge(server)


@pytest.mark.parametrize("after_it_lands", [False, True])
@pytest.mark.parametrize("then_refuse", [False, True])
def test_a_drain_whose_reply_is_lost_lands_once(relay, start, after_it_lands, then_refuse):
    sender = Sender()
    with start("50ms") as server:
        sender.send(server)
        await_drain(server)
        relay.break_next_commit(after_it_lands=after_it_lands, then_refuse=then_refuse)
        sender.send(server)
        wait_until(lambda: relay.faults == 1)
        if then_refuse:
            server.await_event("task_failed", task="drain")
            relay.refusing = False
        sender.judge(server)
        await_drain(server)
        sender.judge(server)
        assert server.sql("FROM lochan_verify('lake', deep => true)") == []


def test_drains_wait_for_a_store(tmp_path):
    lake = [f"sqlite:{tmp_path}/catalog.sqlite", "--data-path", f"s3://{minio.BUCKET}/lake"]
    env, sender = {"HOME": str(tmp_path), "http_proxy": ""}, Sender()
    with minio.server() as store:

        def start(secret):
            sql = dataclasses.replace(store, secret=secret).secret_sql()
            sql = sql.replace("SECRET store", "PERSISTENT SECRET store")
            command = [PROGRAM, "sql", *lake, f"{sql}; CREATE SCHEMA IF NOT EXISTS mine"]
            subprocess.run(command, env=os.environ | env, check=True)
            command[-1:] = ["-fcsv", f"SELECT name FROM which_secret('{lake[2]}', 's3')"]
            assert subprocess.check_output(command, env=os.environ | env) == b"name\nstore\n"
            return Server(lake, tmp_path / "state", env=env, drain_window="50ms")

        with start("hunter2") as server:
            sender.send(server)
            server.await_event("task_failed", task="drain")
            sender.judge(server)
            assert "hunter2" not in "".join(server.lines)
        with start(store.secret) as server:
            await_drain(server)
            sender.judge(server)
            assert server.sql("SELECT DISTINCT filename[:5] FROM t") == [("s3://",)]
