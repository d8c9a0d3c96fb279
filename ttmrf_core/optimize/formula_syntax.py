"""From what a student types to a syntax tree, or to an error that points at the place and suggests the mend."""

import ast
import itertools
import re
from typing import NamedTuple

from .formula_tokens import EDGE, FormulaError, Token, read_tokens
from .program import FUNCTIONS

MAX_LENGTH = 400
MAX_NESTING = 20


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
    tokens = read_tokens(text)
    if not tokens:
        raise FormulaError(text, 0, "type a formula for the step, such as a/sqrt(k)")
    _check_brackets(text, tokens)
    _check_neighbours(text, tokens)
    parts = [f"_{i} " if token.is_value else f"{token.text} " for i, token in enumerate(tokens)]
    positions = [token.position for token, part in zip(tokens, parts, strict=True) for _ in part] + [len(text)]
    try:
        return Syntax(text, ast.parse("".join(parts)).body, tokens, positions)
    except SyntaxError as error:
        hint = "a choice is written: a if condition else b; == compares, and = remembers a value under a name"
        raise FormulaError(text, positions[min(max((error.offset or 1) - 1, 0), len(positions) - 1)], hint) from None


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
                hint = "a power is written k^0.5" if opened else "a ; ends a line"
                raise FormulaError(text, token.position, f"only min and max take commas; {hint}")
    if opened:
        raise FormulaError(text, tokens[opened[-1]].position, "this bracket is never closed; add a )")


def _check_neighbours(text: str, tokens: list[Token]) -> None:
    for before, token in itertools.pairwise([EDGE, *tokens, EDGE._replace(position=len(text))]):
        if before.ends_value and token.begins_value and not (before.kind == "name" and token.text == "("):
            raise FormulaError(text, token.position, _joined(before, token))
        if not before.ends_value and not token.begins_value and token.text not in ("+", "-"):
            place = f"before {token.shown}" if token.text else "at the end"
            hint = "; % is a remainder, so write 50% as 0.5" * (before.text == "%")
            raise FormulaError(text, token.position, f"a number or a name is missing {place}{hint}")


def _joined(before: Token, token: Token) -> str:
    """The mend for two values with no sign between them."""
    if before.text in FUNCTIONS:
        return f"write {before.text}({token.shown if token.text not in FUNCTIONS else '…'})"
    if before.kind == token.kind == "number":
        return "write a number without spaces and with one point, or put * between two numbers"
    if token.kind == "number":  # Text from a PDF has lost the raising of its powers.
        return f"write ^{token.shown} for a power, or *{token.shown} for a product"
    if before.is_value and token.is_value:
        return f"write {before.shown}*{token.shown}"
    return "write * between two factors"
