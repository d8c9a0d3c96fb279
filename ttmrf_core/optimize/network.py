"""A flow network. Edge e has the arc 2e from its first node to its second, and 2e + 1 back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import inlined, lean_kernel

Indices = NDArray[np.uint32]  # Unsigned, so that numba need not test for a negative index.


class Network(NamedTuple):
    """The arcs that leave node a have the slots starts[a]:ends[a]. From middles[a] on they lead to later nodes."""

    starts: Indices
    middles: Indices
    ends: Indices
    arcs: Indices  # (slots,)
    neighbours: Indices  # (slots,) heads[arcs]
    heads: Indices  # (arcs,)
    residual: Floats  # (arcs,)
    terminal: Floats  # (nodes,) capacity from the source if positive, and to the sink if negative


def network(nodes: int, first: Ints, second: Ints) -> Network:
    """Those edges, in both directions. The caller sets `residual` and `terminal`."""
    starts, middles, ends = np.zeros((3, nodes), np.uint32)
    arcs, neighbours, heads = np.empty((3, 2 * len(first)), np.uint32)
    net = Network(starts, middles, ends, arcs, neighbours, heads, np.empty(len(arcs)), np.empty(nodes))
    _connect(net, first, second)
    return net


@lean_kernel
def _connect(net: Network, first: Ints, second: Ints) -> None:
    """A counting sort. While it runs, `middles` and `ends` say where each node's next two kinds of arc go."""
    starts, middles, ends, arcs, neighbours, heads, _, _ = net
    for edge in range(len(first)):
        a, b = np.uint32(first[edge]), np.uint32(second[edge])
        heads[2 * edge], heads[2 * edge + 1] = b, a
        middles[b if a < b else a] += 1
        ends[a if a < b else b] += 1
    slot = np.int64(0)
    for node in range(len(starts)):
        earlier, later = np.int64(middles[node]), np.int64(ends[node])
        starts[node], middles[node], ends[node] = slot, slot, slot + earlier
        slot += earlier + later
    for edge in range(len(first)):
        up = 2 * edge + (first[edge] > second[edge])
        low, high = heads[np.uint32(up ^ 1)], heads[np.uint32(up)]
        onward, back = ends[low], middles[high]
        arcs[onward], neighbours[onward], ends[low] = up, high, onward + 1
        arcs[back], neighbours[back], middles[high] = up ^ 1, low, back + 1


@inlined
def send(net: Network, arc: np.uint32, flow: float) -> None:
    net.residual[arc] -= flow
    net.residual[arc ^ np.uint32(1)] += flow
