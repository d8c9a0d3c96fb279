"""Annealed importance sampling (Neal, "Annealed importance sampling", 2001).

Each chain starts uniform and makes one Gibbs sweep at every β_t = t / steps. With x_t its state after sweep t,

    log w = log Z_0 − Σ_{t = 0}^{steps − 1} E(x_t) / steps,    E[w] = Z.

On the way a forbidden combination costs a finite penalty, so that chains can leave it. One that ends there has w = 0.
"""

import math
from dataclasses import dataclass

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from . import conditionals
from .conditionals import Indices, Rows, advance, draw, fill_row, log_potentials
from .graph import MAX_ENTRIES, MAX_WORK, NO_LABELLING, FactorGraph, allowed_counts, factor_graph, limit

_JOB = "annealed importance sampling"
_PENALTY = 15.0  # nats, on top of all that one variable can gain from its factors


@dataclass(frozen=True)
class AnnealingResult:
    log_z: float  # −inf if no chain has any weight
    standard_error: float  # of log_z: deviation(w) / (mean(w) √chains), so at most 1; +inf with no weight
    effective_chains: float  # (Σ w)² / Σ w²
    reason: str  # empty, unless zeros took the weight of some chains


def annealed_importance_sampling(model: Model, steps: int = 1000, chains: int = 70, seed: int = 0) -> AnnealingResult:
    """log of the mean weight. Its standard error cannot know of a mode that no chain found."""
    steps, chains = checks.integer("steps", steps, 1, 10**8), checks.integer("chains", chains, 2, 10**7)
    random = np.random.default_rng(checks.integer("seed", seed, 0))
    graph = factor_graph(model, _JOB)
    limit(_JOB, "operations", steps * chains * conditionals.sweep_work(graph), MAX_WORK)
    limit(_JOB, "labels for its chains", chains * (len(graph.counts) + len(graph.scopes)), MAX_ENTRIES)
    allowed = allowed_counts(graph.counts, graph.unary)
    if not allowed.all():
        return AnnealingResult(-math.inf, math.inf, 0.0, NO_LABELLING)
    _, log_weights = anneal(graph, steps, chains, random)
    lost, top = np.isinf(log_weights).sum(), log_weights.max()
    reason = f"{lost} of {chains} chains ended in a forbidden labelling and have no weight" if lost else ""
    if lost == chains:
        return AnnealingResult(-math.inf, math.inf, 0.0, reason)
    w = np.exp(log_weights - top)
    log_z = np.log(allowed).sum() + top + math.log(w.mean())
    error = w.std(ddof=1) / w.mean() / math.sqrt(chains)
    return AnnealingResult(float(log_z), float(error), float(w.sum() ** 2 / (w @ w)), reason)


def anneal(graph: FactorGraph, steps: int, chains: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """The chains' last labels, as (variables, chains), and their log(w / Z_0)."""
    soft = _softened(graph)
    rows, x = conditionals.tabulate(soft, 4 * chains), conditionals.random_labels(graph, chains, random)
    scores = log_potentials(soft, x)
    totals, places = scores.copy(), np.empty(chains, np.uint32)
    weights, ratios = np.ones(len(rows.logs)), np.exp(rows.logs / steps)
    _run(soft, rows, x, scores, totals, weights, ratios, places, steps, conditionals.random_state(random))
    return x, np.where(log_potentials(graph, x) > -np.inf, totals / steps, -np.inf)


def _softened(graph: FactorGraph) -> FactorGraph:
    """The graph with a finite penalty for each zero of a factor on two or more variables."""
    zeros = np.isinf(graph.tables)
    if not zeros.any():
        return graph
    lows, spreads = _extent(graph.tables, graph.table_starts)
    gains = _extent(graph.unary, graph.label_starts)[1]
    gains += np.bincount(graph.scopes, spreads[graph.owners], len(gains))
    penalties = _PENALTY + np.maximum.reduceat(gains[graph.scopes], graph.scope_starts[:-1])
    return graph._replace(
        tables=np.where(zeros, np.repeat(lows - penalties, np.diff(graph.table_starts)), graph.tables)
    )


def _extent(values: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """The least finite value of each run, and the distance to its largest; zeros if it has none."""
    finite = np.where(values > -np.inf, values, np.nan)
    low, high = (np.nan_to_num(pick.reduceat(finite, bounds[:-1])) for pick in (np.fmin, np.fmax))
    return low, high - low


@lean_kernel
def _run(
    graph: FactorGraph, rows: Rows, x: Ints, scores: Floats, totals: Floats,
    weights: Floats, ratios: Floats, places: Ints, steps: int, seed: Indices,
) -> None:  # fmt: skip
    """Sweep at each β, keeping −E of every chain in `scores` and adding it to `totals`."""
    state, chains = seed[0], len(scores)
    for step in range(1, steps):
        for i in range(len(x)):
            first, labels = rows.starts[i], graph.counts[i]
            if not rows.tabulated[i]:
                for chain in range(chains):
                    fill_row(graph, rows, x, chain, i, np.int64(first), step / steps)
                    state, uniform = advance(state)
                    label = draw(rows.shares, first, labels, uniform)
                    scores[chain] += rows.logs[first + label] - rows.logs[first + x[i, chain]]
                    x[i, chain] = label
                continue
            _cool(weights, ratios, rows.shares, first, rows.starts[i + 1], np.uint64(labels))
            for chain in range(chains):
                places[chain] = first
            for k in range(rows.spans[i], rows.spans[i + 1]):
                other, stride = rows.near[k], np.uint32(rows.steps[k])
                for chain in range(chains):
                    places[chain] += stride * x[other, chain]
            for chain in range(chains):
                state, uniform = advance(state)
                row = np.uint64(places[chain])
                label = draw(rows.shares, row, labels, uniform)
                scores[chain] += rows.logs[row + label] - rows.logs[row + x[i, chain]]
                x[i, chain] = label
        for chain in range(chains):
            totals[chain] += scores[chain]


@helper
def _cool(weights: Floats, ratios: Floats, shares: Floats, row: np.uint64, end: np.uint64, labels: np.uint64) -> None:
    """Move rows on to the next β. Its steps are equal, so each weight changes by a fixed ratio."""
    while row < end:
        total, k = 0.0, row
        while k < row + labels:
            weights[k] = weights[k] * ratios[k] if weights[k] > 1e-100 else 0.0  # Subnormal numbers are slow.
            total += weights[k]
            shares[k] = total
            k += np.uint64(1)
        while row < k:
            shares[row] /= total
            row += np.uint64(1)
