"""The reference neither sees an index nor spoils it."""

import pytest

from tests.support.evolving_model import CLEAN_UP
from tests.support.search import fill_sql, groups_read, index_files, rows_sql

pytestmark = pytest.mark.slow

NEEDLE = "SELECT id FROM t WHERE body LIKE '%w5000x%'"


def test_they_read_change_and_clean_an_indexed_table(lake, ours, theirs):
    def turn(host, sql):
        host.run(lake.attach_sql)
        rows = host.run(sql)
        host.run(lake.detach_sql)
        return rows

    turn(ours, f"{fill_sql(3)}; CALL lochan_create_index('lake', 't', 'body')")
    objects = index_files(lake)
    change = f"ALTER TABLE t ADD COLUMN more INT; DELETE FROM t WHERE id < 100; {CLEAN_UP}"
    assert (
        turn(theirs, f"INSERT INTO t {rows_sql(5000, 5100)}; {change}; {NEEDLE}") == [["5000"]] * 2
    )
    turn(theirs, "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)")
    assert (index_files(lake), turn(ours, NEEDLE)) == (objects, [["5000"]] * 2)
    turn(theirs, f"CALL ducklake_merge_adjacent_files('lake'); {CLEAN_UP}")
    assert turn(ours, NEEDLE) == [["5000"]] * 2
    ours.run(f"{lake.attach_sql}; CALL lochan_refresh_indexes('lake')")
    assert (ours.run(NEEDLE), groups_read(ours.run, NEEDLE)) == ([["5000"]] * 2, 2)
