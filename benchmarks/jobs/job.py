"""What the benchmark needs to know about one public function."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ttmrf_core import mrf

from ..libraries import Work

SEED = 11  # No default was tuned on it.


class Call(NamedTuple):
    """One input, with all set-up done. A peer is a function that does its own set-up, and returns its work."""

    ours: Work
    peers: Mapping[str, Callable[[], Work]] = {}
    within: float | None = None  # how far a peer's answer may be from ours; None if the two cannot be compared


class Growth(NamedTuple):
    """The method needs time n^time and memory n^memory on an input of size n."""

    time: float = 1
    memory: float = 1


class Job(NamedTuple):
    name: str  # the public name; after a space, whatever tells two jobs of one function apart
    unit: str  # of size
    sizes: tuple[int, int]
    call: Callable[[int], Call]
    growth: Growth = Growth()


def square(variables: int) -> mrf.Model:
    """An Ising grid near its critical temperature, where ranks are highest and iterations slowest."""
    return mrf.ising_grid(round(variables**0.5), 2.3, SEED)


def strip(variables: int, columns: int = 8) -> mrf.Model:
    """A frustrated grid of fixed width, so that exact methods need linear time."""
    rows, random = variables // columns, np.random.default_rng(SEED)
    couplings = random.uniform(-0.5, 0.5, (rows, columns - 1)), random.uniform(-0.5, 0.5, (rows - 1, columns))
    return mrf.grid_model(random.uniform(-0.5, 0.5, (rows, columns, 2)), [[-1, 1], [1, -1]], *couplings)


def tangle(variables: int) -> mrf.Model:
    """No grid: each variable has two or three labels, and a factor with two of the five before it."""
    random = np.random.default_rng(SEED)
    counts = random.integers(2, 4, variables)
    scopes = [[*sorted(random.choice(range(max(i - 5, 0), i), 2, replace=False)), i] for i in range(2, variables)]
    return mrf.Model.from_factors(counts, [(scope, random.normal(1, 0.5, counts[scope])) for scope in scopes])
