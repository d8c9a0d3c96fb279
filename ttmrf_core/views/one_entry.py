"""Rank growth: one entry of a tensor, read as a product of core slices."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ttmrf_core import mrf, tt
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.tt import rounding

from . import charts
from .charts import Axis, Chart, Trace
from .common import MINUS, SEED, TENSOR_TRAIN_PAPER, temperature_slider, tolerance_slider
from .controls import Choice, Slider
from .numbers import latex, plain
from .palette import DENSE, EXACT, GREY, INK, PALE, PROBABILITY, diverging
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, View

_SIDE, _SPINS, _TALLEST, _GAP, _SHADES = 3, 9, 8, 2, 21
_COLOURS = [*diverging(_SHADES), *diverging(_SHADES, strength=0.22), "#ffffff"]
_PRODUCT_ROW = 2 * (_TALLEST + 1) + 1


@dataclass(frozen=True)
class OneEntry(Settings):
    labelling: int = setting(Slider("Labelling number", "", 0, 511, default=365, marks={0: "all −", 511: "all +"}))
    temperature: float = setting(temperature_slider(2.0))
    tolerance: float = setting(tolerance_slider(1e-12))
    tensor: str = setting(Choice("Tensor", {"probability": "Probability", "energy": "Energy"}))
    seed: int = setting(SEED)


def frames(s: OneEntry) -> Iterator[Frame]:
    labels = _labels(s)
    train, energy = _train(s.tensor, s.temperature, s.tolerance, s.seed), _model(s.temperature, s.seed).energy(labels)
    product, entry = train.entry(labels.tolist()), energy if s.tensor == "energy" else math.exp(-energy)
    agrees = abs(product - entry) <= 1e-9 * abs(entry)
    verdict = "the same as" if agrees else "which the tolerance lets differ from"
    reading = (
        f"The nine chosen slices multiply to {plain(product, 6)}, {verdict} the {s.tensor} table's entry "
        f"{plain(entry, 6)}; the train holds {train.stored_numbers} numbers, and the table 512."
    )
    slices = r"\,".join(f"G_{i + 1}[{'-+'[label]}]" for i, label in enumerate(labels))
    name = "E(x)" if s.tensor == "energy" else "e^{-E(x)}"
    yield Frame(
        [_grid(s, labels), _table(s, train, product), _cores(s, train, labels, product)],
        reading,
        rf"{name} \approx {slices} = {latex(product, 6)}",
        facts={
            "product": product,
            "entry": entry,
            "stored_numbers": train.stored_numbers,
            "rank": int(train.ranks.max()),
        },
    )


def _labels(s: OneEntry) -> Ints:
    return s.labelling >> np.arange(_SPINS)[::-1] & 1


def _model(temperature: float, seed: int) -> mrf.Model:
    return mrf.ising_grid(_SIDE, temperature, seed)


@lru_cache(64)
def _train(tensor: str, temperature: float, tolerance: float, seed: int) -> tt.TensorTrain:
    build = tt.energy_tensor if tensor == "energy" else tt.probability_tensor
    return build(_model(temperature, seed)).round(tolerance)


def _spins(s: OneEntry, x: Floats, y: Floats, labels: Ints, size: float) -> list[Trace]:
    """Discs that flip their spin when clicked."""
    flipped, traces = s.labelling ^ (1 << np.arange(_SPINS)[::-1]), []
    for label, style, sign, colour in ((0, PALE, "−", INK), (1, DENSE._replace(colour=INK), "+", "#ffffff")):
        at = labels == label
        traces += [
            charts.clickable(charts.markers(x[at], y[at], style, size), "labelling", flipped[at], "Click to flip"),
            charts.labels(x[at], y[at], [sign] * at.sum(), colour, "middle center", halo=False),
        ]
    return traces


def _grid(s: OneEntry, labels: Ints) -> Chart:
    y, x = np.divmod(np.arange(_SPINS, dtype=float), _SIDE)
    lines, ends = charts.segments([0, 1, 2], [0, 1, 2]), charts.segments([0, 0, 0], 2)
    traces = [charts.guide(np.append(lines, ends), np.append(ends, lines), PALE), *_spins(s, x, y, labels, 38)]
    across, down = Axis("", -0.5, 2.5, hidden=True), Axis("", 2.5, -0.5, hidden=True)
    return Chart("grid", "Click a spin to flip it", across, down, traces, square=True)


def _table(s: OneEntry, train: tt.TensorTrain, product: float) -> Chart:
    entries = train.full().ravel()
    traces = [
        charts.line(np.arange(len(entries)), entries, DENSE._replace(name="the train's entries"), 1),
        charts.answer(charts.markers(s.labelling, product, PROBABILITY._replace(name="this entry"), 12)),
    ]
    margin = 0.08 * np.abs(entries).max()
    x = Axis("labelling number", -20, 531, ticks={0: "0", 256: "256", 511: "511"})
    y = Axis("", min(entries.min(), 0) - margin, entries.max() + margin, hidden=True)
    return Chart("table", "All 512 entries", x, y, traces, click=("labelling", None))


def _shades(values: Floats, peak: float) -> Ints:
    """A root spreads the small entries over the colours."""
    scaled = np.sign(values) * np.sqrt(np.abs(values) / (peak or 1.0))
    return np.asarray(np.rint((scaled + 1) / 2 * (_SHADES - 1)), int)


def _mosaic(train: tt.TensorTrain, labels: Ints, starts: Ints) -> Ints:
    """Each core's two slices, the chosen one bright, over the row vector that the product has reached."""
    mosaic, vector = np.full((_PRODUCT_ROW + 1, starts[-1] - _GAP), len(_COLOURS) - 1), np.ones(1)
    for core, label, start in zip(train.cores, labels, starts, strict=False):
        height, _, width = core.shape
        for choice in (0, 1):
            top = choice * (_TALLEST + 1)
            shades = _shades(core[:, choice], np.abs(core).max())
            mosaic[top : top + height, start : start + width] = shades + _SHADES * (choice != label)
        vector = vector @ core[:, label]
        mosaic[_PRODUCT_ROW, start : start + width] = _shades(vector, np.abs(vector).max())
    return mosaic


def _outlines(train: tt.TensorTrain, labels: Ints, starts: Ints) -> Trace:
    heights, _, widths = np.array([core.shape for core in train.cores]).T
    x = starts[:-1, None] - 0.5 + widths[:, None] * [0, 1, 1, 0, 0, np.nan]
    y = labels[:, None] * (_TALLEST + 1) - 0.5 + heights[:, None] * [0, 0, 1, 1, 0, np.nan]
    return charts.guide(x.ravel(), y.ravel(), EXACT, 1.5)


def _cores(s: OneEntry, train: tt.TensorTrain, labels: Ints, product: float) -> Chart:
    slots = 2 ** np.minimum(np.minimum(np.arange(1, _SPINS + 1), np.arange(_SPINS)[::-1]), _SIDE)
    starts = np.cumsum([0, *(slots + _GAP)])
    mosaic = _mosaic(train, labels, starts)
    rows, columns = np.nonzero((mosaic % _SHADES < _SHADES // 2) & (mosaic < 2 * _SHADES))
    in_product = rows == _PRODUCT_ROW  # The other dashes stay as they are when a spin flips.
    middles = starts[:-1] + (slots - 1) / 2
    between = (middles[1:] + middles[:-1]) / 2
    traces = [
        charts.image(mosaic, _COLOURS),
        *(charts.markers(columns[at], rows[at], MINUS, 3, hollow=True) for at in (~in_product, in_product)),
        _outlines(train, labels, starts),
        charts.guide(middles[[0, -1]], -2.6, EXACT),
        *_spins(s, middles, np.full(_SPINS, -2.6), labels, 26),
        charts.labels(between, -4.1, [str(rank) for rank in train.ranks], GREY, "middle center"),
        charts.labels(
            -1.5, [-4.1, 0.5, _TALLEST + 1.5, _PRODUCT_ROW], ["rank", "G[−]", "G[+]", "product"], INK, "middle left"
        ),
        charts.answer(
            charts.labels(starts[-1] - 2, _PRODUCT_ROW + 1.5, [f"= {plain(product, 6)}"], INK, "middle left")
        ),
    ]
    x, y = Axis("", -6.5, starts[-1] - 1, hidden=True), Axis("", _PRODUCT_ROW + 2.5, -5.3, hidden=True)
    return Chart("cores", "Each spin picks one slice of its core (blue with a dash is negative)", x, y, traces)


def snippet(s: OneEntry) -> str:
    body = """
        model = mrf.ising_grid(3, temperature, seed)
        train = (tt.energy_tensor(model) if tensor == "energy" else tt.probability_tensor(model)).round(tolerance)

        product = np.ones(1)
        for core, label in zip(train.cores, labels):
            product = product @ core[:, label]
        print("the product of the slices:", product.item() * np.exp(train.log_scale))
        print("the table's entry:", model.energy(labels) if tensor == "energy" else np.exp(-model.energy(labels)))

        plotted = {"this entry": train.entry(labels), "all of the train's entries": train.full().ravel()}
    """
    return program(
        body, tensor=s.tensor, temperature=s.temperature, seed=s.seed, tolerance=s.tolerance, labels=_labels(s).tolist()
    )


VIEW = View(
    name="entry",
    title="One entry",
    question="How does a train hold one number of the table?",
    settings=OneEntry,
    frames=frames,
    arrangement=Arrangement(("grid cores", "table cores"), widths=(1, 4), heights=(1, 1)),
    explanation=(
        "Each spin has a core with two matrices, one for each of its values. A labelling picks one matrix per spin, "
        "and their product is the entry. The first matrix is a row and the last a column, so the product is a "
        "number. The bottom row shows it after each core. Each core is shaded on its own scale.\n\n"
        "The paper's Fig. 1 reads the chain along the top as a hidden Markov model, whose hidden variable between two "
        "spins has as many states as the rank there. That reading needs cores without negative entries, which "
        "rounding does not give.\n\n"
        "On nine spins the train saves nothing. The tolerance is relative to the whole table's norm, so a small "
        "entry can be far off, or negative."
    ),
    symbols={
        "G_i[x_i]": "the slice of core i for its spin's value",
        "x": "a labelling, whose number has one bit per spin",
    },
    source=f"{TENSOR_TRAIN_PAPER}: eqs. (1) to (3) and Fig. 1.",
    code=(tt.TensorTrain.entry, rounding.orthogonalise, rounding.truncate),
    snippet=snippet,
)
