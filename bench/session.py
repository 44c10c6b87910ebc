"""What a worker process holds, and the tasks that most benchmarks give it."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

Rows = list[tuple[Any, ...]]


@dataclass
class Session:
    connection: DuckDBPyConnection
    kept: dict[str, Any] = field(default_factory=dict)  # By one task, for the next.


def query(session: Session, sql: str) -> Rows:
    """Runs the statements, and returns the rows of the last."""
    return session.connection.execute(sql).fetchall()


def timed(session: Session, *statements: str) -> tuple[float, Rows]:
    """The milliseconds that the statements take together, and the rows of the last."""
    rows: Rows = []
    start = time.perf_counter()
    for sql in statements:
        rows = query(session, sql)
    return (time.perf_counter() - start) * 1000, rows


def peak_megabytes(_: Session) -> float:
    # Not getrusage, whose peak includes that of the process that started this one.
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(kibibytes) * 1024 / 1e6
