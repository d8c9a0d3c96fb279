"""TT ranks of a model's energy and probability tensors, without building either table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference.transfer import log_fronts
from ttmrf_core.jit import kernel
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.grid import DenseGrid, dense_grid, grid_size

from .cores import MAX_NUMBERS
from .tensors import energy_tensor

MAX_WORK = 2**37  # cuts × front³


@dataclass(frozen=True, eq=False)
class Spectra:
    """The singular values of every unfolding of a tensor, relative to its norm.

    Row k − 1 belongs to the cut after k variables. Rows are padded with zeros.
    """

    values: Floats  # (bonds, largest rank)
    label_counts: Ints

    @cached_property
    def tails(self) -> Floats:
        """The norm of each value together with all later ones: the error of dropping from there on."""
        return np.sqrt(np.cumsum(self.values[:, ::-1] ** 2, axis=1)[:, ::-1])

    def threshold(self, tolerance: float) -> float:
        """The error allowed at one bond, ε/√(n − 1), so that the whole train is within ε."""
        return checks.number("tolerance", tolerance, 0, 1) / math.sqrt(max(len(self.label_counts) - 1, 1))

    def ranks(self, tolerance: float) -> Ints:
        """The fewest values at each bond that leave a tail within the threshold.

        TT-SVD needs at most these ranks (Oseledets 2011, theorem 2.2), and can end slightly lower
        because each of its cuts sees a tensor that is already truncated. Below a tolerance of about
        1e-14 the count includes round-off.
        """
        return np.asarray(np.maximum((self.tails > self.threshold(tolerance)).sum(axis=1), 1))

    def stored_numbers(self, tolerance: float) -> int:
        """Σ r_(i−1) · d_i · r_i: the size of a train with those ranks."""
        ranks = np.concatenate([[1], self.ranks(tolerance), [1]])
        return int((ranks[:-1] * self.label_counts * ranks[1:]).sum())


def energy_spectra(model: Model) -> Spectra:
    """The spectra of the tensor E(x), for any model with finite energies."""
    return padded_spectra(energy_tensor(model).singular_values(), model.label_counts)


def probability_spectra(model: Model) -> Spectra:
    """The spectra of the tensor exp(−E(x)), for a grid; with two labels, up to 10 × 10."""
    return padded_spectra(list(cut_spectra(model)), model.label_counts)


def cut_spectra(model: Model, cuts: Sequence[int] | None = None) -> Iterator[Floats]:
    """The singular values of exp(−E), over its norm, at each of `cuts` of a grid; by default at all of them.

    The two sides of a cut meet only through the edges K that cross it. So the unfolding has the
    singular values of diag(√a) · K · diag(√b), where a and b sum exp(−2E) over each side, given the
    labels next to the cut.
    """
    job = "the probability tensor's spectrum"
    rows, columns, labels = grid_size(model, job)
    cuts = range(1, rows * columns) if cuts is None else [checks.integer("cut", c, 1, rows * columns - 1) for c in cuts]
    if max(len(cuts), 1) * labels ** (3 * columns) > MAX_WORK or rows * columns * labels**columns > MAX_NUMBERS:
        raise ValueError(f"{job} needs {len(cuts)} SVDs of order {labels}^{columns}; the limit is 2^37 operations")
    grid = dense_grid(model, job)
    doubled = DenseGrid(*(2 * part for part in grid))
    before, after = log_fronts(doubled) / 2, log_fronts(doubled.reversed()) / 2
    if np.isneginf(before[-1]).all():
        raise ValueError("every labelling of this model is forbidden, so its probability tensor is zero")
    digits = np.ascontiguousarray(np.indices((labels,) * columns).reshape(columns, -1))
    for cut in cuts:
        matrix = _unfolding(before[cut - 1], after[-cut - 1], digits, cut, grid.left, grid.above)
        yield np.asarray(np.linalg.svd(matrix, compute_uv=False), np.float64)


@kernel
def _unfolding(a: Floats, b: Floats, digits: Ints, cut: int, left: Floats, above: Floats) -> Floats:
    """√a · K · √b with unit norm, from log √a and log √b, on the states that occur. b's columns run backwards."""
    a_states, b_states = np.nonzero(a > -np.inf)[0], np.nonzero(b > -np.inf)[0]
    rows, columns = left.shape[:2]
    matrix = np.empty((len(a_states), len(b_states)))
    for i, upper in enumerate(a_states):
        for j, lower in enumerate(b_states):
            matrix[i, j] = a[upper] + b[lower]
        for site in range(cut, min(cut + columns, rows * columns)):
            y, x = divmod(site, columns)
            for j, lower in enumerate(b_states):
                label = digits[columns - 1 - x, lower]
                matrix[i, j] -= above[y, x, digits[x, upper], label]
                if site == cut and x > 0:
                    matrix[i, j] -= left[y, x, digits[x - 1, upper], label]
    entries, peak, total = matrix.ravel(), -np.inf, 0.0
    for entry in entries:
        peak = max(peak, entry)
    for i in range(len(entries)):
        entries[i] = math.exp(entries[i] - peak)
        total += entries[i] ** 2
    for i in range(len(entries)):
        entries[i] /= math.sqrt(total)
    return matrix


def padded_spectra(spectra: list[Floats], label_counts: Ints) -> Spectra:
    values = np.zeros((len(spectra), max(map(len, spectra), default=1)))
    for row, spectrum in zip(values, spectra, strict=True):
        row[: len(spectrum)] = spectrum
    return Spectra(values, label_counts)
