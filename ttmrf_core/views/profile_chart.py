"""The dual along one subgradient, with a lane under it for each choice of step."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ttmrf_core import optimize
from ttmrf_core.optimize import Proposal

from . import charts
from .charts import Axis, Chart, Trace
from .numbers import counted, plain, round_up
from .palette import EXACT, GUIDE, Style

OVERDRAW = 5  # The profile goes this far past its axis, which the panel may be holding wider.
_MOST_KINKS_MARKED = 80
_FULL_NAMES = {"adaptive_backtracking": "backtracking from adaptive"}
_PROFILE = EXACT._replace(name="dual", marker="circle")


def reach_of(point: optimize.Ascent, proposals: Mapping[str, Proposal]) -> float:
    """An axis long enough for the top of the profile and for the adaptive step."""
    best, own = (proposals.get(method, Proposal(0.0, 0.0, 0)) for method in ("exact", "adaptive"))
    return round_up(max(2 * best.step, 1.1 * own.step) or point.problem.unit)


def profile_chart(
    profile: optimize.Profile,
    reach: float,
    iteration: int,
    proposals: Mapping[str, Proposal],
    styles: Mapping[str, Style],
) -> Chart:
    """Each lane but "yours" is an answer."""
    best, own = (proposals.get(method, Proposal(0.0, 0.0, 0)) for method in ("exact", "adaptive"))
    top = round_up(max(1.1 * best.gain, -2 * own.gain) or abs(profile.gains[-1]) / OVERDRAW or 1.0)
    kinks = np.flatnonzero(profile.steps[1:-1] <= reach) + 1
    marked = kinks if len(kinks) <= _MOST_KINKS_MARKED else kinks[:0]
    traces = [
        charts.guide([0, OVERDRAW * reach], 0, GUIDE._replace(dash="solid"), 1),
        charts.in_lanes(charts.guide([], [])),  # so that the lanes keep their room while the answer is hidden
        charts.line(profile.steps, profile.gains, _PROFILE, 2),
        charts.markers(profile.steps[marked], profile.gains[marked], _PROFILE, 4.5),
    ]
    traces += _lanes(reach, proposals, styles)
    chart = Chart(
        "profile",
        f"The dual along g at iteration {iteration}: {counted(len(kinks), 'kink')}",
        Axis("step length α", 0, reach, most_ticks=6),
        Axis("gain in the dual", -0.6 * top, top),
        traces,
        lanes=Axis("", len(styles) - 0.4, -0.6, hidden=True),
        right_margin=26,
    )
    return replace(chart, click=("step", None)) if "yours" in styles else chart


def _lanes(reach: float, proposals: Mapping[str, Proposal], styles: Mapping[str, Style]) -> Iterator[Trace]:
    """The rules' names share a trace, since a redraw costs by the trace."""
    names = []
    for lane, (method, style) in enumerate(styles.items()):
        step, gain, calls = proposals.get(method, Proposal(math.nan, math.nan, 0))
        end, name = min(step, 2 * OVERDRAW * reach), _FULL_NAMES.get(method, style.name)
        choice = f"α = {plain(step, 2)}{' →' if step > reach else ''}" if step > 0 else "no step"
        text = f" {name}: {choice}, {counted(calls, 'call')}" if proposals else f" {name}"
        stroke = charts.in_lanes(charts.lollipop(end, lane + 0.32, style))
        if method == "yours":
            label = charts.in_lanes(charts.labels(0, lane - 0.14, [text], style.colour))
            yield from (charts.markers(end, gain, style, 18), stroke, label)
        else:
            yield from map(charts.answer, (charts.markers(end, gain, style, 13), stroke))
            names.append((lane - 0.14, text, style.colour))
    heights, texts, colours = zip(*names, strict=True)
    yield charts.answer(charts.in_lanes(charts.labels(0, heights, texts, colours)))
