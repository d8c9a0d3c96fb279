"""Tools for views whose work may be long: yield in time slices, and remember what is finished."""

import functools
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")

SLICE_SECONDS = 0.035
# During a drag only a job's first slice is seen, so that one sets the rate of repaints.
GLIMPSE = 0.012  # for work whose start is worth seeing
WHOLE = 0.08  # for work that shows nothing until it ends


def paced(results: Iterable[T], first: float | None = None) -> Iterator[tuple[T, bool]]:
    """Of many partial results, one per time slice and then the last; with each, whether it is the last.

    Slices count processor time, so a busy machine shows the same frames later, not emptier ones. The
    thread may differ between slices. `first` is the length of the first slice, in seconds.
    """
    end = time.thread_time() + (first or SLICE_SECONDS)
    for result in results:
        if time.thread_time() > end:
            yield result, False
            end = time.thread_time() + SLICE_SECONDS
    yield result, True


def in_turns(streams: Mapping[str, Iterator[T]]) -> Iterator[tuple[str, T]]:
    """One result from each named stream in turn, until all have ended."""
    waiting = deque(streams.items())
    while waiting:
        name, stream = waiting.popleft()
        for result in itertools.islice(stream, 1):
            waiting.append((name, stream))
            yield name, result


def remembered(
    capacity: int, size: Callable[[Any], int] = lambda _: 1
) -> Callable[[Callable[P, Iterator[T]]], Callable[P, Iterator[T]]]:
    """Cache a generator's last result. A later call with the same arguments yields only that."""

    def decorate(function: Callable[P, Iterator[T]]) -> Callable[P, Iterator[T]]:
        finished: LRUCache[Hashable, T] = LRUCache(capacity, size)
        lock = threading.Lock()

        @functools.wraps(function)
        def recall(*args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
            key = (args, tuple(kwargs.items()))
            with lock:
                result = finished.get(key)
            if result is not None:
                yield result
                return
            for result in function(*args, **kwargs):
                yield result
            if result is not None:
                with lock:
                    finished[key] = result

        return recall

    return decorate
