"""What the web page gets from the server, and `lochan ui`. tests/page drives it in a browser."""

import datetime
import getpass
import gzip
import io
import json
import os
import re
import socket
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import openpyxl
import pytest

from tests.support.page import lochan
from tools.dev.browser import Ui
from tools.dev.server import wait_until
from tools.dev.workspace import PROGRAM

CELLS = "application/vnd.lochan.cells"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def cells(server, sql):
    reply = server.request("/v1/sql", sql, Accept=CELLS)
    return [json.loads(line) for line in reply.body.splitlines()]


def test_the_page_is_whole_and_keeps_to_itself(server):
    assert server.request("/").headers["Location"] == "/ui/"
    page = server.request("/ui/table?name=x", Sec_Fetch_Site="cross-site")
    assert page.body == server.request("/ui/").body
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    paths = re.findall(r'(?:src|href)="(.*?)"', page.body.decode())
    assert {Path(path).suffix for path in paths} == {".css", ".js", ".svg"}
    for path in paths:
        plain, packed = server.request(path), server.request(path, Accept_Encoding="gzip, br")
        assert gzip.decompress(packed.body) == plain.body != page.body
    assert b"ag-grid-community" in server.request("/ui/licences.txt").body
    assert server.request("/ui/assets/../../../etc/passwd").status == 404
    assert server.request("/ui/", "").status == 405


def test_cells_are_text(server):
    assert cells(server, """SELECT 2 ** 70::HUGEINT > 0 AS a, 1.50 AS a, NULL, e'"\\n' AS b""") == [
        {
            "v": 1,
            "is_count": False,
            "columns": [
                {"name": "a", "type": "BOOLEAN", "numeric": False},
                {"name": "a", "type": "DECIMAL(3,2)", "numeric": True},
                {"name": "NULL", "type": "INTEGER", "numeric": True},
                {"name": "b", "type": "VARCHAR", "numeric": False},
            ],
        },
        ["true", "1.50", None, '"\n'],
        {"gaps": []},
    ]
    assert cells(server, "CREATE TEMP TABLE t AS FROM range(3)")[0]["is_count"]
    assert cells(server, "FROM range(0)")[1:] == [{"gaps": []}]
    assert cells(server, "FROM range(300000)")[-2:] == [["299999"], {"gaps": []}]


def test_cells_end_with_a_late_failure(server):
    *_, row, end = cells(server, "SELECT if(range < 2e6, range, error('far')) FROM range(3000000)")
    assert (len(row), end) == (1, {"code": "invalid", "message": "far"})


def test_a_workbook(server):
    sql = "SELECT '=1+1' AS a, 7 AS b, 2::BIGINT << 60 AS c, DATE '2025-01-31' AS d, [1] AS e"
    sheet = openpyxl.load_workbook(io.BytesIO(server.request("/v1/sql", sql, Accept=XLSX).body))
    assert [cell.value for cell in sheet.active[2]] == [
        *("=1+1", 7, str(2 << 60), datetime.datetime(2025, 1, 31), "[1]")
    ]
    assert sheet.active["A2"].data_type == "s"
    refusal = server.request("/v1/sql", "SELECT repeat('a', 40000)", Accept=XLSX)
    assert (refusal.status, "a cell holds" in refusal.json()["message"]) == (400, True)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 'é😀', ^oops",
        "SELECT 'é😀'; SELECT 'é' FROM ^oops",
        "SELECT 'é😀'; SELECT 'é' WHERE ^FROM",
        "SELECT 'é😀' +^",
        "SELECT\u00a0'é',\u2003^oops",
    ],
)
def test_an_error_has_its_position(server, sql):
    position = server.request("/v1/sql", sql.replace("^", "")).json()["position"]
    assert position == sql.index("^")


def test_behind_a_proxy_the_browser_s_word_counts_only_with_tokens(serve, lake):
    server = serve()
    proxied = {"Origin": "https://lake.example", "Sec_Fetch_Site": "same-origin"}
    assert server.request("/v1/sql", "SELECT 1", **proxied).status == 403
    server.stop()
    token = lochan("token", "create", lake.catalog, "ada", "--role=read")
    server = serve(token=token)
    assert server.request("/v1/sql", "SELECT 1", **proxied).status == 200
    proxied["Sec_Fetch_Site"] = "same-site"
    assert server.request("/v1/sql", "SELECT 1", **proxied).status == 403


def ask(ui, sql, path="/v1/sql", **headers):
    headers = {"Authorization": f"Bearer {ui.token}"} | headers
    request = urllib.request.Request(f"http://{ui.http}{path}", sql.encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return [tuple(row.values()) for row in json.load(reply)]
    except urllib.error.HTTPError as refusal:
        return refusal.status


@pytest.fixture
def folder(tmp_path):
    lochan("sql", tmp_path / "lake", "CREATE TABLE t AS SELECT 1 AS n")
    return tmp_path / "lake"


def test_ui_answers_its_key_alone_and_writes_nothing_by_itself(lake):
    lochan("sql", lake.catalog, "--data-path", lake.data_path, "CREATE TABLE t AS SELECT 1 AS n")
    token = lochan("token", "create", lake.catalog, "ada", "--role=admin")
    with Ui(lake.catalog) as ui:
        assert ui.http.startswith("127.0.0.1:")
        for other in ("", f"Bearer {token}"):
            assert ask(ui, "FROM t", Authorization=other) == 401
        assert ask(ui, "FROM t", Origin="http://elsewhere.example") == 403
        assert ask(ui, "FROM glob('*')") == 403
        assert ask(ui, "{}", "/v1/streams/t") == 404
        assert ask(ui, "INSERT INTO t VALUES (2)") == [(1,)]
        assert ask(ui, "SELECT author FROM snapshots()") == [(None,), (None,), (getpass.getuser(),)]
        assert ask(ui, "FROM lochan_stream_nodes('lake')") == []
        assert ask(ui, "SELECT name FROM lochan_create_token('lake', 'bo', roles => 'read')") == [
            ("bo",)
        ]
        assert ui.stop() == 0


def test_ui_read_only(folder):
    with Ui(folder, "--read-only") as ui:
        assert ask(ui, "SELECT can_read, can_write FROM lochan_rights('lake')") == [(True, False)]
        assert ask(ui, "DELETE FROM t") in (400, 403)
        assert ask(ui, "FROM t") == [(1,)]


def test_ui_keeps_its_key_off_the_browser_s_command_line(folder, tmp_path):
    opener = tmp_path / "opener"
    opener.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/partial; mv {tmp_path}/partial $0.got\n')
    opener.chmod(0o755)
    with Ui(folder, env=os.environ | {"BROWSER": str(opener)}) as ui:
        wait_until(opener.with_suffix(".got").exists)
        given = Path(opener.with_suffix(".got").read_text().strip())
        assert (ui.link in given.read_text(), given.stat().st_mode & 0o777) == (True, 0o600)
    assert not given.exists()


def test_ui_says_why_it_cannot_start(folder, tmp_path):
    def failure(*arguments):
        done = subprocess.run([PROGRAM, "ui", *arguments], capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr

    assert "lochan: There is no lake" in failure(tmp_path / "none")
    assert not (tmp_path / "none").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "with --port" in failure(folder, "--port", str(taken.getsockname()[1]))
