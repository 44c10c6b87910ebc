"""Draws random statements that are valid on a lake and on a plain DuckDB database alike."""

import itertools
import random

from tests.support.values import PRIMITIVE, VALUES

# Around the number of rows that are inlined, and beyond one of DuckDB's vectors.
BATCH_SIZES = (1, 1, 3, 10, 11, 40, 40) * 2 + (2500,)
MOST_TABLES = 3
# Not IS DISTINCT FROM, which within an OR loses NULLs in DuckDB's own tables too.
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


class Statements:
    """Keeps track of the tables that its statements make. Each has a unique `id` column."""

    def __init__(self, seed, values=VALUES):
        self.draw = random.Random(seed)
        self.values = values
        self.tables = {}  # From a table's name to its other columns' names and types.
        self._serial = itertools.count()
        self._next_id = 0
        # Dealt in turn, so that a run meets every type before it meets one again.
        self._types = itertools.cycle(self.draw.sample(list(values), len(values)))

    def change(self):
        if not self.tables:
            return self._create()
        weights = {
            self._insert: 10,
            self._update: 4,
            self._delete: 4,
            self._merge: 3,
            self._rename: 1,
            self._drop: 1,
        }
        if len(self.tables) < MOST_TABLES:
            weights |= {self._create: 3, self._create_as: 1}
        return self.draw.choices(list(weights), list(weights.values()))[0]()

    def query(self, table, columns, at=""):
        """A filtered read. Its predicate is drawn without regard to the data."""
        chosen = self.draw.sample(list(columns), self.draw.randint(0, len(columns)))
        where = self._predicate(columns)
        return f"SELECT {', '.join([*chosen, 'id'])} FROM {table}{at} WHERE {where} ORDER BY id"

    def _table(self):
        return self.draw.choice(list(self.tables.items()))

    def _value(self, type_name):
        return self.draw.choice([*self.values[type_name], f"CAST(NULL AS {type_name})"])

    def _predicate(self, columns):
        shape = self.draw.randrange(10)
        if shape < 2:
            return f"({self._predicate(columns)} {('AND', 'OR')[shape]} {self._predicate(columns)})"
        if shape == 2:
            return f"id % {self.draw.choice((2, 7, 50))} = 1"
        if shape == 3:
            first = self.draw.randint(0, self._next_id)
            return f"id BETWEEN {first} AND {first + self.draw.choice(BATCH_SIZES)}"
        name, type_name = self.draw.choice(list(columns.items()))
        if shape == 4 or type_name not in PRIMITIVE:
            return f"{name} IS {self.draw.choice(('', 'NOT '))}NULL"
        if shape == 5:
            return f"{name} IN ({self._value(type_name)}, {self._value(type_name)})"
        return f"{name} {self.draw.choice(COMPARISONS)} {self._value(type_name)}"

    def _rows(self, columns, overlap=0):
        """Each column takes few values, so that a file's statistics can rule it out."""
        first = max(self._next_id - overlap, 0)
        self._next_id += self.draw.choice(BATCH_SIZES)
        cells = [
            f"CASE WHEN range % 3 = 0 THEN {self._value(kind)} ELSE {self._value(kind)} END {name}"
            for name, kind in columns.items()
        ]
        return f"SELECT range AS id, {', '.join(cells)} FROM range({first}, {self._next_id})"

    def _new_table(self):
        schema = self.draw.choice(("main", "side"))
        name = f"{schema}.t{next(self._serial)}"
        self.tables[name] = {f"c{n}": next(self._types) for n in range(self.draw.randint(2, 7))}
        return f"CREATE SCHEMA IF NOT EXISTS {schema}; CREATE TABLE {name}", self.tables[name]

    def _create(self):
        create, columns = self._new_table()
        return f"{create} (id BIGINT, {', '.join(map(' '.join, columns.items()))})"

    def _create_as(self):
        create, columns = self._new_table()
        return f"{create} AS {self._rows(columns)}"

    def _drop(self):
        table, _ = self._table()
        del self.tables[table]
        return f"DROP TABLE {table}"

    def _rename(self):
        table, _ = self._table()
        name = f"t{next(self._serial)}"
        self.tables[f"{table.partition('.')[0]}.{name}"] = self.tables.pop(table)
        return f"ALTER TABLE {table} RENAME TO {name}"

    def _insert(self):
        table, columns = self._table()
        return f"INSERT INTO {table} {self._rows(columns)}"

    def _update(self):
        table, columns = self._table()
        name, kind = self.draw.choice(list(columns.items()))
        return f"UPDATE {table} SET {name} = {self._value(kind)} WHERE {self._predicate(columns)}"

    def _delete(self):
        table, columns = self._table()
        return f"DELETE FROM {table} WHERE {self._predicate(columns)}"

    def _merge(self):
        table, columns = self._table()
        name = self.draw.choice(list(columns))
        matched = self.draw.choice(("DELETE", f"UPDATE SET {name} = source.{name}"))
        return (
            f"MERGE INTO {table} USING ({self._rows(columns, self.draw.choice(BATCH_SIZES))}) "
            f"AS source USING (id) WHEN MATCHED THEN {matched} WHEN NOT MATCHED THEN INSERT"
        )
