"""The reference on a lake that is served to Iceberg's clients."""

import os
import sys

import pytest

from tests.support.iceberg import CLEAN_UP, REMOVE_ORPHANS, call, table_path
from tools.dev.server import Server

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("lake", ["sqlite"], indirect=True)]


@pytest.fixture
def server(lake, tmp_path):
    arguments = [lake.catalog, "--data-path", lake.data_path]
    with Server(arguments, tmp_path / "state", upkeep_enabled="false") as server:
        yield server


@pytest.fixture
def catalog(server):
    sys.path.append(os.environ["LOCHAN_TEST_PYICEBERG"])
    from pyiceberg.catalog.rest import RestCatalog

    return RestCatalog("lake", uri=f"http://{server.http}/iceberg")


def test_what_it_writes_is_served_and_its_cleanup_spares_derived_files(
    lake, server, catalog, theirs
):
    theirs.run(f"{lake.attach_sql}; CREATE TABLE t AS FROM range(100) r(id)")
    for sql in [
        "DELETE FROM t WHERE id < 20",
        "INSERT INTO t VALUES (-1)",
        "DELETE FROM t WHERE id < 40 AND id >= 0",
        "DELETE FROM t WHERE id = 50",
        "INSERT INTO t FROM range(100, 130)",
        "INSERT INTO t FROM range(130, 160)",
        "CALL ducklake_flush_inlined_data('lake'); CALL ducklake_merge_adjacent_files('lake')",
        "CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.1)",
    ]:
        theirs.run(f"{sql}; {CLEAN_UP}")
        table = catalog.load_table("main.t")
        theirs.run(REMOVE_ORPHANS)
        for snapshot in table.snapshots():
            ids = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow()["id"].to_pylist()
            past = f"FROM t AT (VERSION => {snapshot.snapshot_id}) ORDER BY id"
            assert [[str(id)] for id in sorted(ids)] == theirs.run(past), sql
    assert call(server, "GET", table_path("t")).status == 200


def test_it_reads_and_changes_what_a_client_has_written(lake, server, catalog, theirs):
    import pyarrow
    from pyiceberg.types import StringType

    catalog.create_namespace("s", {"owner": "ada"})
    catalog.update_namespace_properties("s", updates={"comment": "Ours"})
    rows = pyarrow.table({"s": [{"l": [n]} for n in range(30)], "id": range(30)})
    table = catalog.create_table("s.t", rows.schema, properties={"team": "a"})
    table.append(rows)
    server.sql("INSERT INTO s.t VALUES (NULL, -1)")
    with table.refresh().update_schema() as schema:
        schema.add_column("note", StringType()).move_first("note")
    table.delete("id = 3")
    server.sql("INSERT INTO s.t VALUES ('ours', NULL, -2)")
    theirs.run(f"{lake.attach_sql}; INSERT INTO s.t VALUES ('theirs', NULL, -3)")
    theirs.run(f"DELETE FROM s.t WHERE id > 1; FROM snapshots(); {REMOVE_ORPHANS}")
    assert theirs.run("FROM s.t ORDER BY id") == [
        ["theirs", None, "-3"],
        ["ours", None, "-2"],
        [None, None, "-1"],
        [None, "{'l': [0]}", "0"],
        [None, "{'l': [1]}", "1"],
    ]
    assert sorted(table.refresh().scan().to_arrow()["id"].to_pylist()) == [-3, -2, -1, 0, 1]
