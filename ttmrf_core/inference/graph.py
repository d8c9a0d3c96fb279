"""The factor graph that every method reads: log-potentials in flat arrays, with the unary factors summed.

An *edge* joins a factor to one variable of its scope, and is numbered by its place in `scopes`.
Every array is writable, contiguous and 64 bits wide, so a kernel compiles once for all models.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.checks import TooLargeError
from ttmrf_core.jit import helper
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import checked_model

MAX_ENTRIES = 2**26
MAX_WORK = 2**34
MAX_ENERGY = 1e100
NO_LABELLING = "every labelling is forbidden, so Z = 0 and there are no marginals"


class FactorGraph(NamedTuple):
    """log P(x) = Σ_i unary_i(x_i) + Σ_f table_f(x_f) − log Z."""

    counts: Ints  # (variables,) labels of each
    label_starts: Ints  # (variables + 1,) into `unary`
    unary: Floats
    scope_starts: Ints  # (factors + 1,) into `scopes`
    scopes: Ints  # (edges,) the variable of each edge
    owners: Ints  # (edges,) its factor
    table_starts: Ints  # (factors + 1,) into `tables`
    tables: Floats
    edge_starts: Ints  # (variables + 1,) into `edges`
    edges: Ints  # sorted by variable


def factor_graph(model: Model, job: str) -> FactorGraph:
    """The model with a table of its own for every factor of two or more variables."""
    unary = unary_potentials(model, job)
    orders = np.diff(model.scope_starts)
    joint = orders > 1
    counts = model.label_counts.astype(np.int64)
    scope_starts, scopes = starts(orders[joint]), model.scopes[np.repeat(joint, orders)].astype(np.int64)
    sizes = np.multiply.reduceat(counts[scopes], scope_starts[:-1])
    limit(job, "table entries", sizes.sum(), MAX_ENTRIES)
    return assemble(counts, unary, scope_starts, scopes, _potentials(model, joint, sizes))


def unary_potentials(model: Model, job: str) -> Floats:
    """Minus the sum of the unary energies, for every label of every variable."""
    limit(job, "labels in all", checked_model(model, job).label_counts.sum(dtype=float), MAX_ENTRIES)
    single = np.diff(model.scope_starts) == 1
    variables = model.scopes[model.scope_starts[:-1][single]]
    label_starts, sizes = starts(model.label_counts), model.label_counts[variables]
    limit(job, "table entries", sizes.sum(), 2 * MAX_ENTRIES)
    slots = ranges(label_starts[variables], sizes)
    return np.bincount(slots, _potentials(model, single, sizes), label_starts[-1]).astype(np.float64, copy=False)


def assemble(counts: Ints, unary: Floats, scope_starts: Ints, scopes: Ints, tables: Floats) -> FactorGraph:
    """Add the indices. Every scope holds at least one variable."""
    owners = np.repeat(np.arange(len(scope_starts) - 1), np.diff(scope_starts))
    table_starts = starts(np.multiply.reduceat(counts[scopes], scope_starts[:-1]))
    edge_starts, edges = starts(np.bincount(scopes, minlength=len(counts))), np.argsort(scopes, kind="stable")
    return FactorGraph(
        counts, starts(counts), unary, scope_starts, scopes, owners, table_starts, tables, edge_starts, edges
    )


def allowed_counts(counts: Ints, unary: Floats) -> Ints:
    """How many labels of each variable the unary factors allow."""
    return np.add.reduceat(unary > -np.inf, starts(counts)[:-1], dtype=np.int64)


def free_scopes(counts: Ints, scope_starts: Ints, scopes: Ints) -> tuple[Ints, Ints]:
    """The scopes without their one-state variables. A scope of nothing else keeps its first."""
    free = counts[scopes] > 1
    free[scope_starts[:-1][~np.logical_or.reduceat(free, scope_starts[:-1])]] = True
    return starts(free)[scope_starts], scopes[free]


def restricted(graph: FactorGraph) -> FactorGraph:
    """The graph without the labels that unary factors forbid. Each variable must keep one."""
    allowed, counts = graph.unary > -np.inf, allowed_counts(graph.counts, graph.unary)
    if allowed.all() and counts.min() > 1:
        return graph
    keep = np.ones(len(graph.tables), bool)
    steps = strides(graph)
    for edge in np.flatnonzero((counts < graph.counts)[graph.scopes]):
        factor, variable = graph.owners[edge], graph.scopes[edge]
        table = keep[graph.table_starts[factor] : graph.table_starts[factor + 1]]
        labels = allowed[graph.label_starts[variable] : graph.label_starts[variable + 1]]
        table.reshape(-1, len(labels), steps[edge])[:, ~labels] = False
    scopes = free_scopes(counts, graph.scope_starts, graph.scopes)
    return assemble(counts, graph.unary[allowed], *scopes, graph.tables[keep])


def strides(graph: FactorGraph) -> Ints:
    """For each edge, how far apart its variable's labels lie in the factor's table."""
    steps = np.ones(len(graph.scopes), np.int64)
    lasts, orders = graph.scope_starts[1:] - 1, np.diff(graph.scope_starts)
    for back in range(1, orders.max(initial=0)):
        edges = lasts[orders > back] - back
        steps[edges] = steps[edges + 1] * graph.counts[graph.scopes[edges + 1]]
    return steps


class Cells(NamedTuple):
    """One cell for each edge and each entry of its factor's table."""

    starts: Ints  # (edges + 1,)
    entries: Ints  # the cell's place in `tables`
    labels: Ints  # the label that the entry gives to the edge's variable


def cells(graph: FactorGraph, job: str) -> Cells:
    sizes = np.diff(graph.table_starts)[graph.owners]
    limit(job, "table entries, counted once for each variable of their factor", sizes.sum(), MAX_ENTRIES // 2)
    within = ranges(np.zeros_like(sizes), sizes)
    labels = within // np.repeat(strides(graph), sizes) % np.repeat(graph.counts[graph.scopes], sizes)
    return Cells(starts(sizes), within + np.repeat(graph.table_starts[graph.owners], sizes), labels)


def neighbours(variables: int, scope_starts: Ints, scopes: Ints) -> tuple[Ints, Ints]:
    """Where each variable's neighbours start, and those neighbours in rising order."""
    orders = np.diff(scope_starts)
    sizes = np.repeat(orders, orders)
    own, other = np.repeat(scopes, sizes), scopes[ranges(np.repeat(scope_starts[:-1], orders), sizes)]
    pairs = np.sort((own * variables + other)[own != other])
    own, other = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], variables)
    return starts(np.bincount(own, minlength=variables)), other


def banded_order(first: Ints, adjacent: Ints) -> Ints:
    """Reverse Cuthill-McKee on the result of `neighbours`: breadth first from the rim, so across a grid's diagonals."""
    matrix = csr_array((np.ones(len(adjacent), np.int8), adjacent, first), shape=(len(first) - 1,) * 2)
    return np.asarray(reverse_cuthill_mckee(matrix, symmetric_mode=True), np.int64).copy()


def neighbour_sets(first: Ints, adjacent: Ints) -> list[set[int]]:
    flat = adjacent.tolist()
    return [set(flat[low:high]) for low, high in pairwise(first.tolist())]


def starts(sizes: Ints | np.ndarray) -> Ints:
    """Where each of consecutive runs begins, and where the last ends."""
    result = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=result[1:])
    return result


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """The ranges [first, first + size), one after another."""
    bounds = starts(sizes)
    return np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], sizes)


def split(values: Floats, bounds: Ints) -> list[Floats]:
    return [values[first:end] for first, end in pairwise(bounds.tolist())]


def normalised(weights: Floats, bounds: Ints) -> list[Floats]:
    """Each run of `weights`, scaled to sum to 1."""
    return split(weights / np.repeat(np.add.reduceat(weights, bounds[:-1]), np.diff(bounds)), bounds)


def limit(job: str, what: str, amount: float, most: int) -> None:
    """Refuse an `amount` above `most`, which is a power of two."""
    if amount > most:
        raise TooLargeError(f"{job} needs {amount:.3g} {what}; the limit is 2^{most.bit_length() - 1}")


@helper
def log_add(a: float, b: float) -> float:
    """log(e^a + e^b), to an absolute error of one rounding."""
    high, low = (a, b) if a > b else (b, a)
    return high + math.log(1.0 + math.exp(low - high)) if low - high > -37.0 else high


def _potentials(model: Model, chosen: np.ndarray, sizes: Ints) -> Floats:
    values: Floats = model.tables[ranges(model.table_starts[chosen], sizes)] * np.repeat(-model.weights[chosen], sizes)
    if ((np.abs(values) > MAX_ENERGY) & (values > -np.inf)).any():
        raise ValueError("the limit on the size of a finite energy is 1e100; +inf forbids a combination")
    return values
