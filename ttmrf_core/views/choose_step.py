"""Step rules: choose steps by hand on the profile, and see how the rules would have done from the same point."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import optimize
from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import Proposal, profile, rules
from ttmrf_core.streams import last

from . import charts, lab
from .charts import Axis, Chart
from .common import SEED
from .controls import Kept, Slider
from .numbers import counted, latex, plain, round_up
from .pacing import paced
from .palette import GUIDE, PALE
from .profile_chart import OVERDRAW, profile_chart, reach_of
from .rule_styles import STYLES, YOURS
from .settings import Settings, link_text, setting
from .standings import share_left, share_text
from .view import Arrangement, Frame, Progress, View

_MOST_STEPS = 30
_STYLES = {"yours": YOURS} | {
    name: STYLES[name] for name in ("constant", "adaptive", "backtracking", "fletcher", "exact")
}
_RULES = list(_STYLES)[1:]
_STEP = Slider("Your step", "α", 1e-4, 10.0, 0.05, log_steps=400, marks=dict.fromkeys((1e-4, 0.01, 0.1, 1.0, 10.0), ""))
_BUDGET = 3000


def _trail(step: float) -> Kept:
    def complete(text: str) -> tuple[str, str]:
        taken = step if text == "now" else _STEP.parse(text)
        return link_text(taken), _STEP.show(taken)

    return Kept("Steps taken", {"now": "Take this step"}, complete, _MOST_STEPS, trail=True)


@dataclass(frozen=True)
class ChooseStep(Settings):
    step: float = setting(_STEP)
    iteration: int = setting(Slider("Take over at iteration", "k", 1, 100, 8, marks={1: "", 50: "", 100: ""}))
    taken: str = setting(lambda s: _trail(s.step))
    problem: str = setting(lab.PROBLEM)
    seed: int = setting(SEED)


class _Situation(NamedTuple):
    point: optimize.Ascent  # after the steps taken
    start: int  # the oracle calls before them
    proposals: dict[str, Proposal]
    direction: Floats


@lru_cache(32)
def _situation(case: lab.Case, iteration: int, taken: str) -> _Situation:
    point = optimize.Ascent(lab.decomposition(case), "adaptive", _BUDGET)
    point.advance(iteration - 1)
    start = point.calls
    for step in filter(None, taken.split(";")):
        point.take(float(step))
    rows, columns = (np.eye(point.problem.multipliers // side.size)[side].ravel() for side in point.labellings())
    return _Situation(
        point, start, {} if point.stop else {rule: point.propose(rule) for rule in _RULES}, rows - columns
    )


@lru_cache(32)
def _profile(case: lab.Case, iteration: int, taken: str, longest: float) -> optimize.Profile:
    return _situation(case, iteration, taken).point.profile(longest)


@lru_cache(32)
def _would_have(case: lab.Case, iteration: int, steps: int) -> dict[str, optimize.MinimizeResult]:
    start, results = _situation(case, iteration, "").point, {}
    for rule in _RULES:
        run = start.switched(rule)
        for _ in range(steps):
            run.advance(1)
        results[rule] = run.result()
    return results


def frames(s: ChooseStep) -> Iterator[Frame]:
    case = lab.Case(s.problem, s.seed)
    point, start, proposals, g = _situation(case, s.iteration, s.taken)
    yours = point.copy()
    yours.take(s.step)
    gain = float(yours.result().dual[-1] - point.result().dual[-1])
    reach = max(reach_of(point, proposals), round_up(1.05 * s.step))
    lanes = proposals and {"yours": Proposal(s.step, gain, 1)} | proposals
    curve = _profile(case, s.iteration, s.taken, OVERDRAW * reach)
    drawn = [profile_chart(curve, reach, point.iteration, lanes, _STYLES)]
    formula = rf"\lambda \leftarrow \lambda + {latex(s.step)}\, g, \qquad \|g\|^2 = {latex(2 * point.disagreements)}"
    for best, done in paced(lab.optimum(s.problem, s.seed)):  # noqa: B007
        if not done:
            yield Frame(drawn, f"Your step changes the dual by {plain(gain, 2)}.", formula, Progress(0.5, "Solving"))
    count = yours.calls - start
    shown = max(10, 5 * (count // 5 + 1))
    runs = {"yours": yours.result()} | _would_have(case, s.iteration, shown)
    first = _situation(case, s.iteration, "").point.iteration - 1
    shares = {name: share_left(run.best_by_iteration, best.dual)[first:] for name, run in runs.items()}
    away = best.multipliers - point.multipliers()
    distances = _distances(away, g, np.array([0, s.step]))
    drawn += [_distance_chart(away, g, reach, s.step), _outcome(shares, shown)]
    facts = _facts(point, proposals) | {"gain": gain, "distance": distances[0], "distance_after": distances[1]}
    facts |= {f"gap_{name}": float(share[: count + 1][-1]) for name, share in shares.items()}
    yield Frame(drawn, _reading(point, facts, count), formula, facts=facts)


def _distances(away: Floats, g: Floats, steps: Floats) -> Floats:
    squares = (away * away).sum() - 2 * steps * (away * g).sum() + steps**2 * (g * g).sum()
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _distance_chart(away: Floats, g: Floats, reach: float, step: float) -> Chart:
    steps = np.linspace(0, 2 * reach, 121)
    now, then = _distances(away, g, np.array([0, step]))
    changes = _distances(away, g, steps) - now
    depth = round_up(max(-1.15 * changes.min(), 1e-6))
    traces = [
        charts.guide([0, 2 * reach], 0, GUIDE._replace(dash="solid"), 1),
        charts.answer(charts.line(steps, changes, PALE._replace(name="change in distance", colour=GUIDE.colour), 2)),
        charts.answer(charts.markers(step, then - now, YOURS, 16)),
    ]
    x, y = Axis("step length α", 0, reach, most_ticks=6), Axis("change", -depth, depth, most_ticks=4)
    return Chart(
        "distance", "Distance to an optimal λ: below 0 is closer", x, y, traces, click=("step", None), right_margin=110
    )


def _outcome(shares: dict[str, Floats], shown: int) -> Chart:
    high = 1.15 * float(shares["yours"][0])
    low = min(float(share[-1]) for share in shares.values()) / 1.3
    traces = [charts.line(np.arange(len(shares[name])), shares[name], _STYLES[name], 2) for name in _RULES]
    ends, span = np.log10([shares[name][-1] for name in _RULES]), np.log10(high / low)
    heights = 10 ** charts.spread_apart(ends, 0.14 * span, np.log10(low) + 0.07 * span, np.log10(high) - 0.07 * span)
    names, colours = zip(*((f"\u2002{_STYLES[name].name}", _STYLES[name].colour) for name in _RULES), strict=True)
    traces = list(map(charts.answer, [*traces, charts.labels(shown, heights, names, colours)]))
    traces.append(charts.line(np.arange(len(shares["yours"])), shares["yours"], YOURS, 3, dots=12))
    ticks = {float(f"{value:.1g}"): plain(float(f"{value:.1g}")) for value in np.geomspace(low, high, 5)[1:-1]}
    x, y = Axis("steps since you took over", -0.2, 1.01 * shown), Axis("share left", low, high, log=True, ticks=ticks)
    return Chart("outcome", "You (stars), and each rule in your place", x, y, traces, right_margin=110)


def _facts(point: optimize.Ascent, proposals: dict[str, Proposal]) -> dict[str, float]:
    result, g2 = point.result(), 2 * point.disagreements
    dual, best = float(result.dual[-1]), float(result.dual.max())
    facts = {"g2": g2, "g": g2**0.5, "disputes": point.disagreements, "dual": dual, "best_dual": best}
    for name, proposal in proposals.items():
        facts |= {f"step_{name}": proposal.step, f"gain_{name}": proposal.gain, f"calls_{name}": proposal.calls}
    if proposals:
        aim = proposals["adaptive"].step * g2
        delta, plain_norm = aim - (best - dual), aim / g2**0.5
        facts |= {
            "below_best": best - dual,
            "delta": delta,
            "step_without_square": plain_norm,
            "step_from_delta": delta / g2,
        }
    return facts


def _reading(point: optimize.Ascent, facts: dict[str, float], count: int) -> str:
    if point.stop is not None:
        return f"The run has ended at iteration {point.iteration} ({point.stop.value}); go back to an earlier point."
    gain, closer = facts["gain"], facts["distance_after"] < facts["distance"]
    leader = min(_RULES, key=lambda name: facts[f"gap_{name}"])
    return (
        f"Your step {'raises' if gain >= 0 else 'lowers'} the dual by {plain(abs(gain), 2)} "
        f"{'and' if (gain >= 0) == closer else 'but'} moves λ {'closer to' if closer else 'away from'} an optimum; "
        f"after {counted(count, 'step')} you leave {share_text(facts['gap_yours'])} of the gap, "
        f"and the best rule ({_STYLES[leader].name}) {share_text(facts[f'gap_{leader}'])}."
    )


def snippet(s: ChooseStep) -> str:
    body = """
        run = optimize.Ascent(optimize.Decomposition(build(seed, 1.0)), "adaptive", 3000)
        run.advance(iteration - 1)
        for step in taken:
            run.take(step)
        profile = run.profile(longest)
        print({rule: run.propose(rule) for rule in ("constant", "adaptive", "backtracking", "fletcher", "exact")})

        plotted = {"steps at the kinks": profile.steps, "gain in the dual": profile.gains}
    """
    taken = [float(step) for step in filter(None, s.taken.split(";"))]
    longest = OVERDRAW * last(frames(s)).charts[0].x.high
    return lab.lab_program(s.problem, body, seed=s.seed, iteration=s.iteration, taken=taken, longest=longest)


VIEW = View(
    name="choose",
    title="Choose a step",
    question="Which step would you take?",
    settings=ChooseStep,
    frames=frames,
    arrangement=Arrangement(("profile distance", "profile outcome"), widths=(1, 1), heights=(1, 1.15)),
    explanation=(
        "The adaptive rule has brought the run to this point, and now you take over. Drag your step, or click on the "
        "profile. **Take this step** moves there and shows the next profile.\n\n"
        "The top of the profile is not the only good place. A subgradient need not point uphill, but it always points "
        "to the half-space that holds the optimum: a short enough step brings $\\lambda$ closer, even if the dual "
        "falls. The optimum here is where a long run ended; there are usually many.\n\n"
        "The last chart gives each rule as many steps as you, from the point where you took over. That flatters the "
        f"line searches, which spend several oracle calls on a step. {lab.SHARE_LEFT}"
    ),
    symbols={
        "g": "a subgradient: +1 at the row's choice and −1 at the column's, where they differ",
        r"\|g\|^2": "twice the number of pixels in dispute, and the slope that g promises",
    },
    source=f"{lab.SLIDES}: the figures “Profile”.",
    code=(rules.adaptive, rules.halve_until_gain, rules.fletcher, rules.exact, profile.trace_profile),
    snippet=snippet,
)
