"""Partition function: a guarantee on many models, beside a sampler's error bars."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ttmrf_core import inference
from ttmrf_core.streams import awaiting
from ttmrf_core.tt import interval

from . import charts, ising
from .charts import Axis, Chart
from .common import TENSOR_TRAIN_PAPER, models_slider, side_slider, spread_slider, temperature_slider, tolerance_slider
from .controls import Slider
from .log_z_charts import width_text
from .numbers import plain, round_up
from .pacing import GLIMPSE, paced
from .palette import EXACT, MISS, RIVALS, TIGHT_BOUND, Style
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_CHAINS, _STANDARD_ERRORS = 30, 1.96
Bar = tuple[float, float, float]  # lower end, estimate and upper end, less the exact log Z


@dataclass(frozen=True)
class Coverage(Settings):
    tolerance: float = setting(tolerance_slider(1e-4))
    temperature: float = setting(temperature_slider(1.0))
    steps: int = setting(
        Slider("Annealing steps", "", 10, 1000, default=100, log_steps=40, marks={10: "", 100: "", 1000: ""})
    )
    models: int = setting(models_slider(more=True))
    side: int = setting(side_slider(10, 12, more=True))
    spread: float = setting(spread_slider(0.0, more=True))


def frames(s: Coverage) -> Iterator[Frame]:
    for (ours, sampled), done in paced(_bars(s), GLIMPSE):
        drawn = [_chart("train", "Train, guaranteed", s, ours, TIGHT_BOUND)]
        drawn.append(_chart("sampler", "Sampler, 95% bars", s, sampled, RIVALS["ais"]))
        formula = (
            r"\text{train: } |Z - \tilde Z| \le \sum_i \|l_i\|\, \|e_i\|, \qquad \text{sampler: } "
            rf"\log \bar w \pm {_STANDARD_ERRORS}\, \frac{{\operatorname{{sd}}(w)}}{{\bar w \sqrt{{{_CHAINS}}}}}"
        )
        progress = None if done else Progress(len(sampled) / s.models, "Drawing models")
        posed = [replace(chart, title=f"{chart.title.partition(':')[0]}: how many miss?") for chart in drawn]
        facts = _facts("train", ours) | _facts("sampler", sampled) | {"models": len(ours)} if done else {}
        yield Frame(drawn, _reading(ours, sampled), formula, progress, facts, posed)


def _bars(s: Coverage) -> Iterator[tuple[list[Bar], list[Bar]]]:
    ours: list[Bar] = []
    sampled: list[Bar] = []
    for seed in range(s.models):
        grid = ising.Grid(s.side, s.temperature, seed, s.spread or None)
        result = yield from awaiting((ours, sampled), ising.estimate(grid, s.tolerance))
        exact = ising.exact_log_z(grid)
        ours.append((result.lower - exact, result.log_z - exact, result.upper - exact))
        sampled.append(_sampled(grid, s.steps))
        yield ours, sampled


@lru_cache(4096)
def _sampled(grid: ising.Grid, steps: int) -> Bar:
    result = inference.annealed_importance_sampling(ising.model(grid), steps, _CHAINS, seed=grid.seed)
    error, reach = result.log_z - ising.exact_log_z(grid), _STANDARD_ERRORS * result.standard_error
    return error - reach, error, error + reach


def _misses(bars: list[Bar]) -> np.ndarray:
    return np.array([lower > 0 or upper < 0 for lower, _, upper in bars], bool)


def _typical_width(bars: list[Bar]) -> float:
    return float(np.median([(upper - lower) / 2 for lower, _, upper in bars]))


def _facts(name: str, bars: list[Bar]) -> dict[str, float]:
    return {
        f"{name}_misses": int(_misses(bars).sum()),
        f"{name}_too_low": sum(int(upper < 0) for _, _, upper in bars),
        f"{name}_half_width": _typical_width(bars),
    }


def _chart(name: str, title: str, s: Coverage, bars: list[Bar], style: Style) -> Chart:
    ends, missed = np.array(bars).reshape(-1, 3), _misses(bars)
    reach = round_up(1.05 * np.abs(ends[np.isfinite(ends)]).max(initial=1e-15))
    lower, estimate, upper = np.maximum(ends, -100 * reach).T
    index, traces = np.arange(1, len(bars) + 1), [charts.guide([0, s.models + 1], 0, EXACT)]
    for chosen, look in ((~missed, style._replace(name="holds")), (missed, MISS)):
        strokes = charts.segments(index[chosen], index[chosen]), charts.segments(lower[chosen], upper[chosen])
        traces += [
            charts.answer(charts.guide(*strokes, look._replace(dash="solid"), 2)),
            charts.answer(charts.markers(index[chosen], estimate[chosen], look, 9 if look is MISS else 6, legend=True)),
        ]
    x, y = Axis("model", 0, s.models + 1), Axis("distance from the exact log Z", -reach, reach, most_ticks=6)
    return Chart(name, f"{title}: {missed.sum()} of {len(bars)} miss", x, y, traces)


def _reading(ours: list[Bar], sampled: list[Bar]) -> str:
    if not ours:
        return "Drawing the first model."
    widths = [_typical_width(bars) for bars in (ours, sampled)]
    open_ended = sum(lower == -math.inf for lower, _, _ in ours)
    typical = f"{open_ended} have no lower end" if open_ended else f"typically {width_text(widths[0])}"
    return (
        f"Of {len(ours)} guaranteed intervals ({typical}), {_misses(ours).sum()} miss; of the sampler's bars "
        f"(typically {width_text(widths[1])}), {_misses(sampled).sum()} do, "
        f"where 95% would mean about {plain(len(ours) / 20, 2)}."
    )


def snippet(s: Coverage) -> str:
    body = """
        errors = {}
        for seed in range(models):
            model = mrf.ising_grid(side, temperature, seed, spread)
            exact = inference.transfer_matrix(model)
            train = tt.partition_function(model, tolerance)
            sampled = inference.annealed_importance_sampling(model, steps, chains, seed=seed)
            for name, estimate, holds in [
                ("the train's interval", train.log_z, train.lower <= exact <= train.upper),
                ("the sampler's bar", sampled.log_z, abs(sampled.log_z - exact) <= 1.96 * sampled.standard_error),
            ]:
                errors.setdefault(f"error where {name} {'holds' if holds else 'misses'}", []).append(estimate - exact)

        plotted = errors
    """
    return program(
        body,
        models=s.models,
        side=s.side,
        temperature=s.temperature,
        spread=s.spread or None,
        tolerance=s.tolerance,
        steps=s.steps,
        chains=_CHAINS,
    )


VIEW = View(
    name="coverage",
    title="No misses",
    question="Over many models, how many intervals miss?",
    settings=Coverage,
    frames=frames,
    arrangement=Arrangement(("train sampler",), widths=(1, 1)),
    explanation=(
        "Each bar is one random grid, drawn around its exact $\\log Z$. The train's interval is a deterministic bound: "
        "it may be wide, or lack a lower end, but it does not miss.\n\n"
        "Annealed importance sampling averages the weights of independent chains, and estimates its error from their "
        "spread. A few rare chains should carry most of the weight. When none of them turns up, the estimate is too "
        "low *and* looks precise, so the bars miss more often than one time in twenty, and mostly on one side. More "
        "annealing steps, or a hotter grid, mend that. Note that the two charts have their own scales."
    ),
    symbols={
        "e_i": "what rounding i dropped",
        "l_i": "the product of the later matrices",
        "w": "a chain's importance weight",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Theorem 2. The sampler is that of R. Neal, *Annealed importance sampling*, 2001.",
    code=(interval.error_bound, inference.annealed_importance_sampling),
    warm_up=(Coverage(models=1, side=3), Coverage(models=1, side=8, temperature=0.2, spread=1.0)),
    snippet=snippet,
)
