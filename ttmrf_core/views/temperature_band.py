"""Partition function: Fig. 4 of Novikov et al., the interval against temperature."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ttmrf_core.streams import awaiting
from ttmrf_core.tt.partition import interval_ends
from ttmrf_core.tt.printed import printed_steps

from . import charts, ising
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, side_slider, tolerance_slider
from .log_z_charts import error_axis, on_error_axis, true_error
from .numbers import latex, plain
from .pacing import GLIMPSE, paced
from .palette import EXACT, PRINTED, SYMMETRIC, TIGHT_BOUND, Style
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

TEMPERATURES = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 1000.0]
_SPLITS = {PRINTED: "svd", SYMMETRIC: "symmetric"}
_X = Axis("temperature T", 0.09, 1100, log=True, ticks={value: plain(value) for value in (0.1, 1, 10, 100, 1000)})


@dataclass(frozen=True)
class TemperatureBand(Settings):
    tolerance: float = setting(tolerance_slider(1e-10))
    side: int = setting(side_slider(10, 10))
    seed: int = setting(replace(SEED, default=1))


class _Point(NamedTuple):
    exact: float
    estimate: float
    lower: float
    upper: float


Points = dict[Style, list[_Point]]


def frames(s: TemperatureBand) -> Iterator[Frame]:
    for points, done in _points(s):
        share = sum(map(len, points.values())) / (3 * len(TEMPERATURES))
        reading = _reading(points) if done else "Our interval is drawn first; the printed algorithm takes longer."
        formula = (
            r"\log(\tilde Z - \Delta) \le \log Z \le \log(\tilde Z + \Delta), \quad "
            r"\Delta = \sum_i U_1 \cdots U_{i-1}\, \|B_i f_{i+1} - f_i\|, \quad "
            rf"\|B_i f_{{i+1}} - f_i\| \le {latex(s.tolerance)}\, \|B_i f_{{i+1}}\|"
        )
        progress = None if done else Progress(share, "Running the printed algorithm")
        yield Frame([_bands(s, points), _distances(points)], reading, formula, progress, _facts(points) if done else {})


def _points(s: TemperatureBand) -> Iterator[tuple[Points, bool]]:
    """Ours get a frame before the printed algorithm starts, as its first step alone outlasts a glimpse."""
    points: Points = {PRINTED: [], SYMMETRIC: [], TIGHT_BOUND: []}
    grids = [ising.Grid(s.side, temperature, s.seed) for temperature in TEMPERATURES]
    for _ in paced(_ours(grids, s.tolerance, points), GLIMPSE):
        yield points, False
    yield from paced(_printed(grids, s.tolerance, points))


def _ours(grids: list[ising.Grid], tolerance: float, points: Points) -> Iterator[Points]:
    for grid in grids:
        ours = yield from awaiting(points, ising.estimate(grid, tolerance))
        points[TIGHT_BOUND].append(_Point(ising.exact_log_z(grid), ours.log_z, ours.lower, ours.upper))


def _printed(grids: list[ising.Grid], tolerance: float, points: Points) -> Iterator[Points]:
    for grid in grids:
        for style, split in _SPLITS.items():
            for result in ising.printed(grid, tolerance, split):
                if result:
                    points[style].append(_Point(ising.exact_log_z(grid), result.log_z, *result.interval("cheap")))
                yield points


def _columns(points: list[_Point]) -> tuple[list[float], np.ndarray]:
    return TEMPERATURES[: len(points)], np.array(points).reshape(-1, 4).T


def _bands(s: TemperatureBand, points: Points) -> Chart:
    floor, traces = 0.5 * s.side**2, []
    for style in (PRINTED, TIGHT_BOUND):
        temperatures, (exact, _, lower, upper) = _columns(points[style])
        traces += [
            charts.answer(charts.band(temperatures, np.maximum(lower, floor / 10), upper, style)),
            charts.answer(charts.line(temperatures, upper, style, legend=True)),
            charts.answer(charts.guide(temperatures, np.maximum(lower, floor / 10), style)),
        ]
    traces.append(charts.markers(temperatures, exact, EXACT, legend=True))
    y = Axis(
        "log Z",
        floor,
        32 * s.side**2,
        log=True,
        ticks={k * 10**p: plain(k * 10**p) for p in range(4) for k in (1, 2, 5)},
    )
    return Chart("bands", "The interval; a band down to the axis has no lower end", _X, y, traces, right_margin=24)


def _distances(points: Points) -> Chart:
    traces = []
    for style, own in points.items():
        temperatures, (exact, _, _, upper) = _columns(own)
        traces.append(
            charts.answer(charts.line(temperatures, on_error_axis(upper - exact), style, dots=7, legend=True))
        )
    errors = on_error_axis([true_error(point.estimate, point.exact) for point in points[PRINTED]])
    own_error = PRINTED._replace(name="its true error")
    traces.insert(1, charts.markers(TEMPERATURES[: len(errors)], errors, own_error, hollow=True, legend=True))
    return Chart("distances", "How far the upper end lies above log Z", _X, error_axis("nats"), traces, right_margin=24)


def _facts(points: Points) -> dict[str, float]:
    names = {PRINTED: "printed", SYMMETRIC: "symmetric", TIGHT_BOUND: "two_sweep"}
    facts: dict[str, float] = {"temperatures": len(TEMPERATURES)}
    for style, own in points.items():
        facts[f"{names[style]}_certified"] = sum(point.lower > -math.inf for point in own)
        facts[f"{names[style]}_worst_error"] = max(true_error(point.estimate, point.exact) for point in own)
    return facts


def _reading(points: Points) -> str:
    facts = _facts(points)
    return (
        f"The paper's interval has a lower end at {facts['printed_certified']} of {len(TEMPERATURES)} temperatures, "
        f"and at {facts['symmetric_certified']} with evenly split factors; the two-sweep bound has one at "
        f"{facts['two_sweep_certified']}, while the printed algorithm's estimate is itself off by up to "
        f"{plain(facts['printed_worst_error'], 2)}."
    )


def snippet(s: TemperatureBand) -> str:
    body = """
        models = [mrf.ising_grid(side, temperature, seed) for temperature in temperatures]
        exact = np.array([inference.transfer_matrix(model) for model in models])
        printed = np.array([tt.printed_partition_function(model, tolerance).interval("cheap") for model in models])
        ours = np.array([tt.partition_function(model, tolerance).upper for model in models])
        print("the paper's interval has a lower end at", np.isfinite(printed[:, 0]).sum(), "temperatures")

        plotted = {
            "exact log Z": exact,
            "upper end, as printed": printed[:, 1],
            "upper end, two-sweep bound": ours,
            "its distance above log Z": np.clip(ours - exact, 3e-16, 1e4),
        }
    """
    return program(body, side=s.side, seed=s.seed, tolerance=s.tolerance, temperatures=TEMPERATURES)


VIEW = View(
    name="band",
    title="Against T",
    question="At which temperatures does the paper's interval say something?",
    settings=TemperatureBand,
    frames=frames,
    arrangement=Arrangement(("bands distances",), widths=(5, 6)),
    explanation=(
        "This is the paper's Fig. 4: Theorem 2 with the cheap norms $U_i$. The bound is on $Z$, so once it exceeds the "
        "estimate, the interval for $\\log Z$ has no lower end.\n\n"
        "The bound depends on how each edge's factor is cut into two cores, which the paper leaves to TT-SVD. "
        "That puts all of the weight in one core. Sharing it evenly changes no probability, and is enough to make the "
        "paper's own bound tight when the grid is hot.\n\n"
        "When it is cold, the printed algorithm's estimate can itself be wrong by many nats, on some seeds. Its "
        "interval still holds, because it is so wide."
    ),
    symbols={
        r"\Delta": "the bound on the error in Z",
        "U_i": "a bound on the norm of the step B",
        "f_i": "the rounded vector",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Fig. 4, with eqs. (10), (11) and (13).",
    code=(printed_steps, interval_ends),
    warm_up=(TemperatureBand(side=2),),
    snippet=snippet,
)
