"""What the pages say in words, checked against what they draw and against independent answers."""

import itertools

import numpy as np
import pytest

from tests import oracles
from ttmrf_core import amp, mrf, optimize, tt
from ttmrf_core.streams import last
from ttmrf_core.views import certified_interval, pacing, predicted_error, step_profile, stereo_runs, two_tensors
from ttmrf_core.views.numbers import plain


def show(module, **settings):
    return last(module.frames(module.VIEW.settings(**settings)))


def trace(frame, chart, name):
    found = next(candidate for candidate in frame.charts if candidate.name == chart)
    return next(candidate for candidate in found.traces if candidate["name"] == name and "fill" not in candidate)


def final_gaps(**settings):
    frame = show(step_profile, **settings)
    return {method: trace(frame, "race", style.name)["y"][-1] for method, style in step_profile.STEP_RULES.items()}


@pytest.mark.parametrize("side", [2, 3, 4, 5, 6])
def test_energy_ranks_add_and_probability_ranks_multiply(side):
    frame = show(two_tensors, side=side, temperature=2.0, tolerance=1e-12)
    assert trace(frame, "ranks", "energy")["y"].max() == side + 2
    assert trace(frame, "ranks", "probability")["y"].tolist() == trace(frame, "ranks", "unrounded")["y"].tolist()
    assert f"rank {side + 2} and the probability rank {2**side}" in frame.reading


def test_rounding_helps_least_between_hot_and_cold():
    hot, middle, cold = (
        trace(show(two_tensors, side=4, temperature=temperature), "ranks", "probability")["y"].max()
        for temperature in (100.0, 3.0, 0.1)
    )
    assert cold <= 2 < hot < 8 < middle


def test_the_spectrum_shown_is_that_of_the_dense_table():
    frame = show(two_tensors, side=4, cut=7, tolerance=0.01)
    table = np.exp(-oracles.energy_table(mrf.ising_grid(4, 2.0))).reshape(2**7, -1)
    values = np.linalg.svd(table, compute_uv=False) / np.linalg.norm(table)
    rank = min(r for r in range(1, 17) if np.linalg.norm(values[r:]) <= 0.01 / np.sqrt(15))
    kept = next(t["y"] for t in frame.charts[1].traces if t["name"] == "probability" and t["mode"] == "markers")
    np.testing.assert_allclose(kept, values[:rank])
    assert frame.formula.endswith(f"= {rank}")
    assert frame.charts[2].title == "The cut severs 5 edges"


@pytest.mark.parametrize("temperature", [0.1, 2.0, 100.0])
@pytest.mark.parametrize("couplings", ["equal", "random"])
def test_the_true_error_lies_under_both_bounds(temperature, couplings):
    frame = show(certified_interval, temperature=temperature, couplings=couplings)
    error, tight, product = (
        trace(frame, "errors", name) for name in ("true error", "two-sweep bound", "product of norms")
    )
    assert (error["y"] <= tight["y"]).all()
    assert (tight["y"] <= product["y"]).all()
    model = mrf.ising_grid(10, temperature, spread=1 if couplings == "random" else None)
    expected = abs(tt.partition_function(model, 1e-4).log_z - float(oracles.long_double_log_z(model)))
    assert error["y"][error["x"] == 1e-4] == pytest.approx(min(expected, 1e4), abs=1e-12)


def test_a_good_estimate_can_lack_a_certificate():
    frame = show(certified_interval, couplings="random", temperature=0.4, tolerance=1e-2)
    assert "no lower end" in frame.reading
    assert trace(frame, "errors", "true error")["y"][-2] < 0.5
    assert "we can prove" in show(certified_interval, couplings="random", temperature=0.4, tolerance=1e-10).reading
    assert "nothing certifies it" in show(certified_interval, couplings="random", temperature=0.1).reading


def test_gaps_are_measured_from_the_optimum_of_the_default_picture():
    reference = last(stereo_runs.reference(8))
    assert stereo_runs.stereo_model(8).energy(reference.labels) == reference.energy
    assert reference.energy - reference.bound < 1  # Energies are whole numbers, so none is lower.


def test_the_default_picture_is_a_real_stereo_match():
    from skimage.data import stereo_motorcycle  # noqa: PLC0415

    truth = stereo_motorcycle()[2][4::8, 4::8][:62, :92] / 8
    labels = last(stereo_runs.reference(8)).labels.reshape(62, 92)
    known = np.isfinite(truth)
    assert np.mean(np.abs(labels[known] - truth[known]) <= 1) > 0.75


def test_the_best_step_loses_the_race():
    gaps = final_gaps()
    assert min(gaps, key=gaps.get) == "adaptive"
    assert max(gaps, key=gaps.get) == "exact"
    reading = show(step_profile).reading
    assert "the adaptive step loses" in reading
    assert f"a gap of {plain(gaps['exact'], 2)} and the adaptive rule {plain(gaps['adaptive'], 2)}" in reading


def test_the_adaptive_rule_starts_fastest_then_stalls_and_can_be_tuned_or_broken():
    early = {method: last(stereo_runs.race(8, method, 30)).bound for method in step_profile.STEP_RULES}
    assert max(early, key=early.get) == "adaptive"
    slides = final_gaps()["adaptive"]
    assert final_gaps(budget=1000)["adaptive"] > 0.9 * slides
    assert final_gaps(step=0.08)["constant"] < slides
    assert "but constant only" in show(step_profile, step=0.08).reading
    assert final_gaps(gamma0=1.8)["adaptive"] < slides / 10
    assert final_gaps(gamma0=2.5)["adaptive"] > 100 * slides


def test_after_an_exact_search_the_next_subgradient_climbs_less():
    def climb(method):
        run, gains = optimize.Ascent(stereo_runs.picture(8).problem, method, 1000), []
        for _ in range(25):
            run.advance(1)
            gains.append(run.propose("exact").gain / (29990 - run.result().dual[-1]))
        return np.median(gains)

    assert climb("exact") < climb("adaptive") / 5


@pytest.mark.parametrize("iteration", [1, 30, 31, 32, 200])
def test_the_profile_belongs_to_the_run_in_the_race(iteration):
    point = last(stereo_runs.adaptive_at(8, iteration, 1.5, 0.5))
    duals = last(stereo_runs.race(8, "adaptive", 300, gamma0=1.5, gamma1=0.5)).dual
    frame = show(step_profile, iteration=iteration, gamma0=1.5)
    assert point.iteration == iteration
    assert trace(frame, "profile", "adaptive")["y"] == pytest.approx(duals[iteration] - duals[iteration - 1])
    rows, columns = point.labellings()
    assert np.array_equal(frame.charts[1].traces[0]["z"] == 8, rows != columns)


def test_the_run_follows_the_prediction_more_closely_as_it_grows():
    prediction = amp.state_evolution("amp").mse

    def distance(n):
        return np.median([np.abs(np.log(amp.simulate("amp", n, seed).mse / prediction)).max() for seed in range(5)])

    assert distance(2**16) < distance(2**8) / 4
    frame = show(predicted_error)
    np.testing.assert_allclose(
        trace(frame, "curves", "run")["y"], 10 * np.log10(amp.simulate("amp", iterations=25).mse)
    )
    assert trace(frame, "curves", "OAMP/VAMP predicted")["y"][5] < trace(frame, "curves", "AMP predicted")["y"][5] - 5


def test_without_the_onsager_term_amp_is_worse_than_guessing_zero():
    frame = show(predicted_error, onsager=0.0)
    assert trace(frame, "curves", "run")["y"][-1] > 0
    assert frame.reading.startswith("AMP ends worse than guessing zero")
    assert "OAMP/VAMP ends at −38" in frame.reading


def test_the_cliff_lies_between_the_stated_values():
    trapped, through = (amp.state_evolution("amp", delta=delta, iterations=1000).mse[-1] for delta in (0.20, 0.21))
    assert trapped > 0.1
    assert through < 1e-3
    assert "trapped" in show(predicted_error, delta=0.2, iterations=100).reading
    assert "on its way down" in show(predicted_error, delta=0.21).reading


def test_on_its_way_to_a_late_iteration_the_profile_view_shows_the_disputes_so_far(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE_SECONDS", -1)
    frames = step_profile.frames(step_profile.StepProfile(iteration=200, gamma0=1.45))
    picture = next(itertools.islice(frames, 1, None)).charts[0]
    run = optimize.Ascent(stereo_runs.picture(8).problem, "adaptive", 1000, gamma0=1.45)
    run.advance(30)
    assert picture.title == f"Iteration 31; {run.disagreements:,} in dispute"
    assert np.array_equal(picture.traces[0]["z"] == 8, np.not_equal(*run.labellings()))
