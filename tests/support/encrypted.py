"""A history that puts a telltale word in every kind of file."""

from tests.support.lake import Lake

WORD = "confidential"

HISTORY = f"""
    CALL lake.set_option('parquet_compression', 'uncompressed');
    CREATE TABLE t AS SELECT range AS n, '{WORD}' AS {WORD} FROM range(1000);
    DELETE FROM t WHERE n < 100;
    UPDATE t SET n = -n WHERE n >= 900;
    INSERT INTO t VALUES (5000, '{WORD}');
    CALL ducklake_flush_inlined_data('lake')"""

# At each snapshot from the first: the number of rows that hold the word, and their sum.
TOTALS = [(1000, 499500), (900, 494550), (900, 304650), (901, 309650), (901, 309650)]


def attach_sql(lake: Lake) -> str:
    return lake.attach_sql.replace("(DATA_PATH", "(ENCRYPTED, DATA_PATH")


def totals_sql(snapshot: int) -> str:
    return f"SELECT count(*), sum(n) FROM t AT (VERSION => {snapshot}) WHERE {WORD} = '{WORD}'"
