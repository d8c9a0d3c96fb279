"""One move of α-expansion as a minimum cut. The sink's side takes α.

A cut makes the best choice if each edge has θ(p, q) + θ(α, α) ≤ θ(p, α) + θ(α, q). Where one has not,
the two terms on the right are raised until it has (Rother et al. 2005), so the move may miss a gain but
never loses.
"""

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import inlined, lean_helper, lean_kernel

from .ledger import EPSILON, ROUNDING
from .maxflow import saturate
from .network import Network, network
from .pairwise import Pairwise, edge_cost, label_count
from .search_trees import SINK, new_trees

Flows = NDArray[np.float32]

_UNCUTTABLE = 1e250  # the capacity that stands for +inf


class Mover:
    """The network that all moves on one graph share. `penalty` is the most that any cost counts for."""

    def __init__(self, graph: Pairwise, penalty: float) -> None:
        variables = len(graph.starts) - 1
        self._graph, self._penalty = graph, penalty
        self._net, self._trees = network(variables, graph.first, graph.second), new_trees(variables)
        self._capacities = np.empty(len(graph.first))
        self.truncated = False  # whether any move was

    def best(self, labels: Ints, alpha: int, flows: Flows) -> Ints:
        """The labels after the move. `flows` is a first guess for each edge, and is updated."""
        graph, net, moved = self._graph, self._net, labels.copy()
        self.truncated |= _set_capacities(graph, labels, alpha, self._penalty, flows, net, self._capacities)
        saturate(net, self._trees)
        _read_cut(graph, net.residual, self._trees.side, alpha, self._capacities, flows, moved)
        return moved

    def gains(self, old: Ints, new: Ints) -> bool:
        """Whether the energy falls by more than rounding could explain."""
        return _gains(self._graph, self._net, old, new, self._penalty)


@lean_kernel
def _set_capacities(
    graph: Pairwise, labels: Ints, alpha: int, penalty: float, flows: Flows, net: Network, capacities: Floats
) -> bool:
    """Each edge starts with as much of its flow as fits. Returns whether the move is truncated."""
    starts, unary, first, second, table_starts, _, weights = graph
    terminal, residual, truncated = net.terminal, net.residual, False
    for v in range(len(labels)):
        kept = unary[np.uint64(starts[v] + labels[v])]
        taken = unary[np.uint64(starts[v] + alpha)] if alpha < label_count(graph, v) else kept
        terminal[v] = _rise(_min(kept, penalty), _min(taken, penalty))
    last_at, last_weight, last_p, last_q, last_width, parts = -1, 0.0, 0, 0, 0, (0.0, 0.0, 0.0, 0.0, False)
    for edge in range(len(first)):
        a, b, at, weight = np.uint64(first[edge]), np.uint64(second[edge]), table_starts[edge], weights[edge]
        p, q, width = labels[a], labels[b], label_count(graph, second[edge])
        # In an image, most edges are like the one before.
        if (at != last_at) | (weight != last_weight) | (p != last_p) | (q != last_q) | (width != last_width):
            last_at, last_weight, last_p, last_q, last_width = at, weight, p, q, width
            new_p, new_q = alpha if alpha < label_count(graph, first[edge]) else p, alpha if alpha < width else q
            parts = _split(
                _min(edge_cost(graph, edge, p, q), penalty),
                _min(edge_cost(graph, edge, p, new_q), penalty),
                _min(edge_cost(graph, edge, new_p, q), penalty),
                _min(edge_cost(graph, edge, new_p, new_q), penalty),
            )
            truncated |= parts[4]
        rise_a, rise_b, forward, backward, _ = parts
        flow = -_min(-_min(np.float64(flows[edge]), forward), backward)
        capacities[edge], residual[2 * edge], residual[2 * edge + 1] = forward, forward - flow, backward + flow
        terminal[a] += rise_a - flow
        terminal[b] += rise_b + flow
    return truncated


@lean_helper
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


@inlined
def _min(a: float, b: float) -> float:
    """Quicker than numba's, which looks for NaN."""
    return a if a < b else b


@inlined
def _rise(old: float, new: float) -> float:
    return 0.0 if old == new else -_min(-_min(new - old, _UNCUTTABLE), _UNCUTTABLE)


@lean_kernel
def _read_cut(
    graph: Pairwise, residual: Floats, sides: NDArray[np.uint8], alpha: int, capacities: Floats, flows: Flows,
    labels: Ints,
) -> None:  # fmt: skip
    for edge in range(len(flows)):
        flows[edge] = capacities[edge] - residual[2 * edge]
    for a in range(len(labels)):
        labels[a] = alpha if (sides[a] == SINK) & (alpha < label_count(graph, a)) else labels[a]


@lean_kernel
def _gains(graph: Pairwise, net: Network, old: Ints, new: Ints, penalty: float) -> bool:
    starts, unary, change, size = graph.starts, graph.unary, 0.0, 0.0
    for v in range(len(old)):
        if old[v] == new[v]:
            continue
        rise = _min(unary[starts[v] + new[v]], penalty) - _min(unary[starts[v] + old[v]], penalty)
        change, size = change + rise, size + abs(rise)
        for slot in range(net.starts[v], net.ends[v]):
            other, edge = net.neighbours[slot], net.arcs[slot] // 2
            if other > v or old[other] == new[other]:  # An edge between two that changed counts once.
                a, b = graph.first[edge], graph.second[edge]
                rise = _min(edge_cost(graph, edge, new[a], new[b]), penalty)
                rise -= _min(edge_cost(graph, edge, old[a], old[b]), penalty)
                change, size = change + rise, size + abs(rise)
    return change < -ROUNDING * size
