"""Several processes write to one lake at once, and are judged by what each was told."""

import contextlib
import random

import pytest

from tests.support.host import Host, HostError

# A DuckDB file is open in one process at a time.
pytestmark = pytest.mark.parametrize("lake", ["sqlite", "postgres", "mysql"], indirect=True)

WRITERS = 4
COMMITS = 40


@pytest.fixture
def writers(lake):
    """They race to make the lake."""
    with contextlib.ExitStack() as stack:
        writers = [stack.enter_context(Host()) for _ in range(WRITERS)]
        for writer in writers:
            writer.run("SELECT 1")
        all_at_once(writers, lake.attach_sql)
        yield writers


def all_at_once(writers, sql):
    """Returns how many lost a conflict. {n} in `sql` is the writer's number."""
    for n, writer in enumerate(writers):
        writer.send(sql.replace("{n}", str(n)))
    conflicts = 0
    for writer in writers:
        try:
            writer.receive()
        except HostError as error:
            if "conflict" not in str(error):
                raise
            conflicts += 1
    return conflicts


def batch_size(batch):
    """Every other one is inlined."""
    return 50 if batch % 2 else 3


def start_inserting(writers):
    writers[0].run("CREATE TABLE t (writer INT, batch INT, n BIGINT)")
    for batch in range(COMMITS):
        for n, writer in enumerate(writers):
            writer.send(f"INSERT INTO t SELECT {n}, {batch}, range FROM range({batch_size(batch)})")


def batches_of(reader, writer):
    """How many of a writer's batches are there. They must be whole, and its first ones."""
    found = reader.run(
        f"SELECT batch, count(*) FROM t WHERE writer = {writer} GROUP BY ALL ORDER BY ALL"
    )
    assert found == [[str(batch), str(batch_size(batch))] for batch in range(len(found))]
    return len(found)


def test_every_insert_lands_once(lake, writers):
    start_inserting(writers)
    for writer in writers:
        for _ in range(COMMITS):
            writer.receive()

    reader = writers[0]
    assert [batches_of(reader, n) for n in range(WRITERS)] == [COMMITS] * WRITERS
    assert reader.run("SELECT count(*) - count(DISTINCT rowid) FROM t") == [["0"]]
    snapshots = reader.run("SELECT snapshot_id FROM lake.snapshots() ORDER BY ALL")
    assert snapshots == [[str(n)] for n in range(2 + WRITERS * COMMITS)]
    assert len(lake.files_on_disk()) == WRITERS * COMMITS // 2
    assert lake.files_on_disk() == lake.files_in_catalog()


def test_killed_writers_lose_nothing_acknowledged_and_block_nobody(writers):
    start_inserting(writers)
    survivor, *victims = writers
    acknowledged = [5, 10, 15]
    for n, victim in enumerate(victims):
        for _ in range(acknowledged[n]):
            victim.receive()
        victim.process.kill()
        acknowledged[n] += len(victim.process.stdout.readlines())
    for _ in range(COMMITS):
        survivor.receive()
    survivor.run("INSERT INTO t VALUES (-1, 0, 0)")  # Queues behind any commit that was under way.

    assert batches_of(survivor, 0) == COMMITS
    for n, count in enumerate(acknowledged, 1):
        assert batches_of(survivor, n) in (count, count + 1)


def test_a_commit_that_lost_a_race_keeps_its_files(lake, writers):
    slow, quick = writers[:2]
    slow.run("CREATE TABLE t (n BIGINT); BEGIN; INSERT INTO t FROM range(100)")
    (file,) = lake.data_path.rglob("*.parquet")
    written = file.stat().st_mtime_ns
    quick.run("INSERT INTO t FROM range(100, 200); CREATE TABLE u AS FROM range(100)")
    assert slow.run("SELECT count(*) FROM t") == [["100"]]
    slow.run("COMMIT")

    assert quick.run("SELECT count(DISTINCT n), count(DISTINCT rowid) FROM t") == [["200", "200"]]
    assert file.stat().st_mtime_ns == written
    assert file.name in lake.files_in_catalog()
    assert lake.files_on_disk() == lake.files_in_catalog()


def test_one_name_goes_to_one_table(lake, writers):
    all_at_once(writers, "BEGIN; CREATE TABLE same AS FROM range(100)")
    assert all_at_once(writers, "COMMIT") == WRITERS - 1
    all_at_once(writers, "BEGIN; CREATE TABLE own{n} AS SELECT {n} AS n FROM range(100)")
    assert all_at_once(writers, "COMMIT") == 0

    for n in range(WRITERS):
        assert writers[0].run(f"SELECT n, count(*) FROM own{n} GROUP BY n") == [[str(n), "100"]]
    assert lake.files_on_disk() == lake.files_in_catalog()


@pytest.mark.parametrize("rows_each", [2, 100], ids=["inlined", "in a file"])
def test_deletes_of_different_rows_all_land(lake, writers, rows_each):
    writers[0].run(f"CREATE TABLE t AS SELECT range AS n FROM range({(WRITERS + 1) * rows_each})")
    all_at_once(writers, f"BEGIN; DELETE FROM t WHERE n // {rows_each} = {{n}}")
    assert all_at_once(writers, "COMMIT") == 0
    left = writers[0].run("SELECT min(n), count(*) FROM t")
    assert left == [[str(WRITERS * rows_each), str(rows_each)]]
    assert lake.files_on_disk() == lake.files_in_catalog()


def test_transfers_between_tables_are_atomic_and_none_is_lost(writers):
    accounts, draw = 20, random.Random(0)
    reader = writers[0]
    for table in ("here", "there"):
        reader.run(f"CREATE TABLE {table} AS SELECT range AS id, 0 AS coins FROM range({accounts})")
    landed = 0
    for _ in range(20):
        account = f"({draw.randrange(accounts)} + {{n}} // 2) % {accounts}"  # Two want each one.
        all_at_once(
            writers,
            f"""BEGIN;
            UPDATE here SET coins = coins - 1 WHERE id = {account};
            UPDATE there SET coins = coins + 1 WHERE id = {account}""",
        )
        lost = all_at_once(writers, "COMMIT")
        assert WRITERS // 2 <= lost < WRITERS
        landed += WRITERS - lost

    for transfers in range(landed + 1):
        at = f"AT (VERSION => {2 + transfers})"
        assert reader.run(
            f"""SELECT count(*), sum(there.coins), count_if(here.coins + there.coins <> 0)
            FROM here {at} JOIN there {at} USING (id)"""
        ) == [[str(accounts), str(transfers), "0"]]
