"""Short ways to LAPACK: on a small matrix numpy's wrappers outlast the work, and numba's are slow to compile."""

import math
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address
from scipy.linalg import lapack

from ttmrf_core.arrays import Floats
from ttmrf_core.jit import helper

_SMALL = 2**12  # entries; BLAS starts no threads for so few
_THIN, _AS_IT_IS = ord("S"), ord("N")


def _routine(library: str, name: str, arguments: int) -> Any:
    """By name, since a kernel that held the address itself could not be cached."""
    add_symbol(f"ttmrf_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    return types.ExternalFunction(f"ttmrf_{name}", types.void(*[types.uintp] * arguments))


_dgesdd, _dgemm = _routine("lapack", "dgesdd", 14), _routine("blas", "dgemm", 13)
_dgeqrf, _dorgqr = _routine("lapack", "dgeqrf", 8), _routine("lapack", "dorgqr", 9)


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    if matrix.size <= _SMALL:
        v, values, ut, failure = lapack.dgesdd(matrix.T, full_matrices=False)
        if not failure:
            return ut.T, values, v.T
    return np.linalg.svd(matrix, full_matrices=False)


def condition_bound(lower: Floats) -> float:
    """‖L‖_F · ‖L⁻¹‖_F for a lower triangle: at least its norm over its least singular value. NaN if it is singular."""
    inverse, singular = lapack.dtrtri(lower, lower=True)
    return math.nan if singular else float(lapack.dlange("F", lower) * lapack.dlange("F", inverse))


@helper
def thin_svd(matrix: Floats, u: Floats, values: Floats, vt: Floats, height: int, width: int) -> None:
    """`svd` for kernels, on flat arrays. It spoils `matrix`, which LAPACK reads as its transpose."""
    side = len(values)
    room = height * width + 4 * side * side + 64 * (height + width)
    scratch = np.zeros(6 + 8 * side + room)
    integers, at = scratch.view(np.int64), scratch.ctypes.data  # LAPACK reads the low half of each integer.
    integers[0], integers[1], integers[2], integers[3], integers[4] = _THIN, width, height, side, room
    job, m, n, k, work_size, failure, indices = at, at + 8, at + 16, at + 24, at + 32, at + 40, at + 48
    _dgesdd(
        job, m, n, matrix.ctypes.data, m, values.ctypes.data, vt.ctypes.data, m, u.ctypes.data, k,
        indices + 64 * side, work_size, indices, failure,
    )  # fmt: skip
    if integers[5]:
        raise ValueError("an SVD did not converge")


@helper
def thin_lq(matrix: Floats, lower: Floats, height: int, width: int) -> None:
    """Split a flat matrix into `lower`, which must be zero at first, and orthonormal rows, which take its place."""
    side, room = len(lower) // height, 64 * height
    scratch = np.zeros(5 + side + room)
    integers, at, rows = scratch.view(np.int64), scratch.ctypes.data, matrix.ctypes.data
    integers[0], integers[1], integers[2], integers[3] = width, height, side, room
    m, n, k, work_size, failure, reflections, work = at, at + 8, at + 16, at + 24, at + 32, at + 40, at + 40 + 8 * side
    _dgeqrf(m, n, rows, m, reflections, work, work_size, failure)
    for i in range(height):
        for j in range(i + 1 if i < side else side):
            lower[i * side + j] = matrix[i * width + j]
    _dorgqr(m, k, k, rows, m, reflections, work, work_size, failure)
    if integers[4]:
        raise ValueError("a QR decomposition failed")


@helper
def blas_product(product: Floats, left: Floats, right: Floats, height: int, bond: int, width: int) -> None:
    """The product of two flat matrices, either of which it may overwrite."""
    scratch = np.zeros(6 + height * width)
    integers, at = scratch.view(np.int64), scratch.ctypes.data
    integers[0], integers[1], integers[2], integers[3], scratch[4] = _AS_IT_IS, width, height, bond, 1.0
    job, m, n, k, one, zero, result = at, at + 8, at + 16, at + 24, at + 32, at + 40, at + 48
    _dgemm(job, job, m, n, k, one, right.ctypes.data, m, left.ctypes.data, k, zero, result, m)
    for entry in range(height * width):
        product[entry] = scratch[6 + entry]
