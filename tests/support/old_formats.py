"""Takes a catalog back to an older version of the format, by undoing what each version added."""

from tests.support.lake import Lake

VERSIONS = ("0.4", "0.3", "0.2", "0.1")


def _drop_columns(table: str, *columns: str) -> list[str]:
    return [f'ALTER TABLE ducklake_{table} DROP COLUMN "{column}"' for column in columns]


def _drop_tables(*tables: str) -> list[str]:
    return [f"DROP TABLE ducklake_{table}" for table in tables]


# Each leads from the next version to the one that it is listed under.
_STEPS = {
    "0.4": [],
    "0.3": [
        *_drop_tables("macro", "macro_impl", "macro_parameters", "file_variant_stats"),
        *_drop_tables("sort_info", "sort_expression", "schema_versions"),
        "CREATE TABLE ducklake_schema_versions (begin_snapshot BIGINT, schema_version BIGINT)",
        "INSERT INTO ducklake_schema_versions "
        "SELECT min(snapshot_id), schema_version FROM ducklake_snapshot GROUP BY schema_version",
        "UPDATE ducklake_column SET default_value = NULL WHERE default_value = 'NULL'",
        *_drop_columns("column", "default_value_type", "default_value_dialect"),
        *_drop_columns("delete_file", "partial_max"),
        *_drop_columns("data_file", "mapping_id"),
        "ALTER TABLE ducklake_data_file ADD COLUMN partial_file_info TEXT",
        "UPDATE ducklake_data_file SET partial_file_info = concat('partial_max:', partial_max) "
        "WHERE partial_max IS NOT NULL",
        *_drop_columns("data_file", "partial_max"),
        "ALTER TABLE ducklake_data_file ADD COLUMN mapping_id BIGINT",
    ],
    "0.2": [
        *_drop_tables("schema_versions"),
        *_drop_columns("name_mapping", "is_partition"),
        *_drop_columns("snapshot_changes", "author", "commit_message", "commit_extra_info"),
        *_drop_columns("table_column_stats", "extra_stats"),
        *_drop_columns("file_column_stats", "extra_stats"),
        "ALTER TABLE ducklake_file_column_stats RENAME TO ducklake_file_column_statistics",
    ],
    "0.1": [
        *_drop_tables("column_mapping", "name_mapping"),
        *_drop_columns("data_file", "mapping_id"),
        *_drop_columns("metadata", "scope", "scope_id"),
        *(
            f"UPDATE ducklake_{files} SET path = concat((SELECT min(concat(s.path, t.path)) "
            "FROM ducklake_table t JOIN ducklake_schema s USING (schema_id) "
            f"WHERE t.table_id = ducklake_{files}.table_id), path)"
            for files in ("data_file", "delete_file")
        ),
        *_drop_columns("schema", "path", "path_is_relative"),
        *_drop_columns("table", "path", "path_is_relative"),
        "ALTER TABLE ducklake_inlined_data_tables RENAME COLUMN schema_version TO schema_snapshot",
    ],
}


def downgrade(lake: Lake, version: str) -> None:
    """The lake must be detached, and must use nothing that `version` lacked."""
    for older in VERSIONS[: VERSIONS.index(version) + 1]:
        for sql in _STEPS[older]:
            lake.in_catalog(sql)
    lake.in_catalog(
        f"""UPDATE ducklake_metadata SET "value" = '{version}' WHERE "key" = 'version'"""
    )


def migrate_sql(lake: Lake, options: str = "") -> str:
    return f"ATTACH 'ducklake:{lake.catalog}' AS lake (AUTOMATIC_MIGRATION{options}); USE lake"


# Nine snapshots, with files, deletes, inlined rows, and a file that spans two snapshots.
HISTORY = """
    CREATE TABLE t (s STRUCT(x INT, y INT), n INT, word VARCHAR DEFAULT 'none');
    INSERT INTO t (n) FROM range(100);
    DELETE FROM t WHERE n < 20;
    INSERT INTO t VALUES ({x: 1, y: 2}, 100, 'first');
    INSERT INTO t VALUES (NULL, 101, 'second');
    CALL ducklake_flush_inlined_data('lake');
    CREATE VIEW evens AS SELECT n FROM t WHERE n % 2 = 0;
    INSERT INTO t VALUES (NULL, 102, 'inlined');
    CREATE TABLE later AS FROM range(50)"""

QUERIES = [
    *(f"SELECT rowid, * FROM t AT (VERSION => {n}) ORDER BY n" for n in range(1, 10)),
    "SELECT sum(n), (SELECT sum(range) FROM later) FROM evens WHERE n > 50",
]
