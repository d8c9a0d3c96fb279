"""Vectors of 16 floats for kernels, so that 16 chains are solved in step.

These are LLVM's own vector types, which it lowers to whatever the processor has. Nothing here names
an instruction set. Offsets count elements of a contiguous array and are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 16
INDICES = ir.VectorType(ir.IntType(32), LANES)
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Float64x{LANES}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _Vector()


def aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A contiguous copy that starts on a 64-byte boundary, so that no vector straddles two cache lines."""
    room = np.empty(values.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """What numba wants of an intrinsic. `emit` gets the builder and the arguments, arrays as data pointers."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        result = emit(builder, *values)
        return context.get_dummy_value() if signature.return_type == types.none else result

    return signature, generate


def _at(builder: Any, data: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def emit_spread(builder: Any, number: Any) -> Any:
    """A number of any type in every lane."""
    empty = ir.Constant(ir.VectorType(number.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(INDICES, None))


def emit_prefetch(builder: Any, pointer: Any) -> None:
    address, flag = builder.bitcast(pointer, cgutils.voidptr_t), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, into the nearest cache, as data


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return operation(_VECTOR(types.float64), emit_spread)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any) -> Any:
        return builder.load(_at(builder, data, at, _FLOATS), align=8)

    return operation(_VECTOR(array, types.int64), emit)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any, values: Any) -> None:
        builder.store(values, _at(builder, data, at, _FLOATS), align=8)

    return operation(types.none(array, types.int64, _VECTOR), emit)


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """A hint that this element will be read soon. It may lie outside the array."""
    return operation(types.none(array, types.int64), lambda b, data, at: emit_prefetch(b, b.gep(data, [at])))


@intrinsic
def differences(_: Any, array: Any, one: Any, other: Any) -> Any:
    """A bit for each of the 16 bytes from offset `one` that differs from its like at `other`."""

    def emit(builder: Any, data: Any, *offsets: Any) -> Any:
        first, second = (builder.load(_at(builder, data, at, _BYTES), align=1) for at in offsets)
        bits = builder.bitcast(builder.icmp_unsigned("!=", first, second), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return operation(types.int64(array, types.int64, types.int64), emit)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return operation(types.int64(types.int64), lambda builder, value: builder.cttz(value, ir.IntType(1)(1)))


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), ir.IRBuilder.fadd)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), ir.IRBuilder.fmul)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), first, second)

    return operation(a(a, a), emit)
