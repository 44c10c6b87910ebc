"""What is derived for Iceberg's clients is a cache, which expires with its snapshots."""

import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.iceberg import CLEAN_UP, EXPIRE, FLUSH, MERGE, REMOVE_ORPHANS
from tools.dev.server import PATIENCE_SECONDS

SECRET = "a-deleted-secret"
USUAL_CLEAN_UP = "CALL ducklake_cleanup_old_files('lake')"


def stamps(files):
    return {path.name: path.stat().st_mtime_ns for path in files if path.suffix != ".json"}


def with_secret(served, folder):
    """The derived files that have it."""
    files = [str(path) for path in folder.rglob("*.rows")]
    query = f"SELECT DISTINCT filename FROM read_parquet({files}) WHERE word = '{SECRET}'"
    return served.run(query) if files else []


def age(folder, days):
    for path in folder.rglob("*"):
        then = path.stat().st_mtime - days * 86400
        os.utime(path, (then, then))


@pytest.fixture
def words(served):
    served.run("CREATE TABLE t AS SELECT range AS id, 'w' AS word FROM range(100)")
    served.run(f"INSERT INTO t VALUES (-1, '{SECRET}'); INSERT INTO t VALUES (-2, 'kept')")
    served.run("DELETE FROM t WHERE id = 5")


def assert_whole(served):
    for snapshot in served.metadata("t")["snapshots"]:
        past = f"FROM t AT (VERSION => {snapshot['summary']['lochan.snapshot-id']})"
        served.assert_same(f"FROM {served.scan('t', snapshot['snapshot-id'])}", past)


@pytest.mark.usefixtures("words")
def test_servers_agree_and_find_each_others_files(served, serve):
    before = served.snapshot()
    loaded, files = served.load("t"), stamps(served.derived_files("t"))
    assert served.snapshot() == before
    served.run("CREATE TABLE other AS SELECT 1 AS id")
    assert served.load("t") == serve("another").load("t") == loaded
    assert stamps(served.derived_files("t")) == files


def test_a_commit_costs_a_few_files_however_many_the_table_has(serve):
    served = serve(iceberg_snapshots=5)
    served.run("CREATE TABLE t (id BIGINT, part BIGINT); ALTER TABLE t SET PARTITIONED BY (part)")
    served.run("INSERT INTO t SELECT range, range % 600 FROM range(12000)")
    whole = sum(path.stat().st_size for path in served.derived_files("t"))
    for n in range(8):
        before = set(served.derived_files("t"))
        served.run(
            f"DELETE FROM t WHERE id = {n}"
            if n % 2
            else "INSERT INTO t SELECT range, 7 FROM range(100, 120)"
        )
        new = set(served.derived_files("t")) - before
        assert len(new) <= 7
        # A run of files now and then closes, and is then listed in one manifest.
        assert sum(path.stat().st_size for path in new) < whole
    assert len(served.metadata("t")["snapshots"]) == 5
    assert_whole(served)


def test_old_inlined_inserts_share_files_and_a_tag_among_them_reads_right(serve):
    served = serve(iceberg_snapshots=3)
    served.run("CREATE TABLE t (id INTEGER)")
    for n in range(140):
        served.run(
            f"INSERT INTO t VALUES ({n})" + ("; DELETE FROM t WHERE id = 3" if n == 70 else "")
        )
        if n in (20, 90):
            served.run(f"CALL lochan_create_tag('lake', 'at{n}')")
    assert len([path for path in served.derived_files("t") if path.suffix == ".rows"]) == 13
    for upkeep in ("SELECT 1", FLUSH):
        served.run(upkeep)
        assert served.metadata("t")["refs"].keys() == {"main", "at20", "at90"}
        for tag in ("at20", "at90"):
            served.assert_same(f"FROM {served.scan('t', tag)}", f"FROM t AT (VERSION => '{tag}')")
        assert_whole(served)


@pytest.mark.usefixtures("words")
def test_they_expire_with_their_snapshots_after_the_grace(served, lake):
    old = served.scan("t")
    served.run(f"DELETE FROM t WHERE id = -1; {EXPIRE}")
    age(lake.data_path, days=3)
    assert served.run(USUAL_CLEAN_UP) == []
    assert served.run(f"SELECT count(*) FROM {old}") == [(101,)]
    age(lake.data_path, days=3)
    doomed = served.run("CALL ducklake_cleanup_old_files('lake', dry_run => true)")
    assert with_secret(served, lake.data_path)
    assert served.run(USUAL_CLEAN_UP) == doomed
    assert with_secret(served, lake.data_path) == []
    assert_whole(served)


@pytest.mark.usefixtures("words")
def test_what_is_served_outlives_any_cleanup(served, lake):
    for change in ("SELECT 1", f"{FLUSH}; {MERGE}", EXPIRE, "ALTER TABLE t ADD n INT DEFAULT 1"):
        served.run(change)
        served.load("t")
        age(lake.data_path, days=3)
        location = served.scan("t")
        served.run(f"{USUAL_CLEAN_UP}; {CLEAN_UP}; {REMOVE_ORPHANS}")
        served.assert_same(f"FROM {location}", "FROM t")
        assert_whole(served)
    assert len([path for path in served.derived_files("t") if path.suffix == ".json"]) == 1
    assert served.run("FROM lochan_verify('lake')") == []


@pytest.mark.usefixtures("words")
def test_erasure_reaches_them(served, lake):
    served.run("DELETE FROM t WHERE id = -1")
    served.load("t")
    assert with_secret(served, lake.data_path)
    served.run("CALL lochan_erase('lake', 't', dry_run => false)")
    assert with_secret(served, lake.data_path) == []
    assert_whole(served)
    assert with_secret(served, lake.data_path) == []


def test_those_of_dropped_tables_and_schemas_go(served, lake):
    served.run("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS id; CREATE TABLE t AS FROM s.t")
    served.load("s.t")
    served.load("t")
    served.run(f"DROP TABLE t; DROP SCHEMA s CASCADE; {EXPIRE}; {CLEAN_UP}; {REMOVE_ORPHANS}")
    assert [path for path in lake.data_path.rglob("*") if "iceberg.cache/" in str(path)] == []


@pytest.mark.usefixtures("words")
def test_a_deleted_folder_is_made_again(served, lake):
    loaded = served.load("t")
    shutil.rmtree(lake.data_path / "main/iceberg.cache")
    assert served.load("t") == loaded
    assert_whole(served)


def test_loads_beside_writers_and_upkeep_give_a_state_that_the_table_had(served, lake):
    served.run("CREATE TABLE t AS SELECT 0 AS n FROM range(20)")
    loads, turn_ended = [], threading.Event()

    def write():
        for n in range(1, 25):
            served.server.sql(f"INSERT INTO t SELECT {n} FROM range({20 if n % 2 else 2})")
            if n % 4 == 0:
                served.server.sql(f"DELETE FROM t WHERE n = {n - 1}; {FLUSH}; {MERGE}")
                # The second turn of loads begins after this, however slow they are.
                for _ in range(2):
                    turn_ended.clear()
                    assert turn_ended.wait(PATIENCE_SECONDS)

    with ThreadPoolExecutor() as threads:
        writing = threads.submit(write)
        while not writing.done():
            loads += threads.map(served.load, "ttt")
            turn_ended.set()
            time.sleep(0.01)
        writing.result()
    states = {load["metadata-location"]: load["metadata"]["snapshots"][-1] for load in loads}
    assert len(states) >= 6
    for location, snapshot in states.items():
        past = f"FROM t AT (VERSION => {snapshot['snapshot-id']})"
        served.assert_same(f"FROM lochan_iceberg_scan('{location}')", past)


def test_a_file_that_ends_and_is_expired_between_two_loads_is_gone(served, serve):
    served.run("CREATE TABLE t AS FROM range(20) r(id); INSERT INTO t FROM range(20, 50)")
    with_all = served.metadata("t")["current-snapshot-id"]
    served.run(f"DELETE FROM t WHERE id < 20; {EXPIRE}")
    served.assert_same(f"FROM {served.scan('t')}", "FROM t")
    # Nothing is left of the delete, but the id of the 50 rows must not come to mean 30.
    current = served.metadata("t")["current-snapshot-id"]
    assert with_all != current == serve("another").metadata("t")["current-snapshot-id"]
    # A job that is running can still commit.
    served.run(f"CREATE TABLE other (id INTEGER); {EXPIRE}")
    assert served.metadata("t")["current-snapshot-id"] == current


def test_a_state_that_returns_gets_its_grace(served, lake):
    served.run("CREATE TABLE t AS FROM range(20) r(id)")
    for change in ("RESET PARTITIONED BY", "SET PARTITIONED BY (id)", "RESET PARTITIONED BY"):
        age(lake.data_path, days=3)
        served.run(f"ALTER TABLE t {change}")
        scan = served.scan("t")
    served.run(USUAL_CLEAN_UP)
    served.assert_same(f"FROM {scan}", "FROM t")
