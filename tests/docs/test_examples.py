"""The examples in the manual run, and give what their page says."""

import re

import pytest

from tests.support.text_rows import fetch
from tools.dev import hosts
from tools.dev.workspace import ROOT

EXAMPLE = re.compile(r"^```sql\n(.*?)^```", re.DOTALL | re.MULTILINE)
STATEMENT = re.compile(r"(.*?);\n((?:-- gives: .*?\n)*)", re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "sql.md",
        "upkeep.md",
        "adding-files.md",
        "types.md",
        "safety.md",
        "durability.md",
        "lineage.md",
        "search.md",
        "events.md",
        "delta.md",
        "iceberg.md",
    ],
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    connection = hosts.connect_lochan()
    script = "".join(EXAMPLE.findall((ROOT / "docs" / page).read_text()))
    checked = 0
    for sql, gives in STATEMENT.findall(script):
        rows = [", ".join(map(str, row)) for row in fetch(connection, sql)]
        if gives:
            assert rows == re.findall(r"-- gives: (.*)", gives), sql
            checked += len(rows)
    assert checked == script.count("-- gives:") > 0
