"""Step rules: a formula that the student types, raced against the built-in rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ttmrf_core.optimize import Formula, FormulaError, StopReason, program, rules
from ttmrf_core.optimize.formula_syntax import MAX_LENGTH

from . import charts, lab
from .charts import Axis, Chart
from .common import SEED
from .controls import Slider, Text
from .formula_latex import formula_latex
from .numbers import counted, plain
from .pacing import paced
from .rule_styles import STYLES, YOURS
from .settings import Settings, setting
from .standings import Entrant, Standings, share_text
from .view import Arrangement, Frame, View

ADAPTIVE = (
    "delta = 0.1*gap if k == 1 else 1.4*delta if dual > previous_dual else max(0.5*delta, 1/k); "
    "(best_dual - dual + delta)/g^2"
)
_RULE = Text(
    "Your rule for the step",
    "a/sqrt(k)",
    MAX_LENGTH,
    examples={
        "a/√k": "a/sqrt(k)",
        "a/k": "a/k",
        "Polyak": "0.5*(best_primal - dual)/g^2",
        "Fixed distance": "a*unit/g",
        "Halve after a loss": "unit if k == 1 else last_step if dual > previous_dual else 0.5*last_step",
        "The adaptive rule": ADAPTIVE,
    },
    guide="\n".join(f"- `{name}`: {meaning}" for name, meaning in program.VARIABLES.items())
    + "\n\nUse `+ - * / ^ %`, `sqrt log exp abs min max`, and `x if condition else y`. Numbers and other letters "
    "become sliders. `name = …;` remembers a value, which is 0 at first. Press Enter to race.",
)
_RIVALS = ("constant", "adaptive", "exact", "aggregate_bundle")
_IN_SIGHT = 3
_LEAST_STEP, _LONGEST_STEP = 1e-6, 100.0


@lru_cache(256)
def _parsed(text: str) -> Formula | FormulaError:
    try:
        return Formula(text)
    except FormulaError as error:
        return error.with_traceback(None)


@lru_cache(256)
def _sliders(text: str) -> dict[str, Slider]:
    formula, sliders = _parsed(text), {}
    for index, (name, value) in enumerate(formula.constants.items() if isinstance(formula, Formula) else ()):
        spelling, _, repeat = name.partition("_")
        if name[0].isdigit():
            label, low, high = f"The {spelling}{f' ({repeat})' if repeat else ''}", value / 100, value * 100
        else:
            label, low, high = f"Constant {name}", 1e-4, 1e3
        low, high = float(f"{low:.3g}"), float(f"{high:.3g}")
        marks = dict.fromkeys((low, value, high), "")
        sliders[name] = Slider(label, "", low, high, value, log_steps=420, marks=marks, more=index >= _IN_SIGHT)
    return sliders


@dataclass(frozen=True)
class OwnRule(Settings):
    rule: str = setting(_RULE)
    constants: tuple[tuple[str, float], ...] = setting(lambda s: _sliders(s.rule))
    problem: str = setting(lab.PROBLEM)
    budget: int = setting(lab.BUDGET)
    scale: float = setting(lab.SCALE)
    seeds: int = setting(lab.SEEDS)
    seed: int = setting(SEED)


def frames(s: OwnRule) -> Iterator[Frame]:
    formula = _parsed(s.rule)
    entrants = {method: Entrant(STYLES[method], lab.entry(method), s.scale, 2) for method in _RIVALS}
    entrants["yours"] = Entrant(YOURS, lab.Entry(s.rule, s.constants, typed=True), s.scale, 4)
    broken = isinstance(formula, FormulaError)
    race = Standings({name: entrant for name, entrant in entrants.items() if name != "yours" or not broken})
    spelt = r"\alpha_k = \text{?}" if broken else formula_latex(Formula(s.rule, dict(s.constants)))
    title = "Your rule against four others" if s.seeds == 1 else f"Median and quartiles over {s.seeds} seeds"
    for _, done in paced(race.run(s.problem, range(s.seed, s.seed + s.seeds), s.budget)):
        drawn = [replace(race, entrants=entrants).chart(title, s.budget), _steps(s, race)]
        reading = str(formula) if broken else _reading(s, race) if done else "Racing your rule."
        yield Frame(drawn, reading, spelt, race.progress(done), _facts(race) if done else {}, [race.posed(drawn[0])])


def _steps(s: OwnRule, race: Standings) -> Chart:
    traces, (low, high) = [], (s.scale * _LEAST_STEP, s.scale * _LONGEST_STEP)
    for name, style in (("adaptive", STYLES["adaptive"]), ("yours", YOURS)):
        steps = race[name].runs[0].step[1:] if race[name].runs else np.empty(0)
        shown = np.clip(steps, low / 10, 10 * high)
        traces.append(
            charts.answer(charts.line(np.arange(1, len(steps) + 1), shown, style, 1.5 + (name == "yours"), legend=True))
        )
    traces[0]["line"]["dash"] = "dot"
    x, y = Axis("iteration k", 0, s.budget, most_ticks=5), Axis("step α", low, high, log=True)
    return Chart("steps", "The steps taken", x, y, traces)


def _facts(race: Standings) -> dict[str, float | str]:
    gap, adaptive = race["yours"].left(), race["adaptive"].left()
    stop = race["yours"].ending() or ("budget" if race["yours"].runs else "bad formula")
    return race.facts() | {"gap": gap, "adaptive_gap": adaptive, "gap_ratio": gap / adaptive, "stop": stop}


def _reading(s: OwnRule, race: Standings) -> str:
    yours, ranked = race["yours"], race.ranked()
    for run in yours.runs:
        if run.stop is StopReason.BAD_STEP:
            return f"{run.note} A step must be a finite number, and not below 0, so your run stopped there."
        if run.stop is StopReason.DIVERGED:
            return f"At iteration {run.oracle_calls} your step passed a million edge weights, so the run was stopped."
    beaten = [STYLES[name].name for name in ranked[ranked.index("yours") + 1 :] if race[name].left() > yours.left()]
    verdict = "all four" if len(beaten) == len(_RIVALS) else ", ".join(beaten) or "none of the four"
    ratio = yours.left() / race["adaptive"].left()
    return (
        f"After {counted(s.budget, 'oracle call')} your rule leaves {share_text(yours.left())} of the gap, "
        f"{plain(ratio, 2)} times what the adaptive rule leaves; it beats {verdict}."
    )


def snippet(s: OwnRule) -> str:
    body = """
        curves = []
        for seed, optimum in best_bounds.items():
            run = optimize.minimize(build(seed, scale), optimize.Formula(rule, constants), budget)
            left = (scale * optimum - run.best_dual) / max(scale * optimum - run.dual[0], 1e-300)
            curves.append(np.maximum(left, 1e-6))
        longest = max(map(len, curves))

        plotted = {"share left": np.median([np.pad(c, (0, longest - len(c)), mode="edge") for c in curves], axis=0)}
    """
    best = lab.known_optima(s.problem, range(s.seed, s.seed + s.seeds))
    return lab.lab_program(
        s.problem, body, rule=s.rule, constants=dict(s.constants), scale=s.scale, budget=s.budget, best_bounds=best
    )


VIEW = View(
    name="own",
    title="Your rule",
    question="Can you beat the adaptive rule?",
    settings=OwnRule,
    frames=frames,
    arrangement=Arrangement(("race steps",), widths=(7.6, 4.4)),
    explanation=(
        "Type a formula for the step $\\alpha_k$ and press Enter. Its numbers, and any letters of your own, become "
        "sliders. **Examples** lists what a formula may use.\n\n"
        "A line such as `delta = 2*delta;` remembers a value from one iteration to the next. That is enough to retype "
        f"the slides' adaptive rule, which then runs exactly as the built-in one does:\n\n`{ADAPTIVE}`\n\n"
        f"{lab.SHARE_LEFT} The four rivals run at their defaults. Before you celebrate, raise the number of seeds, "
        "change the problem, and multiply the energies by 100.\n\n"
        "A formula is translated into plain arithmetic and never run as Python. In your own script, "
        "`optimize.minimize` also takes any object with a method `step(ray)`."
    ),
    symbols={r"\texttt{" + name.replace("_", r"\_") + "}": meaning for name, meaning in program.VARIABLES.items()},
    source=f"{lab.SLIDES}: eqs. (6) and (7).",
    code=(rules.adaptive, program.run_program),
    warm_up=(OwnRule(budget=30),),
    snippet=snippet,
)
