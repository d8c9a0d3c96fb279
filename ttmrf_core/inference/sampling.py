"""Gibbs sampling: draw each variable in turn from P(x_i | all the others), and count the labels seen.

Geman and Geman, "Stochastic relaxation, Gibbs distributions, and the Bayesian restoration of images", 1984.
"""

from dataclasses import dataclass

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from .conditionals import Indices, Rows, advance, draw, fill_row, random_state, sweep_work, tabulate
from .feasible import allowed_labelling
from .graph import MAX_WORK, FactorGraph, factor_graph, limit, normalised

_JOB = "Gibbs sampling"


@dataclass(frozen=True, eq=False)
class GibbsResult:
    marginals: list[Floats]  # one array per variable; uniform if the chain could not start
    sweeps: int  # how many were counted; 0 if the chain could not start
    reason: str  # empty, unless zeros stopped the chain or may have trapped it


def gibbs(model: Model, sweeps: int = 10_000, seed: int = 0) -> GibbsResult:
    """Run one chain from a random allowed labelling. The first tenth of the sweeps is not counted."""
    sweeps = checks.integer("sweeps", sweeps, 1, 10**9)
    random = np.random.default_rng(checks.integer("seed", seed, 0))
    graph = factor_graph(model, _JOB)
    limit(_JOB, "operations", sweeps * sweep_work(graph), MAX_WORK)
    start = allowed_labelling(graph, random)
    if isinstance(start, str):
        return GibbsResult(normalised(np.ones(len(graph.unary)), graph.label_starts), 0, start)
    visits, skipped = np.zeros(len(graph.unary)), sweeps // 10
    x = start.astype(np.uint32).reshape(-1, 1)
    _run(graph, tabulate(graph, min(sweeps, 1024)), x, visits, skipped, sweeps, random_state(random))
    trapped = "zeros may cut the chain off from some allowed labellings, since it changes one variable at a time"
    reason = trapped if np.isinf(graph.tables).any() else ""
    return GibbsResult(normalised(visits, graph.label_starts), sweeps - skipped, reason)


@lean_kernel
def _run(graph: FactorGraph, rows: Rows, x: Ints, visits: Floats, skipped: int, sweeps: int, seed: Indices) -> None:
    state = seed[0]
    for sweep in range(sweeps):
        counted = 1.0 if sweep >= skipped else 0.0
        for i in range(len(x)):
            row, k = rows.starts[i], rows.spans[i]
            while k < rows.spans[i + 1]:  # Unlike a range, this short loop is not vectorised.
                row += rows.steps[k] * x[rows.near[k], 0]
                k += np.uint64(1)
            if not rows.tabulated[i]:
                fill_row(graph, rows, x, np.int64(0), i, np.int64(row), 1.0)
            state, uniform = advance(state)
            x[i, 0] = label = draw(rows.shares, row, graph.counts[i], uniform)
            visits[np.uint64(graph.label_starts[i]) + label] += counted
