import gzip
import json
from decimal import Decimal

import pytest

RECORDS = [{"id": 1, "name": "Zoë"}, {"name": "Ana", "id": 2}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("array.json", json.dumps(RECORDS, indent=2)),
        ("lines.json", LINES),
        ("windows.NDJSON", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("powershell.json", json.dumps(RECORDS).encode("utf-16")),
        ("lines.jsonl.gz", gzip.compress(LINES.encode())),
        ("no extension", LINES),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_files_as_programs_write_them(lochan, name, content):
    lochan.ok("import", "lake", "t", lochan.write(name, content))
    assert lochan.rows("FROM t ORDER BY id") == [(1, "Zoë"), (2, "Ana")]


@pytest.mark.parametrize(
    ("values", "sql_type"),
    [
        (['"007"', '"12"', '"NA"', '""'], "VARCHAR"),
        (["123456789012345678901234567890", "-1"], "DECIMAL(38,0)"),
        (["9007199254740993", "0.5"], "DECIMAL(38,1)"),
        (['"2024-02-29"', "null"], "DATE"),
        (["[[1], [], null]", "[[18446744073709551616, null]]"], "DECIMAL(38,0)[][]"),
        (['{"a": "\\"\\\\", "b c": [true]}', "null"], 'STRUCT(a VARCHAR, "b c" BOOLEAN[])'),
        (['{"a": {"b": 0.12345678901234567890123}}'], "STRUCT(a STRUCT(b DECIMAL(38,23)))"),
        (['{"t": "2024-01-01T00:00:00Z"}'], "STRUCT(t VARCHAR)"),
        (['{"a": 1}', "[2]", '"three"'], "JSON"),
        (['[1, {"a": 1}, "b", 123456789012345678901234567890]'], "JSON[]"),
        (['{"a": 1, "A": 2}'], "JSON"),
        (["{}"], "JSON"),
        ([json.dumps({f"key{n}": n for n in range(300)})], "JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_come_back_as_they_were_written(lochan, values, sql_type):
    records = ",".join(f'{{"n": {n}, "v": {value}}}' for n, value in enumerate(values))
    lochan.ok("import", "lake", "t", lochan.write("f.json", f"[{records}]"))
    assert lochan.types("t")["v"] == sql_type
    output = lochan.ok("sql", "lake", "FROM t ORDER BY n", "-f", "json")
    assert json.loads(output, parse_float=Decimal) == json.loads(
        f"[{records}]", parse_float=Decimal
    )


def test_a_key_that_first_appears_late_is_kept(lochan):
    lines = '{"a": {"x": 1}}\n' * 30_000 + '{"a": {"y": 2}, "b": 3}\n'
    lochan.ok("import", "lake", "t", lochan.write("f.jsonl", lines))
    assert lochan.rows("FROM t WHERE b IS NOT NULL") == [({"x": None, "y": 2}, 3)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (LINES + '{"id": 3,}', "line 3"),
        (LINES + '{"id": 3, "ID": 4}', "line 3"),
        ('[{"id": 1}', "closing bracket"),
        ('[{"id": 1},]', "expected a row"),
        ("[1, 2]", "expected a row"),
        ("[]", "no rows"),
        ('{"a":' + "[" * 100_000, "nested"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_bad_file_is_refused_and_leaves_nothing(lochan, tmp_path, content, complaint):
    assert complaint in lochan.error("import", "lake", "t", lochan.write("f.json", content))
    assert not (tmp_path / "lake").exists()
