"""log Z by tensor trains, with an interval that holds it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Ints
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import summable_model
from ttmrf_core.streams import last, repeating

from .balance import SWEEPS
from .gates import ROUND_OFF, Gates
from .general_gates import general_gates
from .interval import bounded_later_norms, error_bound
from .spin_gates import is_spin_grid, spin_gates
from .sweep import Sweep, TooWideError, sweep

MAX_RANK = 128
MAX_VARIABLES = 256 * 256


@dataclass(frozen=True, eq=False)
class PartitionResult:
    """An estimate of log Z, and bounds with lower ≤ log Z ≤ upper.

    The bounds are proved in exact arithmetic and carry an empirical allowance for round-off.
    """

    log_z: float  # −inf if the estimate of Z is not positive
    lower: float  # −inf if the error bound exceeds the estimate
    upper: float  # −inf if Z is proved to be 0
    product_lower: float  # the same from the plain product of norms (Theorem 2 of the paper)
    product_upper: float
    tolerance: float
    width: int  # the most indices that the train had
    ranks: Ints = field(repr=False)  # the rank kept at each step

    @property
    def certified(self) -> bool:
        """Whether the interval has both ends. How far to trust `log_z` is then `half_width`."""
        return self.lower > -math.inf or self.upper == -math.inf

    @property
    def half_width(self) -> float:
        """The most that `log_z` can be off."""
        return half_width(self.log_z, self.lower, self.upper)

    @property
    def reason(self) -> str | None:
        """Why `log_z` is no certified finite number, or None if it is one."""
        if self.upper == -math.inf:
            return "Z is 0: every labelling is forbidden"
        if self.log_z == -math.inf:
            return "no estimate: rounding left a value for Z that is not positive"
        if self.upper == math.inf:
            return "not certified: no interval was asked for"
        return None if self.certified else "not certified: the error bound exceeds the estimate of Z"


def partition_function(
    model: Model, tolerance: float = 1e-10, interval: bool = True, max_rank: int = MAX_RANK, balance: bool = True
) -> PartitionResult:
    """Algorithm 1 of Novikov et al. on any model, in a variable order of its own choice.

    Each step drops a part of relative norm at most `tolerance`, or more where `max_rank` forces it;
    the interval holds either way. `interval=False` gives the estimate alone, with infinite bounds.
    """
    results = filter(None, refinements(model_gates(model, balance), tolerance, max_rank))
    if interval:
        return last(results)
    return replace(next(results), lower=-math.inf, upper=math.inf, product_lower=-math.inf, product_upper=math.inf)


def certify(model: Model, accuracy: float, max_rank: int = MAX_RANK) -> PartitionResult:
    """Find a tolerance whose interval puts log Z within `accuracy` of the estimate; the result names it."""
    accuracy = checks.number("accuracy", accuracy, 1e-300)
    gates, tolerance, best = model_gates(model), min(accuracy / 10, 0.1), math.inf
    while (result := last(filter(None, refinements(gates, tolerance, max_rank)))).half_width > accuracy:
        best = min(best, result.half_width)
        if tolerance < ROUND_OFF:
            closest = f"the narrowest interval is ±{best:.2g}" if best < math.inf else "no interval has a lower end"
            raise ValueError(f"no tolerance certifies ±{accuracy:g} at ranks up to {max_rank}: {closest}")
        # The width is about proportional to the tolerance.
        tolerance = float(f"{tolerance * max(accuracy / result.half_width / 2, 1e-3):.1g}")
    return result


def model_gates(model: Model, balance: bool = True) -> Gates:
    summable_model(model, "the tensor train")
    if model.variable_count > MAX_VARIABLES:
        raise ValueError(f"the tensor train takes up to {MAX_VARIABLES:,} variables, not {model.variable_count:,}")
    return (spin_gates if is_spin_grid(model) else general_gates)(model, SWEEPS if balance else 0)


def checked_rounding(tolerance: float, max_rank: int) -> tuple[float, int]:
    return checks.number("tolerance", tolerance, 0, 1), checks.integer("max_rank", max_rank, 1, 1024)


def refinements(gates: Gates, tolerance: float, max_rank: int = MAX_RANK) -> Iterator[PartitionResult | None]:
    """None until there is an estimate; then that estimate with intervals that hold, the last of them the tightest."""
    tolerance, max_rank = checked_rounding(tolerance, max_rank)
    forward = yield from repeating(None, sweep(gates, tolerance, max_rank))
    product = error_bound(forward, 0.0)
    yield (result := sweep_result(gates, forward, tolerance, product))
    try:
        norms = yield from repeating(result, bounded_later_norms(gates, forward, tolerance, max_rank))
    except TooWideError:  # The estimate stands, with the product of norms as its only bound.
        return
    yield sweep_result(gates, forward, tolerance, error_bound(forward, norms))


def sweep_result(gates: Gates, forward: Sweep, tolerance: float, log_bound: float) -> PartitionResult:
    log_norm = float(forward.log_norms[-1])
    log_z = gates.log_scale + log_norm + math.log(forward.last) if forward.last > 0 else -math.inf
    slack = gates.log_error + 4 * ROUND_OFF * (abs(gates.log_scale) + abs(log_norm))

    def ends(log_error: float) -> tuple[float, float]:
        if gates.log_scale == -math.inf:
            return -math.inf, -math.inf
        return interval_ends(log_z, gates.log_scale + log_error, slack)

    return PartitionResult(
        log_z, *ends(log_bound), *ends(error_bound(forward, 0.0)), tolerance, gates.width, forward.ranks
    )


def interval_ends(log_z: float, log_error: float, slack: float) -> tuple[float, float]:
    """log(Z̃ ∓ error), moved apart by `slack`."""
    if log_error == -math.inf:
        return log_z, log_z
    log_error += 1e-6  # Covers the round-off in summing the bound itself.
    relative = math.exp(min(log_error - log_z, 0.0))
    lower = log_z + math.log1p(-relative) - slack if relative < 1 else -math.inf
    return lower, float(np.logaddexp(log_z, log_error)) + slack


def half_width(estimate: float, lower: float, upper: float) -> float:
    if lower == -math.inf:
        return 0.0 if upper == -math.inf else math.inf
    return max(upper - estimate, estimate - lower)
