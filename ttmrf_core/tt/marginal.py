"""Marginals by tensor trains (Novikov et al., section 6.1), with a bound on their error.

The unnormalised marginal of a variable is l · A[x] · f, where f and l come from a sweep from either
end and A[x] is the part of the variable's gate in which it has label x. The gates are non-negative,
so fixing labels can only shrink the true vectors, and the bounds for Z hold for these sums too.
"""

import itertools
import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model
from ttmrf_core.streams import outcome

from .gates import END, FIRST, LEFT, NEITHER, PUT, RIGHT, TAKE, Gates
from .interval import bounded_drift, bounded_later_norms, error_bound, later_norms
from .partition import MAX_RANK, checked_rounding, model_gates, sweep_result
from .sweep import Sweep, sweep

MAX_LABELLINGS = 1024
USELESS = 0.5  # as a bound on the error of a probability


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
    return JointMarginal(_normalised(weights).reshape(shape), error)


def marginal_steps(
    gates: Gates, label_counts: Ints, tolerance: float, interval: bool = True, max_rank: int = MAX_RANK
) -> Generator[float, None, Marginals]:
    rounding, mirrored = checked_rounding(tolerance, max_rank), _with_mass(gates).transposed()
    forward = yield from sweep(gates, *rounding, keep=True)
    backward = yield from sweep(mirrored, *rounding, keep=True)
    weights = yield from _overlaps(gates, forward, backward, label_counts)
    result = Marginals(map(_normalised, weights))
    if interval:
        back_drift = yield from bounded_drift(mirrored, backward, forward, *rounding)
        drift = yield from bounded_drift(gates, forward, backward, *rounding)
        norms = later_norms(backward, back_drift)
        both_drifting = (drift[:-1] + back_drift[-2::-1]).max()
        terms = [error_bound(forward, norms), error_bound(backward, later_norms(forward, drift)), both_drifting]
        result.error = _probability_error(gates, forward, norms, np.logaddexp.reduce(terms))
    return result


class _Cores(NamedTuple):
    centres: list[Floats]  # before each step, and after the last
    put: list[Floats]
    joined: list[Floats]  # the centre with the core that each step takes
    taken: list[Floats]


def _cores(gates: Gates, run: Sweep) -> _Cores:
    assert run.train is not None
    numbers, none = run.train.numbers, np.empty(0)
    cores = _Cores([np.ones((1, 1, 1))], [], [], [])
    stacks: tuple[list[Floats], ...] = [], [], []

    def core(side: int, size: int, start: int, left: int, right: int) -> Floats:
        return numbers[side, start : start + left * size * right].reshape(left, size, right)

    for (take, _, _, put, put_size, size, *_), made in zip(gates.steps.tolist(), run.train.made.tolist(), strict=True):
        joined, taken = cores.centres[-1], none if take == NEITHER else stacks[take].pop()
        if take != NEITHER:
            left, right = (taken, joined) if take == LEFT else (joined, taken)
            joined = (left.reshape(-1, len(right)) @ right.reshape(len(right), -1)).reshape(
                len(left), -1, right.shape[2]
            )
        stacks[put].append(none if put == NEITHER else core(put, put_size, *made[1]))
        for record, value in zip(cores, (core(NEITHER, size, *made[0]), stacks[put][-1], joined, taken), strict=True):
            record.append(value)
    return cores


def _overlaps(
    gates: Gates, forward: Sweep, backward: Sweep, label_counts: Ints
) -> Generator[float, None, list[Floats]]:
    """l · A[x] · f for each variable. The two trains' stacks are contracted once, core by core."""
    ours, theirs = _cores(gates, forward), _cores(gates.transposed(), backward)
    overlaps = {LEFT: [np.ones((1, 1))], RIGHT: [np.ones((1, 1))]}  # by [our bond, their bond]
    weights: list[Floats] = [np.empty(0)] * len(label_counts)
    for i, (step, variable) in enumerate(zip(gates.steps.tolist(), gates.variables.tolist(), strict=True)):
        if step[TAKE] != NEITHER:
            overlaps[step[TAKE]].pop()
        if variable >= 0:
            f = overlaps[LEFT][-1].T @ ours.joined[i].swapaxes(0, 1) @ overlaps[RIGHT][-1]
            entries, later = slice(step[FIRST], step[END]), theirs.joined[-1 - i].swapaxes(0, 1)
            terms = gates.values[entries] * (f[gates.columns[entries]] * later[gates.rows[entries]]).sum(axis=(1, 2))
            weights[variable] = np.bincount(gates.labels[entries], terms, label_counts[variable])
        if step[PUT] != NEITHER:
            mine, other = (core if step[PUT] == LEFT else core.T for core in (ours.put[i], theirs.taken[-1 - i]))
            reached = (overlaps[step[PUT]][-1] @ other.reshape(len(other), -1)).reshape(-1, other.shape[2])
            overlaps[step[PUT]].append(mine.reshape(-1, mine.shape[2]).T @ reached)
        if i % 50 == 49:
            yield i / len(gates.steps)
    return weights


def _with_mass(gates: Gates) -> Gates:
    if gates.log_scale == -math.inf:
        raise ValueError("every labelling of this model is forbidden, so it has no marginals")
    return gates


def _normalised(weights: Floats) -> Floats:
    positive = np.maximum(weights, 0.0)
    return positive / positive.sum() if positive.sum() > 0 else np.full(len(weights), 1 / len(weights))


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
