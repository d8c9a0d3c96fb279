"""Exact sums over a grid by the transfer matrix, applied one site at a time.

The *front* is a dense table over the newest label in each column, the first column slowest. It
holds the sum of exp(−E) over all earlier sites.
"""

import math

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.grid import DenseGrid, dense_grid, grid_size
from ttmrf_core.mrf.model import summable_model

from .graph import log_add

MAX_FRONT = 2**24
MAX_WORK = 2**36  # sites × front entries × labels
_SAFE_RANGE = 600.0  # nats; a float64 underflows at 708


def transfer_work(model: Model) -> float:
    """The operations that `transfer_matrix` needs, or +inf if it refuses the model."""
    if model.grid_shape is None or np.ptp(model.label_counts):
        return math.inf
    labels, width = int(model.label_counts[0]), min(model.grid_shape)
    work = model.variable_count * labels ** max(width + 1, 3)
    return work if max(labels**width, width * labels**3) <= MAX_FRONT and work <= MAX_WORK else math.inf


def transfer_matrix(model: Model) -> float:
    """log Z of a grid whose shorter side gives a front of at most 2^24 entries; −inf if Z = 0."""
    job = "the transfer matrix"
    rows, columns, labels = grid_size(model, job)
    width = min(rows, columns)
    if transfer_work(model) == math.inf:
        raise ValueError(
            f"{job} on this {rows} × {columns} grid needs a table of {labels}^{max(width, 3)} entries at every site; "
            "the limits are 2^24 entries and 2^36 operations"
        )
    grid = dense_grid(summable_model(model, job), job).upright()
    in_logs = not _fits_in_floats(grid)
    fronts = _first_fronts(labels**width, in_logs)
    shifts = []
    rows_at_once = max(1, 2**20 // (width * labels**3))
    for first in range(0, len(grid.unary), rows_at_once):
        gates = _log_gates(DenseGrid(*(part[first : first + rows_at_once] for part in grid)))
        shifts.append(_absorb(fronts, gates, first * width, width, in_logs))
    front = fronts[model.variable_count % 2]
    rest = np.logaddexp.reduce(front) if in_logs else math.log(front.sum())
    return math.fsum([*np.concatenate(shifts).tolist(), rest])


def log_fronts(grid: DenseGrid) -> Floats:
    """The logarithm of the front after each site, up to a constant: (sites, labels^columns)."""
    rows, columns, labels = grid.unary.shape
    fronts = np.empty((rows * columns, labels**columns))
    both, gates = _first_fronts(labels**columns, True), _log_gates(grid)
    for site in range(rows * columns):
        _absorb(both, gates[site : site + 1], site, columns, True)
        fronts[site] = both[(site + 1) % 2]
    return fronts


def _first_fronts(size: int, in_logs: bool) -> Floats:
    """The front before the first site, and room for the next."""
    fronts = np.full((2, size), -np.inf if in_logs else 0.0)
    fronts[0, 0] = 0.0 if in_logs else 1.0
    return fronts


def _log_gates(grid: DenseGrid) -> Floats:
    """Minus the energy that each site adds, by [site, label to the left, label above, own label]."""
    labels = grid.unary.shape[2]
    energies = grid.unary[:, :, None, None] + grid.left[:, :, :, None] + grid.above[:, :, None]
    return np.ascontiguousarray(-energies).reshape(-1, labels, labels, labels)


def _fits_in_floats(grid: DenseGrid) -> bool:
    """Whether an entry that underflows can never matter: only the edges across the front could lift it."""
    if not all(np.isfinite(part).all() for part in grid):
        return False
    widest_edge = max(np.ptp(edges, axis=(2, 3)).max() for edges in (grid.left, grid.above))
    return bool((grid.unary.shape[1] + 5) * widest_edge + 2 * np.ptp(grid.unary, axis=2).max() < _SAFE_RANGE)


def _absorb(fronts: Floats, log_gates: Floats, first: int, columns: int, in_logs: bool) -> Floats:
    """Advance the front over the sites from `first` on; return the log of what was divided out at each.

    The front before site i is fronts[i % 2].
    """
    shifts: Floats = log_gates.max(axis=(1, 2, 3))
    _advance(fronts, log_gates, shifts, first, log_gates.shape[1] ** np.arange(columns)[::-1], in_logs)
    return shifts


@lean_kernel
def _advance(fronts: Floats, log_gates: Floats, shifts: Floats, first: int, runs: Ints, in_logs: bool) -> None:
    labels, size = log_gates.shape[1], fronts.shape[1]
    for site in range(len(log_gates)):
        old, new, column = fronts[(first + site) % 2], fronts[(first + site + 1) % 2], (first + site) % len(runs)
        run, lefts, largest = runs[column], labels if column else 1, -np.inf
        for value in old:
            largest = value if value > largest else largest
        shift = shifts[site] + (largest if in_logs else math.log(largest))
        shifts[site] = shift if shift > -np.inf else 0.0
        for entry in range(lefts * labels * labels):
            left, above, label = entry % lefts, entry // lefts % labels, entry // lefts // labels
            term, block = log_gates[site, left, above, label] - shifts[site], left * labels * run
            factor = math.exp(term)
            while block < size:
                source, target = np.uint64(block + above * run), np.uint64(block + label * run)
                if in_logs:
                    for i in range(np.uint64(run)):
                        new[target + i] = log_add(new[target + i] if above else -np.inf, old[source + i] + term)
                else:
                    for i in range(np.uint64(run)):
                        new[target + i] = (new[target + i] if above else 0.0) + old[source + i] * factor
                block += labels * labels * run
