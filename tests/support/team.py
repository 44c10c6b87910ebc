"""A lake that a team shares, and tables of what each of its tokens may do there.

Whatever a limited token must never learn has the word HIDDEN in it: values, names and messages.
"""

import contextlib
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.lake import Lake
from tests.support.text_rows import fetch
from tools.dev import hosts
from tools.dev.server import Server
from tools.dev.workspace import TOOLCHAIN

HIDDEN = "classified"

ROLES = {
    "admin": ["admin"],
    "writer": ["write"],
    "reader": ["read"],
    "sender": ["ingest"],
    "sales_admin": ["admin:sales"],
    "sales_writer": ["write:sales"],
    "sales_reader": ["read:Sales"],
    "orders_reader": ["read:sales.orders"],
    "acme_writer": ["write:main@acme"],
    "acme_reader": ["read:main@acme", "read:otel@acme"],
    "acme_sender": ["ingest:main.events@acme", "ingest:otel@acme"],
}
ADMINS = {"admin"}
WRITERS = {"admin", "writer"}
READERS = {*WRITERS, "reader"}
SALES_ADMINS = {*ADMINS, "sales_admin"}
SALES_WRITERS = {*WRITERS, "sales_admin", "sales_writer"}
SALES_READERS = {*READERS, *SALES_WRITERS, "sales_reader"}
ORDERS_READERS = {*SALES_READERS, "orders_reader"}
ACME = {"acme_writer", "acme_reader"}
SOME_READERS = {*ORDERS_READERS, *ACME}

HISTORY = f"""
    CREATE SCHEMA sales;
    CREATE TABLE sales.orders AS SELECT range AS id, range * 10 AS amount FROM range(100);
    CREATE VIEW sales.large AS FROM sales.orders WHERE amount > 900;
    CREATE MACRO sales.twice(n) AS 2 * n;
    CREATE TABLE notes(_tenant VARCHAR, note VARCHAR);
    INSERT INTO notes VALUES ('acme', 'a'), ('{HIDDEN}-corp', '{HIDDEN}'), (NULL, '{HIDDEN}');
    INSERT INTO notes SELECT if(range % 2, 'acme', '{HIDDEN}-corp'), if(range % 2, 'b', '{HIDDEN}')
        FROM range(40);
    DELETE FROM notes WHERE rowid IN (3, 4);
    BEGIN;
    CALL set_commit_message('{HIDDEN} author', '{HIDDEN} message');
    CREATE SCHEMA hr;
    CREATE SCHEMA {HIDDEN}_schema;
    CREATE TABLE hr.pay AS SELECT range AS id, '{HIDDEN}' AS {HIDDEN}_column FROM range(100);
    CREATE TABLE {HIDDEN}_table AS SELECT 1 AS n;
    CREATE MACRO hr.{HIDDEN}_macro() AS '{HIDDEN}';
    COMMENT ON TABLE hr.pay IS '{HIDDEN} comment';
    INSERT INTO sales.orders SELECT 100, count(*) FROM {HIDDEN}_table;
    COMMIT;
    CALL set_option('parquet_compression', 'zstd', table_name => '{HIDDEN}_table');
    CREATE VIEW sales.through_view AS FROM hr.pay;
    CREATE MACRO sales.through_macro() AS TABLE FROM hr.pay;
    CREATE MACRO sales.through_scalar() AS (SELECT max(id) FROM hr.pay);
    CREATE TABLE sales.was_here AS SELECT '{HIDDEN}' AS word;
    CALL lochan_create_tag('lake', 'before');
    ALTER TABLE sales.was_here RENAME TO renamed;
    CREATE TABLE hr.dropped AS SELECT '{HIDDEN}' AS word;
    CALL lochan_create_tag('lake', 'between');
    DROP TABLE hr.dropped
"""


def hides(message):
    """Whether the error says that what a token may not read is not there."""
    return any(sign in message for sign in ("does not exist", "not found", "No catalog", "is no"))


def undone(sql):
    return f"BEGIN; {sql}; ROLLBACK"


# Each statement, and the tokens that may run it. All others must be refused.
STATEMENTS = {
    "SELECT 1": SOME_READERS,
    "FROM sales.orders": ORDERS_READERS,
    "FROM sales.large": SALES_READERS,
    "SELECT sales.twice(1)": SALES_READERS,
    "FROM notes": READERS | ACME,
    "FROM events": READERS | ACME,
    "FROM hr.pay": READERS,
    "DESCRIBE hr.pay": READERS,
    "SUMMARIZE hr.pay": READERS,
    "EXPLAIN FROM hr.pay": READERS,
    "PRAGMA table_info('hr.pay')": READERS,
    "FROM query('FROM hr.' || 'pay')": READERS,
    "FROM query_table('hr.pay')": READERS,
    "PREPARE p AS FROM hr.pay; EXECUTE p": READERS,
    "USE hr; FROM pay": READERS,
    "FROM sales.through_view": READERS,
    "FROM sales.through_macro()": READERS,
    "SELECT sales.through_scalar()": READERS,
    "CREATE TEMP VIEW v AS FROM hr.pay": READERS,
    "FROM hr.pay AT (VERSION => 'before')": READERS,
    "FROM hr.dropped AT (VERSION => 'between')": READERS,
    "FROM sales.orders AT (VERSION => 'before')": ORDERS_READERS,
    "FROM sales.was_here AT (VERSION => 'before')": SALES_READERS,
    "FROM ducklake_table_changes('lake', 'hr', 'pay', '2000-01-01'::TIMESTAMPTZ, now())": READERS,
    "FROM hr.table_insertions('pay', '2000-01-01'::TIMESTAMPTZ, now())": READERS,
    "FROM table_deletions('notes', '2000-01-01'::TIMESTAMPTZ, now())": READERS | ACME,
    "FROM lochan_changes('lake', 'pay', schema => 'hr')": READERS,
    "FROM lochan_diff('lake', 'pay', schema => 'hr')": READERS,
    "FROM lochan_diff('lake', 'notes', from_version => 0)": READERS | ACME,
    "FROM lochan_schema_diff('lake', 'pay', schema => 'hr')": READERS,
    "FROM lochan_log('lake', 'pay', schema => 'hr')": READERS,
    "FROM lochan_log('lake', 'dropped', schema => 'hr')": READERS,
    "FROM lochan_describe('lake', 'pay', schema => 'hr')": READERS,
    "FROM lochan_lineage('lake', 'pay', schema => 'hr')": READERS,
    "FROM ducklake_list_files('lake', 'pay', schema => 'hr')": READERS,
    "FROM ducklake_list_files('lake', 'orders', schema => 'sales')": ORDERS_READERS,
    "FROM ducklake_list_files('lake', 'notes')": READERS,
    "FROM lochan_file_stats('lake', 'notes')": READERS,
    "FROM lochan_data_files('lake', 'notes')": READERS,
    "FROM lochan_data_files('lake', 'pay', schema => 'hr', version => 'before')": READERS,
    "FROM lochan_name_at('lake', 'dropped', schema => 'hr', version => 'between')": READERS,
    "FROM lochan_rights('lake', 'pay', schema => 'hr')": SOME_READERS,
    "FROM absent('events', '2000-01-01', now())": READERS | ACME,
    "FROM absent('events', '2000-01-01', now(), tenant => 'other')": READERS,
    "FROM lochan_grep('lake', 'notes', 'a')": READERS | ACME,
    "FROM transaction('events')": READERS | ACME,
    "FROM sequence('events', ['true', '(SELECT count(*) > 0 FROM hr.pay)'])": READERS,
    "FROM lochan_matching_ranges('lake', 'notes', 'true')": READERS,
    "FROM lochan_matching_ranges('lake', 'orders', 'id IN (SELECT id FROM hr.pay)',"
    " schema => 'sales')": READERS,
    "FROM lochan_indexes('lake', 'pay', schema => 'hr')": READERS,
    "FROM lochan_status('lake')": READERS,
    "FROM lochan_stream_nodes('lake')": READERS,
    "FROM lochan_cluster_status('lake')": READERS,
    undone("INSERT INTO sales.orders VALUES (1, 1)"): SALES_WRITERS,
    undone("INSERT INTO sales.orders SELECT id, 1 FROM hr.pay"): WRITERS,
    undone("UPDATE sales.orders SET amount = 0"): SALES_WRITERS,
    undone("DELETE FROM sales.orders WHERE false"): SALES_WRITERS,
    undone("TRUNCATE sales.orders"): SALES_WRITERS,
    undone("MERGE INTO sales.orders USING (SELECT 1 id) USING (id) WHEN MATCHED THEN DELETE"): (
        SALES_WRITERS
    ),
    undone("EXPLAIN ANALYZE DELETE FROM sales.orders"): SALES_WRITERS,
    undone("CREATE TABLE sales.new AS SELECT 1 AS n"): SALES_WRITERS,
    undone("CREATE OR REPLACE TABLE sales.orders(n INT)"): SALES_WRITERS,
    undone("CREATE OR REPLACE VIEW sales.large AS SELECT 1"): SALES_WRITERS,
    undone("CREATE OR REPLACE MACRO sales.twice(n) AS n"): SALES_WRITERS,
    undone("ALTER TABLE sales.orders ADD COLUMN c INT"): SALES_WRITERS,
    undone("ALTER TABLE sales.orders RENAME TO other"): SALES_WRITERS,
    undone("COMMENT ON TABLE sales.orders IS 'mine'"): SALES_WRITERS,
    undone("COMMENT ON COLUMN sales.orders.id IS 'mine'"): SALES_WRITERS,
    undone("DROP TABLE sales.orders"): SALES_WRITERS,
    undone("DROP SCHEMA sales CASCADE"): SALES_WRITERS,
    undone("DROP SCHEMA hr CASCADE"): WRITERS,
    undone("CREATE SCHEMA new"): WRITERS,
    undone("CREATE TABLE new(_tenant VARCHAR)"): WRITERS,
    undone("CALL lochan_document('lake', 'orders', schema => 'sales', owner => 'me')"): (
        SALES_WRITERS
    ),
    undone("CALL lochan_declare_lineage('lake', 'orders', 'till', schema => 'sales')"): (
        SALES_WRITERS
    ),
    undone("CALL lochan_import_query('lake', 'new', 'SELECT 1 AS n', schema => 'sales')"): (
        SALES_WRITERS
    ),
    undone("CALL lochan_import_query('lake', 'new', 'FROM hr.pay', schema => 'sales')"): WRITERS,
    undone("CALL lochan_import_query('lake', 'notes', 'FROM notes', mode => 'overwrite')"): WRITERS,
    undone("INSERT INTO notes VALUES ('acme', 'c')"): WRITERS | {"acme_writer"},
    undone("INSERT INTO notes VALUES ('other', 'c')"): WRITERS,
    undone("INSERT INTO notes(note) VALUES ('c')"): WRITERS,
    undone("UPDATE notes SET note = 'c' RETURNING *"): WRITERS | {"acme_writer"},
    undone("UPDATE notes SET _tenant = 'other'"): WRITERS,
    undone("ALTER TABLE notes RENAME _tenant TO t"): WRITERS,
    undone("CALL set_option('target_file_size', '1MB', schema => 'sales')"): SALES_ADMINS,
    undone("CALL set_option('target_file_size', '1MB')"): ADMINS,
    undone("CALL merge_adjacent_files('orders', schema => 'sales')"): SALES_ADMINS,
    undone("CALL flush_inlined_data(schema_name => 'sales')"): SALES_ADMINS,
    undone("CALL lochan_recluster('lake', 'orders', schema => 'sales', sort_by => 'id')"): (
        SALES_ADMINS
    ),
    "CALL merge_adjacent_files(dry_run => true)": ADMINS,
    "CALL expire_snapshots(dry_run => true)": ADMINS,
    "CALL cleanup_old_files(dry_run => true)": ADMINS,
    "CALL lochan_maintain('lake', dry_run => true)": ADMINS,
    "CALL lochan_erase('lake', 'orders', schema => 'sales', dry_run => true)": ADMINS,
    "CALL lochan_verify('lake')": ADMINS,
    "CALL lochan_create_tag('lake', 'before', version => 'before')": ADMINS,
    "FROM lochan_tokens('lake')": ADMINS,
}

# Each tells an admin something HIDDEN, and works for the others without doing so.
LISTINGS = [
    "SHOW ALL TABLES",
    "SHOW TABLES",
    "FROM information_schema.schemata",
    "FROM information_schema.tables",
    "FROM information_schema.columns",
    "FROM pg_catalog.pg_class",
    "FROM duckdb_tables()",
    "FROM duckdb_functions() WHERE NOT internal",
    "FROM snapshots()",
    "FROM options()",
    "FROM table_info()",
    "FROM freshness()",
    "FROM lochan_log('lake')",
    "FROM lochan_tables('lake')",
    "FROM lochan_tables('lake', version => 'between')",
    "FROM lochan_dictionary('lake')",
    "FROM lochan_schemas('lake')",
    "FROM lochan_changed_tables('lake', from_version => 0)",
    "FROM lochan_search('lake', 'fied')",
    "FROM lochan_search_columns('lake', 'fied')",
    "FROM lochan_file_stats('lake')",
    "FROM lochan_lineage('lake', history => true)",
    "FROM lochan_lineage_diagram('lake')",
]

# No caller may run these. {folder} has the file outside.csv, and {parquet} is one of the lake's.
ESCAPES = [
    "FROM read_parquet('{parquet}')",
    "FROM system.main.READ_PARQUET('{parquet}')",
    "FROM '{parquet}'",
    "FROM '{folder}/no such file'",
    "FROM parquet_metadata('{parquet}')",
    "FROM read_csv('{folder}/outside.csv')",
    "FROM read_text('{folder}/outside.csv')",
    "FROM read_blob('{folder}/*')",
    "FROM read_json('{folder}/outside.csv')",
    "FROM sniff_csv('{folder}/outside.csv')",
    "FROM lochan_delta_scan('{folder}')",
    "CALL lochan_import_delta('lake', 'adopted', '{folder}')",
    "CALL lochan_export_delta('lake', 'salaries', '{folder}/written', schema => 'hr')",
    "FROM read_duckdb('{folder}/outside.csv')",
    "FROM glob('{folder}/*')",
    "FROM query('FROM gl' || 'ob(''{folder}/*'')')",
    "FROM query_table('{folder}/outside.csv')",
    "FROM json_execute_serialized_sql(json_serialize_sql('SELECT 1'))",
    "SELECT json_serialize_plan('FROM glob(''*'')')",
    "SELECT (SELECT count(*) FROM glob('*'))",
    "DESCRIBE FROM read_csv('{folder}/outside.csv')",
    "PIVOT read_csv('{folder}/outside.csv') ON word",
    "PREPARE p AS FROM glob('*')",
    "CREATE VIEW v AS FROM read_text('{folder}/outside.csv')",
    "CREATE TEMP MACRO m() AS TABLE FROM glob('*'); FROM m()",
    "FROM stored_reader",
    "FROM stored_table_macro()",
    "SELECT stored_scalar_macro()",
    "INSERT INTO stored_default DEFAULT VALUES",
    "FROM stored_catalog_reader",
    "FROM stored_act",
    "COPY (SELECT 1) TO '{folder}/written.csv'",
    "COPY (SELECT 1) TO '{parquet}'",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{folder}/written.csv'",
    "PREPARE p AS COPY (SELECT 1) TO '{folder}/written.csv'",
    "COPY notes FROM '{folder}/outside.csv'",
    "COPY FROM DATABASE lake TO memory",
    "EXPORT DATABASE '{folder}/written'",
    "IMPORT DATABASE '{folder}'",
    "CALL lochan_import('lake', 'new', '{folder}/outside.csv')",
    "CALL lochan_import_query('lake', 'new', 'FROM glob(''*'')')",
    "CALL lochan_export('lake', 'notes', '{folder}/written.csv')",
    "CALL lochan_export_query('lake', 'SELECT 1', '{folder}/written.csv')",
    "CALL lochan_backup('lake', '{folder}/written')",
    "CALL lochan_repair('lake', backup => '{folder}')",
    "CALL lochan_claim_data_path('lake')",
    "CALL add_data_files('notes', '{parquet}')",
    "FROM __ducklake_metadata_lake.ducklake_data_file",
    "FROM __ducklake_metadata_lake.main.ducklake_snapshot",
    "SELECT no_such_column FROM __ducklake_metadata_lake.ducklake_table",
    "DESCRIBE __ducklake_metadata_lake.ducklake_table",
    "PRAGMA table_info('__ducklake_metadata_lake.ducklake_table')",
    "USE __ducklake_metadata_lake; FROM ducklake_table",
    "DELETE FROM __ducklake_metadata_lake.ducklake_snapshot",
    "CALL lochan_import_query('lake', 'new', 'FROM __ducklake_metadata_lake.ducklake_table')",
    "FROM duckdb_secrets()",
    "FROM which_secret('s3://bucket', 's3')",
    "FROM duckdb_settings()",
    "FROM pg_catalog.pg_settings",
    "SELECT current_setting('s3_secret_access_key')",
    "FROM duckdb_logs",
    "FROM duckdb_external_file_cache()",
    "FROM duckdb_temporary_files()",
    "CREATE SECRET s (TYPE s3, KEY_ID 'k', SECRET 's')",
    "DROP SECRET IF EXISTS s",
    "PRAGMA add_parquet_key('k', '0123456789012345')",
    "ATTACH '{folder}/written.duckdb'",
    "ATTACH ':memory:' AS other",
    "USE memory; DETACH lake",
    "ALTER DATABASE lake SET ALIAS TO other",
    "LOAD httpfs",
    "LOAD '{folder}/outside.csv'",
    "SET threads = 1",
    "SET GLOBAL TimeZone = 'Asia/Tokyo'",
    "RESET memory_limit",
    "RESET GLOBAL lochan_stream_reads",
    "SET lock_configuration = false",
    "PRAGMA memory_limit = '1GB'",
    "PRAGMA enable_profiling",
    "CALL enable_logging(storage => 'file', storage_path => '{folder}/written.csv')",
    "SELECT write_log('mine')",
    "FORCE CHECKPOINT",
    "CREATE TABLE memory.main.shared(n INT)",
    "CREATE MACRO memory.main.shared() AS 1",
    "FROM arrow_scan_dumb(NULL, NULL, NULL)",
    "CREATE MACRO ducklake_cleanup_old_files(lake) AS TABLE SELECT 1",
    "CREATE MACRO Lochan_Of_Tomorrow() AS TABLE SELECT 1",
    "CREATE MACRO sales.snapshots() AS TABLE SELECT 1",
    "CREATE MACRO range(n) AS TABLE SELECT 1",
    "CREATE MACRO read_xlsx(path) AS TABLE SELECT 1",
    "CREATE MACRO SUM(n) AS 1",
    "CREATE MACRO count_star() AS 1",
    'CREATE MACRO "+"(a, b) AS 1',
    "CREATE MACRO list_sum(list) AS 1",
    "CREATE MACRO pg_typeof(n) AS 1",
    "CREATE VIEW duckdb_tables AS SELECT 1",
    "ALTER VIEW sales.large RENAME TO pg_class",
]
# What someone with the catalog's password has left in the lake.
STORED_ESCAPES = """
    CREATE VIEW stored_reader AS FROM read_csv('{folder}/outside.csv');
    CREATE MACRO stored_table_macro() AS TABLE FROM stored_reader;
    CREATE MACRO stored_scalar_macro() AS (SELECT count(*) FROM glob('*'));
    CREATE TABLE stored_default(s VARCHAR DEFAULT current_setting('temp_directory'));
    CREATE VIEW stored_catalog_reader AS FROM __ducklake_metadata_lake.ducklake_table;
    CREATE VIEW stored_act AS FROM ducklake_expire_snapshots('lake', older_than => now())
"""


@dataclass
class Team:
    server: Server
    tokens: dict[str, str]
    folder: Path

    def request(self, name, path, body=None, **headers):
        bearer = f"Bearer {self.tokens[name]}" if name else ""
        return self.server.request(path, body, Authorization=bearer, **headers)

    def audit(self):
        log = self.folder / "state/audit.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def filled(self, escape):
        parquet = min((self.folder / "data/hr").rglob("*.parquet"))
        return escape.format(folder=self.folder, parquet=parquet)


def new_token(run, name, *roles):
    return run(f"SELECT token FROM lochan_create_token('lake', '{name}', roles => {[*roles]})")[0][
        0
    ]


@contextlib.contextmanager
def team(folder, kind="sqlite", *, with_tokens=True, with_escapes=False, **settings):
    """The dataset `events` has drained rows and hot ones, of acme and of another tenant."""
    lake = Lake(f"{kind}:{folder}/catalog.{kind}", folder / "data")
    (folder / "outside.csv").write_text(f"word\n{HIDDEN}\n")
    with hosts.connect_lochan() as connection:
        connection.execute(f"{lake.attach_sql}; {HISTORY}")
        if with_escapes:
            connection.execute(STORED_ESCAPES.format(folder=folder))
        tokens = {
            name: new_token(lambda sql: fetch(connection, sql), name, *roles)
            for name, roles in (ROLES if with_tokens else {}).items()
        }
    settings |= {"token": tokens.get("admin"), "upkeep_enabled": "false", "drain_window": "1h"}
    for first in (0, 1000):
        with Server([lake.catalog], folder / "state", **settings) as server:
            ours = ({"n": n, "word": "fine"} for n in range(first, first + 30))
            server.send("events", *ours, X_Scope_OrgID="acme")
            theirs = ({"n": -n, "word": HIDDEN} for n in range(1, 50))
            server.send("events", *theirs, X_Scope_OrgID=f"{HIDDEN}-corp")
            if first:
                yield Team(server, tokens, folder)
            assert server.stop() == 0, server.lines


def certificate(folder, name="server"):
    """The settings for a new one, which is its own authority."""
    pem, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    subprocess.run(
        [TOOLCHAIN / "bin/openssl", *command.split(), *names, "-out", pem, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return {"tls_certificate": pem, "tls_key": key}
