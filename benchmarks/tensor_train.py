"""The tensor train's promises: coverage, width, speed beside quimb, memory, and the paper's comparisons.

python -m benchmarks.tensor_train [--models 5000]        (needs the extras `peers` and `test`)
"""

import argparse
import resource
import sys
import time
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from ttmrf_core import mrf, tt
from ttmrf_core.streams import last
from ttmrf_core.tt.partition import model_gates, refinements
from ttmrf_core.views import rivals

from . import libraries
from .kernels import seconds
from .report import Row, show

oracles = import_module("tests.oracles")  # by name, as the tests carry no types
TOLERANCES = (1e-2, 1e-4, 1e-7, 1e-10, 1e-13, 0)


def memory() -> Iterator[Row]:
    """First, while the process's peak is still that of its idle self. Linux counts it in kB."""
    tt.partition_function(mrf.ising_grid(8, spread=5))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    tt.partition_function(mrf.ising_grid(32, 2.3), 1e-6)
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    yield Row("log Z, 32 × 32: peak memory above idle", grown / 1e3, 200, "MB")


def coverage(count: int) -> Iterator[Row]:
    """Against variable elimination in long doubles, on each kind of model that the tests draw."""
    kinds, misses = list(oracles.KINDS.values()), 0
    for seed in range(count):
        model = kinds[seed % len(kinds)](np.random.default_rng(10**6 + seed))
        exact, gates = oracles.long_double_log_z(model), model_gates(model)
        for tolerance in TOLERANCES:
            result = last(filter(None, refinements(gates, tolerance)))
            misses += not result.lower <= exact <= result.upper
    yield Row(f"misses on {count:,} models at {len(TOLERANCES)} tolerances each", misses, 0, "")


def widths() -> Iterator[Row]:
    def median(temperature: float, spread: float | None) -> float:
        models = (mrf.ising_grid(10, temperature, seed, spread) for seed in range(100, 130))
        return float(np.median([tt.partition_function(model).half_width for model in models]))

    worst = max(median(temperature, None) for temperature in (0.1, 0.3, 1, 2, 3, 10, 100, 1000))
    yield Row("10 × 10, median half-width at the worst T from 0.1 to 1000", worst, 1e-8, "")
    yield Row(
        "10 × 10, median half-width at the worst f up to 1",
        max(median(1, spread) for spread in (0.25, 0.5, 1)),
        1e-8,
        "",
    )
    yield Row("10 × 10, median half-width at f = 3", median(1, 3), 1e-4, "")


def speed() -> Iterator[Row]:
    """Near the critical temperature, where the ranks are highest."""

    def milliseconds(model: mrf.Model, tolerance: float, interval: bool) -> float:
        return 1000 * seconds(partial(tt.partition_function, model, tolerance, interval))

    def quimb(model: mrf.Model) -> float:
        return 1000 * seconds(libraries.quimb_log_z(model))

    small, large = (mrf.ising_grid(side, 2.3, seed=100) for side in (10, 32))
    for origin, model in (("built", small), ("read from a file", mrf.read_uai(oracles.as_uai(small)))):
        yield Row(f"10 × 10 {origin}, estimate", milliseconds(model, 1e-10, False), 3, "ms")
        yield Row(
            f"10 × 10 {origin}, with its interval", quimb(model) / milliseconds(model, 1e-10, True), 5, "× quimb", True
        )
    yield Row("32 × 32 at 1e-6, estimate", ours := milliseconds(large, 1e-6, False), 50, "ms")
    yield Row("32 × 32 at 1e-6, estimate", quimb(large) / ours, 10, "× quimb", True)


def figures() -> Iterator[Row]:
    for settings in rivals.VIEW.warm_up:
        last(rivals.frames(settings))
    for figure in ("5a", "5b", "6"):
        start = time.perf_counter()
        times = [time.perf_counter() - start for _ in rivals.frames(rivals.Rivals(figure=figure))]
        yield Row(f"Fig. {figure}, first points", times[0], 1, "s")
        yield Row(f"Fig. {figure}, all 50 models", times[-1], 60, "s")


def rows(models: int = 5000) -> Iterator[Row]:
    with threadpool_limits(1):
        yield from chain(memory(), speed(), widths(), figures(), coverage(models))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", type=int, default=5000)
    return show(rows(parser.parse_args().models))


if __name__ == "__main__":
    sys.exit(main())
