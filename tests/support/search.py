"""What the tests of search indexes share."""

import json

# Ten files of three groups. Each row has the word `w<id>x`.
GROUP_ROWS, GROUPS, FILES = 2048, 30, 10
FILE_ROWS = GROUP_ROWS * GROUPS // FILES
START = "TIMESTAMPTZ '2025-01-01 00:00:00+00'"


def rows_sql(first, end):
    return (
        f"SELECT range AS id, {START} + to_seconds(range) AS ts, md5(range::VARCHAR) AS trace,"
        f" 'GET /page w' || range || 'x from host' || range % 7 AS body FROM range({first}, {end})"
    )


def fill_sql(files=FILES):
    inserts = [
        f"INSERT INTO t {rows_sql(n * FILE_ROWS, (n + 1) * FILE_ROWS)}" for n in range(files)
    ]
    return ";".join(
        [
            f"CALL ducklake_set_option('lake', 'parquet_row_group_size', {GROUP_ROWS})",
            f"CREATE TABLE t AS {rows_sql(0, 0)}",
            *inserts,
        ]
    )


def account(run, sql):
    """What EXPLAIN ANALYZE says of the query's scans."""

    def lines(node):
        own = node.get("extra_info", {}) if node.get("operator_type") == "TABLE_SCAN" else {}
        return own | {k: v for child in node["children"] for k, v in lines(child).items()}

    return lines(json.loads(run(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")[0][1]))


def groups_read(run, sql):
    """Of the files that an index covers. None if no index was asked."""
    skipped = account(run, sql).get("Row Groups Skipped")
    return skipped and int(skipped.split()[2]) - int(skipped.split()[0])


def index_files(lake):
    return sorted(lake.data_path.rglob("*.index"))
