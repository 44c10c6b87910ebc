"""lochan_delta_scan, on logs that are written by hand."""

import json
import os
import shutil

import duckdb
import pytest

from tests.support.delta import Log, array, field, fields, ids, metadata, protocol, remove
from tests.support.search import account


@pytest.fixture
def texts(text):
    return lambda sql: list(map(tuple, text(sql)))


def all_ids(run, log, options=""):
    found = [id for (id,) in run(f"SELECT id FROM {log.scan(options)} ORDER BY id")]
    assert run(f"SELECT count(*) FROM {log.scan(options)}") == [(len(found),)]
    return found


def test_versions(run, of_ids):
    first, second = of_ids.add(ids(0, 2)), of_ids.add(ids(2, 3), stats=False)
    for actions in ([first], [second], [remove(first)], [first, second]):
        of_ids.commit(*actions)
    wanted = [[], [0, 1], [0, 1, 2], [2], [0, 1, 2]]
    for version in (4, 0, 1, 3, 2, 4):
        assert all_ids(run, of_ids, f"version => {version}") == wanted[version]
    with pytest.raises(duckdb.Error, match=r"no version 5\. Its latest is 4"):
        all_ids(run, of_ids, "version => 5")


@pytest.mark.parametrize("stated_from", [None, 0, 2])
def test_times(run, log, stated_from):
    settings = {} if stated_from is None else {"enableInCommitTimestamps": "true"}
    settings |= {"inCommitTimestampEnablementVersion": "2"} if stated_from else {}
    for version in range(4):
        seconds = 1_700_000_000 + 100 * version
        is_stated = stated_from is not None and version >= stated_from
        info = {"commitInfo": {"inCommitTimestamp": seconds * 1000} if is_stated else {}}
        log.commit(info, protocol(), metadata(field("id", "long"), **settings), log.add(ids(0, 1)))
        os.utime(log.path(version), (5, 5 if is_stated else seconds))
    for seconds, rows in [(0, 1), (99.999, 1), (100, 2), (200, 3), (250, 3), (10**6, 4)]:
        assert (
            len(all_ids(run, log, f"snapshot_time => to_timestamp(1700000000 + {seconds})")) == rows
        )
    run("SET TimeZone = 'Asia/Tokyo'")
    assert len(all_ids(run, log, "snapshot_time => '2023-11-15 07:15:00'")) == 2
    with pytest.raises(duckdb.Error, match="Its oldest is of 2023-11-14 22:13:20"):
        all_ids(run, log, "timestamp = '2020-01-01'")


def test_a_transaction_sees_one_version_and_the_next_a_later_one(run, of_ids):
    run(f"CREATE VIEW v AS FROM {of_ids.scan()}; PREPARE p AS SELECT count(id) FROM v")
    run("BEGIN; EXECUTE p")
    of_ids.commit(of_ids.add(ids(0, 3)))
    assert run("EXECUTE p") == [(0,)]
    assert run("COMMIT; EXECUTE p") == [(3,)]
    shutil.rmtree(of_ids.folder)
    again = Log(run, of_ids.folder)
    again.commit(protocol(), metadata(field("id", "long")), again.add(ids(0, 1)))
    again.commit(again.add(ids(1, 5)))
    assert run("EXECUTE p") == [(5,)]


@pytest.mark.parametrize("storage", "uip")
def test_deletion_vectors(run, of_ids, storage):
    whole = of_ids.add(ids(0, 200_000), options="ROW_GROUP_SIZE 4096")
    some = of_ids.without(whole, [0, 7, 199_999], storage)
    gone = [0, 7, *range(2048, 4096), 70_000, 199_999]
    more = of_ids.without(whole, gone, storage)
    of_ids.commit(whole)
    of_ids.commit(some, remove(whole))
    of_ids.commit(remove(some), more)
    of_ids.commit(remove(some))
    assert len(all_ids(run, of_ids, "version => 2")) == 199_997
    assert all_ids(run, of_ids) == sorted(set(range(200_000)) - set(gone))
    assert run(f"SELECT file_row_number FROM {of_ids.scan()} WHERE id IN (7, 8)") == [(8,)]


@pytest.mark.parametrize("kind", ["single", "parts", "v2.json", "v2.parquet", "struct stats"])
def test_checkpoints(run, of_ids, kind):
    files = [of_ids.add(ids(n, n + 2), stats={"maxValues": {"id": n + 1}}) for n in (0, 2, 4)]
    files[0] = of_ids.without(files[0], [1])
    if kind == "struct stats":
        for file in files:
            file["add"]["stats_parsed"] = json.loads(file["add"].pop("stats"))
    head = [protocol(), metadata(field("id", "long")), {"remove": {"path": "long gone"}}]
    of_ids.path(0).unlink()
    of_ids.version = 7
    if kind == "parts":
        for number, actions in enumerate([files[:1], head + files[1:]], 1):
            of_ids.write_parquet(
                of_ids.path(7, f"checkpoint.{number:010}.{2:010}.parquet"), actions
            )
    elif kind.startswith("v2"):
        of_ids.write_parquet(of_ids.folder / "_delta_log/_sidecars/s 1.parquet", files)
        actions = [*head, {"sidecar": {"path": "s%201.parquet"}}]
        file = of_ids.path(7, f"checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11{kind[2:]}")
        if kind == "v2.json":
            file.write_text("\n".join(map(json.dumps, actions)))
        else:
            of_ids.write_parquet(file, actions)
    else:
        of_ids.write_parquet(of_ids.path(7, "checkpoint.parquet"), head + files)
    assert all_ids(run, of_ids) == [0, 2, 3, 4, 5]
    assert account(run, f"FROM {of_ids.scan()} WHERE id > 3")["Files Skipped"] == "2"
    of_ids.commit(remove(files[0]))
    of_ids.write_parquet(of_ids.path(8, f"checkpoint.{1:010}.{2:010}.parquet"), head)
    (of_ids.folder / "_delta_log/_last_checkpoint").write_text('{"version": 8, "parts": 2}')
    assert all_ids(run, of_ids) == [2, 3, 4, 5]
    with pytest.raises(
        duckdb.Error, match=r"no longer reaches back to version 6\. Its oldest is 7"
    ):
        all_ids(run, of_ids, "version => 6")


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping(texts, log, mode):
    inner = fields(field("b", "long", "c3", 3), field("a", "long", "c4", 4))
    columns = [field("y", "long", "c1", 1), field("s", array(inner), "c2", 2)]
    columns += [field("x", "long", "c9", 9), field("part", "string", "c5", 5)]
    c = "c" if mode == "name" else "other"
    file = log.add(
        f"SELECT 0 AS x, [{{{c}4: 4, {c}3: 3, b: 0}}, NULL] AS {c}2, 1 AS {c}1, 'no' AS {c}5",
        {"c5": "p"},
        options=f"FIELD_IDS {{x: 8, {c}1: 1, {c}5: 5, {c}2:"
        f" {{__duckdb_field_id: 2, element: {{{c}3: 3, {c}4: 4, b: 7}}}}}}",
    )
    log.commit(protocol(), metadata(*columns, partition_by=["part"], columnMapping_mode=mode), file)
    assert texts(f"FROM {log.scan()}") == [("1", "[{'b': 3, 'a': 4}, NULL]", None, "p")]


def test_partition_values_come_from_the_log(texts, log):
    values = {
        "long": ("-5", "-5"),
        "string": ("null", "null"),
        "decimal(5,2)": ("-1.5E+1", "-15.00"),
        "double": ("NaN", "nan"),
        "boolean": ("true", "true"),
        "date": ("2024-02-29", "2024-02-29"),
        "binary": ("\x01é", r"\x01\xC3\xA9"),
        "timestamp": ("2024-06-01 12:00:00.000001", "2024-06-01 12:00:00.000001+00"),
        "timestamp_ntz": ("2024-06-01 12:00:00", "2024-06-01 12:00:00"),
    }
    names = [f"p{n}" for n in range(len(values))]
    given = {name: stored for name, (stored, _) in zip(names, values.values(), strict=True)}
    log.commit(
        protocol(),
        metadata(field("id", "long"), *map(field, names, values), partition_by=names),
        log.add(ids(0, 1), given, name="p0=7/a b%2F+.parquet"),
        log.add(ids(1, 2), dict.fromkeys(names[:4], "") | dict.fromkeys(names[4:])),
    )
    assert texts(f"FROM {log.scan()} ORDER BY id") == [
        ("0", *(read for _, read in values.values())),
        ("1", *[None] * len(names)),
    ]
    for name, (_, read) in zip(names, values.values(), strict=True):
        assert texts(f"SELECT id FROM {log.scan()} WHERE {name} = '{read}'") == [("0",)]
        assert texts(f"SELECT id FROM {log.scan()} WHERE {name} IS NULL") == [("1",)]
    in_oslo = log.scan("partition_time_zone => 'Europe/Oslo'")
    assert texts(f"SELECT p7, p8 FROM {in_oslo} WHERE p7 < '2024-06-01 11:00:00Z'") == [
        ("2024-06-01 10:00:00.000001+00", "2024-06-01 12:00:00")
    ]


def test_widened_types(texts, log):
    def changed(name, before, after, kind=None):
        changes = [{"fromType": before, "toType": after}]
        return field(name, kind or after, **{"delta.typeChanges": changes})

    columns = [changed("a", "byte", "decimal(12,1)"), changed("b", "float", "double")]
    columns += [
        changed("c", "date", "timestamp_ntz"),
        changed("d", "integer", "long", array("long")),
    ]
    log.commit(
        protocol(),
        metadata(*columns, field("e", "void")),
        log.add(
            "SELECT 5::TINYINT AS a, 0.1::FLOAT AS b, DATE '2024-01-02' AS c, [1] AS d",
            stats={"maxValues": {"a": 5, "b": 0.1, "c": "2024-01-02"}},
        ),
    )
    assert texts(f"FROM {log.scan()} WHERE a = 5 AND b > 0.1 AND b < 1 AND c = '2024-01-02'") == [
        ("5.0", "0.10000000149011612", "2024-01-02 00:00:00", "[1]", None)
    ]


@pytest.mark.parametrize(
    ("kind", "value", "bound", "beyond"),
    [
        ("string", "'abcdef'", "abc", "'abd'"),
        ("string", "'abc😀'", "abc\ufffd", "'abd'"),
        (
            "timestamp",
            "TIMESTAMPTZ '2024-01-01 00:00:00.000999Z'",
            "2024-01-01T01:00:00.000+01:00",
            "'2024-01-01 00:00:00.001Z'",
        ),
        (
            "decimal(30,2)",
            "1234567890123456789012.34",
            1.2345678901234568e21,
            "1234568000000000000000",
        ),
        ("long", "9007199254740993", 9007199254740993, "9007199254740994"),
        ("double", "'NaN'::DOUBLE", 1.0, None),
        ("long", "5", "not a number", None),
    ],
)
def test_statistics_allow_for_what_writers_lose(run, log, kind, value, bound, beyond):
    stats = {"minValues": {"s": {"v": bound}}, "maxValues": {"s": {"v": bound}}}
    file = log.add(f"SELECT {{v: {value}}} AS s", stats=stats)
    log.commit(protocol(), metadata(field("s", fields(field("v", kind)))), file)
    assert run(f"SELECT count(*) FROM {log.scan()} WHERE s.v = {value}") == [(1,)]
    if beyond:
        assert account(run, f"FROM {log.scan()} WHERE s.v >= {beyond}")["Total Files Read"] == "0"


def test_files_are_skipped_through_a_view(run, log):
    log.commit(protocol(), metadata(field("id", "long"), field("p", "long"), partition_by=["p"]))
    for n in range(10):
        bounds = {"minValues": {"id": 10 * n}, "maxValues": {"id": 10 * n + 9}}
        stats = bounds | {"nullCount": {"id": 0}}
        log.commit(log.add(ids(10 * n, 10 * n + 10), {"p": str(n % 2)}, stats=stats))
    run(f"CREATE VIEW v AS FROM {log.scan()}; SET threads = 1")
    for rest, rows, files in [
        ("WHERE p = 1", 50, 5),
        ("WHERE id = 15 OR (p = 0 AND id < 30)", 21, 3),
        ("WHERE id IS NULL OR id = 99", 1, 1),
        ("JOIN (VALUES (42::BIGINT)) AS k(id) USING (id)", 1, 1),
        ("ORDER BY id DESC LIMIT 3", 3, 1),
    ]:
        query = f"FROM v {rest}"
        assert (len(run(query)), account(run, query)["Total Files Read"]) == (rows, str(files)), (
            rest
        )
    twice = "SELECT sum(id) FROM v WHERE p = {}"
    assert run(f"SELECT ({twice.format(0)}), ({twice.format(1)})") == [(2225, 2725)]
