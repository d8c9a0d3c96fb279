"""Labels that ride in the last bits of a float64, so that one minimum also finds its argument.

With b bits a tag moves a number by less than 2^b units in its last place. The number must be finite.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .lanes import INDICES, LANES, operation

_WORD = ir.IntType(64)
_WORDS = ir.VectorType(_WORD, LANES)


def _spread(builder: Any, word: Any) -> Any:
    first = builder.insert_element(ir.Constant(_WORDS, ir.Undefined), word, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(INDICES, None))


@intrinsic
def tagged(_: Any, vector: Any, label: Any, mask: Any) -> Any:
    """`vector` with `label` in the bits of `mask`."""

    def emit(builder: Any, values: Any, tag: Any, bits: Any) -> Any:
        kept = builder.and_(builder.bitcast(values, _WORDS), _spread(builder, builder.not_(bits)))
        return builder.bitcast(builder.or_(kept, _spread(builder, tag)), values.type)

    return operation(vector(vector, types.int64, types.int64), emit)


@intrinsic
def tagged_like(_: Any, vector: Any, source: Any, mask: Any) -> Any:
    """`vector` with the tags of `source`."""

    def emit(builder: Any, values: Any, other: Any, bits: Any) -> Any:
        words, tags = builder.bitcast(values, _WORDS), builder.bitcast(other, _WORDS)
        difference = builder.and_(builder.xor(words, tags), _spread(builder, builder.not_(bits)))
        return builder.bitcast(builder.xor(tags, difference), values.type)

    return operation(vector(vector, vector, types.int64), emit)


@intrinsic
def tag_at(_: Any, array: Any, offset: Any, mask: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any, bits: Any) -> Any:
        return builder.and_(builder.bitcast(builder.load(builder.gep(data, [at])), _WORD), bits)

    return operation(types.int64(array, types.int64, types.int64), emit)
