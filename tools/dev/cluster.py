"""Servers that act as one, for tests and benchmarks."""

import contextlib
import json
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tools.dev import loopback
from tools.dev.server import Server, wait_until
from tools.dev.workspace import PROGRAM

# A dead node is soon taken over, and rows stay hot.
TEST_SETTINGS = {"cluster_lease": "3s", "drain_window": "1h"}


class Cluster(contextlib.ExitStack):
    """Each server is known by the name of its state folder. `settings` are as Server has them."""

    def __init__(
        self,
        lake_arguments: Sequence[str | Path],
        folder: Path,
        *,
        is_for_tests: bool = True,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.lake_arguments, self.folder = lake_arguments, folder
        self.settings: dict[str, Any] = (TEST_SETTINGS if is_for_tests else {}) | settings
        self.servers: dict[str, Server] = {}

    def __getitem__(self, name: str) -> Server:
        return self.servers[name]

    def launch(self, name: str, *options: str, **settings: Any) -> Server:
        arguments = [*self.lake_arguments, "--cluster", *options]
        server = Server(arguments, self.folder / name, **(self.settings | settings))
        self.servers[name] = self.enter_context(server)
        return server

    def start(self, names: Iterable[str], *options: str, **settings: Any) -> list[Server]:
        """Gives them once all that run take rows, and have reached each other."""
        started = [self.launch(name, *options, **settings) for name in names]
        self.await_health()
        return started

    def running(self) -> list[Server]:
        return [server for server in self.servers.values() if server.process.poll() is None]

    def await_health(self) -> None:
        def is_well(server: Server) -> bool:
            with contextlib.suppress(OSError):
                peers = server.metric("reachable_peers")
                return server.metric("ready") > 0 and peers == len(self.running()) - 1
            return False

        wait_until(lambda: all(map(is_well, self.running())))

    def await_drain(self) -> None:
        wait_until(
            lambda: not any(s.metric("hot_rows") + s.metric("copied_rows") for s in self.running())
        )

    def command(self, verb: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [PROGRAM, "cluster", verb, *self.lake_arguments, *arguments]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)

    def status(self) -> dict[str, dict[str, Any]]:
        """By node."""
        return {row["node"]: row for row in json.loads(self.command("status", "-fjson").stdout)}

    def await_state(self, server: Server, state: str) -> None:
        query = f"SELECT state FROM lochan_cluster_status('lake') WHERE node = '{server.node}'"
        asked = next(other for other in self.running() if other is not server)
        wait_until(lambda: asked.sql(query) == [(state,)])


def paused(server: Server) -> contextlib.AbstractContextManager[None]:
    return loopback.paused(server.process.pid)
