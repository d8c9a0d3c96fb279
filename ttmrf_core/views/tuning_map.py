"""Step rules: how the final gap depends on a rule's constants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import rules
from ttmrf_core.optimize.ascent import GAMMA0, GAMMA1

from . import charts, lab
from .charts import Axis, Chart
from .common import SEED
from .controls import Choice, Slider
from .numbers import counted, latex, plain, power_of_ten
from .pacing import paced
from .palette import GUIDE, Style
from .rule_styles import STYLES, YOURS
from .settings import Settings, setting
from .standings import FLOOR, Entrant, Standings, share_left, share_text
from .sweeps import Sweep, fill, so_far
from .view import Arrangement, Frame, Progress, View

_FACTOR = Slider("Factor", "γ", 1e-3, 100.0, 1.0, log_steps=300, marks=dict.fromkeys((1e-3, 0.1, 1.0, 100.0), ""))
_SLIDERS: dict[str, dict[str, Slider]] = {
    "adaptive": {"gamma0": lab.GROWTH, "gamma1": lab.CUT},
    **{method: {"step": lab.STEP} for method in ("constant", "harmonic", "square_root")},
    "geometric": {"step": lab.STEP, "ratio": lab.SHRINK},
    **{method: {"gamma": _FACTOR} for method in ("polyak", "aggregate_bundle")},
}
_GAMMA0S, _GAMMA1S = np.linspace(1, 2.5, 16).round(10), np.linspace(0.1, 0.9, 17).round(10)
_SYMBOLS = {"gamma0": r"\gamma_0", "gamma1": r"\gamma_1", "step": "a", "ratio": "r", "gamma": r"\gamma"}
_VIRIDIS = ("rgb(253,231,37)", "rgb(94,201,98)", "rgb(33,145,140)", "rgb(59,82,139)", "rgb(68,1,84)")
_WHITE = Style("", "rgb(255,255,255)", "dash")


@dataclass(frozen=True)
class TuningMap(Settings):
    rule: str = setting(Choice("Rule", {method: STYLES[method].name for method in _SLIDERS}))
    at: tuple[tuple[str, float], ...] = setting(lambda s: _SLIDERS[s.rule])
    problem: str = setting(lab.PROBLEM)
    budget: int = setting(replace(lab.BUDGET, high=1000, marks={20: "", 200: "", 1000: ""}))
    scale: float = setting(lab.SCALE)
    seed: int = setting(SEED)

    def sweep(self) -> Sweep:
        if self.rule == "adaptive":
            return Sweep(self.rule, (("gamma1", tuple(_GAMMA1S.tolist())), ("gamma0", tuple(_GAMMA0S.tolist()))))
        name, slider = next(iter(_SLIDERS[self.rule].items()))
        return Sweep(self.rule, ((name, tuple(slider.values[::6])),), self.at[1:])


def frames(s: TuningMap) -> Iterator[Frame]:
    entrants = {
        "default": Entrant(GUIDE._replace(name="default"), lab.entry(s.rule), s.scale, 2),
        "here": Entrant(STYLES[s.rule]._replace(name="here", dash="solid"), lab.Entry(s.rule, s.at), s.scale, 3),
    }
    race, grid = Standings(entrants), s.sweep()
    formula = r", \quad ".join(f"{_SYMBOLS[name]} = {latex(value)}" for name, value in s.at)
    for finals, done in paced(_work(s, race, grid)):
        known = np.isfinite(finals)
        shares = np.full(finals.shape, np.nan)
        if race.optima and race["here"].runs:
            first = race["here"].runs[0].dual[:1]
            shares = share_left(np.append(first, finals), s.scale * race.optima[0])[1:].reshape(finals.shape)
        chart = _map(s, shares) if s.rule == "adaptive" else _curve(s, grid, shares, race["here"].left())
        drawn = [chart, race.chart("The run at the star", s.budget)]
        here = f"Here {counted(s.budget, 'oracle call')} leave {share_text(race['here'].left())} of the gap"
        if done:
            facts = _facts(grid, shares, race)
            yield Frame(drawn, f"{here}; {_verdict(s, facts)}.", formula, facts=facts, posed=[race.posed(drawn[1])])
        else:
            reading = f"{here}." if race["here"].runs else "Running the rule."
            yield Frame(drawn, reading, formula, Progress(float(known.mean()), "Filling in the map"))


def _work(s: TuningMap, race: Standings, grid: Sweep) -> Iterator[Floats]:
    case = lab.Case(s.problem, s.seed, s.scale)
    finals = so_far(case, grid, s.budget)
    for _ in race.run(s.problem, [s.seed], s.budget):
        yield finals
    yield from fill(finals, case, grid, s.budget)


def _map(s: TuningMap, shares: Floats) -> Chart:
    dx, dy, decades = _GAMMA0S[1] - 1, _GAMMA1S[1] - 0.1, [-6, -4, -2, 0]
    bar = {"tickvals": decades, "ticktext": list(map(power_of_ten, decades)), "thickness": 14, "outlinewidth": 0}
    picture = charts.image([[0]], _VIRIDIS) | {"name": "log10 of the share left", "z": np.log10(shares)}
    picture |= {"zmin": -6, "zmax": 0, "x0": 1.0, "dx": dx, "y0": 0.1, "dy": dy, "showscale": True, "colorbar": bar}
    edge, at = np.linspace(1, 2.6, 40), dict(s.at)
    star = charts.markers(at["gamma0"], at["gamma1"], YOURS._replace(colour=_WHITE.colour), 20)
    star["marker"]["line"] = {"width": 2, "color": "rgb(0,0,0)"}
    traces = [
        charts.answer(picture),
        charts.answer(charts.guide(edge, 1 / edge, _WHITE, 2)),
        charts.answer(charts.labels(1.62, 0.72, ["γ₀γ₁ = 1"], _WHITE.colour, halo=False)),
        charts.markers(GAMMA0, GAMMA1, Style("the slides' values", "rgb(213,94,0)"), 28, hollow=True),
        star,
    ]
    x, y = Axis("growth γ₀", 1 - dx / 2, 2.5 + dx / 2), Axis("cut γ₁", 0.1 - dy / 2, 0.9 + dy / 2)
    title = "Share of the gap left; the ring is the slides' choice"
    return Chart("map", title, x, y, traces, click=("at.gamma0", "at.gamma1"), right_margin=80)


def _curve(s: TuningMap, grid: Sweep, shares: Floats, here: float) -> Chart:
    (name, values), known = grid.axes[0], ~np.isnan(shares)
    traces = [
        charts.answer(charts.line(np.array(values)[known], shares[known], STYLES[s.rule], dots=6)),
        charts.guide(s.at[0][1], [FLOOR / 10, 10]),
        charts.answer(charts.markers(s.at[0][1], here, YOURS, 18)),
    ]
    slider = _SLIDERS[s.rule][name]
    x = Axis(f"{slider.label.lower()} {slider.symbol}", slider.low / 1.3, slider.high * 1.3, log=True)
    y = Axis("share of the gap left", FLOOR / 2, 1.5, log=True)
    return Chart("map", f"After {counted(s.budget, 'oracle call')}", x, y, traces, click=(f"at.{name}", None))


def _facts(grid: Sweep, shares: Floats, race: Standings) -> dict[str, float]:
    best = np.unravel_index(shares.argmin(), shares.shape)
    facts = {f"best_{name}": values[index] for (name, values), index in zip(grid.axes, best, strict=True)}
    if grid.method == "adaptive":
        facts["gap_beyond_curve"] = float(np.median(shares[np.outer(_GAMMA1S, _GAMMA0S) > 1]))
        facts["share_better"] = float(np.mean(shares < race["default"].left()))
    return facts | {"gap": race["here"].left(), "default_gap": race["default"].left(), "best_gap": float(shares.min())}


def _verdict(s: TuningMap, facts: dict[str, float]) -> str:
    sliders = {name: slider for name, slider in _SLIDERS[s.rule].items() if f"best_{name}" in facts}
    where = " and ".join(f"{slider.symbol} = {plain(facts[f'best_{name}'])}" for name, slider in sliders.items())
    verdict = f"the best on the map, {where}, leaves {share_text(facts['best_gap'])}"
    if s.rule != "adaptive":
        return verdict
    return f"{verdict}, and beyond γ₀γ₁ = 1 the median is {share_text(facts['gap_beyond_curve'])}"


def snippet(s: TuningMap) -> str:
    body = """
        model, optimum = build(seed, scale), scale * best_bound

        def share_left(**changes):
            run = optimize.minimize(model, method, budget, **options | changes)
            return np.maximum((optimum - run.best_dual) / max(optimum - run.dual[0], 1e-300), 1e-6)

        plotted = {"the run at the star": share_left()}
    """
    if s.rule == "adaptive":
        body += """    gamma0s, gamma1s = np.linspace(1, 2.5, 16).round(10), np.linspace(0.1, 0.9, 17).round(10)
        final = np.array([[share_left(gamma0=x, gamma1=y)[-1] for x in gamma0s] for y in gamma1s])
        plotted["log10 of the share left"] = np.log10(final)
    """
    best = lab.known_optima(s.problem, [s.seed])[s.seed]
    return lab.lab_program(
        s.problem, body, method=s.rule, options=dict(s.at), budget=s.budget, seed=s.seed, scale=s.scale, best_bound=best
    )


VIEW = View(
    name="tuning",
    title="Tuning",
    question="How much does tuning matter?",
    settings=TuningMap,
    frames=frames,
    arrangement=Arrangement(("map race",), widths=(6.3, 5.7)),
    explanation=(
        "Each cell, or point, is a whole run. Click one to load it: the chart beside the map shows that run against "
        f"the rule's defaults. {lab.SHARE_LEFT}\n\n"
        "The adaptive rule multiplies its margin $\\delta$ by $\\gamma_0$ after a gain and by $\\gamma_1$ after a "
        "loss. When gains and losses alternate, it is their product that counts. Well below 1, $\\delta$ collapses "
        "and the run stalls; above 1, $\\delta$ can grow without limit. The good runs lie in a band between.\n\n"
        "The map is rough because runs are chaotic: one tie that breaks the other way changes all that follows. "
        "Trust a region, not a cell, and check it on another seed."
    ),
    symbols={
        r"\gamma_0, \gamma_1": "the factors by which the adaptive rule's margin δ grows and shrinks",
        "a, r": "the constants of a, a/k, a/√k and a·rᵏ",
        r"\gamma": "the factor on Polyak's step, or in the bundle's weight (10)",
    },
    source=f"{lab.SLIDES}: eq. (7), and the figures on γ₀ and γ₁.",
    code=(rules.adaptive, rules.constant, rules.harmonic, rules.square_root, rules.geometric, rules.polyak),
    warm_up=(TuningMap(budget=20, problem="potts"),),
    snippet=snippet,
)
