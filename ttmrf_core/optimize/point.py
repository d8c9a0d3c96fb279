"""What all methods on the dual share: the point, the count of oracle calls, and the best bound and labelling."""

from typing import Any, NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper, lean_kernel

from .decomposition import Scales
from .ledger import EPSILON
from .oracle import Oracle, polish, solve, subgradient

GOING, BUDGET, OPTIMAL, CONVERGED, INFEASIBLE, JAMMED, DIVERGED, BAD_STEP = range(8)  # after GOING, as in StopReason
LONGEST_STEP = 1e6  # in units; beyond it λ swamps the energies

# One row for each oracle call: the iteration it served, the step it tried, the dual there, and the best energy by then.
CALL = np.dtype([("iteration", np.int64), ("step", np.float64), ("dual", np.float64), ("primal", np.float64)])
STATE = np.dtype(
    [(name, np.int64) for name in ("status", "calls", "iteration", "polishes", "polish_at", "spanned")]
    + [(name, np.int64) for name in ("components", "disputes")]  # of the newest subgradient
    + [(name, np.float64) for name in ("dual", "previous_dual", "last_step", "length2")]  # of the iterate and direction
    + [(name, np.float64) for name in ("best_dual", "bound", "best_primal", "reach", "refused_step")]
)


class Point(NamedTuple):
    """It holds no oracle, so that most code on it is compiled once for both kinds."""

    prices: Floats  # the oracle's own array
    scales: Scales
    states: Any  # one STATE
    log: Any  # a CALL for each that the budget allows
    g: Any  # COMPONENTs of the newest subgradient
    span: Any  # COORDINATEs of the multipliers that the direction may move
    slots: Ints  # for each of the oracle's prices, 1 + its place in `span`, or 0
    labels: Ints  # the best so far
    trial_labels: Ints


@lean_helper
def _move(point: Point, step: float) -> None:
    """Set λ = origin + step · direction."""
    state, prices, reach = point.states[0], point.prices, 0.0
    for i in range(state["spanned"]):
        entry = point.span[i]
        multiplier = entry["origin"] + step * entry["direction"]
        prices[entry["here"]], prices[entry["there"]] = entry["share"] + multiplier, entry["share"] - multiplier
        reach = abs(multiplier) if abs(multiplier) > reach else reach  # quicker than numba's max
    state["reach"] = max(state["reach"], reach)


@lean_helper
def call_oracle(point: Point, oracle: Oracle, step: float, counted: bool) -> float:
    """The dual at that step. Now and then a counted call also looks for a better labelling there."""
    _move(point, step)
    state, dual = point.states[0], float(solve(oracle))
    state["components"], state["disputes"] = subgradient(oracle, point.g)
    if counted:
        state["calls"] += 1
        if state["calls"] >= min(state["polish_at"], len(point.log)) or not state["components"]:
            _offer(point, polish(oracle, point.trial_labels, state["polishes"]))
        _record(point, step, dual)
    return dual


@lean_helper
def _offer(point: Point, energy: float) -> None:
    """Keep the trial labels if they are the best so far, and say when to polish next."""
    state = point.states[0]
    if energy < state["best_primal"] or not state["polishes"]:
        state["best_primal"] = energy
        for i in range(len(point.labels)):
            point.labels[i] = point.trial_labels[i]
    state["polishes"] += 1
    state["polish_at"] = state["calls"] + max(10, state["calls"] // 5, state["calls"] - 240)


@lean_helper
def _record(point: Point, step: float, dual: float) -> None:
    state = point.states[0]
    state["best_dual"] = max(state["best_dual"], dual)
    state["bound"] = dual if dual == np.inf else max(state["bound"], dual - round_off(point, dual))
    call = point.log[state["calls"] - 1]
    call["iteration"], call["step"], call["dual"], call["primal"] = state["iteration"], step, dual, state["best_primal"]


@lean_helper
def round_off(point: Point, dual: float) -> float:
    """The most that float64 can have added to a dual. No partial sum on the way to it exceeds `size`."""
    state, scales = point.states[0], point.scales
    size = abs(dual) + 2 * (scales.depth + scales.copies * state["reach"])
    return float(EPSILON * (scales.roundings + state["calls"]) * size)


@lean_helper
def verdict(point: Point) -> int:
    state = point.states[0]
    if state["best_primal"] == np.inf and state["bound"] > point.scales.ceiling:
        state["bound"] = np.inf
        return INFEASIBLE
    if not state["components"] or state["best_primal"] - state["best_dual"] <= state["best_dual"] - state["bound"]:
        return OPTIMAL
    return BUDGET if state["calls"] == len(point.log) else GOING


@lean_helper
def primal_estimate(point: Point) -> float:
    """The best energy or, while no labelling is feasible, a guess that gives rules a gap to aim at."""
    state = point.states[0]
    if state["best_primal"] < np.inf:
        return float(state["best_primal"])
    return float(state["best_dual"] + point.scales.unit * max(state["disputes"], 1))


@lean_helper
def enrol(point: Point, component: Any) -> int:
    """The place in the span of a component's multiplier; a new one starts with no direction."""
    state = point.states[0]
    if not point.slots[component["here"]]:
        _enter(point.span[np.uint64(state["spanned"])], point.prices, component, 0.0)
        state["spanned"] += 1
        point.slots[component["here"]] = state["spanned"]
    return int(point.slots[component["here"]]) - 1


@lean_helper
def follow_subgradient(point: Point) -> float:
    """Make the newest subgradient the direction, and its multipliers the whole span. Return ‖g‖²."""
    state, g2 = point.states[0], 0.0
    for i in range(state["spanned"]):
        point.slots[point.span[i]["here"]] = 0
    state["spanned"] = state["components"]
    for i in range(state["components"]):
        component = point.g[i]
        _enter(point.span[i], point.prices, component, component["value"])
        point.slots[component["here"]] = i + 1
        g2 += component["value"] ** 2
    return g2


@lean_helper
def _enter(entry: Any, prices: Floats, component: Any, direction: float) -> None:
    here, there = prices[component["here"]], prices[component["there"]]
    entry["here"], entry["there"], entry["direction"] = component["here"], component["there"], direction
    entry["share"], entry["origin"] = (here + there) / 2, (here - there) / 2


@lean_helper
def settle(point: Point, step: float, kept: float) -> None:
    """Move the origin by `step` along the direction, and keep only the share `kept` of the direction."""
    for i in range(point.states[0]["spanned"]):
        entry = point.span[i]
        entry["origin"] += step * entry["direction"]
        entry["direction"] *= kept


@lean_helper
def products(point: Point) -> tuple[float, float]:
    """⟨g, direction⟩, which is a slope of the dual along the direction, and ‖g‖²."""
    slope = g2 = 0.0
    for i in range(point.states[0]["components"]):
        component = point.g[i]
        slot = point.slots[component["here"]]
        if slot:
            slope += component["value"] * point.span[np.uint64(slot - 1)]["direction"]
        g2 += component["value"] ** 2
    return slope, g2


@lean_kernel
def probe_now(point: Point, oracle: Oracle, step: float, counted: bool) -> tuple[float, float]:
    """One oracle call from Python: the dual, and its slope along the direction."""
    return call_oracle(point, oracle, step, counted), products(point)[0]
