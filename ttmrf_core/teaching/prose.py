"""Markdown with placeholders for facts. Nothing in it is ever run, and it loads nothing."""

import bisect
import math
import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from ttmrf_core.views import numbers

from .facts import Fact
from .fields import Place

_PLACEHOLDER = re.compile(r"@@\[|@\[([^\]\n]{0,100})(\]?)")
_INSIDE = re.compile(r"\s*([\w.-]+)\s*(?::\s*([1-9]|\.\d[f%])\s*)?")
_SPANS = re.compile(r"\\.|(`+)[^`]*\1|(\$\$?)(?:\\.|[^\\$])+\2", re.DOTALL)  # an escape, code, or mathematics
_PICTURE = re.compile(r"!\[[^\]]{0,500}\][(\[]")


class Slot(NamedTuple):
    fact: Fact
    style: str  # significant digits as "3", decimals as ".1f", or a percentage as ".0%"
    in_math: bool

    def fill(self) -> str:
        value = self.fact.value()
        if isinstance(value, str):
            return r"\text{" + re.sub(r"[\\{}$%#&_^~]", " ", value) + "}" if self.in_math else literal(value)
        return show(value, self.style, self.in_math)


class Prose(NamedTuple):
    parts: tuple[str | Slot, ...] = ()
    source: str = ""

    def __bool__(self) -> bool:
        return bool(self.parts)

    @property
    def facts(self) -> list[Fact]:
        return [part.fact for part in self.parts if isinstance(part, Slot)]

    def fill(self, slot: Callable[[Slot], str] = Slot.fill) -> str:
        """The Markdown to show. This computes whatever run it names."""
        return _inert("".join(part if isinstance(part, str) else slot(part) for part in self.parts))


def read_prose(text: str, place: Place, fact: Callable[[str, Place], Fact]) -> Prose:
    text = textwrap.dedent(text).strip()
    if _PICTURE.search(_SPANS.sub("", text)):
        raise place.error("a lecture cannot hold pictures, as it must work offline. Remove the “!” to make it a link")
    edges = [edge for span in _SPANS.finditer(text) if span[2] for edge in span.span()]
    parts: list[str | Slot] = []
    end = 0
    for found in _PLACEHOLDER.finditer(text):
        parts.append(text[end : found.start()])
        end = found.end()
        if found[0] == "@@[":
            parts.append("@[")
        elif found[2] and (inside := _INSIDE.fullmatch(found[1])):
            parts.append(Slot(fact(inside[1], place), inside[2] or "", bisect.bisect(edges, found.start()) % 2 == 1))
        else:
            raise place.error(
                f"“{found[0]}” is no placeholder. Write @[fact], @[run.fact], @[fact:2] for two digits, "
                "@[fact:.1f] for one decimal, @[fact:.0%] for a percentage, or @@[ for the characters @["
            )
    return Prose(tuple(part for part in [*parts, text[end:]] if part != ""), text)


def show(value: float, style: str = "", in_math: bool = False) -> str:
    if math.isnan(value):
        return r"\text{undefined}" if in_math else "undefined"
    if not style.startswith("."):
        digits = int(style or (15 if float(value).is_integer() and abs(value) < 1e6 else 3))
        rounded = float(f"{value:.{digits}g}")
        return numbers.latex(rounded, digits) if in_math else numbers.plain(rounded, digits)
    percent = style.endswith("%")
    text = numbers.fixed(100 * value if percent else value, int(style[1])) + "%" * percent
    return text.replace("−", "-").replace("%", r"\%") if in_math else text


def literal(text: str) -> str:
    """Markdown that shows `text` as it is.

    Streamlit looks for icons, arrows and addresses after it has undone the escapes, so a word joiner breaks those up.
    """
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"\\[:@](?=\S)|www(?=\\\.)|\\[-<>~](?=\\[-=>])", "\\g<0>\u2060", escaped)


def unmarked(markdown: str) -> str:
    """The plain text of what is made of `literal` text and bold type."""
    return re.sub(r"\\(.)|\*\*|\u2060", r"\1", markdown)


def _inert(markdown: str) -> str:
    """Without the two constructs that make a browser fetch something: pictures, and diagrams, which may hold them."""
    return re.sub(r"([`~]{3}[ \t]*)(?=[^\s`~])", r"\1text ", markdown.replace("![", "! ["))
