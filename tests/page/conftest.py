"""These need Playwright, which `./dev test` installs with --all or when they are named."""

import contextlib
import os
import shutil
import sys

import pytest

from tests.support.page import SHOP, lochan
from tools.dev import browser
from tools.dev.server import PATIENCE_SECONDS, Server

if "LOCHAN_TEST_PLAYWRIGHT" in os.environ:
    sys.path.append(os.environ["LOCHAN_TEST_PLAYWRIGHT"])
    from playwright.sync_api import expect

    PATIENCE_MS = int(os.environ.get("LOCHAN_TEST_PAGE_SECONDS", PATIENCE_SECONDS / 4)) * 1000
    expect.set_options(timeout=PATIENCE_MS)
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module")
def chromium():
    with browser.launched() as launched:
        yield launched


@pytest.fixture(scope="session")
def first_shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop") / "lake"
    lochan("sql", folder, SHOP)
    return folder


@pytest.fixture
def shop(first_shop, tmp_path):
    return shutil.copytree(first_shop, tmp_path / "lake")


@pytest.fixture
def server(shop, tmp_path):
    with Server([shop], tmp_path / "state", upkeep_enabled="false") as server:
        yield server


@pytest.fixture
def page(chromium):
    """The test fails if the page throws, alerts, breaks its policy or asks another host."""
    faults = []
    size = {"width": 1900, "height": 1000}
    with chromium.new_context(viewport=size, timezone_id="Asia/Tokyo") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda it: "//127.0.0.1:" in it.url or faults.append(it.url))
        page.on(
            "console",
            lambda it: (
                it.type in ("error", "warning")
                and "Failed to load resource" not in it.text
                and faults.append(it.text)
            ),
        )
        yield page
    assert faults == []


@pytest.fixture
def visit(page, server):
    return lambda path: page.goto(f"http://{server.http}{path}")


@pytest.fixture
def sign_in(page, visit, shop, server):
    """Makes a token with those roles, and opens the address with it."""

    def with_roles(path, *roles, name="ada"):
        token = lochan("token", "create", shop, name, *(f"--role={role}" for role in roles))
        server.token = token
        visit(path)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Sign out").wait_for()

    return with_roles


@pytest.fixture
def ui():
    with contextlib.ExitStack() as running:
        yield lambda *arguments: running.enter_context(browser.Ui(*arguments))
