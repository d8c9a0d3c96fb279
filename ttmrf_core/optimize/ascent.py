"""Subgradient ascent on the dual: a run that can be paused and questioned, and `minimize`."""

import copy
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ttmrf_core import checks
from ttmrf_core.mrf import Model
from ttmrf_core.streams import last

from . import loop
from .chains import Labels
from .decomposition import Decomposition
from .oracle import MOVING_PARTS, aim, copy_oracle, evaluate
from .profile import Profile, trace_profile
from .ray import CALL, STATE
from .result import MinimizeResult, StopReason
from .rules import EXACT_TRIALS, RULES, Tuning

MAX_BUDGET = 1_000_000
GAMMA0, GAMMA1 = 1.4, 0.5  # the slides' values
_POLISH_EVERY = 20  # oracle calls
_RULE_INDEX = {name: index for index, name in enumerate(RULES)}


class Proposal(NamedTuple):
    """What a rule would do next."""

    step: float
    gain: float  # in the dual
    calls: int


class Ascent:
    """One run of one rule. `step` is the constant rule's, by default 1% of a typical edge weight."""

    def __init__(
        self,
        problem: Decomposition,
        method: str = "adaptive",
        budget: int = 300,
        *,
        step: float | None = None,
        gamma0: float = GAMMA0,
        gamma1: float = GAMMA1,
    ) -> None:
        self.problem = problem
        self.tuning = checked_tuning(0.01 * problem.unit if step is None else step, gamma0, gamma1)
        self.stop: StopReason | None = None
        self._rule = checks.option("method", method, _RULE_INDEX)
        self._log = np.zeros(checks.integer("budget", budget, 1, MAX_BUDGET), CALL)
        self._memory = np.zeros(1)
        self._oracle = problem.new_oracle()
        self._log["dual"][0] = dual = evaluate(self._oracle, 0)[0]
        self._state = np.array([(1, 1, aim(self._oracle), dual, dual, dual, np.inf)], STATE)
        self._labels = self.labellings()[0]
        self.improve_labels()

    @property
    def calls(self) -> int:
        """Oracle calls spent, the one at λ = 0 included."""
        return int(self._state["calls"][0])

    @property
    def iteration(self) -> int:
        """The number of the step to be taken next, from 1."""
        return int(self._state["iteration"][0])

    @property
    def disagreements(self) -> int:
        """Pixels whose row and column chose different labels: ‖g‖² / 2."""
        return int(self._state["disagreements"][0])

    @property
    def nbytes(self) -> int:
        """About how much memory a copy takes."""
        return self._log.nbytes + sum(getattr(self._oracle, name).nbytes for name in MOVING_PARTS)

    def labellings(self) -> tuple[Labels, Labels]:
        """The rows' and the columns' labels at the current point, as images."""
        return self.problem.labellings(self._oracle)

    def advance(self, calls: int) -> None:
        """Spend `calls` more oracle calls, and finish the line search that is then under way."""
        if self.stop is not None:
            return
        pause_at = min(self.calls + checks.integer("calls", calls, 0), len(self._log))
        status = loop.ascend(
            self._rule, self.tuning, self.problem.unit, self._oracle, self._memory, self._state, self._log, pause_at
        )
        if status != loop.PAUSED:
            self.stop = StopReason.JAMMED if status == loop.JAMMED else StopReason.DIVERGED
            self._oracle.steps[:] = 0.0  # Undo the last probe; the point is known, so this is not counted.
            evaluate(self._oracle, self.disagreements)
        elif not self.disagreements:
            self.improve_labels()
        elif self.calls == len(self._log):
            self.stop = StopReason.BUDGET

    def improve_labels(self) -> None:
        """Polish the rows' labelling and keep it if it is the best so far. This costs no oracle call."""
        labels = self.problem.polished(self.labellings()[0])
        if (energy := self.problem.energy(labels)) < self._state["best_energy"][0]:
            self._state["best_energy"], self._labels = energy, labels
        gap = self._state["best_energy"][0] - self._state["best_dual"][0]
        if not self.disagreements or gap <= self._round_off():
            self.stop = StopReason.OPTIMAL
        elif self.stop is None and self.calls == len(self._log):
            self.stop = StopReason.BUDGET

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._oracle = copy_oracle(self._oracle)
        twin._log, twin._memory, twin._state = self._log.copy(), self._memory.copy(), self._state.copy()
        return twin

    def propose(self, method: str, step: float | None = None) -> Proposal:
        """The step that `method` would take from here, given this run's history. The run does not move."""
        rule = checks.option("method", method, _RULE_INDEX)
        tuning = self.tuning if step is None else checked_tuning(step, *self.tuning[1:])
        state, log = self._state.copy(), np.zeros(EXACT_TRIALS, CALL)
        state["calls"] = 0
        oracle, memory = copy_oracle(self._oracle), self._memory.copy()
        loop.ascend(rule, tuning, self.problem.unit, oracle, memory, state, log, 1)
        calls = int(state["calls"][0])
        taken = float(log["step"][calls - 1]) if state["iteration"][0] > self.iteration else 0.0
        return Proposal(taken, float(state["dual"][0] - self._state["dual"][0]), calls)

    def profile(self, longest: float) -> Profile:
        """The dual along the current subgradient, for steps from 0 to `longest`."""
        longest = checks.number("longest", longest, 1e-300, 1e150)
        return trace_profile(copy_oracle(self._oracle), self.disagreements, longest)

    def result(self) -> MinimizeResult:
        log = self._log[: self.calls].copy()
        return MinimizeResult(
            bound=float(self._state["best_dual"][0]) - self._round_off(),
            energy=float(self._state["best_energy"][0]),
            labels=self._labels.astype(np.int64).ravel(),
            stop=self.stop,
            dual=log["dual"],
            primal=np.full(len(log), self._state["best_energy"][0]),
            step=log["step"],
            iteration=log["iteration"],
        )

    def _round_off(self) -> float:
        """The most that float64 can have added to the best dual. No multiplier exceeds the steps' sum."""
        log = self._log[: self.calls]
        travelled = log["step"][: log["dual"].argmax() + 1].sum()
        rows, columns = self.problem.grid.left.shape
        magnitude = self.problem.magnitude + 2 * rows * columns * travelled
        return float(np.finfo(float).eps * 2 * (rows + columns) * magnitude)


def checked_tuning(step: float, gamma0: float, gamma1: float) -> Tuning:
    return Tuning(
        checks.number("step", step, 1e-300),
        checks.number("gamma0", gamma0, 1, 100),
        checks.number("gamma1", gamma1, 0, 1),
    )


def improving(run: Ascent) -> Iterator[Ascent]:
    """Take `run` to its end, looking for a better labelling every few calls and yielding each time."""
    yield run
    while run.stop is None:
        run.advance(_POLISH_EVERY)
        run.improve_labels()
        yield run


def minimize(
    model: Model,
    method: str = "adaptive",
    budget: int = 300,
    *,
    step: float | None = None,
    gamma0: float = GAMMA0,
    gamma1: float = GAMMA1,
) -> MinimizeResult:
    """Bound a grid model's least energy from below and above, in at most `budget` oracle calls.

    `method` names one of RULES. The other arguments are those of `Ascent`.
    """
    run = Ascent(Decomposition(model), method, budget, step=step, gamma0=gamma0, gamma1=gamma1)
    return last(improving(run)).result()
