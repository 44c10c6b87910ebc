"""Files of many small row groups, where filters and deletes pass over whole runs of rows."""

import random

import pytest

from tests.support.effort import quick_or_long

ROWS = 60_000
SOURCE = f"""
    SELECT range AS n, md5(range::VARCHAR) AS id, (range * 7919 // 3000) % 5 AS stripe,
        'kind ' || range // 1500 % 9 AS kind, if(range % 11 = 0, NULL, range / 8) AS share,
        range(range % 4) AS list, {{'a': range, 'b': (-range)::VARCHAR}} AS pair
    FROM range({ROWS})"""


def condition(draw):
    n = draw.randrange(ROWS)
    return draw.choice(
        [
            f"id = md5('{n}')",
            f"id < '00{draw.randrange(10)}'",
            f"kind = 'kind {n % 9}'",
            f"kind = 'kind {n % 9}' AND stripe = {n % 5}",
            f"pair.b = '{-n}'",
            "true",
        ]
    )


@pytest.mark.parametrize("lake", ["sqlite"], indirect=True)
@pytest.mark.parametrize("seed", range(quick_or_long(3, 60)))
def test_each_row_keeps_its_own_values(run, seed):
    draw = random.Random(seed)
    run(f"CALL lake.set_option('parquet_row_group_size', {2048 << seed % 3})")
    run(f"CREATE TABLE t AS {SOURCE}; CREATE TABLE memory.plain AS {SOURCE}")

    def compare(where):
        ours, plain = f"FROM t WHERE {where}", f"FROM memory.plain WHERE {where}"
        assert run(f"({ours} EXCEPT ALL {plain}) UNION ALL ({plain} EXCEPT ALL {ours})") == []

    for _ in range(4):
        for _ in range(6):
            compare(condition(draw))
        first = draw.randrange(ROWS)
        for table in ("t", "memory.plain"):
            run(f"DELETE FROM {table} WHERE n BETWEEN {first} AND {first} + 9000")
        compare("true")
    run("CALL ducklake_rewrite_data_files('lake', delete_threshold => 0.01)")
    compare("true")
