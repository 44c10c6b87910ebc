"""The SQL editor."""

import decimal
import json

import pytest
from playwright.sync_api import expect

from tests.support.page import AS_NAME, AS_TEXT, HOSTILE, downloaded, grid_row
from tools.dev.server import Server, wait_until

ENDLESS = "SELECT sum(hash(range)) FROM range(1e15::BIGINT)"


@pytest.fixture
def editor(page, visit):
    visit("/ui/sql")
    return page.get_by_role("textbox", name="SQL")


@pytest.fixture
def ask(page, editor):
    def run(sql):
        editor.fill(sql)
        page.keyboard.press("Control+Enter")

    return run


@pytest.mark.parametrize(
    ("before", "typed", "after", "completed"),
    [
        ("FROM ", "tot", "", "totals"),
        ("FROM ", "sales.o", "", "sales.orders"),
        ("SELECT ", "o.am", " FROM sales.orders o", "o.amount"),
        ("SELECT ", "amo", " FROM sales.orders", "amount"),
        ("SELECT 1 ", "qualif", "", "QUALIFY"),
        ("FROM ", "lochan_dicti", "", "lochan_dictionary"),
        ("FROM ", "onerror", "", AS_NAME),
    ],
)
def test_completion(page, editor, before, typed, after, completed):
    editor.fill(before + after)
    for _ in after:
        page.keyboard.press("ArrowLeft")
    page.keyboard.type(typed)
    page.get_by_role("listbox", name="Completions").get_by_role("option").first.click()
    expect(editor).to_have_text(before + completed + after)


@pytest.mark.parametrize(
    ("sql", "marked"),
    [
        ("SELECT 'é😀';\nSELECT 'é', itme FROM totals", "itme"),
        ("SELECT 'é😀';\nSELECT 'é' FROM totals WHERE ORDER BY 1", "ORDER"),
        ("-- é\nSELECT 1; FROM nowhere", "nowhere"),
    ],
)
def test_an_error_is_marked_at_its_place(page, ask, sql, marked):
    ask(sql)
    expect(page.get_by_role("alert")).to_contain_text(marked)
    expect(page.locator(".cm-lintRange-error")).to_have_text(marked)
    ask("SELECT 1")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)


def test_only_the_selection_runs(page, editor, server):
    editor.fill("DELETE FROM totals;\nSELECT oops")
    page.keyboard.press("Shift+Home")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".cm-lintRange-error")).to_have_text("oops")
    assert server.sql("SELECT count(*) FROM totals") == [(4,)]


@pytest.mark.parametrize("by_key", [False, True])
def test_cancelling_frees_the_server(page, shop, tmp_path, by_key):
    with Server([shop], tmp_path / "state", query_concurrency=1, query_timeout="1h") as server:
        page.goto(f"http://{server.http}/ui/sql")
        expect(page.get_by_role("treeitem", name="unused")).to_be_visible()
        page.get_by_role("textbox", name="SQL").fill(ENDLESS + ";")
        page.get_by_role("button", name="Run").click()
        wait_until(lambda: server.request("/v1/sql", "SELECT 1").status == 429)
        page.keyboard.press("Escape") if by_key else page.get_by_role(
            "button", name="Cancel"
        ).click()
        expect(page.get_by_text("Cancelled")).to_be_visible()
        wait_until(lambda: server.request("/v1/sql", "SELECT 1").status == 200)


def test_a_million_rows(page, ask):
    ask("SELECT range AS n, md5(range::VARCHAR) FROM range(1000000)")
    expect(page.get_by_role("status")).to_contain_text("1,000,000 rows in")
    grid_row(page, 0).first.click()
    page.keyboard.press("End")
    expect(grid_row(page, 999_999)).to_have_text(["999999", "52c69e3a57331081823331c4e69d3f2e"])
    assert page.locator(".ag-row").count() < 200
    lines = downloaded(page, "CSV").splitlines()
    assert [int(line.partition(b",")[0]) for line in lines[1:]] == list(range(1_000_000))


def test_rows_before_a_late_failure_are_marked_as_a_part(page, ask):
    ask("SELECT if(range < 3000000, range, error('too far')) FROM range(4000000)")
    expect(page.get_by_role("alert")).to_contain_text(["too far", "This answer is incomplete"])
    expect(grid_row(page, 1)).to_have_text(["1"])
    expect(page.get_by_role("button", name="CSV")).to_be_disabled()


def test_downloads_keep_every_digit(page, ask):
    ask(f"""SELECT -9007199254740993 AS n, 0.10000000000000000001::DECIMAL(20, 20) AS n,
        {AS_TEXT} AS "=a",
        '' AS empty, NULL AS absent, 'nan'::DOUBLE AS odd, true AS yes, e'a\\nb' AS lines""")
    expect(grid_row(page, 0).last).to_have_text("a↵b")
    assert json.loads(downloaded(page, "JSON"), parse_float=decimal.Decimal) == [
        {"n": -9007199254740993, "n_2": decimal.Decimal("0.10000000000000000001"), "=a": HOSTILE}
        | {"empty": "", "absent": None, "odd": "nan", "yes": True, "lines": "a\nb"}
    ]
    assert downloaded(page, "CSV").decode("utf-8-sig") == (
        "n,n,'=a,empty,absent,odd,yes,lines\n"
        f'-9007199254740993,.10000000000000000001,"\'{AS_NAME[1:]},"",,nan,true,"a\nb"\n'
    )


def test_charts(page, ask):
    chart = page.get_by_label("Chart of the result")
    ask("SELECT item, total FROM totals ORDER BY total DESC")
    page.get_by_role("button", name="Chart").click()
    expect(chart.get_by_label("x-axis tick label").locator("text")).to_have_text(
        ["tea", "milk", "NULL", "rum"]
    )
    heights = [bar.bounding_box()["height"] for bar in chart.locator("[aria-label=bar] rect").all()]
    assert heights[1] / heights[0] == pytest.approx(4000 / 7700, rel=0.01)
    ask("SELECT day, amount FROM sales.orders UNION ALL SELECT DATE 'infinity', 1")
    page.get_by_role("button", name="Chart").click()
    page.get_by_label("Kind of chart").select_option("dot")
    expect(chart.locator("circle")).to_have_count(41)
    expect(page.get_by_text("It shows 41 of 42 rows")).to_be_visible()
    ask("SELECT 'words'")
    page.get_by_role("button", name="Chart").click()
    expect(page.get_by_text("A chart needs a column of numbers")).to_be_visible()


def test_a_change_shows_in_the_tree_and_its_address_does_not_run_it(page, ask, editor, server):
    sql = "CREATE TABLE IF NOT EXISTS made(a INT); INSERT INTO made VALUES (1), (2)"
    ask(sql)
    expect(page.get_by_text("2 rows changed")).to_be_visible()
    expect(page.get_by_role("treeitem", name="made")).to_be_visible()
    page.get_by_role("button", name="Link").click()
    other = page.context.new_page()
    other.goto(page.get_by_role("dialog").locator("pre").inner_text(), wait_until="networkidle")
    expect(other.get_by_role("textbox", name="SQL")).to_have_text(sql)
    assert server.sql("SELECT count(*) FROM made") == [(2,)]


def test_the_draft_and_the_result_outlast_a_look_elsewhere(page, ask, editor):
    ask("SELECT 42")
    expect(grid_row(page, 0)).to_have_text(["42"])
    page.keyboard.type(" + 1")
    page.reload()
    expect(editor).to_have_text("SELECT 42 + 1")
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="Access").click()
    page.get_by_role("link", name="SQL").click()
    expect(editor).to_have_text("SELECT 42 + 1")
    expect(grid_row(page, 0)).to_have_text(["43"])


def test_a_link_does_not_lose_the_draft(page, editor):
    editor.fill("SELECT 'mine'")
    page.get_by_role("treeitem", name="totals").click()
    page.get_by_role("link", name="Query").click()
    expect(editor).to_contain_text("totals")
    page.go_back()
    page.go_forward()
    editor.press("Control+z")
    expect(editor).to_have_text("SELECT 'mine'")


def test_answers_that_only_look_special(page, ask):
    ask("SELECT 5 AS rows_changed")
    expect(grid_row(page, 0)).to_have_text(["5"])
    ask("EXPLAIN FROM totals")
    expect(page.locator("pre.plan")).to_contain_text("totals")
    ask("SELECT repeat('word ', 1000000)")
    expect(grid_row(page, 0)).to_contain_text(["word word"])
    grid_row(page, 0).dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("This is only its start")
