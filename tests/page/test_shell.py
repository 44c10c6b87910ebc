"""The tree, signing in, themes, and the states that every view shares."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.page import HOSTILE, ORDERS, address, fact, grid_row, lochan, tree_items


def test_the_overview_and_the_tree(page, visit):
    visit("/")
    expect(fact(page, "Tables")).to_have_text("8")  # With those of OpenTelemetry.
    expect(fact(page, "Views")).to_have_text("1")
    expect(tree_items(page)).to_have_text(
        [
            *(HOSTILE, "..", HOSTILE, "main", "best", "exact", "totals"),
            *("otel", "logs", "metrics", "traces", "sales", "orders", "unused"),
        ]
    )
    page.get_by_role("treeitem", name="otel").click()
    expect(page.get_by_role("treeitem", name="traces")).to_have_count(0)


@pytest.mark.parametrize(
    ("field", "words", "found"),
    [
        ("Name", "TOT", ["main", "totals"]),
        ("Description", "bought what", ["sales", "orders"]),
        ("Owner", "grace", ["sales", "orders"]),
        ("Tag", "gold", ["sales", "orders"]),
        ("Column", "pence", ["sales", "orders", "amount"]),
        ("All", "total", ["main", "totals", "total"]),
        ("Owner", "gold", []),
    ],
)
def test_search(page, visit, field, words, found):
    visit("/ui/")
    page.get_by_label("Where to look").select_option(label=field)
    page.get_by_label("Find a table").fill(words)
    expect(tree_items(page)).to_have_text(found)
    expect(page.get_by_text("Nothing matches")).to_have_count(0 if found else 1)


def test_by_keyboard_from_the_search_to_a_value(page, visit):
    visit("/ui/")
    page.get_by_role("tree").wait_for()
    page.keyboard.type("/totals")
    expect(tree_items(page)).to_have_text(["main", "totals"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_role("columnheader", name="item").wait_for()
    for _ in range(20):
        if not page.locator(".ag-header-cell[col-id='0']:focus").count():
            page.keyboard.press("ArrowRight" if page.locator(".grid :focus").count() else "Tab")
    # Any row may be first before the sorting, so only the arrow shows that its result has come.
    for heading, first in ("item ↑", ["milk", "4000"]), ("item ↓", ["tea", "7700"]):
        page.keyboard.press("Enter")
        expect(page.locator(".ag-header-cell:focus b")).to_have_text(heading)
        expect(grid_row(page, 0)).to_have_text(first)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").locator("pre")).to_have_text("tea")
    page.keyboard.press("Escape")
    expect(page.locator(".ag-cell:focus")).to_have_text("tea")
    page.keyboard.press("Tab")
    expect(page.locator(".ag-cell:focus")).to_have_count(0)


def test_a_tree_of_many_tables_draws_those_in_sight(page, visit, server):
    server.sql(f"BEGIN; {''.join(f'CREATE TABLE unused.t{n:04}(a INT);' for n in range(2000))} END")
    visit("/ui/")
    page.get_by_role("treeitem", name="t0000").wait_for()
    assert page.get_by_role("treeitem").count() < 100
    page.get_by_role("tree").press("End")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("unused.t1999")
    expect(page.get_by_text("It has no rows")).to_be_visible()


def test_themes_follow_the_system_until_one_is_chosen(page, visit):
    light, dark = "rgb(255, 255, 255)", "rgb(22, 25, 29)"
    visit("/ui/")
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def revoke(page, shop, name):
    """The page may have found out before it is refreshed."""
    lochan("token", "revoke", shop, name)
    page.get_by_label("Refresh").evaluate_all("all => all.forEach((one) => one.click())")


def test_a_token_is_asked_for_and_ends(page, visit, shop, sign_in):
    sign_in(address("table", **ORDERS), "read:sales")
    expect(page.get_by_text("What was bought")).to_be_visible()
    expect(tree_items(page)).to_have_text(["main", "sales", "orders"])
    assert page.evaluate("localStorage.length") == 0
    revoke(page, shop, "ada")
    # Each part of the page may say so first, and a list waits until only one does.
    expect(page.get_by_role("alert")).to_have_text(["The token was revoked"])
    expect(page.get_by_text("What was bought")).to_have_count(0)


@pytest.mark.parametrize("is_revoked", [False, True])
def test_the_next_user_sees_nothing_of_the_last(page, sign_in, shop, is_revoked):
    sign_in("/ui/sql", "admin")
    page.get_by_role("textbox", name="SQL").fill("SELECT 'sec' || 'ret'")
    page.keyboard.press("Control+Enter")
    expect(grid_row(page, 0)).to_have_text(["secret"])
    if is_revoked:
        revoke(page, shop, "ada")
    else:
        page.get_by_label("Sign out").click()
    page.get_by_label("Token").fill(lochan("token", "create", shop, "bo", "--role=read:sales"))
    page.keyboard.press("Enter")
    expect(tree_items(page)).to_have_text(["main", "sales", "orders"])
    expect(page.get_by_text("Results appear here")).to_be_visible()
    expect(page.get_by_role("textbox", name="SQL")).not_to_contain_text("sec")
    assert page.url.endswith("/ui/sql")


def test_a_token_that_only_ingests_is_told_so(page, visit, shop):
    token = lochan("token", "create", shop, "sender", "--role=ingest")
    visit("/ui/")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text(["This token may only ingest"])


def test_a_link_from_another_site_opens(page, server):
    page.set_content(f'<a href="http://{server.http}{address("table", **ORDERS)}">there</a>')
    page.get_by_text("there").click()
    expect(page.get_by_text("What was bought")).to_be_visible()


def test_loading_and_a_server_that_has_gone(page, visit, server):
    held = []
    page.route("**/v1/sql*", lambda route: held.append(route))
    visit("/ui/")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.unroute_all()
    expect(fact(page, "Views")).to_have_text("1")
    server.kill()
    page.get_by_label("Refresh").click()
    expect(page.get_by_role("alert").first).to_contain_text("The server did not answer")


def test_an_address_that_leads_nowhere(page, visit):
    visit("/ui/nothing/here")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    visit(address("table", **ORDERS, version="1); DROP TABLE totals; --"))
    expect(page.get_by_role("alert")).to_contain_text("1); DROP TABLE totals; --")
    expect(page.get_by_role("treeitem", name="totals")).to_be_visible()


def test_lochan_ui_opens_by_its_link_alone(page, ui, shop):
    program = ui(shop)
    page.goto(f"http://{program.http}/ui/")
    expect(page.get_by_text("Open the link that")).to_be_visible()
    page.goto(program.link)
    expect(fact(page, "Tables")).to_have_text("5")
    expect(page).to_have_url(re.compile("/ui/$"))
    second = page.context.new_page()
    second.goto(f"http://{program.http}{address('table', **ORDERS)}")
    expect(second.get_by_role("button", name="Describe")).to_be_visible()


def test_an_empty_lake(page, ui, tmp_path):
    lochan("sql", tmp_path / "bare", "CREATE SCHEMA s")
    page.goto(ui(tmp_path / "bare").link)
    for view, says in {
        "Overview": "There are no tables yet",
        "Logs": "Choose a table to search",
        "History": "No table or view differs",
        "Lineage": "No lineage is recorded",
        "Dictionary": "There are no columns yet",
        "Access": "There are none",
        "Connection": "There are no streams",
    }.items():
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.get_by_text(says)).to_be_visible()
