"""The examples of the pages about streams work. tests/install follows the quick start."""

import json
import os
import re

from tests.support.user import User, examples
from tools.dev import loopback
from tools.dev.server import Server
from tools.dev.workspace import PROGRAM, ROOT


def test_the_settings_file(tmp_path):
    (config := tmp_path / "lochan.toml").write_text(examples("docs/serve.md", "toml")[0])
    with Server([tmp_path / "lake"], tmp_path / "state", config=config) as server:
        server.send("users", {"id": 1, "version": 2}, {"id": 1, "version": 1})
        assert server.sql("SELECT version FROM users_latest") == [(2,)]


def test_each_setting_and_each_column_is_described(tmp_path):
    def named_on(page):
        return set(re.findall(r"`([\w.]+)`", (ROOT / "docs" / page).read_text()))

    (tmp_path / "wrong.toml").write_text("nothing = 1")
    refusal = User(tmp_path, os.environ).attempt(PROGRAM, "serve", "l", "--config", "wrong.toml")
    settings = set(refusal.stderr.partition("These are: ")[2].strip().split(", "))
    assert settings - named_on("serve.md") == set()
    with Server([tmp_path / "lake"], tmp_path / "state") as server:
        columns = server.sql("SELECT column_name FROM duckdb_columns WHERE schema_name = 'otel'")
        status = server.sql("DESCRIBE FROM lochan_cluster_status('lake')")
    assert {name for name, *_ in status} - named_on("cluster.md") == set()
    assert {name for (name,) in columns} - named_on("streams.md") == set()


def test_the_cluster_on_one_machine(tmp_path):
    user = User(tmp_path, os.environ | {"no_proxy": "*"})
    user.add_to_path(PROGRAM.parent)
    script = examples("docs/cluster.md", "sh")[0]
    for port in ("4317", "4318"):
        script = script.replace(f":{port}", f":{loopback.free_port()}")
    printed = user.run("bash", "-ec", f"trap 'kill $(jobs -p) || true' EXIT\n{script}")
    assert printed.count("running") == 3
    assert re.search(r'"page": ?"/tea"', printed)


def test_the_job_for_cron_loads_a_file_once(tmp_path):
    user = User(tmp_path, dict(os.environ))
    user.add_to_path(PROGRAM.parent)
    records = [{"timeUnixNano": "1700000000000000000", "body": {"stringValue": "it's up"}}] * 2
    line = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})
    (spool := tmp_path / "spool").mkdir()
    for _ in ("loaded", "found again after an interruption"):
        for name in ("logs.json", "logs-2023-11-14T22-13-20.000.json"):
            (spool / name).write_text(f"{line}\n{line}\n")
        user.follow("docs/collector.md")
        assert [file.name for file in spool.iterdir()] == ["logs.json"]
    sql = "SELECT count(*) AS n, year(timestamp) AS y, body FROM logs GROUP BY ALL"
    assert user.run("lochan", "sql", "mylake", "-fcsv", sql) == "n,y,body\n4,2023,it's up\n"
