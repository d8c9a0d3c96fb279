"""Marginals by tensor trains (Novikov et al., section 6.1), with a bound on their error.

The unnormalised marginal of a variable is l · A[x] · f, where f and l come from a sweep from either
end and A[x] is the part of the variable's gate in which it has label x. The gates are non-negative,
so fixing labels can only shrink the true vectors, and the bounds for Z hold for these sums too.
"""

import itertools
import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference.graph import normalised, starts
from ttmrf_core.mrf import Model
from ttmrf_core.streams import outcome

from .gates import Gates
from .interval import bounded_drift, bounded_later_norms, error_bound, later_norms
from .overlaps import overlaps
from .partition import MAX_RANK, checked_rounding, model_gates, sweep_result
from .sweep import Sweep, sweep

MAX_LABELLINGS = 1024
USELESS = 0.5  # as a bound on the error of a probability
_FINE = 1e-8


class Marginals(list[Floats]):
    """One array per variable. No probability is off by more than `error`, which is 1 if nothing is proved."""

    error: float = 1.0


@dataclass(frozen=True, eq=False)
class JointMarginal:
    probabilities: Floats  # one axis per variable asked for, in that order
    error: float


def marginals(model: Model, tolerance: float = 1e-10, interval: bool = True, max_rank: int = MAX_RANK) -> Marginals:
    """Every variable's marginal. If their error cannot be bounded they are refused, unless `interval=False`."""
    result = outcome(marginal_steps(model_gates(model), model.label_counts, tolerance, interval, max_rank))
    if interval:
        _require_bound(result.error)
    return result


def joint_marginal(
    model: Model, variables: Iterable[int], tolerance: float = 1e-10, max_rank: int = MAX_RANK
) -> JointMarginal:
    """The joint marginal of a few variables, by one sweep for each of their labellings."""
    gates, rounding = _with_mass(model_gates(model)), checked_rounding(tolerance, max_rank)
    chosen = [checks.integer("a variable", variable, 0, model.variable_count - 1) for variable in variables]
    shape = model.label_counts[chosen].tolist()
    if len(set(chosen)) < len(chosen) or math.prod(shape) > MAX_LABELLINGS:
        raise ValueError(f"variables must be distinct and have at most {MAX_LABELLINGS} labellings together")
    forward = outcome(sweep(gates, *rounding))
    norms = outcome(bounded_later_norms(gates, forward, *rounding))
    parts = [
        outcome(sweep(gates.clamped(dict(zip(chosen, labels, strict=True))), *rounding))
        for labels in itertools.product(*map(range, shape))
    ]
    log_error = np.logaddexp.reduce([error_bound(part, norms) for part in parts])
    error = _probability_error(gates, forward, norms, log_error)
    _require_bound(error)
    weights = np.array([part.last * math.exp(part.log_norms[-1] - forward.log_norms[-1]) for part in parts])
    return JointMarginal(_normalised(weights, np.array([0, len(weights)]))[0].reshape(shape), error)


def marginal_steps(
    gates: Gates, label_counts: Ints, tolerance: float, interval: bool = True, max_rank: int = MAX_RANK
) -> Generator[float, None, Marginals]:
    rounding, mirrored = checked_rounding(tolerance, max_rank), _with_mass(gates).transposed()
    forward = yield from _kept_sweep(gates, *rounding)
    backward = yield from _kept_sweep(mirrored, *rounding)
    bounds = starts(label_counts)
    result = Marginals(_normalised((yield from overlaps(gates, forward, backward, bounds)), bounds))
    if interval:
        back_drift = yield from bounded_drift(mirrored, backward, forward, *rounding)
        drift = yield from bounded_drift(gates, forward, backward, *rounding)
        norms = later_norms(backward, back_drift)
        both_drifting = (drift[:-1] + back_drift[-2::-1]).max()
        terms = [error_bound(forward, norms), error_bound(backward, later_norms(forward, drift)), both_drifting]
        result.error = _probability_error(gates, forward, norms, np.logaddexp.reduce(terms))
    return result


def _kept_sweep(gates: Gates, tolerance: float, max_rank: int) -> Generator[float, None, Sweep]:
    """The QR meets a tolerance sooner. The SVD errs less where that is coarse, or where the rank may be capped."""
    if tolerance <= _FINE and gates.highest_ranks(max_rank + 1).max() <= max_rank:
        return (yield from sweep(gates, tolerance, max_rank, keep=True, by_qr=True))
    return (yield from sweep(gates, tolerance, max_rank, keep=True))


def _with_mass(gates: Gates) -> Gates:
    if gates.log_scale == -math.inf:
        raise ValueError("every labelling of this model is forbidden, so it has no marginals")
    return gates


def _normalised(weights: Floats, bounds: Ints) -> list[Floats]:
    """Each run of `weights` as a distribution; uniform if none of it is positive."""
    positive = np.maximum(weights, 0.0)
    return normalised(positive + np.repeat(np.add.reduceat(positive, bounds[:-1]) == 0, np.diff(bounds)), bounds)


def _probability_error(gates: Gates, forward: Sweep, norms: Floats, log_error: float) -> float:
    """Sums that are off by Δ in all give probabilities that are off by at most 2Δ/Z."""
    lower = sweep_result(gates, forward, 0.0, error_bound(forward, norms)).lower
    return min(2 * math.exp(min(gates.log_scale + log_error - lower, 0.0)) + 2 * gates.log_error, 1.0)


def _require_bound(error: float) -> None:
    if error > USELESS:
        raise ValueError(
            "the error of these marginals cannot be bounded: lower the tolerance or raise max_rank. "
            "Under strong frustration neither helps, and inference.exact is the better tool"
        )
