"""Lochan, a lakehouse in the DuckLake format.

>>> lake = lochan.connect("mylake")
>>> lake.table("sales").append({"item": ["tea", "milk"], "amount": [2.5, 1.0]})
>>> lake.sql("SELECT sum(amount) FROM sales")
"""

from importlib.metadata import version as _version

from lochan._errors import (
    CancelledError,
    ConflictError,
    CorruptError,
    Error,
    InternalError,
    InvalidError,
    NotFoundError,
    UnavailableError,
    UnknownOutcomeError,
    UnsupportedError,
)
from lochan._extension import extension_path, load
from lochan._lake import Lake, connect
from lochan._query import Query
from lochan._rows import Result, Rows
from lochan._table import Outcome, Table

__version__ = _version("lochan")
__all__ = [
    "CancelledError",
    "ConflictError",
    "CorruptError",
    "Error",
    "InternalError",
    "InvalidError",
    "Lake",
    "NotFoundError",
    "Outcome",
    "Query",
    "Result",
    "Rows",
    "Table",
    "UnavailableError",
    "UnknownOutcomeError",
    "UnsupportedError",
    "connect",
    "extension_path",
    "load",
]


def __getattr__(name: str) -> type:
    """dbt asks a plugin's module for `Plugin`, and only then may dbt be imported."""
    if name != "Plugin":
        raise AttributeError(f"module 'lochan' has no attribute {name!r}")
    from lochan._dbt import Plugin

    return Plugin
