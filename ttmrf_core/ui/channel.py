"""Turns one panel's requests into frames. Both lanes use it.

The panel pulls: each request buys one slice of work, so a job that nobody asks about stops. A channel
never has more than one slice under way, and all channels share the same few threads.
"""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cachetools import LRUCache

from ttmrf_core import jit
from ttmrf_core.views.settings import Settings
from ttmrf_core.views.view import Frame, View

from .warmup import WARM_UP
from .wire import Request, encode_frame, encode_reply
from .workers import WORKERS

PATIENCE = 0.15  # seconds that a lane waits for a slice before it replies without one
LONG_AFTER = 0.2  # seconds of processor time, after which a job gives way to others

_LOG = logging.getLogger(__name__)

Job = tuple[View[Any], Settings]


@dataclass(frozen=True, eq=False)
class Slice:
    job: Job
    frame: Frame | None
    error: str = ""
    _texts: dict[bool, str] = field(default_factory=dict)

    @property
    def final(self) -> bool:
        return self.frame is None or self.frame.progress is None

    @property
    def pause(self) -> float:
        """Seconds before the next slice is worth asking for."""
        return self.frame.progress.pause if self.frame and self.frame.progress else 0.0

    @property
    def size(self) -> int:
        """Roughly in bytes: the frame's arrays, and its text in both forms."""
        return 4 * len(self.text(conceal=False) or "")

    def text(self, *, conceal: bool) -> str | None:
        if self.frame and conceal not in self._texts:
            self._texts[conceal] = encode_frame(self.frame.without_answer() if conceal else self.frame)
        return self._texts.get(conceal)


class Reply(NamedTuple):
    text: str
    formula: str  # empty if no frame for the request's settings is ready
    settled: bool


_finished: LRUCache[Job, Slice] = LRUCache(96_000_000, lambda piece: piece.size)
_finished_lock = threading.Lock()


def finished(job: Job) -> Slice | None:
    with _finished_lock:
        return _finished.get(job)


class Channel:
    def __init__(self) -> None:
        self._job: Job | None = None
        self._spent = 0.0  # on that job
        self._frames: Iterator[Frame] = iter(())
        self._pending: Future[Slice] | None = None

    def start(self, request: Request) -> Future[Any]:
        """Set the next slice going. Wait for the returned future, up to PATIENCE, and then call `reply`."""
        if self._pending is None:
            if not (warm := WARM_UP.hurry(request.view)).done():
                return warm
            job = request.view, request.settings
            if known := finished(job):
                self._pending = Future()
                self._pending.set_result(known)
            else:
                long = job == self._job and self._spent > LONG_AFTER
                self._pending = WORKERS.submit(lambda: self.advance(job), long=long)
        return self._pending

    def take(self) -> Slice | None:
        """The slice that was started, if it is done."""
        if self._pending is None or not self._pending.done():
            return None
        piece, self._pending = self._pending.result(), None
        return piece

    def reply(self, request: Request) -> Reply:
        if (piece := self.take()) is None:
            return Reply(encode_reply(request, None, settled=False, waiting=self._waiting_for(request)), "", False)
        text = piece.text(conceal=request.conceal) if piece.job[0] is request.view else None
        if piece.job != (request.view, request.settings):
            # The control has moved on, but this is still the newest picture there is.
            return Reply(encode_reply(request, text, settled=False), "", False)
        formula = piece.frame.formula if piece.frame and not request.conceal else ""
        return Reply(encode_reply(request, text, settled=piece.final, error=piece.error), formula, piece.final)

    def advance(self, job: Job) -> Slice:
        """Do one slice in the calling thread."""
        (view, settings), start = job, time.thread_time()
        try:
            if job != self._job:
                self._job, self._frames, self._spent = job, view.frames(settings), 0.0
            piece = Slice(job, next(self._frames))
            piece.text(conceal=False)  # here, off the event loop, and where a failure becomes a note
        except ValueError as error:
            piece = Slice(job, None, f"This cannot be shown: {error}")
        except Exception:
            _LOG.exception("The view %s failed on %s", view.name, settings)
            piece = Slice(job, None, "This view failed on these settings. The server's log has the details.")
        self._spent += time.thread_time() - start
        if piece.final:
            self._job, self._frames = None, iter(())
            if piece.frame and piece.size <= _finished.maxsize:
                with _finished_lock:
                    _finished[job] = piece
        return piece

    def _waiting_for(self, request: Request) -> str:
        if name := jit.compiling():
            return f"Waiting for numba to compile “{name}”. This happens once; the result is kept on disk."
        return "Computing…" if WARM_UP.hurry(request.view).done() else "Loading the compiled kernels…"
