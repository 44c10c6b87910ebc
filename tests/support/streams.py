import copy
import json

import pytest

from tools.dev.server import ServerError, wait_until

on_shared_catalogs = pytest.mark.parametrize("lake", ["sqlite", "postgres", "mysql"], indirect=True)


def await_drain(server):
    wait_until(lambda: server.metric("hot_rows") == 0)


def numbered(first, end):
    return [{"n": n} for n in range(first, end)]


class Sender:
    """Sends numbered batches under keys, and judges a server by what it was told of each."""

    ROWS = 3

    def __init__(self, stream="t"):
        self.acknowledged, self.doubtful = set(), set()
        self._stream, self._bodies = stream, []

    def copy(self):
        return copy.deepcopy(self)

    def send(self, server, **fields):
        """Gives the status."""
        number = len(self._bodies)
        rows = ({"batch": number, "n": n, **fields} for n in range(self.ROWS))
        self._bodies.append("\n".join(map(json.dumps, rows)))
        return self._post(server, number)

    def retry_all(self, server):
        for number in range(len(self._bodies)):
            assert self._post(server, number) == 200

    def retry_doubtful(self, server):
        for number in sorted(self.doubtful):
            assert self._post(server, number) == 200

    def _post(self, server, number):
        self.doubtful.add(number)
        path = f"/v1/streams/{self._stream}"
        reply = server.request(path, self._bodies[number], Idempotency_Key=str(number))
        assert reply.status in (200, 503), reply.body
        if reply.status == 200:
            self.acknowledged.add(number)
        if reply.status == 200 or reply.json()["code"] != "unknown_outcome":
            self.doubtful.remove(number)
        return reply.status

    def _batches(self, server):
        sql = f"SELECT batch, count(*), count(DISTINCT n) FROM {self._stream} GROUP BY batch"
        try:
            return server.sql(sql)
        except ServerError as error:
            # With next to no drain.grace, a query may be told to run again.
            if "drained after this transaction began" not in str(error):
                raise
            return self._batches(server)

    def judge(self, server):
        found = self._batches(server)
        stored = {batch for batch, _, _ in found}
        assert all(rows == distinct for _, rows, distinct in found), "a row is there twice"
        assert all(rows == self.ROWS for _, rows, _ in found), "a batch is half there"
        assert self.acknowledged <= stored, "an acknowledged batch is lost"
        assert stored <= self.acknowledged | self.doubtful, "a refused batch is there"
