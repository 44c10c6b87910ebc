"""Runs relay.cc, which counts and delays the round trips to a server on loopback."""

import contextlib
from collections.abc import Iterator

from bench.program import Program


class Relay:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.port = int(program.hear())

    def round_trips(self) -> int:
        """So far, on all connections. One starts when a client sends after an answer, or first."""
        return int(self._program.ask(""))


@contextlib.contextmanager
def relay(server_port: int, delay_microseconds: int) -> Iterator[Relay]:
    with Program("bench_relay", server_port, delay_microseconds) as program:
        yield Relay(program)
