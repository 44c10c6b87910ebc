"""A lake whose files are in an S3-compatible store."""

import dataclasses
import functools
import secrets

import duckdb
import pytest

from tests.support.model import Model
from tests.support.text_rows import fetch
from tools.dev import hosts, minio

on_sqlite = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)

HISTORY = """
    CREATE SCHEMA sales;
    CREATE TABLE sales.t AS SELECT range AS n FROM range(1000);
    INSERT INTO sales.t FROM range(1000, 2000);
    DELETE FROM sales.t WHERE n < 100;
    INSERT INTO sales.t VALUES (-1);
    CALL ducklake_flush_inlined_data('lake')"""


@pytest.fixture(scope="module")
def store():
    with minio.server() as store:
        yield store


@pytest.fixture
def lake(lake):
    return dataclasses.replace(lake, data_path=f"s3://{minio.BUCKET}/{secrets.token_hex(8)}")


def objects(run, lake):
    found = run(f"FROM glob('{lake.data_path}/**')")
    return [name.removeprefix(f"{lake.data_path}/") for (name,) in found]


def assert_objects_are_the_catalogs(run, lake):
    names = sorted(name.rpartition("/")[2] for name in objects(run, lake))
    run(lake.detach_sql)
    assert names == lake.files_in_catalog()


@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
def test_history_reads_back(lake, run, store, encrypted):
    run(store.secret_sql())
    run(lake.attach_sql.replace("(DATA_PATH", f"(ENCRYPTED {encrypted}, DATA_PATH"))
    run(f"{HISTORY}; {lake.detach_sql}; {lake.attach_sql}")
    counts = [run(f"SELECT count(n) FROM sales.t AT (VERSION => {n})")[0][0] for n in range(2, 7)]
    assert counts == [1000, 2000, 1900, 1901, 1901]
    assert {name.rpartition("/")[0] for name in objects(run, lake)} == {"sales/t"}
    assert_objects_are_the_catalogs(run, lake)


@on_sqlite
def test_so_does_one_under_a_gcs_url(lake, run, store):
    lake = dataclasses.replace(lake, data_path=lake.data_path.replace("s3:", "gs:"))
    run(f"{store.secret_sql('gcs')}; {lake.attach_sql}; {HISTORY}")
    assert run("SELECT count(*), min(n) FROM sales.t") == [(1901, -1)]
    assert_objects_are_the_catalogs(run, lake)


@on_sqlite
def test_random_work_matches_plain_tables(lake, store):
    model = Model("s3")
    with hosts.connect_lochan() as connection:
        connection.execute(f"{hosts.load_httpfs_sql()}; SET GLOBAL http_proxy = ''")
        connection.execute(f"{store.secret_sql()}; {lake.attach_sql}")
        run = functools.partial(fetch, connection)
        for _ in range(30):
            model.write(run)
            model.check_present(run)
        model.check_past(run)
        assert_objects_are_the_catalogs(run, lake)


@on_sqlite
def test_a_rollback_removes_its_objects(lake, run, store):
    run(f"{store.secret_sql()}; {lake.attach_sql}; BEGIN; CREATE TABLE t AS FROM range(1000)")
    assert len(objects(run, lake)) == 1
    run("ROLLBACK")
    assert objects(run, lake) == []


@on_sqlite
def test_wrong_keys_commit_nothing_and_are_not_taken_for_damage(lake, run, store):
    run(f"{store.secret_sql()}; {lake.attach_sql}; CREATE TABLE t AS FROM range(1000)")
    run(dataclasses.replace(store, secret="hunter2").secret_sql())
    for sql in ("INSERT INTO t FROM range(1000)", "SELECT sum(range) FROM t"):
        with pytest.raises(duckdb.Error, match="403") as failure:
            run(sql)
        assert "hunter2" not in str(failure.value)
        assert "damaged" not in str(failure.value)
    run(store.secret_sql())
    assert run("SELECT count(range) FROM t") == [(1000,)]
    assert_objects_are_the_catalogs(run, lake)
