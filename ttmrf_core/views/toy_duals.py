"""The slides' first example, small enough to draw: f(x) + g(x) for x = 0, …, 6, with a copy of x for each."""

from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats

from .controls import Choice

X = np.arange(7.0)
LOW, HIGH = -3.0, 7.0  # prices worth drawing
SHAPE = Choice("Costs", {"convex": "Convex costs", "bumpy": "Bumpy costs"})


class Pair(NamedTuple):
    f: Floats
    g: Floats

    def priced(self, price: float) -> tuple[Floats, Floats]:
        """The two subproblems: the first is paid for x, and the second pays."""
        return self.f - price * X, self.g + price * X

    def oracle(self, price: float) -> tuple[float, float]:
        """The dual, and the subgradient x₂ − x₁."""
        first, second = self.priced(price)
        return float(first.min() + second.min()), float(X[second.argmin()] - X[first.argmin()])

    def lines(self) -> tuple[Floats, Floats]:
        """For every pair (x₁, x₂): the Lagrangian at price 0, and its slope."""
        return np.add.outer(self.f, self.g).ravel(), np.add.outer(-X, X).ravel()

    def envelope(self) -> tuple[Floats, Floats]:
        """The dual at its kinks and at both ends. A kink is a price at which a subproblem has two best answers."""
        first, second = np.triu_indices(len(X), 1)
        ties = np.concatenate([self.f[second] - self.f[first], self.g[first] - self.g[second]]) / np.tile(
            second - first, 2
        )
        kinks = [price for price in np.unique(ties) if self.oracle(price - 1e-9)[1] != self.oracle(price + 1e-9)[1]]
        prices = np.array([LOW - 10, *kinks, HIGH + 10])
        return prices, np.array([self.oracle(price)[0] for price in prices])


PAIRS = {
    "convex": Pair(0.6 * (X - 0.8) ** 2, 0.4 * (X - 5.7) ** 2),
    "bumpy": Pair(np.array([0.5, 0, 4.5, 7, 7.5, 8.5, 16]), np.array([13, 10.5, 7, 5.5, 4.5, 2.5, 0])),
}
