"""What the message-passing views say in their captions."""

import re

import numpy as np
import pytest

from ttmrf_core import amp
from ttmrf_core.amp.spectrum import limit_spectrum
from ttmrf_core.streams import last
from ttmrf_core.views import hard_matrices, many_runs, pacing
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.recovery import db


def frame(name, **settings):
    view = VIEWS[f"state_evolution/{name}"]
    return last(view.frames(view.settings(**settings)))


def numbers(text):
    return [float(number.replace("−", "-")) for number in re.findall(r"−?\d+(?:\.\d+)?", text.replace(",", ""))]


def verdict(**settings):
    """The reading on a bad matrix, without waiting for the sweep over κ."""
    frames = hard_matrices.frames(hard_matrices.HardMatrices(**settings))
    return next(shown.reading for shown in frames if not shown.reading.startswith("Running"))


def test_the_noise_is_the_predicted_gaussian_only_with_the_onsager_term():
    for iteration in (1, 2, 5, 20):
        _, width, kurtosis, *_ = numbers(frame("onsager", iteration=iteration).reading)
        assert (width, kurtosis) == pytest.approx((1, 0), abs=0.2)
    assert (
        numbers(frame("onsager", onsager=0.0, iteration=1).reading)[:3]
        == numbers(frame("onsager", iteration=1).reading)[:3]
    )
    off = frame("onsager", onsager=0.0, iteration=2).reading
    assert numbers(frame("onsager", onsager=0.0, iteration=4).reading)[1] > 2
    assert numbers(off)[2] > 0.5
    assert "worse than guessing zero" in off


def test_the_band_narrows_as_n_grows():
    small, large = (numbers(frame("runs", n=n).reading)[-1] for n in (2**10, 2**14))
    assert large < small / 2


def test_a_million_unknowns_stream_in():
    view = VIEWS["state_evolution/runs"]
    frames = view.frames(view.settings(n=2**20))
    assert not next(frames).charts[0].blank  # the prediction, before any instance is drawn
    shares = [next(frames).progress.share for _ in range(3)]
    assert shares == sorted(shares)
    assert 0 < shares[-1] < 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"delta": 0.21}, "Easy"),
        ({"delta": 0.2}, "Hard"),
        ({"delta": 0.17}, "Impossible"),
        ({"rho": 0.7}, "no cliff"),
        ({"denoiser": "soft"}, "below the Donoho-Tanner line"),
    ],
)
def test_the_cliff_names_its_phase(settings, words):
    shown = frame("cliff", **settings)
    assert words in shown.reading
    assert shown.charts[0].click == ("rho", "delta")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kappa": 3.0}, "All six end"),
        ({"kappa": 5.0}, "AMP fails; OAMP/VAMP, CAMP, Memory AMP, WS-CG-VAMP and RI-AMP end"),
        ({"kappa": 14.0}, "AMP fails; OAMP/VAMP, CAMP, Memory AMP"),
        ({"kappa": 18.0}, "AMP and CAMP fail; OAMP/VAMP, Memory AMP, WS-CG-VAMP and RI-AMP end"),
        ({"kappa": 300.0}, "AMP, CAMP and RI-AMP fail; OAMP/VAMP ends"),
        ({"kappa": 1000.0}, "AMP, CAMP and RI-AMP fail; OAMP/VAMP ends"),
        ({"matrix": "gaussian", "mean": 4.0}, "AMP, CAMP"),
    ],
)
def test_who_survives_a_bad_matrix(settings, words):
    assert verdict(**settings).startswith(words)


def test_with_a_gaussian_prior_oamp_reaches_the_linear_mmse_at_once():
    spectrum = limit_spectrum(0.5, 10)
    expected = 1 - 0.5 * spectrum.weights @ (spectrum.eigenvalues / (spectrum.eigenvalues + 1e-3))
    assert amp.state_evolution("oamp", rho=1, kappa=10).mse[0] == pytest.approx(expected)


def test_damping_rescues_memory_amp_and_the_taps_grow_with_kappa():
    undamped, damped = (frame("memory", kappa=20.0, damping=length) for length in (1, 3))
    assert numbers(undamped.reading)[-2] > -10
    assert numbers(damped.reading)[-2] == pytest.approx(numbers(damped.reading)[-1], abs=0.2)
    taps = [np.abs(shown.charts[0].traces[-1]["y"]) for shown in (frame("memory", kappa=3.0), damped)]
    assert (taps[1] > taps[0]).all()


def test_the_predicted_covariance_is_that_of_a_run():
    problem = amp.draw_problem(2**16, kappa=10)
    errors = np.array([run.denoiser_input - problem.x for run in amp.iterate("memory_amp", problem, 5)])
    predicted = amp.state_evolution("memory_amp", kappa=10, iterations=5).covariance
    np.testing.assert_allclose(db(errors @ errors.T / 2**16), db(predicted), atol=0.4)


@pytest.mark.parametrize(
    ("kappa", "damping", "winner"),
    [(10.0, 1, "Memory"), (100.0, 1, "Memory"), (300.0, 1, "WS-CG-VAMP with i = [2-5]"), (100.0, 3, "WS-CG-VAMP")],
)
def test_who_wins_the_race(kappa, damping, winner):
    shown = frame("race", kappa=kappa, damping=damping, n=256)
    assert re.match(f"{winner}.* wins", shown.reading)
    if kappa == 10:
        memory, one_step = (trace["x"][-1] for trace in shown.charts[1].traces[:4:2])
        assert one_step > 1.5 * memory


def test_the_estimate_starts_at_zero_and_ends_on_the_truth():
    first, final = (frame("signal", iteration=t).charts[0].traces for t in (0, 30))
    assert not first[2]["y"].any()
    np.testing.assert_allclose(final[2]["y"][final[1]["x"].astype(int) - 1], final[1]["y"], atol=0.15)


def test_only_two_large_runs_go_on_at_once():
    first, second, third = (many_runs.frames(many_runs.ManyRuns(n=2**18, delta=0.3 + i / 10)) for i in range(3))
    assert next(first).charts
    assert next(second).charts
    assert next(third).progress.task == "Waiting for a turn"
    first.close()
    assert next(third).charts


@pytest.mark.parametrize("rho", [0.05, 0.1, 0.2])
def test_the_tunnels_gain_dips_below_zero_just_where_the_threshold_is(rho):
    view, threshold = VIEWS["state_evolution/cliff"], amp.phase_thresholds(rho, 30).amp
    for delta, crossings in ((threshold + 0.003, 1), (threshold - 0.003, 3)):
        gain = last(view.frames(view.settings(rho=rho, delta=delta))).charts[1].traces[1]["y"]
        assert np.count_nonzero(np.diff(np.sign(gain))) == crossings


def test_with_a_mean_smaller_runs_come_first_and_say_so(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE_SECONDS", 0)
    settings, seen = hard_matrices.HardMatrices(mean=2.0, iterations=10), {}
    for shown in hard_matrices.frames(settings):
        seen[shown.charts[0].title] = shown.charts[0].traces[1]["y"]
        if shown.reading != "Running all six.":
            break
    assert [numbers(title) for title in seen] == [[512], [1024]]
    for n, dots in zip((512, 1024), seen.values(), strict=True):
        run = amp.simulate("amp", n, kappa=settings.kappa, mean=2.0, iterations=10)
        assert dots == pytest.approx(np.minimum(db(run.mse), 15))
