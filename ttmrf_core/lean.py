"""Compiled code that allocates nothing, and so counts no references. It runs and compiles sooner.

This matters where a large tuple of arrays goes from function to function. The helpers that it calls are lean too.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

from .jit import kernel

F = TypeVar("F", bound=Callable[..., Any])


def lean_kernel(function: F) -> F:
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return cast("F", compiled)


def lean_helper(function: F) -> F:
    """For a kernel that does allocate. It must return no array."""
    return cast("F", register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function))
