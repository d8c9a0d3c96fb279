"""Step rules: any of them against each other, on one problem or on many seeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ttmrf_core.optimize import DUAL_METHODS, MinimizeResult, loop, rules

from . import charts, lab, pins
from .charts import Axis, Chart
from .common import SEED
from .controls import Choice, Choices, Slider
from .disputes import dispute_picture
from .numbers import counted, latex
from .pacing import paced
from .palette import ENERGY, INK, PALE
from .rule_styles import STYLES
from .settings import Settings, setting
from .standings import CALLS_AN_ITERATION, Entrant, Standings, share_text
from .view import Arrangement, Frame, View

_RULES = Choices(
    "Rules",
    {method: STYLES[method].name for method in DUAL_METHODS},
    "constant,square_root,adaptive,exact,aggregate_bundle",
)
_FORMULAS = {
    "constant": r"\text{{constant: }} {a}",
    "harmonic": r"\frac{{{a}}}{{k}}",
    "square_root": r"\frac{{{a}}}{{\sqrt{{k}}}}",
    "geometric": r"{a} \cdot {r}^k",
    "polyak": r"\text{{Polyak: }} \frac{{\text{{best primal}} - \text{{dual}}}}{{\|g\|^2}}",
    "adaptive": r"\text{{adaptive: }} \frac{{\text{{best dual}} + \delta_k - \text{{dual}}}}{{\|g\|^2}}",
}


@cache
def _scrubber(budget: int) -> Slider:
    return Slider(
        "Show up to", "", 1, budget, budget, max(budget // 100, 1), marks={1: "", budget: "end"}, playable=True
    )


@cache
def _followed(methods: str) -> Choice:
    names = sorted(methods.split(","), key=lambda method: method != "adaptive")
    return Choice("Rule to watch closely", {method: STYLES[method].name for method in names}, more=True)


@dataclass(frozen=True)
class RuleRace(Settings):
    step: float = setting(lab.STEP)
    budget: int = setting(lab.BUDGET)
    upto: int = setting(lambda s: _scrubber(s.budget))
    rules: str = setting(_RULES)
    axis: str = setting(Choice("Cost", {"calls": "Oracle calls", "iterations": "Iterations"}))
    problem: str = setting(lab.PROBLEM)
    watch: str = setting(lambda s: _followed(s.rules))
    scale: float = setting(lab.SCALE)
    seeds: int = setting(lab.SEEDS)
    seed: int = setting(SEED)
    gamma0: float = setting(replace(lab.GROWTH, more=True))
    gamma1: float = setting(replace(lab.CUT, more=True))
    ratio: float = setting(replace(lab.SHRINK, more=True))
    pins: str = setting(lambda s: pins.pin_control(s.rules.split(","), vars(s)))

    def entrants(self) -> dict[str, Entrant]:
        return {method: pins.entrant(method, vars(self)) for method in self.rules.split(",")} | pins.pinned(self.pins)

    @property
    def points(self) -> int:
        """How many of each curve are shown."""
        return self.upto + (self.axis == "iterations")


def frames(s: RuleRace) -> Iterator[Frame]:
    title = "Each rule's best dual so far" if s.seeds == 1 else f"Median and quartiles over {s.seeds} seeds"
    race = Standings(s.entrants(), s.axis == "iterations")
    for _, done in paced(race.run(s.problem, range(s.seed, s.seed + s.seeds), s.budget)):
        drawn = [race.chart(title, s.budget, s.points, click="upto")]
        if not done:
            yield Frame(drawn, "Racing the rules.", _formula(s), race.progress(done))
    run = race[s.watch].runs[0]
    calls = min(s.upto, run.oracle_calls) if s.axis == "calls" else int(np.sum(run.iteration <= s.upto))
    case = lab.Case(s.problem, s.seed, s.scale)
    for point, done in paced(lab.point_after(case, race.entrants[s.watch].rule, calls)):  # noqa: B007
        if not done:
            yield Frame(drawn, _reading(s, race), _formula(s), race.progress(done))
    picture = dispute_picture("labels", "Its labels", point)
    drawn += [_bounds(s, run, calls, s.scale * race.optima[0]), picture]
    posed = [race.posed(drawn[0]), replace(charts.filled(picture, 0), title="Its labels")]
    yield Frame(drawn, _reading(s, race), _formula(s), facts=race.facts(s.points), posed=posed)


def _bounds(s: RuleRace, run: MinimizeResult, calls: int, optimum: float) -> Chart:
    style, x = STYLES[s.watch], np.arange(1, calls + 1) if s.axis == "calls" else run.iteration[:calls]
    whole = max(optimum - run.dual[0], 1e-3 * s.scale)
    low, high = optimum - 1.25 * whole, max(optimum + 0.6 * whole, run.energy + 0.25 * whole)
    traces = [
        charts.line(x, np.maximum(run.dual[:calls], low - 10 * whole), PALE._replace(name="dual"), 1.5, legend=True),
        charts.line(x, run.best_dual[:calls], style._replace(name="best", dash="solid"), 2, legend=True),
        charts.line(x, run.primal[:calls], ENERGY._replace(colour=INK), 2, legend=True),
    ]
    x_axis = Axis("", 0, 1.015 * s.budget, most_ticks=4, hidden=True)
    return Chart(
        "bounds", f"Watching: {style.name}", x_axis, Axis("", low, high, most_ticks=5), list(map(charts.answer, traces))
    )


def _reading(s: RuleRace, race: Standings) -> str:
    def result(name: str) -> str:
        standing = race[name]
        notes = [standing.ending(s.points)]
        if s.axis == "iterations":
            notes.append(counted(int(np.sum(standing.runs[0].iteration <= s.upto)), "call") if s.seeds == 1 else "")
        aside = ", ".join(filter(None, notes))
        left = f"{race.entrants[name].style.name} leaves {share_text(standing.left(s.points))}"
        return f"{left} ({aside})" if aside else left

    ranked = race.ranked(s.points)
    spent = counted(s.upto, "oracle call" if s.axis == "calls" else "iteration")
    shown = [ranked[0], *ranked[1:-1][:1], *ranked[1:][-1:]]
    median = f", in the median of {s.seeds} seeds" if s.seeds > 1 else ""
    return f"After {spent}{median}, from best to worst: {'; '.join(map(result, shown))}."


def _formula(s: RuleRace) -> str:
    steps = [
        _FORMULAS[method].format(a=latex(s.step), r=latex(s.ratio))
        for method in s.rules.split(",")
        if method in _FORMULAS
    ]
    update = r"\lambda \leftarrow \lambda + \alpha_k\, g"
    return update + r", \qquad \alpha_k:\quad " + r",\quad ".join(steps) if steps else update


def snippet(s: RuleRace) -> str:
    body = """
        def share_left(method, options, scale, seed, optimum):
            run = optimize.minimize(build(seed, scale), method, calls, **options)
            best = (run.best_by_iteration if by_iteration else run.best_dual)[:points]
            return np.maximum((scale * optimum - best) / max(scale * optimum - best[0], 1e-300), 1e-6)

        plotted = {}
        for name, rule in rules.items():
            curves = [share_left(*rule, seed, optimum) for seed, optimum in best_bounds.items()]
            longest = max(map(len, curves))
            plotted[name] = np.median([np.pad(c, (0, longest - len(c)), mode="edge") for c in curves], axis=0)
    """
    lines = [
        f"    {e.style.name!r}: {(e.rule.method, dict(e.rule.options), e.scale)!r}," for e in s.entrants().values()
    ]
    by_iteration = s.axis == "iterations"
    return lab.lab_program(
        s.problem,
        body,
        "\n".join(["rules = {  # method, options, and the factor on all energies", *lines, "}"]),
        best_bounds=lab.known_optima(s.problem, range(s.seed, s.seed + s.seeds)),
        calls=s.budget * (CALLS_AN_ITERATION if by_iteration else 1),
        by_iteration=by_iteration,
        points=s.points,
    )


VIEW = View(
    name="race",
    title="Race",
    question="Which rule wins?",
    settings=RuleRace,
    frames=frames,
    arrangement=Arrangement(("race bounds", "race labels"), widths=(8.3, 3.7), heights=(1, 1)),
    explanation=(
        f"Every rule starts at $\\lambda = 0$ on the same problem. {lab.SHARE_LEFT}\n\n"
        "**Count the real cost.** The slides plot iterations. A line search spends several oracle calls on each, so it "
        "looks better on that axis than it is.\n\n"
        "**Change the units.** Under More, multiply all energies by 100. A rule whose step is a number that you chose "
        "falls behind; one that reads its step off the gap does not notice. To compare, **Pin** a run first. The pin "
        "keeps its tuning and its factor, and follows the problem and the budget.\n\n"
        "**One seed ranks nothing.** Raise the number of seeds to see the median and the middle half.\n\n"
        "Deflection and momentum take the steps $a r^k$ along a mixture of $g$ and the last direction. The bundle "
        "methods and L-BFGS choose their own directions. On the right, one rule's dual goes down as well as up, and "
        "its bright pixels are those whose row and column disagree."
    ),
    symbols={
        r"\alpha_k": "the step at iteration k",
        "a, r": "the constants of the textbook rules",
        r"\gamma_0, \gamma_1": "the factors by which the adaptive rule's margin δ grows and shrinks",
        r"\text{best primal}": "the lowest energy found so far",
    },
    source=(
        f"{lab.SLIDES}: eqs. (4) to (10), and “Comparison of approaches”. Deflection is that of Camerini, Fratta and "
        "Maffioli (1975)."
    ),
    code=(rules.constant, rules.harmonic, rules.square_root, rules.geometric, rules.polyak, rules.adaptive, loop.bend),
    warm_up=(RuleRace(budget=30), RuleRace(budget=20, rules="lbfgs,momentum")),
    snippet=snippet,
)
