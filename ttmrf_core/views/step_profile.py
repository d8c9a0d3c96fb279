"""Step rules: the dual along one subgradient, each rule's step on it, and how the rules fare in the end."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from ttmrf_core import optimize
from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import MinimizeResult, Proposal, rules
from ttmrf_core.streams import last

from . import charts, lab, stereo_runs
from .charts import Axis, Chart
from .controls import Slider
from .disputes import dispute_picture
from .numbers import latex, plain, round_up
from .pacing import in_turns, paced
from .palette import STEP_RULES
from .profile_chart import OVERDRAW, profile_chart, reach_of
from .settings import Settings, setting
from .snippets import program
from .standings import ENDINGS
from .view import Arrangement, Frame, Progress, View

_SMALLEST_GAP, _LARGEST_GAP = 1e-3, 1e5


@dataclass(frozen=True)
class StepProfile(Settings):
    iteration: int = setting(
        Slider("Iteration", "k", 1, 300, default=47, marks={1: "", 50: "", 100: "", 200: "", 300: ""})
    )
    step: float = setting(
        Slider(
            "Constant step",
            "α",
            1e-3,
            10.0,
            default=0.03,
            log_steps=320,
            marks=dict.fromkeys((1e-3, 0.01, 0.1, 1.0, 10.0), ""),
        )
    )
    gamma0: float = setting(lab.GROWTH)
    gamma1: float = setting(lab.CUT)
    budget: int = setting(
        Slider("Oracle calls", "", 300, 3000, 300, step=100, marks={300: "", 1000: "", 3000: ""}, more=True)
    )
    levels: int = setting(
        Slider("Picture size: disparities", "", 4, 16, 8, step=4, marks={4: "", 8: "", 16: ""}, more=True)
    )


@dataclass
class _Work:
    """What is known so far."""

    share: float = 0.0
    task: str = "Following the adaptive rule"
    passing: optimize.Ascent | None = None  # on the way to `point`
    point: optimize.Ascent | None = None
    proposals: dict[str, Proposal] = field(default_factory=dict)
    at_point: list[Chart] = field(default_factory=list)
    energy: float = math.inf
    runs: dict[str, MinimizeResult] = field(default_factory=dict)

    @property
    def gaps(self) -> dict[str, Floats]:
        return {method: np.maximum(self.energy - run.best_dual, 0.0) for method, run in self.runs.items()}


def frames(s: StepProfile) -> Iterator[Frame]:
    for work, done in paced(_work(s)):
        drawn = [
            *(work.at_point or _on_the_way(work.passing)),
            _photograph(s.levels),
            *([_race(s, work)] if len(work.runs) == len(STEP_RULES) else []),
        ]
        progress = None if done else Progress(work.share, work.task)
        posed = [replace(chart, y=replace(chart.y, low=_SMALLEST_GAP)) for chart in drawn if chart.name == "race"]
        yield Frame(drawn, _reading(s, work, done), _formula(work), progress, _facts(work) if done else {}, posed)


def _facts(work: _Work) -> dict[str, float | str]:
    assert work.point is not None
    facts: dict[str, float | str] = {"disputes": work.point.disagreements, "energy": work.energy}
    for method, (step, gain, calls) in work.proposals.items():
        facts |= {f"step_{method}": step, f"gain_{method}": gain, f"calls_{method}": calls}
    left = {method: float(gap[-1]) for method, gap in work.gaps.items()}
    facts |= {f"gap_{method}": gap for method, gap in left.items()}
    facts |= {f"iterations_{method}": int(run.iteration[-1]) for method, run in work.runs.items()}
    return facts | {"winner": min(left, key=left.__getitem__), "falls_adaptive": work.runs["adaptive"].falls}


def _work(s: StepProfile) -> Iterator[_Work]:
    work = _Work()
    for point in stereo_runs.adaptive_at(s.levels, s.iteration, s.gamma0, s.gamma1):
        work.passing, work.share = point, 0.1 * point.iteration / s.iteration
        yield work
    if point.disagreements:
        work.proposals = {method: point.propose(method, s.step) for method in STEP_RULES}
        yield work
    work.point, work.at_point = (
        point,
        [_profile(point, work.proposals), dispute_picture("disparities", "Disparity", point)],
    )

    work.task = "Looking for the lowest energy"
    for reference in stereo_runs.reference(s.levels):
        work.share = 0.1 + 0.2 * reference.oracle_calls / stereo_runs.REFERENCE_BUDGET
        yield work
    work.energy = reference.energy

    gammas = {"gamma0": s.gamma0, "gamma1": s.gamma1}
    tunings = {"constant": {"step": s.step}, "adaptive": gammas, "adaptive_backtracking": gammas}
    work.task = "Racing the rules"
    races = {method: stereo_runs.race(s.levels, method, s.budget, **tunings.get(method, {})) for method in STEP_RULES}
    for method, run in in_turns(races):
        work.runs[method] = run
        spent = sum(s.budget if run.stop else run.oracle_calls for run in work.runs.values())
        work.share = 0.3 + 0.7 * spent / (len(races) * s.budget)
        yield work


def _on_the_way(run: optimize.Ascent | None) -> list[Chart]:
    return [dispute_picture("disparities", f"Iteration {run.iteration}", run)] if run else []


def _profile(point: optimize.Ascent, proposals: dict[str, Proposal]) -> Chart:
    reach = reach_of(point, proposals)
    return profile_chart(point.profile(OVERDRAW * reach), reach, point.iteration, proposals, STEP_RULES)


def _race(s: StepProfile, work: _Work) -> Chart:
    gaps = {method: np.maximum(gap, _SMALLEST_GAP) for method, gap in work.gaps.items()}
    top = round_up(max(gap[0] for gap in gaps.values()))
    bottom = min(1.0, 10 ** math.floor(math.log10(min(gap[-1] for gap in gaps.values())))) / 1.5
    here = work.point.calls if work.point else 1
    traces, ends, names = [charts.guide(here, [_SMALLEST_GAP / 10, _LARGEST_GAP])], [], []
    for method, style in STEP_RULES.items():
        gap, stop = gaps[method], work.runs[method].stop
        # A best-so-far curve is flat between its changes, so those are enough to draw it.
        shown = np.flatnonzero(np.diff(gap, prepend=np.inf) + np.diff(gap, append=-np.inf))
        traces += [
            charts.answer(charts.line(shown + 1, gap[shown], style)),
            charts.answer(charts.markers(len(gap), gap[-1], style)),
        ]
        ends.append(gap[-1])
        names.append(f"\u2002{style.name}{f' ({ENDINGS[stop]})' if stop in ENDINGS else ''}")
    low, high = math.log10(bottom), math.log10(top)
    heights = 10 ** charts.spread_apart(np.log10(ends), 0.056 * (high - low), low + 0.1, high - 0.1)
    traces.append(
        charts.answer(charts.labels(s.budget, heights, names, [style.colour for style in STEP_RULES.values()]))
    )
    x, y = Axis("oracle calls", 0, 1.015 * s.budget), Axis("lowest energy − best dual", bottom, top, log=True)
    return Chart(
        "race", "Each rule on its own: the gap left", x, y, traces, click=("iteration", None), right_margin=160
    )


@cache
def _photograph(levels: int) -> Chart:
    grey = stereo_runs.picture(levels).grey
    title = f"Left photograph, {grey.shape[1]} × {grey.shape[0]}"
    return charts.image_chart("photograph", title, charts.photograph(grey))


def _reading(s: StepProfile, work: _Work, done: bool) -> str:
    if work.point is None:
        return f"Following the adaptive rule to iteration {s.iteration}."
    stop, iteration = work.point.stop, work.point.iteration
    if stop is not None:
        now = f"The adaptive run ended at iteration {iteration} ({stop.value})"
    else:
        best, own = work.proposals["exact"], work.proposals["adaptive"]
        search = f"the best step gains {plain(best.gain, 2)}" if best.step else "no step along g gains anything"
        change = f"{'gains' if own.gain >= 0 else 'loses'} {plain(abs(own.gain), 2)}"
        now = f"At iteration {iteration} {search} and the adaptive step {change}"
    if not done:
        return f"{now}."
    left = {method: float(gap[-1]) for method, gap in work.gaps.items()}
    leader = min(left, key=left.__getitem__)
    short = {method: plain(gap if gap > 1e-6 else 0, 2) for method, gap in left.items()}
    verdict = "the least of all" if leader == "adaptive" else f"but {STEP_RULES[leader].name} only {short[leader]}"
    return (
        f"{now}; within {s.budget:,} oracle calls, always taking the best step leaves a gap of {short['exact']} "
        f"and the adaptive rule {short['adaptive']}, {verdict}."
    )


def _formula(work: _Work) -> str:
    rule = r"\alpha_k = \frac{\text{best dual} + \delta_k - \text{dual}}{\|g\|^2}"
    if work.point is not None and work.point.stop is None:
        g2, step = 2 * work.point.disagreements, work.proposals["adaptive"].step
        rule += rf" = \frac{{{latex(step * g2)}}}{{{latex(g2)}}} = {latex(step)}"
    return (
        rf"\lambda \leftarrow \lambda + \alpha_k\, g, \qquad {rule}, \qquad \delta_{{k+1}} = \begin{{cases}}"
        r"\gamma_0\, \delta_k & \text{if the dual rose} \\ \max(\gamma_1\, \delta_k, 1/k) & \text{otherwise}\end{cases}"
    )


def snippet(s: StepProfile) -> str:
    body = """
        pair = mrf.motorcycle(block=round(64 / levels))
        problem = optimize.Decomposition(mrf.stereo(*pair, mrf.StereoEnergy(labels=levels, data_cap=60, weight=10)))
        tuning = dict(step=step, gamma0=gamma0, gamma1=gamma1)
        point = optimize.Ascent(problem, "adaptive", 1000, **tuning)
        point.advance(iteration - 1)
        *_, reference = optimize.start(problem, "momentum", 600).results()

        plotted = {"gain in the dual": point.profile(longest).gains}
        for rule in ("constant", "adaptive", "backtracking", "adaptive_backtracking", "fletcher", "exact"):
            *_, run = optimize.Ascent(problem, rule, budget, **tuning).results()
            plotted[f"gap left by {rule}"] = max(reference.energy - run.best_dual[-1], 1e-3)
    """
    return program(body, **vars(s), longest=OVERDRAW * last(frames(s)).charts[0].x.high)


VIEW = View(
    name="profile",
    title="Profile",
    question="Does the best step at every iteration make the best rule?",
    settings=StepProfile,
    frames=frames,
    arrangement=Arrangement(
        ("profile race disparities", "profile race photograph"), widths=(4.6, 5, 2.4), heights=(1, 1)
    ),
    explanation=(
        "Stereo matching gives each pixel a disparity. Split the grid into its rows and its columns, which are chains "
        "and can be solved exactly, and let prices $\\lambda$ push the two copies to agree. The sum of the chains' "
        "minima, the **dual**, is a lower bound on the energy. One **oracle call** solves all the chains once. "
        "The bright yellow pixels are in dispute: their row and their column chose different disparities.\n\n"
        "The profile follows the adaptive run, and marks the step that each rule would take from that same point. "
        "Each **kink** is a chain changing its mind. A line search likes to land on a kink, and from there the next "
        "subgradient hardly climbs; a step that overshoots can lower the dual and still lead somewhere better.\n\n"
        "The slides plot progress against iterations, which hides what a line search costs, so this page counts "
        "oracle calls. The gap is measured from the lowest energy that a longer run found. The slides praise the "
        "adaptive rule; here it starts fastest, but with their $\\gamma_0$ and $\\gamma_1$ it then stalls, and a "
        "constant step of 0.08 overtakes it. Try $\\gamma_0 = 1.8$, and then $\\gamma_0 \\gamma_1 > 1$."
    ),
    symbols={
        r"\lambda": "a price for each pixel and disparity, added to its row and taken from its column",
        "g": "a subgradient: +1 at the row's choice and −1 at the column's, where they differ",
        r"\alpha_k": "the step length at iteration k",
        r"\delta_k": "how far above the best dual the adaptive rule aims; at first a tenth of the gap",
        r"\gamma_0, \gamma_1": "the factors by which δ grows and shrinks",
    },
    source=(
        f"{lab.SLIDES}: eqs. (3), (4), (6) "
        "and (7), and the figure “Profile”. They name the line searches without details, so each is one standard form. "
        "The photographs are the Middlebury 2014 motorcycle (Scharstein et al., GCPR 2014), as scikit-image ships them."
    ),
    code=(
        rules.constant,
        rules.adaptive,
        rules.halve_until_gain,
        rules.backtracking,
        rules.adaptive_backtracking,
        rules.fletcher,
        rules.exact,
    ),
    snippet=snippet,
)
