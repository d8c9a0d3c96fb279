"""What the samplers share: each variable's distribution given its neighbours, and random numbers.

A variable with few neighbouring labellings has a *row* of log-potentials for each, computed once.
Any other has one row, filled again before every draw.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper
from ttmrf_core.lean import lean_kernel

from .graph import FactorGraph, neighbours, ranges, starts, strides

Indices = NDArray[np.uint64]  # Unsigned, which spares kernels the test for a negative index.
_MAX_TABULATED = 2**22
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Rows(NamedTuple):
    """The row of variable i begins at starts[i] + Σ_k steps[k] · x[near[k]], for k in its span."""

    tabulated: NDArray[np.bool_]  # (variables,)
    starts: Indices  # (variables + 1,) into `logs`
    spans: Indices  # (variables + 1,) into `near` and `steps`
    near: Indices
    steps: Indices
    logs: Floats  # The largest of a row is 0.
    shares: Floats  # Cumulative probabilities; the last of a row is 1.
    strides: Ints  # of the graph's edges


def tabulate(graph: FactorGraph, most_rows: int) -> Rows:
    """Rows for every variable whose neighbours have at most `most_rows` labellings, as memory allows."""
    variables = len(graph.counts)
    first, near = neighbours(variables, graph.scope_starts, graph.scopes)
    own = np.repeat(np.arange(variables), np.diff(first))
    labellings = np.rint(np.exp2(np.minimum(np.bincount(own, np.log2(graph.counts[near]), variables), 30)))
    tabulated = labellings <= most_rows
    tabulated &= np.cumsum(tabulated * labellings * graph.counts) <= _MAX_TABULATED
    bounds = starts(np.where(tabulated, labellings, 1).astype(np.int64) * graph.counts)
    degrees = np.diff(first) * tabulated
    indices = bounds, starts(degrees), near[ranges(first[:-1], degrees)], np.zeros(degrees.sum())
    row_starts, spans, kept, steps = (part.astype(np.uint64) for part in indices)
    rows = Rows(tabulated, row_starts, spans, kept, steps, np.zeros(bounds[-1]), np.zeros(bounds[-1]), strides(graph))
    _fill(graph, rows, np.zeros((variables, 1), np.uint32))
    return rows


def random_labels(graph: FactorGraph, chains: int, random: np.random.Generator) -> Ints:
    """(variables, chains) labels, uniform among those that the unary factors allow."""
    allowed = graph.unary > -np.inf
    bounds = starts(allowed)[graph.label_starts, None]
    picks = random.integers(bounds[:-1], bounds[1:], (len(graph.counts), chains))
    labels: Ints = (np.flatnonzero(allowed)[picks] - graph.label_starts[:-1, None]).astype(np.uint32)
    return labels


def log_potentials(graph: FactorGraph, x: Ints) -> Floats:
    """Minus the energy of each column of labels."""
    entries = np.add.reduceat(x[graph.scopes] * strides(graph)[:, None], graph.scope_starts[:-1])
    joint = graph.tables[graph.table_starts[:-1, None] + entries].sum(axis=0)
    total: Floats = joint + graph.unary[graph.label_starts[:-1, None] + x].sum(axis=0)
    return total


def sweep_work(graph: FactorGraph) -> float:
    """The table entries and labels that one sweep reads at most."""
    return float(len(graph.unary) + (graph.counts[graph.scopes] + np.diff(graph.scope_starts)[graph.owners]).sum())


def random_state(random: np.random.Generator) -> Indices:
    return random.integers(0, 2**64, 1, np.uint64)


@helper
def advance(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state and a number in [0, 1), by SplitMix64 (Steele, Lea and Flood, 2014)."""
    state += _GOLDEN
    z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@helper
def draw(shares: Floats, row: np.uint64, labels: int, uniform: float) -> np.uint64:
    """The label whose span of a row's cumulative probabilities holds `uniform`."""
    label = np.uint64(uniform >= shares[row])
    if labels > 2:
        while uniform >= shares[row + label]:
            label += np.uint64(1)
    return label


@helper
def fill_row(graph: FactorGraph, rows: Rows, x: Ints, chain: Any, i: int, row: Any, beta: float) -> None:
    """Write variable i's log-potentials given the rest of a chain, and their cumulative probabilities at `beta`."""
    labels, logs, shares = graph.counts[i], rows.logs, rows.shares
    for label in range(labels):
        logs[row + label] = graph.unary[graph.label_starts[i] + label]
    for place in range(graph.edge_starts[i], graph.edge_starts[i + 1]):
        edge = graph.edges[place]
        factor = graph.owners[edge]
        entry = graph.table_starts[factor]
        for other in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
            if other != edge:
                entry += rows.strides[other] * x[graph.scopes[other], chain]
        for label in range(labels):
            logs[row + label] += graph.tables[entry + label * rows.strides[edge]]
    top, total = -np.inf, 0.0
    for label in range(labels):
        top = max(top, logs[row + label])
    for label in range(labels):
        logs[row + label] = logs[row + label] - top if top > -np.inf else 0.0  # No chain meets a row of zeros.
        total += math.exp(beta * logs[row + label])
        shares[row + label] = total
    for label in range(labels):
        shares[row + label] /= total


@lean_kernel
def _fill(graph: FactorGraph, rows: Rows, x: Ints) -> None:
    for i in range(len(graph.counts)):
        first, labels = np.int64(rows.starts[i]), graph.counts[i]
        for row in range(first, np.int64(rows.starts[i + 1]), labels):
            step = labels
            for k in range(rows.spans[i], rows.spans[i + 1]):
                rows.steps[k] = step
                x[rows.near[k], 0] = (row - first) // step % graph.counts[rows.near[k]]
                step *= graph.counts[rows.near[k]]
            fill_row(graph, rows, x, np.int64(0), i, row, 1.0)
