"""Added files, deletion vectors, variants and geometries, each written by one and read by both."""

import json
import struct
from pathlib import Path

import duckdb
import pytest

from tests.interop.test_two_way import attached, read_by_both
from tests.support.host import Host
from tests.support.lake import Lake
from tools.dev import hosts

pytestmark = pytest.mark.slow


@pytest.fixture(params=["lochan first", "reference first"])
def turns(request: pytest.FixtureRequest, ours: Host, theirs: Host) -> list[Host]:
    return [ours, theirs] if request.param == "lochan first" else [theirs, ours]


def check_both_read(lake: Lake, turns: list[Host], expected: dict[str, list[str]]) -> None:
    """Each query has one column, and gives those values in any order."""
    answers = read_by_both(lake, *turns, [f"{sql} ORDER BY ALL" for sql in expected])
    for (sql, values), rows in zip(expected.items(), answers.values(), strict=True):
        assert sorted(row[0] for row in rows) == sorted(values), sql


def test_added_files(lake: Lake, turns: list[Host], tmp_path: Path) -> None:
    plain = hosts.connect_plain()
    for n in range(2):
        plain.execute(
            f"COPY (SELECT MAP {{'k': {n}}} AS m, [{{y: 1, x: {n}}}] AS l, range + 20 * {n} AS id,"
            f" 'a {n}' AS part FROM range(20))"
            f" TO '{tmp_path}/in{n}' (FORMAT parquet, PARTITION_BY part)"
        )
    with attached(turns[0], lake) as run:
        run("CREATE TABLE t (id BIGINT, l STRUCT(x INT, y INT)[], m MAP(TEXT, INT), part TEXT)")
    for n, host in enumerate(turns):
        with attached(host, lake) as run:
            run(f"CALL ducklake_add_data_files('lake', 't', '{tmp_path}/in{n}/*/*.parquet')")
    with attached(turns[0], lake) as run:
        run("ALTER TABLE t RENAME part TO place")
    expected = {
        "SELECT concat_ws(' ', rowid, l[1].x, m['k'], place) FROM t WHERE id IN (3, 23)": [
            "3 0 0 a 0",
            "23 1 1 a 1",
        ],
        "SELECT count(*) FROM t WHERE place = 'a 1'": ["20"],
    }
    check_both_read(lake, turns, expected)
    ids = lake.in_catalog("SELECT mapping_id FROM ducklake_column_mapping")
    assert len(ids) == len(set(ids)) > 0

    with attached(turns[1], lake) as run:
        assert len(run("CALL ducklake_merge_adjacent_files('lake')")) == 1
    check_both_read(lake, turns, expected)


def test_deletion_vectors(lake: Lake, turns: list[Host]) -> None:
    with attached(turns[0], lake) as run:
        run("CREATE TABLE t AS SELECT range AS id FROM range(200000)")
        run("CALL lake.set_option('write_deletion_vectors', true)")
    # Roaring keeps these as a bitset, a run and an array.
    steps = [("id < 60000 AND id % 2 = 0", 170000), ("id BETWEEN 70000 AND 139999", 100000)]
    steps.append(("id >= 140000 AND id % 1000 = 0", 99940))
    for n, (condition, left) in enumerate(steps):
        with attached(turns[n % 2], lake) as run:
            run(f"DELETE FROM t WHERE {condition}")
        check_both_read(lake, turns, {"SELECT count(DISTINCT id) FROM t": [str(left)]})
    assert set(lake.in_catalog("SELECT format FROM ducklake_delete_file")) == {"puffin"}


def test_wrapped_and_damaged_vectors(lake: Lake, theirs: Host) -> None:
    with attached(theirs, lake) as run:
        run("CREATE TABLE t AS SELECT range AS id FROM range(100)")
        run("CALL lake.set_option('write_deletion_vectors', true)")
        run("DELETE FROM t WHERE id < 90")
    (path,) = lake.data_path.rglob("*.puffin")
    blob = path.read_bytes()
    described = {"type": "deletion-vector-v1", "fields": [], "offset": 4, "length": len(blob)}
    payload = json.dumps({"blobs": [described]}).encode()
    footer = b"PFA1" + payload + struct.pack("<II", len(payload), 0) + b"PFA1"

    def sum_with(content):
        path.write_bytes(content)
        with hosts.connect_lochan() as connection:  # An old one remembers what the file said.
            return connection.execute(f"{lake.attach_sql}; SELECT sum(id) FROM t").fetchall()

    assert sum_with(b"PFA1" + blob + footer) == [(945,)]
    damaged = {
        "cut short": blob[:-1],
        "checksum": blob[:20] + bytes([blob[20] ^ 1]) + blob[21:],
        "more than one": b"PFA1" + blob + blob + footer,
    }
    for complaint, content in damaged.items():
        with pytest.raises(duckdb.Error, match=complaint):
            sum_with(content)


def test_variants_and_geometries(lake: Lake, turns: list[Host]) -> None:
    with attached(turns[0], lake) as run:
        run("CREATE TABLE t (v VARIANT, n VARIANT, g GEOMETRY)")
    for n, host in enumerate(turns * 2):
        with attached(host, lake) as run:
            mixed = "'text'" if n == 2 else n
            run(
                f"INSERT INTO t SELECT {{a: {n}, b: {mixed}, c: [100{n}.5]}}::VARIANT,"
                f" {n}::VARIANT, 'POINT ({n} {n}.5)'::GEOMETRY FROM range(11)"
            )
    expected = {
        "SELECT DISTINCT v.b::VARCHAR FROM t": ["0", "1", "text", "3"],
        "SELECT DISTINCT v.c[1]::DOUBLE FROM t WHERE v.a::INT >= 2": ["1002.5", "1003.5"],
        "SELECT count(*) FROM t WHERE n::INT = 3": ["11"],
        "SELECT DISTINCT g::VARCHAR FROM t WHERE g && 'LINESTRING (2 2, 9 9)'::GEOMETRY": [
            "POINT (2 2.5)",
            "POINT (3 3.5)",
        ],
    }
    check_both_read(lake, turns, expected)
    with attached(turns[0], lake) as run:
        assert len(run("CALL ducklake_merge_adjacent_files('lake')")) == 1
    check_both_read(lake, turns, expected)
