"""What the minimisers compete on: a stereo pair or a small model, built in or uploaded."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ttmrf_core import mrf
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.optimize.pairwise import pairwise
from ttmrf_core.optimize.relaxation import lp_columns

from .controls import quoted
from .uploads import File

MAX_PIXELS, MAX_COSTS = 400_000, 11_000_000  # Teddy has 168,750 pixels and 10,125,000 costs.
MAX_VARIABLES, MAX_ENTRIES = 200_000, 4_000_000
SIDE = 8
_MOST_OUT_OF_RANGE = 0.25


class Problem(NamedTuple):
    model: mrf.Model
    photograph: Ints | None = None  # the left one in grey, from 0 to 255, if this is a stereo pair
    truth: Floats | None = None
    block: int = 1  # how much the pair was shrunk


def motorcycle_block(labels: int) -> int:
    """The least shrinking after which the labels reach the largest disparity, 60, and the limits are met."""
    return max(math.ceil(60 / labels), fitting_block(500, 741, labels))


def most_pixels(labels: int) -> int:
    return min(MAX_PIXELS, MAX_COSTS // labels)


def fitting_block(rows: int, columns: int, labels: int) -> int:
    most = most_pixels(labels)
    return next(block for block in range(1, rows + 2) if (rows // block) * (columns // block) <= most)


@lru_cache(4)
def motorcycle(energy: mrf.StereoEnergy) -> Problem:
    block = motorcycle_block(energy.labels)
    return _stereo(*mrf.motorcycle(block), energy, mrf.motorcycle_truth(block), block)


def small_grid(labels: int, repelling: int, seed: int) -> Problem:
    """Potts edges, of which `repelling` per cent favour different labels."""
    random = np.random.default_rng(seed)
    unary, (sizes, draws) = random.random((SIDE, SIDE, labels)), random.random((2, 2, SIDE, SIDE - 1))
    weights = np.where(100 * draws < repelling, -sizes, sizes)
    return Problem(mrf.grid_model(unary, 1 - np.eye(labels), weights[0], weights[1].T))


def uploaded_pair(
    left: File, right: File, truth: File | None, energy: mrf.StereoEnergy, scale: float, shrink: int
) -> Problem:
    """`shrink` is the block to average over, or 0 for the least that meets the limits."""
    first, second = _image(left), _image(right)
    rows, columns, _ = first.shape
    _same_size(left, first, right, second)
    least = fitting_block(rows, columns, energy.labels)
    if 0 < shrink < least:
        raise ValueError(
            f"this page takes up to {MAX_PIXELS:,} pixels and {MAX_COSTS:,} pixels × labels, so a pair of "
            f"{columns} × {rows} with {energy.labels} labels must be shrunk by {least} or more"
        )
    block, disparities = shrink or least, None
    if block > min(rows, columns):
        raise ValueError(f"a pair of {columns} × {rows} pixels is too small to shrink by {block}")
    if truth:
        disparities = _truth(truth, scale)
        _same_size(left, first, truth, disparities)
        disparities = mrf.shrink_disparities(disparities, block)
        _check_range(disparities, energy.labels, scale)
    return _stereo(mrf.shrink_image(first, block), mrf.shrink_image(second, block), energy, disparities, block)


def uploaded_model(file: File) -> Problem:
    model = mrf.read_uai(file.content)
    if model.variable_count > MAX_VARIABLES or lp_columns(model) > MAX_ENTRIES:
        raise ValueError(
            f"this page takes up to {MAX_VARIABLES:,} variables and {MAX_ENTRIES:,} table entries, and "
            f"{quoted(file.name)} has {model.variable_count:,} and {lp_columns(model):,}"
        )
    pairwise(model, "this comparison")
    return Problem(model)


def _stereo(left: Ints, right: Ints, energy: mrf.StereoEnergy, truth: Floats | None, block: int) -> Problem:
    return Problem(mrf.stereo(left, right, energy), (left.sum(axis=2) // 3).astype(np.uint8), truth, block)


def _image(file: File) -> Ints:
    try:
        return mrf.read_image(file.content).astype(np.uint8)
    except ValueError as error:
        raise ValueError(f"{quoted(file.name)}: {error}") from error


def _truth(file: File, scale: float) -> Floats:
    try:
        return mrf.read_disparities(file.content, scale)
    except ValueError as error:
        raise ValueError(f"{quoted(file.name)}: {error}") from error


def _same_size(one: File, first: np.ndarray, other: File, second: np.ndarray) -> None:
    if first.shape[:2] != second.shape[:2]:
        raise ValueError(
            f"{quoted(one.name)} has {first.shape[1]} × {first.shape[0]} pixels, "
            f"but {quoted(other.name)} has {second.shape[1]} × {second.shape[0]}"
        )


def _check_range(truth: Floats, labels: int, scale: float) -> None:
    known = truth[np.isfinite(truth)]
    if not known.size:
        raise ValueError("the ground truth has no pixel of known disparity: level 0 means unknown")
    if (known > labels).mean() > _MOST_OUT_OF_RANGE:
        raise ValueError(
            f"at {scale:g} levels a disparity the ground truth reaches {known.max():.4g}, but the labels end at "
            f"{labels - 1}; under More, set its scale, or shrink the pair, or choose an energy with more labels"
        )
