"""Talks, a line at a time, to one of the C++ programs of this folder."""

import contextlib
import subprocess
from typing import Self

from tools.dev.workspace import BUILD


class Program:
    def __init__(self, name: str, *arguments: int) -> None:
        self._name = name
        self._process = subprocess.Popen(
            [BUILD / "bin" / name, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self._process.kill()

    def tell(self, line: object) -> None:
        print(line, file=self._process.stdin, flush=True)

    def hear(self) -> str:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return str(line)
        raise RuntimeError(f"{self._name} ended with status {self._process.wait()}")

    def ask(self, line: object) -> str:
        self.tell(line)
        return self.hear()
