"""For kernels that hand a large tuple of arrays from function to function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ttmrf_core.jit import kernel

F = TypeVar("F", bound=Callable[..., Any])


def lean_kernel(function: F) -> F:
    """A kernel that allocates nothing, and so counts no references. Counting would take a third of the time."""
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return cast("F", compiled)
