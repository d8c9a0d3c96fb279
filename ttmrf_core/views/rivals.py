"""Partition function: Figs. 5 and 6 of Novikov et al., the train against other approximations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ttmrf_core import inference, mrf, tt
from ttmrf_core.arrays import Floats

from . import charts, ising
from .charts import Axis, Chart
from .common import TENSOR_TRAIN_PAPER, models_slider, side_slider, tolerance_slider
from .controls import Choice, Slider
from .log_z_charts import error_axis, on_error_axis, true_error
from .numbers import latex, plain
from .pacing import GLIMPSE, paced
from .palette import RIVALS
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

METHODS: dict[str, Callable[[mrf.Model], Any]] = {
    "bp": partial(inference.belief_propagation, max_iterations=100),
    "mean_field": partial(inference.mean_field, max_iterations=100),
    "tree_ep": partial(inference.tree_ep, max_iterations=100),
    "ais": inference.annealed_importance_sampling,
    "gibbs": inference.gibbs,
    "wish": inference.wish,
}
_SPREADS = (0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0)


class _Figure(NamedTuple):
    title: str
    values: tuple[float, ...]  # of the temperature or the spread
    methods: tuple[str, ...]


_FIGURES = {
    "5a": _Figure(
        "log Z by temperature", (0.1, 0.3, 1, 2, 3, 10, 100, 1000), ("tt", "bp", "mean_field", "tree_ep", "ais")
    ),
    "5b": _Figure("log Z against WISH", _SPREADS, ("tt", "wish")),
    "6": _Figure("Marginals", _SPREADS, ("tt", "bp", "mean_field", "tree_ep", "gibbs")),
}
Errors = dict[str, Floats]  # by method: [model, value], NaN until computed


@cache
def _side_slider(figure: str) -> Slider:
    return side_slider(4, 4) if figure == "5b" else side_slider(10, 10)


@dataclass(frozen=True)
class Rivals(Settings):
    tolerance: float = setting(tolerance_slider(1e-10))
    models: int = setting(models_slider())
    figure: str = setting(Choice("Figure", {name: figure.title for name, figure in _FIGURES.items()}))
    side: int = setting(lambda settings: _side_slider(settings.figure))


def frames(s: Rivals) -> Iterator[Frame]:
    error = r"\frac1n \sum_i |\tilde p_i(-1) - p_i(-1)|" if s.figure == "6" else r"|\log \tilde Z - \log Z|"
    formula = rf"\text{{error}} = {error}, \qquad n = {s.side**2}, \quad \varepsilon = {latex(s.tolerance)}"
    for errors, done in paced(_errors(s), GLIMPSE):
        quartiles = {method: _quartiles(table) for method, table in errors.items()}
        share = float(np.mean([~np.isnan(table) for table in errors.values()]))
        finished = int(share * s.models + 1e-9)
        progress = None if done else Progress(share, f"Model {min(finished + 1, s.models)} of {s.models}")
        chart, facts = _chart(s, quartiles, finished), _facts(s, quartiles) if done else {}
        legend = [charts.line([], [], RIVALS[method], dots=8, legend=True) for method in quartiles]
        posed = replace(chart, traces=legend)
        yield Frame([chart], _reading(quartiles, finished), formula, progress, facts, [posed])


def _temperature_and_spread(s: Rivals, value: float) -> tuple[float, float | None]:
    return (value, None) if s.figure == "5a" else (1.0, value)


def _errors(s: Rivals) -> Iterator[Errors]:
    figure = _FIGURES[s.figure]
    errors = {method: np.full((s.models, len(figure.values)), np.nan) for method in figure.methods}
    for seed, at in np.ndindex(s.models, len(figure.values)):
        temperature, spread = _temperature_and_spread(s, figure.values[at])
        grid = ising.Grid(s.side, temperature, seed, spread)
        for method in figure.methods:
            errors[method][seed, at] = _error(grid, method, s.figure == "6", s.tolerance if method == "tt" else 0.0)
            yield errors


@lru_cache(30_000)
def _error(grid: ising.Grid, method: str, of_marginals: bool, tolerance: float) -> float:
    model = ising.model(grid)
    if of_marginals:
        found = tt.marginals(model, tolerance, interval=False) if method == "tt" else METHODS[method](model).marginals
        return float(np.abs(np.array(found) - ising.exact_marginals(grid))[:, 0].mean())
    result = tt.partition_function(model, tolerance, interval=False) if method == "tt" else METHODS[method](model)
    return true_error(result.log_z, ising.exact_log_z(grid))


def _quartiles(table: Floats) -> Floats:
    """[lower quartile, median, upper quartile] for each value that has a result yet."""
    columns = [column[~np.isnan(column)] for column in on_error_axis(table).T]
    ranked = [np.sort(column) for column in columns if len(column)]
    return np.array([np.interp([0.25, 0.5, 0.75], np.linspace(0, 1, len(c)), c) for c in ranked]).reshape(-1, 3).T


def _chart(s: Rivals, quartiles: dict[str, Floats], finished: int) -> Chart:
    values, traces = _FIGURES[s.figure].values, []
    for method, (lower, median, upper) in quartiles.items():
        known = values[: len(median)]
        traces += [
            charts.band(known, lower, upper, RIVALS[method], 0.18),
            charts.line(known, median, RIVALS[method], dots=8),
        ]
    y = Axis("mean error of a marginal", 2e-16, 10, log=True) if s.figure == "6" else error_axis("error in log Z")
    ends = [median[-1] if len(median) else 1.0 for _, median, _ in quartiles.values()]
    heights = 10 ** charts.spread_apart(np.log10(ends), 1.25, -15, np.log10(y.high) - 0.5)
    styles = [RIVALS[method] for method in quartiles]
    traces.append(
        charts.labels(
            values[-1], heights, [f"\u2003{style.name}" for style in styles], [style.colour for style in styles]
        )
    )
    if s.figure == "5a":
        x = Axis("temperature T", 0.09, 1050, log=True, ticks={value: plain(value) for value in values})
    else:
        x = Axis("couplings uniform within ±f", 0.2, 3.02)
    title = f"Median and quartiles over {finished} grids of {s.side} × {s.side} (Fig. {s.figure})"
    return Chart("errors", title, x, y, list(map(charts.answer, traces)), right_margin=170)


def _facts(s: Rivals, quartiles: dict[str, Floats]) -> dict[str, float | str]:
    """Each method's largest median error, and the temperature or spread at which it has it."""
    facts: dict[str, float | str] = {"best_rival": RIVALS[_closest(quartiles)].name, "rival_wins": _beaten(quartiles)}
    for method, (_, median, _) in quartiles.items():
        facts[f"{method}_worst_error"] = float(median.max())
        facts[f"{method}_worst_at"] = _FIGURES[s.figure].values[median.argmax()]
    return facts


def _closest(quartiles: dict[str, Floats]) -> str:
    return min((method for method in quartiles if method != "tt"), key=lambda method: quartiles[method][1].max())


def _beaten(quartiles: dict[str, Floats]) -> int:
    return int((np.min([median for _, median, _ in quartiles.values()], axis=0) < quartiles["tt"][1]).sum())


def _reading(quartiles: dict[str, Floats], finished: int) -> str:
    if not finished:
        return "The first model's points are coming in."
    ours, closest, beaten = quartiles["tt"][1], _closest(quartiles), _beaten(quartiles)
    outcome = (
        f"a rival has the lower median at {beaten} of {len(ours)} settings"
        if beaten
        else "no rival's median is lower anywhere"
    )
    return (
        f"The train's median error is at most {plain(ours.max(), 2)}, and that of the best rival, "
        f"{RIVALS[closest].name}, at most {plain(quartiles[closest][1].max(), 2)}; {outcome}."
    )


_SNIPPET = """
    methods = {
        "bp": lambda model: inference.belief_propagation(model, max_iterations=100),
        "mean_field": lambda model: inference.mean_field(model, max_iterations=100),
        "tree_ep": lambda model: inference.tree_ep(model, max_iterations=100),
        "ais": inference.annealed_importance_sampling,
        "gibbs": inference.gibbs,
        "wish": inference.wish,
    }

    def error(name, model):
        if of_marginals:
            found = tt.marginals(model, tolerance, interval=False) if name == "tt" else methods[name](model).marginals
            return np.abs(np.array(found) - inference.exact(model).marginals)[:, 0].mean()
        found = tt.partition_function(model, tolerance, interval=False) if name == "tt" else methods[name](model)
        exact = inference.transfer_matrix(model)
        return max(abs(found.log_z - exact), np.spacing(abs(exact)))

    grids = [[mrf.ising_grid(side, t, seed, f) for t, f in zip(temperatures, spreads)] for seed in range(models)]
    errors = {name: [[error(name, model) for model in row] for row in grids] for name in names}

    plotted = {f"median error of {name}": np.median(np.clip(errors[name], 3e-16, 1e4), axis=0) for name in names}
"""


def snippet(s: Rivals) -> str:
    figure = _FIGURES[s.figure]
    temperatures, spreads = zip(*(_temperature_and_spread(s, value) for value in figure.values), strict=True)
    return program(
        _SNIPPET,
        side=s.side,
        models=s.models,
        tolerance=s.tolerance,
        temperatures=temperatures,
        spreads=spreads,
        names=figure.methods,
        of_marginals=s.figure == "6",
    )


VIEW = View(
    name="rivals",
    title="Rivals",
    question="How does the train compare with the usual approximations?",
    settings=Rivals,
    frames=frames,
    arrangement=Arrangement(("errors",), widths=(1,)),
    explanation=(
        "These are the paper's three comparisons, each on fresh random grids. The train is the balanced one; its "
        "error follows its tolerance, so a loose tolerance lets the rivals win.\n\n"
        "Belief propagation, mean field and TreeEP get up to 100 iterations. Annealed importance sampling has the "
        "paper's 1000 steps and 70 chains, and Gibbs sampling 10,000 sweeps. WISH needs an exact minimisation under "
        "parity constraints, done here by enumeration, so it runs on 4 × 4 grids where the "
        "paper used a cluster for 10 × 10.\n\n"
        "The comparison flatters the train: these grids are narrow enough to be solved exactly, which is where the "
        "reference values come from, while the rivals also run on models of any width."
    ),
    symbols={
        "f": "the range of the random couplings, at T = 1",
        "p_i": "the marginal of spin i",
        r"\varepsilon": "the train's tolerance",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Figs. 5a, 5b and 6, in sections 7.3 and 7.4.",
    code=(inference.belief_propagation, inference.mean_field, inference.tree_ep, inference.gibbs, inference.wish),
    warm_up=tuple(Rivals(models=1, figure=figure, side=2) for figure in _FIGURES),
    snippet=snippet,
)
