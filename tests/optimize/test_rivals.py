import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oracles import energy_table, lp_optimum, random_grid, random_model, seeds
from ttmrf_core import mrf
from ttmrf_core.mrf.grid import weighted_grid
from ttmrf_core.optimize.graph_messages import GraphMessages
from ttmrf_core.optimize.pairwise import pairwise
from ttmrf_core.optimize.result import StopReason
from ttmrf_core.optimize.rivals import RIVALS
from ttmrf_core.optimize.wavefront import Wavefront
from ttmrf_core.streams import last

GENERAL = [name for name in RIVALS if name != "graph_cut"]


def run(method, model, budget=50):
    return last(RIVALS[method](model, budget))


def banded_grid(random, rows, columns, labels, scale=1.0, offset=0.0, forbidden=0.0):
    jumps = np.abs(np.subtract.outer(*[np.arange(labels)] * 2))
    table = np.minimum(jumps ** random.integers(1, 3), random.choice([1, 2, 2.5, 7, 100]))
    unary = np.where(random.random((rows, columns, labels)) < forbidden, np.inf, random.random((rows, columns, labels)))
    weights = (0.3 * scale * random.random(shape) for shape in ((rows, columns - 1), (rows - 1, columns)))
    return mrf.grid_model(scale * unary + offset, table - random.integers(2), *weights)


def rescaled(model, change):
    return mrf.Model.from_factors(model.label_counts, [(scope, change(table)) for scope, table in model.factors()])


def exact_minimum(model):
    """The minimum with no rounding, over the labellings that enumeration finds to be near it."""
    energies, factors = energy_table(model), list(model.factors())
    if energies.min() == np.inf:
        return np.inf
    near = np.array(np.unravel_index(np.argsort(energies, axis=None)[:20], energies.shape)).T
    return min(sum(Fraction(t[tuple(x[scope])]) for scope, t in factors) for x in near if energies[tuple(x)] < np.inf)


SMALL = {
    "graph": lambda r: random_model(r, r.integers(1, 9), 2),
    "zeros": lambda r: random_model(r, r.integers(1, 9), 2, forbidden=0.3),
    "grid": lambda r: random_grid(r, r.integers(1, 4), 3, r.integers(1, 4), forbidden=r.choice([0, 0.1, 0.4])),
    "glass": lambda r: mrf.ising_grid(3, 1, int(r.integers(1000)), spread=2),
    "banded": lambda r: banded_grid(r, 2, 3, r.integers(2, 7), forbidden=r.choice([0, 0.3])),
    "banded, any scale": lambda r: banded_grid(r, 3, 3, 3, 10.0 ** r.integers(-90, 90)),
    "banded, offset": lambda r: banded_grid(r, 3, 3, 3, offset=r.choice([-1, 1]) * 10.0 ** r.integers(6, 14)),
    "any scale": lambda r: random_model(r, 6, 2, 10.0 ** r.integers(-90, 90)),
    "offset": lambda r: rescaled(random_model(r, 6, 2), lambda t: t + 1e11),
    "huge penalties": lambda r: rescaled(random_model(r, 7, 2, forbidden=0.4), lambda t: np.minimum(t, 1e30)),
    "no factors": lambda r: mrf.Model.from_factors(r.integers(1, 4, 3), []),
}


@pytest.mark.parametrize("kind", SMALL)
@given(seeds)
def test_every_result_brackets_the_minimum(kind, seed):
    model = SMALL[kind](np.random.default_rng(seed))
    minimum = exact_minimum(model)
    for method in GENERAL:
        *partial, result = RIVALS[method](model, 20)
        assert result.stop is not None
        assert all(earlier.stop is None for earlier in partial)
        assert result.energy == model.energy(result.labels) == result.primal[-1]
        assert result.bound == result.dual.max() <= minimum
        assert (result.primal[1:] <= result.primal[:-1]).all()
        assert len(result.dual) == len(result.primal) == len(result.step) == len(result.iteration) <= 20
        if result.stop is StopReason.INFEASIBLE:
            assert minimum == np.inf
        if result.stop is StopReason.OPTIMAL:
            assert result.energy == pytest.approx(float(minimum), rel=1e-6, abs=0)


@given(seeds)
def test_the_lp_matches_one_built_entry_by_entry(seed):
    random = np.random.default_rng(seed)
    model = mrf.ising_grid(4, 1, seed, spread=2) if seed % 2 else random_grid(random, 3, 4, 3)
    merged = {}
    for scope, table in model.sorted_factors():
        merged[scope] = merged.get(scope, 0) + table
    optimum = lp_optimum(mrf.Model.from_factors(model.label_counts, merged.items()))
    assert run("lp", model).bound == pytest.approx(optimum, abs=1e-7)
    assert run("trws", model).bound <= optimum + 1e-7


def test_rounding_is_no_worse_than_a_draw_from_the_relaxation():
    edges = [([a, (a + 1) % 5], np.eye(2)) for a in range(5)]
    result = run("lp", mrf.Model.from_factors([2] * 5, edges))
    assert (result.bound, result.energy) == (pytest.approx(0, abs=1e-9), 1)
    assert "splits 5 of 5" in result.note


@given(seeds, st.sampled_from([1e9, 1e30, 1e90]))
def test_a_huge_penalty_does_not_blur_the_lp(seed, penalty):
    hard = random_grid(np.random.default_rng(seed), 2, 3, 4, forbidden=0.3)
    expected = run("lp", hard).bound
    if expected < np.inf:
        assert run("lp", rescaled(hard, lambda t: np.minimum(t, penalty))).bound == pytest.approx(expected, abs=1e-6)


@given(seeds, st.booleans())
def test_the_wavefront_sends_the_messages_of_the_plain_order(seed, reweighted):
    random = np.random.default_rng(seed)
    model = banded_grid(random, *random.integers(2, 40, 2), random.integers(2, 7))
    front, plain = Wavefront.of(model, reweighted), GraphMessages(pairwise(model, "a test"), reweighted, chains=2)
    for _ in range(3):
        bounds = front.iterate(), plain.iterate()
        assert not reweighted or bounds[0] == pytest.approx(bounds[1], abs=1e-6 * model.variable_count)
    assert (front.labelling() == plain.labelling()).mean() > 0.99


def test_a_grid_too_fine_for_32_bits_gets_double_precision():
    unary = np.random.default_rng(0).random((3, 3, 2))
    model = mrf.grid_model(unary, 1 - np.eye(2), 1e9, 1e9)
    assert Wavefront.of(model, reweighted=True) is None
    assert run("trws", model, 300).bound == pytest.approx(unary.sum(axis=(0, 1)).min(), abs=1e-6)


@pytest.mark.parametrize("method", ["trws", "bp", "lp"])
@given(seeds)
def test_a_tree_is_solved(method, seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 4, 8)
    scopes = [[v] for v in range(8)] + [random.permutation([v, random.integers(v)]) for v in range(1, 8)]
    model = mrf.Model.from_factors(counts, [(scope, random.normal(size=counts[scope])) for scope in scopes])
    result = run(method, model, 1000)
    assert result.energy == pytest.approx(energy_table(model).min())
    assert result.stop is (StopReason.CONVERGED if method == "bp" else StopReason.OPTIMAL)


def test_an_impossible_model_is_a_result():
    differ = np.where(np.eye(2), np.inf, 0)
    clash = mrf.Model.from_factors([2, 2], [([0, 1], differ)]).conditioned({0: 0, 1: 0})
    assert {run(method, clash).stop for method in ("trws", "bp", "lp")} == {StopReason.INFEASIBLE}
    triangle = mrf.Model.from_factors([2] * 3, [(scope, differ) for scope in ([0, 1], [1, 2], [0, 2])])
    assert not any(run(method, triangle).feasible for method in GENERAL)


@pytest.mark.parametrize("method", RIVALS)
def test_what_does_not_suit_is_refused_with_the_reason(method):
    with pytest.raises(ValueError, match="higher order"):
        run(method, mrf.Model.from_factors([2] * 3, [([0, 1, 2], np.zeros((2, 2, 2)))]))
    with pytest.raises(ValueError, match="needs a Model"):
        run(method, "grid.uai")
    with pytest.raises(ValueError, match="energies below"):
        run(method, mrf.grid_model(np.full((2, 2, 2), 1e200), 1 - np.eye(2), 1, 1))


def test_the_lp_states_its_limit():
    with pytest.raises(ValueError, match="up to 500,000 table entries"):
        run("lp", mrf.grid_model(np.zeros((100, 100, 8)), np.eye(8), 1, 1))


def test_other_programs_minima(reference):
    folder = reference / "minimization"
    for expected in json.loads((folder / "reference.json").read_text())["models"].values():
        model = mrf.read_uai(folder / expected["file"])
        assert run("lp", model).bound == pytest.approx(expected["lp_optimum"], abs=1e-6)
        assert expected["lp_optimum"] - 0.05 * abs(expected["lp_optimum"]) < run("trws", model, 300).bound
        assert run("trws", model, 300).bound <= expected["lp_optimum"] + 1e-6


def middlebury(folder, scene):
    name, *part = scene.split("_", 1)
    left, right = (mrf.read_image(folder / f"{name}_{side}.png") for side in ("left", "right"))
    if not part:
        return mrf.stereo(left, right, name)
    halves = (image.reshape(144, 2, 192, 2, 3).sum(axis=(1, 3)) // 4 for image in (left, right))
    half = mrf.stereo(*halves, mrf.StereoEnergy(**vars(mrf.STEREO_ENERGIES[name]) | {"labels": 8}))
    if part == ["half"]:
        return half
    window = {"crop_48x64": np.s_[50:98, 70:134], "crop_32x32": np.s_[56:88, 84:116]}[part[0]]
    grid = weighted_grid(half, "a test")
    return mrf.grid_model(grid.unary[window], grid.table, grid.left[window][:, 1:], grid.above[window][1:])


@pytest.mark.parametrize("scene", ["tsukuba", "venus", "tsukuba_half", "tsukuba_crop_48x64", "tsukuba_crop_32x32"])
def test_the_bounds_are_kolmogorovs(reference, scene):
    expected = json.loads((reference / "stereo/reference.json").read_text())[scene]["trws_bound_after_iteration"]
    stored = {int(iteration): bound for iteration, bound in expected.items() if int(iteration) <= 100}
    result = run("trws", middlebury(reference / "stereo", scene), max(stored))
    assert {n: result.dual[n - 1] for n in stored} == pytest.approx(stored, rel=1e-6)
    assert result.bound == result.dual[-1]
