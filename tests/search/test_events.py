"""`sequence` and `transaction`, against models that try every choice of events."""

import itertools
import json
import random
from collections import namedtuple
from datetime import timedelta

import duckdb
import pytest

from tests.support.effort import quick_or_long
from tests.support.search import groups_read
from tools.dev.hosts import quote

Event = namedtuple("Event", "id at key kinds")
SEEDS = range(quick_or_long(4, 200))


def load(run, events):
    rows = ", ".join(
        f"({e.id}, to_timestamp({e.at}), {'NULL' if e.key is None else e.key}, '{e.kinds}')"
        for e in events
    )
    run(f"CREATE OR REPLACE TABLE e AS FROM (VALUES {rows}) v(id, ts, key, kinds)")


def draw_events(draw):
    """Many are at one time, and many are of several kinds."""
    return [
        Event(
            n,
            draw.randrange(30),
            draw.choice([0, 0, 1, 1, None]),
            "".join(k for k in "abcu" if draw.random() < (0.1 if k == "u" else 0.4)),
        )
        for n in range(50)
    ]


def having(kind):
    return quote(f"kinds LIKE '%{kind}%'")


def ids_of(run, call):
    return sorted(ids for (ids,) in run(f"SELECT [e.id FOR e IN events] FROM {call}"))


def sequences(events, steps, span, has_until, instant):
    """A chain goes on with the first event that can follow, unless a newer has its place."""

    def chains(own, count):
        firsts = [e for e in own if steps[0] in e.kinds]
        if count == 1:
            return [
                [e]
                for e in firsts
                if not any(instant(o) == instant(e) and o.id > e.id for o in firsts)
            ]
        shorter, found = chains(own, count - 1), []
        for chain, event in itertools.product(shorter, own):
            after = [
                e for e in own if steps[count - 1] in e.kinds and instant(e) > instant(chain[-1])
            ]
            if (
                after
                and event == min(after, key=lambda e: (instant(e), e.id))
                and not any(
                    instant(chain[-1]) < instant(other[-1]) < instant(event) for other in shorter
                )
                and not any(
                    has_until and "u" in e.kinds and instant(chain[0]) < instant(e) < instant(event)
                    for e in own
                )
                and (span is None or event.at - chain[0].at <= span)
            ):
                found.append([*chain, event])
        return found

    by_key = [[e for e in events if e.key == key] for key in (0, 1)]
    return sorted([e.id for e in chain] for own in by_key for chain in chains(own, len(steps)))


@pytest.mark.parametrize("seed", SEEDS)
def test_sequences_agree_with_the_model(run, seed, record_property):
    draw, matches = random.Random(seed), 0
    load(run, events := draw_events(draw))
    for _ in range(20):
        steps = draw.choices("abc", k=draw.randint(2, 4))
        span, has_until, breaks_ties = (
            draw.choice([None, 0, 3, 8]),
            *draw.choices([True, False], k=2),
        )
        wanted = sequences(
            events, steps, span, has_until, lambda e, b=breaks_ties: (e.at, e.id * b)
        )
        ties = ", tiebreaker => 'id'" if breaks_ties else ""
        listed = f"[{', '.join(map(having, steps))}], \"by\" => 'key'"
        listed += "" if span is None else f", maxspan => '{span} seconds'"
        listed += f", until => {having('u')}" if has_until else ""
        eql = "sequence by key " + ("" if span is None else f"with maxspan={span}s ")
        eql += " ".join(f'[any where kinds : "*{kind.upper()}*"]' for kind in steps)
        eql += ' until [any where stringContains(kinds, "u")]' if has_until else ""
        for form in (listed, quote(eql)):
            assert ids_of(run, f"sequence('e', {form}{ties})") == wanted, form + ties
        matches += len(wanted)
    assert matches > 20
    record_property("events: sequences that were compared", matches)


def transactions(events, start, end, span, pause, most):
    """From the newest event back, each is the longest run that breaks no rule."""

    def is_allowed(part):
        return (
            len(part) <= (most or 1000)
            and (span is None or part[-1].at - part[0].at <= span)
            and (pause is None or all(b.at - a.at <= pause for a, b in itertools.pairwise(part)))
            and not any(start and start in e.kinds for e in part[1:])
            and not any(end and end in e.kinds for e in part[:-1])
        )

    for key in (0, 1):
        left = sorted((e for e in events if e.key == key), key=lambda e: (e.at, e.id))
        while left:
            part = next(left[first:] for first in range(len(left)) if is_allowed(left[first:]))
            del left[-len(part) :]
            is_closed = (not start or start in part[0].kinds) and (not end or end in part[-1].kinds)
            yield [e.id for e in part], is_closed


@pytest.mark.parametrize("seed", SEEDS)
def test_transactions_agree_with_the_model(run, seed, record_property):
    draw, count = random.Random(seed), 0
    load(run, events := draw_events(draw))
    for _ in range(25):
        start, end = draw.choice([None, "a"]), draw.choice([None, "b", "u"])
        span, pause, most = (draw.choice([None, None, *some]) for some in ([0, 5], [1, 2], [1, 4]))
        given = {
            "startswith": start and having(start),
            "endswith": end and having(end),
            "maxspan": None if span is None else f"'{span}s'",
            "maxpause": pause and f"'{pause}s'",
            "maxevents": most,
        }
        options = "".join(f", {name} => {value}" for name, value in given.items() if value)
        wanted = sorted(transactions(events, start, end, span, pause, most))
        call = f"transaction('e', by => ['key']{options}"
        found = run(f"SELECT [e.id FOR e IN events], is_closed FROM {call}, keepevicted => true)")
        assert sorted(found) == wanted, call
        evicts = any(value for name, value in given.items() if name != "endswith")
        assert ids_of(run, f"{call})") == [
            ids for ids, is_closed in wanted if is_closed or not evicts
        ]
        count += len(wanted)
    record_property("events: transactions that were compared", count)


def test_a_newer_start_overwrites_an_older_and_no_event_ends_two(run):
    kinds = zip("aabbbaabccc", [0, 0, 1, 0, 0, 1, 0, 1, 0, 1, 0], strict=True)
    load(run, [Event(n, n, key, kind) for n, (kind, key) in enumerate(kinds, 1)])
    call = f"lochan_sequence('lake', 'e', [{', '.join(map(having, 'abc'))}], by => 'key')"
    assert ids_of(run, call) == [[2, 4, 9], [6, 8, 10]]
    assert run(
        f"SELECT key, epoch(started_at), epoch(ended_at), duration, event_count FROM {call}"
    )[0] == (0, 2, 9, timedelta(seconds=7), 3)


def test_many_rows_on_many_threads(run):
    run("SET threads = 4")
    run(
        "CREATE TABLE e AS SELECT range AS id, to_timestamp(range) AS ts, range % 1000 AS key"
        " FROM range(600000) ORDER BY hash(range)"
    )
    pairs = "sequence('e', ['id // 1000 % 2 = 0', 'id // 1000 % 2 = 1'], by => 'key')"
    assert run(
        f"SELECT count(*), count(DISTINCT duration), sum(events[2].id - events[1].id) FROM {pairs}"
    ) == [(300_000, 1, 300_000_000)]
    run("CREATE TABLE kept AS FROM transaction('e', maxevents => 7000)")
    assert run(
        "SELECT count(*), sum(event_count), sum(list_sum([e.id FOR e IN events])) FROM kept"
    ) == [(86, 600_000, sum(range(600_000)))]


def test_steps_use_the_index(run, indexed):
    eql = 'sequence [any where body : "*W5000X*"] [any where body like "*w50000x*"]'
    steps = [quote(f"body LIKE '%w{n}x%'") for n in (5000, 50000)]
    for call in (
        f"sequence('t', {quote(eql)})",
        f"sequence('t', [{', '.join(steps)}])",
        f"transaction('t', filter => {steps[0]} || ' OR ' || {steps[1]})",
    ):
        assert (ids_of(run, call), groups_read(run, f"FROM {call}")) == ([[5000, 50000]], 2)


@pytest.fixture
def processes(run):
    rows = [
        ("process", {"name": "Cmd.exe", "pid": 7}, "it's 100%", {"a.b": "flat"}),
        ("file", {"name": None, "pid": 8}, 'C:\\x "y"', {"a": {"b": "deep"}}),
    ]
    run(
        'CREATE TABLE e (ts DATE, id INT, "event.category" TEXT,'
        ' process STRUCT(name TEXT, pid INT), "odd`name" TEXT, doc JSON)'
    )
    for n, (category, process, odd, doc) in enumerate(rows):
        values = [
            quote(category),
            f"{quote(json.dumps(process))}::JSON",
            quote(odd),
            quote(json.dumps(doc)),
        ]
        run(f"INSERT INTO e VALUES (DATE '2025-01-01' + {n}, {n}, {', '.join(values)})")
    run("INSERT INTO e (ts, id) VALUES ('2025-01-05', 9), (NULL, 10), ('infinity', 11)")


def test_the_conditions_of_eql(run, processes):
    for step, first in [
        ("process where true", 0),
        ('"file" where process.pid in (8, 9)', 1),
        ('any where process.name == "Cmd.exe" /* a comment */', 0),
        ('any where process.name : ("x", "cmd.e?e") // another\n', 0),
        ('any where process.name like "cmd*"', None),
        ('any where process.name like~ "cmd*" and not process.pid > 7', 0),
        ('any where process.name regex~ "c[a-z]+.EXE"', 0),
        ('any where process.name regex "md"', None),
        ('any where process.name in~ ("CMD.EXE")', 0),
        ('any where process.name != "Cmd.exe"', 1),
        ('any where process.name not in ("Cmd.exe")', 1),
        ("any where process.name != null", 0),
        ("any where ?nothing == null and id < 1", 0),
        ("any where process.pid / 2 == 3", 0),
        ("any where process.pid / 2.0 == 3.5 or -id * 2 + 1 == --9", 0),
        ('any where `odd``name` : "it\'s 100%"', 0),
        ('any where `odd``name` : "it_s*"', None),
        (r'any where `odd``name` == "C:\\x \"\u{79}\""', 1),
        (r'any where `odd``name` : """c:\x*"""', 1),
        ('any where doc.a.b == "flat"', 0),
        ('any where doc.a.b == "deep"', 1),
        ('any where startsWith~(process.name, "CMD") and length(process.name) == 7', 0),
        ('any where concat(process.pid, "-", id) == "8-1"', 1),
    ]:
        eql = quote(f"sequence [{step}] [any where id > 8]")
        assert ids_of(run, f"sequence('e', {eql})") == ([] if first is None else [[first, 9]]), step


def test_the_keys_and_runs_of_eql(run, processes):
    for eql, found in [
        ("sequence [any where true] with runs=3", [[0, 1, 9]]),
        ("sequence with maxspan=1d [any where true] [any where true]", [[0, 1]]),
        ("sequence by process.name [any where true] [any where true]", []),
        ("sequence by ?process.name [any where true] [any where true]", [[1, 9]]),
        ("sequence [any where id == 1] by id [any where id == 9] by id", []),
        ("sequence [any where id == 1] by ?process.name [any where id > 1] by ?doc.a", [[1, 9]]),
    ]:
        assert ids_of(run, f"sequence('e', {quote(eql)})") == found, eql


def test_wrong_queries(run, processes):
    two = "[any where true] [any where true]"
    for eql, complaint in [
        ("any where true", "expected `sequence`"),
        ("sequence [any where true]", "expected another step"),
        (f"sequence {two} | head 3", "pipes are not supported"),
        (f"sequence {two} ![any where true]", "missing events"),
        (f"sequence with maxspan=3 {two}", "expected a unit"),
        (f"sequence by nope {two}", "has no field nope"),
        (f"sequence {two} by id", "as many keys"),
        (f"sequence {two} with runs=100", "from 2 to 100 steps"),
        ("sequence [any where id = 1]", "write == or :"),
        ("sequence [any where id == 'a']", "double quotes"),
        ('sequence [any where id == "a]', "closing"),
        ("sequence [any where cidrMatch(id, 1)]", "no function cidrMatch"),
        ("sequence [any where " + "(" * 100_000, "nested too deeply"),
    ]:
        with pytest.raises(duckdb.Error, match=complaint):
            run(f"FROM sequence('e', {quote(eql)})")
    for call, complaint in [
        ("sequence('e', ['true'])", "from 2 to 100"),
        ("sequence('e', ['true', 'id = 1) OR (true'])", "is no SQL expression"),
        ("sequence('e', ['true', 'true FROM e'])", "SQL expression"),
        (f"sequence('e', 'sequence {two}', by => 'id')", "has its own"),
        ("transaction('e', maxspan => '-1s')", "cannot be negative"),
        ("transaction('e', maxevents => 0)", "from 1 to"),
        ("transaction('e', time_column => 'id')", "dates or timestamps"),
    ]:
        with pytest.raises(duckdb.Error, match=complaint):
            run(f"FROM {call}")


def test_numbers_inside_json_are_numbers(run):
    run("CREATE TABLE e (ts DATE, id INT, a JSON)")
    for first, condition, is_met in [
        ({"sent": 100, "limit": 20}, "a.sent > a.limit", True),
        ({"sent": 9, "limit": 10.5}, "a.sent > a.limit", False),
        ({"sent": "b", "limit": "a"}, "a.sent > a.limit", True),
        ({"ms": 199.6}, "a.ms == 200 or a.ms in (200, 7)", False),
        ({"sent": 9}, "a.sent > id and -a.sent + 1 == -8 and add(a.sent, 1) > 9.5", True),
        ({"code": 200}, 'a.code == 200 and a.code == "200"', True),
        ({"code": "n/a"}, "a.code != 200", True),
        ({"big": 2**53 + 1}, f"a.big > {2**53}", True),
    ]:
        run(f"DELETE FROM e; INSERT INTO e VALUES ('2025-01-01', 0, {quote(json.dumps(first))})")
        run("""INSERT INTO e VALUES ('2025-01-02', 1, '{"code": "n/a"}')""")
        eql = quote(f"sequence [any where {condition}] [any where id == 1]")
        assert ids_of(run, f"sequence('e', {eql})") == [[0, 1]] * is_met, condition
    nested = "a.x == length(" * 90 + "a.x" + ")" * 90
    with pytest.raises(duckdb.Error, match="too large"):
        run(f"FROM sequence('e', 'sequence [any where {nested}] [any where true]')")


def test_a_list_of_categories_a_key_with_a_result_s_name_and_a_short_day(run):
    run("SET TimeZone = 'America/New_York'")
    run('CREATE TABLE e (ts TIMESTAMPTZ, id INT, is_closed BOOL, "event.category" TEXT[])')
    run(
        "INSERT INTO e VALUES ('2025-03-08 12:00', 0, false, ['file', 'process']),"
        " ('2025-03-09 12:00', 1, false, ['file'])"
    )
    eql = "sequence [process where true] [file where true]"
    assert ids_of(run, f"sequence('e', '{eql}')") == [[0, 1]]
    call = "transaction('e', by => 'is_closed', startswith => 'id = 0', maxspan => '23 hours')"
    found = run(f"SELECT is_closed_key, is_closed, epoch(duration) FROM {call}")
    assert found == [(False, True, 23 * 3600)]
