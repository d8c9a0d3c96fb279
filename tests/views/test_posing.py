"""Before a reveal a view shows enough to ask its question and no more; and no view rests on colour alone."""

import numpy as np
import pytest

from tests.views.test_snippets import quick
from ttmrf_core.streams import last
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.common import MINUS
from ttmrf_core.views.palette import PALE

every_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
# These axes follow a size that is not what the view asks about: a bar's width, a rank, a map's height.
FREE_AXES = {("coverage", "train"), ("coverage", "sampler"), ("own", "ranks"), ("cliff", "tunnel")}

# A view, its settings, a change to them, and a fact that the change alters.
OTHER_OUTCOMES = [
    ("rank_growth/two_tensors", {"side": 4}, {"temperature": 0.1}, "probability_rank"),
    ("rank_growth/growth", {"side": 5}, {"tolerance": 0.1}, "probability_rounded_rank"),
    ("rank_growth/order", {"length": 5}, {"tolerance": 0.1}, "rank_long"),
    ("partition_function/band", {"side": 3}, {"tolerance": 0.1}, "printed_certified"),
    ("partition_function/coverage", {"side": 4, "models": 8}, {"steps": 10}, "sampler_misses"),
    ("partition_function/rivals", {"side": 3, "models": 1}, {"tolerance": 0.1}, "tt_worst_error"),
    ("partition_function/marginals", {"side": 4}, {"temperature": 0.1, "spread": 5.0, "tolerance": 0.1}, "train_bound"),
    ("partition_function/dmrg", {"side": 5, "rank": 1}, {"start": 1}, "wrong_spins"),
    ("partition_function/own", {}, {"max_rank": 1}, "half_width"),
    ("step_rules/tuning", {"budget": 20, "problem": "potts"}, {"seed": 1}, "gap"),
    ("step_rules/bundle", {"budget": 20, "problem": "potts"}, {"seed": 1}, "gap_fixed"),
    ("state_evolution/prediction", {"n": 512}, {"onsager": 0.0}, "amp_run_db"),
    ("state_evolution/onsager", {"n": 512}, {"onsager": 0.0}, "run_db"),
    ("state_evolution/cliff", {}, {"delta": 0.15}, "phase"),
    ("state_evolution/race", {"n": 256, "kappa": 1.0}, {"kappa": 20.0}, "memory_amp_products"),
]


def final(name, **settings):
    return last(VIEWS[name].frames(VIEWS[name].settings(**settings)))


def words_and_axes(chart):
    return chart.title, chart.x, chart.y, [trace.get("text") for trace in chart.traces]


def in_grey(trace):
    """All of a trace's look that survives the loss of hue."""
    line = trace.get("line", {})
    return trace.get("mode"), line.get("dash"), line.get("color") == PALE.colour, trace.get("marker", {}).get("symbol")


def posed_chart(name, chart, **settings):
    return next(found for found in final(name, **settings).without_answer().charts if found.name == chart)


@pytest.mark.parametrize(("name", "settings", "change", "fact"), OTHER_OUTCOMES, ids=[row[0] for row in OTHER_OUTCOMES])
def test_titles_labels_and_axes_do_not_tell_two_outcomes_apart(name, settings, change, fact):
    one, other = final(name, **settings), final(name, **settings | change)
    assert one.facts[fact] != other.facts[fact]
    for first, second in zip(one.without_answer().charts, other.without_answer().charts, strict=True):
        if (VIEWS[name].name, first.name) not in FREE_AXES:
            assert words_and_axes(first) == words_and_axes(second)
        assert first.title == second.title


def test_the_interval_and_the_slack_show_the_error_and_hide_the_bounds():
    chart = posed_chart("partition_function/interval", "interval", side=4)
    upper, estimate, exact, lower = chart.traces[1]["text"]
    assert (upper, lower, list(chart.x.ticks)) == ("?", "?", [0])
    assert float(estimate) == pytest.approx(float(exact), abs=1e-3)
    chart = posed_chart("partition_function/slack", "bounds", side=3, temperature=0.3)
    assert [text.endswith("?") for trace in chart.traces for text in trace.get("text", [])] == [True] * 4 + [False]
    assert chart.x == posed_chart("partition_function/slack", "bounds", side=3, split="balanced").x


@every_view
def test_a_posed_view_keeps_its_charts_and_has_named_facts(view):
    frame = last(view.frames(quick(view)))
    posed = frame.without_answer()
    assert [chart.name for chart in posed.charts] == [chart.name for chart in frame.charts]
    assert any(chart.traces for chart in posed.charts)
    assert not any(trace.get("meta") == "answer" for chart in posed.charts for trace in chart.traces)
    assert frame.facts
    for name, value in frame.facts.items():
        assert name.isidentifier()
        assert isinstance(value, str) or not np.isnan(value)


@every_view
def test_a_legend_can_be_read_in_grey(view):
    for chart in last(view.frames(quick(view))).charts:
        looks = [in_grey(trace) for trace in chart.traces if trace.get("showlegend")]
        assert len(set(looks)) == len(looks), chart.name


def test_a_dash_marks_each_spin_that_leans_to_minus_one():
    picture, dashes = final("partition_function/marginals", side=5, spread=1.0).charts[0].traces
    marked = np.zeros((5, 5), bool)
    marked[dashes["y"].astype(int), dashes["x"].astype(int)] = True
    assert dashes["name"] == MINUS.name
    assert picture["z"][marked].max() <= 20 <= picture["z"][~marked].min()
