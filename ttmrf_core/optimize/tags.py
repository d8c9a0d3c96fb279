"""Labels that ride in the last byte of a float64, so that one minimum also finds its argument.

A tag moves a number by less than TAGS units in its last place. The number must be finite.
"""

# mypy: allow-untyped-decorators

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .lanes import LANES, emit_spread, operation

TAGS = 256
_WORD = ir.IntType(64)
_WORDS = ir.VectorType(_WORD, LANES)


def _with_tags(builder: Any, values: Any, tags: Any) -> Any:
    kept = builder.and_(builder.bitcast(values, _WORDS), ir.Constant(_WORDS, [-TAGS] * LANES))
    return builder.bitcast(builder.or_(kept, tags), values.type)


@intrinsic
def tagged(_: Any, vector: Any, label: Any) -> Any:
    def emit(builder: Any, values: Any, tag: Any) -> Any:
        return _with_tags(builder, values, emit_spread(builder, tag))

    return operation(vector(vector, types.int64), emit)


@intrinsic
def tagged_like(_: Any, vector: Any, source: Any) -> Any:
    """`vector` with the tags of `source`."""

    def emit(builder: Any, values: Any, other: Any) -> Any:
        tags = builder.and_(builder.bitcast(other, _WORDS), ir.Constant(_WORDS, [TAGS - 1] * LANES))
        return _with_tags(builder, values, tags)

    return operation(vector(vector, vector), emit)


@intrinsic
def tag_at(_: Any, array: Any, offset: Any) -> Any:
    def emit(builder: Any, data: Any, at: Any) -> Any:
        return builder.and_(builder.bitcast(builder.load(builder.gep(data, [at])), _WORD), _WORD(TAGS - 1))

    return operation(types.int64(array, types.int64), emit)
