"""Between a model's flat arrays and the image-shaped arrays that grid algorithms want.

In both layouts an edge is stored at its later pixel: `left[y, x]` joins (y, x − 1) to (y, x) and
`above[y, x]` joins (y − 1, x) to (y, x). Edges that would leave the grid are zero. A table's first
index is the label of the earlier pixel.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ttmrf_core.arrays import Floats, Ints

from .model import Model, checked_model, energy_table


class WeightedGrid(NamedTuple):
    """A grid whose edges share one table."""

    unary: Floats  # (rows, columns, labels)
    table: Floats  # (labels, labels)
    left: Floats  # (rows, columns) weights
    above: Floats

    def transposed(self) -> "WeightedGrid":
        return WeightedGrid(self.unary.swapaxes(0, 1), self.table, self.above.T, self.left.T)


class DenseGrid(NamedTuple):
    """A grid with a table for every edge."""

    unary: Floats  # (rows, columns, labels)
    left: Floats  # (rows, columns, labels, labels)
    above: Floats

    def upright(self) -> "DenseGrid":
        """The same model with at least as many rows as columns, so that a sweep's front is short."""
        if self.unary.shape[0] >= self.unary.shape[1]:
            return self
        return DenseGrid(self.unary.swapaxes(0, 1), self.above.swapaxes(0, 1), self.left.swapaxes(0, 1))

    def reversed(self) -> "DenseGrid":
        """The same model with its variables numbered from the last to the first."""
        left = np.roll(self.left[::-1, ::-1], 1, axis=1).swapaxes(2, 3)
        above = np.roll(self.above[::-1, ::-1], 1, axis=0).swapaxes(2, 3)
        return DenseGrid(self.unary[::-1, ::-1], left, above)


def grid_model(unary: ArrayLike, table: ArrayLike, horizontal: ArrayLike, vertical: ArrayLike) -> Model:
    """E(x) = Σ_p unary[p, x_p] + Σ_pq weight_pq · table[x_p, x_q] on the 4-connected grid.

    `unary` is rows × columns × labels. The weights `horizontal` are rows × (columns − 1), and
    `vertical` (rows − 1) × columns; either may be one number. p is left of or above q.
    """
    costs = energy_table("unary", unary)
    if costs.ndim != 3 or not costs.size:
        raise ValueError(f"unary must have shape (rows, columns, labels), not {costs.shape}")
    rows, columns, labels = costs.shape
    shared = energy_table("table", table, (labels, labels))
    weights = np.concatenate([
        _weights("horizontal", horizontal, (rows, columns - 1)),
        _weights("vertical", vertical, (rows - 1, columns)),
    ])  # fmt: skip
    if np.isinf(shared).any() and (weights <= 0).any():
        raise ValueError("a table that holds +inf needs positive weights")
    if float(np.abs(weights).max(initial=0)) * float(np.abs(shared).max(initial=0, where=shared < np.inf)) == np.inf:
        raise ValueError("a weight times an entry of the table is too large for a float; scale them down")
    count = rows * columns
    pixels = np.arange(count).reshape(rows, columns)
    earlier = np.concatenate([pixels[:, :-1].ravel(), pixels[:-1].ravel()])
    later = np.concatenate([pixels[:, 1:].ravel(), pixels[1:].ravel()])
    return Model(
        label_counts=np.full(count, labels),
        scope_starts=np.concatenate([np.arange(count), count + 2 * np.arange(len(weights) + 1)]),
        scopes=np.concatenate([pixels.ravel(), np.column_stack([earlier, later]).ravel()]),
        table_starts=np.concatenate([labels * np.arange(count), np.full(len(weights), costs.size)]),
        tables=np.concatenate([costs.ravel(), shared.ravel()]),
        weights=np.concatenate([np.ones(count), weights]),
        grid_shape=(rows, columns),
    )


def grid_size(model: Model, job: str) -> tuple[int, int, int]:
    """Rows, columns and labels; if the model is no such grid, the error says that `job` needs one."""
    checked_model(model, job)
    if model.grid_shape is None:
        raise ValueError(f"{job} needs a pairwise model on a 4-connected grid, numbered row by row")
    if np.ptp(model.label_counts):
        raise ValueError(f"{job} needs the same number of labels at every variable")
    return *model.grid_shape, int(model.label_counts[0])


def weighted_grid(model: Model, job: str) -> WeightedGrid:
    """The model as a grid whose edges share one table."""
    rows, columns, labels = grid_size(model, job)
    pairs, slots, backwards = _edges(model, columns)
    starts = np.unique(model.table_starts[pairs])
    if len(starts) > 1 or backwards.any():
        raise ValueError(f"{job} needs edges that share one table, as grid_model and stereo build them")
    table = model.tables[starts[0] :][: labels**2] if len(starts) else np.zeros(labels**2)
    weights = np.zeros(2 * rows * columns)
    np.add.at(weights, slots, model.weights[pairs])
    left, above = weights.reshape(2, rows, columns)
    return WeightedGrid(_unary(model).reshape(rows, columns, labels), table.reshape(labels, labels), left, above)


def dense_grid(model: Model, job: str) -> DenseGrid:
    """The model as a grid with a table for every edge. Repeated factors are summed."""
    rows, columns, labels = grid_size(model, job)
    pairs, slots, backwards = _edges(model, columns)
    tables = _weighted_tables(model, pairs, labels**2).reshape(-1, labels, labels)
    tables[backwards] = tables[backwards].swapaxes(1, 2)
    summed = _sum_rows(tables.reshape(-1, labels**2), slots, 2 * rows * columns)
    left, above = summed.reshape(2, rows, columns, labels, labels)
    return DenseGrid(_unary(model).reshape(rows, columns, labels), left, above)


def _weights(name: str, weights: ArrayLike, shape: tuple[int, int]) -> Floats:
    values = energy_table(name, weights, shape if np.ndim(weights) else None)
    if np.isinf(values).any():
        raise ValueError(f"{name} weights must be finite")
    return np.broadcast_to(values, shape).ravel()


def _edges(model: Model, columns: int) -> tuple[Ints, Ints, np.ndarray]:
    """The pairwise factors, their places in (left, above), and whether each lists the later pixel first."""
    pairs = np.flatnonzero(np.diff(model.scope_starts) == 2)
    first, second = (model.scopes[model.scope_starts[pairs] + axis] for axis in (0, 1))
    vertical = np.abs(first - second) == columns
    return pairs, vertical * model.variable_count + np.maximum(first, second), first > second


def _unary(model: Model) -> Floats:
    singles = np.flatnonzero(np.diff(model.scope_starts) == 1)
    tables = _weighted_tables(model, singles, int(model.label_counts[0]))
    return _sum_rows(tables, model.scopes[model.scope_starts[singles]], model.variable_count)


def _weighted_tables(model: Model, factors: Ints, size: int) -> Floats:
    if not len(factors):
        return np.empty((0, size))
    tables = sliding_window_view(model.tables, size)[model.table_starts[factors]]
    tables *= model.weights[factors, None]
    return tables


def _sum_rows(rows: Floats, targets: Ints, count: int) -> Floats:
    total = np.zeros((count, rows.shape[1]))
    if np.bincount(targets).max(initial=0) > 1:
        np.add.at(total, targets, rows)
    else:  # The usual case, for which ufunc.at is needlessly slow.
        total[targets] = rows
    return total
