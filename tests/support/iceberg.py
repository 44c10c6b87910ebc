"""A served lake beside a user's own DuckDB, and ways to compare what a client reads with that."""

import contextlib
import http.server
import json
import threading
from collections import Counter
from pathlib import Path
from urllib.parse import quote as in_url

from tests.support.text_rows import fetch
from tools.dev.hosts import quote
from tools.dev.server import Reply

CLEAN_UP = "CALL ducklake_cleanup_old_files('lake', cleanup_all => true)"
REMOVE_ORPHANS = "CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)"
EXPIRE = "CALL ducklake_expire_snapshots('lake', older_than => now() + INTERVAL 1 DAY)"
FLUSH = "CALL ducklake_flush_inlined_data('lake')"
MERGE = "CALL ducklake_merge_adjacent_files('lake')"


def table_path(table):
    schema, _, name = table.rpartition(".")
    return f"namespaces/{in_url(schema or 'main', safe='')}/tables/{in_url(name, safe='')}"


def call(server, method, path, body=None, token=None):
    connection = server.connect()
    try:
        token = token or server.token
        connection.request(
            method,
            f"/iceberg/v1/{path}",
            json.dumps(body) if isinstance(body, dict) else body,
            {"Authorization": f"Bearer {token}"} if token else {},
        )
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


def error_of(reply):
    error = reply.json()["error"]
    assert error["code"] == reply.status
    return reply.status, error["type"]


def snapshot_at(metadata, lake_snapshot):
    """Iceberg's snapshot with the rows of the lake's. None if the table had had no row by then."""
    earlier = [s for s in metadata["snapshots"] if s["sequence-number"] <= lake_snapshot]
    return earlier[-1] if earlier else None


class ServedLake:
    def __init__(self, server, connection):
        self.server = server
        self.connection = connection
        self.uri = f"http://{server.http}/iceberg"

    def run(self, sql):
        return self.connection.execute(sql).fetchall()

    def snapshot(self):
        return self.run("SELECT max(snapshot_id) FROM lake.snapshots()")[0][0]

    def call(self, method, path, body=None):
        return call(self.server, method, path, body)

    def load(self, table):
        reply = self.call("GET", table_path(table))
        assert reply.status == 200, reply.body
        return reply.json()

    def metadata(self, table):
        return self.load(table)["metadata"]

    def derived_files(self, table):
        folder = Path(self.metadata(table)["location"].removeprefix("file://"))
        return sorted(folder.glob("*/*"))

    def scan(self, table, snapshot=None):
        """SQL that reads what the server publishes, with Lochan's own reader."""
        version = "" if snapshot is None else f", version => {quote(snapshot)}"
        return f"lochan_iceberg_scan({quote(self.load(table)['metadata-location'])}{version})"

    def assert_same(self, theirs, sql):
        assert_same(self.connection, theirs, sql)


@contextlib.contextmanager
def before_commits(server, actions):
    """Gives another URI of the catalog. Each commit there first runs the next of `actions`."""

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "POST" and actions:
                actions.pop(0)()
            reply = call(server, self.command, self.path.removeprefix("/iceberg/v1/"), body or None)
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

        do_POST = do_HEAD = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{relay.server_port}/iceberg"
        finally:
            relay.shutdown()


def assert_same(connection, theirs, sql):
    """`theirs` is a query, an Arrow table or a file of one. It is cast to the types of `sql`."""
    if isinstance(theirs, Path):
        import pyarrow

        theirs = pyarrow.ipc.open_stream(theirs.read_bytes()).read_all()
    if not isinstance(theirs, str):
        connection.register("their_rows", theirs)
        theirs = "FROM their_rows"
    wanted, given = (connection.execute(f"DESCRIBE {query}").fetchall() for query in (sql, theirs))
    assert [column[0] for column in given] == [column[0] for column in wanted]
    casts = ", ".join(f"CAST(#{n + 1} AS {column[1]})" for n, column in enumerate(wanted))
    got, want = (
        Counter(map(tuple, fetch(connection, query)))
        for query in (f"SELECT {casts} FROM ({theirs})", sql)
    )
    assert got == want, f"{sql}\ntoo many: {list(got - want)[:5]}\ntoo few: {list(want - got)[:5]}"
