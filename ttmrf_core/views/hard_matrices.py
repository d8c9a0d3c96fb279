"""State evolution: all six algorithms on a matrix that is ill-conditioned, or has a mean."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp import algorithms, convolutional, solvers
from ttmrf_core.arrays import Floats
from ttmrf_core.streams import awaiting

from . import charts, recovery
from .charts import Axis, Chart
from .common import SEED
from .controls import Choice, Slider
from .numbers import fixed, latex
from .pacing import GLIMPSE, in_turns, paced, remembered
from .palette import MESSAGE_PASSING, PALE, SIX_ALGORITHMS
from .recovery import APART_DB, Recovery, db, listed, tucked
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_KAPPAS = (1, 2, 3, 4, 5, 7, 10, 14, 16, 20, 30, 100, 300, 1000)
_TOP_DB, _FALLING_DB, _DOTS = 15, 0.3, 20
_QUICK_ROWS = 256
_MEAN = Slider("Mean of the entries", "μ", 0.0, 10.0, 0.0, step=0.05, marks={0.0: "", 3.0: "", 10.0: ""})


@dataclass(frozen=True)
class HardMatrices(Recovery):
    kappa: float = setting(recovery.KAPPA)
    mean: float = setting(_MEAN)
    n: int = setting(recovery.size_slider(2**11, 2**14, more=False, name="slides"))
    matrix: str = setting(Choice("Matrix", {"geometric": "Condition number κ", "gaussian": "Independent entries"}))
    delta: float = setting(tucked(recovery.DELTA))
    rho: float = setting(tucked(recovery.RHO))
    snr_db: float = setting(tucked(recovery.SNR))
    iterations: int = setting(Slider("Iterations", "", 10, 100, 40, step=5, marks={40: "", 100: ""}, more=True))
    seed: int = setting(SEED)

    @property
    def condition(self) -> float | None:
        return self.kappa if self.matrix == "geometric" else None

    @property
    def size(self) -> int:
        """A mean needs a stored matrix and its SVD, which limits M to 512."""
        return min(self.n, 2**10 if self.delta <= 0.5 else 2**9) if self.mean else self.n

    @property
    def sizes(self) -> list[int]:
        """That SVD is too slow for a drag, so runs of half the size come first."""
        return [self.size // 2, self.size] if self.mean and self.delta * self.size > _QUICK_ROWS else [self.size]


@dataclass
class Results:
    size: int  # of the runs
    predictions: dict[str, amp.Prediction] = field(default_factory=dict)
    runs: dict[str, amp.Simulation] = field(default_factory=dict)
    reading: str = "Running all six."
    ends: Floats = field(default_factory=lambda: np.empty((0, 7)))  # for each κ, the six runs and the fixed point


def frames(s: HardMatrices) -> Iterator[Frame]:
    formula = (
        r"A = U \operatorname{diag}(s)\, V^\top + \frac{\mu}{\sqrt{MN}} \mathbf 1 \mathbf 1^\top, \qquad "
        + (rf"s_1 / s_M = {latex(s.kappa)}" if s.condition else r"s \text{ as for independent entries}")
        + rf", \quad \mu = {latex(s.mean)}"
    )
    for results, done in paced(_results(s), None if s.mean else GLIMPSE):
        share = (len(results.predictions) / len(SIX_ALGORITHMS) + len(results.ends)) / (1 + len(_KAPPAS))
        progress = None if done else Progress(share, "Simulating")
        facts = _facts(s, results) if done else {}
        yield Frame([_curves(s, results), _ends(s, results.ends)], results.reading, formula, progress, facts)


def _results(s: HardMatrices) -> Iterator[Results]:
    swept = _sweep(replace(s, kappa=1.0, mean=0.0, matrix="geometric"))
    results = Results(s.sizes[0], ends=next(swept))
    predictions = {
        name: amp.evolve(name, kappa=s.condition, iterations=s.iterations, **s.signal) for name in SIX_ALGORITHMS
    }
    results.predictions = {name: next(predictions[name]) for name in MESSAGE_PASSING}  # These come all at once.
    for results.runs in _runs(s, s.sizes[0]):
        yield results
    for name, prediction in in_turns(predictions):
        results.predictions[name] = prediction
        yield results
    if results.size != s.size:
        results.runs = yield from awaiting(results, _runs(s, s.size))
        results.size = s.size
    results.reading = _reading(s, results)
    for results.ends in swept:
        yield results


def _runs(s: HardMatrices, size: int) -> Iterator[dict[str, amp.Simulation]]:
    problem, runs = amp.draw_problem(size, s.seed, kappa=s.condition, mean=s.mean, **s.signal), {}
    for name, run in in_turns({name: amp.iterate(name, problem, s.iterations) for name in SIX_ALGORITHMS}):
        runs[name] = run
        yield runs


@remembered(64)
def _sweep(s: HardMatrices) -> Iterator[Floats]:
    ends = np.empty((0, len(SIX_ALGORITHMS) + 1))
    yield ends
    for kappa in _KAPPAS:
        problem, row = amp.draw_problem(s.n, s.seed, kappa=kappa, **s.signal), []
        for name in SIX_ALGORITHMS:
            for run in amp.iterate(name, problem, s.iterations):  # noqa: B007
                yield ends
            row.append(run.mse[-1])
        ends = np.vstack([ends, db([*row, amp.fixed_point(kappa=kappa, **s.signal)])])
    yield ends


def _curves(s: HardMatrices, results: Results) -> Chart:
    traces = []
    for name, style in SIX_ALGORITHMS.items():
        mse = results.runs[name].mse if name in results.runs else np.empty(0)
        every = -(-len(mse) // _DOTS) | 1  # odd, so that both ends of an oscillation show
        predicted = recovery.predicted_line(results.predictions.get(name), style, legend=False)
        traces += [
            predicted if name in MESSAGE_PASSING else charts.answer(predicted),
            recovery.run_dots(np.minimum(mse, 10 ** (_TOP_DB / 10)), style, every),
        ]
    traces += map(recovery.legend_entry, SIX_ALGORITHMS.values())
    x, y = Axis("iteration", 0, 1.02 * s.iterations), recovery.error_axis(s.floor, _TOP_DB + 2)
    return Chart("curves", f"Lines predict; dots are runs with N = {results.size:,}", x, y, traces)


def _ends(s: HardMatrices, ends: Floats) -> Chart:
    kappas, heights = _KAPPAS[: len(ends)], np.minimum(ends, _TOP_DB).T
    traces = [
        charts.guide(s.condition or np.nan, [s.floor - 50, 50]),
        charts.line(kappas, heights[-1], PALE._replace(name="OAMP's predicted fixed point"), 7, legend=True),
    ]
    for style, height in zip(SIX_ALGORITHMS.values(), heights, strict=False):
        traces.append(charts.answer(charts.line(kappas, height, style, 1.5, dots=6)))
    title, y = f"Runs after {s.iterations} iterations, with μ = 0", recovery.error_axis(s.floor, _TOP_DB + 2)
    return Chart("ends", title, recovery.kappa_axis(), y, traces, click=("kappa", None))


def _still_falling(curve: Floats) -> bool:
    """Whether the last quarter holds the run's best result, and is clearly below the quarter before."""
    *_, before, end = np.array_split(curve, 4)
    return bool(end.min() == curve.min() and end.mean() < before.mean() - _FALLING_DB)


def _verbs(run: amp.Simulation, best: float) -> tuple[str, str]:
    curve = db(run.mse)
    if not run.reason and curve[-1] < best + APART_DB:
        return "ends", "end"
    return ("is still falling", "are still falling") if not run.reason and _still_falling(curve) else ("fails", "fail")


def _facts(s: HardMatrices, results: Results) -> dict[str, float | str]:
    best = float(db(amp.fixed_point(kappa=s.condition, **s.signal)))
    failed = [SIX_ALGORITHMS[name].name for name, run in results.runs.items() if "fail" in _verbs(run, best)]
    facts: dict[str, float | str] = {"fixed_point_db": best, "failures": len(failed)}
    facts["failed"] = listed(failed or ["none"])
    for name, run in results.runs.items():
        facts[f"{name}_run_db"] = db(run.mse)[-1]
        facts[f"{name}_predicted_db"] = db(results.predictions[name].mse)[-1]
    return facts


def _reading(s: HardMatrices, results: Results) -> str:
    best = float(db(amp.fixed_point(kappa=s.condition, **s.signal)))
    groups: dict[tuple[str, str], list[str]] = {}
    for name, run in results.runs.items():
        groups.setdefault(_verbs(run, best), []).append(SIX_ALGORITHMS[name].name)
    near = f" within {APART_DB:g} dB of OAMP's fixed point, {fixed(best, 1)} dB"
    parts = [
        f"{'All six' if len(names) == 6 else listed(names)} {verbs[len(names) > 1]}{near if 'end' in verbs else ''}"
        for verbs, names in groups.items()
    ]
    cut = [(name, result.reason) for name, result in results.predictions.items() if result.reason]
    parts += [f"{SIX_ALGORITHMS[name].name}'s prediction ends early: {reason}" for name, reason in cut[-1:]]
    return f"{'; '.join(parts)}."


def snippet(s: HardMatrices) -> str:
    body = """
        setting = dict(delta=delta, rho=rho, snr_db=snr_db, kappa=kappa, iterations=iterations)
        plotted = {}
        for name in amp.ALGORITHMS:
            prediction = amp.state_evolution(name, **setting)
            run = 10 * np.log10(amp.simulate(name, n, seed, mean=mean, **setting).mse)
            every = -(-len(run) // 20) | 1  # The chart has room for 20 dots, and none above 15 dB.
            plotted[f"{name}, predicted error in dB from iteration 0"] = 10 * np.log10([1, *prediction.mse])
            plotted[f"{name}, the run's error in dB at each dot"] = np.minimum(run, 15)[::-every][::-1]
    """
    return program(body, **s.signal, kappa=s.condition, mean=s.mean, n=s.size, seed=s.seed, iterations=s.iterations)


VIEW = View(
    name="matrix",
    title="Bad matrix",
    question="Which algorithms survive a matrix that is not i.i.d.?",
    settings=HardMatrices,
    frames=frames,
    arrangement=Arrangement(("curves ends",), widths=(9, 4)),
    explanation=(
        "The view opens on the slides' setting: $M = 2^{10}$, $N = 2^{11}$, $\\rho = 0.1$ and 30 dB. There AMP fails "
        "near $\\kappa = 5$ and CAMP near 16, while the other four carry on. So the slides go too far in saying that "
        "AMP does not converge on such matrices: at $\\kappa = 3$ it does. By $\\kappa = 300$ only OAMP gets there in "
        "40 iterations: Memory AMP and WS-CG-VAMP need more, and RI-AMP's run breaks down. "
        "AMP's line always assumes independent "
        "entries, and no line knows of the mean. With a mean the matrix is stored, and $M$ is at most 512. "
        f"Errors above {_TOP_DB} dB are drawn at {_TOP_DB}.\n\n"
        "The slides close with this comparison, and observe that every row has a drawback or an open question:\n\n"
        "| | Cost | Prior | Matrix | Converges | Bayes-optimal |\n|---|---|---|---|---|---|\n"
        "| AMP | lowest | any | **i.i.d. Gaussian** | proved | proved |\n"
        "| OAMP/VAMP | **an SVD** | **not Gaussian** | invariant | proved | proved |\n"
        "| CAMP | lowest | any | invariant | **for small κ** | if it converges |\n"
        "| Memory AMP | lowest | **not Gaussian** | invariant | proved | proved |\n"
        "| WS-CG-VAMP | lowest | **not Gaussian** | invariant | proved | proved |\n"
        "| RI-AMP | lowest | any | invariant | **open** | **open** |\n\n"
        "*Invariant* means right-orthogonally invariant, and optimality needs a unique fixed point. *Not Gaussian* is "
        "no limit in practice: with a Gaussian prior, OAMP reaches the linear MMSE error in one iteration. Here "
        f"OAMP gets its SVD for free.\n\n{recovery.FORMS}"
    ),
    symbols=recovery.SYMBOLS | recovery.KAPPA_SYMBOL | {r"\mu": "the entries' mean, in units of 1/√(MN)"},
    source=f"{recovery.SLIDES}, the numerical experiment and the summary. {recovery.PAPERS}",
    code=(
        algorithms.amp,
        algorithms.oamp,
        convolutional.camp,
        solvers.memory_amp,
        solvers.ws_cg_vamp,
        convolutional.ri_amp,
    ),
    warm_up=(HardMatrices(n=256, iterations=10),),
    snippet=snippet,
)
