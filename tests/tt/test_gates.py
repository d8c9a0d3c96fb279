"""The parts from which any model's gates are built, each against a plain version."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests import oracles
from tests.inference import cases
from ttmrf_core import mrf
from ttmrf_core.inference import graph
from ttmrf_core.tt import ordering
from ttmrf_core.tt.balance import balanced, reduced
from ttmrf_core.tt.general_gates import general_gates


@given(cases.models())
def test_reducing_and_balancing_keep_every_energy(model):
    allowed, factors, constant, _ = reduced(model)
    table = oracles.energy_table(model)
    if constant == np.inf:
        assert np.isinf(table).all()
        return
    kept = table[np.ix_(*allowed)]
    assert np.isfinite(kept).sum() == np.isfinite(table).sum()
    for version in (factors, balanced(factors)[0]):
        smaller = mrf.Model.from_factors(kept.shape, version)
        np.testing.assert_allclose(oracles.energy_table(smaller) + constant, kept, atol=1e-8)
    assert not any(set(a) <= set(b) for i, (a, _) in enumerate(factors) for j, (b, _) in enumerate(factors) if i != j)


@given(cases.models("forest", scales=(1, 30), zeros=(0,)))
def test_balanced_factors_agree_about_each_variable(model):
    views = {}
    for scope, table in balanced(reduced(model).factors)[0]:
        for axis, variable in enumerate(scope):
            least = np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1).min(axis=1)
            assert least - least[0] == pytest.approx(views.setdefault(variable, least - least[0]), abs=0.01)


@given(cases.models())
def test_every_gate_has_norm_one(model):
    gates = general_gates(model, 10)
    assume(gates.log_scale > -np.inf)
    for _, taken, size_in, _, put_size, size_out, first, end in gates.steps:
        matrix = np.zeros((put_size * size_out, taken * size_in))
        np.add.at(matrix, (gates.rows[first:end], gates.columns[first:end]), gates.values[first:end])
        assert np.linalg.norm(matrix, 2) == pytest.approx(1, abs=1e-13)


@given(oracles.seeds, st.integers(2, 12))
def test_annealing_accepts_the_moves_that_a_full_recount_does(seed, count):
    random = np.random.default_rng(seed)
    pairs, weights = random.integers(count, size=(2 * count, 2)), random.uniform(1, 2, count)
    first, adjacent = graph.neighbours(count, 2 * np.arange(len(pairs) + 1), pairs.ravel())
    neighbours = graph.neighbour_sets(first, adjacent)

    def cost(order):
        fronts = [[v for v in order[:end] if not neighbours[v] <= set(order[:end])] for end in range(count + 1)]
        return 1 + sum(weights[front].sum() ** 3 for front in fronts)

    order, (turns, allowed) = list(range(count)), ordering._proposals(count, 40)
    for (low, span, shift), factor in zip(turns, allowed, strict=True):
        moved = order[:low] + order[low + shift : low + span] + order[low : low + shift] + order[low + span :]
        order = moved if cost(moved) < factor * cost(order) else order
    assert ordering._annealed(np.arange(count), first, adjacent, weights, 40).tolist() == order
