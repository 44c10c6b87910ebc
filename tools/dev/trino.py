"""A real Trino on loopback, whose catalog `lake` is an Iceberg REST catalog."""

import contextlib
import http.client
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tools.dev import loopback
from tools.dev.workspace import conda_env


class TrinoError(Exception):
    """A statement failed in Trino."""


@dataclass(frozen=True)
class Trino:
    port: int
    table: str  # One with rows and a column `id`.

    def sql(self, sql: str) -> list[tuple[Any, ...]]:
        page = self._request("POST", "/v1/statement", sql)
        rows: list[tuple[Any, ...]] = []
        while True:
            rows += map(tuple, page.get("data", []))
            if "error" in page:
                raise TrinoError(json.dumps(page["error"])[:6000])
            if "nextUri" not in page:
                return rows
            page = self._request("GET", urlsplit(page["nextUri"]).path)

    def is_ready(self) -> bool:
        """Its node offers the catalog only some seconds after it has started."""
        try:
            return bool(self.sql(f"SELECT max(id) FROM {self.table}"))
        except (OSError, ValueError, TrinoError):
            return False

    def _request(self, method: str, path: str, body: str | None = None) -> Any:
        headers = {"User": "test", "Catalog": "lake", "Schema": "main", "Time-Zone": "UTC"}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            named = {f"X-Trino-{name}": value for name, value in headers.items()}
            connection.request(method, path, body and body.encode(), named)
            return json.load(connection.getresponse())


@contextlib.contextmanager
def server(folder: Path, uri: str, token: str, table: str) -> Iterator[Trino]:
    prefix = conda_env("trino")
    home, trino = prefix / "opt/trino-server", Trino(loopback.free_port(), table)
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    (folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
    (folder / "etc/catalog/lake.properties").write_text(
        "connector.name=iceberg\n"
        "iceberg.catalog.type=rest\n"
        f"iceberg.rest-catalog.uri={uri}\n"
        "iceberg.remove_orphan_files.min-retention=0s\n"
        "iceberg.rest-catalog.security=OAUTH2\n"
        f"iceberg.rest-catalog.oauth2.token={token}\n"
    )
    (folder / "etc/config.properties").write_text(
        "node.environment=test\n"
        "node.bind-ip=127.0.0.1\n"
        "node.internal-address=127.0.0.1\n"
        f"http-server.http.port={trino.port}\n"
        f"discovery.uri=http://127.0.0.1:{trino.port}\n"
    )
    command = [
        str(prefix / "bin/java"),
        "-Xmx2G",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{home}/lib/*",
    ]
    command += ["-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
    command += ["-Dfile.encoding=UTF-8", "io.trino.server.TrinoServer"]
    with loopback.throwaway_server(command, folder, {"HOME": str(folder)}, trino.is_ready):
        yield trino
