"""The newest matches, and their counts over time."""

import duckdb
import pytest

TYPES = ["DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS", "TIMESTAMP_S"]


@pytest.fixture(params=TYPES)
def logs(run, request):
    run(f"SET TimeZone = 'UTC'; CREATE TABLE t (time {request.param}, body TEXT, line INT)")
    run("""INSERT INTO t VALUES ('1969-12-31', 'a1', 1), ('1970-01-02', 'a2', 2), (NULL, 'a', 0),
        ('1970-01-01', 'a3', 3), ('1970-01-05', 'b', 4), ('1970-01-03', chr(2) || 'a', 5)""")


def test_the_last_matches_with_all_columns(run, logs):
    grep = "lochan_grep('lake', 't', '{}', last => 2, marked => true, all_columns => true)"
    assert run(f"SELECT #5, #2, line FROM {grep.format('a')}") == [
        ("\ufffd\x02a\x03", "\x02a", 5),
        ("\x02a\x032", "a2", 2),
    ]
    assert run(f"SELECT #5 FROM {grep.format('')}") == [("b",), ("\ufffda",)]
    assert run("SELECT line FROM lochan_grep('lake', 't', 'a', last => 1)") == [(5,)]


def test_counts_over_time(run, logs):
    grep = "SELECT time::DATE::TEXT, matches FROM lochan_grep('lake', 't', 'a', count_by => '{}')"
    assert run(grep.format("2 days")) == [
        *(("1969-12-30", 1), ("1970-01-01", 2), ("1970-01-03", 1), (None, 1))
    ]
    with pytest.raises(duckdb.Error, match="count_by must be above zero"):
        run(grep.format("0 days"))


def test_no_pattern_takes_every_row(run):
    run("CREATE TABLE t AS SELECT unnest(['a', NULL]) AS body; CREATE TABLE n AS SELECT 1 AS n")
    assert run("FROM lochan_grep('lake', 't', '')") == [("a",)]
    assert run("FROM lochan_grep('lake', 't', NULL)") == [("a",), (None,)]
    assert run("FROM lochan_grep('lake', 'n', NULL, marked => true)") == [(None, "")]
