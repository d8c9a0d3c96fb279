"""Computes frames that somebody will want soon, in one thread of its own, in the gaps between live requests."""

import threading
import time
from collections import deque

from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.settings import Settings

from .channel import Channel, Job, finished
from .warmup import WARM_UP
from .workers import WORKERS

MOST_JOBS = 8  # waiting; the oldest gives way
MOST_SECONDS = 30.0  # of work on one job
QUIET_SECONDS = 0.1  # without a live request, before each slice


class _Ahead:
    def __init__(self) -> None:
        self._jobs: deque[Job] = deque(maxlen=MOST_JOBS)
        self._lock = threading.Lock()
        self._working = False

    def add(self, job: Job) -> None:
        with self._lock:
            if job not in self._jobs:
                self._jobs.append(job)
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="ttmrf ahead", daemon=True).start()

    def _work(self) -> None:
        while job := self._next():
            WARM_UP.hurry(job[0]).result()
            channel, spent = Channel(), 0.0
            while spent < MOST_SECONDS and not finished(job):
                while (wait := WORKERS.last_asked + QUIET_SECONDS - time.monotonic()) > 0:
                    time.sleep(wait)
                start = time.monotonic()
                if (piece := channel.advance(job)).final:
                    break
                time.sleep(piece.pause)
                spent += time.monotonic() - start

    def _next(self) -> Job | None:
        with self._lock:
            self._working = bool(self._jobs)
            return self._jobs.popleft() if self._jobs else None


_AHEAD = _Ahead()


def prepare(view: str, settings: Settings) -> None:
    """Compute the last frame of the view that `view` names in VIEWS, so that a panel later gets it at once.

    Returns immediately. The work pauses while any panel is computing.
    """
    if not finished(job := (VIEWS[view], settings)):
        _AHEAD.add(job)
