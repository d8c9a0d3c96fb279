"""A rule's best dual over a grid of its options. Every request adds to the same table, so a drag loses no work."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats

from . import lab


class Sweep(NamedTuple):
    method: str
    axes: tuple[tuple[str, tuple[float, ...]], ...]  # an option and its values, for each axis of the table
    fixed: tuple[tuple[str, float], ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for _, values in self.axes)


@lru_cache(512)
def so_far(case: lab.Case, sweep: Sweep, budget: int) -> Floats:
    """NaN where no run has finished. Two threads that fill the same cell write the same number."""
    return np.full(sweep.shape, np.nan)


def fill(table: Floats, case: lab.Case, sweep: Sweep, budget: int) -> Iterator[Floats]:
    for cell in _scattered(sweep.shape):
        if np.isnan(table[cell]):
            options = tuple((name, values[index]) for (name, values), index in zip(sweep.axes, cell, strict=True))
            for run in lab.finishing(lab.begin(case, lab.Entry(sweep.method, options + sweep.fixed), budget)):  # noqa: B007
                yield table
            table[cell] = run.result().dual.max()
    yield table


@cache
def _scattered(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Every cell, a coarse grid first, so that the whole picture shows early."""
    return sorted(np.ndindex(shape), key=lambda cell: -min((index | 8) & -(index | 8) for index in cell))
