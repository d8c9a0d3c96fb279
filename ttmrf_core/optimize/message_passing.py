"""TRW-S (Kolmogorov 2006) and loopy min-sum belief propagation, which differ in one weight.

Variables are visited in order and then in reverse. Variable a sends each neighbour b ahead of it

    m_ab(q) = min over p of γ_a · (θ_a(p) + Σ_c m_ca(p)) − m_ba(p) + θ_ab(p, q).

BP has γ = 1. TRW-S has γ_a = 1 / (the chains through a), which makes the constants taken out of
the messages add up to a lower bound that never falls. A grid's chains are its rows and columns.
"""

from collections.abc import Iterator

import numpy as np

from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import checked_model

from .graph_messages import GraphMessages
from .ledger import Ledger
from .pairwise import pairwise
from .result import MinimizeResult, StopReason
from .wavefront import Wavefront


def trws(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """Sequential tree-reweighted message passing, for up to `budget` forward-backward iterations."""
    return passing(model, budget, "TRW-S", reweighted=True)


def belief_propagation(model: Model, budget: int) -> Iterator[MinimizeResult]:
    """Min-sum BP in the same order. It gives no bound, and on a graph with loops it need not settle."""
    return passing(model, budget, "belief propagation", reweighted=False)


def passing(model: Model, budget: int, job: str, reweighted: bool) -> Iterator[MinimizeResult]:
    chains = 2 if min(checked_model(model, job).grid_shape or (1,)) > 1 else 1
    state = Wavefront.of(model, reweighted) or GraphMessages(pairwise(model, job), reweighted, chains)
    ledger, stop = Ledger(model, budget), None
    value, next_look, before = np.inf, 1, None
    while stop is None:
        previous, value = value, state.iterate()
        iteration = ledger.spent + 1
        if value == np.inf:
            ledger.record(np.inf)
            stop = StopReason.INFEASIBLE
            break
        settled = before is not None and np.allclose(before, state.messages, rtol=1e-13, atol=0)
        before, tolerance = None, state.tolerance * abs(value - state.floor) + 2 * state.margin
        if iteration in (next_look, budget) or settled:  # A labelling costs about as much as an iteration.
            ledger.offer(state.labelling())
            next_look = iteration + min(1 + iteration // 16, 8)
            if abs(value - previous) <= 1e-6 * tolerance:
                before = state.messages.copy()
        ledger.record(value if reweighted else -np.inf)
        if ledger.energy - ledger.bound <= tolerance:
            stop = StopReason.OPTIMAL
        elif settled or iteration == budget:
            stop = StopReason.CONVERGED if settled else StopReason.BUDGET
        elif ledger.due():
            yield ledger.result()
    yield ledger.result(stop)
