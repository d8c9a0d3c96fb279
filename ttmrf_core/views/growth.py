"""Rank growth: Fig. 2 of Novikov et al., with constructed, minimal and rounded ranks told apart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import mrf, tt
from ttmrf_core.arrays import Floats
from ttmrf_core.tt.ranks import cut_spectra, padded_spectra

from . import charts
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, temperature_slider, tolerance_slider
from .controls import Slider
from .errands import POLL_SECONDS, errand
from .numbers import latex, plain
from .pacing import GLIMPSE, paced
from .palette import DENSE, ENERGY, PALE, PROBABILITY
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_ALL_CUTS_UP_TO, _QUICK_UP_TO = 6, 9
_TOLERANCES = np.logspace(-12, -1, 23).tolist()
_RANK_AXIS = Axis("largest TT rank", 0.8, 2e4, log=True)
_STYLES = {
    "Theorem 1's bound": DENSE._replace(dash="dot"),
    "energy, constructed": ENERGY,
    "energy, minimal": ENERGY._replace(dash="solid"),
    "probability, constructed": PROBABILITY._replace(dash="dash"),
    "probability, minimal": PROBABILITY,
}


@dataclass(frozen=True)
class Growth(Settings):
    tolerance: float = setting(tolerance_slider(1e-8))
    temperature: float = setting(temperature_slider(10.0))
    side: int = setting(Slider("Largest side", "L", 4, 12, default=12, marks={4: "", 9: "", 12: "paper"}))
    seed: int = setting(SEED)


class Rounded(NamedTuple):
    """One side's probability tensor: at every cut of a small grid, or at the middle cut of a large one."""

    spectra: tt.Spectra
    curve: list[int]  # its rank at each of _TOLERANCES


def frames(s: Growth) -> Iterator[Frame]:
    known: list[Rounded] = []
    for _, done in paced(_quick_sides(s, known), GLIMPSE):
        if not done:
            yield _frame(s, known, Progress(len(known) / (s.side + 1), "Computing singular values"))
    while (side := len(known) + 1) <= s.side:
        arguments = side, s.temperature, s.seed
        if found := errand((__name__, *arguments), rounded_side, *arguments):
            known.append(found)
        else:
            task = f"Computing side {side}: one SVD of order {2**side:,}"
            yield _frame(s, known, Progress((side - 1) / s.side, task, pause=POLL_SECONDS))
    yield _frame(s, known, None)


def _quick_sides(s: Growth, known: list[Rounded]) -> Iterator[None]:
    for side in range(1, min(s.side, _QUICK_UP_TO) + 1):
        known.append(_quick_side(side, s.temperature, s.seed))
        yield


def rounded_side(side: int, temperature: float, seed: int) -> Rounded:
    model, cuts = mrf.ising_grid(side, temperature, seed), None if side <= _ALL_CUTS_UP_TO else [side * (side // 2)]
    spectra = padded_spectra(list(cut_spectra(model, cuts)), model.label_counts)
    return Rounded(spectra, [_rank(spectra, tolerance) for tolerance in _TOLERANCES])


_quick_side = lru_cache(512)(rounded_side)


def _rank(spectra: tt.Spectra, tolerance: float) -> int:
    return int(spectra.ranks(tolerance).max(initial=1))


@cache
def _unrounded(side: int) -> dict[str, float]:
    """These do not depend on the temperature or the fields."""
    model = mrf.ising_grid(side, temperature=10)
    constructed = tt.constructed_ranks(model)
    return {
        "Theorem 1's bound": constructed.theorem_1,
        "energy, constructed": constructed.energy.max(initial=1),
        "energy, minimal": side + 2 if side > 1 else 1,
        "probability, constructed": constructed.probability.max(initial=1),
        "probability, minimal": 2**side if side > 1 else 1,
    }


def _estimates(rounded: list[int], last_side: int) -> Floats:
    """Carry on the growth of the last two sides, within the minimal rank."""
    sides = np.arange(len(rounded) + 1, last_side + 1)
    growth = max(rounded[-1] / rounded[-3], 1) ** 0.5 if len(rounded) > 3 else 2.0
    return np.asarray(np.minimum(rounded[-1] * growth ** (sides - len(rounded)), 2.0**sides).round())


def _frame(s: Growth, known: list[Rounded], progress: Progress | None) -> Frame:
    rounded = [_rank(spectra, s.tolerance) for spectra, _ in known]
    estimates, ends = _estimates(rounded, s.side), _unrounded(s.side)
    last = plain(estimates[-1] if len(estimates) else rounded[-1], 4)
    reading = (
        f"On the {s.side} × {s.side} grid the energy needs rank {s.side + 2}, though the paper's sum has "
        f"{plain(ends['energy, constructed'])}; the probability needs {2**s.side:,}, and rounding at "
        f"ε = {plain(s.tolerance)} leaves {'an estimated ' if len(estimates) else ''}{last}."
    )
    formula = (
        rf"r(E) \le d^{{p/2}} m = 2 \cdot {ends['energy, constructed']:.0f}, "
        rf"\qquad r_{{\min}}(E) = L + 2 = {s.side + 2}, "
        rf"\qquad r_{{\min}}(e^{{-E}}) = 2^L = {latex(2**s.side, 4)}"
    )
    facts = {
        "theorem_1_bound": int(ends["Theorem 1's bound"]),
        "energy_constructed_rank": int(ends["energy, constructed"]),
        "energy_minimal_rank": int(ends["energy, minimal"]),
        "probability_constructed_rank": int(ends["probability, constructed"]),
        "probability_minimal_rank": int(ends["probability, minimal"]),
        "probability_rounded_rank": rounded[-1],
    }
    chart = _chart(s, rounded, estimates, f"about {last} (estimate)" if len(estimates) else last)
    posed = _chart(s, [], np.empty(0), "?")
    return Frame(
        [chart, _by_tolerance(s, known, rounded)], reading, formula, progress, {} if progress else facts, [posed]
    )


def _chart(s: Growth, rounded: list[int], estimates: Floats, last: str) -> Chart:
    sides, ends = np.arange(1, s.side + 1), _unrounded(s.side)
    traces = []
    for name, style in _STYLES.items():
        ranks = [_unrounded(side)[name] for side in sides.tolist()]
        traces.append(charts.line(sides, ranks, style._replace(name=name), dots=6 * name.startswith("energy")))
    computed, estimated = (PROBABILITY._replace(name=f"rounded, {how}") for how in ("computed", "estimated"))
    later = sides[len(rounded) :][: len(estimates)]
    traces += [
        charts.answer(charts.markers(sides[: len(rounded)], rounded, computed, 13, legend=True)),
        charts.answer(charts.markers(later, estimates, estimated, 13, hollow=True, legend=True)),
    ]
    texts = [*(f"{name}: {plain(value, 4)}" for name, value in ends.items()), f"rounded: {last}"]
    wanted = np.log10([*ends.values(), 0.999 * [2**s.side, *rounded, *estimates][-1]])
    colours = [*(style.colour for style in _STYLES.values()), PROBABILITY.colour]
    heights = 10 ** charts.spread_apart(wanted, 0.33, 0.1, 4.1)
    traces.append(charts.labels(s.side, heights, [f"\u2003{text}" for text in texts], colours))
    x = Axis("side of the grid L", 0.8, s.side + 0.1, ticks={side: str(side) for side in sides.tolist()})
    return Chart("growth", "Ranks as the grid grows", x, _RANK_AXIS, traces, right_margin=215)


def _by_tolerance(s: Growth, known: list[Rounded], rounded: list[int]) -> Chart:
    smaller = np.array([[*curve, np.nan] for _, curve in known[:-1]]).ravel()
    across = np.resize([*_TOLERANCES, np.nan], len(smaller))
    traces = [
        charts.line(across, smaller, PALE._replace(name="smaller sides"), 1.5, legend=True),
        charts.line(_TOLERANCES, known[-1].curve, PROBABILITY._replace(name="largest side")),
        charts.markers(s.tolerance, rounded, PROBABILITY._replace(name="at this tolerance"), 7),
        charts.labels(_TOLERANCES[0], known[-1].curve[0], [f"L = {len(known)}"], PROBABILITY.colour, "top right"),
    ]
    x = Axis("tolerance ε", 5e-13, 0.2, log=True, ticks={10.0**k: plain(10.0**k) for k in (-12, -8, -4)})
    traces = [charts.guide(s.tolerance, [0.1, 1e5]), *map(charts.answer, traces)]
    y = replace(_RANK_AXIS, title="")
    return Chart("tolerances", "Rounded at any ε", x, y, traces, click=("tolerance", None))


def snippet(s: Growth) -> str:
    body = """
        energy, probability, rounded = [], [], []
        for side in range(1, largest_side + 1):
            model = mrf.ising_grid(side, temperature, seed)
            constructed = tt.constructed_ranks(mrf.ising_grid(side, temperature=10))  # the same at any temperature
            energy.append(constructed.energy.max(initial=1))
            probability.append(constructed.probability.max(initial=1))
            cuts = None if side <= all_cuts_up_to else [side * (side // 2)]  # all, or the middle one
            tails = [np.sqrt(np.cumsum(values[::-1] ** 2)) for values in tt.cut_spectra(model, cuts)]
            rounded.append(max([(tail > tolerance / np.sqrt(side**2 - 1)).sum() for tail in tails], default=1))

        plotted = {
            "energy, constructed rank by side": energy,
            "probability, constructed rank by side": probability,
            "probability, rounded rank by side": rounded,
        }
    """
    return program(
        body,
        largest_side=s.side,
        temperature=s.temperature,
        seed=s.seed,
        tolerance=s.tolerance,
        all_cuts_up_to=_ALL_CUTS_UP_TO,
    )


VIEW = View(
    name="growth",
    title="Growth",
    question="Can rounding save the probability tensor as the grid grows?",
    settings=Growth,
    frames=frames,
    arrangement=Arrangement(("growth growth tolerances",), widths=(4.4, 4.4, 3.4)),
    explanation=(
        "Three ranks are easily confused. The **constructed** rank is what adding or multiplying one train per "
        "factor gives. The **minimal** rank is the least that any exact train can have. The **rounded** rank is "
        "what is left within the tolerance.\n\n"
        "Theorem 1 bounds the constructed rank of the energy. It is true but loose, and the minimal rank is far "
        "lower still. For the probability, at the paper's temperature and tolerance, rounding saves almost "
        "nothing. At a tolerance of 0.01, or on a cold grid, it saves more than half.\n\n"
        f"Rounded ranks come from every cut up to side {_ALL_CUTS_UP_TO}, and the middle cut beyond. Above side "
        f"{_QUICK_UP_TO} that is one large SVD in a separate process. Until it ends, a hollow point carries on the "
        "growth of the computed ones. The second chart shows what every other tolerance would leave."
    ),
    symbols={
        "L": "the grid's side",
        "m": "the number of factors",
        "d": "labels per spin, 2",
        "p": "spins per factor, at most 2",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Fig. 2, Theorem 1 with eq. (6), and section 7.2.",
    code=(tt.summed_potentials, tt.probability_tensor, tt.constructed_ranks, cut_spectra),
    warm_up=(Growth(side=4),),
    snippet=snippet,
)
