"""Every minimiser on one problem, one after another, so that only one holds memory at a time."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ttmrf_core import mrf, optimize
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.checks import TooLargeError, WrongKindError
from ttmrf_core.optimize.relaxation import lp_columns
from ttmrf_core.tt.ground_state import dmrg_steps

from .contest_problems import Problem
from .pacing import GLIMPSE, paced

# The quick ones go first, so that a drag shows them.
ON_STEREO = ("trws", "bp", "expansion", "aggregate_bundle", "adaptive", "bundle", "lbfgs")
METHODS = (*ON_STEREO, "graph_cut", "lp", "dmrg")

METHOD_SECONDS = 20.0
MAX_LP_ENTRIES = 60_000
MAX_DMRG_VARIABLES, MAX_DMRG_ENTRIES = 400, 70_000
DMRG_RANK, DMRG_SWEEPS = 4, 4
MAP_PIXELS = 256  # along a map's longer side

OUT_OF_TIME = "out of time"


class Entry(NamedTuple):
    bound: float
    energy: float
    bounds: Floats  # the best so far, after each unit of the budget
    energies: Floats
    picture: Ints
    bad_pixels: float | None
    remark: str


class Standing(NamedTuple):
    """All that the page shows. It is small, whatever the problem."""

    shape: tuple[int, int]
    block: int
    labels: int
    photograph: Ints | None
    truth: Floats | None
    entries: Mapping[str, Entry]
    absent: Mapping[str, str]  # a few words on why
    running: str  # empty at the end

    @property
    def methods(self) -> tuple[str, ...]:
        return METHODS if self.photograph is None else ON_STEREO

    @property
    def bound(self) -> float:
        return max((entry.bound for entry in self.entries.values()), default=-np.inf)

    @property
    def energy(self) -> float:
        return min((entry.energy for entry in self.entries.values()), default=np.inf)


def standings(budget: int, build: Callable[..., Problem], *arguments: object) -> Iterator[Standing]:
    """The state of the contest on `build(*arguments)`, once a time slice."""
    problem = build(*arguments)
    shape, stride = layout(problem.model)
    photograph = None if problem.photograph is None else problem.photograph[::stride, ::stride].copy()
    truth = None if problem.truth is None else problem.truth[::stride, ::stride].copy()
    standing = Standing(shape, problem.block, int(problem.model.label_counts.max()), photograph, truth, {}, {}, "")
    for newest, done in paced(_contest(problem, budget, standing), GLIMPSE):
        if done or newest.running:
            yield newest


def layout(model: mrf.Model) -> tuple[tuple[int, int], int]:
    """The rows and columns in which the variables are drawn, and the stride that keeps a map small."""
    columns = math.ceil(math.sqrt(model.variable_count))
    wrapped = math.ceil(model.variable_count / columns), columns
    shape = model.grid_shape if model.grid_shape and min(model.grid_shape) > 1 else wrapped
    return shape, math.ceil(max(shape) / MAP_PIXELS)


def _contest(problem: Problem, budget: int, standing: Standing) -> Iterator[Standing]:
    for method in standing.methods:
        standing, spent = standing._replace(running=method), 0.0
        yield standing
        try:
            results = _results(problem.model, method, budget)
            while spent < METHOD_SECONDS:
                start, result = time.thread_time(), next(results)
                spent += min(time.thread_time() - start, 1.0)  # A longer step is compilation.
                remark = OUT_OF_TIME if spent >= METHOD_SECONDS and not result.stop else _remark(method, result)
                standing = standing._replace(entries={**standing.entries, method: _entry(problem, result, remark)})
                if result.stop:
                    break
                yield standing
        except ValueError as error:
            standing = standing._replace(absent={**standing.absent, method: _in_brief(error)})
    yield standing._replace(running="")


def _results(model: mrf.Model, method: str, budget: int) -> Iterator[optimize.MinimizeResult]:
    if method == "lp" and lp_columns(model) > MAX_LP_ENTRIES:
        raise TooLargeError
    if method != "dmrg":
        yield from optimize.minimizing(model, method, budget)
        return
    if model.variable_count > MAX_DMRG_VARIABLES or lp_columns(model) > MAX_DMRG_ENTRIES:
        raise TooLargeError
    none = np.empty(0)
    for found, done in paced(dmrg_steps(model, DMRG_RANK, DMRG_SWEEPS, 0)):
        stop = optimize.StopReason.BUDGET if done else None
        yield optimize.MinimizeResult(-np.inf, found.energy, found.labels, stop, none, none, none, none.astype(int))


def _in_brief(error: ValueError) -> str:
    if isinstance(error, WrongKindError):
        return error.need
    return "too large for this page" if isinstance(error, TooLargeError) else "does not suit it"


def _remark(method: str, result: optimize.MinimizeResult) -> str:
    return "truncated" if method == "expansion" and result.note else ""


def _entry(problem: Problem, result: optimize.MinimizeResult, remark: str) -> Entry:
    (rows, columns), stride = layout(problem.model)
    cells = np.full(rows * columns, -1, np.int32)
    cells[: len(result.labels)] = result.labels
    picture = cells.reshape(rows, columns)[::stride, ::stride].copy()
    bad = None if problem.truth is None else mrf.bad_pixels(result.labels, problem.truth)
    return Entry(result.bound, result.energy, result.best_dual, result.primal.copy(), picture, bad, remark)
