"""Building, merging, mending and removing an index's objects."""

import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tests.support.search import FILES, account, fill_sql, groups_read, index_files, rows_sql
from tools.dev import hosts
from tools.dev.server import wait_until
from tools.dev.workspace import PROGRAM

on_each_catalog = pytest.mark.parametrize(
    "lake", ["sqlite", "postgres", "mysql", "duckdb"], indirect=True
)
NEEDLE = "SELECT id FROM t WHERE body LIKE '%w5000x%'"


def refresh(run, options=""):
    """The files that were indexed and left, and the objects that were merged and lost."""
    return run(f"FROM lochan_refresh_indexes('lake', 't', 'body'{options})")[0][4:]


def listing(run):
    return run(
        "SELECT files, files_indexed, objects FROM lochan_indexes('lake') WHERE kind = 'text'"
    )


@on_each_catalog
def test_an_index_from_its_making_to_its_end(run, filled, lake):
    data = {path: path.read_bytes() for path in lake.data_path.rglob("*.parquet")}
    made = run("FROM lochan_create_index('lake', 'T', 'BODY', build => false)")
    assert made == [("main", "t", "body", "text", 0, FILES, 0, 0)]
    assert (listing(run), index_files(lake), run(NEEDLE)) == ([(10, 0, 0)], [], [(5000,)])
    assert refresh(run, ", dry_run => true") == refresh(run) == (10, 0, 0, 0)
    assert refresh(run) == (0, 0, 0, 0)
    (path,) = index_files(lake)
    assert run("SELECT coverage, size_bytes, indexed_bytes FROM lochan_indexes('lake', 't')") == [
        (1, path.stat().st_size, sum(map(len, data.values())))
    ]
    run(f"INSERT INTO t {rows_sql(70_000, 70_100)}")
    assert (listing(run), refresh(run), listing(run)) == (
        [(11, 10, 1)],
        (1, 0, 2, 0),
        [(11, 11, 1)],
    )
    assert (run(NEEDLE), groups_read(run, NEEDLE), len(index_files(lake))) == ([(5000,)], 1, 1)
    assert run("FROM lochan_verify('lake', deep => true)") == []
    assert run("FROM lochan_drop_index('lake', 't', 'body')") == [("main", "t", "body", "text")]
    assert (listing(run), index_files(lake), groups_read(run, NEEDLE)) == ([], [], None)
    assert {path: path.read_bytes() for path in data} == data


def test_a_range_of_time_limits_the_work(run, filled):
    run(
        "CALL lochan_create_index('lake', 't', 'body',"
        " since => '2025-01-01 10:00:00Z', build => false)"
    )
    assert refresh(run, ", until => '2025-01-01 12:00:00Z'") == (3, 0, 0, 0)
    run("CALL lochan_create_index('lake', 't', 'body', since => '2025-01-01 10:00:00Z')")
    assert listing(run) == [(10, 5, 1)]
    assert run(NEEDLE) == [(5000,)]
    run("CALL lochan_create_index('lake', 't', 'body')")
    assert listing(run) == [(10, 10, 1)]


def test_maintain_follows_compaction_and_drops(run, indexed, lake):
    steps = "SELECT count FROM lochan_maintain('lake') WHERE step = 'index'"
    assert run(steps) == [(2,)]
    assert (listing(run), len(index_files(lake)), groups_read(run, NEEDLE)) == ([(1, 1, 1)], 2, 1)
    assert run(steps) == []
    run("DROP TABLE t; CHECKPOINT")
    assert (index_files(lake), lake.in_catalog("SELECT 1 FROM lochan_v1_index_objects")) == ([], [])


def test_the_objects_of_an_index_that_was_never_committed_go_after_a_day(run, filled, lake):
    run("BEGIN; CALL lochan_create_index('lake', 't', 'body'); ROLLBACK")
    run("CALL lochan_refresh_indexes('lake')")
    assert (listing(run), len(index_files(lake))) == ([], 1)
    lake.in_catalog("UPDATE lochan_v1_index_objects SET changed_at = changed_at - 87000000000")
    run("CALL lochan_refresh_indexes('lake')")
    assert index_files(lake) == []


def test_objects_stay_few(run, lake):
    run(f"{fill_sql(1)}; CALL lochan_create_index('lake', 't', 'trace', exact => true)")
    for turn in range(1, 13):
        run(f"INSERT INTO t {rows_sql(turn * 50_000, (turn + 1) * 50_000)}")
        run("CALL lochan_refresh_indexes('lake')")
        assert len(index_files(lake)) <= 3
    query = "SELECT id FROM t WHERE trace LIKE '%' || md5('123456')[3:20] || '%'"
    assert (run(query), groups_read(run, query)) == ([(123456,)], 1)


DAMAGES = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "noise": lambda path: path.write_bytes(random.Random(1).randbytes(path.stat().st_size)),
    "zeroed blocks": lambda path: path.write_bytes(
        bytes(path.stat().st_size - 600) + path.read_bytes()[-600:]
    ),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_costs_no_row_and_is_mended(run, filled, lake, damage):
    run("CALL lochan_create_index('lake', 't', 'body')")
    DAMAGES[damage](*index_files(lake))
    assert run(NEEDLE) == [(5000,)]
    assert "index object" in account(run, NEEDLE)["Index Notes"]
    assert refresh(run, ", verify => true" if damage == "zeroed blocks" else "") == (10, 0, 0, 1)
    assert (groups_read(run, NEEDLE), len(index_files(lake))) == (1, 1)


def test_a_merge_mends_the_damage_that_it_meets(run, filled, lake):
    run("CALL lochan_create_index('lake', 't', 'body')")
    DAMAGES["zeroed blocks"](*index_files(lake))
    run(f"INSERT INTO t {rows_sql(70_000, 70_100)}")
    assert refresh(run) == (11, 0, 2, 1)
    assert (run(NEEDLE), groups_read(run, NEEDLE), len(index_files(lake))) == ([(5000,)], 1, 1)


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE lochan_v1_index_objects",
        "UPDATE lochan_v1_index_objects SET file_ids = '9-1,x'",
        "UPDATE lochan_v1_index_objects SET file_ids = '0-999'",
        "UPDATE lochan_v1_index_objects SET size_bytes = -5, directory_bytes = 1 << 60",
        "UPDATE lochan_v1_index_objects SET encryption_key = 'AB'",
    ],
)
def test_a_damaged_record_costs_no_row_and_is_mended(run, indexed, lake, sql):
    run(f"INSERT INTO t {rows_sql(5000, 5100)}")
    lake.in_catalog(sql)
    assert run(NEEDLE) == [(5000,)] * 2
    run("CALL lochan_refresh_indexes('lake')")
    assert (run(NEEDLE), groups_read(run, NEEDLE)) == ([(5000,)] * 2, 2)


def test_a_file_that_cannot_be_read_holds_up_no_other(run, filled, lake):
    path = sorted(lake.data_path.rglob("*.parquet"))[3]
    whole = path.read_bytes()
    run("SET enable_external_file_cache = false")
    run("CALL lochan_create_index('lake', 't', 'body', build => false)")
    for damaged in (whole[:-1], bytes(len(whole) - 3000) + whole[-3000:]):
        path.write_bytes(damaged)
        with pytest.raises(duckdb.Error, match=f"1 file could not be indexed.*{path.name}"):
            refresh(run)
        assert listing(run) == [(10, 9, 1)]
    path.write_bytes(whole)
    assert refresh(run)[:2] == (1, 0)


@pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)
def test_workers_share_the_files(run, lake):
    run("CREATE TABLE t (id INT, body VARCHAR); ALTER TABLE t SET PARTITIONED BY (id)")
    run("INSERT INTO t SELECT range // 10, 'w' || range || 'x' FROM range(22000)")
    run("CALL lochan_create_index('lake', 't', 'body', build => false)")

    def work(_):
        with hosts.connect_lochan() as worker:
            worker.execute(lake.attach_sql)
            return refresh(lambda sql: worker.execute(sql).fetchall())[0]

    with ThreadPoolExecutor() as pool:
        shares = list(pool.map(work, range(3)))
    assert sum(shares) == 2200
    assert refresh(run)[:2] == (0, 0)
    assert (listing(run), len(index_files(lake))) == ([(2200, 2200, 1)], 1)
    assert (run(NEEDLE), groups_read(run, NEEDLE)) == ([(500,)], 1)


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_work_resumes_after_a_worker_has_gone(run, lake, how):
    run(f"CREATE TABLE t AS {rows_sql(0, 3_000_000)}")
    run("CALL lochan_create_index('lake', 't', 'body', build => false)")
    with subprocess.Popen([PROGRAM, "index", "refresh", lake.catalog]) as worker:
        wait_until(
            lambda: lake.in_catalog("SELECT 1 FROM sqlite_schema WHERE name GLOB '*objects'")
        )
        wait_until(lambda: lake.in_catalog("SELECT 1 FROM lochan_v1_index_objects"))
        getattr(worker, how)()
    if how == "kill":
        assert refresh(run) == (0, 1, 0, 0)
        lake.in_catalog("UPDATE lochan_v1_index_objects SET changed_at = changed_at - 61000000")
    assert refresh(run) == (1, 0, 0, 0)
    assert (run(NEEDLE), len(index_files(lake))) == ([(5000,)], 1)
    assert lake.in_catalog("SELECT count(*) FROM lochan_v1_index_objects") == [1]


def test_a_repair_takes_what_was_made_of_a_damaged_file(run, lake, tmp_path):
    run("CALL ducklake_set_option('lake', 'parquet_compression', 'uncompressed')")
    run(f"{fill_sql(1)}; CALL lochan_backup('lake', '{tmp_path}/backup')")
    (path,) = lake.data_path.rglob("*.parquet")
    path.write_bytes(path.read_bytes().replace(b"w5000x", b"w5000y"))
    run("CALL lochan_create_index('lake', 't', 'body')")
    assert run(NEEDLE) == []
    run(f"CALL lochan_repair('lake', backup => '{tmp_path}/backup')")
    assert run(NEEDLE) == [(5000,)]


def test_an_erasure_takes_the_words_of_deleted_rows(run, lake):
    run("CREATE TABLE t AS SELECT range AS id, if(range = 5, 'secret', 'a') AS body FROM range(99)")
    run("CALL lochan_create_index('lake', 't', 'body'); DELETE FROM t WHERE id = 5")
    (path,) = index_files(lake)
    for dry_run in ("true", "false"):
        steps = run(f"FROM lochan_erase('lake', 't', dry_run => {dry_run})")
        assert [step[-1] for step in steps if step[0] == "remove index object"] == [str(path)]
        assert path.exists() == (dry_run == "true")
    assert refresh(run)[0] == 1
    assert groups_read(run, "FROM t WHERE body LIKE '%secret%'") == 0


def test_an_encrypted_lakes_index_is_encrypted(lake):
    with hosts.connect_lochan() as connection:
        connection.execute(hosts.load_httpfs_sql())
        connection.execute(lake.attach_sql.replace("(DATA_PATH", "(ENCRYPTED, DATA_PATH"))

        def run(sql):
            return connection.execute(sql).fetchall()

        run("CREATE TABLE t AS SELECT range AS id, 'quixoticjazz' AS body FROM range(99)")
        run("CALL lochan_create_index('lake', 't', 'body')")
        stored = index_files(lake)[0].read_bytes()
        assert b"quixotic" not in stored
        assert b"\x28\xb5\x2f\xfd" not in stored  # A zstd frame would start so.
        assert [groups_read(run, f"FROM t WHERE body LIKE '%{w}%'") for w in ("jazz", "jive")] == [
            1,
            0,
        ]


def test_a_backup_has_the_definition_and_a_moved_lake_the_objects(run, indexed, lake, tmp_path):
    run(f"CALL lochan_backup('lake', '{tmp_path}/backup'); {lake.detach_sql}")
    shutil.copytree(tmp_path / "data", tmp_path / "moved/data")
    shutil.copy(tmp_path / "catalog.sqlite", tmp_path / "moved")
    for folder, files in (("backup", 10), ("moved", 0)):
        run(f"ATTACH 'ducklake:sqlite:{tmp_path}/{folder}/catalog.sqlite' AS lake; USE lake")
        assert (refresh(run)[0], groups_read(run, NEEDLE)) == (files, 1)
        run(f"CALL lochan_drop_index('lake', 't', 'body'); {lake.detach_sql}")
    assert len(index_files(lake)) == 2


def test_a_copy_of_the_catalog_removes_none_of_the_originals_objects(run, indexed, lake, tmp_path):
    run(lake.detach_sql)
    shutil.copy(tmp_path / "catalog.sqlite", tmp_path / "copy.sqlite")
    run(f"ATTACH 'ducklake:sqlite:{tmp_path}/copy.sqlite' AS lake")
    run("CALL lochan_drop_index('lake', 't', 'body')")
    assert len(index_files(lake)) == 2


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("create_index('lake', 't', 'id')", "is of type BIGINT. A text index is for"),
        ("create_index('lake', 't', 'ts', kind => 'key')", "integers of up to 64 bits"),
        ("create_index('lake', 't', 'body', kind => 'gin')", "'text' or 'key'"),
        ("create_index('lake', 't', 'nope')", "nope"),
        (
            "create_index('lake', 't', 'body', since => now(), time_column => 'id')",
            "dates or timestamps",
        ),
        (
            "create_index('lake', 't', 'body', since => now(), until => '2000-01-01')",
            "must be before",
        ),
        ("drop_index('lake', 't', 'body')", 'has no index on "body"'),
        ("refresh_indexes('lake', 'nope')", "does not exist"),
    ],
)
def test_wrong_calls(run, call, complaint):
    run(fill_sql(0))
    with pytest.raises(duckdb.Error, match=complaint):
        run(f"CALL lochan_{call}")
