"""Tables that delta-rs writes, and exports that it reads."""

import random
import secrets
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder, convert_to_deltalake, write_deltalake

from tests.delta.test_shared_tables import TABLES, WIDENED, WITHOUT_ROWS
from tests.support.delta import differences, ids
from tests.support.effort import quick_or_long
from tests.support.search import account
from tests.support.sweep import FORGET
from tools.dev import hosts, minio

VALUES = {
    "big": ["-9223372036854775807::BIGINT", "0::BIGINT", "9007199254740993"],
    "real": ["'NaN'::DOUBLE", "'-inf'::DOUBLE", "0.1::DOUBLE", "-0.0::DOUBLE", "1e300"],
    "small": ["0.1::FLOAT", "3e38::FLOAT", "'NaN'::FLOAT"],
    "money": [f"{v}::DECIMAL(38, 3)" for v in ("0.001", "-1.5", "12345678901234567890123456.789")],
    "name": ["''", "'a'", "repeat('z', 70) || 'a'", "repeat('z', 70) || '😀'", "repeat('é', 200)"],
    "at": [
        f"TIMESTAMPTZ '{v}Z'" for v in ("1969-12-31 23:59:59.9999", "2024-01-01 00:00:00.000999")
    ],
    "local": ["TIMESTAMP '2024-01-01 00:00:00.000999'", "TIMESTAMP '1900-01-01'"],
    "day": ["DATE '1970-01-01'", "DATE '2024-02-29'"],
    "flag": ["true", "false"],
    "pair": ["{a: 1, b: ['x', NULL]}", "{a: NULL::INT, b: []::VARCHAR[]}"],
    "map": ["MAP {'k': 'a'::BLOB}"],
}


def random_rows(draw, first):
    def row(number):
        cells = (
            f'if({draw.random() < 0.2}, NULL, {draw.choice(values)}) AS "{name}"'
            for name, values in VALUES.items()
        )
        return f"SELECT {number}::BIGINT AS id, {', '.join(cells)}"

    return " UNION ALL ".join(row(first + n) for n in range(draw.randint(1, 3)))


def random_condition(draw):
    name = draw.choice(list(VALUES)[:-2])
    test = f"{draw.choice(['=', '<', '<=', '>', '>=', '<>'])} {draw.choice(VALUES[name])}"
    return f'"{name}" {draw.choice([test, test, test, "IS NULL", "IS NOT NULL"])}'


@pytest.fixture
def arrow(connection):
    return lambda sql: connection.execute(sql).to_arrow_table()


@pytest.fixture
def assert_read_by_delta_rs(connection, run):
    def check(path, rows, **options):
        table = DeltaTable(path, **options)
        queried = pa.table(
            QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all()
        )
        for theirs in (queried, table.to_pyarrow_dataset().to_table()):
            connection.register("theirs", theirs)
            assert differences(run, "theirs", rows) == []

    return check


@pytest.mark.parametrize("seed", range(quick_or_long(4, 100)))
def test_each_version_under_random_filters(run, arrow, tmp_path, seed):
    draw, path = random.Random(seed), tmp_path / "delta"
    run(f"CREATE TABLE memory.plain AS {random_rows(draw, 0)}")
    partition_by = [[], ["day"], ["flag", "at"], ["big"]][seed % 4]
    write_deltalake(path, arrow("FROM memory.plain"), partition_by=partition_by)
    for step in range(1, 12):
        if draw.random() < 0.25:
            run(f"DELETE FROM memory.plain WHERE id % 3 = {step % 3}")
            DeltaTable(path).delete(f"id % 3 = {step % 3}")
        else:
            rows = random_rows(draw, 10 * step)
            write_deltalake(path, arrow(rows), mode="append")
            run(f"INSERT INTO memory.plain {rows}")
        if step == 7:
            DeltaTable(path).create_checkpoint()
        run(f"CALL lochan_import_delta('lake', 't', '{path}')")
        for condition in ["true", *(random_condition(draw) for _ in range(8))]:
            wanted = f"(FROM memory.plain WHERE {condition})"
            for source in (f"lochan_delta_scan('{path}')", "t"):
                assert differences(run, f"(FROM {source} WHERE {condition})", wanted) == [], (
                    condition
                )
    assert run("FROM lochan_verify('lake', deep => true)") == []


def test_a_history_of_merges_new_columns_compaction_and_a_restore(run, connection, arrow, tmp_path):
    path = tmp_path / "delta"
    write_deltalake(path, arrow(ids(0, 50)))
    write_deltalake(
        path, arrow("SELECT 60::BIGINT AS id, 'x' AS note"), mode="append", schema_mode="merge"
    )
    source = arrow("SELECT range AS id, 'merged' AS note FROM range(45, 55)")
    merge = DeltaTable(path).merge(source, "s.id = t.id", source_alias="s", target_alias="t")
    merge.when_matched_update_all().when_not_matched_insert_all().execute()
    DeltaTable(path).optimize.compact()
    DeltaTable(path).restore(1)
    write_deltalake(path, arrow("SELECT 'text' AS id"), mode="overwrite", schema_mode="overwrite")
    assert len(run(f"FROM lochan_import_delta('lake', 't', '{path}', history => true)")) == 6
    for version in range(6):
        connection.register("theirs", DeltaTable(path, version=version).to_pyarrow_dataset())
        for ours in (
            f"lochan_delta_scan('{path}', version => {version})",
            f"t AT (VERSION => {version + 1})",
        ):
            assert differences(run, ours, "theirs") == []


def test_times_in_int96_get_exact_bounds(run, arrow, tmp_path):
    for day in (1, 2):
        rows = arrow(f"SELECT TIMESTAMPTZ '2024-01-0{day} 00:00:00.000001Z' AS t")
        (tmp_path / "delta").mkdir(exist_ok=True)
        pq.write_table(
            rows, tmp_path / f"delta/{day}.parquet", use_deprecated_int96_timestamps=True
        )
    convert_to_deltalake(tmp_path / "delta")
    run(f"CALL lochan_import_delta('lake', 't', '{tmp_path}/delta')")
    query = "SELECT 1 FROM t WHERE t = '2024-01-02 00:00:00.000001'"
    assert (run(query), account(run, query)["Files Skipped"]) == ([(1,)], "1")


@pytest.mark.parametrize("name", sorted(set(WITHOUT_ROWS) - set(WIDENED)))
def test_shared_tables_that_come_without_rows(run, connection, name):
    table = DeltaTable(TABLES / name)
    found = QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all()
    connection.register("theirs", pa.table(found))
    assert differences(run, f"lochan_delta_scan('{TABLES / name}')", "theirs") == []


def test_an_export_follows_its_table(run, tmp_path, assert_read_by_delta_rs):
    path, draw = tmp_path / "out", random.Random(1)
    export = f"FROM lochan_export_delta('lake', 't', '{path}')"
    few = f"{random_rows(draw, 0)} UNION ALL {random_rows(draw, 5)}"
    many = f"SELECT few.* FROM ({few}) AS few, range(20)"
    for change, linked, written, removed in [
        (f"CREATE TABLE t AS {many}; INSERT INTO t {many}", 2, 0, 0),
        ("", 0, 0, 0),
        (f"INSERT INTO t {random_rows(draw, 100)}", 0, 1, 0),
        ("DELETE FROM t WHERE rowid = 0", 0, 1, 1),
        ("ALTER TABLE t ADD COLUMN added INT", 1, 2, 3),
        ("ALTER TABLE t DROP COLUMN big; ALTER TABLE t ADD COLUMN big BIGINT", 0, 3, 3),
        (
            f"CALL lochan_rewrite_table('lake', 't'); ALTER TABLE t RENAME id TO n; {FORGET}",
            0,
            2,
            3,
        ),
    ]:
        assert run(f"{change}; {export}")[0][2:] == (linked, written, removed), change
        assert_read_by_delta_rs(path, "t")
    assert DeltaTable(path).version() == 5
    run(f"CREATE TABLE memory.last AS FROM t; DROP TABLE t; {FORGET}")
    DeltaTable(path).vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert_read_by_delta_rs(path, "memory.last")


@pytest.mark.parametrize("seed", range(quick_or_long(2, 40)))
def test_an_exports_statistics_lose_no_row(run, connection, tmp_path, seed):
    draw, path = random.Random(seed), tmp_path / "out"
    run(
        "CALL lake.set_option('data_inlining_row_limit', 0);"
        f" CREATE TABLE t AS {random_rows(draw, 0)}"
    )
    for step in range(1, 10):
        run(f"INSERT INTO t {random_rows(draw, 10 * step)}")
    run(f"CALL lochan_export_delta('lake', 't', '{path}')")
    dataset = DeltaTable(path).to_pyarrow_dataset()
    for name in ("big", "name", "at", "local", "day"):
        for value in VALUES[name]:
            [scalar] = connection.execute(f"SELECT {value}").to_arrow_table()[0]
            found = dataset.count_rows(filter=(pc.field(name) == scalar) | pc.field(name).is_null())
            assert run(f'SELECT count(*) FROM t WHERE coalesce("{name}" = {value}, true)') == [
                (found,)
            ]
    assert len(list(dataset.get_fragments(pc.field("id") == 50))) == 1


def test_types_that_delta_lacks(run, tmp_path, assert_read_by_delta_rs):
    run(
        "CREATE TABLE t AS SELECT 255::UTINYINT AS a, [18446744073709551615::UBIGINT] AS b,"
        " 10::HUGEINT AS c, uuid() AS d, '[1]'::JSON AS e,"
        " TIMESTAMP_MS '2024-01-01 00:00:00.001' AS f,"
        " DATE '2024-01-01' AS g FROM range(20); ALTER TABLE t ADD COLUMN h INT DEFAULT 7"
    )
    run(f"CALL lochan_export_delta('lake', 't', '{tmp_path}/out')")
    assert_read_by_delta_rs(
        tmp_path / "out", "(SELECT * REPLACE (d::VARCHAR AS d, e::VARCHAR AS e) FROM t)"
    )
    for change, cause in [
        (
            "UPDATE t SET c = ('1' || repeat('0', 38))::HUGEINT",
            '"c" has a value',
        ),
        ("ALTER TABLE t ADD COLUMN i INTERVAL", '"i" is of type interval'),
    ]:
        files = set((tmp_path / "out").rglob("*"))
        with pytest.raises(duckdb.Error, match=cause):
            run(f"{change}; CALL lochan_export_delta('lake', 't', '{tmp_path}/out')")
        assert set((tmp_path / "out").rglob("*")) == files


def test_an_export_after_the_catalog_was_put_back(run, lake, tmp_path):
    catalog = tmp_path / "catalog.sqlite"
    run(f"CREATE TABLE t (id INT); {lake.detach_sql}")
    copy = catalog.read_bytes()
    for id in (111, 222):
        catalog.write_bytes(copy)
        run(f"{lake.attach_sql}; INSERT INTO t VALUES ({id})")
        run(f"CALL lochan_export_delta('lake', 't', '{tmp_path}/out'); {lake.detach_sql}")
        assert run(f"FROM lochan_delta_scan('{tmp_path}/out')") == [(id,)]


def test_an_export_harms_no_other_table(run, arrow, lake, tmp_path):
    run(f"CREATE TABLE t AS {ids(0, 20)}; CALL lochan_export_delta('lake', 't', '{tmp_path}/ours')")
    run(f"ATTACH 'ducklake:sqlite:{tmp_path}/other.sqlite' AS other; CREATE TABLE other.t (a INT)")
    run(f"CALL lochan_export_delta('other', 't', '{tmp_path}/others')")
    for name in ("ours", "theirs"):
        write_deltalake(tmp_path / name, arrow(ids(0, 1)), mode="append")
    for path, cause in [
        (tmp_path / "ours", "changed by another writer"),
        (tmp_path / "theirs", "is not an export of"),
        (tmp_path / "others", "is not an export of"),
        (lake.data_path / "out", "overlaps the lake's data path"),
        (tmp_path, "overlaps the lake's data path"),
    ]:
        with pytest.raises(duckdb.Error, match=cause):
            run(f"CALL lochan_export_delta('lake', 't', '{path}')")


def assert_one_of_racing_exports_wins(connection, path):
    def export(_):
        try:
            call = f"SELECT files_linked FROM lochan_export_delta('lake', 'raced', '{path}')"
            return connection.cursor().execute(call).fetchone()[0]
        except duckdb.TransactionException:
            return 0

    connection.execute(f"CREATE OR REPLACE TABLE raced AS {ids(0, 1000)}")
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(export, range(4))) == 1
    left = f"SELECT count(id), (SELECT count(*) FROM '{path}/*.parquet')"
    assert connection.execute(f"{left} FROM lochan_delta_scan('{path}')").fetchall() == [
        (1000, 1000)
    ]


def test_racing_exports(connection, tmp_path):
    for turn in range(5):
        assert_one_of_racing_exports_wins(connection, tmp_path / f"out {turn}")


def test_in_a_store(run, connection, arrow, assert_read_by_delta_rs, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with minio.server() as store:
        root = f"s3://{minio.BUCKET}/{secrets.token_hex(8)}"
        options = {
            "endpoint": f"http://{store.endpoint}",
            "access_key_id": store.key_id,
            "secret_access_key": store.secret,
            "region": "us-east-1",
            "allow_http": "true",
        }
        run(f"{hosts.load_httpfs_sql()}; SET GLOBAL http_proxy = ''; {store.secret_sql()}")
        run(f"ATTACH 'ducklake:sqlite:{tmp_path}/far.sqlite' AS far (DATA_PATH '{root}/lake/')")
        scan = f"lochan_delta_scan('{root}/in')"
        for step, part in enumerate(["a b", "50%/é?", "c"]):
            rows = arrow(
                f"SELECT *, '{part}' AS p, 'w' || id AS body"
                f" FROM ({ids(20 * step, 20 * step + 20)})"
            )
            write_deltalake(
                f"{root}/in", rows, mode="append", partition_by="p", storage_options=options
            )
            if step == 1:
                DeltaTable(f"{root}/in", storage_options=options).create_checkpoint()
            run(f"CALL lochan_import_delta('far', 't', '{root}/in')")
            run(f"CALL lochan_import_delta('lake', 't', '{root}/in', in_place => true)")
            run(f"CALL lochan_export_delta('far', 't', '{root}/out')")
            for table in (
                "far.t",
                "lake.t",
                f"lochan_delta_scan('{root}/in', snapshot_time => now())",
            ):
                assert differences(run, table, scan) == []
            assert_read_by_delta_rs(f"{root}/out", scan, storage_options=options)
        assert run(f"SELECT count(id), min(p) FROM {scan}") == [(60, "50%/é?")]
        run(f"CALL lochan_create_index('lake', '{root}/in', 'body', format => 'delta')")
        assert account(run, f"FROM {scan} WHERE body LIKE '%w33%'")["Total Files Read"] == "1"
        assert_one_of_racing_exports_wins(connection, f"{root}/raced")
        run(f"DROP TABLE lake.t; {FORGET}")
        assert run(f"SELECT count(id) FROM {scan}") == [(60,)]
