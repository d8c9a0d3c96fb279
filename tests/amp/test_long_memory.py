import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import polynomial
from scipy import special

from benchmarks.message_passing import median_gap, random_faults
from tests import oracles
from tests.amp.cases import any_setting
from ttmrf_core import amp
from ttmrf_core.amp import convolutional, kernels
from ttmrf_core.amp.matrices import FastMatrix
from ttmrf_core.amp.spectrum import finite_eigenvalues, limit_spectrum
from ttmrf_core.amp.worlds import Data
from ttmrf_core.streams import last

FORMS = {
    "camp": ("camp", {}),
    "mamp": ("memory_amp", {}),
    "ws_cg_1": ("ws_cg_vamp", {}),
    "ws_cg_3": ("ws_cg_vamp", {"inner_steps": 3}),
    "ri_a": ("ri_amp", {}),
    "ri_b": ("ri_amp", {"blended": True}),
}
VARIANTS = [*FORMS.values(), ("camp", {"theta": -0.7}), ("ws_cg_vamp", {"damping": 3})]


def db(mse):
    return 10 * np.log10(mse)


@pytest.fixture
def answers(reference):
    return json.loads((reference / "amp/reference.json").read_text())


def test_predictions_match_the_reference(answers):
    for case in answers["long_memory"]:
        setting = {name: case[name] for name in ("delta", "rho", "snr_db", "kappa")}
        for form, (algorithm, options) in FORMS.items():
            mse = amp.state_evolution(algorithm, iterations=20, **setting, **options).mse
            np.testing.assert_allclose(db(mse), db(case[form]), atol=0.01, err_msg=form)


def test_memory_amp_matches_its_authors_on_a_stored_instance(answers):
    case = answers["instance"]
    values = np.sqrt(finite_eigenvalues(case["M"], case["N"], case["kappa"]))
    matrix = FastMatrix(np.array(case["signs"], float), np.array(case["rows"]), values)
    prior, noise = amp.BernoulliGaussian(case["rho"]), 10 ** (-case["snr_db"] / 10)
    problem = amp.Problem(matrix, np.array(case["x"]), np.array(case["y"]), prior, noise)
    np.testing.assert_allclose(db(last(amp.iterate("memory_amp", problem, 12)).mse), db(case["mamp"]["mse"]), atol=0.01)


def test_thresholds_match_the_reference(answers):
    for case in answers["donoho_tanner"]:
        assert amp.donoho_tanner(case["eps"]) == pytest.approx((case["delta"], case["alpha"]), abs=1e-6)
    for case in answers["bg_amp_threshold"]:
        assert amp.phase_thresholds(case["rho"]).amp == pytest.approx(case["delta_precise"], abs=1e-6)
        assert amp.phase_thresholds(case["rho"]).amp == pytest.approx(case["delta_published"], abs=1e-3)


@pytest.mark.parametrize(("algorithm", "options"), VARIANTS)
def test_the_median_run_follows_its_prediction_to_oamps_fixed_point(algorithm, options):
    assert median_gap(algorithm, 10, **options) < 0.5
    end = amp.state_evolution(algorithm, kappa=10, iterations=70, **options).mse[69]
    assert db(end) == pytest.approx(db(amp.state_evolution("oamp", kappa=10, iterations=99).mse[-1]), abs=1e-3)


@pytest.mark.parametrize("algorithm", ["camp", "memory_amp", "ws_cg_vamp", "ri_amp"])
@pytest.mark.parametrize("setting", [{"kappa": 30}, {"kappa": 12, "delta": 0.9, "rho": 0.5, "snr_db": 60}])
def test_a_short_prediction_on_fewer_nodes_is_the_start_of_a_long_one(algorithm, setting):
    short, long = (amp.state_evolution(algorithm, iterations=count, **setting).mse for count in (40, 41))
    np.testing.assert_allclose(db(short), db(long[:40]), atol=1e-3)


@pytest.mark.parametrize("algorithm", ["camp", "ri_amp"])
def test_on_independent_entries_it_is_amp(algorithm):
    np.testing.assert_allclose(db(amp.state_evolution(algorithm).mse), db(amp.state_evolution("amp").mse), atol=1e-6)
    ours, plain = (amp.simulate(name, n=2**15).mse for name in (algorithm, "amp"))
    assert db(ours[-1]) == pytest.approx(db(plain[-1]), abs=0.1)


def test_given_amps_variances_camp_repeats_its_run_on_a_gaussian_matrix():
    problem = amp.draw_problem(512, dense=True)
    variances = []

    class Recording(amp.BernoulliGaussian):
        def denoise(self, r, variance):
            variances.append(variance)
            return super().denoise(r, variance)

    class Replaying(Data):
        def denoise(self, r, variance=0.0):
            return super().denoise(r, variances.pop(0))

    plain = last(amp.iterate("amp", replace(problem, prior=Recording(0.1)), 15))
    np.testing.assert_allclose(last(convolutional.camp(Replaying(problem, 15), 0.0))[0], plain.estimate, atol=1e-9)


@pytest.mark.parametrize(("rho", "v1", "v2", "c"), [(0.1, 0.3, 1.0, 0.2), (0.4, 0.05, 0.04, -0.01), (1.0, 1, 2, 0.5)])
def test_error_products_match_a_plain_double_integral(rho, v1, v2, c):
    prior, z, expected = amp.BernoulliGaussian(rho), np.linspace(-8, 8, 1201), 0.0
    weights = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    for share, power in ((1 - rho, 0.0), (rho, 1 / rho)):
        covariance = np.array([[v1, c], [c, v2]]) + power
        r = np.linalg.cholesky(covariance) @ np.array(np.meshgrid(z, z)).reshape(2, -1)
        gain = np.linalg.solve(covariance, [power, power])
        errors = [prior.denoise(look, v)[0] - gain @ r for look, v in zip(r, (v1, v2), strict=True)]
        expected += share * (np.outer(weights, weights).ravel() @ (errors[0] * errors[1]) + power * (1 - gain.sum()))
    mse = np.array([prior.mmse(v1), prior.mmse(v2)])
    assert kernels.error_products(rho, np.array([[v1, c], [c, v2]], float), mse, 1)[0] == pytest.approx(expected, 1e-6)


def test_the_fitted_variance_and_the_best_average_are_what_they_claim():
    random = np.random.default_rng(0)
    r = amp.BernoulliGaussian(0.1).draw(50_001, random, True) + 0.1 * random.standard_normal(50_001)
    assert kernels.fitted_variance(r, 0.1, 0.02) == pytest.approx(0.01, rel=0.03)
    covariance = np.cov(random.standard_normal((5, 9)))
    best = np.linalg.solve(covariance, np.ones(5))
    np.testing.assert_allclose(kernels.best_average(covariance, 5, 0.0), best / best.sum())


def test_taps_and_cumulants_match_their_generating_functions():
    spectrum, k = limit_spectrum(0.5, 10), np.arange(12)
    steps = special.bernoulli(11) * (4 * math.log(10)) ** k / special.factorial(k)
    steps[1] -= 4 * math.log(10) / 99
    np.testing.assert_allclose(convolutional.camp_taps(spectrum, np.ones(1), 12), np.cumsum(steps), rtol=1e-7)
    # The moment series M satisfies M(z) = Σ κ_j [z(δM + 1)(M + 1)]^j.
    moments = polynomial.Polynomial([0, *(spectrum.weights @ spectrum.eigenvalues**j for j in range(1, 8))])
    argument = polynomial.Polynomial([0, 1]) * (0.5 * moments + 1) * (moments + 1)
    series = sum(value * argument**j for j, value in enumerate(convolutional.free_cumulants(spectrum, 7), 1))
    np.testing.assert_allclose(series.coef[:8], moments.coef, rtol=1e-9)


def test_products_are_counted_alike_in_a_run_and_its_prediction():
    costs = {"amp": 2, "oamp": 2, "camp": 2, "memory_amp": 3, "ws_cg_vamp": 9, "ri_amp": 2}
    for name, cost in costs.items():
        settings = {"iterations": 3, "kappa": 3, "inner_steps": 4 if name == "ws_cg_vamp" else 1}
        for result in (amp.simulate(name, n=256, **settings), amp.state_evolution(name, **settings)):
            assert result.products.tolist() == [cost, 2 * cost, 3 * cost]


def test_a_prediction_that_loses_precision_ends_with_the_reason():
    prediction = amp.state_evolution("ri_amp", kappa=1000, iterations=60)
    assert prediction.reason == f"lost to rounding errors after iteration {len(prediction.mse)}"
    assert prediction.mse.min() > amp.fixed_point(kappa=1000)


def test_dense_matrices_have_their_spectrum_and_their_mean():
    entries = amp.draw_problem(200, kappa=7, dense=True).matrix.entries
    assert (np.linalg.cond(entries), (entries**2).sum()) == pytest.approx((7, 200))
    shifted = amp.draw_problem(400, mean=20).matrix.entries
    assert np.linalg.norm(shifted.sum(axis=1)) / 20 == pytest.approx(20, rel=0.02)
    assert amp.simulate("amp", n=1024, mean=5).reason
    assert db(amp.simulate("oamp", n=1024, mean=5).mse[-1]) < -35


def test_soft_thresholding_follows_its_prediction_and_the_donoho_tanner_line():
    assert median_gap("amp", None, denoiser="soft") < 0.5
    line = amp.donoho_tanner(0.1).delta
    ends = [
        amp.state_evolution("amp", delta=line * f, snr_db=120, iterations=3000, denoiser="soft") for f in (0.98, 1.02)
    ]
    assert ends[0].mse[-1] > 1e-4 > 1e-9 > ends[1].mse[-1]


def test_the_thresholds_bound_the_hard_phase():
    optimal, threshold = amp.phase_thresholds(0.1, 30)
    below, above = (
        amp.state_evolution("amp", delta=threshold + step, iterations=5000).mse[-1] for step in (-1e-3, 1e-3)
    )
    assert below > 100 * above
    assert 0.1 < amp.phase_thresholds(0.1, 120).optimal < amp.phase_thresholds(0.1, 60).optimal < optimal < threshold
    assert amp.phase_thresholds(0.5, 5) is None


def test_no_prediction_beats_oamps_fixed_point():
    assert random_faults(25) == []


@given(oracles.seeds, st.sampled_from(VARIANTS), st.sampled_from([2, 3, 97, 512]), any_setting)
def test_no_setting_gives_nan(seed, variant, n, setting):
    algorithm, options = variant
    for result in (
        amp.state_evolution(algorithm, **setting, **options),
        amp.simulate(algorithm, n, seed, **setting, **options),
    ):
        assert np.isfinite(result.mse).all()
        assert len(result.mse) == 30 or result.reason


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"inner_steps": 2}, "inner_steps does not apply"),
        ({"dampnig": 2}, "an option must be one of"),
        ({"damping": 0}, "damping must be from 1"),
        ({"iterations": 301}, "iterations must be from 1 to 300"),
        ({"n": 2**18, "iterations": 300}, "keeps every iterate"),
        ({"n": 2**13, "mean": 1}, "dense matrix"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        amp.simulate("memory_amp", **arguments)
