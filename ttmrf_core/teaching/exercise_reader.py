"""Reads the table `[step.exercise]`."""

from ttmrf_core.views.controls import Slider

from .exercises import MAX_SEEDS, ChoiceExercise, Exercise, Goal, NumberExercise, Option, Slip, TargetExercise
from .facts import ORDERS
from .fields import Table, unknown
from .prose import Prose
from .scope import Scope, setting_names

MAX_OPTIONS = 12
_FIELDS = {
    "choice": ("options",),
    "number": ("answer", "tolerance", "within", "unit", "wrong"),
    "target": ("fact", "label", "median", "worst", "fixed", "seed", "seeds", "solution"),
}


def read_exercise(table: Table, scope: Scope) -> Exercise:
    kind = table.option("kind", _FIELDS)
    table.only("kind", "hint", "explain", *_FIELDS[kind])
    read = {"choice": _choice, "number": _number, "target": _target}[kind]
    return read(table, scope, scope.prose(table, "hint"), scope.prose(table, "explain"))


def _choice(table: Table, scope: Scope, hint: Prose, explain: Prose) -> Exercise:
    options = []
    for option in table.tables("options", MAX_OPTIONS):
        correct = option.only("text", "correct", "misconception").flag("correct", False)
        if correct == ("misconception" in option):
            raise option.place.error("an option has either correct = true or a misconception that explains its appeal")
        misconception = scope.prose(option, "misconception", "" if correct else None)
        options.append(Option(scope.prose(option, "text", None), correct, misconception))
    if len(options) < 2 or sum(option.correct for option in options) != 1:
        raise table.error("options", "give two or more options, and mark exactly one with correct = true")
    return ChoiceExercise(hint, explain, tuple(options))


def _number(table: Table, scope: Scope, hint: Prose, explain: Prose) -> Exercise:
    wrong = tuple(
        Slip(scope.quantity(slip.only("answer", "misconception"), "answer"), scope.prose(slip, "misconception", None))
        for slip in table.tables("wrong", MAX_OPTIONS)
    )
    tolerance = table.number("tolerance", 0 if "within" in table else 0.01, 0, 1)
    within, unit = table.number("within", 0, 0), table.line("unit", "")
    return NumberExercise(hint, explain, scope.quantity(table, "answer"), tolerance, within, unit, wrong)


def _target(table: Table, scope: Scope, hint: Prose, explain: Prose) -> Exercise:
    fact = scope.fact(table.line("fact"), table.place.at("fact"))
    if fact.run is not scope.run:
        raise table.error("fact", "this must be a fact of the step's own view, without the name of a run")
    settings, seed = fact.run.settings, table.line("seed", "seed")
    counters = [key for key, control, *_ in settings.entries() if isinstance(control, Slider) and control.whole]
    if seed not in counters:
        raise table.error("seed", f"a target needs a seed, and {unknown('whole-number setting', seed, counters)}")
    seeds = table.number("seeds", 10, 1, MAX_SEEDS)
    if not seeds.is_integer():
        raise table.error("seeds", "this must be a whole number")
    solution = scope.vary(table.table("solution")) if "solution" in table else None
    if solution and solution.view != fact.run.view:
        raise table.error("solution", "this must be settings of the step's own view")
    label, fixed = table.line("label", fact.name), table.names("fixed", "setting", setting_names(settings))
    return TargetExercise(hint, explain, fact, label, _goals(table), fixed, seed, int(seeds), solution)


def _goals(table: Table) -> tuple[Goal, ...]:
    limits = {statistic: table.table(statistic).only(*ORDERS) for statistic in ("median", "worst")}
    goals = tuple(Goal(name, key, limit.number(key)) for name, limit in limits.items() for key in limit.values)
    if len({goal.is_ceiling for goal in goals}) != 1 or len({goal.statistic for goal in goals}) < len(goals):
        raise table.error(
            "median", "give a limit for median, worst or both, in one direction, such as median = { below = 1 }"
        )
    return goals
