"""State evolution: AMP's and OAMP's predicted error over a real run, and the map that predicts it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp import algorithms, evolution
from ttmrf_core.arrays import Floats

from . import charts, recovery
from .charts import Axis, Chart
from .common import SEED
from .controls import Slider
from .numbers import fixed, latex
from .pacing import paced
from .palette import MESSAGE_PASSING
from .recovery import APART_DB, DELTA, Recovery, db, from_zero
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_TO_SETTLE = 2000  # iterations


@dataclass(frozen=True)
class PredictedError(Recovery):
    delta: float = setting(DELTA)
    rho: float = setting(recovery.RHO)
    snr_db: float = setting(recovery.SNR)
    onsager: float = setting(recovery.ONSAGER)
    n: int = setting(recovery.size_slider(2**12, 2**17))
    iterations: int = setting(
        Slider("Iterations", "", 10, 200, default=25, step=5, marks={25: "", 100: "", 200: ""}, more=True)
    )
    seed: int = setting(SEED)


def frames(s: PredictedError) -> Iterator[Frame]:
    predicted = {
        name: db(amp.state_evolution(name, iterations=s.iterations, **s.signal).mse) for name in MESSAGE_PASSING
    }
    maps = {name: db(np.array(amp.scalar_map(name, **s.signal))) for name in MESSAGE_PASSING}
    floor = s.floor
    for runs, done in paced(_runs(s)):
        measured = {name: db(runs[name].mse) if name in runs else np.empty(0) for name in MESSAGE_PASSING}
        share = sum(map(len, measured.values())) / (len(measured) * s.iterations)
        curves = _curves(s, predicted, measured, floor)
        yield Frame(
            [curves, _cobweb(maps, predicted, measured, floor)],
            _reading(s, predicted, runs, maps["amp"]) if done else f"Running both algorithms on {s.n:,} unknowns.",
            _formula(s, predicted["amp"]),
            None if done else Progress(share, "Simulating"),
            _facts(predicted, measured) if done else {},
            [replace(curves, y=recovery.error_axis(floor))],
        )


def _facts(predicted: dict[str, Floats], measured: dict[str, Floats]) -> dict[str, float]:
    facts: dict[str, float] = {}
    for name, curve in predicted.items():
        facts[f"{name}_predicted_db"], facts[f"{name}_run_db"] = curve[-1], measured[name][-1]
        facts[f"{name}_iterations"] = recovery.iterations_to_settle(curve)
    return facts


def _runs(s: PredictedError) -> Iterator[dict[str, amp.Simulation]]:
    problem, runs = amp.draw_problem(s.n, s.seed, **s.signal), {}
    for name in MESSAGE_PASSING:
        for run in amp.iterate(name, problem, s.iterations, s.onsager if name == "amp" else 1.0):
            runs[name] = run
            yield runs


def _curves(s: PredictedError, predicted: dict[str, Floats], measured: dict[str, Floats], floor: float) -> Chart:
    traces = []
    for name, style in MESSAGE_PASSING.items():
        run = measured[name]
        traces += [
            charts.line(
                np.arange(s.iterations + 1), from_zero(predicted[name]), style._replace(name=f"{style.name} predicted")
            ),
            charts.answer(
                charts.markers(np.arange(1, len(run) + 1), run, style._replace(name="run"), 9, hollow=name == "oamp")
            ),
        ]
    traces += map(recovery.legend_entry, MESSAGE_PASSING.values())
    top = 5 * math.ceil(max(run.max(initial=0.0) for run in measured.values()) / 5 + 0.1)
    x, y = Axis("iteration", 0, 1.02 * s.iterations), recovery.error_axis(floor, top)
    return Chart("curves", f"Lines predict; dots are a run with N = {s.n:,}", x, y, traces)


def _cobweb(maps: dict[str, Floats], predicted: dict[str, Floats], measured: dict[str, Floats], floor: float) -> Chart:
    traces = [charts.line([floor - 50, 50], [floor - 50, 50], recovery.NO_PROGRESS, 1.5, legend=True)]
    for name, style in MESSAGE_PASSING.items():
        corners, run = np.repeat(from_zero(predicted[name]), 2), from_zero(measured[name])
        traces += [
            charts.line(maps[name][0], maps[name][1], style),
            charts.guide(corners[:-1], corners[1:], style, 1),
            charts.answer(charts.markers(run[:-1], run[1:], style, 9, hollow=name == "oamp")),
        ]
    x, y = Axis("error now (dB)", floor, 5), Axis("error one iteration later (dB)", floor, 5)
    return Chart("cobweb", "The map, and the staircase down it", x, y, traces)


def _reading(s: PredictedError, predicted: dict[str, Floats], runs: dict[str, amp.Simulation], amp_map: Floats) -> str:
    parts = []
    for name, style in MESSAGE_PASSING.items():
        run, end = runs[name], f"at {fixed(db(runs[name].mse)[-1], 1)} dB"
        outcome = f"{run.reason}, {end}" if run.reason else f"ends {end}"
        parts.append(f"{style.name} {outcome} (predicted {fixed(predicted[name][-1], 1)})")
    limit = db(amp.state_evolution("amp", iterations=_TO_SETTLE, **s.signal).mse)[-1]
    now, later = amp_map
    lowest_crossing = now[np.argmax(later <= now)]
    apart = [name for name, run in runs.items() if abs(db(run.mse)[-1] - predicted[name][-1]) > APART_DB]
    if "amp" in apart and s.onsager < 1:
        why = f"with the Onsager term at weight {fixed(s.onsager, 2)}, the prediction no longer describes AMP"
    elif predicted["amp"][-1] - limit > 1:
        why = f"AMP's staircase is still on its way down to {fixed(limit, 1)} dB"
    elif limit - lowest_crossing > APART_DB:
        why = f"AMP is trapped at the upper crossing, though its map has another near {fixed(lowest_crossing, 0)} dB"
    elif apart:
        why = f"the prediction is for N → ∞, and this run of N = {s.n:,} strays from it"
    else:
        why = "both stop where their map meets the diagonal"
    return f"{' and '.join(parts)}: {why}."


def _formula(s: PredictedError, predicted: Floats) -> str:
    return (
        rf"z_t = y - A x_t + {latex(s.onsager)} \cdot \frac{{\langle \eta' \rangle}}{{\delta}}\, z_{{t-1}}, \quad "
        r"x_{t+1} = \eta(x_t + A^\top z_t), \qquad "
        rf"m_{{t+1}} = \operatorname{{mmse}}\Big({latex(10 ** (-s.snr_db / 10))} "
        rf"+ \frac{{m_t}}{{{latex(s.delta, 4)}}}\Big), "
        rf"\quad m_{{{s.iterations}}} = {latex(10 ** (predicted[-1] / 10))}"
    )


def snippet(s: PredictedError) -> str:
    body = """
        signal = dict(delta=delta, rho=rho, snr_db=snr_db)
        plotted = {}
        for name, weight in [("amp", onsager), ("oamp", 1.0)]:
            prediction = amp.state_evolution(name, iterations=iterations, **signal)
            run = amp.simulate(name, n, seed, iterations=iterations, onsager=weight, **signal)
            plotted[f"{name}, predicted error in dB from iteration 0"] = 10 * np.log10([1, *prediction.mse])
            plotted[f"{name}, the run's error in dB from iteration 1"] = 10 * np.log10(run.mse)
    """
    return program(body, **s.signal, n=s.n, seed=s.seed, iterations=s.iterations, onsager=s.onsager)


VIEW = View(
    name="prediction",
    title="Prediction",
    question="Can one number predict the error on thousands of unknowns?",
    settings=PredictedError,
    frames=frames,
    arrangement=Arrangement(("curves cobweb",), widths=(7, 5)),
    explanation=(
        "We see $y = Ax + w$, with fewer measurements than unknowns, and know that $x$ is sparse. Each iteration "
        "forms a rough estimate and cleans it entry by entry with a denoiser $\\eta$. If the rough estimate is the "
        "signal plus *Gaussian* noise, then its variance alone decides the next error. That recursion on one number "
        "is **state evolution**. It is no fit: it never sees the run.\n\n"
        "The last term of $z_t$, the **Onsager term**, is what keeps that noise Gaussian. Turn it off, and AMP ends "
        "worse than guessing zero. OAMP/VAMP makes its own correction, so that slider leaves it alone; it needs "
        "fewer iterations, but also the singular value decomposition of $A$.\n\n"
        "Lower $\\delta$ and the map nears the diagonal. The staircase needs ever more steps to pass, and once the "
        "two touch it stops there for good. At $\\rho = 0.1$ and 30 dB that "
        "cliff lies between $\\delta$ = 0.20 and 0.21.\n\n"
        "The run uses a fast random transform with the singular values of a Gaussian matrix, and a signal with "
        "exactly $\\rho N$ non-zeros and unit power."
    ),
    symbols=recovery.SYMBOLS
    | {
        r"\eta": "the denoiser: an entry's posterior mean",
        r"\langle \eta' \rangle": "its mean slope in the last iteration",
        "m_t": "the predicted mean squared error, from m₀ = 1",
        r"\operatorname{mmse}(v)": "the denoiser's error under Gaussian noise of variance v",
    },
    source=(
        f"{recovery.SLIDES}, the "
        "slides on AMP and on OAMP/VAMP, whose equations are not numbered. AMP: Donoho, Maleki and Montanari, PNAS "
        "2009. OAMP: Ma and Ping, IEEE Access 2017. VAMP: Rangan, Schniter and Fletcher, IEEE Trans. Inf. Theory 2019."
    ),
    code=(algorithms.amp, algorithms.oamp, evolution.amp_recursion, evolution.oamp_recursion),
    snippet=snippet,
)
