"""The file in which a student takes their work away. Every later release must open format 1 whole."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from unicodedata import normalize

from .fields import Place, Table
from .lecture import Lecture
from .source import decode
from .work import FIELDS, Entry, Version, Work, well_formed

FORMAT = 1
MAX_BYTES = 5_000_000  # what a browser stores for one site
MAX_ENTRIES = 5000
_KIND = "ttmrf homework"
_DERIVED = ("result", "report")


class Opened(NamedTuple):
    exercises: int
    differing: int  # on which there was other work already, which is kept as another version


def write_work(work: Work, lectures: Mapping[str, Lecture], dashboard: str) -> bytes:
    """All the work, whether or not its lecture is at hand. `dashboard` is the address that links start with."""
    steps = {(name, step.id): step for name, lecture in lectures.items() for step in lecture.steps if step.exercise}
    rows: list[dict[str, Any]] = []
    for entry in work.entries():
        row: dict[str, Any] = {"lecture": entry.lecture, "exercise": entry.exercise}
        if step := steps.get((entry.lecture, entry.exercise)):
            row |= {"step": step.place.step, "question": step.question.source}
            if step.run:
                run = step.run.at(entry.get("link"))
                row |= {"settings": run.settings.to_query(), "address": dashboard + run.link}
        rows.append(row | entry.version | ({"others": entry.others} if entry.others else {}))
    rows.sort(key=lambda row: (row["lecture"], row.get("step", 0)))
    text = json.dumps({"kind": _KIND, "format": FORMAT, "exercises": rows}, ensure_ascii=False, indent=2)
    return f"{text}\n".encode(errors="replace")


def open_work(content: bytes, file: str, work: Work) -> Opened:
    """Add the file's work to `work`, which loses nothing. A file with a fault raises a ValueError and adds nothing."""
    rows = [_row(table) for table in _head(content, file).tables("exercises", MAX_ENTRIES)]
    grouped: dict[tuple[str, str], list[Version]] = {}
    for lecture, exercise, versions in rows:  # Of two rows on one exercise, the later is shown.
        kept = grouped.setdefault((lecture, exercise), [{}])
        kept += [kept[0], *versions[1:]] if versions[0] else versions[1:]
        kept[0] = versions[0] or kept[0]
    differing = 0
    for (lecture, exercise), versions in grouped.items():
        entry = Entry(work, lecture, exercise)
        here, shown = entry.version, versions[0] or entry.version
        displaced = (
            [] if all(shown.get(field) == text for field, text in here.items() if field not in _DERIVED) else [here]
        )
        differing += len(displaced)
        entry.show(shown, [*displaced, *entry.others, *versions[1:]])
    return Opened(len(grouped), differing)


def _head(content: bytes, file: str) -> Table:
    place = Place(file)
    text = decode(content, place, MAX_BYTES)
    try:
        values = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise place.error(f"this is not saved work, or it is damaged: {error}") from None
    if not isinstance(values, dict) or values.get("kind") != _KIND:
        raise place.error("this is not work that ttmrf has saved")
    head = Table(values, place)
    head.require_format(FORMAT)
    head.get("exercises")
    return head


def _row(table: Table) -> tuple[str, str, list[Version]]:
    lecture, exercise = (well_formed(normalize("NFC", table.text(name))) for name in ("lecture", "exercise"))
    return lecture, exercise, [_version(version) for version in (table, *table.tables("others", MAX_ENTRIES))]


def _version(table: Table) -> Version:
    return {field: well_formed(text) for field in FIELDS if (text := table.text(field, "", MAX_BYTES))}
