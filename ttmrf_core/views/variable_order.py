"""Rank growth: the same model under three numberings of its spins."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from ttmrf_core import mrf, tt
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf.ising import SPINS

from . import charts
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, cut_slider, temperature_slider, tolerance_slider
from .controls import Choice, Slider
from .cut_picture import cut_picture
from .pacing import WHOLE, paced
from .palette import ORDERS
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View


@dataclass(frozen=True)
class VariableOrder(Settings):
    length: int = setting(Slider("Length of the strip", "", 2, 8, default=8, marks=dict.fromkeys(range(2, 9), "")))
    cut: int = setting(lambda settings: cut_slider(2 * settings.length))
    order: str = setting(Choice("Numbering", {name: style.name.capitalize() for name, style in ORDERS.items()}))
    temperature: float = setting(temperature_slider(2.0, more=True))
    tolerance: float = setting(tolerance_slider(1e-12, more=True))
    seed: int = setting(SEED)


def frames(s: VariableOrder) -> Iterator[Frame]:
    grid = cut_picture(places(s.length, s.order), s.cut, numbered=True)
    for ranks, done in paced(_all_ranks(s), WHOLE):
        chart, here = _chart(s, ranks), int(ranks[s.order][s.cut - 1])
        posed = [replace(chart, y=replace(chart.y, high=10, ticks={2**k: str(2**k) for k in range(4)}))]
        formula = rf"r_{{{s.cut}}} = {here} \le 2^{{\text{{edges severed}}}}"
        if not done:
            progress = Progress(len(ranks) / len(ORDERS), "Computing singular values")
            yield Frame([grid, chart], f"At this cut the rank is {here}.", formula, progress, posed=posed)
            continue
        peaks = {order: int(curve.max()) for order, curve in ranks.items()}
        reading = (
            f"One 2 × {s.length} model needs rank {peaks['short']} numbered along its short side, {peaks['long']} "
            f"along its long side, and {peaks['random']} at random; at this cut, "
            f"numbered {ORDERS[s.order].name}, it needs {here}."
        )
        facts = {f"rank_{order}": peak for order, peak in peaks.items()} | {"rank_at_cut": here}
        yield Frame([grid, chart], reading, formula, facts=facts, posed=posed)


def _all_ranks(s: VariableOrder) -> Iterator[dict[str, Ints]]:
    ranks = {}
    for order in dict.fromkeys([s.order, *ORDERS]):
        ranks[order] = _ranks(s.length, order, s.temperature, s.tolerance, s.seed)
        yield ranks


def _chart(s: VariableOrder, ranks: dict[str, Ints]) -> Chart:
    traces = [charts.guide(s.cut, [0.5, 1000])]
    for order, style in ORDERS.items():
        known = ranks.get(order, np.empty(0))
        curve = charts.line(np.arange(1, len(known) + 1), known, style, dots=8, legend=True)
        traces.append(curve if order == "short" else charts.answer(curve))
    traces.append(charts.answer(charts.markers(s.cut, ranks[s.order][s.cut - 1], ORDERS[s.order], 17)))
    y = Axis("TT rank", 0.85, 1.3 * 2**s.length, log=True, ticks={2**k: str(2**k) for k in range(s.length + 1)})
    x = Axis("cut after spin k", 0, 2 * s.length, ticks={k: str(k) for k in range(0, 2 * s.length + 1, 2)})
    return Chart("ranks", "Rank of exp(−E) at each bond", x, y, traces, click=("cut", None))


@cache
def places(length: int, order: str) -> Ints:
    """Each spin's place in the order."""
    if order == "short":
        return np.arange(2 * length).reshape(length, 2).T
    numbers = np.arange(2 * length) if order == "long" else np.random.default_rng(0).permutation(2 * length)
    return numbers.reshape(2, -1)


def strip(length: int, temperature: float, seed: int) -> mrf.Model:
    fields = np.random.default_rng(seed).uniform(-1, 1, (length, 2, 1))
    return mrf.grid_model(-fields * SPINS / temperature, -np.outer(SPINS, SPINS), 1 / temperature, 1 / temperature)


@lru_cache(16)
def _table(length: int, temperature: float, seed: int) -> Floats:
    return np.exp(-tt.energy_tensor(strip(length, temperature, seed)).full())


@lru_cache(256)
def _ranks(length: int, order: str, temperature: float, tolerance: float, seed: int) -> Ints:
    table = _table(length, temperature, seed)
    return tt.TensorTrain.from_dense(table.transpose(_axes(length, order)), tolerance).ranks


def _axes(length: int, order: str) -> list[int]:
    return list(np.argsort(places(length, order).T.ravel()).tolist())


def snippet(s: VariableOrder) -> str:
    orders = {f"{order}_order": _axes(s.length, order) for order in ORDERS}
    body = """
        spins = np.array([-1.0, 1.0])
        fields = np.random.default_rng(seed).uniform(-1, 1, (length, 2, 1))
        strip = mrf.grid_model(-fields * spins / temperature, -np.outer(spins, spins), 1 / temperature, 1 / temperature)
        table = np.exp(-tt.energy_tensor(strip).full())  # one axis per spin, rung by rung
        orders = {"along the short side": short_order, "along the long side": long_order, "at random": random_order}

        plotted = {
            f"rank at each bond, numbered {name}": tt.TensorTrain.from_dense(table.transpose(order), tolerance).ranks
            for name, order in orders.items()
        }
    """
    return program(body, length=s.length, temperature=s.temperature, seed=s.seed, tolerance=s.tolerance, **orders)


VIEW = View(
    name="order",
    title="Order",
    question="Same model, other numbering: same rank?",
    settings=VariableOrder,
    frames=frames,
    arrangement=Arrangement(("grid ranks",), widths=(1, 1)),
    explanation=(
        "A train lines the spins up, and each bond must carry all that the spins before it tell those after it. "
        "They can only tell it through the edges that the cut severs, each of which at most doubles the rank.\n\n"
        "So the rank follows the width of the cut, not the number of spins. Numbered along its short side, a strip "
        "of any length has rank 4. Numbered along its long side, the middle cut severs every rung. This is why "
        "`partition_function` chooses its own order."
    ),
    symbols={"r_k": "the rank at bond k, by TT-SVD of the whole table"},
    source=f"{TENSOR_TRAIN_PAPER}: eqs. (1) and (8).",
    code=(tt.TensorTrain.from_dense,),
    warm_up=(VariableOrder(length=2),),
    snippet=snippet,
)
