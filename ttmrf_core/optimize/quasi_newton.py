"""L-BFGS on the dual, with the weak Wolfe search that suits a function with kinks (Lewis and Overton 2013).

scipy's L-BFGS-B cannot be paused, and would store every multiplier where this stores those in use.
"""

import math
from typing import NamedTuple

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats
from ttmrf_core.lean import lean_kernel

from .climb import Climb
from .decomposition import Decomposition
from .point import GOING, JAMMED, LONGEST_STEP, Point, enrol, primal_estimate, probe_now, settle, verdict

_SUFFICIENT_GAIN, _FLATTER = 1e-4, 0.9
_TRIALS = 20
_MOST_REMEMBERED = 16_000_000  # numbers; on a very large problem the oldest pairs go sooner


class _Pair(NamedTuple):
    """Each is as long as the span was then."""

    move: Floats
    change: Floats  # by how much the subgradient fell
    curvature: float


def _dot(short: Floats, long: Floats) -> float:
    """Not by BLAS, whose threads cost more than they save here."""
    return float(np.einsum("i,i", short, long[: len(short)]))


def _arrive(point: Point, step: float) -> Floats:
    """Move by `step`, and return the newest subgradient over the span."""
    state = point.states[0]
    g = np.zeros(state["spanned"] + state["components"])
    _settle_and_spread(point, step, g)
    return g[: state["spanned"]]


@lean_kernel
def _settle_and_spread(point: Point, step: float, g: Floats) -> None:
    settle(point, step, 0.0)
    for i in range(point.states[0]["components"]):
        g[enrol(point, point.g[i])] = point.g[i]["value"]


class QuasiNewton(Climb):
    """A run that remembers the last `memory` steps and how the subgradient changed over each."""

    def __init__(self, problem: Decomposition, budget: int = 300, *, memory: int = 10) -> None:
        self._memory = checks.integer("memory", memory, 1, 100)
        super().__init__(problem, budget, remembers=True)
        self._pairs: list[_Pair] = []
        self._state["dual"] = probe_now(self._point, self._oracle, 0.0, True)[0]
        self._g = _arrive(self._point, 0.0)
        self._state["iteration"], self._state["status"] = 1, verdict(self._point)

    def _advance(self, until: int) -> None:
        state = self._state
        while state["status"] == GOING and state["calls"] < until:
            self._point.span["direction"][: len(self._g)] = direction = self._direction()
            step = self._search(_dot(self._g, direction), LONGEST_STEP * self.problem.unit / abs(direction).max())
            state["status"] = verdict(self._point)
            if step:
                self._learn(step * direction, _arrive(self._point, step))
            elif not self._pairs:
                state["status"] = state["status"] or JAMMED
            else:  # Start afresh from the subgradient at the last trial, which lies just past the kink.
                self._pairs, self._g = [], _arrive(self._point, 0.0)
            state["iteration"] += 1

    def _direction(self) -> Floats:
        """The two-loop recursion; with nothing learnt yet, a tenth of Polyak's step."""
        direction, shares = self._g.copy(), []
        if not self._pairs:
            gap = primal_estimate(self._point) - self._state["dual"]
            return np.asarray(0.1 * gap / _dot(direction, direction) * direction)
        for move, change, curvature in reversed(self._pairs):
            shares.append(_dot(move, direction) / curvature)
            direction[: len(change)] -= shares[-1] * change
        direction *= self._pairs[-1].curvature / _dot(self._pairs[-1].change, self._pairs[-1].change)
        for (move, change, curvature), share in zip(self._pairs, reversed(shares), strict=True):
            direction[: len(move)] += (share - _dot(change, direction) / curvature) * move
        return direction

    def _search(self, promised: float, longest: float) -> float:
        """Double or bisect until the step gains and the slope is flatter; 0 if none is found."""
        low, high, step = 0.0, math.inf, 1.0
        for _ in range(min(_TRIALS, len(self._point.log) - self.calls) if promised > 0 else 0):
            step = min(step, longest)
            dual, slope = probe_now(self._point, self._oracle, step, True)
            if dual - self._state["dual"] < _SUFFICIENT_GAIN * step * promised:
                high = step
            elif slope > _FLATTER * promised and step < longest:
                low = step
            else:
                self._state["dual"] = dual
                return step
            step = 2 * step if high == math.inf else (low + high) / 2
        return 0.0

    def _learn(self, move: Floats, g: Floats) -> None:
        change = -g
        change[: len(self._g)] += self._g
        self._g, curvature = g, _dot(move, change)
        if curvature > 0:
            kept = min(self._memory, max(_MOST_REMEMBERED // (2 * len(g)), 1))
            self._pairs = [*self._pairs, _Pair(move, change, curvature)][-kept:]

    def _calls_at_once(self) -> int:
        return 1 + min(super()._calls_at_once() // 8, 100)
