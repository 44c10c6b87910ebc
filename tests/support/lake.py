import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

from tools.dev import hosts, mysql, postgres


@dataclass(frozen=True)
class Lake:
    catalog: str
    data_path: Path

    detach_sql = "USE memory; DETACH lake"

    @property
    def kind(self):
        return self.catalog.partition(":")[0]

    @property
    def attach_sql(self):
        return hosts.attach_sql(self.catalog, self.data_path)

    def files_on_disk(self):
        return sorted(path.name for path in self.data_path.rglob("*") if path.is_file())

    def files_in_catalog(self):
        """Those of any snapshot, and those that wait to be cleaned up."""
        tables = ("data_file", "delete_file", "files_scheduled_for_deletion")
        selects = [f"SELECT path FROM ducklake_{name}" for name in tables]
        return sorted(Path(path).name for path in self.in_catalog(" UNION ALL ".join(selects)))

    def in_catalog(self, sql):
        """Runs `sql` in the catalog's own database, and returns the values of its one column."""
        place = self.catalog.partition(":")[2]
        if self.kind == "postgres":
            return postgres.psql(place, sql).splitlines()
        if self.kind == "mysql":
            return mysql.run(place, sql).splitlines()
        connect = sqlite3.connect if self.kind == "sqlite" else duckdb.connect
        with closing(connect(place)) as database:
            values = [value for (value,) in database.execute(sql).fetchall()]
            database.commit()
            return values


def new_lake(request: pytest.FixtureRequest, folder: Path) -> Lake:
    """A place for a lake on the kind of catalog that is the fixture's parameter."""
    if request.param in ("postgres", "mysql"):
        catalog = request.getfixturevalue(f"{request.param}_database")
    else:
        catalog = folder / f"catalog.{request.param}"
    return Lake(f"{request.param}:{catalog}", folder / "data")
