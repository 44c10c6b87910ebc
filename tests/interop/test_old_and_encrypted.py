"""The reference reads the catalogs that Lochan migrates, and the two share encrypted lakes."""

import pytest

from tests.support import encrypted, old_formats
from tools.dev import hosts

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("version", ["0.1", "0.3"])
def test_the_reference_reads_and_extends_what_we_migrate(lake, ours, theirs, version):
    ours.run(f"{lake.attach_sql}; {old_formats.HISTORY}")
    answers = list(map(ours.run, old_formats.QUERIES))
    ours.run(lake.detach_sql)
    old_formats.downgrade(lake, version)
    ours.run(f"{old_formats.migrate_sql(lake)}; {lake.detach_sql}")

    theirs.run(lake.attach_sql)
    assert list(map(theirs.run, old_formats.QUERIES)) == answers
    theirs.run(f"INSERT INTO t (n) VALUES (200); INSERT INTO t FROM t; {lake.detach_sql}")
    ours.run(lake.attach_sql)
    assert ours.run("SELECT count(*), max(word) FILTER (n = 200) FROM t") == [["168", "none"]]


@pytest.mark.parametrize("first", ["lochan", "reference"])
def test_each_reads_and_extends_the_others_encrypted_lake(lake, ours, theirs, first):
    ours.run(hosts.load_httpfs_sql())
    writer, other = (ours, theirs) if first == "lochan" else (theirs, ours)
    writer.run(f"{encrypted.attach_sql(lake)}; {encrypted.HISTORY}; {lake.detach_sql}")
    other.run(f"""
        {lake.attach_sql}; DELETE FROM t WHERE n < 0; INSERT INTO t FROM t; {lake.detach_sql}""")
    totals = [*encrypted.TOTALS, (801, 404600), (1602, 809200)]
    for host in (other, writer):
        host.run(lake.attach_sql)
        for snapshot, total in enumerate(totals, 1):
            assert host.run(encrypted.totals_sql(snapshot)) == [list(map(str, total))]
        host.run(lake.detach_sql)
    assert {file.read_bytes()[-4:] for file in lake.data_path.rglob("*.parquet")} == {b"PARE"}
