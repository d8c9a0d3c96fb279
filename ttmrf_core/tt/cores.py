"""Sums, products and splits of a train's cores, each of which is [left bond, label, right bond]."""

import math
from collections.abc import Sequence

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.checks import TooLargeError

from .lapack import condition_bound, svd
from .splitting import truncation

MAX_NUMBERS = 2**26


def require_room(numbers: float, what: str) -> None:
    if numbers > MAX_NUMBERS:
        raise TooLargeError(f"{what} needs about 10^{math.log10(numbers):.0f} numbers; the limit is {MAX_NUMBERS:,}")


def leading_part(matrix: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Orthonormal columns and their coefficients, by a truncated SVD.

    A wide matrix goes through its QR's triangle, and a large one stays whole if the SVD would drop nothing.
    """
    wide = matrix.shape[1] >= max(len(matrix), 256)
    small = np.transpose(np.linalg.qr(matrix.T, "r")) if wide else matrix
    if wide and len(matrix) >= 32 and condition_bound(small) * tolerance < 0.5:
        return np.eye(len(matrix)), matrix
    u, values, vt = svd(small)
    rank = truncation(values, tolerance, len(values))[0]
    return u[:, :rank], u[:, :rank].T @ matrix if wide else values[:rank, None] * vt[:rank]


def joined(cores: Sequence[Floats]) -> Floats:
    """One core for all of them. By halves, only the last product is large."""
    if len(cores) == 1:
        return cores[0]
    left, right = joined(cores[: len(cores) // 2]), joined(cores[len(cores) // 2 :])
    return (left.reshape(-1, len(right)) @ right.reshape(len(right), -1)).reshape(len(left), -1, right.shape[2])


def summed_cores(terms: Sequence[Sequence[Floats]]) -> tuple[Floats, ...]:
    """The cores of a sum of trains, from the trains' cores at each place. The inner ones lie along a diagonal."""
    if len(terms) == 1:
        return (np.sum(terms[0], axis=0),)
    bonds = [1, *(sum(map(len, parts)) for parts in terms[1:]), 1]
    shapes = [(left, parts[0].shape[1], right) for left, parts, right in zip(bonds, terms, bonds[1:], strict=False)]
    require_room(sum(map(math.prod, shapes)), "this sum")
    cores = list(map(np.zeros, shapes[1:-1]))
    for core, parts in zip(cores, terms[1:], strict=False):
        top = left = 0
        for part in parts:
            height, _, width = part.shape
            core[top : (top := top + height), :, left : (left := left + width)] = part
    return (np.concatenate(terms[0], axis=2), *cores, np.concatenate(terms[-1]))


def kron_cores(a: Floats, b: Floats) -> Floats:
    """The Kronecker product of two cores, or of two stacks of them, at each label.

    Spread out first, the factors multiply in long runs.
    """
    *stack, height, size, width = a.shape
    left = a.repeat(b.shape[-1], axis=-1).reshape(*stack, height, 1, -1)
    right = b[..., None, :].repeat(width, axis=-2).reshape(*stack, 1, b.shape[-3], -1)
    return (left * right).reshape(*stack, height * b.shape[-3], size, -1)
