"""Dual decomposition of models that are no plain grids."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import oracles
from ttmrf_core import mrf, optimize
from ttmrf_core.optimize import StopReason

SPLITS = ["auto", "forests", "spanning", "edges"]
REFERENCES = [
    "potts_grid", "trunclin_grid", "binary_submodular", "frustrated_ising", "frustrated_general",
    "tree", "random_graph",
]  # fmt: skip


@given(
    oracles.seeds,
    st.sampled_from(list(optimize.DUAL_METHODS)),
    st.sampled_from(SPLITS),
    st.sampled_from([0.0, 0.0, 0.2, 0.5]),
    st.sampled_from([1e-6, 1.0, 1e9]),
)
@pytest.mark.parametrize("_", range(6))
def test_every_method_brackets_the_minimum_of_any_pairwise_model(_, seed, method, split, forbidden, scale):
    random = np.random.default_rng([seed, _])
    model = oracles.random_model(random, int(random.integers(1, 9)), 2, scale, forbidden)
    minimum, result = oracles.energy_table(model).min(), optimize.minimize(model, method, 150, split=split)
    assert result.bound <= minimum
    assert result.energy == pytest.approx(model.energy(result.labels), abs=1e-12 * scale)
    assert not any(np.isnan(trace).any() for trace in (result.dual, result.primal, result.step))
    assert (result.stop is StopReason.INFEASIBLE) == (result.bound == np.inf)
    if result.stop is StopReason.OPTIMAL:
        assert result.energy == pytest.approx(minimum, abs=1e-8 * scale)


@pytest.mark.parametrize("seed", range(5))
def test_steps_follow_equations_4_and_5_on_trees_that_share_edges(seed):
    random = np.random.default_rng(seed)
    counts, edges = [2, 3, 2, 3], list(itertools.combinations(range(4), 2))
    tables = {scope: random.normal(size=[counts[v] for v in scope]) for scope in [(0,), (1,), (2,), (3,), *edges]}
    tables = {scope: table * len(scope) ** 2 for scope, table in tables.items()}
    trees = [[(0, 1), (1, 2), (2, 3)], [(0, 1), (0, 2), (0, 3)], [(0, 1), (1, 3), (2, 3)], [(0, 2)]]
    items = [{*tree, *((v,) for edge in tree for v in edge)} for tree in trees]
    holders = {scope: [t for t, held in enumerate(items) if scope in held] for scope in tables}
    costs = [{scope: tables[scope] / len(holders[scope]) for scope in held} for held in items]

    def energy(part, x):
        return sum(table[tuple(x[v] for v in scope)] for scope, table in part.items())

    model = mrf.Model.from_factors(counts, tables.items())
    for found in optimize.minimize(model, "constant", 12, split=trees, step=0.173).dual:
        answers = [min(oracles.labellings(model), key=lambda x, part=part: energy(part, x)) for part in costs]
        assert found == pytest.approx(sum(map(energy, costs, answers)))
        for scope, sharing in holders.items():
            chosen = np.zeros((len(sharing), *tables[scope].shape))
            for indicator, t in zip(chosen, sharing, strict=True):
                indicator[tuple(answers[t][v] for v in scope)] = 1
            for indicator, t in zip(chosen, sharing, strict=True):
                costs[t][scope] += 2 * 0.173 * (indicator - chosen.mean(axis=0))


@given(oracles.seeds, st.integers(1, 30))
def test_a_tree_is_solved_by_the_first_call(seed, size):
    random = np.random.default_rng(seed)
    names, counts = random.permutation(size), random.integers(1, 4, size)
    scopes = [names[[child, random.integers(child)]] for child in range(1, size) if random.random() < 0.9]
    model = mrf.Model.from_factors(counts, [(scope, random.normal(size=counts[scope])) for scope in scopes])
    result = optimize.minimize(model)
    assert (result.stop, result.oracle_calls) == (StopReason.OPTIMAL, 1)
    assert result.bound == pytest.approx(oracles.lp_optimum(model), abs=1e-9)


def odd_cycle(size):
    differ = np.where(np.eye(2), np.inf, 0)
    return mrf.Model.from_factors([2] * size, [([v, (v + 1) % size], differ) for v in range(size)])


@pytest.mark.parametrize("method", optimize.DUAL_METHODS)
def test_no_feasible_labelling_is_a_result(method):
    unknown = optimize.minimize(odd_cycle(5), method)
    assert (unknown.feasible, unknown.note) == (False, "No feasible labelling has been found yet.")
    assert unknown.bound == pytest.approx(0, abs=1e-9)
    assert optimize.minimize(odd_cycle(6), method).energy == 0
    assert optimize.minimize(odd_cycle(6).conditioned({0: 0, 1: 0}), method).stop is StopReason.INFEASIBLE


@pytest.mark.parametrize("offset", [0, 1e12, -1e12])
@pytest.mark.parametrize("table", [1 - np.eye(3), np.arange(9.0).reshape(3, 3) % 2], ids=["banded", "general"])
def test_round_off_never_lifts_the_bound_above_the_optimum(offset, table):
    for seed in range(10):
        costs = np.random.default_rng(seed).integers(0, 9, (3, 3, 3)) + offset  # whole numbers, so the sums are exact
        model = mrf.grid_model(costs, table, 3, 3)
        for method in ("aggregate_bundle", "adaptive", "lbfgs"):
            assert optimize.minimize(model, method).bound <= oracles.energy_table(model).min()


def test_a_huge_penalty_costs_the_bound_no_precision():
    costs = np.random.default_rng(0).uniform(0, 1, (8, 8, 3))
    costs[::2, ::3, 0] = 1e15
    result = optimize.minimize(mrf.grid_model(costs, 1 - np.eye(3), 0.2, 0.2), budget=1000)
    assert result.stop is StopReason.OPTIMAL
    assert result.energy - result.bound < 1e-7


@pytest.mark.parametrize("name", REFERENCES)
def test_the_default_method_reaches_other_programs_lp_optimum(reference, name):
    known = json.loads((reference / "minimization/reference.json").read_text())["models"][name]
    result = optimize.minimize(mrf.read_uai(reference / "minimization" / known["file"]), budget=2000)
    assert known["lp_optimum"] - 0.005 * abs(known["lp_optimum"]) <= result.bound <= known["lp_optimum"]
    assert result.energy >= known["min_energy"] - 1e-6
    if not known["integrality_gap"]:
        assert result.energy == pytest.approx(known["min_energy"])
