import re
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.harness import ROOT
from tests.views.toy import Toy, toy_view
from ttmrf_core.teaching import LectureError, load_lecture, read_lecture, step_toml, verify
from ttmrf_core.teaching.lecture import Stop
from ttmrf_core.teaching.prose import show
from ttmrf_core.teaching.shelf import read_shelf
from ttmrf_core.ui.cli import main
from ttmrf_core.views.catalog import VIEWS

FROZEN = Path(__file__).parent / "version_1"
TOUR = (FROZEN / "tour.toml").read_text(encoding="utf-8")
HEAD = "format = 1\ntitle = 'T'\n"
VIEW = "view = 'rank_growth/two_tensors'\nsettings.side = 3\n"
NUMBER = "[step.exercise]\nkind = 'number'\n"
TARGET = f"{VIEW}[step.exercise]\nkind = 'target'\nfact = 'energy_rank'\n"


def with_second_step(fields):
    return read_lecture(f"{HEAD}[[step]]\ntitle = 'One'\n[[step]]\ntitle = 'Two'\n{fields}\n".encode(), "my.toml")


def test_a_lecture_of_format_1_still_means_the_same():
    lecture = load_lecture(FROZEN / "tour.toml")
    slide, cold, run = lecture.steps
    assert verify(lecture) == []
    assert (lecture.name, lecture.homework, lecture.minutes, lecture.order) == ("tour", False, 7.5, 2000)
    assert lecture.stops() == [Stop(1), Stop(2), Stop(2, True), Stop(3), Stop(3, True)]
    assert slide.title == "Тензорный поезд・状態発展"
    assert slide.text.fill().endswith(r"\nu, \rho$ and $\frac{{a}}{b}$, and @[this] is no placeholder.")
    assert cold.question.fill() == r"Does the rank keep rising as $\beta = 1/T$ grows?"
    assert cold.reveal.fill() == "No: it is 16 at $T = 3$, and 2.0 at $T = 0.1$."
    assert cold.notes.fill() == "Take a vote first. The table takes 520 kB."
    assert (cold.revealed_run.settings.temperature, cold.revealed_run.settings.side) == (0.1, 4)
    assert (cold.controls, cold.conceal, cold.layout, len(cold.checks)) == (("temperature",), False, "beside", 6)
    assert (run.controls, run.conceal, run.text.fill()) == (None, True, "State evolution predicts −38.2 dB.")
    assert "rank 400% of 1" in run.reveal.fill()


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + TOUR.replace("\n", "\r\n").encode(),
        TOUR.replace("\n", "\r").encode(),
        TOUR.replace("\n", "\r\r\n").encode(),
        TOUR.replace("\n", "\n\t").rstrip().encode(),
    ],
    ids=["notepad", "cr", "doubled-cr", "indented"],
)
def test_a_file_reads_the_same_however_an_editor_saves_it(content):
    def texts(lecture):
        return [(step.title, step.text.source, step.run) for step in lecture.steps]

    assert texts(read_lecture(content, "a.toml")) == texts(read_lecture(TOUR.encode(), "a.toml"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "shift_jis"])
def test_another_encoding_is_told_how_to_save(encoding):
    with pytest.raises(LectureError, match=r"a\.toml: .*Save As.*UTF-8"):
        read_lecture("format = 1\ntitle = 'Поезд'".encode(encoding), "a.toml")


@pytest.mark.parametrize("quote", ['"', '"""'])
@pytest.mark.parametrize(
    "latex",
    [r"\theta", r"\beta", r"\nu", r"\frac", r"\rho", r"\epsilon", r"\alpha", r"\underline", r"\\ b", r"\\[2pt]", r"\,"],
)
def test_latex_between_double_quotes_is_refused_with_the_remedy(latex, quote):
    with pytest.raises(LectureError, match=r"step 2, field “reveal”: \\.* in line 8 .*three single quotes"):
        with_second_step(f"text = 'a \" # [[step]]'\nreveal = {quote}It's $a {latex}$ # {quote}")
    assert with_second_step(f"reveal = '''It's $a {latex}$'''").steps[1].reveal.fill() == f"It's $a {latex}$"


@given(
    st.lists(st.sampled_from([*"\\\\\\ntbfrue \"'#,", "\\\\", "theta"]), max_size=8).map("".join),
    st.sampled_from(['"', '"""']),
)
def test_no_backslash_turns_into_a_control_character(text, quote):
    try:
        read = with_second_step(f"text = {quote}x{text}x{quote}").steps[1].text.source
    except LectureError as error:
        read = str(error)
    assert read.isprintable()


def test_backslashes_that_are_escaped_or_in_comments_are_read():
    step = with_second_step('# "\\theta"\ntext = "\\\\theta \\\\\\\\ \\"\\u00e9\\"" # "\\nu"').steps[1]
    assert step.text.fill() == '\\theta \\\\ "é"'


@pytest.mark.parametrize(
    ("fields", "field", "advice"),
    [
        ("qestion = 'a'", "qestion", "did you mean “question”"),
        ("view = 'two_tensor'", "view", "did you mean “rank_growth/two_tensors”"),
        (VIEW + "settings.temprature = 1", "settings.temprature", "did you mean “temperature”"),
        (VIEW + "settings.temperature = 1e9", "settings.temperature", "must be from"),
        (VIEW + "settings.temperature = nan", "settings.temperature", "finite number"),
        (VIEW + "settings.seed = true", "settings.seed", "a number, or text"),
        (VIEW + "settings.cut = 8\nruns.small = { side = 2 }", "runs.small.cut", "must be from 1 to 3"),
        ("view = 'rank_growth/order'\nsettings.order = 'shrot'", "settings.order", "did you mean “short”"),
        (VIEW + "controls = ['sides']", "controls", "did you mean “side”"),
        (VIEW + "controls = 'side'", "controls", "list of names"),
        ("controls = []", "controls", "needs a view"),
        (VIEW + "runs.cold = {}\ntext = '@[cld.rank]'", "text", "did you mean “cold”"),
        (VIEW + "runs.cold = {}\nreveal_run = 'colt'", "reveal_run", "did you mean “cold”"),
        (VIEW + "text = '@[rank + 1]'", "text", "is no placeholder"),
        (VIEW + "text = '@[rank'", "text", "is no placeholder"),
        ("text = '@[rank]'", "text", "needs a view"),
        ("text = '![a](a.png)'", "text", "cannot hold pictures"),
        (f"text = '{'a' * 10_001}'", "text", "at most 10,000"),
        ("minutes = '5'", "minutes", "without quotes"),
        ("minutes = 2,5", "minutes", "with a point"),
        ("minutes = −2", "minutes", "as a hyphen"),
        ("conceal = True", "conceal", "small letters"),
        ("text = “a”", "text", "straight quotes"),
        ("text = 'it's'", "text", "three single quotes"),
        ("text = plain words", "text", "between single quotes"),
        ("text = 'unclosed\nreveal = 'a'", "text", "Close the quote"),
        ("text = 'unclosed\nminutes = 1", "text", "Close the quote"),
        ("text = '''unclosed\n[[step]]\nminutes = 1", "text", "Close the quote"),
        (VIEW + "checks = [{ fact = 'a' }]", "checks[1]", "needs one of"),
        (VIEW + "checks = [{ fact = 'a', bellow = 1 }]", "checks[1].bellow", "did you mean “below”"),
        ("[step.exercise]\nkind = 'numbers'", "exercise.kind", "did you mean “number”"),
        (NUMBER, "exercise.answer", "missing"),
        (NUMBER + "answer = '3'", "exercise.answer", "without quotes"),
        (NUMBER + 'hint = "\\tau"', "exercise.hint", "single quotes"),
        (NUMBER + "answer = 1\nnotes = 'a'", "exercise.notes", "above the line [step.exercise]"),
        ("[step.exercise]\nkind = 'choice'\noptions = [{ text = 'a' }]", "exercise.options[1]", "misconception"),
        ("exercise = { kind = 'choice', options = [{ text = 'a', correct = true }] }", "exercise.options", "two or"),
        (TARGET, "exercise.median", "give a limit"),
        (TARGET + "median.below = 1\nworst.above = 1", "exercise.median", "one direction"),
        (TARGET + "median.below = 1\nseed = 'sed'", "exercise.seed", "did you mean “seed”"),
        (TARGET + "median.below = 1\nseeds = 51", "exercise.seeds", "from 1 to 50"),
    ],
    ids=lambda value: value[-25:],
)
def test_an_error_names_file_step_and_field(fields, field, advice):
    with pytest.raises(LectureError) as raised:
        with_second_step(fields)
    assert str(raised.value).startswith(f"my.toml, step 2, field “{field}”: ")
    assert advice in str(raised.value)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "format = 1"),
        ("format = 2\nnovelty = 1", "newer release"),
        (HEAD, "at least one step"),
        (HEAD + "[step]\ntitle = 'a'", "double brackets"),
        (HEAD + "[[steps]]\ntitle = 'a'", "did you mean “step”"),
        (HEAD + "[[step]]\ntitle = 'a'\n" * 301, "at most 300"),
        (HEAD + f"[[step]]\ntitle = 'a'\n{NUMBER}answer = 1\n" * 2, "step 2, field “id”.*step 1"),
        (HEAD + "#" * 1_000_000, "at most 1 MB"),
        (HEAD + "a = " + "[" * 5000, "too deeply|not valid TOML"),
        (HEAD + "order = " + "9" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_of_the_whole_file_is_named(text, advice):
    with pytest.raises(LectureError, match=advice):
        read_lecture(text.encode(), "a.toml")


@pytest.mark.parametrize("name", ["tour", "practice"])
def test_any_value_in_any_field_is_read_or_refused_cleanly(name):
    text, refused = (FROZEN / f"{name}.toml").read_text(encoding="utf-8"), 0
    for found in re.finditer(r"(?<= = )('[^'\n]+'|[\d.e-]+|true|\{[^{}\n]*\})", text):
        for value in ("''", "-1", "inf", "[]", "[[1]]", "{}", "{ a = { b = {} } }", "2020-01-01", "false"):
            try:
                read_lecture((text[: found.start()] + value + text[found.end() :]).encode(), "a.toml")
            except LectureError:
                refused += 1
    assert refused > 300


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ("text = '@[energy_rnk]'", "field “text”: there is no fact “energy_rnk”; did you mean “energy_rank”?"),
        ("checks = [{ fact = 'unrounded_rank', below = 8 }]", "“unrounded_rank” is 8.0, not below 8.0"),
        ("checks = [{ fact = 'unrounded_rank', equals = 6, within = 1.9 }]", "is 8.0, not 6.0"),
        ("checks = [{ fact = 'unrounded_rank', at_most = 'unrounded_rank', times = 2, plus = -9 }]", "at most 7.0"),
        ("checks = [{ fact = 'dense_memory', above = 1 }]", "a number is needed"),
        ("checks = [{ fact = 'dense_memory', is = 'x' }]", "not x"),
        (NUMBER + "answer = 8\nwrong = [{ answer = 'unrounded_rank', misconception = 'a' }]", "within the tolerance"),
        (TARGET.removeprefix(VIEW) + "median.above = 1", "already reach"),
        (TARGET.removeprefix(VIEW) + "median.below = 1\nsolution = { side = 2 }", "misses the target"),
    ],
)
def test_running_a_lecture_finds_what_is_false(fields, fault):
    (found,) = verify(with_second_step(VIEW + fields))
    assert found.startswith("my.toml, step 2")
    assert fault in found


@pytest.mark.parametrize(
    ("value", "style", "text", "latex"),
    [
        (12345, "", "12,345", "12{,}345"),
        (12345, "2", "12,000", "12{,}000"),
        (-1.2345e-7, "", "−1.23×10⁻⁷", r"-1.23\times 10^{-7}"),
        (-0.256, ".1%", "−25.6%", r"-25.6\%"),
        (-0.001, ".1f", "0.0", "0.0"),
        (float("inf"), "", "∞", r"\infty"),
    ],
)
def test_numbers_are_written_for_text_and_for_formulas(value, style, text, latex):
    assert (show(value, style), show(value, style, in_math=True)) == (text, latex)


def test_a_placeholder_knows_whether_it_stands_in_a_formula():
    text = r"\$5 `$` @[a] $x_{@[a]}$ @[a]" + "\n$$\n@[a]\n$$\n@[a]"
    prose = with_second_step(f"{VIEW}text = '''{text}'''").steps[1].text
    assert re.findall("[MT]", prose.fill(lambda slot: "M" if slot.in_math else "T")) == list("TMTMT")


@pytest.mark.parametrize("key", VIEWS)
def test_a_copied_step_gives_back_its_settings(key):
    settings = VIEWS[key].settings()
    assert read_lecture((HEAD + step_toml(key, settings)).encode(), "a.toml").steps[0].run == (key, settings)


@given(st.text("ab'\"\\t\t#é\n\x7f ", max_size=20), st.floats(1e-3, 1e3))
def test_a_copied_step_keeps_any_typed_text(formula, rate):
    settings = Toy(formula=formula, rate=rate, constants=(("a", 2.5),))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(VIEWS, "toy/toy", toy_view())
        text = HEAD + step_toml("toy/toy", settings)
        assert read_lecture(text.encode(), "a.toml").steps[0].run.settings == settings
    assert tomllib.loads(text)["step"][0]["settings"]["formula"] == formula


def test_the_numbers_in_a_typed_rule_are_settings_too():
    settings = VIEWS["step_rules/own"].settings(rule="0.5*α/(k + 1e-3) + 0.5", constants=(("0.5", 0.7), ("α", 3)))
    copied = step_toml("step_rules/own", settings)
    assert "settings.constants.'0.5' = 0.7" in copied
    for text in (copied, copied.replace("'0.5'", "0.5")):
        assert read_lecture((HEAD + text).encode(), "a.toml").steps[0].run.settings == settings


def test_the_manual_s_lecture_holds():
    example = re.search(r"```toml\n(format.*?)```", (ROOT / "docs/lectures.md").read_text(encoding="utf-8"), re.DOTALL)
    assert verify(read_lecture(example[1].encode(), "manual.toml")) == []


def test_a_bad_file_leaves_the_others_on_the_shelf(tmp_path):
    for name in ("tour.toml", "Cafe\u0301 1.2.TOML", "notes.toml.txt", "._tour.toml", "readme.md"):
        (tmp_path / name).write_text(TOUR.replace("A tour", "Mine"), encoding="utf-8")
    (tmp_path / "bad.toml").write_text("format = 1\ntitel = 'a'")
    (tmp_path / "folder.toml").mkdir()
    shelf = read_shelf([FROZEN, tmp_path, tmp_path / "gone"], {"tour.toml": TOUR})
    titles = {name: lecture.title[:4] for name, lecture in shelf.lectures.items()}
    assert titles == {"Café 1.2": "Mine", "tour": "Mine", "tour-uploaded": "A to", "practice": "Prac"}
    assert set(shelf.faults) == {"bad", "folder", "notes.toml.txt", "gone/"}


def test_the_command_checks_files(tmp_path, monkeypatch, capsys):
    (bad := tmp_path / "bad.toml").write_text(TOUR.replace("at_least = 10", "at_least = 17"), encoding="utf-8")
    for arguments, code, said in [
        (["--check", FROZEN / "tour.toml"], 0, "every check holds"),
        (["--check", bad, FROZEN / "tour.toml"], 1, "bad.toml, step 2, field “checks[2]”"),
        (["--lectures", bad], 2, "give the folder that holds it"),
    ]:
        monkeypatch.setattr(sys, "argv", ["ttmrf", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        assert (ended.value.code, said in "".join(capsys.readouterr())) == (code, True)
