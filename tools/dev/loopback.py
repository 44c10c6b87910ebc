"""What the private servers of the tests have in common."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from tools.dev.workspace import DevError

START_TIMEOUT_SECONDS = 60


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def await_ready(process: subprocess.Popen[bytes], is_ready: Callable[[], bool]) -> bool:
    """False if the server ends, or takes too long to start."""
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if is_ready():
            return True
        time.sleep(0.05)
    return False


@contextlib.contextmanager
def throwaway_server(
    command: Sequence[str], folder: Path, env: Mapping[str, str], is_ready: Callable[[], bool]
) -> Iterator[int]:
    """Runs a server in `folder` until the block ends, and then kills it. Gives its process id."""
    log_path = folder / "log"
    with log_path.open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        if not await_ready(process, is_ready):
            raise DevError(f"{Path(command[0]).name} did not start:\n{log_path.read_text()}")
        yield process.pid
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def paused(process_id: int) -> Iterator[None]:
    """Its ports stay open, and nothing answers."""
    os.kill(process_id, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process_id, signal.SIGCONT)
