"""QR and SVD as numpy gives them. On a small matrix its wrappers take longer than LAPACK, so they are left out."""

from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from ttmrf_core.arrays import Floats

_SMALL = 2**12  # entries; BLAS starts no threads for so few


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


@lru_cache(256)
def _upper(rows: int, columns: int) -> Floats:
    return np.tri(columns, rows).T
