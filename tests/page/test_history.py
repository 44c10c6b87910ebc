"""The timeline, diffs, restores and lineage."""

from playwright.sync_api import expect

from tests.support.page import ORDERS, address, grid_row, row_with


def test_the_diff_of_one_commit(page, visit):
    visit(address("table", **ORDERS, tab="history"))
    commit = page.get_by_role("link", name="Correct the till")
    expect(commit).to_contain_text("Ada")
    expect(commit.locator(".chip")).to_have_text("corrected")
    commit.click()
    expect(page.locator(".tally")).to_have_text(["1 added", "20 removed", "1 changed"])
    expect(row_with(page, "column added")).to_contain_text("noteVARCHAR")
    expect(grid_row(page, 0)).to_have_text(["added", "100", "rum", "5", "2025-06-01", "NULL"])
    expect(grid_row(page, 1).locator("del, ins")).to_have_text(["590", "7"])


def test_the_diff_between_any_two(page, visit):
    visit(address("table", **ORDERS, tab="history", to="corrected"))
    expect(page.locator(".tally")).to_have_text(["1 added", "20 removed", "1 changed"])
    page.get_by_role("link", name="Correct the till").click()
    page.get_by_label("Compared with").select_option("3")
    expect(page.locator(".tally")).to_have_text(["41 added", "0 removed", "0 changed"])
    expect(row_with(page, "table renamed")).to_contain_text("soldorders")
    page.get_by_role("link", name="inserted into sales.sold").click()
    expect(page.locator(".tally")).to_have_text(["60 added", "0 removed", "0 changed"])


def test_a_table_whose_columns_have_the_diff_s_own_names(page, visit, server):
    server.sql("CREATE TABLE t AS SELECT 'x' AS change, 1 AS previous; UPDATE t SET previous = 2")
    visit(address("table", name="t", tab="history"))
    expect(grid_row(page, 0)).to_have_text(["changed", "x", "1 2"])


def test_the_lake_s_diff_leads_to_a_table_s(page, visit):
    visit(address("history", **{"from": "opening", "to": "corrected"}))
    page.get_by_role("cell").get_by_role("link", name="sales.orders").click()
    expect(page.locator(".tally")).to_have_text(["1 added", "20 removed", "1 changed"])


def test_the_lake_s_diff_leads_to_a_table_that_was_renamed_since(page, visit):
    visit(address("history", to="opening"))
    page.get_by_role("cell").get_by_role("link", name="sales.sold").click()
    expect(page.locator(".tally.added")).to_have_text("60 added")


def test_restore_waits_for_a_confirmation(page, visit, server):
    count = "SELECT count(*) FROM sales.orders"
    visit(address("table", **ORDERS, tab="history", to="opening"))
    page.get_by_role("button", name="Restore…").click()
    page.keyboard.press("Escape")
    assert server.sql(count) == [(41,)]
    page.get_by_role("button", name="Restore…").click()
    page.get_by_label("Message").fill("Undo it")
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_role("list", name="Snapshots").locator("b").first).to_have_text("Undo it")
    assert server.sql(count) == [(60,)]


def test_restore_brings_back_the_table_that_is_shown(page, visit, server):
    server.sql("""CREATE TABLE t AS SELECT 'old' AS v; CREATE TABLE new AS SELECT 'new' AS v;
        BEGIN; ALTER TABLE t RENAME TO old; ALTER TABLE new RENAME TO t; COMMIT; DELETE FROM t""")
    visit(address("table", name="t", tab="history"))
    page.get_by_role("link", name="created table main.new").click()
    expect(grid_row(page, 0)).to_have_text(["added", "new"])
    page.get_by_role("button", name="Restore…").click()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_role("link", name="Restored snapshot")).to_be_visible()
    assert server.sql("FROM t UNION ALL FROM old") == [("new",), ("old",)]


def test_a_restore_keeps_its_snapshot_while_others_commit(page, visit, server):
    visit(address("table", name="totals", tab="history"))
    page.get_by_role("button", name="Restore…").click()
    server.sql("DELETE FROM totals")
    page.get_by_label("Refresh").dispatch_event("click")
    expect(page.locator(".tally.removed")).to_have_text("4 removed")
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_role("link", name="Restored snapshot")).to_be_visible()
    assert server.sql("SELECT count(*) FROM totals") == [(4,)]


def test_what_was_renamed_or_never_was(page, visit, server):
    server.sql("ALTER VIEW best RENAME TO top; DROP TABLE sales.orders")
    visit(address("table", **ORDERS, version="opening", sort="id"))
    expect(grid_row(page, 0).first).to_have_text("0")
    visit(address("table", **ORDERS, tab="history"))
    expect(page.locator(".tally.removed")).to_have_text("41 removed")
    for path, says in {
        address("table", name="top", tab="history"): "A view keeps no rows",
        address("table", name="top", version="opening"): "That snapshot does not have it",
        address("history", to="nope"): "There is no such snapshot",
    }.items():
        visit(path)
        expect(page.get_by_text(says)).to_be_visible()
        expect(page.get_by_role("button", name="Restore…")).to_have_count(0)


def test_a_dropped_table_comes_back(page, visit, server):
    server.sql("DROP TABLE exact")
    visit(address("table", name="exact"))
    page.get_by_role("link", name="history", exact=True).click()
    page.get_by_role("link", name="created table main.exact").click()
    page.get_by_role("button", name="Restore…").click()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_role("treeitem", name="exact")).to_be_visible()


def test_the_whole_lake_is_restored_only_once_its_snapshot_is_typed(page, visit):
    visit(address("history", to=4))
    page.get_by_role("button", name="Restore…").click()
    page.get_by_label("Type 4 to confirm").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").locator("input:invalid")).to_be_visible()
    page.get_by_label("Type 4 to confirm").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("treeitem", name="sold")).to_be_visible()
    expect(page.get_by_role("treeitem", name="totals")).to_have_count(0)


def test_a_writer_is_offered_no_restore(page, sign_in):
    sign_in(address("table", **ORDERS, tab="history"), "write")
    expect(page.get_by_role("link", name="See its rows")).to_be_visible()
    expect(page.get_by_role("button", name="Restore…")).to_have_count(0)


def test_lineage_down_to_columns(page, visit, server):
    server.sql("CALL lochan_declare_lineage('lake', 'orders', 'the tills', schema => 'sales')")
    visit(address("lineage"))
    expect(page.locator(".react-flow__edge")).to_have_count(4)
    page.locator(".box").get_by_role("link", name="totals").click()
    expect(page.locator(".box.centre")).to_contain_text("totals")
    expect(page.locator(".box.outside")).to_contain_text("the tills")
    page.get_by_role("button", name="Columns").click()
    page.get_by_role("button", name="total", exact=True).click()
    page.reload()
    expect(page.locator(".react-flow__edge.traced")).to_have_count(2)
    assert set(page.locator(".box .traced").all_inner_texts()) == {"amount", "total", "most"}
    page.get_by_label("Direction").select_option("downstream")
    expect(page.locator(".box header a")).to_have_text(["totals", "best"])

    box = page.locator(".box.centre small")
    before = box.bounding_box()
    box.hover()
    page.mouse.down()
    page.mouse.move(before["x"], before["y"] + 200, steps=5)
    page.mouse.up()
    assert box.bounding_box()["y"] > before["y"] + 100
