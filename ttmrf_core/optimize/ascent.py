"""Subgradient ascent on the dual, under a built-in rule, a typed one or a Python object."""

import copy
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from ttmrf_core import checks

from .climb import Climb
from .decomposition import Decomposition
from .formula import Formula
from .loop import ascend
from .profile import Profile, trace_profile
from .program import NO_PROGRAM
from .ray import MOST_PROBES, PROBES, LiveRay, StepRule, Tuning, ray_at
from .rules import RULES, SEARCHES, TYPED

GAMMA0, GAMMA1 = 1.4, 0.5  # the slides' values
RATIO = 0.98
DEFAULT_STEPS = {"constant": 0.01, "harmonic": 0.3, "square_root": 0.1, "geometric": 0.1}  # in units
_INDEX = {name: index for index, name in enumerate(RULES)}
_MEMORY = 8

Rule = str | Formula | StepRule


class Proposal(NamedTuple):
    """What a rule would do next."""

    step: float
    gain: float  # in the dual
    calls: int


class Ascent(Climb):
    """One run of one rule: a name in RULES, a `Formula`, or any object with a method `step(ray)`.

    `step` is the constant step, or the a of a/k, a/√k and a·ratioᵏ; by default a share of a typical edge
    weight. `gamma` is Polyak's factor. `deflection` or `momentum` mixes the last direction into the next.
    """

    def __init__(
        self,
        problem: Decomposition,
        method: Rule = "adaptive",
        budget: int = 300,
        *,
        step: float | None = None,
        gamma0: float = GAMMA0,
        gamma1: float = GAMMA1,
        ratio: float = RATIO,
        gamma: float = 1.0,
        deflection: float = 0.0,
        momentum: float = 0.0,
    ) -> None:
        self.tuning = Tuning(
            0.0,
            checks.number("gamma0", gamma0, 1, 100),
            checks.number("gamma1", gamma1, 0, 1),
            checks.number("ratio", ratio, 0, 1),
            checks.number("gamma", gamma, 1e-300),
            checks.number("deflection", deflection, 0, 2),
            checks.number("momentum", momentum, 0, 0.999),
        )
        if deflection and momentum:
            raise ValueError("give deflection or momentum, not both")
        super().__init__(problem, budget, remembers=bool(deflection or momentum))
        self._method, self._memory = method, np.zeros(_MEMORY)
        self._use(method, step)
        self._ascend(1)

    def _use(self, method: Rule, step: float | None) -> None:
        if isinstance(self._method, Formula):  # Its row means nothing to another rule.
            self._memory = np.zeros(_MEMORY)
        self._method, self._rule, self._program = method, TYPED, NO_PROGRAM
        if isinstance(method, Formula):
            self._program, self._memory = method.program, method.row()
        elif isinstance(method, str) or not callable(getattr(method, "step", None)):
            self._rule = checks.option("method", method, _INDEX)
        if method in SEARCHES and (self.tuning.deflection or self.tuning.momentum):
            raise ValueError(f"{method} cannot take deflection or momentum: their direction promises no gain to test")
        default = DEFAULT_STEPS.get(method, 0.01) if isinstance(method, str) else 0.01
        step = default * self.problem.unit if step is None else checks.number("step", step, 1e-300)
        self.tuning = self.tuning._replace(step=step)

    def _ascend(self, until: int) -> None:
        probes = np.zeros(1, PROBES)
        ascend(self._point, self._oracle, self._rule, self.tuning, self._program, self._memory, probes, until)

    def _advance(self, until: int) -> None:
        if isinstance(self._method, str | Formula):
            self._ascend(until)
            return
        while self.stop is None and (calls := self.calls) < until:
            ray = LiveRay(*ray_at(self._point, self._memory, self.tuning, NO_PROGRAM, None))
            ray.point, ray.oracle = self._point, self._oracle
            step = self._method.step(ray)
            if not isinstance(step, Real):
                raise ValueError(f"at iteration {self.iteration} the rule returned {step!r}, not a number")
            self._take(float(step), self.calls - calls)

    def take(self, step: float) -> None:
        """Spend one oracle call on a step of your own. The rule sees where it led, and keeps its memory."""
        self._take(checks.number("step", step, 0), 0)

    def _take(self, step: float, probes: int) -> None:
        spent, tuning = np.zeros(1, PROBES), self.tuning._replace(step=step)
        spent["answered"] = probes
        ascend(self._point, self._oracle, _INDEX["constant"], tuning, NO_PROGRAM, self._memory, spent, 0)

    def copy(self, budget: int | None = None) -> Self:
        twin = super().copy(budget)
        twin._memory = self._memory.copy()
        if not isinstance(self._method, str | Formula):
            twin._method = copy.deepcopy(self._method)
        return twin

    def switched(self, method: Rule, step: float | None = None, budget: int | None = None) -> Self:
        """A copy that goes on under another rule. Without `step`, a rule other than this run's takes its default."""
        twin = self.copy(budget)
        if method != self._method or step is not None:
            twin._use(method, step)
        return twin

    def propose(self, method: Rule, step: float | None = None) -> Proposal:
        """The step that `method` would take from here, given this run's history. The run does not move."""
        twin = self.switched(method, step, self.calls + MOST_PROBES)
        twin.advance(1)
        taken = float(twin._state["last_step"]) if twin.iteration > self.iteration else 0.0
        return Proposal(taken, float(twin._state["dual"] - self._state["dual"]), twin.calls - self.calls)

    def profile(self, longest: float) -> Profile:
        """The dual along the current direction, for steps from 0 to `longest`."""
        if self._state["dual"] == np.inf:
            raise ValueError("the dual is infinite, so it has no profile")
        twin = self.copy()
        return trace_profile(twin._point, twin._oracle, checks.number("longest", longest, 1e-300, 1e150))
