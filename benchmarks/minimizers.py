"""Speed, accuracy and memory of TRW-S and α-expansion: `python -m benchmarks.minimizers`.

TTMRF_REFERENCE_DIR must name a folder with the Middlebury pairs under stereo/. Times are processor
time, the best of three, with set-up and without compilation.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import gco
import numpy as np

from ttmrf_core import mrf, optimize
from ttmrf_core.mrf.grid import WeightedGrid, weighted_grid

from .report import Row, show

TSUKUBA_OPTIMUM = 369218
TRWS_SECONDS = {"tsukuba": 0.7, "venus": 1.8}


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return min(times)


def trws_targets(scene: str, model: mrf.Model, stored: dict[str, float]) -> list[Row]:
    result = optimize.minimize(model, "trws", max(map(int, stored)))
    error = max(abs(result.dual[int(iteration) - 1] / bound - 1) for iteration, bound in stored.items())
    needed = int(np.flatnonzero(result.primal - result.dual <= 1e-3 * result.dual)[0]) + 1
    taken = seconds(partial(optimize.minimize, model, "trws", needed))
    return [
        Row(f"TRW-S on {scene}: relative distance from Kolmogorov's bounds", error, 1e-6),
        Row(f"TRW-S on {scene}: seconds to a gap of 0.1% ({needed} iterations)", taken, TRWS_SECONDS[scene]),
    ]


def gco_expansion(grid: WeightedGrid) -> object:
    parts = grid.unary, grid.table, grid.above[1:], grid.left[:, 1:]
    return gco.cut_grid_graph(*(np.ascontiguousarray(part, np.int32) for part in parts), algorithm="expansion")


def expansion_targets(model: mrf.Model) -> list[Row]:
    grid = weighted_grid(model, "gco")
    energy, theirs = optimize.minimize(model, "expansion").energy, model.energy(np.asarray(gco_expansion(grid)))
    ours, peer = seconds(partial(optimize.minimize, model, "expansion")), seconds(partial(gco_expansion, grid))
    excess = 100 * (energy / TSUKUBA_OPTIMUM - 1)
    return [
        Row(f"α-expansion on tsukuba: % above the optimum ({energy:.0f}; gco {theirs:.0f})", excess, 1),
        Row(f"α-expansion on tsukuba: time over gco's ({ours:.2f} s, {peer:.2f} s)", ours / peer, 3),
    ]


def peak_gigabytes(method: str, budget: int) -> float:
    """Of this whole process, on a pair of teddy's size with teddy's 60 labels."""
    left, right = (image[:375, :450] for image in mrf.motorcycle(1))
    optimize.minimize(mrf.stereo(left, right, "teddy"), method, budget)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def memory_targets(budgets: dict[str, int]) -> list[Row]:
    """Call this first, since a new process inherits its parent's peak."""
    met = []
    for method, budget in budgets.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            peak = pool.submit(peak_gigabytes, method, budget).result()
        met.append(Row(f"{method} on 450 × 375 × 60: peak GB", peak, 1))
    return met


def rows() -> list[Row]:
    met = memory_targets(dict.fromkeys(("trws", "bp", "expansion"), 2))
    folder = Path(os.environ["TTMRF_REFERENCE_DIR"], "stereo")
    stored = json.loads((folder / "reference.json").read_text(encoding="utf-8"))
    for scene in TRWS_SECONDS:
        model = mrf.stereo(folder / f"{scene}_left.png", folder / f"{scene}_right.png", scene)
        met += trws_targets(scene, model, stored[scene]["trws_bound_after_iteration"])
        met += expansion_targets(model) if scene == "tsukuba" else []
    return met


if __name__ == "__main__":
    sys.exit(show(rows()))
