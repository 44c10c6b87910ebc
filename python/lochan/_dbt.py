"""The plugin for dbt-duckdb: it loads Lochan, and makes views of Delta sources."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import duckdb
from dbt.adapters.duckdb.credentials import DuckDBCredentials
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.adapters.duckdb.utils import SourceConfig

from lochan._errors import InvalidError, UnsupportedError
from lochan._extension import extension_directories, load
from lochan._sql import literal, quote

# delta-rs's names, in lower case and without `aws_`, for what a secret of DuckDB's can hold.
_SECRET_FIELDS = {
    "access_key_id": "KEY_ID",
    "secret_access_key": "SECRET",
    "session_token": "SESSION_TOKEN",
    "token": "SESSION_TOKEN",
    "region": "REGION",
    "default_region": "REGION",
}


@dataclass(frozen=True)
class _DeltaSource:
    config: SourceConfig
    query: str
    secret_sql: str | None

    def __repr__(self) -> str:
        return f"<the Delta source {self.config.name}>"


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        if not hasattr(BasePlugin, "modify_cursor"):
            raise UnsupportedError("Lochan needs dbt-duckdb 1.12 or later")
        # dbt loads a source for each model that names it, from any of its threads.
        self._lock = threading.Lock()
        self._made: set[str] = set()

    def update_connection_config(self, creds: DuckDBCredentials, config: dict[str, Any]) -> None:
        config["allow_unsigned_extensions"] = True
        # Here, since dbt makes the profile's secrets, which need httpfs, before it calls us again.
        config.setdefault("extension_directories", literal(extension_directories()))

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        self._made.clear()
        load(conn)

    def default_materialization(self) -> str:
        return "view"

    def load(self, source_config: SourceConfig) -> _DeltaSource:
        if "delta_table_path" not in source_config:
            raise InvalidError(f"The source {source_config.name} needs a delta_table_path")
        path = str(source_config.meta["delta_table_path"])
        if "://" not in path:
            path = str(Path(path).expanduser().absolute())
        named = {
            "version": source_config.meta.get("as_of_version"),
            "timestamp": source_config.meta.get("as_of_datetime") or None,
            "partition_time_zone": source_config.meta.get("partition_time_zone"),
        }
        given = "".join(f", {quote(k)} => {literal(v)}" for k, v in named.items() if v is not None)
        options = source_config.meta.get("storage_options")
        return _DeltaSource(
            source_config,
            f"SELECT * FROM lochan_delta_scan({literal(path)}{given})",
            _secret_sql(path, options) if options and "://" in path else None,
        )

    def modify_cursor(self, cursor: Any) -> "_Cursor":
        return _Cursor(cursor, self)

    def provide(self, cursor: Any, source: _DeltaSource) -> None:
        """Makes its view or table, once in a run."""
        config = source.config
        kind = config.meta.get("materialization", self.default_materialization())
        if kind not in ("view", "table"):
            raise InvalidError(f"The materialization of {config.name} must be view or table")
        (default,) = cursor.execute("SELECT current_database()").fetchone()
        names = [config.database or default, config.schema, config.identifier]
        name = ".".join(map(quote, names))
        with self._lock:
            if name in self._made:
                return
            if source.secret_sql:
                _make_secret(cursor, source)
            cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {'.'.join(map(quote, names[:2]))}")
            if kind == "table" or not _has_view(cursor, names, source.query):
                cursor.execute(f"CREATE OR REPLACE {kind} {name} AS {source.query}")
            found = {row[0].lower() for row in cursor.execute(f"DESCRIBE {name}").fetchall()}
            for column, said in config.columns.items():
                if said.get("description") and column.lower() in found:
                    text = literal(said["description"])
                    cursor.execute(f"COMMENT ON COLUMN {name}.{quote(column)} IS {text}")
            self._made.add(name)


class _Cursor:
    """dbt would register a source with the cursor, and make a view of that, which no other process
    could read. This has it make a view of the scan."""

    def __init__(self, cursor: Any, plugin: Plugin) -> None:
        self._cursor = cursor
        self._plugin = plugin
        self._sources: dict[str, _DeltaSource] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def register(self, name: str, rows: object) -> Any:
        if not isinstance(rows, _DeltaSource):
            return self._cursor.register(name, rows)
        self._sources[f" AS SELECT * FROM {name}"] = rows
        return self

    def execute(self, sql: str, *parameters: Any) -> Any:
        for ending, source in self._sources.items():
            if sql.startswith("CREATE OR REPLACE ") and sql.endswith(ending):
                self._plugin.provide(self._cursor, source)
                return self
        return self._cursor.execute(sql, *parameters)


def _has_view(cursor: Any, names: list[str], query: str) -> bool:
    """To replace it would make a snapshot, and lose its documentation."""
    return bool(
        cursor.execute(
            "SELECT 1 FROM duckdb_views() WHERE [lower(database_name), lower(schema_name),"
            f" lower(view_name)] = {literal([name.lower() for name in names])} AND suffix(sql,"
            f" ' AS ' || json_deserialize_sql(json_serialize_sql({literal(query)})) || ';')"
        ).fetchall()
    )


def _secret_sql(path: str, storage_options: Mapping[str, object]) -> str:
    if not path.startswith(("s3://", "s3a://")):
        raise UnsupportedError(
            f"storage_options are only for S3. Give those of {path} under the profile's secrets"
        )
    options = {key.lower().removeprefix("aws_"): str(v) for key, v in storage_options.items()}
    fields = {field: options[key] for key, field in _SECRET_FIELDS.items() if key in options}
    if endpoint := options.get("endpoint_url") or options.get("endpoint"):
        url = urlsplit(endpoint if "://" in endpoint else f"https://{endpoint}")
        is_virtual = options.get("virtual_hosted_style_request", "").lower() == "true"
        fields |= {
            "ENDPOINT": url.netloc + url.path.rstrip("/"),
            "USE_SSL": str(url.scheme != "http"),
            "URL_STYLE": "vhost" if is_virtual else "path",
        }
    fields["SCOPE"] = path.rstrip("/") + "/"
    name = f"lochan_{hashlib.sha256(path.encode()).hexdigest()[:16]}"
    listed = ", ".join(f"{field} {literal(value)}" for field, value in fields.items())
    return f"CREATE OR REPLACE TEMPORARY SECRET {name} (TYPE s3, {listed})"


def _make_secret(cursor: Any, source: _DeltaSource) -> None:
    try:
        cursor.execute(source.secret_sql)
    except duckdb.Error as error:
        # DuckDB's message may quote the statement.
        raise InvalidError(
            f"DuckDB refused the storage_options of {source.config.name}: {type(error).__name__}"
        ) from None
