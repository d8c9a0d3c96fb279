"""The oracle of a grid whose edges share one banded table, such as a stereo energy.

Rows get θ/2 + λ and columns θ/2 − λ. The dual is the sum of all chains' minima, and
g = onehot(row labels) − onehot(column labels) is a subgradient: twice the projection (4).
"""

from typing import Any, NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper
from ttmrf_core.mrf.grid import WeightedGrid

from .chains import Band, Labels, Room, new_room, solve_block, trace_back
from .lanes import LANES, aligned, differences, lowest_bit

_MOVING_PARTS = ("prices", "minima", "choices", "spare_costs", "spare_weights")


class GridOracle(NamedTuple):
    """Blocks of rows come first, and then blocks of columns. Images of labels are padded to `pitch` × `depth`."""

    height: int
    width: int
    pitch: int
    depth: int
    band: Band
    diagonal: float  # what the table's diagonal adds to every energy
    unary: Floats  # θ, left and above are flat images, for the polish
    left: Floats
    above: Floats
    weights: Floats  # [block, position, lane]
    prices: Floats  # [block, position, label, lane]
    minima: Floats  # of each chain
    choices: Labels  # three images: the rows' labels, the columns', and the polish
    room: Room
    spare_costs: Floats  # one block's, for the polish
    spare_weights: Floats


def grid_oracle(grid: WeightedGrid, band: Band) -> GridOracle:
    """An oracle at λ = 0, not yet evaluated."""
    height, width, labels = grid.unary.shape
    depth, pitch = (-(-side // (2 * LANES)) * 2 * LANES for side in (height, width))
    longest, prices = max(height, width), _in_blocks(grid.unary, grid.unary.swapaxes(0, 1))
    prices /= 2
    return GridOracle(
        height, width, pitch, depth, band,
        diagonal=float(grid.table[0, 0] * (grid.left.sum() + grid.above.sum())),
        unary=grid.unary.ravel(), left=grid.left.ravel(), above=grid.above.ravel(),
        weights=_in_blocks(grid.left[..., None], grid.above.T[..., None]),
        prices=prices,
        minima=np.zeros((-(-height // LANES) - (-width // LANES)) * LANES),
        choices=np.zeros(3 * pitch * depth, np.uint8),
        room=new_room(band, longest),
        spare_costs=aligned(np.zeros(longest * labels * LANES)),
        spare_weights=aligned(np.zeros(longest * LANES)),
    )  # fmt: skip


def moved_apart(oracle: GridOracle) -> GridOracle:
    """An oracle at the same point that can move by itself."""
    own: dict[str, Any] = {name: aligned(getattr(oracle, name)) for name in _MOVING_PARTS}
    return oracle._replace(**own, room=Room(*map(aligned, oracle.room)))


def label_images(oracle: GridOracle) -> tuple[Labels, Labels]:
    rows, columns, _ = oracle.choices.reshape(3, oracle.depth, oracle.pitch)[:, : oracle.height, : oracle.width].copy()
    return rows, columns


def row_prices(oracle: GridOracle) -> Floats:
    """θ/2 + λ, as rows × columns × labels."""
    shape = (-(-oracle.height // LANES), oracle.width, oracle.band.labels, LANES)
    blocks = oracle.prices[: np.prod(shape)].reshape(shape)
    return np.moveaxis(blocks, -1, 1).reshape(-1, *shape[1:3])[: oracle.height]


def locate(oracle: GridOracle, places: Ints) -> tuple[Ints, Ints, Ints]:
    """For places in `prices`: the chain, the label, and where that chain's choice for that pixel stands."""
    rest, lanes = np.divmod(places, LANES)
    positions, labels = np.divmod(rest, oracle.band.labels)
    row_blocks = -(-oracle.height // LANES)
    in_column = positions >= row_blocks * oracle.width
    blocks, along = np.divmod(
        positions - in_column * row_blocks * oracle.width, np.where(in_column, oracle.height, oracle.width)
    )
    across = blocks * LANES + lanes
    chosen_at = np.where(in_column, (oracle.depth + along) * oracle.pitch + across, across * oracle.pitch + along)
    return across + in_column * row_blocks * LANES, labels, chosen_at


def _in_blocks(*sides: Floats) -> Floats:
    """Arrays of [chain, position, label] as one of [block, position, label, lane]."""
    blocks = [side[first : first + LANES] for side in sides for first in range(0, len(side), LANES)]
    ends = np.cumsum([LANES * block[0].size for block in blocks])
    packed: Floats = aligned(np.broadcast_to(0.0, ends[-1]))
    for block, end in zip(blocks, ends, strict=True):
        room = packed[end - LANES * block[0].size : end].reshape(*block.shape[1:], LANES)
        room[..., : len(block)] = block.transpose(1, 2, 0)
    return packed


@lean_helper
def solve_grid(oracle: GridOracle) -> float:
    band, room, pitch = oracle.band, oracle.room, oracle.pitch
    row_blocks, dual, position = -(-oracle.height // LANES), oracle.diagonal, 0
    for block in range(len(oracle.minima) // LANES):
        length, first, across, along = oracle.width, block * LANES * pitch, pitch, 1
        if block >= row_blocks:
            length, first, across, along = oracle.height, pitch * oracle.depth + (block - row_blocks) * LANES, 1, pitch
        solve_block(oracle.prices, oracle.weights, position, length, band, room)
        trace_back(band, room, length, oracle.choices, first, across, along)
        position += length
        for lane in range(LANES):
            oracle.minima[block * LANES + lane] = least = room.sources[length * band.labels * LANES + lane]
            dual += least
    return dual


@lean_helper
def grid_subgradient(oracle: GridOracle, g: Any) -> tuple[int, int]:
    height, width, choices = oracle.height, oracle.width, oracle.choices
    row, image = oracle.band.labels * LANES, oracle.pitch * oracle.depth
    columns, count = -(-height // LANES) * width * row, 0
    for y in range(height):
        for block in range(-(-width // LANES)):
            first = y * oracle.pitch + block * LANES
            disputed = differences(choices, first, image + first) & (1 << min(width - block * LANES, LANES)) - 1
            while disputed:
                lane, disputed = lowest_bit(disputed), disputed & (disputed - 1)
                here = (y // LANES * width + block * LANES + lane) * row + y % LANES
                there = columns + (block * height + y) * row + lane
                up, down = choices[np.uint64(first + lane)] * LANES, choices[np.uint64(image + first + lane)] * LANES
                raised, lowered = g[np.uint64(count)], g[np.uint64(count + 1)]
                raised["here"], raised["there"], raised["value"] = here + up, there + up, 1.0
                lowered["here"], lowered["there"], lowered["value"] = here + down, there + down, -1.0
                count += 2
    return count, count // 2
