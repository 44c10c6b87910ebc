"""Upkeep that another connection overtakes either conflicts or changes no answer."""

import itertools

import duckdb
import pytest

from tools.dev import hosts

UPKEEP = {
    "flush": "CALL ducklake_flush_inlined_data('lake', table_name => '{t}')",
    "merge": "CALL ducklake_merge_adjacent_files('lake', '{t}')",
    "rewrite": "CALL ducklake_rewrite_data_files('lake', '{t}', delete_threshold => 0)",
    "rewrite all": "CALL lochan_rewrite_table('lake', '{t}')",
}
SET_UP = """
    CREATE TABLE {t} AS SELECT range AS n FROM range(20); INSERT INTO {t} FROM range(20, 40);
    INSERT INTO {t} FROM range(40, 60); INSERT INTO {t} FROM range(60, 63);
    DELETE FROM {t} WHERE n IN (0, 60)"""
CHANGES = (
    "INSERT INTO {t} VALUES (100); INSERT INTO {t} FROM range(200, 220)",
    "DELETE FROM {t} WHERE n IN (1, 21, 61)",
    "UPDATE {t} SET n = -n WHERE n % 2 = 1",
)


def commit_or_conflict(connection):
    try:
        connection.execute("COMMIT")
    except duckdb.TransactionException as error:
        if "Transaction conflict" not in str(error):
            raise
        return "conflicted"
    return "committed"


@pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize("step", UPKEEP)
@pytest.mark.parametrize("runs", ["before", "after"])
def test_overtaken_upkeep(lake, step, runs):
    outcomes = set()
    # Two attachments, since one would refuse its second flush before the race.
    with hosts.connect_lochan() as fast, hosts.connect_lochan() as slow:
        fast.execute(lake.attach_sql)
        slow.execute(f"{lake.attach_sql}; CREATE TABLE other (n INT)")
        for n, (change, rival) in enumerate(itertools.product(CHANGES, ["", *UPKEEP.values()])):
            t = f"t{n}"
            fast.execute(SET_UP.format(t=t))
            slow.execute("BEGIN; FROM other")
            if runs == "before":
                slow.execute(UPKEEP[step].format(t=t))
            fast.execute(change.format(t=t))
            (last,) = fast.execute("FROM lake.current_snapshot()").fetchone()
            queries = [
                f"SELECT rowid, n FROM {t} ORDER BY n",
                f"SELECT count(*), min(n), max(n) FROM {t}",
                f"FROM {t} AT (VERSION => {last - 1}) ORDER BY n",
                f"FROM lake.table_changes('{t}', {last - 3}, {last}) ORDER BY ALL",
            ]
            wanted = [fast.execute(sql).fetchall() for sql in queries]
            if rival:
                fast.execute(rival.format(t=t))
            if runs == "after":
                slow.execute(UPKEEP[step].format(t=t))
            outcomes.add(commit_or_conflict(slow))
            assert [fast.execute(sql).fetchall() for sql in queries] == wanted, (change, rival)
    assert outcomes == {"committed", "conflicted"}
    assert lake.files_on_disk() == lake.files_in_catalog()
