import json
import math
import statistics
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttmrf_core import mrf, tt
from ttmrf_core.teaching import load_lecture, verify
from ttmrf_core.teaching.lecture import Stop
from ttmrf_core.teaching.typed import read_number
from ttmrf_core.teaching.work import FIELDS, Entry, Work
from ttmrf_core.teaching.work_file import open_work, write_work

FROZEN = Path(__file__).parent / "version_1"
PRACTICE = load_lecture(FROZEN / "practice.toml")
CHOICE, NUMBER, TARGET = (step.exercise for step in PRACTICE.steps)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[
            (text, 0.5)
            for text in ("0.5", " 0,5 ", ".5", ",5", "+0.50", "1/2", "½", "5e-1", "5E−1", "= 0.5", "０．５", "0,500")
        ],
        *[
            (text, -0.002)
            for text in ("−0,002", "– 0.002", "-2×10⁻³", "-2*10^-3", "-2 · 10^{-3}", "-2x10**(-3)", "-1 / 500")
        ],
        *[
            (text, 1234.5)
            for text in ("1 234,5", "1\u202f234.5", "1,234.5", "1.234,5", "1'234.5", "1234,500", "1234.5 dB")
        ],
        ("1,234,567", 1234567),
        ("1.234", 1.234),
        ("10⁻³", 0.001),
        ("0.123 456", 0.123456),
    ],
)
def test_numbers_are_read_as_people_type_them(typed, value):
    assert read_number(typed, "dB") == value


@pytest.mark.parametrize(
    "typed", ["", "a", "1 2", "1 1/2", "1½", "2²", "1/0", "nan", "1e999", "1,2,3", "e5", "110^3", "1_0", "9" * 300]
)
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(ValueError, match="is not a number"):
        read_number(typed)


def test_a_comma_with_two_readings_is_not_guessed():
    with pytest.raises(ValueError, match=r"1234 or 1\.234"):
        read_number("1,234")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_reads_back(value):
    assert read_number(repr(value)) == value


def test_a_homework_of_format_1_still_means_the_same():
    assert verify(PRACTICE) == []
    assert PRACTICE.stops() == [Stop(1), Stop(2), Stop(3)]
    assert [(step.id, step.conceal) for step in PRACTICE.steps] == [
        ("sums", True),
        ("Count the states on a cut", True),
        ("Make it small", False),
    ]
    assert CHOICE.mark("Up to $2^L$").right
    assert CHOICE.judge(0) == (False, "A function applied to each entry does not keep the rank.")
    assert CHOICE.mark("an option that has been deleted") is None


@pytest.mark.parametrize(
    ("typed", "right", "said"),
    [
        ("16 states", True, ""),
        ("16,32", True, ""),
        ("16.33", False, "close"),
        ("6", False, "rank of the energy"),
        ("65 536", False, "whole grid"),
        ("-16", False, "sign"),
        ("*x*", False, r"“\*x\*” is not a number"),
    ],
)
def test_a_number_is_marked(typed, right, said):
    verdict = NUMBER.mark(typed)
    assert (verdict.right, said in verdict.feedback) == (right, True)


def test_a_target_runs_on_unseen_seeds_with_the_fixed_settings():
    start = PRACTICE.steps[2].run
    mine = start.changed({"temperature": "10", "tolerance": "0.1", "side": "2", "seed": "7"})
    seeds = [trial.run.settings.seed for trial in TARGET.trials(mine.settings)]
    assert len(set(seeds)) == 5
    assert all(start.settings.from_query({"seed": str(seed)})[1] for seed in seeds), "no link reaches them"
    ranks = [int(tt.probability_spectra(mrf.ising_grid(4, 10.0, seed)).ranks(1e-3).max()) for seed in seeds]
    verdict = TARGET.mark(mine.link)
    assert not verdict.right
    assert f"median **{statistics.median(ranks)}**" in verdict.feedback
    assert f"worst case **{max(ranks)}**" in verdict.feedback
    assert verdict.feedback.endswith(r"Checked with Temperature \= 10.")
    assert TARGET.mark(start.changed({"temperature": "100"}).link).right


@pytest.mark.parametrize(
    ("values", "right"), [([6, 6, 8], True), ([6, 7, 8], False), ([1, 1, 9], False), ([1, math.nan, 1], False)]
)
def test_a_target_needs_the_median_and_the_worst_case(values, right):
    assert TARGET.judge_values(values).right == right


def work_with(**versions):
    work = Work()
    for exercise, version in versions.items():
        Entry(work, "practice", exercise).show(version, [])
    return work


def saved(work):
    return write_work(work, {"practice": PRACTICE}, "")


def test_saved_work_of_format_1_opens_whole():
    work, content = Work(), (FROZEN / "work.json").read_bytes()
    assert open_work(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"), "work.json", work) == (3, 0)
    entries = [Entry(work, "practice", step.id) for step in PRACTICE.steps]
    marks = [step.exercise.mark(entry.get("answer")).right for step, entry in zip(PRACTICE.steps, entries, strict=True)]
    assert marks == [True, False, True]
    assert entries[0].get("explanation") == "Произведение, не сумма.\n$\\theta$ <b>"
    assert entries[1].others == [{"draft": "15"}]
    assert PRACTICE.steps[2].run.at(entries[2].get("link")).settings.temperature == 100
    for old, new in zip(json.loads(content)["exercises"], json.loads(saved(work))["exercises"], strict=True):
        assert all(old.get(field) == new.get(field) for field in FIELDS)


VERSIONS = st.dictionaries(st.sampled_from(["answer", "draft", "explanation", "link"]), st.text(min_size=1, max_size=2))
WORKS = st.dictionaries(st.sampled_from(["sums", "b", "c"]), VERSIONS)


@given(WORKS, WORKS)
def test_opening_a_file_loses_nothing_of_either_side_and_twice_is_once(here, there):
    work, content = work_with(**here), saved(work_with(**there))
    open_work(content, "a.json", work)
    for exercise, version in [*here.items(), *there.items()]:
        entry = Entry(work, "practice", exercise)
        assert any(version.items() <= kept.items() for kept in (entry.version, *entry.others))
    once = saved(work)
    assert open_work(content, "a.json", work).differing == 0
    assert saved(work) == once


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1]", "not work that ttmrf has saved"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer release"),
        (lambda text: text.replace('"draft": "15"', '"draft": 15'), r"exercises\[2\]\.others\[1\]\.draft"),
        (lambda text: text + " " * 20_000_000, "at most"),
    ],
)
def test_a_damaged_file_is_named_and_changes_nothing(edit, said):
    work = work_with(sums={"answer": "mine"})
    before = saved(work)
    with pytest.raises(ValueError, match=f"my.json.*{said}"):
        open_work(edit((FROZEN / "work.json").read_text(encoding="utf-8")).encode(), "my.json", work)
    assert saved(work) == before


def test_the_later_cell_wins_even_if_the_browser_s_clock_is_ahead():
    entry = Entry(work := Work(), "practice", "sums")
    key = entry.address("answer").key
    work.absorb({key: [10**15, "browser \ud83d"], "nonsense": [1, "a"], "[]": None})
    assert entry.get("answer") == "browser ?"
    entry.put("answer", "session")
    work.absorb({key: [10**15, "browser"]})
    assert entry.get("answer") == "session"
    assert work.stamps == {key: 10**15 + 1, "nonsense": 1}


def test_only_an_answer_from_an_earlier_sitting_is_set_aside():
    entry = Entry(work := Work(), "practice", "sums")
    work.absorb({entry.address("answer").key: [1, "old"]})
    entry.set_aside(1800)
    assert (entry.version, entry.others) == ({}, [{"answer": "old"}])
    entry.next_version()
    entry.set_aside(1800)
    assert (entry.version, entry.others) == ({"answer": "old"}, [])


def test_rows_that_repeat_an_exercise_are_all_kept_and_the_last_is_shown():
    rows = [{"lecture": "a", "exercise": "b", "answer": answer} for answer in ("1", "2", "", "1", "3")]
    open_work(json.dumps({"kind": "ttmrf homework", "format": 1, "exercises": rows}).encode(), "a", work := Work())
    (entry,) = work.entries()
    assert (entry.version, entry.others) == ({"answer": "3"}, [{"answer": "1"}, {"answer": "2"}])
