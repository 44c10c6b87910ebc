"""lochan_import_delta, on logs that are written by hand."""

import random
import shutil

import duckdb
import pytest

from tests.support.delta import Log, differences, field, fields, ids, metadata, protocol, remove
from tests.support.effort import quick_or_long
from tests.support.search import account
from tests.support.sweep import FORGET

on_each_catalog = pytest.mark.parametrize(
    "lake", ["sqlite", "postgres", "mysql", "duckdb"], indirect=True
)
COUNTS = "delta_version, row_count, files_added, files_linked, files_removed"


def adopt(run, log, options="", columns=COUNTS):
    call = f"lochan_import_delta('lake', 't', '{log}'{options and ', ' + options})"
    done = run(f"SELECT {columns} FROM {call}")
    assert run("FROM lochan_verify('lake', deep => true)") == []
    return done


def assert_equal(run, log, table="t", options=""):
    names = ", ".join(f'"{row[0]}"' for row in run(f"DESCRIBE FROM {log.scan(options)}"))
    assert len(run(f"DESCRIBE FROM {table}")) == names.count(",") + 1
    assert differences(run, f"(SELECT {names} FROM {table})", log.scan(options)) == []


def data_files(log):
    return {file: file.read_bytes() for file in log.folder.rglob("*.parquet")}


@on_each_catalog
def test_it_links_files_and_catches_up(run, of_ids, lake):
    first, second = of_ids.add(ids(0, 100)), of_ids.add(ids(100, 200))
    of_ids.commit(first, second)
    assert adopt(run, of_ids) == [(1, 200, 2, 2, 0)]
    assert {file.stat().st_nlink for file in data_files(of_ids)} == {2}
    snapshots = run("SELECT count(*) FROM lake.snapshots()")
    assert adopt(run, of_ids) == [(1, 200, 0, 0, 0)]
    assert run("SELECT count(*) FROM lake.snapshots()") == snapshots

    of_ids.commit(remove(first), remove(second), of_ids.without(second, [5]), of_ids.add(ids(0, 1)))
    assert adopt(run, of_ids) == [(2, 100, 1, 1, 1)]
    assert_equal(run, of_ids)
    assert run(
        "SELECT change_type, count(*) FROM lake.table_changes('t', 2, 2) GROUP BY ALL ORDER BY ALL"
    ) == [
        ("delete", 101),
        ("insert", 1),
    ]
    shutil.rmtree(of_ids.folder)
    assert run("SELECT (SELECT count(id) FROM t), count(id) FROM t AT (VERSION => 1)") == [
        (100, 200)
    ]


@on_each_catalog
def test_cleanup_spares_files_that_were_imported_in_place(run, lake):
    log = Log(run, lake.data_path / "within")
    files = [log.add(ids(n, n + 20), {"p": "a"}, name=f"p=a/{n}.parquet") for n in (0, 20)]
    log.commit(
        protocol(), metadata(field("id", "long"), field("p", "string"), partition_by=["p"]), *files
    )
    log.add(ids(0, 1))  # Of a writer that has yet to commit.
    before = data_files(log)
    [(linked, warning)] = adopt(run, log, "in_place => true", "files_linked, warning")
    assert (linked, "another DuckLake writer's may" in warning) == (0, True)
    assert not list(lake.data_path.glob("main/**/*.parquet"))
    assert_equal(run, log)
    run("CALL ducklake_merge_adjacent_files('lake'); DELETE FROM t WHERE id = 1")
    run(f"CALL lochan_erase('lake'); DROP TABLE t; {FORGET}")
    assert data_files(log) == before
    assert not list(lake.data_path.glob("main/**/*.parquet"))


def test_an_erasure_names_the_files_that_it_must_leave(run, of_ids):
    of_ids.commit(of_ids.add(ids(0, 20)))
    adopt(run, of_ids, "in_place => true")
    [file] = data_files(of_ids)
    run("DELETE FROM t WHERE id = 1")
    for dry_run in ("true", "false"):
        steps = run(f"FROM lochan_erase('lake', dry_run => {dry_run})")
        assert [row[0] for row in steps if str(file) in row] == [
            "rewrite file",
            "leave file to its owner",
        ]


def test_a_table_in_place_can_follow_a_move_and_be_set_free(run, of_ids, tmp_path):
    of_ids.commit(of_ids.add(ids(0, 20)))
    adopt(run, of_ids, "in_place => true")
    of_ids.folder = of_ids.folder.rename(tmp_path / "moved")
    again = f"SELECT {COUNTS} FROM lochan_import_delta('lake', 't', '{of_ids}', in_place => {{}})"
    assert run(again.format("true")) == [(1, 20, 1, 0, 1)]
    assert run(again.format("false")) == [(1, 20, 1, 1, 1)]
    shutil.rmtree(of_ids.folder)
    assert run("SELECT count(id) FROM t") == [(20,)]


@pytest.mark.parametrize("further", [0, 1])
def test_a_history_that_has_forked(run, of_ids, further):
    of_ids.commit(of_ids.add(ids(0, 20)))
    of_ids.commit(of_ids.add(ids(20, 40)))
    adopt(run, of_ids)
    of_ids.path(2).unlink()
    of_ids.version = 1
    for first in range(1 + further):
        of_ids.commit(of_ids.add(ids(100 + first, 150)))
    adopt(run, of_ids)
    assert_equal(run, of_ids)


def test_a_path_is_never_in_the_catalog_twice(run, of_ids):
    file = of_ids.add(ids(0, 20))
    for action in (file, remove(file), file):
        of_ids.commit(action)
    steps = adopt(run, of_ids, "in_place => true, history => true", "files_added, files_linked")
    assert steps == [(0, 0), (1, 0), (0, 0), (1, 1)]


def test_partition_values_that_no_folder_spells(run, log):
    values = ["null", "NULL", "__HIVE_DEFAULT_PARTITION__", "a/b=c%20 ?", None]
    files = [log.add(ids(n, n + 1), {"p q": value}) for n, value in enumerate(values)]
    log.commit(
        protocol(),
        metadata(field("id", "long"), field("p q", "string"), partition_by=["p q"]),
        *files,
    )
    with pytest.raises(duckdb.Error, match="do not spell its partition values"):
        adopt(run, log, "in_place => true")
    adopt(run, log)
    assert run('SELECT "p q" FROM t ORDER BY id') == [(value,) for value in values]
    assert account(run, "FROM t WHERE \"p q\" = 'null'")["Total Files Read"] == "1"


def test_history_passes_over_what_was_vacuumed(run, of_ids):
    files = [of_ids.add(ids(n, n + 20)) for n in (0, 20, 40)]
    of_ids.commit(files[0])
    of_ids.commit({"commitInfo": {"operation": "MERGE"}}, remove(files[0]), files[1])
    (of_ids.folder / files[0]["add"]["path"]).unlink()
    assert adopt(run, of_ids, "history => true", "delta_version") == [(0,), (2,)]
    of_ids.commit(files[2])
    assert adopt(run, of_ids, "history => true, author => 'ada'", "delta_version") == [(3,)]
    [(message,)] = run("SELECT commit_message FROM lake.snapshots() WHERE snapshot_id = 2")
    assert (message.startswith("Delta version 2 of 20"), message.endswith(": MERGE")) == (
        True,
        True,
    )
    assert_equal(run, of_ids, "t AT (VERSION => 2)", "version => 2")
    assert run("SELECT DISTINCT source, source_snapshot FROM lochan_lineage('lake', 't')") == [
        (f"{of_ids}/", 3)
    ]
    with pytest.raises(duckdb.Error, match="cannot be part of a transaction"):
        run(f"BEGIN; CALL lochan_import_delta('lake', 't', '{of_ids}', history => true)")


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO t VALUES (-1)",
        "UPDATE t SET id = -1 WHERE id = 3",
        "DELETE FROM t WHERE id = 3",
        "ALTER TABLE t ALTER id SET NOT NULL",
        "ALTER TABLE t ADD COLUMN mine INT DEFAULT 1",
        "CREATE OR REPLACE TABLE t AS SELECT 'mine' AS id",
    ],
)
def test_rows_from_elsewhere_are_not_lost_unasked(run, of_ids, change):
    of_ids.commit(of_ids.add(ids(0, 50)))
    adopt(run, of_ids)
    run(change)
    of_ids.commit(of_ids.add(ids(50, 60)))
    with pytest.raises(duckdb.Error, match="pass replace => true"):
        adopt(run, of_ids)
    adopt(run, of_ids, "replace => true")
    assert_equal(run, of_ids)
    of_ids.commit(of_ids.add(ids(60, 70)))
    assert adopt(run, of_ids) == [(3, 70, 1, 1, 0)]


def test_a_write_during_the_import_is_a_conflict(run, connection, of_ids):
    adopt(run, of_ids)
    of_ids.commit(of_ids.add(ids(0, 50)))
    run(f"BEGIN; CALL lochan_import_delta('lake', 't', '{of_ids}')")
    connection.cursor().execute("INSERT INTO lake.t VALUES (-1)")
    with pytest.raises(duckdb.Error, match="conflict"):
        run("COMMIT")
    assert run("FROM t") == [(-1,)]


def test_merged_files_stay_while_their_rows_do(run, of_ids):
    files = [of_ids.add(ids(n, n + 20)) for n in (0, 20, 40)]
    of_ids.commit(*files[:2])
    adopt(run, of_ids)
    run("CALL ducklake_merge_adjacent_files('lake')")
    of_ids.commit(files[2])
    assert adopt(run, of_ids) == [(2, 60, 1, 1, 0)]
    of_ids.commit(remove(files[0]))
    assert adopt(run, of_ids) == [(3, 40, 1, 1, 1)]
    assert_equal(run, of_ids)


@pytest.mark.parametrize("seed", range(quick_or_long(6, 150)))
def test_the_table_follows_any_history(run, log, seed):
    """Columns are renamed, widened, dropped and restored, and so are files and their rows."""
    draw = random.Random(seed)
    row = (
        "SELECT range AS c1, range::INT AS c2, {{c4: range::VARCHAR, c5: 0.1::FLOAT}}"
        " AS c3, DATE '2024-01-01' + range::INT AS c6 FROM range({}, {})"
    )
    live, gone, versions = [], [], {}

    def schema():
        inner = [
            field(draw.choice("ab"), "string", "c4", 4),
            field("f", draw.choice(["float", "double"]), "c5", 5),
        ]
        some = [
            field(
                draw.choice(["n", "m"]), draw.choice(["integer", "long", "decimal(12,1)"]), "c2", 2
            ),
            field("s", fields(*inner[draw.randrange(2) :]), "c3", 3),
            field("day", draw.choice(["date", "timestamp_ntz"]), "c6", 6),
        ]
        kept = [column for column in some if draw.random() < 0.7]
        columns = [field("id", "long", "c1", 1), *kept, field(draw.choice("pq"), "long", "c7", 7)]
        return metadata(*columns, partition_by=[columns[-1]["name"]], columnMapping_mode="name")

    def flat(source):
        """Each leaf by its name, since the lake puts a new field last."""
        has_struct = any(name == "s" for name, *_ in run(f"DESCRIBE FROM {source}"))
        query = f"SELECT * EXCLUDE (s), unnest(s) FROM {source}" if has_struct else f"FROM {source}"
        types = sorted(column[:2] for column in run(f"DESCRIBE {query}"))
        return types, run(
            f"SELECT {', '.join(name for name, _ in types)} FROM ({query}) ORDER BY ALL"
        )

    log.commit(protocol(), schema())
    for step in range(14):
        actions = [schema()] if draw.random() < 0.3 else []
        if live and draw.random() < 0.6:
            gone.append(old := live.pop(draw.randrange(len(live))))
            actions.append(remove(old))
            if draw.random() < 0.7:
                rows = range(draw.randrange(2), draw.choice([3, 15, 30]))
                actions.append(log.without(gone.pop(), rows))
        elif gone and draw.random() < 0.5:
            actions.append(gone.pop())
        else:
            for first in (100 * step, 100 * step + 50):
                part = draw.randrange(2)
                actions.append(
                    log.add(
                        row.format(first, first + 30),
                        {"c7": str(part)},
                        name=f"c7={part}/{first}.parquet",
                    )
                )
        live += [action for action in actions if "add" in action]
        log.commit(*actions)
        if draw.random() < 0.7:
            version = log.version - draw.choice([0, 0, 0, min(3, log.version)])
            options = (
                f"version => {version}, in_place => {seed % 2}, history => {draw.random() < 0.3}"
            )
            rows = adopt(run, log, options, "row_count")[-1]
            assert run("SELECT count(id) FROM t") == [rows]
            versions[run("FROM lake.current_snapshot()")[0][0]] = version
        upkeep = [
            "merge_adjacent_files('lake')",
            "flush_inlined_data('lake')",
            "rewrite_data_files('lake', delete_threshold => 0)",
        ]
        if draw.random() < 0.4:
            run(f"CALL ducklake_{draw.choice(upkeep)}")
    for snapshot, version in versions.items():
        assert flat(f"t AT (VERSION => {snapshot})") == flat(log.scan(f"version => {version}"))
