"""The model of a proximal bundle method, eqs. (8) and (9), in terms of inner products alone.

Cut j is the plane dual(centre) + errors[j] + ⟨g_j, λ − centre⟩, which lies above the dual. Cut 0 is
the aggregate: the mixture that gave the last step. It stands for all that were dropped, so any may be.
"""

from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.lean import lean_helper

SERIOUS_GAIN = 0.1  # the share of the predicted gain that moves the centre
ABSENT = 1e300  # the error of a cut that is not there yet
_EXCHANGES = 50  # for each cut


class Cuts(NamedTuple):
    gram: Floats  # ⟨g_i, g_j⟩
    errors: Floats
    shares: Floats  # of each cut in the last mixture
    heights: Floats  # of each cut at the point that the mixture gives


def new_cuts(size: int) -> Cuts:
    """Room for the aggregate and `size` more."""
    return Cuts(np.zeros((size + 1, size + 1)), np.full(size + 1, ABSENT), np.zeros(size + 1), np.zeros(size + 1))


@lean_helper
def plan(cuts: Cuts, t: float) -> float:
    """Solve (9) with weight 1/t, and return the gain that the model predicts. The point is centre + t · aggregate.

    The dual of (9) asks for the mixture p of the cuts with the least t‖p‖²/2 + error. Moving share
    from the highest cut to the lowest, again and again, finds it; for two cuts, in one move.
    """
    gram, errors, shares, heights = cuts
    count, start = len(errors), int(errors[0] >= ABSENT)
    for j in range(count):
        shares[j], heights[j] = j == start, errors[j] + t * gram[start, j]
    for _ in range(_EXCHANGES * count):
        low = high = -1
        for j in range(count):
            low = j if low < 0 or heights[j] < heights[low] else low
            high = j if shares[j] > 0 and (high < 0 or heights[j] > heights[high]) else high
        if heights[high] - heights[low] <= 1e-6 * abs(heights[high]):
            break
        curvature = t * max(gram[low, low] - 2 * gram[low, high] + gram[high, high], 0.0)
        moved = min((heights[high] - heights[low]) / curvature, shares[high]) if curvature else shares[high]
        shares[low], shares[high] = shares[low] + moved, shares[high] - moved
        for j in range(count):
            heights[j] += t * moved * (gram[low, j] - gram[high, j])
    return _aggregate(cuts, t)


@lean_helper
def _aggregate(cuts: Cuts, t: float) -> float:
    gram, errors, shares, products = cuts
    error = length2 = 0.0
    for j in range(len(errors)):
        products[j] = 0.0
        for i in range(len(errors)):
            products[j] += shares[i] * gram[i, j]
        error, length2 = error + shares[j] * errors[j], length2 + shares[j] * products[j]
    for j in range(1, len(errors)):
        gram[0, j] = gram[j, 0] = products[j]
    gram[0, 0], errors[0] = max(length2, 0.0), error
    return float(t * gram[0, 0] + error)


@lean_helper
def least_useful(cuts: Cuts) -> int:
    """The cut to replace: an absent one, or else the one with the least share and then the greatest error."""
    worst = 1
    for j in range(2, len(cuts.errors)):
        tie = cuts.shares[j] == cuts.shares[worst]
        if cuts.shares[j] < cuts.shares[worst] or (tie and cuts.errors[j] > cuts.errors[worst]):
            worst = j
    return worst


@lean_helper
def judge(cuts: Cuts, new: int, t: float, gain: float, predicted: float) -> bool:
    """Enter the cut `new`, whose products are in `gram`. If the gain was serious, the centre moves: say so."""
    cuts.errors[new] = max(gain - t * cuts.gram[0, new], 0.0)
    serious = gain >= SERIOUS_GAIN * predicted
    for j in range(len(cuts.errors) if serious else 0):
        cuts.errors[j] = max(cuts.errors[j] + t * cuts.gram[0, j] - gain, 0.0)
    return serious
