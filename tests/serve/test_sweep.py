"""A real server meets a fault at each call to the disk: of recovery, append, drain and exit."""

import contextlib
import http.client
import itertools
import json
import shutil

import pytest

from tests.support.disk import FIRED, KILL, DiskFault, failing_at
from tests.support.effort import quick_or_long
from tests.support.streams import Sender
from tools.dev.server import Server, ServerError, wait_until

STRIDE = quick_or_long(23, 1)
FAULTS = {fault.name.lower(): fault for fault in DiskFault} | {"kill": KILL}


class Scene:
    """Each run starts from a lake with drained rows, and a log with rows that a kill left."""

    def __init__(self, folder):
        self._root, self._pristine = folder / "disk", folder / "pristine"
        self._data = self._root / "files"
        self._data.mkdir(parents=True)
        self._sender = Sender()
        for end in (Server.stop, Server.kill):
            with self._serve() as server:
                self._sender.send(server)
                end(server)
        shutil.copytree(self._root, self._pristine)

    def _serve(self, **settings):
        lake = [f"sqlite:{self._root}/catalog.sqlite", "--data-path", self._data / "data"]
        return Server(lake, self._data / "state", **settings)

    def run(self, call, fault, **planted):
        """Gives whether the fault fired."""
        for entry in self._root.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(self._pristine, self._root, dirs_exist_ok=True)
        sender = self._sender.copy()
        env = failing_at(call, fault, root=self._root, data=self._data, **planted)
        try:
            with self._serve(env=env, drain_window="150ms", drain_grace="1ms") as server:
                self._work(server, sender)
            log = "".join(server.lines)
        except ServerError as failure_to_start:
            log = str(failure_to_start)
            assert FIRED in log
        with self._serve() as server:
            sender.judge(server)
            sender.retry_all(server)
            assert server.stop() == 0
        with self._serve() as server:
            sender.judge(server)
            assert server.sql("FROM lochan_verify('lake', deep => true)") == []
        return FIRED in log

    @staticmethod
    def _work(server, sender):
        def has_drained_or_failed():
            return FIRED in "".join(server.lines) or server.metric("hot_rows") == 0

        with contextlib.suppress(OSError, http.client.HTTPException, json.JSONDecodeError):
            sender.send(server)
            sender.send(server, new_field=1)
            wait_until(has_drained_or_failed)
            sender.send(server)
        server.stop()


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_is_lost_or_doubled(tmp_path, fault, record_property):
    scene = Scene(tmp_path)
    calls = itertools.count(FAULTS[fault] * 5 % STRIDE, STRIDE)
    fired = sum(1 for _ in itertools.takewhile(lambda call: scene.run(call, FAULTS[fault]), calls))
    record_property("faults of a server's disk", fired)
    assert fired * STRIDE > 100


def test_a_disk_that_ignores_syncs_is_caught(tmp_path):
    with pytest.raises(AssertionError, match="an acknowledged batch is lost"):
        Scene(tmp_path).run(10**6, KILL, ignores_syncs=True)
