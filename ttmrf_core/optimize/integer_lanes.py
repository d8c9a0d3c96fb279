"""Vectors of 16 whole numbers of 32 bits: as quick as single precision, and with no rounding error.

Like those of `lanes`, they name no instruction set. Neither offsets nor overflow are checked.
"""

# mypy: allow-subclassing-any, allow-untyped-decorators

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from .lanes import INDICES, LANES, emit_prefetch, emit_spread, operation


class Wholes(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"int32x{LANES}")


@register_model(Wholes)
class _WholesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Wholes) -> None:
        super().__init__(manager, kind, INDICES)


_VECTOR = Wholes()


def _pointer(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [builder.mul(index, index.type(LANES))]), INDICES.as_pointer())


def _select(builder: Any, first: Any, second: Any, yes: Any, no: Any) -> Any:
    return builder.select(builder.icmp_signed("<", first, second), yes, no)


@intrinsic
def fill(_: Any, value: Any) -> Any:
    return operation(_VECTOR(types.int32), emit_spread)


@intrinsic
def get(_: Any, array: Any, index: Any) -> Any:
    """The vector of that index in a contiguous int32 array whose last axis is the lanes."""
    return operation(_VECTOR(array, types.int64), lambda b, data, at: b.load(_pointer(b, data, at), align=4))


@intrinsic
def put(_: Any, array: Any, index: Any, vector: Any) -> Any:
    signature = types.none(array, types.int64, _VECTOR)
    return operation(signature, lambda b, data, at, values: b.store(values, _pointer(b, data, at), align=4))


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for a vector that is wanted soon. It is only a hint, so the index may lie outside the array."""
    return operation(types.none(array, types.int64), lambda b, data, at: emit_prefetch(b, _pointer(b, data, at)))


@intrinsic
def plus(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), ir.IRBuilder.add)


@intrinsic
def minus(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), ir.IRBuilder.sub)


@intrinsic
def shift_down(_: Any, a: Any, bits: Any) -> Any:
    """a / 2^bits, rounded down."""
    return operation(a(a, a), ir.IRBuilder.ashr)


@intrinsic
def least(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), lambda builder, first, second: _select(builder, first, second, first, second))


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return operation(a(a, a, a, a), _select)


@intrinsic
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes, in 64 bits."""

    def emit(builder: Any, values: Any) -> Any:
        wide = builder.sext(values, ir.VectorType(ir.IntType(64), LANES))
        for step in (8, 4, 2, 1):
            turned = ir.Constant(INDICES, [(lane + step) % LANES for lane in range(LANES)])
            wide = builder.add(wide, builder.shuffle_vector(wide, wide, turned))
        return builder.extract_element(wide, ir.IntType(32)(0))

    return operation(types.int64(a), emit)


def _moved(vector: Any, order: list[int]) -> Any:
    zeros, places = ir.Constant(INDICES, None), ir.Constant(INDICES, order)
    return operation(vector(vector), lambda builder, values: builder.shuffle_vector(values, zeros, places))


@intrinsic
def to_next_lane(_: Any, a: Any) -> Any:
    """Each value moves up one lane, and 0 enters the first."""
    return _moved(a, [LANES, *range(LANES - 1)])


@intrinsic
def to_previous_lane(_: Any, a: Any) -> Any:
    return _moved(a, list(range(1, LANES + 1)))
