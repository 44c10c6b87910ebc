"""Whatever is acknowledged can be drained, with the default memory, which is the least."""

import json
import random

import pytest

from tests.support.damage import on_sqlite
from tools.dev.server import wait_until

pytestmark = on_sqlite

REQUEST_BYTES = 2**24
DAY = 86_400


@pytest.fixture
def drained(serve):
    """Sends a request, and gives a server that has only the lake to answer from."""

    def send(path, body):
        server = serve()
        reply = server.request(path, body, Content_Type="application/json")
        assert reply.status == 200, reply.body
        assert server.stop() == 0, server.lines
        return serve()

    return send


def logs(shared, *bodies):
    resource = {"attributes": [{"key": "k", "value": {"stringValue": shared}}]}
    records = [{"body": {"stringValue": body}} for body in bodies]
    return json.dumps(
        {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}
    )


def test_many_columns(drained):
    rows = (f'{{"n": {n}, "c{n % 1000}": "x"}}' for n in range(30_000))
    server = drained("/v1/streams/t", "\n".join(rows))
    assert server.sql("SELECT count(*), count(DISTINCT n), count(c999) FROM t") == [
        (30_000, 30_000, 30)
    ]
    assert server.sql("SELECT count(DISTINCT rowid) FROM t") == [(30_000,)]


def test_many_days(drained):
    rows = (f'{{"t": {n * DAY}}}' for n in range(5000))
    server = drained("/v1/streams/t?time=t", "\n".join(rows))
    assert server.sql("SELECT count(*) FROM lake.list_files('t')") == [(1,)]
    assert server.sql("SELECT count(*) FROM t WHERE year(_time) = 1972") == [(366,)]
    assert server.sql("FROM lochan_verify('lake', deep => true)") == []


@pytest.mark.parametrize("rows", [9, 2000])
def test_large_values_that_rows_share(drained, rows):
    shared = random.Random(0).randbytes(REQUEST_BYTES * 39 // 10 // rows).hex()
    server = drained("/v1/logs", logs(shared, *map(str, range(rows))))
    assert server.sql(
        "SELECT count(DISTINCT body), min(length(resource_attributes)) FROM otel.logs"
    ) == [(rows, len(shared) + len('{"k":""}'))]


def test_the_largest_row(drained):
    # A key is stored twice.
    key = random.Random(0).randbytes(REQUEST_BYTES // 2 - 100).hex()
    server = drained("/v1/streams/t?key=id", json.dumps({"id": key}))
    assert server.sql("SELECT length(id) FROM t_latest") == [(len(key),)]


def test_a_larger_one_is_refused(serve):
    server = serve(limits_request_size="1000B")
    reply = server.request("/v1/streams/u?key=a,a,a", json.dumps({"a": "x" * 900}))
    assert (reply.status, "Row 1 comes to over" in reply.json()["message"]) == (413, True)


@pytest.mark.parametrize(
    ("requests", "rows", "row"),
    [
        pytest.param(4, 8000, lambda n: {f"c{n % 1000}": "x"}, id="many columns"),
        pytest.param(24, 7000, lambda n: {"text": f"{n:2000}"}, id="long values"),
    ],
)
def test_and_merged(serve, requests, rows, row):
    server = serve()
    for _ in range(requests):
        server.send("t", *map(row, range(rows)))
    assert server.stop() == 0
    server = serve(upkeep_interval="10ms")
    wait_until(lambda: server.events("upkeep", step="merge") or server.events("task_failed"))
    assert server.events("task_failed") == []
    assert server.sql("SELECT count(_time) FROM t") == [(rows * requests,)]
