"""What is particular to a MySQL catalog."""

import re

import duckdb
import pytest

from tests.support.relay import Relay
from tools.dev import hosts, mysql

pytestmark = pytest.mark.parametrize("lake", ["mysql"], indirect=True)

COUNT = "SELECT count(*) FROM t"


@pytest.fixture
def address(lake, run):
    """The keywords of a detached lake whose table t has three rows."""
    run(f"{lake.attach_sql}; CREATE TABLE t AS FROM range(3); {lake.detach_sql}")
    return dict(pair.split("=") for pair in lake.catalog.removeprefix("mysql:").split())


@pytest.mark.parametrize(
    "attach",
    [
        "'ducklake:mysql://{user}:{password}@{host}:{port}/{database}?ssl-mode=REQUIRED' AS lake",
        '\'ducklake:mysql:host={host} port={port} user={user} passwd="{password}" db={database} '
        "ssl_mode=disabled' AS lake",
        "'ducklake:host={host} port={port} user={user}' AS lake "
        "(META_TYPE 'mysql', META_PASSWORD '{password}', METADATA_SCHEMA '{database}')",
    ],
    ids=["url", "keywords", "options"],
)
def test_ways_to_name_it(run, address, attach):
    run(f"ATTACH {attach.format_map(address)}; USE lake")
    assert run(COUNT) == [["3"]]
    assert address["password"] not in str(run("FROM duckdb_databases()"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mysql:{place} user={user} password=hunter2 db={database}", "Access denied"),
        ("mysql:{place} user={user} password={password} db=typo", "Unknown database 'typo'"),
        ("mysql:{place} user={user} password={password}", "needs a database"),
        ("mysql:{place} user={user} password=a hunter2=b db=x", "unknown keyword"),
        ("mysql:{place} user={user},password=hunter2 db=x", "inside another value"),
        ('mysql:{place} db=x password="hunter2', "not closed"),
        ("mysql:{place} db=x ssl_mode=hunter2", "ssl_mode"),
        ("mysql://{user}:a@hunter2@{host}:{port}/x", "out of place"),
        ("mysql://{user}:hunter2/a@{host}:{port}/x", "out of place"),
        ("mysql://{host}:hunter2/x", "not a port"),
        ("mysq:{place} password=hunter2", "looks like a connection string"),
    ],
)
def test_a_wrong_address_is_explained_without_its_password(run, address, text, cause):
    text = text.format(place=f"host={address['host']} port={address['port']}", **address)
    with pytest.raises(duckdb.Error, match=cause) as failure:
        run(f"ATTACH 'ducklake:{text}' AS lake")
    assert not re.search(f"hunter2|{address['password']}", str(failure.value))


def test_a_reader_needs_only_select(run, address, mysql_server):
    database = address["database"]
    mysql.run(mysql_server, f"CREATE USER {database}; GRANT SELECT ON {database}.* TO {database}")
    place = f"host={address['host']} port={address['port']} db={database} user={database}"
    run(f"ATTACH 'ducklake:mysql:{place}' AS lake; USE lake")
    assert run(COUNT) == [["3"]]
    with pytest.raises(duckdb.Error, match="as a user who has that right"):
        run("INSERT INTO t VALUES (1)")
    mysql.run(mysql_server, f"DROP USER {database}")


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["é", "select", "a`b", "x" * 64], 0),
        ([f"c{n}" for n in range(190)], 0),
        ([f"c{n}" for n in range(191)], 1),
        (["é", "É"], 1),
        (["x" * 65], 1),
        (["trailing "], 1),
        (["🦆"], 1),
        (["DB_ROW_ID"], 1),
    ],
)
def test_columns_that_mysql_cannot_hold_go_to_parquet(lake, run, names, files):
    value = "v" * 40  # The longest that InnoDB never moves out of its row.
    columns = ", ".join(f"'{value}' AS \"{name}\"" for name in names)
    run(f"{lake.attach_sql}; CREATE TABLE t AS SELECT {columns}")
    run(f"{lake.detach_sql}; {lake.attach_sql}")
    assert run("FROM t") == [[value] * len(names)]
    assert len(lake.files_on_disk()) == files


@pytest.mark.usefixtures("address")
def test_a_lost_or_silent_server_is_recovered_from(lake, mysql_database):
    with Relay(mysql_database) as relay, hosts.connect_lochan() as connection:
        place = relay.database.replace(" sslmode=disable", "")
        connection.execute(f"ATTACH 'ducklake:mysql:{place}' AS lake; USE lake")
        for sql in (COUNT, "BEGIN", "INSERT INTO t VALUES (3)", "COMMIT"):
            relay.drop_connections()
            connection.execute(sql)

        connection.execute("SET lochan_catalog_timeout_ms = 200")
        relay.silent = True
        # First on the open connection, and then on a new one.
        for message in ("Timed out after 200 ms", "[Tt]imed out"):
            with pytest.raises(duckdb.Error, match=message):
                connection.execute(COUNT)
        relay.silent = False
        connection.execute("RESET lochan_catalog_timeout_ms")
        assert connection.execute(COUNT).fetchall() == [(4,)]
