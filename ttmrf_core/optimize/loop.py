"""The compiled loop of subgradient ascent."""

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper, kernel

from .point import (
    BAD_STEP,
    DIVERGED,
    GOING,
    JAMMED,
    LONGEST_STEP,
    Point,
    call_oracle,
    enrol,
    evaluate,
    products,
    settle,
    verdict,
)
from .ray import Tuning, ray_at
from .rules import apply_rule


@kernel
def ascend(point: Point, rule: int, tuning: Tuning, program: Ints, memory: Floats, probes: int, until: int) -> None:
    """Iterate, at least once, until `until` calls are spent or the run stops. The first call of all is at λ = 0.

    `probes` counts the calls that a rule written in Python has already spent on this iteration.
    """
    state = point.states[0]
    while state["status"] == GOING:
        calls = state["calls"] - probes
        step = apply_rule(rule, ray_at(point, memory, tuning, program)) if calls else 0.0
        probed, probes = state["calls"] > calls, 0
        if not 0 <= step < np.inf:
            state["status"], state["refused_step"] = BAD_STEP, step
        elif step > LONGEST_STEP * point.scales.unit:
            state["status"] = DIVERGED
        elif probed and step == 0:
            state["status"] = JAMMED
        elif probed and step == point.log[state["calls"] - 1]["step"]:
            _arrive(point, tuning, step)
        elif state["calls"] < len(point.log):
            call_oracle(point, step)
            _arrive(point, tuning, step)
        else:
            state["status"] = verdict(point)
        if probed and state["status"] >= JAMMED:
            evaluate(point, 0.0)  # Undo the last probe; the point is known, so this is not counted.
        if state["calls"] >= until:
            return


@helper
def _arrive(point: Point, tuning: Tuning, step: float) -> None:
    """Move to the point last evaluated, and start the next ray there."""
    state, dual = point.states[0], point.log[point.states[0]["calls"] - 1]["dual"]
    state["previous_dual"], state["dual"] = state["dual"] if state["iteration"] else dual, dual
    state["iteration"], state["last_step"], state["status"] = state["iteration"] + 1, step, verdict(point)
    length2 = 0.0
    if tuning.deflection or tuning.momentum:
        length2 = bend(point, tuning, step)
    else:
        for i in range(state["spanned"]):
            point.slots[point.span[i]["here"]] = 0
        state["spanned"] = 0
    for i in range(state["components"]):
        component = point.g[i]
        point.span[np.uint64(enrol(point, component))]["direction"] += component["value"]
        length2 += component["value"] ** 2
    state["length2"] = length2


@helper
def bend(point: Point, tuning: Tuning, step: float) -> float:
    """The new direction is g + β · the last one. Deflection takes β > 0 only if g turns back, to damp the zigzag."""
    last2 = point.states[0]["length2"]
    slope, g2 = products(point)
    beta = tuning.momentum + (-tuning.deflection * slope / last2 if slope < 0 else 0.0)
    added = beta * (beta * last2 + 2 * slope)  # to ‖g‖²
    if added + g2 < 1e-9 * g2:  # The two would cancel.
        beta = added = 0.0
    settle(point, step, beta)
    return float(added)
