"""The built-in stereo problem, and remembered runs of the step rules on it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ttmrf_core import mrf, optimize
from ttmrf_core.arrays import Ints

from .pacing import remembered

REFERENCE_BUDGET = 600
_CALLS_AT_ONCE = 25
_CHECKPOINT_EVERY = 30  # iterations
_CHECKPOINT_BYTES = 150_000_000


class Picture(NamedTuple):
    grey: Ints  # the left photograph, from 0 to 255
    problem: optimize.Decomposition


def stereo_model(levels: int) -> mrf.Model:
    """The motorcycle, scaled down until `levels` disparities are enough."""
    return mrf.stereo(*_pair(levels), mrf.StereoEnergy(labels=levels, data_cap=60, weight=10))


@cache
def picture(levels: int) -> Picture:
    return Picture(_pair(levels)[0].sum(axis=2) // 3, optimize.Decomposition(stereo_model(levels)))


def _pair(levels: int) -> tuple[Ints, Ints]:
    return mrf.motorcycle(block=round(64 / levels))


@remembered(16)
def reference(levels: int) -> Iterator[optimize.MinimizeResult]:
    """A longer, well-tuned run, whose best energy the rules' gaps are measured from."""
    return optimize.start(picture(levels).problem, "momentum", REFERENCE_BUDGET).results()


@remembered(256)
def race(levels: int, method: str, budget: int, **tuning: float) -> Iterator[optimize.MinimizeResult]:
    run = optimize.Ascent(picture(levels).problem, method, budget, **tuning)
    while True:
        run.advance(_CALLS_AT_ONCE)
        yield run.result()
        if run.stop is not None:
            return


def adaptive_at(levels: int, iteration: int, gamma0: float, gamma1: float) -> Iterator[optimize.Ascent]:
    """The adaptive run on its way to `iteration`; the last is there, or where the run stopped. Do not advance it."""
    for index in range((iteration - 1) // _CHECKPOINT_EVERY + 1):
        for run in _checkpoint(levels, index, gamma0, gamma1):
            yield run
    run = run.copy()
    run.advance(iteration - run.iteration)
    yield run


@remembered(_CHECKPOINT_BYTES, size=lambda run: run.nbytes)
def _checkpoint(levels: int, index: int, gamma0: float, gamma1: float) -> Iterator[optimize.Ascent]:
    if index == 0:
        yield optimize.Ascent(picture(levels).problem, "adaptive", 1000, gamma0=gamma0, gamma1=gamma1)
        return
    for earlier in _checkpoint(levels, index - 1, gamma0, gamma1):
        run = earlier.copy()
        run.advance(_CHECKPOINT_EVERY)
        yield run
