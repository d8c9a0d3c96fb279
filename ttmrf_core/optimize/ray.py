"""What a step rule sees: a few numbers, and a counted probe along the direction."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper

from .oracle import Oracle
from .point import LONGEST_STEP, Point, primal_estimate, probe_now

MOST_PROBES = 60  # in one iteration of a compiled rule
# How many probes the rule has asked for and how many are answered, the step that waits, and the answers.
PROBES = np.dtype(
    [("asked", np.int64), ("answered", np.int64), ("wanted", np.float64)]
    + [(name, np.float64, MOST_PROBES) for name in ("gains", "slopes")]
)


class Tuning(NamedTuple):
    step: float  # the constant step, or the a of a/k, a/√k and a·rᵏ
    gamma0: float
    gamma1: float
    ratio: float  # r
    gamma: float  # Polyak's factor
    deflection: float  # Camerini, Fratta and Maffioli's factor
    momentum: float  # the share of the last direction that is kept


class Ray(NamedTuple):
    """The half-line λ + αg at one iteration. With deflection or momentum, g is the direction that they give."""

    k: int  # the iteration, from 1
    dual: float
    previous_dual: float
    best_dual: float
    best_primal: float
    g2: float  # ‖g‖², also the slope that a subgradient promises at α = 0
    last_step: float  # 0 at first
    unit: float  # a typical edge weight, as a scale for steps
    calls_left: int  # a rule must not probe more often
    memory: Floats  # kept between iterations, zero at first
    tuning: Tuning
    program: Ints
    probes: Any


class LiveRay(Ray):
    """The ray that a rule written in Python gets."""

    point: Point
    oracle: Oracle

    def probe(self, step: float) -> tuple[float, float]:
        """Spend one oracle call at λ + step · g; return the gain in the dual, and its slope there."""
        if self.point.states["calls"][0] == len(self.point.log):
            raise ValueError("the budget is spent: a rule may probe at most ray.calls_left times")
        step = checks.number("a probe's step", step, 0, LONGEST_STEP * self.unit)
        dual, slope = probe_now(self.point, self.oracle, step, True)
        return dual - self.dual, slope


class StepRule(Protocol):
    """Any object with this method can be given as `method`."""

    def step(self, ray: LiveRay) -> float: ...


@lean_helper
def ray_at(point: Point, memory: Floats, tuning: Tuning, program: Ints, probes: Any) -> Ray:
    state = point.states[0]
    return Ray(
        int(state["iteration"]), state["dual"], state["previous_dual"], state["best_dual"], primal_estimate(point),
        state["length2"], state["last_step"], point.scales.unit, int(len(point.log) - state["calls"]),
        memory, tuning, program, probes,
    )  # fmt: skip


@lean_helper
def probe(ray: Ray, step: float) -> tuple[float, float]:
    """For compiled rules: the gain in the dual at λ + step · g, and its slope there, for one oracle call.

    A rule that called the oracle itself would be compiled together with it, a second for each rule. So
    a new question is only noted. The loop answers it, and runs the rule again from its start.
    """
    probes = ray.probes[0]
    asked, probes["asked"] = probes["asked"], probes["asked"] + 1
    if asked < probes["answered"]:
        return probes["gains"][asked], probes["slopes"][asked]
    if asked == probes["answered"]:
        probes["wanted"] = step
    return math.inf, 0.0  # which ends any search
