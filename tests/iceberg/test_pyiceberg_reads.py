import datetime
import os
import subprocess

import pyarrow
import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import BadRequestError, NoSuchNamespaceError, NoSuchTableError

from tests.support.effort import quick_or_long
from tests.support.iceberg import CLEAN_UP, EXPIRE, FLUSH, MERGE, ServedLake
from tests.support.iceberg_model import ServedModel, served_values
from tools.dev import hosts, minio
from tools.dev.server import Server
from tools.dev.workspace import PROGRAM

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(quick_or_long(2, 30)))
def test_it_finds_the_lakes_rows_whatever_is_done(served, catalog, seed, record_property):
    def read(table, snapshot):
        return catalog.load_table(table).scan(snapshot_id=snapshot).to_arrow()

    model = ServedModel(f"pyiceberg {seed}", served, read, served_values())
    model.run(60, steps_per_check=6, snapshots_per_check=2)
    record_property("Iceberg model: reads by PyIceberg", model.reads)


def test_it_lists_schemas_and_tables_whatever_their_names(served, catalog):
    served.run("""
        CREATE SCHEMA "a b+c/d"; CREATE TABLE "a b+c/d"."50% é?#" AS SELECT 1 AS "it's a.b";
        CREATE VIEW "a b+c/d".v AS SELECT 1""")
    assert {("a b+c/d",), ("main",)} <= set(catalog.list_namespaces())
    assert catalog.list_namespaces("main") == []
    assert catalog.list_tables(("a b+c/d",)) == [("a b+c/d", "50% é?#")]
    table = catalog.load_table(("a b+c/d", "50% é?#"))
    assert table.scan().to_arrow().to_pylist() == [{"it's a.b": 1}]
    assert not catalog.table_exists(("a b+c/d", "v"))
    with pytest.raises(NoSuchTableError):
        catalog.load_table("main.none")
    with pytest.raises(NoSuchNamespaceError):
        catalog.list_tables("none")


def test_statistics_and_partitions_rule_files_out(served, catalog):
    served.run(
        """
        CREATE TABLE t (id BIGINT, region VARCHAR, at TIMESTAMPTZ, price DECIMAL(9, 2));
        ALTER TABLE t SET PARTITIONED BY (region, year("at"), month("at"), bucket(4, id));
        INSERT INTO t SELECT range, ['north', 'south', NULL][range % 3 + 1],
            TIMESTAMPTZ '1969-11-01 00:00:00Z' + to_days(range::INT // 4), range / 4 - 50
        FROM range(480)""".replace(" at ", ' "at" ')
    )
    served.run("INSERT INTO t VALUES (1000, 'east', '2030-01-01', 1), (1001, NULL, NULL, NULL)")
    table = catalog.load_table("main.t")
    transforms = [str(field.transform) for field in table.spec().fields]
    assert transforms == ["identity", "month", "bucket[4]"]
    everything = list(table.scan().plan_files())
    assert {task.file.spec_id for task in everything} == {table.spec().spec_id}
    for theirs, ours in [
        ("id = 77", None),
        ("id = 1000", None),
        ("region = 'south'", None),
        ("region IS NULL", None),
        ("price < -45.5", None),
        ("at < '1969-12-05T00:00:00+00:00'", """"at" < '1969-12-05'"""),
    ]:
        scan = table.scan(row_filter=theirs.replace("-45.5", "-45.50"))
        assert 0 < len(list(scan.plan_files())) < len(everything) * 0.6, theirs
        served.assert_same(scan.to_arrow(), f"FROM t WHERE {ours or theirs}")


def test_it_travels_by_time_and_by_tag_after_upkeep(served, catalog):
    served.run("CREATE TABLE t (id INTEGER)")
    for first in range(0, 100, 20):
        served.run(f"INSERT INTO t FROM range({first}, {first + 20}); INSERT INTO t VALUES (-1)")
        if first == 40:
            served.run("CALL lochan_create_tag('lake', 'audit')")
            tagged = served.snapshot()
    catalog.load_table("main.t")
    served.run(f"{FLUSH}; {MERGE}; {CLEAN_UP}; DELETE FROM t WHERE id % 2 = 0")
    table = catalog.load_table("main.t")
    past = f"FROM t AT (VERSION => {tagged})"
    assert table.snapshot_by_name("audit").snapshot_id == tagged
    served.assert_same(table.scan(snapshot_id=tagged).to_arrow(), past)
    [(time,)] = served.run(f"SELECT snapshot_time FROM snapshots() WHERE snapshot_id = {tagged}")
    millis = (time - datetime.datetime.fromtimestamp(0, datetime.UTC)) // datetime.timedelta(
        milliseconds=1
    )
    assert {s.timestamp_ms for s in table.snapshots() if s.snapshot_id == tagged} == {millis}
    served.assert_same(table.scan().to_arrow(), "FROM t")


def test_added_files_are_shared_where_one_name_mapping_serves(served, catalog, tmp_path):
    served.run("CREATE TABLE t (id BIGINT, s STRUCT(l INTEGER[]), part VARCHAR)")
    served.run("ALTER TABLE t SET PARTITIONED BY (part)")

    def add(name, select):
        path = tmp_path / f"outside/part={name}/rows.parquet"
        path.parent.mkdir(parents=True)
        served.run(f"COPY (SELECT {select} FROM range(20)) TO '{path}'")
        served.run(f"CALL ducklake_add_data_files('lake', 't', '{path}')")

    add("a", "range AS id, {'l': [range::INT, NULL]} AS s")
    served.run("ALTER TABLE t RENAME id TO key")
    add("b", "{'l': [1]} AS s, range AS key")
    # From here on `id` names another field than in the first file.
    served.run("ALTER TABLE t ADD id BIGINT")
    add("c", "range AS key, -range AS id, {'l': [2]} AS s")
    served.run("DELETE FROM t WHERE key = 3")
    scan = catalog.load_table("main.t").scan()
    served.assert_same(scan.to_arrow(), "FROM t")
    shared = {
        task.file.partition[0] for task in scan.plan_files() if "/outside/" in task.file.file_path
    }
    assert shared == {"a", "b"}


def test_a_refusal_names_the_column(served, catalog):
    served.run("CREATE TABLE t (id INTEGER, waited INTERVAL)")
    with pytest.raises(BadRequestError, match='"waited" is of type interval'):
        catalog.load_table("main.t")


def test_it_reads_and_writes_a_lake_in_an_object_store(tmp_path):
    lake, data = f"sqlite:{tmp_path}/catalog.sqlite", f"s3://{minio.BUCKET}/lake/"
    env = {"HOME": str(tmp_path), "http_proxy": ""}
    with minio.server() as store, hosts.connect_lochan() as own:
        own.execute(f"{hosts.load_httpfs_sql()}; SET GLOBAL http_proxy = ''; {store.secret_sql()}")
        own.execute(f"ATTACH 'ducklake:{lake}' AS lake (DATA_PATH '{data}'); USE lake")
        own.execute("CREATE TABLE t AS SELECT range AS id FROM range(100)")
        own.execute("INSERT INTO t VALUES (-1); DELETE FROM t WHERE id = 5")
        secret = store.secret_sql().replace("SECRET store", "PERSISTENT SECRET store")
        subprocess.run([PROGRAM, "sql", lake, secret], env=os.environ | env, check=True)
        with Server([lake], tmp_path / "state", env=env, upkeep_enabled="false") as server:
            served = ServedLake(server, own)
            keys = {"access-key-id": store.key_id, "secret-access-key": store.secret}
            keys |= {"endpoint": f"http://{store.endpoint}", "region": "us-east-1"}
            catalog = RestCatalog("lake", uri=served.uri, **{f"s3.{k}": v for k, v in keys.items()})
            table = catalog.load_table("main.t")
            served.assert_same(table.scan().to_arrow(), "FROM t")
            served.assert_same(f"FROM {served.scan('t')}", "FROM t")
            table.append(pyarrow.table({"id": [1000]}))
            table.delete("id < 3")
            assert served.run("SELECT count(*), max(id) FROM t") == [(97, 1000)]
            derived = f"SELECT count(*) FROM glob('{data}main/iceberg.cache/**')"
            before = served.run(derived)
            served.run(f"{EXPIRE}; {CLEAN_UP}")
            assert served.run(derived) < before
            served.assert_same(catalog.load_table("main.t").scan().to_arrow(), "FROM t")
