"""A partition function as a product of small non-negative matrices, Z = B_last ⋯ B_first.

The vector between two matrices has one index for each thing that the swept part of the model shares
with the rest. As a train it is a *centre* core between a left and a right stack of cores. Each matrix
is a *gate*: it may take the top core of one stack, acts on that index and the centre's, and may put
a core on a stack. Both stacks are empty at either end of the product.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ttmrf_core.arrays import Floats, Ints

ROUND_OFF = 2.0**-53
LEFT, RIGHT, NEITHER = range(3)

# The columns of `Gates.steps`. A size is 1 where there is no such core. Entries FIRST to END are the gate's.
TAKE, TAKEN_SIZE, SIZE_IN, PUT, PUT_SIZE, SIZE_OUT, FIRST, END = range(8)
_MIRRORED = [PUT, PUT_SIZE, SIZE_OUT, TAKE, TAKEN_SIZE, SIZE_IN, FIRST, END]


@dataclass(frozen=True, eq=False)
class Gates:
    """Z = exp(log_scale) times the product of gates whose spectral norms are at most 1.

    A gate is a sparse matrix. Its row and its column each join two indices, the left one slowest.
    """

    steps: Ints  # (gates, 8)
    rows: Ints  # (entries,)
    columns: Ints
    values: Floats
    variables: Ints  # (gates,) the variable that enters at each gate, or −1
    labels: Ints  # (entries,) that variable's label
    log_scale: float  # −inf if no labelling is allowed
    log_error: float  # allowance for the round-off in building the gates, in log Z

    def transposed(self) -> Self:
        """The same product, read from its other end."""
        steps = np.ascontiguousarray(self.steps[::-1, _MIRRORED])
        return replace(self, steps=steps, rows=self.columns, columns=self.rows, variables=self.variables[::-1])

    def entries_of(self, variable: int) -> slice:
        (step,) = self.steps[self.variables == variable]
        return slice(step[FIRST], step[END])

    def clamped(self, labels: dict[int, int]) -> Self:
        """The sum over only those labellings that agree with `labels`."""
        values = self.values.copy()
        for variable, label in labels.items():
            entries = self.entries_of(variable)
            values[entries] *= self.labels[entries] == label
        return replace(self, values=values)

    @cached_property
    def width(self) -> int:
        """The most indices that the vector ever has."""
        growth = (self.steps[:, PUT] != NEITHER).astype(int) - (self.steps[:, TAKE] != NEITHER)
        return int((np.cumsum(growth) + (self.steps[:, SIZE_OUT] > 1)).max())

    @cached_property
    def outside(self) -> Floats:
        """(2, gates) log₂ of the labellings of the indices to the left and to the right of those a gate acts on."""
        sides = np.array([[LEFT], [RIGHT]])
        taken = (self.steps[:, TAKE] == sides) * np.log2(self.steps[:, TAKEN_SIZE])
        put = (self.steps[:, PUT] == sides) * np.log2(self.steps[:, PUT_SIZE])
        return np.asarray(np.cumsum(put - taken, axis=1) - put)

    @property
    def inside(self) -> Ints:
        """The longer side of each gate."""
        steps = self.steps.T
        return np.asarray(np.maximum(steps[TAKEN_SIZE] * steps[SIZE_IN], steps[PUT_SIZE] * steps[SIZE_OUT]))

    def highest_ranks(self, cap: int) -> Floats:
        """(2, gates) the most that the bonds to the left and to the right of each gate can be, up to `cap`."""
        bits = np.minimum(self.outside, self.outside[::-1] + np.log2(self.inside))
        return np.asarray(np.exp2(np.minimum(bits, np.log2(cap))).round())

    def stacks_after(self, count: int) -> tuple[list[int], list[int]]:
        """The sizes of the indices on the left and the right stack, bottom first, after `count` gates."""
        stacks: tuple[list[int], ...] = [], [], []
        for take, put, size in self.steps[:count, [TAKE, PUT, PUT_SIZE]].tolist():
            if take != NEITHER:
                stacks[take].pop()
            stacks[put].append(size)
        return stacks[LEFT], stacks[RIGHT]
