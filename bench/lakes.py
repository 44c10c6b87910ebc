"""Places for lakes, which last as long as one benchmark needs them."""

import contextlib
import dataclasses
import enum
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.relay import Relay, relay
from tools.dev import hosts, postgres


class Catalog(enum.StrEnum):
    POSTGRES = "postgres"
    SQLITE = "sqlite"
    DELAYED = "+1 ms"  # PostgreSQL, through the relay.


@dataclasses.dataclass(frozen=True)
class Lake:
    catalog: str  # As ATTACH takes it.
    folder: Path
    relay: Relay | None = None

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def attach_sql(self) -> str:
        return hosts.attach_sql(self.catalog, self.data)

    @property
    def is_sqlite(self) -> bool:
        return self.catalog.startswith("sqlite:")

    @property
    def address(self) -> str:
        return self.catalog.partition(":")[2]

    def catalog_sql(self, *statements: str) -> str:
        """Runs SQL in the catalog database itself, as one transaction. Returns the last value."""
        if not self.is_sqlite:
            return postgres.psql(self.address, ";".join(statements)).rpartition("\n")[2]
        with contextlib.closing(sqlite3.connect(self.address)) as database, database:
            rows = [row for sql in statements for row in database.execute(sql)]
        return str(rows[-1][0]) if rows else ""

    def settle(self) -> None:
        """Does now what the database would do after a bulk load, in the middle of a timing."""
        for sql in ["ANALYZE"] if self.is_sqlite else ["VACUUM ANALYZE", "CHECKPOINT"]:
            self.catalog_sql(sql)

    def round_trips(self) -> int:
        """So far. Only a delayed lake counts them."""
        return self.relay.round_trips() if self.relay else 0

    @contextlib.contextmanager
    def delayed(self) -> Iterator["Lake"]:
        """The same lake, with 1 ms added to each round trip."""
        port = re.findall(r"port=(\d+)", self.catalog)[0]
        with relay(int(port), delay_microseconds=1000) as between:
            catalog = self.catalog.replace(f"port={port}", f"port={between.port}")
            yield Lake(catalog, self.folder, between)


@contextlib.contextmanager
def new_lake(server: str, catalog: Catalog) -> Iterator[Lake]:
    """An empty place. The first to attach it makes the lake."""
    with contextlib.ExitStack() as stack:
        # Unlike /tmp, this is on a disk, where a sync is real.
        scratch = tempfile.TemporaryDirectory(prefix="lochan-bench-", dir="/var/tmp")
        folder = Path(stack.enter_context(scratch))
        if catalog is Catalog.SQLITE:
            yield Lake(f"sqlite:{folder}/catalog.sqlite", folder)
        else:
            lake = Lake(f"postgres:{stack.enter_context(postgres.database(server))}", folder)
            yield stack.enter_context(lake.delayed()) if catalog is Catalog.DELAYED else lake
