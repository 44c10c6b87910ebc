"""Several files, existing tables, names, and Parquet."""

import duckdb
import pytest

from tools.dev.hosts import quote


def parquet(lochan, name, query):
    duckdb.connect().execute(f"COPY ({query}) TO {quote(lochan.folder / name)} (FORMAT parquet)")
    return name


def test_files_of_every_format_make_one_table_in_one_snapshot(lochan):
    files = [
        lochan.write("a.csv", "id,zip,size,note\n1,10001,1,\n"),
        lochan.write("b.json", '{"ZIP": "00501", "id": 2, "size": 2.5, "note": 7}'),
        parquet(lochan, "c.parquet", "SELECT 3 AS id, [1] AS extra"),
    ]
    assert lochan.ok("import", "lake", "t", *files) == "Imported 3 rows into t\n"
    assert lochan.rows("FROM t ORDER BY id") == [
        (1, "10001", 1.0, None, None),
        (2, "00501", 2.5, 7, None),
        (3, None, None, None, [1]),
    ]
    assert lochan.rows("SELECT max(snapshot_id) FROM lake.snapshots()") == [(1,)]


def test_import_on_each_catalog(lochan, lake):
    for _ in range(2):
        lochan.ok("import", lake.catalog, "t", "-", "--data-path", "data", stdin=b"n\n1\n2\n")
    assert lochan.rows("SELECT sum(n) FROM t", lake=lake.catalog) == [(6,)]


def test_appending_goes_by_name_and_by_the_tables_types(lochan):
    lochan.ok(
        "sql",
        "lake",
        "CREATE TABLE t (code VARCHAR, n INT, f FLOAT, d DECIMAL(30, 20), u UUID, k INT DEFAULT 9)",
    )
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    file = lochan.write(
        "f.csv", f"U,d,f,n,Code\n{uuid.upper()},0.3,0.1,2.0,1.50\nNA,NA,NA,NA,2.50\n"
    )
    lochan.ok("import", "lake", "t", file)
    assert lochan.rows("SELECT * REPLACE (d::VARCHAR AS d) FROM t ORDER BY code") == [
        ("1.50", 2, 0.1, "0.3" + "0" * 19, uuid, 9),
        ("2.50", None, None, None, None, 9),
    ]


@pytest.mark.parametrize(
    ("sql_type", "name", "content", "complaint"),
    [
        ("INT", "f.csv", "v\n1.5", "1.5 does not fit"),
        ("INT", "f.csv", "v\n3000000000", "3000000000 does not fit"),
        ("INT", "f.csv", "v\n1\n007", 'line 3 has "007"'),
        ("INT", "f.json", '{"v": "007"}', "007 does not fit"),
        ("INT", "f.csv", "v,w\n1,2", 'no column "w"'),
        ("DECIMAL(9, 2)", "f.csv", "v\n0.125", "0.125 does not fit"),
        ("DOUBLE", "f.csv", "v\n9007199254740993", "does not fit"),
        ("DOUBLE", "f.csv", 'v\n"1,234"', "--decimal"),
        ("DATE", "f.csv", "v\n01/02/2024", "--date-order"),
        ("DATE", "f.csv", "v\n2024-01-01 10:00:00", "does not fit"),
        ("TIMESTAMP", "f.csv", "v\n2024-01-01 10:00:00.123456789", "does not fit"),
        ("STRUCT(a INT)", "f.json", '{"v": {"a": 1, "b": 2}}', "does not fit"),
        ("INT[]", "f.json", '{"v": [1.5]}', "does not fit"),
        ("INT", "f.parquet", "SELECT 1.5 AS v", "1.5 does not fit"),
    ],
)
def test_a_value_that_would_change_fails_every_file(lochan, sql_type, name, content, complaint):
    lochan.ok("sql", "lake", f"CREATE TABLE t (v {sql_type})")
    good = lochan.write("good.json", '{"v": null}')
    bad = parquet(lochan, name, content) if "SELECT" in content else lochan.write(name, content)
    message = lochan.error("import", "lake", "t", good, bad)
    assert message.startswith(f"lochan: {name}: ")
    assert complaint in message
    assert lochan.rows("FROM t") == []


@pytest.mark.parametrize("name", ["it's", 'a"b', "a*", "a?", "a[b]", "a b é", "~", "k=v/a"])
def test_a_files_name_is_only_a_name(lochan, tmp_path, name):
    (tmp_path / "k=v").mkdir()
    parquet(lochan, "ab.pq", "SELECT 100 AS n")
    (tmp_path / parquet(lochan, "new", "SELECT 1 AS n")).rename(tmp_path / f"{name}.pq")
    lochan.ok("import", "lake", "t", f"{name}.pq", lochan.write(f"{name}.csv", "n\n2\n"))
    assert lochan.rows("FROM t ORDER BY n") == [(1,), (2,)]


def test_parquet_keeps_its_types_even_through_a_pipe(lochan, tmp_path):
    file = parquet(lochan, "f", "SELECT 1::UTINYINT AS a, MAP {'k': 1.5} AS b")
    lochan.ok("import", "lake", "t", "-", stdin=(tmp_path / file).read_bytes())
    assert lochan.types("t") == {"a": "UTINYINT", "b": "MAP(VARCHAR, DECIMAL(2,1))"}
    assert lochan.rows("FROM t") == [(1, {"k": 1.5})]


@pytest.mark.parametrize(
    ("argument", "schema", "table"),
    [("raw.t", "raw", "t"), ('"a.b"', "main", "a.b"), ("it's; --", "main", "it's; --")],
)
def test_table_names(lochan, argument, schema, table):
    lochan.ok("import", "lake", argument, "-", stdin=b"n\n1\n")
    assert lochan.rows("SELECT schema, name FROM (SHOW ALL TABLES) WHERE database = 'lake'") == [
        (schema, table)
    ]


@pytest.mark.parametrize(
    ("table", "file", "complaint"),
    [
        ("t", "absent.csv", "No such file"),
        ("t", ".", "folder"),
        ("t", "cut.parquet", "cut.parquet"),
        ("a.b.c", "cut.parquet", "SCHEMA.NAME"),
    ],
)
def test_a_failed_first_import_leaves_nothing(lochan, tmp_path, table, file, complaint):
    lochan.write("cut.parquet", b"PAR1\x15" + bytes(100))
    assert complaint in lochan.error("import", "lake", table, file)
    assert not (tmp_path / "lake").exists()
