from dataclasses import dataclass
from pathlib import Path

from tools.dev import hosts


@dataclass(frozen=True)
class Lake:
    catalog: str
    data_path: Path

    @property
    def kind(self):
        return self.catalog.partition(":")[0]

    @property
    def attach_sql(self):
        return hosts.attach_sql(self.catalog, self.data_path)
