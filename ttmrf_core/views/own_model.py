"""Partition function: a model of the user's own, from a UAI file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeVar, cast

import numpy as np

from ttmrf_core import inference, mrf, tt
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.streams import until_done
from ttmrf_core.tt import marginal, ordering
from ttmrf_core.tt.gates import Gates
from ttmrf_core.tt.general_gates import general_gates
from ttmrf_core.tt.partition import model_gates, refinements

from . import charts, uploads
from .charts import Axis, Chart
from .common import TENSOR_TRAIN_PAPER, tolerance_slider
from .controls import Slider, Upload, quoted
from .errands import POLL_SECONDS, errand
from .log_z_charts import interval_chart, interval_facts, interval_formula, posed_interval, printed_ends
from .numbers import counted, plain, round_up
from .pacing import paced
from .palette import LABEL_COLOURS, TIGHT_BOUND
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

T = TypeVar("T")
_SHOWN, _ROWS, _PIXELS = 40, 120, 5  # variables in the chart of marginals, its height, and a bar's width
_NOTHING_ALLOWED = "Z is 0: the model, or its evidence, forbids every labelling"

EXAMPLE = """\
BAYES
4          # season, rain, sprinkler, lawn
3 2 2 3    # labels of each
4          # factors, then their scopes
1 0
2 0 1
2 0 2
3 1 2 3
3   0.5 0.25 0.25
6   0.7 0.3  0.9 0.1  0.4 0.6
6   0.8 0.2  0.3 0.7  1 0
12  0.95 0.05 0  0.1 0.6 0.3  0.1 0.4 0.5  0 0.2 0.8
"""
EXAMPLE_EVIDENCE = "1  3 2"


@dataclass(frozen=True)
class OwnModel(Settings):
    tolerance: float = setting(tolerance_slider(1e-8))
    max_rank: int = setting(Slider("Largest rank", "", 1, 128, default=64, marks={1: "", 32: "", 64: "", 128: ""}))
    model: str = setting(Upload("Model file (UAI)"))
    evidence: str = setting(Upload("Evidence file (optional)"))
    first: int = setting(Slider("Show marginals from this far in", "", 0, 100, default=0, unit="%", more=True))


class Prepared(NamedTuple):
    gates: Gates
    label_counts: Ints


class Exact(NamedTuple):
    log_z: float | None  # None if the model is too wide
    marginals: list[Floats] | None


def _read(model: bytes | None, evidence: bytes | None) -> mrf.Model:
    """The upload or, until there is one, a grid with three labels and two observed variables."""
    if model is not None:
        return mrf.read_uai(model, evidence)
    if evidence is not None:
        raise ValueError("an evidence file needs a model; upload that too")
    random = np.random.default_rng(0)
    couplings = random.uniform(-1.5, 1.5, (2, 6, 5))
    grid = mrf.grid_model(random.uniform(-1, 1, (6, 6, 3)), np.eye(3), couplings[0], couplings[1].T)
    return grid.conditioned({0: 2, 21: 0})


def prepare(model: bytes | None, evidence: bytes | None) -> Prepared:
    read = _read(model, evidence)
    return Prepared(model_gates(read), read.label_counts)


def solve(model: bytes | None, evidence: bytes | None) -> Exact:
    try:
        result = inference.exact(_read(model, evidence))
    except ValueError:
        return Exact(None, None)
    try:
        return Exact(result.log_z, result.marginals)
    except ValueError:
        return Exact(result.log_z, None)


def frames(s: OwnModel) -> Iterator[Frame]:
    name = quoted(uploads.fetch(s.model).name) if s.model else "The example grid"
    while (prepared := _ready(s, prepare)) is None:
        _ready(s, solve)
        waiting = Progress(0.1, "Reading, balancing and ordering", POLL_SECONDS)
        yield Frame([], f"Reading {name}.", interval_formula(None), waiting)
    if prepared.gates.log_scale == -math.inf:
        raise ValueError(_NOTHING_ALLOWED)
    for (result, chances), done in paced(_work(s, prepared)):
        while (exact := _ready(s, solve)) is None and done:
            yield _frame(
                s, name, prepared, result, chances, exact, Progress(0.9, "Checking by junction tree", POLL_SECONDS)
            )
        if exact and exact.log_z == -math.inf:
            raise ValueError(_NOTHING_ALLOWED)
        progress = None if done else Progress(0.6 if result else 0.3, "Sweeping")
        yield _frame(s, name, prepared, result, chances, exact, progress)


def _ready(s: OwnModel, function: Callable[[bytes | None, bytes | None], T]) -> T | None:
    """An upload may be large, so it is handled in another process."""
    if not s.model and not s.evidence:
        return cast("T", _on_example(function))
    model = uploads.fetch(s.model).content if s.model else None
    evidence = uploads.fetch(s.evidence).content if s.evidence else None
    return errand((function, s.model, s.evidence), function, model, evidence)


@cache
def _on_example(function: Callable[[bytes | None, bytes | None], T]) -> T:
    return function(None, None)


def _work(s: OwnModel, prepared: Prepared) -> Iterator[tuple[tt.PartitionResult | None, tt.Marginals | None]]:
    for result in refinements(prepared.gates, s.tolerance, s.max_rank):
        yield result, None
    if result and result.certified:
        for chances in until_done(marginal.marginal_steps(*prepared, s.tolerance, max_rank=s.max_rank)):
            yield result, chances if chances and chances.error <= marginal.USELESS else None


def _frame(
    s: OwnModel, name: str, prepared: Prepared, result: tt.PartitionResult | None, chances: tt.Marginals | None,
    exact: Exact | None, progress: Progress | None,
) -> Frame:  # fmt: skip
    about = f"{name} has {counted(len(prepared.label_counts), 'variable')} and a front of width {prepared.gates.width}"
    if result is None:
        return Frame([], f"{about}.", interval_formula(None), progress)
    exact = exact or Exact(None, None)
    drawn = [interval_chart(result, exact.log_z), _ranks(result)]
    if chances or progress is None:
        drawn.append(_marginals(s, len(prepared.label_counts), chances, exact))
    lower, upper = printed_ends(result)
    answer = f"{lower} ≤ log Z ≤ {upper}" if result.certified else f"only log Z ≤ {upper} is proved ({result.reason})"
    check = ""
    if chances and exact.marginals:
        worst = max(np.abs(ours - theirs).max() for ours, theirs in zip(chances, exact.marginals, strict=True))
        check = f", and its marginals differ from the junction tree's by at most {plain(worst, 2)}"
    facts = interval_facts(result) | {"variables": len(prepared.label_counts), "width": prepared.gates.width}
    posed = [posed_interval(drawn[0]), *(replace(chart, title="Marginals") for chart in drawn[2:])]
    return Frame(drawn, f"{about}: {answer}{check}.", interval_formula(result), progress, facts, posed)


def _ranks(result: tt.PartitionResult) -> Chart:
    """Of many steps, the highest rank in each stretch."""
    stretch = math.ceil(len(result.ranks) / 400)
    starts = np.arange(0, len(result.ranks), stretch)
    ranks = np.maximum.reduceat(result.ranks, starts)
    traces = [
        charts.band(starts, 0, ranks, TIGHT_BOUND, 0.15),
        charts.line(starts, ranks, TIGHT_BOUND._replace(name="rank"), 2),
    ]
    top = round_up(1.05 * ranks.max())
    x, y = Axis("step of the sweep", 0, max(starts[-1], 1)), Axis("rank", 0, top, ticks={0: "0", top: plain(top)})
    return Chart("ranks", "The rank along the sweep", x, y, traces)


def _marginals(s: OwnModel, count: int, chances: tt.Marginals | None, exact: Exact) -> Chart:
    """The train's marginals if they are backed by a bound, else the junction tree's."""
    first = max(count - _SHOWN, 0) * s.first // 100
    shown, blank = min(count, _SHOWN), len(LABEL_COLOURS)
    bars, heights = np.full((_ROWS, shown * _PIXELS), blank), (np.arange(_ROWS) + 0.5) / _ROWS
    for place, probabilities in enumerate((chances or exact.marginals or [])[first : first + shown]):
        labels = np.searchsorted(np.cumsum(probabilities), heights)
        shades = np.where(np.diff(labels, append=labels[-1]), blank, labels % blank)  # with a gap between labels
        bars[:, place * _PIXELS : (place + 1) * _PIXELS - 1] = shades[:, None]
    ticks = {(place + 0.5) * _PIXELS - 1: str(first + place) for place in range(0, shown, math.ceil(shown / 10))}
    x = Axis("variable", -1, shown * _PIXELS - 1, ticks=ticks)
    y = Axis("probability", -0.5, _ROWS - 0.5, ticks={-0.5: "0", _ROWS / 2 - 0.5: "0.5", _ROWS - 0.5: "1"})
    if chances:
        title = f"Marginals within {plain(chances.error, 2)}; label 0 at the bottom"
    else:
        title = f"{'Marginals by junction tree' if exact.marginals else 'No marginals'}, as the train's have no bound"
    return Chart("marginals", title, x, y, [charts.answer(charts.image(bars, [*LABEL_COLOURS, "#ffffff"]))])


_EXAMPLE_SNIPPET = """
    random = np.random.default_rng(0)
    couplings = random.uniform(-1.5, 1.5, (2, 6, 5))
    grid = mrf.grid_model(random.uniform(-1, 1, (6, 6, 3)), np.eye(3), couplings[0], couplings[1].T)
    model = grid.conditioned({0: 2, 21: 0})
"""
_UPLOAD_SNIPPET = """
    model = mrf.read_uai(model_file, evidence_file)
"""
_SNIPPET = """
    result = tt.partition_function(model, tolerance, max_rank=max_rank)
    print(result.lower, "<= log Z <=", result.upper)
    try:
        centre = inference.exact(model).log_z
    except ValueError:  # too wide for a junction tree
        centre = result.log_z
    starts = np.arange(0, len(result.ranks), -(-len(result.ranks) // 400))

    plotted = {
        "the estimate's distance from the centre, on both bars": [result.log_z - centre] * 2,
        "the highest rank in each of up to 400 stretches of the sweep": np.maximum.reduceat(result.ranks, starts),
    }
"""


def snippet(s: OwnModel) -> str:
    keys = {"model_file": s.model, "evidence_file": s.evidence} if s.model else {}
    files = {name: uploads.fetch(key).name if key else None for name, key in keys.items()}
    body = (_UPLOAD_SNIPPET if s.model else _EXAMPLE_SNIPPET) + _SNIPPET
    return program(body, **files, tolerance=s.tolerance, max_rank=s.max_rank)


VIEW = View(
    name="own",
    title="Your model",
    question="What is log Z of your own model, and how sure is it?",
    settings=OwnModel,
    frames=frames,
    arrangement=Arrangement(("interval marginals", "interval ranks"), widths=(1, 1), heights=(3, 2)),
    explanation=(
        "Upload a `MARKOV` or `BAYES` file in the UAI format, and an evidence file if you have one. Until then the "
        "page shows a random 6 × 6 grid with three labels and two observed variables. Here is a small file to start "
        f"from; the evidence file `{EXAMPLE_EVIDENCE}` makes one observation, variable 3 at label 2.\n\n"
        f"```text\n{EXAMPLE}```\n\n"
        "For a Bayesian network $Z$ is the probability of the evidence, so without evidence $\\log Z = 0$. Tables are "
        "read with the scope's last variable changing fastest, as the format says. pyAgrum 3.3.1 writes them in "
        "another order, so **its files load but can describe a different model**.\n\n"
        "The train orders the variables and balances the factors itself. Where a junction tree is small enough, its "
        "exact answer is shown too. An upload is kept in the server's memory only, and anyone with this page's link "
        "can see the results until the server restarts."
    ),
    symbols={
        "B_i": "one step of the sweep",
        "f_i": "the rounded product of the first i steps",
        r"\varepsilon": "the relative error allowed in one rounding",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Algorithm 1 and Theorem 2.",
    code=(general_gates, ordering.sweep_order, refinements),
    snippet=snippet,
)
