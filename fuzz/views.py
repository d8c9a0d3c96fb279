"""Every view at the corners of its settings and at seeded random points, to its last frame where time allows.

python -m fuzz.views [--points 30] [--seconds 300] [--patience 0.5] [--seed 0] [PART_OF_A_NAME ...]
"""

import argparse
import itertools
import json
import math
import re
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields
from random import Random
from typing import Any

from benchmarks.corners import corners
from ttmrf_core.ui.warmup import WARM_UP
from ttmrf_core.ui.wire import encode_frame
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.charts import Chart
from ttmrf_core.views.controls import Choice, Choices, Control, Kept, Slider, Text
from ttmrf_core.views.settings import Query, Settings, link_text
from ttmrf_core.views.view import Frame, View

from .formulas import random_formula


def random_text(control: Control, random: Random) -> str:
    """A valid value, as a link spells it. A slider's is one of its ends, one of its stops, or between two."""
    match control:
        case Slider():
            between = random.uniform(*sorted(random.choices(control.values, k=2)))
            anywhere = round(between) if control.whole else between
            return link_text(random.choice([control.low, control.high, anywhere, *random.choices(control.values, k=3)]))
        case Choice():
            return random.choice(list(control.options))
        case Choices():
            return ",".join(random.sample(list(control.options), random.randint(1, len(control.options))))
        case Kept():
            return ";".join(random.choices(list(control.offers), k=random.choice([0, 1, 2, control.most])))
        case Text():
            return random.choice([random_formula(random), random.choice([*control.examples.values(), "", "2k"])])
    return ""


def random_query(view: View[Any], random: Random) -> Query:
    """Field by field, since a control may depend on those before it."""
    query: Query = {}
    for field in fields(view.settings):
        for key, control, _, _ in view.settings.from_query(query)[0].entries():
            if key.partition(".")[0] == field.name and (not getattr(control, "more", False) or random.random() < 0.5):
                query[key] = random_text(control, random)
    return query


def random_settings(view: View[Any], seed: int = 0) -> Iterator[Settings]:
    random = Random(seed)
    while True:
        settings, notes = view.settings.from_query(random_query(view, random))
        assert not notes, notes
        yield settings


def assert_sound(frame: Frame) -> None:
    texts = [text for chart in frame.charts for trace in chart.traces for text in trace.get("text", [])]
    titles = [title for chart in frame.charts for title in (chart.title, chart.x.title, chart.y.title)]
    typed = frame.facts.get("stop") == "bad formula" or frame.reading.startswith("At character")  # It quotes the user.
    words = " ".join([frame.reading * (not typed), frame.formula, *texts, *titles])
    assert not re.search(r"\b(nan|inf|None)\b", words), words
    for chart in frame.charts:
        for axis in (chart.x, chart.y):
            assert 0 < abs(axis.high - axis.low) < math.inf, (chart.name, axis)
    assert frame.progress is None or 0 <= frame.progress.share <= 1, frame.progress
    assert 0 < len(frame.reading) < 270, f"the reading must fit two lines: {frame.reading}"
    assert json.loads(encode_frame(frame))["reading"] == frame.reading


def is_empty(chart: Chart) -> bool:
    """Whether nothing lies within the axes. Words count, as they can give the reason."""

    def inside(values: Any, low: float, high: float) -> Any:
        slack = 1e-6 * abs(high - low)
        return (values >= min(low, high) - slack) & (values <= max(low, high) + slack)

    for trace in chart.traces:
        if "z" in trace:
            return False
        if "text" in trace and not "".join(trace["text"]).strip():
            continue
        y = chart.lanes if chart.lanes and trace.get("yaxis") == "y2" else chart.y
        if (inside(trace["x"], chart.x.low, chart.x.high) & inside(trace["y"], y.low, y.high)).any():
            return False
    return True


def _clock() -> float:
    """Processor time, with a fifth of the time that passes, since some views wait for a helper process."""
    return time.process_time() + time.monotonic() / 5


def run(view: View[Any], settings: Settings, patience: float) -> bool:
    """Check frames for `patience` seconds; return whether the last was among them."""
    end = _clock() + patience
    for frame in view.frames(settings):
        assert_sound(frame)
        if frame.progress:
            time.sleep(frame.progress.pause)
            if _clock() > end:
                return False
    assert frame.progress is None
    assert {chart.name for chart in frame.charts} == set(" ".join(view.arrangement.cells).split()), frame.reading
    empty = [chart.name for chart in frame.charts if is_empty(chart)]
    assert not empty, f"nothing in {empty}: {frame.reading}"
    return True


def sweep(name: str, points: int, seconds: float, patience: float, seed: int) -> int:
    """Random points and then every corner, for as long as the time lasts. Returns the number of distinct faults."""
    view, counts, faults = VIEWS[name], Counter[str](), set()
    every = list(corners(view, seed))
    WARM_UP.hurry(view).result()
    end = _clock() + seconds
    for kind, chosen in (("random", itertools.islice(random_settings(view, seed), points)), ("corners", every)):
        for settings in itertools.takewhile(lambda _: _clock() < end, chosen):
            try:
                counts.update([kind, "ended" * run(view, settings, patience)])
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (fault := (place.filename, place.lineno, str(error)[:20])) not in faults:
                    faults.add(fault)
                    print(f"FAULT in {name} on {settings}\n{traceback.format_exc(-3)}", flush=True)
    tally = f"{counts['corners']} of {len(every)} corners, {counts['random']} random, {counts['ended']} to the end"
    print(f"{name}: {tally}, {len(faults)} faults", flush=True)
    return len(faults)


def main() -> int:
    parser = argparse.ArgumentParser("python -m fuzz.views", description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=[""], metavar="PART_OF_A_NAME")
    parser.add_argument("--points", type=int, default=30, help="random settings for each view")
    parser.add_argument("--seconds", type=float, default=300, help="at most, for each view")
    parser.add_argument("--patience", type=float, default=0.5, help="seconds for one setting")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    names = [name for name in VIEWS if any(part in name for part in options.parts)]
    faults = [sweep(name, options.points, options.seconds, options.patience, options.seed) for name in names]
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
