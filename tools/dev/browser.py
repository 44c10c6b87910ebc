"""Headless Chromium and a `lochan ui`, for tests and benchmarks."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from tools.dev import clients
from tools.dev.server import PATIENCE_SECONDS, ServerError
from tools.dev.workspace import PROGRAM, DevError

NAMES = ("chromium", "chromium-browser", "google-chrome")


def chromium() -> str:
    for name in NAMES:
        if path := shutil.which(name):
            return path
    raise DevError("the tests of the web page need Chromium on PATH; install your system's package")


@contextlib.contextmanager
def launched() -> Iterator[Any]:
    """Playwright's Browser, which resolves no name but localhost."""
    sys.path.append(str(clients.python_packages()))
    from playwright.sync_api import sync_playwright

    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium(), args=["--disable-gpu", "--disable-quic", rules]
        )
        try:
            yield browser
        finally:
            browser.close()


class Ui:
    """A `lochan ui` on a port of its own. It opens a browser only if `env` names one."""

    def __init__(self, *arguments: str | Path, env: Mapping[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            [PROGRAM, "ui", *arguments, "--port", "0", *([] if env else ["--no-browser"])],
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        self.link: str = self.process.stdout.readline().strip()
        if not self.link:
            raise ServerError(self.process.communicate()[1])
        self.http = self.link.split("/")[2]
        self.token = self.link.partition("#key=")[2]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> int:
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate(timeout=PATIENCE_SECONDS)
        return self.process.returncode
