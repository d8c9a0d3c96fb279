"""Vectors of 16 floats for kernels, so that 16 chains are solved in step.

These are LLVM's own vector types, which it lowers to whatever the processor has. Nothing here names
an instruction set. A vector has the precision of the array or number that it came from. Offsets
count elements of a contiguous array and are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 16
INDICES = ir.VectorType(ir.IntType(32), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element if element == types.float32 else types.float64
        self.lowered = ir.VectorType(ir.FloatType() if element == types.float32 else ir.DoubleType(), LANES)
        super().__init__(name=f"{self.element}x{LANES}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.lowered)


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


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane: single precision if it is a float32, and double otherwise."""
    vector = Vector(value)

    def emit(builder: Any, number: Any) -> Any:
        first = builder.insert_element(ir.Constant(vector.lowered, ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.Constant(INDICES, None))

    return operation(vector(vector.element), emit)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    vector = Vector(array.dtype)

    def emit(builder: Any, data: Any, at: Any) -> Any:
        return builder.load(_at(builder, data, at, vector.lowered), align=4)

    return operation(vector(array, types.int64), emit)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any, values: Any) -> None:
        builder.store(values, _at(builder, data, at, values.type), align=4)

    return operation(types.none(array, types.int64, Vector(array.dtype)), emit)


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """A hint that this element will be read soon. It may lie outside the array."""

    def emit(builder: Any, data: Any, at: Any) -> None:
        address, whole = builder.bitcast(builder.gep(data, [at]), ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, whole, whole, whole])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *map(whole, (0, 3, 1))]
        )

    return operation(types.none(array, types.int64), emit)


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
def subtract(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), ir.IRBuilder.fsub)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return operation(a(a, a), ir.IRBuilder.fmul)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), first, second)

    return operation(a(a, a), emit)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""

    def emit(builder: Any, first: Any, second: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), yes, no)

    return operation(a(a, a, a, a), emit)
