"""The reference takes no part in the queue of Lochan's writers, and must still get its turn."""

import contextlib

import pytest

from tests.support.host import Host

pytestmark = pytest.mark.slow

WRITERS = 4
GUEST_COMMITS = 3


@pytest.mark.parametrize("lake", ["postgres"], indirect=True)
def test_the_reference_commits_beside_writers_that_never_rest(lake, theirs):
    theirs.run(f"{lake.attach_sql}; CREATE TABLE t (writer INT)")
    with contextlib.ExitStack() as stack:
        for _ in range(WRITERS):
            writer = stack.enter_context(Host())
            writer.run(f"{lake.attach_sql}; PREPARE put AS INSERT INTO t VALUES (0)")
            writer.send("EXECUTE put;" * 30_000)  # It is killed long before the end.
        while int(theirs.run("FROM lake.current_snapshot()")[0][0]) < 100:
            pass
        for _ in range(GUEST_COMMITS):
            theirs.run("INSERT INTO t VALUES (1)")
    assert theirs.run(
        "SELECT sum(writer), count(*) - count(DISTINCT rowid), count(*) < 30000 FROM t"
    ) == [[str(GUEST_COMMITS), "0", "true"]]
