"""Every type of DuckLake, with values that are apt to go wrong, as SQL."""

from tools.dev.hosts import quote


def _texts(*values):
    return [quote(value) for value in values]


def _signed(bits):
    return _texts(0, -1, 7, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def _unsigned(bits):
    return _texts(0, 7, 2 ** (bits - 1), 2**bits - 1)


_FLOATS = _texts(0, -1.5, 0.1, "nan", "inf", "-inf")
_ENDS_OF_TIME = _texts("infinity", "-infinity")
_MOMENTS = _texts("1970-01-01", "2024-02-29 23:59:59", "1969-12-31 23:59:59")

# The first value of each is an ordinary one.
PRIMITIVE = {
    "BOOLEAN": _texts("true", "false"),
    "TINYINT": _signed(8),
    "SMALLINT": _signed(16),
    "INTEGER": _signed(32),
    "BIGINT": _signed(64),
    "HUGEINT": [*_signed(128), quote(2**53 + 1)],
    "UTINYINT": _unsigned(8),
    "USMALLINT": _unsigned(16),
    "UINTEGER": _unsigned(32),
    "UBIGINT": _unsigned(64),
    "UHUGEINT": [*_unsigned(128), quote(2**53 + 1)],
    "FLOAT": _FLOATS + _texts("3.4028235e38", "1e-45"),
    "DOUBLE": _FLOATS + _texts("1.7976931348623157e308", "5e-324", 0.1 + 0.2),
    "DECIMAL(4, 2)": _texts(1.5, 0, -0.01, 99.99, -99.99, 10),
    "DECIMAL(38, 10)": _texts(1.5, "-0.0000000001", "9" * 28 + "." + "9" * 10),
    "DATE": _texts("2024-02-29", "1969-12-31", "0044-03-15 (BC)", "10000-01-01") + _ENDS_OF_TIME,
    "TIME": _texts("12:30:00", "00:00:00", "23:59:59.999999"),
    "TIME_NS": _texts("12:30:00", "23:59:59.999999999"),
    # Parquet keeps no offset.
    "TIMETZ": _texts("12:30:00+00", "23:59:59.999999+00"),
    "TIMESTAMP": _MOMENTS + _texts("2024-01-01 00:00:00.000001", "10000-01-01") + _ENDS_OF_TIME,
    "TIMESTAMPTZ": _MOMENTS + _texts("2024-01-01 05:30:00.5+05:30") + _ENDS_OF_TIME,
    "TIMESTAMP_S": _MOMENTS,
    "TIMESTAMP_MS": _MOMENTS + _texts("2024-01-01 00:00:00.001"),
    "TIMESTAMP_NS": _MOMENTS + _texts("2024-01-01 00:00:00.000000001"),
    # Parquet keeps no sign, and nothing below a millisecond.
    "INTERVAL": _texts("1 day", "0 seconds", "14 months 3 days 04:05:06.789", "36 hours"),
    "VARCHAR": [
        *_texts("plain", "", " padded ", "NULL", 'it\'s "so"\\\n', "Zoë 漢字 🙂", "007"),
        "'a' || chr(0) || 'b'",
        "repeat('z', 300)",
        "repeat('z', 300) || 'é'",
    ],
    "BLOB": [*_texts("plain", "", r"\x00\xFF\x27\x5C"), r"repeat('\xFF'::BLOB, 300)"],
    "JSON": _texts('{"a":[1,null]}', "null", '"it\'s"', "1.5"),
    "UUID": _texts(*(f"{c * 8}-{c * 4}-{c * 4}-{c * 4}-{c * 12}" for c in "1078f")),
}

# DuckDB gives these no order that a filter could use.
UNORDERED = {
    "VARIANT": ["42", "'text'", "{'a': [1, 2]}"],
    "GEOMETRY": _texts("POINT (1 2)", "LINESTRING (0 0, -1.5 3)"),
}

NESTED = {
    "INTEGER[]": ["[1, 2]", "[]", "[NULL, -1]"],
    "VARCHAR[][]": ["[['a'], ['b']]", "[[], NULL, [NULL, 'NULL', '']]", "[[' a, ''b'' ]\\']]"],
    'STRUCT(n BIGINT, "a b" VARCHAR)': [
        "(1, 'one')",
        "(NULL, NULL)",
        "(-1, '{''n'': NULL}, \"')",
    ],
    "STRUCT(s STRUCT(t TIMESTAMP, d DOUBLE), l BLOB[])": [
        "(('2024-01-01 10:00:00', 0.1), ['a'])",
        "(NULL, [])",
        r"((NULL, 'nan'), ['\x00\x27', NULL])",
    ],
    "MAP(VARCHAR, DECIMAL(9, 3)[])": ["MAP {'k': [1.5]}", "MAP {}", "MAP {'a=b, c': NULL, '': []}"],
}

VALUES = {
    name: [f"CAST({value} AS {name})" for value in values]
    for name, values in (PRIMITIVE | UNORDERED | NESTED).items()
}
