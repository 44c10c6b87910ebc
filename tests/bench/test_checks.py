"""The benchmarks notice wrong answers, and judge targets the right way round."""

import sys
from pathlib import Path

import pytest

from bench import many_files, readings, writer
from bench.answers import WrongAnswerError
from bench.lakes import Lake
from bench.results import (
    LOCHAN,
    RATE,
    REFERENCE,
    TIME,
    Figure,
    Result,
    at_least,
    times_as_fast,
    within,
)
from bench.run import Run
from bench.session import Session, query
from bench.worker import Worker, WorkerError
from bench.writer import Method
from tools.dev import hosts


@pytest.fixture
def session():
    """Holds batches 0, 1 and 2."""
    with hosts.connect_plain() as connection:
        session = Session(connection)
        query(session, readings.CREATE_SQL)
        writer.commit(session, Method.LITERAL, [0, 1])
        writer.commit(session, Method.PREPARED, [2])
        yield session


@pytest.fixture
def sqlite_lake(tmp_path):
    return Lake(f"sqlite:{tmp_path}/catalog.sqlite", tmp_path)


def test_right_rows_pass(session):
    assert readings.check(session, range(3)) == 3
    assert readings.check(session, [0, 1], doubtful=[2, 3]) == 3


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM readings WHERE id = 15",
        "DELETE FROM readings WHERE id >= 20",
        "INSERT INTO readings FROM readings WHERE id < 10",
        "UPDATE readings SET m18 = m18 + 0.001 WHERE id = 7",
        "UPDATE readings SET sensor = NULL WHERE id = 7",
        "DELETE FROM readings WHERE id = 1; INSERT INTO readings FROM readings WHERE id = 2",
    ],
)
def test_wrong_rows_fail(session, damage):
    query(session, damage)
    with pytest.raises(WrongAnswerError):
        readings.check(session, range(3))


def test_rows_that_were_never_sent_fail(session):
    with pytest.raises(WrongAnswerError, match="not committed"):
        readings.check(session, [0, 1])


def test_commits_that_share_a_snapshot_fail(sqlite_lake):
    with Worker(Path(sys.executable), LOCHAN) as worker:
        worker.call(query, f"{sqlite_lake.attach_sql}; {readings.CREATE_SQL}")
        snapshots = worker.call(readings.count_snapshots)
        sender = writer.Writer(worker, Method.LITERAL)
        sender.commit(2)
        writer.check(worker, sender.outcome, snapshots)

        worker.call(query, "BEGIN")
        sender.commit(2)
        worker.call(query, "COMMIT")
        with pytest.raises(WrongAnswerError, match="new snapshots: 3, not 4"):
            writer.check(worker, sender.outcome, snapshots)
        with pytest.raises(WorkerError, match="lost batches"):
            worker.call(readings.check, range(5))


def test_registered_bounds_are_those_of_the_files(sqlite_lake):
    with hosts.connect_lochan() as connection:
        connection.execute(f"{sqlite_lake.attach_sql}; {many_files.create_sql(4)}")
    probes = many_files.register(sqlite_lake, files=4, hits=4)

    with hosts.connect_lochan() as connection:
        connection.execute(sqlite_lake.attach_sql)
        for probe in (probe for layout in probes.values() for probe in layout):
            assert connection.execute(probe.sql).fetchall() == probe.answer
        registered = """
            SELECT data_file_id, column_name, min_value, max_value
            FROM __ducklake_metadata_lake.ducklake_file_column_stats
            JOIN __ducklake_metadata_lake.ducklake_column USING (column_id) ORDER BY ALL"""
        written = rf"""
            SELECT regexp_extract(file_name, '(\d+)\.parquet', 1)::BIGINT, path_in_schema,
                stats_min_value, stats_max_value
            FROM parquet_metadata('{sqlite_lake.data}/**/*.parquet') ORDER BY ALL"""
        assert connection.execute(registered).fetchall() == connection.execute(written).fetchall()


@pytest.mark.parametrize(
    ("unit", "ours", "theirs", "target", "met"),
    [
        (RATE, 500, 100, times_as_fast(5), True),
        (RATE, 100, 500, times_as_fast(5), False),
        (TIME, 100, 500, times_as_fast(5), True),
        (TIME, 500, 100, times_as_fast(5), False),
        (TIME, 150, 100, within(1.5, or_more_by=20), True),
        (TIME, 151, 100, within(1.5, or_more_by=20), False),
        (TIME, 21, 1, within(1.5, or_more_by=20), True),
        (TIME, 22, 1, within(1.5, or_more_by=20), False),
        (TIME, 2, 100, within(1 / 50), True),
        (TIME, 3, 100, within(1 / 50), False),
        (RATE, 40, 100, at_least(0.4), True),
        (RATE, 39, 100, at_least(0.4), False),
    ],
)
def test_targets(unit, ours, theirs, target, met):
    assert (
        Result("", unit, Figure(LOCHAN, [ours]), [Figure(REFERENCE, [theirs])], target).met is met
    )


@pytest.mark.parametrize("failing", [LOCHAN, REFERENCE])
def test_one_side_failing_keeps_the_other(failing):
    def measure(side):
        if side == failing:
            raise WrongAnswerError("wrong")
        return {"rate": 1}

    run = Run(server="", rounds=2, quick=True)
    run.report("", RATE, run.take_turns(measure).figures("rate"), times_as_fast(5))
    result = run.results[0]
    assert {figure.side: figure.value for figure in (result.figure, *result.peers)} == {
        LOCHAN: 1,
        REFERENCE: 1,
        failing: None,
    }
    assert result.met is None
    assert bool(run.failures) == (failing == LOCHAN)
