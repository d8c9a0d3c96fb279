"""State evolution: without the Onsager term, the denoiser's input is no longer the signal plus Gaussian noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ttmrf_core import amp
from ttmrf_core.amp import algorithms, evolution
from ttmrf_core.arrays import Floats

from . import charts, recovery
from .charts import Axis, Chart
from .common import SEED
from .controls import Slider
from .numbers import fixed, latex, plain, round_up
from .palette import EXACT, MESSAGE_PASSING
from .recovery import Recovery, db, tucked
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, View

_ITERATIONS, _BINS = 20, 60
_SCORES = np.linspace(-3.2, 3.2, 41)
_RUN, _PREDICTED = MESSAGE_PASSING["amp"]._replace(name="run"), EXACT._replace(name="predicted")


@dataclass(frozen=True)
class OnsagerTerm(Recovery):
    onsager: float = setting(recovery.ONSAGER)
    iteration: int = setting(Slider("Iteration", "t", 1, _ITERATIONS, 4, marks={1: "", 10: "", 20: ""}, playable=True))
    delta: float = setting(recovery.DELTA)
    rho: float = setting(tucked(recovery.RHO))
    snr_db: float = setting(tucked(recovery.SNR))
    n: int = setting(recovery.size_slider(2**13, 2**15))
    seed: int = setting(SEED)


class Noise(NamedTuple):
    """What the denoiser's input holds besides the signal."""

    values: Floats
    predicted: float  # standard deviation

    @property
    def measured(self) -> float:
        return math.sqrt(np.mean(self.values**2))

    @property
    def excess_kurtosis(self) -> float:
        return float(np.mean((self.values / self.measured) ** 4) - 3)


def frames(s: OnsagerTerm) -> Iterator[Frame]:
    problem = amp.draw_problem(s.n, s.seed, **s.signal)
    prediction = amp.state_evolution("amp", iterations=_ITERATIONS, **s.signal)
    runs = list(recovery.run_to_the_end("amp", problem, _ITERATIONS, onsager=s.onsager))
    t, end = len(runs[s.iteration - 1].mse), runs[-1]
    noise = Noise(runs[t - 1].denoiser_input - problem.x, math.sqrt(prediction.variance[t - 1]))
    reach = round_up(3.5 * max(noise.measured, noise.predicted))
    reading = (
        f"At iteration {t} the noise is {plain(noise.measured / noise.predicted)} times as wide as predicted, with "
        f"excess kurtosis {fixed(noise.excess_kurtosis, 2)} (a Gaussian has 0); the run "
        f"{f'{end.reason},' if end.reason else 'ends'} at {fixed(db(end.mse)[-1], 1)} dB "
        f"(predicted {fixed(db(prediction.mse)[-1], 1)})."
    )
    formula = (
        rf"z_t = y - A x_t + {latex(s.onsager)} \cdot \frac{{\langle \eta' \rangle}}{{\delta}}\, z_{{t-1}}, \qquad "
        rf"r_t = x_t + A^\top z_t, \qquad r_{{{t}}} - x \overset{{?}}{{\sim}} "
        rf"\mathcal N(0,\ {latex(noise.predicted**2)})"
    )
    facts = {
        "run_db": db(end.mse)[-1],
        "predicted_db": db(prediction.mse)[-1],
        "noise_over_predicted": noise.measured / noise.predicted,
        "excess_kurtosis": noise.excess_kurtosis,
    }
    curves = _curves(s, prediction, end)
    posed = [replace(curves, y=recovery.error_axis(s.floor)), *_expected(prediction, s.iteration)]
    yield Frame([curves, _histogram(noise, reach, t), _quantiles(noise, reach)], reading, formula, None, facts, posed)


def _expected(prediction: amp.Prediction, t: int) -> list[Chart]:
    """The charts of the noise, with axes that fit the prediction and know nothing of the run."""
    deviation = math.sqrt(prediction.variance[t - 1])
    noise, reach = Noise(np.zeros(1), deviation), round_up(3.5 * deviation)
    histogram = _histogram(noise, reach, t)
    return [replace(histogram, y=replace(histogram.y, high=0.46 / deviation)), _quantiles(noise, reach)]


def _curves(s: OnsagerTerm, prediction: amp.Prediction, run: amp.Simulation) -> Chart:
    top = 5 * math.ceil(max(db(run.mse).max(), 0) / 5 + 0.1)
    traces = [
        charts.guide(s.iteration, [s.floor - 50, 100]),
        recovery.predicted_line(prediction, _PREDICTED),
        recovery.run_dots(run.mse, _RUN, legend=True),
    ]
    x, y = Axis("iteration", 0, _ITERATIONS + 0.5), recovery.error_axis(s.floor, top)
    return Chart("curves", "AMP's error", x, y, traces, click=("iteration", None))


def _histogram(noise: Noise, reach: float, t: int) -> Chart:
    counts, edges = np.histogram(noise.values, _BINS, (-reach, reach))
    density = counts / (len(noise.values) * (edges[1] - edges[0]))
    scores = np.linspace(-5, 5, 101)
    bell = np.exp(-(scores**2) / 2) / (noise.predicted * math.sqrt(2 * math.pi))
    traces = [
        charts.answer(charts.band(np.repeat(edges, 2)[1:-1], 0, np.repeat(density, 2), _RUN, 0.55)),
        charts.line(scores * noise.predicted, bell, _PREDICTED._replace(name="predicted Gaussian"), legend=True),
    ]
    top = min(max(bell.max(), density.max()), 5 * density.max())
    x, y = Axis("r − x", -reach, reach, most_ticks=5), Axis("density", 0, 1.15 * top)
    return Chart("histogram", f"The noise that the denoiser gets at t = {t}", x, y, traces)


def _quantiles(noise: Noise, reach: float) -> Chart:
    traces = [
        charts.line(_SCORES, _SCORES * noise.predicted, _PREDICTED, legend=True),
        charts.answer(charts.markers(_SCORES, np.quantile(noise.values, ndtr(_SCORES)), _RUN, 7, legend=True)),
    ]
    x, y = Axis("standard normal quantile", -3.5, 3.5), Axis("quantile of r − x", -reach, reach)
    return Chart("quantiles", "Q-Q plot: a Gaussian is straight", x, y, traces)


def snippet(s: OnsagerTerm) -> str:
    body = """
        signal = dict(delta=delta, rho=rho, snr_db=snr_db)
        problem = amp.draw_problem(n, seed, **signal)
        runs = list(amp.iterate("amp", problem, iterations, onsager))  # the run so far, after each iteration
        prediction = amp.state_evolution("amp", iterations=iterations, **signal)
        noise = runs[:iteration][-1].denoiser_input - problem.x

        plotted = {
            "predicted error in dB from iteration 0": 10 * np.log10([1, *prediction.mse]),
            "the run's error in dB from iteration 1": 10 * np.log10(runs[-1].mse),
            "quantiles of the noise": np.quantile(noise, scipy.special.ndtr(np.linspace(-3.2, 3.2, 41))),
        }
    """
    return program(
        body, **s.signal, n=s.n, seed=s.seed, onsager=s.onsager, iterations=_ITERATIONS, iteration=s.iteration
    )


VIEW = View(
    name="onsager",
    title="One term",
    question="Delete the Onsager term: does AMP just get a little slower?",
    settings=OnsagerTerm,
    frames=frames,
    arrangement=Arrangement(("curves histogram quantiles",), widths=(1, 1, 1)),
    explanation=(
        "The denoiser is built for one job: to remove Gaussian noise that is independent of the signal. But the "
        "estimate $x_t$ was computed from $A$, so multiplying it by $A$ again brings back an echo of the earlier "
        "errors. The **Onsager term** subtracts exactly that echo. It is no momentum to be tuned: its coefficient is "
        "fixed by the denoiser's mean slope.\n\n"
        "With the term on, the histogram fills the predicted bell at every iteration, and the quantiles lie on the "
        "predicted line. Turn it off, and the first iteration is unchanged, since there is no echo yet. At the "
        "second the noise has heavy tails, which bend the quantiles away from a straight line, and by the fourth it "
        "is far wider than predicted."
    ),
    symbols=recovery.SYMBOLS | {"r_t": "the denoiser's input", r"\langle \eta' \rangle": "the denoiser's mean slope"},
    source=f"{recovery.SLIDES}, which assumes this recursion. AMP: Donoho, Maleki and Montanari, PNAS 2009.",
    code=(algorithms.amp, evolution.amp_recursion),
    warm_up=(OnsagerTerm(n=256),),
    snippet=snippet,
)
