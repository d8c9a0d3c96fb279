import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttmrf_core.views import charts
from ttmrf_core.views.charts import Axis, Chart
from ttmrf_core.views.palette import BLUE, INK, Style
from ttmrf_core.views.table import to_csv
from ttmrf_core.views.view import Frame

X, Y = Axis("time", 0, 1), Axis("height", 0, 1)


def rows(*traces, y=Y, facts=None):
    frame = Frame([Chart("main", "Title", X, y, traces)], "", "", facts=facts or {})
    return list(csv.DictReader(io.StringIO(to_csv(frame), newline="")))


@given(st.lists(st.floats(), min_size=1))
def test_every_drawn_number_reads_back_exactly(values):
    table = rows(charts.line(range(len(values)), values, Style("a", BLUE)))
    drawn = [(index + 1, value) for index, value in enumerate(values) if not np.isnan(value)]
    assert [(int(row["point"]), float(row["y"])) for row in table] == drawn


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a/k", "@SUM(A1)", "\t=1", " =1"])
def test_text_never_starts_a_formula_and_a_negative_number_stays_a_number(text):
    line, label, fact = rows(charts.line(0, -1, Style(text, BLUE)), charts.labels(0, 0, [text]), facts={"rule": text})
    assert (line["series"], label["text"], fact["text"]) == (f"'{text}", f"'{text.strip()}", f"'{text}")
    assert line["y"] == "-1.0"


def test_names_come_out_as_they_were_typed():
    name = 'a < b, "c" & γ₀'
    assert rows(charts.markers(0, 0, Style(name, BLUE)))[0]["series"] == name


def test_an_axis_whose_ticks_rename_its_numbers_says_how():
    decades = Axis("error", -3, 0, ticks={-3: "10⁻³", 0: "1"})
    assert rows(charts.guide(0, -2), y=decades)[0]["y_axis"] == "error (-3 is marked 10⁻³, 0 is marked 1)"


def test_a_picture_has_a_row_for_each_pixel():
    table = rows(charts.image([[0, 1], [1, 1]], [INK, BLUE]) | {"x0": 1})
    assert [row["x"] + row["y"] + row["value"] for row in table] == ["100", "201", "111", "211"]
