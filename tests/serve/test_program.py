"""Starting, configuring and stopping `lochan serve`, and its upkeep."""

import subprocess
import time

import pytest

from tests.support.damage import flip_a_bit, on_sqlite
from tests.support.streams import await_drain, numbered
from tools.dev.server import Server, ServerError, wait_until
from tools.dev.workspace import PROGRAM


def attempt(folder, *arguments):
    ports = ["--http", "0"] * ("--http" not in arguments) + ["--grpc", "0"] * (
        "--grpc" not in arguments
    )
    command = [PROGRAM, "serve", *arguments, *ports]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    ("arguments", "config", "words"),
    [
        ([], "", "--state"),
        (["--state", "s", "--http", "0.0.0.0:0"], "", "--http must be on loopback"),
        (["--state", "s", "--grpc", "example.com:1"], "", "--grpc must be on loopback"),
        (["--state", "s", "--http", "localhost"], "", "HOST:PORT"),
        ([], "\n[drain]\nwindow = 5", "line 3: drain.window must be a time"),
        ([], "[drain]\nwindoww = '5s'", "line 2: drain.windoww is not a setting"),
        ([], "[datasets.t]\nretention = 1.5", "must be in quotes"),
        (["--state", "s"], "limits.request_size = '1e2'", "limits.request_size must be"),
        (["--state", "s"], "limits.request_size = '64MB'", "drain.memory must be at least"),
        ([], "state = ", "lochan.toml, line 1"),
        (["--config", "none.toml"], None, "no file none.toml"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_made(tmp_path, arguments, config, words):
    (tmp_path / "lochan.toml").write_text(config or "")
    file = [] if config is None else ["--config", "lochan.toml"]
    done = attempt(tmp_path, "lake", *arguments, *file)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["lochan.toml"]


def test_a_password_is_not_logged(tmp_path):
    done = attempt(tmp_path, f"postgres:host={tmp_path} password=hunter2", "--state", "s")
    assert done.returncode == 1
    assert "hunter2" not in done.stderr


@on_sqlite
def test_a_folder_and_a_port_are_one_servers(serve, tmp_path):
    server = serve()
    with pytest.raises(ServerError, match="Another server is using"):
        serve()
    for option, address in [("--http", server.http), ("--grpc", server.grpc)]:
        done = attempt(tmp_path, "other", "--state", "other-state", option, address)
        assert (done.returncode, f"Cannot listen on {address}" in done.stderr) == (1, True)


@on_sqlite
def test_a_variable_comes_before_the_file(serve, tmp_path):
    (config := tmp_path / "lochan.toml").write_bytes(
        b"\xef\xbb\xbf[limits]\r\nrequest_size = '1 KB'\r\n[drain]\r\nwindow = '1 day'\r\n"
        b"[datasets.shop.Users]\r\nkey = ['id']\r\n"
    )
    server = serve(config=config, drain_window="10ms")
    assert server.request("/v1/streams/t", " " * 1001).status == 413
    server.send("shop.users", {"id": 1}, {"id": 1})
    await_drain(server)
    assert server.sql("SELECT id FROM shop.users_latest") == [(1,)]


@on_sqlite
def test_a_damaged_log_is_reported_and_can_be_salvaged(serve, lake, tmp_path):
    server = serve()
    for n in range(3):
        server.send("t", {"n": n, "text": f"row {n}"})
    server.kill()
    (segment,) = (tmp_path / "state").iterdir()
    flip_a_bit(segment, segment.read_bytes().index(b"row 1"))
    with pytest.raises(ServerError, match=r"is damaged at byte.*--salvage"):
        serve()
    assert attempt(tmp_path, lake.catalog, "--state", "state", "--salvage").returncode == 0
    server = serve()
    assert server.sql("SELECT n FROM t ORDER BY n") == [(0,), (2,)]
    assert "is damaged" in server.sql("SELECT reason FROM lochan_stream_losses('lake')")[0][0]


def test_it_keeps_the_lake_in_shape(serve, lake, tmp_path):
    (config := tmp_path / "lochan.toml").write_text(
        "[datasets.t]\nretention = '1h'\n[datasets.users]\nkey = 'id'\nretention = '1ms'"
    )
    server = serve(
        config=config, drain_window="10ms", upkeep_interval="300ms", upkeep_expire_after="1ms"
    )
    server.sql("CALL lake.set_option('delete_older_than', '1 second')")
    server.sql("CREATE TABLE mine (n INT); INSERT INTO mine VALUES (1)")
    for n in range(4):
        old = [{"n": -1, "time": time.time() - age} for age in (3700, 500_000)]
        server.send("t", *numbered(10 * n, 10 * n + 10), *old[: 2 * (n == 0)])
        server.send("users", {"id": 1, "n": n, "rowid": 7}, {"id": 2, "_deleted": True})
        await_drain(server)

    def is_in_shape():
        # Two if the day has just changed, and one with a deleted row, which is not merged.
        return (
            server.sql("SELECT count(*) <= 3 FROM lake.list_files('t')") == [(True,)]
            and server.sql("SELECT count(*) FROM lake.list_files('mine')") == [(1,)]
            and server.sql("SELECT count(*) FROM lake.snapshots()") == [(1,)]
            and server.sql("SELECT count(*), min(n) FROM t") == [(40, 0)]
            and server.sql("SELECT id, n FROM users ORDER BY id") == [(1, 3), (2, None)]
        )

    wait_until(is_in_shape)
    server.await_event("upkeep", step="clean up")
    assert server.sql("FROM lochan_verify('lake', deep => true)") == []
    assert server.stop() == 0


def test_the_program_reads_a_served_folder(tmp_path):
    with Server([tmp_path / "lake"], tmp_path / "state") as server:
        server.send("t", {"n": 7})
        command = [PROGRAM, "sql", tmp_path / "lake", "SELECT n FROM t", "-f", "csv"]
        assert subprocess.check_output(command, text=True) == "n\n7\n"
