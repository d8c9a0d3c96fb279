"""A student's work, as cells of text with the time of their last change.

The browser holds the cells, and a session holds a copy. Of two copies of one cell the later wins, so a change
to an answer never undoes one to the explanation. The names of the cells are stored, and must keep their meaning.
"""

import contextlib
import json
import time
from collections.abc import Mapping
from typing import NamedTuple

# answer: what was last checked, as typed text, an option's text or a link. result: "right" or "wrong".
# report: how a target was met or missed. draft: what stands in the box. link: the view as the student has set it.
FIELDS = ("answer", "result", "report", "draft", "explanation", "link")
OTHERS = "others"  # a JSON list of the other versions of an entry, which came from files
UPLOAD = "upload"  # the text of an uploaded lecture, filed under its file name

Version = dict[str, str]  # by field, without the empty ones


class Address(NamedTuple):
    lecture: str
    exercise: str
    field: str

    @property
    def key(self) -> str:
        return json.dumps(self)


class Cell(NamedTuple):
    time: int  # milliseconds since 1970
    text: str


class Work:
    def __init__(self) -> None:
        self.loaded = False  # whether the browser has sent what it holds
        self.cells: dict[Address, Cell] = {}
        self.written: dict[Address, Cell] = {}  # here, and so for the browser to keep
        self.stamps: dict[str, int] = {}  # the time of each cell by key, also of those that made no sense

    def get(self, address: Address) -> str:
        return self.cells.get(address, Cell(0, "")).text

    def put(self, address: Address, text: str) -> None:
        if text != self.get(address):
            # The browser's clock may be ahead of ours.
            now = max(time.time_ns() // 1_000_000, self.stamps.get(address.key, 0) + 1)
            self.cells[address] = self.written[address] = Cell(now, text)
            self.stamps[address.key] = now

    def absorb(self, sent: Mapping[str, object]) -> None:
        """Take the browser's cells, where they are later than ours."""
        self.loaded = True
        for key, value in sent.items():
            match value:
                case [int(stamp), str(text)] if stamp > self.stamps.get(key, -1):
                    self.stamps[key] = stamp
                    match _parsed(key):
                        case [str(lecture), str(exercise), str(field)]:
                            address = Address(well_formed(lecture), well_formed(exercise), field)
                            self.cells[address] = Cell(stamp, well_formed(text))
                            self.written.pop(address, None)

    def entries(self) -> list["Entry"]:
        """Every exercise on which there is work."""
        names = {address[:2] for address, cell in self.cells.items() if address.field != UPLOAD and cell.text}
        return [Entry(self, *name) for name in sorted(names)]

    def uploads(self) -> dict[str, str]:
        return {at.lecture: cell.text for at, cell in sorted(self.cells.items()) if at.field == UPLOAD and cell.text}

    def keep_upload(self, file: str, text: str) -> None:
        """With no text, forget it."""
        self.put(Address(file, "", UPLOAD), text)


class Entry(NamedTuple):
    """The work on one exercise."""

    work: Work
    lecture: str
    exercise: str

    def address(self, field: str) -> Address:
        return Address(self.lecture, self.exercise, field)

    def get(self, field: str) -> str:
        return self.work.get(self.address(field))

    def put(self, field: str, text: str) -> None:
        self.work.put(self.address(field), text)

    @property
    def version(self) -> Version:
        return {field: text for field in FIELDS if (text := self.get(field))}

    @property
    def others(self) -> list[Version]:
        listed = _parsed(self.get(OTHERS))
        versions = [other for other in listed if isinstance(other, dict)] if isinstance(listed, list) else []
        return [{field: str(other[field]) for field in FIELDS if field in other} for other in versions]

    def show(self, version: Version, others: list[Version]) -> None:
        """Make `version` the one in sight, and keep `others`, each once."""
        for field in FIELDS:
            self.put(field, version.get(field, ""))
        kept = dict.fromkeys(json.dumps(other, sort_keys=True) for other in others if other and other != version)
        self.put(OTHERS, f"[{', '.join(kept)}]" if kept else "")

    def revise(self, **changes: str) -> None:
        """Change fields, and keep what was there as another version."""
        revised = {field: text for field, text in (self.version | changes).items() if text}
        self.show(revised, [self.version, *self.others])

    def forget_answer(self) -> None:
        for field in ("answer", "result", "report", "draft"):
            self.put(field, "")

    def set_aside(self, seconds: float) -> None:
        """Put an answer that is older than this out of sight, as another version."""
        answer = self.work.cells.get(self.address("answer"))
        if answer and answer.text and time.time() - answer.time / 1000 > seconds:
            self.show({}, [self.version, *self.others])

    def next_version(self) -> None:
        first, *rest = *self.others, self.version
        self.show(first, rest)


def well_formed(text: str) -> str:
    """JSON can hold half a surrogate pair, and no page can."""
    return text.encode(errors="replace").decode()


def _parsed(text: str) -> object:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
