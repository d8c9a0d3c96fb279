"""α-expansion (Boykov, Veksler and Zabih 2001) and the exact graph cut (Kolmogorov and Zabih 2004).

In a move every variable keeps its label or takes α, and a minimum cut makes the best such choice
if each edge has θ(p, q) + θ(α, α) ≤ θ(p, α) + θ(α, q). Where one has not, the two terms on the right
are raised until it has (Rother et al. 2005), so the move may miss a gain but never loses. A binary
submodular model is solved by one move, from all zeros to α = 1.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper, kernel
from ttmrf_core.mrf import Model

from .graph_messages import EPSILON, graph_energy, lowest_costs
from .ledger import ROUNDING, Ledger
from .maxflow import SINK, Network, network, saturate
from .pairwise import Pairwise, pairwise
from .result import MinimizeResult, StopReason

Flows = NDArray[np.float32]

_UNCUTTABLE = 1e250  # the capacity that stands for +inf
_KEPT_FLOWS = 30_000_000  # edges × labels
_FLOW_ERROR = 2.0**-36  # relative; room for the rounding of 100,000 augmentations through one arc
TRUNCATED = "The energy is not a metric, so some moves were truncated: none raised it, but they may have missed a gain."


def expansion(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """Up to `budget` sweeps over the labels, from all zeros. It gives no bound."""
    graph, ledger = pairwise(model, "α-expansion"), Ledger(model, budget)
    count, labels = int(model.label_counts.max()), ledger.labels
    net, penalty = network(len(labels), graph.first, graph.second), _penalty(graph)
    # A label's flow changes little from sweep to sweep, so each cut starts from the last.
    flows = np.zeros((count if count * len(graph.first) <= _KEPT_FLOWS else 1, len(graph.first)), np.float32)
    ledger.offer(labels, graph_energy(graph, labels))
    idle, alpha = 0, 0
    while idle < count and ledger.spent < budget:
        moved, truncated = _best_move(graph, labels, alpha, penalty, net, flows[alpha % len(flows)])
        gained = (moved != labels).any() and _gains(graph, labels, moved, penalty)
        ledger.note = TRUNCATED if truncated else ledger.note
        labels, idle, alpha = moved if gained else labels, 0 if gained else idle + 1, (alpha + 1) % count
        swept, due = alpha == 0 or idle == count, ledger.due()
        if (swept or due) and labels is not ledger.labels:
            ledger.offer(labels, graph_energy(graph, labels))
        if swept:
            ledger.record()
        if due:
            yield ledger.result()
    yield ledger.result(StopReason.CONVERGED if idle == count else StopReason.BUDGET)


def graph_cut(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """The minimum of a binary submodular model. One cut is all it needs, whatever the budget."""
    graph, ledger = pairwise(model, "the graph cut"), Ledger(model, 1)
    _check_submodular(graph)
    net = network(model.variable_count, graph.first, graph.second)
    labels, _ = _best_move(graph, ledger.labels, 1, np.inf, net, np.zeros(len(graph.first), np.float32))
    ledger.offer(labels, model.energy(labels))
    if ledger.energy == np.inf:
        ledger.record(np.inf)
        yield ledger.result(StopReason.INFEASIBLE)
        return
    minima = np.concatenate(lowest_costs(graph))
    ledger.record(ledger.energy - _FLOW_ERROR * abs(ledger.energy - minima.sum()) - ROUNDING * np.abs(minima).sum())
    yield ledger.result(StopReason.OPTIMAL)


def _check_submodular(graph: Pairwise) -> None:
    counts = np.diff(graph.starts)
    if counts.max() > 2:
        raise ValueError(
            f"the graph cut needs a binary model, but variable {counts.argmax()} has {counts.max()} labels; "
            "α-expansion takes any number"
        )
    edges = np.flatnonzero(counts[graph.first] * counts[graph.second] == 4)
    tables = graph.weights[edges] * graph.tables[graph.table_starts[edges] + np.arange(4)[:, None]]
    alike, unlike = tables[0] + tables[3], tables[1] + tables[2]
    wrong = np.flatnonzero(alike > unlike + 4 * EPSILON * np.abs(tables).sum(axis=0, where=tables < np.inf))
    if len(wrong):
        at, edge = wrong[0], edges[wrong[0]]
        raise ValueError(
            f"the graph cut needs a submodular model, but between variables {graph.first[edge]} and "
            f"{graph.second[edge]} θ(0,0) + θ(1,1) = {alike[at]:.9g} exceeds θ(0,1) + θ(1,0) = {unlike[at]:.9g}"
        )


def _penalty(graph: Pairwise) -> float:
    """A cost for +inf that outweighs all the finite ones, so that moves can mend a forbidden labelling."""
    node, table = (np.abs(values).max(initial=0, where=values < np.inf) for values in (graph.unary, graph.tables))
    return float(4 * (node * len(graph.starts) + table * np.abs(graph.weights).sum())) or 1.0


def _best_move(
    graph: Pairwise, labels: Ints, alpha: int, penalty: float, net: Network, flows: Flows
) -> tuple[Ints, bool]:
    """The labels after the move, and whether it was truncated. `flows` is a first guess, and is updated."""
    capacities = np.empty(len(flows))
    truncated = _set_capacities(graph, labels, alpha, penalty, flows, net, capacities)
    saturate(net)
    moved = labels.copy()
    _read_cut(graph.starts, net, alpha, capacities, flows, moved)
    return moved, truncated


@kernel
def _set_capacities(
    graph: Pairwise, labels: Ints, alpha: int, penalty: float, flows: Flows, net: Network, capacities: Floats
) -> bool:
    """The sink's side takes α. Each edge starts with as much of its flow as fits."""
    starts, unary, first, second, table_starts, tables, weights = graph
    terminal, residual, arcs, sisters, truncated = net.terminal, net.residual, net.arcs, net.sisters, False
    counts = np.empty_like(labels)
    for v in range(len(labels)):
        counts[v] = starts[v + 1] - starts[v]
        offer = alpha if alpha < counts[v] else labels[v]
        terminal[v] = _rise(_min(unary[starts[v] + labels[v]], penalty), _min(unary[starts[v] + offer], penalty))
    previous, parts = (-1, 0.0, 0, 0, 0, 0), (0.0, 0.0, 0.0, 0.0, False)
    for edge in range(len(first)):
        a, b, at, weight = np.uint64(first[edge]), np.uint64(second[edge]), table_starts[edge], weights[edge]
        p, q, height, width = labels[a], labels[b], counts[a], counts[b]
        if (at, weight, p, q, height, width) != previous:  # In an image, most edges are like the one before.
            previous = at, weight, p, q, height, width
            new_p, new_q = alpha if alpha < height else p, alpha if alpha < width else q
            parts = _split(
                _min(weight * tables[at + p * width + q], penalty),
                _min(weight * tables[at + p * width + new_q], penalty),
                _min(weight * tables[at + new_p * width + q], penalty),
                _min(weight * tables[at + new_p * width + new_q], penalty),
            )
        rise_a, rise_b, forward, backward, cut_short = parts
        flow, arc = -_min(-_min(np.float64(flows[edge]), forward), backward), arcs[edge]
        capacities[edge], residual[arc], residual[sisters[arc]] = forward, forward - flow, backward + flow
        terminal[a] += rise_a - flow
        terminal[b] += rise_b + flow
        truncated |= cut_short
    return truncated


@helper
def _split(neither: float, second: float, first: float, both: float) -> tuple[float, float, float, float, bool]:
    """An edge's costs, named by who takes α, as: each end's price for α, two capacities, and whether truncated.

    Row and column minima are taken out first, so that a huge cost does not swamp the small ones.
    """
    noise = 4 * EPSILON * (abs(neither) + abs(both))
    keeping, taking = _min(neither, second), _min(first, both)
    if keeping == np.inf:
        neither, second = first, both
    if taking == np.inf:
        first, both = neither, second
    upper, lower = _min(neither, second), _min(first, both)
    neither, second, first, both = _rise(upper, neither), _rise(upper, second), _rise(lower, first), _rise(lower, both)
    left, right = _min(neither, first), _min(second, both)
    neither, both = neither - left, both - right
    shared = (both - neither) / 2
    return _rise(keeping, taking) + shared, right - left + shared, second - right, first - left, neither + both > noise


@helper
def _min(a: float, b: float) -> float:
    """Quicker than numba's, which looks for NaN."""
    return a if a < b else b


@helper
def _rise(old: float, new: float) -> float:
    return 0.0 if old == new else -_min(-_min(new - old, _UNCUTTABLE), _UNCUTTABLE)


@kernel
def _read_cut(starts: Ints, net: Network, alpha: int, capacities: Floats, flows: Flows, labels: Ints) -> None:
    for edge in range(len(flows)):
        flows[edge] = capacities[edge] - net.residual[net.arcs[edge]]
    for a in range(len(labels)):
        if net.tree[a] == SINK and alpha < starts[a + 1] - starts[a]:
            labels[a] = alpha


@kernel
def _gains(graph: Pairwise, old: Ints, new: Ints, penalty: float) -> bool:
    """Whether the energy falls by more than rounding could explain."""
    starts, unary, first, second, table_starts, tables, weights = graph
    change, size = 0.0, 0.0
    for a in range(len(old)):
        if old[a] != new[a]:
            rise = _min(unary[starts[a] + new[a]], penalty) - _min(unary[starts[a] + old[a]], penalty)
            change, size = change + rise, size + abs(rise)
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        if old[a] != new[a] or old[b] != new[b]:
            at, width = table_starts[edge], starts[b + 1] - starts[b]
            rise = _min(weights[edge] * tables[at + new[a] * width + new[b]], penalty)
            rise -= _min(weights[edge] * tables[at + old[a] * width + old[b]], penalty)
            change, size = change + rise, size + abs(rise)
    return change < -ROUNDING * size
