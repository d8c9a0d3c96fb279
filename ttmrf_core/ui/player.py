"""One step of a lecture: its text, its live view and its exercise.

The address names the step, and whether it is revealed. The page has the same containers at every step, so that
the panel stays mounted while the view stays the same; the style sheet lays them out by the key of a marker.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ttmrf_core.teaching import Lecture, LectureError, Step
from ttmrf_core.teaching.exercises import TargetExercise, Verdict
from ttmrf_core.teaching.facts import Run
from ttmrf_core.teaching.lecture import Stop
from ttmrf_core.teaching.prose import Prose
from ttmrf_core.teaching.shelf import Shelf
from ttmrf_core.teaching.work import Entry, Work
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.settings import Query

from . import projector
from .component import Component, out_of_band
from .exercise import mark, show_actions, show_exercise, show_explanation
from .kept_work import keep_work, session_work
from .lecture_runs import Numbers, look_ahead
from .panel import live_panel
from .player_bar import Bar, go_to
from .stock_controls import stock_controls
from .toolbar import toolbar

_SITTING_SECONDS = 1800
_LONGEST_ABOVE = 420  # characters of text that leave a view below it enough height
_player = Component("player")


def play(shelf: Shelf, lecture: Lecture, stop: Stop, numbers: Numbers) -> None:
    step = lecture.steps[stop.step - 1]
    entry = _entry(lecture, step)
    if entry.work is session_work() and not entry.work.loaded:
        return
    if projector.is_on() and not lecture.homework:
        entry.set_aside(_SITTING_SECONDS)  # A class must not see the answer from the rehearsal.
    verdict = mark(step.exercise, entry, numbers) if step.exercise else None
    solved = bool(verdict and verdict.right)
    revealed = step.has_reveal and (stop.revealed or solved)
    home = step.revealed_run if revealed else step.run
    # Where the reveal moves the view, what is moved from there on is not the student's work.
    moves = entry if home == step.run else Entry(_scratch(lecture, step), lecture.name, "after the reveal")
    run = home and home.at(moves.get("link"))
    stops = [other for other in lecture.stops() if not (solved and other == Stop(stop.step, True))]

    _hide_other_panels(run)
    precious = isinstance(step.exercise, TargetExercise)  # The settings are the student's solution.
    on_return = partial(moves.revise, link="") if precious else partial(moves.put, "link", "")
    Bar(shelf, lecture, stop, stops, run, numbers).show(on_return)
    _player(f"layout-{_layout(step)}", {"stop": stop, "stops": stops, "moved": run != home})
    with st.container(key="stage"):
        with st.container(key="script"):
            _script(lecture, step, entry, verdict, run, numbers, revealed=revealed)
        if home and run:
            with st.container(key="view", gap="xsmall"):
                moved = partial(_moved, lecture, step, home, moves)
                _view(step, run, moved, conceal=step.conceal and not revealed)
    _backstage(stop, numbers)
    if run:
        toolbar()
    look_ahead(lecture, stop.step)


def _backstage(stop: Stop, numbers: Numbers) -> None:
    """Out of sight: one of each element whose code the browser would otherwise load in the middle of a step."""
    with st.container(key="backstage"):
        st.markdown("$x$")
        st.segmented_control("Unused", ["x"])
        st.text_input("Unused")
        st.container(key=f"shown-{stop.step}-{stop.revealed:d}" if numbers.complete else "due").empty()


def _hide_other_panels(run: Run | None) -> None:
    """The last step's panel outlives the new layout for a moment, and would spend it on redrawing its charts."""
    own = f"panel-{run.view.replace('/', '-') if run else ''}"
    st.html(f"<style>.st-key-view [class*=st-key-panel-]:not(.st-key-{own}) {{ display: none; }}</style>")


def _scratch(lecture: Lecture, step: Step) -> Work:
    """Work that lasts until the step is left."""
    here = lecture.name, step.place.step
    if st.session_state.get("scratch", [None])[0] != here:
        st.session_state["scratch"] = here, Work()
    work: Work = st.session_state["scratch"][1]
    return work


def _entry(lecture: Lecture, step: Step) -> Entry:
    """An exercise and a step of a homework are work to keep. A lecture's demo starts afresh at each visit."""
    scratch = _scratch(lecture, step)
    if step.exercise:
        return Entry(session_work(), lecture.name, step.id)
    return Entry(session_work() if lecture.homework else scratch, lecture.name, f"{step.place.step}. {step.id}")


def _layout(step: Step) -> str:
    if step.run is None:
        return "slide"
    length = sum(len(prose.source) for prose in (step.text, step.question, step.reveal))
    wide = len(VIEWS[step.run.view].arrangement.widths) > 2
    if step.exercise:
        return "exercise"
    return step.layout or ("wide" if wide and length <= _LONGEST_ABOVE else "beside")


def _script(
    lecture: Lecture,
    step: Step,
    entry: Entry,
    verdict: Verdict | None,
    run: Run | None,
    numbers: Numbers,
    *,
    revealed: bool,
) -> None:
    """Each part has a place, even if empty, so that the last step's goes at once and not at the end of the run."""

    def part(key: str, prose: Prose) -> None:
        if prose:
            st.container(key=key).markdown(numbers.fill(prose), anchors=False)
        else:
            st.empty()

    part("setup", step.text)
    part("prediction", step.question)
    if step.exercise:
        with st.container(key="exercise"):
            show_exercise(step.exercise, entry, verdict, run, numbers, revealed=revealed)
            show_explanation(step.exercise, entry, numbers)
    else:
        st.empty()
    part("reveal", step.reveal if revealed else Prose())
    if revealed:
        _confirm(step, numbers)
    if step.exercise:
        solution = partial(go_to, lecture, Stop(step.place.step, True))
        with st.container(key="actions", horizontal=True):
            show_actions(entry, solution if lecture.homework and not revealed else None)
    else:
        st.empty()


def _confirm(step: Step, numbers: Numbers) -> None:
    """Nobody should be shown a claim that the run contradicts without being told."""
    for check in step.checks:
        try:
            if numbers.have(check.facts):
                check.confirm()
        except LectureError as error:
            numbers.fault(error)


def _moved(lecture: Lecture, step: Step, home: Run, moves: Entry, changes: Query, *, keep: bool = True) -> bool:
    """Note a move of a control, and say whether the view is now away from the step's settings."""
    run = home.at(moves.get("link")).changed(changes, keep=keep)
    moves.put("link", "" if run == home else run.link)
    look_ahead(lecture, step.place.step)  # A long drag may have pushed the next step out of the cache.
    return run != home


def _view(step: Step, run: Run, moved: Callable[..., bool], *, conceal: bool) -> None:
    def commit(query: Query) -> None:
        """Only the panel's fragment runs now. A full run could take back a move that is under way."""
        with out_of_band():
            _player("player-after-move", {"moved": moved(query, keep=False)})
            keep_work("keeper-after-move", listen=False)

    def change(changes: Query) -> None:
        moved(changes)

    with st.container(key="choices", horizontal=True, vertical_alignment="bottom"):
        stock_controls(run.view, run.settings, change, step.controls)
    live_panel(
        run.view, run.settings.to_query(), [], formula=False, shown=step.controls, conceal=conceal, on_commit=commit
    )
