"""Products and splits of a train's cores, each of which is [left bond, label, right bond]."""

import math
from collections.abc import Sequence

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel

from .lapack import condition_bound, svd
from .splitting import truncation


@kernel
def slice_product(numbers: Floats, shapes: Ints, labels: Ints) -> tuple[float, float]:
    """The sign and the log of the size of G_1[x_1] ⋯ G_n[x_n], for cores end to end, with `shapes` by axis."""
    vector, log_size, start = np.ones(1), 0.0, 0
    for i in range(len(labels)):
        size, width = shapes[1, i], shapes[2, i]
        following, peak = np.zeros(width), 0.0
        for a in range(len(vector)):
            row = np.uint64(start + (a * size + labels[i]) * width)
            for b in range(np.uint64(width)):
                following[b] += vector[a] * numbers[row + b]
        for b in range(width):
            peak = abs(following[b]) if abs(following[b]) > peak else peak
        for b in range(width if peak else 0):
            following[b] /= peak
        vector, log_size, start = following, log_size + math.log(peak), start + len(vector) * size * width
    return vector[0], log_size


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


def kron_cores(a: Floats, b: Floats) -> Floats:
    """The Kronecker product of two cores, or of two stacks of them, at each label.

    Spread out first, the factors multiply in long runs.
    """
    *stack, height, size, width = a.shape
    left = a.repeat(b.shape[-1], axis=-1).reshape(*stack, height, 1, -1)
    right = b[..., None, :].repeat(width, axis=-2).reshape(*stack, 1, b.shape[-3], -1)
    return (left * right).reshape(*stack, height * b.shape[-3], size, -1)
