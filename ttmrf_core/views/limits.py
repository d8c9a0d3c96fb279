"""Partition function: where a dense table is quicker than the train, and where the train fails."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from cachetools.func import ttl_cache

from ttmrf_core import inference, mrf, tt
from ttmrf_core.streams import awaiting

from . import charts, ising
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, tolerance_slider
from .log_z_charts import error_axis, interval_formula, on_error_axis, true_error
from .numbers import plain
from .pacing import GLIMPSE, paced
from .palette import EXACT, RIVALS, TIGHT_BOUND, TRUE_ERROR
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

SPREADS = [0.5, *map(float, range(1, 13))]
_TRAIN_SIDES, _DENSE_SIDES, _TEMPERATURE = range(4, 21, 2), range(4, 18), 2.0


@dataclass(frozen=True)
class Limits(Settings):
    tolerance: float = setting(tolerance_slider(1e-10))
    seed: int = setting(SEED)


@dataclass
class _Work:
    results: list[tuple[tt.PartitionResult, float]] = field(default_factory=list)  # by spread, with the exact value
    train: dict[int, float] = field(default_factory=dict)  # milliseconds by side
    dense: dict[int, float] = field(default_factory=dict)


def frames(s: Limits) -> Iterator[Frame]:
    total = len(SPREADS) + len(_TRAIN_SIDES) + len(_DENSE_SIDES)
    for work, done in paced(_work(s), GLIMPSE):
        progress = None if done else Progress((len(work.results) + len(work.train) + len(work.dense)) / total, "Timing")
        reading = _reading(work) if done else "Timing both methods on this machine."
        yield Frame(
            [_frustration(work), _times(work)], reading, interval_formula(None), progress, _facts(work) if done else {}
        )


def _work(s: Limits) -> Iterator[_Work]:
    work = _Work()
    for spread in SPREADS:
        grid = ising.Grid(10, 1.0, s.seed, spread)
        result = yield from awaiting(work, ising.estimate(grid, s.tolerance))
        work.results.append((result, ising.exact_log_z(grid)))
    for times, sides, tolerance in ((work.dense, _DENSE_SIDES, None), (work.train, _TRAIN_SIDES, s.tolerance)):
        for side in sides:
            times[side] = _milliseconds(side, tolerance)
            yield work


@ttl_cache(1024, ttl=20)  # not for long, as a time taken on a busy machine would stay wrong
def _milliseconds(side: int, tolerance: float | None) -> float:
    """Of the train's estimate at this tolerance or, with None, of the transfer matrix. Quick calls are repeated."""
    model = mrf.ising_grid(side, _TEMPERATURE)
    call: Callable[[], object] = partial(inference.transfer_matrix, model)
    if tolerance is not None:
        call = partial(tt.partition_function, model, tolerance, interval=False)
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.01:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def _frustration(work: _Work) -> Chart:
    spreads = SPREADS[: len(work.results)]
    curves = {
        TIGHT_BOUND: [result.half_width for result, _ in work.results],
        TRUE_ERROR: [true_error(result.log_z, exact) for result, exact in work.results],
    }
    traces = [
        charts.answer(charts.line(spreads, on_error_axis(curve), style, dots=7, legend=True))
        for style, curve in curves.items()
    ]
    x = Axis("couplings uniform within ±f", 0, SPREADS[-1] + 0.2)
    return Chart("frustration", "Frustration on the 10 × 10 grid", x, error_axis("error in log Z"), traces)


def _times(work: _Work) -> Chart:
    styles = {
        EXACT._replace(name="dense transfer matrix, exact"): work.dense,
        RIVALS["tt"]._replace(name="train, estimate alone"): work.train,
    }
    traces = [
        charts.answer(charts.line(list(t), list(t.values()), style, dots=7, legend=True)) for style, t in styles.items()
    ]
    y = Axis("milliseconds", 0.02, 1000, log=True, ticks={10.0**k: plain(10.0**k) for k in range(-1, 4)})
    return Chart(
        "times", f"Time on this machine, at T = {plain(_TEMPERATURE)}", Axis("side of the grid L", 3.5, 20.5), y, traces
    )


def _facts(work: _Work) -> dict[str, float]:
    widths = [result.half_width for result, _ in work.results]
    lost = [spread for spread, width in zip(SPREADS, widths, strict=True) if width == math.inf]
    quicker = [side for side in work.train if work.dense.get(side, math.inf) < work.train[side]]
    return {"first_uncertified_spread": min(lost, default=math.inf), "dense_quicker_up_to": max(quicker, default=0)}


def _reading(work: _Work) -> str:
    lost, side = _facts(work).values()
    failure = (
        f"first loses its lower end at f = {plain(lost)}"
        if lost < math.inf
        else f"keeps both ends up to f = {plain(SPREADS[-1])}"
    )
    race = f"is quicker than the train up to {side} × {side}" if side else "is slower at every size"
    return f"As frustration grows the interval {failure}; and the dense transfer matrix, which is exact, {race}."


def snippet(s: Limits) -> str:
    body = """
        errors, bounds = [], []
        for spread in spreads:
            model = mrf.ising_grid(10, 1.0, seed, spread)
            exact, result = inference.transfer_matrix(model), tt.partition_function(model, tolerance)
            errors.append(max(abs(result.log_z - exact), np.spacing(abs(exact))))
            bounds.append(result.half_width)

        plotted = {  # The chart draws an infinite error at 1e4. The times differ from run to run, so they are left out.
            "true error in log Z": np.clip(errors, 3e-16, 1e4),
            "two-sweep bound": np.clip(bounds, 3e-16, 1e4),
        }
    """
    return program(body, tolerance=s.tolerance, seed=s.seed, spreads=SPREADS)


VIEW = View(
    name="limits",
    title="Limits",
    question="When is the train the wrong tool?",
    settings=Limits,
    frames=frames,
    arrangement=Arrangement(("frustration times",), widths=(1, 1)),
    explanation=(
        "With strong couplings of both signs, no labelling satisfies every edge, and the two halves of the grid "
        "disagree about whole patterns on the cut. Balancing reconciles them spin by spin. The entries that "
        "matter can then be smaller than the round-off in the largest ones, and no tolerance helps. The interval "
        "reports this by losing its lower end.\n\n"
        "A dense transfer matrix keeps all $2^L$ entries on the cut and has no such trouble. Its cost doubles per "
        "column, so the train wins in the end, but not on grids of the paper's size. The times are measured as "
        "you watch, so they vary with the machine and its load."
    ),
    symbols={"f": "the range of the random couplings, at T = 1", "L": "the grid's side"},
    source=f"{TENSOR_TRAIN_PAPER}: section 7.3, whose experiments stop at f = 3.",
    code=(inference.transfer_matrix,),
    warm_up=(Limits(tolerance=1e-3),),
    snippet=snippet,
)
