"""Each write must leave the lake as the same statement leaves a plain DuckDB table."""

from pathlib import Path

import pytest

from tests.support.iceberg import CLEAN_UP, EXPIRE, FLUSH, REMOVE_ORPHANS, before_commits
from tools.dev.spark import SparkError

pytestmark = pytest.mark.slow

MODES = ["copy-on-write", "merge-on-read"]


def set_mode(spark, mode):
    modes = ", ".join(f"'write.{kind}.mode' = '{mode}'" for kind in ("delete", "update", "merge"))
    spark.sql(f"ALTER TABLE t SET TBLPROPERTIES ({modes})")


@pytest.mark.parametrize("mode", MODES)
def test_its_changes_to_files_and_inlined_rows_are_snapshots(served, spark, mode):
    for sql in [
        "CREATE TABLE {} AS SELECT range AS id, 'n' || range AS name FROM range(300)",
        "INSERT INTO {} VALUES (-1, 'a'), (-2, 'b'), (-3, 'c'), (-4, 'd')",
        "DELETE FROM {} WHERE id IN (5, -4)",
    ]:
        served.run(f"{sql.format('t')}; {sql.format('memory.t')}")
    set_mode(spark, mode)
    history = []
    for sql in [
        "INSERT INTO {} VALUES (1000, 'new'), (1001, NULL)",
        "DELETE FROM {} WHERE id IN (6, -1) OR id BETWEEN 200 AND 250",
        "UPDATE {} SET name = 'changed' WHERE id IN (7, -2, 1000)",
        "MERGE INTO {} t USING (SELECT 8 AS id UNION SELECT 9 UNION SELECT 2000) s ON t.id = s.id"
        " WHEN MATCHED AND s.id = 8 THEN DELETE WHEN MATCHED THEN UPDATE SET name = 'merged'"
        " WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, 'added')",
        "DELETE FROM {} WHERE id >= 1000",
        "DELETE FROM {} WHERE id < 0",
    ]:
        before = served.snapshot()
        spark.sql(sql.format("t"))
        served.run(sql.format("memory.t"))
        assert served.snapshot() == before + 1
        served.assert_same("FROM t", "FROM memory.t")
        served.assert_same(spark.to_file("SELECT * FROM t"), "FROM t")
        served.run(f"CREATE TABLE memory.at{before + 1} AS FROM t")
        history.append(before + 1)
    served.run(f"{FLUSH}; {REMOVE_ORPHANS}; {CLEAN_UP}")
    ids = dict(spark.sql("SELECT summary['lochan.snapshot-id'], snapshot_id FROM main.t.snapshots"))
    for snapshot in history:
        served.assert_same(f"FROM t AT (VERSION => {snapshot})", f"FROM memory.at{snapshot}")
    theirs = spark.to_file(f"SELECT * FROM t VERSION AS OF {ids[str(history[2])]}")
    served.assert_same(theirs, f"FROM memory.at{history[2]}")
    assert served.run("FROM lochan_verify('lake', deep => true)") == []


def test_it_creates_alters_renames_and_drops(served, spark):
    spark.sql("CREATE NAMESPACE sales COMMENT 'What we sold'")
    spark.sql("""
        CREATE TABLE sales.orders (
            id INT NOT NULL COMMENT 'The key', price DECIMAL(9, 2), made TIMESTAMP, gone STRING,
            place STRUCT<city: STRING, zip: INT>, tags ARRAY<STRING>, counts MAP<STRING, FLOAT>)
        PARTITIONED BY (days(made), bucket(2, id)) COMMENT 'All orders'""")
    spark.sql("""
        INSERT INTO sales.orders
        SELECT id, id / 4, TIMESTAMP '2024-02-28 12:00:00' + make_interval(0, 0, 0, id % 3), 'x',
            named_struct('city', 'Oban', 'zip', id), array('a', NULL), map('k', 0.5)
        FROM range(30)""")
    for change in [
        "ADD COLUMN note STRING AFTER id",
        "ADD COLUMN place.street STRING FIRST",
        "RENAME COLUMN price TO cost",
        "RENAME COLUMN place.zip TO code",
        "ALTER COLUMN id TYPE BIGINT",
        "ALTER COLUMN cost TYPE DECIMAL(20, 2)",
        "ALTER COLUMN cost COMMENT 'With tax'",
        "ALTER COLUMN id DROP NOT NULL",
        "DROP COLUMN gone",
        "WRITE ORDERED BY cost DESC",
        "RENAME TO sales.sold",
    ]:
        spark.sql(f"ALTER TABLE sales.orders {change}")
    spark.sql("INSERT INTO sales.sold (id, note) VALUES (NULL, 'none'), (5000000000, 'big')")
    served.run("INSERT INTO sales.sold (id, note, place) VALUES (77, 'own', ('High St', 'Ayr', 1))")
    described = served.run(
        "SELECT column_name, data_type, comment FROM duckdb_columns() WHERE table_name = 'sold'"
    )
    assert described == [
        ("id", "BIGINT", "The key"),
        ("note", "VARCHAR", None),
        ("cost", "DECIMAL(20,2)", "With tax"),
        ("made", "TIMESTAMP WITH TIME ZONE", None),
        ("place", "STRUCT(street VARCHAR, city VARCHAR, code INTEGER)", None),
        ("tags", "VARCHAR[]", None),
        ("counts", "MAP(VARCHAR, FLOAT)", None),
    ]
    assert served.run("SELECT comment FROM duckdb_tables() WHERE table_name = 'sold'") == [
        ("All orders",)
    ]
    assert served.run("SELECT count(*), sum(place.code), sum(cost)::TEXT FROM sales.sold") == [
        (33, 436, "108.75")
    ]
    assert served.run("SELECT count(*) FROM sales.sold WHERE day(made) = 29 AND id = 1") == [(1,)]
    served.assert_same(spark.to_file("SELECT * FROM sales.sold"), "FROM sales.sold")
    assert spark.sql("SELECT id FROM sales.sold WHERE id = 4") == [(4,)]
    with pytest.raises(SparkError, match="not empty"):
        spark.sql("DROP NAMESPACE sales")
    spark.sql("DROP TABLE sales.sold")
    spark.sql("DROP NAMESPACE sales")
    assert served.run("FROM duckdb_schemas() WHERE schema_name = 'sales'") == []


def test_create_table_as_and_overwrites(served, spark):
    def parts():
        return served.run("SELECT part, count(*) FROM t GROUP BY ALL ORDER BY ALL")

    before = served.snapshot()
    spark.sql(
        "CREATE TABLE t PARTITIONED BY (part) AS"
        " SELECT named_struct('a', id) AS s, id % 3 AS part FROM range(30)"
    )
    assert served.snapshot() == before + 1
    served.run("INSERT INTO t VALUES ({'a': -1}, 0), ({'a': -2}, 1)")
    spark.sql("INSERT OVERWRITE t PARTITION (part = 0) VALUES (named_struct('a', 7))")
    assert parts() == [(0, 1), (1, 11), (2, 10)]
    spark.sql("SET spark.sql.sources.partitionOverwriteMode = dynamic")
    try:
        spark.sql("INSERT OVERWRITE t VALUES (named_struct('a', 8), 1), (named_struct('a', 9), 5)")
        assert parts() == [(0, 1), (1, 1), (2, 10), (5, 1)]
        # Iceberg sees no partitions here, and would replace the whole table.
        served.run("CREATE TABLE m (d DATE); ALTER TABLE m SET PARTITIONED BY (month(d))")
        served.run("INSERT INTO m VALUES ('2024-01-01')")
        with pytest.raises(SparkError, match="dynamic overwrite"):
            spark.sql("INSERT OVERWRITE m VALUES (DATE '2024-02-01')")
    finally:
        spark.sql("SET spark.sql.sources.partitionOverwriteMode = static")
    spark.sql("INSERT OVERWRITE t VALUES (named_struct('a', 1), 9)")
    assert parts() == [(9, 1)]
    spark.sql("CREATE OR REPLACE TABLE t AS SELECT 'new' AS word, 4L AS part")
    assert served.run("FROM t") == [("new", 4)]
    assert served.run(f"SELECT count(*) FROM t AT (VERSION => {before + 1})") == [(30,)]
    spark.sql("TRUNCATE TABLE t")
    assert served.run("FROM t") == spark.sql("SELECT * FROM t") == []


@pytest.mark.parametrize("mode", MODES)
def test_no_update_is_lost_to_a_native_writer(served, spark, mode):
    """The lake's commit comes after Spark has planned, and before it commits."""
    served.run("CREATE TABLE t AS SELECT range AS id, 0 AS n FROM range(100)")
    set_mode(spark, mode)

    def race(own):
        with before_commits(served.server, [lambda: served.run(own)]) as uri:
            spark.use_catalog(type="rest", uri=uri)
            spark.sql("UPDATE main.t SET n = n + 1 WHERE id = 1")

    for own in [
        "UPDATE t SET n = n + 10 WHERE id = 1",
        "INSERT INTO t VALUES (1, 100)",
        f"INSERT INTO t VALUES (1, 200); INSERT INTO t VALUES (1, 300); {FLUSH}",
        "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0)",
        "DELETE FROM t WHERE n = 100",
    ]:
        if "rewrite" in own:
            served.run("UPDATE t SET n = 5 WHERE n = 300")
            served.run(f"{FLUSH}; DELETE FROM t WHERE n = 5")
        with pytest.raises(SparkError, match=r"ValidationException|no longer has|not an ancestor"):
            race(own)
    race("INSERT INTO t VALUES (5000, 0)")
    rows = served.run("SELECT id, n FROM t WHERE id IN (1, 5000) ORDER BY ALL")
    assert rows == [(1, 11), (1, 201), (5000, 0)]
    assert served.run("FROM lochan_verify('lake')") == []


def test_nothing_that_it_does_removes_a_file_of_the_lake(served, spark):
    served.run("CREATE TABLE t AS FROM range(100) r(id); INSERT INTO t FROM range(100, 200)")
    spark.sql("INSERT INTO t VALUES (-1)")
    kept = served.snapshot()
    files = [Path(path) for (path,) in served.run("SELECT data_file FROM list_files('t')")]
    rewritten = spark.sql(
        "CALL system.rewrite_data_files(table => 'main.t', options => map('min-input-files', '2'))"
    )
    assert rewritten[0][:2] == (3, 1)
    served.assert_same("FROM t", f"FROM t AT (VERSION => {kept})")
    spark.sql("CALL system.rewrite_manifests('main.t')")
    first = served.metadata("t")["snapshots"][0]["snapshot-id"]
    for sql, message in [
        ("CALL system.expire_snapshots('main.t', now())", "GC is disabled"),
        ("CALL system.remove_orphan_files('main.t')", "GC is disabled"),
        ("DROP TABLE t PURGE", "GC is disabled"),
        ("ALTER TABLE t SET TBLPROPERTIES ('gc.enabled' = 'true')", "gc.enabled cannot"),
        (f"CALL system.rollback_to_snapshot('main.t', {first})", "lochan_restore"),
        ("ALTER TABLE t CREATE BRANCH b", "no branch but main"),
    ]:
        with pytest.raises(SparkError, match=message):
            spark.sql(sql)
    spark.sql("DROP TABLE t")
    assert served.run(f"SELECT count(*) FROM t AT (VERSION => {kept})") == [(201,)]
    served.run(f"{EXPIRE}; {CLEAN_UP}")
    assert [path for path in files if path.exists()] == []


def test_a_value_that_the_lakes_type_lacks_is_refused(served, spark):
    served.run("CREATE TABLE t (small UTINYINT, big UBIGINT, doc JSON)")
    spark.sql("""INSERT INTO t VALUES (255, 18446744073709551615, '{"a": 1}')""")
    for row, column in [("256, 1, '1'", "small"), ("1, -1, '1'", "big"), ("1, 1, '{'", "doc")]:
        with pytest.raises(SparkError, match=f'Column "{column}" is'):
            spark.sql(f"INSERT INTO t VALUES ({row})")
    assert served.run("FROM t WHERE small > 200") == [(255, 2**64 - 1, '{"a": 1}')]
    assert served.run("SELECT count(*) FROM t") == [(1,)]


def test_a_merge_into_an_empty_table_sees_rows_that_a_flush_has_folded(served, spark):
    served.run("CREATE TABLE t (id BIGINT)")
    own = f"INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); {FLUSH}"
    with before_commits(served.server, [lambda: served.run(own)]) as uri:
        spark.use_catalog(type="rest", uri=uri)
        with pytest.raises(SparkError, match="Cannot determine history"):
            spark.sql(
                "MERGE INTO main.t USING (SELECT 1L AS id) s ON t.id = s.id"
                " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *"
            )
    assert served.run("FROM t ORDER BY id") == [(1,), (2,)]


def test_a_later_not_null_is_hidden_from_it_and_still_holds(served, spark):
    served.run(f"""
        CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2); ALTER TABLE t ADD n INTEGER;
        UPDATE t SET n = 1; ALTER TABLE t ALTER n SET NOT NULL; {FLUSH}""")
    assert spark.sql("SELECT sum(n) FROM t") == [(2,)]
    spark.sql("ALTER TABLE t ADD COLUMN note STRING")
    with pytest.raises(SparkError, match="NOT NULL constraint failed"):
        spark.sql("INSERT INTO t VALUES (3, NULL, NULL)")
    served.run(EXPIRE)
    assert served.metadata("t")["schemas"][-1]["fields"][1]["required"]
    served.assert_same(spark.to_file("SELECT * FROM t"), "FROM t")
