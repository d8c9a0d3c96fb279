"""Step rules: the bundle method, a cut at a time on one multiplier, and at full speed on a grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import bundle, cutting_planes
from ttmrf_core.optimize.cutting_planes import ABSENT, judge, least_useful, new_cuts, plan

from . import charts, lab
from .charts import Axis, Chart
from .common import SEED
from .controls import Slider
from .numbers import counted, fixed, latex, plain
from .pacing import paced
from .palette import BLUE, EXACT, GREY, ORANGE, PALE, VERMILION, Style
from .rule_styles import STYLES
from .settings import Settings, setting
from .standings import Entrant, Standings, share_text
from .toy_duals import HIGH, LOW, PAIRS
from .view import Arrangement, Frame, View

_PAIR, _START, _MOST_CUTS = PAIRS["convex"], -2.5, 12
_ENVELOPE = _PAIR.envelope()
_MODEL, _DAMPED = Style("model (8)", BLUE), Style("less the penalty (9)", VERMILION, "dash", "triangle-up")
_WEIGHTS = {
    "fixed": Style("fixed w", VERMILION),
    "printed": Style("(10) as printed", ORANGE, "dot", "triangle-up"),
    "squared": STYLES["aggregate_bundle"]._replace(name="(10) squared"),
}


@dataclass(frozen=True)
class BundleCuts(Settings):
    weight: float = setting(
        Slider("Weight", "w", 0.1, 1000.0, 3.0, log_steps=400, marks=dict.fromkeys((0.1, 0.7, 3.0, 30.0, 1000.0), ""))
    )
    cuts: int = setting(Slider("Cuts so far", "k", 1, _MOST_CUTS, 3, marks={1: "", _MOST_CUTS: ""}, playable=True))
    size: int = setting(Slider("Bundle size", "", 1, 30, 10, marks={1: "aggregate", 10: "", 30: ""}))
    problem: str = setting(lab.PROBLEM)
    budget: int = setting(lab.BUDGET)
    scale: float = setting(lab.SCALE)
    seed: int = setting(SEED)


class _Stage(NamedTuple):
    """The model after some cuts."""

    tried: list[float]
    centre: float
    heights: Floats  # of the cuts at the centre
    slopes: Floats
    following: float
    null_steps: int


@lru_cache(64)
def _stages(weight: float, size: int) -> list[_Stage]:
    """The method on one multiplier, where an inner product is a plain product."""
    cuts, slopes, stages = new_cuts(size), np.zeros(size + 1), []
    tried: list[float] = []
    centre, level, point, predicted, nulls = _START, _PAIR.oracle(_START)[0], _START, 0.0, 0
    for _ in range(_MOST_CUTS):
        new, tried = least_useful(cuts), [*tried, point]
        dual, slopes[new] = _PAIR.oracle(point)
        cuts.gram[new] = cuts.gram[:, new] = slopes[new] * slopes
        if judge(cuts, new, 1 / weight, dual - level, predicted):
            centre, level = point, dual
        else:
            nulls += point != centre
        held = cuts.errors < ABSENT
        heights, kept = level + cuts.errors[held], slopes[held]
        predicted = plan(cuts, 1 / weight)
        slopes[0] = cuts.shares @ slopes
        point = centre + slopes[0] / weight
        stages.append(_Stage(tried, centre, heights, kept, point, nulls))
    return stages


def frames(s: BundleCuts) -> Iterator[Frame]:
    stages = _stages(s.weight, s.size)
    stage, top = stages[s.cuts - 1], float(_ENVELOPE[1].max())
    picture, reached = _picture(stage, s.weight), _PAIR.oracle(stage.centre)[0]
    race = Standings({
        name: Entrant(style, lab.entry("bundle", size=s.size, weight=s.weight if name == "fixed" else name), s.scale)
        for name, style in _WEIGHTS.items()
    })  # fmt: skip
    formula = (
        r"\hat f(\lambda) = \min_j \big(f(\lambda_j) + \langle g_j, \lambda - \lambda_j \rangle\big), \qquad "
        rf"\arg\max_\lambda\ \hat f(\lambda) - \frac{{{latex(s.weight)}}}{{2}} \|\lambda - ({latex(stage.centre)})\|^2"
        rf" = {latex(stage.following)}, \qquad \frac{{1}}{{w_k}} = \gamma\, \frac{{\text{{gap}}}}{{\|g\|^2}}"
    )
    step = abs(stage.following - stage.centre)
    now = (
        f"After {counted(s.cuts, 'cut')} the centre is {fixed(top - reached, 2)} below the peak, "
        f"and the next step is {fixed(step, 2)}"
    )
    for _, done in paced(race.run(s.problem, [s.seed], s.budget)):
        drawn = [picture, race.chart(f"On the grid, with {counted(s.size, 'cut')}", s.budget)]
        if not done:
            yield Frame(drawn, f"{now}.", formula, race.progress(done))
    left = {name: share_text(race[name].left()) for name in _WEIGHTS}
    reading = (
        f"{now}; on the grid, w = {plain(s.weight)} leaves {left['fixed']} of the gap, eq. (10) as printed "
        f"{left['printed']}, and squared {left['squared']}."
    )
    arrived = [top - _PAIR.oracle(each.centre)[0] < 1e-6 for each in stages]
    facts = race.facts() | {"step": step, "first_step": abs(stages[0].following - _START), "below_peak": top - reached}
    facts |= {"null_steps": stage.null_steps, "cuts_to_peak": arrived.index(True) + 1 if any(arrived) else np.inf}
    yield Frame(drawn, reading, formula, facts=facts, posed=[race.posed(drawn[1])])


def _picture(stage: _Stage, weight: float) -> Chart:
    def model(prices: Floats) -> Floats:
        return np.asarray((stage.heights + np.outer(prices - stage.centre, stage.slopes)).min(axis=1))

    prices = np.sort(np.append(np.linspace(LOW, HIGH, 201), np.clip([stage.centre, stage.following], LOW, HIGH)))
    penalty, following = weight / 2 * (prices - stage.centre) ** 2, np.array([stage.following])
    ends = [stage.heights + (end - stage.centre) * stage.slopes for end in (LOW, HIGH)]
    traces = [
        charts.guide(charts.segments(np.full(len(stage.slopes), LOW), HIGH), charts.segments(*ends), PALE, 1.5),
        charts.line(*_ENVELOPE, EXACT._replace(name="dual", colour=GREY, dash="dot"), 2.5, legend=True),
        charts.line(prices, model(prices), _MODEL, 3, legend=True),
        charts.answer(charts.line(prices, np.maximum(model(prices) - penalty, -100), _DAMPED, 2.5, legend=True)),
        charts.markers(stage.tried, [_PAIR.oracle(price)[0] for price in stage.tried], EXACT._replace(name="tried"), 9),
        charts.markers(stage.centre, _PAIR.oracle(stage.centre)[0], Style("centre", EXACT.colour), 22, hollow=True),
        charts.answer(
            charts.markers(following, model(following) - weight / 2 * (following - stage.centre) ** 2, _DAMPED, 15)
        ),
    ]
    x, y = Axis("price λ", LOW, HIGH), Axis("dual", -17, 16)
    return Chart("cuts", "One price: the ring is the centre, the triangle is next", x, y, traces)


def snippet(s: BundleCuts) -> str:
    body = """
        model, optimum = build(seed, scale), scale * best_bound

        plotted = {}
        for choice in (weight, "printed", "squared"):
            run = optimize.minimize(model, "bundle", budget, size=size, weight=choice)
            left = (optimum - run.best_dual) / max(optimum - run.dual[0], 1e-300)
            plotted[f"share left, weight {choice}"] = np.maximum(left, 1e-6)
    """
    best = lab.known_optima(s.problem, [s.seed])[s.seed]
    return lab.lab_program(
        s.problem, body, weight=s.weight, size=s.size, budget=s.budget, seed=s.seed, scale=s.scale, best_bound=best
    )


VIEW = View(
    name="bundle",
    title="Bundle",
    question="What if the method remembers its subgradients?",
    settings=BundleCuts,
    frames=frames,
    arrangement=Arrangement(("cuts race",), widths=(6, 6)),
    explanation=(
        "Every oracle call gives a plane that lies above the dual and touches it: a **cut**. The lowest of the cuts is "
        "a model of the dual. Far from where it was built the model is too hopeful, so the method maximises it less a "
        "penalty on the distance from the **centre**. A small weight $w$ allows long steps.\n\n"
        "If the new point gains a tenth of what the model promised, the centre moves there. If not, it stays, and the "
        "new cut corrects the model: a *null step*. Beside the cuts that fit in the bundle, the method keeps their "
        "**aggregate**, the mixture that gave the last step. At size 1 that and the newest cut are all it has.\n\n"
        "Eq. (10) sets the weight from the gap. As printed it divides by $\\|g\\|$, so its steps grow with the size of "
        "the image and $\\gamma$ must be retuned; on a small problem it can do just as well. With $\\|g\\|^2$ one "
        f"$\\gamma$ serves all sizes, so that is our default. {lab.SHARE_LEFT}"
    ),
    symbols={
        r"\hat f": "the model: the lowest of the cuts",
        r"\lambda_j, g_j": "a point that was tried, and the subgradient there",
        "w": "the weight of the penalty",
        r"\gamma": "3 with the squared norm, and 0.1 as printed",
    },
    source=f"{lab.SLIDES}: eqs. (8) to (10), and the examples with weights 3 and 0.7.",
    code=(cutting_planes.plan, cutting_planes.judge, bundle.weight_of),
    warm_up=(BundleCuts(budget=30),),
    snippet=snippet,
)
