"""Small lakes as a release stored them, one for each kind of catalog.

A release that changes what Lochan stores adds a folder, and leaves the others as they are:

    ./dev build product && "$(tools/make-env build)/bin/python" -m tests.released.sample v5
"""

import contextlib
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.lake import Lake
from tools.dev import clients, hosts, mysql, postgres
from tools.dev.cluster import Cluster
from tools.dev.server import Server, wait_until

FOLDER = Path(__file__).parent
SERVERS = {"postgres": postgres, "mysql": mysql}

# Each statement, or transaction, is a snapshot. Old samples were made by it too, so only add to it.
HISTORY = """
    SET lochan_files_per_summary = 2;
    CREATE SCHEMA shop;
    CREATE TABLE shop.sales AS
        SELECT range::INT AS id, 'item ' || range % 7 AS item, DATE '2024-12-01' + range::INT AS day
        FROM range(60);
    ALTER TABLE shop.sales SET PARTITIONED BY (year(day));
    BEGIN;
    CALL lochan_set_commit_key('lake', 'batch ä');
    CALL lake.set_commit_message('Ada', 'the second batch');
    INSERT INTO shop.sales SELECT range, 'late', DATE '2025-12-01' + range::INT - 60
        FROM range(60, 120);
    COMMIT;
    CALL lochan_create_tag('lake', 'audited');
    DELETE FROM shop.sales WHERE id < 20;
    ALTER TABLE shop.sales ALTER id TYPE BIGINT;
    ALTER TABLE shop.sales ADD COLUMN price DECIMAL(9, 2) DEFAULT 1.5;
    UPDATE shop.sales SET price = 9.99 WHERE id = 30;
    CALL ducklake_flush_inlined_data('lake');
    INSERT INTO shop.sales VALUES (120, 'inlined', '2026-01-01', NULL);
    DELETE FROM shop.sales WHERE id = 61;
    CREATE TABLE kinds AS
        SELECT 'nan'::DOUBLE AS real, 170141183460469231731687303715884105727 AS huge,
            '\\x00\\xFF'::BLOB AS bytes, TIMESTAMPTZ '2025-03-04 05:06:07.8+00' AS instant,
            {'tags': ['é', NULL]} AS nested;
    CREATE MACRO twice(x) AS 2 * x;
    CREATE VIEW shop.total AS SELECT twice(sum(price)) FROM shop.sales;
    DROP TABLE kinds;
    CALL lochan_restore('lake', 'kinds', version => 12);
    CREATE TABLE shop.items AS SELECT DISTINCT item FROM shop.sales;
    CALL lochan_summarize_files('lake')"""

HISTOGRAM = """{"resourceMetrics": [{"scopeMetrics": [{"metrics": [{"name": "wait", "histogram": {
    "dataPoints": [{"count": 3, "bucketCounts": [1, 2], "explicitBounds": [0.5]}]}}]}]}]}"""

TOKENS = {"root": "admin", "acme": "read:main@acme", "revoked": "admin"}


def write(lake, *, with_clients=False):
    """Also leaves a backup, servers' state folders and their tokens beside the data path."""
    _execute(lake, HISTORY)
    with serve(lake) as server:
        server.send("users?key=id", {"id": 1, "name": "Ada"}, {"id": 2}, Idempotency_Key="drained")
        server.stop()
    with serve(lake) as server:
        server.send("users", {"id": 2, "_deleted": True}, Idempotency_Key="hot")
        row = {"id": 3, "name": "é", "big": 2**40, "real": 0.5, "tags": [1], "": "unnamed"}
        server.send("users", row, X_Scope_OrgID="acme")
        server.request("/v1/metrics", HISTOGRAM, Content_Type="application/json")
    _write_indexes(lake)
    _write_import(lake)
    if with_clients:
        _write_with_pyiceberg(lake)
    if lake.kind != "duckdb":
        _write_cluster(lake)
    for name, role in TOKENS.items():
        ((token,),) = _execute(
            lake,
            f"SELECT token FROM lochan_create_token('lake', '{name}',"
            f" roles => ['{role}', 'ingest'], expires => '9000-01-01')",
        )
        (lake.data_path.parent / f"{name}.token").write_text(token)
    _execute(lake, "CALL lochan_revoke_token('lake', 'revoked')")
    _execute(lake, f"CALL lochan_backup('lake', '{lake.data_path.parent}/backup')")


def _write_indexes(lake):
    """With tokens that are listed, hashed and too long."""
    _execute(
        lake,
        f"""CALL ducklake_set_option('lake', 'data_inlining_row_limit', 0);
        CREATE TABLE logs AS SELECT range::INT AS n, 'Ärger ' || md5(range::VARCHAR)[:12] AS body
            FROM range(1500);
        INSERT INTO logs VALUES (-1, 'blk_12 ' || repeat('x', 300));
        CALL lochan_create_index('lake', 'logs', 'body');
        CALL lochan_create_index('lake', 'logs', 'n', kind => 'key');
        CALL lochan_create_index('lake', '{lake.data_path}/main/logs', 'n', kind => 'key',
            format => 'parquet', build => false)""",
    )


def _write_import(lake):
    """From an export beside the data path. The one in place leaves only its record."""
    delta = lake.data_path.parent / "delta"
    _execute(
        lake,
        f"""CALL lochan_export_delta('lake', 'items', '{delta}', schema => 'shop');
        BEGIN; CALL lochan_import_delta('lake', 'adopted', '{delta}', in_place => true); ROLLBACK;
        CALL lochan_import_delta('lake', 'adopted', '{delta}');
        CREATE VIEW described AS FROM adopted;
        COMMENT ON COLUMN described.item IS 'its name'""",
    )


def _write_with_pyiceberg(lake):
    """Another node takes the commit, so that the hot rows stay."""
    sys.path.append(str(clients.python_packages()))
    import pyarrow
    from pyiceberg.catalog.rest import RestCatalog

    rows, state = pyarrow.table({"n": [1, 2, 3]}), lake.data_path.parent / "another"
    with Server([lake.catalog, "--data-path", lake.data_path], state) as server:
        catalog = RestCatalog("lake", uri=f"http://{server.http}/iceberg")
        table = catalog.create_table("main.served", rows.schema, properties={"team": "é"})
        table.append(rows, snapshot_properties={"job": "é"})
        assert server.stop() == 0
    shutil.rmtree(state)


def _write_cluster(lake):
    """Of the second batch, only a copy is left."""
    folder = lake.data_path.parent
    with Cluster([lake.catalog, "--data-path", lake.data_path], folder) as cluster:
        for key in ("drained", "hot"):
            for server in cluster.running():
                server.stop()
            origin, _ = cluster.start(["lost", "member"])
            origin.send("beats", {"key": key}, Idempotency_Key=key)
    shutil.rmtree(folder / "lost")


@contextlib.contextmanager
def serve(lake, *options):
    """Beside the cluster's last member, in a sample that has one."""
    arguments, folder = (
        [lake.catalog, "--data-path", lake.data_path, *options],
        lake.data_path.parent,
    )
    with Cluster(arguments, folder, token=token(lake, "root")) as cluster:
        if (folder / "member").exists():
            cluster.launch("member")
        with Server(arguments, folder / "state", token=token(lake, "root")) as server:
            wait_until(lambda: server.request("/readyz").status == 200)
            yield server


def token(lake, name):
    """None in a sample that has no tokens."""
    file = lake.data_path.parent / f"{name}.token"
    return file.read_text() if file.exists() else None


def _execute(lake, sql):
    with hosts.connect_lochan() as connection:
        connection.execute(lake.attach_sql)
        return connection.execute(sql).fetchall()


def unpack(release, lake):
    """Into a place for a new lake."""
    folder = lake.data_path.parent
    with tarfile.open(FOLDER / release / f"{lake.kind}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    if lake.kind in SERVERS:
        SERVERS[lake.kind].load(lake.catalog.partition(":")[2], folder / "catalog.sql")


def _pack(kind, to):
    with contextlib.ExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="lake-")))
        catalog = folder / f"catalog.{kind}"
        if database := SERVERS.get(kind):
            server = postgres.server(synced=False) if kind == "postgres" else mysql.server()
            catalog = held.enter_context(database.database(held.enter_context(server)))
        write(Lake(f"{kind}:{catalog}", folder / "data"), with_clients=True)
        if database:
            database.dump(catalog, folder / "catalog.sql")
        with tarfile.open(to / f"{kind}.tar.xz", "x:xz") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=_without_owner)


def _without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    (release := FOLDER / sys.argv[1]).mkdir()
    for kind in ("sqlite", "duckdb", *SERVERS):
        _pack(kind, release)
