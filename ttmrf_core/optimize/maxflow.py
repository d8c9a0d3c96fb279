"""Maximum flow by two search trees that are repaired, not regrown (Boykov and Kolmogorov 2004)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel

Indices = NDArray[np.uint32]  # Unsigned, so that numba need not test for a negative index.

FREE, SOURCE, SINK = 0, 1, 2
_ROOT, _ORPHAN = 2**32 - 1, 2**32 - 2  # in place of an arc to a parent
_UNREACHED = 2**31


class Network(NamedTuple):
    """The arcs that leave node a are starts[a]:starts[a + 1]."""

    starts: Indices
    heads: Indices
    sisters: Indices  # the same edge in the other direction
    arcs: Indices  # (edges,) the arc from each edge's first node to its second
    residual: Floats  # (arcs,)
    terminal: Floats  # (nodes,) capacity from the source if positive, and to the sink if negative
    tree: NDArray[np.uint8]  # After `saturate`, the SINK nodes are the smallest sink side of a minimum cut.


def network(nodes: int, first: Ints, second: Ints) -> Network:
    """Those edges, in both directions, with no capacity yet."""
    tails, heads = np.concatenate([first, second]), np.concatenate([second, first])
    order = np.argsort(tails, kind="stable")
    place = np.empty(len(order), np.uint32)
    place[order] = np.arange(len(order))
    return Network(
        starts=np.searchsorted(tails[order], np.arange(nodes + 1)).astype(np.uint32),
        heads=heads[order].astype(np.uint32),
        sisters=np.roll(place, len(first))[order],
        arcs=place[: len(first)],
        residual=np.zeros(len(order)),
        terminal=np.zeros(nodes),
        tree=np.zeros(nodes, np.uint8),
    )


@kernel
def saturate(net: Network) -> None:
    """Send as much flow as fits, leaving what remains in `residual` and `terminal`. Capacities must be finite.

    The stages are closures, which numba inlines: as functions they would spend most of their time
    counting references to these arrays.
    """
    starts, heads, sisters, _, residual, terminal, tree = net
    nodes = len(tree)
    parent, depth = np.full(nodes, _ROOT, np.uint32), np.ones(nodes, np.int64)
    checked = np.zeros(nodes, np.int64)  # when `depth` was last known to be right
    active, queued = np.empty(nodes + 1, np.uint32), np.zeros(nodes, np.bool_)
    orphans = np.empty(nodes + 1, np.uint32)
    ends = np.zeros(4, np.int64)  # the front and back of those two rings

    def push(ring: Indices, back: int, a: int) -> None:
        ring[ends[back]] = a
        ends[back] = ends[back] + 1 if ends[back] < nodes else 0

    def pop(ring: Indices, front: int) -> int:
        a: int = ring[ends[front]]
        ends[front] = ends[front] + 1 if ends[front] < nodes else 0
        return a

    def activate(a: int) -> None:
        if not queued[a]:
            queued[a] = True
            push(active, 1, a)

    def orphan(a: int) -> None:
        parent[a] = _ORPHAN
        push(orphans, 3, a)

    def outward(arc: int, side: int) -> int:
        """The arc that flow takes if this one leads away from the tree's root."""
        return arc if side == SOURCE else sisters[arc]

    def grow(a: int) -> int:
        """Adopt free neighbours, and give an arc from the source's tree to the sink's if one turns up."""
        bridge = -1
        for index in range(starts[a], starts[a + 1]):
            arc, b = outward(np.uint32(index), tree[a]), heads[index]  # type: ignore[arg-type]
            if residual[arc] > 0:
                if tree[b] == FREE:
                    tree[b], parent[b], checked[b], depth[b] = tree[a], sisters[index], checked[a], depth[a] + 1
                    activate(b)
                elif tree[b] != tree[a]:
                    bridge = arc
                    break
                elif checked[b] <= checked[a] and depth[b] > depth[a] + 1:
                    parent[b], checked[b], depth[b] = sisters[index], checked[a], depth[a] + 1
        return bridge

    def narrowest(a: int, flow: float) -> float:
        while parent[a] != _ROOT:
            flow = min(flow, residual[outward(sisters[parent[a]], tree[a])])
            a = heads[parent[a]]
        return min(flow, abs(float(terminal[a])))

    def send(arc: int, flow: float) -> None:
        residual[arc] -= flow
        residual[sisters[arc]] += flow

    def drain(a: int, flow: float) -> None:
        while parent[a] != _ROOT:
            arc, above = outward(sisters[parent[a]], tree[a]), heads[parent[a]]
            send(arc, flow)
            if residual[arc] == 0:
                orphan(a)
            a = above
        terminal[a] -= flow if tree[a] == SOURCE else -flow
        if terminal[a] == 0:
            orphan(a)

    def distance(start: int, now: int) -> int:
        """How far the root is, or _UNREACHED if the way there ends at an orphan."""
        a, steps = start, 0
        while checked[a] != now and parent[a] < _ORPHAN:
            a, steps = heads[parent[a]], steps + 1
        if parent[a] == _ROOT:
            checked[a], depth[a] = now, 1
        found = steps + int(depth[a]) if parent[a] != _ORPHAN else _UNREACHED
        a, steps = start, found
        while found < _UNREACHED and checked[a] != now:
            checked[a], depth[a] = now, steps
            a, steps = heads[parent[a]], steps - 1
        return found

    def adopt(a: int, now: int) -> None:
        """Give an orphan the parent nearest to a root, or else free it and orphan its children."""
        best, nearest = 0, _UNREACHED
        for arc in range(starts[a], starts[a + 1]):
            if tree[heads[arc]] == tree[a] and residual[outward(sisters[arc], tree[a])] > 0:
                steps = distance(heads[arc], now)
                if steps < nearest:
                    best, nearest = arc, steps
        if nearest < _UNREACHED:
            parent[a], checked[a], depth[a] = best, now, nearest + 1
        else:
            for arc in range(starts[a], starts[a + 1]):
                if tree[heads[arc]] == tree[a]:
                    if residual[outward(sisters[arc], tree[a])] > 0:
                        activate(heads[arc])
                    if parent[heads[arc]] == sisters[arc]:
                        orphan(heads[arc])
            tree[a] = FREE

    for a in range(nodes):  # Most paths have one arc, and need no tree.
        for arc in range(starts[a], starts[a + 1] if terminal[a] < 0 else starts[a]):
            flow = max(min(-terminal[a], terminal[heads[arc]], residual[sisters[arc]]), 0.0)
            send(sisters[arc], flow)
            terminal[a] += flow
            terminal[heads[arc]] -= flow
    for a in range(nodes):
        tree[a] = SOURCE if terminal[a] > 0 else SINK if terminal[a] < 0 else FREE
        if tree[a] == SINK:  # The flow is maximal once one tree cannot grow, and this is usually the smaller.
            activate(a)
    now = 0
    while ends[0] != ends[1]:
        node = pop(active, 0)
        queued[node] = False
        while tree[node] != FREE:
            bridge = grow(node)
            if bridge < 0:
                break
            tail, head, now = heads[sisters[bridge]], heads[bridge], now + 1
            flow = narrowest(tail, narrowest(head, residual[bridge]))
            send(bridge, flow)
            drain(tail, flow)
            drain(head, flow)
            while ends[2] != ends[3]:
                adopt(pop(orphans, 2), now)
