"""Tables that cannot be read truthfully, and logs that are damaged."""

import random

import duckdb
import pytest

from tests.support.delta import array, field, ids, metadata, protocol
from tests.support.effort import quick_or_long

ID = field("id", "long")
FROM_TEXT = {"delta.typeChanges": [{"fromType": "string", "toType": "long"}]}


def nested(depth):
    return array(nested(depth - 1)) if depth else "long"


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([protocol("catalogManaged"), metadata(ID)], "reader feature catalogManaged"),
        ([protocol(version=4), metadata(ID)], "needs reader version 4"),
        ([protocol()], "has no metaData"),
        ([metadata(ID)], "has no protocol"),
        ([protocol(), metadata(field("id", "interval"))], '"id" of type interval'),
        ([protocol(), metadata(ID, field("ID", "long"))], "there twice"),
        ([protocol(), metadata(field("id", nested(200)))], "nest over 100 deep"),
        ([protocol(), metadata(ID, partition_by=["day"])], 'partitioned by "day"'),
        ([protocol(), metadata(ID, columnMapping_mode="name")], "physicalName"),
        ([protocol(), metadata(ID, columnMapping_mode="hash")], 'mapping mode "hash"'),
        ([protocol(), metadata(field("id", "long", **FROM_TEXT))], "from string to long"),
        ([protocol(), metadata(ID), {"add": {"size": 1}}], "action 3 of 0+.json: add has no path"),
        ([protocol(), metadata(ID), {"add": {"path": "a", "size": "1"}}], "wrong type"),
        ([protocol(), metadata(ID), {"add": {"path": "a", "size": 1}}], 'a" is missing'),
        ([], "has no actions"),
    ],
)
def test_a_log_is_refused_by_name(run, log, actions, cause):
    log.commit(*actions)
    with pytest.raises(duckdb.Error, match=cause):
        run(f"FROM {log.scan()}")


def test_no_table_and_bad_arguments(run, log, tmp_path):
    for call, cause in [
        (log.scan(), "There is no Delta table at"),
        (f"lochan_delta_scan('{tmp_path}/nowhere')", "There is no Delta table at"),
        ("lochan_delta_scan(NULL)", "cannot be NULL"),
        (log.scan("version => 0, snapshot_time => now()"), "not both"),
        (log.scan("partition_time_zone => 'Mars/Base'"), "is not a time zone"),
    ]:
        with pytest.raises(duckdb.Error, match=cause):
            run(f"FROM {call}")


def test_a_gap_and_a_cut_commit(run, of_ids):
    for n in range(3):
        of_ids.commit(of_ids.add(ids(n, n + 1)))
    of_ids.path(3).write_bytes(of_ids.path(3).read_bytes()[:-9])
    with pytest.raises(duckdb.Error, match=r"action 1 of 0+3.json: it is not whole JSON"):
        run(f"FROM {of_ids.scan()}")
    of_ids.path(2).unlink()
    with pytest.raises(duckdb.Error, match="version 2 is missing"):
        run(f"FROM {of_ids.scan()}")
    assert run(f"FROM {of_ids.scan('version => 1')}") == [(0,)]


def test_a_log_that_an_editor_has_saved(run, of_ids):
    of_ids.commit({"txn": {}}, of_ids.add(ids(0, 1)), {"future": [1]})
    for file in (of_ids.path(0), of_ids.path(1)):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert run(f"FROM {of_ids.scan()}") == [(0,)]


def test_files_that_are_not_as_the_log_says(run, of_ids):
    def refuse(action, cause):
        of_ids.commit(action)
        with pytest.raises(duckdb.Error, match=cause):
            run(f"FROM {of_ids.scan()}")
        of_ids.path(of_ids.version).unlink()
        of_ids.version -= 1

    refuse(of_ids.add("SELECT '1' AS id"), 'holds "id" as VARCHAR')
    refuse(of_ids.add("SELECT 1.5 AS id"), 'holds "id" as DECIMAL')
    refuse(of_ids.add(ids(0, 5), stats={"numRecords": 4}), "has 5 rows, and the Delta table says 4")
    refuse(of_ids.without(of_ids.add(ids(0, 5)), [5], "i"), "a row that its file does not have")
    flipped = of_ids.without(of_ids.add(ids(0, 5)), [1])
    [file] = of_ids.folder.glob("ab/*.bin")
    file.write_bytes(file.read_bytes()[:-6] + b"\x02" + file.read_bytes()[-5:])
    refuse(flipped, "its checksum is wrong")
    file.unlink()
    refuse(flipped, "is missing. It may have been vacuumed")


def test_a_mangled_log_gives_rows_or_an_error_of_ours(run, log):
    columns = [ID, field("p", "date"), field("list", array("decimal(9,2)"))]
    file = log.add(ids(0, 9), {"p": "2024-01-01"}, stats={"maxValues": {"id": 8}})
    log.commit(protocol(), metadata(*columns, partition_by=["p"]), log.without(file, [3], "i"))
    whole, outcomes = log.path(0).read_bytes(), set()
    for seed in range(quick_or_long(400, 20_000)):
        draw, mangled = random.Random(seed), bytearray(whole)
        for _ in range(draw.randint(1, 2)):
            at = draw.randrange(len(mangled))
            mangled[at : at + draw.randint(0, 2)] = draw.choice(
                [b"", b"9", b"-1", b"x", b"\\", b"[", b"\xff"]
            )
        log.path(0).unlink()
        log.path(0).write_bytes(mangled)
        try:
            run(f"FROM {log.scan()} WHERE id < 5 AND p IS NOT NULL")
            outcomes.add("rows")
        except duckdb.BinderException:
            outcomes.add("renamed")
        except duckdb.NotImplementedException:
            outcomes.add("unsupported")
        except duckdb.Error as error:
            outcomes.add(str(error).partition("[")[2].partition("]")[0] or f"{seed}: {error}")
    assert (
        {"rows", "corrupt"}
        <= outcomes
        <= {"rows", "renamed", "corrupt", "unsupported", "not_found"}
    )
