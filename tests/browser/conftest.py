"""Loading the page is most of what a test would cost, so a test gets a tab that an earlier one has left.

Its storage is empty. If the dashboard still runs in it, it is on a page without a panel.
"""

import os
import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.harness import VIEWPORT, chromium_options
from tests.browser.school import School
from tests.browser.tab import Tab, resting_place

PATIENCE_MS = 60_000  # These tests assert what happens, never how soon.
expect.set_options(timeout=PATIENCE_MS)
# Tabs share their compiled scripts. Optimising compilers would not pay, a larger heap is collected less often, and
# Playwright's stack traces would have each function parsed again for its source positions.
_V8 = (
    "--no-maglev --no-turbofan --min-semi-space-size=64 --initial-old-space-size=512 --single-threaded-gc "
    "--no-flush-bytecode --no-enable-lazy-source-positions"
)
_THRIFT = ["--process-per-site", f"--js-flags={_V8}"]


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
def profiles(browser):
    """Ours, and a stranger's."""
    return [browser.new_context(viewport=VIEWPORT) for _ in range(2)]


@pytest.fixture
def site(request):
    """The server of the test's group."""
    in_school = request.node.get_closest_marker("xdist_group").args == ("school",)
    return request.getfixturevalue("school" if in_school else "server")


@pytest.fixture
def new_tab(browser, profiles, site):
    """A `stranger` has another browser profile. A tab with options, or on a server of its own, is for one test."""
    tabs = {}

    def create(server=site, stranger=False, **options):
        profile = profiles[stranger]
        spare = [page for page in profile.pages if all(tab.page is not page for tab in tabs)]
        if options:
            page = browser.new_page(viewport=VIEWPORT, **options)
        elif spare and server is site:
            page = max(spare, key=lambda page: page.url == resting_place(site.url))
        else:
            page = profile.new_page()
        page.set_default_timeout(PATIENCE_MS)
        tabs[tab := Tab(page, server.url)] = server is site and not options
        return tab

    yield create
    for tab, keep in tabs.items():
        tab.leave(keep)
    assert [fault for tab in tabs for fault in (*tab.errors, *tab.foreign_requests)] == []


@pytest.fixture
def tab(new_tab):
    return new_tab()
