"""Three processes on PostgreSQL and MinIO, under load from OpenTelemetry's own exporter."""

import contextlib
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from tests.support.effort import quick_or_long
from tools.dev import installed, loopback, minio
from tools.dev.cluster import Cluster, paused
from tools.dev.server import ServerError, wait_until
from tools.dev.workspace import PROGRAM

pytestmark = pytest.mark.slow

ROUNDS = quick_or_long(1, 10)
SPANS_IN_BATCH = 20


class Load(contextlib.AbstractContextManager):
    """The sender, and its journal."""

    def __init__(self, addresses):
        command = [installed.python(), "-I", Path(__file__).with_name("otlp_sender.py"), *addresses]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"no_proxy": "127.0.0.1"},
        )
        self.acknowledged = []
        self._reader = threading.Thread(
            target=lambda: self.acknowledged.extend(map(int, self._process.stdout))
        )
        self._reader.start()

    def __exit__(self, *_):
        self._process.stdin.close()
        assert self._process.wait() == 0
        self._reader.join()
        self._process.stdout.close()

    def await_batches(self, count=150):
        wanted = len(self.acknowledged) + count
        wait_until(lambda: len(self.acknowledged) >= wanted)

    def judge(self, server):
        acknowledged = set(self.acknowledged)
        found = server.sql(
            "SELECT name::INT AS batch, count(*), count(DISTINCT span_id) FROM otel.traces"
            " GROUP BY name"
        )
        assert {tuple(counts) for _, *counts in found} == {(SPANS_IN_BATCH, SPANS_IN_BATCH)}
        assert acknowledged <= {batch for batch, *_ in found}


class Site:
    """The cluster on its store, with a port for each node that outlasts the node's runs."""

    def __init__(self, cluster, store):
        self.cluster, self.store = cluster, store
        self.addresses = {name: f"127.0.0.1:{loopback.free_port()}" for name in "abc"}

    def start(self, names):
        for name in names:
            self.cluster.launch(name, grpc=self.addresses[name])
        self.cluster.await_health()

    def owner(self):
        """The node that does the next three drains, and the others."""

        def drains(name):
            return len(self.cluster[name].events("drained"))

        before = {name: drains(name) for name in "abc"}
        wait_until(lambda: any(drains(name) >= before[name] + 3 for name in "abc"))
        return sorted("abc", key=lambda name: before[name] - drains(name))


@pytest.fixture
def site(postgres_database, tmp_path):
    lake = [f"postgres:{postgres_database}", "--data-path", f"s3://{minio.BUCKET}/lake"]
    env = {"HOME": str(tmp_path), "http_proxy": ""}
    with minio.server() as store, Cluster(lake, tmp_path, env=env, drain_window="1s") as cluster:
        sql = store.secret_sql().replace("SECRET store", "PERSISTENT SECRET store")
        command = [PROGRAM, "sql", *lake, f"{sql}; CREATE SCHEMA mine"]
        subprocess.run(command, env=os.environ | env, check=True)
        site = Site(cluster, store)
        site.start("abc")
        yield site


@pytest.fixture
def load(site, record_property):
    """In the end the lake alone has all that was acknowledged."""
    with Load(site.addresses.values()) as load:
        load.await_batches()
        yield load
        load.await_batches()
    site.cluster.await_drain()
    server = site.cluster.running()[0]
    load.judge(server)
    assert server.sql("SELECT DISTINCT filename[:5] FROM otel.traces") == [("s3://",)]
    assert server.sql("FROM lochan_verify('lake', deep => true)") == []
    assert server.sql("FROM lochan_stream_losses('lake')") == []
    record_property("real cluster: acknowledged batches", len(load.acknowledged))


def test_the_owner_is_killed_and_its_disk_wiped(site, load, record_property):
    for _ in range(ROUNDS):
        name, survivor, _ = site.owner()
        owner = site.cluster[name]
        wait_until(lambda owner=owner: owner.metric("hot_rows") and owner.metric("copied_rows"))
        owner.kill()
        shutil.rmtree(site.cluster.folder / name)
        load.judge(site.cluster[survivor])
        load.await_batches()
        site.start(name)
        load.judge(site.cluster[name])
        site.cluster.await_state(owner, "taken over")
        load.judge(site.cluster[survivor])
    record_property("real cluster: owners wiped", ROUNDS)


def test_a_node_is_paused_past_its_lease_and_woken(site, load, record_property):
    for _ in range(ROUNDS):
        sleeper, other, _ = (site.cluster[name] for name in site.owner())
        runs = len(sleeper.events("listening"))
        with paused(sleeper):
            load.judge(other)
            site.cluster.await_state(sleeper, "taken over")
            load.await_batches()
        load.judge(other)
        sleeper.await_event("listening", incarnation=runs + 1)
        site.cluster.await_health()
        load.await_batches()
        load.judge(sleeper)
    record_property("real cluster: pauses past the lease", ROUNDS)


def test_two_of_three_are_killed_and_reads_fail_rather_than_shrink(site, load, record_property):
    for _ in range(ROUNDS):
        *dead, survivor = site.owner()
        for name in dead:
            site.cluster[name].kill()
        for state in (None, "fenced"):
            for name in dead if state else []:
                site.cluster.await_state(site.cluster[name], state)
            with pytest.raises(ServerError, match=r"503 .*Rows of otel\.traces .* may be missing"):
                load.judge(site.cluster[survivor])
        for name in dead:
            site.start(name)
            load.judge(site.cluster[survivor])
        load.await_batches()
    record_property("real cluster: kills of two", ROUNDS)


def test_a_rolling_restart_fails_no_sender_and_no_reader(site, load, record_property):
    for name, other in zip("abc" * ROUNDS, "bca" * ROUNDS, strict=True):
        leaver = site.cluster[name]
        leaver.process.terminate()
        while leaver.process.poll() is None:
            load.judge(site.cluster[other])
        assert leaver.stop() == 0
        load.await_batches(50)
        site.start(name)
        load.judge(site.cluster[name])
    record_property("real cluster: planned restarts", 3 * ROUNDS)


def test_ingest_goes_on_while_the_store_is_down(site, load):
    with loopback.paused(site.store.process_id):
        load.await_batches(600)
        assert (
            sum(server.metric("hot_rows") for server in site.cluster.running())
            > 300 * SPANS_IN_BATCH
        )
        a, b = site.cluster["a"], site.cluster["b"]
        # Their drains wait for the store by now.
        with paused(b):
            site.cluster.await_state(b, "fenced")
        b.await_event("listening", incarnation=2)
        a.kill()
        load.await_batches()
    site.cluster.await_state(a, "taken over")
