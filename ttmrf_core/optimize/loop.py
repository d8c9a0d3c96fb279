"""The compiled loop of subgradient ascent, which does all the counting."""

from typing import Any

from ttmrf_core.arrays import Floats
from ttmrf_core.jit import kernel

from .oracle import Oracle, aim
from .ray import Ray, probe
from .rules import Tuning, apply_rule

PAUSED, JAMMED, DIVERGED = range(3)
_LONGEST_STEP = 1e6  # in units; beyond it λ swamps the energies


@kernel
def ascend(
    rule: int, tuning: Tuning, unit: float, oracle: Oracle, memory: Floats, states: Any, log: Any, pause_at: int
) -> int:
    """Iterate until `pause_at` calls are spent or rows and columns agree. `log` has one row per call allowed."""
    state = states[0]
    while state["calls"] < pause_at and state["disagreements"]:
        calls = state["calls"]
        ray = Ray(
            state["iteration"], state["dual"], state["previous_dual"], state["best_dual"], state["best_energy"],
            2.0 * state["disagreements"], unit, len(log) - calls, memory, oracle, states, log,
        )  # fmt: skip
        step = apply_rule(rule, ray, tuning)
        if step == 0:
            return JAMMED
        if not step <= _LONGEST_STEP * unit:
            return DIVERGED
        if state["calls"] == calls:
            probe(ray, step)
        state["previous_dual"], state["dual"] = state["dual"], log[state["calls"] - 1]["dual"]
        state["iteration"] += 1
        state["disagreements"] = aim(oracle)
    return PAUSED
