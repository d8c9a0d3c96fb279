"""The LP relaxation over the local polytope, solved by HiGHS (Huangfu and Hall 2018).

The LP has a column for each label of a variable and each pair of labels of an edge. A block is the
columns of one variable or edge, and sums to 1. The solver's optimum is only as good as its
tolerances, so the bound comes from its multipliers: they move cost between blocks without changing
any energy, and the blocks' minima then add up to a true bound.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.checks import TooLargeError
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import checked_model

from .graph_messages import CEILING, GraphMessages
from .ledger import EPSILON, ROUNDING, Ledger
from .pairwise import Pairwise, pairwise, spans
from .result import MinimizeResult, StopReason

MAX_COLUMNS = 500_000
_JOB = "the LP relaxation"
_RANGE = 1e6  # the largest cost that the solver is shown, in units of a small one
_SMALL = 5000  # columns; up to here the solver's presolve costs more than it saves
_REFINEMENTS = 8


def lp_columns(model: Model) -> int:
    """The size of the LP: the labels of every variable, and the entries of every pairwise table."""
    pairs = model.scope_starts[:-1][np.diff(model.scope_starts) == 2]
    counts = model.label_counts.astype(float)
    return int(counts.sum() + counts[model.scopes[pairs]] @ counts[model.scopes[pairs + 1]])


def relaxation(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """The relaxation's optimum as the bound, and a rounded labelling. The solver cannot be sliced, or budgeted."""
    if (size := lp_columns(checked_model(model, _JOB))) > MAX_COLUMNS:
        raise TooLargeError(
            f"{_JOB} takes up to {MAX_COLUMNS:,} table entries, and this model has {size:,}; "
            "TRW-S and the bundle methods approach the same bound"
        )
    graph, ledger = pairwise(model, _JOB), Ledger(model, 1)
    solution = _solve(*_programme(graph))
    if solution is None:
        ledger.record(np.inf)
        yield ledger.result(StopReason.INFEASIBLE)
        return
    bound, tolerance, shares = solution
    shares, counts = shares[: graph.starts[-1]], np.diff(graph.starts)
    ledger.offer(GraphMessages(graph).labelling(_expected_costs(graph, shares)))
    likeliest = np.lexsort((-shares, np.repeat(np.arange(len(counts)), counts)))[graph.starts[:-1]] - graph.starts[:-1]
    ledger.offer(likeliest)
    ledger.record(bound)
    if fractional := int((shares[graph.starts[:-1] + likeliest] < 1 - 1e-6).sum()):
        ledger.note = f"The relaxation splits {fractional:,} of {len(counts):,} variables between labels."
    yield ledger.result(StopReason.OPTIMAL if ledger.energy - bound <= tolerance else StopReason.CONVERGED)


def _entries(graph: Pairwise) -> tuple[Ints, Ints, Ints, Floats]:
    """Of every entry of every edge's table: the edge, the two labels and the cost."""
    counts = np.diff(graph.starts)
    sizes = counts[graph.first] * counts[graph.second]
    edge, entry = np.repeat(np.arange(len(sizes)), sizes), spans(np.zeros_like(sizes), sizes)
    p, q = np.divmod(entry, counts[graph.second[edge]])
    return edge, p, q, graph.weights[edge] * graph.tables[graph.table_starts[edge] + entry]


def _expected_costs(graph: Pairwise, shares: Floats) -> Floats:
    """Each label's cost, and the mean cost of its edges to later variables if those are drawn by their `shares`.

    Choosing labels in order by these does at least as well as drawing them all does on average.
    """
    edge, p, q, costs = _entries(graph)
    ends = graph.starts[graph.first[edge]] + p, graph.starts[graph.second[edge]] + q
    chances = np.where(shares > 1e-7, shares, 0)[np.maximum(*ends)]
    return np.asarray(graph.unary + np.bincount(np.minimum(*ends), chances * np.minimum(costs, CEILING), len(shares)))


def _programme(graph: Pairwise) -> tuple[Floats, Ints, Any, Any]:
    """The costs, the size of each block, and the rows that must give 0 (marginals agree) and 1 (variables sum)."""
    from scipy import sparse  # noqa: PLC0415 - slow to import

    counts, labels = np.diff(graph.starts), int(graph.starts[-1])
    heights, widths = counts[graph.first], counts[graph.second]
    edge, p, q, pair_costs = _entries(graph)
    costs = np.concatenate([graph.unary, pair_costs])

    marginals = np.concatenate([heights, widths])
    first_row, second_row = np.split(np.cumsum(marginals) - marginals, 2)
    owners = spans(graph.starts[np.concatenate([graph.first, graph.second])], marginals)
    rows = [first_row[edge] + p, second_row[edge] + q, np.arange(len(owners))]
    columns = [labels + np.arange(len(edge))] * 2 + [owners]
    signs = np.repeat([1.0, -1.0], [2 * len(edge), len(owners)])
    agree = sparse.csc_array((signs, (np.concatenate(rows), np.concatenate(columns))), (len(owners), len(costs)))
    sums = sparse.csr_array((np.ones(labels), np.arange(labels), graph.starts), (len(counts), len(costs)))
    return costs, np.concatenate([counts, heights * widths]), agree, sums


def _solve(costs: Floats, sizes: Ints, agree: Any, sums: Any) -> tuple[float, float, Floats] | None:
    """The bound, how far below the optimum it may be, and the solution; None if there is no solution.

    If the costs span more than the solver can tell apart, what it leaves is magnified and solved again.
    """
    from scipy import sparse  # noqa: PLC0415 - slow to import
    from scipy.optimize import linprog  # noqa: PLC0415

    starts, possible = np.cumsum(sizes) - sizes, costs < np.inf
    minima = np.minimum.reduceat(costs, starts)
    if minima.max() == np.inf:
        return None
    floor, margin, gained = float(minima.sum()), ROUNDING * float(np.abs(minima).sum()), 0.0
    costs = costs - np.repeat(minima, sizes)
    rises = costs[possible & (costs > 0)]
    unit = float(np.quantile(rises, 0.1, method="lower")) if rises.size else 1.0
    matrix, targets = sparse.vstack([agree, sums]), np.repeat([0.0, 1.0], [agree.shape[0], sums.shape[0]])
    limits = np.column_stack([np.zeros(len(costs)), np.where(possible, np.inf, 0)])
    terms, options = np.diff(agree.indptr) + 3, {"presolve": len(costs) > _SMALL}
    for _ in range(_REFINEMENTS):
        shown = np.minimum(costs, _RANGE * unit) / unit
        answer = linprog(shown, A_eq=matrix, b_eq=targets, bounds=limits, method="highs-ds", options=options)
        if answer.status == 2:
            return None
        if answer.status != 0:
            raise ValueError(f"HiGHS could not solve {_JOB}: {answer.message}")
        multipliers = unit * answer.eqlin.marginals[: agree.shape[0]]
        costs = costs * (1 - terms * EPSILON) - agree.T @ multipliers
        costs -= terms * EPSILON * (abs(agree).T @ np.abs(multipliers))
        minima = np.minimum.reduceat(costs, starts)
        costs -= np.repeat(minima, sizes)
        gained += float(minima.sum()) - ROUNDING * float(np.abs(minima).sum() + abs(gained))
        used = possible & (answer.x > 1e-7)
        unit, tolerance = float(costs[used] @ answer.x[used]), 1e-10 * abs(gained) + 2 * margin
        if unit <= tolerance:
            break
    return floor + gained - margin, 2 * tolerance, answer.x
