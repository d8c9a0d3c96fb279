"""Where recovery sets in, for independent entries, and the soft threshold behind the Donoho-Tanner line."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats

from .prior import BernoulliGaussian

_NODES = 400


class L1Threshold(NamedTuple):
    delta: float  # Without noise, ℓ₁ minimisation recovers the signal above this M/N.
    alpha: float  # the minimax soft threshold, in standard deviations of the noise


class Thresholds(NamedTuple):
    optimal: float  # Below this δ even the posterior mean has a large error.
    amp: float  # Above this δ, AMP reaches the small one.


@dataclass(frozen=True)
class SoftThresholded(BernoulliGaussian):
    """The same signal, denoised by the minimax soft threshold in place of the posterior mean."""

    @cached_property
    def alpha(self) -> float:
        return donoho_tanner(self.rho).alpha

    def denoise(self, r: Floats, variance: float) -> tuple[Floats, float]:
        threshold = self.alpha * math.sqrt(variance)
        estimate = r - np.clip(r, -threshold, threshold)
        return estimate, int(np.count_nonzero(estimate)) / len(r)

    def mmse(self, variance: float) -> float:
        """This denoiser's error, which is not the minimum."""
        power = 1 + self.rho * variance
        b = self.alpha * math.sqrt(self.rho * variance / power)
        tails, density = _tails_and_density(b)
        non_zeros = math.erf(b / math.sqrt(2)) + self.rho * variance * tails + power * b * (b * tails - 2 * density)
        return non_zeros + (1 - self.rho) * variance * _risk_at_zero(self.alpha)


def donoho_tanner(rho: float) -> L1Threshold:
    """δ = min over α of ρ(1 + α²) + (1 − ρ)·E[soft(z; α)²], for a share ρ of non-zeros and a standard normal z."""
    rho, low, high = BernoulliGaussian(rho).rho, 0.0, 10.0
    for _ in range(60):
        alpha = (low + high) / 2
        tails, density = _tails_and_density(alpha)
        low, high = (low, alpha) if rho * alpha > (1 - rho) * (2 * density - alpha * tails) else (alpha, high)
    return L1Threshold(rho * (1 + alpha**2) + (1 - rho) * _risk_at_zero(alpha), alpha)


def phase_thresholds(rho: float, snr_db: float | None = None) -> Thresholds | None:
    """The two ends of the hard phase, or None if the error falls with δ without a jump. No SNR means no noise.

    AMP has a fixed point v where δ = mmse(v)/(v − σ²), so it passes above that curve's local maximum. The optimal
    threshold is where the two minima of the potential ∫(δ(v − σ²) − mmse(v))/v² dv are equally deep.
    """
    prior = BernoulliGaussian(rho)
    noise = 0.0 if snr_db is None else 10 ** (-checks.number("snr_db", snr_db, -30, 120) / 10)
    excess = np.geomspace(noise / 100 or 1e-8, 100 / rho, _NODES)
    v = noise + excess
    mmse = np.array([prior.mmse(variance) for variance in v.tolist()])
    rising = np.flatnonzero(np.diff(mmse / excess) > 0)
    if not len(rising):
        return None
    dip, peak = rising[0], rising[-1] + 1
    around = np.geomspace(float(excess[peak - 1]), float(excess[peak + 1]), 100)
    summit = max(prior.mmse(noise + near) / near for near in around.tolist())
    if not noise:
        return Thresholds(rho, summit)
    heights, entropy = mmse * excess / v**2, np.log(v) + noise / v
    area = (np.cumsum(heights) - heights / 2) * math.log(excess[1] / excess[0])
    low, high = float(mmse[dip] / excess[dip]), summit
    for _ in range(24):
        delta = (low + high) / 2
        potential = delta * entropy - area
        low, high = (low, delta) if potential[: dip + 1].min() < potential[peak:].min() else (delta, high)
    return Thresholds(delta, summit)


def _tails_and_density(a: float) -> tuple[float, float]:
    return math.erfc(a / math.sqrt(2)), math.exp(-a * a / 2) / math.sqrt(2 * math.pi)


def _risk_at_zero(a: float) -> float:
    tails, density = _tails_and_density(a)
    return (1 + a * a) * tails - 2 * a * density
