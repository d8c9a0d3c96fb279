import plotly.graph_objects as go
import pytest

from benchmarks.harness import ROOT
from ttmrf_core.streams import last
from ttmrf_core.views.catalog import PAGES, TOPICS, VIEWS
from ttmrf_core.views.controls import Slider, Upload
from ttmrf_core.views.settings import link_text

every_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def sliders(view):
    return [entry.control for entry in view.settings().entries() if isinstance(entry.control, Slider)]


def quick(view):
    return view.warm_up[0] if view.warm_up else view.settings()


@every_view
def test_a_view_ends_with_all_its_charts(view):
    for settings in view.warm_up or [view.settings()]:
        *partial, final = view.frames(settings)
        assert [frame.progress is None for frame in (*partial, final)] == [False] * len(partial) + [True]
        assert {chart.name for chart in final.charts} == set(" ".join(view.arrangement.cells).split())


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
