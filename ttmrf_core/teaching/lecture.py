"""A lecture as it is once read: every name is checked, but for those of facts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .exercises import Exercise
from .facts import Check, Fact, Run
from .fields import Place
from .prose import Prose


@dataclass(frozen=True, eq=False)
class Step:
    place: Place
    id: str  # under which a student's work is saved
    title: str  # plain text
    text: Prose
    question: Prose
    reveal: Prose
    notes: Prose
    minutes: float
    run: Run | None  # None if the step has no view
    revealed_run: Run | None  # what the view shows from the reveal on
    runs: Mapping[str, Run]
    controls: tuple[str, ...] | None  # None: all
    conceal: bool  # the view's answer is held back until the reveal
    layout: str  # "beside", "above", or "" to leave it to the player
    checks: tuple[Check, ...]
    exercise: Exercise | None

    @property
    def has_reveal(self) -> bool:
        return bool(self.reveal or self.conceal or self.exercise or self.revealed_run != self.run)

    def facts(self) -> Iterator[Fact]:
        """Every fact that the step names, those that are seen first coming first."""
        for prose in (self.text, self.question, self.reveal, self.notes):
            yield from prose.facts
        if self.exercise:
            yield from self.exercise.facts()
        for check in self.checks:
            yield from check.facts


class Stop(NamedTuple):
    """A place to which Next and Back lead."""

    step: int  # from 1
    revealed: bool = False


@dataclass(frozen=True, eq=False)
class Lecture:
    name: str  # the file's stem, as in ?lecture=NAME
    title: str  # plain text
    summary: Prose
    homework: bool
    order: float
    steps: tuple[Step, ...]

    @property
    def minutes(self) -> float:
        return sum(step.minutes for step in self.steps)

    def stops(self) -> list[Stop]:
        """In order. In a homework, the solution of an exercise is off this path."""
        return [
            Stop(number, revealed)
            for number, step in enumerate(self.steps, 1)
            for revealed in (False, True)
            if not revealed or (step.has_reveal and not (self.homework and step.exercise))
        ]

    def runs_from(self, number: int) -> Iterator[Run]:
        """What must be computed from a step to the end, in the order in which it is needed."""
        for step in self.steps[number - 1 :]:
            yield from filter(None, [step.run, *(fact.run for fact in step.facts()), step.revealed_run])
