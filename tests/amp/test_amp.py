import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from tests import oracles
from tests.amp.cases import any_setting
from ttmrf_core import amp
from ttmrf_core.amp.matrices import FastMatrix
from ttmrf_core.amp.spectrum import finite_eigenvalues, limit_spectrum
from ttmrf_core.streams import last


def db(mse):
    return 10 * np.log10(mse)


@pytest.fixture
def answers(reference):
    return json.loads((reference / "amp/reference.json").read_text())


@pytest.mark.parametrize(("rho", "v"), [(0.1, 1.0), (0.1, 1e-3), (0.02, 0.3), (0.7, 20.0), (1.0, 0.5)])
def test_the_denoiser_and_its_error_follow_from_bayes_rule(rho, v):
    def density_and_mean(r):
        slab, spike = rho * stats.norm.pdf(r, 0, math.sqrt(v + 1 / rho)), (1 - rho) * stats.norm.pdf(r, 0, math.sqrt(v))
        return slab + spike, slab / (slab + spike) * r / (1 + rho * v)

    prior, r = amp.BernoulliGaussian(rho), np.linspace(-4, 6, 41) * math.sqrt(v)
    estimate, slope = prior.denoise(r, v)
    np.testing.assert_allclose(estimate, density_and_mean(r)[1], atol=1e-12)
    assert slope == pytest.approx(np.mean(density_and_mean(r + 1e-7)[1] - density_and_mean(r - 1e-7)[1]) / 2e-7, 1e-6)
    r = np.linspace(0, 12 * math.sqrt(v + 1 / rho), 200_001)
    density, mean = density_and_mean(r)
    assert prior.mmse(v) == pytest.approx(1 - 2 * integrate.simpson(density * mean**2, x=r), rel=1e-7)


def test_state_evolution_matches_tree_amp(answers):
    for case in answers["state_evolution"]:
        setting = {name: case[name] for name in ("delta", "rho", "snr_db")}
        for name, kappa in (("amp", case["kappa"]), ("oamp", case["kappa"]), ("oamp_iid", None)):
            mse = amp.state_evolution(name.removesuffix("_iid"), kappa=kappa, iterations=500, **setting).mse
            np.testing.assert_allclose(mse[:30], case[name]["mse"], rtol=1e-4)
            assert mse[-1] == pytest.approx(case[name]["fixed_point"], rel=1e-4)
    for case in answers["mmse"]:
        assert amp.BernoulliGaussian(case["rho"]).mmse(case["v"]) == pytest.approx(case["mmse"], rel=1e-6)


def test_oamp_matches_vampyre_on_a_stored_instance(answers):
    case = answers["instance"]
    values = np.sqrt(finite_eigenvalues(case["M"], case["N"], case["kappa"]))
    matrix = FastMatrix(np.array(case["signs"], float), np.array(case["rows"]), values)
    prior, noise = amp.BernoulliGaussian(case["rho"]), 10 ** (-case["snr_db"] / 10)
    run = last(amp.iterate("oamp", amp.Problem(matrix, np.array(case["x"]), np.array(case["y"]), prior, noise), 12))
    np.testing.assert_allclose(db(run.mse), db(case["oamp"]["mse"]), atol=1e-6)


@pytest.mark.parametrize(("algorithm", "kappa"), [("amp", None), ("oamp", None), ("oamp", 10)])
def test_the_median_run_follows_its_prediction(algorithm, kappa):
    runs = [amp.simulate(algorithm, n=2**14, seed=seed, kappa=kappa).mse for seed in range(15)]
    assert np.abs(db(np.median(runs, axis=0)) - db(amp.state_evolution(algorithm, kappa=kappa).mse)).max() < 0.5


def test_the_fast_matrix_stands_in_for_a_gaussian_one():
    n, m = 1200, 480
    dense = np.random.default_rng(0).normal(size=(m, n)) / math.sqrt(m)
    np.testing.assert_allclose(finite_eigenvalues(m, n, None), np.linalg.eigvalsh(dense @ dense.T)[::-1], rtol=0.04)
    matrix = amp.draw_problem(50, delta=0.4, kappa=7).matrix
    forward = np.array([matrix.times(column) for column in np.eye(50)]).T
    np.testing.assert_allclose([matrix.transposed_times(row) for row in np.eye(20)], forward, atol=1e-14)
    assert (np.linalg.cond(forward), (forward**2).sum()) == pytest.approx((7, 50))


@pytest.mark.parametrize("delta", [0.05, 0.5, 0.99, 1.0])
@pytest.mark.parametrize("ridge", [1.0, 1e-3, 1e-7])
def test_the_quadrature_matches_the_stieltjes_transform(delta, ridge):
    spectrum, z = limit_spectrum(delta, None), delta * ridge
    expected = 2 * delta / (1 - delta + z + math.sqrt((1 - delta + z) ** 2 + 4 * delta * z))
    assert spectrum.weights @ (1 / (spectrum.eigenvalues + ridge)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("algorithm", ["amp", "oamp"])
def test_the_staircase_lies_on_the_map(algorithm):
    now, later = amp.scalar_map(algorithm, delta=0.3)
    mse = np.concatenate([[1], amp.state_evolution(algorithm, delta=0.3).mse])
    np.testing.assert_allclose(np.interp(db(mse[:-1]), db(now), db(later)), db(mse[1:]), atol=0.03)


def test_typical_instances_have_exact_sparsity_and_power():
    problem = amp.draw_problem(1000, rho=0.13, snr_db=20)
    noise = problem.y - problem.matrix.times(problem.x)
    assert (np.count_nonzero(problem.x), problem.x @ problem.x, noise @ noise) == pytest.approx((130, 1000, 5))
    plain = amp.draw_problem(100_000, rho=0.13, typical=False).x
    assert (np.mean(plain != 0), np.mean(plain**2)) == pytest.approx((0.13, 1), rel=0.05)


@given(oracles.seeds, st.sampled_from(["amp", "oamp"]), st.sampled_from([2, 3, 97, 512]), any_setting)
def test_no_setting_gives_nan(seed, algorithm, n, setting):
    prediction = amp.state_evolution(algorithm, **setting).mse
    assert ((prediction > 0) & (prediction <= 1 + 1e-9)).all()
    run = amp.simulate(algorithm, n=n, seed=seed, **setting)
    assert np.isfinite(run.mse).all()
    assert len(run.mse) == 30 or "diverged" in run.reason


def test_a_failed_run_says_why():
    assert amp.simulate("amp").reason is None
    assert amp.simulate("amp", kappa=30).reason == "ends worse than guessing zero"
    run = amp.simulate("oamp", n=64, seed=34, delta=0.4, rho=1e-4, kappa=1e6)
    assert run.reason == f"diverged at iteration {len(run.mse)}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"algorithm": "gamp"}, "algorithm must be one of"),
        ({"delta": 1.5}, "delta must be from 0.001 to 1"),
        ({"rho": 0}, "rho"),
        ({"kappa": 0.5}, "kappa"),
        ({"n": 2**40}, "n must be from 2"),
        ({"iterations": 0}, "iterations"),
        ({"algorithm": "oamp", "onsager": 0}, "does not apply"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        amp.simulate(**{"algorithm": "amp", **arguments})
