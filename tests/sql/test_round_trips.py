"""What everyday statements cost in round trips to the catalog, however large the lake."""

import pytest

from tools.dev import hosts

pytestmark = pytest.mark.parametrize("lake", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def trips(lake):
    """Runs SQL, and gives the round trips that it took."""
    with hosts.connect_lochan() as connection:
        connection.execute("SET lochan_files_per_summary = 4")
        connection.execute(f"CALL enable_logging('DuckLakeMetadata'); {lake.attach_sql}")

        def count(sql):
            connection.execute("CALL truncate_duckdb_logs()")
            connection.execute(sql).fetchall()
            logged = "SELECT count(*) FROM duckdb_logs()"
            return connection.execute(logged).fetchall()[0][0]

        yield count


def test_a_steady_writer(lake, trips):
    trips("CREATE TABLE t (n INT); PREPARE put AS INSERT INTO t VALUES (?)")
    for n in range(10):
        trips(f"EXECUTE put({n})")
    # One finds the present, and the rest commit.
    wanted = 2 if lake.kind == "postgres" else 3
    assert [trips("EXECUTE put(1)"), trips("INSERT INTO t VALUES (2)")] == [wanted, wanted]


def test_a_repeated_query(trips):
    trips("CREATE TABLE t AS FROM range(100); INSERT INTO t VALUES (100); FROM t WHERE range = 1")
    assert trips("FROM t WHERE range = 2") == 1


def test_listing_many_tables_costs_no_more_than_listing_one(lake, trips):
    listing = f"{lake.detach_sql}; {lake.attach_sql}; SHOW ALL TABLES"
    trips("CREATE TABLE t AS FROM range(20)")
    for_one = trips(listing)
    trips(";".join(f"CREATE TABLE t{n} AS FROM range(20)" for n in range(20)))
    assert 0 < trips(listing) == for_one
