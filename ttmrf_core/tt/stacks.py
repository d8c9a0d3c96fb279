"""The vector of a sweep, held as a train in flat arrays, and how a step takes cores from it and puts them back."""

import math
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper

from .gates import LEFT, NEITHER, PUT, PUT_SIZE, RIGHT, SIZE_IN, SIZE_OUT, Gates
from .splitting import normalise, transpose

UNDERFLOW = 1e-150  # A norm is a root of squares, which vanish below this.
CENTRE = NEITHER
OLD_CENTRE, TAKEN_CORE, PUT_CORE = range(3)
_Side = np.int64  # and never a literal, for which numba would compile a helper once more


class Train(NamedTuple):
    """Three stacks of cores: left, right, and the centre. A core is [left bond, index, right bond]."""

    numbers: Floats  # (3, room)
    cores: Ints  # (3, room, 3) where each core starts in `numbers`, and its two bonds
    heights: Ints  # (3,) cores on each stack
    used: Ints  # (3,) numbers in use
    touched: Ints  # (steps, 3, 3) as `cores`, for the centre before each step and the cores that it took and put


def all_ones(gates: Gates, after: int) -> tuple[Train, float]:
    """The all-ones vector as a train of unit norm, and the log of its true norm."""
    stacks = [*gates.stacks_after(after), [int(gates.steps[after, SIZE_IN])]]
    train = Train(
        numbers=np.empty((3, max(map(sum, stacks)) + 2**14)),
        cores=np.ones((3, gates.width + 2, 3), np.int64),
        heights=np.array([len(stack) for stack in stacks]),
        used=np.array([sum(stack) for stack in stacks], np.int64),
        touched=np.zeros((len(gates.steps) - after, 3, 3), np.int64),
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
def take_cores(train: Train, i: int, take: int, keep: bool) -> None:
    """Remove the centre and the core that step i takes. Unless they are to be kept, their room is free again."""
    for which in range(1 if take == NEITHER else 2):
        side = CENTRE if which == OLD_CENTRE else take
        train.heights[side] -= 1
        for k in range(3):
            train.touched[i, which, k] = train.cores[side, train.heights[side], k]
        if not keep:
            train.used[side] = train.touched[i, which, 0]


@lean_helper
def join(product: Floats, numbers: Floats, touched: Ints, side: int, taken_size: int, centre_size: int) -> None:
    """Multiply the centre and the core that one step took into `product`, flat."""
    centre, left, right = numbers[CENTRE, touched[OLD_CENTRE, 0] :], touched[OLD_CENTRE, 1], touched[OLD_CENTRE, 2]
    core = numbers[side, touched[TAKEN_CORE, 0] :]
    if side == LEFT:
        matrix_product(product, core, centre, touched[TAKEN_CORE, 1] * taken_size, left, centre_size * right)
    elif side == RIGHT:
        matrix_product(product, centre, core, left * centre_size, right, taken_size * touched[TAKEN_CORE, 2])
    else:
        for k in range(left * centre_size * right):
            product[k] = centre[k]


@lean_helper
def matrix_product(product: Floats, left: Floats, right: Floats, height: int, bond: int, width: int) -> None:
    """At these sizes it is as quick as np.dot, which takes numba a second to compile."""
    for k in range(height * width):
        product[k] = 0.0
    for i in range(height):
        for k in range(bond):
            entry, target, source = left[i * bond + k], np.uint64(i * width), np.uint64(k * width)
            for j in range(np.uint64(width)):
                product[target + j] += entry * right[source + j]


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
    for k in range(rank * other):
        weights[k] /= norm
    # The new bond comes last in a core on the left of it. A transposed row is a plain copy.
    core_rows, centre_rows = (rank, 1) if side == LEFT else (1, rank)
    transpose(train.numbers[side, core:], basis, core_rows, rank * own // core_rows)
    transpose(train.numbers[centre, start:], weights, centre_rows, rank * other // centre_rows)


@lean_helper
def _push(train: Train, i: int, side: _Side, left: int, size: int, right: int) -> int:
    start = int(train.used[side])
    core = train.cores[side, train.heights[side]]
    core[0], core[1], core[2] = start, left, right
    if side != CENTRE:
        for k in range(3):
            train.touched[i, PUT_CORE, k] = core[k]
    train.heights[side] += 1
    train.used[side] += left * size * right
    return start
