"""Pairwise models with two labels: their edges as arrays, and their LP optimum in time for a drag."""

import numpy as np

from ttmrf_core import mrf, optimize
from ttmrf_core.arrays import Floats, Ints


def factors_of_order(model: mrf.Model, order: int) -> tuple[Ints, Floats]:
    """A row for each such factor: its scope, and its flat table."""
    chosen = np.flatnonzero(np.diff(model.scope_starts) == order)[:, None]
    tables = model.weights[chosen] * model.tables[model.table_starts[chosen] + np.arange(2**order)]
    return model.scopes[model.scope_starts[chosen] + np.arange(order)], tables


def roof_dual(model: mrf.Model) -> float:
    """The optimum of the LP relaxation, by one graph cut (Hammer, Hansen and Simeone 1984).

    Each variable gets a twin that stands for its negation, and each factor is split between the two. An edge that
    repels joins a variable to the other's twin, which makes it attract. No two edges may join the same variables.
    """
    count = model.variable_count
    alone, unary = factors_of_order(model, 1)
    ends, tables = factors_of_order(model, 2)
    repels = (tables @ [1, -1, -1, 1] > 0)[:, None]
    ends, tables = ends + repels * [0, count], np.where(repels, tables[:, [1, 0, 3, 2]], tables)
    orders = np.repeat([1, 2], [2 * len(alone), 2 * len(ends)])
    doubled = mrf.Model(
        label_counts=np.full(2 * count, 2),
        scope_starts=np.append(0, orders.cumsum()),
        scopes=np.concatenate([alone, alone + count, ends, (ends + count) % (2 * count)], axis=None),
        table_starts=np.append(0, (2**orders).cumsum()[:-1]),
        tables=np.concatenate([unary, unary[:, ::-1], tables, tables[:, ::-1]], axis=None),
        weights=np.full(len(orders), 0.5),
        grid_shape=None,
    )
    return optimize.minimize(doubled, "graph_cut").energy
