"""DuckDB connections with an implementation of DuckLake loaded, for tests and benchmarks.

The reference's Python imports this too, so it needs nothing but `duckdb`.
"""

import sysconfig
from pathlib import Path

import duckdb

from tools.dev.workspace import EXTENSION, TOOLCHAIN


def _connect(**settings: bool) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, **settings})
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


def connect_plain() -> duckdb.DuckDBPyConnection:
    """With no DuckLake. Like the others, it downloads nothing and tells the time in UTC."""
    return _connect()


def connect_lochan() -> duckdb.DuckDBPyConnection:
    connection = _connect(allow_unsigned_extensions=True)
    connection.load_extension(str(EXTENSION))
    return connection


def load_httpfs_sql() -> str:
    """Loads the toolchain's httpfs, for remote files and for writing encrypted ones."""
    return f"LOAD {quote(next(TOOLCHAIN.glob('duckdb/extensions/*/*/httpfs.duckdb_extension')))}"


def connect_reference() -> duckdb.DuckDBPyConnection:
    """Works only on the Python that reference.python() names. Signatures are checked."""
    connection = _connect()
    packages = Path(sysconfig.get_path("purelib"))
    extensions = sorted(packages.glob("duckdb_extension_*/extensions/*/*.duckdb_extension"))
    if not extensions:
        raise RuntimeError(f"the reference is not installed in {packages}")
    for extension in extensions:
        connection.load_extension(str(extension))
    return connection


CONNECT = {"lochan": connect_lochan, "reference": connect_reference}


def quote(text: object) -> str:
    """A SQL string literal."""
    return "'" + str(text).replace("'", "''") + "'"


def attach_sql(catalog: str, data_path: Path) -> str:
    """Attaches a lake as `lake`, making it if need be, and makes it the default database."""
    return (
        f"ATTACH {quote('ducklake:' + catalog)} AS lake (DATA_PATH {quote(f'{data_path}/')});"
        "USE lake"
    )
