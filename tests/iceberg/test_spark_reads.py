import pytest

from tests.support.effort import quick_or_long
from tests.support.iceberg import CLEAN_UP, FLUSH, MERGE, snapshot_at
from tests.support.iceberg_model import ServedModel, served_values
from tools.dev.spark import SparkError

pytestmark = pytest.mark.slow

# Spark's connector has no time of day.
VALUES = served_values("TIME")


def at(snapshot):
    return "" if snapshot is None else f" VERSION AS OF {snapshot}"


@pytest.mark.parametrize("seed", range(quick_or_long(1, 12)))
def test_it_finds_the_lakes_rows_whatever_is_done(served, spark, seed, record_property):
    def read(table, snapshot):
        return spark.to_file(f"SELECT * FROM {table}{at(snapshot)}")

    model = ServedModel(f"spark {seed}", served, read, VALUES)
    model.run(60, steps_per_check=12, snapshots_per_check=2)
    record_property("Iceberg model: reads by Spark", model.reads)


def test_two_executors_read_every_snapshot_of_a_busy_table(served, spark):
    assert spark.ask(executors=True) == 2
    steps = [
        "CREATE TABLE t AS SELECT range::INT AS id, 'n' || range AS name FROM range(1000)",
        "INSERT INTO t VALUES (-1, 'inlined'), (-2, NULL)",
        "DELETE FROM t WHERE id IN (-1, 7)",
        "INSERT INTO t SELECT range, 'more' FROM range(1000, 1100)",
        "INSERT INTO t SELECT range, 'most' FROM range(1100, 1200)",
        "UPDATE t SET name = 'changed' WHERE id % 10 = 3 AND id < 1000",
        "CALL set_option('write_deletion_vectors', true);"
        "DELETE FROM t WHERE id BETWEEN 100 AND 150",
        "ALTER TABLE t ADD score INTEGER DEFAULT 42",
        "ALTER TABLE t ALTER id TYPE BIGINT",
        "ALTER TABLE t RENAME name TO title",
        "INSERT INTO t VALUES (1 << 30, 'last', NULL)",
        "ALTER TABLE t ALTER score TYPE DOUBLE",
    ]
    snapshots = []
    for sql in steps:
        served.run(sql)
        snapshots.append(served.snapshot())
    rewrite = "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0)"
    for upkeep in ("SELECT 1", f"{FLUSH}; {MERGE}; {rewrite}; {CLEAN_UP}"):
        served.run(upkeep)
        served.assert_same(spark.to_file("SELECT * FROM t"), "FROM t")
        for snapshot in snapshots:
            assert snapshot_at(served.metadata("t"), snapshot)["snapshot-id"] == snapshot
            theirs = spark.to_file(f"SELECT * FROM t{at(snapshot)}")
            served.assert_same(theirs, f"FROM t AT (VERSION => {snapshot})")


def test_each_type_reads_right_and_so_do_answers_from_bounds(served, spark):
    columns = {f"c{n}": values for n, values in enumerate(VALUES.values())}
    rows = max(map(len, columns.values()))
    select = ", ".join(f"[{', '.join(v)}][range + 1] AS {name}" for name, v in columns.items())
    served.run(f"CREATE TABLE t AS SELECT {select} FROM range({rows + 10})")
    served.run(f"INSERT INTO t SELECT {select} FROM range(3)")
    served.assert_same(spark.to_file("SELECT * FROM t"), "FROM t")
    flat = [
        name
        for name, kind in zip(columns, VALUES, strict=True)
        if kind[-1] != "]" and "STRUCT" not in kind and "MAP" not in kind
    ]
    # Without nested columns Spark takes its vectorized reader.
    served.run(f"CREATE TABLE flat AS SELECT {', '.join(flat)} FROM t")
    served.assert_same(spark.to_file("SELECT * FROM flat"), "FROM flat")
    for name in flat:
        ends = f"SELECT min({name}) AS low, max({name}) AS high, count({name}) AS n FROM t"
        if "JSON" not in columns[name][0]:
            served.assert_same(spark.to_file(ends), ends)


def test_filters_lose_no_row(served, spark):
    served.run("""
        CREATE TABLE t AS SELECT range::UINTEGER + 4000000000::UINTEGER AS big,
            range::FLOAT / 10::FLOAT AS tenth,
            CASE WHEN range = 0 THEN 'nan'::DOUBLE ELSE range END AS odd,
            (TIMESTAMP '2024-01-01' + to_seconds(range))::TIMESTAMP_MS AS moment,
            md5((range % 4)::TEXT)::UUID AS key, repeat('z', 300) || range AS long
        FROM range(20);
        ALTER TABLE t ALTER tenth TYPE DOUBLE""")
    for condition in [
        "big > 4000000010",
        "tenth > 0.1 AND tenth < 0.15",
        "tenth >= 1.899999976158142",
        "moment > TIMESTAMP '2024-01-01 00:00:10'",
        "long > repeat('z', 300) || '5'",
        "odd > 1000",
        "key = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b'",
        "key < 'd0000000-0000-0000-0000-000000000000'",
    ]:
        assert served.run(f"FROM t WHERE {condition}"), condition
        theirs = spark.to_file(f"SELECT * FROM t WHERE {condition}")
        served.assert_same(theirs, f"FROM t WHERE {condition}")


def test_it_finds_a_uuid_on_either_side_of_the_sign(served, spark):
    keys = [f"{digit}0000000-0000-0000-0000-000000000001" for digit in "19"]
    served.run(f"CREATE TABLE t AS SELECT {keys}[range % 2 + 1]::UUID AS key FROM range(20)")
    served.run("INSERT INTO t FROM t LIMIT 2")
    for key in keys:
        assert spark.sql(f"SELECT count(*) FROM t WHERE key = '{key}'") == [(11,)]


def test_an_incremental_read_gives_the_appended_rows_or_fails(served, spark):
    served.run("CREATE TABLE t AS FROM range(100) r(id)")
    start = served.snapshot()
    for first in range(100, 160, 20):
        served.run(
            f"INSERT INTO t FROM range({first}, {first + 20}); INSERT INTO t VALUES (-{first})"
        )
    appended = "FROM t WHERE id NOT BETWEEN 0 AND 99"
    served.assert_same(spark.to_file("t", **{"start-snapshot-id": start}), appended)
    served.run(MERGE)
    with pytest.raises(SparkError, match="not a parent ancestor"):
        spark.to_file("t", **{"start-snapshot-id": start})
