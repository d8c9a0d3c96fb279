"""The vector of a sweep, held as a train in flat arrays, and how a step takes cores from it and puts them back."""

import math
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper

from .gates import LEFT, NEITHER, PUT, PUT_SIZE, RIGHT, SIZE_IN, SIZE_OUT, TAKE, TAKEN_SIZE, Gates
from .splitting import normalise

UNDERFLOW = 1e-150  # A norm is a root of squares, which vanish below this.
CENTRE = NEITHER
_Side = np.int64  # and never a literal, for which numba would compile a helper once more


class Train(NamedTuple):
    """Three stacks of cores: left, right, and the centre. A core is [left bond, index, right bond]."""

    numbers: Floats  # (3, room)
    cores: Ints  # (3, room, 3) where each core starts in `numbers`, and its two bonds
    heights: Ints  # (3,) cores on each stack
    used: Ints  # (3,) numbers in use
    made: Ints  # (steps, 2, 3) the same for the centre after each step, and for the core that it put


def all_ones(gates: Gates, after: int) -> tuple[Train, float]:
    """The all-ones vector as a train of unit norm, and the log of its true norm."""
    stacks = [*gates.stacks_after(after), [int(gates.steps[after, SIZE_IN])]]
    train = Train(
        numbers=np.empty((3, max(map(sum, stacks)) + 2**14)),
        cores=np.ones((3, gates.width + 2, 3), np.int64),
        heights=np.array([len(stack) for stack in stacks]),
        used=np.array([sum(stack) for stack in stacks], np.int64),
        made=np.zeros((len(gates.steps) - after, 2, 3), np.int64),
    )
    for side, sizes in enumerate(stacks):
        train.numbers[side, : sum(sizes)] = np.repeat(np.array(sizes, float) ** -0.5, sizes)
        train.cores[side, : len(sizes), 0] = np.cumsum([0, *sizes])[:-1]
    return train, sum(math.log(size) for stack in stacks for size in stack) / 2


@lean_helper
def outer_bonds(train: Train, take: int) -> tuple[int, int]:
    left = train.cores[LEFT, train.heights[LEFT] - 1, 1] if take == LEFT else train.cores[CENTRE, 0, 1]
    right = train.cores[RIGHT, train.heights[RIGHT] - 1, 2] if take == RIGHT else train.cores[CENTRE, 0, 2]
    return left, right


@lean_helper
def take_product(product: Floats, train: Train, step: Ints, keep: bool) -> None:
    """Remove the centre and the core that the step takes, and add their product to `product`, flat."""
    side, numbers = step[TAKE], train.numbers
    centre, centre_size = _pop(train, np.int64(CENTRE), step[SIZE_IN], keep)
    if side == NEITHER:
        for k in range(centre_size):
            product[k] = numbers[CENTRE, centre + k]
        return
    bond = train.cores[CENTRE, 0, 1 + side]
    core, core_size = _pop(train, side, step[TAKEN_SIZE], keep)
    if side == LEFT:
        _add_matrix_product(product, numbers[side, core:], numbers[CENTRE, centre:], core_size, bond, centre_size)
    else:
        _add_matrix_product(product, numbers[CENTRE, centre:], numbers[side, core:], centre_size, bond, core_size)


@lean_helper
def _add_matrix_product(total: Floats, left: Floats, right: Floats, left_size: int, bond: int, right_size: int) -> None:
    """At these sizes it is as quick as np.dot, which takes numba a second to compile."""
    width = right_size // bond
    for i in range(left_size // bond):
        for k in range(bond):
            entry, target, source = left[i * bond + k], np.uint64(i * width), np.uint64(k * width)
            for j in range(np.uint64(width)):
                total[target + j] += entry * right[source + j]


@lean_helper
def keep_whole(train: Train, i: int, step: Ints, new: Floats, before: int, after: int) -> float:
    """Make `new` the centre, and return the norm that was divided out."""
    norm, start = normalise(new, UNDERFLOW), _push(train, i, step[PUT], before, step[SIZE_OUT], after)
    for k in range(len(new)):
        train.numbers[CENTRE, start + k] = new[k]
    return norm


@lean_helper
def put_factors(
    train: Train, i: int, step: Ints, basis: Floats, weights: Floats, own: int, other: int, rank: int, norm: float
) -> None:
    """The orthonormal factor goes on a stack, and the other is the new centre."""
    side, centre, size, centre_size = step[PUT], np.int64(CENTRE), step[PUT_SIZE], step[SIZE_OUT]
    if side == LEFT:
        core = _push(train, i, side, own // size, size, rank)
        start = _push(train, i, centre, rank, centre_size, other // centre_size)
    else:
        core = _push(train, i, side, rank, size, own // size)
        start = _push(train, i, centre, other // centre_size, centre_size, rank)
    for k in range(rank):
        for j in range(own):
            train.numbers[side, core + (j * rank + k if side == LEFT else k * own + j)] = basis[k * own + j]
        for j in range(other):
            place = k * other + j if side == LEFT else j * rank + k
            train.numbers[centre, start + place] = weights[k * other + j] / norm


@lean_helper
def _pop(train: Train, side: _Side, size: int, keep: bool) -> tuple[int, int]:
    """Where the top core starts, and how many numbers it has."""
    train.heights[side] -= 1
    core = train.cores[side, train.heights[side]]
    if not keep:
        train.used[side] = core[0]
    return core[0], core[1] * size * core[2]


@lean_helper
def _push(train: Train, i: int, side: _Side, left: int, size: int, right: int) -> int:
    start = int(train.used[side])
    for record in (train.cores[side, train.heights[side]], train.made[i, 0 if side == CENTRE else 1]):
        record[0], record[1], record[2] = start, left, right
    train.heights[side] += 1
    train.used[side] += left * size * right
    return start
