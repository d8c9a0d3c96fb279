"""What the views on the tensor-train paper say in words."""

import math
import time

import numpy as np
import pytest

from tests import oracles
from tests.views.test_claims import show, trace
from ttmrf_core import mrf, tt
from ttmrf_core.views import (
    coverage,
    dmrg_search,
    growth,
    limits,
    marginal_map,
    one_entry,
    own_model,
    rivals,
    slack,
    temperature_band,
    uploads,
    variable_order,
)


def patiently(module, **settings):
    frames = []
    for frame in module.frames(module.VIEW.settings(**settings)):
        frames.append(frame)
        time.sleep(frame.progress.pause if frame.progress else 0)
    return frames


def curve(frame, chart, name):
    return trace(frame, chart, name)["y"]


def test_the_three_kinds_of_rank_are_those_of_real_trains():
    frame = show(growth, side=4)
    for side in (2, 3, 4):
        model = mrf.ising_grid(side, 10)
        trains = {
            "energy, constructed": tt.summed_potentials(model),
            "energy, minimal": tt.summed_potentials(model).round(1e-13),
            "probability, constructed": tt.probability_tensor(model),
            "probability, minimal": tt.probability_tensor(model, 1e-13),
            "rounded, computed": tt.probability_tensor(model, 1e-8),
        }
        for name, train in trains.items():
            assert curve(frame, "growth", name)[side - 1] == train.ranks.max(), name


def test_each_side_s_curve_is_the_rank_that_the_dense_table_needs_at_each_tolerance():
    frame = show(growth, side=4, temperature=1.5, seed=3)
    largest = trace(frame, "tolerances", "largest side")
    curves = [*curve(frame, "tolerances", "smaller sides").reshape(3, -1)[1:, :-1], largest["y"]]
    for side, ranks in zip((2, 3, 4), curves, strict=True):
        table = tt.probability_tensor(mrf.ising_grid(side, 1.5, 3)).full()
        cuts = [np.linalg.svd(table.reshape(2**k, -1), compute_uv=False) for k in range(1, side**2)]
        errors = [np.sqrt(np.cumsum(values[::-1] ** 2) * (side**2 - 1)) / np.linalg.norm(table) for values in cuts]
        assert ranks.tolist() == [max((error > tolerance).sum() for error in errors) for tolerance in largest["x"]]


def test_a_large_side_is_an_estimate_until_it_is_computed():
    frames = patiently(growth, side=10, seed=5)
    assert "an estimated" in frames[-2].reading
    assert "estimate" not in frames[-1].reading
    estimate, computed = (
        curve(frames[-2], "growth", "rounded, estimated")[-1],
        curve(frames[-1], "growth", "rounded, computed")[-1],
    )
    assert estimate == pytest.approx(computed, rel=0.01)
    assert 1000 < computed < 1024


@pytest.mark.parametrize("settings", [{"tolerance": 1e-2}, {"temperature": 0.2}])
def test_rounding_saves_over_half_when_loose_or_cold(settings):
    assert curve(show(growth, side=8, **settings), "growth", "rounded, computed")[-1] < 256 / 2


@pytest.mark.parametrize("order", ["long", "short", "random"])
def test_each_severed_edge_at_most_doubles_the_rank(order):
    for cut in range(1, 16):
        frame = show(variable_order, order=order, cut=cut)
        rank = curve(frame, "ranks", variable_order.ORDERS[order].name)[cut - 1]
        assert rank <= 2 ** int(frame.charts[0].title.split()[3])
    assert "rank 4 numbered along its short side, 256 along its long side" in frame.reading


@pytest.mark.parametrize("tensor", ["energy", "probability"])
def test_the_chosen_slices_multiply_to_the_entry(tensor):
    energies = oracles.energy_table(mrf.ising_grid(3, 2.0)).ravel()
    for labelling in (0, 6, 365, 511):
        frame = show(one_entry, labelling=labelling, tensor=tensor)
        entry = energies[labelling] if tensor == "energy" else math.exp(-energies[labelling])
        assert f"{one_entry.plain(entry, 6)}, the same as" in frame.reading
    assert "lets differ" in show(one_entry, tolerance=0.1).reading
    train = one_entry._train("probability", 2.0, 1e-12, 0)
    assert train.stored_numbers > 512
    assert min(core.min() for core in train.cores) < 0


def test_the_papers_band_is_open_where_ours_is_narrow():
    frame = show(temperature_band)
    assert "lower end at 0 of 10 temperatures" in frame.reading
    assert "two-sweep bound has one at 10" in frame.reading
    assert curve(frame, "distances", "two-sweep bound").max() < 1e-8
    assert curve(frame, "distances", "split evenly")[-2:].max() < 1e-8
    assert curve(frame, "distances", "its true error")[0] > 10


def test_the_slack_grows_with_each_simplification_and_in_the_early_steps():
    frame = show(slack)
    bars = [t["x"].max() for t in frame.charts[0].traces if "fill" in t]
    assert bars == sorted(bars, reverse=True)
    spectral, cheap, frobenius = (curve(frame, "norms", name) for name in ("spectral", "eq. (13)", "Frobenius"))
    assert (spectral <= cheap * (1 + 1e-12)).all()
    assert np.median(frobenius / cheap) > 2
    magnified = curve(frame, "terms", "× later norms") - curve(frame, "terms", "dropped")
    assert magnified[28] > magnified[15] > magnified[5]


def test_the_switch_for_balancing_repairs_a_cold_grid():
    cold = {"side": 10, "temperature": 0.1, "seed": 1}
    assert "the estimate itself is wrong by 5" in show(slack, **cold).reading
    assert "times the true error" in show(slack, split="balanced", **cold).reading


def test_the_guarantee_never_misses_and_the_sampler_misses_low():
    frame = show(coverage)
    missed = trace(frame, "sampler", "misses")
    assert frame.charts[0].title.endswith("0 of 50 miss")
    below = next(t["y"] for t in frame.charts[1].traces if t["name"] == missed["name"] and t["mode"] == "markers") < 0
    assert len(below) > 10
    assert below.mean() > 0.8
    for mended in ({"steps": 1000}, {"temperature": 10.0}):
        assert int(show(coverage, **mended).charts[1].title.split(": ")[1].split()[0]) < len(below) / 2


@pytest.mark.parametrize("figure", ["5a", "5b", "6"])
def test_the_train_wins_at_its_default_tolerance(figure):
    assert "no rival's median is lower" in show(rivals, figure=figure, models=3, side=4).reading


def test_a_loose_tolerance_lets_a_rival_win():
    assert "a rival has the lower median" in show(rivals, models=3, side=4, tolerance=0.1).reading


def test_quartiles_are_numpys():
    table = np.random.default_rng(0).random((9, 3))
    table[6:, 2] = np.nan
    np.testing.assert_allclose(rivals._quartiles(table), np.nanquantile(table, [0.25, 0.5, 0.75], axis=0))


@pytest.mark.parametrize("rival", ["bp", "mean_field"])
def test_the_rivals_are_too_sure_and_the_train_is_within_its_bound(rival):
    frame = show(marginal_map, rival=rival)
    train, other = (np.abs(chart.traces[0]["z"] - 20.0).mean() for chart in frame.charts[:2])
    assert other > 1.1 * train
    assert curve(frame, "errors", "tensor train").max() < curve(frame, "errors", "its bound")[0] < 1e-5


def test_dmrg_is_compared_with_the_enumerated_minimum():
    least = oracles.energy_table(mrf.ising_grid(4, spread=1)).min()
    assert f"{least:.2f}".replace("-", "−") in show(dmrg_search, side=4).reading
    assert len({show(dmrg_search, start=start).reading for start in range(3)}) > 1


def test_frustration_defeats_every_tolerance():
    for tolerance in (1e-10, 1e-12):
        bound = curve(show(limits, tolerance=tolerance), "frustration", "two-sweep bound")
        assert bound[0] < 1e-8
        assert bound[-1] == 1e4


def test_the_example_is_the_probability_of_its_evidence():
    season, rain, sprinkler = np.array([0.5, 0.25, 0.25]), np.array([0.3, 0.1, 0.6]), np.array([0.2, 0.7, 0])
    wet = 0.3 * (1 - rain) * sprinkler + 0.5 * rain * (1 - sprinkler) + 0.8 * rain * sprinkler
    files = {"model": own_model.EXAMPLE, "evidence": own_model.EXAMPLE_EVIDENCE}
    frame = patiently(own_model, **{key: uploads.store(key, text.encode()) for key, text in files.items()})[-1]
    lower, _, upper = frame.reading.split(": ")[1].split(",")[0].replace("−", "-").split(" ≤ ")
    assert float(lower) <= math.log(season @ wet) <= float(upper) < float(lower) + 1e-12


def test_an_upload_is_solved_or_its_fault_named():
    lawn = uploads.store("lawn.uai", own_model.EXAMPLE.encode())
    frame = patiently(own_model, model=lawn)[-1]
    assert frame.reading.startswith("“lawn.uai” has 4 variables")
    assert "log Z ≤ 0.0000000000" in frame.reading
    assert "differ from the junction tree's by at most" in frame.reading
    with pytest.raises(ValueError, match="line 10"):
        patiently(own_model, model=uploads.store("bad.uai", own_model.EXAMPLE.replace("0.7 0.3", "0.7 x").encode()))
    with pytest.raises(ValueError, match="Z is 0"):
        patiently(own_model, model=lawn, evidence=uploads.store("impossible.evid", b"2  0 2  2 1"))
    with pytest.raises(ValueError, match="needs a model"):
        patiently(own_model, evidence=uploads.store("alone.evid", b"0"))


def test_an_uncertified_estimate_is_not_given_as_the_answer():
    frame = patiently(own_model, model=uploads.store("glass.uai", oracles.as_uai(mrf.ising_grid(10, spread=15))))[-1]
    assert "only log Z ≤" in frame.reading
    assert "uncertified estimate\u2003" in frame.charts[0].traces[0]["text"]
    assert frame.charts[-1].title.startswith("Marginals by junction tree")
