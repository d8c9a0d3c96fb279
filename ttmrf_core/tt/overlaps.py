"""l · A[x] · f for every variable and label, from the cores that two opposite sweeps have kept.

The two trains have the same indices at every step. So each core that the forward sweep puts on a stack
has a twin, which the backward sweep takes at that step. A stack's *overlap* is the contraction of all
such pairs on it: a matrix over the two trains' open bonds.
"""

from collections.abc import Generator
from itertools import pairwise

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_kernel

from .gates import END, FIRST, LEFT, NEITHER, PUT, PUT_SIZE, RIGHT, SIZE_IN, SIZE_OUT, TAKE, TAKEN_SIZE, Gates
from .splitting import transpose
from .stacks import OLD_CENTRE, PUT_CORE, TAKEN_CORE, join, matrix_product
from .sweep import Sweep

_WORK_AT_ONCE = 2e7  # multiplications, roughly


def overlaps(gates: Gates, forward: Sweep, backward: Sweep, label_starts: Ints) -> Generator[float, None, Floats]:
    """The sums of all variables end to end, each up to a factor of its own. Yields the share done now and then."""
    assert forward.train is not None
    assert backward.train is not None
    steps, ours, theirs = gates.steps, forward.train.touched, backward.train.touched[::-1].copy()
    bonds = np.array([_outer_bonds(steps[:, TAKE], ours), _outer_bonds(steps[:, PUT], theirs)])
    sizes = bonds.max(axis=0).prod(axis=0) * gates.inside
    widest = int(max(ours[..., 1:].max(), theirs[..., 1:].max()))
    stacks, heights = np.empty((2, gates.width + 2, widest**2)), np.zeros(2, np.int64)
    stacks[:, 0, 0] = 1.0
    terms, room = np.zeros(len(gates.values)), np.empty((2, max(sizes.max(), _largest_pair(steps, ours, theirs))))
    slices = np.cumsum(sizes * bonds.max(axis=(0, 1)).astype(float)) // _WORK_AT_ONCE
    for first, end in pairwise([0, *np.flatnonzero(np.diff(slices)) + 1, len(steps)]):
        _contract(
            steps, gates.rows, gates.columns, gates.variables >= 0, forward.train.numbers, ours,
            backward.train.numbers, theirs, bonds, stacks, heights, room, terms, first, end,
        )  # fmt: skip
        yield end / len(steps)
    in_steps = np.repeat(label_starts[gates.variables], steps[:, END] - steps[:, FIRST]) + gates.labels
    return np.bincount(in_steps, terms * gates.values, label_starts[-1])[: label_starts[-1]].astype(float)


def _outer_bonds(take: Ints, touched: Ints) -> list[Ints]:
    """The left and the right bond of what each step joined."""
    taken, centre = touched[:, TAKEN_CORE, 1:], touched[:, OLD_CENTRE, 1:]
    return [np.where(take == side, taken[:, side], centre[:, side]) for side in (LEFT, RIGHT)]


def _largest_pair(steps: Ints, ours: Ints, theirs: Ints) -> int:
    return int((np.maximum(ours[:, PUT_CORE, 1:], theirs[:, TAKEN_CORE, 1:]).prod(axis=1) * steps[:, PUT_SIZE]).max())


@lean_kernel
def _contract(
    steps: Ints, rows: Ints, columns: Ints, entering: np.ndarray, our_numbers: Floats, ours: Ints,
    their_numbers: Floats, theirs: Ints, bonds: Ints, stacks: Floats, heights: Ints, room: Floats, terms: Floats,
    first: int, end: int,
) -> None:  # fmt: skip
    """Fill `terms` with l[row] · f[column] for each entry of a gate at which a variable enters.

    An overlap on the left is [their bond, our bond], and one on the right [our bond, their bond].
    """
    one, two = room[0], room[1]
    for i in range(first, end):
        take, put, size = steps[i, TAKE], steps[i, PUT], steps[i, PUT_SIZE]
        if take != NEITHER:
            heights[take] -= 1
        left, right = stacks[LEFT, heights[LEFT]], stacks[RIGHT, heights[RIGHT]]
        a, b, their_a, their_b = bonds[0, LEFT, i], bonds[0, RIGHT, i], bonds[1, LEFT, i], bonds[1, RIGHT, i]
        if entering[i]:
            inputs, outputs = steps[i, TAKEN_SIZE] * steps[i, SIZE_IN], size * steps[i, SIZE_OUT]
            join(one, our_numbers, ours[i], take, steps[i, TAKEN_SIZE], steps[i, SIZE_IN])
            matrix_product(two, one, right, a * inputs, b, their_b)
            matrix_product(one, left, two, their_a, a, inputs * their_b)
            join(two, their_numbers, theirs[i], put, size, steps[i, SIZE_OUT])
            for entry in range(steps[i, FIRST], steps[i, END]):
                for k in range(their_a):
                    f, later = (k * inputs + columns[entry]) * their_b, (k * outputs + rows[entry]) * their_b
                    for j in range(their_b):
                        terms[entry] += one[f + j] * two[later + j]
        if put != NEITHER:
            heights[put] += 1
            core, twin = our_numbers[put, ours[i, PUT_CORE, 0] :], their_numbers[put, theirs[i, TAKEN_CORE, 0] :]
            bond, their_bond = ours[i, PUT_CORE, 2 - put], theirs[i, TAKEN_CORE, 2 - put]
            if put == LEFT:
                matrix_product(one, left, core, their_a, a, size * bond)
                transpose(two, twin, their_a * size, their_bond)
                matrix_product(stacks[put, heights[put]], two, one, their_bond, their_a * size, bond)
            else:
                matrix_product(one, core, right, bond * size, b, their_b)
                transpose(two, twin, their_bond, size * their_b)
                matrix_product(stacks[put, heights[put]], one, two, bond, size * their_b, their_bond)
