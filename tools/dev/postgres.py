"""A private PostgreSQL server for one run of the tests or benchmarks."""

import contextlib
import functools
import os
import pwd
import secrets
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.dev import loopback
from tools.dev.workspace import DevError, announce, conda_env

# PostgreSQL refuses to run as root, so there it runs as nobody.
IS_ROOT = os.geteuid() == 0


@contextlib.contextmanager
def server(*, synced: bool, max_connections: int = 100) -> Iterator[str]:
    """Runs a server on loopback, and yields a superuser's libpq string that names no database."""
    prefix = _prefix()
    announce("Starting PostgreSQL")
    # /var/tmp is open to every user and, unlike /tmp, is on a disk, where a sync is real.
    with tempfile.TemporaryDirectory(prefix="lochan-postgres-", dir="/var/tmp") as scratch:
        folder = Path(scratch)
        password = secrets.token_hex(16)
        (folder / "password").write_text(password)
        spawn: dict[str, Any] = {"cwd": folder, "env": {"LC_ALL": "C", "TZ": "UTC"}}
        if IS_ROOT:
            nobody = pwd.getpwnam("nobody")
            spawn |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

        _make_cluster(prefix, spawn)
        port = loopback.free_port()
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": port,
            "unix_socket_directories": "",
            "fsync": "on" if synced else "off",
            "max_connections": max_connections,
        }
        command = [f"{prefix}/bin/postgres", "-D", "data"]
        command += [f"--{key}={value}" for key, value in settings.items()]
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, **spawn)
        try:
            if not loopback.await_ready(process, lambda: _is_ready(prefix, port)):
                raise DevError(f"PostgreSQL did not start:\n{(folder / 'log').read_text()}")
            yield f"host=127.0.0.1 port={port} user=lochan password={password}"
        finally:
            process.send_signal(signal.SIGQUIT)  # Immediate shutdown: the data is thrown away.
            process.wait()


@contextlib.contextmanager
def database(server: str) -> Iterator[str]:
    """Makes an empty database on `server`, and yields its libpq string."""
    maintenance = f"{server} dbname=postgres"
    name = f"lake_{secrets.token_hex(8)}"
    psql(maintenance, f"CREATE DATABASE {name}")
    try:
        yield f"{server} dbname={name}"
    finally:
        psql(maintenance, f"DROP DATABASE {name} WITH (FORCE)")


def psql(database: str, sql: str) -> str:
    """Runs `sql`, and returns its rows, one a line."""
    # Other users can read a command line, so the password goes in the environment.
    address = dict(pair.split("=") for pair in database.split())
    password = address.pop("password")
    target = " ".join(map("=".join, address.items()))
    command = [f"{_prefix()}/bin/psql", "-XqAt", target, "-c", sql]
    return subprocess.check_output(command, env={"PGPASSWORD": password}, text=True).strip()


@functools.cache
def _prefix() -> Path:
    # No other user can read root's home folder.
    return conda_env("postgres", Path("/var/cache/lochan")) if IS_ROOT else conda_env("postgres")


def _make_cluster(prefix: Path, spawn: dict[str, Any]) -> None:
    options = ["--username=lochan", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
    initdb = subprocess.run(
        [prefix / "bin/initdb", *options, "--no-sync", "data"],
        capture_output=True,
        text=True,
        **spawn,
    )
    if initdb.returncode:
        raise DevError(f"initdb failed:\n{initdb.stderr}")


def _is_ready(prefix: Path, port: int) -> bool:
    return subprocess.call([prefix / "bin/pg_isready", "-q", "-h127.0.0.1", f"-p{port}"]) == 0
