"""A process with one DuckDB in it, which runs the functions that it is sent.

Each peer needs a Python of its own. Functions go by name, so that Python must be able to import
their module. Calls travel by pipe, which also keeps passwords off the command line.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar, cast

from bench.session import Session
from tools.dev import hosts
from tools.dev.workspace import ROOT

EXIT_TIMEOUT_SECONDS = 30

P = ParamSpec("P")
T = TypeVar("T")


class WorkerError(Exception):
    pass


class Worker:
    def __init__(self, python: Path, peer: str) -> None:
        self._process = subprocess.Popen(
            [python, "-m", "bench.worker", peer],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=ROOT,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._process:
            if not failure:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.communicate(timeout=EXIT_TIMEOUT_SECONDS)
            self._process.kill()

    def call(
        self, task: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        try:
            pickle.dump((task, args, kwargs), requests)
            requests.flush()
            error, value = pickle.load(replies)
        except (EOFError, BrokenPipeError):
            raise WorkerError(f"the worker ended with status {self._process.wait()}") from None
        if error:
            raise WorkerError(error)
        return cast(T, value)


def _serve(peer: str) -> None:
    # Whatever a library prints, such as DuckDB's progress bar, must stay out of the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with hosts.CONNECT.get(peer, hosts.connect_plain)() as connection:
        connection.execute("SET enable_progress_bar = false")
        session = Session(connection)
        while sys.stdin.buffer.peek():  # type: ignore[union-attr]
            task, args, kwargs = pickle.load(sys.stdin.buffer)
            try:
                replies.write(pickle.dumps((None, task(session, *args, **kwargs))))
            except Exception as error:
                replies.write(pickle.dumps((f"{type(error).__name__}: {error}", None)))
            replies.flush()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        _serve(sys.argv[1])
