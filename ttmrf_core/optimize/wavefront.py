"""Sequential message passing on a grid, 16 pixels at a time, for tables that depend on |p − q| alone.

The rows are cut into 16 bands, and at step t lane l works down column t − l of band l. A pixel
still comes after its left and upper neighbours, so the messages are those of the row-major order.
Arrays are [step, row in the band, ..., lane], padded with zero costs. An edge is stored at its later
pixel, side 0 for the left one and 1 for the upper; one that joins two bands is stored in both.

Energies are rounded down to whole multiples of a quantum. The sums are then exact, so the bound
is a true one although a number takes only 32 bits.
"""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper, lean_kernel
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.grid import WeightedGrid, weighted_grid

from .chains import jump_costs
from .integer_lanes import (
    fill,
    get,
    least,
    minus,
    plus,
    prefetch,
    put,
    shift_down,
    to_next_lane,
    to_previous_lane,
    total,
    where_less,
)
from .lanes import LANES, aligned
from .ledger import ROUNDING
from .pairwise import MAX_ENERGY, largest

Wholes = NDArray[np.int32]

FAR = 2**30  # above any belief, with room left to add an edge's cost
CLAMP = 8  # A label this many edge costs above the best one never shapes a message.


class Wavefront:
    """The messages of TRW-S, or of BP if not `reweighted`. Build it with `of`."""

    tolerance = 1e-7

    def __init__(self, grid: WeightedGrid, profile: Floats, reweighted: bool) -> None:
        rows, columns, labels = grid.unary.shape
        steps, band = columns + LANES - 1, -(-rows // LANES)
        self._grid, self._halve = grid, int(reweighted)
        weights = np.stack([grid.left, grid.above], axis=-1)
        self._largest = float(weights.max() * profile[-1])
        self._quantum = 2.0 ** math.ceil(math.log2((CLAMP + 4) * self._largest / FAR))
        self._unary = _zeros(steps, band + 1, labels)
        self._costs = _zeros(steps + 1, band + 1, 2, len(profile))
        self.messages = _zeros(steps + 1, band + 1, 2, labels)
        self._scratch = _zeros(2, labels + 2 * len(profile))
        self._scratch[:] = FAR
        self._chosen = _zeros(steps + 1, band + 1)

        lowest, clamp = np.empty((rows, columns)), CLAMP * self._largest / self._quantum
        self._exact = _pack(grid.unary, weights, profile, self._quantum, clamp, lowest, self._unary, self._costs)
        shared = float(weights.sum() * grid.table[0, 0])
        self.floor = float(lowest.sum()) + shared if lowest.max() < np.inf else np.inf
        self.margin = ROUNDING * (float(np.abs(lowest).sum()) + abs(shared))

    @classmethod
    def of(cls, model: Model, reweighted: bool) -> Self | None:
        """None if the model is no such grid, or if 32 bits would be too coarse for it."""
        try:
            grid = weighted_grid(model, "the wavefront")
        except ValueError:
            return None
        rows, columns, labels = grid.unary.shape
        padded = (rows + 2 * LANES) * (columns + LANES) * labels
        profile = _profile(grid.table)
        weights = np.concatenate([grid.left.ravel(), grid.above.ravel()])
        if min(rows, columns) < 2 or padded > 3 * grid.unary.size + 10**6 or profile is None or weights.min() < 0:
            return None
        if (
            max(largest(model.tables), largest(model.weights)) >= MAX_ENERGY
            or weights.max() * profile[-1] < 1 / MAX_ENERGY
        ):
            return None
        front = cls(grid, profile, reweighted)
        if front.floor == np.inf:
            return None
        typical = min(np.median(weights[weights > 0]) * profile[profile > 0].min(), front._typical_cost())
        return front if front._quantum <= typical * (1e-3 if front._exact else 1e-6) else None

    def iterate(self) -> float:
        """Pass forward and back, and give the bound."""
        _pass(self._unary, self._costs, self.messages, self._scratch, self._halve, True)
        gained = _pass(self._unary, self._costs, self.messages, self._scratch, self._halve, False) * self._quantum
        return self.floor + gained * (1 - ROUNDING) - self.margin

    def labelling(self) -> Ints:
        """Each pixel's best label given the labels of earlier pixels and the messages of later ones."""
        _label(self._unary, self._costs, self.messages, self._chosen)
        (rows, columns), band = self._grid.left.shape, self._chosen.shape[1] - 1
        bands = [self._chosen[lane + 1 : lane + 1 + columns, :band, lane].T for lane in range(LANES)]
        return np.concatenate(bands, dtype=np.int64)[:rows].ravel()

    def _typical_cost(self) -> float:
        pixels = self._grid.unary.reshape(-1, self._grid.unary.shape[2])
        sample = pixels[:: len(pixels) // 500 + 1]
        rises = sample - sample.min(axis=1, keepdims=True)
        rises = rises[(rises > 0) & (rises < CLAMP * self._largest)]
        return float(np.median(rises)) if rises.size else np.inf


def _zeros(*shape: int) -> Wholes:
    return aligned(np.broadcast_to(np.int32(0), (*shape, LANES)))


def _profile(table: Floats) -> Floats | None:
    """What a jump of 1, 2, ... labels adds, up to the cost of all longer jumps; None for another kind of table."""
    rises = jump_costs(table)
    if rises is None or rises.min() < 0 or rises[-1] < rises.max():
        return None
    return np.asarray(rises[: np.flatnonzero(rises < rises[-1]).max(initial=-1) + 2])


@lean_kernel
def _pack(
    unary: Floats, weights: Floats, profile: Floats, quantum: float, clamp: float, lowest: Floats,
    packed: Wholes, costs: Wholes,
) -> bool:  # fmt: skip
    """Fill `lowest`, `packed` and `costs`, and say whether the rounding lost nothing."""
    rows, columns, labels = unary.shape
    band, scale, exact = packed.shape[1] - 1, 1 / quantum, True
    for step in range(len(packed)):
        for row in range(band):
            for lane in range(LANES):
                y, x = lane * band + row, step - lane
                if y >= rows or not 0 <= x < columns:
                    continue
                low = np.inf
                for k in range(labels):
                    low = unary[y, x, k] if unary[y, x, k] < low else low
                lowest[y, x] = low
                for k in range(labels):
                    value = (unary[y, x, k] - low) * scale
                    whole = int(value if value < clamp else clamp)
                    packed[step, row, k, lane] = whole
                    exact &= (whole == value) | (value >= clamp)
                for jump in range(len(profile)):
                    for side in range(2):
                        value = weights[y, x, side] * profile[jump] * scale
                        costs[step, row, side, jump, lane] = int(value)
                        exact &= int(value) == value
                    if row == 0 and lane > 0:
                        costs[step - 1, band, 1, jump, lane - 1] = costs[step, 0, 1, jump, lane]
    return exact


@lean_kernel
def _pass(unary: Wholes, costs: Wholes, messages: Wholes, scratch: Wholes, halve: int, forward: bool) -> int:
    """Send every message one way, and give the sum of the constants taken out of them."""
    steps, slots, labels, _ = unary.shape
    band, reach, gained = slots - 1, costs.shape[3], 0
    bits, second, way = fill(halve), scratch.shape[1] + reach, 1 if forward else -1

    def send(start: int, low: object, edge: int, ahead: Wholes, soon: int) -> None:  # A closure is inlined.
        """message(q) = min over p of scratch(p) + cost(|p − q|), less its least value `low`."""
        cap, one = get(costs, edge * reach + reach - 1), get(costs, edge * reach)
        two = get(costs, edge * reach + min(1, reach - 1))
        for k in range(labels):
            at = start + k
            best = least(get(scratch, at), plus(least(get(scratch, at - 1), get(scratch, at + 1)), one))
            if reach > 2:
                best = least(best, plus(least(get(scratch, at - 2), get(scratch, at + 2)), two))
            put(messages, edge * labels + k, least(minus(best, low), cap))
            prefetch(ahead, soon + k)
            prefetch(messages, (edge + 4 * way) * labels + k)
        for jump in range(3, reach):
            cost = minus(get(costs, edge * reach + jump - 1), low)
            for k in range(labels):
                rival = plus(least(get(scratch, start + k - jump), get(scratch, start + k + jump)), cost)
                put(messages, edge * labels + k, least(get(messages, edge * labels + k), rival))

    for i in range(steps):
        step = i if forward else steps - 1 - i
        for j in range(band):
            pixel = step * slots + (j if forward else band - 1 - j)
            left, above, right, below = 2 * pixel, 2 * pixel + 1, 2 * (pixel + slots), 2 * pixel + 3
            across, down, across_in, down_in = (right, below, left, above) if forward else (left, above, right, below)
            low_across = low_down = fill(FAR)
            for k in range(labels):
                old_across, old_down = get(messages, across * labels + k), get(messages, down * labels + k)
                arrived = plus(get(messages, across_in * labels + k), get(messages, down_in * labels + k))
                belief = plus(plus(get(unary, pixel * labels + k), arrived), plus(old_across, old_down))
                # The shares are rounded one up and one down, so that nothing is lost.
                to_across = minus(shift_down(plus(belief, bits), bits), old_across)
                to_down = minus(shift_down(belief, bits), old_down)
                put(scratch, reach + k, to_across)
                put(scratch, second + k, to_down)
                low_across, low_down = least(low_across, to_across), least(low_down, to_down)
            send(reach, low_across, across, unary, (pixel + 2 * way) * labels)
            send(second, low_down, down, costs, (across + 4 * way) * reach)
            gained += total(plus(low_across, low_down))
        _cross_bands(messages, step, forward)
    return gained


@lean_helper
def _cross_bands(messages: Wholes, step: int, forward: bool) -> None:
    _, slots, _, labels, _ = messages.shape
    top = (2 * (step + 1 if forward else step) * slots + 1) * labels
    bottom = top - 2 * labels  # the last slot of the step before
    for k in range(labels):
        if forward:
            put(messages, top + k, to_next_lane(get(messages, bottom + k)))
        elif step > 0:
            put(messages, bottom + k, to_previous_lane(get(messages, top + k)))


@lean_kernel
def _label(unary: Wholes, costs: Wholes, messages: Wholes, chosen: Wholes) -> None:
    """The labels of a step go to chosen[step + 1]."""
    steps, slots, labels, _ = unary.shape
    best = fill(0)
    for step in range(steps):
        best = to_next_lane(best)
        for pixel in range(step * slots, (step + 1) * slots - 1):
            left, above, low = get(chosen, pixel), best, fill(FAR + 1)
            for k in range(labels):
                later = plus(
                    get(messages, 2 * (pixel + slots) * labels + k), get(messages, (2 * pixel + 3) * labels + k)
                )
                earlier = plus(_cost(costs, 2 * pixel, left, k), _cost(costs, 2 * pixel + 1, above, k))
                value = plus(get(unary, pixel * labels + k), plus(earlier, later))
                best, low = where_less(value, low, fill(k), best), least(value, low)
            put(chosen, pixel + slots, best)


@lean_helper
def _cost(costs: Wholes, edge: int, neighbour: object, label: int) -> object:
    reach, cost = costs.shape[3], fill(0)
    minus_jump = least(minus(neighbour, fill(label)), minus(fill(label), neighbour))
    for shorter in range(reach):
        cost = where_less(minus_jump, fill(-shorter), get(costs, edge * reach + shorter), cost)
    return cost
