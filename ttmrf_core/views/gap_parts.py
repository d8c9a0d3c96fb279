"""Step rules: the gap between the best energy and the best dual, split by what is to blame."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import inference, mrf, optimize
from ttmrf_core.optimize import forest_oracle
from ttmrf_core.streams import last

from . import charts, lab
from .binary_models import factors_of_order, roof_dual
from .charts import Axis, Chart
from .common import SEED
from .controls import Choice, Slider
from .numbers import counted, fixed
from .palette import BLUE, GREEN, INK, PALE, VERMILION, Style
from .rule_styles import STYLES
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, View

_CALLS = 500
_PARTS = (Style("not converged", BLUE), Style("relaxation", VERMILION), Style("rounding", GREEN))
_LEVELS = ("best dual", "LP optimum", "minimum", "best energy")
_RULES = ("adaptive", "harmonic", "exact", "aggregate_bundle")
_CALL_SLIDER = Slider(
    "Oracle calls spent", "", 1, _CALLS, 8, log_steps=130, marks={1: "", 10: "", 100: "", _CALLS: ""}, playable=True
)


@dataclass(frozen=True)
class GapParts(Settings):
    frustration: float = setting(
        Slider("Frustration", "", 0.0, 1.0, 1.0, 0.0025, marks={0.0: "none", 0.5: "", 1.0: ""})
    )
    calls: int = setting(_CALL_SLIDER)
    model: str = setting(Choice("Model", {"grid": "8 × 8 grid", "triangle": "Triangle"}))
    rule: str = setting(Choice("Rule", {name: STYLES[name].name for name in _RULES}, more=True))
    seed: int = setting(SEED)


def triangle(frustration: float, seed: int) -> mrf.Model:
    third = frustration * np.eye(2) + (1 - frustration) * (1 - np.eye(2))
    return mrf.Model.from_factors([2, 2, 2], [([0, 1], np.eye(2)), ([1, 2], np.eye(2)), ([0, 2], third)])


def grid(frustration: float, seed: int) -> mrf.Model:
    random = np.random.default_rng(seed)
    weights = [np.clip(8 * (random.random(size) - frustration / 2), -1, 1) for size in ((8, 7), (7, 8))]
    return mrf.grid_model(random.uniform(0, 2, (8, 8, 2)), 1 - np.eye(2), *weights)


class _Truth(NamedTuple):
    model: mrf.Model
    problem: optimize.Decomposition
    relaxed: float
    minimum: float


_MODELS = {"grid": (grid, "auto"), "triangle": (triangle, "edges")}


@lru_cache(64)
def _truth(name: str, frustration: float, seed: int) -> _Truth:
    build, split = _MODELS[name]
    model = build(frustration, seed)
    minimum = inference.exact(model).min_energy
    return _Truth(model, optimize.Decomposition(model, split), min(roof_dual(model), minimum), minimum)


def frames(s: GapParts) -> Iterator[Frame]:
    model, problem, relaxed, minimum = _truth(s.model, s.frustration, s.seed)
    now, whole = (last(optimize.start(problem, s.rule, calls).results()) for calls in (s.calls, _CALLS))
    levels = [min(now.best_dual[-1], relaxed), relaxed, minimum, max(now.energy, minimum)]
    parts = [float(part) if part > 1e-7 else 0.0 for part in np.diff(levels)]
    low, high = whole.dual[0], max(whole.primal[0], minimum, whole.dual[0] + 1)
    y = Axis("energy", low - 0.08 * (high - low), high + 0.08 * (high - low))
    drawn = [_history(whole, now, levels, y), _stack(levels, parts, y), _picture(model, now.labels)]
    told = ", ".join(f"{fixed(part, 2)} {style.name}" for part, style in zip(parts, _PARTS, strict=True))
    verdict = "no step rule can close the relaxation's part" if parts[1] else "the relaxation is tight here"
    reading = f"After {counted(now.oracle_calls, 'oracle call')} the gap is {fixed(sum(parts), 2)}: {told}; {verdict}."
    formula = r" \;\le\; ".join(
        rf"\underbrace{{{fixed(level, 2)}}}_{{\text{{{name}}}}}" for level, name in zip(levels, _LEVELS, strict=True)
    )
    names = ("dual", "lp", "minimum", "energy", "not_converged", "relaxation", "rounding", "gap")
    facts = {
        name: round(float(value), 8) + 0.0 for name, value in zip(names, [*levels, *parts, sum(parts)], strict=True)
    }
    yield Frame(
        drawn, reading, formula.replace("−", "-"), facts=facts, posed=[replace(drawn[0], y=replace(y, ticks={}))]
    )


def _history(whole: optimize.MinimizeResult, now: optimize.MinimizeResult, levels: list[float], y: Axis) -> Chart:
    x = np.unique(np.geomspace(1, _CALLS, 80).round().astype(int))
    dual, primal = (np.pad(curve, (0, _CALLS - len(curve)), mode="edge") for curve in (whole.best_dual, whole.primal))
    primal[now.oracle_calls - 1 :] = np.minimum(primal[now.oracle_calls - 1 :], now.energy)
    dual, primal = dual[x - 1], primal[x - 1]
    edges = [dual, np.full(len(x), levels[1]), np.full(len(x), levels[2]), primal]
    traces = [
        charts.band(x, below, above, style, 0.22) for below, above, style in zip(edges, edges[1:], _PARTS, strict=False)
    ]
    traces += [charts.line(x, dual, Style(_LEVELS[0], BLUE)), charts.line(x, primal, Style(_LEVELS[3], GREEN))]
    traces += [
        charts.line([1, _CALLS], levels[at], Style(_LEVELS[at], INK, dash), 2)
        for at, dash in ((1, "dash"), (2, "solid"))
    ]
    heights = charts.spread_apart([edge[-1] for edge in edges], 0.055 * (y.high - y.low), y.low, y.high)
    traces.append(charts.labels(_CALLS, heights, [f"\u2002{name}" for name in _LEVELS], [BLUE, INK, INK, GREEN]))
    cursor = charts.guide(now.oracle_calls, [y.low, y.high])
    axis = Axis("oracle calls", 1, _CALLS, log=True)
    return Chart(
        "history",
        "Four numbers",
        axis,
        y,
        [*map(charts.answer, traces), cursor],
        click=("calls", None),
        right_margin=100,
    )


def _stack(levels: list[float], parts: list[float], y: Axis) -> Chart:
    traces = [charts.band([0, 1], levels[at], levels[at + 1], style, 0.75) for at, style in enumerate(_PARTS)]
    heights = charts.spread_apart(np.convolve(levels, [0.5, 0.5], "valid"), 0.06 * (y.high - y.low), y.low, y.high)
    texts = [f"\u2002{style.name}: {fixed(part, 2)}" for part, style in zip(parts, _PARTS, strict=True)]
    traces.append(charts.labels(1, heights, texts, [style.colour for style in _PARTS]))
    x, y = Axis(" ", 0, 5.5, ticks={}), Axis("", y.low, y.high, hidden=True)
    return Chart("parts", "Three parts", x, y, list(map(charts.answer, traces)), right_margin=0)


def _picture(model: mrf.Model, labels: np.ndarray) -> Chart:
    rows, columns = (
        np.divmod(np.arange(64), 8) if len(labels) > 3 else (np.array([6.1, 0.9, 6.1]), np.array([0.5, 3.5, 6.5]))
    )
    ends, tables = factors_of_order(model, 2)
    repels = tables[:, 0] > tables[:, 1]
    unhappy = tables[np.arange(len(ends)), labels[ends] @ [2, 1]] > tables.min(axis=1)

    def strokes(chosen: np.ndarray, style: Style, width: float) -> charts.Trace:
        across, down = (charts.segments(*side[ends[chosen]].T) for side in (columns, rows))
        return charts.guide(across, down, style, width)

    traces = [
        charts.answer(strokes(unhappy, PALE._replace(colour=VERMILION), 8)),
        strokes(~repels, Style("", INK), 1.5),
        strokes(repels, Style("", INK, "dot"), 1.5),
        charts.markers(columns, rows, Style("label 0", INK), 15),
        charts.markers(columns[labels == 0], rows[labels == 0], Style("label 0", "#ffffff"), 11),
    ]
    x, y = Axis("", -0.4, 7.4, hidden=True), Axis("", 7.4, -0.4, hidden=True)
    return Chart("labels", "Dotted repel; thick are broken", x, y, traces, square=True, right_margin=0)


def snippet(s: GapParts) -> str:
    build, split = _MODELS[s.model]
    body = f"""{inspect.getsource(build)}
model = {build.__name__}(frustration, seed)
run = optimize.minimize(model, method, {_CALLS}, split=split)
minimum = inference.exact(model).min_energy
calls = np.unique(np.geomspace(1, {_CALLS}, 80).round().astype(int))

plotted = {{
    "best dual": np.pad(run.best_dual, (0, {_CALLS} - run.oracle_calls), mode="edge")[calls - 1],
    "LP optimum": [min(optimize.minimize(model, "lp").bound, minimum)] * 2,
    "minimum": [minimum] * 2,
}}"""
    return program(body, frustration=s.frustration, seed=s.seed, method=s.rule, split=split)


VIEW = View(
    name="gap",
    title="The gap",
    question="Would a better rule close the gap?",
    settings=GapParts,
    frames=frames,
    arrangement=Arrangement(("history parts labels",), widths=(5.9, 2.4, 3.7)),
    explanation=(
        "A run knows two numbers: its best dual and its best energy. Between them lie two that it does not know. The "
        "best that any multipliers can give is the optimum of the **LP relaxation**, here found by a graph cut. The "
        "true minimum comes from a junction tree.\n\n"
        "A step rule can only shrink the lowest part, **not converged**. The top part, **rounding**, needs a better "
        "way to turn the trees' answers into one labelling. The middle part belongs to the **relaxation** itself. So a "
        "dual that has gone flat does not prove the labelling optimal.\n\n"
        "In the triangle each edge is a subproblem and, at full frustration, costs 1 if its ends are equal. Alone, "
        "each edge can pay nothing. But two labels cannot make three variables all differ, so the "
        "minimum is 1 and the best dual 0. On the grid, frustration turns up to half of the edges from attracting to "
        "repelling."
    ),
    symbols={r"\text{LP optimum}": "the least energy over the local polytope R, and the maximum of the dual"},
    source=(
        f"{lab.SLIDES}: “LP relaxation”, and eq. (3). With two labels, its optimum is the roof dual of Hammer, Hansen "
        "and Simeone (1984)."
    ),
    code=(triangle, grid, forest_oracle.forest_subgradient),
    warm_up=(GapParts(), GapParts(model="triangle", rule="aggregate_bundle"), GapParts(model="triangle")),
    snippet=snippet,
)
