"""An encrypted lake reads like any other, and its files do not without their keys."""

import base64

import duckdb
import pytest

from tests.support import encrypted
from tools.dev import hosts

on_sqlite = pytest.mark.parametrize("lake", ["sqlite"], indirect=True)

KEYS = """
    SELECT encryption_key FROM ducklake_data_file
    UNION ALL SELECT encryption_key FROM ducklake_delete_file"""


@pytest.fixture(autouse=True)
def history(lake, run):
    run("CALL enable_logging(['DuckLakeMetadata', 'QueryLog'])")
    run(f"{encrypted.attach_sql(lake)}; {encrypted.HISTORY}; {lake.detach_sql}")


def test_it_round_trips_and_stays_encrypted_unasked(lake, run):
    run(lake.attach_sql)
    assert [run(encrypted.totals_sql(n))[0] for n in range(1, 6)] == encrypted.TOTALS
    run("INSERT INTO t FROM t")
    files = list(lake.data_path.rglob("*.parquet"))
    assert any("delete" in file.name for file in files)
    for file in files:
        content = file.read_bytes()
        assert content.endswith(b"PARE")
        assert encrypted.WORD.encode() not in content
        with pytest.raises(duckdb.Error, match="encrypted"):
            run(f"FROM '{file}'")


def test_each_file_has_a_key_of_its_own_that_no_log_shows(lake, run):
    keys = lake.in_catalog(KEYS)
    assert len(set(keys)) == len(keys) >= 4
    assert {len(base64.b64decode(key)) for key in keys} == {16}
    log = str(run("SELECT message FROM duckdb_logs"))
    assert "encryption_key" in log
    assert not any(key in log for key in keys)


@on_sqlite
def test_another_files_key_gives_an_error_and_no_rows(lake, run):
    lake.in_catalog(
        "UPDATE ducklake_data_file SET encryption_key = "
        "(SELECT min(encryption_key) FROM ducklake_delete_file)"
    )
    run(lake.attach_sql)
    with pytest.raises(duckdb.Error, match=r"\.parquet"):
        run(encrypted.totals_sql(1))


@on_sqlite
def test_without_httpfs_it_can_be_read_and_is_never_written_in_the_clear(lake, tmp_path):
    with hosts.connect_lochan() as connection:
        connection.execute(f"SET extension_directory = '{tmp_path}'; {lake.attach_sql}")
        assert connection.execute(encrypted.totals_sql(5)).fetchall() == [encrypted.TOTALS[4]]
        with pytest.raises(duckdb.Error, match="httpfs"):
            connection.execute("INSERT INTO t FROM t")
    assert lake.files_on_disk() == lake.files_in_catalog()
