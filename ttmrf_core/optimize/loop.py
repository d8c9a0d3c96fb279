"""The compiled loop of subgradient ascent."""

from typing import Any

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper, lean_kernel

from .oracle import Oracle
from .point import (
    BAD_STEP,
    DIVERGED,
    GOING,
    JAMMED,
    LONGEST_STEP,
    Point,
    call_oracle,
    enrol,
    follow_subgradient,
    products,
    settle,
    verdict,
)
from .ray import Tuning, ray_at
from .rules import apply_rule


@lean_kernel
def ascend(
    point: Point, oracle: Oracle, rule: int, tuning: Tuning, program: Ints, memory: Floats, probes: Any, until: int
) -> None:
    """Iterate, at least once, until `until` calls are spent or the run stops. The first call of all is at λ = 0."""
    state, asking = point.states[0], probes[0]
    while state["status"] == GOING:
        ray, remembered = ray_at(point, memory, tuning, program, probes), memory[0]
        while True:
            asking["asked"], memory[0] = 0, remembered
            step = apply_rule(rule, ray) if state["calls"] else 0.0
            if asking["asked"] <= asking["answered"]:
                break
            asking["gains"][asking["answered"]] = call_oracle(point, oracle, asking["wanted"], True) - ray.dual
            asking["slopes"][asking["answered"]] = products(point)[0]
            asking["answered"] += 1
        probed, asking["answered"] = asking["answered"] > 0, 0
        known = probed and step == point.log[state["calls"] - 1]["step"]
        if not 0 <= step < np.inf:
            state["status"], state["refused_step"] = BAD_STEP, step
        elif step > LONGEST_STEP * point.scales.unit:
            state["status"] = DIVERGED
        elif probed and step == 0:
            state["status"] = verdict(point) or JAMMED
        elif known or state["calls"] < len(point.log):
            dual = point.log[state["calls"] - 1]["dual"] if known else call_oracle(point, oracle, step, True)
            _arrive(point, tuning, step, dual)
        else:
            state["status"] = verdict(point)
        if probed and state["iteration"] == ray.k:
            call_oracle(point, oracle, 0.0, False)  # Undo the last probe; the point is known, so this is not counted.
        if state["calls"] >= until:
            return


@lean_helper
def _arrive(point: Point, tuning: Tuning, step: float, dual: float) -> None:
    """Move to the point last evaluated, and start the next ray there."""
    state = point.states[0]
    state["previous_dual"], state["dual"] = state["dual"] if state["iteration"] else dual, dual
    state["iteration"], state["last_step"], state["status"] = state["iteration"] + 1, step, verdict(point)
    state["length2"] = bend(point, tuning, step) if tuning.deflection or tuning.momentum else follow_subgradient(point)


@lean_helper
def bend(point: Point, tuning: Tuning, step: float) -> float:
    """The new direction is g + β · the last one. Deflection takes β > 0 only if g turns back, to damp the zigzag.

    Returns its squared length.
    """
    last2 = point.states[0]["length2"]
    slope, g2 = products(point)
    beta = tuning.momentum + (-tuning.deflection * slope / last2 if slope < 0 else 0.0)
    added = beta * (beta * last2 + 2 * slope)  # to ‖g‖²
    if added + g2 < 1e-9 * g2:  # The two would cancel.
        beta = added = 0.0
    settle(point, step, beta)
    for i in range(point.states[0]["components"]):
        point.span[enrol(point, point.g[i])]["direction"] += point.g[i]["value"]
    return float(added + g2)
