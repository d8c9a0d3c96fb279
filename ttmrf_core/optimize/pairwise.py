"""A pairwise model as a graph: what the methods of minimisation read when a model is no plain grid."""

from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import checked_model

MAX_ENERGY = 1e100


class Pairwise(NamedTuple):
    """No two edges join the same variables. Every array is int64 or float64, and writeable.

    Edge e costs weights[e] · tables[table_starts[e] + p · (labels of second[e]) + q] when first[e] has
    label p and second[e] has label q. A table that holds +inf has a positive weight.
    """

    starts: Ints  # (variables + 1,) the costs of variable a are unary[starts[a]:starts[a + 1]]
    unary: Floats
    first: Ints  # (edges,)
    second: Ints
    table_starts: Ints
    tables: Floats
    weights: Floats


def pairwise(model: Model, job: str) -> Pairwise:
    """The model with repeated factors summed; if it has a higher-order factor, the error names `job`."""
    counts, orders = checked_model(model, job).label_counts.astype(np.int64), np.diff(model.scope_starts)
    if (orders > 2).any():
        factor = int((orders > 2).argmax())
        raise ValueError(
            f"{job} needs a pairwise model, but factor {factor} is of higher order: it joins {orders[factor]} variables"
        )
    for values in (model.tables, model.weights):
        if np.abs(values).max(initial=0, where=values < np.inf) >= MAX_ENERGY:
            raise ValueError(f"{job} needs energies below {MAX_ENERGY:g} in size; +inf forbids a combination")
    starts = np.concatenate([[0], np.cumsum(counts)])
    singles, pairs = np.flatnonzero(orders == 1), np.flatnonzero(orders == 2)
    owners = model.scopes[model.scope_starts[singles]]
    costs = model.tables[spans(model.table_starts[singles], counts[owners])]
    costs *= np.repeat(model.weights[singles], counts[owners])
    unary = np.bincount(spans(starts[owners], counts[owners]), costs, starts[-1]).astype(float, copy=False)

    first, second = (model.scopes[model.scope_starts[pairs] + axis].astype(np.int64) for axis in (0, 1))
    _, users, table_of = np.unique(model.table_starts[pairs], return_index=True, return_inverse=True)
    sizes = (counts[first] * counts[second])[users]
    tables = model.tables[spans(model.table_starts[pairs[users]], sizes)]
    table_starts = (np.cumsum(sizes) - sizes)[table_of]
    return _merged(Pairwise(starts, unary, first, second, table_starts, tables, model.weights[pairs]))


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The indices of all the ranges [start, start + size), one range after another."""
    indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes).astype(np.int64, copy=False)
    indices += np.arange(len(indices))
    return indices


def _merged(graph: Pairwise) -> Pairwise:
    """Give each set of parallel edges one edge, with a table of its own that holds their sum."""
    counts = np.diff(graph.starts)
    ends = np.minimum(graph.first, graph.second) * len(counts) + np.maximum(graph.first, graph.second)
    _, kept, group, repeats = np.unique(ends, return_index=True, return_inverse=True, return_counts=True)
    if len(kept) == len(ends):
        return graph
    sums: dict[int, Floats] = {}
    for edge in np.flatnonzero(repeats[group] > 1):
        shape, keeper = (counts[graph.first[edge]], counts[graph.second[edge]]), int(kept[group[edge]])
        table = graph.weights[edge] * graph.tables[graph.table_starts[edge] :][: shape[0] * shape[1]].reshape(shape)
        sums[keeper] = sums.get(keeper, 0.0) + (table if graph.first[edge] == graph.first[keeper] else table.T)
    sizes = np.array([table.size for table in sums.values()])
    graph.table_starts[list(sums)], graph.weights[list(sums)] = len(graph.tables) + np.cumsum(sizes) - sizes, 1.0
    tables, kept = np.concatenate([graph.tables, *(table.ravel() for table in sums.values())]), np.sort(kept)
    return Pairwise(
        graph.starts, graph.unary, graph.first[kept], graph.second[kept], graph.table_starts[kept], tables,
        graph.weights[kept],
    )  # fmt: skip
