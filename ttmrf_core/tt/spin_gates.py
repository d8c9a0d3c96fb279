"""Gates for a binary grid, built all at once.

The sites are taken in snake order, one gate each, and a last gate sums out the final spin. The centre
holds the newest spin. The stacks hold, for each other column, the inner index of the vertical edge
that crosses the front, whose table is split as P · Qᵀ.
"""

import math

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.grid import DenseGrid, dense_grid
from ttmrf_core.mrf.ising import SPINS

from .balance import SETTLED
from .gates import LEFT, NEITHER, RIGHT, ROUND_OFF, Gates

_WEST, _EAST, _NORTH, _SOUTH = range(4)
_LOG_SUM = np.array([[0.0, -np.inf], [0.0, -np.inf]])  # [spin, index]: an index that is always 0


def is_spin_grid(model: Model) -> bool:
    two_labels = bool((model.label_counts == 2).all())
    return min(model.grid_shape or (0,)) > 1 and two_labels and bool(np.isfinite(model.tables).all())


def spin_gates(model: Model, balancing_sweeps: int) -> Gates:
    given = dense_grid(model, "the spin gates")
    grid, sites = given.upright(), np.arange(model.variable_count).reshape(given.unary.shape[:2])
    sites = sites if grid is given else sites.T.copy()
    sites[1::2] = sites[1::2, ::-1]
    constant, fields, left, above = _as_spins(grid)
    shares = np.zeros((*fields.shape, 4))
    field_shares(fields, left, above, balancing_sweeps, shares, np.zeros(4))
    log_gates = _snake(shares, left, above)
    peaks = log_gates.max(axis=(1, 2, 3, 4))
    tables = np.exp(log_gates - peaks[:, None, None, None, None])
    norms = np.linalg.svd(tables.reshape(-1, 4, 4), compute_uv=False)[:, 0]

    step, put, spin, old_spin, taken = np.nonzero(log_gates > -np.inf)
    shapes, rightwards = _shapes(*fields.shape), step // fields.shape[1] % 2 == 0
    ends = np.cumsum(np.bincount(step))
    # Gates are non-negative, so relative errors in their entries add up to one in Z.
    magnitude = sum(np.abs(part).sum() for part in (*grid, shares)) + 2 * len(norms)
    return Gates(
        steps=np.column_stack([shapes, np.append(0, ends[:-1]), ends]),
        rows=np.where(rightwards, put * 2 + spin, spin * shapes[step, 4] + put),
        columns=np.where(rightwards, old_spin * shapes[step, 1] + taken, taken * 2 + old_spin),
        values=tables[step, put, spin, old_spin, taken] / norms[step],
        variables=np.append(sites, -1),
        labels=spin,
        log_scale=math.fsum([constant, *(peaks + np.log(norms)).tolist()]),
        log_error=2 * ROUND_OFF * float(magnitude),
    )


def _shapes(rows: int, columns: int) -> Ints:
    """The first six columns of `Gates.steps`. Even rows run to the right, taking from that side."""
    step = np.arange(rows * columns + 1)
    y, x = np.divmod(step, columns)
    takes, puts = (x > 0) & (y > 0), (x > 0) & (y < rows - 1)
    ahead, behind = np.where(y % 2, LEFT, RIGHT), np.where(y % 2, RIGHT, LEFT)
    take, put = np.where(takes, ahead, NEITHER), np.where(puts, behind, NEITHER)
    return np.column_stack([take, 1 + takes, 1 + (step > 0), put, 1 + puts, 1 + (y < rows)])


def _as_spins(grid: DenseGrid) -> tuple[float, Floats, Floats, Floats]:
    """Write −E as constant + Σ h x + Σ J x x′; return the constant, h, and J to the left and above."""
    fields = np.ascontiguousarray(-grid.unary @ SPINS / 2)
    constants = -grid.unary.mean(axis=2)
    couplings = []
    for axis, tables in ((1, grid.left), (0, grid.above)):
        constants -= tables.mean(axis=(2, 3))
        fields -= tables.sum(axis=2) @ SPINS / 4 + np.roll(tables.sum(axis=3) @ SPINS / 4, -1, axis)
        couplings.append(np.ascontiguousarray(-(tables @ SPINS) @ SPINS / 4))
    return math.fsum(constants.ravel().tolist()), fields, couplings[0], couplings[1]


def _edge_tables(couplings: Floats, earlier: Floats, later: Floats) -> Floats:
    """log of each edge's factor by [..., earlier spin, later spin], with the two sites' field shares."""
    terms = np.array([np.outer(SPINS, SPINS), np.outer(SPINS, [1, 1]), np.outer([1, 1], SPINS)])
    return np.tensordot(np.stack([couplings, earlier, later], axis=-1), terms, 1)


def _split(couplings: Floats, earlier: Floats, later: Floats) -> tuple[Floats, Floats]:
    """log P and log Q, both by [..., spin, inner index], for edge factors P · Qᵀ.

    Both come from the symmetric square root of exp(|J| x x′), which is non-negative where an SVD's
    halves are not. The inner index is scaled to give P and Q equal column norms.
    """
    strength = np.abs(couplings)
    same = strength / 2 + np.log((np.sqrt(1 + np.exp(-2 * strength)) + np.sqrt(-np.expm1(-2 * strength))) / 2)
    different = -strength - math.log(2) - same
    root = np.where(np.eye(2, dtype=bool), same[..., None, None], different[..., None, None])
    p = root + earlier[..., None, None] * SPINS[:, None]
    q = np.where(couplings[..., None, None] < 0, root[..., ::-1, :], root) + later[..., None, None] * SPINS[:, None]
    p_norms, q_norms = (np.logaddexp.reduce(2 * half, axis=-2, keepdims=True) / 2 for half in (p, q))
    return p + (q_norms - p_norms) / 2, q - (q_norms - p_norms) / 2


def _snake(shares: Floats, left: Floats, above: Floats) -> Floats:
    """The logarithms of all gates, by [step, index put, new spin, previous spin, index taken]."""
    rows, columns, _ = shares.shape
    vertical_edges = above[1:], shares[:-1, :, _SOUTH], shares[1:, :, _NORTH]
    border = np.broadcast_to(_LOG_SUM, (1, columns, 2, 2))
    upper_halves, lower_halves = _split(*vertical_edges)
    p, q = np.concatenate([upper_halves, border]), np.concatenate([border, lower_halves])
    vertical = np.concatenate([border.swapaxes(2, 3), _edge_tables(*vertical_edges), border])
    horizontal = _edge_tables(left[:, 1:], shares[:, :-1, _EAST], shares[:, 1:, _WEST])

    # Mirror the odd rows, so that every row runs from its column 0.
    p[1::2], q[1::2], vertical[1::2] = p[1::2, ::-1], q[1::2, ::-1], vertical[1::2, ::-1]
    horizontal[1::2] = horizontal[1::2, ::-1].swapaxes(2, 3)
    gates = np.full((rows + 1, columns, 2, 2, 2, 2), -np.inf)
    gates[:, 0, 0, :, :, 0] = vertical[:, 0].swapaxes(1, 2)  # A row begins below the newest spin.
    gates[:-1, 1:] = (
        p[:, :-1].swapaxes(2, 3)[:, :, :, None, :, None]
        + horizontal.swapaxes(2, 3)[:, :, None, :, :, None]
        + q[:, 1:, None, :, None, :]
    )
    return gates.reshape(-1, 2, 2, 2, 2)[: rows * columns + 1]


@lean_kernel
def field_shares(fields: Floats, left: Floats, above: Floats, sweeps: int, shares: Floats, pulls: Floats) -> None:
    """Fill `shares`, by [row, column, direction], so that they sum to `fields`, for log P = Σ h x + Σ J x x′.

    This is the max-sum diffusion of `balance`, in closed form for spins. `left` and `above` hold the
    couplings J. With no sweeps the shares are equal.
    """
    rows, columns = fields.shape
    for sweep in range(sweeps + 1):
        moved = False
        for y in range(rows):
            for x in range(columns):
                present = (x > 0, x < columns - 1, y > 0, y < rows - 1)
                total, degree = fields[y, x], 0
                for side in range(4):
                    pulls[side] = 0.0
                    if present[side] and sweep:
                        v, u = y + (side == _SOUTH) - (side == _NORTH), x + (side == _EAST) - (side == _WEST)
                        coupling = left[y, x + (u > x)] if side < _NORTH else above[y + (v > y), x]
                        other = shares[v, u, side ^ 1]
                        pulls[side] = (abs(other + coupling) - abs(other - coupling)) / 2
                    total += pulls[side]
                    degree += present[side]
                for side in range(4):
                    if present[side]:
                        share = total / degree - pulls[side]
                        shares[y, x, side], moved = share, moved or abs(share - shares[y, x, side]) >= SETTLED
        if sweep and not moved:
            break
