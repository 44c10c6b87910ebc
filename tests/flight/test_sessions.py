"""What lasts from one call to the next: transactions, settings and results, and how each ends."""

import contextlib
import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from adbc_driver_flightsql import dbapi
from pyarrow import flight

from tests.flight.clients import ENDLESS, Bare, command, connect, field, run
from tests.support.streams import numbered
from tools.dev.server import Server, wait_until
from tools.dev.workspace import BUILD

COUNT = "SELECT count(*) FROM t"
HUGE = "SELECT range, repeat('x', 100) FROM range(1e12::BIGINT)"


def test_a_transaction(server):
    server.sql("CREATE TABLE t(n INT)")
    with connect(server, autocommit=False) as connection, connection.cursor() as cursor:
        server.sql("INSERT INTO t VALUES (1)")
        assert run(connection, COUNT) == [(1,)], "the snapshot came before the first statement"
        server.sql("INSERT INTO t VALUES (2)")
        assert run(connection, COUNT) == [(1,)]
        # The driver prepares it once, in the first of these transactions.
        for end, total in [
            (connection.commit, 3),
            (connection.rollback, 3),
            (connection.commit, 4),
        ]:
            cursor.execute("INSERT INTO t VALUES (?)", (3,))
            end()
            assert server.sql(COUNT) == [(total,)]
        run(connection, "COMMIT")
        cursor.execute("INSERT INTO t VALUES (?)", (4,))
    assert server.sql(COUNT) == [(4,)]


def test_a_conflict_and_a_failed_statement_commit_nothing(server):
    server.sql("CREATE TABLE t AS SELECT 1 AS n")
    for spoil, cause in [
        (lambda _: server.sql("UPDATE t SET n = 3"), r"\[conflict\]"),
        (lambda connection: run(connection, "SELECT error('x')"), "Nothing was committed"),
    ]:
        with connect(server, autocommit=False) as connection:
            run(connection, "UPDATE t SET n = 2")
            with contextlib.suppress(dbapi.Error):
                spoil(connection)
            with pytest.raises(dbapi.Error, match=cause):
                connection.commit()
            # The driver is of no use after a failed commit, but it must not go on outside one.
            with pytest.raises(dbapi.Error, match="transaction"):
                run(connection, "UPDATE t SET n = 4")
        assert server.sql("FROM t") == [(3,)]


def test_a_statement_that_is_tried_again_after_a_failed_commit_does_not_commit_by_itself(server):
    server.sql("CREATE TABLE t AS SELECT 100 AS n")
    with connect(server, autocommit=False) as connection, connection.cursor() as cursor:
        cursor.execute("UPDATE t SET n = n - ?", (10,))
        server.sql("UPDATE t SET n = n + 1")
        with pytest.raises(dbapi.Error, match="conflict"):
            connection.commit()
        with pytest.raises(dbapi.Error, match="transaction is over"):
            cursor.execute("UPDATE t SET n = n - ?", (10,))
    assert server.sql("FROM t") == [(101,)]


def test_a_commit_names_the_open_result_that_it_could_not_finish(serve):
    server = serve(query_timeout="1s")
    with connect(server, autocommit=False) as connection, connection.cursor() as cursor:
        cursor.execute(HUGE)
        cursor.fetchone()
        with pytest.raises(dbapi.Error, match="earlier result was still open"):
            connection.commit()


@pytest.mark.parametrize("cookies", ["false", "true"])
@pytest.mark.parametrize("autocommit", [True, False])
def test_settings_and_temporary_tables_are_a_connections_own(server, cookies, autocommit):
    options = {"autocommit": autocommit, "adbc.flight.sql.rpc.with_cookie_middleware": cookies}
    state = "SELECT current_setting('TimeZone'), current_schema(), (FROM t)"
    with connect(server, **options) as one, connect(server, **options) as other:
        for sql in ("SET TimeZone = 'Asia/Tokyo'", "USE otel", "CREATE TEMP TABLE t AS SELECT 1"):
            run(one, sql)
        run(other, "CREATE TEMP TABLE t AS SELECT 2")
        if not autocommit:
            one.commit()
        assert run(one, state) == [("Asia/Tokyo", "otel", 1)]
        assert run(other, state) == [("UTC", "main", 2)]


def test_session_options(server):
    with connect(server) as connection:
        connection.adbc_current_catalog = "lake"
        connection.adbc_current_db_schema = "otel"
        assert run(connection, "SELECT count(*) FROM logs") == [(0,)]
        assert connection.adbc_current_db_schema == "otel"
        for name, value in [("schema", "none"), ("catalog", "memory"), ("threads", "1")]:
            with pytest.raises(dbapi.Error, match="invalid"):
                connection.adbc_connection.set_options(
                    **{f"adbc.flight.sql.session.option.{name}": value}
                )


def test_begin_in_sql_needs_a_client_that_keeps_its_session(server):
    server.sql("CREATE TABLE t(n INT)")
    with connect(server) as connection:
        for sql in ("BEGIN", "INSERT INTO t VALUES (1)", "ROLLBACK"):
            run(connection, sql)
    bare = Bare(server)
    with pytest.raises(pa.ArrowInvalid, match="keeps no cookies"):
        bare.query("BEGIN; INSERT INTO t VALUES (1)")
    transaction = bare.begin()
    bare.query("INSERT INTO t VALUES (2)", transaction)
    unfetched = bare.query(COUNT, transaction)
    assert server.sql(COUNT) == [(0,)]
    commit = command("ActionEndTransactionRequest", field(1, transaction) + field(2, 1))
    bare.act("EndTransaction", commit)
    for late in (
        lambda: bare.act("EndTransaction", commit),
        lambda: bare.query("INSERT INTO t VALUES (3)", transaction),
        lambda: bare.fetch(unfetched),
    ):
        with pytest.raises(pa.ArrowException, match="transaction"):
            late()
    assert server.sql("FROM t") == [(2,)]


def test_results_overlap_within_a_transaction(server):
    many = "FROM range(5000000)"
    with connect(server, autocommit=False) as connection:
        run(connection, "CREATE TABLE t AS SELECT 1 AS n")
        with connection.cursor() as first, connection.cursor() as dropped:
            first.execute(many)
            dropped.execute(HUGE)
            dropped.fetchone()
            dropped.execute(COUNT)
            connection.commit()
            assert first.fetch_arrow_table().column(0).to_pylist() == list(range(5_000_000))
    assert server.sql(COUNT) == [(1,)]


def test_an_idle_transaction_is_rolled_back_and_says_so(serve, tmp_path):
    server = serve(flight_idle_timeout="2s")
    server.sql("CREATE TABLE t(n BIGINT)")

    def files():
        return list((tmp_path / "lake/data").rglob("*.parquet"))

    with connect(server, autocommit=False) as unused, connect(server, autocommit=False) as idle:
        run(idle, "INSERT INTO t FROM range(1000)")
        wait_until(lambda: not files())
        with pytest.raises(dbapi.Error, match=r"flight\.idle_timeout"):
            run(idle, "INSERT INTO t VALUES (1)")
        idle.rollback()
        run(idle, "INSERT INTO t FROM range(1000)")
        wait_until(lambda: not files())
        with pytest.raises(dbapi.Error, match=r"flight\.idle_timeout"):
            idle.commit()
        assert run(unused, COUNT) == [(0,)]


def test_a_restart_is_told_only_to_those_who_lost_something(tmp_path):
    def serve(grpc="127.0.0.1:0"):
        return Server([tmp_path / "lake"], tmp_path / "state", grpc=grpc)

    with serve() as server, contextlib.ExitStack() as connections:
        server.sql("CREATE TABLE t(n INT)")
        plain, settled, writing = (
            connections.enter_context(connect(server, autocommit=autocommit))
            for autocommit in (True, True, False)
        )
        run(plain, COUNT)
        run(settled, "SET TimeZone = 'Asia/Tokyo'")
        run(writing, "INSERT INTO t VALUES (1)")
        assert server.stop() == 0

        def answer(connection):
            while True:
                try:
                    return run(connection, COUNT)
                except dbapi.Error as error:
                    if "Unavailable" not in str(error):
                        return str(error)

        with serve(server.grpc):
            assert answer(plain) == [(0,)]
            assert "has restarted" in answer(settled)
            assert answer(settled) == [(0,)]
            assert "has restarted" in answer(writing)
            writing.rollback()
            assert answer(writing) == [(0,)]
            connections.close()


def test_connections_outlive_a_fault_that_shuts_duckdb_down(serve):
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {BUILD}/lib/libfailing_engine.so"
    server = serve(env={"LD_PRELOAD": preloaded})
    server.sql("CREATE TABLE t(n INT)")
    with (
        connect(server) as settled,
        connect(server, autocommit=False) as writing,
        writing.cursor() as cursor,
    ):
        run(settled, "SET TimeZone = 'Asia/Tokyo'")
        cursor.execute("INSERT INTO t VALUES (?)", (1,))
        assert (
            server.request("/v1/sql", "SELECT base64(encode(range::TEXT)) FROM range(2)").status
            == 500
        )
        with pytest.raises(dbapi.Error, match="are gone"):
            run(settled, COUNT)
        with pytest.raises(dbapi.Error, match="transaction is over"):
            cursor.execute("INSERT INTO t VALUES (?)", (2,))
        writing.rollback()
        cursor.execute("INSERT INTO t VALUES (?)", (3,))
        writing.commit()
        assert run(settled, "FROM t") == [(3,)]


@pytest.mark.parametrize("sql", [ENDLESS, f"CREATE TABLE t AS {ENDLESS}"])
def test_hanging_up_frees_the_only_seat(serve, sql):
    server = serve(query_concurrency=1, query_timeout="1h")
    with connect(server) as connection, connection.cursor() as cursor, ThreadPoolExecutor() as pool:
        running = pool.submit(lambda: (cursor.execute(sql), cursor.fetchall()))
        wait_until(lambda: server.request("/v1/sql", "SELECT 1").status == 429)
        cursor.adbc_cancel()
        assert "cancel" in str(running.exception()).lower()
        assert run(connection, "SHOW TABLES") == []


def test_cancelling_by_flight_info(serve):
    server = serve(query_concurrency=1, query_timeout="1h")
    bare = Bare(server)
    info = bare.query(ENDLESS)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(lambda: bare.fetch(info).read_all())
        wait_until(lambda: server.request("/v1/sql", "SELECT 1").status == 429)
        assert bare.cancel(info) == [field(1, 1)]
        assert isinstance(running.exception(), flight.FlightCancelledError)
    wait_until(lambda: bare.cancel(info) == [field(1, 3)])


def test_the_timeout_is_for_each_wait_and_not_for_a_slow_reader(serve):
    server = serve(query_timeout="1s")
    bare = Bare(server)
    slow = bare.fetch(bare.query("FROM range(20000000)"))
    rows = slow.read_chunk().data.num_rows
    with pytest.raises(flight.FlightTimedOutError, match=r"query\.timeout"):
        bare.fetch(bare.query(ENDLESS)).read_all()
    assert rows + slow.read_all().num_rows == 20_000_000


def test_a_stalled_reader_holds_up_no_one_and_is_dropped_in_the_end(serve):
    server = serve(query_concurrency=1, flight_idle_timeout="1s", query_timeout="3s")
    bare = Bare(server)
    stalled = bare.fetch(bare.query(HUGE))
    stalled.read_chunk()
    with connect(server) as connection:
        assert run(connection, "SELECT 1") == [(1,)]
    with pytest.raises(flight.FlightTimedOutError):
        bare.fetch(bare.query(ENDLESS)).read_all()
    with pytest.raises(pa.ArrowKeyError, match=r"flight\.idle_timeout"):
        list(itertools.islice(stalled, 1000))


def test_a_result_whose_columns_have_changed_is_not_sent(server):
    server.sql("CREATE TABLE t AS SELECT 1 AS n")
    bare = Bare(server)
    info = bare.query("FROM t")
    server.sql("ALTER TABLE t ADD COLUMN m INT")
    with pytest.raises(pa.ArrowException, match="columns changed"):
        bare.fetch(info).read_all()


def test_a_hundred_clients_at_once(server):
    server.sql("CREATE TABLE t(client INT); CREATE TABLE big AS FROM range(200000)")
    together = threading.Barrier(100)

    def work(number):
        with connect(server, autocommit=False) as connection, connection.cursor() as cursor:
            cursor.execute("INSERT INTO t VALUES (?)", (number,))
            together.wait(120)
            cursor.execute("FROM big")
            rows = cursor.fetch_arrow_table().num_rows
            server.send("events", *numbered(0, 1))
            connection.commit()
            return rows

    with ThreadPoolExecutor(100) as pool:
        assert list(pool.map(work, range(100))) == [200_000] * 100
    assert server.sql("SELECT count(DISTINCT client), (SELECT count(*) FROM events) FROM t") == [
        (100, 100)
    ]


def test_stopping_does_not_wait_for_clients(serve):
    server = serve(query_timeout="1h")
    bare = Bare(server)
    stalled = bare.fetch(bare.query(HUGE))
    stalled.read_chunk()
    writer, _ = bare.upload("t", pa.schema({"n": pa.int64()}))
    writer.write_table(pa.table({"n": [1]}))
    with connect(server, autocommit=False) as connection, ThreadPoolExecutor() as pool:
        run(connection, "CREATE TABLE u AS FROM range(1000)")
        running = pool.submit(lambda: bare.fetch(bare.query(ENDLESS)).read_all())
        assert server.stop() == 0
        assert running.exception()
    assert serve().sql("SHOW TABLES") == []
