"""Loopy belief propagation and the Bethe estimate of log Z.

Yedidia, Freeman and Weiss, "Constructing free-energy approximations and generalized belief propagation
algorithms", 2005. With the belief b_i = φ_i Π_f m_fi and the cavity n_if = b_i / m_fi,

    m_fi(x_i) ∝ Σ_{x_f without x_i} ψ_f(x_f) Π_{j ≠ i} n_jf(x_j)
    log Z ≈ Σ_f log Σ ψ_f Π_i n_if + Σ_i (1 − degree_i) log Σ b_i

Everything is held as a logarithm. A label with no belief is impossible, so its cavity is zero too.
"""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from .fixed_point import FixedPoint, cells_to_sweep, failed, log_floor, stopped, stopping_rule
from .graph import Cells, FactorGraph, factor_graph, log_add, ranges, starts

_JOB = "belief propagation"
_NEGLIGIBLE = -30.0


def belief_propagation(model: Model, max_iterations: int = 1000, tolerance: float = 1e-9) -> FixedPoint:
    """Update the messages into each variable in turn, undamped, from uniform ones. Exact on a tree.

    It stops when no log-message m moves by more than `tolerance` · (1 + |m|) in a sweep.
    """
    max_iterations, tolerance = stopping_rule(max_iterations, tolerance)
    graph = factor_graph(model, _JOB)
    table = cells_to_sweep(graph, _JOB, max_iterations)
    slots = starts(graph.counts[graph.scopes])
    messages, beliefs, floor = np.zeros(slots[-1]), np.zeros(len(graph.unary)), log_floor(graph)
    watched = _NEGLIGIBLE if np.isinf(graph.tables).any() and _has_loops(graph) else floor
    fresh = np.empty(graph.counts.max())
    iterations, change = _run(graph, table, slots, messages, beliefs, fresh, floor, watched, max_iterations, tolerance)
    log_z = _bethe(graph, table, slots, messages, beliefs)
    if log_z == -math.inf:
        return failed(graph, iterations)
    return stopped(graph, log_z, beliefs, iterations, change, tolerance)


@lean_kernel
def _run(
    graph: FactorGraph, table: Cells, slots: Ints, messages: Floats, beliefs: Floats, fresh: Floats,
    floor: float, watched: float, max_iterations: int, tolerance: float,
) -> tuple[int, float]:  # fmt: skip
    """Sweep until nothing above `watched` moves; return the sweeps made and the last change."""
    change = np.inf
    for iteration in range(max_iterations):
        change = 0.0 if iteration else 1.0  # The first sweep brings in the unary factors.
        for i in range(len(graph.counts)):
            first, labels = graph.label_starts[i], graph.counts[i]
            for x in range(labels):
                beliefs[first + x] = graph.unary[first + x]
            for place in range(graph.edge_starts[i], graph.edge_starts[i + 1]):
                edge = graph.edges[place]
                factor = graph.owners[edge]
                for x in range(labels):
                    fresh[x] = -np.inf
                top = -np.inf
                for entry in range(table.starts[edge + 1] - table.starts[edge]):
                    value = graph.tables[graph.table_starts[factor] + entry]
                    for other in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
                        if other != edge:
                            y = table.labels[table.starts[other] + entry]
                            belief = beliefs[graph.label_starts[graph.scopes[other]] + y]
                            value += belief - messages[slots[other] + y] if belief > -np.inf else belief
                    x = table.labels[table.starts[edge] + entry]
                    fresh[x] = log_add(fresh[x], value)
                    top = max(top, fresh[x])
                for x in range(labels):
                    message = max(fresh[x] - top, floor) if fresh[x] > -np.inf else -np.inf
                    change = max(change, _distance(message, messages[slots[edge] + x], watched))
                    messages[slots[edge] + x] = message
                    beliefs[first + x] += message
        if change <= tolerance:
            return iteration + 1, change
    return max_iterations, change


@helper
def _distance(new: float, old: float, watched: float) -> float:
    new, old = max(new, watched), max(old, watched)
    return abs(new - old) / (1.0 - max(new, old))


def _bethe(graph: FactorGraph, table: Cells, slots: Ints, messages: Floats, beliefs: Floats) -> float:
    cavities = beliefs[ranges(graph.label_starts[graph.scopes], np.diff(slots))]
    np.subtract(cavities, messages, out=cavities, where=cavities > -np.inf)
    incoming = cavities[np.repeat(slots[:-1], np.diff(table.starts)) + table.labels]
    joint = graph.tables + np.bincount(table.entries, incoming, len(graph.tables))
    factors = np.logaddexp.reduceat(joint, graph.table_starts[:-1])
    variables = np.logaddexp.reduceat(beliefs, graph.label_starts[:-1])
    if np.isinf(variables).any():
        return -math.inf
    return float(factors.sum() + (1 - np.diff(graph.edge_starts)) @ variables)


def _has_loops(graph: FactorGraph) -> bool:
    nodes = len(graph.counts) + len(graph.scope_starts) - 1
    links = csr_array((np.ones(len(graph.scopes)), (graph.scopes, len(graph.counts) + graph.owners)), (nodes, nodes))
    return bool(len(graph.scopes) > nodes - connected_components(links, directed=False)[0])
