"""A table of very many files, registered in the catalog as another DuckLake writer would.

Only the files that queries will hit exist, so a query that fails to rule out another one fails.
"""

import math
import random
import re
from dataclasses import dataclass

from bench.lakes import Lake
from bench.session import Rows
from tools.dev import hosts

ROWS_PER_FILE = 1000
# Key columns. Files hold disjoint ranges of each: in the order of their ids, or in no order.
LAYOUTS = ("rising", "shuffled")
STRIDE = 7_368_787


@dataclass(frozen=True)
class Probe:
    sql: str
    answer: Rows


def _columns(files: int) -> list[tuple[str, str, str]]:
    """Name, type and value, in SQL that every database here reads alike.

    Values never fall as `r`, the position in file `f`, rises, so its ends give exact bounds.
    """
    assert math.gcd(STRIDE, files) == 1
    return [
        ("rising", "BIGINT", f"f * {ROWS_PER_FILE} + r"),
        ("shuffled", "BIGINT", f"f * {STRIDE} % {files} * {ROWS_PER_FILE} + r"),
        ("customer", "BIGINT", "f * 31 % 5000 + r * 90"),
        ("quantity", "INTEGER", "f % 7 + r"),
        ("status", "INTEGER", "f % 5"),
        ("price", "DOUBLE", "f % 100 + r + 0.25"),
        ("weight", "DOUBLE", "f % 13 + r * 2 + 0.5"),
        ("region", "VARCHAR", "'region-' || (f % 50)"),
        ("item", "VARCHAR", "'item-' || (100000 + f % 9000 + r)"),
        ("day", "DATE", "(2000 + f % 25) || '-01-' || (10 + f % 20)"),
    ]


def create_sql(files: int) -> str:
    columns = ", ".join(f"{name} {kind}" for name, kind, _ in _columns(files))
    return f"CREATE TABLE events ({columns})"


def register(lake: Lake, files: int, hits: int) -> dict[str, list[Probe]]:
    """Fills the new, empty table `events`, and returns queries that each hit another file."""
    table = int(lake.catalog_sql("SELECT table_id FROM ducklake_table"))
    columns = [
        (int(lake.catalog_sql(f"SELECT column_id FROM ducklake_column WHERE column_name = '{c}'")))
        for c, _, _ in _columns(files)
    ]
    probes, sizes = _write_files(lake, files, hits, columns)
    lake.catalog_sql(*_registration(lake, files, table, columns, sizes))
    lake.settle()
    return probes


def _write_files(
    lake: Lake, files: int, hits: int, column_ids: list[int]
) -> tuple[dict[str, list[Probe]], dict[int, tuple[int, int]]]:
    """Also returns each file's size and that of its footer."""
    folder = lake.data / "main/events"
    folder.mkdir(parents=True, exist_ok=True)
    columns = _columns(files)
    values = ", ".join(f"CAST({value} AS {kind}) AS {name}" for name, kind, value in columns)
    field_ids = {name: number for (name, _, _), number in zip(columns, column_ids, strict=True)}
    probes: dict[str, list[Probe]] = {layout: [] for layout in LAYOUTS}
    sizes = {}
    draw = random.Random(0)
    with hosts.connect_plain() as plain:
        for file in draw.sample(range(files), hits):
            path = folder / f"events-{file}.parquet"
            rows = f"SELECT {values} FROM (SELECT {file}::BIGINT f), range({ROWS_PER_FILE}) t(r)"
            plain.execute(f"COPY ({rows}) TO {hosts.quote(path)} (FIELD_IDS {field_ids})")
            content = path.read_bytes()
            sizes[file] = (len(content), int.from_bytes(content[-8:-4], "little"))
            answer = plain.execute(f"{rows} WHERE r = {draw.randrange(ROWS_PER_FILE)}").fetchall()
            for layout, key in zip(LAYOUTS, answer[0], strict=False):
                probes[layout].append(Probe(f"FROM events WHERE {layout} = {key}", answer))
    return probes, sizes


def _registration(
    lake: Lake, files: int, table: int, column_ids: list[int], sizes: dict[int, tuple[int, int]]
) -> list[str]:
    """One commit that adds all the files. Their ids start at 0, since the lake has had none."""
    if lake.is_sqlite:
        now = "strftime('%Y-%m-%d %H:%M:%f+00', 'now')"
        numbers = f"""(WITH RECURSIVE n(f) AS (SELECT 0 UNION ALL SELECT f + 1 FROM n
                                               WHERE f + 1 < {files}) SELECT f FROM n) n"""
    else:
        now, numbers = "now()", f"generate_series(0::BIGINT, {files - 1}) n(f)"
    snapshot = int(lake.catalog_sql("SELECT max(snapshot_id) FROM ducklake_snapshot")) + 1
    size, footer = next(iter(sizes.values()))
    columns = list(zip(column_ids, _columns(files), strict=True))

    def by_column(position: int) -> str:
        cases = (
            f"WHEN {number} THEN CAST({_at(value, position)} AS VARCHAR)"
            for number, (_, _, value) in columns
        )
        return f"CASE c.column_id {' '.join(cases)} END"

    return [
        f"""INSERT INTO ducklake_snapshot
            SELECT {snapshot}, {now}, schema_version, next_catalog_id, {files}
            FROM ducklake_snapshot WHERE snapshot_id = {snapshot - 1}""",
        f"""INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made)
            VALUES ({snapshot}, 'inserted_into_table:{table}')""",
        f"""INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path,
                path_is_relative, file_format, record_count, file_size_bytes, footer_size,
                row_id_start)
            SELECT f, {table}, {snapshot}, 'events-' || f || '.parquet', true, 'parquet',
                {ROWS_PER_FILE}, {size}, {footer}, f * {ROWS_PER_FILE}
            FROM {numbers}""",
        *(
            f"""UPDATE ducklake_data_file SET file_size_bytes = {size}, footer_size = {footer}
                WHERE data_file_id = {file}"""
            for file, (size, footer) in sizes.items()
        ),
        # File by file, which is how a writer's commits lay them out.
        f"""INSERT INTO ducklake_file_column_stats (data_file_id, table_id, column_id,
                column_size_bytes, value_count, null_count, min_value, max_value, contains_nan)
            SELECT f, {table}, c.column_id, {size // len(columns)}, {ROWS_PER_FILE}, 0,
                {by_column(0)}, {by_column(ROWS_PER_FILE - 1)},
                CASE c.column_type WHEN 'float64' THEN false END
            FROM (SELECT f, column_id, column_type FROM {numbers} CROSS JOIN ducklake_column
                  ORDER BY f, column_id) c""",
        "DELETE FROM ducklake_table_stats",
        f"""INSERT INTO ducklake_table_stats
            SELECT {table}, sum(record_count), sum(record_count), sum(file_size_bytes)
            FROM ducklake_data_file""",
        "DELETE FROM ducklake_table_column_stats",
        *(
            f"""INSERT INTO ducklake_table_column_stats (table_id, column_id, contains_null,
                    contains_nan, min_value, max_value)
                SELECT {table}, {number}, false, {"false" if kind == "DOUBLE" else "NULL"},
                    CAST(min({_at(value, 0)}) AS VARCHAR),
                    CAST(max({_at(value, ROWS_PER_FILE - 1)}) AS VARCHAR)
                FROM {numbers}"""
            for number, (_, kind, value) in columns
        ),
    ]


def _at(value: str, position: int) -> str:
    return re.sub(r"\br\b", str(position), value)
