"""State evolution: what the long-memory methods remember. CAMP's taps, damping, and the errors' covariance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp import convolutional, solvers, worlds
from ttmrf_core.amp.methods import LONG_MEMORY
from ttmrf_core.amp.problem import checked_setting
from ttmrf_core.amp.spectrum import limit_spectrum
from ttmrf_core.arrays import Floats

from . import charts, recovery
from .charts import Axis, Chart
from .common import MINUS
from .controls import Choice, Slider
from .numbers import fixed, latex, plain, power_of_ten
from .pacing import GLIMPSE, in_turns, paced
from .palette import PALE, SIX_ALGORITHMS, diverging
from .recovery import Recovery, db, tucked
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_ITERATIONS, _TAPS, _N = 40, 12, 2**12
_COLOURS, _VISIBLE = diverging(65), 1 / 32
_HEAT_MAP = Choice("Heat map", {name: SIX_ALGORITHMS[name].name for name in ("memory_amp", *LONG_MEMORY)})


@dataclass(frozen=True)
class LongMemory(Recovery):
    kappa: float = setting(recovery.KAPPA)
    damping: int = setting(Slider("Damping length", "ℓ", 1, 8, default=3, marks={1: "none", 3: "", 8: ""}))
    theta: float = setting(
        Slider("CAMP's free tap", "θ", -1.0, 1.0, 0.0, step=0.01, marks={-0.7: "", 0.0: "", 1.0: ""})
    )
    algorithm: str = setting(_HEAT_MAP)
    delta: float = setting(tucked(recovery.DELTA))
    rho: float = setting(tucked(recovery.RHO))
    snr_db: float = setting(tucked(recovery.SNR))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(["camp", "memory_amp", self.algorithm]))

    def options(self, algorithm: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("damping", "theta") if name in amp.ALGORITHMS[algorithm]}


def frames(s: LongMemory) -> Iterator[Frame]:
    _, prior, noise, _ = checked_setting(s.delta, s.rho, s.snr_db, s.kappa)
    spectrum = limit_spectrum(s.delta, s.kappa)
    taps = convolutional.camp_taps(spectrum, convolutional.theta_taps(prior, noise, spectrum, s.theta), _TAPS + 1)[1:]
    formula = (
        r"z_t = y - A x_t + \sum_{\tau < t} \xi_\tau \cdots \xi_{t-1}\, (\theta_{t-\tau} A A^\top - g_{t-\tau} I)\, "
        rf"z_\tau, \qquad g_1, g_2, g_3 = {', '.join(latex(tap) for tap in taps[:3])}"
    )
    names = s.names
    for (predictions, runs), done in paced(_results(s, names), GLIMPSE):
        drawn = [_taps(taps), _curves(s, names, predictions, runs)]
        drawn += [_covariance(s, predictions[s.algorithm])] if s.algorithm in predictions else []
        reading = _reading(s, predictions) if runs else "Predicting."
        progress = None if done else Progress(len(runs) / len(names), "Simulating")
        yield Frame(drawn, reading, formula, progress, _facts(s, taps, predictions, runs) if done else {})


def _facts(
    s: LongMemory, taps: Floats, predictions: dict[str, amp.Prediction], runs: dict[str, Floats]
) -> dict[str, float]:
    facts = {"fixed_point_db": float(db(amp.fixed_point(kappa=s.kappa, **s.signal))), "largest_tap": np.abs(taps).max()}
    for name, prediction in predictions.items():
        facts[f"{name}_predicted_db"], facts[f"{name}_run_db"] = db(prediction.mse)[-1], db(runs[name])[-1]
    return facts


def _results(s: LongMemory, names: list[str]) -> Iterator[tuple[dict[str, amp.Prediction], dict[str, Floats]]]:
    predictions: dict[str, amp.Prediction] = {}
    runs: dict[str, Floats] = {}
    setting: dict[str, Any] = {"kappa": s.kappa, "iterations": _ITERATIONS, **s.signal}
    for name, prediction in in_turns({name: amp.evolve(name, **setting, **s.options(name)) for name in names}):
        predictions[name] = prediction
        yield predictions, runs
    problem = amp.draw_problem(_N, kappa=s.kappa, **s.signal)
    for name in names:
        for run in amp.iterate(name, problem, _ITERATIONS, **s.options(name)):
            runs[name] = run.mse
            yield predictions, runs


def _taps(taps: Floats) -> Chart:
    """Heights are asinh(g), since the taps take either sign and span many decades."""
    style, lags, heights = SIX_ALGORITHMS["camp"], np.arange(1, _TAPS + 1), np.arcsinh(taps)
    stride = max(int(np.ceil(np.log10(np.abs(taps).max() + 1) / 3)), 1)
    ticks = {0.0: "0"} | {
        float(sign * np.arcsinh(10.0**power)): "−" * (sign < 0) + power_of_ten(power)
        for sign in (-1, 1)
        for power in (stride, 2 * stride, 3 * stride)
    }
    traces = [
        charts.guide([0, _TAPS + 1], 0),
        charts.guide(charts.segments(lags, lags), charts.segments(0, heights), style._replace(dash="solid"), 2),
        charts.silent(charts.markers(lags, heights, style)),
    ]
    y = Axis("tap g", -1.08 * max(ticks), 1.08 * max(ticks), ticks=ticks)
    return Chart("taps", "CAMP's taps", Axis("iterations ago", 0, _TAPS + 1), y, traces)


def _curves(s: LongMemory, names: list[str], predictions: dict[str, amp.Prediction], runs: dict[str, Floats]) -> Chart:
    traces = [charts.guide([0, _ITERATIONS + 1], db(amp.fixed_point(kappa=s.kappa, **s.signal)), PALE, 5)]
    for name in names:
        style = SIX_ALGORITHMS[name]
        traces += [
            charts.answer(recovery.predicted_line(predictions.get(name), style, legend=False)),
            recovery.run_dots(runs.get(name, []), style, 2),
        ]
    traces += [recovery.legend_entry(SIX_ALGORITHMS[name]) for name in names]
    x, y = Axis("iteration", 0, _ITERATIONS + 1), recovery.error_axis(s.floor)
    return Chart("curves", "Predictions, runs, and OAMP's fixed point in grey", x, y, traces)


def _covariance(s: LongMemory, prediction: amp.Prediction) -> Chart:
    assert prediction.covariance is not None
    covariance = np.pad(prediction.covariance, (0, _ITERATIONS - len(prediction.mse)))
    faintest = -s.snr_db - 3
    darkest = max(faintest + 20, 0)
    strength = np.sign(covariance) * np.clip((db(np.abs(covariance)) - faintest) / (darkest - faintest), 0, 1)
    picture = charts.image(np.rint((strength + 1) / 2 * (len(_COLOURS) - 1)), _COLOURS) | {"x0": 1, "y0": 1}
    x = Axis("iteration s", 0.5, _ITERATIONS + 0.5)
    y = replace(x, title="iteration t", low=x.high, high=x.low)
    title = f"Error covariance, {fixed(faintest, 0)} dB (faint) to {fixed(darkest, 0)} dB"
    rows, columns = np.nonzero(strength < -_VISIBLE)
    signs = charts.markers(columns + 1, rows + 1, MINUS, 3, hollow=True)
    return Chart("covariance", title, x, y, [charts.answer(picture), charts.answer(signs)])


def _reading(s: LongMemory, predictions: dict[str, amp.Prediction]) -> str:
    camp, damped = (
        f"{fixed(db(result.mse)[-1], 1)} dB" + (f" (then {result.reason})" if result.reason else "")
        for result in (predictions["camp"], predictions["memory_amp"])
    )
    best = float(db(amp.fixed_point(kappa=s.kappa, **s.signal)))
    damping = f"with damping length {s.damping}" if s.damping > 1 else "without damping"
    return (
        f"At κ = {plain(s.kappa)}, {_ITERATIONS} iterations are predicted to take CAMP to {camp}, and Memory AMP "
        f"{damping} to {damped}; OAMP's fixed point is {fixed(best, 1)} dB."
    )


def snippet(s: LongMemory) -> str:
    body = """
        setting = dict(delta=delta, rho=rho, snr_db=snr_db, kappa=kappa, iterations=iterations)
        plotted = {}
        for name, options in algorithms.items():
            prediction = amp.state_evolution(name, **setting, **options)  # .covariance is the heat map
            run = amp.simulate(name, n, **setting, **options)
            plotted[f"{name}, predicted error in dB from iteration 0"] = 10 * np.log10([1, *prediction.mse])
            plotted[f"{name}, the run's error in dB at every other iteration"] = 10 * np.log10(run.mse[::-2][::-1])
    """
    return program(
        body,
        algorithms={name: s.options(name) for name in s.names},
        **s.signal,
        kappa=s.kappa,
        n=_N,
        iterations=_ITERATIONS,
    )


VIEW = View(
    name="memory",
    title="Memory",
    question="What must a method remember to do without an SVD?",
    settings=LongMemory,
    frames=frames,
    arrangement=Arrangement(("taps curves covariance",), widths=(3, 5, 4)),
    explanation=(
        "With independent entries only the last iteration leaves an echo, and one Onsager term cancels it. With any "
        "other spectrum every earlier iteration does. **CAMP** subtracts them all, with taps that follow from the "
        "spectrum. The taps grow with $\\kappa$, until the products of slopes no longer hold them down. The free tap "
        "$\\theta$ leads to the same fixed point only if $\\sum_k \\theta_k \\xi^k = 1$ there, a condition that the "
        "slides leave out; here $\\theta_2 = \\theta$, and $\\theta_1$ is chosen to meet it.\n\n"
        "**Damping** replaces each message by the best average of the last $\\ell$. At $\\kappa = 20$ Memory AMP "
        "stalls without it, and converges with $\\ell = 3$. The slider damps WS-CG-VAMP too.\n\n"
        "To predict such methods one number is not enough. State evolution must track the **covariance** between "
        "the errors in the denoiser's inputs at all pairs of iterations. The heat map shows it on a logarithmic "
        f"scale, red where it is positive and blue, with a dash, where it is negative.\n\n{recovery.FORMS}"
    ),
    symbols=recovery.SYMBOLS
    | recovery.KAPPA_SYMBOL
    | {r"g_k, \theta_k": "CAMP's taps for the residual of k iterations ago", r"\xi_t": "the denoiser's mean slope"},
    source=f"{recovery.SLIDES}, the slides on CAMP and Memory AMP. {recovery.PAPERS}",
    code=(convolutional.camp, convolutional.camp_taps, solvers.Messages.damped_residual, worlds.Limit.denoise),
    snippet=snippet,
)
