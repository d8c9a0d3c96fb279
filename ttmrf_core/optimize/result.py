"""What every method of minimisation returns."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from ttmrf_core.arrays import Floats, Ints


class StopReason(Enum):
    BUDGET = "the budget is spent"
    OPTIMAL = "the bound meets the energy, so the labelling is optimal"
    CONVERGED = "converged: going on would change nothing"
    INFEASIBLE = "every labelling has infinite energy"
    JAMMED = "jammed at a kink: no step along this direction gains anything"
    DIVERGED = "diverged: the steps grow without limit"
    BAD_STEP = "the rule gave a step that is negative or not a number"


@dataclass(frozen=True, eq=False)
class MinimizeResult:
    """bound ≤ the minimum ≤ energy.

    `bound` is −inf if the method gives none, and `energy` is +inf while it has found no feasible
    labelling. The arrays have one entry for each unit of the budget spent: an oracle call, of which
    the first is at λ = 0, or an iteration of a method that calls no oracle.
    """

    bound: float
    energy: float
    labels: Ints = field(repr=False)  # one per variable
    stop: StopReason | None  # None while a run goes on
    dual: Floats = field(repr=False)  # −inf if the method gives no bound
    primal: Floats = field(repr=False)  # the lowest energy found so far
    step: Floats = field(repr=False)  # the step tried, or 0; an iteration takes its last
    iteration: Ints = field(repr=False)
    note: str = ""  # what else a reader should know, as a sentence

    @property
    def best_dual(self) -> Floats:
        return np.maximum.accumulate(self.dual)

    @property
    def best_by_iteration(self) -> Floats:
        """The best dual at the first call, and then at the end of each iteration."""
        return self.best_dual[self._iterates]

    @property
    def falls(self) -> float:
        """The share of iterations that lowered the dual."""
        duals = self.dual[self._iterates]
        return float(np.mean(duals[1:] < duals[:-1])) if len(duals) > 1 else 0.0

    @property
    def _iterates(self) -> Ints:
        return np.concatenate([[0], np.flatnonzero(np.diff(self.iteration[1:], append=-1)) + 1])

    @property
    def oracle_calls(self) -> int:
        return len(self.dual)

    @property
    def feasible(self) -> bool:
        return self.energy < np.inf
