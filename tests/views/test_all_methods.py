import io
import time

import numpy as np
import pytest
from PIL import Image

from fuzz.views import assert_sound
from tests.oracles import as_uai, energy_table, random_model
from tests.views.test_snippets import assert_reproduces
from ttmrf_core import inference, mrf, optimize, tt
from ttmrf_core.streams import last
from ttmrf_core.views import contest, contest_problems, contest_verdict, errands, uploads
from ttmrf_core.views.all_methods import VIEW, AllMethods


@pytest.fixture
def here(monkeypatch):
    """Errands run in this process, which spares starting one for each case."""
    monkeypatch.setattr(errands, "streamed", lambda _, work, *arguments: errands.News(last(work(*arguments)), True))


def final(**settings):
    frame = last(VIEW.frames(AllMethods(**settings)))
    assert_sound(frame)
    assert all(table(frame))
    return frame


def table(frame):
    return next(chart for chart in frame.charts if chart.name == "table").traces[-1]["text"]


def png(name, levels):
    Image.fromarray(levels.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return uploads.store(name, file.getvalue())


def shifted_pair(disparity=3, scale=8):
    scene = np.random.default_rng(0).integers(0, 256, (24, 40 + disparity, 3))
    truth = np.where(np.arange(40) < disparity, 0, np.full((24, 1), scale * disparity))
    return {
        "left": png("l.png", scene[:, :40]),
        "right": png("r.png", scene[:, disparity:]),
        "truth": png("t.png", truth),
    }


def uai(model):
    return uploads.store("m.uai", as_uai(model))


def test_the_numbers_are_those_of_the_public_calls():
    facts = final(budget=30).facts
    model = mrf.stereo(*mrf.motorcycle(8), mrf.StereoEnergy(8, 60, 10))
    for method in contest.ON_STEREO:
        result = optimize.minimize(model, method, 30)
        assert (facts[f"{method}_energy"], facts.get(f"{method}_bound", -np.inf)) == (result.energy, result.bound)
        assert facts[f"{method}_bad_pixels"] == mrf.bad_pixels(result.labels, mrf.motorcycle_truth(8)) < 0.35


def standing(**bounds):
    none = np.empty(0)
    entries = {name: contest.Entry(end, 200, np.array([0, end]), none, none, None, "") for name, end in bounds.items()}
    return contest.Standing((1, 1), 1, 2, None, None, entries, {}, "")


@pytest.mark.parametrize(
    ("bounds", "first", "second"),
    [
        ({"aggregate_bundle": 100, "trws": 100, "adaptive": 96}, "holds: no other", "holds: it climbs 96%"),
        ({"aggregate_bundle": 99, "trws": 100, "adaptive": 94.99}, "holds but for TRW-S", "fails: it climbs 94.9%"),
        ({"aggregate_bundle": 90, "trws": 80, "adaptive": 100}, "fails: adaptive climbs", "holds: it climbs 100%"),
    ],
)
def test_the_verdicts_follow_the_bounds(bounds, first, second):
    reading = contest_verdict.reading(standing(**bounds))
    assert f"is best” {first}" in reading
    assert f"good” {second}" in reading


def test_a_tie_says_who_came_first():
    tied = standing(aggregate_bundle=100, trws=100)
    tied.entries["trws"].bounds[0] = 100
    assert "holds, though TRW-S gets as high sooner" in contest_verdict.reading(tied)


def test_dmrg_is_on_the_scale_of_table_2():
    facts, model = final(problem="grid").facts, contest_problems.small_grid(3, 50, 0).model
    trws = optimize.minimize(model, "trws", 100)
    assert facts["dmrg_percent"] == pytest.approx(
        100 * (tt.dmrg(model).energy - trws.bound) / (trws.energy - trws.bound)
    )
    assert facts["best_bound"] == facts["lp_bound"] <= inference.exact(model).min_energy <= facts["best_energy"] + 1e-9


def test_the_graph_cut_joins_in_where_it_can_and_says_why_elsewhere():
    frame = final(problem="grid", option=(("states", 2), ("repelling", 0)))
    assert frame.facts["graph_cut_energy"] == pytest.approx(frame.facts["lp_bound"])
    assert "The minimum is proved" in frame.reading
    assert "needs a submodular model" in table(final(budget=5, problem="grid", option=(("states", 2),)))
    assert "needs a binary model" in table(final(budget=5, problem="grid"))


def test_a_method_that_refuses_a_model_is_listed_with_the_kind_of_its_reason(monkeypatch):
    monkeypatch.setattr(contest, "MAX_LP_ENTRIES", 0)
    model = mrf.Model.from_factors([2] * 3, [([0, 1, 2], np.arange(8.0).reshape(2, 2, 2))])
    standing = last(contest.standings(5, lambda: contest_problems.Problem(model)))
    assert set(standing.entries) == {"dmrg"}
    assert standing.absent["lp"] == "too large for this page"
    assert standing.absent["trws"] == standing.absent["bundle"] == "needs a pairwise model"


def test_an_uploaded_pair_is_solved_in_another_process():
    for frame in VIEW.frames(AllMethods(budget=20, **shifted_pair())):
        time.sleep(frame.progress.pause if frame.progress else 0)
    assert frame.facts["trws_bad_pixels"] == frame.facts["expansion_bad_pixels"] == 0


@pytest.mark.usefixtures("here")
class TestUploads:
    def test_a_preset_brings_its_energy_and_its_scale(self):
        files = shifted_pair(scale=16)
        facts = final(budget=20, problem="tsukuba", **files).facts
        model = mrf.stereo(*(uploads.fetch(files[side]).content for side in ("left", "right")), "tsukuba")
        assert (facts["trws_energy"], facts["trws_bad_pixels"]) == (optimize.minimize(model, "trws", 20).energy, 0)

    def test_a_large_pair_is_shrunk_with_its_truth_and_says_so(self, monkeypatch):
        assert contest_problems.fitting_block(375, 450, 60) == contest_problems.fitting_block(383, 434, 20) == 1
        monkeypatch.setattr(contest_problems, "MAX_PIXELS", 300)
        frame = final(budget=20, **shifted_pair(6))
        assert "Left, 20 × 12 (1:2)" in [chart.title for chart in frame.charts]
        assert frame.facts["trws_bad_pixels"] == 0
        with pytest.raises(ValueError, match="must be shrunk by 2 or more"):
            final(option=(("shrink", 1),), **shifted_pair())

    @pytest.mark.parametrize("seed", range(6))
    def test_any_pairwise_model_is_bracketed(self, seed):
        model = random_model(np.random.default_rng(seed), 1 + 2 * seed, 2, forbidden=0.1 * seed)
        facts, least = final(budget=20, model=uai(model)).facts, energy_table(model).min()
        assert facts["best_bound"] - 1e-9 <= least <= facts["best_energy"] + 1e-9

    def test_an_impossible_model_is_a_result(self):
        differ = np.where(np.eye(2), np.inf, 0)
        triangle = mrf.Model.from_factors([2] * 3, [(scope, differ) for scope in ([0, 1], [1, 2], [0, 2])])
        assert "No method has found a feasible" in final(model=uai(triangle)).reading
        assert "Every labelling" in final(model=uai(triangle.conditioned({0: 0}))).reading

    def test_a_slow_method_is_stopped_and_marked(self, monkeypatch):
        monkeypatch.setattr(contest, "METHOD_SECONDS", 1e-9)
        frame = final(budget=1000, problem="grid")
        assert any("late" in text for text in table(frame))
        assert (
            frame.facts["trws_bound"] == optimize.minimize(contest_problems.small_grid(3, 50, 0).model, "trws", 1).bound
        )

    def test_snippets_read_the_files_by_name(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        for files in (shifted_pair(), {"model": uai(mrf.ising_grid(3, spread=2))}):
            for name, content in map(uploads.fetch, files.values()):
                (tmp_path / name).write_bytes(content)
            assert_reproduces(VIEW, AllMethods(budget=10, **files))

    def test_bad_uploads_name_their_cause(self):
        pair, small = shifted_pair(), png("small.png", np.ones((5, 6)))
        cases = {
            "now upload the right image": {"left": pair["left"]},
            "both a model and images": pair | {"model": uai(mrf.ising_grid(2))},
            "“l.png” has 40 × 24 pixels, but “small.png” has 6 × 5": pair | {"right": small},
            "but “small.png” has": pair | {"truth": small},
            "“notes.txt”: cannot read the image": pair | {"left": uploads.store("notes.txt", b"hello")},
            "“r.png”: cannot read the ground truth: it is in colour": pair | {"truth": pair["right"]},
            "reaches 24, but the labels end at 19": pair | {"scale": 1},
            "no pixel of known disparity": pair | {"truth": png("black.png", np.zeros((24, 40)))},
            "too small to shrink by 30": pair | {"option": (("shrink", 30),)},
            "higher order": {"model": uai(mrf.Model.from_factors([2] * 3, [([0, 1, 2], np.zeros((2, 2, 2)))]))},
            "up to 200,000 variables": {"model": uploads.store("m.uai", b"MARKOV 200001 " + b"1 " * 200_001 + b"0")},
        }
        for cause, settings in cases.items():
            with pytest.raises(ValueError, match=cause):
                final(**settings)
