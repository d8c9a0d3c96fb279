"""The text of a UAI model or evidence file as a run of numbers, with errors that name the line."""

import math
import os
import re
import sys
from bisect import bisect_right
from collections.abc import Callable
from decimal import Decimal
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints

Source = str | os.PathLike[str] | bytes

MAX_FILE_BYTES = 128_000_000
MAX_EXPONENT = 10**15

_BLOCK = 2**16  # characters converted at a time
_WORD = re.compile(r"\S+")
_REST_OF_WORD = re.compile(r"\S*")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+([eE][-+]?\d+)?")


class Numbers:
    """The words of a file, counted from 0 after an optional leading `keyword`, converted as they are asked for.

    `values[:count]` holds the numbers converted so far, NaN for one outside the range of floats.
    `energies[:count]` holds −log of each, also outside that range, and NaN where there is no such energy.
    """

    def __init__(self, source: Source, kind: str) -> None:
        if not isinstance(source, str | os.PathLike | bytes):
            raise ValueError(f"the {kind} file must be a path or bytes, not {type(source).__name__}")
        self.name = f"the {kind} file" if isinstance(source, bytes) else os.fspath(source)
        self.text = _without_comments(_read_text(source, self.name))
        self.keyword, self._offset = "", 0
        if (first := _WORD.search(self.text)) and first[0].upper() in ("MARKOV", "BAYES"):
            self.keyword, self._offset = first[0], first.end()
        self.values: Floats = np.empty(len(self.text) // 2)
        self.energies: Floats = np.empty(len(self.values))
        self.count = 0
        self._blocks: list[tuple[int, int]] = []  # each block's first number and its offset in the text

    def has(self, count: int) -> bool:
        """Whether the file holds `count` numbers or more; converts at least that many if it does."""
        while self.count < count and self._offset < len(self.text):
            self._convert_block()
        return self.count >= count

    def integers(self, places: Ints, low: int, high: ArrayLike, describe: Callable[[int], str]) -> Ints:
        """The whole numbers at the ascending `places`; `describe(i)` says what the one at places[i] is."""
        if len(places) and not self.has(int(places[-1]) + 1):
            raise self.ends_before(describe(int(np.searchsorted(places, self.count))))
        values, highs = self.values[places], np.asarray(high)
        valid = (values >= low) & (values <= highs) & (values == np.floor(values))
        if not valid.all():
            at = int(valid.argmin())
            span = f"from {low} to {np.broadcast_to(highs, values.shape)[at]:,}"
            place = int(places[at])
            raise self.error(place, f"{describe(at)} must be a whole number {span}, not {self.word(place)}")
        return values.astype(np.int64)

    def integer(self, place: int, low: int, high: int, meaning: str) -> int:
        return int(self.integers(np.array([place]), low, high, lambda _: meaning)[0])

    def word(self, place: int) -> str:
        """A word as it is written, quoted and cut to a length that suits a message."""
        return quoted(self._find(place)[0])

    def error(self, place: int, message: str) -> ValueError:
        line = self.text.count("\n", 0, self._find(place).start())
        return ValueError(f"{self.name}, line {line}: {message}")

    def ends_before(self, missing: str) -> ValueError:
        line = self.text.rstrip().count("\n")
        return ValueError(f"{self.name} ends at line {line}, before {missing}; complete it or correct its counts")

    def _find(self, place: int) -> re.Match[str]:
        first, offset = self._blocks[bisect_right(self._blocks, place, key=lambda block: block[0]) - 1]
        return next(islice(_WORD.finditer(self.text, offset), place - first, None))

    def _convert_block(self) -> None:
        end = next(_REST_OF_WORD.finditer(self.text, self._offset + _BLOCK)).end()
        words = self.text[self._offset : end].split()
        self._blocks.append((self.count, self._offset))
        try:
            values = np.fromiter(map(float, words), np.float64, len(words))
        except ValueError:
            at = next(at for at, word in enumerate(words) if not _is_number(word))
            raise self.error(self.count + at, _not_a_number(words[at])) from None
        block = slice(self.count, self.count + len(words))
        self.values[block], self.energies[block] = _values_and_energies(values, words)
        self.count, self._offset = block.stop, end


def quoted(word: str) -> str:
    return repr(checks.shortened(word))


def _read_text(source: Source, name: str) -> str:
    try:
        if isinstance(source, bytes):
            content = source
        else:
            with Path(source).open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{name} cannot be read: {error.strerror}; check the path") from error
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB; use a smaller model")
    if content.startswith((b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ")):
        raise ValueError(f"{name} is compressed (gzip, zip, bzip2 or xz); unpack it first")
    if b"\0" in content:
        raise ValueError(f"{name} is binary or UTF-16; save it as plain text in UTF-8")
    return content.decode("utf-8-sig", errors="replace")


def _without_comments(text: str) -> str:
    """The text with a line feed before every line, less `#` comments and lines whose first word is `c`."""
    text = "\n" + text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(r"\n[ \t]*c(?!\S).*", "\n", re.sub(r"#.*", "", text))


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def _not_a_number(word: str) -> str:
    if _DECIMAL_COMMA.fullmatch(word[:100]):
        advice = "write a decimal point in place of a decimal comma, and spaces between numbers"
    elif "," in word or ";" in word:
        advice = "separate numbers with spaces, not commas or semicolons"
    else:
        advice = "correct it, remove it, or put # before a comment"
    return f"{quoted(word)} is not a number; {advice}"


def _values_and_energies(values: Floats, words: list[str]) -> tuple[Floats, Floats]:
    """Zeros, subnormals and infinities are read again from their words, since rounding may have made them."""
    with np.errstate(divide="ignore", invalid="ignore"):
        energies = 0.0 - np.log(values)
    extreme = np.flatnonzero((np.abs(values) < sys.float_info.min) | np.isinf(values))
    extreme_words = [words[at] for at in extreme.tolist()]
    exact = {word: _exact_energy(word) for word in set(extreme_words)}
    energies[extreme] = [exact[word] for word in extreme_words]
    values[extreme[energies[extreme] != np.inf]] = np.nan
    return values, energies


def _exact_energy(word: str) -> float:
    """−log of a number from its digits and its exponent, or NaN if it is negative or infinite."""
    digits, _, exponent = word.lower().partition("e")
    number, power = Decimal(digits), float(exponent or 0)
    if number.is_zero():
        return math.inf
    if number.is_signed() or not number.is_finite() or abs(power) > MAX_EXPONENT:
        return math.nan
    mantissa, _, shift = f"{number:.17e}".partition("e")
    return -math.log(float(mantissa)) - (power + int(shift)) * math.log(10)
