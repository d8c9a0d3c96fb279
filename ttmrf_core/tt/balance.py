"""Share each variable's preferences among its factors, so that no half of the model misjudges the other.

Rounding keeps what the swept half of a model finds likely. In a cold model that half may prefer all
spins down while the rest insists on up, and the winning sector is rounded away. Max-sum diffusion
moves energy between factors until they agree about every variable. The distribution does not change.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import kernel
from ttmrf_core.mrf import Model

SWEEPS = 300
SETTLED = 1e-3  # nats; the sweeps end once none moves more than this
_MOST_WORK = 200_000_000  # table entries visited

T = TypeVar("T", bound=np.generic)
Factor = tuple[tuple[int, ...], Floats]  # a scope in ascending order, and its energies


class Reduced(NamedTuple):
    """A model without the labels that a factor rules out, and so without its observed variables."""

    allowed: list[Ints]  # by variable; all empty if no labelling is allowed
    factors: list[Factor]  # over the variables that have a choice left; no scope lies within another
    constant: float
    magnitude: float  # of the energies that were added up, for the allowance for round-off


def reduced(model: Model) -> Reduced:
    given = model.sorted_factors()
    allowed = _consistent_labels(model.label_counts, given)
    if not all(map(len, allowed)):
        return Reduced([labels[:0] for labels in allowed], [], np.inf, 0.0)
    smaller, constant, magnitude = [], 0.0, 0.0
    for scope, table in given:
        whole = table.shape == tuple(len(allowed[v]) for v in scope)
        kept = (table if whole else table[np.ix_(*(allowed[v] for v in scope))]).squeeze()
        magnitude += np.abs(kept[np.isfinite(kept)]).max()
        if kept.ndim:
            smaller.append((tuple(v for v in scope if len(allowed[v]) > 1), kept))
        else:
            constant += float(kept)
            magnitude += abs(constant)
    return Reduced(allowed, _absorbed(smaller), constant, float(magnitude))


def balanced(factors: list[Factor], sweeps: int = SWEEPS) -> tuple[list[Factor], float]:
    """Factors with the same sum, whose least energies agree at each variable; and the size of what moved."""
    members = sorted(
        (variable, index, axis) for index, (scope, _) in enumerate(factors) for axis, variable in enumerate(scope)
    )
    if not members:
        return factors, 0.0
    starts = np.cumsum([0, *(table.size for _, table in factors)])
    shapes = [factors[index][1].shape[axis:] for _, index, axis in members]
    links = np.array([
        (variable, starts[index], starts[index + 1], shape[0], math.prod(shape[1:]))
        for (variable, index, _), shape in zip(members, shapes, strict=True)
    ])  # fmt: skip
    sweeps = min(sweeps, _MOST_WORK // int((links[:, 2] - links[:, 1]).sum()))
    shifts = diffuse(np.concatenate([table.ravel() for _, table in factors]), links, sweeps)

    # Apply the total shifts to the given tables, so that the sweeps' round-off does not pile up in them.
    tables = [table.copy() for _, table in factors]
    for (_, index, axis), shift in zip(members, shifts, strict=True):
        view = tables[index].swapaxes(axis, -1)
        view += shift[: view.shape[-1]]
    moved = float(np.abs(shifts).max(axis=1).sum())
    return [(scope, table) for (scope, _), table in zip(factors, tables, strict=True)], moved


@kernel
def diffuse(energies: Floats, links: Ints, sweeps: int) -> Floats:
    """What to add to each factor along each of its variables. For a variable's label, the shifts sum to 0.

    A link is (variable, where its factor's table starts and ends, label count, stride), sorted by variable.
    """
    most_labels = 1
    for link in range(len(links)):
        most_labels = max(most_labels, links[link, 3])
    shifts, least = np.zeros((len(links), most_labels)), np.zeros(len(links))
    for _ in range(sweeps):
        first, moved = 0, 0.0
        while first < len(links):
            end = first + 1
            while end < len(links) and links[end, 0] == links[first, 0]:
                end += 1
            for label in range(links[first, 3]):
                mean = 0.0
                for link in range(first, end):
                    stride, least[link] = links[link, 4], np.inf
                    for block in range(links[link, 1] + label * stride, links[link, 2], links[link, 3] * stride):
                        for entry in range(block, block + stride):
                            least[link] = min(least[link], energies[entry])
                    mean += least[link] / (end - first)
                if mean == np.inf:
                    continue
                others = 0.0
                for link in range(first, end):
                    stride, change = links[link, 4], mean - least[link]
                    shifts[link, label] = shifts[link, label] + change if link < end - 1 else -others
                    others, moved = others + shifts[link, label], max(moved, abs(change))
                    for block in range(links[link, 1] + label * stride, links[link, 2], links[link, 3] * stride):
                        for entry in range(block, block + stride):
                            energies[entry] += change
            first = end
        if moved < SETTLED:
            break
    return shifts


def _consistent_labels(counts: Ints, factors: list[Factor]) -> list[Ints]:
    """Drop each label for which some factor forbids all remaining combinations, until none is left to drop."""
    allowed: list[Ints] = [np.arange(count) for count in counts]
    strict = {index: np.isfinite(table) for index, (_, table) in enumerate(factors) if np.isinf(table).any()}
    watching: list[list[int]] = [[] for _ in counts]
    for index in strict:
        for variable in factors[index][0]:
            watching[variable].append(index)
    pending = set(strict)
    while pending:
        index = pending.pop()
        scope = factors[index][0]
        possible = strict[index][np.ix_(*(allowed[v] for v in scope))]
        if not possible.any():
            return [labels[:0] for labels in allowed]
        for axis, variable in enumerate(scope):
            supported = np.moveaxis(possible, axis, 0).reshape(possible.shape[axis], -1).any(axis=1)
            if not supported.all():
                allowed[variable] = allowed[variable][supported]
                pending.update(watching[variable])
    return allowed


def _absorbed(factors: list[Factor]) -> list[Factor]:
    """Add each factor into one whose scope contains its own."""
    kept: list[Factor] = []
    holding: dict[int, list[int]] = {}
    for scope, table in sorted(factors, key=lambda factor: -len(factor[0])):
        candidates = min((holding.get(variable, []) for variable in scope), key=len)
        host = next((index for index in candidates if set(scope) <= set(kept[index][0])), None)
        if host is None:
            for variable in scope:
                holding.setdefault(variable, []).append(len(kept))
            kept.append((scope, table))
        else:
            kept[host] = kept[host][0], kept[host][1] + spread_over(kept[host][0], scope, table)
    return kept


def spread_over(variables: tuple[int, ...], scope: tuple[int, ...], table: NDArray[T]) -> NDArray[T]:
    """`table` with one axis for each of `variables`, of length 1 for those outside its scope."""
    turned = table.transpose([scope.index(variable) for variable in variables if variable in scope])
    return turned[tuple(slice(None) if variable in scope else None for variable in variables)]
