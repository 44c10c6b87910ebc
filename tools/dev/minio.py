"""A private S3-compatible server for one run of the tests."""

import contextlib
import http.client
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tools.dev import loopback
from tools.dev.workspace import conda_env

BUCKET = "lakes"


@dataclass(frozen=True)
class Store:
    endpoint: str
    key_id: str
    secret: str
    process_id: int = 0

    def secret_sql(self, kind: str = "s3") -> str:
        """Sends every request for that kind of URL to this server, with these keys."""
        return (
            f"CREATE OR REPLACE SECRET store (TYPE {kind}, ENDPOINT '{self.endpoint}', "
            f"KEY_ID '{self.key_id}', SECRET '{self.secret}', REGION 'us-east-1', "
            "URL_STYLE 'path', USE_SSL false)"
        )


@contextlib.contextmanager
def server() -> Iterator[Store]:
    """Runs a server on loopback that has one empty bucket, BUCKET."""
    program = str(conda_env("minio") / "bin/minio")
    with tempfile.TemporaryDirectory(prefix="lochan-minio-") as scratch:
        folder = Path(scratch)
        (folder / "data" / BUCKET).mkdir(parents=True)
        store = Store(f"127.0.0.1:{loopback.free_port()}", "lochan", secrets.token_hex(16))
        env = {
            "HOME": scratch,
            "MINIO_ROOT_USER": store.key_id,
            "MINIO_ROOT_PASSWORD": store.secret,
            "MINIO_BROWSER": "off",
            # Otherwise it asks its makers' site for a newer release.
            "MINIO_UPDATE": "off",
        }
        command = [program, "server", "--quiet", f"--address={store.endpoint}", "data"]
        with loopback.throwaway_server(command, folder, env, lambda: _is_ready(store)) as process:
            yield replace(store, process_id=process)


def _is_ready(store: Store) -> bool:
    try:
        with contextlib.closing(http.client.HTTPConnection(store.endpoint, timeout=5)) as probe:
            probe.request("GET", "/minio/health/cluster")
            return probe.getresponse().status == http.client.OK
    except OSError:
        return False
