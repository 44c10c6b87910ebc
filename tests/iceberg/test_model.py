"""Whatever is done to a lake, each snapshot that is served has the lake's rows."""

import pytest

from tests.support.effort import quick_or_long
from tests.support.iceberg_model import ServedModel, served_values


@pytest.mark.parametrize("lake", ["sqlite", "postgres", "mysql"], indirect=True)
@pytest.mark.parametrize("seed", range(quick_or_long(2, 40)))
def test_lochans_own_reader_finds_the_lakes_rows(lake, serve, seed, record_property):
    served = serve(iceberg_snapshots=1000)
    model = ServedModel(
        f"{lake.kind} {seed}",
        served,
        lambda table, snapshot: f"FROM {served.scan(table, snapshot)}",
        served_values(),
    )
    model.run(quick_or_long(40, 120), steps_per_check=1 + seed % 4, snapshots_per_check=2)
    record_property("Iceberg model: reads by Lochan", model.reads)
