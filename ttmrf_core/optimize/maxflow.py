"""Maximum flow by two search trees that are repaired, not regrown (Boykov and Kolmogorov 2004).

Before the trees grow, two sweeps pass each node's surplus or lack on to its neighbours. That changes no
cut but by a constant. Most of it cancels on the way, and the rest gathers in a few nodes, so that about a
tenth as many paths are left to find.
"""

import numpy as np

from ttmrf_core.lean import inlined, lean_kernel

from .network import Network, send
from .search_trees import FREE, ROOT, SINK, SOURCE, Trees, adopt, grow, orphan, plant, pop, upward, waiting, wake


@lean_kernel
def saturate(net: Network, trees: Trees) -> None:
    """Send as much flow as fits, leaving what remains in `residual` and `terminal`. Capacities must be finite.

    Afterwards the nodes whose `trees.side` is SINK are the smallest sink side of a minimum cut.
    """
    _sweep(net, False)
    _sweep(net, True)
    plant(net, trees)
    # The flow is maximal once one tree cannot grow, and in a move that changes little the sink's stays small.
    # If that takes long the source's grows too, since paths are shorter where two trees meet halfway.
    wake(trees, SINK)
    now, patience = 0, len(net.terminal) // 3
    while waiting(trees.active):
        if patience == 0:
            wake(trees, SOURCE)
        patience -= 1
        node = pop(trees.active)
        trees.queued[node] = False
        while trees.side[node] != FREE:
            bridge = grow(net, trees, node)
            if bridge < 0:
                break
            _augment(net, trees, np.uint32(bridge))
            now += 1
            while waiting(trees.orphans):
                adopt(net, trees, pop(trees.orphans), now)


@inlined
def _sweep(net: Network, forward: bool) -> None:
    """Each node in turn hands as much of its terminal capacity as fits to the nodes still to come."""
    nodes = len(net.terminal)
    for i in range(nodes):
        a = np.uint32(i if forward else nodes - 1 - i)
        rest = net.terminal[a]
        for slot in range(net.middles[a], net.ends[a]) if forward else range(net.starts[a], net.middles[a]):
            arc = net.arcs[slot]
            most, least = net.residual[arc], -net.residual[arc ^ np.uint32(1)]
            flow = rest if rest < most else most
            flow = flow if flow > least else least
            send(net, arc, flow)
            net.terminal[net.neighbours[slot]] += flow
            rest -= flow
        net.terminal[a] = rest


@inlined
def _augment(net: Network, trees: Trees, bridge: np.uint32) -> None:
    """Fill the path through an arc from the source's tree to the sink's. What it cuts off becomes an orphan."""
    ends, flow = (net.heads[bridge ^ np.uint32(1)], net.heads[bridge]), net.residual[bridge]
    for side in range(2):
        a = ends[side]
        while trees.parent[a] != ROOT:
            room = net.residual[upward(trees.parent[a], side)]
            flow, a = room if room < flow else flow, trees.above[a]
        room = abs(net.terminal[a])
        flow = room if room < flow else flow
    send(net, bridge, flow)
    for side in range(2):
        a = ends[side]
        while trees.parent[a] != ROOT:
            arc = upward(trees.parent[a], side)
            send(net, arc, flow)
            if net.residual[arc] == 0:
                orphan(trees, a)
            a = trees.above[a]
        net.terminal[a] -= flow if side == SOURCE else -flow
        if net.terminal[a] == 0:
            orphan(trees, a)
