"""The threads that compute frames. Work that follows a hand goes before work that has been running for a while."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

LONGEST_DEFERRAL = 0.25  # seconds, so that long work goes on however busy the class is


class Workers:
    def __init__(self, threads: int) -> None:
        self._quick = ThreadPoolExecutor(threads, "ttmrf frames")
        self._long = ThreadPoolExecutor(max(2, threads // 2), "ttmrf long frames")
        self._lull = threading.Condition()
        self._quick_count = 0  # waiting or running
        self.last_asked = 0.0  # on the monotonic clock

    def submit(self, work: Callable[[], T], *, long: bool) -> Future[T]:
        self.last_asked = time.monotonic()
        if long:
            return self._long.submit(self._in_a_lull, work)
        with self._lull:
            self._quick_count += 1
        future = self._quick.submit(work)
        future.add_done_callback(self._count_off)
        return future

    def _in_a_lull(self, work: Callable[[], T]) -> T:
        with self._lull:
            self._lull.wait_for(lambda: not self._quick_count, LONGEST_DEFERRAL)
        return work()

    def _count_off(self, _: Future[Any]) -> None:
        with self._lull:
            self._quick_count -= 1
            self._lull.notify_all()


WORKERS = Workers(max(2, min(os.cpu_count() or 2, 8)))
