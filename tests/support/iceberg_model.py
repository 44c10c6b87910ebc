"""The evolving model's lake, read through the server by some client after each few steps."""

import functools
import re

from tests.support.evolving_model import CLEAN_UP, ORDERED_VALUES, EvolvingModel
from tests.support.evolving_statements import WIDER, EvolvingStatements
from tests.support.iceberg import snapshot_at
from tests.support.model import Model
from tests.support.text_rows import fetch

NOT_SERVED = ("TIME_NS", "TIMETZ", "TIMESTAMP_NS", "INTERVAL")
# Infinite times, integers of 39 digits, and years that Python lacks.
NO_VALUE = re.compile(r"infinity|\d{39}|\(BC\)|10000-")


def served_values(*also_without):
    return {
        kind: [value for value in values if not NO_VALUE.search(value)]
        for kind, values in ORDERED_VALUES.items()
        if kind not in NOT_SERVED + also_without
    }


class ServedModel(EvolvingModel):
    """`read(table, snapshot)` gives the client's rows at Iceberg's snapshot, or at the current."""

    def __init__(self, seed, served, read, values):
        wider = {kind: WIDER[kind] for kind in WIDER if kind in values}
        Model.__init__(self, seed, values, functools.partial(EvolvingStatements, wider=wider))
        self.served = served
        self.read = read
        self.reads = 0

    def run(self, steps, steps_per_check, snapshots_per_check):
        lake = functools.partial(fetch, self.served.connection)
        self._is_near_a_check = False
        try:
            for step in range(1, steps + 1):
                self.write(lake)
                if step % steps_per_check == 0:
                    for table in self.statements.tables:
                        self._check(table, snapshots_per_check)
        finally:
            print(self.script())

    def _send(self, lake, sql):
        """Cleanup would make the server forget what it knows, and so hide a stale memory."""
        return None if sql == CLEAN_UP and self.draw.random() < 0.7 else super()._send(lake, sql)

    def _expire(self, lake):
        if self.draw.random() < 0.5:
            table = self.draw.choice(list(self.statements.tables))
            self.served.load(table)
            self._apply(lake, f"DELETE FROM {table}")
            self._remember(self.served.snapshot())
        super()._expire(lake)

    def _check(self, table, at_most):
        metadata = self.served.metadata(table)
        self.served.assert_same(self.read(table, None), f"FROM {table}")
        self.reads += 1
        own = self._snapshots_of(table, metadata["table-uuid"])
        for snapshot in self.draw.sample(own, min(at_most, len(own))):
            past = f"FROM {self._name_at(metadata['table-uuid'], snapshot)}"
            past += f" AT (VERSION => {snapshot})"
            if served := snapshot_at(metadata, snapshot):
                self.served.assert_same(self.read(table, served["snapshot-id"]), past)
                self.reads += 1
            else:
                assert self.served.run(past) == []

    def _snapshots_of(self, table, uuid):
        first = min(begin for _, begin, _ in self._names(uuid))
        return [snapshot for snapshot in self.history if snapshot >= first]

    def _names(self, uuid):
        return self.served.run(
            "SELECT schema_name || '.' || table_name, t.begin_snapshot, t.end_snapshot FROM"
            " __ducklake_metadata_lake.ducklake_table t JOIN"
            " __ducklake_metadata_lake.ducklake_schema USING (schema_id)"
            f" WHERE table_uuid::VARCHAR = '{uuid}'"
        )

    def _name_at(self, uuid, snapshot):
        return next(
            name
            for name, begin, end in self._names(uuid)
            if begin <= snapshot < (end or snapshot + 1)
        )
