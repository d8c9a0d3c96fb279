"""From what a student types to a syntax tree, or to an error that points at the place and suggests the mend."""

import ast
import itertools
import re
import unicodedata
from typing import NamedTuple

MAX_LENGTH = 400
MAX_NESTING = 20

_SPELLINGS = {
    "^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "²": "**2", "³": "**3",
    "≤": "<=", "≥": ">=", "≠": "!=", "\n": ";", "||g||": "g", "‖g‖": "g", "|g|": "g",
}  # fmt: skip
_NAME = r"(?:(?![²³])[^\W\d])(?:(?![²³])\w)*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-−+]?[0-9]+)?)"
    rf"|(?P<name>{_NAME})|(?P<space>[^\S\n]+|[\u200b\ufeff])"
    r"|(?P<sign>\|\|g\|\||‖g‖|\|g\||\*\*|[<>=!]=|[-+*/%(),;<>=^−–×·⋅∗÷²³≤≥≠\n√])|(?P<other>.)"
)
_WORDS = ("if", "else", "and", "or", "not")
_OTHER_HINTS = {
    **dict.fromkeys("[]{}", "use round brackets"),
    **dict.fromkeys("?:", "a choice is written: a if condition else b"),
    "|": "write abs(x), and g for the subgradient's length",
    "\\": "write sqrt(k) and a/b, not LaTeX",
    "&": "write and",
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


class Syntax(NamedTuple):
    """Each name and number stands in the tree as the name _i, where i is its place in `tokens`."""

    text: str
    statements: list[ast.stmt]
    tokens: list[Token]
    positions: list[int]  # in the text, of each column that Python's parser saw

    def error(self, node: ast.expr | ast.stmt, problem: str) -> FormulaError:
        return FormulaError(self.text, self.positions[node.col_offset], problem)

    def token(self, name: ast.Name) -> Token:
        return self.tokens[int(name.id[1:])]


def parse(text: str) -> Syntax:
    """Python's parser sees only signs, five words and numbered names, within limits on length and nesting."""
    if not isinstance(text, str):
        raise ValueError(f"a formula must be text, not {type(text).__name__}")
    if len(text) > MAX_LENGTH:
        raise FormulaError(text, MAX_LENGTH, f"a formula may have at most {MAX_LENGTH} characters")
    tokens = _tokens(text)
    if not tokens:
        raise FormulaError(text, 0, "type a formula for the step, such as a/sqrt(k)")
    _check_brackets(text, tokens)
    _check_neighbours(text, tokens)
    parts = [f"_{i} " if token.kind in ("name", "number") else f"{token.text} " for i, token in enumerate(tokens)]
    positions = [token.position for token, part in zip(tokens, parts, strict=True) for _ in part] + [len(text)]
    try:
        return Syntax(text, ast.parse("".join(parts)).body, tokens, positions)
    except SyntaxError as error:
        hint = "a choice is written: a if condition else b; == compares, and = remembers a value under a name"
        raise FormulaError(text, positions[min(max((error.offset or 1) - 1, 0), len(positions) - 1)], hint) from None


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        kind, word, at = str(match.lastgroup), match.group(), match.start()
        if kind == "other":
            raise FormulaError(text, at, _OTHER_HINTS.get(word, "this character has no meaning in a formula"))
        if kind == "name":
            word = unicodedata.normalize("NFKC", word)  # γ₀ is γ0
            tokens.append(Token("word" if word in _WORDS else "name", word, at))
        elif word in ("²", "³"):
            tokens += [Token("sign", "**", at), Token("number", _SPELLINGS[word][-1], at)]
        elif kind == "number":
            tokens.append(Token(kind, word.replace("−", "-"), at))
        elif kind == "sign":
            word = _SPELLINGS.get(word, word)
            if word != ";" or (tokens and tokens[-1].text != ";"):
                tokens.append(Token("name" if word == "g" else kind, word, at))
    return _with_roots(tokens[:-1] if tokens and tokens[-1].text == ";" else tokens)


def _with_roots(tokens: list[Token]) -> list[Token]:
    """√k and √(k) as sqrt(k)."""
    spelt: list[Token] = []
    for before, token in itertools.pairwise([Token("sign", "", 0), *tokens]):
        if before.text == "√" and token.kind in ("name", "number"):
            spelt += [Token("sign", "(", token.position), token, Token("sign", ")", token.position)]
        else:
            spelt.append(Token("name", "sqrt", token.position) if token.text == "√" else token)
    return spelt


def _check_brackets(text: str, tokens: list[Token]) -> None:
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.text == "(":
            opened.append(index)
            if len(opened) > MAX_NESTING:
                raise FormulaError(text, token.position, f"brackets may nest at most {MAX_NESTING} deep")
        elif token.text == ")":
            if not opened:
                raise FormulaError(text, token.position, "this bracket closes nothing; remove it, or open one")
            opened.pop()
        elif token.text == ",":
            listing = bool(opened) and opened[-1] > 0 and tokens[opened[-1] - 1].text.lower() in ("min", "max")
            # In min(0,5*a,1) a comma between digits could be either.
            if re.fullmatch("[0-9],[0-9]", text[token.position - 1 : token.position + 2]):
                hint = "write decimals with a point, as in 0.5"
                raise FormulaError(text, token.position, hint + ", or put a space after the comma" * listing)
            if not listing:
                raise FormulaError(text, token.position, "only min and max take commas; a ; ends a line")
    if opened:
        raise FormulaError(text, tokens[opened[-1]].position, "this bracket is never closed; add a )")


def _check_neighbours(text: str, tokens: list[Token]) -> None:
    for before, token in itertools.pairwise([Token("sign", "", 0), *tokens, Token("sign", "", len(text))]):
        ended = before.kind in ("name", "number") or before.text == ")"
        begins = token.kind in ("name", "number") or token.text in ("(", "not")
        if ended and begins and not (before.kind == "name" and token.text == "("):
            mend = f"{before.text}({token.text})" if before.text in ("sqrt", "log", "ln", "exp", "abs") else None
            raise FormulaError(text, token.position, f"write {mend or f'{before.text}*{token.text}'}")
        if not ended and not begins and token.text not in ("+", "-"):
            place = f"before {token.text}" if token.text else "at the end"
            raise FormulaError(text, token.position, f"a number or a name is missing {place}")
