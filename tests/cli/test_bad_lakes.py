"""Each trouble gets one line with its cause and its remedy, and changes nothing."""

import ctypes
import os
import re
import socket

import pytest

CREATE = "CREATE TABLE t AS FROM range(100)"
READ = "SELECT sum(range) FROM t"
WRITES = ["INSERT INTO t VALUES (1)", "INSERT INTO t FROM range(100)", "DELETE FROM t"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def obey_permissions():
    """Makes a child of root's as bound by a file's mode as any other user."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override) != 0:
        raise OSError("cannot give up root's right to write anywhere")


def write_protect(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)


@pytest.fixture
def made(lochan, lake):
    lochan.ok("sql", lake.catalog, CREATE, "--data-path", "data")
    return lake


def test_an_unreachable_catalog(lochan, tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        catalog = f"postgres:host=127.0.0.1 port={refusing.getsockname()[1]} dbname=x"
        message = lochan.error("sql", catalog, CREATE, "--data-path", "data")
    assert re.search(r"Connection refused.*Check that the server is running", message)
    assert not any(tmp_path.iterdir())


def test_a_silent_catalog(lochan):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        catalog = f"postgres:host=127.0.0.1 port={silent.getsockname()[1]} dbname=x"
        message = lochan.error("sql", catalog, READ, "--catalog-timeout-ms", "200")
    assert re.search(r"Timed out after 200 ms.*--catalog-timeout-ms", message)


def test_a_wrong_password(lochan, postgres_database):
    message = lochan.error("sql", f"postgres:{postgres_database} password=hunter2", READ)
    assert re.search(r"password authentication failed.*Check", message)
    assert "hunter2" not in message


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
@pytest.mark.parametrize("sql", [READ, CREATE])
def test_a_file_that_is_no_database(lochan, tmp_path, kind, sql):
    lochan.write("notes", "Not a database at all.\n" * 1000)
    before = contents(tmp_path)
    message = lochan.error("sql", f"{kind}:notes", sql, "--data-path", "data")
    assert re.search(r"notes.*not a .*database.*Check the path", message)
    assert contents(tmp_path) == before


def test_a_database_that_holds_no_lake(lochan, lake, tmp_path):
    lake.in_catalog("CREATE TABLE accounts (n INT)")
    before = contents(tmp_path)
    for _ in range(2):
        assert "no lake in that catalog; check" in lochan.error("sql", lake.catalog, READ)
    assert contents(tmp_path) == before


def test_a_database_with_only_part_of_a_lake(lochan, lake, tmp_path):
    lake.in_catalog("CREATE TABLE ducklake_snapshot (n INT)")
    before = contents(tmp_path)
    message = lochan.error("sql", lake.catalog, CREATE, "--data-path", "data")
    assert re.search(r"is not a DuckLake catalog.*Check the path", message)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("version", "remedy"), [("2.0", "newer release"), ("0.3", "Migrate")])
def test_another_version_of_the_format(lochan, made, tmp_path, version, remedy):
    made.in_catalog(f"UPDATE ducklake_metadata SET value = '{version}' WHERE value = '1.0'")
    before = contents(tmp_path)
    for sql in (READ, WRITES[1]):
        assert re.search(f"version {version}.*{remedy}", lochan.error("sql", made.catalog, sql))
    assert contents(tmp_path) == before


def test_a_read_only_folder_can_be_read_and_not_written(lochan, tmp_path):
    lochan.ok("sql", "lake", CREATE)
    write_protect(tmp_path)
    lochan.before_start = obey_permissions
    before = contents(tmp_path)
    assert lochan.rows(READ) == [(4950,)]
    for sql in WRITES:
        message = lochan.error("sql", "lake", sql)
        assert re.search(r"lake/.*Check the (folder's )?permissions", message)
    assert re.search(r"Permission denied; check", lochan.error("sql", "new", CREATE))
    assert contents(tmp_path) == before


def test_a_read_only_data_path(lochan, made):
    write_protect(made.data_path)
    lochan.before_start = obey_permissions
    for sql in (WRITES[1], "CREATE TABLE u AS FROM t", "DELETE FROM t WHERE range < 50"):
        message = lochan.error("sql", made.catalog, sql)
        assert re.search(r"data/.*Permission denied.*Check the folder's permissions", message)
    assert lochan.rows("SELECT max(snapshot_id) FROM lake.snapshots()", made.catalog) == [(1,)]


@pytest.mark.parametrize("role", ["data", "delete"])
@pytest.mark.parametrize("kept", [None, 0, 0.5], ids=["missing", "empty", "cut"])
def test_a_damaged_file(lochan, tmp_path, role, kept):
    lochan.ok("sql", "lake", f"{CREATE}; DELETE FROM t WHERE range >= 50")
    deletes = set(tmp_path.rglob("*-delete.parquet"))
    (file,) = deletes if role == "delete" else set(tmp_path.rglob("*.parquet")) - deletes
    whole = file.read_bytes()
    if kept is None:
        file.unlink()
    else:
        file.write_bytes(whole[: int(len(whole) * kept)])
    before = contents(tmp_path / "lake/data")

    for sql in (READ, "UPDATE t SET range = range + 1"):
        assert re.search(f"{file.name}.*[Rr]estore", lochan.error("sql", "lake", sql))
    assert contents(tmp_path / "lake/data") == before
    file.write_bytes(whole)
    assert lochan.rows(READ) == [(1225,)]


@pytest.mark.parametrize(
    ("point", "named"),
    [
        ("VERSION => 99", "version 99"),
        ("VERSION => -1", "version -1"),
        ("TIMESTAMP => TIMESTAMPTZ '2001-01-01 00:00:00+00'", "timestamp 2001-01-01"),
    ],
)
def test_a_snapshot_that_does_not_exist(lochan, made, point, named):
    message = lochan.error("sql", made.catalog, f"FROM t AT ({point})")
    assert re.search(rf"No snapshot found at {named}.*snapshots\(\)", message)


def test_a_data_path_that_is_not_the_lakes(lochan, made, tmp_path):
    message = lochan.error("sql", made.catalog, WRITES[1], "--data-path", "other")
    assert re.search(r"other/.*does not match.*data/.*--override-data-path", message)
    assert not (tmp_path / "other").exists()
