"""How long each view takes to its first chart, and works without yielding, at a sample of its settings' corners.

python -m benchmarks.slices

A control that moves waits for the slice under way, so this is the longest it can be ignored.
"""

import itertools
import random
import sys
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from ttmrf_core.ui.warmup import WARM_UP
from ttmrf_core.ui.wire import encode_frame
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Choice, Slider
from ttmrf_core.views.settings import Settings, link_text
from ttmrf_core.views.view import View

from .report import Row, show

FIRST_CHART_MS = 250  # which leaves 50 of 300 for the browser
SLICE_MS = 200
MOST_CORNERS = 24
MOST_FRAMES = 8  # of one job


def corners(view: View[Any]) -> Iterator[Settings]:
    """Every combination of the sliders' ends and the choices. The seed stays at its default."""
    ends: dict[str, list[Any]] = {}
    for key, control, _, _ in view.settings().entries():
        if isinstance(control, Slider) and key != "seed":
            ends[key] = [control.low, control.high]
        elif isinstance(control, Choice):
            ends[key] = list(control.options)
    for values in itertools.product(*ends.values()):
        yield view.settings.from_query(dict(zip(ends, map(link_text, values), strict=True)))[0]


def timed(view: View[Any], settings: Settings) -> tuple[float, float]:
    """In ms of processor time: until the first frame with a chart, and the longest slice."""
    first, longest, start = 0.0, 0.0, time.thread_time()
    began = start
    for index, frame in enumerate(view.frames(settings)):
        encode_frame(frame)
        now = time.thread_time()
        first, longest, start = first or (now - began) * bool(frame.charts), max(longest, now - start), now
        if first and index >= MOST_FRAMES:
            break
    return 1000 * first, 1000 * longest


def rows() -> Iterator[Row]:
    for view in VIEWS.values():
        WARM_UP.hurry(view).result()
    for name, view in VIEWS.items():
        every = list(corners(view))
        times = {
            settings: timed(view, settings)
            for settings in random.Random(0).sample(every, min(len(every), MOST_CORNERS))
        }
        for index, (what, target) in enumerate((("First chart", FIRST_CHART_MS), ("Longest slice", SLICE_MS))):
            worst = max(times, key=lambda settings: times[settings][index])
            where = f" ({urlencode(worst.to_query())})" if times[worst][index] > target else ""
            yield Row(f"{what} at the corners of {name}{where}", times[worst][index], target, "ms")


if __name__ == "__main__":
    sys.exit(show(rows()))
