"""Gets the facts that a lecture names from the pool and the cache that the live panel uses."""

import itertools
import threading
import time
from collections.abc import Iterable
from concurrent.futures import wait

import streamlit as st

from ttmrf_core.teaching import Lecture, LectureError
from ttmrf_core.teaching.facts import Fact, Run, known_facts, remember
from ttmrf_core.teaching.prose import Prose, Slot, literal
from ttmrf_core.views.catalog import VIEWS

from .ahead import MOST_JOBS, prepare
from .channel import PATIENCE, Channel, finished
from .wire import Request

_DRAWING_SECONDS = 0.5  # On a laptop the browser needs the processor first, to draw the present step.


class Numbers:
    """Fills in what is computed already, so that a step shows at once, and notes what is not."""

    def __init__(self) -> None:
        self._missing: dict[Run, Fact] = {}
        self._failed: dict[Run, str] = st.session_state.pop("failed runs", {})
        self._faults: dict[str, None] = {}  # each message once

    @property
    def complete(self) -> bool:
        return not self._missing

    def have(self, facts: Iterable[Fact]) -> bool:
        """Whether all can be read now. The others are computed by `catch_up`."""
        lacking = [fact for fact in facts if not _computed(fact.run)]
        for fact in lacking:
            if fact.run in self._failed:
                self.fault(fact.place.error(self._failed[fact.run]))
            else:
                self._missing[fact.run] = fact
        return not lacking

    def failure(self, facts: Iterable[Fact]) -> str:
        """Why one of them could not be computed, if that has been tried."""
        return next((self._failed[fact.run] for fact in facts if fact.run in self._failed), "")

    def fault(self, error: LectureError) -> None:
        self._faults[str(error)] = None

    def fill(self, prose: Prose) -> str:
        return prose.fill(self._slot)

    def show_faults(self) -> None:
        for message in self._faults:
            st.warning(literal(message))

    def catch_up(self) -> None:
        """The last thing in a run: compute what was missing, and run again. Leaving the step ends the work."""
        if not self._missing:
            return
        bar = st.container(key="computing").empty()
        for index, run in enumerate(self._missing):
            for share in _compute(run, self._failed):
                bar.progress(min((index + share) / len(self._missing), 1.0), "Computing the numbers…")
        st.session_state["failed runs"] = self._failed
        st.rerun()

    def _slot(self, slot: Slot) -> str:
        try:
            return slot.fill() if self.have([slot.fact]) else r"\dots " if slot.in_math else "…"
        except LectureError as error:
            self.fault(error)
            return "?"


def look_ahead(lecture: Lecture, number: int) -> None:
    """Have the runs from this step on computed in the background, and keep the nearest in the cache."""

    def start() -> None:
        for run in itertools.islice(dict.fromkeys(lecture.runs_from(number)), MOST_JOBS):
            prepare(*run)

    timer = threading.Timer(_DRAWING_SECONDS, start)
    timer.daemon = True
    timer.start()


def _computed(run: Run) -> bool:
    if (piece := finished((VIEWS[run.view], run.settings))) and piece.frame:
        remember(run, piece.frame.facts)
    return known_facts(run) is not None


def _compute(run: Run, failed: dict[Run, str]) -> Iterable[float]:
    """Yields the share that is done, at least every PATIENCE."""
    channel, request, share = Channel(), Request(0, VIEWS[run.view], run.settings, []), 0.0
    while True:
        yield share
        wait([channel.start(request)], PATIENCE)
        if (piece := channel.take()) is None:
            continue  # still computing, or only warmed up
        if piece.frame is None:
            failed[run] = piece.error
            return
        if piece.frame.progress is None:
            remember(run, piece.frame.facts)
            return
        share = piece.frame.progress.share
        time.sleep(piece.pause)
