"""Tables that PyIceberg keeps in a catalog of its own."""

from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from pyiceberg.transforms import DayTransform, TruncateTransform
from pyiceberg.types import LongType, StringType

from tests.support.iceberg import CLEAN_UP, EXPIRE, REMOVE_ORPHANS, assert_same

pytestmark = pytest.mark.slow


@pytest.fixture
def rows(connection):
    return lambda first, end: connection.execute(
        "SELECT range::INT AS id, ['a b', NULL, 'é/='][range % 3 + 1] AS part, range / 3 AS x,"
        " TIMESTAMPTZ '2024-01-01' + to_hours(range * 3) AS moment, {'l': [range], 'd': 1.5} AS s"
        f" FROM range({first}, {end})"
    ).to_arrow_table()


@pytest.fixture
def theirs(tmp_path):
    catalog = SqlCatalog(
        "own", uri=f"sqlite:///{tmp_path}/own.db", warehouse=f"file://{tmp_path}/w"
    )
    catalog.create_namespace("db")
    yield catalog
    catalog.close()


@pytest.fixture(params=["1", "2"])
def table(request, theirs, rows):
    """With a history of changes to its rows, its columns and its partitioning."""
    table = theirs.create_table(
        "db.t", rows(0, 0).schema, properties={"format-version": request.param}
    )
    table.append(rows(0, 20))
    with table.update_spec() as spec:
        spec.add_identity("part").add_field("moment", DayTransform())
        spec.add_field("id", TruncateTransform(1000))
    table.append(rows(20, 40))
    table.delete("id = 3 or id = 25")
    with table.update_schema() as schema:
        schema.update_column("id", LongType()).rename_column("s", "nested").delete_column("x")
    with table.update_schema() as schema:
        schema.add_column("x", StringType()).move_first("x")
    table.append(
        pyarrow.table(
            {"id": [1 << 40], "x": ["new"], "part": ["z"], "moment": rows(0, 1)["moment"]}
        )
    )
    return table


def test_a_scan_gives_each_snapshots_rows_and_skips_files(connection, run, table):
    scan = f"lochan_iceberg_scan('{table.location()}')"
    assert_same(connection, table.scan().to_arrow(), f"FROM {scan}")
    for snapshot in table.snapshots():
        version = f"version => {snapshot.snapshot_id}"
        past = f"FROM lochan_iceberg_scan('{table.metadata_location}', {version})"
        assert_same(connection, table.scan(snapshot_id=snapshot.snapshot_id).to_arrow(), past)
    run(f"CREATE TABLE memory.plain AS FROM {scan}")
    for condition in [
        "part IS NULL",
        "part = 'é/='",
        "moment < '2024-01-02'",
        "nested.d > 1",
        "x IS NULL",
    ]:
        assert_same(
            connection, f"FROM {scan} WHERE {condition}", f"FROM memory.plain WHERE {condition}"
        )
    for task in table.scan(row_filter="id < 1000").plan_files():
        Path(task.file.file_path.removeprefix("file://")).unlink()
    assert run(f"SELECT x FROM {scan} WHERE id > 1000") == [("new",)]


@pytest.mark.parametrize("in_place", [False, True])
def test_an_import_takes_the_history_and_catches_up(connection, run, table, rows, in_place):
    def catch_up():
        options = f"history => true, in_place => {in_place}"
        return run(f"CALL lochan_import_iceberg('lake', 't', '{table.location()}', {options})")

    assert [step[0] for step in catch_up()] == [s.snapshot_id for s in table.snapshots()]
    for snapshot in table.snapshots():
        [(own,)] = run(
            f"SELECT snapshot_id FROM snapshots()"
            f" WHERE commit_message LIKE 'Iceberg snapshot {snapshot.snapshot_id} %'"
        )
        past = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow()
        assert_same(connection, past, f"FROM t AT (VERSION => {own})")
    table.append(pyarrow.table({"id": [77], "part": ["z"], "moment": rows(0, 1)["moment"]}))
    assert [step[1:5] for step in catch_up()] == [(40, 1, 0 if in_place else 1, 0)]
    assert_same(connection, table.scan().to_arrow(), "FROM t")
    assert run("SELECT id FROM t WHERE part = 'a b' AND day(moment) = 4 ORDER BY id") == [
        (24,),
        (27,),
        (30,),
    ]
    assert run("FROM lochan_verify('lake', deep => true)") == []
    # It keeps the source's field ids, so an export shares every file.
    [(path, *_)] = run("CALL lochan_export_iceberg('lake', 't', snapshots => 1)")
    assert_same(connection, StaticTable.from_metadata(path).scan().to_arrow(), "FROM t")
    assert list(Path(path).parents[1].rglob("*.rows")) == []
    run(f"DROP TABLE t; {EXPIRE}; {CLEAN_UP}; {REMOVE_ORPHANS}")
    assert len(table.scan().to_arrow()) == 40


def test_files_without_ids_are_read_by_the_name_mapping(connection, run, theirs, rows, tmp_path):
    table = theirs.create_table("db.t", rows(0, 0).schema)
    assert run(f"SELECT count(*) FROM lochan_iceberg_scan('{table.location()}')") == [(0,)]
    assert run(f"CALL lochan_import_iceberg('lake', 't', '{table.location()}')")[0][:2] == (None, 0)
    pyarrow.parquet.write_table(rows(0, 10), tmp_path / "plain.parquet")
    table.add_files([f"{tmp_path}/plain.parquet"])
    with table.update_schema() as schema:
        schema.rename_column("id", "key").rename_column("s.d", "e")
    run(f"CALL lochan_import_iceberg('lake', 't', '{table.location()}')")
    for ours in (f"lochan_iceberg_scan('{table.location()}')", "t"):
        assert run(f"SELECT sum(key), sum(s.e) FROM {ours}") == [(45, 15)]
    table.transaction().remove_properties("schema.name-mapping.default").commit_transaction()
    with pytest.raises(duckdb.Error, match="has no field ids"):
        run(f"FROM lochan_iceberg_scan('{table.location()}')")


def test_a_file_that_is_listed_twice_is_not_imported(run, theirs, rows, tmp_path):
    table = theirs.create_table("db.t", rows(0, 0).schema)
    pyarrow.parquet.write_table(rows(0, 10), tmp_path / "plain.parquet")
    for _ in range(2):
        table.add_files([f"{tmp_path}/plain.parquet"], check_duplicate_files=False)
    assert run(f"SELECT count(*) FROM lochan_iceberg_scan('{table.location()}')") == [(20,)]
    with pytest.raises(duckdb.Error, match=r'plain\.parquet" twice'):
        run(f"CALL lochan_import_iceberg('lake', 't', '{table.location()}')")
