"""State evolution: a band of runs closes in on the prediction as N grows."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp import evolution, worlds
from ttmrf_core.arrays import Floats

from . import charts, recovery
from .charts import Axis, Chart
from .controls import Slider
from .numbers import counted, fixed, latex, plain
from .pacing import paced, remembered
from .palette import EXACT, GUIDE, SIX_ALGORITHMS
from .recovery import Recovery, db, tucked
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_ITERATIONS, _LARGEST = 25, 2**20
_LADDER = (2**8, 2**10, 2**12, 2**14)
_CLAIM = r"\frac{1}{N} \|x_t - x\|^2 \to m_t \text{ as } N \to \infty"
_LARGE = 2**17
_large_jobs = threading.Semaphore(2)  # Each may take most of a gigabyte.


@dataclass(frozen=True)
class ManyRuns(Recovery):
    n: int = setting(recovery.size_slider(2**10, _LARGEST, more=False))
    delta: float = setting(recovery.DELTA)
    algorithm: str = setting(recovery.ALGORITHM)
    runs: int = setting(Slider("Runs, at most", "", 1, 50, default=20, marks={1: "", 20: "", 50: ""}))
    rho: float = setting(tucked(recovery.RHO))
    snr_db: float = setting(tucked(recovery.SNR))
    kappa: float = setting(tucked(recovery.KAPPA))

    def runs_at(self, n: int) -> int:
        return min(self.runs, _LARGEST // n)


def frames(s: ManyRuns) -> Iterator[Frame]:
    if s.n <= _LARGE:
        yield from _frames(s)
        return
    while not _large_jobs.acquire(blocking=False):
        waiting = Progress(0.0, "Waiting for a turn", pause=0.3)
        yield Frame([], "This server is busy with two other large runs; yours starts next.", _CLAIM, waiting)
    try:
        yield from _frames(s)
    finally:
        _large_jobs.release()


def _frames(s: ManyRuns) -> Iterator[Frame]:
    kappa = recovery.kappa_for(s.algorithm, s.kappa)
    prediction = amp.state_evolution(s.algorithm, kappa=kappa, iterations=_ITERATIONS, **s.signal)
    sizes, running = list(dict.fromkeys([s.n, *_LADDER])), f"Running on {s.n:,} unknowns."
    formula = (
        rf"{_CLAIM}, \qquad "
        rf"N = 2^{{{latex(np.log2(s.n))}}}, \quad m_{{{len(prediction.mse)}}} = {latex(prediction.mse[-1])}"
    )
    if s.n > _LARGE:  # Drawing one instance takes a while.
        unknown = np.full((1, _ITERATIONS), np.nan)
        yield Frame([_band(s, prediction, unknown)], running, formula, Progress(0.0, "Drawing an instance"))
    for found, done in paced(_all_sizes(s, sizes)):
        work = sum(n * np.isfinite(curves).sum() for n, curves in found.items())
        share = work / sum(n * s.runs_at(n) * _ITERATIONS for n in sizes)
        distances = {n: _distance(curves, prediction) for n, curves in found.items() if np.isfinite(curves).all()}
        yield Frame(
            [_band(s, prediction, found[s.n]), _distances(s, distances)],
            _reading(s, prediction, found[s.n], distances[s.n]) if s.n in distances else running,
            formula,
            None if done else Progress(float(share), "Simulating"),
            _facts(prediction, found[s.n]) if done else {},
            [replace(_distances(s, {}), traces=[])],
        )


def _facts(prediction: amp.Prediction, curves: Floats) -> dict[str, float]:
    return {
        "predicted_db": db(prediction.mse)[-1],
        "best_run_db": curves[:, -1].min(),
        "worst_run_db": curves[:, -1].max(),
        "distance_db": _distance(curves, prediction),
        "runs": len(curves),
    }


def _all_sizes(s: ManyRuns, sizes: list[int]) -> Iterator[dict[int, Floats]]:
    found, kappa = {}, recovery.kappa_for(s.algorithm, s.kappa)
    for n in sizes:
        for curves in _runs(s.algorithm, n, s.runs_at(n), kappa, **s.signal):
            found[n] = curves
            yield found


@remembered(512)
def _runs(
    algorithm: str, n: int, count: int, kappa: float | None, delta: float, rho: float, snr_db: float
) -> Iterator[Floats]:
    """The MSE in dB of each run at each iteration, and NaN for what is still to come."""
    curves = np.full((count, _ITERATIONS), np.nan)
    for seed in range(count):
        problem = amp.draw_problem(n, seed, delta=delta, rho=rho, snr_db=snr_db, kappa=kappa, typical=False)
        yield curves
        for t, run in enumerate(recovery.run_to_the_end(algorithm, problem, _ITERATIONS)):
            curves[seed, t] = db(run.mse[-1])
            yield curves


def _distance(curves: Floats, prediction: amp.Prediction) -> float:
    """The median run's largest distance from the prediction."""
    return float(np.median(np.abs(curves[:, : len(prediction.mse)] - db(prediction.mse)).max(axis=1)))


def _band(s: ManyRuns, prediction: amp.Prediction, curves: Floats) -> Chart:
    style, finished = SIX_ALGORITHMS[s.algorithm], curves[np.isfinite(curves[:, -1])]
    shown = finished if len(finished) else curves[:1, np.isfinite(curves[0])]
    least, low, median, high, most = np.percentile(shown, [0, 25, 50, 75, 100], axis=0)
    steps = np.arange(1, shown.shape[1] + 1)
    traces = [
        charts.answer(charts.band(steps, least, most, style, 0.15)),
        charts.answer(charts.band(steps, low, high, style, 0.3)),
        recovery.predicted_line(prediction, EXACT._replace(name="predicted")),
        charts.answer(charts.markers(steps, median, style._replace(name="median run"), 8, legend=True)),
    ]
    title = f"{counted(len(shown), 'run')} with {recovery.matrix_text(recovery.kappa_for(s.algorithm, s.kappa))}"
    x = Axis("iteration", 0, _ITERATIONS + 0.5)
    return Chart("band", f"{title}: all, and the middle half", x, recovery.error_axis(s.floor), traces)


def _distances(s: ManyRuns, distances: dict[int, float]) -> Chart:
    style, sizes, ends = SIX_ALGORITHMS[s.algorithm], sorted(distances), np.array([2**8, _LARGEST])
    anchor = _LADDER[-1]
    slope = distances.get(anchor, np.nan) * np.sqrt(anchor / ends)
    traces = [
        charts.answer(charts.line(ends, slope, GUIDE._replace(name="1/√N"), 1.5, legend=True)),
        charts.answer(charts.markers(sizes, [distances[n] for n in sizes], style._replace(name="runs"), legend=True)),
        charts.answer(
            charts.markers(s.n, distances.get(s.n, np.nan), style._replace(marker="circle"), 20, hollow=True)
        ),
    ]
    x = Axis("unknowns N", 2**7, 2**21, log=True, ticks={2**8: "2⁸", 2**12: "2¹²", 2**16: "2¹⁶", 2**20: "2²⁰"})
    y = Axis("distance (dB)", min([0.03, *distances.values()]) / 1.5 + 1e-6, max([30, *distances.values()]) * 1.5, True)
    return Chart("distances", "How far a typical run strays", x, y, traces, click=("n", None))


def _reading(s: ManyRuns, prediction: amp.Prediction, curves: Floats, distance: float) -> str:
    low, high = fixed(curves[:, -1].min(), 1), fixed(curves[:, -1].max(), 1)
    ends = f"{len(curves)} runs end between {low} and {high}" if len(curves) > 1 else f"the run ends at {low}"
    cut = f" (then {prediction.reason})" if prediction.reason else ""
    return (
        f"State evolution predicts {fixed(db(prediction.mse)[-1], 1)} dB{cut}; with {s.n:,} unknowns {ends} dB, and a "
        f"typical run strays by up to {plain(distance, 2)} dB."
    )


def snippet(s: ManyRuns) -> str:
    body = """
        setting = dict(delta=delta, rho=rho, snr_db=snr_db, kappa=kappa, iterations=iterations)
        prediction = amp.state_evolution(algorithm, **setting)
        curves = []
        for seed in range(runs):
            mse = amp.simulate(algorithm, n, seed, typical=False, **setting).mse
            curves.append(10 * np.log10(np.pad(mse, (0, iterations - len(mse)), "edge")))  # A diverged run stays put.

        plotted = {
            "predicted error in dB from iteration 0": 10 * np.log10([1, *prediction.mse]),
            "the median run's error in dB from iteration 1": np.median(curves, axis=0),
        }
    """
    return program(
        body,
        algorithm=s.algorithm,
        **s.signal,
        kappa=recovery.kappa_for(s.algorithm, s.kappa),
        n=s.n,
        runs=s.runs_at(s.n),
        iterations=_ITERATIONS,
    )


VIEW = View(
    name="runs",
    title="Many runs",
    question="How large must N be?",
    settings=ManyRuns,
    frames=frames,
    arrangement=Arrangement(("band distances",), widths=(7, 4)),
    explanation=(
        "The black curve is computed before any run, and is no average of runs. It is exact only as $N \\to \\infty$. "
        "Each run here draws its own matrix, signal and noise, with every entry independent, so a small instance may "
        "have many more non-zeros than $\\rho N$, or fewer. Raise $N$ and the band closes in on the curve.\n\n"
        "The right chart takes each run's largest distance from the curve, and shows the median. Larger sizes get "
        "fewer runs, down to one at $N = 2^{20}$, so those points scatter more. The matrix is a fast transform: "
        "stored entry by entry, the largest would take terabytes. AMP gets the singular values of a Gaussian "
        f"matrix, and the other five the condition number under *More*.\n\n{recovery.FORMS}"
    ),
    symbols=recovery.SYMBOLS | recovery.KAPPA_SYMBOL | {"m_t": "the predicted mean squared error"},
    source=f"{recovery.SLIDES}, the slide on state evolution. {recovery.PAPERS}",
    code=(evolution.amp_recursion, evolution.oamp_recursion, worlds.Limit.denoise),
    warm_up=(ManyRuns(runs=1, algorithm="ri_amp"),),
    snippet=snippet,
)
