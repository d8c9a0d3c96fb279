"""Naive mean field: the best lower bound on log Z that coordinate ascent finds among product distributions.

Jordan, Ghahramani, Jaakkola and Saul, "An introduction to variational methods for graphical models", 1999.

    log Z ≥ E_q[−E(x)] + Σ_i H(q_i),    q_i(x_i) ∝ exp E_q[−E(x) | x_i]

The bound is −inf if q gives any weight to a forbidden labelling. No update lowers it, so a finite start stays finite.
"""

import math

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from .feasible import allowed_labelling
from .fixed_point import FixedPoint, cells_to_sweep, failed, stopped, stopping_rule
from .graph import Cells, FactorGraph, allowed_counts, factor_graph

_JOB = "mean field"


def mean_field(model: Model, max_iterations: int = 1000, tolerance: float = 1e-9) -> FixedPoint:
    """Update each variable in turn until no probability moves by more than `tolerance` in a sweep.

    It starts from the uniform distribution or, if that meets a zero, from one allowed labelling.
    """
    max_iterations, tolerance = stopping_rule(max_iterations, tolerance)
    graph = factor_graph(model, _JOB)
    table = cells_to_sweep(graph, _JOB, max_iterations)
    allowed = allowed_counts(graph.counts, graph.unary)
    if not allowed.all():
        return failed(graph, 0)
    q = (graph.unary > -np.inf) / np.repeat(allowed, graph.counts)
    if np.isinf(graph.tables).any() and _bound(graph, table, q) == -math.inf:
        labels = allowed_labelling(graph, np.random.default_rng(0))
        if isinstance(labels, str):
            return failed(graph, 0, labels)
        q[:] = 0.0
        q[graph.label_starts[:-1] + labels] = 1.0
    iterations, change = _run(graph, table, q, np.empty(graph.counts.max()), max_iterations, tolerance)
    return stopped(graph, _bound(graph, table, q), _log(q), iterations, change, tolerance)


@lean_kernel
def _run(
    graph: FactorGraph, table: Cells, q: Floats, field: Floats, max_iterations: int, tolerance: float
) -> tuple[int, float]:
    change = np.inf
    for iteration in range(max_iterations):
        change = 0.0
        for i in range(len(graph.counts)):
            first, labels = graph.label_starts[i], graph.counts[i]
            for x in range(labels):
                field[x] = graph.unary[first + x]
            for place in range(graph.edge_starts[i], graph.edge_starts[i + 1]):
                edge = graph.edges[place]
                factor = graph.owners[edge]
                for entry in range(table.starts[edge + 1] - table.starts[edge]):
                    term = graph.tables[graph.table_starts[factor] + entry]
                    for other in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
                        if other != edge:
                            p = q[graph.label_starts[graph.scopes[other]] + table.labels[table.starts[other] + entry]]
                            term = term * p if p > 0 else 0.0
                    field[table.labels[table.starts[edge] + entry]] += term
            top, total = -np.inf, 0.0
            for x in range(labels):
                top = max(top, field[x])
            for x in range(labels):
                field[x] = math.exp(field[x] - top)
                total += field[x]
            for x in range(labels):
                change = max(change, abs(field[x] / total - q[first + x]))
                q[first + x] = field[x] / total
        if change <= tolerance:
            return iteration + 1, change
    return max_iterations, change


def _bound(graph: FactorGraph, table: Cells, q: Floats) -> float:
    log_q = _log(q)
    slots = np.repeat(graph.label_starts[graph.scopes], np.diff(table.starts)) + table.labels
    log_weights = np.bincount(table.entries, log_q[slots], len(graph.tables))
    met, used = log_weights > -np.inf, q > 0
    if np.isinf(graph.tables[met]).any():
        return -math.inf
    return float((np.exp(log_weights[met]) * graph.tables[met]).sum() + q[used] @ (graph.unary[used] - log_q[used]))


def _log(q: Floats) -> Floats:
    return np.log(q, out=np.full(len(q), -np.inf), where=q > 0)
