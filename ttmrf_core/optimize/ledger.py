"""The record of a method that calls no oracle: its best labelling, and one entry an iteration."""

import time

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from .result import MinimizeResult, StopReason

EPSILON = 2.0**-52
ROUNDING = 2.0**-47  # above the relative error of a pairwise sum of doubles, however many
REPORT_SECONDS = 0.03


class Ledger:
    """For a pairwise model."""

    def __init__(self, model: Model, budget: int) -> None:
        self._model = model
        self._dual, self._primal = np.empty(budget), np.empty(budget)
        self._reported = -np.inf
        self.labels: Ints = np.zeros(model.variable_count, np.int64)
        self.bound, self.energy, self.spent, self.note = -np.inf, np.inf, 0, ""

    def offer(self, labels: Ints) -> None:
        """Keep `labels`, which must not change afterwards, if they are the best so far."""
        m, costs = self._model, np.empty(len(self._model.weights))
        _factor_costs(m.label_counts, m.scope_starts, m.scopes, m.table_starts, m.tables, m.weights, labels, costs)
        energy = float(costs.sum())
        if energy < self.energy or self.energy == np.inf:
            self.labels, self.energy = labels, energy

    def record(self, dual: float = -np.inf) -> None:
        self._dual[self.spent], self._primal[self.spent] = dual, self.energy
        self.bound = max(self.bound, float(dual))
        self.spent += 1

    def due(self) -> bool:
        """Whether it is time for another partial result."""
        return time.perf_counter() - self._reported > REPORT_SECONDS

    def result(self, stop: StopReason | None = None) -> MinimizeResult:
        dual, self._reported = self._dual[: self.spent], time.perf_counter()
        return MinimizeResult(
            bound=min(self.bound, self.energy),
            energy=self.energy,
            labels=self.labels,
            stop=stop,
            dual=dual if stop is None else np.minimum(dual, self.energy),
            primal=self._primal[: self.spent],
            step=np.zeros(self.spent),
            iteration=np.arange(self.spent),
            note=self.note,
        )


@lean_kernel
def _factor_costs(
    counts: Ints, scope_starts: Ints, scopes: Ints, table_starts: Ints, tables: Floats, weights: Floats, labels: Ints,
    costs: Floats,
) -> None:  # fmt: skip
    """The terms that `Model.energy` adds up, several times as fast. Their sum is the same to the last digit."""
    for factor in range(len(costs)):
        first, last = np.uint64(scope_starts[factor]), np.uint64(scope_starts[factor + 1] - 1)
        a, b = np.uint64(scopes[first]), np.uint64(scopes[last])
        entry = labels[a] if a == b else labels[a] * counts[b] + labels[b]
        costs[factor] = weights[factor] * tables[np.uint64(table_starts[factor] + entry)]
