"""What a step rule sees: a few numbers, and a counted probe along the direction."""

from typing import NamedTuple, Protocol

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper, kernel

from .point import LONGEST_STEP, Point, call_oracle, primal_estimate, products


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
    point: Point

    def probe(self, step: float) -> tuple[float, float]:
        """Spend one oracle call at λ + step · g; return the gain in the dual, and its slope there."""
        if self.point.states["calls"][0] == len(self.point.log):
            raise ValueError("the budget is spent: a rule may probe at most ray.calls_left times")
        dual, slope = compiled_probe(self.point, checks.number("a probe's step", step, 0, LONGEST_STEP * self.unit))
        return dual - self.dual, slope


class StepRule(Protocol):
    """Any object with this method can be given as `method`."""

    def step(self, ray: Ray) -> float: ...


@helper
def ray_at(point: Point, memory: Floats, tuning: Tuning, program: Ints) -> Ray:
    state = point.states[0]
    return Ray(
        int(state["iteration"]), state["dual"], state["previous_dual"], state["best_dual"], primal_estimate(point),
        state["length2"], state["last_step"], point.scales.unit, int(len(point.log) - state["calls"]),
        memory, tuning, program, point,
    )  # fmt: skip


@helper
def probe(ray: Ray, step: float) -> tuple[float, float]:
    """`Ray.probe` for compiled rules."""
    return call_oracle(ray.point, step) - ray.dual, products(ray.point)[0]


@kernel
def compiled_probe(point: Point, step: float) -> tuple[float, float]:
    return call_oracle(point, step), products(point)[0]
