"""Without a server: an export, and a scan, an index and an import of that."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest

from tests.support.iceberg import assert_same
from tests.support.search import groups_read
from tools.dev.workspace import PROGRAM


@pytest.fixture
def out(run, tmp_path):
    run("CREATE TABLE t AS SELECT range AS id, 'word' || range AS word FROM range(100)")
    run("INSERT INTO t VALUES (-1, 'inlined'); DELETE FROM t WHERE id = 5")
    return tmp_path / "an export"


def export(run, folder, more=""):
    return run(f"CALL lochan_export_iceberg('lake', 't', '{folder}'{more})")[0]


def test_it_names_the_lakes_files_and_a_dry_run_writes_nothing(run, connection, out, lake):
    files = lake.files_on_disk()
    *planned, text = export(run, out, ", dry_run => true")
    assert not out.exists()
    path, snapshot, count, none = export(run, out)
    assert (planned, count, none) == ([path, snapshot, count], 3, None)
    assert Path(path).read_text() == text
    assert json.loads(text)["properties"]["gc.enabled"] == "false"
    assert lake.files_on_disk() == files
    scan = f"lochan_iceberg_scan('{out}')"
    assert_same(connection, f"FROM {scan}", "FROM t")
    assert run(f"SELECT filename FROM {scan} WHERE id = 1") == run(
        "SELECT data_file FROM list_files('t')"
    )


def test_another_export_is_another_version_only_if_the_table_has_changed(run, connection, out):
    first, snapshot, *_ = export(run, out)
    assert export(run, out)[0] == first
    run("CREATE OR REPLACE TABLE t AS SELECT 'new' AS word")
    assert export(run, out)[0].endswith("/v2.metadata.json")
    assert (out / "metadata/version-hint.text").read_text() == "2"
    assert run(f"FROM lochan_iceberg_scan('{out}')") == [("new",)]
    export(run, out, f", version => {snapshot - 1}, snapshots => 1")
    assert_same(
        connection, f"FROM lochan_iceberg_scan('{out}')", f"FROM t AT (VERSION => {snapshot - 1})"
    )
    run("CREATE TABLE u AS FROM t")
    with pytest.raises(duckdb.Error, match="is not an export of this lake's table"):
        run(f"CALL lochan_export_iceberg('lake', 'u', '{out}')")
    with pytest.raises(duckdb.Error, match="Commit first"):
        run("BEGIN; ALTER TABLE t ADD n INT; CALL lochan_export_iceberg('lake', 't')")


def test_a_scan_travels_follows_a_move_and_reads_gzip(run, connection, out, tmp_path):
    path, snapshot, *_ = export(run, out)
    [(time,)] = run(f"SELECT snapshot_time::TEXT FROM snapshots() WHERE snapshot_id = {snapshot}")
    Path(path).with_name("v2.gz.metadata.json").write_bytes(gzip.compress(Path(path).read_bytes()))
    moved = shutil.move(out, tmp_path / "moved")
    for choice, version in [
        (f"version => {snapshot - 1}", snapshot - 1),
        (f"snapshot_time => '{time}'", snapshot),
    ]:
        theirs = f"FROM lochan_iceberg_scan('{moved}', {choice})"
        assert_same(connection, theirs, f"FROM t AT (VERSION => {version})")
    for choice in ("version => 12345", "snapshot_time => '2001-01-01'"):
        with pytest.raises(duckdb.Error, match="has no snapshot"):
            run(f"FROM lochan_iceberg_scan('{moved}', {choice})")


@pytest.mark.parametrize("pattern", ["*.json", "snap-3-*", "*-m0.avro", "*.deletes", "*.rows"])
def test_a_cut_or_missing_file_is_an_error_that_names_it(run, out, tmp_path, pattern):
    export(run, out, ", snapshots => 1")
    for number, path in enumerate(sorted(out.rglob(pattern))):
        size = path.stat().st_size
        for kept in [None, 0, 3, size // 2, size - 17, size - 1]:
            copy = shutil.copytree(out, tmp_path / f"{number} cut to {kept}")
            (copy / path.relative_to(out)).unlink()
            if kept is not None:
                (copy / path.relative_to(out)).write_bytes(path.read_bytes()[:kept])
            with pytest.raises(duckdb.Error, match=path.name):
                run(
                    f"SELECT max(word) FROM lochan_iceberg_scan('{copy}/metadata/v1.metadata.json')"
                )
    assert number >= 0


def test_what_it_cannot_read_for_certain_is_refused(run, out):
    path = Path(export(run, out)[0])
    path.with_name("00001-other.metadata.json").write_text(
        json.dumps(json.loads(path.read_text()) | {"format-version": 3})
    )
    for place, message in [
        (out, "only the table's catalog knows"),
        (path.with_name("00001-other.metadata.json"), "format v3"),
        (out / "none", "is no Iceberg table"),
        ("", "cannot be empty"),
    ]:
        with pytest.raises(duckdb.Error, match=message):
            run(f"FROM lochan_iceberg_scan('{place}')")


def test_an_index_follows_the_table(run, out):
    def files_read(word):
        sql = f"SELECT id FROM lochan_iceberg_scan('{out}') WHERE word LIKE '%{word}%'"
        return run(sql), groups_read(run, sql)

    export(run, out)
    assert files_read("inlined") == ([(-1,)], None)
    run(f"CALL lochan_create_index('lake', '{out}', 'word', format => 'iceberg')")
    assert files_read("inlined") == ([(-1,)], 1)
    run(
        "ALTER TABLE t RENAME word TO w; ALTER TABLE t ADD word TEXT;"
        "INSERT INTO t VALUES (7, 'x', 'inlined')"
    )
    export(run, out)
    assert files_read("inlined") == ([(7,)], None)
    run("CALL lochan_refresh_indexes('lake')")
    assert run("SELECT column_name FROM lochan_indexes('lake')") == [("w",)]


def test_the_commands(tmp_path):
    def lochan(*arguments):
        return subprocess.check_output([PROGRAM, *arguments], cwd=tmp_path, text=True)

    lochan("sql", "a", "CREATE TABLE t AS FROM range(50) r(id); DELETE FROM t WHERE id < 8")
    assert json.loads(lochan("iceberg", "export", "a", "t", "--dry-run"))["format-version"] == 2
    assert "v1.metadata.json" in lochan("iceberg", "export", "a", "t", "out", "-fcsv")
    lochan("iceberg", "import", "b", "copy", "out", "--history")
    assert lochan("sql", "b", "-fcsv", "SELECT count(*) AS n FROM copy") == "n\n42\n"
    lochan("index", "create", "b", "iceberg:out", "id", "--kind", "key")
    assert "iceberg:" in lochan("index", "list", "b", "-fcsv")
