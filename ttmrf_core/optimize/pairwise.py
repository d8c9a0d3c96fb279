"""A pairwise model as a graph: what the methods of minimisation read when a model is no plain grid."""

from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.checks import WrongKindError
from ttmrf_core.lean import inlined, lean_kernel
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
    counts, orders = checked_model(model, job).label_counts, np.diff(model.scope_starts)
    if orders.max(initial=0) > 2:
        factor = int((orders > 2).argmax())
        but = f"factor {factor} is of higher order: it joins {orders[factor]} variables"
        raise WrongKindError(job, "pairwise", but)
    if max(largest(model.tables), largest(model.weights)) >= MAX_ENERGY:
        raise ValueError(f"{job} needs energies below {MAX_ENERGY:g} in size; +inf forbids a combination")
    starts, edges = np.zeros(len(counts) + 1, np.int64), np.count_nonzero(orders == 2)
    np.cumsum(counts, out=starts[1:])
    first, second, table_starts = np.empty((3, edges), np.int64)
    graph = Pairwise(starts, np.zeros(starts[-1]), first, second, table_starts, np.empty(0), np.empty(edges))
    factors = model.scope_starts, model.scopes, model.table_starts, model.tables, model.weights
    used = np.empty((2, edges), np.int64)
    count = _sort_factors(*factors, graph, np.zeros(len(model.tables), np.int64), used)
    return _merged(graph._replace(tables=model.tables[spans(*used[:, :count])]))


@lean_kernel
def _sort_factors(
    scope_starts: Ints, scopes: Ints, table_starts: Ints, tables: Floats, weights: Floats, graph: Pairwise,
    moved_ends: Ints, used: Ints,
) -> int:  # fmt: skip
    """Fill all of `graph` but its tables. List the start and size of each in `used`, and return their number."""
    starts, edge, count, end = graph.starts, 0, 0, 0
    for factor in range(len(weights)):
        scope, at = scope_starts[factor], table_starts[factor]
        a = scopes[np.uint64(scope)]
        size = label_count(graph, a)
        if scope_starts[factor + 1] - scope == 1:
            into = starts[np.uint64(a)]
            for label in range(size):
                graph.unary[np.uint64(into + label)] += weights[factor] * tables[np.uint64(at + label)]
            continue
        b = scopes[np.uint64(scope + 1)]
        size *= label_count(graph, b)
        if not moved_ends[np.uint64(at)]:
            used[0, count], used[1, count] = at, size
            count, end = count + 1, end + size
            moved_ends[at] = end
        graph.first[edge], graph.second[edge], graph.weights[edge] = a, b, weights[factor]
        graph.table_starts[edge] = moved_ends[np.uint64(at)] - size
        edge += 1
    return count


@inlined
def label_count(graph: Pairwise, variable: int) -> int:
    return graph.starts[np.uint64(variable + 1)] - graph.starts[np.uint64(variable)]  # type: ignore[no-any-return]


@inlined
def edge_cost(graph: Pairwise, edge: int, p: int, q: int) -> float:
    entry = graph.table_starts[edge] + p * label_count(graph, graph.second[edge]) + q
    return graph.weights[edge] * graph.tables[np.uint64(entry)]  # type: ignore[no-any-return]


def lowest_costs(graph: Pairwise) -> Floats:
    """The least cost of each variable, and then of each edge."""
    minima = np.empty(len(graph.starts) - 1 + len(graph.first))
    _fill_minima(graph, minima)
    return minima


@lean_kernel
def _fill_minima(graph: Pairwise, minima: Floats) -> None:
    variables, at, low, high = len(graph.starts) - 1, -1, 0.0, 0.0
    for a in range(variables):
        minima[a] = _extremes(graph.unary, graph.starts[a], label_count(graph, a))[0]
    for edge in range(len(graph.first)):
        if graph.table_starts[edge] != at:
            at = graph.table_starts[edge]
            size = label_count(graph, graph.first[edge]) * label_count(graph, graph.second[edge])
            low, high = _extremes(graph.tables, at, size)
        minima[variables + edge] = graph.weights[edge] * (high if graph.weights[edge] < 0 else low)


@inlined
def _extremes(values: Floats, start: int, size: int) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for i in range(size):
        value = values[np.uint64(start + i)]
        low, high = value if value < low else low, value if value > high else high
    return low, high


def largest(energies: Floats) -> float:
    """The greatest size of a finite one, or 0."""
    high = energies.max(initial=0)
    return float(max(-energies.min(initial=0), high if high < np.inf else energies[energies < np.inf].max(initial=0)))


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The indices of all the ranges [start, start + size), one range after another."""
    indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes).astype(np.int64, copy=False)
    indices += np.arange(len(indices))
    return indices


def _merged(graph: Pairwise) -> Pairwise:
    """Give each set of parallel edges one edge, with a table of its own that holds their sum."""
    counts = np.diff(graph.starts)
    if not _has_parallel_edges(
        graph.first, graph.second, np.zeros((2, len(counts)), np.int64), np.empty_like(graph.first)
    ):
        return graph
    ends = np.minimum(graph.first, graph.second) * len(counts) + np.maximum(graph.first, graph.second)
    _, kept, group, repeats = np.unique(ends, return_index=True, return_inverse=True, return_counts=True)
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


@lean_kernel
def _has_parallel_edges(first: Ints, second: Ints, marks: Ints, before: Ints) -> bool:
    """Chain the edges by their earlier variable, and look for a later one that comes twice in a chain."""
    newest, met_by = marks[0], marks[1]  # Both count from 1.
    for edge in range(len(first)):
        a = np.uint64(first[edge] if first[edge] < second[edge] else second[edge])
        before[edge], newest[a] = newest[a], edge + 1
    for variable in range(len(newest)):
        link = newest[variable]
        while link:
            at = np.uint64(link - 1)
            other, link = np.uint64(first[at] + second[at] - variable), before[at]
            if met_by[other] == variable + 1:
                return True
            met_by[other] = variable + 1
    return False
