"""A step rule typed as a formula. It is translated from a whitelist, and never run as Python."""

import ast
import difflib
import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats

from . import program as code
from .formula_syntax import Syntax, parse
from .program import FUNCTIONS, VARIABLES

MAX_CONSTANTS = 12
MAX_DEPTH = 100  # operations inside one another

GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi psi omega".split()  # noqa: SIM905
_LISTS = {"min": code.MIN, "max": code.MAX}
_OPERATORS = {
    ast.Add: code.ADD, ast.Sub: code.SUBTRACT, ast.Mult: code.MULTIPLY, ast.Div: code.DIVIDE, ast.Pow: code.POWER,
    ast.Mod: code.MODULO,
}  # fmt: skip
_CONSTANT = re.compile(rf"(?:[a-zA-Zα-ω]|{'|'.join(GREEK)})_?[0-9]{{0,2}}")
_MEANT = {
    "K": "k", "G": "g", "primal": "best_primal", "energy": "best_primal", "norm": "g", "grad": "g", "iter": "k",
    "gk": "g", "g_k": "g", "pi": "π",
}  # fmt: skip


class Formula:
    """`text` gives the step, as in "a/sqrt(k)". Lines such as "delta = …;" before it remember values.

    A letter or a Greek letter's name that is never given a value is a constant, 1 unless it is named in
    `constants`. So is each number outside exponents and conditions, under its own spelling: "0.5", and
    "0.5_2" for a second. π, and e if it is raised to a power, start at their usual values. A remembered
    value is 0 at first.
    """

    def __init__(self, text: str, constants: Mapping[str, float] | None = None, /, **named: float) -> None:
        self.text, self.syntax = text, parse(text)
        translation = _Translation(self.syntax)
        self.program = np.array(translation.lines, np.int64)
        self.constants = {name: translation.row[place] for name, place in translation.constants.items()}
        self.constant_at = translation.constant_at  # by place in the syntax's tokens
        self._row, self._places = translation.row, translation.constants
        for name, value in {**(constants or {}), **named}.items():
            if name not in self.constants:
                raise ValueError(f"the formula has no constant {name!r}; it has {', '.join(self.constants) or 'none'}")
            self.constants[name] = checks.number(name, value)

    def __repr__(self) -> str:
        return f"Formula({self.text!r}, {self.constants})"

    def row(self) -> Floats:
        """The numbers that the program starts from."""
        row = np.array(self._row)
        row[list(self._places.values())] = list(self.constants.values())
        return row


class _Translation:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.row = [0.0] * len(VARIABLES)
        self.lines: list[tuple[int, ...]] = []
        self.constants: dict[str, int] = {}
        self.constant_at: dict[int, str] = {}
        self.places = {name: place for place, name in enumerate(VARIABLES)}
        self.starts = _familiar(syntax)
        self.zero, self.depth = self._new(0.0), 0
        targets = [self._target(statement) for statement in syntax.statements]
        for statement, target in zip(syntax.statements, targets, strict=True):
            assert isinstance(statement, ast.Assign | ast.Expr)
            self.lines.append((code.COPY, target, self._value(statement.value, tunable=True), self.zero, self.zero))

    def _new(self, value: float) -> int:
        self.row.append(value)
        return len(self.row) - 1

    def _emit(self, operation: int, *arguments: int) -> int:
        self.lines.append((operation, self._new(0.0), *arguments, *[self.zero] * (3 - len(arguments))))
        return len(self.row) - 1

    def _target(self, statement: ast.stmt) -> int:
        match statement:
            case ast.Expr() if statement is self.syntax.statements[-1]:
                return self._new(0.0)
            case ast.Assign(targets=[ast.Name() as name]) if (token := self.syntax.token(name)).kind == "name":
                if token.text in VARIABLES or token.text in FUNCTIONS | _LISTS:
                    raise self.syntax.error(name, f"{token.text} is given; remember your value under another name")
                return self.places.setdefault(token.text, self._new(0.0))
        raise self.syntax.error(statement, "write name = value; only the last line, which is the step, needs no name")

    def _value(self, node: ast.expr, tunable: bool) -> int:
        """Add the lines that compute `node`, and return where its value will stand."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.syntax.error(node, f"at most {MAX_DEPTH} operations may build on one another")
        place = self._operation(node, tunable)
        self.depth -= 1
        return place

    def _operation(self, node: ast.expr, tunable: bool) -> int:
        match node:
            case ast.Name():
                return self._leaf(node, tunable)
            case ast.BinOp(ast.Name() as base, ast.Pow(), ast.Name() as power) if self._is_g_squared(base, power):
                return self.places["g2"]  # exactly, not through a root
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                sides = (
                    self._value(left, tunable),
                    self._value(right, tunable and type(operator) not in (ast.Pow, ast.Mod)),
                )
                return self._emit(_OPERATORS[type(operator)], *sides)
            case ast.UnaryOp(operator, operand):
                operation = {ast.USub: code.SUBTRACT, ast.UAdd: code.ADD}.get(type(operator), code.EQUAL)
                return self._emit(operation, self.zero, self._value(operand, tunable))
            case ast.IfExp(test, then, otherwise):
                branches = self._value(then, tunable), self._value(otherwise, tunable)
                return self._emit(code.CHOOSE, self._value(test, False), *branches)
            case ast.BoolOp(operator, values):
                truths = [self._emit(code.LESS, self.zero, self._emit(code.ABS, self._value(v, False))) for v in values]
                return self._fold(code.MIN if isinstance(operator, ast.And) else code.MAX, truths)
            case ast.Compare(left, operators, rights):
                sides_ = [self._value(side, False) for side in (left, *rights)]
                return self._fold(code.MIN, list(map(self._compare, operators, sides_, sides_[1:])))
            case ast.Call(ast.Name() as function, arguments, []):
                return self._call(function, arguments, tunable)
        raise self.syntax.error(node, "a formula has only numbers, names, + - * / ^ %, comparisons and functions")

    def _is_g_squared(self, base: ast.Name, power: ast.Name) -> bool:
        return (self.syntax.token(base).text, self.syntax.token(power).text) == ("g", "2")

    def _fold(self, operation: int, places: list[int]) -> int:
        return functools.reduce(functools.partial(self._emit, operation), places)

    def _compare(self, operator: ast.cmpop, left: int, right: int) -> int:
        sides = (right, left) if isinstance(operator, ast.Gt | ast.LtE) else (left, right)
        truth = self._emit(code.EQUAL if isinstance(operator, ast.Eq | ast.NotEq) else code.LESS, *sides)
        return (
            self._emit(code.EQUAL, truth, self.zero) if isinstance(operator, ast.LtE | ast.GtE | ast.NotEq) else truth
        )

    def _call(self, function: ast.Name, arguments: list[ast.expr], tunable: bool) -> int:
        name, shown = (token := self.syntax.token(function)).text, token.shown
        if name in FUNCTIONS:
            return self._emit(FUNCTIONS[name], self._value(arguments[0], tunable))
        if name in _LISTS and len(arguments) > 1:
            return self._fold(_LISTS[name], [self._value(argument, tunable) for argument in arguments])
        if name in _LISTS:
            problem = f"{name} needs two or more values, as in {name}(a, b)"
        elif name in self.places or _CONSTANT.fullmatch(name):
            problem = f"{shown} is no function; write {shown}*(…)"
        elif base := re.fullmatch("log_?([0-9]{1,3})", name):
            problem = f"log is the natural logarithm; write log(…)/log({base[1]})"
        else:
            problem = f"there is no function {shown}; {_suggestion(name, [*FUNCTIONS, *_LISTS])}"
        raise self.syntax.error(function, problem)

    def _leaf(self, node: ast.Name, tunable: bool) -> int:
        kind, name, _ = token = self.syntax.token(node)
        if kind == "number":
            if not math.isfinite(value := float(name)):
                raise self.syntax.error(node, "this number is too large")
            if not tunable or not 1e-100 < value < 1e100:
                return self._new(value)
            spelling = name = f"{value:.12g}"
            while name in self.constants:
                name = f"{spelling}_{int(name.partition('_')[2] or 1) + 1}"
            return self._constant(node, name, value)
        if name in self.places:
            return self.places[name]
        if name in FUNCTIONS | _LISTS:
            raise self.syntax.error(node, f"{name} is a function; write {name}(…)")
        if name in _MEANT or not _CONSTANT.fullmatch(name):
            raise self.syntax.error(node, f"{token.shown} is not known; {self._meant(name)}")
        return self._constant(node, name, self.starts.get(name, 1.0))

    def _meant(self, name: str) -> str:
        if unicodedata.name(name[0], "").startswith("CYRILLIC"):
            return "it is in Cyrillic letters, so switch the keyboard to Latin"
        if glued := re.fullmatch(rf"({'|'.join(FUNCTIONS)})(\w)", name):
            return f"write {glued[1]}({glued[2]})"
        if re.fullmatch("[a-zα-ω]{2}", name) and name not in _MEANT:
            return f"for a product, write {name[0]}*{name[1]}"
        return f"{_suggestion(name, list(VARIABLES), list(self.places))} A constant is one letter, such as a"

    def _constant(self, node: ast.Name, name: str, value: float) -> int:
        if name not in self.constants:
            if len(self.constants) == MAX_CONSTANTS:
                raise self.syntax.error(node, f"a formula may have at most {MAX_CONSTANTS} constants and numbers")
            self.constants[name] = self._new(value)
        self.constant_at[int(node.id[1:])] = name
        return self.constants[name]


def _familiar(syntax: Syntax) -> dict[str, float]:
    """A lone e is as often an ε, so it starts at 1 as other letters do."""
    raised = any((a.text, b.text) == ("e", "**") for a, b in itertools.pairwise(syntax.tokens))
    return {"π": math.pi} | ({"e": math.e} if raised else {})


def _suggestion(name: str, listed: list[str], known: list[str] | None = None) -> str:
    near = [_MEANT[name]] if name in _MEANT else difflib.get_close_matches(name.lower(), known or listed, 1)
    return f"did you mean {near[0][:30]}?" if near else f"there are {', '.join(listed)}."
