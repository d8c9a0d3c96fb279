"""The two forests of a maximum flow: the nodes that the source is known to reach, and those that reach the sink."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Ints
from ttmrf_core.lean import inlined

from .network import Indices, Network

SOURCE, SINK, FREE = range(3)
ROOT, _ORPHAN = 2**32 - 1, 2**32 - 2  # in place of an arc to a parent
_UNREACHED = 2**31


class Trees(NamedTuple):
    side: NDArray[np.uint8]
    parent: Indices  # the arc to it
    above: Indices  # that arc's head
    depth: Indices
    checked: Ints  # after which path `depth` was last known to be right
    queued: NDArray[np.bool_]  # whether in `active`
    active: Indices  # Two queues, each its front and back and then a ring.
    orphans: Indices


def new_trees(nodes: int) -> Trees:
    """Room for any number of flows on that many nodes."""
    parent, above, depth = np.empty((3, nodes), np.uint32)
    active, orphans = np.empty((2, nodes + 3), np.uint32)
    active[:2] = orphans[:2] = 2
    side, checked, queued = np.empty(nodes, np.uint8), np.empty(nodes, np.int64), np.empty(nodes, bool)
    return Trees(side, parent, above, depth, checked, queued, active, orphans)


@inlined
def _push(queue: Indices, a: np.uint32) -> None:
    back = queue[1]
    queue[back], queue[1] = a, back + 1 if back + 1 < len(queue) else 2


@inlined
def waiting(queue: Indices) -> bool:
    return queue[0] != queue[1]  # type: ignore[no-any-return]


@inlined
def pop(queue: Indices) -> np.uint32:
    front = queue[0]
    queue[0] = front + 1 if front + 1 < len(queue) else 2
    return queue[front]  # type: ignore[no-any-return]


@inlined
def _activate(trees: Trees, a: np.uint32) -> None:
    if not trees.queued[a]:
        trees.queued[a] = True
        _push(trees.active, a)


@inlined
def orphan(trees: Trees, a: np.uint32) -> None:
    trees.parent[a] = _ORPHAN
    _push(trees.orphans, a)


@inlined
def upward(arc: np.uint32, side: int) -> np.uint32:
    """Given an arc from child to parent, the one that flow takes: itself in the sink's tree, and else its reverse."""
    return np.uint32(arc ^ side ^ SINK)


@inlined
def plant(net: Network, trees: Trees) -> None:
    """Make a root of each node that has terminal capacity."""
    for a in range(len(net.terminal)):
        trees.side[a] = SINK * (net.terminal[a] < 0) + FREE * (net.terminal[a] == 0)
        trees.parent[a], trees.depth[a], trees.checked[a], trees.queued[a] = ROOT, 1, 0, False


@inlined
def wake(trees: Trees, side: int) -> None:
    """Make all of one tree active."""
    for a in range(len(trees.side)):
        if trees.side[a] == side:
            _activate(trees, np.uint32(a))


@inlined
def grow(net: Network, trees: Trees, a: np.uint32) -> int:
    """Adopt free neighbours, and give an arc from the source's tree to the sink's if one turns up, or else −1."""
    side, checked, depth = trees.side[a], trees.checked[a], trees.depth[a] + 1
    for slot in range(net.starts[a], net.ends[a]):
        back, b = np.uint32(net.arcs[slot] ^ 1), net.neighbours[slot]
        if net.residual[upward(back, side)] > 0:
            if trees.side[b] == FREE:
                trees.side[b] = side
                _activate(trees, b)
            elif trees.side[b] != side:
                return upward(back, side)  # type: ignore[return-value]
            elif (trees.checked[b] > checked) | (trees.depth[b] <= depth):
                continue
            trees.parent[b], trees.above[b], trees.checked[b], trees.depth[b] = back, a, checked, depth
    return -1


@inlined
def _distance(trees: Trees, start: np.uint32, now: int) -> int:
    """How far the root is, or _UNREACHED if the way there ends at an orphan."""
    a, steps = start, 0
    while trees.checked[a] != now and trees.parent[a] < _ORPHAN:
        a, steps = trees.above[a], steps + 1
    if trees.parent[a] == _ORPHAN:
        return _UNREACHED
    if trees.parent[a] == ROOT:
        trees.checked[a], trees.depth[a] = now, 1
    found: int = steps + trees.depth[a]
    a = start
    for step in range(steps):
        trees.checked[a], trees.depth[a] = now, found - step
        a = trees.above[a]
    return found


@inlined
def adopt(net: Network, trees: Trees, a: np.uint32, now: int) -> None:
    """Give an orphan the parent nearest to a root, or else free it and orphan its children."""
    side, best, nearest = trees.side[a], net.starts[a], _UNREACHED
    for slot in range(net.starts[a], net.ends[a]):
        if (trees.side[net.neighbours[slot]] == side) & (net.residual[upward(net.arcs[slot], side)] > 0):
            steps = _distance(trees, net.neighbours[slot], now)
            if steps < nearest:
                best, nearest = slot, steps
    if nearest < _UNREACHED:
        trees.parent[a], trees.above[a] = net.arcs[best], net.neighbours[best]
        trees.checked[a], trees.depth[a] = now, nearest + 1
        return
    for slot in range(net.starts[a], net.ends[a]):
        arc, b = net.arcs[slot], net.neighbours[slot]
        if trees.side[b] == side:
            if net.residual[upward(arc, side)] > 0:
                _activate(trees, b)
            if trees.parent[b] == arc ^ 1:
                orphan(trees, b)
    trees.side[a] = FREE
