"""The methods that are not dual decomposition. Each takes a model and a budget, and yields results as it goes."""

from collections.abc import Callable, Iterator

from ttmrf_core.mrf import Model

from .cuts import expansion, graph_cut
from .message_passing import belief_propagation, trws
from .relaxation import relaxation
from .result import MinimizeResult

RIVALS: dict[str, Callable[[Model, int], Iterator[MinimizeResult]]] = {
    "trws": trws,
    "bp": belief_propagation,
    "expansion": expansion,
    "graph_cut": graph_cut,
    "lp": relaxation,
}
