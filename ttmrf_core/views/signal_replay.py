"""State evolution: the signal and its estimate, iteration by iteration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import amp
from ttmrf_core.arrays import Floats

from . import charts, recovery
from .charts import Axis, Chart
from .common import SEED
from .controls import Slider
from .numbers import fixed, latex, plain
from .palette import EXACT, GUIDE, SIX_ALGORITHMS
from .recovery import Recovery, db, from_zero, tucked
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, View

_ITERATIONS, _N, _SHOWN = 30, 2**12, 100


@dataclass(frozen=True)
class SignalReplay(Recovery):
    iteration: int = setting(Slider("Iteration", "t", 0, _ITERATIONS, 2, marks={0: "", 10: "", 30: ""}, playable=True))
    delta: float = setting(recovery.DELTA)
    rho: float = setting(recovery.RHO)
    algorithm: str = setting(recovery.ALGORITHM)
    snr_db: float = setting(tucked(recovery.SNR))
    kappa: float = setting(tucked(recovery.KAPPA))
    seed: int = setting(SEED)


class Recording(NamedTuple):
    truth: Floats  # the entries that are shown
    estimates: Floats  # of those entries; [0] is the starting guess
    run: amp.Simulation
    prediction: amp.Prediction


def frames(s: SignalReplay) -> Iterator[Frame]:
    recording = _record(replace(s, iteration=0))
    measured, predicted = (from_zero(db(result.mse)) for result in (recording.run, recording.prediction))
    t = min(s.iteration, len(measured) - 1)
    worst = np.abs(recording.estimates[t] - recording.truth).max()
    forecast = (
        f"predicted {fixed(predicted[t], 1)}" if t < len(predicted) else f"prediction {recording.prediction.reason}"
    )
    fate = f"; this run {recording.run.reason}" if recording.run.reason else ""
    reading = (
        f"At iteration {t}, {SIX_ALGORITHMS[s.algorithm].name} errs by {fixed(measured[t], 1)} dB ({forecast}), and "
        f"the worst of the entries shown is off by {plain(worst, 2)}{fate}."
    )
    formula = rf"\frac{{1}}{{N}} \|x_{{{t}}} - x\|^2 = {latex(10 ** (measured[t] / 10))}"
    facts = {"run_db": measured[t], "predicted_db": predicted[: t + 1][-1], "worst_entry_error": worst}
    yield Frame([_entries(s, recording, t), _curves(s, recording, t)], reading, formula, facts=facts)


@lru_cache(64)
def _record(s: SignalReplay) -> Recording:
    kappa = recovery.kappa_for(s.algorithm, s.kappa)
    problem = amp.draw_problem(_N, s.seed, kappa=kappa, **s.signal)
    runs = list(amp.iterate(s.algorithm, problem, _ITERATIONS))
    estimates = np.array([np.zeros(_SHOWN), *(run.estimate[:_SHOWN] for run in runs)])
    prediction = amp.state_evolution(s.algorithm, kappa=kappa, iterations=_ITERATIONS, **s.signal)
    return Recording(problem.x[:_SHOWN], estimates, runs[-1], prediction)


def _entries(s: SignalReplay, recording: Recording, t: int) -> Chart:
    places, truth = np.arange(1, _SHOWN + 1), recording.truth
    at, reach = places[truth != 0], max(1.2 * np.abs(truth).max(), 1.0)
    stems = np.stack([np.zeros(len(at)), truth[at - 1], np.zeros(len(at))], axis=1).ravel()
    style = SIX_ALGORITHMS[s.algorithm]._replace(name="estimate", marker="circle")
    traces = [
        charts.guide([0, *np.repeat(at, 3), _SHOWN + 1], [0, *stems, 0], GUIDE._replace(dash="solid")),
        charts.markers(at, truth[at - 1], EXACT._replace(name="truth", marker="circle"), 14, hollow=True, legend=True),
        charts.answer(charts.markers(places, recording.estimates[t], style, 7, legend=True)),
    ]
    x, y = Axis("entry", 0, _SHOWN + 1), Axis("value", -reach, reach)
    return Chart("entries", f"The first {_SHOWN} of {_N:,} entries at iteration {t}", x, y, traces)


def _curves(s: SignalReplay, recording: Recording, t: int) -> Chart:
    traces = [
        charts.guide(t, [s.floor - 50, 50]),
        recovery.predicted_line(recording.prediction, EXACT._replace(name="predicted")),
        recovery.run_dots(recording.run.mse, SIX_ALGORITHMS[s.algorithm]._replace(name="run"), legend=True),
    ]
    x, y = Axis("iteration", -0.5, _ITERATIONS + 0.5), recovery.error_axis(s.floor)
    return Chart("curves", "The error over all entries", x, y, traces, click=("iteration", None))


def snippet(s: SignalReplay) -> str:
    body = """
        problem = amp.draw_problem(n, seed, delta=delta, rho=rho, snr_db=snr_db, kappa=kappa)
        runs = list(amp.iterate(algorithm, problem, iterations))  # the run so far, after each iteration
        estimates = [np.zeros(n), *(run.estimate for run in runs)]

        plotted = {
            "the estimate of the first entries": estimates[: iteration + 1][-1][:shown],
            "the run's error in dB from iteration 1": 10 * np.log10(runs[-1].mse),
        }
    """
    return program(
        body,
        algorithm=s.algorithm,
        **s.signal,
        kappa=recovery.kappa_for(s.algorithm, s.kappa),
        n=_N,
        seed=s.seed,
        iterations=_ITERATIONS,
        iteration=s.iteration,
        shown=_SHOWN,
    )


VIEW = View(
    name="signal",
    title="Signal",
    question="What does recovery look like?",
    settings=SignalReplay,
    frames=frames,
    arrangement=Arrangement(("entries curves",), widths=(2, 1)),
    explanation=(
        "Press play, step with the arrows, or drag. The estimate starts at zero. The large entries stand out of the "
        "noise first. Once they are subtracted from the measurements the noise falls, and smaller ones emerge. An "
        "entry in doubt is drawn towards zero, since the denoiser weighs the chance that it is zero.\n\n"
        "AMP gets the singular values of a Gaussian matrix, and the other five the condition number under *More*."
        f"\n\n{recovery.FORMS}"
    ),
    symbols=recovery.SYMBOLS | recovery.KAPPA_SYMBOL | {"x_t": "the estimate after t iterations"},
    source=f"{recovery.SLIDES}. {recovery.PAPERS}",
    code=(amp.BernoulliGaussian.denoise, amp.iterate),
    warm_up=(SignalReplay(algorithm="ri_amp"),),
    snippet=snippet,
)
