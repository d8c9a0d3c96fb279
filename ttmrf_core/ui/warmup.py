"""Compile each view's kernels, or load them from the disk cache, before anyone has to wait for them."""

import gc
import logging
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

import scipy.linalg  # noqa: F401 - its BLAS, which the kernels use, must be loaded before it can be limited
from threadpoolctl import threadpool_limits

from ttmrf_core.streams import last
from ttmrf_core.views.view import View

_LOG = logging.getLogger(__name__)


def tune_process() -> None:
    threadpool_limits(1, user_api="blas")  # Many threads doing small SVDs crawl if each starts threads of its own.
    gc.set_threshold(50_000)  # numba makes millions of objects, and each full collection halts every thread.


class WarmUp:
    """Runs each view once, in one background thread. A view that somebody is waiting for goes next."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._finished: dict[View[Any], Future[None]] = {}
        self._queue: list[View[Any]] = []
        self._working = False

    def add(self, views: Iterable[View[Any]]) -> None:
        with self._lock:
            for view in views:
                if view not in self._finished:
                    self._finished[view] = Future()
                    self._queue.append(view)
            if self._queue and not self._working:
                self._working = True
                threading.Thread(target=self._work, name="ttmrf warm-up", daemon=True).start()

    def hurry(self, view: View[Any]) -> Future[None]:
        """A future that is done once `view` is warm."""
        self.add([view])
        with self._lock:
            self._queue.sort(key=lambda queued: queued is not view)
            return self._finished[view]

    def _work(self) -> None:
        tune_process()
        while view := self._next():
            try:
                for settings in view.warm_up or [view.settings()]:
                    last(view.frames(settings))
            except Exception:  # The view's own request will meet this again, and show it.
                _LOG.exception("Warming up the view %s failed", view.name)
            self._finished[view].set_result(None)

    def _next(self) -> View[Any] | None:
        with self._lock:
            self._working = bool(self._queue)
            return self._queue.pop(0) if self._queue else None


WARM_UP = WarmUp()
