"""Access and Connection."""

from playwright.sync_api import expect

from tests.support.page import fact, row_with
from tools.dev.cluster import Cluster


def test_an_admin_makes_and_revokes_a_token(page, sign_in, server):
    sign_in("/ui/access", "admin")
    expect(fact(page, "Name")).to_have_text("ada")
    page.get_by_role("button", name="New token").click()
    page.get_by_label("Name").fill("bo")
    page.get_by_role("textbox", name="Roles").fill("fly")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("fly")
    page.get_by_role("textbox", name="Roles").fill('read:sales, write:"a b"')
    page.get_by_label("Expires").fill("90 days")
    page.keyboard.press("Enter")
    server.token = page.get_by_role("dialog").locator("pre").inner_text()
    assert server.sql("SELECT count(*) FROM sales.orders") == [(41,)]
    page.get_by_role("button", name="Done").click()
    expect(row_with(page, "bo").locator(".chip")).to_have_text(["read:sales", 'write:"a b"'])
    assert server.token not in page.content()

    page.get_by_role("button", name="Revoke bo").click()
    page.get_by_role("button", name="Revoke", exact=True).click()
    expect(row_with(page, "bo")).to_contain_text("revoked")
    assert server.request("/v1/sql", "SELECT 1").status == 401


def test_a_reader_of_one_schema(page, sign_in, shop):
    sign_in("/ui/access", "read:sales")
    expect(fact(page, "Roles")).to_have_text("read:sales")
    expect(page.get_by_text("Only an admin")).to_be_visible()
    expect(row_with(page, "sales").locator("code")).to_have_text(f"{shop}/data/sales/")
    expect(row_with(page, "otel")).to_have_count(0)
    page.get_by_role("link", name="Connection").click()
    expect(page.get_by_text("There are no streams")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_lake_without_tokens_says_how_to_make_the_first(page, visit):
    visit("/ui/access")
    expect(page.get_by_role("status")).to_contain_text("Make the first with lochan token create")
    expect(page.get_by_role("button", name="New token")).to_have_count(0)


def test_the_catalog_the_storage_and_watermarks(page, visit, server, shop):
    server.send("clicks", {"n": 1}, {"n": 2})
    visit("/ui/connection")
    expect(fact(page, "Database")).to_have_text(f"sqlite:{shop}/catalog.sqlite")
    expect(fact(page, "Data path")).to_have_text(f"{shop}/data/")
    expect(row_with(page, server.node)).to_contain_text(f"{server.http}runningAlone")
    expect(row_with(page, "main.clicks").locator(".number")).to_have_text(["2", "2"])
    server.send("clicks", {"n": 3})
    expect(row_with(page, "main.clicks").locator(".number")).to_have_text(["3", "3"])


def test_a_cluster_s_nodes(page, shop, tmp_path):
    with Cluster([shop], tmp_path) as cluster:
        one, other, _ = cluster.start("abc")
        page.goto(f"http://{one.http}/ui/connection")
        expect(row_with(page, other.node)).to_contain_text("2 copies")
        expect(page.locator(".state.good")).to_have_count(3)
        other.kill()
        expect(row_with(page, other.node).locator(".state.good")).to_have_count(0)
