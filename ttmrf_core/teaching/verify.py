"""Runs the steps of a lecture, to find what reading cannot: a fact that is missing, or a claim that is false."""

from collections.abc import Callable, Iterator
from functools import partial

from .exercises import NumberExercise, TargetExercise
from .facts import checked_facts, number_of
from .fields import LectureError, Place
from .lecture import Lecture, Step
from .prose import unmarked


def verify(lecture: Lecture) -> list[str]:
    """A message for each fault; none if all is well."""
    return [fault for step in lecture.steps for fault in verify_step(step)]


def verify_step(step: Step) -> list[str]:
    faults = []
    for test in _tests(step):
        try:
            test()
        except LectureError as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))


def _tests(step: Step) -> Iterator[Callable[[], object]]:
    if step.run:
        yield partial(checked_facts, step.run, step.place.at("settings"))
    yield from (partial(checked_facts, run, step.place.at("runs").at(name)) for name, run in step.runs.items())
    yield from (fact.value for fact in step.facts())
    yield from (check.confirm for check in step.checks)
    if isinstance(step.exercise, NumberExercise):
        yield partial(_answers_differ, step.exercise, step.place.at("exercise"))
    if isinstance(step.exercise, TargetExercise):
        yield partial(_takes_work_and_can_be_done, step.exercise, step.place.at("exercise"))


def _answers_differ(exercise: NumberExercise, place: Place) -> None:
    if not exercise.matches(number_of(exercise.answer), exercise.answer):
        raise place.at("answer").error("this is not a finite number")
    for index, slip in enumerate(exercise.wrong, 1):
        if exercise.matches(number_of(slip.answer), exercise.answer):
            raise place.at(f"wrong[{index}]").error("this is within the tolerance of the right answer")


def _takes_work_and_can_be_done(exercise: TargetExercise, place: Place) -> None:
    if (start := exercise.judge(exercise.fact.run.settings)).right:
        raise place.error(f"the step's own settings already reach the target. {unmarked(start.feedback)}")
    if exercise.solution and not (solved := exercise.judge(exercise.solution.settings)).right:
        raise place.at("solution").error(f"this misses the target. {unmarked(solved.feedback)}")
