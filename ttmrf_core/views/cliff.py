"""State evolution: the phase diagram, and the tunnel that closes at its edge."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp import evolution
from ttmrf_core.arrays import Floats

from . import charts, recovery
from .charts import Axis, Chart
from .controls import Choice
from .numbers import counted, fixed, latex, round_up
from .pacing import GLIMPSE, paced
from .palette import EXACT, MESSAGE_PASSING, PHASES
from .recovery import Recovery, db, from_zero
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_RHOS = np.concatenate([[0.005, 0.01], np.linspace(0.02, 0.8, 40)])
_L1_LINE = [amp.donoho_tanner(share).delta for share in _RHOS.tolist()]
_TO_SETTLE, _RUN, _N = 2000, 100, 2**13


@dataclass(frozen=True)
class Cliff(Recovery):
    delta: float = setting(replace(recovery.DELTA, default=0.25))
    rho: float = setting(recovery.RHO)
    snr_db: float = setting(recovery.SNR)
    denoiser: str = setting(Choice("Denoiser", {"bayes": "Posterior mean", "soft": "Soft threshold"}))


def frames(s: Cliff) -> Iterator[Frame]:
    prediction = amp.state_evolution("amp", iterations=_TO_SETTLE, denoiser=s.denoiser, **s.signal)
    points = db(amp.scalar_map("amp", denoiser=s.denoiser, **s.signal))
    diagram, reading = _diagram(s), _reading(s, prediction)
    formula = (
        r"\text{fixed points: } \delta = \frac{\operatorname{mmse}(v)}{v - \sigma^2}, \qquad \delta_{\ell_1} = "
        r"\min_\alpha\, \rho (1 + \alpha^2) + 2 (1 - \rho) \big[(1 + \alpha^2) \Phi(-\alpha) - \alpha \phi(\alpha)\big]"
        rf" = {latex(amp.donoho_tanner(s.rho).delta)}"
    )
    posed = [replace(diagram, title="Your setting: click to move", traces=diagram.traces[-1:])]
    runs = amp.iterate("amp", amp.draw_problem(_N, **s.signal), _RUN, denoiser=s.denoiser)
    for run, done in paced(runs, GLIMPSE):
        tunnel = _tunnel(s, points, from_zero(db(run.mse)))
        progress = None if done else Progress(len(run.mse) / _RUN, "Simulating")
        yield Frame([diagram, tunnel], reading, formula, progress, _facts(s, prediction, run) if done else {}, posed)


def _tunnel(s: Cliff, points: Floats, run: Floats) -> Chart:
    """The map's distance from the diagonal. Near the cliff it is too thin to see on a chart of the map itself."""
    (now, later), style = points, MESSAGE_PASSING["amp"]
    right = max(5, 5 * np.ceil(now.min() / 5) + 10)  # A soft threshold may keep every error above that of x = 0.
    traces = [
        charts.guide([s.floor - 50, right + 45], 0, recovery.NO_PROGRESS),
        charts.line(now, now - later, style._replace(name="predicted"), legend=True),
        charts.answer(charts.markers(run[:-1], -np.diff(run), EXACT._replace(name=f"run, N = {_N:,}"), 6, legend=True)),
    ]
    best = (now - later)[now <= right].max()
    top = round_up(max(1.1 * best, -3 * best, 1))  # Where every iteration loses, the least loss stays in sight.
    x, y = Axis("error now (dB)", s.floor, right), Axis("gain of the next iteration (dB)", -top / 2, top)
    return Chart("tunnel", "The tunnel: AMP stops at gain 0", x, y, traces)


def _facts(s: Cliff, prediction: amp.Prediction, run: amp.Simulation) -> dict[str, float | str]:
    """The thresholds are 0 where there is no cliff. They and the phase belong to the posterior mean."""
    pair = amp.phase_thresholds(s.rho, s.snr_db)
    optimal, threshold = pair or (0.0, 0.0)
    phase = "easy" if s.delta > threshold else "hard" if s.delta > optimal else "impossible"
    return {
        "predicted_db": db(prediction.mse)[-1],
        "run_db": db(run.mse)[-1],
        "iterations": recovery.iterations_to_settle(db(prediction.mse)),
        "phase": phase if pair else "no cliff",
        "amp_threshold": threshold,
        "optimal_threshold": optimal,
        "l1_threshold": amp.donoho_tanner(s.rho).delta,
    }


@lru_cache(512)
def _boundaries(snr_db: float) -> Floats:
    """Rows of ρ, the optimal threshold and AMP's, for each ρ that has a cliff."""
    found = [(rho, *pair) for rho in _RHOS.tolist() if (pair := amp.phase_thresholds(rho, snr_db))]
    return np.array(found).reshape(-1, 3).T


def _diagram(s: Cliff) -> Chart:
    rho, optimal, threshold = _boundaries(s.snr_db)
    edge = rho.max(initial=0.0)
    middle = len(rho) * 2 // 3
    names = []
    if edge > 0.1:
        names += [(edge / 3, 0.9, "easy"), (0.6 * edge, optimal[middle] / 4, "impossible")]
        names.append((rho[middle] + 0.09, optimal[middle], "← hard"))
    if edge < 0.65:
        names.append(((edge + 0.8) / 2, 0.2, "no cliff"))
    across, up, texts = zip(*names, strict=True)
    traces = [
        charts.band(rho, threshold, 1, PHASES["easy"], 0.14),
        charts.band(rho, optimal, threshold, PHASES["hard"], 0.7),
        charts.band(rho, 0, optimal, PHASES["impossible"], 0.22),
        charts.guide(rho, threshold, MESSAGE_PASSING["amp"]._replace(name="AMP's threshold"), 2) | {"showlegend": True},
        charts.line(_RHOS, _L1_LINE, PHASES["l1"], legend=True),
        charts.labels(across, up, texts, position="middle center"),
        charts.markers(s.rho, s.delta, EXACT._replace(name="your setting"), 13),
    ]
    x, y = Axis("share of non-zeros ρ", 0, 0.8), Axis("measurements per unknown δ", 0, 1)
    return Chart("phases", f"The phases at {s.snr_db:g} dB: click to move", x, y, traces, click=("rho", "delta"))


def _reading(s: Cliff, prediction: amp.Prediction) -> str:
    curve, pair = db(prediction.mse), amp.phase_thresholds(s.rho, s.snr_db)
    steps = recovery.iterations_to_settle(curve)
    outcome = prediction.reason or f"settles at {fixed(curve[-1], 1)} dB after {counted(steps, 'iteration')}"
    if s.denoiser == "soft":
        line = amp.donoho_tanner(s.rho).delta
        side = "above" if s.delta > line else "below"
        return f"This δ is {side} the Donoho-Tanner line at {line:.3f}, and with soft thresholding AMP {outcome}."
    if pair is None:
        return f"With this much noise the error falls gradually with δ, and there is no cliff: AMP {outcome}."
    if s.delta > pair.amp:
        return f"Easy: the tunnel is open, and AMP {outcome}; it closes at δ = {pair.amp:.3f}."
    if s.delta > pair.optimal:
        return (
            f"Hard: the tunnel is shut and AMP {outcome}, although for δ from {pair.optimal:.3f} to {pair.amp:.3f} "
            "the best estimator reaches the better fixed point."
        )
    return f"Impossible: AMP {outcome}, and below δ = {pair.optimal:.3f} no estimator does better."


def snippet(s: Cliff) -> str:
    body = """
        setting = dict(delta=delta, rho=rho, snr_db=snr_db, denoiser=denoiser)
        now, later = amp.scalar_map("amp", **setting)
        run = amp.simulate("amp", n, iterations=iterations, **setting)
        print("predicted error:", 10 * np.log10(amp.state_evolution("amp", iterations=2000, **setting).mse[-1]), "dB")

        rhos = [0.005, 0.01, *np.linspace(0.02, 0.8, 40)]
        cliffs = [pair for share in rhos if (pair := amp.phase_thresholds(share, snr_db))]

        plotted = {
            "error now, in dB": 10 * np.log10(now),
            "predicted gain of the next iteration, in dB": 10 * np.log10(now) - 10 * np.log10(later),
            "the run's gain at each iteration, in dB": -np.diff(10 * np.log10([1, *run.mse])),
            "the Donoho-Tanner line at each rho": [amp.donoho_tanner(share).delta for share in rhos],
        }
        if cliffs:
            plotted["AMP's threshold at each rho that has one"] = [pair.amp for pair in cliffs]
    """
    return program(body, **s.signal, denoiser=s.denoiser, n=_N, iterations=_RUN)


VIEW = View(
    name="cliff",
    title="The cliff",
    question="Take measurements away: does the error rise gradually?",
    settings=Cliff,
    frames=frames,
    arrangement=Arrangement(("phases tunnel",), widths=(1, 1)),
    explanation=(
        "AMP walks down the tunnel between its map and the diagonal. The right chart shows that tunnel's height: what "
        "the next iteration gains, with AMP moving from right to left. With fewer measurements the tunnel narrows, the "
        "walk takes ever longer, and at **AMP's threshold** it shuts.\n\n"
        "Just below lies the **hard** phase. There is still a fixed point at a small error, and the posterior mean "
        "would reach it, but AMP stops before it. This is why the slides call AMP optimal only if its fixed "
        "point is unique. In the **impossible** phase the measurements do not hold enough information for any "
        "method. With enough noise, or enough non-zeros, the thresholds merge and the cliff becomes a slope.\n\n"
        "The **Donoho-Tanner line** is where $\\ell_1$ minimisation starts to recover the signal when there is no "
        "noise. Choose *Soft threshold* to run the AMP that has this line as its threshold. It does not use the "
        "distribution of the non-zeros, and pays for that in measurements. The shaded phases always belong to the "
        "posterior mean. Near a threshold a run of finite size may fall on either side."
    ),
    symbols=recovery.SYMBOLS
    | {
        r"\operatorname{mmse}(v)": "the posterior mean's error under Gaussian noise of variance v",
        r"\alpha": "the soft threshold, in standard deviations of that noise",
        r"\Phi, \phi": "the standard normal distribution function and density",
    },
    source=f"{recovery.SLIDES}, the slide on AMP's merits. The line: Donoho, Maleki and Montanari, PNAS 2009.",
    code=(amp.phase_thresholds, amp.donoho_tanner, evolution.amp_recursion),
    snippet=snippet,
)
