"""Exact minimisation on 16 chains at once, by dynamic programming.

A block of chains is stored as [position, label, lane], and padded with zero costs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats
from ttmrf_core.lean import inlined, lean_helper

from .lanes import LANES, add, aligned, load, minimum, multiply, prefetch, splat, store
from .tags import TAGS, tag_at, tagged, tagged_like

Labels = NDArray[np.uint8]
NEARLY_ZERO = 1e-200  # A tagged zero would be subnormal, which some processors add slowly.
_OUT_OF_REACH = 1e300
_CACHED, _AHEAD = 1_000_000, 384  # costs that stay in the processor's cache, and how far ahead to fetch the rest


class Band(NamedTuple):
    """An edge table that depends on the distance between labels alone, less its diagonal.

    A label is reached from those up to len(costs) away, or from the best of all at `cap`. So a
    truncated table takes O(labels) work and not O(labels²).
    """

    costs: Floats  # at distance 1, 2, …
    cap: float
    barrier: float  # added to that shortcut; it turns it off, as negative costs require
    labels: int


class Room(NamedTuple):
    """What one thread needs to solve a block."""

    fronts: Floats  # two of them, between rows that no label can come from
    sources: Floats  # tagged with the best label before each; the last vector holds the minima


def jump_costs(table: Floats) -> Floats | None:
    """What a jump of 1, 2, … labels adds to the diagonal; None unless the table is finite and depends on no more."""
    labels = np.arange(len(table))
    if len(table) < 2 or np.isinf(table).any() or (table != table[0, np.abs(labels[:, None] - labels)]).any():
        return None
    return np.asarray(table[0, 1:] - table[0, 0])


def band_of(table: Floats, negative_weights: bool) -> Band | None:
    if len(table) > TAGS or (costs := jump_costs(table)) is None:
        return None
    if negative_weights or costs.min() < 0:
        return Band(costs, 0.0, _OUT_OF_REACH, len(table))
    reach = np.flatnonzero(costs < costs.max()).max(initial=0) + 1
    return Band(costs[:reach].copy(), float(costs.max()), 0.0, len(table))


def new_room(band: Band, length: int) -> Room:
    fronts = np.full((2 * band.labels + 3 * len(band.costs)) * LANES, _OUT_OF_REACH)
    return Room(aligned(fronts), aligned(np.zeros((length * band.labels + 1) * LANES)))


@inlined
def _forward(
    costs: Floats, weights: Floats, first: int, length: int, band: Band, room: Room, wide: bool, large: bool
) -> None:
    """A band wider than 1 and costs that outgrow the cache each need more code, which would slow the other cases."""
    fronts, sources = room
    row, margin, nearest = band.labels * LANES, len(band.costs) * LANES, band.costs[0]
    old, new = margin, 2 * margin + row
    lowest = splat(NEARLY_ZERO)
    for k in range(band.labels):
        store(fronts, old + k * LANES, lowest)
    for t in range(length):
        weight = load(weights, (first + t) * LANES)
        jump = tagged_like(add(add(lowest, splat(band.barrier)), multiply(weight, splat(band.cap))), lowest)
        step = multiply(weight, splat(nearest))
        lowest = splat(np.inf)
        for k in range(band.labels):
            at = old + k * LANES
            near = minimum(load(fronts, at - LANES), load(fronts, at + LANES))
            best = minimum(minimum(tagged_like(add(near, step), near), load(fronts, at)), jump)
            if large:
                prefetch(costs, (first + t) * row + k * LANES + _AHEAD)
                prefetch(costs, (first + t) * row + k * LANES + _AHEAD + LANES // 2)
            if wide:
                for d in range(2, len(band.costs) + 1):
                    near = minimum(load(fronts, at - d * LANES), load(fronts, at + d * LANES))
                    far = add(near, multiply(load(weights, (first + t) * LANES), splat(band.costs[np.uint64(d - 1)])))
                    best = minimum(best, tagged_like(far, near))
            store(sources, t * row + k * LANES, best)
            total = tagged(add(best, load(costs, (first + t) * row + k * LANES)), k)
            store(fronts, new + k * LANES, total)
            lowest = minimum(lowest, total)
        old, new = new, old
    store(sources, length * row, lowest)


@lean_helper
def solve_block(costs: Floats, weights: Floats, first: int, length: int, band: Band, room: Room) -> None:
    """Run forward over `length` positions from `first`. A position's weight belongs to the edge that leads to it."""
    if len(band.costs) > 1:
        _forward(costs, weights, first, length, band, room, True, True)
    elif len(costs) > _CACHED:
        _forward(costs, weights, first, length, band, room, False, True)
    else:
        _forward(costs, weights, first, length, band, room, False, False)


@lean_helper
def trace_back(band: Band, room: Room, length: int, labels: Labels, first: int, across: int, along: int) -> None:
    """After `solve_block`, write each chain's best labels to labels[first + lane · across + position · along]."""
    sources, row = room.sources, band.labels * LANES
    for lane in range(0, LANES, 4):  # Four at a time, so that their loads overlap.
        at, a, b, c, d = first + lane * across + length * along, 0, 0, 0, 0
        for t in range(length, 0, -1):
            at, base = at - along, t * row + lane
            prefetch(sources, base - 6 * row + b * LANES)  # A chain's label seldom changes.
            a, b = tag_at(sources, base + a * LANES), tag_at(sources, base + 1 + b * LANES)
            c, d = tag_at(sources, base + 2 + c * LANES), tag_at(sources, base + 3 + d * LANES)
            labels[np.uint64(at)], labels[np.uint64(at + across)] = a, b
            labels[np.uint64(at + 2 * across)], labels[np.uint64(at + 3 * across)] = c, d
