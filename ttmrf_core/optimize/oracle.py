"""The dual function along a subgradient.

Rows get θ/2 + λ and columns θ/2 − λ. The dual is the sum of all chains' minima, and
g = onehot(row labels) − onehot(column labels) is a subgradient, with ‖g‖² twice the number of pixels
that disagree. So λ + αg differs from λ in four stored numbers for each such pixel, and only those
are rewritten.
"""

from typing import Any, NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel

from .chains import Labels, Links, solve_chains
from .lanes import LANES, aligned

# g raises λ at the label that a pixel's row chose, and lowers it at the one that its column chose.
DISPUTE = np.dtype(
    [("raised_from", np.float64), ("lowered_from", np.float64)]  # the two entries of `rows` at α = 0
    + [(name, np.uint32) for name in ("row", "column", "in_row_labels", "in_column_labels")]
    + [(f"{side}_in_{copy}", np.uint32) for side in ("raised", "lowered") for copy in ("rows", "columns")]
    + [("raised", np.uint8), ("lowered", np.uint8)],
    align=True,
)


class Oracle(NamedTuple):
    """Chains are numbered with the rows first, padding included, and then the columns."""

    unary: Floats  # θ, laid out as `rows` is
    row_weights: Floats
    column_weights: Floats
    links: Links
    rows: Floats  # θ/2 + λ, at the point last evaluated
    columns: Floats  # always θ − rows, so that round-off cannot pile up between the two
    row_labels: Labels
    column_labels: Labels
    disputes: Any  # a DISPUTE for each pixel where g is not zero
    steps: Floats  # α for each chain
    minima: Floats  # each chain's minimum there
    slopes: Ints  # and a slope of that minimum in α


MOVING_PARTS = Oracle._fields[Oracle._fields.index("rows") :]


def copy_oracle(oracle: Oracle) -> Oracle:
    """An oracle at the same point that can move by itself."""
    copies: dict[str, Any] = {name: aligned(getattr(oracle, name)) for name in MOVING_PARTS}
    return oracle._replace(**copies)


@kernel
def evaluate(oracle: Oracle, disagreements: int) -> tuple[float, float]:
    """Move every chain to its step along g and solve it; return the dual and its slope."""
    rows, columns, unary = oracle.rows.ravel(), oracle.columns.ravel(), oracle.unary.ravel()
    steps, slopes, minima = oracle.steps, oracle.slopes, oracle.minima
    for i in range(disagreements):
        pixel = oracle.disputes[i]
        row_step, column_step = steps[pixel["row"]], steps[pixel["column"]]
        rows[pixel["raised_in_rows"]] = pixel["raised_from"] + row_step
        rows[pixel["lowered_in_rows"]] = pixel["lowered_from"] - row_step
        columns[pixel["raised_in_columns"]] = unary[pixel["raised_in_rows"]] - (pixel["raised_from"] + column_step)
        columns[pixel["lowered_in_columns"]] = unary[pixel["lowered_in_rows"]] - (pixel["lowered_from"] - column_step)
    split = len(oracle.rows) * LANES
    solve_chains(oracle.rows, oracle.row_weights, oracle.links, oracle.row_labels, minima[:split])
    solve_chains(oracle.columns, oracle.column_weights, oracle.links, oracle.column_labels, minima[split:])

    for chain in range(len(slopes)):
        slopes[chain] = 0
    row_labels, column_labels = oracle.row_labels.ravel(), oracle.column_labels.ravel()
    for i in range(disagreements):
        pixel = oracle.disputes[i]
        in_row, in_column = row_labels[pixel["in_row_labels"]], column_labels[pixel["in_column_labels"]]
        slopes[pixel["row"]] += (in_row == pixel["raised"]) - (in_row == pixel["lowered"])
        slopes[pixel["column"]] += (in_column == pixel["lowered"]) - (in_column == pixel["raised"])
    dual = slope = 0.0
    for chain in range(len(slopes)):
        dual += minima[chain]
        slope += slopes[chain]
    return dual, slope


@kernel
def aim(oracle: Oracle) -> int:
    """Start a new ray at the point last evaluated; return how many pixels disagree there."""
    blocks, width, labels, _ = oracle.rows.shape
    height, disputes, rows = oracle.columns.shape[1], oracle.disputes, oracle.rows.ravel()
    row_labels, column_labels = oracle.row_labels.ravel(), oracle.column_labels.ravel()
    count = 0
    for y in range(height):
        for x in range(width):
            in_rows, in_columns = (y // LANES * width + x) * LANES, (x // LANES * height + y) * LANES
            raised = row_labels[np.uint64(in_rows + y % LANES)]
            lowered = column_labels[np.uint64(in_columns + x % LANES)]
            if raised != lowered:
                pixel = disputes[count]
                count += 1
                pixel["row"], pixel["column"], pixel["raised"], pixel["lowered"] = (
                    y,
                    blocks * LANES + x,
                    raised,
                    lowered,
                )
                pixel["in_row_labels"], pixel["in_column_labels"] = in_rows + y % LANES, in_columns + x % LANES
                in_rows, in_columns = in_rows * labels + y % LANES, in_columns * labels + x % LANES
                up, down = raised * LANES, lowered * LANES
                pixel["raised_in_rows"], pixel["lowered_in_rows"] = in_rows + up, in_rows + down
                pixel["raised_in_columns"], pixel["lowered_in_columns"] = in_columns + up, in_columns + down
                pixel["raised_from"], pixel["lowered_from"] = rows[in_rows + up], rows[in_rows + down]
    return count
