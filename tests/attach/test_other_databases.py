"""A catalog of a type that Lochan has no driver for is DuckDB's to attach."""

import duckdb
import pytest


@pytest.mark.parametrize(
    "attach",
    [
        "'ducklake:nosuchdb:shop?token=hunter2' AS lake (DATA_PATH '{data}')",
        "'ducklake:shop?token=hunter2' AS lake (DATA_PATH '{data}', META_TYPE 'nosuchdb')",
    ],
)
def test_a_missing_extension_is_named(run, tmp_path, attach):
    with pytest.raises(duckdb.Error, match=r"(?s)nosuchdb.*extension for its type") as failure:
        run(f"ATTACH {attach.format(data=tmp_path)}")
    assert "hunter2" not in str(failure.value)


def test_a_lake_is_no_catalog(run, tmp_path):
    with pytest.raises(duckdb.Error, match="cannot be the catalog"):
        run(f"ATTACH 'ducklake:ducklake:{tmp_path}/lake.db' AS lake")
