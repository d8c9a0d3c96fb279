"""The vectorised numpy that one would write for each job without this package."""

import numpy as np

from ttmrf_core import mrf
from ttmrf_core.arrays import Floats
from ttmrf_core.mrf.grid import WeightedGrid


def numpy_ranks(model: mrf.Model, tolerance: float) -> int:
    """The largest rank of exp(−E), by SVDs of the dense table."""
    n = model.variable_count
    energies = np.zeros([2] * n)
    for scope, table in model.factors():
        energies += table.reshape([2 if variable in scope else 1 for variable in range(n)])
    table = np.exp(-energies).ravel()
    spectra = (np.linalg.svd(table.reshape(2**cut, -1), compute_uv=False) for cut in range(1, n))
    return max(int((np.cumsum(s[::-1] ** 2) > tolerance**2 / (n - 1) * (table @ table)).sum()) for s in spectra)


def numpy_chains(unary: Floats, weights: Floats, table: Floats) -> tuple[float, np.ndarray]:
    """All chains of one direction together, for a table min(|i − j|, 2)."""
    fronts = unary.transpose(1, 2, 0).copy()
    for t in range(1, len(fronts)):
        old, weight = fronts[t - 1], weights[:, t]
        message = np.minimum(old, old.min(axis=0) + 2 * weight)
        np.minimum(message[1:], old[:-1] + weight, out=message[1:])
        np.minimum(message[:-1], old[1:] + weight, out=message[:-1])
        fronts[t] += message
    labels = [fronts[-1].argmin(axis=0)]
    for t in range(len(fronts) - 1, 0, -1):
        labels.append((fronts[t - 1] + weights[:, t] * table[:, labels[-1]]).argmin(axis=0))
    return float(fronts[-1].min(axis=0).sum()), np.array(labels[::-1]).T


def numpy_ascent(grid: WeightedGrid, step: float, calls: int) -> float:
    """Ascent with a constant step."""
    multipliers, best, (y, x) = np.zeros_like(grid.unary), -np.inf, np.indices(grid.left.shape)
    for _ in range(calls):
        in_rows, row_labels = numpy_chains(grid.unary / 2 + multipliers, grid.left, grid.table)
        in_columns, column_labels = numpy_chains(
            (grid.unary / 2 - multipliers).swapaxes(0, 1), grid.above.T, grid.table
        )
        best = max(best, in_rows + in_columns)
        multipliers[y, x, row_labels] += step
        multipliers[y, x, column_labels.T] -= step
    return best


def numpy_amp(matrix: Floats, signal: Floats, y: Floats, rho: float, iterations: int) -> float:
    """AMP on a stored Gaussian matrix; the last error in dB."""
    (m, n), x, z, slope = matrix.shape, np.zeros_like(signal), np.zeros_like(y), 0.0
    for _ in range(iterations):
        z = y - matrix @ x + slope * n / m * z
        r, v = x + z @ matrix, z @ z / m
        gamma = 1 / (1 + rho * v)
        active = 1 / (1 + (1 - rho) / rho * np.sqrt(1 + 1 / (rho * v)) * np.exp(-gamma * r**2 / (2 * v)))
        x, slope = gamma * active * r, float(np.mean(gamma * active * (1 + gamma * r**2 / v * (1 - active))))
    return float(10 * np.log10(np.mean((x - signal) ** 2)))
