"""Short ways to LAPACK: on a small matrix numpy's wrappers outlast the work, and numba's are slow to compile."""

import math
from functools import lru_cache

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address
from scipy.linalg import lapack

from ttmrf_core.arrays import Floats
from ttmrf_core.jit import helper

_SMALL = 2**12  # entries; BLAS starts no threads for so few
_THIN = ord("S")

# By name, since a kernel that held the address itself could not be cached.
add_symbol("ttmrf_dgesdd", get_cython_function_address("scipy.linalg.cython_lapack", "dgesdd"))
_dgesdd = types.ExternalFunction("ttmrf_dgesdd", types.void(*[types.uintp] * 14))


def qr(matrix: Floats) -> tuple[Floats, Floats]:
    if matrix.size > _SMALL:
        return np.linalg.qr(matrix)
    packed, reflections, _, _ = lapack.dgeqrf(matrix)
    rank = len(reflections)
    return lapack.dorgqr(packed[:, :rank], reflections)[0], packed[:rank] * _upper(rank, matrix.shape[1])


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


@lru_cache(256)
def _upper(rows: int, columns: int) -> Floats:
    return np.tri(columns, rows).T
