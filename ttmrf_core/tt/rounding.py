"""The two sweeps that round a train (Oseledets 2011, algorithm 2), in place on the parts of a `Flat`."""

import math

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel

from .flat import divide_by_peak
from .lapack import blas_product, thin_lq
from .splitting import transpose, truncated_svd


@kernel
def orthogonalise(numbers: Floats, starts: Ints, sizes: Ints, bonds: Ints) -> float:
    """From the last core to the first, give each orthonormal rows. Returns the log of the norm that is divided out."""
    log_norm = 0.0
    for i in range(len(sizes) - 1, -1, -1):
        height, width = bonds[i], sizes[i] * bonds[i + 1]
        rank = height if height < width else width
        carry = np.zeros(height * rank)
        thin_lq(numbers[starts[i] :], carry, height, width)
        log_norm, bonds[i] = log_norm + divide_by_peak(carry), rank
        before = numbers[starts[i - 1 if i else 0] :]  # The first core takes its own sign back.
        blas_product(before, before, carry, bonds[i - 1] * sizes[i - 1] if i else width, height, rank)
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
        core, following = numbers[starts[i] :], numbers[starts[i + 1] :]
        height, width = bonds[i] * sizes[i], bonds[i + 1]
        side = height if height < width else width
        ends[i + 1] = ends[i] + side
        basis, values, carry = np.zeros(height * side), spectra[ends[i] : ends[i + 1]], np.zeros(side * width)
        rank, _, lost = truncated_svd(core, basis, carry, values, height, width, tolerance, max_rank)
        transpose(core, basis, rank, height)
        blas_product(following, carry, following, rank, width, sizes[i + 1] * bonds[i + 2])
        dropped, bonds[i + 1] = dropped + lost * lost, rank
    return math.sqrt(dropped)
