"""A lake that is published on a web server: a DuckDB catalog, and its files beside it."""

import contextlib
import functools
import http.server
import re
import threading
from http import HTTPStatus
from pathlib import Path

import duckdb
import pytest


class RangeHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        file = Path(self.translate_path(self.path))
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not wanted or not file.is_file():
            super().do_GET()
            return
        part = file.read_bytes()[int(wanted[1]) : int(wanted[2]) + 1]
        self.send_response(HTTPStatus.PARTIAL_CONTENT)
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(part)


@pytest.fixture
def site(run, tmp_path):
    """The URL of a folder that holds lake.ducklake, whose data path is under that URL."""
    handler = functools.partial(RangeHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        attach = f"ATTACH 'ducklake:{tmp_path}/lake.ducklake' AS lake"
        run(f"""
            {attach} (DATA_PATH '{url}/data/'); DETACH lake;
            {attach} (DATA_PATH '{tmp_path}/data/', OVERRIDE_DATA_PATH true);
            CREATE TABLE lake.t AS FROM range(1000);
            DELETE FROM lake.t WHERE range < 100;
            INSERT INTO lake.t VALUES (-1);
            DETACH lake""")
        yield url
        server.shutdown()


@pytest.mark.parametrize("prefix", ["", "duckdb:"])
def test_it_reads_with_its_history_and_refuses_writes(run, site, prefix):
    run(f"ATTACH 'ducklake:{prefix}{site}/lake.ducklake' AS lake")
    assert run("SELECT count(*), min(range) FROM lake.t") == [(901, -1)]
    assert run("SELECT sum(range) FROM lake.t AT (VERSION => 1)") == [(499500,)]
    with pytest.raises(duckdb.Error, match="read-only"):
        run("INSERT INTO lake.t VALUES (1)")


def test_a_signed_url_is_not_shown(run, site):
    run(f"ATTACH 'ducklake:{site}/lake.ducklake?signature=hunter2' AS lake")
    assert run("SELECT path FROM duckdb_databases() WHERE database_name = 'lake'") == [
        (f"{site}/lake.ducklake",)
    ]


def test_what_is_missing_is_named(run, site, tmp_path):
    with pytest.raises(duckdb.Error, match=r"typo\.ducklake.*does not exist"):
        run(f"ATTACH 'ducklake:{site}/typo.ducklake' AS lake")
    with pytest.raises(duckdb.Error, match="must be on a mounted drive"):
        run(f"ATTACH 'ducklake:sqlite:{site}/lake.sqlite' AS lake")
    run(f"ATTACH 'ducklake:{site}/lake.ducklake' AS lake")
    for file in tmp_path.rglob("*.parquet"):
        file.unlink()
    with pytest.raises(duckdb.Error, match=r"\.parquet.*(missing|404)"):
        run("FROM lake.t")
