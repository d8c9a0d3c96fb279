"""Model, evidence, lecture and saved-homework files."""

import json
import math
import re
from decimal import Decimal
from pathlib import Path
from random import Random

import numpy as np

from ttmrf_core import mrf
from ttmrf_core.teaching import LectureError, load_lecture, read_lecture
from ttmrf_core.teaching.work import Work
from ttmrf_core.teaching.work_file import open_work, write_work
from ttmrf_core.views.catalog import VIEWS

from .target import Target, text_of

_FROZEN = Path(__file__).parents[1] / "tests/teaching/version_1"
_LECTURES = [path.read_text(encoding="utf-8") for path in sorted(_FROZEN.glob("*.toml"))]
_SAVED = (_FROZEN / "work.json").read_text(encoding="utf-8")
_PRACTICE = {"practice": load_lecture(_FROZEN / "practice.toml")}
_EVIDENCE = b"@"  # parts a model from its evidence


def _model_and_evidence(random: Random) -> str:
    counts = [random.randint(1, 3) for _ in range(random.randint(1, 5))]
    variables = range(len(counts))
    scopes = [random.sample(variables, random.randint(0, min(3, len(counts)))) for _ in range(random.randint(0, 5))]
    lines: list[list[object]] = [[random.choice(["MARKOV", "BAYES"])], [len(counts)], [*counts], [len(scopes)]]
    lines += [[len(scope), *scope] for scope in scopes]
    for size in (math.prod(counts[variable] for variable in scope) for scope in scopes):
        lines += [[size], [*random.choices(["0", "1", "0.25", "3e2", "1e-400", "7.5E+400"], k=size)]]
    if random.random() < 0.5:
        observed = random.sample(variables, random.randint(0, len(counts)))
        lines += [[_EVIDENCE.decode()], [1] * random.randint(0, 1), [len(observed)]]
        lines += [[variable, random.randrange(counts[variable])] for variable in observed]
    return "\n".join(" ".join(map(str, line)) for line in lines)


def _check_model(data: bytes) -> bool:
    text, parted, evidence = data.partition(_EVIDENCE)
    try:
        model = mrf.read_uai(text, evidence if parted else None)
    except ValueError as error:
        if not re.match("the (model|evidence) file", str(error)) or len(str(error)) > 500:
            raise
        return False
    assert (model.tables > -np.inf).all()
    first = np.zeros(model.variable_count, int)
    energy, expected = model.energy(first), _first_energy(text_of(text))
    assert math.isclose(energy, expected, rel_tol=1e-9, abs_tol=1e-9) or (parted and energy == math.inf)
    return True


def _first_energy(text: str) -> float:
    """The energy of the labelling 0, 0, … in a valid file, read one word at a time."""
    lines = [line.partition("#")[0] for line in re.split("[\r\n]", text.removeprefix("\ufeff"))]
    words = iter([word for line in lines if line.split()[:1] != ["c"] for word in line.split()][1:])

    def counted() -> list[str]:
        return [next(words) for _ in range(int(float(next(words))))]

    counted()
    scopes = [counted() for _ in range(int(float(next(words))))]
    firsts = [counted()[0].lower().partition("e") for _ in scopes]
    return -sum(
        float(Decimal(digits).ln()) + float(power or 0) * math.log(10) if Decimal(digits) else -math.inf
        for digits, _, power in firsts
    )


def _lecture(random: Random) -> str:
    """One or two steps, with some values of another type."""
    head, *steps = random.choice(_LECTURES).split("[[step]]")
    text = "[[step]]".join([head, *random.sample(steps, random.randint(1, 2))])
    values = ["1", "-1", "1e300", "nan", "true", "''", "'a.b'", "[]", "[1]", "[{}]", "{}", "{ a = {} }", "2020-01-01"]
    values += ["9" * 400, "'@[x]'", *map(repr, random.sample(list(VIEWS), 3))]
    return re.sub(r"(?<== )('[^'\n]+'|[\d.]+)", lambda old: random.choice(values + [old[0]] * 600), text)


def _check_lecture(data: bytes) -> bool:
    try:
        lecture = read_lecture(data, "talk.toml")
    except LectureError as error:
        if not str(error).encode().startswith(b"talk.toml"):
            raise
        return False
    for step in lecture.steps:
        assert step.title
        for prose in (step.text, step.question, step.reveal, step.notes):
            assert "![" not in prose.fill(lambda _: "1")
        if step.run:
            assert step.run.settings.from_query(step.run.settings.to_query()) == (step.run.settings, [])
    return True


def _saved_work(random: Random) -> str:
    saved = json.loads(_SAVED)
    rows = saved["exercises"] = [dict(row) for row in random.choices(saved["exercises"], k=random.randint(0, 4))]
    for row in random.sample(rows, len(rows) // 2):
        odd: list[object] = [None, 1, "", "x", "\ud800", "a=1&%", "http://[", [], [1], [{}], [{"answer": "2"}], {}]
        row[random.choice([*row, "others", "link", "draft"])] = random.choice(odd)
    return json.dumps(saved)


def _check_saved_work(data: bytes) -> bool:
    """What opens can be saved, and opens again the same. What does not open adds nothing."""
    work, again = Work(), Work()
    try:
        open_work(data, "work.json", work)
    except LectureError:
        assert not work.cells
        return False
    open_work(write_work(work, _PRACTICE, "/"), "work.json", again)
    before, after = ([(*entry[1:], entry.version, entry.others) for entry in w.entries()] for w in (work, again))
    assert before == after
    return True


UAI = Target(_model_and_evidence, _check_model, ("MARKOV", "#", "\nc ", "1e", "3", "32", "33", "1e-400", "0e999", "@"))
LECTURE = Target(
    _lecture, _check_lecture, ("[[step]]", "[step.exercise]", "[step.runs.a]", "'''", '"""', "@[", "![", "$$", "`", ".")
)
HOMEWORK = Target(_saved_work, _check_saved_work, ("null", "true", "NaN", r"\ud800", r"\u0000", '"others":[{}],'))
