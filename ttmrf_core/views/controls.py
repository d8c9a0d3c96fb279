"""The kinds of control. Each checks a value, and reads one from the text of a link."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ttmrf_core import checks

from . import uploads
from .numbers import plain

_LONGEST_ENTRY = 200  # characters, so that valid settings always fit a request


@dataclass(frozen=True, eq=False)
class Slider:
    """A number. The thumb stops at `values`, but a link may hold anything in range.

    With whole numbers for `low` and `high`, the setting is a whole number too.
    """

    label: str
    symbol: str
    low: float
    high: float
    default: float
    step: float = 1
    log_steps: int = 0  # if set, the scale is logarithmic, with this many steps
    marks: Mapping[float, str] = field(default_factory=dict)  # clickable; "" shows the value
    unit: str = ""
    zero: str = ""  # what to call the value 0, if it has a meaning of its own
    more: bool = False  # out of sight until "More" is opened
    playable: bool = False  # with buttons that play, pause and step through the values

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @cached_property
    def values(self) -> list[float]:
        """Round numbers along the track. The default and each mark replace their nearest neighbour."""
        if self.log_steps:
            exact = np.geomspace(self.low, self.high, self.log_steps + 1)
            stops = exact.round() if self.whole else np.array([float(f"{value:.3g}") for value in exact])
        else:
            stops = np.linspace(self.low, self.high, round((self.high - self.low) / self.step) + 1).round(10)
        special = [self.low, self.high, self.default, *self.marks]
        stops = np.delete(stops, [np.abs(stops - value).argmin() for value in special])
        return sorted({self.check(int(value) if self.whole else value) for value in [*stops.tolist(), *special]})

    def position(self, value: float) -> int:
        return int(np.abs(np.subtract(self.values, value)).argmin())

    def show(self, value: float) -> str:
        number = f"{value:,}" if self.whole and value > 1e6 else plain(value, 6)
        return self.zero if self.zero and not value else f"{number} {self.unit}".rstrip()

    def check(self, value: object) -> float:
        if self.whole:
            return checks.integer(self.label, value, int(self.low), self.high)
        return checks.number(self.label, value, self.low, self.high)

    def parse(self, text: str) -> float:
        try:
            number = float(text.replace("−", "-").replace("–", "-"))
        except ValueError:
            hint = ", with a point for decimals and no commas" if "," in text else ""
            raise ValueError(f"{self.label} must be a number{hint}, not {quoted(text)}") from None
        return self.check(int(number) if abs(number) < 1e15 and number.is_integer() else number)


@dataclass(frozen=True, eq=False)
class Choice:
    """One of a few names, each with the words that show it. The first is the default."""

    label: str
    options: Mapping[str, str]
    more: bool = False  # out of sight, in a menu

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def show(self, value: str) -> str:
        return self.options[value]

    def check(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise ValueError(f"{self.label} must be {' or '.join(self.options)}, not {quoted(str(value))}")
        return value

    def parse(self, text: str) -> str:
        return self.check(text.strip().lower())


@dataclass(frozen=True, eq=False)
class Choices:
    """One or more of a few names. The setting joins them by commas, in the order of `options`."""

    label: str
    options: Mapping[str, str]
    default: str

    def show(self, value: str) -> str:
        return ", ".join(self.options[name] for name in value.split(","))

    def check(self, value: object) -> str:
        names = [name.strip().lower() for name in str(value).split(",") if name.strip()]
        for name in names or [""]:
            if name not in self.options:
                raise ValueError(f"{self.label} must be one or more of {', '.join(self.options)}, not {quoted(name)}")
        return ",".join(name for name in self.options if name in names)

    def parse(self, text: str) -> str:
        return self.check(text)


@dataclass(frozen=True, eq=False)
class Kept:
    """Entries that buttons add and remove, such as pinned runs. The setting joins them by semicolons.

    A button adds only its key in `offers`. `complete` turns that into an entry from the other settings
    as they then are, or checks an entry that is whole; it returns the entry and the words that show it.
    """

    label: str
    offers: Mapping[str, str]  # and the words on their buttons
    complete: Callable[[str], tuple[str, str]]
    most: int
    trail: bool = False  # Each entry builds on the one before, so only the last can be taken back.
    default: str = ""
    more: bool = True  # It is a button, not a control that a reader must understand.

    def words(self, value: str) -> list[str]:
        return [self.complete(entry)[1] for entry in value.split(";") if entry]

    def show(self, value: str) -> str:
        return "; ".join(self.words(value)) or "none"

    def check(self, value: object) -> str:
        entries = [entry.strip() for entry in str(value).split(";") if entry.strip()]
        if len(entries) > self.most:
            raise ValueError(f"{self.label} can hold at most {self.most}, not {len(entries)}")
        if any(len(entry) > _LONGEST_ENTRY for entry in entries):
            raise ValueError(f"{self.label} can hold no entry of more than {_LONGEST_ENTRY} characters")
        return ";".join(self.complete(entry)[0] for entry in entries)

    def parse(self, text: str) -> str:
        return self.check(text)


@dataclass(frozen=True, eq=False)
class Text:
    """A line that the user types, such as a formula."""

    label: str
    default: str
    longest: int = 200
    examples: Mapping[str, str] = field(default_factory=dict)  # by the words on their buttons
    guide: str = ""  # Markdown, shown with the examples

    def show(self, value: str) -> str:
        return quoted(value)

    def check(self, value: object) -> str:
        if not isinstance(value, str) or len(value) > self.longest:
            raise ValueError(f"{self.label} must be text of at most {self.longest} characters")
        return value

    def parse(self, text: str) -> str:
        return self.check(text)


@dataclass(frozen=True, eq=False)
class Upload:
    """A file. The setting is its key in `uploads`, or "" if there is none."""

    label: str
    default: str = ""

    def show(self, value: str) -> str:
        return quoted(uploads.fetch(value).name) if value else "the page without it"

    def check(self, value: object) -> str:
        if value != "":
            uploads.fetch(str(value))
        return str(value)

    def parse(self, text: str) -> str:
        return self.check(text)


Control = Slider | Choice | Choices | Kept | Text | Upload


def quoted(text: str) -> str:
    """A user's text for a message, cut short."""
    return f"“{checks.shortened(text)}”"
