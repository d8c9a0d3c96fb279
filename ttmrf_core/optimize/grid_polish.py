"""A good labelling of a grid: re-solve every row, and then every column, with its neighbours fixed."""

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper

from .chains import solve_block, trace_back
from .grid_oracle import GridOracle
from .lanes import LANES


@lean_helper
def polish_grid(oracle: GridOracle, labels: Ints, turn: int) -> float:
    """Start from the rows' labels or, at odd turns, the columns'; fill `labels` and return their energy."""
    band, choices, width, pitch = oracle.band, oracle.choices, oracle.width, oracle.pitch
    image = pitch * oracle.depth
    for i in range(image):
        choices[np.uint64(2 * image + i)] = choices[np.uint64(turn % 2 * image + i)]
    for side in range(2):
        _resolve(oracle, (side + turn) % 2 == 0)
    energy = oracle.diagonal
    for y in range(oracle.height):
        for x in range(width):
            pixel, at = np.uint64(y * width + x), 2 * image + y * pitch + x
            labels[pixel] = label = np.int64(choices[np.uint64(at)])
            energy += (
                oracle.unary[np.uint64((y * width + x) * band.labels + label)]
                + oracle.left[pixel] * _cost(band.costs, band.cap, abs(label - choices[np.uint64(at - 1)]))
                + oracle.above[pixel] * _cost(band.costs, band.cap, abs(label - choices[np.uint64(at - pitch)]))
            )
    return energy


@lean_helper
def _cost(costs: Floats, cap: float, distance: int) -> float:
    return 0.0 if distance == 0 else cap if distance > len(costs) else costs[np.uint64(distance - 1)]


@lean_helper
def _resolve(oracle: GridOracle, rows: bool) -> None:
    """Alternate chains do not touch, so they are solved together. Steps count pixels, and strides padded ones."""
    band, costs, polished = oracle.band, oracle.spare_costs, 2 * oracle.pitch * oracle.depth
    chains, length, chain_step, step = oracle.height, oracle.width, oracle.width, 1
    chain_stride, stride, inside, between = oracle.pitch, 1, oracle.left, oracle.above
    if not rows:
        chains, length, chain_step, step = length, chains, step, chain_step
        chain_stride, stride, inside, between = stride, chain_stride, between, inside
    labels, reach = band.labels, len(band.costs)
    for parity in range(2):
        for first in range(parity, chains, 2 * LANES):
            for t in range(length):
                for lane in range(min(LANES, (chains - first + 1) // 2)):
                    chain, into = first + 2 * lane, t * labels * LANES + lane
                    pixel, at = chain * chain_step + t * step, polished + chain * chain_stride + t * stride
                    oracle.spare_weights[np.uint64(t * LANES + lane)] = inside[np.uint64(pixel)]
                    for k in range(labels):
                        costs[np.uint64(into + k * LANES)] = oracle.unary[np.uint64(pixel * labels + k)]
                    for after in range(1 + (chain + 1 < chains)):  # Labels near a neighbour's save part of the cap.
                        weight = between[np.uint64(pixel + after * chain_step)]
                        other = np.int64(oracle.choices[np.uint64(at + (2 * after - 1) * chain_stride)])
                        costs[np.uint64(into + other * LANES)] -= weight * band.cap
                        for d in range(reach):
                            saving = weight * (band.cap - band.costs[d])
                            if other > d:
                                costs[np.uint64(into + (other - d - 1) * LANES)] -= saving
                            if other + d + 1 < labels:
                                costs[np.uint64(into + (other + d + 1) * LANES)] -= saving
            solve_block(costs, oracle.spare_weights, 0, length, band, oracle.room)
            trace_back(
                band, oracle.room, length, oracle.choices, polished + first * chain_stride, 2 * chain_stride, stride
            )
