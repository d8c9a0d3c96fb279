"""Run a call that cannot be sliced in another process, which is ended once nobody asks for its result."""

import pickle
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from cachetools import LRUCache

from .helper import Helper

T = TypeVar("T")

POLL_SECONDS = 0.2  # how soon a view should ask again
TIME_LIMIT = 180.0
ABANDONED_AFTER = 2.0

_workers = ThreadPoolExecutor(2, "ttmrf errands")
_lock = threading.Lock()
_running: dict[Hashable, Future[None]] = {}
_asked: dict[Hashable, float] = {}
_newest: dict[Hashable, bytes] = {}  # pickled
_results: LRUCache[Hashable, tuple[Any, int]] = LRUCache(400_000_000, lambda result: result[1])


class News(NamedTuple, Generic[T]):
    latest: T | None  # None until the first result
    finished: bool


def errand(key: Hashable, function: Callable[..., T], *arguments: object) -> T | None:
    """The result of `function(*arguments)` if it is there, else None; ask again soon, or the work stops.

    `key` stands for the call. The function must be importable. Its ValueError is raised here.
    """
    news = streamed(key, _once, function, *arguments)
    return news.latest if news.finished else None


def streamed(key: Hashable, function: Callable[..., Iterator[T]], *arguments: object) -> News[T]:
    """As `errand`, for a generator: its newest result. At the time limit, that one is its last."""
    with _lock:
        if key not in _results:
            _asked[key] = time.monotonic()
            if key not in _running:
                _running[key] = _workers.submit(_supervise, key, pickle.dumps((function, arguments)))
            reply = _newest.get(key)
        result, finished = _results.get(key, (None, 0))[0], key in _results
    if not finished and reply:
        result = pickle.loads(reply)
    if isinstance(result, ValueError):
        raise ValueError(*result.args)
    return News(result, finished)


def _once(function: Callable[..., T], *arguments: object) -> Iterator[T]:
    yield function(*arguments)


def _supervise(key: Hashable, call: bytes) -> None:
    reply = None
    try:
        reply = _run(key, call, wanted=lambda: time.monotonic() - _asked[key] < ABANDONED_AFTER)
    except OSError as error:
        reply = pickle.dumps(ValueError(f"a helper process could not be started: {error}"))
    finally:
        with _lock:
            if reply:
                _results[key] = pickle.loads(reply), min(len(reply) + 10_000, int(_results.maxsize))
            del _running[key], _asked[key]
            _newest.pop(key, None)


def _run(key: Hashable, call: bytes, wanted: Callable[[], bool]) -> bytes | None:
    if not wanted():
        return None
    helper, start = Helper.hire(), time.monotonic()
    listener = threading.Thread(target=helper.call, args=(call, partial(_newest.__setitem__, key)), daemon=True)
    listener.start()
    while listener.is_alive() and wanted() and time.monotonic() - start < TIME_LIMIT:
        listener.join(POLL_SECONDS)
    if listener.is_alive():
        helper.kill()
        listener.join()
        helper.release()
        return _newest.get(key, pickle.dumps(ValueError(f"this took over {TIME_LIMIT:.0f} s"))) if wanted() else None
    if not helper.release() or key not in _newest:
        return pickle.dumps(ValueError("the helper process failed, perhaps for lack of memory"))
    return _newest[key]
