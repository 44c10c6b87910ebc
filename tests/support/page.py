"""A small lake for the web page, and ways to read what it shows."""

import re
import subprocess
from urllib.parse import urlencode

from tools.dev.workspace import PROGRAM

# As markup it would raise an alert, and as SQL or a path it would be something else.
HOSTILE = """=<img src=x onerror=alert(1)>'"; DROP TABLE x; -- ../&#?%2F é😀"""
AS_NAME = '"' + HOSTILE.replace('"', '""') + '"'
AS_TEXT = "'" + HOSTILE.replace("'", "''") + "'"

EXACT = {
    "BIGINT": "-9223372036854775807",
    "UBIGINT": "18446744073709551615",
    "HUGEINT": "170141183460469231731687303715884105727",
    "DECIMAL(38,18)": "12345678901234567890.123456789012345670",
    "DOUBLE": "0.30000000000000004",
    "TIMESTAMP_NS": "2025-01-31 09:00:00.123456789",
    "TIMESTAMPTZ": "1969-12-31 23:59:59.000001+00",
    "DATE": "infinity",
    "BIGINT[]": "[9007199254740993, NULL]",
}

SHOP = f"""
    CREATE SCHEMA sales;
    CREATE SCHEMA unused;
    CREATE TABLE sales.sold (id BIGINT NOT NULL, item VARCHAR, amount INT, day DATE)
        PARTITIONED BY (year(day));
    INSERT INTO sales.sold SELECT range, ['tea', 'tea', 'milk', NULL][range % 4 + 1], range * 10,
        DATE '2024-12-02' + range::INT FROM range(60);
    CALL lochan_create_tag('lake', 'opening');
    ALTER TABLE sales.sold RENAME TO orders;
    BEGIN;
    CALL set_commit_message('Ada', 'Correct the till');
    UPDATE sales.orders SET amount = 7 WHERE id = 59;
    DELETE FROM sales.orders WHERE id < 20;
    INSERT INTO sales.orders VALUES (100, 'rum', 5, '2025-06-01');
    ALTER TABLE sales.orders ADD COLUMN note VARCHAR;
    COMMIT;
    CALL lochan_create_tag('lake', 'corrected');
    CALL lochan_document('lake', 'orders', schema => 'sales', description => 'What was bought',
        owner => 'Grace', tags => ['gold']);
    CALL lochan_document('lake', 'orders', schema => 'sales', column_name => 'amount',
        description => 'The price', units => 'pence');
    CALL lochan_create_index('lake', 'orders', 'item', schema => 'sales');
    CREATE TABLE totals AS SELECT item, sum(amount) AS total FROM sales.orders GROUP BY item;
    CREATE VIEW best AS SELECT max(total) AS most FROM totals;
    CREATE TABLE exact AS SELECT
        {", ".join(f"'{text}'::{kind} AS c{i}" for i, (kind, text) in enumerate(EXACT.items()))};
    BEGIN;
    CALL set_commit_message({AS_TEXT}, {AS_TEXT});
    CREATE SCHEMA {AS_NAME};
    CREATE TABLE {AS_NAME}.{AS_NAME} AS SELECT {AS_TEXT} AS {AS_NAME}, now() AS __proto__;
    COMMIT;
    CALL lochan_document('lake', {AS_TEXT}, schema => {AS_TEXT}, description => {AS_TEXT},
        owner => {AS_TEXT}, tags => [{AS_TEXT}]);
    CREATE TABLE {AS_NAME}.".." AS FROM {AS_NAME}.{AS_NAME};
"""
ORDERS = {"schema": "sales", "name": "orders"}


def lochan(*arguments):
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def address(view, **parameters):
    return f"/ui/{view}?{urlencode(parameters)}"


def grid_row(page, index):
    """Its cells that are in sight, without the row's number."""
    return page.locator(f".ag-row[row-index='{index}'] .ag-cell:not([col-id='row'])")


def tree_items(page):
    return page.get_by_role("treeitem").locator("> span")


def row_with(page, text):
    return page.get_by_role("row").filter(has=page.get_by_text(text, exact=True))


def fact(page, name):
    term = page.locator("dt").filter(has_text=re.compile(f"^{name}$"))
    return term.locator("+ dd")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()
