"""At the corners of each view's settings: how soon something true is on screen, and the longest work without a yield.

python -m benchmarks.corners [WORD ...]

A sample of each view's corners is timed in Python. Chromium then jumps from the defaults to those whose first chart
came latest, by a change of address. That includes a run of Streamlit's script, which a slider does not need.
"""

import asyncio
import itertools
import random
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from playwright.async_api import Page, async_playwright

from ttmrf_core.ui.warmup import WARM_UP
from ttmrf_core.ui.wire import encode_frame
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Choice, Slider
from ttmrf_core.views.settings import Settings, link_text
from ttmrf_core.views.view import View

from .drag import address_of, at_rest, chosen_views, new_page
from .hall import outwait_warm_up
from .harness import FORWARD, WATCH, Server, chromium_options, dashboard
from .report import Row, show

ON_SCREEN_MS = 300
SLICE_MS = 200  # A control that moves waits for the slice under way.
MOST_CORNERS, IN_BROWSER = 24, 2
MOST_FRAMES = 8  # of one job

# The time from a change of address until the marks of a chart have changed.
_JUMP = f"""async (address) => {{
  const start = performance.now();
  ({FORWARD})(address);
  while (watched.charts.flat().length === 0) await new Promise(requestAnimationFrame);
  return Math.min(...watched.charts.flat()) - start;
}}"""


class Timing(NamedTuple):
    """In ms of processor time."""

    first_chart: float
    longest_slice: float


def corners(view: View[Any], seed: int = 0) -> Iterator[Settings]:
    """Every combination of the sliders' ends and the choices, once and in a random order. The view's seed stays."""
    ends: dict[str, list[Any]] = {}
    for key, control, _, _ in view.settings().entries():
        if isinstance(control, Slider) and key != "seed":
            ends[key] = [control.low, control.high]
        elif isinstance(control, Choice):
            ends[key] = list(control.options)
    combinations, seen = list(itertools.product(*ends.values())), set()
    random.Random(seed).shuffle(combinations)
    for values in combinations:
        if (corner := view.settings.from_query(dict(zip(ends, map(link_text, values), strict=True)))[0]) not in seen:
            seen.add(corner)
            yield corner


def timed(view: View[Any], settings: Settings) -> Timing:
    first, longest, start = 0.0, 0.0, time.thread_time()
    began = start
    for index, frame in enumerate(view.frames(settings)):
        encode_frame(frame)
        now = time.thread_time()
        drawn = not all(chart.blank for chart in frame.charts)
        first, longest, start = first or (now - began) * drawn, max(longest, now - start), now
        if first and index >= MOST_FRAMES:
            break
    return Timing(1000 * first, 1000 * longest)


def sampled(view: View[Any]) -> dict[Settings, Timing]:
    WARM_UP.hurry(view).result()
    return {corner: timed(view, corner) for corner in itertools.islice(corners(view), MOST_CORNERS)}


def worst(what: str, times: Mapping[Settings, float], target: float) -> Row:
    corner = max(times, key=times.__getitem__)
    where = f" ({urlencode(corner.to_query())})" if times[corner] > target else ""
    return Row(f"{what}{where}", times[corner], target, "ms")


async def jump(page: Page, server: Server, name: str, corner: Settings) -> float:
    await at_rest(page, address_of(server, name, {}))
    await asyncio.sleep(0.5)
    await page.locator(".ttmrf-panel input").first.evaluate(WATCH)
    return float(await asyncio.wait_for(page.evaluate(_JUMP, address_of(server, name, corner.to_query())), 60))


async def jumps(slowest: Mapping[str, Sequence[Settings]]) -> list[Row]:
    found = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium_options())
        with dashboard() as server:
            await outwait_warm_up(server)
            for name, chosen in slowest.items():
                async with new_page(browser) as page:
                    times = {corner: await jump(page, server, name, corner) for corner in chosen}
                found.append(worst(f"On screen at the corners of {name}", times, ON_SCREEN_MS))
    return found


def rows(words: Sequence[str] = ()) -> Iterator[Row]:
    timings = {name: sampled(VIEWS[name]) for name in chosen_views(words)}
    for name, times in timings.items():
        longest = {corner: timing.longest_slice for corner, timing in times.items()}
        yield worst(f"Longest slice at the corners of {name}", longest, SLICE_MS)
    slowest = {name: sorted(times, key=times.__getitem__)[-IN_BROWSER:] for name, times in timings.items()}
    yield from asyncio.run(jumps(slowest))


if __name__ == "__main__":
    sys.exit(show(rows(sys.argv[1:])))
