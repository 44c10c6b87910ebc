"""A table's preview, columns, files and indexes, and the dictionary."""

import csv
import io

import openpyxl
from playwright.sync_api import expect

from tests.support.page import (
    EXACT,
    HOSTILE,
    ORDERS,
    address,
    downloaded,
    fact,
    grid_row,
    row_with,
)


def test_preview_now_and_before_a_rename(page, visit):
    visit(address("table", **ORDERS, sort="id"))
    expect(grid_row(page, 0)).to_have_text(["20", "tea", "200", "2024-12-22", "NULL"])
    expect(page.locator(".about")).to_contain_text("41 rows")
    page.get_by_label("Snapshot", exact=True).select_option(label="Another id, or a tag…")
    page.get_by_label("Its id or tag").fill("opening")
    page.keyboard.press("Enter")
    expect(page.locator(".about")).to_contain_text("60 rows")
    for _ in range(2):
        page.get_by_role("columnheader", name="amount").click()
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
    expect(grid_row(page, 0)).to_have_text(["59", "NULL", "590", "2025-01-30"])
    page.reload()
    expect(grid_row(page, 0)).to_have_text(["59", "NULL", "590", "2025-01-30"])
    expect(page.get_by_role("button", name="Describe")).to_have_count(0)
    for _ in range(3):
        page.go_back()
    expect(grid_row(page, 0)).to_have_text(["20", "tea", "200", "2024-12-22", "NULL"])


def test_the_count_has_hot_rows(page, visit, server):
    server.send("clicks", {"n": 1}, {"n": 2})
    visit(address("table", name="clicks"))
    expect(page.locator(".about")).to_contain_text("2 rows")


def test_values_show_exactly(page, visit):
    page.set_viewport_size({"width": 2600, "height": 800})
    visit(address("table", name="exact"))
    expect(grid_row(page, 0)).to_have_text(list(EXACT.values()))
    page.get_by_role("link", name="Columns").click()
    for i, text in enumerate(EXACT.values()):
        expect(row_with(page, f"c{i}").locator(".distribution")).to_contain_text(text)


def test_text_stays_text_in_every_view(page, visit, server):
    hostile = {"schema": HOSTILE, "name": HOSTILE}
    for path, place in [
        (address("table", **hostile), ".ag-cell .value"),
        (address("table", **hostile, sort=HOSTILE), ".heading b"),
        (address("table", **hostile, tab="columns"), ".share"),
        (address("table", **hostile, tab="files"), ".description"),
        (address("table", **hostile, tab="indexes"), ".chip"),
        (address("table", **hostile, tab="history"), ".timeline small"),
        (address("table", **hostile, tab="lineage", columns=1), ".box button"),
        (address("table", schema=HOSTILE, name="..", tab="history"), ".ag-cell .value"),
        (address("logs", **hostile, q=HOSTILE), "mark"),
        (address("dictionary", q="onerror"), ".ag-cell .value"),
        (address("access"), ".list b"),
    ]:
        visit(path)
        expect(page.locator(f"main {place}").filter(has_text=HOSTILE).first).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("treeitem", name="..", exact=True).click()
    page.get_by_role("link", name="Query").click()
    page.get_by_role("button", name="Run").click()
    expect(grid_row(page, 0).first).to_have_text(HOSTILE)


def test_columns_and_their_distributions(page, visit):
    visit(address("table", **ORDERS, tab="columns"))
    expect(row_with(page, "id")).to_contain_text("BIGINT NOT NULL")
    expect(row_with(page, "amount")).to_contain_text("The price pence")
    expect(row_with(page, "amount").locator(".range span")).to_have_text(["5", "580"])
    bars = row_with(page, "amount").locator(".histogram span").all()
    assert sum(int(bar.get_attribute("title").split()[0]) for bar in bars) == 41
    expect(row_with(page, "item").locator(".share")).to_have_text(["tea49%", "milk24%", "rum2%"])
    expect(row_with(page, "item")).to_contain_text("3 distinct24% null")
    expect(row_with(page, "note")).to_contain_text("0 distinct100% null")


def test_distributions_of_extremes(page, visit, server):
    server.sql("""CREATE TABLE odd AS SELECT unnest([1.7e308, -1.7e308, 'nan', '-inf']) AS real,
        unnest(['infinity'::DATE, '0001-01-01']) AS day, {'a': [1]} AS nested, 'a'::BLOB AS v,
        7::VARIANT AS anything, true AS n""")
    visit(address("table", name="odd", tab="columns"))
    expect(page.locator(".distribution").get_by_text("distinct")).to_have_count(6)
    expect(row_with(page, "real").locator(".range")).to_have_text(
        ["-1.7e+3081.7e+308", "In no bar: -inf, nan"]
    )


def test_a_writer_documents_and_keeps_what_another_wrote(page, sign_in, server):
    sign_in(address("table", **ORDERS, tab="columns"), "write:sales", "read")
    page.get_by_role("button", name="Describe item").click()
    page.get_by_label("Description").fill(HOSTILE)
    page.get_by_role("button", name="Save").click()
    expect(row_with(page, "item")).to_contain_text(HOSTILE)

    page.get_by_role("button", name="Describe", exact=True).first.click()
    server.sql("CALL lochan_document('lake', 'orders', schema => 'sales', owner => 'Edsger')")
    page.get_by_label("Tags").fill("silver, two words")
    page.keyboard.press("Enter")
    expect(page.locator(".about .chip")).to_have_text(["silver", "two words"])
    expect(page.locator(".about")).to_contain_text("owned by Edsger")
    assert server.sql("SELECT author FROM lochan_log('lake', last => 1)") == [("ada",)]

    page.get_by_role("treeitem", name="totals").click()
    page.get_by_role("link", name="Columns").click()
    expect(page.locator(".histogram")).to_be_visible()
    expect(page.get_by_role("button", name="Describe")).to_have_count(0)


def test_a_failed_edit_keeps_what_was_typed(page, visit, server):
    visit(address("table", name="totals"))
    page.get_by_role("button", name="Describe").click()
    page.get_by_label("Owner").fill("Ada")
    server.sql("CALL set_option('require_commit_message', true)")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Owner")).to_have_value("Ada")
    page.get_by_label("Message").fill("Name the owner")
    page.keyboard.press("Enter")
    expect(page.locator(".about")).to_contain_text("owned by Ada")


def test_files_partitions_and_advice(page, visit):
    visit(address("table", **ORDERS, tab="files"))
    expect(fact(page, "Deleted rows")).to_have_text("21")
    expect(grid_row(page, 0).nth(3)).to_have_text("20")
    page.get_by_role("button", name="By partition").click()
    expect(grid_row(page, 1)).to_contain_text(["""year("day") = '2025'""", "1", "30"])
    expect(page.get_by_role("status")).to_contain_text("35% of the stored rows are deleted")
    page.get_by_role("link", name="Open a dry run").click()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("columnheader", name="files_processed")).to_be_visible()


def test_a_tenant_is_told_why_it_sees_no_files(page, sign_in, server):
    server.sql("CREATE TABLE shared AS SELECT unnest(['acme', 'other']) AS _tenant")
    sign_in(address("table", name="shared"), "read:main@acme")
    expect(page.locator(".ag-cell .value")).to_have_text(["acme"])
    page.get_by_role("link", name="Files").click()
    expect(page.get_by_text("Your roles do not reach this")).to_be_visible()


def test_indexes(page, visit):
    visit(address("table", **ORDERS, tab="indexes"))
    expect(row_with(page, "item").get_by_role("cell")).to_contain_text(["text", "100%", "2 of 2"])
    visit(address("table", name="totals", tab="indexes"))
    expect(page.get_by_text("It has no search index")).to_be_visible()


def test_the_dictionary_and_its_downloads(page, visit, server):
    visit(address("dictionary"))
    page.get_by_label("Filter the columns").press_sequentially("gold PENCE")
    expect(page.locator(".status-bar")).to_have_text("1 column")
    expect(grid_row(page, 0)).to_contain_text(["sales", "orders", "amount", "The price", "pence"])
    page.get_by_label("Filter the columns").fill("")
    expected = server.sql("SELECT table_name, column_name FROM lochan_dictionary('lake')")
    expect(page.locator(".status-bar")).to_have_text(f"{len(expected)} columns")

    sheet = openpyxl.load_workbook(io.BytesIO(downloaded(page, "xlsx"))).active
    assert [(row[1], row[6]) for row in sheet.values][1:] == expected
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    rows = csv.DictReader(io.StringIO(downloaded(page, "CSV").decode("utf-8-sig")))
    assert [(row["table_name"], row["column_name"]) for row in rows] == [
        tuple(f"'{name}" if name == HOSTILE else name for name in names) for names in expected
    ]
