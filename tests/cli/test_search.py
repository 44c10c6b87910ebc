"""`lochan grep` and `lochan index`."""

import json

import pytest

RED, PLAIN = "\x1b[1;31m", "\x1b[0m"


@pytest.fixture
def logs(lochan):
    lochan.ok(
        "sql",
        "lake",
        """CREATE TABLE logs AS FROM (VALUES
            (TIMESTAMP '2025-01-03', 'web', 'Error: it''s 100% (a.b) error'),
            (TIMESTAMP '2025-01-01', 'db', 'an error ' || chr(27) || '[2J' || chr(2)),
            (TIMESTAMP '2025-01-02', 'error', 'fine axb')) v(ts, host, body), range(4) r(n)""",
    )


def test_grep(lochan, logs):
    def grep(*arguments):
        return sorted(set(lochan.ok("grep", "lake", "logs", *arguments).splitlines()))

    assert lochan.ok("grep", "lake", "logs", "error", "-m", "1").startswith(
        "2025-01-01 00:00:00 an error"
    )
    assert "\x1b" not in lochan.ok("grep", "lake", "logs", "error")
    assert grep("-i", "ERROR", "--since", "2025-01-02", "--color", "always") == [
        f"2025-01-03 00:00:00 {RED}Error{PLAIN}: it's 100% (a.b) {RED}error{PLAIN}"
    ]
    assert grep("'s 100% (a.b", "--color", "always")[0].endswith(
        f"it{RED}'s 100% (a.b{PLAIN}) error"
    )
    assert (grep("-c", "a.b"), grep("-c", "-i", "a.b"), grep("-c", "-E", "a.b")) == (
        ["4"],
        ["4"],
        ["8"],
    )
    assert grep("-c", "error", "--until", "2025-01-03", "--column", "host,body") == ["8"]
    assert json.loads(lochan.ok("grep", "lake", "logs", "fine", "-fjson"))[0]["host"] == "error"
    nothing = lochan.run("grep", "lake", "logs", "nowhere")
    assert (nothing.returncode, nothing.stdout, nothing.stderr) == (1, "", "")
    assert "missing )" in lochan.error("grep", "lake", "logs", "-E", "(")
    assert "nope" in lochan.error("grep", "lake", "logs", "x", "--column", "nope")


def test_grep_looks_in_the_columns_that_have_an_index(lochan, logs):
    lochan.ok("index", "create", "lake", "logs", "host")
    assert set(lochan.ok("grep", "lake", "logs", "error").splitlines()) == {
        "2025-01-02 00:00:00 error"
    }


def test_index(lochan, logs):
    def rows(verb, *arguments):
        return json.loads(lochan.ok("index", verb, "lake", *arguments, "-fjson"))

    assert lochan.ok("index", "list", "lake") == "There are no indexes\n"
    assert rows("create", "logs", "body", "--no-build", "--exact")[0]["files_left"] == 1
    assert (
        rows("create", "main.logs", "n", "--kind", "key", "--since", "2025-01-02")[0][
            "files_indexed"
        ]
        == 1
    )
    assert [(row["exact"], row["coverage"]) for row in rows("list")] == [(True, 0), (False, 1)]
    assert [row["files_indexed"] for row in rows("refresh", "--verify")] == [1, 0]
    assert "bytes" in lochan.ok("index", "list", "lake", "logs")
    assert [row["kind"] for row in rows("drop", "logs", "n")] == ["key"]
    assert "has no index" in lochan.error("index", "drop", "lake", "logs", "n")
    assert rows("create", "lake/data/main/", "host")[0]["files_indexed"] == 1
    assert [row["column_name"] for row in rows("list", "lake/data/main/")] == ["host"]
