"""Exact minimisation on many chains at once, by dynamic programming.

Chains are stored in blocks of 16, as [block, position, label, lane], and padded with zero costs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel

from .lanes import LANES, add, aligned, if_less, load, multiply, splat, store, store_labels

Labels = NDArray[np.uint8]


class Links(NamedTuple):
    """The edge table, arranged so that a truncated one takes O(labels) work and not O(labels²).

    Label k is reached from sources[k] at costs[k], or from the best label of all at `cap`.
    """

    sources: Ints
    costs: Floats
    cap: float
    barrier: float  # +inf turns that shortcut off, as negative weights require


def table_links(table: Floats, negative_weights: bool) -> Links:
    cap = float(table.max())
    width = len(table) if negative_weights else int((table < cap).sum(axis=0).max())
    sources = np.argsort(table.T, axis=1, kind="stable")[:, :width].copy()
    costs = np.ascontiguousarray(np.take_along_axis(table.T, sources, axis=1))
    return Links(sources, costs, cap, np.inf if negative_weights else 0.0)


def to_lanes(values: Floats) -> Floats:
    """[chain, ...] as [block, ..., lane], starting on a cache line so that no vector straddles two."""
    blocks = -(-len(values) // LANES)
    padded = np.zeros((blocks * LANES, *values.shape[1:]))
    padded[: len(values)] = values
    return aligned(np.moveaxis(padded.reshape(blocks, LANES, *values.shape[1:]), 1, -1))


@kernel
def solve_chains(unary: Floats, weights: Floats, links: Links, labels: Labels, minima: Floats) -> None:
    """Fill `labels` [block, position, lane] and `minima` [chain] with each chain's best.

    weights[block, t, lane] belongs to the edge from t − 1 to t. Ties are broken in a fixed order.
    """
    blocks, length, count, _ = unary.shape
    costs, edges, row = unary.ravel(), weights.ravel(), count * LANES
    fronts, pointers = np.empty(2 * row), np.empty(length * row + LANES, np.uint8)
    for block in range(blocks):
        lowest, best = splat(0.0), splat(0.0)
        for k in range(count):
            store(fronts, k * LANES, lowest)
        for t in range(length):
            position, old = block * length + t, t % 2 * row
            weight = load(edges, position * LANES)
            jump, origin = add(add(lowest, splat(links.barrier)), multiply(weight, splat(links.cap))), best
            lowest = splat(np.inf)
            for k in range(count):
                cost, source = jump, origin
                for j in range(links.sources.shape[1]):
                    near = links.sources[k, j]
                    rival = add(load(fronts, old + near * LANES), multiply(weight, splat(links.costs[k, j])))
                    source, cost = if_less(rival, cost, splat(near), source), if_less(rival, cost, rival, cost)
                cost = add(cost, load(costs, position * row + k * LANES))
                store(fronts, row - old + k * LANES, cost)
                store_labels(pointers, t * row + k * LANES, source)
                best, lowest = if_less(cost, lowest, splat(k), best), if_less(cost, lowest, cost, lowest)
        store(minima, block * LANES, lowest)
        store_labels(pointers, length * row, best)
        for lane in range(LANES):
            labels[block, length - 1, lane] = pointers[length * row + lane]
        for t in range(length - 1, 0, -1):
            for lane in range(LANES):
                labels[block, t - 1, lane] = pointers[np.uint64(t * row + labels[block, t, lane] * LANES + lane)]
