"""A `lochan serve` on ports of its own, for tests and benchmarks."""

import http.client
import json
import os
import re
import signal
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tools.dev.workspace import PROGRAM

PATIENCE_SECONDS = 120


class ServerError(Exception):
    pass


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {PATIENCE_SECONDS} s")
        time.sleep(0.03)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class Server:
    """`settings` are named as their variables are, in lower case and without LOCHAN_.

    Requests carry `token`, unless they have an Authorization of their own.
    """

    def __init__(
        self,
        lake: Sequence[str | Path],
        state: Path,
        *,
        wrapper: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        token: str | None = None,
        grpc: str = "127.0.0.1:0",
        **settings: object,
    ) -> None:
        ports = ["--http", "127.0.0.1:0", "--grpc", grpc]
        variables = {f"LOCHAN_{name.upper()}": str(value) for name, value in settings.items()}
        self.process = subprocess.Popen(
            [*wrapper, PROGRAM, "serve", *lake, "--state", state, *ports],
            env={**os.environ, **variables, **(env or {})},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.token = token
        self.certificate = settings.get("tls_certificate")
        self.lines: list[str] = []
        self._has_ended = False
        self._news = threading.Condition()
        self._reader = threading.Thread(target=self._read_log)
        self._reader.start()
        try:
            listening = self.await_event("listening")
        except ServerError:
            self.kill()
            raise
        self.http: str = listening["http"]
        self.grpc: str = listening["grpc"]
        self.node: str = listening["node"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _read_log(self) -> None:
        assert self.process.stderr
        with self.process.stderr as log:
            for line in log:
                with self._news:
                    self.lines.append(line)
                    self._news.notify_all()
        with self._news:
            self._has_ended = True
            self._news.notify_all()

    def events(self, name: str, **fields: object) -> list[dict[str, Any]]:
        wanted = {"event": name, **fields}.items()
        events = (json.loads(line) for line in self.lines if line.startswith("{"))
        return [event for event in events if wanted <= event.items()]

    def await_event(self, name: str, **fields: object) -> dict[str, Any]:
        with self._news:
            self._news.wait_for(
                lambda: self._has_ended or self.events(name, **fields), PATIENCE_SECONDS
            )
        if found := self.events(name, **fields):
            return found[0]
        raise ServerError(f"no {name} in: {''.join(self.lines)}")

    def stop(self) -> int:
        """Has it drain, and gives its exit status."""
        return self._end(signal.SIGTERM)

    def kill(self) -> int:
        return self._end(signal.SIGKILL)

    def _end(self, how: int) -> int:
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE_SECONDS)
        self._reader.join()
        return status

    def connect(self) -> http.client.HTTPConnection:
        if not self.certificate:
            return http.client.HTTPConnection(self.http, timeout=PATIENCE_SECONDS)
        trust = ssl.create_default_context(cafile=str(self.certificate))
        return http.client.HTTPSConnection(self.http, timeout=PATIENCE_SECONDS, context=trust)

    def request(self, path: str, body: str | bytes | None = None, **headers: str) -> Reply:
        """A POST if there is a body. An underscore in a header's name stands for a hyphen."""
        if self.token:
            headers.setdefault("Authorization", f"Bearer {self.token}")
        connection = self.connect()
        try:
            connection.request(
                "GET" if body is None else "POST",
                path,
                body.encode() if isinstance(body, str) else body,
                {name.replace("_", "-"): value for name, value in headers.items()},
            )
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def send(self, stream: str, *rows: object, **headers: str) -> Any:
        lines = "\n".join(map(json.dumps, rows))
        return _checked(self.request(f"/v1/streams/{stream}", lines, **headers))

    def sql(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in _checked(self.request("/v1/sql", sql))]

    def megabytes(self, kind: str) -> float:
        """Of the kernel's figure of that name, such as VmRSS."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{kind}:\s*(\d+)", status)[0]) * 1024 / 1e6

    def metric(self, name: str) -> float:
        """The sum over the labels that `name` does not begin to give."""
        lines = self.request("/metrics").body.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"lochan_{name}"))


def _checked(reply: Reply) -> Any:
    if reply.status != 200:
        raise ServerError(f"{reply.status} {reply.body.decode()}")
    return reply.json()
