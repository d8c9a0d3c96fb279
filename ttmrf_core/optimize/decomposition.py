"""A pairwise model split into trees: a grid into its rows and columns."""

import contextlib
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.grid import WeightedGrid, grid_size, weighted_grid
from ttmrf_core.mrf.model import checked_model

from .chains import NEARLY_ZERO, Band, band_of
from .forest_oracle import SCALE
from .forests import forest_oracle
from .grid_oracle import GridOracle, grid_oracle, label_images, row_prices
from .lanes import LANES
from .oracle import Oracle, copy_oracle
from .pairwise import MAX_ENERGY, Pairwise, pairwise, spans
from .splits import Split, cover
from .tags import TAGS

MAX_COSTS = 2**30  # pixels × labels, with both sides padded to whole blocks
_JOB = "dual decomposition"


class Scales(NamedTuple):
    """How large a model's numbers are."""

    unit: float  # of step length: what a typical edge charges for a change of label
    ceiling: float  # no finite energy is higher
    depth: float  # the most that negative costs can take off a sum
    copies: float  # of variables and edges, times the most that a price of 1 changes a cost
    roundings: float  # how many can add up in one dual


class Decomposition:
    """All that the runs on one model share. It never changes, so threads may share it too.

    `split` is "auto": a grid's rows and columns, and otherwise "forests", which share no edge;
    "spanning": spanning trees, which do; "edges": a tree for each edge; or a list of trees, each a
    list of pairs of variables.
    """

    def __init__(self, model: Model, split: Split = "auto") -> None:
        self.variables = checked_model(model, _JOB).variable_count
        self._banded = _banded_grid(model) if isinstance(split, str) and split == "auto" else None
        if self._banded:
            grid, band = self._banded
            self.scales = _grid_scales(grid, band)
            self.multipliers, self.components = grid.unary.size, 2 * self.variables
            self.work = grid.unary.size * len(band.costs)
            return
        graph = pairwise(model, _JOB)
        unit, floor, ceiling, depth = _graph_scales(graph)
        forests, edges = cover(graph, model.grid_shape, split)
        self._forest = oracle = forest_oracle(graph, forests, edges, penalty=2 * (ceiling - floor) + unit)
        copies, states = oracle.items["copies"], oracle.items["states"]
        self.scales = Scales(unit, ceiling, depth, 2 * SCALE * len(oracle.choices), 8.0 * len(oracle.choices))
        self.multipliers, self.components = len(oracle.prices) // 2, int(copies @ np.minimum(copies, states))
        self.work = 4 * int((model.label_counts[graph.first] * model.label_counts[graph.second] + 10)[edges].sum())

    @property
    def unit(self) -> float:
        return self.scales.unit

    def new_oracle(self) -> Oracle:
        """An oracle at λ = 0, not yet evaluated."""
        return grid_oracle(*self._banded) if self._banded else copy_oracle(self._forest)

    def labellings(self, oracle: Oracle) -> tuple[Ints, Ints]:
        """The labels in each variable's first tree and in its last; images for a banded grid, and else flat."""
        if isinstance(oracle, GridOracle):
            return label_images(oracle)
        items = oracle.items[: self.variables]
        return oracle.choices[items["first"]], oracle.choices[items["first"] + items["copies"] - 1]

    def first_multipliers(self, oracle: Oracle) -> Floats:
        """λ in each variable's first tree, one label after another."""
        if isinstance(oracle, GridOracle):
            return row_prices(oracle).ravel() - oracle.unary / 2
        items = oracle.items[: self.variables]
        return np.asarray(SCALE * oracle.prices[spans(items["at"], items["states"])])


def _banded_grid(model: Model) -> tuple[WeightedGrid, Band] | None:
    """The model in the form that the vector kernel takes, if it has that form."""
    with contextlib.suppress(ValueError):
        rows, columns, labels = grid_size(model, _JOB)
        if min(rows, columns) > 1 and (rows + LANES) * (columns + LANES) * labels <= MAX_COSTS:
            grid = weighted_grid(model, _JOB)
            unary, table, *weights = sizes = [max(-part.min(), part.max()) for part in grid]
            if max(sizes) < MAX_ENERGY and max(unary, table * max(weights)) > 1 / MAX_ENERGY:  # Tags need some room.
                band = band_of(grid.table, negative_weights=min(grid.left.min(), grid.above.min()) < 0)
                return (grid, band) if band else None
    return None


def _grid_scales(grid: WeightedGrid, band: Band) -> Scales:
    weights, table = np.abs([grid.left, grid.above]), grid.table
    rises = table[table > table.min()] - table.min()
    unit = float(weights[weights > 0].mean() * rises.min()) if weights.any() and rises.size else 1.0
    edges = weights.sum() * (abs(table[0, 0]) + (np.ptp(table) if band.barrier else 0))
    depth = edges + (-np.minimum(grid.unary.min(axis=2), 0).sum() if grid.unary.min() < 0 else 0) + 1e20 * NEARLY_ZERO
    return Scales(unit, np.inf, float(depth), 2.0 * grid.left.size, (2.0 * TAGS + 8) * max(grid.left.shape))


def _graph_scales(graph: Pairwise) -> tuple[float, float, float, float]:
    """The unit of step length, the least and the most that a finite energy can be, and `Scales.depth`."""
    starts, table_of = np.unique(graph.table_starts, return_inverse=True)
    low, high, rise = _ranges(graph.unary, graph.starts[:-1])
    edge_low, edge_high, edge_rise = _ranges(graph.tables, starts)[:, table_of] * graph.weights
    lows = np.concatenate([low, np.minimum(edge_low, edge_high)])
    highs = np.concatenate([high, np.maximum(edge_low, edge_high)])
    rises = np.abs(edge_rise if edge_rise.any() else rise)
    unit = float(np.median(rises[rises > 0])) if rises.any() else 1.0
    return unit, float(lows.sum()), float(highs.sum()), float(-np.minimum(lows, 0).sum())


def _ranges(values: Floats, starts: Ints) -> Floats:
    """For each stretch of `values`: its least and greatest finite one, and how far the others typically lie above."""
    if not len(starts):
        return np.zeros((3, 0))
    values, starts = values[starts[0] :], starts - starts[0]
    low = np.nan_to_num(np.minimum.reduceat(values, starts), posinf=0)
    above = np.nan_to_num(values - np.repeat(low, np.diff(starts, append=len(values))), posinf=0)
    logs = np.log(above, out=np.zeros(len(above)), where=above > 0)  # A geometric mean forgives a few huge penalties.
    count = np.add.reduceat(above > 0, starts)
    rise = np.exp(np.add.reduceat(logs, starts) / np.maximum(count, 1)) * (count > 0)
    return np.array([low, low + np.maximum.reduceat(above, starts), rise])
