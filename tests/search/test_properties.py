"""An index never changes an answer. Patterns and texts are drawn apart from each other."""

import random

import duckdb
import pytest

from tests.support.effort import quick_or_long
from tests.support.search import account
from tools.dev import hosts
from tools.dev.hosts import quote

LETTERS = [*"abksiKSI12" * 3, *"\u212a\u0130\u0131\u017f\u00e9\u00c9\u00df\u03c3\u03a3\u03c2\u65e5"]
SEPARATORS = [*"  -._%\\\n[$"]
CLASSES = [".", r"\d", r"\w", r"\W", "[ab]", "[^a]", "[a-c]", "[]a]", r"[\w-.]", "[[:digit:]k]"]
OTHER_ATOMS = [r"\b", r"\B", "^", "$", r"\x61", r"\x{212A}", r"\pL", r"\Q.a\E", "(?i)", "(?m)", "{"]
REPEATS = ["?", "*", "+", "{2}", "{0,1}", "{1,}", "+?", "{01}", "{,2}"]


class Draw(random.Random):
    def text(self, most):
        return "".join(
            self.choice(SEPARATORS if self.random() < 0.2 else LETTERS)
            for _ in range(self.randint(1, most))
        )

    def value(self):
        kind = self.random()
        if kind < 0.01:
            return self.text(3) + "ab" * 130 + self.text(3)
        return None if kind < 0.05 else "" if kind < 0.07 else self.text(self.choice([2, 8, 25]))

    def like(self):
        parts = [self.choice(["%", "%", "_", ""]) + self.text(3) for _ in range(self.randint(1, 2))]
        return self.choice(["%", "%", ""]) + "".join(parts) + self.choice(["%", "%", "_", ""])

    def regex(self, depth=0):
        def atom():
            kind = self.random()
            if kind < 0.1 and depth < 2:
                return f"{self.choice(['(', '(?:', '(?i:', '(?P<n>'])}{self.regex(depth + 1)})"
            if kind < 0.3:
                return self.choice(CLASSES + OTHER_ATOMS)
            letter = self.text(1)
            return "\\" + letter if letter in ".\\[$" else letter

        def repeated():
            return atom() + (self.choice(REPEATS) if self.random() < 0.15 else "")

        choices = self.choice([1, 1, 1, 2])
        return "|".join(
            "".join(repeated() for _ in range(self.randint(2 - depth % 2, 5)))
            for _ in range(choices)
        )

    def condition(self, depth=0):
        if depth < 2 and self.random() < 0.25:
            joint = self.choice(["AND", "OR", "OR", "AND NOT"])
            return f"({self.condition(depth + 1)} {joint} {self.condition(depth + 1)})"
        text = self.choice(["a", "a", "a", "b", "lower(a)", "upper(b)", "a COLLATE NOACCENT"])
        escape = self.choice(["", "", " ESCAPE '\\'", " ESCAPE '$'", " ESCAPE 'k'", " ESCAPE '%'"])
        literal, options = quote(self.text(4)), self.choice(["c", "c", "i", "l", "il", "s"])
        return self.choice(
            [
                f"{text} {self.choice(['LIKE', 'ILIKE'])} {quote(self.like())}{escape}",
                f"{text} {self.choice(['LIKE', 'ILIKE'])} {quote(self.like())}{escape}",
                f"{self.choice(['contains', 'prefix', 'suffix'])}({text}, {literal})",
                f"regexp_matches({text}, {quote(self.regex())}, '{options}')",
                f"regexp_matches({text}, {quote(self.regex())})",
                f"regexp_full_match({text}, {quote('.*(' + self.regex() + ').?')})",
                f"{text} = {quote(self.text(2))}",
                f"{text} IN ({', '.join(quote(self.text(2)) for _ in range(self.randint(1, 9)))})",
                f"n = {self.randint(-30, 30)}",
            ]
        )


def change(draw, run, turn):
    """Each file has a few rows, so that a group which is wrongly skipped shows."""

    def literal(value):
        return "NULL" if value is None else quote(value)

    for file in range(25):
        rows = [
            f"({turn * 1000 + file * 10 + row}, {literal(draw.value())}, {literal(draw.value())},"
            f" {draw.randint(-30, 30)})"
            for row in range(draw.randint(3, 8))
        ]
        for table in ("lake.t", "memory.t"):
            run(f"INSERT INTO {table} VALUES {', '.join(rows)}")
    divisor, value = draw.randint(5, 11), literal(draw.value())
    for table in ("lake.t", "memory.t"):
        run(f"DELETE FROM {table} WHERE id % {divisor} = 0")
        run(f"UPDATE {table} SET a = {value} WHERE id % 37 = {turn}")
    upkeep = [
        "ducklake_rewrite_data_files('lake', delete_threshold => 0.2)",
        "ducklake_merge_adjacent_files('lake', max_compacted_files => 3)",
        "ducklake_flush_inlined_data('lake')",
    ]
    run(f"CALL lochan_refresh_indexes('lake'); CALL {upkeep[turn % 3]}")
    if draw.random() < 0.7:
        run("CALL lochan_refresh_indexes('lake')")


def compare(seed, run, spoil=lambda: None):
    """Gives how many queries had rows and yet skipped some."""
    draw, narrowed, pasts = Draw(seed), 0, []
    run("CALL ducklake_set_option('lake', 'data_inlining_row_limit', 3)")
    run("CALL ducklake_set_option('lake', 'target_file_size', 2500)")
    for table in ("lake.t", "memory.t"):
        run(f"CREATE TABLE {table} (id INT, a VARCHAR, b VARCHAR, n SMALLINT)")
    for column, kind in (("a", "text"), ("b", "text"), ("b", "key"), ("n", "key")):
        run(f"CALL lochan_create_index('lake', 't', '{column}', kind => '{kind}')")
    for turn in range(3):
        change(draw, run, turn)
        ((snapshot,),) = run("FROM lake.current_snapshot()")
        run(f"CREATE TABLE memory.t{turn} AS FROM memory.t")
        pasts.append((f"memory.t{turn}", f"lake.t AT (VERSION => {snapshot})"))
        spoil()
        for _ in range(90):
            condition = draw.condition()
            plain, indexed = draw.choice([*pasts, *[("memory.t", "lake.t")] * 3])
            try:
                wanted = run(f"SELECT id FROM {plain} WHERE {condition} ORDER BY id")
            except duckdb.Error:  # The pattern is not valid.
                continue
            query = f"SELECT id FROM {indexed} WHERE {condition} ORDER BY id"
            try:
                assert run(query) == wanted, query
            except duckdb.SyntaxException:
                # DuckDB faults a LIKE pattern only when a row gets that far, and none did above.
                with pytest.raises(duckdb.SyntaxException, match="end with escape"):
                    run(f"SET lochan_use_indexes = false; {query}")
                run("RESET lochan_use_indexes")
                continue
            if wanted:
                narrowed += not account(run, query).get("Row Groups Skipped", "0").startswith("0")
    return narrowed


@pytest.mark.parametrize("seed", range(quick_or_long(3, 200)))
def test_an_index_changes_no_answer(run, seed, record_property):
    run("SET threads = 1")
    narrowed = compare(seed, run)
    assert narrowed > 20
    record_property("search: queries that skipped groups and had rows", narrowed)


def test_an_index_of_other_rows_is_caught(run, lake):
    def swap_columns():
        lake.in_catalog(
            "UPDATE lochan_v1_index_objects SET column_id = 5 - column_id WHERE index_kind = 'text'"
        )

    with pytest.raises(AssertionError, match="SELECT id FROM lake"):
        compare(0, run, swap_columns)


def test_only_four_other_letters_have_a_case_in_ascii():
    with hosts.connect_plain() as connection:
        found = connection.execute(r"""
            SELECT n FROM (SELECT n, chr(n::INT) AS c FROM range(128, 1114112) r(n)
                           WHERE n NOT BETWEEN 55296 AND 57343)
            WHERE regexp_matches(lower(c) || upper(c) || lower(upper(c)) || upper(lower(c)),
                                 '[\x00-\x7f]')
               OR regexp_matches(c, '(?i)[\x00-\x7f]')
            ORDER BY n""").fetchall()
    assert found == [(0x130,), (0x131,), (0x17F,), (0x212A,)]
