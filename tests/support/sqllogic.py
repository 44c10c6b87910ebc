"""Runs DuckDB's dialect of sqllogictest.

    statement ok|error|maybe [CONNECTION]     An error's text, or <REGEX>:..., follows `----`.
    query TYPES [rowsort|CONNECTION] [LABEL]  Rows follow `----`, with tabs between the values.
    loop I FROM TO, concurrentloop I FROM TO, foreach X A B ...     Each ends with `endloop`.
    skipif NAME=VALUE, onlyif NAME=VALUE      For the next record.

{NAME} and ${NAME} stand for a loop's variable, or for one that the caller gave.
"""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import duckdb

from tests.support.text_rows import fetch


@dataclass
class Record:
    line: int
    words: list
    body: list


def parse(lines):
    """Takes records from an iterator of numbered lines, up to an `endloop`."""
    records = []
    for number, line in lines:
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if words[0] == "endloop":
            break
        body = []
        if words[0] in ("loop", "concurrentloop", "foreach"):
            body = parse(lines)
        elif words[0] in ("statement", "query"):
            while text := next(lines, (0, ""))[1]:
                body.append(text)
        records.append(Record(number, words, body))
    return records


def matches(want, got):
    if want.startswith(("<REGEX>:", "<!REGEX>:")):
        found = re.fullmatch(want.split(":", 1)[1], got, re.DOTALL) is not None
        return found != want.startswith("<!")
    truth = {"true": "1", "false": "0"}
    if truth.get(want.lower(), want) == truth.get(got, got):
        return True
    if want.lstrip("-").isdigit() and got.lstrip("-").isdigit():
        return False
    try:
        return math.isclose(float(want), float(got), rel_tol=1e-9)
    except ValueError:
        return False


class Script:
    """Named connections start in the default database that `connection` starts in."""

    def __init__(self, name, text, connection):
        self.name = name
        self.records = parse(enumerate(text.splitlines(), 1))
        self.connection = connection
        self.database = fetch(connection, "SELECT current_database()")[0][0]
        self.labelled = {}

    def run(self, variables):
        self._run_session(self.records, variables, self.connection)

    def _connect(self):
        connection = self.connection.cursor()
        connection.execute(f'USE "{self.database}"')
        return connection

    def _run_session(self, records, variables, first):
        connections = {"": first}
        try:
            self._run(records, variables, connections)
        finally:
            for connection in connections.values():
                connection.close()

    def _run(self, records, variables, connections):
        def expand(text):
            text = text.replace("__TEST_DIR__", "{TEST_DIR}")
            return re.sub(r"\$?\{(\w+)\}", lambda m: str(variables.get(m[1], m[0])), text)

        skip = False
        for record in records:
            kind, *words = map(expand, record.words)
            if kind in ("skipif", "onlyif"):
                name, value = words[0].split("=")
                skip |= (str(variables[name]) == value) == (kind == "skipif")
            elif skip:
                skip = False
            elif kind in ("statement", "query"):
                try:
                    self._check(kind, words, list(map(expand, record.body)), connections)
                except (AssertionError, duckdb.Error) as error:
                    sql = expand("\n".join(record.body)).partition("\n----")[0]
                    raise AssertionError(f"{self.name}:{record.line}: {error}\n{sql}") from None
            elif kind in ("loop", "foreach"):
                for value in words[1:] if kind == "foreach" else range(*map(int, words[1:])):
                    self._run(record.body, variables | {words[0]: value}, connections)
            elif kind == "concurrentloop":
                scopes = [variables | {words[0]: n} for n in range(*map(int, words[1:]))]
                with ThreadPoolExecutor(len(scopes)) as pool:
                    runs = [
                        pool.submit(self._run_session, record.body, scope, self._connect())
                        for scope in scopes
                    ]
                for run in runs:
                    run.result()
            else:
                raise AssertionError(f"{self.name}:{record.line}: unknown directive {kind}")

    def _check(self, kind, words, body, connections):
        split = body.index("----") if "----" in body else len(body)
        sql, want = "\n".join(body[:split]), body[split + 1 :]
        outcome, mode, label = [*words, "", ""][:3]
        name = "" if mode.endswith("sort") else mode
        if name not in connections:
            connections[name] = self._connect()
        if kind == "statement":
            _check_statement(connections[name], sql, outcome, "\n".join(want).strip())
            return

        rows = [list(map(_spell, row)) for row in fetch(connections[name], sql)]
        if rows and len(rows[0]) != len(outcome):
            raise AssertionError(f"wanted {len(outcome)} columns, got {rows[0]}")
        if mode == "rowsort":
            rows.sort()
        got = [value for row in rows for value in row]
        if label and not want:
            want = self.labelled.setdefault(label, got)
        else:
            want = [value for line in want for value in line.split("\t") if value]
        if len(want) != len(got) or not all(map(matches, want, got)):
            raise AssertionError(f"wanted {want}, got {rows}")


def _spell(value):
    return "NULL" if value is None else value.replace("\0", "\\0") or "(empty)"


def _check_statement(connection, sql, outcome, want):
    try:
        fetch(connection, sql)
    except duckdb.Error as error:
        if outcome == "ok" or isinstance(error, duckdb.InternalException | duckdb.FatalException):
            raise
        if want not in str(error) and not matches(want, str(error)):
            raise AssertionError(f"wanted the error {want!r}, got {error}") from None
    else:
        if outcome == "error":
            raise AssertionError("wanted an error, got none")
