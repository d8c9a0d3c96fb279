"""Loading the page is most of what a test costs, and a quarter as much in a tab that has loaded it before.

So a test gets a tab that an earlier one has left blank, with nothing in its storage.
"""

import os
import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.harness import VIEWPORT, chromium_options
from tests.browser.school import School
from tests.browser.tab import Tab

PATIENCE_MS = 60_000  # These tests assert what happens, never how soon.
expect.set_options(timeout=PATIENCE_MS)
# Tabs share their compiled scripts, and none lives long enough for an optimising compiler to pay.
_THRIFT = ["--process-per-site", "--js-flags=--no-maglev --no-turbofan"]


@pytest.fixture(scope="session")
def browser():
    options = chromium_options(shutil.which("chromium-headless-shell"))
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(**options | {"args": [*options["args"], *_THRIFT]})
        except Error as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"no Chromium found; install one or set TTMRF_CHROMIUM ({error.message.splitlines()[0]})")
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def school(tmp_path_factory):
    (running := School(tmp_path_factory.mktemp("lectures"))).start()
    yield running
    running.stop()


@pytest.fixture(scope="session")
def profile(browser):
    return browser.new_context(viewport=VIEWPORT)


@pytest.fixture
def new_tab(browser, profile):
    """A `stranger` has a browser profile of their own, and so has a tab with other options."""
    tabs, blank = [], list(profile.pages)

    def create(server, stranger=False, **options):
        if stranger or options:
            page = browser.new_page(viewport=VIEWPORT, **options)
        else:
            page = blank.pop(0) if blank else profile.new_page()
        page.set_default_timeout(PATIENCE_MS)
        tabs.append(Tab(page, server.url))
        return tabs[-1]

    yield create
    for tab in tabs:
        tab.leave(keep=tab.page.context is profile)
    assert [fault for tab in tabs for fault in (*tab.errors, *tab.foreign_requests)] == []


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server)
