"""The Ising grids behind the partition-function views, and remembered results on them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import inference, mrf, tt
from ttmrf_core.arrays import Floats
from ttmrf_core.streams import until_done
from ttmrf_core.tt.gates import Gates
from ttmrf_core.tt.partition import model_gates, refinements
from ttmrf_core.tt.printed import printed_steps

from .pacing import remembered


class Grid(NamedTuple):
    """The arguments of `mrf.ising_grid`."""

    side: int
    temperature: float
    seed: int
    spread: float | None = None


@lru_cache(256)
def model(grid: Grid) -> mrf.Model:
    return mrf.ising_grid(*grid)


@lru_cache(256)
def gates(grid: Grid) -> Gates:
    return model_gates(model(grid))


@lru_cache(4096)
def exact_log_z(grid: Grid) -> float:
    return inference.transfer_matrix(model(grid))


@lru_cache(1024)
def exact_marginals(grid: Grid) -> Floats:
    return np.array(inference.exact(model(grid)).marginals)


@remembered(4096)
def estimate(grid: Grid, tolerance: float) -> Iterator[tt.PartitionResult | None]:
    return refinements(gates(grid), tolerance)


@remembered(512)
def printed(grid: Grid, tolerance: float, split: str) -> Iterator[tt.PrintedResult | None]:
    return until_done(printed_steps(model(grid), tolerance, split))
