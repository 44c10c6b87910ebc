"""The reference reads a table that was imported from Delta, and a view with described columns."""

import pytest

from tests.support.delta import Log, field, fields, metadata, protocol

pytestmark = pytest.mark.slow


def test_they_read_what_we_read(lake, ours, theirs, tmp_path):
    log = Log(ours.run, tmp_path / "delta")
    columns = [
        field("id", "long", "c1", 1),
        field("s", fields(field("day", "timestamp_ntz", "c3", 3)), "c2", 2),
        field("a part", "string", "c4", 4),
        field("at", "timestamp", "c5", 5),
    ]
    rows = "SELECT range::INT AS c1, {c3: DATE '2024-01-01'} AS c2 FROM range(40)"
    files = [
        log.add(rows, {"c4": part, "c5": "2024-01-01 10:00:00"}) for part in ("null", "a/b %", None)
    ]
    described = metadata(*columns, partition_by=["a part", "at"], columnMapping_mode="name")
    log.commit(protocol(), described, log.without(files[0], range(15)), *files[1:])
    ours.run(f"{lake.attach_sql}; CALL lochan_import_delta('lake', 't', '{log}')")
    ours.run("CREATE VIEW v AS FROM t; COMMENT ON COLUMN v.id IS 'a number'")
    queries = [
        "FROM {} ORDER BY ALL",
        "SELECT min(id), max(id), count(*) FROM {}",
        "SELECT count(*) FROM {} WHERE \"a part\" = 'null' AND s.day = '2024-01-01'",
    ]
    wanted = [ours.run(query.format(log.scan())) for query in queries]
    ours.run(lake.detach_sql)
    theirs.run(lake.attach_sql)
    assert [theirs.run(query.format("v")) for query in queries] == wanted
