import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests import oracles
from tests.inference.cases import distance
from ttmrf_core import inference, mrf, tt
from ttmrf_core.streams import outcome
from ttmrf_core.tt.marginal import marginal_steps
from ttmrf_core.tt.partition import model_gates


def distribution(model):
    energies = oracles.energy_table(model)
    assume(np.isfinite(energies).any())
    weights = np.exp(energies.min() - energies)
    return weights / weights.sum()


def small_model(seed):
    random = np.random.default_rng(seed)
    if seed % 3:
        return oracles.random_model(random, random.integers(1, 9), order=4, forbidden=0.2 * (seed % 2))
    return oracles.random_grid(random, random.integers(2, 5), random.integers(2, 5), 2)


@settings(max_examples=80)
@given(oracles.seeds)
def test_marginals_match_enumeration(seed):
    model = small_model(seed)
    table = distribution(model)
    found = tt.marginals(model)
    assert found.error < 1e-6
    for variable, marginal in enumerate(found):
        np.testing.assert_allclose(marginal, np.einsum(table, range(table.ndim), [variable]), atol=found.error)


@given(oracles.seeds, st.sampled_from([1e-3, 1e-10]))
def test_a_joint_marginal_matches_enumeration_within_its_bound(seed, tolerance):
    model = small_model(seed)
    table, chosen = distribution(model), np.random.default_rng(seed).permutation(model.variable_count)[:3].tolist()
    joint = tt.joint_marginal(model, chosen, tolerance)
    assert (
        np.abs(joint.probabilities - np.einsum(table, range(table.ndim), chosen)).max() <= joint.error < 1e4 * tolerance
    )


@settings(max_examples=100)
@given(oracles.seeds, st.sampled_from(list(oracles.KINDS)), st.sampled_from([0.1, 1e-2, 1e-4, 1e-8, 0]))
def test_the_bound_holds_on_every_kind_of_model(seed, kind, tolerance):
    model = oracles.KINDS[kind](np.random.default_rng(seed))
    exact = inference.exact(model)
    assume(exact.log_z > -np.inf)
    found = outcome(marginal_steps(model_gates(model), model.label_counts, tolerance))
    assert distance(found, exact.marginals) <= found.error


@pytest.mark.parametrize("max_rank", [12, 128])
def test_marginals_at_high_ranks_are_contracted_in_slices(monkeypatch, max_rank):
    monkeypatch.setattr("ttmrf_core.tt.overlaps._WORK_AT_ONCE", 1e4)
    model = oracles.random_grid(np.random.default_rng(0), 7, 6, 3, 0.5)
    found = tt.marginals(model, max_rank=max_rank)
    assert distance(found, inference.exact(model).marginals) <= found.error < (1e-6 if max_rank > 12 else 0.1)


def test_marginals_that_nothing_backs_are_refused_unless_asked_for():
    model = mrf.ising_grid(10, spread=15)
    with pytest.raises(ValueError, match="cannot be bounded"):
        tt.marginals(model)
    assert tt.marginals(model, interval=False).error == 1


def test_bad_requests_name_their_cause():
    model = mrf.ising_grid(4)
    with pytest.raises(ValueError, match="forbidden"):
        tt.marginals(model.conditioned({0: 0}).conditioned({0: 1}))
    for variables, cause in (([0, 0], "distinct"), (range(11), "1024 labellings"), ([16], "from 0 to 15")):
        with pytest.raises(ValueError, match=cause):
            tt.joint_marginal(model, variables)
