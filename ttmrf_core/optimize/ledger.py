"""The record of a method that calls no oracle: its best labelling, and one entry an iteration."""

import time

import numpy as np

from ttmrf_core.arrays import Ints
from ttmrf_core.mrf import Model

from .result import MinimizeResult, StopReason

EPSILON = 2.0**-52
ROUNDING = 2.0**-47  # above the relative error of a pairwise sum of doubles, however many
REPORT_SECONDS = 0.03


class Ledger:
    def __init__(self, model: Model, budget: int) -> None:
        self._model = model
        self._dual, self._primal = np.empty(budget), np.empty(budget)
        self._reported, self._exact = -np.inf, False
        self.labels: Ints = np.zeros(model.variable_count, np.int64)
        self.bound, self.energy, self.spent, self.note = -np.inf, np.inf, 0, ""

    def offer(self, labels: Ints, energy: float | None = None) -> None:
        """Keep `labels`, which must not change afterwards, if they are the best. By default the model prices them."""
        price = self._model.energy(labels) if energy is None else float(energy)
        if price < self.energy or self.energy == np.inf:
            self.labels, self.energy, self._exact = labels, price, energy is None

    def record(self, dual: float = -np.inf) -> None:
        self._dual[self.spent], self._primal[self.spent] = dual, self.energy
        self.bound = max(self.bound, float(dual))
        self.spent += 1

    def due(self) -> bool:
        """Whether it is time for another partial result."""
        return time.perf_counter() - self._reported > REPORT_SECONDS

    def result(self, stop: StopReason | None = None) -> MinimizeResult:
        dual, primal, energy = self._dual[: self.spent], self._primal[: self.spent], self.energy
        if stop is not None:  # A kernel adds in its own order, so its last digits can differ from the model's.
            energy = energy if self._exact else self._model.energy(self.labels)
            dual, primal = np.minimum(dual, energy), np.where(primal == self.energy, energy, np.maximum(primal, energy))
        self._reported = time.perf_counter()
        return MinimizeResult(
            bound=min(self.bound, energy),
            energy=energy,
            labels=self.labels,
            stop=stop,
            dual=dual,
            primal=primal,
            step=np.zeros(self.spent),
            iteration=np.arange(self.spent),
            note=self.note,
        )
