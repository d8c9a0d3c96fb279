"""A run of any method on the dual. It can be paused, copied and questioned."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints

from .coordinates import COMPONENT, COORDINATE
from .decomposition import Decomposition
from .oracle import copy_oracle
from .point import BAD_STEP, CALL, GOING, STATE, Point
from .result import MinimizeResult, StopReason

MAX_BUDGET = 1_000_000
_WORK_AT_ONCE = 20_000_000  # about 20 ms
_STOPS = (None, *StopReason)


class Climb(ABC):
    def __init__(self, problem: Decomposition, budget: int, *, remembers: bool) -> None:
        """`remembers` says that directions are made of more than the newest subgradient."""
        if not isinstance(problem, Decomposition):
            raise ValueError(f"a run needs a Decomposition, not {type(problem).__name__}")
        self.problem = problem
        self._oracle, states = problem.new_oracle(), np.zeros(1, STATE)
        states["best_dual"], states["bound"], states["best_primal"] = -np.inf, -np.inf, np.inf
        self._point = Point(
            self._oracle.prices,
            problem.scales,
            states,
            log=np.zeros(checks.integer("budget", budget, 1, MAX_BUDGET), CALL),
            g=np.empty(problem.components, COMPONENT),
            span=np.empty(problem.multipliers if remembers else problem.components, COORDINATE),
            slots=np.zeros(len(self._oracle.prices), np.uint32),
            labels=np.zeros(problem.variables, np.int64),
            trial_labels=np.zeros(problem.variables, np.int64),
        )

    @property
    def _state(self) -> Any:
        return self._point.states[0]

    @property
    def stop(self) -> StopReason | None:
        return _STOPS[int(self._state["status"])]

    @property
    def calls(self) -> int:
        """Oracle calls spent, the one at λ = 0 included."""
        return int(self._state["calls"])

    @property
    def iteration(self) -> int:
        """The number of the step to be taken next, from 1."""
        return int(self._state["iteration"])

    @property
    def disagreements(self) -> int:
        """Variables whose trees chose different labels; on a grid, ‖g‖² / 2."""
        return int(self._state["disputes"])

    @property
    def nbytes(self) -> int:
        """About how much memory a copy takes."""
        point = self._point
        return int(2 * point.prices.nbytes + point.log.nbytes + point.g.nbytes + point.span.nbytes)

    def labellings(self) -> tuple[Ints, Ints]:
        """The rows' and the columns' labels at the point last evaluated; see `Decomposition.labellings`."""
        return self.problem.labellings(self._oracle)

    def multipliers(self) -> Floats:
        """λ at the point last evaluated, in each variable's first tree: on a grid, the rows'."""
        return self.problem.first_multipliers(self._oracle)

    def advance(self, calls: int) -> None:
        """Spend `calls` more oracle calls, and finish the line search that is then under way."""
        if checks.integer("calls", calls, 0) and self._state["status"] == GOING:
            self._advance(min(self.calls + calls, len(self._point.log)))

    @abstractmethod
    def _advance(self, until: int) -> None: ...

    def results(self) -> Iterator[MinimizeResult]:
        """Go on to the end, with a result every few hundredths of a second."""
        yield self.result()
        while self.stop is None:
            self.advance(self._calls_at_once())
            yield self.result()

    def _calls_at_once(self) -> int:
        return 1 + _WORK_AT_ONCE // (self.problem.work + 1000)

    def copy(self, budget: int | None = None) -> Self:
        """A run at the same point that goes on by itself, to another budget if one is given."""
        twin, point = copy.copy(self), self._point
        calls = len(point.log) if budget is None else checks.integer("budget", budget, self.calls, MAX_BUDGET)
        twin._oracle = copy_oracle(self._oracle)
        twin._point = Point(
            twin._oracle.prices,
            point.scales,
            point.states.copy(),
            _copied(point.log, self.calls, calls),
            _copied(point.g, self._state["components"], len(point.g)),
            _copied(point.span, self._state["spanned"], len(point.span)),
            *(part.copy() for part in (point.slots, point.labels, point.trial_labels)),
        )
        if self.stop in (None, StopReason.BUDGET):
            twin._state["status"] = _STOPS.index(StopReason.BUDGET if calls == self.calls else None)
        return twin

    def result(self) -> MinimizeResult:
        log, state, note = self._point.log[: self.calls], self._state, ""
        if 2 * len(log) < len(self._point.log) < 100_000:  # A view would keep the unused room alive.
            log = log.copy()
        log.flags.writeable = False
        if state["status"] == BAD_STEP:
            step = state["refused_step"]
            size = "not a number" if np.isnan(step) else "infinite" if np.isinf(step) else f"negative ({step:.3g})"
            note = f"At iteration {self.iteration} the step was {size}."
        elif state["best_primal"] == np.inf > state["bound"]:
            note = "No feasible labelling has been found yet."
        return MinimizeResult(
            bound=float(state["bound"]),
            energy=float(state["best_primal"]),
            labels=self._point.labels.copy(),
            stop=self.stop,
            dual=log["dual"],
            primal=log["primal"],
            step=log["step"],
            iteration=np.maximum(log["iteration"], 1),
            note=note,
        )


def _copied(records: Any, used: int, room: int) -> Any:
    """As bytes, which numpy copies faster than fields."""
    twin = np.empty(room, records.dtype)
    twin[:used].view(np.uint8)[:] = records[:used].view(np.uint8)
    return twin
