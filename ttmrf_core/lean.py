"""Compiled code that allocates nothing, and so counts no references. It runs and compiles sooner.

This matters where a large tuple of arrays goes from function to function. The helpers that it calls are lean too.
"""

# mypy: allow-subclassing-any

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from .jit import kernel

F = TypeVar("F", bound=Callable[..., Any])


class _ForLinking(JITCodeLibrary):
    """A helper's code, which only ever runs as part of a kernel.

    numba would optimise it and turn it into machine code, and again within each caller up the chain.
    Here callers get it as it is, and its own copy is marked as defined elsewhere, for which LLVM emits nothing.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for shared, own in zip(self._shared_module.functions, self._final_module.functions, strict=True):
            if not own.is_declaration:
                shared.linkage = "linkonce_odr" if own.linkage.name == "external" else own.linkage
                own.linkage = "available_externally"


class _HelperCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


HELPER_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": _HelperCompiler}


def lean_kernel(function: F) -> F:
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return cast("F", compiled)


def lean_helper(function: F) -> F:
    """It is optimised once, with the kernel that calls it. If that kernel does allocate, it must return no array."""
    return cast("F", register_jitable(**HELPER_OPTIONS)(function))


def inlined(function: F) -> F:
    """A lean helper that is copied into each caller, so that a call costs nothing and constant arguments fold."""
    return cast("F", register_jitable(forceinline=True, **HELPER_OPTIONS)(function))
