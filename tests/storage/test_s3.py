"""A lake whose files are in an S3-compatible store."""

import contextlib
import dataclasses
import functools
import itertools
import secrets

import duckdb
import pytest

from tests.support.model import Model
from tests.support.search import account, fill_sql, groups_read, rows_sql
from tests.support.sweep import FORGET
from tests.support.text_rows import fetch
from tests.support.wire import FailingStore, WireFault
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


MEGABYTES = """
    CREATE TABLE t (side VARCHAR, digest VARCHAR) PARTITIONED BY (side);
    INSERT INTO t SELECT 'a b+ü%&=', md5(range::VARCHAR) FROM range(100000)"""
# A merged file needs another footer, and a store copies no part of under 5 MiB.
MERGED_MEGABYTES = f"""{MEGABYTES};
    INSERT INTO t SELECT 'a b+ü%&=', md5(range::VARCHAR) FROM range(100000, 200000);
    CALL ducklake_merge_adjacent_files('lake')"""
either_file = pytest.mark.parametrize(
    ("history", "version"), [(MEGABYTES, 2), (MERGED_MEGABYTES, 3)], ids=["whole", "merged"]
)
DIGESTS = "SELECT count(*), bit_xor(hash(rowid, side, digest)) FROM t"
RESTORE = "CALL lochan_restore('lake', 't', version => {})"


@on_sqlite
@either_file
@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
def test_a_restore_has_the_store_copy_the_files(lake, store, history, version, encrypted):
    attach = lake.attach_sql.replace("(DATA_PATH", f"(ENCRYPTED {encrypted}, DATA_PATH")
    with FailingStore(store, WireFault.CUT) as wire, hosts.connect_lochan() as connection:
        wire.prepare(connection)
        rows = connection.execute(f"{attach}; {history}; {DIGESTS}").fetchall()
        assert wire.bytes_sent > 1_000_000
        wire.bytes_sent = 0
        connection.execute(f"DROP TABLE t; {RESTORE.format(version)}")
        assert wire.bytes_sent < 20_000
        connection.execute(f"{FORGET}; SET enable_external_file_cache = false")
        assert connection.execute(DIGESTS).fetchall() == rows
        assert connection.execute("FROM lochan_verify('lake', deep => true)").fetchall() == []


@on_sqlite
@either_file
def test_a_restore_meets_a_fault_at_each_request(lake, store, history, version):
    restore = RESTORE.format(version)
    with FailingStore(store, WireFault.CUT) as wire, hosts.connect_lochan() as connection:

        def run(sql):
            return connection.execute(sql).fetchall()

        wire.prepare(connection)
        rows = run(f"{lake.attach_sql}; {history}; {DIGESTS}")
        was_copied_here = False
        for request in itertools.count():
            run("DROP TABLE IF EXISTS t")
            wire.bytes_sent = 0
            wire.arm(request)
            with contextlib.suppress(duckdb.IOException, duckdb.HTTPException):
                run(restore)
                was_copied_here |= wire.bytes_sent > 1_000_000
            has_fired = wire.disarm()
            assert run(f"{restore}; {DIGESTS}") == rows
            if not has_fired:
                break
        assert was_copied_here
        assert run("FROM lochan_verify('lake', deep => true)") == []


@on_sqlite
def test_a_backup_out_of_a_store_and_into_one(lake, run, store, tmp_path):
    run(f"{store.secret_sql()}; {lake.attach_sql}; {HISTORY}")
    run(f"CALL lochan_backup('lake', '{tmp_path}/local'); {lake.detach_sql}")
    run(f"ATTACH 'ducklake:sqlite:{tmp_path}/local/catalog.sqlite' AS local")
    catalog = f"sqlite:{tmp_path}/again.sqlite"
    run(f"CALL lochan_backup('local', '{catalog}', data_path => '{lake.data_path}-again')")
    run(f"ATTACH 'ducklake:{catalog}' AS again")
    assert run("SELECT count(*), min(n) FROM again.sales.t") == [(1901, -1)]
    assert run("FROM lochan_verify('again', deep => true)") == []


@on_sqlite
def test_an_index_is_read_by_range_and_made_again_if_it_is_gone(run, store, lake):
    needle = "SELECT id FROM {} WHERE body LIKE '%w5000x%'"
    run(f"{store.secret_sql()}; {lake.attach_sql}; {fill_sql()}")
    run("CALL lochan_create_index('lake', 't', 'body')")
    run(f"CALL lochan_create_index('lake', '{lake.data_path}/main', 'body', format => 'parquet')")
    for source in ("t", f"'{lake.data_path}/main/t/*.parquet'"):
        query = needle.format(source)
        assert (run(query), groups_read(run, query)) == ([(5000,)], 1)
    run(f"INSERT INTO t {rows_sql(70_000, 70_100)}; CALL lochan_refresh_indexes('lake')")
    assert sum(name.endswith(".index") for name in objects(run, lake)) == 2
    lake.in_catalog("UPDATE lochan_v1_index_objects SET path = 'gone.index'")
    assert run(needle.format("t")) == [(5000,)]
    assert "index object" in str(account(run, needle.format("t"))["Index Notes"])
    assert (
        run("SELECT files_indexed, objects_lost FROM lochan_refresh_indexes('lake')")
        == [(11, 1)] * 2
    )
