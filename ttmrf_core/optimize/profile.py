"""The dual along one subgradient, exactly: a concave, piecewise linear function of the step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.lean import lean_kernel

from .grid_oracle import GridOracle, locate
from .oracle import Oracle, solve
from .point import Point, probe_now
from .rules import PRECISION


@dataclass(frozen=True, eq=False)
class Profile:
    """The gain in the dual is linear between these points: step 0, every kink, and the longest step."""

    steps: Floats
    gains: Floats


Tangents = Callable[[Floats | float], Floats]  # from a step for each part, to its tangent's height at 0 and slope


@lean_kernel
def _solve(oracle: GridOracle) -> float:
    return solve(oracle)


def _whole_tangents(point: Point, oracle: Oracle) -> Tangents:
    def tangents(steps: Floats | float) -> Floats:
        step = float(np.ravel(steps)[0])
        dual, slope = probe_now(point, oracle, step, False)
        return np.array([[dual - slope * step, slope]])

    return tangents


def _chain_tangents(point: Point, oracle: GridOracle) -> Tangents:
    span, count = point.span[: point.states["spanned"][0]], len(oracle.minima)
    places = np.concatenate([span["here"], span["there"]]).astype(np.int64)
    origins = np.concatenate([span["share"] + span["origin"], span["share"] - span["origin"]])
    directions = np.concatenate([span["direction"], -span["direction"]])
    chains, labels, chosen_at = locate(oracle, places)

    def tangents(steps: Floats | float) -> Floats:
        steps = np.broadcast_to(steps, count)
        oracle.prices[places] = origins + steps[chains] * directions
        _solve(oracle)
        slopes = np.bincount(chains, directions * (oracle.choices[chosen_at] == labels), count)
        return np.column_stack([oracle.minima - slopes * steps, slopes])

    return tangents


def trace_profile(point: Point, oracle: Oracle, longest: float) -> Profile:
    """Find every kink up to `longest`. This spoils the point and its oracle.

    Where two tangents of a concave function cross, its value either lies on them, which proves a kink,
    or gives a third tangent between them. A grid's profile is a sum over chains, each with few kinks.
    Every chain can be at a step of its own, so one oracle call settles one such question for all of them.
    """
    tangents = _chain_tangents(point, oracle) if isinstance(oracle, GridOracle) else _whole_tangents(point, oracle)
    first, last = tangents(0.0), tangents(longest)
    noise = PRECISION * (np.abs(first[:, 0]).max() + longest * np.abs(last[:, 1]).max())
    chains, lefts, rights = np.arange(len(first)), first, last
    kinks, bends = [np.array([0.0, longest])], [np.zeros(2)]
    while (bent := lefts[:, 1] > rights[:, 1]).any():
        chains, lefts, rights = chains[bent], lefts[bent], rights[bent]
        asked, now = np.unique(chains, return_index=True)
        left, right = lefts[now], rights[now]
        bend = left[:, 1] - right[:, 1]
        crossings = np.clip((right[:, 0] - left[:, 0]) / bend, 0.0, longest)
        steps = np.zeros(len(first))
        steps[asked] = crossings
        middle = tangents(steps)[asked]
        below = left[:, 0] - middle[:, 0] + (left[:, 1] - middle[:, 1]) * crossings > noise
        split = below & (left[:, 1] > middle[:, 1]) & (middle[:, 1] > right[:, 1])
        kinks.append(crossings[~split])
        bends.append(bend[~split])
        rights[now] = np.where(split[:, None], middle, left)  # A settled pair no longer bends.
        chains = np.concatenate([chains, asked[split]])
        lefts, rights = np.concatenate([lefts, middle[split]]), np.concatenate([rights, right[split]])
    return _summed(np.concatenate(kinks), np.concatenate(bends), float(first[:, 1].sum()), noise)


def _summed(kinks: Floats, bends: Floats, first_slope: float, noise: float) -> Profile:
    """Integrate the slope. Kinks that only round-off tells apart count as one."""
    order = np.argsort(kinks)
    kinks = kinks[order]
    slopes = first_slope - np.cumsum(bends[order])
    gains = np.concatenate([[0.0], np.cumsum(slopes[:-1] * np.diff(kinks))])
    distinct = np.concatenate([[True], np.diff(kinks) > min(noise, 1e-9 * kinks[-1])])
    steps = kinks[distinct]
    steps[-1] = kinks[-1]
    return Profile(steps, gains[distinct])
