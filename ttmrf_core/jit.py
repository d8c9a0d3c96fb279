"""How kernels are compiled and cached, and what is being compiled right now."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import config, event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_compiling: list[str] = []


def kernel(function: F) -> F:
    """Compile `function` on first use, release the GIL while it runs, and cache it on disk.

    numba checks only a function's own file before it reuses machine code, so it would miss an edit
    to a callee. Each package therefore caches in a folder named after all of its source. A kernel
    must not call compiled code from another package.
    """
    settings: Any = config
    chosen = settings.CACHE_DIR
    root = Path(chosen or platformdirs.user_cache_dir("ttmrf", appauthor=False))
    settings.CACHE_DIR = str(root / _fingerprint(Path(inspect.getfile(function)).parent))
    try:
        return cast("F", numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder is writable: compile in every process.
        return cast("F", numba.njit(nogil=True, **_OPTIONS)(function))
    finally:
        settings.CACHE_DIR = chosen


def helper(function: F) -> F:
    """Let kernels call `function`. Called from Python, it stays plain Python."""
    return cast("F", register_jitable(**_OPTIONS)(function))


def compiling() -> str | None:
    """The name of the function that numba is compiling, in any thread, or None."""
    return next(iter(_compiling), None)


@cache
def _fingerprint(package: Path) -> str:
    compilers = [Path(__file__), Path(__file__).with_name("lean.py")]
    sources = b"".join(path.read_bytes() for path in [*compilers, *sorted(package.glob("*.py"))])
    return f"{package.name}-{hashlib.sha256(sources).hexdigest()[:12]}"


class _Watcher(event.Listener):
    """numba compiles under one lock, so its events nest like a stack."""

    def on_start(self, event: Any) -> None:
        _compiling.append(event.data["dispatcher"].py_func.__name__.strip("_"))

    def on_end(self, event: Any) -> None:
        _compiling.pop()


event.register("numba:compile", _Watcher())
