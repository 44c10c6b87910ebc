"""The DuckDB extension that comes with the package."""

from collections.abc import Mapping
from importlib.metadata import requires
from pathlib import Path

import duckdb

from lochan._errors import UnsupportedError, translate
from lochan._sql import literal

_LIBRARIES = Path(__file__).parent / "native/lib"


def extension_path() -> str:
    """The file to LOAD in any DuckDB of the right version."""
    return str(_LIBRARIES / "lochan.duckdb_extension")


def extension_directories() -> list[str | Path]:
    """Where DuckDB is to look for others, so that it finds our httpfs."""
    return ["~/.duckdb/extensions", _LIBRARIES / "duckdb/extensions"]


def load(connection: duckdb.DuckDBPyConnection) -> None:
    """Loads the extension into a DuckDB of your own, made with `allow_unsigned_extensions`."""
    needed = next(line for line in requires("lochan") or [] if line.startswith("duckdb=="))
    if needed != f"duckdb=={duckdb.__version__}":
        raise UnsupportedError(
            f"This Lochan needs {needed}, and duckdb {duckdb.__version__} is installed; "
            f"run: pip install {needed}"
        )
    try:
        connection.execute(f"LOAD {literal(extension_path())}")
    except duckdb.Error as error:
        raise translate(error) from error


def new_database(config: Mapping[str, str | int | float | bool]) -> duckdb.DuckDBPyConnection:
    """A DuckDB in memory, with the extension loaded and httpfs at hand."""
    connection = duckdb.connect(config={**config, "allow_unsigned_extensions": True})
    if "extension_directories" not in config:
        connection.execute(f"SET extension_directories = {literal(extension_directories())}")
    load(connection)
    return connection
