"""A server keeps a stream's index current, and its newest rows are found all the same."""

import pytest

from tests.support.search import account, groups_read
from tests.support.streams import await_drain
from tools.dev.server import wait_until

NEEDLE = "SELECT count(*) FROM t WHERE line LIKE '%needle%'"


@pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)
def test_hot_drained_and_indexed_rows_are_found(serve, attach):
    with serve(drain_window="1h") as server:
        server.send("t", {"line": "a needle"}, {"line": "hay"})
        server.sql("CALL lochan_create_index('lake', 't', 'line')")
        assert server.sql(NEEDLE) == [(1,)]
        [(predicate, is_beyond_files)] = server.sql(
            "SELECT predicate, has_inlined_rows FROM lochan_matching_ranges("
            "'lake', 't', 'contains(line, ''needle'')', dialect => 'duckdb')"
        )
        assert (server.sql(f"{NEEDLE} AND {predicate}"), is_beyond_files) == ([(1,)], True)
    server, run = serve(drain_window="10ms", upkeep_interval="100ms"), attach()
    for count in (2, 3):
        server.send("t", {"line": "another needle"})
        assert server.sql(NEEDLE) == [(count,)]
        await_drain(server)
    wait_until(
        lambda: (
            server.sql("SELECT files, coverage, objects FROM lochan_indexes('lake')") == [(1, 1, 1)]
        )
    )
    assert (run(NEEDLE), groups_read(run, NEEDLE.replace("needle", "nothing"))) == ([["3"]], 0)
    assert "Index Reads" in account(server.sql, NEEDLE)
    assert server.sql("SELECT event_count FROM transaction('t')") == [(4,)]
    assert (server.stop(), server.events("task_failed")) == (0, [])
    assert server.events("upkeep", step="index")
