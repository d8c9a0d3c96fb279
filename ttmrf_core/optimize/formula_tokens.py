"""The names, numbers and signs of a formula, however they were typed or pasted."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ttmrf_core import checks

_SPELLINGS = {
    **dict.fromkeys("−–—‐‑", "-"), **dict.fromkeys("×·⋅∙∗", "*"), **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys(("^", "ˆ"), "**"), **dict.fromkeys(("←", ":="), "="),
    "≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "≠": "!=",
}  # fmt: skip
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵝᵞᵟ"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-−–+]?[0-9]+)?)"
    r"|(?P<norm>(?P<bar>\|\|?|[‖∥]) ?[g𝑔](?:_k|ₖ)? ?(?P=bar)(?:₂|_2)?)"
    rf"|(?P<raised>[{_RAISED}]+(?:[ᐟ⸍][{_RAISED}]+)?)"
    rf"|(?P<name>[^\W\d{_RAISED}ˆ¼-¾][^\W{_RAISED}ˆ]*)"
    r"|(?P<space>[^\S\n]+|[`$\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2061\u2066-\u2069\ufeff])"
    rf"|(?P<sign>\*\*|[<>=!:]=|[-+*/%(),;<>=\n√{re.escape(''.join(key for key in _SPELLINGS if len(key) == 1))}])"
    r"|(?P<other>.)"
)
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # what a Japanese keyboard types, as ASCII
_WORDS = ("if", "else", "and", "or", "not")
_OTHER_HINTS = {
    **dict.fromkeys("[]{}", "use round brackets"),
    **dict.fromkeys("?:", "a choice is written: a if condition else b"),
    **dict.fromkeys("|‖∥", "write abs(x), and g for the subgradient's length"),
    **dict.fromkeys("'\"‘’“”«»", "leave out the quotation marks"),
    **dict.fromkeys("¼½¾", "write a fraction as 0.5 or (1/2)"),
    "\\": "write sqrt(k) and a/b, not LaTeX",
    "&": "write and",
    "#": "a formula cannot hold a comment",
    ".": "a point belongs only in a number; write sqrt(k), with nothing such as np. before it",
}


class FormulaError(ValueError):
    """`position` counts characters of the text from 0."""

    def __init__(self, text: str, position: int, problem: str) -> None:
        self.position, self.problem = position, problem
        before, after = text[:position], text[position:]
        excerpt = f"{'…' * (len(before) > 20)}{before[-20:]}▶{after[:12]}{'…' * (len(after) > 12)}"
        sentence = problem if problem[-1] in ".?" else f"{problem}."
        super().__init__(f"At character {position + 1}, “{' '.join(excerpt.split())}”: {sentence}")


class Token(NamedTuple):
    kind: str  # "number", "name", "word" or "sign"
    text: str
    position: int

    @property
    def is_value(self) -> bool:
        return self.kind in ("name", "number")

    @property
    def begins_value(self) -> bool:
        return self.is_value or self.text in ("(", "not", "√")

    @property
    def ends_value(self) -> bool:
        return self.is_value or self.text == ")"

    @property
    def shown(self) -> str:
        """For a message."""
        return "^" if self.text == "**" else checks.shortened(self.text, 20)


EDGE = Token("sign", "", 0)  # stands before the first token and after the last


def read_tokens(text: str) -> list[Token]:
    return list(_with_roots(_with_lines(list(_scan(text, text.translate(_NARROW), 0)))))


def _scan(text: str, part: str, start: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(part):
        kind, word, at = match.lastgroup, match.group(), min(start + match.start(), len(text))
        if kind == "other":
            raise FormulaError(text, at, _OTHER_HINTS.get(word, "this character has no meaning in a formula"))
        if kind == "name":
            word = unicodedata.normalize("NFKC", word)  # γ₀ is γ0
            yield Token("word" if word in _WORDS else "name", word, at)
        elif kind == "norm":
            yield Token("name", "g", at)
        elif kind == "raised":  # k⁻¹ is k^(-1)
            lowered = re.sub("[ᐟ⸍]", "/", unicodedata.normalize("NFKC", word))
            yield from (Token("sign", "**", at), Token("sign", "(", at))
            yield from (*_scan(text, lowered, at), Token("sign", ")", at))
        elif kind == "number":
            yield Token(kind, re.sub("[−–]", "-", word), at)
        elif kind == "sign":
            yield Token(kind, _SPELLINGS.get(word, word), at)


def _with_lines(tokens: list[Token]) -> list[Token]:
    """A line break is a ; between two whole lines, and a space within a line that was wrapped."""
    kept = [EDGE]
    for index, token in enumerate(tokens):
        if token.text == "\n":
            following = next((later for later in tokens[index:] if later.text != "\n"), EDGE)
            if kept[-1].ends_value and following.begins_value:
                kept.append(token._replace(text=";"))
        elif token.text != ";" or kept[-1].text not in ("", ";"):
            kept.append(token)
    return kept[1:-1] if kept[-1].text == ";" else kept[1:]


def _with_roots(tokens: list[Token]) -> Iterator[Token]:
    """√k and √(k) as sqrt(k)."""
    for before, token in itertools.pairwise([EDGE, *tokens]):
        if before.text == "√" and token.is_value:
            yield from (Token("sign", "(", token.position), token, Token("sign", ")", token.position))
        else:
            yield Token("name", "sqrt", token.position) if token.text == "√" else token
