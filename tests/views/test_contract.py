import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.views.toy import Toy, toy_view
from ttmrf_core.views import charts, numbers, pacing


def test_a_link_restores_every_setting():
    settings = Toy(slices=7, rate=0.1 + 0.2, stop=2, kind="broken", formula="a + b", constants=(("b", 2.5),))
    assert Toy.from_query(settings.to_query()) == (settings, [])


def test_a_typed_formula_adds_sliders():
    settings, notes = Toy.from_query({"formula": "a*k + c", "constants.c": "4", "constants.a": "99"})
    assert settings.constants == (("a", 1.0), ("c", 4.0))
    assert [entry.key for entry in settings.entries()][-2:] == ["constants.a", "constants.c"]
    assert notes == ["a must be from 0 to 9, not 99; showing 1."]


def test_a_dependent_default_follows_and_stays_out_of_links():
    assert Toy(slices=9).stop == 9
    assert "stop" not in Toy(slices=9).to_query()
    assert Toy.from_query({"stop": "5", "slices": "3"}) == (
        Toy(slices=3),
        ["Stop must be from 0 to 3, not 5; showing 3."],
    )


@pytest.mark.parametrize("text", ["0.02", " 0.02 ", "2e-2", "2E−2", "+.020"])
def test_numbers_are_read_as_people_type_them(text):
    assert Toy.from_query({"rate": text, "slices": "2.0", "kind": " Plain"}) == (Toy(rate=0.02, slices=2), [])


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("rate", "nan", "finite"),
        ("rate", "1e999", "finite"),
        ("rate", "", "must be a number"),
        ("rate", "0,5", "no commas"),
        ("rate", "−1", "from 0.001 to 1000"),
        ("slices", "2.5", "whole number"),
        ("kind", "x" * 999, "plain or refused or broken"),
        ("formula", "k" * 21, "at most 20"),
        ("rte", "1", "did you mean rate?"),
    ],
)
def test_a_bad_value_falls_back_with_a_short_note(key, text, cause):
    settings, (note,) = Toy.from_query({key: text})
    assert settings == Toy()
    assert cause in note
    assert len(note) < 120


@given(st.dictionaries(st.sampled_from(list(Toy().to_query())) | st.text(), st.text() | st.floats().map(str)))
def test_any_link_gives_valid_settings(query):
    settings, _ = Toy.from_query(query)
    assert Toy.from_query(settings.to_query()) == (settings, [])


def test_settings_made_in_python_are_checked():
    with pytest.raises(ValueError, match="Rate must be from"):
        Toy(rate=0)


def test_a_log_slider_is_even_in_the_logarithm_and_stops_at_its_marks():
    slider = next(entry.control for entry in Toy().entries() if entry.key == "rate")
    assert (len(slider.values), slider.values[0], slider.values[-1]) == (301, 1e-3, 1e3)
    assert slider.values[slider.position(0.123)] == 0.123
    np.testing.assert_allclose(np.log10(slider.values), np.linspace(-3, 3, 301), atol=0.011)


def test_the_answer_can_be_held_back():
    frame = next(toy_view().frames(Toy())).without_answer()
    assert ([trace["mode"] for trace in frame.charts[0].traces], frame.reading) == (["lines"], "")


def test_text_in_a_chart_is_no_markup():
    frame = next(toy_view().frames(Toy(formula="<a href=x>&")))
    assert frame.charts[0].traces[1]["text"] == ["&lt;a href=x&gt;&amp;"]


@given(st.lists(st.floats(-5, 15), min_size=1, max_size=8))
def test_labels_are_spread_in_order_and_in_range(wanted):
    heights = charts.spread_apart(wanted, 1.0, 0.0, 10.0)[np.argsort(wanted, kind="stable")]
    assert (np.diff(heights) > 1 - 1e-9).all()
    assert -1e-9 < heights[0] <= heights[-1] < 10 + 1e-9


def test_numbers_read_well():
    values = [0, 0.001, 1e-4, -1.234e-5, -1e-5, 1230, 99999.6, 2.5e7, math.inf]
    shown = ["0", "0.001", "10⁻⁴", "−1.23×10⁻⁵", "−1×10⁻⁵", "1,230", "100,000", "2.5×10⁷", "∞"]
    assert list(map(numbers.plain, values)) == shown
    assert list(map(numbers.latex, [1e-4, 1234, 2.5e7])) == ["10^{-4}", "1{,}234", r"2.5\times 10^{7}"]
    assert list(map(numbers.memory, [12, 124_990, 2**36])) == ["96 bytes", "1 MB", "550 GB"]
    assert list(map(numbers.round_up, [0.3, 0.31, 1, 7e-9])) == [0.3, 0.5, 1, 1e-8]


def test_long_work_yields_once_a_slice(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(pacing.time, "thread_time", lambda: next(ticks) * pacing.SLICE_SECONDS / 2.5)
    assert list(pacing.paced(range(7))) == [(2, False), (5, False), (6, True)]
    assert list(pacing.paced(range(6), pacing.SLICE_SECONDS / 3)) == [(0, False), (3, False), (5, True)]


def test_only_finished_work_is_remembered():
    count = pacing.remembered(2)(lambda end: iter(range(1, end)))
    assert next(count(4)) == 1
    assert list(count(4)) == [1, 2, 3]
    assert list(count(4)) == [3]
