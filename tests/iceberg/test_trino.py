"""It takes a download of 750 MB, and so runs only with --long."""

import pytest

from tests.support.effort import IS_LONG
from tests.support.iceberg import CLEAN_UP, FLUSH, MERGE
from tools.dev import trino as trinos

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not IS_LONG, reason="runs with --long")]


def test_it_reads_and_writes_the_lake(serve, run, tmp_path):
    [(token,)] = run("SELECT token FROM lochan_create_token('lake', 'trino', roles => ['write'])")
    served = serve(token=token)
    run("CREATE TABLE probe AS SELECT 1 AS id")
    with trinos.server(tmp_path / "trino", served.uri, token, "probe") as trino:

        def assert_same(table="t", snapshot=None):
            theirs = f" FOR VERSION AS OF BIGINT '{snapshot}'" if snapshot else ""
            ours = f" AT (VERSION => {snapshot})" if snapshot else ""
            query = "SELECT * FROM {} ORDER BY id"
            assert trino.sql(query.format(table + theirs)) == run(query.format(table + ours))

        snapshots = []
        for sql in [
            "CREATE TABLE t AS SELECT range::INT AS id, 'n' || range AS name FROM range(300)",
            "INSERT INTO t VALUES (-1, 'inlined'), (-2, NULL)",
            "DELETE FROM t WHERE id IN (-1, 7)",
            "INSERT INTO t SELECT range, 'more' FROM range(1000, 1050)",
            "INSERT INTO t SELECT range, 'most' FROM range(1050, 1100)",
            "ALTER TABLE t ADD score INTEGER DEFAULT 42",
            "ALTER TABLE t ALTER id TYPE BIGINT",
        ]:
            run(sql)
            snapshots.append(served.snapshot())
        run(f"{MERGE}; {FLUSH}; {CLEAN_UP}; INSERT INTO t VALUES (-3, 'last', 1)")
        for snapshot in [None, *snapshots]:
            assert_same(snapshot=snapshot)

        run("CREATE TABLE memory.t AS FROM t")
        for sql in [
            "INSERT INTO {} VALUES (5000, 'new', 1)",
            "DELETE FROM {} WHERE id BETWEEN 10 AND 20",
            "UPDATE {} SET score = 7 WHERE id IN (-3, 21, 1001)",
            "MERGE INTO {} t USING (VALUES (22), (6000)) s(id) ON t.id = s.id"
            " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, score) VALUES (s.id, 0)",
            "ALTER TABLE {} ADD COLUMN note VARCHAR",
            "ALTER TABLE {} RENAME COLUMN name TO title",
        ]:
            trino.sql(sql.format("t"))
            run(sql.format("memory.t"))
            served.assert_same("FROM t", "FROM memory.t")
        assert_same()
        trino.sql("CREATE TABLE u WITH (partitioning = ARRAY['score']) AS SELECT * FROM t")
        served.assert_same("FROM u", "FROM t")
        assert_same("u")

        # It does not ask whether it may remove files.
        trino.sql("ALTER TABLE t EXECUTE remove_orphan_files(retention_threshold => '0s')")
        assert_same()
        kept = served.snapshot()
        trino.sql("DROP TABLE u")
        served.assert_same(f"FROM u AT (VERSION => {kept})", "FROM t")
        assert run("FROM lochan_verify('lake', deep => true)") == []
