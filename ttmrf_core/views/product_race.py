"""State evolution: Memory AMP against WS-CG-VAMP, by products with the matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp import solvers

from . import charts, recovery
from .charts import Axis, Chart
from .common import SEED
from .controls import Slider
from .numbers import fixed, latex, round_up
from .pacing import GLIMPSE, in_turns, paced
from .palette import INNER_STEPS, PALE, SIX_ALGORITHMS, Style
from .recovery import Recovery, db, from_zero, listed, tucked
from .settings import setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_BUDGET, _FINISH_DB, _DOTS = 450, 0.5, 12
_WHOLE = Axis("products with A or Aᵀ", 0, 1.02 * _BUDGET)


@dataclass(frozen=True)
class ProductRace(Recovery):
    kappa: float = setting(recovery.KAPPA)
    damping: int = setting(Slider("WS-CG-VAMP's damping", "ℓ", 1, 5, default=1, marks={1: "slides", 3: "", 5: ""}))
    delta: float = setting(recovery.DELTA)
    rho: float = setting(tucked(recovery.RHO))
    snr_db: float = setting(tucked(recovery.SNR))
    n: int = setting(recovery.size_slider(2**12, 2**16))
    seed: int = setting(SEED)


@dataclass
class Lane:
    algorithm: str
    options: dict[str, Any]
    cost: int  # products an iteration
    style: Style
    prediction: amp.Prediction | None = None
    run: amp.Simulation | None = None
    finish: int | None = None  # products
    over: bool = False

    @property
    def name(self) -> str:
        return f"WS-CG-VAMP with {self.style.name}" if self.options else self.style.name


def frames(s: ProductRace) -> Iterator[Frame]:
    goal = float(db(amp.fixed_point(kappa=s.kappa, **s.signal))) + _FINISH_DB
    formula = (
        r"\text{products an iteration: } 3 \text{ for Memory AMP}, \quad 2i + 1 \text{ for WS-CG-VAMP}, \qquad "
        rf"\text{{finish at }} {latex(goal)} \text{{ dB}}"
    )
    posed = [_curves(s, _lanes(s), goal, _WHOLE), _finishes(_lanes(s), _WHOLE, unknown="?")]
    for lanes, done in paced(_race(s, goal), GLIMPSE):
        share = sum(lane.over + (lane.run is not None) for lane in lanes) / (2 * len(lanes))
        reach = max((lane.prediction.products[-1] for lane in lanes if lane.prediction), default=0)
        x = replace(_WHOLE, high=min(round_up(max(reach, 100)), _BUDGET) * 1.02)
        yield Frame(
            [_curves(s, lanes, goal, x), _finishes(lanes, x)],
            _reading(lanes, goal) if all(lane.over for lane in lanes) else "The race is under way.",
            formula,
            None if done else Progress(share, "Racing"),
            _facts(lanes, goal) if done else {},
            posed,
        )


def _facts(lanes: list[Lane], goal: float) -> dict[str, float | str]:
    """A method that does not finish needs infinitely many products."""
    ours, *others = [lane.finish or np.inf for lane in lanes]
    best = min(others)
    return {
        "finish_db": goal,
        "memory_amp_products": ours,
        "ws_cg_vamp_products": best,
        "best_inner_steps": others.index(best) + 1,
        "one_inner_step_products": others[0],
        "winner": "Memory AMP" if ours < best else "WS-CG-VAMP" if best < ours else "neither",
    }


def _lanes(s: ProductRace) -> list[Lane]:
    lanes = [Lane("memory_amp", {}, 3, SIX_ALGORITHMS["memory_amp"])]
    for steps, style in INNER_STEPS.items():
        lanes.append(Lane("ws_cg_vamp", {"inner_steps": steps, "damping": s.damping}, 2 * steps + 1, style))
    return lanes


def _predict(s: ProductRace, lane: Lane, goal: float) -> Iterator[None]:
    most = _BUDGET // lane.cost
    for prediction in amp.evolve(lane.algorithm, kappa=s.kappa, iterations=most, **s.signal, **lane.options):
        lane.prediction = prediction
        if db(prediction.mse[-1]) <= goal:
            lane.finish = int(prediction.products[-1])
            break
        yield
    lane.over = True


def _race(s: ProductRace, goal: float) -> Iterator[list[Lane]]:
    lanes = _lanes(s)
    for _ in in_turns({lane.name: _predict(s, lane, goal) for lane in lanes}):
        yield lanes
    problem = amp.draw_problem(s.n, s.seed, kappa=s.kappa, **s.signal)
    for lane in lanes:
        assert lane.prediction is not None
        for run in amp.iterate(lane.algorithm, problem, len(lane.prediction.mse), **lane.options):
            lane.run = run
            yield lanes


def _curves(s: ProductRace, lanes: list[Lane], goal: float, x: Axis) -> Chart:
    traces = [charts.guide([0, 2 * _BUDGET], goal, PALE, 4)]
    for lane in lanes:
        (cost, mse), (run_cost, run_mse) = (
            (result.products.astype(float), db(result.mse)) if result else (np.empty(0), np.empty(0))
            for result in (lane.prediction, lane.run)
        )
        every = len(run_mse) // _DOTS + 1
        traces += [
            charts.answer(charts.line(from_zero(cost), from_zero(mse), lane.style)),
            charts.answer(charts.markers(run_cost[::-every], run_mse[::-every], lane.style, 7)),
        ]
    traces += [recovery.legend_entry(lane.style) for lane in lanes]
    traces.append(charts.labels(0, goal, ["finish"], position="top right"))
    title = f"Lines predict; dots are runs with N = {s.n:,}"
    return Chart("curves", title, x, recovery.error_axis(s.floor), traces)


def _finishes(lanes: list[Lane], x: Axis, unknown: str = "…") -> Chart:
    traces = []
    for row, lane in enumerate(lanes):
        name = f"WS-CG, {lane.style.name}" if lane.options else lane.name
        count = (lane.finish or "does not finish") if lane.over else unknown
        traces += [
            charts.answer(charts.lollipop(lane.finish or np.nan, row, lane.style)),
            charts.labels(0, row - 0.32, [f"{name}: {count}"]),
        ]
    return Chart("finishes", "Predicted products to the finish", x, Axis("", 5.4, -0.7, hidden=True), traces)


def _reading(lanes: list[Lane], goal: float) -> str:
    ours, rival = lanes[0], min(lanes[1:], key=lambda lane: lane.finish or np.inf)
    first, second = sorted([ours, rival], key=lambda lane: lane.finish or np.inf)
    line = f"{fixed(goal, 1)} dB, within {_FINISH_DB} dB of OAMP's fixed point"
    if not first.finish:
        return f"In {_BUDGET} products neither method is predicted to reach {line}."
    if first.finish == second.finish:
        return f"{listed([first.name, second.name])} tie: both need {first.finish} products to reach {line}."
    other = f"{second.name} needs {second.finish}" if second.finish else f"the other method does not in {_BUDGET}"
    best = ", the best of the five" if second is rival and second.finish else ""
    return f"{first.name} wins: it reaches {line}, in {first.finish} products, while {other}{best}."


def snippet(s: ProductRace) -> str:
    body = """
        setting = dict(delta=delta, rho=rho, snr_db=snr_db, kappa=kappa)
        finish = 10 * np.log10(amp.fixed_point(**setting)) + margin_db
        lanes = {"Memory AMP": ("memory_amp", {}, 3)}  # the algorithm, its options, and its products an iteration
        for i in range(1, 6):
            lanes[f"WS-CG-VAMP, i = {i}"] = ("ws_cg_vamp", dict(inner_steps=i, damping=damping), 2 * i + 1)

        plotted = {}
        for name, (algorithm, options, cost) in lanes.items():
            for prediction in amp.evolve(algorithm, iterations=budget // cost, **setting, **options):
                if 10 * np.log10(prediction.mse[-1]) <= finish:
                    break
            plotted[f"{name}: products"] = [0, *prediction.products]
            plotted[f"{name}: predicted error in dB"] = 10 * np.log10([1, *prediction.mse])
    """
    return program(body, **s.signal, kappa=s.kappa, damping=s.damping, budget=_BUDGET, margin_db=_FINISH_DB)


VIEW = View(
    name="race",
    title="Fair race",
    question="Memory AMP, or WS-CG-VAMP with i inner steps: which needs fewer products with the matrix?",
    settings=ProductRace,
    frames=frames,
    arrangement=Arrangement(("curves finishes",), widths=(2, 1)),
    explanation=(
        "Both methods replace OAMP's matrix inverse by a solver that runs alongside: a Neumann series in Memory AMP, "
        "and $i$ steps of conjugate gradients in WS-CG-VAMP. More inner steps mean fewer iterations, but dearer ones. "
        "The slides leave a fair comparison open. Here both pay for each product with $A$ or $A^\\top$, and the "
        f"budget is {_BUDGET}. Sums over the history are not counted.\n\n"
        "At $\\delta = 0.5$, $\\rho = 0.1$ and 30 dB, Memory AMP wins up to $\\kappa = 100$, and WS-CG-VAMP with "
        "several inner steps wins at $\\kappa = 300$. The slides say that Memory AMP performs like one inner step. "
        "That is rough: at $\\kappa = 10$ one inner step needs over half as many products again. Part of the gap is "
        "damping, which Memory AMP has (with $\\ell = 3$) and the slides' WS-CG-VAMP lacks. Give it the same, and it "
        f"wins at $\\kappa = 100$ too. These are results for these forms and settings, and no theorem.\n\n"
        f"{recovery.FORMS}"
    ),
    symbols=recovery.SYMBOLS
    | recovery.KAPPA_SYMBOL
    | {"i": "steps of conjugate gradients in each iteration", r"\ell": "how many messages are averaged"},
    source=f"{recovery.SLIDES}, the open problems under WS-CG-VAMP. {recovery.PAPERS}",
    code=(solvers.memory_amp, solvers.ws_cg_vamp, solvers.Messages.denoise),
    warm_up=(ProductRace(kappa=1.0, n=256),),
    snippet=snippet,
)
