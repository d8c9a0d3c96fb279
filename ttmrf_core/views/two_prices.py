"""Step rules: the dual of two multipliers as a contour map, with each rule's path on it."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import mrf, optimize
from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import StopReason, rules

from . import charts, lab
from .charts import Axis, Chart, Trace
from .controls import Choices, Slider
from .numbers import counted, fixed, latex
from .palette import GREY, GUIDE, PALE
from .pins import TUNED
from .rule_styles import STYLES, YOURS
from .settings import Settings, setting
from .snippets import program
from .standings import ENDINGS
from .view import Arrangement, Frame, View

A, B = [[0, 10], [12, 6]], [[12, 1], [3, 9]]
_X, _Y = (-20.0, 16.0), (-12.0, 4.0)
_ITERATIONS = 25
_OFFERED = (
    "constant",
    "harmonic",
    "momentum",
    "adaptive",
    "polyak",
    "backtracking",
    "fletcher",
    "exact",
    "aggregate_bundle",
)


def _start(axis: int, ends: tuple[float, float], default: float) -> Slider:
    symbol = ("λ₁", "λ₂")[axis]
    return Slider(
        ("First price at the start", "Second price")[axis],
        symbol,
        *ends,
        default,
        0.05,
        marks=dict.fromkeys((ends[0], 0.0, ends[1]), ""),
    )


@dataclass(frozen=True)
class TwoPrices(Settings):
    x: float = setting(_start(0, _X, 9.0))
    y: float = setting(_start(1, _Y, 2.0))
    iterations: int = setting(
        Slider("Iterations", "k", 0, _ITERATIONS, _ITERATIONS, marks={0: "", 10: "", _ITERATIONS: ""}, playable=True)
    )
    rules: str = setting(Choices("Rules", {name: STYLES[name].name for name in _OFFERED}, "constant,adaptive,exact"))
    step: float = setting(
        Slider("Step", "a", 0.05, 10.0, 0.7, log_steps=200, marks={0.1: "", 1.0: "", 10.0: ""}, more=True)
    )


def two_trees(a: list[list[int]], b: list[list[int]], start: tuple[float, float]) -> optimize.Decomposition:
    # The second tree reaches p through a third variable, which must equal it. The start is part of the tables.
    paid = np.add.outer([0, start[0]], [0, start[1]])
    factors = [([0, 1], a + paid), ([0, 2], np.array([[0, np.inf], [np.inf, 0]])), ([2, 1], b - paid)]
    return optimize.Decomposition(mrf.Model.from_factors([2, 2, 2], factors), [[(0, 1)], [(0, 2), (2, 1)]])


def walk(run: optimize.Climb, start: tuple[float, float], iterations: int) -> Floats:
    points = [start]
    while run.stop is None and run.iteration <= iterations:
        run.advance(1)
        p0, p1, q0, q1 = run.multipliers()[:4]
        points.append((start[0] + p1 - p0, start[1] + q1 - q0))
    return np.array(points)


def dual_at(points: Floats) -> Floats:
    paid = points @ np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    return np.asarray((np.ravel(A) + paid).min(axis=-1) + (np.ravel(B) - paid).min(axis=-1))


class _Path(NamedTuple):
    points: Floats
    stop: StopReason | None


@lru_cache(16)
def _problem(start: tuple[float, float]) -> optimize.Decomposition:
    return two_trees(A, B, start)


@lru_cache(256)
def _path(start: tuple[float, float], rule: lab.Entry) -> _Path:
    run = optimize.start(_problem(start), rule.method, 2000, **dict(rule.options))
    return _Path(walk(run, start, _ITERATIONS), run.stop)


def _entries(s: TwoPrices) -> dict[str, lab.Entry]:
    return {name: lab.Entry(name, (("step", s.step),) * ("step" in TUNED[name])) for name in s.rules.split(",")}


@cache
def _landscape() -> tuple[list[Trace], float]:
    """Contours and the peak's height. Each contour bounds the points where all 16 planes lie above its level."""
    from scipy.optimize import linprog  # noqa: PLC0415 - slow to import
    from scipy.spatial import HalfspaceIntersection  # noqa: PLC0415

    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    slopes, heights = (corners[:, None] - corners).reshape(-1, 2), np.add.outer(np.ravel(A), np.ravel(B)).ravel()
    *peak, top = linprog([0, 0, -1], np.column_stack([-slopes, np.ones(16)]), heights, bounds=(None, None)).x
    tilted, rings = slopes.any(axis=1), []
    for level in top - np.arange(1, 30):
        planes = np.column_stack([-slopes, level - heights])[tilted]
        vertices = HalfspaceIntersection(planes, np.array(peak)).intersections
        ring = vertices[np.argsort(np.arctan2(*(vertices - peak).T))]
        rings.append(np.vstack([ring, ring[:1], [np.nan, np.nan]]))
    thin, thick = np.vstack(rings), np.vstack(rings[4::5])
    marked = np.array([ring[np.nanargmin(ring[:, 0])] for ring in rings[4:10:5]])
    return [
        charts.guide(thin[:, 0], thin[:, 1], PALE, 1),
        charts.guide(thick[:, 0], thick[:, 1], PALE._replace(colour=GREY), 1),
        charts.labels(marked[:, 0], marked[:, 1], [fixed(level, 0) for level in dual_at(marked)], GREY),
        charts.markers(peak[0], peak[1], GUIDE._replace(name="peak", marker="cross"), 13),
    ], float(top)


def frames(s: TwoPrices) -> Iterator[Frame]:
    (contours, top), paths = _landscape(), {name: _path((s.x, s.y), rule) for name, rule in _entries(s).items()}
    trails, climbs, told = [], [], []
    facts: dict[str, float | str] = {"peak": top, "minimum": float(np.add(A, B).min())}
    for name, (points, stop) in paths.items():
        style, shown = STYLES[name], points[: s.iterations + 1]
        duals, ending = dual_at(shown), ENDINGS.get(stop, "") if len(shown) == len(points) else ""
        if ending and duals.max() > top - 1e-6:
            ending = "at the peak"
        trails += [
            charts.line(shown[:, 0], shown[:, 1], style, 2.5, dots=7, legend=True),
            charts.labels(shown[-1, 0], shown[-1, 1], [f"\u2002{ending}"], style.colour, "top right"),
        ]
        climbs.append(charts.line(np.arange(len(duals)), duals, style, 2, dots=6))
        facts |= {f"dual_{name}": float(duals.max()), f"stop_{name}": ending or "budget"}
        told.append(
            (duals.max(), f"{style.name} {'jams at' if ending == 'jammed' else 'reaches'} {fixed(duals.max(), 2)}")
        )
    start = charts.markers(s.x, s.y, YOURS._replace(name="start"), 18)
    traces = [*contours, *map(charts.answer, trails), start]
    x, y = Axis("price λ₁", *_X), Axis("price λ₂", *_Y)
    low = min(float(dual_at(np.array([s.x, s.y]))), 0) - 1
    climb = [charts.guide([-1, _ITERATIONS + 1], top), *map(charts.answer, climbs)]
    drawn = [
        Chart("map", "Contours of the dual; click to start elsewhere", x, y, traces, click=("x", "y")),
        Chart(
            "climb",
            "The dual on the way",
            Axis("iteration", -0.5, _ITERATIONS + 0.5),
            Axis("dual", low, top + 1),
            climb,
        ),
    ]
    ranked = [text for _, text in sorted(told, reverse=True)]
    listed = ", ".join([*ranked[:-1][:3], ranked[-1]])
    formula = (
        rf"\min_{{p,q}} (A_{{pq}} + \lambda_1 p + \lambda_2 q) + \min_{{p,q}} (B_{{pq}} - \lambda_1 p - \lambda_2 q), "
        rf"\quad A = {_matrix(A)}, \quad B = {_matrix(B)}, \quad \lambda = ({latex(s.x)},\ {latex(s.y)})"
    )
    yield Frame(
        drawn, f"The peak is {fixed(top, 2)}; in {counted(s.iterations, 'iteration')} {listed}.", formula, facts=facts
    )


def _matrix(table: list[list[int]]) -> str:
    return r"\begin{pmatrix}" + r" \\ ".join(" & ".join(map(str, row)) for row in table) + r"\end{pmatrix}"


def snippet(s: TwoPrices) -> str:
    body = f"""{inspect.getsource(two_trees)}\n{inspect.getsource(walk).replace(" -> Floats", "")}
plotted = {{}}
for method, options in rules.items():
    path = walk(optimize.start(two_trees(a, b, start), method, 2000, **options), start, iterations)
    plotted[method + ": first price"], plotted[method + ": second price"] = path.T"""
    options = {name: dict(rule.options) for name, rule in _entries(s).items()}
    return program(body, a=A, b=B, start=(s.x, s.y), iterations=s.iterations, rules=options)


VIEW = View(
    name="plane",
    title="Two prices",
    question="Why does the best step get stuck?",
    settings=TwoPrices,
    frames=frames,
    arrangement=Arrangement(("map climb",), widths=(7.4, 4.6)),
    explanation=(
        "Two subproblems share two binary variables, $p$ and $q$, with a price on each. The dual is a roof of flat "
        "faces, and the corners of the contours trace its ridges. A subgradient is the slope of one face.\n\n"
        "An exact search climbs its face until it meets a ridge, and stops exactly there. On a ridge the oracle "
        "reports one of the faces that meet. A step along either slope leads onto the other face, which is level in "
        "that direction, so nothing is gained: the search has **jammed**, although the ridge itself still climbs. A "
        "rule that overshoots lands on the other face, and zigzags up the ridge.\n\n"
        "The paths come from the same rules and the same loop that solve stereo problems."
    ),
    symbols={
        r"\lambda_1, \lambda_2": "what the first subproblem pays, and the second is paid, for p = 1 and for q = 1",
        "A, B": "the two subproblems' costs",
        "a": "the constant of the constant rule, of a/k and of momentum",
    },
    source=f"{lab.SLIDES}: eqs. (3) and (4).",
    code=(two_trees, rules.exact, rules.adaptive),
    warm_up=(TwoPrices(), TwoPrices(rules="aggregate_bundle")),
    snippet=snippet,
)
