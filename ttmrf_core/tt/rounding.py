"""The two sweeps that round a train (Oseledets 2011, algorithm 2), in place on its cores, which lie end to end."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper, kernel

from .lapack import blas_product, thin_lq, thin_svd
from .splitting import truncation


class Flat(NamedTuple):
    """A core keeps its start while its bonds shrink."""

    numbers: Floats
    starts: Ints
    sizes: Ints
    bonds: Ints  # with the outer two

    @classmethod
    def of(cls, cores: Sequence[Floats]) -> Self:
        bonds, sizes, _ = zip(*(core.shape for core in cores), strict=True)
        starts = list(accumulate((core.size for core in cores), initial=0))
        return cls(np.concatenate(cores, axis=None, dtype=float), *map(np.array, (starts, sizes, (*bonds, 1))))

    def cores(self) -> tuple[Floats, ...]:
        bonds = self.bonds.tolist()
        return tuple(
            self.numbers[start : start + left * size * right].reshape(left, size, right).copy()
            for start, left, size, right in zip(
                self.starts.tolist(), bonds, self.sizes.tolist(), bonds[1:], strict=False
            )
        )


@kernel
def orthogonalise(numbers: Floats, starts: Ints, sizes: Ints, bonds: Ints) -> float:
    """From the last core to the first, give each orthonormal rows. Returns the log of the norm that is divided out."""
    log_norm = 0.0
    for i in range(len(sizes) - 1, -1, -1):
        height, width = bonds[i], sizes[i] * bonds[i + 1]
        rank, peak = height if height < width else width, 0.0
        carry = np.zeros(height * rank)
        thin_lq(numbers[starts[i] :], carry, height, width)
        for entry in carry:
            peak = peak if abs(entry) <= peak else abs(entry)
        for k in range(len(carry) if peak else 0):
            carry[k] /= peak
        log_norm, bonds[i] = log_norm + math.log(peak), rank
        before = numbers[starts[i - 1 if i else 0] :]  # The first core takes its own sign back.
        _multiply(before, before, carry, bonds[i - 1] * sizes[i - 1] if i else width, height, rank)
    return log_norm


@kernel
def truncate(
    numbers: Floats,
    starts: Ints,
    sizes: Ints,
    bonds: Ints,
    tolerance: float,
    max_rank: int,
    spectra: Floats,
    ends: Ints,
) -> float:
    """Cut each bond of an orthogonal train by an SVD, from the first on. Returns the norm of all that is dropped.

    The singular values of bond i go to spectra[ends[i]:ends[i + 1]].
    """
    dropped = 0.0
    for i in range(len(sizes) - 1):
        core, following, height, width = (
            numbers[starts[i] :],
            numbers[starts[i + 1] :],
            bonds[i] * sizes[i],
            bonds[i + 1],
        )
        side = height if height < width else width
        ends[i + 1] = ends[i] + side
        u, values, carry = np.zeros(height * side), spectra[ends[i] : ends[i + 1]], np.zeros(side * width)
        thin_svd(core, u, values, carry, height, width)
        rank, _, lost = truncation(values, tolerance, max_rank)
        for k in range(height * rank):
            core[k] = u[k // rank * side + k % rank]
        for k in range(rank * width):
            carry[k] *= values[k // width]
        _multiply(following, carry, following, rank, width, sizes[i + 1] * bonds[i + 2])
        dropped, bonds[i + 1] = dropped + lost * lost, rank
    return math.sqrt(dropped)


@helper
def _multiply(target: Floats, left: Floats, right: Floats, height: int, bond: int, width: int) -> None:
    """`target` may be one of the factors."""
    product = np.zeros(height * width)
    blas_product(product, left, right, height, bond, width)
    for k in range(len(product)):
        target[k] = product[k]
