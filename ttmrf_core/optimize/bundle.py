"""The proximal bundle method on the dual, eqs. (8) to (10)."""

import copy
import math
from typing import Any, NamedTuple, Self

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper, lean_kernel

from .climb import Climb
from .cutting_planes import Cuts, judge, least_useful, new_cuts, plan
from .decomposition import Decomposition
from .oracle import Oracle
from .point import (
    CONVERGED,
    GOING,
    LONGEST_STEP,
    Point,
    call_oracle,
    enrol,
    primal_estimate,
    round_off,
    settle,
    verdict,
)

MAX_SIZE = 100
SQUARED, PRINTED, FIXED = range(3)
_WEIGHTS = {"squared": (SQUARED, 3.0), "printed": (PRINTED, 0.1)}  # with their default γ
_ENTRY = np.dtype([("slot", np.uint32), ("value", np.float64)])


class Weight(NamedTuple):
    kind: int
    factor: float  # γ, or the fixed weight
    lowest: float
    highest: float


class Planes(NamedTuple):
    """The subgradients of all cuts but the aggregate, which is the point's direction."""

    entries: Any  # [cut − 1, component]
    counts: Ints
    dense: Floats  # zero between uses
    pending: Floats  # the step that the centre has still to take, and the newest ‖g‖²


@lean_helper
def weight_of(weight: Weight, gap: float, g2: float) -> float:
    """Eq. (10). As printed it divides the gap by ‖g‖, so the step grows with the image; we square the norm."""
    if weight.kind == FIXED:
        return weight.factor
    norm = g2 if weight.kind == SQUARED else math.sqrt(g2)
    return min(max(norm / (weight.factor * gap), weight.lowest), weight.highest)


@lean_kernel
def _iterate(point: Point, oracle: Oracle, cuts: Cuts, planes: Planes, weight: Weight, until: int) -> None:
    state = point.states[0]
    while state["status"] == GOING and state["calls"] < until:
        t = predicted = 0.0
        if state["calls"]:
            t = 1 / weight_of(weight, primal_estimate(point) - state["best_dual"], planes.pending[1])
            predicted = plan(cuts, t)
            if predicted <= 1e-3 * round_off(point, state["dual"]):
                state["status"] = CONVERGED
                return
            _mix(point, cuts, planes)
        dual = call_oracle(point, oracle, t, True)
        new = least_useful(cuts)
        _keep(point, cuts, planes, new)
        if judge(cuts, new, t, dual - state["dual"] if state["iteration"] else 0.0, predicted):
            state["dual"], planes.pending[0] = dual, t
        state["iteration"], state["status"] = state["iteration"] + 1, verdict(point)


@lean_helper
def _mix(point: Point, cuts: Cuts, planes: Planes) -> None:
    settle(point, planes.pending[0], cuts.shares[0])
    planes.pending[0] = 0.0
    for j in range(len(planes.counts)):
        for i in range(planes.counts[j] if cuts.shares[j + 1] else 0):
            entry = planes.entries[j, i]
            point.span[entry["slot"]]["direction"] += cuts.shares[j + 1] * entry["value"]


@lean_helper
def _keep(point: Point, cuts: Cuts, planes: Planes, new: int) -> None:
    """Store the newest subgradient as cut `new`, with its products."""
    count, others = point.states[0]["components"], len(planes.counts) > 1
    slope = g2 = 0.0
    for i in range(count):
        entry, value = planes.entries[new - 1, i], point.g[i]["value"]
        entry["slot"], entry["value"] = enrol(point, point.g[i]), value
        slope, g2 = slope + value * point.span[entry["slot"]]["direction"], g2 + value * value
        if others:
            planes.dense[entry["slot"]] = value
    planes.counts[new - 1] = count
    for j in range(len(planes.counts) if others else 0):
        product = 0.0
        for i in range(planes.counts[j]):
            product += planes.entries[j, i]["value"] * planes.dense[planes.entries[j, i]["slot"]]
        cuts.gram[new, j + 1] = cuts.gram[j + 1, new] = product
    for i in range(count if others else 0):
        planes.dense[planes.entries[new - 1, i]["slot"]] = 0.0
    cuts.gram[0, new] = cuts.gram[new, 0] = slope
    cuts.gram[new, new] = planes.pending[1] = g2


class Bundle(Climb):
    """A run that keeps `size` cuts beside their aggregate. With size 1 it is the aggregate bundle method.

    `weight` is a fixed number, "printed" for eq. (10), or "squared" for that with ‖g‖² in place of ‖g‖.
    Those two take the factor `gamma`, and stay within `weight_limits`.
    """

    def __init__(
        self,
        problem: Decomposition,
        budget: int = 300,
        *,
        size: int = 10,
        weight: float | str = "squared",
        gamma: float | None = None,
        weight_limits: tuple[float, float] | None = None,
    ) -> None:
        size = checks.integer("size", size, 1, MAX_SIZE)
        super().__init__(problem, budget, remembers=True)
        self._weight, self._cuts = _checked_weight(weight, gamma, weight_limits, problem.unit), new_cuts(size)
        entries, dense = np.empty((size, problem.components), _ENTRY), np.zeros(problem.multipliers * (size > 1))
        self._planes = Planes(entries, np.zeros(size, np.int64), dense, np.zeros(2))
        self._advance(1)

    def _advance(self, until: int) -> None:
        _iterate(self._point, self._oracle, self._cuts, self._planes, self._weight, until)

    def _calls_at_once(self) -> int:
        return 1 + super()._calls_at_once() // (2 + len(self._planes.counts) // 5)

    def copy(self, budget: int | None = None) -> Self:
        twin = super().copy(budget)
        twin._cuts, twin._planes = copy.deepcopy((self._cuts, self._planes))
        return twin


def _checked_weight(weight: float | str, gamma: float | None, limits: Any, unit: float) -> Weight:
    unit = max(unit, 1e-200)  # so that the limits stay finite
    least = 1 / (LONGEST_STEP * unit)
    if not isinstance(weight, str):
        if gamma is not None or limits is not None:
            raise ValueError("gamma and weight_limits belong to an adaptive weight, not to a fixed one")
        return Weight(FIXED, checks.number("weight", weight, least), 0.0, 0.0)
    kind, default = checks.option("weight", weight, _WEIGHTS)
    if limits is not None and np.shape(limits) != (2,):
        raise ValueError(f"weight_limits must be two numbers, not {limits!r}")
    lowest, highest = (0.01 / unit, 1e12 / unit) if limits is None else limits
    return Weight(
        kind,
        checks.number("gamma", default if gamma is None else gamma, 1e-300),
        checks.number("the lower weight limit", lowest, least),
        checks.number("the upper weight limit", highest, lowest),
    )
