import itertools
import math
from urllib.parse import parse_qsl

import numpy as np
import plotly.graph_objects as go
import pytest

from benchmarks.harness import ROOT
from benchmarks.slices import corners
from fuzz.views import assert_sound, is_empty, random_settings, run
from ttmrf_core.streams import last
from ttmrf_core.views.catalog import PAGES, TOPICS, VIEWS
from ttmrf_core.views.controls import Slider, Upload
from ttmrf_core.views.settings import link_text

every_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def sliders(view):
    return [entry.control for entry in view.settings().entries() if isinstance(entry.control, Slider)]


def quick(view):
    return view.warm_up[0] if view.warm_up else view.settings()


def first_frames(view, settings):
    return list(itertools.islice(view.frames(settings), 4))


def structure(chart):
    """All that the panel cannot patch. An image's colours depend on how many labels it has."""
    data = ("x", "y", "z", "text", "customdata", "colorscale", "zmax")
    return [{key: value for key, value in trace.items() if key not in data} for trace in chart.traces]


@every_view
def test_a_view_ends_with_all_its_charts(view):
    for settings in view.warm_up or [view.settings()]:
        *partial, final = view.frames(settings)
        assert [frame.progress is None for frame in (*partial, final)] == [False] * len(partial) + [True]
        assert {chart.name for chart in final.charts} == set(" ".join(view.arrangement.cells).split())


@every_view
def test_corners_and_random_settings_draw_and_can_be_patched(view):
    every_corner, structures = list(corners(view)), {}
    some_corners = [every_corner[index] for index in np.random.default_rng(0).permutation(len(every_corner))[:12]]
    for settings in [view.settings(), *some_corners, *itertools.islice(random_settings(view), 12)]:
        choices = tuple(entry.value for entry in settings.entries() if not isinstance(entry.control, Slider))
        for frame in first_frames(view, settings):
            assert_sound(frame)
            assert frame.progress or not any(map(is_empty, frame.charts)), settings
            for chart in frame.charts:
                assert structures.setdefault((choices, chart.name), structure(chart)) == structure(chart), settings


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("state_evolution/cliff", "delta=0.145&rho=0.4275&snr_db=47.2&denoiser=soft"),
        ("state_evolution/cliff", "delta=0.874&rho=0.8&snr_db=0&denoiser=soft"),
    ],
)
def test_settings_on_which_the_long_sweep_found_a_fault(name, query):
    settings, notes = VIEWS[name].settings.from_query(dict(parse_qsl(query)))
    assert notes == []
    assert run(VIEWS[name], settings, math.inf)


@every_view
def test_plotly_accepts_every_figure(view):
    for chart in last(view.frames(quick(view))).charts:
        assert len(go.Figure(chart.figure()).data) == len(chart.traces)
        assert {*chart.click} <= {None, *(entry.key for entry in view.settings().entries())}


@every_view
def test_the_controls_follow_the_design(view):
    in_sight = [entry for entry in view.settings().entries() if not getattr(entry.control, "more", False)]
    uploads = sum(isinstance(entry.control, Upload) for entry in in_sight)  # They share one button.
    assert len(in_sight) - max(uploads - 1, 0) <= 4
    assert len(sliders(view)[0].values) >= 300 or view not in [topic.views[0] for topic in TOPICS]
    for slider in sliders(view):
        assert {slider.default, *slider.marks} <= set(slider.values)
        assert [slider.parse(link_text(value)) for value in slider.values] == slider.values


def test_every_page_has_its_file():
    assert all((ROOT / "pages" / f"{name}.py").exists() for name in PAGES)
