"""Tasks for a worker in the peers' Python: ClickHouse's text index, in chdb."""

import importlib
import time
from pathlib import Path

from bench.session import Session

PEER = "ClickHouse"


def _ask(session: Session, sql: str) -> str:
    return str(session.kept[PEER].query(sql, "TSV").bytes().decode().strip())


def load(session: Session, folder: Path, parquet_glob: str) -> dict[str, float]:
    """Gives the bytes of its index and of its data, and the seconds that the index took."""
    session.kept[PEER] = importlib.import_module("chdb.session").Session(str(folder))
    _ask(
        session, "CREATE TABLE logs (ts DateTime64(6), body String) ENGINE = MergeTree ORDER BY ts"
    )
    _ask(session, f"INSERT INTO logs SELECT ts, body FROM file('{parquet_glob}', Parquet)")
    _ask(session, "OPTIMIZE TABLE logs FINAL")
    _ask(session, "ALTER TABLE logs ADD INDEX words body TYPE text(tokenizer = 'splitByNonAlpha')")
    start = time.perf_counter()
    _ask(session, "ALTER TABLE logs MATERIALIZE INDEX words SETTINGS mutations_sync = 1")
    seconds = time.perf_counter() - start
    index = _ask(session, "SELECT sum(data_compressed_bytes) FROM system.data_skipping_indices")
    return {"index": float(index), "seconds": seconds}


def find(session: Session, token: str) -> tuple[float, int]:
    """The milliseconds that it takes to get the rows that have the token, and their number."""
    start = time.perf_counter()
    rows = _ask(session, f"SELECT ts, body FROM logs WHERE hasToken(body, '{token}')")
    return (time.perf_counter() - start) * 1000, len(rows.splitlines())
