"""What the methods ask of an oracle, of either kind. Kernels are compiled for each kind when it is first used."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import overload

from ttmrf_core.lean import HELPER_OPTIONS

from .forest_oracle import ForestOracle, forest_subgradient, polish_forest, solve_forest
from .grid_oracle import GridOracle, grid_subgradient, moved_apart, solve_grid
from .grid_polish import polish_grid

Oracle = GridOracle | ForestOracle
T = TypeVar("T")


def _by_kind(on_grid: Callable[..., T], on_forest: Callable[..., T]) -> Callable[..., T]:
    def operation(oracle: Oracle, *arguments: Any) -> T:
        raise TypeError("only kernels can call this")

    def choose(oracle: Any, *arguments: Any) -> Callable[..., T]:
        return on_grid if oracle.instance_class is GridOracle else on_forest

    overload(operation, jit_options=HELPER_OPTIONS, strict=False)(choose)
    return cast("Callable[..., T]", operation)


# (oracle) Solve every tree at the current prices, and return the dual.
solve = _by_kind(solve_grid, solve_forest)
# (oracle, g) Fill g with the COMPONENTs of a subgradient there; return their number, and that of variables in dispute.
subgradient = _by_kind(grid_subgradient, forest_subgradient)
# (oracle, labels, turn) Turn the trees' choices into a good labelling, and return its energy.
polish = _by_kind(polish_grid, polish_forest)


def copy_oracle(oracle: Oracle) -> Oracle:
    """An oracle at the same point that can move by itself."""
    if isinstance(oracle, GridOracle):
        return moved_apart(oracle)
    return oracle._replace(prices=oracle.prices.copy(), costs=oracle.costs.copy(), choices=oracle.choices.copy())
