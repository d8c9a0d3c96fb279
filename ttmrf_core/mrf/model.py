"""The one model type: a discrete Markov random field, held as energies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints

MAX_TOTAL_LABELS = 20_000_000  # of a model that is built from factors or read from a file
MAX_TOTAL_ENERGY = 1e305


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """E(x) = Σ_f weights[f] · table_f(x on the scope of f), with P(x) ∝ exp(−E(x)).

    Factors can share a table and differ by their weight. In a table the scope's last variable
    changes fastest, and +inf forbids a combination. Build one with `from_factors`, `grid_model`,
    `ising_grid`, `stereo` or `read_uai`, which check their input.
    """

    label_counts: Ints  # (variables,)
    scope_starts: Ints  # (factors + 1,) the scope of f is scopes[scope_starts[f]:scope_starts[f + 1]]
    scopes: Ints
    table_starts: Ints  # (factors,) where the table of f begins in `tables`
    tables: Floats
    weights: Floats  # (factors,)
    grid_shape: tuple[int, int] | None  # rows and columns, if the variables form a row-major grid

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __repr__(self) -> str:
        return f"Model({self.variable_count} variables, {len(self.weights)} factors, grid {self.grid_shape})"

    @classmethod
    def from_factors(cls, label_counts: Iterable[int], factors: Iterable[tuple[Sequence[int], ArrayLike]]) -> Self:
        """Build a model from (scope, energies) pairs; a table has one axis per variable of its scope."""
        counts = np.array([checks.integer("a label count", n, 1, MAX_TOTAL_LABELS) for n in label_counts], np.int64)
        if not len(counts):
            raise ValueError("a model needs at least one variable")
        if counts.sum() > MAX_TOTAL_LABELS:
            raise ValueError(f"the label counts add up to {counts.sum():,}, past the limit of {MAX_TOTAL_LABELS:,}")
        scopes, tables = [], []
        for index, (variables, energies) in enumerate(factors):
            name = f"factor {index}"
            scope = [checks.integer(f"a variable of {name}", v, 0, len(counts) - 1) for v in variables]
            if not scope or len(set(scope)) < len(scope):
                raise ValueError(f"{name} needs one or more distinct variables, not {scope}")
            scopes.append(scope)
            tables.append(energy_table(name, energies, tuple(counts[scope].tolist())).ravel())
        scope_starts = np.cumsum([0, *map(len, scopes)])
        flat_scopes = np.array([v for scope in scopes for v in scope], np.int64)
        return cls(
            label_counts=counts,
            scope_starts=scope_starts,
            scopes=flat_scopes,
            table_starts=np.cumsum([0, *map(len, tables)])[:-1],
            tables=np.concatenate([np.empty(0), *tables]),
            weights=np.ones(len(tables)),
            grid_shape=find_grid(len(counts), scope_starts, flat_scopes),
        )

    @property
    def variable_count(self) -> int:
        return len(self.label_counts)

    def factors(self) -> Iterator[tuple[Ints, Floats]]:
        """Each factor's scope and its weighted table, with one axis per variable."""
        for index, start in enumerate(self.table_starts):
            scope = self.scopes[self.scope_starts[index] : self.scope_starts[index + 1]]
            shape = self.label_counts[scope]
            yield scope, self.weights[index] * self.tables[start : start + shape.prod()].reshape(shape)

    def sorted_factors(self) -> Sequence[tuple[tuple[int, ...], Floats]]:
        """As `factors`, with each scope in ascending order and its table's axes to match."""
        return [(tuple(sorted(scope.tolist())), table.transpose(np.argsort(scope))) for scope, table in self.factors()]

    def energy(self, labels: ArrayLike) -> float:
        """The energy of one label per variable, counted from 0; a grid's may be flat or rows × columns."""
        x = self._checked(labels)
        starts, ends = self.scope_starts[:-1], self.scope_starts[1:]
        entry = np.zeros(len(starts), np.int64)
        for axis in range((ends - starts).max(initial=0)):
            has_axis = starts + axis < ends
            variables = self.scopes[starts[has_axis] + axis]
            entry[has_axis] = entry[has_axis] * self.label_counts[variables] + x[variables]
        return float((self.weights * self.tables[self.table_starts + entry]).sum())

    def conditioned(self, evidence: Mapping[int, int]) -> Self:
        """The model with one more factor per observed variable: energy 0 at its label and +inf elsewhere.

        Every variable keeps its number, and a grid stays a grid. Z becomes the sum over the
        labellings that agree with `evidence`, which maps variables to labels.
        """
        if not isinstance(evidence, Mapping):
            raise ValueError(f"evidence must map variables to labels, as in {{0: 1}}, not {type(evidence).__name__}")
        for variable, label in evidence.items():
            checks.integer("an observed variable", variable, 0, self.variable_count - 1)
            checks.integer(f"the label of variable {variable}", label, 0, int(self.label_counts[variable]) - 1)
        variables = np.array(list(evidence), np.int64)
        sizes = self.label_counts[variables]
        starts = np.cumsum(sizes) - sizes
        tables = np.full(sizes.sum(), np.inf)
        tables[starts + np.array(list(evidence.values()), np.int64)] = 0
        return replace(
            self,
            scope_starts=np.concatenate([self.scope_starts, len(self.scopes) + 1 + np.arange(len(variables))]),
            scopes=np.concatenate([self.scopes, variables]),
            table_starts=np.concatenate([self.table_starts, len(self.tables) + starts]),
            tables=np.concatenate([self.tables, tables]),
            weights=np.concatenate([self.weights, np.ones(len(variables))]),
        )

    def _checked(self, labels: ArrayLike) -> Ints:
        x = np.asarray(labels)
        if x.shape not in ((self.variable_count,), self.grid_shape):
            raise ValueError(f"labels must hold {self.variable_count} values, not an array of shape {x.shape}")
        if x.dtype.kind not in "biuf":
            raise ValueError(f"labels must be whole numbers, not {x.dtype}")
        x = x.ravel()
        wrong = np.flatnonzero(~((x >= 0) & (x < self.label_counts) & (x == np.floor(x))))
        if len(wrong):
            at = wrong[0]
            raise ValueError(f"variable {at} has labels 0 to {self.label_counts[at] - 1}, not {x[at]}")
        return x.astype(np.int64)


def checked_model(model: object, job: str) -> Model:
    if not isinstance(model, Model):
        raise ValueError(f"{job} needs a Model, not {type(model).__name__}")
    return model


def summable_model(model: object, job: str) -> Model:
    """As `checked_model`, for a job that adds up energies with no limit of its own on their size."""
    checked = checked_model(model, job)
    sizes = np.abs(checked.tables, out=np.zeros(len(checked.tables)), where=checked.tables < np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        if not sizes.max(initial=0) * np.abs(checked.weights).sum() <= MAX_TOTAL_ENERGY:
            starts, tables = np.unique(checked.table_starts, return_inverse=True)
            if np.abs(checked.weights) @ np.maximum.reduceat(sizes, starts)[tables] > MAX_TOTAL_ENERGY:
                raise ValueError(
                    f"{job} needs energies whose sizes add up to at most {MAX_TOTAL_ENERGY:g}; "
                    "+inf forbids a combination"
                )
    return checked


def energy_table(name: str, energies: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    """`energies` as floats, refusing NaN, −inf and any shape but the one given."""
    try:
        table = np.asarray(energies, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of numbers") from error
    if shape is not None and table.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {table.shape}")
    if not (table > -np.inf).all():
        raise ValueError(f"{name} holds NaN or -inf; an energy is a number or +inf")
    return table


def find_grid(variable_count: int, scope_starts: Ints, scopes: Ints) -> tuple[int, int] | None:
    """The row-major grid whose edges include all of the model's, if there is one."""
    orders = np.diff(scope_starts)
    if (orders > 2).any():
        return None
    edges = scope_starts[:-1][orders == 2]
    first, second = scopes[edges], scopes[edges + 1]
    gaps = np.abs(first - second)
    columns = int(gaps.max(initial=1))
    fits = (gaps == columns) | ((gaps == 1) & (np.maximum(first, second) % columns > 0))
    return (variable_count // columns, columns) if fits.all() and variable_count % columns == 0 else None
