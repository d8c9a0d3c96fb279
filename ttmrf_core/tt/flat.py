"""A train's cores end to end in one array, which is how kernels take them."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel
from ttmrf_core.lean import lean_helper


class Flat(NamedTuple):
    """A core keeps its start while its bonds shrink."""

    numbers: Floats
    starts: Ints
    sizes: Ints
    bonds: Ints  # with the outer two

    @classmethod
    def of(cls, cores: Sequence[Floats]) -> Self:
        bonds, sizes, _ = zip(*(core.shape for core in cores), strict=True)
        starts = list(accumulate((core.size for core in cores), initial=0))
        return cls(np.concatenate(cores, axis=None, dtype=float), *map(np.array, (starts, sizes, (*bonds, 1))))

    def views(self) -> Iterator[Floats]:
        bonds = self.bonds.tolist()
        for start, left, size, right in zip(self.starts.tolist(), bonds, self.sizes.tolist(), bonds[1:], strict=False):
            yield self.numbers[start : start + left * size * right].reshape(left, size, right)

    def cores(self) -> tuple[Floats, ...]:
        """Copies, which do not keep the room that the cores had before they shrank."""
        return tuple(core.copy() for core in self.views())


@kernel
def slice_product(numbers: Floats, starts: Ints, sizes: Ints, bonds: Ints, labels: Ints) -> tuple[float, float]:
    """The sign and the log of the size of G_1[x_1] ⋯ G_n[x_n]."""
    vector, log_size = np.ones(1), 0.0
    for i in range(len(labels)):
        following = np.zeros(bonds[i + 1])
        for a in range(len(vector)):
            row = np.uint64(starts[i] + (a * sizes[i] + labels[i]) * len(following))
            for b in range(np.uint64(len(following))):
                following[b] += vector[a] * numbers[row + b]
        vector, log_size = following, log_size + divide_by_peak(following)
    return vector[0], log_size


@lean_helper
def divide_by_peak(vector: Floats) -> float:
    """Make the largest entry 1 in size, unless all are 0. Returns the log of the size that it had."""
    peak = 0.0
    for k in range(len(vector)):
        peak = peak if abs(vector[k]) <= peak else abs(vector[k])
    for k in range(len(vector) if peak else 0):
        vector[k] /= peak
    return math.log(peak)
