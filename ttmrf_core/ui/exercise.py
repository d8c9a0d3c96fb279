"""An exercise in the player: its boxes and buttons, and the verdict."""

from collections.abc import Callable
from string import ascii_uppercase

import streamlit as st

from ttmrf_core.teaching import LectureError
from ttmrf_core.teaching.exercises import ChoiceExercise, Exercise, NumberExercise, TargetExercise, Verdict
from ttmrf_core.teaching.facts import Run
from ttmrf_core.teaching.prose import literal, unmarked
from ttmrf_core.teaching.work import Entry

from .kept_work import answer_box
from .lecture_runs import Numbers


def mark(exercise: Exercise, entry: Entry, numbers: Numbers) -> Verdict | None:
    """Judge the saved answer afresh, and save the result. None if there is no answer, or no verdict yet."""
    if not (answer := entry.get("answer")):
        return None
    needs = exercise.needs(answer)
    try:
        if isinstance(exercise, TargetExercise) and (failure := numbers.failure(needs)):
            verdict: Verdict | None = Verdict(False, literal(failure))  # The settings are the student's.
        else:
            verdict = exercise.mark(answer) if numbers.have(needs) else None
    except LectureError as error:
        numbers.fault(error)
        return None
    if verdict:
        entry.put("result", "right" if verdict.right else "wrong")
        entry.put("report", unmarked(verdict.feedback) if isinstance(exercise, TargetExercise) else "")
    return verdict


def show_exercise(
    exercise: Exercise, entry: Entry, verdict: Verdict | None, run: Run | None, numbers: Numbers, *, revealed: bool
) -> None:
    """`run` is the view as it stands."""
    if isinstance(exercise, ChoiceExercise):
        _options(exercise, entry, numbers, chosen=entry.get("answer") if verdict else "", revealed=revealed)
    elif isinstance(exercise, NumberExercise):
        answer_box(entry, "draft", "Your answer", checked_as="answer", unit=exercise.unit)
    elif isinstance(exercise, TargetExercise):
        goals = ", ".join(f"{goal.name} {goal}" for goal in exercise.goals)
        st.markdown(f"**Goal.** {literal(exercise.label)}: {goals}.")
        if st.button(f"Check on {exercise.seeds} unseen seeds", key="check", type="primary") and run:
            if verdict and verdict.right and entry.get("answer") != run.link:
                entry.put("link", entry.get("answer"))  # Settings that reached the target are worth keeping.
                entry.revise(answer=run.link, link=run.link, result="", report="")
            entry.put("answer", run.link)
            st.rerun()
    if verdict:
        _verdict(exercise, verdict, numbers)
    elif revealed and isinstance(exercise, NumberExercise):
        st.container(key="verdict-right").markdown(f"**Answer:** {numbers.fill(exercise.solution)}")
    else:
        st.empty()  # The explanation below keeps its place, and so its cursor, when a verdict comes.


def show_explanation(exercise: Exercise, entry: Entry, numbers: Numbers) -> None:
    if exercise.explain:
        st.markdown(numbers.fill(exercise.explain), anchors=False)
        answer_box(entry, "explanation", "Your explanation")


def show_actions(entry: Entry, on_solution: Callable[[], None] | None) -> None:
    actions = [
        ("Show the solution", "visibility", on_solution),
        ("Start again", "replay", entry.forget_answer if entry.get("result") == "right" else None),
        ("Switch to my other version", "swap_horiz", entry.next_version if entry.others else None),
    ]
    for label, icon, action in actions:
        if action:
            st.button(label, key=icon, on_click=action, type="tertiary", icon=f":material/{icon}:")


def _options(exercise: ChoiceExercise, entry: Entry, numbers: Numbers, *, chosen: str, revealed: bool) -> None:
    with st.container(key="options", gap="xsmall"):
        for letter, option in zip(ascii_uppercase, exercise.options, strict=False):
            picked = option.text.source == chosen
            sign = " ✓" if option.correct and (picked or revealed) else " ✗" if picked else ""
            st.button(
                f"**{letter}{sign}**&ensp;{' '.join(numbers.fill(option.text).split())}",
                key=f"option-{letter}",
                on_click=entry.put,
                args=("answer", option.text.source),
                type="primary" if sign == " ✓" else "secondary",
                width="stretch",
            )


def _verdict(exercise: Exercise, verdict: Verdict, numbers: Numbers) -> None:
    with st.container(key="verdict-right" if verdict.right else "verdict-wrong", gap="xsmall"):
        st.markdown(f"**{'✓ Right.' if verdict.right else '✗ Not yet.'}** {verdict.feedback}", anchors=False)
        if exercise.hint and not verdict.right:
            st.markdown(f"*Hint.* {numbers.fill(exercise.hint)}", anchors=False)
