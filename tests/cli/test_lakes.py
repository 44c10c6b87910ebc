"""Naming, making and not making lakes."""

import signal
import socket

import pytest

PASSWORD = "hunter2"
CREATE = "CREATE TABLE t AS FROM range(100)"


def test_the_first_write_makes_a_folder_that_can_be_moved(lochan, tmp_path):
    lochan.ok("sql", "deep/it's a läke", CREATE)
    assert (tmp_path / "deep/it's a läke/catalog.sqlite").is_file()
    (tmp_path / "deep/it's a läke").rename(tmp_path / "moved")
    lochan.ok("sql", "moved", "INSERT INTO t FROM range(100)")
    assert lochan.rows("SELECT sum(range) FROM t", lake="moved") == [(9900,)]
    assert len(list(tmp_path.glob("moved/data/**/*.parquet"))) == 2
    assert not any((tmp_path / "deep").iterdir())


def test_a_catalog_remembers_its_data_path(lochan, lake):
    lochan.ok("sql", lake.catalog, CREATE, "--data-path", "data")
    assert list(lake.data_path.rglob("*.parquet"))
    lochan.folder = lake.data_path
    assert lochan.rows("SELECT sum(range) FROM t", lake=lake.catalog) == [(4950,)]


@pytest.mark.parametrize(
    "sql", ["SELECT 1", "INSERT INTO t VALUES (1)", "CREATE TEMP TABLE t (i INT)"]
)
def test_a_mistyped_folder_is_not_made(lochan, tmp_path, sql):
    assert 'no lake at "laek"; check the path' in lochan.error("sql", "laek", sql)
    assert not any(tmp_path.iterdir())


def test_a_read_does_not_make_a_catalog(lochan, lake, tmp_path):
    first = lochan.error("sql", lake.catalog, "SELECT 1", "--data-path", "data")
    assert lochan.error("sql", lake.catalog, "SELECT 1", "--data-path", "data") == first
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE t (i NO_SUCH_TYPE)",
        "CREATE TABLE t AS SELECT if(range < 500_000, range, error('no')) FROM range(600_000)",
        f"BEGIN; {CREATE}; FROM absent; COMMIT",
    ],
)
def test_a_failed_first_write_leaves_nothing(lochan, tmp_path, sql):
    lochan.error("sql", "deep/lake", sql)
    assert not any(tmp_path.iterdir())


def test_a_failure_after_the_first_commit_keeps_the_lake(lochan):
    lochan.error("sql", "lake", f"{CREATE}; FROM absent")
    assert lochan.rows("SELECT count(*) FROM t") == [(100,)]


def test_failing_first_writers_do_not_remove_the_lake_of_others(lochan):
    good = [f"CREATE TABLE t{n} AS SELECT {n}" for n in range(3)]
    bad = ["CREATE TABLE bad AS FROM absent"] * 3
    writers = [
        lochan.start("sql", "lake", sql) for pair in zip(bad, good, strict=True) for sql in pair
    ]
    errors = [writer.communicate()[1] for writer in writers]
    assert errors[1::2] == [b""] * 3
    assert lochan.rows("SHOW TABLES") == [("t0",), ("t1",), ("t2",)]


def test_somebody_elses_data_folder_is_not_taken_over(lochan, tmp_path):
    (tmp_path / "data").mkdir()
    lochan.write("data/thesis.parquet", "mine")
    assert "choose another folder" in lochan.error("sql", ".", CREATE)
    assert [path.name for path in tmp_path.rglob("*")] == ["data", "thesis.parquet"]


def test_a_file_is_not_a_folder(lochan):
    assert "sqlite: or duckdb:" in lochan.error("sql", lochan.write("x.db", "x"), CREATE)
    assert "Cannot" in lochan.error("sql", "x.db/lake", CREATE)


def test_a_folder_takes_no_data_path(lochan, tmp_path):
    assert "sqlite:FILE" in lochan.error("sql", "lake", CREATE, "--data-path", "elsewhere")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "location",
    [
        ["postgres:host=127.0.0.1 port={port} dbname=x password={password}"],
        ["postgres:host=127.0.0.1 port={port} password='{password}"],
        ["postgresql://me:{password}@127.0.0.1:{port}/x"],
        ["postgresql://me:{password}%zz@127.0.0.1:{port}/x"],
        ["postgress://me:{password}@127.0.0.1:{port}/x"],
        ["Postgres://me:{password}@127.0.0.1:{port}/x"],
        ["host=127.0.0.1 port={port} password={password}"],
        ["postgres:host=127.0.0.1", "port={port}", "password={password}"],
    ],
)
def test_a_password_is_never_printed(lochan, tmp_path, location):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        words = [
            word.format(port=refusing.getsockname()[1], password=PASSWORD) for word in location
        ]
        assert PASSWORD not in lochan.error("sql", *words, CREATE)
    assert not any(tmp_path.iterdir())


def test_waiting_for_a_silent_catalog_can_be_cancelled(lochan):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        catalog = f"postgres:host=127.0.0.1 port={silent.getsockname()[1]} dbname=x"
        with lochan.start("sql", catalog, "SELECT 1") as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert b"Cancelled" in process.stderr.read()
    assert process.returncode == -signal.SIGINT
