import copy
import math
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import oracles
from ttmrf_core import mrf, tt
from ttmrf_core.tt import TensorTrain, TTMatrix

shapes = st.lists(st.integers(1, 4), min_size=1, max_size=5)


def random_train(random, shape):
    ranks = [1, *random.integers(1, 5, len(shape) - 1), 1]
    cores = tuple(random.normal(size=(ranks[i], size, ranks[i + 1])) for i, size in enumerate(shape))
    return TensorTrain(cores, random.normal())


def dense(train):
    entries = [
        reduce(np.matmul, [core[:, i] for core, i in zip(train.cores, x, strict=True)]) for x in np.ndindex(train.shape)
    ]
    return math.exp(train.log_scale) * np.reshape(entries, train.shape)


@given(oracles.seeds, shapes, st.sampled_from([0, -2.5, np.float64(3)]))
def test_every_operation_of_table_1(seed, shape, number):
    random = np.random.default_rng(seed)
    a, b = random_train(random, shape), random_train(random, shape)
    x, y = dense(a), dense(b)
    for train, expected, ranks in (
        (number * a, number * x, a.ranks),
        (number + a, number + x, a.ranks + 1),
        (a + b, x + y, a.ranks + b.ranks),
        (a - b, x - y, a.ranks + b.ranks),
        (a * b, x * y, a.ranks * b.ranks),
    ):
        np.testing.assert_allclose(train.full(), expected, atol=1e-9)
        assert np.array_equal(train.ranks, ranks)
        assert (train.sum(), train.norm()) == pytest.approx((expected.sum(), np.linalg.norm(expected)), abs=1e-8)
        for labels in ([0] * len(shape), random.integers(shape), random.integers(shape).astype(np.uint8)):
            assert train.entry(labels) == pytest.approx(expected[tuple(labels)], abs=1e-9)


@given(oracles.seeds, shapes, st.sampled_from([0.5, 0.1, 1e-12]))
def test_tt_svd_and_rounding_stay_within_the_tolerance(seed, shape, tolerance):
    train = random_train(np.random.default_rng(seed), shape)
    table = dense(train)
    rounded, error, _ = (train + train).rounding(tolerance)
    assert np.linalg.norm(dense(rounded) / 2 - table) / np.linalg.norm(table) == pytest.approx(error, abs=1e-12)
    assert error <= tolerance
    direct = TensorTrain.from_dense(table, tolerance)
    assert np.linalg.norm(dense(direct) - table) <= tolerance * np.linalg.norm(table)
    assert np.array_equal(direct.ranks, rounded.ranks)
    if tolerance < 1e-9:
        unfoldings = [table.reshape(math.prod(shape[:cut]), -1) for cut in range(1, len(shape))]
        assert rounded.ranks.tolist() == [np.linalg.matrix_rank(matrix, rtol=1e-11) for matrix in unfoldings]
    assert (train.round(0, max_rank=2).ranks <= 2).all()


@given(oracles.seeds, st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=4))
def test_a_tt_matrix_is_a_sum_of_kronecker_products(seed, sizes):
    random = np.random.default_rng(seed)
    first, second = ([random.normal(size=size) for size in sizes] for _ in range(2))
    matrix, expected = TTMatrix.kron(first) + TTMatrix.kron(second), reduce(np.kron, first) + reduce(np.kron, second)
    vector = random_train(random, matrix.column_shape)
    np.testing.assert_allclose(matrix.full(), expected, atol=1e-12)
    np.testing.assert_allclose(dense(matrix @ vector).ravel(), expected @ dense(vector).ravel(), atol=1e-9)


@given(oracles.seeds, st.integers(1, 5))
def test_the_papers_constructions_hold_the_models_tensors(seed, variables):
    model = oracles.random_model(np.random.default_rng(seed), variables, order=2 + (variables < 4))
    table, counted = oracles.energy_table(model), tt.constructed_ranks(model)
    energy, probability = tt.summed_potentials(model), tt.probability_tensor(model)
    np.testing.assert_allclose(energy.full(), table, atol=1e-11)
    np.testing.assert_allclose(probability.full(), np.exp(-table), rtol=1e-9)
    assert np.array_equal(energy.ranks, counted.energy)
    assert np.array_equal(probability.ranks, counted.probability)
    assert (counted.energy <= counted.theorem_1).all()


def test_large_cores_round_as_small_ones_do():
    table = np.random.default_rng(0).normal(size=(70, 2, 70))
    train = TensorTrain.from_dense(table)
    rounded = (train + train).round(1e-12)
    assert rounded.ranks.tolist() == [70, 70]
    np.testing.assert_allclose(rounded.full(), 2 * table, atol=1e-11)


def test_a_product_of_many_like_cores_keeps_their_order():
    random, bonds = np.random.default_rng(0), [1, *[9] * 19, 1]
    a, b = (TensorTrain(tuple(random.random((bonds[i], 2, bonds[i + 1])) for i in range(20))) for _ in range(2))
    product = a * b
    for labels in random.integers(2, size=(5, 20)):
        assert product.entry(labels) == pytest.approx(a.entry(labels) * b.entry(labels), rel=1e-12)


def test_an_entry_survives_partial_products_beyond_a_float():
    train = TensorTrain(tuple(np.array([[[size], [-1]]]) for size in (1e-200, 1e-200, 1e250, 3e150)))
    assert train.entry([0, 0, 0, 0]) == pytest.approx(3)
    assert train.entry([0, 1, 0, 1]) == pytest.approx(1e50)


def test_an_entry_follows_an_edit_of_the_cores():
    train = TensorTrain.constant([2, 3], 1)
    assert train.entry([1, 2]) == 1
    for edited in (copy.deepcopy(train), train):
        edited.cores[1][0, 2, 0] = 5
        assert edited.entry([1, 2]) == pytest.approx(5) == edited.full()[1, 2]


def test_a_cold_probability_tensor_does_not_overflow():
    model = mrf.ising_grid(3, temperature=0.005)
    train = tt.probability_tensor(model, tolerance=1e-12)
    assert train.log_sum() == pytest.approx((1, float(oracles.log_z(model))))
    with pytest.raises(ValueError, match="use log_sum"):
        train.sum()


def test_bad_input_names_its_cause():
    ones = TensorTrain.constant([2, 2], 1)
    for call, cause in (
        (lambda: ones + TensorTrain.constant([2, 3], 1), "one shape"),
        (lambda: TensorTrain((np.ones((1, 2, 2)),)), "outer bonds"),
        (lambda: ones.entry([0, 2]), "from 0 to 1, not 2"),
        (lambda: ones.entry([-1, 0]), "from 0 to 1, not -1"),
        (lambda: ones.entry([0, 0.5]), "whole number"),
        (lambda: ones.entry([[0, 1], [1, 0]]), "whole number"),
        (lambda: TensorTrain.from_dense([1, np.nan]), "finite"),
        (lambda: TTMatrix.kron([np.eye(3)] * 2) @ ones, r"shape \(3, 3\)"),
        (lambda: TensorTrain.constant([2] * 40, 1).full(), "limit"),
        (lambda: tt.probability_tensor(mrf.ising_grid(12)), "limit"),
        (lambda: tt.summed_potentials(mrf.ising_grid(30)), "limit"),
    ):
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize("least", [1e-3, 2e-6, 5e-7, 1e-9, 0])
@pytest.mark.parametrize("shape", [(32, 256), (256, 256)])
def test_a_large_unfolding_keeps_its_last_value_only_above_the_tolerance(shape, least):
    left, right = (np.linalg.qr(np.random.default_rng(size).normal(size=(size, shape[0])))[0] for size in shape)
    values = np.append(np.ones(shape[0] - 1), least * np.sqrt(shape[0] - 1))
    table = (left * values) @ right.T
    train = tt.TensorTrain.from_dense(table, 1e-6)
    assert train.ranks.tolist() == [shape[0] - (least < 1e-6)]
    assert np.linalg.norm(train.full() - table) <= 1e-6 * np.linalg.norm(table)


def test_a_core_without_entries_is_refused_and_one_of_nan_is_not_taken_for_zero():
    with pytest.raises(ValueError, match="some entries"):
        TensorTrain((np.ones((1, 0, 1)),))
    assert math.isnan(TensorTrain((np.ones((1, 2, 2)), np.full((2, 2, 1), np.nan))).norm())


def test_the_outer_cores_of_a_sum_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr("ttmrf_core.tt.cores.MAX_NUMBERS", 100)
    train = tt.TensorTrain((np.ones((1, 20, 1)), np.ones((1, 20, 1))))
    assert (train + train).stored_numbers == 80
    with pytest.raises(ValueError, match="this sum needs"):
        train + train + train
