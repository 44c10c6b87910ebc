"""What a release stored opens, whole, in this one."""

import functools

import duckdb
import pytest

from tests.released import sample
from tests.support import damage
from tests.support.evolving_model import CLEAN_UP
from tests.support.iceberg import call, table_path
from tests.support.lake import Lake
from tests.support.search import groups_read
from tests.support.streams import on_shared_catalogs
from tests.support.text_rows import fetch
from tools.dev import hosts

RELEASES = sorted(path.name for path in sample.FOLDER.glob("v*"))
VERIFY = "FROM lochan_verify('lake', deep => true)"


@pytest.fixture(params=RELEASES)
def run(request, lake):
    sample.unpack(request.param, lake)
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql.replace("(DATA_PATH", "(OVERRIDE_DATA_PATH, DATA_PATH"))
        yield functools.partial(fetch, connection)


def test_every_snapshot_reads_as_it_did(run):
    totals = {
        snapshot: run(f"SELECT count(*), sum(id) FROM shop.sales AT (VERSION => {snapshot})")[0]
        for snapshot in (2, "'audited'", 5, 9, 10, 11)
    }
    assert totals == {
        2: ["60", "1770"],
        "'audited'": ["120", "7140"],
        5: ["100", "6950"],
        9: ["100", "6950"],
        10: ["101", "7070"],
        11: ["100", "7009"],
    }
    assert run(
        "SELECT rowid, * FROM shop.sales WHERE id IN (19, 30, 61, 119, 120) ORDER BY id"
    ) == [
        ["30", "30", "item 2", "2024-12-31", "9.99"],
        ["119", "119", "late", "2026-01-29", "1.50"],
        ["120", "120", "inlined", "2026-01-01", None],
    ]
    assert run("SELECT count(*) FROM shop.sales WHERE year(day) = 2026") == [["30"]]
    assert run("FROM shop.total") == [["313.98"]]
    assert run("FROM kinds") == [
        ["nan", str(2**127 - 1), "\\x00\\xFF", "2025-03-04 05:06:07.8+00", "{'tags': [é, NULL]}"]
    ]
    feed = "ducklake_table_changes('lake', 'shop', 'sales', 8, 11)"
    assert run(f"SELECT snapshot_id, change_type, id FROM {feed} ORDER BY ALL") == [
        ["8", "update_postimage", "30"],
        ["8", "update_preimage", "30"],
        ["10", "insert", "120"],
        ["11", "delete", "61"],
    ]
    assert run("SELECT snapshot_id FROM lake.snapshots() WHERE author = 'Ada'") == [["4"]]
    lineage = "lochan_lineage('lake', 'items', schema => 'shop', by_column => true)"
    assert run(f"SELECT source, source_column, source_snapshot FROM {lineage}") == [
        ["shop.sales", "item", "16"]
    ]
    assert run(VERIFY) == []


def test_its_checksums_and_its_backup_still_serve(lake, run):
    backup = lake.data_path.parent / "backup"
    damage.flip_a_bit(next(lake.data_path.glob("shop/sales/year=2026/*")))
    assert run(f"SELECT detail {VERIFY}") == [
        ["Its checksum is not the one that it was written with"]
    ]
    assert run(f"SELECT action FROM lochan_repair('lake', backup => '{backup}')") == [["replaced"]]
    assert run(f"SELECT files_copied FROM lochan_backup('lake', '{backup}')") == [["0"]]


def test_work_goes_on(lake, run):
    assert run("BEGIN; FROM lochan_set_commit_key('lake', 'batch ä')") == [["4"]]
    run("ROLLBACK; INSERT INTO shop.sales (id) FROM range(1000, 1100)")
    if lake.kind in sample.SERVERS:
        with pytest.raises(duckdb.Error, match="has been moved"):
            run(CLEAN_UP)
        run("CALL lochan_claim_data_path('lake')")
    # It needs the claim too, once a sample's scheduled files are past their grace period.
    run("CHECKPOINT")
    run(f"CALL ducklake_expire_snapshots('lake', older_than => now()); {CLEAN_UP}")
    assert run("SELECT count(*), count(DISTINCT rowid) FROM shop.sales") == [["200", "200"]]
    assert run("SELECT count(*) FROM shop.sales AT (VERSION => 'audited')") == [["120"]]
    assert run(VERIFY) == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_rows_in_its_log_are_drained(lake, release):
    sample.unpack(release, lake)
    for _ in ("hot", "drained"):
        with sample.serve(lake, "--override-data-path") as server:
            assert server.sql("SELECT count(*) FROM users") == [(4,)]
            assert server.sql(
                "SELECT id, name, big, real, tags, _extra, _tenant FROM users_latest ORDER BY id"
            ) == [
                (1, "Ada", None, None, None, None, "default"),
                (3, "é", 2**40, 0.5, [1], {"": "unnamed"}, "acme"),
            ]
            assert server.sql("SELECT bucket_counts, explicit_bounds FROM otel.metrics") == [
                ([1, 2], [0.5])
            ]
            assert server.stop() == 0


@pytest.mark.parametrize("release", RELEASES[1:])
def test_its_tokens_allow_what_they_did(lake, release):
    sample.unpack(release, lake)
    with sample.serve(lake, "--override-data-path") as server:
        server.token = sample.token(lake, "acme")
        assert server.sql("SELECT id FROM users_latest") == [(3,)]
        assert server.request("/v1/sql", "DELETE FROM users").status == 403
        server.token = sample.token(lake, "revoked")
        assert server.request("/v1/sql", "SELECT 1").json()["message"] == "The token was revoked"


@pytest.mark.parametrize("run", RELEASES[2:], indirect=True)
def test_its_indexes_serve(run):
    for condition, number in [
        ("body LIKE '%Ärger ' || md5('7')[:12]", "7"),
        ("body LIKE '%lk_12 x%'", "-1"),
        ("n + 0 = -1 AND n IN (-1, 9999)", "-1"),
    ]:
        query = f"SELECT n FROM logs WHERE {condition}"
        assert (run(query), groups_read(run, query)) == ([[number]], 1)


@pytest.mark.parametrize("run", RELEASES[2:], indirect=True)
def test_its_import_and_export_go_on(run, tmp_path):
    export = f"lochan_export_delta('lake', 'items', '{tmp_path}/delta', schema => 'shop')"
    assert run(f"SELECT delta_version FROM {export}") == [["0"]]
    run(f"INSERT INTO shop.items VALUES ('new'); CALL {export}")
    adopt = f"lochan_import_delta('lake', 'adopted', '{tmp_path}/delta')"
    assert run(f"SELECT row_count, files_added, files_removed FROM {adopt}") == [["10", "1", "0"]]
    assert run("SELECT description FROM lochan_describe('lake', 'described')") == [["its name"]]


@on_shared_catalogs
@pytest.mark.parametrize("release", RELEASES[2:])
def test_its_copies_and_the_keys_of_its_cluster_serve(lake, release):
    sample.unpack(release, lake)
    with sample.serve(lake, "--override-data-path") as server:
        for key in ("drained", "hot"):
            assert server.sql(f"SELECT count(*) FROM beats WHERE key = '{key}'") == [(1,)]
        assert server.send("beats", {"key": "drained"}, Idempotency_Key="drained")["duplicate"]


@pytest.mark.parametrize("release", RELEASES[3:])
def test_what_its_iceberg_clients_set_is_served(lake, release):
    sample.unpack(release, lake)
    with sample.serve(lake, "--override-data-path") as server:
        served = call(server, "GET", table_path("served")).json()["metadata"]
    assert served["properties"]["team"] == served["snapshots"][-1]["summary"]["job"] == "é"
    assert served["current-snapshot-id"] > 1 << 32  # The client's, and not the lake's.
    assert served["snapshots"][-1]["summary"]["total-records"] == "3"


@damage.on_sqlite
def test_each_table_that_lochan_adds_today_is_in_a_sample(lake, tmp_path):
    def own_tables(folder):
        catalogs = (folder / "catalog.sqlite", folder / "backup/catalog.sqlite")
        sql = "SELECT sql FROM sqlite_schema WHERE name GLOB 'lochan_*'"
        return {row for path in catalogs for row in Lake(f"sqlite:{path}", folder).in_catalog(sql)}

    sample.write(lake)
    sample.unpack(RELEASES[-1], Lake("sqlite:", tmp_path / "released/data"))
    assert own_tables(tmp_path) == own_tables(tmp_path / "released") != set()
