"""The tables that Spark and others wrote for the tests of Delta's own projects."""

import json
import shutil

import duckdb
import pytest

from tests.support.delta import differences
from tools.dev.workspace import ROOT

TABLES = ROOT.parent / "shared/data/delta"
READABLE = sorted(file.parent.name for file in TABLES.glob("*/expected.json"))
WITHOUT_ROWS = [name for name in READABLE if not (TABLES / name / "_expected").exists()]
# delta-rs cannot read these. All their files are live.
WIDENED = ["type-widening", "type-widening-nested"]
# Its writer's zone, which the expected rows go by.
OPTIONS = {"data-reader-partition-values": ", partition_time_zone => 'America/Los_Angeles'"}

pytestmark = pytest.mark.skipif(not TABLES.exists(), reason="there is no ../shared/data")


@pytest.mark.parametrize("name", READABLE)
def test_a_scan_an_import_and_an_export(run, name, tmp_path):
    folder, options = TABLES / name, OPTIONS.get(name, "")
    expected = json.loads((folder / "expected.json").read_text())
    scan = f"lochan_delta_scan('{folder}'{options})"
    assert [row[0] for row in run(f"DESCRIBE FROM {scan}")] == expected["columns"]
    assert run(f"SELECT count(*), count(file_row_number) FROM {scan}") == [
        (expected["row_count"],) * 2
    ]
    if name not in WITHOUT_ROWS or name in WIDENED:
        run(f"CREATE TABLE memory.wanted AS FROM {scan} LIMIT 0")
        for file in folder.glob("*.parquet" if name in WIDENED else "_expected/*.parquet"):
            run(f"INSERT INTO memory.wanted BY NAME FROM '{file}'")
        assert differences(run, scan, "memory.wanted") == []

    copy = shutil.copytree(folder, tmp_path / "copy")  # A link would change the files' times.
    steps = run(f"FROM lochan_import_delta('lake', 't', '{copy}', history => true{options})")
    assert steps[-1][:2] == (expected["version"], expected["row_count"])
    names = ", ".join(f'"{name}"' for name in expected["columns"])
    assert differences(run, scan, f"(SELECT {names} FROM t)") == []
    assert run("FROM lochan_verify('lake', deep => true)") == []
    run(f"CALL lochan_export_delta('lake', 't', '{tmp_path}/out')")
    assert differences(run, "t", f"lochan_delta_scan('{tmp_path}/out')") == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("deltalog-invalid-protocol-version", "needs reader version 99"),
        ("versions-not-contiguous", "version 1 is missing"),
    ],
)
def test_refused(run, name, cause):
    with pytest.raises(duckdb.Error, match=cause):
        run(f"FROM lochan_delta_scan('{TABLES / name}')")
