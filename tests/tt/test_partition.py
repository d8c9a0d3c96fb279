import itertools
import json
import math
import re
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.jobs.job import tangle
from tests import oracles
from tests.inference.cases import distance
from tests.oracles import KINDS
from ttmrf_core import inference, mrf, tt
from ttmrf_core.streams import outcome
from ttmrf_core.tt import interval
from ttmrf_core.tt.partition import model_gates, refinements
from ttmrf_core.tt.sweep import TooWideError, sweep

TOLERANCES = [0.5, 1e-2, 1e-4, 1e-7, 1e-10, 1e-13, 0]


def assert_encloses(result, log_z):
    assert result.product_lower <= result.lower <= log_z <= result.upper <= result.product_upper < math.inf
    assert result.lower <= result.log_z <= result.upper
    assert (result.reason is None) == (result.lower > -math.inf)


@settings(max_examples=150)
@given(
    oracles.seeds,
    st.integers(1, 6),
    st.integers(1, 6),
    st.sampled_from([0, 1e-3, 0.3, 2, 10, 1000]),
    st.sampled_from([1, 2, 128]),
)
def test_every_interval_holds_on_any_binary_grid(seed, rows, columns, scale, max_rank):
    model = oracles.random_grid(np.random.default_rng(seed), rows, columns, 2, scale)
    exact, gates = oracles.long_double_log_z(model), model_gates(model)
    for tolerance in TOLERANCES:
        for result in filter(None, refinements(gates, tolerance, max_rank)):
            assert_encloses(result, exact)


@pytest.mark.parametrize(
    ("temperature", "spread", "half_width"),
    [(0.1, None, 1e-8), (1, None, 1e-8), (2.3, None, 1e-8), (1000, None, 1e-8), (1, 1, 1e-8), (1, 3, 1e-4)],
)
def test_the_interval_is_tight_on_the_papers_grids(temperature, spread, half_width):
    widths = []
    for seed in range(5):
        model = mrf.ising_grid(10, temperature, seed, spread)
        exact = oracles.long_double_log_z(model)
        results = {tolerance: tt.partition_function(model, tolerance) for tolerance in TOLERANCES}
        for result in results.values():
            assert_encloses(result, exact)
        widths.append((results[1e-10].upper - results[1e-10].lower) / 2)
    assert np.median(widths) < half_width


@settings(max_examples=200)
@given(oracles.seeds, st.sampled_from(list(KINDS)))
def test_every_interval_holds_on_every_kind_of_model(seed, kind):
    random = np.random.default_rng(seed)
    model = KINDS[kind](random)
    exact, gates = oracles.long_double_log_z(model), model_gates(model)
    for tolerance in TOLERANCES:
        for result in filter(None, refinements(gates, tolerance, int(random.choice([1, 3, 128])))):
            assert_encloses(result, exact)


@settings(max_examples=100)
@given(oracles.seeds, st.integers(1, 8), st.sampled_from([0, 0.3]), st.booleans())
def test_the_estimate_matches_enumeration(seed, variables, forbidden, balance):
    model = oracles.random_model(np.random.default_rng(seed), variables, order=4, forbidden=forbidden)
    result = tt.partition_function(model, balance=balance)
    if (exact := float(oracles.log_z(model))) > -math.inf:
        assert result.log_z == pytest.approx(exact, abs=1e-8)
        assert result.half_width < 1e-6
    else:
        assert result.lower == -math.inf
        assert result.reason


def test_every_reference_model_is_enclosed(reference):
    folder = reference / "partition"
    for name, expected in json.loads((folder / "reference.json").read_text())["models"].items():
        model = mrf.read_uai(folder / name, folder / expected["evidence_file"] if "evidence_file" in expected else None)
        result = tt.partition_function(model, max_rank=32 if name == "pedigree1.uai" else 128)
        assert_encloses(result, expected["logZ"])
        if name not in ("pedigree1.uai", "Grids_12.uai"):
            assert abs(result.log_z - expected["logZ"]) < 1e-6
            assert result.upper - result.lower < 1e-3
            marginals = tt.marginals(model)
            assert distance(marginals, expected["marginals"]) < min(1e-6, marginals.error + 1e-14)


def dense_matrices(gates):
    """Each gate as a full matrix, with identities for the indices that it does not touch."""
    for i, (take, taken, size_in, _, put_size, size_out, first, end) in enumerate(gates.steps):
        small = np.zeros((put_size * size_out, taken * size_in))
        np.add.at(small, (gates.rows[first:end], gates.columns[first:end]), gates.values[first:end])
        left, right = (
            math.prod(stack[: len(stack) - (take == side)]) for side, stack in enumerate(gates.stacks_after(i))
        )
        yield np.kron(np.kron(np.eye(left), small), np.eye(right))


@cache
def gates_and_true_norms(labels):
    gates = model_gates(oracles.random_grid(np.random.default_rng(2), 6, 8 - labels, labels, 2)).transposed()
    vector, norms = np.ones(1), [0.0]
    for matrix in dense_matrices(gates):
        assert matrix.min() >= 0
        assert np.linalg.norm(matrix, 2) <= 1 + 1e-12
        vector = matrix @ vector
        norms.append(math.log(np.linalg.norm(vector)))
    return gates, norms


@pytest.mark.parametrize("tolerance", [0.3, 1e-2, 1e-8])
@pytest.mark.parametrize(("labels", "by_qr"), [(2, False), (2, True), (3, True), (3, False)])
def test_the_bounds_on_later_norms_hold_against_dense_matrices(tolerance, labels, by_qr):
    gates, norms = gates_and_true_norms(labels)
    backward = outcome(sweep(gates, tolerance, 8, by_qr=by_qr))
    restarts = {
        first: outcome(sweep(gates, tolerance, 8, restart=first, by_qr=by_qr)) for first in range(5, len(norms) - 2, 5)
    }
    plain = interval.later_norms(backward, np.logaddexp.accumulate(backward.log_residuals))
    tight = interval.later_norms(backward, interval.drift_with_restarts(backward, restarts))
    assert (np.array(norms[::-1]) <= tight + 1e-12).all()
    assert (tight <= plain + 1e-12).all()
    entrywise = interval.later_norms(backward, interval.entrywise_drift(gates, backward))
    assert (np.array(norms[::-1]) <= entrywise + 1e-12).all()


@pytest.mark.parametrize(("rows", "columns", "labels"), [(3000, 1, 3), (800, 4, 2)])
def test_a_long_narrow_model_is_certified_too(rows, columns, labels):
    model = oracles.random_grid(np.random.default_rng(0), rows, columns, labels)
    result = tt.partition_function(model)
    assert_encloses(result, (exact := inference.exact(model)).log_z)
    assert result.half_width < 1e-6
    assert distance(found := tt.marginals(model), exact.marginals) <= found.error < 1e-5


def test_a_long_model_that_is_no_grid_is_certified_too():
    model = tangle(1000)
    result = tt.partition_function(model)
    assert_encloses(result, inference.exact(model).log_z)
    assert result.half_width < 1e-5


@pytest.mark.parametrize(("tolerance", "half_width"), [(1e-3, math.inf), (1e-6, 0.01)])
def test_a_long_wide_grid_is_certified_at_a_loose_tolerance(tolerance, half_width):
    random = np.random.default_rng(100)
    model = mrf.grid_model(random.uniform(-0.4, 0.4, (40, 15, 1)) * [1, -1], [[-1, 1], [1, -1]], 0.43, 0.43)
    result = tt.partition_function(model, tolerance)
    assert_encloses(result, inference.exact(model).log_z)
    assert result.half_width <= half_width
    assert tt.partition_function(mrf.ising_grid(32, 2.3, seed=100), tolerance).half_width <= half_width


def test_cold_grids_need_balancing():
    errors = {False: [], True: []}
    for seed, balance in itertools.product(range(20), errors):
        model = mrf.ising_grid(10, temperature=0.1, seed=seed)
        result, exact = tt.partition_function(model, balance=balance), inference.exact(model).log_z
        assert_encloses(result, exact)
        errors[balance].append(abs(result.log_z - exact))
    assert max(errors[False]) > 10
    assert max(errors[True]) < 1e-9


@pytest.mark.parametrize("temperature", [0.1, 2])
def test_it_finds_a_good_order_and_balances_any_model(temperature):
    grid, shuffle = mrf.ising_grid(8, temperature, seed=1), np.random.default_rng(0).permutation(64)
    model = mrf.Model.from_factors([2] * 64, [(shuffle[scope], table) for scope, table in grid.factors()])
    result = tt.partition_function(model)
    assert model.grid_shape is None
    assert result.width <= 10
    assert_encloses(result, inference.exact(grid).log_z)
    assert result.half_width < 1e-7


@pytest.mark.parametrize("accuracy", [0.1, 1e-4, 1e-9])
def test_it_finds_a_tolerance_for_a_wanted_accuracy(accuracy):
    model = mrf.ising_grid(10, seed=3, spread=2)
    result = tt.certify(model, accuracy)
    assert abs(result.log_z - inference.exact(model).log_z) <= result.half_width <= accuracy
    assert tt.partition_function(model, result.tolerance).half_width == result.half_width
    assert tt.partition_function(model, min(1000 * result.tolerance, 1)).half_width > accuracy


def test_an_accuracy_out_of_reach_is_refused_with_the_best_one():
    with pytest.raises(ValueError, match="the narrowest interval is"):
        tt.certify(mrf.ising_grid(5), 1e-18)


def test_a_model_that_forbids_everything_says_so():
    result = tt.partition_function(mrf.ising_grid(3).conditioned({4: 0}).conditioned({4: 1}))
    assert (result.log_z, result.upper, result.reason) == (-math.inf, -math.inf, "Z is 0: every labelling is forbidden")


def complete_graph(variables, tail=0):
    """Every pair of `variables` is linked, and a chain of `tail` more hangs from the last."""
    random, count = np.random.default_rng(0), variables + tail
    pairs = [*itertools.combinations(range(variables), 2), *itertools.pairwise(range(variables - 1, count))]
    return mrf.Model.from_factors([2] * count, [(pair, random.normal(size=(2, 2))) for pair in pairs])


def test_a_model_too_wide_is_refused_with_its_width(monkeypatch):
    monkeypatch.setattr("ttmrf_core.tt.ordering._MOST_MOVES", 1000)  # All orders of a complete graph are alike.
    with pytest.raises(ValueError, match="too wide to finish: its front has width 79") as refusal:
        tt.partition_function(complete_graph(80))
    done, steps = map(int, re.findall(r"\d+", str(refusal.value).replace(",", ""))[-2:])
    assert done < steps / 10
    for limit in ("MAX_GATES", "MAX_ENTRIES"):
        with monkeypatch.context() as patch:
            patch.setattr(f"ttmrf_core.tt.general_gates.{limit}", 100)
            with pytest.raises(ValueError, match="width 29, and its sweep needs over"):
                tt.partition_function(complete_graph(30))


def test_a_costly_start_does_not_condemn_a_narrow_rest(monkeypatch):
    model = complete_graph(18, tail=1000)
    monkeypatch.setattr("ttmrf_core.tt.ordering._MOST_MOVES", 0)
    gates = model_gates(model)
    for order in (gates, gates.transposed()):
        monkeypatch.setattr("ttmrf_core.tt.sweep.MAX_WORK", 1e20)
        whole = outcome(sweep(order, 1e-10, 128, by_qr=True))
        monkeypatch.setattr("ttmrf_core.tt.sweep.MAX_WORK", whole.work)
        assert outcome(sweep(order, 1e-10, 128)).log_norms[-1] == pytest.approx(whole.log_norms[-1], abs=1e-6)


def test_shared_tables_too_large_to_copy_are_refused():
    with pytest.raises(ValueError, match=r"table entries; the limit is 2\^26"):
        tt.partition_function(mrf.grid_model(np.zeros((100, 100, 200)), np.eye(200), 1, 1))


def test_a_sweep_just_past_the_limit_finishes_by_qr(monkeypatch):
    by_svd = outcome(sweep(gates := model_gates(mrf.ising_grid(36, 2.3)), 1e-10, 128))
    monkeypatch.setattr("ttmrf_core.tt.sweep.MAX_WORK", by_svd.work / 1.5)
    turned = outcome(sweep(gates, 1e-10, 128))
    assert turned.log_norms[-1] == pytest.approx(by_svd.log_norms[-1], abs=1e-6)


def test_strong_frustration_is_a_result_with_a_reason():
    results = [tt.partition_function(mrf.ising_grid(10, seed=seed, spread=10), 1e-2) for seed in range(10)]
    assert all(result.lower == -math.inf and math.isfinite(result.upper) for result in results)
    assert {result.reason.split(":")[0] for result in results} == {"not certified", "no estimate"}


def test_the_estimate_alone_is_marked_as_not_certified():
    model = mrf.ising_grid(6, temperature=2)
    alone = tt.partition_function(model, interval=False)
    assert alone.log_z == tt.partition_function(model).log_z
    assert (alone.lower, alone.upper, alone.certified) == (-math.inf, math.inf, False)
    assert "not certified" in alone.reason


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="tolerance must be from 0 to 1"):
        tt.partition_function(mrf.ising_grid(3), tolerance=-1e-3)
    with pytest.raises(ValueError, match="65,536 variables"):
        tt.partition_function(mrf.ising_grid(300))
    with pytest.raises(ValueError, match="needs a Model"):
        tt.partition_function("grid.uai")


def test_an_estimate_is_kept_if_only_the_second_sweep_is_too_wide(monkeypatch):
    model = mrf.ising_grid(8, temperature=2)
    results = filter(None, refinements(model_gates(model), 1e-10))
    first = next(results)
    monkeypatch.setattr("ttmrf_core.tt.interval.sweep", Mock(side_effect=TooWideError))
    assert list(results) == []
    assert_encloses(first, inference.exact(model).log_z)
