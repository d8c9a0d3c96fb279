"""The three kinds of exercise, and how each judges an answer."""

import dataclasses
import functools
import math
import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Slider, Text
from ttmrf_core.views.settings import Settings, link_text, setting
from ttmrf_core.views.view import View

from .facts import ORDERS, Fact, Quantity, Run, number_of
from .prose import Prose, Slot, literal, show
from .typed import read_number

MAX_SEEDS = 50
FIRST_UNSEEN_SEED = 1_000_000  # No slider and no link reaches it.


class Verdict(NamedTuple):
    right: bool
    feedback: str  # Markdown


@dataclass(frozen=True, eq=False)
class Exercise(ABC):
    hint: Prose  # shown after a wrong answer
    explain: Prose  # asks for a few words of the student's own

    def facts(self) -> Iterator[Fact]:
        yield from (*self.hint.facts, *self.explain.facts)

    def needs(self, answer: str) -> list[Fact]:
        """The facts that `mark` will read."""
        return list(self.facts())

    @abstractmethod
    def mark(self, answer: str) -> Verdict | None:
        """Judge an answer as it is saved. None if it does not fit, as after the file was edited."""


class Option(NamedTuple):
    text: Prose
    correct: bool
    misconception: Prose


@dataclass(frozen=True, eq=False)
class ChoiceExercise(Exercise):
    options: tuple[Option, ...]

    def facts(self) -> Iterator[Fact]:
        yield from super().facts()
        for option in self.options:
            yield from (*option.text.facts, *option.misconception.facts)

    def judge(self, index: int) -> Verdict:
        return Verdict(self.options[index].correct, self.options[index].misconception.fill())

    def mark(self, answer: str) -> Verdict | None:
        texts = [option.text.source for option in self.options]
        return self.judge(texts.index(answer)) if answer in texts else None


class Slip(NamedTuple):
    answer: Quantity
    misconception: Prose


@dataclass(frozen=True, eq=False)
class NumberExercise(Exercise):
    answer: Quantity
    tolerance: float  # relative
    within: float  # absolute
    unit: str
    wrong: tuple[Slip, ...]

    def facts(self) -> Iterator[Fact]:
        yield from super().facts()
        answers = (self.answer, *(slip.answer for slip in self.wrong))
        yield from (answer for answer in answers if isinstance(answer, Fact))
        for slip in self.wrong:
            yield from slip.misconception.facts

    @property
    def solution(self) -> Prose:
        value = Slot(self.answer, "4", False) if isinstance(self.answer, Fact) else show(self.answer, "9")
        return Prose((value, f" {literal(self.unit)}"))

    def mark(self, answer: str) -> Verdict:
        try:
            read_number(answer, self.unit)
        except ValueError as error:
            return Verdict(False, literal(str(error)))
        right, feedback = self.judge(answer)
        return Verdict(right, f"You answered {literal(answer)}. {feedback}".strip())

    def matches(self, value: float, answer: Quantity) -> bool:
        wanted = number_of(answer)
        allowed = max(self.within, self.tolerance * abs(wanted)) * (1 + 1e-9)  # The ends count, however they round.
        return math.isfinite(wanted) and abs(value - wanted) <= allowed

    def judge(self, typed: str) -> Verdict:
        """Raises a ValueError if `typed` is no number."""
        value = read_number(typed, self.unit)
        if self.matches(value, self.answer):
            return Verdict(True, "")
        for slip in self.wrong:
            if self.matches(value, slip.answer):
                return Verdict(False, slip.misconception.fill())
        if self.matches(-value, self.answer):
            return Verdict(False, "The size is right. Check the sign.")
        close = math.isclose(value, number_of(self.answer), rel_tol=3 * self.tolerance, abs_tol=3 * self.within)
        return Verdict(False, "You are close. Keep more digits as you go." if close else "")


class Goal(NamedTuple):
    statistic: str  # "median" or "worst"
    relation: str  # a key of ORDERS
    threshold: float

    @property
    def name(self) -> str:
        return "worst case" if self.statistic == "worst" else self.statistic

    @property
    def is_ceiling(self) -> bool:
        return self.relation in ("below", "at_most")

    def __str__(self) -> str:
        return f"{self.relation.replace('_', ' ')} {show(self.threshold, '6')}"


@dataclass(frozen=True, eq=False)
class TargetExercise(Exercise):
    fact: Fact  # at the step's own settings
    label: str
    goals: tuple[Goal, ...]
    fixed: tuple[str, ...]  # settings that are the step's, whatever the student's are
    seed: str  # the name of the setting
    seeds: int
    solution: Run | None

    def facts(self) -> Iterator[Fact]:
        yield from (*super().facts(), self.fact)

    def needs(self, answer: str) -> list[Fact]:
        return self.trials(self.fact.run.at(answer).settings)

    def mark(self, answer: str) -> Verdict:
        """The feedback repeats what was checked, since the controls may have moved on."""
        settings, given = self.fact.run.at(answer).settings, self.fact.run.settings.to_query()
        own = [
            value if isinstance(control, Text) else f"{control.label} = {control.show(value)}"
            for key, control, value, follows in settings.entries()
            if not (follows or named(key, (*self.fixed, self.seed)))
            and given.get(key, link_text(control.default)) != link_text(value)
        ]
        right, report = self.judge(settings)
        return Verdict(right, report + f" Checked with {literal(', '.join(own))}." * bool(own))

    def trials(self, settings: Settings) -> list[Fact]:
        """The fact on each unseen seed, at the student's settings."""
        given = self.fact.run.settings
        held = {entry.key: link_text(entry.value) for entry in given.entries() if named(entry.key, self.fixed)}
        query = settings.to_query() | held
        slider = next(cast("Slider", entry.control) for entry in given.entries() if entry.key == self.seed)
        first = max(FIRST_UNSEEN_SEED, int(slider.high) + 1)
        unseen = _with_seeds_from(first, VIEWS[self.fact.run.view], self.seed)
        runs = (unseen.from_query(query | {self.seed: str(first + index)})[0] for index in range(self.seeds))
        return [self.fact._replace(run=Run(self.fact.run.view, run)) for run in runs]

    def judge(self, settings: Settings) -> Verdict:
        return self.judge_values([trial.number() for trial in self.trials(settings)])

    def judge_values(self, values: Sequence[float]) -> Verdict:
        sign = 1 if self.goals[0].is_ceiling else -1
        values = [sign * math.inf if math.isnan(value) else value for value in values]
        found = {"median": statistics.median(values), "worst": sign * max(sign * value for value in values)}
        met = {goal: ORDERS[goal.relation](found[goal.statistic], goal.threshold) for goal in self.goals}
        remarks = {goal.statistic: f" (goal: {goal}, {'met' if met[goal] else 'missed'})" for goal in self.goals}
        median, worst = (f"**{show(value)}**{remarks.get(name, '')}" for name, value in found.items())
        report = f"{literal(self.label)} on {len(values)} unseen seeds: median {median}, worst case {worst}."
        return Verdict(all(met.values()), report)


def named(key: str, names: Sequence[str]) -> bool:
    """Whether a setting is among `names`, by itself or by its group, as `constants.a` is by `constants`."""
    return key in names or key.partition(".")[0] in names


@functools.cache
def _with_seeds_from(first: int, view: View[Any], seed: str) -> type[Settings]:
    field = (seed, int, setting(Slider("Seed", "", first, first + MAX_SEEDS, default=first)))
    return dataclasses.make_dataclass(view.settings.__name__, [field], bases=(view.settings,), frozen=True)
