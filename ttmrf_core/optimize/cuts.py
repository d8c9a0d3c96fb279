"""α-expansion (Boykov, Veksler and Zabih 2001) and the exact graph cut (Kolmogorov and Zabih 2004).

In a move every variable keeps its label or takes α, and a minimum cut makes the best such choice. A binary
submodular model is solved by one move, from all zeros to α = 1.
"""

from collections.abc import Iterator

import numpy as np

from ttmrf_core.checks import WrongKindError
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from .ledger import EPSILON, ROUNDING, Ledger
from .moves import Mover
from .pairwise import Pairwise, edge_cost, label_count, largest, lowest_costs, pairwise
from .result import MinimizeResult, StopReason

_KEPT_FLOWS = 30_000_000  # edges × labels
_FLOW_ERROR = 2.0**-36  # relative; room for the rounding of 100,000 augmentations through one arc
TRUNCATED = "The energy is not a metric, so some moves were truncated: none raised it, but they may have missed a gain."


def expansion(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """Up to `budget` sweeps over the labels, from all zeros. It gives no bound."""
    graph, ledger = pairwise(model, "α-expansion"), Ledger(model, budget)
    count, labels = int(model.label_counts.max()), ledger.labels
    mover = Mover(graph, _penalty(graph))
    # A label's flow changes little from sweep to sweep, so each cut starts from the last.
    flows = np.zeros((count if count * len(graph.first) <= _KEPT_FLOWS else 1, len(graph.first)), np.float32)
    ledger.offer(labels)
    idle, alpha = 0, 0
    while idle < count and ledger.spent < budget:
        moved = mover.best(labels, alpha, flows[alpha % len(flows)])
        gained = mover.gains(labels, moved)
        ledger.note = TRUNCATED if mover.truncated else ""
        labels, idle, alpha = moved if gained else labels, 0 if gained else idle + 1, (alpha + 1) % count
        swept, due = alpha == 0 or idle == count, ledger.due()
        if (swept or due) and labels is not ledger.labels:
            ledger.offer(labels)
        if swept:
            ledger.record()
        if due:
            yield ledger.result()
    yield ledger.result(StopReason.CONVERGED if idle == count else StopReason.BUDGET)


def graph_cut(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """The minimum of a binary submodular model. One cut is all it needs, whatever the budget."""
    graph, ledger = pairwise(model, "the graph cut"), Ledger(model, 1)
    _check_submodular(graph)
    ledger.offer(Mover(graph, np.inf).best(ledger.labels, 1, np.zeros(len(graph.first), np.float32)))
    if ledger.energy == np.inf:
        ledger.record(np.inf)
        yield ledger.result(StopReason.INFEASIBLE)
        return
    minima = lowest_costs(graph)
    ledger.record(ledger.energy - _FLOW_ERROR * abs(ledger.energy - minima.sum()) - ROUNDING * np.abs(minima).sum())
    yield ledger.result(StopReason.OPTIMAL)


def _check_submodular(graph: Pairwise) -> None:
    counts = np.diff(graph.starts)
    if counts.max() > 2:
        but = f"variable {counts.argmax()} has {counts.max()} labels; α-expansion takes any number"
        raise WrongKindError("the graph cut", "binary", but)
    edge, alike, unlike = _first_not_submodular(graph)
    if edge >= 0:
        but = (
            f"between variables {graph.first[edge]} and {graph.second[edge]} "
            f"θ(0,0) + θ(1,1) = {alike:.9g} exceeds θ(0,1) + θ(1,0) = {unlike:.9g}"
        )
        raise WrongKindError("the graph cut", "submodular", but)


@lean_kernel
def _first_not_submodular(graph: Pairwise) -> tuple[int, float, float]:
    """That edge or −1, with θ(0,0) + θ(1,1) and θ(0,1) + θ(1,0)."""
    for edge in range(len(graph.first)):
        if label_count(graph, graph.first[edge]) * label_count(graph, graph.second[edge]) == 4:
            alike = edge_cost(graph, edge, 0, 0) + edge_cost(graph, edge, 1, 1)
            unlike = edge_cost(graph, edge, 0, 1) + edge_cost(graph, edge, 1, 0)
            if alike > unlike:
                size = 0.0
                for entry in range(4):
                    size += abs(edge_cost(graph, edge, entry // 2, entry % 2))
                if alike == np.inf or alike > unlike + 4 * EPSILON * size:
                    return edge, alike, unlike
    return -1, 0.0, 0.0


def _penalty(graph: Pairwise) -> float:
    """A cost for +inf that outweighs all the finite ones, so that moves can mend a forbidden labelling."""
    most = largest(graph.unary) * len(graph.starts) + largest(graph.tables) * np.abs(graph.weights).sum()
    return float(4 * most) or 1.0
