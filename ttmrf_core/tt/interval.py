"""Bounds on the error of a sweep.

If step i leaves the residual e_i and l_i is the product of all later matrices, then exactly
Z − Z̃ = Σ l_i · e_i, so |Z − Z̃| ≤ Σ ‖l_i‖ ‖e_i‖. Each bound here is an upper bound on ‖l_i‖ put into
that sum. All work in logarithms and in units where no gate has a norm above 1.
"""

import math
from collections.abc import Generator, Mapping
from itertools import pairwise

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel

from .gates import LEFT, PUT_SIZE, RIGHT, SIZE_OUT, Gates
from .splitting import normalise
from .stacks import UNDERFLOW
from .sweep import MAX_WORK, Sweep, TooWideError, add_product, sweep

_MAX_RESTARTS = 32
_MAX_STEPS_WITH_RESTARTS = 64 * 64 + 1  # Beyond this they would lie too far apart to help.
_FEW_STEPS, _LONG = 256, 500
_NARROW = 2**14  # entries of the largest vector
_FINER, _FINE, _MORE_RANK = 1e-4, 1e-10, 4  # a second sweep's share of the tolerance, its floor, and its ranks
_GOOD_ENOUGH = math.log(3)
_NEGLIGIBLE = -40.0  # Smaller terms are rounded up to this, since exp is slow where it underflows.


def error_bound(forward: Sweep, log_later_norms: Floats | float) -> float:
    """log Σ ‖l_i‖ ‖e_i‖. With 0 for every log ‖l_i‖, this is Theorem 2 of Novikov et al."""
    return float(np.logaddexp.reduce(forward.log_residuals + log_later_norms))


def later_norms(backward: Sweep, drift: Floats) -> Floats:
    """Bound each ‖l_i‖ by its estimate from the opposite sweep, plus how far that sweep may have drifted."""
    return np.minimum(np.logaddexp(backward.log_norms, drift), 0.0)[::-1]


def bounded_later_norms(
    gates: Gates, forward: Sweep, tolerance: float, max_rank: int
) -> Generator[float, None, Floats]:
    """Bound each log ‖l_i‖ of `forward`, a sweep over `gates`, by a sweep from the other end.

    Over many steps the bound on that sweep's drift grows loose. Rounding it more finely costs less than
    the restarts that would make up for that.
    """
    mirrored, finer = gates.transposed(), tolerance
    if len(forward.ranks) > _LONG and tolerance > _FINE and forward.work * _MORE_RANK**3 <= MAX_WORK:
        finer, max_rank = max(tolerance * _FINER, _FINE), min(max_rank, _MORE_RANK * int(forward.ranks.max()))
    backward = yield from sweep(mirrored, finer, max_rank, by_qr=True)
    drift = yield from bounded_drift(mirrored, backward, forward, math.sqrt(tolerance * finer), max_rank)
    return later_norms(backward, drift)


def bounded_drift(
    gates: Gates, backward: Sweep, forward: Sweep, tolerance: float, max_rank: int
) -> Generator[float, None, Floats]:
    """Bound the distance of each vector of `backward`, a sweep over `gates`, from the true one.

    The sum of its residuals so far is one such bound. Restarts are added, ever more densely, only while
    they could still tighten the error bound of `forward` by much.
    """
    drift = np.logaddexp.accumulate(backward.log_residuals)
    best_possible, steps = error_bound(forward, backward.log_norms[::-1]), len(backward.ranks)

    def good_enough() -> bool:
        return error_bound(forward, later_norms(backward, drift)) < best_possible + _GOOD_ENOUGH

    if steps > _LONG or (steps > _FEW_STEPS and not good_enough()):
        drift = np.minimum(drift, entrywise_drift(gates, backward))
    closest = max(gates.width, math.ceil(steps / _MAX_RESTARTS), 1)
    restarts: dict[int, Sweep] = {}
    for spacing in (8 * closest, 4 * closest, 2 * closest, closest):
        firsts = range(spacing, steps - 1, spacing)
        affordable = steps <= _MAX_STEPS_WITH_RESTARTS and len(firsts) * min(forward.work, backward.work) <= MAX_WORK
        if best_possible >= forward.log_norms[-1] or not affordable or good_enough():
            break
        try:
            for first in firsts:
                if first not in restarts:
                    restarts[first] = yield from sweep(gates, tolerance, max_rank, restart=first, by_qr=True)
                    yield 1.0
        except TooWideError:  # The bound so far still holds.
            break
        if restarts:
            drift = np.minimum(drift, drift_with_restarts(backward, restarts))
    return drift


def entrywise_drift(gates: Gates, run: Sweep) -> Floats:
    """On a long model whose vectors are short, carry a bound on every entry of the error: d ← B d + ‖e‖.

    Restarts would have to be too many there. If some vector is not short, the bound is +inf.
    """
    if (gates.outside.sum(axis=0) + np.log2(gates.inside)).max() > math.log2(_NARROW) + 1e-6:
        return np.full(len(run.log_norms), np.inf)
    outside = np.exp2(gates.outside).round().astype(np.int64)
    return _entrywise(gates.steps, gates.rows, gates.columns, gates.values, outside, run.log_residuals)


@kernel
def _entrywise(steps: Ints, rows: Ints, columns: Ints, values: Floats, outside: Ints, residuals: Floats) -> Floats:
    drift, errors = np.full(len(residuals), -np.inf), np.zeros(1)  # `errors` has unit norm, but at first.
    for i in range(len(steps)):
        step, before, after = steps[i], outside[LEFT, i], outside[RIGHT, i]
        scale = max(drift[i], residuals[i + 1])
        new = np.full(
            before * step[PUT_SIZE] * step[SIZE_OUT] * after, max(math.exp(residuals[i + 1] - scale), UNDERFLOW)
        )
        add_product(new, errors, math.exp(drift[i] - scale), step, rows, columns, values, before, after)
        errors, drift[i + 1] = new, scale + math.log(normalise(new, UNDERFLOW))
    return drift


def drift_with_restarts(run: Sweep, restarts: Mapping[int, Sweep]) -> Floats:
    """Credit how much the later gates shrink each residual.

    A non-negative matrix K has ‖K‖ ≤ ‖K·1‖, and a sweep restarted from the all-ones vector estimates
    the right side. Its own residuals are bounded in the same way, by the restarts after it.
    """
    firsts, steps = sorted(restarts), len(run.ranks)
    norms, residuals = np.full((2, len(firsts) + 1, steps + 1), -np.inf)
    residuals[0] = run.log_residuals
    for row, first in enumerate(firsts, 1):
        norms[row, first:], residuals[row, first:] = restarts[first].log_norms, restarts[first].log_residuals
    for first, end in pairwise([0, *firsts, steps]):  # Residuals between two restarts shrink alike, so add them up.
        residuals[:, first + 1 : end + 1] = np.logaddexp.accumulate(residuals[:, first + 1 : end + 1], axis=1)

    gains = np.full((len(firsts), steps + 1), -np.inf)  # from each restart to each later step

    def with_errors(row: int, start: int) -> Floats:
        shrunk = residuals[row, firsts[row:], None] + gains[row:, start:]
        terms = np.vstack([norms[row, start:], residuals[row, start:], shrunk])
        peak = terms.max(axis=0)
        return np.asarray(peak + np.log(np.exp(np.maximum(terms - peak, _NEGLIGIBLE)).sum(axis=0)))

    gain = np.zeros(steps + 1)
    for row in reversed(range(len(firsts))):
        start = firsts[row] + 1
        gains[row, start:] = gain[start:] = np.minimum(gain[start:], with_errors(row + 1, start))
    return np.append(-np.inf, with_errors(0, 1))
