"""What belief propagation, mean field and TreeEP share: their arguments and their result."""

import math
from dataclasses import dataclass

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats

from .graph import MAX_WORK, NO_LABELLING, Cells, FactorGraph, cells, limit, normalised

MAX_ITERATIONS = 10**7


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """Where an iteration stopped."""

    log_z: float
    marginals: list[Floats]  # one array per variable; uniform if log_z is −inf
    iterations: int
    converged: bool
    reason: str


def stopping_rule(max_iterations: int, tolerance: float) -> tuple[int, float]:
    return checks.integer("max_iterations", max_iterations, 1, MAX_ITERATIONS), checks.number("tolerance", tolerance, 0)


def cells_to_sweep(graph: FactorGraph, job: str, max_iterations: int) -> Cells:
    """The graph's cells, unless so many sweeps over them are too much work."""
    table = cells(graph, job)
    work = np.diff(graph.scope_starts) ** 2 @ np.diff(graph.table_starts) + len(graph.unary)
    limit(job, "operations at this max_iterations", float(work) * max_iterations, MAX_WORK)
    return table


def stopped(
    graph: FactorGraph, log_z: float, log_beliefs: Floats, iterations: int, change: float, tolerance: float
) -> FixedPoint:
    """The result of a run whose last iteration moved by `change`. The beliefs need not be normalised."""
    tops = np.maximum.reduceat(log_beliefs, graph.label_starts[:-1])
    marginals = normalised(np.exp(log_beliefs - np.repeat(tops, graph.counts)), graph.label_starts)
    converged = change <= tolerance
    reason = "converged" if converged else f"still moving by {change:.2g} after {iterations} iterations"
    return FixedPoint(float(log_z), marginals, iterations, converged, reason)


def failed(graph: FactorGraph, iterations: int, reason: str = NO_LABELLING) -> FixedPoint:
    return FixedPoint(-math.inf, normalised(np.ones(len(graph.unary)), graph.label_starts), iterations, False, reason)


def log_floor(graph: FactorGraph) -> float:
    """A log-probability below that of any allowed labelling.

    Around a loop with zeros, messages can fall without end. Held here they never pass for a true zero.
    """
    spread = sum(np.abs(values[values > -np.inf]).sum() for values in (graph.unary, graph.tables))
    return -float(2 * spread + len(graph.unary) + 750)
