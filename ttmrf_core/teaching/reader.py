"""Reads a lecture file. Whatever version 1 accepts today, it must accept and mean in every later release."""

import os
import unicodedata
from pathlib import Path

from .exercise_reader import read_exercise
from .facts import ORDERS, Check, Run
from .fields import Place, Table
from .lecture import Lecture, Step
from .scope import Scope, read_scope, setting_names
from .source import MAX_BYTES, parse

FORMAT = 1
MAX_STEPS = 300
MAX_CHECKS = 50
_STEP_FIELDS = (
    *("title", "id", "text", "question", "reveal", "notes", "minutes", "layout"),
    *("view", "settings", "controls", "conceal", "runs", "reveal_run", "checks", "exercise"),
)


def load_lecture(path: str | os.PathLike[str]) -> Lecture:
    """Read a file, or raise a LectureError. This runs no view; `verify` does."""
    return read_lecture(content_of(Path(path)), Path(path).name)


def content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Place(path.name).error(f"the file cannot be read: {error.strerror}") from None


def read_lecture(content: bytes, file: str) -> Lecture:
    head = parse(content, file)
    if "format" not in head:
        raise head.error("format", f"this field is missing; start the file with the line: format = {FORMAT}")
    head.require_format(FORMAT)
    head.only("format", "title", "summary", "kind", "order", "step")
    title, summary = head.line("title"), Scope(None, {}, {}).prose(head, "summary")
    homework = head.option("kind", ("lecture", "homework"), "lecture") == "homework"
    tables = enumerate(head.tables("step", MAX_STEPS), 1)
    steps = tuple(_step(Table(table.values, Place(file, number))) for number, table in tables)
    if not steps:
        raise head.error("step", "a lecture needs at least one step; start each with the line [[step]]")
    _refuse_shared_ids(steps)
    return Lecture(name_of(file), title, summary, homework, head.number("order", 1000), steps)


def name_of(file: str) -> str:
    """The name in a link. macOS stores accents apart from their letters, and a keyboard does not."""
    return unicodedata.normalize("NFC", Path(file).stem)


def _step(table: Table) -> Step:
    title = table.only(*_STEP_FIELDS).line("title")
    scope = read_scope(table)
    run, revealed_run = scope.run, _revealed_run(table, scope)
    for name in table.table("exercise").values:
        if name in _STEP_FIELDS:
            raise table.table("exercise").error(name, "move this field of the step above the line [step.exercise]")
    exercise = read_exercise(table.table("exercise"), scope) if "exercise" in table else None
    asks = "question" in table or "reveal" in table or "exercise" in table
    by_default = (
        bool(run) and asks and "reveal_run" not in table and table.table("exercise").get("kind", "") != "target"
    )
    return Step(
        place=table.place,
        id=table.line("id", "") or title,
        title=title,
        text=scope.prose(table, "text"),
        question=scope.prose(table, "question"),
        reveal=scope.prose(table, "reveal"),
        notes=scope.prose(table, "notes"),
        minutes=table.number("minutes", 0, 0, 600),
        run=run,
        revealed_run=revealed_run,
        runs=scope.runs,
        controls=table.names("controls", "control", setting_names(run.settings))
        if run and "controls" in table
        else None,
        conceal=table.flag("conceal", by_default),
        layout=table.option("layout", ("beside", "above"), ""),
        checks=tuple(check for row in table.tables("checks", MAX_CHECKS) for check in _checks(row, scope)),
        exercise=exercise,
    )


def _revealed_run(table: Table, scope: Scope) -> Run | None:
    return scope.runs[table.option("reveal_run", scope.runs)] if "reveal_run" in table else scope.run


def _checks(table: Table, scope: Scope) -> list[Check]:
    table.only("fact", *ORDERS, "equals", "is", "times", "plus", "within")
    fact = scope.fact(table.line("fact"), table.place)
    if "within" in table and "equals" not in table:
        raise table.error("within", "this goes with the field “equals”")
    scale = table.number("times", 1), table.number("plus", 0), table.number("within", 0, 0)
    checks = [Check(fact, name, scope.quantity(table, name), *scale) for name in (*ORDERS, "equals") if name in table]
    if "is" in table:
        checks.append(Check(fact, "is", table.text("is", "")))
    if not checks:
        raise table.place.error(f"a check needs one of the fields {', '.join(ORDERS)}, equals or is")
    return checks


def _refuse_shared_ids(steps: tuple[Step, ...]) -> None:
    first: dict[str, Step] = {}
    for step in steps:
        if step.exercise and (other := first.setdefault(step.id, step)) is not step:
            raise step.place.at("id").error(
                f"work on this exercise would be saved under the same name as that on step {other.place.step}. "
                "Give one of them another title, or an id"
            )
