"""Partition function: where the slack in the paper's bounds comes from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from ttmrf_core import tt
from ttmrf_core.streams import last
from ttmrf_core.tt import balance, printed

from . import charts, ising
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, side_slider, spread_slider, temperature_slider, tolerance_slider
from .controls import Choice, Slider
from .numbers import plain, power_of_ten, round_up
from .pacing import WHOLE, paced
from .palette import DENSE, EXACT, NORMS, PRINTED, TIGHT_BOUND, TRUE_ERROR
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_DECADE, _FLOOR = math.log(10), -17.0


@cache
def _spin_slider(spins: int) -> Slider:
    return Slider("Sweep, down to spin", "i", 1, spins, default=1, marks={1: "end", spins: "start"})


@dataclass(frozen=True)
class Slack(Settings):
    temperature: float = setting(temperature_slider(10.0))
    tolerance: float = setting(tolerance_slider(1e-4))
    side: int = setting(side_slider(6, 10, more=True))
    spin: int = setting(lambda settings: _spin_slider(settings.side**2))
    split: str = setting(
        Choice("Cores", {"svd": "As printed", "symmetric": "Split evenly", "balanced": "Also balanced"})
    )
    spread: float = setting(spread_slider(0.0, more=True))
    seed: int = setting(SEED)

    @property
    def grid(self) -> ising.Grid:
        return ising.Grid(self.side, self.temperature, self.seed, self.spread or None)


def frames(s: Slack) -> Iterator[Frame]:
    grid = s.grid
    exact, ours = ising.exact_log_z(grid), last(ising.estimate(grid, s.tolerance))
    assert ours is not None
    decades = {"ours": (ours.upper + math.log(-math.expm1(ours.log_z - ours.upper)) - exact) / _DECADE}
    for result, done in paced(ising.printed(grid, s.tolerance, s.split), WHOLE):  # noqa: B007
        if not done:
            running, progress = "Running the printed algorithm.", Progress(0.5, "Sweeping")
            yield Frame([_bounds(decades)], running, _formula(None), progress, posed=[_bounds({})])
    assert result is not None
    decades |= {name: (bound - exact) / _DECADE for name, bound in result.log_bounds.items()}
    decades["error"] = math.log10(max(abs(math.expm1(min(result.log_z - exact, 700))), math.ulp(exact)))
    drawn = [_bounds(decades), _norms(s, result), _terms(s, result, exact)]
    posed = [
        _bounds({"error": decades["error"]}),
        replace(drawn[2], title="Theorem 2's terms", y=_decade_axis(drawn[2].y.title, 0)),
    ]
    reading = f"{_reading(decades, abs(result.log_z - exact))}; {_one_percent(grid)}."
    yield Frame(drawn, reading, _formula(decades), facts=_facts(grid, decades, result.log_z - exact), posed=posed)


def _facts(grid: ising.Grid, decades: dict[str, float], nats: float) -> dict[str, float]:
    """The bounds and the relative error are multiples of Z. A bound past the range of floats is infinite."""
    names = {"ours": "two_sweep_bound", "error": "relative_error"}
    facts = {names.get(name, f"{name}_bound"): 10**size if size < 308 else math.inf for name, size in decades.items()}
    certified = _certified(grid)
    return facts | {
        "error": abs(nats),
        "tolerance_for_one_percent": certified.tolerance if certified else 0.0,
        "rank_for_one_percent": int(certified.ranks.max()) if certified else math.inf,
    }


def _decade_axis(title: str, highest: float) -> Axis:
    top = 5 * math.ceil(max(highest, 4) / 5)
    step = int(round_up(max((top - _FLOOR) / 5, 5)))  # The ticks change seldom, as new ones cost a whole redraw.
    return Axis(title, _FLOOR, top + 1, ticks={k: power_of_ten(k) for k in range(-15 // step * step, 6 * step, step)})


def _bounds(decades: dict[str, float]) -> Chart:
    lanes = {
        "corollary": PRINTED._replace(name="Corollary 1"),
        "cheap": NORMS["cheap"]._replace(name="Theorem 2 with eq. (13)"),
        "spectral": NORMS["spectral"]._replace(name="Theorem 2, spectral norms"),
        "ours": TIGHT_BOUND._replace(name="our two-sweep bound"),
        "error": TRUE_ERROR,
    }
    traces, texts = [charts.guide(0, [-1, 5])], []
    for lane, (name, style) in enumerate(lanes.items()):
        traces.append(charts.band([_FLOOR, decades.get(name, _FLOOR)], lane + 0.08, lane + 0.4, style, 0.85))
        texts.append(f"{style.name}: {power_of_ten(decades[name]) if name in decades else '?'}")
    traces.append(
        charts.labels(_FLOOR, np.arange(len(lanes)) - 0.15, texts, [style.colour for style in lanes.values()])
    )
    x = _decade_axis("bound ÷ Z", max(decades.values(), default=0))
    return Chart(
        "bounds", "Past 1, an interval has no lower end", x, Axis("", 4.6, -0.5, hidden=True), traces, right_margin=24
    )


def _norms(s: Slack, result: tt.PrintedResult) -> Chart:
    spins, values = np.arange(1, s.side**2 + 1), {name: result.log_norms[name] / _DECADE for name in NORMS}
    low, high = math.floor(2 * values["spectral"].min() - 0.1) / 2, math.ceil(2 * max(map(max, values.values()))) / 2
    traces = [charts.line(spins, 10 ** values[name], style, 2, legend=True) for name, style in NORMS.items()]
    x, y = Axis("spin i", 0, s.side**2 + 1), Axis("norm", 10**low, 10**high, log=True)
    return Chart("norms", "Three norms of each step's matrix", x, y, traces)


def _terms(s: Slack, result: tt.PrintedResult, exact: float) -> Chart:
    spins, reached = np.arange(s.spin, s.side**2 + 1), slice(s.spin - 1, None)
    terms = (result.log_terms - exact) / _DECADE
    style = NORMS["spectral"]._replace(name="× later norms")
    dropped = np.log10(np.maximum(result.residuals[reached], 10 ** (_FLOOR + 0.5)))
    traces = [
        charts.guide(s.spin, [_FLOOR, 1000]),
        charts.guide([0, s.side**2 + 1], math.log10(s.tolerance), EXACT, 1),
        charts.markers(spins, dropped, DENSE._replace(name="dropped"), 7, hollow=True, legend=True),
        charts.answer(charts.line(spins, terms[reached], style, legend=True)),
        charts.answer(charts.markers(s.spin, terms[s.spin - 1], style)),
    ]
    so_far = np.logaddexp.reduce(result.log_terms[reached]) - result.log_bounds["spectral"]
    x, y = Axis("← spin i", 0, s.side**2 + 1), _decade_axis("relative size", terms.max())
    return Chart("terms", f"Theorem 2's terms: {math.exp(so_far):.0%} of it so far", x, y, traces, click=("spin", None))


@lru_cache(256)
def _certified(grid: ising.Grid) -> tt.PartitionResult | None:
    try:
        return tt.certify(ising.model(grid), math.log(1.01))
    except ValueError:
        return None


def _one_percent(grid: ising.Grid) -> str:
    if (result := _certified(grid)) is None:
        return "no tolerance lets the two-sweep bound certify Z to 1%"
    return f"the two-sweep bound certifies Z to 1% at ε = {plain(result.tolerance, 1)} and rank {result.ranks.max()}"


def _reading(decades: dict[str, float], nats: float) -> str:
    def factor(looser: str, tighter: str) -> str:
        return power_of_ten(decades[looser] - decades[tighter])

    if nats > 1:
        outcome = f"is wrong by {plain(nats)} nats" if nats < math.inf else "is not even positive"
        return (
            f"Here the estimate itself {outcome}, as rounding dropped the states that hold the mass; Theorem 2 still "
            f"holds, at {power_of_ten(decades['spectral'])} times Z"
        )
    return (
        f"Theorem 2 is {factor('spectral', 'error')} times the true error, the cheap norms of eq. (13) cost another "
        f"factor of {factor('cheap', 'spectral')}, and Corollary 1 another {factor('corollary', 'cheap')}"
    )


def _formula(decades: dict[str, float] | None) -> str:
    value = rf" = 10^{{{decades['spectral']:.1f}}} Z" if decades else ""
    return (
        rf"|Z - \tilde Z| \le \sum_i \|B_1\|_2 \cdots \|B_{{i-1}}\|_2\, \|B_i f_{{i+1}} - f_i\|{value}, \qquad "
        r"\|B_i\|_2 \le U_i = \sum_{x_i} \prod_\ell \|G_i^\ell[x_i]\|_2"
    )


def snippet(s: Slack) -> str:
    body = """
        model = mrf.ising_grid(side, temperature, seed, spread)
        exact = inference.transfer_matrix(model)
        result = tt.printed_partition_function(model, tolerance, split)
        print("error in log Z:", abs(result.log_z - exact))
        for name, log_bound in result.log_bounds.items():
            print(f"the {name} bound is 10^{(log_bound - exact) / np.log(10):.1f} times Z")

        plotted = {f"{name} norm of each step": np.exp(log_norms) for name, log_norms in result.log_norms.items()}
        plotted["log10 of Theorem 2's terms over Z"] = (result.log_terms[spin - 1 :] - exact) / np.log(10)
    """
    return program(
        body,
        **s.grid._asdict(),
        tolerance=s.tolerance,
        split=s.split,
        spin=s.spin,
    )


VIEW = View(
    name="slack",
    title="Slack",
    question="Why is the paper's bound so much larger than the error?",
    settings=Slack,
    frames=frames,
    arrangement=Arrangement(("bounds norms terms",), widths=(4.2, 4, 4)),
    explanation=(
        "This page runs Algorithm 1 as printed. Each rounding drops a share of at most $\\varepsilon$, the black line. "
        "Theorem 2 multiplies what was dropped by the norm of every later matrix, as if each of them magnified it as "
        "much as it can magnify anything. A small excess per step becomes a large one over the sweep, and the early "
        "steps suffer most.\n\n"
        "The paper avoids spectral norms by the bound $U_i$, which adds an excess at every step, "
        "though far less than the Frobenius norm would. Corollary 1 also has every rounding drop all it may.\n\n"
        "The norms depend on how a factor is cut into cores. **Split evenly** shares the singular values between "
        "them. **Also balanced** first moves energy between the factors until they agree about each spin, which "
        "repairs cold grids: at side 10, $T = 0.1$ and seed 1, the estimate is otherwise off by dozens of "
        "nats. The paper's Fig. 3 is side 10, $T = 1$ and couplings within ±1."
    ),
    symbols={
        "B_i": "the matrix that sums out spin i",
        "f_i": "the rounded product of the matrices from i on",
        r"G_i^\ell": "the core of factor ℓ at spin i",
        "U_i": "the paper's cheap bound on the spectral norm",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Algorithm 1, Fig. 3, and eqs. (11) to (13).",
    code=(printed.printed_steps, balance.diffuse, tt.certify),
    warm_up=(Slack(side=2, split="balanced"), Slack(side=4, temperature=0.3, spread=3.0)),
    snippet=snippet,
)
