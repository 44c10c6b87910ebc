"""examples/dbt, with the real dbt and the installed wheel."""

import json
import secrets
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.search import account
from tools.dev import hosts, installed, minio
from tools.dev.workspace import ROOT

pytestmark = pytest.mark.slow

# As dbt-duckdb did before 1.12: it builds under another name, and swaps.
BY_RENAMING = "alias: lake\n          capabilities: { supports_rename: true }"


class Project:
    def __init__(self, folder, store):
        self.folder, self.store = shutil.copytree(ROOT / "examples/dbt", folder / "shop"), store
        self.env = {
            name: value
            for name, value in installed.users_environment().items()
            if not name.lower().endswith("_proxy") and not name.startswith("AWS_")
        } | {
            "SHOP_BUCKET": f"{minio.BUCKET}/{secrets.token_hex(8)}",
            "SHOP_ENDPOINT": f"http://{store.endpoint}",
            "SHOP_KEY_ID": store.key_id,
            "SHOP_KEY": store.secret,
            "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        }

    def call(self, program, *arguments):
        command = [installed.PREFIX / "bin" / program, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )

    def succeed(self, *command):
        done = self.call(*command)
        assert done.returncode == 0, done.stdout + done.stderr

    def edit(self, name, old, new):
        file = self.folder / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def connect(self):
        """In another process than dbt's."""
        connection = hosts.connect_lochan()
        connection.execute(f"{hosts.load_httpfs_sql()}; SET http_proxy = ''")
        connection.execute(self.store.secret_sql())
        connection.execute(f"ATTACH 'ducklake:sqlite:{self.folder}/shop.sqlite' AS lake; USE lake")
        return lambda sql: connection.execute(sql).fetchall()


@pytest.fixture(scope="module")
def store():
    with minio.server() as store:
        yield store


@pytest.fixture
def project(tmp_path, store, monkeypatch):
    project = Project(tmp_path, store)
    monkeypatch.chdir(project.folder)  # The lake's data path is relative.
    return project


@pytest.mark.parametrize("swaps", [False, True])
def test_two_builds(project, swaps):
    if swaps:
        project.edit("profiles.yml", "alias: lake", BY_RENAMING)
    for _ in range(2):
        project.succeed("python", "add_a_day.py")
        project.succeed("dbt", "build")
    run = project.connect()
    check_rows(run)
    check_descriptions(run)
    check_lineage(run)

    for view, condition in [
        ("raw.clicks", "day = '2025-03-02'"),
        ("paid_orders", "order_id = 150"),
    ]:
        said = account(run, f"FROM {view} WHERE {condition}")
        assert (said["Total Files Read"], said["Files Skipped"]) == ("1", "1"), view
    made = "SELECT count(*) FROM lake.snapshots() WHERE contains(changes::VARCHAR, 'raw.clicks')"
    assert run(made) == [(1,)]
    assert run("FROM lochan_verify('lake')") == []
    for kept in [*project.folder.glob("logs/*"), *project.folder.glob("shop.sqlite*")]:
        assert kept.is_dir() or project.store.secret.encode() not in kept.read_bytes()


def check_rows(run):
    paid = 2 * 5050 - 100
    for table, column in [
        ("paid_orders", "amount"),
        ("daily_sales", "total"),
        ("country_totals", "total"),
        ("order_batches", "amount"),
    ]:
        assert run(f"SELECT sum({column}) FROM {table}") == [(paid,)], table
    assert run("FROM opening_day") == [(100,)]
    assert run("SELECT count(*), count(DISTINCT day) FROM click_log") == [(200, 2)]
    assert run(
        "SELECT count(*), min(order_id) FILTER (status = 'cancelled') FROM order_status"
    ) == [(200, 99)]
    assert run(
        "SELECT status, dbt_valid_to IS NULL FROM order_history WHERE order_id = 99 ORDER BY ALL"
    ) == [("cancelled", True), ("placed", False)]
    assert run(
        "SELECT table_name, partitioned_by FROM lochan_tables('lake')"
        " WHERE partitioned_by IS NOT NULL OR table_name LIKE '%dbt%'"
    ) == [("click_log", '"day"'), ("daily_sales", "country_name")]


def check_descriptions(run):
    assert run(
        "SELECT table_name, table_description, column_name, description"
        " FROM lochan_dictionary('lake') WHERE description <> '' ORDER BY ALL"
    ) == [
        ("daily_sales", "Sales for each day and country.", "total", "The sum of the day's orders."),
        ("order_status", None, "order_id", "The shop's own number."),
        ("orders", None, "amount", "In euros, with tax."),
        ("paid_orders", "Orders that weren't cancelled.", "amount", "What the customer paid."),
    ]
    assert run("SELECT table_name FROM lochan_search('lake', 'delivers')") == [("countries",)]


def check_lineage(run):
    def sources(table, columns="source", options=""):
        found = f"lochan_lineage('lake', '{table}', direction => 'upstream', steps => 1{options})"
        return run(f"SELECT DISTINCT {columns} FROM {found} ORDER BY ALL")

    (delta,), *tables = sources("daily_sales")
    assert delta.endswith("/delta/orders/")
    assert tables == [("main.countries",), ("main.paid_orders",), ("raw.orders",)]
    assert sources(
        "country_totals", "source, source_column, operation", ", column_name => 'total'"
    ) == [
        (delta, "amount", "create table as"),
        (delta, "amount", "insert"),
    ]
    assert ("raw.orders", "merge") in sources("order_status", "source, operation")
    assert sources("order_history") == [("main.order_status",)]
    assert (
        run(
            "FROM lochan_lineage('lake')"
            " WHERE source_kind = 'dropped' OR source || target LIKE '%dbt%'"
        )
        == []
    )


def test_a_project_for_the_delta_plugin_with_keys_in_its_profile(project):
    store = project.store
    secret = {"type": "s3", "key_id": store.key_id, "secret": store.secret, "url_style": "path"}
    secret |= {"endpoint": store.endpoint, "use_ssl": False}
    more = f"module: lochan\n          alias: delta\n      secrets: [{json.dumps(secret)}]"
    project.edit("profiles.yml", "module: lochan", more)
    project.edit("models/sources.yml", "plugin: lochan", "plugin: delta")
    project.edit("models/sources.yml", "storage_options:", "unused:")
    project.succeed("python", "add_a_day.py")
    first_day = f"as_of_datetime: '{datetime.now(UTC).isoformat()}'"
    project.edit(
        "models/sources.yml", "as_of_version: 0", f"{first_day}\n            materialization: table"
    )
    project.succeed("python", "add_a_day.py")
    project.succeed("dbt", "run", "--select", "click_log", "opening_day")
    run = project.connect()
    assert run("SELECT count(*), (FROM opening_day) FROM click_log") == [(200, 100)]
    assert run("SELECT kind FROM lochan_tables('lake', 'first_orders', schema => 'raw')") == [
        ("table",)
    ]


def test_a_source_that_cannot_be_read_is_named(project):
    done = project.call("dbt", "run", "--select", "paid_orders")
    assert done.returncode != 0
    assert "There is no Delta table at" in done.stdout
