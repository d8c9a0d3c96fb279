"""Drag every slider of every view in Chromium with real mouse events, and time the switches between views.

python -m benchmarks.drag [--no-socket] [WORD ...]

With words, only the views whose page/name holds one of them. The server is new, so no drag meets frames that an
earlier run left in a cache.
"""

import argparse
import asyncio
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from playwright.async_api import Browser, Locator, Page, async_playwright

from ttmrf_core.views.catalog import HOME, TOPICS, VIEWS
from ttmrf_core.views.controls import Choice, Slider
from ttmrf_core.views.settings import Query

from .hall import outwait_warm_up
from .harness import AT_REST, VIEWPORT, WATCH, Server, chromium_options, dashboard
from .report import Row, show

FIRST_RATE, OTHER_RATE = 30, 15  # repaints a second, on the busiest chart
DRAWN_SHARE = 0.9  # of the changes of a slider that has too few positions for those
SWITCH_MS = 700
_SECONDS = 2.0

# From the press of a button to the first animation frame in which a new panel has drawn a trace.
_SWITCH = """(button) => new Promise((resolve) => {
  const old = new Set(document.querySelectorAll(".js-plotly-plot")), start = performance.now();
  const drawn = (plot) => !old.has(plot) && plot.querySelector(".trace, .hm");
  const look = () => [...document.querySelectorAll(".js-plotly-plot")].some(drawn)
    ? resolve(performance.now() - start) : requestAnimationFrame(look);
  button.click();
  look();
})"""


class Drag(NamedTuple):
    """Per second."""

    drawn: float
    changes: float
    faults: int  # blank frames and remounts, in all


async def drag(page: Page, key: str) -> Drag:
    """Drag a slider to its far end in two seconds."""
    slider = page.locator(f'input[name="{key}"]')
    if not await slider.is_visible():
        await page.get_by_role("button", name="More").click()
    await asyncio.sleep(0.3)
    box: Any = await slider.bounding_box()
    share = await slider.evaluate("slider => slider.value / slider.max")
    start, end = (box["x"] + 10 + at * (box["width"] - 20) for at in (share, 0.95 if share < 0.5 else 0.05))
    await slider.evaluate(WATCH)
    await page.evaluate("finishedFrames = 0")
    session = await page.context.new_cdp_session(page)

    def mouse(kind: str, x: float) -> asyncio.Task[Any]:
        # Sent without waiting: a real mouse does not slow down for a busy page.
        event = {"type": kind, "x": x, "y": box["y"] + box["height"] / 2, "button": "left"}
        event |= {"buttons": int(kind != "mouseReleased"), "clickCount": int(kind != "mouseMoved")}
        return asyncio.create_task(session.send("Input.dispatchMouseEvent", event))

    await mouse("mousePressed", start)
    began, sent = time.monotonic(), []
    while (elapsed := time.monotonic() - began) < _SECONDS:
        sent.append(mouse("mouseMoved", start + (end - start) * elapsed / _SECONDS))
        await asyncio.sleep(1 / 120)
    await asyncio.gather(*sent, mouse("mouseMoved", end), mouse("mouseReleased", end))
    await asyncio.sleep(0.1)  # for the last change, which comes just before the release
    log, finished = await page.evaluate("[watched, finishedFrames]")
    seconds = (log["up"] - log["down"]) / 1000
    repaints = max(sum(log["down"] <= at <= log["up"] + 100 for at in chart) for chart in log["charts"])
    drawn = max(repaints, min(finished, log["changes"]))
    return Drag(drawn / seconds, log["changes"] / seconds, log["blank"] + log["remounts"])


def judged(what: str, result: Drag, rate: float | None) -> list[Row]:
    faults = [Row(f"{what}: blank frames and remounts", result.faults, 0, "")] * bool(result.faults)
    if rate and DRAWN_SHARE * result.changes < rate:
        share = min(result.drawn / result.changes, 1) if result.changes else 0
        return [*faults, Row(f"{what}: changes drawn", 100 * share, 100 * DRAWN_SHARE, "%", at_least=True)]
    return [*faults, Row(what, result.drawn, rate, "repaints/s", at_least=True)]


def every_slider(name: str) -> dict[str, Query]:
    """The key of each, and the choice that brings it on screen if the defaults do not."""
    defaults, found = VIEWS[name].settings(), dict[str, Query]()
    choices = [(key, control) for key, control, *_ in defaults.entries() if isinstance(control, Choice)]
    for query in [{}, *({key: option} for key, control in choices for option in control.options)]:
        for key, control, *_ in defaults.from_query(query)[0].entries():
            if isinstance(control, Slider):
                found.setdefault(key, query)
    return found


def address_of(server: Server, name: str, query: Query) -> str:
    page, _, view = name.partition("/")
    return f"{server.url}/{'' if page == HOME.name else page}?{urlencode({'view': view, **query})}"


async def at_rest(page: Page, url: str) -> None:
    await page.goto(url)
    await page.wait_for_selector(AT_REST, timeout=120_000)


@asynccontextmanager
async def new_page(browser: Browser, socket: bool = True) -> AsyncIterator[Page]:
    """Each view gets its own, since a tab under Playwright keeps about 10 MB of every page that it has loaded."""
    async with await browser.new_page(viewport=VIEWPORT) as page:
        await page.add_init_script(path=Path(__file__).parent / "answers.js")
        if not socket:
            await page.route_web_socket("**/ttmrf/live", lambda route: route.close())
        yield page


async def switches(page: Page, url: str, chosen: Sequence[str]) -> list[Row]:
    """Each view is opened for the first time, once the one before has come to rest."""

    async def switch(what: str, button: Locator) -> Row:
        taken = await button.evaluate(_SWITCH)
        await page.wait_for_selector(AT_REST, timeout=120_000)
        await asyncio.sleep(0.5)
        return Row(f"Switch to {what}", taken, SWITCH_MS, "ms")

    found = []
    await at_rest(page, url)
    for topic in (topic for topic in TOPICS if any(name.startswith(topic.name) for name in chosen)):
        found.append(await switch(topic.name, page.get_by_test_id("stTopNavLink").filter(has_text=topic.title)))
        for view in (view for view in topic.views[1:] if f"{topic.name}/{view.name}" in chosen):
            button = page.locator(".st-key-view").get_by_text(view.title, exact=True)
            found.append(await switch(f"{topic.name}/{view.name}", button))
    return found


async def drags(page: Page, server: Server, name: str, socket: bool) -> list[Row]:
    found = []
    for index, (key, query) in enumerate(every_slider(name).items()):
        await at_rest(page, address_of(server, name, query))
        rate = (OTHER_RATE if index else FIRST_RATE) if socket else None
        found += judged(f"Drag {name}, {key}", await drag(page, key), rate)
        print(*found[-1][:2], file=sys.stderr)
    return found


async def measure(chosen: Sequence[str], socket: bool) -> list[Row]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium_options())
        with dashboard() as server:
            await outwait_warm_up(server)
            async with new_page(browser, socket) as page:
                found = await switches(page, server.url, chosen)
            for name in chosen:
                async with new_page(browser, socket) as page:
                    found += await drags(page, server, name, socket)
    return found


def chosen_views(words: Sequence[str]) -> list[str]:
    return [name for name in VIEWS if any(word in name for word in words or [""])]


def rows(words: Sequence[str] = (), socket: bool = True) -> list[Row]:
    return asyncio.run(measure(chosen_views(words), socket))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--no-socket", action="store_true", help="measure the fallback, which has no target")
    options = parser.parse_args()
    sys.exit(show(rows(options.words, not options.no_socket)))
