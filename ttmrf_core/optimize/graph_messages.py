"""Sequential message passing on any pairwise graph, in double precision.

Every cost and message is kept at or above zero, so a rounding error is small relative to its
result. Each result is shrunk by more than that error, and the bound is therefore a true one.
"""

from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper, lean_kernel

from .ledger import EPSILON, ROUNDING
from .pairwise import Pairwise, lowest_costs

CEILING = 1e200  # Messages that grow for ever stop here, since +inf means that a label is impossible.


class Arcs(NamedTuple):
    """Each edge from both ends. Those of variable a are starts[a]:starts[a + 1], to earlier variables first.

    With label p here and q at `other`, an arc costs weight · tables[table + p · near + q · far] − lowest.
    """

    starts: Ints
    middles: Ints  # where the arcs to later variables begin
    other: Ints
    message: Ints  # where the edge's one message begins
    table: Ints
    near: Ints
    far: Ints
    weight: Floats
    lowest: Floats


class GraphMessages:
    """The messages of TRW-S, or of BP if not `reweighted`. A variable lies on at least `chains` chains."""

    tolerance = 1e-10

    def __init__(self, graph: Pairwise, reweighted: bool = True, chains: int = 1) -> None:
        self._graph, counts = graph, np.diff(graph.starts)
        room = np.maximum(counts[graph.first], counts[graph.second])
        minima = lowest_costs(graph)
        node_minima, edge_minima = np.split(np.where(minima < np.inf, minima, 0), [len(counts)])
        self.floor, self.margin = float(minima.sum()), ROUNDING * float(np.abs(minima[minima < np.inf]).sum())
        self._arcs = arcs = _arcs(graph, np.cumsum(room) - room, edge_minima)
        self._unary = graph.unary - np.repeat(node_minima, counts)
        crossing = np.maximum(arcs.middles - arcs.starts[:-1], arcs.starts[1:] - arcs.middles)
        self._shares = 1 / np.maximum(crossing, chains) if reweighted else np.ones(len(counts))
        self._scratch = np.empty((2, counts.max()))
        self.messages = np.zeros(room.sum())

    def iterate(self) -> float:
        """Pass forward and back, and give the bound: +inf if some variable has no possible label."""
        state = self._graph.starts, self._unary, self._graph.tables, self._arcs, self._shares, self.messages
        sweep(*state, self._scratch, True)
        return self.floor + sweep(*state, self._scratch, False) - self.margin

    def labelling(self, unary: Floats | None = None) -> Ints:
        """Each variable's best label given the labels of earlier variables and the messages of later ones."""
        graph, labels = self._graph, np.empty(len(self._shares), np.int64)
        _label(graph.starts, self._unary if unary is None else unary, graph.tables, self._arcs, self.messages, labels)
        return labels


def _arcs(graph: Pairwise, message_starts: Ints, lowest: Floats) -> Arcs:
    counts = np.diff(graph.starts)
    here, other = np.concatenate([graph.first, graph.second]), np.concatenate([graph.second, graph.first])
    keys = 2 * here + (other > here)
    order = np.argsort(keys, kind="stable")
    limits = np.searchsorted(keys[order], np.arange(2 * len(counts) + 1))
    edge, from_first = order % max(len(graph.first), 1), order < len(graph.first)
    width = counts[graph.second[edge]]
    return Arcs(
        limits[::2].copy(), limits[1::2].copy(), other[order], message_starts[edge], graph.table_starts[edge],
        np.where(from_first, width, 1), np.where(from_first, 1, width), graph.weights[edge], lowest[edge],
    )  # fmt: skip


@lean_kernel
def sweep(
    starts: Ints, unary: Floats, tables: Floats, arcs: Arcs, shares: Floats, messages: Floats, scratch: Floats,
    forward: bool,
) -> float:  # fmt: skip
    """Send every message one way, and give the sum of the constants taken out, less its rounding error."""
    gained, error = 0.0, 0.0
    for i in range(len(shares)):
        a = i if forward else len(shares) - 1 - i
        count, low = starts[a + 1] - starts[a], np.inf
        shrink = 1 - (2 * (arcs.starts[a + 1] - arcs.starts[a]) + 8) * EPSILON
        for p in range(count):
            belief = unary[starts[a] + p]
            for arc in range(arcs.starts[a], arcs.starts[a + 1]):
                belief += messages[arcs.message[arc] + p]
            if belief == np.inf:
                unary[starts[a] + p] = np.inf
            scratch[0, p] = belief * shrink
            low = min(low, scratch[0, p])
        if low == np.inf:
            return np.inf
        begin, end = (arcs.middles[a], arcs.starts[a + 1]) if forward else (arcs.starts[a], arcs.middles[a])
        gained += low * (1 - (end - begin) * shares[a])
        error += abs(gained)
        for arc in range(begin, end):
            at, others = arcs.message[arc], starts[arcs.other[arc] + 1] - starts[arcs.other[arc]]
            low = np.inf
            for p in range(count):
                scratch[1, p] = shares[a] * scratch[0, p] - messages[at + p] if scratch[0, p] < np.inf else np.inf
                low = min(low, scratch[1, p])
            strides = arcs.table[arc], arcs.near[arc], arcs.far[arc]
            rise = _send(scratch, count, low, tables, strides, arcs.weight[arc], arcs.lowest[arc], messages, at, others)
            if rise == np.inf:
                for p in range(count):
                    unary[starts[a] + p] = np.inf
                return np.inf
            gained += low + rise
            error += abs(gained) + abs(low) + rise
    return gained - error * EPSILON


@lean_helper
def _send(
    scratch: Floats, count: int, low: float, tables: Floats, strides: tuple[int, int, int], weight: float,
    lowest: float, messages: Floats, at: int, others: int,
) -> float:  # fmt: skip
    """message(q) = min over p of scratch[1, p] − low + cost(p, q), less its least value, which is returned."""
    (table, near, far), rise = strides, np.inf
    for q in range(others):
        best = np.inf
        for p in range(count):
            value = (scratch[1, p] - low) + (weight * tables[np.uint64(table + p * near + q * far)] - lowest)
            best = value if value < best else best
        messages[at + q] = best if best == np.inf else min(best * (1 - 4 * EPSILON), CEILING)
        rise = min(rise, messages[at + q])
    if rise < np.inf:
        for q in range(others):
            messages[at + q] -= rise
    return rise


@lean_kernel
def _label(starts: Ints, unary: Floats, tables: Floats, arcs: Arcs, messages: Floats, labels: Ints) -> None:
    for a in range(len(labels)):
        low, labels[a] = np.inf, 0
        for p in range(starts[a + 1] - starts[a]):
            value = min(unary[starts[a] + p], CEILING**1.5)  # If no label is possible, break the fewest rules.
            for arc in range(arcs.starts[a], arcs.middles[a]):
                entry = arcs.table[arc] + p * arcs.near[arc] + labels[arcs.other[arc]] * arcs.far[arc]
                value += min(arcs.weight[arc] * tables[entry] - arcs.lowest[arc], CEILING)
            for arc in range(arcs.middles[a], arcs.starts[a + 1]):
                value += min(messages[arcs.message[arc] + p], CEILING)
            if value < low:
                low, labels[a] = value, p
