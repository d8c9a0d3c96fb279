"""Other ways to do each job: quimb, or the vectorised numpy that one would write without this package."""

import numpy as np
import quimb.tensor as qtn

from ttmrf_core import mrf
from ttmrf_core.arrays import Floats
from ttmrf_core.mrf.grid import WeightedGrid, dense_grid


def quimb_network(model: mrf.Model) -> "qtn.TensorNetwork2D":
    """One tensor per site, with each edge's factor split evenly by an SVD."""
    grid = dense_grid(model, "quimb")
    rows, columns, _ = grid.unary.shape
    halves: dict[tuple[int, int], list[tuple[str, Floats]]] = {site: [] for site in np.ndindex(rows, columns)}
    for y, x in np.ndindex(rows, columns):
        for earlier, tables in (((y, x - 1), grid.left), ((y - 1, x), grid.above)):
            if earlier in halves:
                u, values, vt = np.linalg.svd(np.exp(-tables[y, x]))
                halves[earlier].append((f"{earlier}{y, x}", u * np.sqrt(values)))
                halves[y, x].append((f"{earlier}{y, x}", vt.T * np.sqrt(values)))
    tensors = []
    for (y, x), edges in halves.items():
        operands = [part for axis, (_, half) in enumerate(edges, 1) for part in (half, [0, axis])]
        data = np.einsum(np.exp(-grid.unary[y, x]), [0], *operands, range(1, len(edges) + 1))
        tensors.append(qtn.Tensor(data, [name for name, _ in edges], [f"I{y},{x}", f"X{y}", f"Y{x}"]))
    tags = {"site_tag_id": "I{},{}", "x_tag_id": "X{}", "y_tag_id": "Y{}"}
    return qtn.TensorNetwork(tensors).view_as(qtn.TensorNetwork2D, Lx=rows, Ly=columns, **tags)


def quimb_log_z(network: "qtn.TensorNetwork2D") -> float:
    mantissa, exponent = network.contract_boundary(max_bond=16, cutoff=1e-10, strip_exponent=True)
    return float(np.log(mantissa) + exponent * np.log(10))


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
