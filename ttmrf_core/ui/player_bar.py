"""The bar above a step: its title, the way through the lecture, and the lecturer's notes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from ttmrf_core.teaching import Lecture, Step
from ttmrf_core.teaching.facts import Run
from ttmrf_core.teaching.lecture import Stop
from ttmrf_core.teaching.prose import literal
from ttmrf_core.teaching.shelf import Shelf
from ttmrf_core.teaching.work import Entry

from . import projector
from .kept_work import session_work
from .lecture_runs import Numbers
from .work_files import work_files


def go_to(lecture: Lecture, stop: Stop) -> None:
    reveal = {"reveal": "1"} if stop.revealed else {}
    projector.write_address({"lecture": lecture.name, "step": str(stop.step), **reveal})


def go_to_list() -> None:
    projector.write_address({})


def go_to_plan(lecture: Lecture) -> None:
    projector.write_address({"lecture": lecture.name, "plan": "1"})


def result_of(lecture: Lecture, step: Step) -> str:
    return Entry(session_work(), lecture.name, step.id).get("result") if step.exercise else ""


def timing(lecture: Lecture, step: Step) -> str:
    start = sum(earlier.minutes for earlier in lecture.steps[: step.place.step - 1])
    return f"{step.minutes:g} min, from minute {start:g} of {lecture.minutes:g}" if step.minutes else ""


@dataclass(frozen=True)
class Bar:
    shelf: Shelf
    lecture: Lecture
    stop: Stop
    stops: list[Stop]
    run: Run | None
    numbers: Numbers

    @property
    def step(self) -> Step:
        return self.lecture.steps[self.stop.step - 1]

    def show(self, on_return: Callable[[], None]) -> None:
        with st.container(key="bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.header(literal(self.step.title), anchor=False, width="stretch")
            st.button("Return to the step", key="return", on_click=on_return, icon=":material/undo:")
            self._popover("My work" if self.lecture.homework else "Notes", "notes", self._notes)
            self._popover(f"{self.stop.step} / {len(self.lecture.steps)}", "contents", self._contents)
            earlier = max((stop for stop in self.stops if stop < self.stop), default=None)
            later = min((stop for stop in self.stops if stop > self.stop), default=None)
            label = "The end" if later is None else "Reveal" if later.revealed else "Next"
            for key, text, stop in (("back", "Back", earlier), ("next", label, later)):
                move = partial(go_to, self.lecture, stop or self.stop)
                leads = key == "next" and stop is not None
                st.button(text, key, on_click=move, disabled=not stop, type="primary" if leads else "secondary")

    def _popover(self, label: str, key: str, content: Callable[[], None]) -> None:
        """Filled only while it is open: notes may give the answer away, and a long list would slow every step."""
        popover = st.popover(label, key=key, on_change="rerun")
        if popover.open:
            with popover:
                content()

    def _notes(self) -> None:
        if self.step.minutes:
            st.caption(timing(self.lecture, self.step))
        if self.step.notes:
            st.markdown(self.numbers.fill(self.step.notes), anchors=False)
        if self.lecture.homework or self.step.exercise:
            work_files(self.shelf)
        elif not self.step.notes:
            st.markdown("This step has no notes.")

    def _contents(self) -> None:
        def leave(move: Callable[[], None]) -> None:
            st.session_state["contents"] = False
            move()

        def item(label: str, key: str, move: Callable[[], None], icon: str | None = None) -> None:
            st.button(label, key=key, on_click=leave, args=(move,), type="tertiary", icon=icon)

        with st.container(key="steps", gap=None):
            if self.run:
                st.link_button(
                    "This view on its page", f"./{self.run.link}", type="tertiary", icon=":material/open_in_new:"
                )
            item("Plan and notes", "plan", partial(go_to_plan, self.lecture), ":material/list:")
            item("All lectures", "list", go_to_list, ":material/arrow_back:")
            st.divider()
            st.caption(literal(self.lecture.title))
            for number, step in enumerate(self.lecture.steps, 1):
                label = literal(f"{number}. {step.title}") + " ✓" * (result_of(self.lecture, step) == "right")
                move = partial(go_to, self.lecture, Stop(number))
                item(f"**{label}**" if step is self.step else label, f"step-{number}", move)
