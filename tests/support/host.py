"""DuckDB in a process of its own, with Lochan or the reference loaded.

Run as a module, this is that process: it answers each line of JSON with another.
"""

import json
import subprocess
import sys

import duckdb

from tests.support.text_rows import fetch
from tools.dev import hosts
from tools.dev.workspace import ROOT


class HostError(Exception):
    """A statement failed in the host."""


class Host:
    def __init__(self, implementation="lochan", python=sys.executable):
        self.implementation = implementation
        self.process = subprocess.Popen(
            [python, "-m", "tests.support.host", implementation],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def send(self, sql):
        """Starts `sql`, after whatever was sent before. `receive` gives the outcomes in order."""
        print(json.dumps(sql), file=self.process.stdin, flush=True)

    def receive(self):
        line = self.process.stdout.readline()
        if not line.endswith("\n"):
            raise EOFError(f"{self.implementation} ended with status {self.process.wait()}")
        reply = json.loads(line)
        if "error" in reply:
            raise HostError(f"{self.implementation}: {reply['error']}")
        return reply["rows"]

    def run(self, sql):
        self.send(sql)
        return self.receive()


if __name__ == "__main__":
    connection = hosts.CONNECT[sys.argv[1]]()
    connection.execute("SET enable_progress_bar = false")
    for request in sys.stdin:
        try:
            answer = {"rows": fetch(connection, json.loads(request))}
        except duckdb.Error as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)
