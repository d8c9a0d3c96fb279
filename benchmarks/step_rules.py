"""Speed, accuracy and memory of dual decomposition: `python -m benchmarks.step_rules`.

It needs what `benchmarks.minimizers` does, and measures time in the same way.
"""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

from ttmrf_core import mrf, optimize
from ttmrf_core.mrf.grid import weighted_grid
from ttmrf_core.optimize.coordinates import COMPONENT
from ttmrf_core.optimize.oracle import Oracle, solve, subgradient

from . import peers
from .minimizers import TSUKUBA_OPTIMUM, memory_targets, seconds
from .report import Row, show


def _oracle_calls(oracle: Oracle, g: Any, calls: int) -> None:
    for _ in range(calls):
        solve(oracle)
        subgradient(oracle, g)


_compiled_calls = numba.njit(_oracle_calls, _nrt=False)


def oracle_targets(model: mrf.Model, calls: int) -> list[Row]:
    """A call solves all rows and columns, traces their labels back, and lists the subgradient."""
    grid, problem = weighted_grid(model, "the benchmark"), optimize.Decomposition(model)
    oracle, g = problem.new_oracle(), np.empty(problem.components, COMPONENT)
    ours = seconds(partial(_compiled_calls, oracle, g, calls)) / calls
    halves = ((grid.unary / 2, grid.left), (grid.unary.swapaxes(0, 1) / 2, grid.above.T))
    peer = seconds(lambda: [peers.numpy_chains(unary, weights, grid.table) for unary, weights in halves])
    shape = " × ".join(map(str, grid.unary.shape))
    return [
        Row(f"The oracle on {shape}: ns for a pixel and label", 1e9 * ours / grid.unary.size, 1),
        Row(f"The same over numpy's time ({peer / ours:.0f} times as fast)", ours / peer, 1 / 15),
    ]


def crop(model: mrf.Model, top: int, left: int) -> mrf.Model:
    grid, window = weighted_grid(model, "the benchmark"), (slice(top, top + 48), slice(left, left + 64))
    return mrf.grid_model(grid.unary[window], grid.table, grid.left[window][:, 1:], grid.above[window][1:])


def thousand_iterations(name: str, model: mrf.Model) -> list[Row]:
    met = []
    typed = optimize.Formula("0.3*unit/sqrt(k)")
    for rule, target in (("adaptive", 30), ("constant", 30), (typed, 45)):
        run = partial(optimize.minimize, model, rule, 1000)
        assert run().oracle_calls == 1000
        taken = min(seconds(run) for _ in range(5))
        met.append(Row(f"1,000 iterations on {name}, {getattr(rule, 'text', rule)}: ms", 1000 * taken, target))
    return met


def rows() -> list[Row]:
    met = memory_targets({"aggregate_bundle": 300, "bundle": 100, "lbfgs": 100, "adaptive": 20})
    paths = [Path(os.environ["TTMRF_REFERENCE_DIR"], f"stereo/tsukuba_{side}.png") for side in ("left", "right")]
    tsukuba, (left, right) = mrf.stereo(paths[0], paths[1]), (mrf.shrink_image(mrf.read_image(p), 2) for p in paths)
    half = mrf.stereo(left, right, mrf.StereoEnergy(8, 765, 20, flat_below=192, flat_factor=2))
    motorcycle = mrf.stereo(*mrf.motorcycle(8), mrf.StereoEnergy(labels=8, data_cap=60, weight=10))
    met += thousand_iterations("48 × 64 × 8 of tsukuba", crop(half, 50, 70))
    met += thousand_iterations("48 × 64 × 8 of the motorcycle", crop(motorcycle, 7, 14))
    for model, calls in ((crop(half, 50, 70), 1000), (half, 300), (tsukuba, 100)):
        met += oracle_targets(model, calls)
    bound = optimize.minimize(tsukuba).bound
    met.append(Row(f"The default on tsukuba: % short ({bound:.1f})", 100 * (1 - bound / TSUKUBA_OPTIMUM), 0.01))
    met.append(Row("The same: seconds for 300 calls", seconds(partial(optimize.minimize, tsukuba)), 2))
    return met


if __name__ == "__main__":
    sys.exit(show(rows()))
