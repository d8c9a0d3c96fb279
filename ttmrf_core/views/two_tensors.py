"""Rank growth: one Ising grid, as an energy tensor and as a probability tensor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ttmrf_core import mrf, tt

from . import charts
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, cut_slider, temperature_slider, tolerance_slider
from .controls import Slider
from .cut_picture import cut_picture
from .numbers import latex, memory, plain
from .palette import DENSE, ENERGY, EXACT, GUIDE, PROBABILITY
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, View

_FLOOR = 1e-14  # Smaller singular values are round-off.
_UNROUNDED = GUIDE._replace(name="unrounded", colour=PROBABILITY.colour)


@dataclass(frozen=True)
class TwoTensors(Settings):
    temperature: float = setting(temperature_slider(2.0))
    side: int = setting(Slider("Side", "L", 2, 6, default=6, marks=dict.fromkeys(range(2, 7), "")))
    tolerance: float = setting(tolerance_slider(1e-3))
    cut: int = setting(lambda settings: cut_slider(settings.side**2))
    seed: int = setting(SEED)


def frames(s: TwoTensors) -> Iterator[Frame]:
    energy, probability = _energy(s.side, s.seed), _probability(s.side, s.seed, s.temperature)
    drawn = [
        _ranks(s, energy, probability),
        _spectrum(s, energy, probability),
        cut_picture(np.arange(s.side**2).reshape(s.side, -1), s.cut),
        _memory(s, energy, probability),
    ]
    known = 2 * (s.side + 2)  # room for the energy, with no hint of 2^L
    posed = [replace(drawn[0], y=Axis("TT rank", 0, known)), replace(drawn[1], x=Axis("index", 0, known))]
    facts = _facts(s, energy, probability)
    yield Frame(drawn, _reading(s, energy, probability), _formula(s, probability), facts=facts, posed=posed)


def _facts(s: TwoTensors, energy: tt.Spectra, probability: tt.Spectra) -> dict[str, float | str]:
    facts: dict[str, float | str] = {"unrounded_rank": 2**s.side, "dense_memory": memory(2 ** (s.side**2))}
    for name, spectra in (("energy", energy), ("probability", probability)):
        ranks = spectra.ranks(s.tolerance)
        facts[f"{name}_rank"], facts[f"{name}_rank_at_cut"] = int(ranks.max()), int(ranks[s.cut - 1])
        facts[f"{name}_memory"] = memory(spectra.stored_numbers(s.tolerance))
    return facts


@lru_cache(64)
def _energy(side: int, seed: int) -> tt.Spectra:
    return tt.energy_spectra(mrf.ising_grid(side, seed=seed))  # T only scales the energy.


@lru_cache(64)
def _probability(side: int, seed: int, temperature: float) -> tt.Spectra:
    return tt.probability_spectra(mrf.ising_grid(side, temperature, seed))


def _ranks(s: TwoTensors, energy: tt.Spectra, probability: tt.Spectra) -> Chart:
    n, top = s.side**2, 1.06 * 2**s.side
    bonds = np.arange(1, n)
    unrounded = 2 ** np.minimum(np.minimum(bonds, n - bonds), s.side)
    ticks: dict[float, str] = {k: str(k) for k in range(0, n + 1, s.side)}
    traces = [
        charts.guide([s.cut, s.cut], [0, 100]),
        charts.line(bonds, energy.ranks(s.tolerance), ENERGY, dots=5, legend=True),
        charts.answer(charts.line(bonds, probability.ranks(s.tolerance), PROBABILITY, dots=7, legend=True)),
        charts.answer(charts.line(bonds, unrounded, _UNROUNDED, 1.5, legend=True)),
    ]
    rank_ticks: dict[float, str] = {rank: str(rank) for rank in range(0, 2**s.side + 1, max(2**s.side // 8, 1))}
    x, y = Axis("cut after spin k", 0, n, ticks=ticks), Axis("TT rank", 0, top, ticks=rank_ticks)
    return Chart("ranks", "Rank at each bond", x, y, traces, click=("cut", None))


def _spectrum(s: TwoTensors, energy: tt.Spectra, probability: tt.Spectra) -> Chart:
    end, threshold = 1.03 * 2**s.side + 0.5, probability.threshold(s.tolerance)
    traces = [charts.guide([0, 100], threshold, EXACT)]
    for spectra, style in ((energy, ENERGY), (probability, PROBABILITY)):
        values, kept = spectra.values[s.cut - 1], spectra.ranks(s.tolerance)[s.cut - 1]
        index = np.arange(1, (values > _FLOOR).sum() + 1)
        own = [
            charts.guide(index, spectra.tails[s.cut - 1, : len(index)], style._replace(dash="solid"), 1),
            charts.markers(index[:kept], values[:kept], style, 8),
            charts.markers(index[kept:], values[kept : len(index)], style, 6, hollow=True),
        ]
        traces += map(charts.answer, own) if spectra is probability else own
    traces += [
        charts.markers([], [], GUIDE._replace(name="kept"), 8, legend=True),
        charts.markers([], [], GUIDE._replace(name="dropped"), 6, hollow=True, legend=True),
        charts.line([], [], DENSE._replace(name="tail norm"), 1, legend=True),
        charts.answer(charts.labels(end, threshold, [f"ε/√{s.side**2 - 1}"], position="top left")),
    ]
    x = Axis("index", 0, end, ticks={i: str(i) for i in range(0, 2**s.side + 1, 2**s.side // 4)})
    y = Axis("singular value ÷ norm", _FLOOR, 3, log=True)
    return Chart("spectrum", f"Singular values at cut {s.cut}", x, y, traces)


def _memory(s: TwoTensors, energy: tt.Spectra, probability: tt.Spectra) -> Chart:
    sizes = {
        DENSE: 2 ** (s.side**2),
        PROBABILITY: probability.stored_numbers(s.tolerance),
        ENERGY: energy.stored_numbers(s.tolerance),
    }
    traces: list[charts.Trace] = []
    for lane, (style, size) in enumerate(sizes.items()):
        own = [
            charts.band([1, 8 * size], lane + 0.1, lane + 0.42, style, 0.9),
            charts.labels(1, lane - 0.17, [f"{style.name}: {memory(size)}"], style.colour),
        ]
        traces += map(charts.answer, own) if style is PROBABILITY else own
    x = Axis("bytes (log scale)", 1, 1e12, log=True, ticks={1e3: "kB", 1e6: "MB", 1e9: "GB", 1e12: "TB"})
    return Chart("memory", "Memory", x, Axis("", 2.6, -0.5, hidden=True), traces)


def _reading(s: TwoTensors, energy: tt.Spectra, probability: tt.Spectra) -> str:
    low, high = (int(spectra.ranks(s.tolerance).max()) for spectra in (energy, probability))
    share = "rounding lowers no peak" if high == 2**s.side else f"of {2**s.side} before rounding"
    return (
        f"Within ε = {plain(s.tolerance)}, the energy needs rank {low} and the probability rank {high} ({share}), "
        f"so their trains take {memory(energy.stored_numbers(s.tolerance))} and "
        f"{memory(probability.stored_numbers(s.tolerance))}, against {memory(2 ** (s.side**2))} for a dense table."
    )


def _formula(s: TwoTensors, probability: tt.Spectra) -> str:
    return (
        rf"E(x) = -\frac{{1}}{{{latex(s.temperature)}}}\Big(\sum_i h_i x_i + \sum_{{i \sim j}} x_i x_j\Big), \qquad "
        rf"r_{{{s.cut}}}(e^{{-E}}) = \min\Big\{{r : \sqrt{{\textstyle\sum_{{j>r}} \sigma_j^2}} \le "
        rf"\frac{{{latex(s.tolerance)}}}{{\sqrt{{{s.side**2 - 1}}}}}\Big\}} "
        rf"= {probability.ranks(s.tolerance)[s.cut - 1]}"
    )


def snippet(s: TwoTensors) -> str:
    body = """
        model = mrf.ising_grid(side, temperature, seed)
        energy, probability = tt.energy_spectra(model), tt.probability_spectra(model)
        kept = probability.ranks(tolerance)[cut - 1]

        plotted = {
            "rank of the energy at each bond": energy.ranks(tolerance),
            "rank of the probability at each bond": probability.ranks(tolerance),
            "the probability's singular values kept at the cut": probability.values[cut - 1, :kept],
        }
    """
    return program(body, side=s.side, temperature=s.temperature, seed=s.seed, tolerance=s.tolerance, cut=s.cut)


VIEW = View(
    name="two_tensors",
    title="Two tensors",
    question="The energy has low rank. Does exp(−energy)?",
    settings=TwoTensors,
    frames=frames,
    arrangement=Arrangement(("ranks spectrum grid", "ranks spectrum memory"), widths=(5, 4.6, 2.6), heights=(1, 1.2)),
    explanation=(
        "Number the spins row by row and cut after spin $k$. The tensor becomes a matrix, with the spins before the "
        "cut as its row index, and that matrix's rank is the train's rank at bond $k$. The energy is a **sum**, so "
        "each spin on the cut adds one to the rank, up to $L+2$. The probability is a **product**, so each one "
        "doubles it, up to $2^L$.\n\n"
        "Rounding drops the smallest singular values while their joint norm, the tail, stays under the line. That "
        "helps when the grid is hot, where spins are nearly independent, and when it is cold, where a few states "
        "hold all the mass. It helps least in between.\n\n"
        "The ranks shown are those of each cut on its own; rounding one cut after another needs at most these. The "
        "paper calls the growth exponential in the number of spins, but it is exponential in the side."
    ),
    symbols={
        "x_i": "a spin, −1 or +1",
        "h_i": "its field, uniform on [−1, 1]",
        "T": "the temperature",
        "L": "the grid's side",
        r"\sigma_j": "the singular values at the cut, over the tensor's norm",
        r"\varepsilon": "the relative error allowed in the whole tensor",
        "r_k": "the rank at bond k",
    },
    source=f"{TENSOR_TRAIN_PAPER}: eqs. (1), (5), (8) and (17), sections 5.1 and 5.2.",
    code=(tt.energy_tensor, tt.probability_spectra, tt.Spectra.ranks),
    snippet=snippet,
)
