"""Step-size rules for subgradient ascent. Each returns the α in λ ← λ + αg.

A rule that has probed returns 0 to report that no step gains anything. The slides name the line
searches but give no details, so each is one standard form.
"""

import math

from ttmrf_core.lean import lean_helper

from .program import run_program
from .ray import MOST_PROBES, Ray, probe

SUFFICIENT_GAIN = 0.1  # the share of the promised gain α‖g‖² that a search insists on
FLATTER = 0.7  # Fletcher's search also wants |slope| below this share of ‖g‖²
TRIALS = 8
PRECISION = 1e-11  # gains below this share of the dual are round-off


@lean_helper
def constant(ray: Ray) -> float:
    """The same step every time."""
    return ray.tuning.step


@lean_helper
def harmonic(ray: Ray) -> float:
    """a/k: the steps vanish, but their sum does not stop growing."""
    return ray.tuning.step / ray.k


@lean_helper
def square_root(ray: Ray) -> float:
    """a/√k."""
    return ray.tuning.step / math.sqrt(ray.k)


@lean_helper
def geometric(ray: Ray) -> float:
    """a·rᵏ: the steps have a finite sum, so the run can stop short."""
    return float(ray.tuning.step * ray.tuning.ratio ** float(ray.k))


@lean_helper
def polyak(ray: Ray) -> float:
    """Aim at the best energy so far, since the optimum is not known."""
    return ray.tuning.gamma * (ray.best_primal - ray.dual) / ray.g2


@lean_helper
def adaptive(ray: Ray) -> float:
    """Aim δ above the best dual so far; trust δ more after a gain, less after a loss (eqs. 6 and 7)."""
    if ray.k == 1:
        delta = 0.1 * (ray.best_primal - ray.dual)
    elif ray.dual > ray.previous_dual:
        delta = ray.tuning.gamma0 * ray.memory[0]
    else:
        delta = max(ray.tuning.gamma1 * ray.memory[0], 1 / ray.k)
    ray.memory[0] = delta
    return (ray.best_dual - ray.dual + delta) / ray.g2


@lean_helper
def halve_until_gain(ray: Ray, first: float) -> float:
    """Halve the step until it gains enough (Armijo's test), or the trials run out."""
    step = 2 * first
    for _ in range(min(TRIALS, ray.calls_left)):
        step /= 2
        gain, _slope = probe(ray, step)
        if gain >= SUFFICIENT_GAIN * step * ray.g2:
            break
    return step


@lean_helper
def backtracking(ray: Ray) -> float:
    return halve_until_gain(ray, ray.unit)


@lean_helper
def adaptive_backtracking(ray: Ray) -> float:
    return halve_until_gain(ray, adaptive(ray))


@lean_helper
def fletcher(ray: Ray) -> float:
    """Bracket, then section by parabolas, until the step gains enough and the slope is flatter."""
    low, low_gain, low_slope = 0.0, 0.0, ray.g2
    high, high_gain = math.inf, 0.0
    step = following = ray.unit
    for _ in range(min(TRIALS, ray.calls_left)):
        step = following
        gain, slope = probe(ray, step)
        enough = gain >= SUFFICIENT_GAIN * step * ray.g2
        if enough and abs(slope) <= FLATTER * ray.g2:
            break
        if enough and slope > 0:
            low, low_gain, low_slope = step, gain, slope
        else:
            high, high_gain = step, gain
        if high == math.inf:
            following = 4 * step
        else:
            promised = low_slope * (high - low)
            peak = promised / max(2 * (promised - (high_gain - low_gain)), 1e-300)
            following = low + min(max(peak, 0.1), 0.5) * (high - low)
    return step


@lean_helper
def exact(ray: Ray) -> float:
    """The nearest top of the profile: intersect a rising tangent and one that is not, until the point lies on both."""
    rise_at_zero, rise = 0.0, ray.g2
    fall_at_zero, fall = math.inf, 0.0
    noise = PRECISION * (abs(ray.dual) + ray.unit * ray.g2)
    step = following = ray.unit
    for _ in range(min(MOST_PROBES, ray.calls_left)):
        step = following
        gain, slope = probe(ray, step)
        if fall_at_zero < math.inf and gain >= rise_at_zero + rise * step - noise:
            return step if gain > noise else 0.0
        if slope > 1e-9 * ray.g2:
            rise_at_zero, rise = gain - slope * step, slope
        else:
            fall_at_zero, fall = gain - slope * step, slope
        following = max(fall_at_zero - rise_at_zero, 0.0) / (rise - fall) if fall_at_zero < math.inf else 4 * step
    return step


RULES = {
    rule.__name__: rule
    for rule in (
        constant, harmonic, square_root, geometric, polyak, adaptive,
        backtracking, adaptive_backtracking, fletcher, exact,
    )
}  # fmt: skip
SEARCHES = ("backtracking", "adaptive_backtracking", "fletcher", "exact")
TYPED = len(RULES)


@lean_helper
def apply_rule(index: int, ray: Ray) -> float:
    """Call the rule at `index` in RULES, or at TYPED the ray's program. One compiled loop can so serve them all."""
    if index == 0:
        return constant(ray)
    if index == 1:
        return harmonic(ray)
    if index == 2:
        return square_root(ray)
    if index == 3:
        return geometric(ray)
    if index == 4:
        return polyak(ray)
    if index == 5:
        return adaptive(ray)
    if index == 6:
        return backtracking(ray)
    if index == 7:
        return adaptive_backtracking(ray)
    if index == 8:
        return fletcher(ray)
    return exact(ray) if index == 9 else run_program(ray)
