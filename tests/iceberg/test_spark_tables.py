"""Tables in Spark's own folders, with no server."""

import duckdb
import pytest

from tests.support.iceberg import assert_same

pytestmark = pytest.mark.slow


@pytest.fixture
def own_spark(started_spark, tmp_path):
    started_spark.use_catalog(type="hadoop", warehouse=tmp_path / "w")
    return started_spark


@pytest.mark.parametrize(("granularity", "codec"), [("file", "snappy"), ("partition", "zstd")])
def test_position_deletes_are_scanned_and_imported(
    own_spark, connection, run, tmp_path, granularity, codec
):
    own_spark.sql(f"""
        CREATE TABLE db.t PARTITIONED BY (part) TBLPROPERTIES (
            'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read',
            'write.delete.granularity' = '{granularity}',
            'write.avro.compression-codec' = '{codec}',
            'write.manifest.compression-codec' = '{codec}',
            'write.metadata.compression-codec' = 'gzip')
        AS SELECT id, CAST(id % 2 AS INT) AS part, 'n' || id AS name FROM range(100)""")
    folder = tmp_path / "w/db/t"
    for sql in [
        "INSERT INTO db.t SELECT id, id % 2, 'more' FROM range(100, 150)",
        "DELETE FROM db.t WHERE id % 7 = 0",
        "ALTER TABLE db.t ALTER part TYPE BIGINT",
        "UPDATE db.t SET name = 'changed' WHERE id % 10 = 1",
        "DELETE FROM db.t WHERE id % 11 = 0",
    ]:
        own_spark.sql(sql)
        run(f"CALL lochan_import_iceberg('lake', 't', '{folder}', history => true)")
    theirs = own_spark.to_file("SELECT * FROM db.t")
    for ours in (f"lochan_iceberg_scan('{folder}')", "t"):
        assert_same(connection, theirs, f"FROM {ours}")
        assert run(f"SELECT count(*) FROM {ours}") == own_spark.sql("SELECT count(*) FROM db.t")


def test_a_column_that_only_the_manifest_has(own_spark, connection, run, tmp_path):
    rows = "SELECT range AS id, DATE '2024-01-01' + range::INT % 2 AS day FROM range(10)"
    run(f"COPY ({rows}) TO '{tmp_path}/hive' (FORMAT parquet, PARTITION_BY day)")
    own_spark.sql("CREATE TABLE db.t (id BIGINT, day DATE) PARTITIONED BY (day)")
    own_spark.sql(f"CALL system.add_files('db.t', '`parquet`.`{tmp_path}/hive`')")
    folder = tmp_path / "w/db/t"
    run(f"CALL lochan_import_iceberg('lake', 't', '{folder}')")
    for ours in (f"lochan_iceberg_scan('{folder}')", "t"):
        assert_same(connection, rows, f"FROM {ours}")
    run(f"CALL lochan_export_iceberg('lake', 't', '{tmp_path}/w/db/back')")
    assert_same(connection, own_spark.to_file("SELECT * FROM db.back"), rows)
    assert list(tmp_path.glob("w/db/back/*/*.rows")) == []
    own_spark.sql("INSERT INTO db.back VALUES (1, NULL)")
    with pytest.raises(duckdb.Error, match="changed by another writer"):
        run(f"CALL lochan_export_iceberg('lake', 't', '{tmp_path}/w/db/back')")
