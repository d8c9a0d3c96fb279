"""Reads the fields of a table, with errors that name the file, the step and the field."""

import difflib
import math
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple, Self

from ttmrf_core.views.controls import quoted

MAX_TEXT = 10_000


class LectureError(ValueError):
    """A fault in a lecture file. The message is plain text."""


class Place(NamedTuple):
    file: str
    step: int = 0  # from 1; 0 is the head of the file
    field: str = ""

    def at(self, name: str) -> Self:
        return self._replace(field=f"{self.field}.{name[:40]}".lstrip("."))

    def error(self, problem: str) -> LectureError:
        parts = [self.file, self.step and f"step {self.step}", self.field and f"field “{self.field}”"]
        return LectureError(f"{', '.join(part for part in parts if part)}: {problem}")


def unknown(noun: str, name: str, known: Collection[str]) -> str:
    """Say that there is no such name, and give the nearest or else all."""
    endings = {valid.rpartition("/")[2]: valid for valid in known}
    spellings = endings | {valid: valid for valid in known}
    if near := difflib.get_close_matches(name[:80].lower(), spellings, 1):
        return f"there is no {noun} {quoted(name)}; did you mean “{spellings[near[0]]}”?"
    return f"there is no {noun} {quoted(name)}; " + (f"choose from {', '.join(known)}" if known else "none is defined")


class Table:
    """A field that has no default is required."""

    def __init__(self, values: object, place: Place) -> None:
        if not isinstance(values, dict):
            raise place.error("this must be a table, such as { name = value }")
        self.values: Mapping[str, Any] = values
        self.place = place

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def only(self, *names: str) -> Self:
        for name in self.values:
            if name not in names:
                raise self.error(name, unknown("field", name, names))
        return self

    def require_format(self, known: int) -> None:
        if (version := self.number("format")) != known:
            raise self.error("format", f"this ttmrf reads format {known}; format {version:g} may need a newer release")

    def error(self, name: str, problem: str) -> LectureError:
        return self.place.at(name).error(problem)

    def get(self, name: str, default: object = None) -> Any:
        if name not in self and default is None:
            raise self.error(name, "this field is missing")
        return self.values.get(name, default)

    def text(self, name: str, default: str | None = None, longest: int = MAX_TEXT) -> str:
        value = self.get(name, default)
        if not isinstance(value, str):
            raise self.error(name, "this must be text between quotes")
        if len(value) > longest:
            raise self.error(name, f"this may have at most {longest:,} characters")
        if default is None and not value.strip():
            raise self.error(name, "this must not be empty")
        return value

    def line(self, name: str, default: str | None = None) -> str:
        return unicodedata.normalize("NFC", " ".join(self.text(name, default, 300).split()))

    def option(self, name: str, options: Collection[str], default: str | None = None) -> str:
        value = self.text(name, default)
        if name in self and value not in options:
            raise self.error(name, unknown(name, value, options))
        return value

    def number(self, name: str, default: float | None = None, low: float = -1e300, high: float = 1e300) -> float:
        value = self.get(name, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not -math.inf < value < math.inf:
            raise self.error(name, "this must be a finite number, without quotes")
        if not low <= value <= high:
            raise self.error(name, f"this must be from {low:g} to {high:g}")
        return float(value)

    def flag(self, name: str, default: bool) -> bool:
        value = self.get(name, default)
        if not isinstance(value, bool):
            raise self.error(name, "this must be true or false, without quotes")
        return value

    def names(self, name: str, noun: str, known: Collection[str]) -> tuple[str, ...]:
        values = self.get(name, [])
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise self.error(name, "this must be a list of names, such as ['first', 'second']")
        for value in values:
            if value not in known:
                raise self.error(name, unknown(noun, value, known))
        return tuple(values)

    def table(self, name: str) -> "Table":
        return Table(self.get(name, {}), self.place.at(name))

    def tables(self, name: str, most: int) -> Iterator["Table"]:
        values = self.get(name, [])
        if not isinstance(values, list):
            raise self.error(name, "this must be a list of tables; in a heading, use double brackets: [[…]]")
        if len(values) > most:
            raise self.error(name, f"this may have at most {most} entries")
        return (Table(value, self.place.at(f"{name}[{index}]")) for index, value in enumerate(values, 1))
