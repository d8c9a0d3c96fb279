"""A model's energy and probability as tensor trains (Novikov et al., section 5)."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ttmrf_core import inference
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import summable_model

from .cores import kron_cores, require_room
from .train import TensorTrain, add

Scope = tuple[int, ...]
_START, _DONE = 0, 1
_WIDE = 23.0  # Past this span of energies, a factor's TT-SVD keeps under six digits of its smallest entry.


class ConstructedRanks(NamedTuple):
    """At each bond, the ranks that the paper's constructions give before any rounding."""

    energy: Ints  # of `summed_potentials`
    probability: Floats  # of `probability_tensor`; floats, as they grow exponentially
    theorem_1: float  # d^(p/2) · m, the paper's bound on the former (eq. 6)


def summed_potentials(model: Model) -> TensorTrain:
    """The energy as the paper builds it: one train per potential, added up (eq. 5)."""
    _require_finite(model)
    require_room(float(len(model.weights)) ** 2 * model.label_counts.sum(), "the sum of all potentials")
    every = range(model.variable_count)
    terms = [
        TensorTrain(_cores_over(every, model, scope, train), train.log_scale) for scope, train in _potentials(model)
    ]
    return add(terms or [TensorTrain.constant(model.label_counts.tolist(), 0.0)])


def probability_tensor(model: Model, tolerance: float | None = None) -> TensorTrain:
    """exp(−E) as the product of one train per factor (eq. 8), rounded at the end if `tolerance` is given."""
    ranks = np.concatenate([[1], _product_ranks(summable_model(model, "a probability tensor")), [1]])
    require_room(min((ranks[:-1] * model.label_counts * ranks[1:]).sum(), 1e300), "the probability tensor")
    cores, log_scale = [np.ones((1, count, 1)) for count in model.label_counts], 0.0
    for scope, train in trains_of(model.sorted_factors(), factor_train):
        span = range(scope[0], scope[-1] + 1)  # Outside it the factor's cores are 1.
        for variable, core in zip(span, _cores_over(span, model, scope, train), strict=True):
            cores[variable] = kron_cores(cores[variable], core)
        log_scale += train.log_scale
    product = TensorTrain(tuple(cores), log_scale)
    if any(np.ptp(finite) > _WIDE for _, table in model.factors() if len(finite := table[table < np.inf])):
        _require_mass(model, product if tolerance is None else product.round(1e-12))
    return product if tolerance is None else product.round(tolerance)


def _require_mass(model: Model, product: TensorTrain) -> None:
    """On a cold, frustrated model, the likely labellings use entries that their factors' trains have lost."""
    (sign, log_sum), log_z = product.log_sum(), inference.exact(model).log_z
    if log_z > -math.inf and not (sign > 0 and math.isclose(log_sum, log_z, rel_tol=1e-12, abs_tol=1e-6)):
        raise ValueError(
            "this model is too cold for the product of its factors' trains, which loses the likely labellings "
            "to rounding; raise the temperature, or use partition_function"
        )


def constructed_ranks(model: Model) -> ConstructedRanks:
    """Counted from the factors' own ranks, so the model may be far too large for the trains themselves."""
    _require_finite(model)
    energy = np.full(model.variable_count - 1, len(model.weights))
    for scope, train in _potentials(model):
        for first, last, core in zip(scope, scope[1:], train.cores, strict=False):
            energy[first:last] += core.shape[2] - 1
    order = np.diff(model.scope_starts).max(initial=0)
    return ConstructedRanks(
        energy, _product_ranks(model), float(model.label_counts.max() ** (order / 2) * len(model.weights))
    )


def factor_train(energies: Floats) -> TensorTrain:
    """exp(−energies) by TT-SVD."""
    least = float(energies.min()) if np.isfinite(energies).any() else 0.0
    train = TensorTrain.from_dense(np.exp(least - energies))
    return TensorTrain(train.cores, train.log_scale - least)


def trains_of(
    factors: Iterable[tuple[Scope, Floats]], build: Callable[[Floats], TensorTrain]
) -> Iterator[tuple[Scope, TensorTrain]]:
    """`build` of each factor's table. Equal tables, as on a grid's edges, share one train."""
    built: dict[tuple[tuple[int, ...], bytes], TensorTrain] = {}
    for scope, table in factors:
        if (key := (table.shape, table.tobytes())) not in built:
            built[key] = build(table)
        yield scope, built[key]


def _potentials(model: Model) -> Iterator[tuple[Scope, TensorTrain]]:
    return trains_of(model.sorted_factors(), TensorTrain.from_dense)


def _product_ranks(model: Model) -> Floats:
    log_ranks = np.zeros(model.variable_count - 1)
    for scope, train in trains_of(model.sorted_factors(), factor_train):
        for first, last, core in zip(scope, scope[1:], train.cores, strict=False):
            log_ranks[first:last] += math.log2(core.shape[2])
    return np.asarray(np.exp2(np.minimum(log_ranks, 500)).round())


def _cores_over(variables: range, model: Model, scope: Scope, train: TensorTrain) -> tuple[Floats, ...]:
    """Give each variable outside the scope a core of identity matrices (step 2 of section 5.1)."""
    own, cores, rank = dict(zip(scope, train.cores, strict=True)), [], 1
    for variable in variables:
        count = model.label_counts[variable]
        cores.append(own[variable] if variable in own else np.repeat(np.eye(rank)[:, None], count, axis=1))
        rank = cores[-1].shape[2]
    return tuple(cores)


def _require_finite(model: Model) -> None:
    if np.isinf(summable_model(model, "an energy tensor").tables).any():
        raise ValueError("an energy tensor needs finite energies; this model holds +inf")


def energy_tensor(model: Model) -> TensorTrain:
    """The sum of all potentials, written directly as a train.

    The paper adds one train per potential, so its rank grows with their number. Here the potentials
    that lie wholly on one side of a bond share two states, "start" and "done", and only a potential
    that crosses the bond gets states of its own: one per labelling of its variables so far.
    """
    _require_finite(model)
    counts, factors = model.label_counts, model.sorted_factors()
    ranks = np.full(len(counts) + 1, 2)
    for scope, table in factors:
        for axis in range(1, len(scope)):
            ranks[scope[axis - 1] + 1 : scope[axis] + 1] += np.prod(table.shape[:axis])
    require_room((ranks[:-1] * counts.astype(float) * ranks[1:]).sum(), "the energy tensor")

    cores = [np.zeros((ranks[i], count, ranks[i + 1])) for i, count in enumerate(counts)]
    for core in cores:
        core[_START, :, _START] = core[_DONE, :, _DONE] = 1.0
    taken = np.full(len(counts), 2)
    for scope, table in factors:
        states = np.array([_START])
        for i in range(scope[0], scope[-1]):
            width = counts[i] if i in scope else 1
            following = taken[i] + np.arange(len(states) * width).reshape(-1, width)
            cores[i][states[:, None], np.arange(counts[i]), following] = 1.0
            states = following.ravel()
            taken[i] += len(states)
        cores[scope[-1]][states, :, _DONE] += table.reshape(len(states), -1)
    cores[0] = cores[0][[_START]]
    cores[-1] = cores[-1][..., [_DONE]]
    return TensorTrain(tuple(cores))
