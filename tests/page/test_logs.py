"""Log search."""

import time

from playwright.sync_api import expect

from tests.support.page import address, fact
from tools.dev.server import Server

LOGS = {"name": "app_logs"}


def send(server, *messages, ago=0):
    rows = [{"ts": time.time() - ago, "level": "WARN", "message": text} for text in messages]
    server.send("app_logs", *rows)


def lines(page):
    return page.get_by_role("log").locator("summary .text")


def test_matches_are_marked_counted_and_narrowed(page, visit, server):
    send(server, "Timeout of a.b", "all well", ago=10 * 3600)
    send(server, "no aXb, timeout <b>timeout</b>", ago=60)
    send(server, "timeout long ago", ago=3 * 86400)
    visit(address("logs", **LOGS))
    expect(lines(page)).to_have_count(3)
    page.get_by_label("Text to find").fill("timeout")
    page.keyboard.press("Enter")
    expect(lines(page)).to_have_text(["no aXb, timeout <b>timeout</b>", "Timeout of a.b"])
    expect(page.locator("mark")).to_have_text(["timeout", "timeout", "Timeout"])
    lines(page).first.click()
    expect(fact(page, "level")).to_have_text("WARN")

    bars = page.get_by_label("Matches over time").locator("[aria-label=rect] rect")
    expect(bars).to_have_count(2)
    bars.first.hover()
    expect(page.get_by_text("1 match from")).to_be_visible()
    bars.first.click()
    expect(lines(page)).to_have_text(["Timeout of a.b"])
    page.get_by_label("Range").select_option("all")
    expect(bars).to_have_count(3)
    page.get_by_role("button", name="Match case").click()
    expect(lines(page)).to_have_count(2)

    visit(address("logs", **LOGS, q="a.b"))
    expect(page.locator("mark")).to_have_text(["a.b"])
    page.get_by_role("button", name="Regex").click()
    expect(page.locator("mark")).to_have_text(["aXb", "a.b"])
    page.get_by_label("Text to find").fill("(")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("missing )")


def test_it_says_when_it_shows_only_the_newest(page, visit, server):
    server.sql("""CREATE TABLE old AS SELECT DATE '1950-01-01' + range::INT AS day,
        'line ' || range AS body FROM range(1234)""")
    visit(address("logs", name="old"))
    page.get_by_role("button", name="Search all time").click()
    expect(page.locator(".status-bar")).to_contain_text("The newest 200 of 1,234 matches")
    expect(lines(page).first).to_have_text("line 1233")
    page.get_by_role("button", name="Show more").click()
    expect(lines(page)).to_have_count(1000)


def test_a_table_without_times(page, visit):
    visit(address("logs", name="totals", q="m"))
    expect(page.locator(".status-bar")).to_have_text("2 matches")
    expect(page.get_by_role("button", name="Live tail")).to_have_count(0)


def test_the_tail_brings_new_and_late_rows(page, visit, server):
    send(server, "first")
    visit(address("logs", **LOGS))
    page.get_by_role("button", name="Live tail").click()
    lines(page).first.click()
    send(server, "second")
    send(server, "late", ago=600)
    expect(lines(page)).to_have_text(["second", "first", "late"])
    expect(fact(page, "message")).to_have_text("first")


def test_the_tail_follows_changes_of_columns(page, visit, server):
    server.sql(
        """CREATE TABLE app AS SELECT DATE '1990-01-01' AS born, now() AS time,
        'ada' AS line, 'hi' AS message"""
    )
    visit(address("logs", name="app", live=1))
    expect(lines(page)).to_have_text(["hi"])
    server.sql("""ALTER TABLE app DROP born; ALTER TABLE app ADD host TEXT;
        INSERT INTO app VALUES (now(), 'bo', NULL, 'web')""")
    expect(lines(page).first).to_contain_text("line=bo host=web")
    lines(page).first.click()
    expect(page.locator("dt")).to_have_text(["time", "line", "host"])
    expect(fact(page, "host")).to_have_text("web")


def test_an_answer_without_a_node_s_rows_is_marked(page, ui, shop, tmp_path):
    with Server([shop], tmp_path / "state") as server:
        send(server, "drained")
        assert server.stop() == 0
    with Server([shop], tmp_path / "state", drain_window="1h") as server:
        send(server, "hot")
        program = ui(shop)
        page.goto(program.link)
        page.goto(f"http://{program.http}{address('logs', **LOGS, live=1)}")
        expect(lines(page)).to_have_text(["hot", "drained"])
        expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text(["This answer is incomplete"])
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(lines(page)).to_have_text(["drained"])
    page.get_by_role("treeitem", name="app_logs").click()
    expect(page.get_by_role("alert")).to_contain_text([server.node])
    expect(page.get_by_role("alert")).to_have_count(1)
    page.get_by_role("link", name="Columns").click()
    expect(page.locator(".distribution").first).to_contain_text("Incomplete")

    page.get_by_role("link", name="SQL", exact=True).click()
    page.get_by_role("textbox", name="SQL").fill(
        f"CALL lochan_declare_loss('lake', '{server.node}', reason => 'a fire')"
    )
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("1 row in")
    page.get_by_role("link", name="Logs", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text(["were declared lost: a fire"])
    expect(page.get_by_role("alert")).to_have_count(1)
