"""Two ways to cut a matrix's rank, each of which knows the norm of what it drops."""

import math

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.jit import helper
from ttmrf_core.lean import lean_helper

from .gates import ROUND_OFF
from .lapack import thin_svd

_NOISE = 16 * ROUND_OFF  # Below this share of the norm, a remainder has no direction of its own.


@lean_helper
def truncation(singular_values: Floats | list[float], tolerance: float, max_rank: int) -> tuple[int, float, float]:
    """The least rank that drops a share of at most `tolerance`; the norm that it keeps, and that it drops."""
    total = 0.0
    for value in singular_values:
        total += value * value
    rank, dropped = len(singular_values), 0.0
    while rank > 1:
        more = dropped + singular_values[rank - 1] * singular_values[rank - 1]
        if rank <= max_rank and more > tolerance * tolerance * total:
            break
        rank, dropped = rank - 1, more
    return rank, math.sqrt(total - dropped), math.sqrt(dropped)


@helper
def truncated_svd(
    matrix: Floats, basis: Floats, weights: Floats, values: Floats,
    height: int, width: int, tolerance: float, max_rank: int,
) -> tuple[int, float, float]:  # fmt: skip
    """As `pivoted_qr`, with the least rank that there is. It runs only within a kernel.

    `matrix` is spoilt, and `values` gets all its singular values.
    """
    side = len(values)
    u = np.zeros(height * side)
    thin_svd(matrix, u, values, weights, height, width)
    rank, kept, dropped = truncation(values, tolerance, max_rank)
    transpose(basis, u, height, side)
    for k in range(rank):
        for j in range(np.uint64(width)):
            weights[np.uint64(k * width) + j] *= values[k]
    return rank, kept, dropped


@lean_helper
def pivoted_qr(
    matrix: Floats, basis: Floats, weights: Floats, height: int, width: int, tolerance: float, max_rank: int
) -> tuple[int, float, float]:
    """As `truncation`, by Gram-Schmidt on the longest column that is left. LAPACK's QR cannot stop early.

    All arrays are flat. matrix[i, j] = Σ_k basis[k, i] · weights[k, j] + the remainder, which is left in `matrix`.
    The rows of `basis` are orthonormal. It and `weights` must be zero at first, and `weights` needs a row to spare.
    The rank is a little above the SVD's, and is found several times sooner.
    """
    rank, kept, allowed, n = 0 * height, 0.0, 0.0, np.uint64(width)  # A literal 0 would compile a helper twice.
    while True:
        spare, longest, left = np.uint64(rank * width), 0, 0.0
        for i in range(height):
            row = np.uint64(i * width)
            for j in range(n):
                weights[spare + j] += matrix[row + j] * matrix[row + j]
        most = 0.0
        for j in range(width):
            square, weights[rank * width + j] = weights[rank * width + j], 0.0
            left += square
            if square > most:
                longest, most = j, square
        if rank == 0:
            allowed = left * (tolerance * tolerance if tolerance > _NOISE else _NOISE * _NOISE) + 1e-280
        if left <= allowed or rank >= max_rank or rank >= height or rank >= width:
            if rank == 0:
                basis[0], rank = 1.0, 1
            return rank, math.sqrt(kept), math.sqrt(left)
        for i in range(height):
            basis[rank * height + i] = matrix[i * width + longest]
        if not _orthonormalise(basis, rank, height, most):
            return rank, math.sqrt(kept), math.sqrt(left)
        for i in range(height):
            row, entry = np.uint64(i * width), basis[rank * height + i]
            for j in range(n):
                weights[spare + j] += entry * matrix[row + j]
        for i in range(height):
            row, entry = np.uint64(i * width), basis[rank * height + i]
            for j in range(n):
                matrix[row + j] -= entry * weights[spare + j]
        for j in range(n):
            kept += weights[spare + j] * weights[spare + j]
        rank += 1


@lean_helper
def _orthonormalise(basis: Floats, rank: int, height: int, square: float) -> bool:
    """Clear row `rank` of the earlier rows, and again for as long as that shortens it by much.

    False if next to nothing is left, since the row was then only round-off along the earlier ones.
    """
    new, n, before, least = np.uint64(rank * height), np.uint64(height), math.inf, square * 1e-6
    while square < before / 2:
        for k in range(rank):
            old, overlap = np.uint64(k * height), 0.0
            for i in range(n):
                overlap += basis[old + i] * basis[new + i]
            for i in range(n):
                basis[new + i] -= overlap * basis[old + i]
        before, square = square, 0.0
        for i in range(n):
            square += basis[new + i] * basis[new + i]
        if square <= least:
            return False
    scale = 1 / math.sqrt(square)
    for i in range(n):
        basis[new + i] *= scale
    return True


@lean_helper
def transpose(turned: Floats, flat: Floats, height: int, width: int) -> None:
    i = 0
    while i < height:  # These compile sooner than ranges.
        j = 0
        while j < width:
            turned[np.uint64(j * height + i)] = flat[np.uint64(i * width + j)]
            j += 1
        i += 1


@lean_helper
def normalise(vector: Floats, least: float) -> float:
    """Divide `vector` by its norm, or by `least` if that is more, and return the divisor."""
    square = 0.0
    for k in range(len(vector)):
        square += vector[k] * vector[k]
    norm = math.sqrt(square) if square > least * least else least
    for k in range(len(vector)):
        vector[k] /= norm
    return norm
