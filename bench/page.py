"""The web page, in headless Chromium on the same cores as its server."""

import time
from collections import defaultdict
from typing import Any

from bench.answers import expect
from bench.results import LOCHAN, TIME, Figure, under
from bench.run import Run
from bench.session import query
from bench.steward import documented_tables_sql
from tools.dev import browser, hosts

# By the page's own clock, which starts as it is asked for.
FIRST_SCREEN = """() => document.querySelector('[role=treeitem][aria-level="2"]')
    && document.querySelector('.facts-tiles') && document.querySelector('.timeline')
    && performance.now()"""
WATCH_PAUSES = """() => {
    window.longest = 0;
    let last = performance.now();
    setInterval(() => {
        const now = performance.now();
        [window.longest, last] = [Math.max(window.longest, now - last), now];
    }, 5);
}"""
ROWS_SQL = """SELECT range AS id, md5(range::VARCHAR) AS name, range / 7 AS ratio,
    TIMESTAMP '2025-01-01' + to_seconds(range) AS made_at, range % 3 = 0 AS flag FROM range({})"""

Samples = dict[str, list[float]]


def _open_first_screens(run: Run, chromium: Any, tables: int) -> Samples:
    samples: Samples = defaultdict(list)
    with run.lake() as lake:
        with run.attached(LOCHAN, lake) as worker:
            worker.call(query, documented_tables_sql(tables))
        lake.settle()
        for _ in range(run.rounds):
            with browser.Ui(lake.catalog) as ui:
                for visit in ("a new server", "a running server"):
                    with chromium.new_context() as empty_cache:
                        page = empty_cache.new_page()
                        page.goto(ui.link, wait_until="commit")
                        samples[visit].append(page.wait_for_function(FIRST_SCREEN).json_value())
                        counted = page.get_by_role("treeitem").first.locator("small").inner_text()
                        expect("the tables", counted, f"{tables:,}")
    return samples


def first_screen(run: Run) -> None:
    with browser.launched() as chromium:
        many, few = (_open_first_screens(run, chromium, n) for n in (run.size(10_000, 500), 10))
    for visit in many:
        figures = [Figure(LOCHAN, many[visit]), Figure("10 tables", few[visit])]
        run.report(visit, TIME, figures, under(1000))


def _show_rows(page: Any, rows: int, samples: Samples) -> None:
    page.get_by_role("textbox", name="SQL").fill(ROWS_SQL.format(rows))
    page.evaluate(WATCH_PAUSES)
    start = time.perf_counter()
    page.keyboard.press("Control+Enter")
    page.get_by_text(f"{rows:,} rows in").wait_for()
    samples["until the last row"].append((time.perf_counter() - start) * 1000)
    page.locator(".ag-cell[col-id='0']").first.click()
    page.keyboard.press("End")
    last = page.locator(f".ag-row[row-index='{rows - 1}'] .ag-cell[col-id='0'] .value")
    expect("the last row", last.inner_text(), str(rows - 1))
    samples["the longest pause"].append(page.evaluate("window.longest"))


def large_result(run: Run) -> None:
    many: Samples = defaultdict(list)
    few: Samples = defaultdict(list)
    with run.lake() as lake, browser.launched() as chromium:
        with hosts.connect_lochan() as connection:
            connection.execute(lake.attach_sql)
        with browser.Ui(lake.catalog) as ui:
            for rows, samples in [(run.size(1_000_000, 100_000), many), (1_000, few)] * run.rounds:
                with chromium.new_context() as context:
                    page = context.new_page()
                    page.goto(ui.link.replace("/ui/", "/ui/sql"))
                    _show_rows(page, rows, samples)
    for name in many:
        figures = [Figure(LOCHAN, many[name]), Figure("1,000 rows", few[name])]
        run.report(name, TIME, figures, under(250) if "pause" in name else None)
