import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from tests.optimize.test_rivals import exact_minimum, middlebury, run
from tests.oracles import seeds
from ttmrf_core import mrf
from ttmrf_core.optimize.maxflow import saturate
from ttmrf_core.optimize.network import network
from ttmrf_core.optimize.result import StopReason
from ttmrf_core.optimize.search_trees import SINK, new_trees


@given(seeds, st.sampled_from([2, 10, 400]), st.sampled_from([0.05, 1]), st.sampled_from([-40, -8]))
def test_the_cut_is_as_small_as_scipys_flow_is_large(seed, nodes, tied, lowest):
    random = np.random.default_rng(seed)
    first = random.integers(nodes, size=3 * nodes)
    second = (first + random.integers(1, min(nodes, 12), len(first))) % nodes
    forward, backward = random.integers(0, 9, (2, len(first)))
    terminal = random.integers(lowest, 41, nodes) * (random.random(nodes) < tied)
    net, trees = network(nodes, first, second), new_trees(nodes)
    net.residual[::2], net.residual[1::2], net.terminal[:] = forward, backward, terminal
    saturate(net, trees)

    everyone = np.arange(nodes)
    tails = np.concatenate([first, second, np.full(nodes, nodes), everyone])
    heads = np.concatenate([second, first, everyone, np.full(nodes, nodes + 1)])
    capacities = np.concatenate([forward, backward, terminal.clip(0), (-terminal).clip(0)]).astype(np.int32)
    whole = sparse.csr_array((capacities, (tails, heads)), (nodes + 2,) * 2)
    found = maximum_flow(whole, nodes, nodes + 1)
    sink_side = np.append(trees.side == SINK, [False, True])
    assert capacities[~sink_side[tails] & sink_side[heads]].sum() == found.flow_value
    reaching = breadth_first_order((whole - found.flow > 0).T, nodes + 1, return_predecessors=False)
    assert sorted(reaching) == np.flatnonzero(sink_side).tolist()


@given(seeds, st.sampled_from([0, 0.1, 0.3]), st.sampled_from([1, 1e-80, 1e80]))
@pytest.mark.parametrize("penalty", [np.inf, 1e18])
def test_the_graph_cut_is_exact(penalty, seed, forbidden, scale):
    random = np.random.default_rng(seed)
    counts, factors = random.choice([1, 2], 9, p=[0.1, 0.9]), {}
    while len(factors) < 14:
        scope = random.permutation(9)[: random.integers(1, 3)]
        table = scale * np.where(random.random(counts[scope]) < forbidden, penalty, random.normal(size=counts[scope]))
        if table.size < 4 or table.trace() < table[::-1].trace() or table[::-1].trace() == np.inf:
            factors[frozenset(scope)] = scope, table
    model = mrf.Model.from_factors(counts, factors.values())
    result, minimum = run("graph_cut", model), exact_minimum(model)
    assert result.stop is (StopReason.OPTIMAL if minimum < np.inf else StopReason.INFEASIBLE)
    assert result.bound <= minimum
    assert result.energy == pytest.approx(float(minimum), rel=1e-8, abs=0)
    # The bound's allowance for round-off follows the size of the terms, which may cancel in the minimum.
    assert result.bound == pytest.approx(float(minimum), rel=1e-8, abs=1e-9 * scale)


def test_the_graph_cut_says_why_it_cannot_run():
    with pytest.raises(ValueError, match="binary model, but variable 1 has 3 labels"):
        run("graph_cut", mrf.Model.from_factors([2, 3], []))
    with pytest.raises(ValueError, match=r"submodular model, but between variables 0 and 1 .* = 2 exceeds .* = 0"):
        run("graph_cut", mrf.Model.from_factors([2, 2], [([0, 1], np.eye(2))]))


def test_parallel_edges_are_summed_before_they_are_judged():
    factors = [([0], [0, 3]), ([2], [3, 0]), ([0, 2], np.eye(2)), ([1, 2], -np.eye(2)), ([2, 0], [[0, 4], [2, 0]])]
    model = mrf.Model.from_factors([2] * 3, factors)
    assert run("graph_cut", model).energy == exact_minimum(model)


@given(seeds, st.sampled_from([0.1, 0.5, 3]), st.sampled_from([0, 0.05]))
def test_on_a_grid_the_graph_cut_meets_the_lp(seed, coupling, observed):
    random = np.random.default_rng(seed)
    weights = coupling * random.random((7, 6)), coupling * random.random((6, 7))
    model = mrf.grid_model(random.normal(size=(7, 7, 2)), [[0, 1], [2, 0.5]], *weights)
    model = model.conditioned({int(v): int(v % 2) for v in np.flatnonzero(random.random(49) < observed)})
    result = run("graph_cut", model)
    assert result.energy == model.energy(result.labels) == pytest.approx(run("lp", model).bound, abs=1e-7)


def small_stereo(random, power):
    jumps = np.abs(np.subtract.outer(np.arange(4), np.arange(4)))
    return mrf.grid_model(4 * random.random((2, 3, 4)), np.minimum(jumps**power, 7), random.random((2, 2)), 0.7)


@given(seeds)
def test_no_expansion_improves_the_result_on_a_metric(seed):
    model = small_stereo(np.random.default_rng(seed), power=1)
    result = run("expansion", model)
    assert (result.stop, result.note) == (StopReason.CONVERGED, "")
    for alpha, taken in itertools.product(range(4), itertools.product([False, True], repeat=6)):
        assert model.energy(np.where(taken, alpha, result.labels)) >= result.energy - 1e-12


def test_truncated_moves_are_owned_up_to():
    unary = np.where(np.eye(3)[None, [0, 2]], 0, 50)
    result = run("expansion", mrf.grid_model(unary, np.subtract.outer(np.arange(3), np.arange(3)) ** 2, 1, 1))
    assert "not a metric" in result.note
    assert result.labels.tolist() == [0, 2]


def test_expansion_mends_a_forbidden_start():
    model = small_stereo(np.random.default_rng(0), power=1).conditioned({0: 3, 1: 1, 5: 2})
    assert run("expansion", model).labels[[0, 1, 5]].tolist() == [3, 1, 2]


def test_against_other_programs(reference):
    folder = reference / "minimization"
    expected = json.loads((folder / "reference.json").read_text())["models"]["binary_submodular"]
    result = run("graph_cut", mrf.read_uai(folder / expected["file"]))
    assert [result.bound, result.energy] == pytest.approx([expected["min_energy"]] * 2, abs=1e-6)
    assert 369218 <= run("expansion", middlebury(reference / "stereo", "tsukuba")).energy <= 1.01 * 369218
