"""One writer's small commits in Delta and Iceberg. Only the peers' Python has their libraries."""

import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from bench import readings
from bench.answers import expect
from bench.lakes import Catalog
from bench.results import DELTA
from bench.run import Metrics, Run
from bench.session import Session, query

WARM_UP_COMMITS = 3


def measure(run: Run, peer: str, catalog: Catalog) -> Metrics:
    # Both slow down as history grows, so a short run is in their favour.
    timed = range(WARM_UP_COMMITS, WARM_UP_COMMITS + run.size(100, 10))
    with run.lake(catalog) as lake, run.worker(peer) as worker:
        worker.call(_create, peer, lake.address, lake.data)
        worker.call(_commit, range(WARM_UP_COMMITS))
        round_trips = lake.round_trips()
        seconds = worker.call(_commit, timed)
        round_trips = lake.round_trips() - round_trips
        worker.call(_check, timed.stop)
    return {"rate": len(timed) / seconds, "round trips": round_trips / len(timed)}


class _Delta:
    def __init__(self, data: Path, schema: Any) -> None:
        from deltalake import DeltaTable

        self._table = DeltaTable.create(data, schema)

    def append(self, rows: Any) -> None:
        from deltalake import write_deltalake

        write_deltalake(self._table, rows, mode="append")

    def read(self) -> tuple[Any, int]:
        self._table.update_incremental()
        return self._table.to_pyarrow_table(), self._table.version()


class _Iceberg:
    def __init__(self, database: str, data: Path, schema: Any) -> None:
        from pyiceberg.catalog.sql import SqlCatalog

        address = urlencode(dict(pair.split("=") for pair in database.split()))
        catalog = SqlCatalog(
            "lake", uri=f"postgresql+psycopg2:///?{address}", warehouse=data.as_uri()
        )
        catalog.create_namespace("main")
        self._table = catalog.create_table("main.readings", schema)

    def append(self, rows: Any) -> None:
        self._table.append(rows)

    def read(self) -> tuple[Any, int]:
        self._table.refresh()
        return self._table.scan().to_arrow(), len(self._table.snapshots())


def _create(session: Session, peer: str, database: str, data: Path) -> None:
    query(session, readings.CREATE_SQL)
    schema = session.connection.execute("FROM readings").to_arrow_table().schema
    query(session, "DROP TABLE readings")
    session.kept["schema"] = schema
    session.kept["table"] = (
        _Delta(data, schema) if peer == DELTA else _Iceberg(database, data, schema)
    )


def _commit(session: Session, batches: range) -> float:
    import pyarrow

    def as_arrow(batch: int) -> Any:
        columns = zip(*map(readings.values, readings.ids(batch)), strict=True)
        return pyarrow.table(list(map(list, columns)), schema=session.kept["schema"])

    tables = [as_arrow(batch) for batch in batches]
    start = time.perf_counter()
    for rows in tables:
        session.kept["table"].append(rows)
    return time.perf_counter() - start


def _check(session: Session, commits: int) -> None:
    rows, versions = session.kept["table"].read()
    expect("new versions", versions, commits)
    session.connection.register("readings", rows)
    readings.check(session, range(commits))
