"""A typed rule as LaTeX, with its constants' current values. Only checked names and numbers reach the text."""

import ast
import re

from ttmrf_core.optimize import Formula

from .numbers import latex

_SUM, _PRODUCT, _POWER, _ATOM = 1, 2, 3, 4  # how tightly each binds; conditions are 0
_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: r"\cdot", ast.Mod: r"\bmod", ast.USub: "-", ast.UAdd: "+", ast.Not: r"\neg",
    ast.Lt: "<", ast.LtE: r"\le", ast.Gt: ">", ast.GtE: r"\ge", ast.Eq: "=", ast.NotEq: r"\ne",
    ast.And: r"\wedge", ast.Or: r"\vee",
}  # fmt: skip
_NAMES = {"k": "k", "g": r"\|g\|", "g2": r"{\|g\|^2}"}


def formula_latex(formula: Formula) -> str:
    lines = []
    for statement in formula.syntax.statements:
        assert isinstance(statement, ast.Assign | ast.Expr)
        target = rf"{_text(formula, statement.targets[0])} \leftarrow " if isinstance(statement, ast.Assign) else ""
        lines.append(target + _text(formula, statement.value))
    return r", \qquad ".join([*lines[:-1], rf"\alpha_k = {lines[-1]}"])


def _text(formula: Formula, node: ast.expr, at_least: int = 0) -> str:
    text, binding = _spelt(formula, node)
    return text if binding >= at_least else rf"\left({text}\right)"


def _spelt(formula: Formula, node: ast.expr) -> tuple[str, int]:
    def text(part: ast.expr, at_least: int = 0) -> str:
        return _text(formula, part, at_least)

    match node:
        case ast.BinOp(left, ast.Div(), right):
            return rf"\frac{{{text(left)}}}{{{text(right)}}}", _POWER
        case ast.BinOp(left, ast.Pow(), right):
            return f"{text(left, _ATOM)}^{{{text(right)}}}", _POWER
        case ast.BinOp(left, sign, right):
            binding = _SUM if isinstance(sign, ast.Add | ast.Sub) else _PRODUCT
            return f"{text(left, binding)} {_SIGNS[type(sign)]} {text(right, binding + 1)}", binding
        case ast.UnaryOp(prefix, operand):
            return f"{_SIGNS[type(prefix)]} {text(operand, _PRODUCT)}", _SUM
        case ast.BoolOp(word, values):
            return f" {_SIGNS[type(word)]} ".join(text(value, _SUM) for value in values), 0
        case ast.Compare(left, signs, rights):
            rest = [f"{_SIGNS[type(sign)]} {text(right, _SUM)}" for sign, right in zip(signs, rights, strict=True)]
            return " ".join([text(left, _SUM), *rest]), 0
        case ast.IfExp():
            return rf"\begin{{cases}}{_cases(formula, node)}\end{{cases}}", 0
        case ast.Call(ast.Name() as function, arguments):
            name, inside = formula.syntax.token(function).text, r",\ ".join(map(text, arguments))
            forms = {"sqrt": rf"\sqrt{{{inside}}}", "abs": rf"\left|{inside}\right|"}
            return forms.get(name, rf"\{name}\left({inside}\right)"), _ATOM
    assert isinstance(node, ast.Name)
    return _leaf(formula, node)


def _cases(formula: Formula, node: ast.expr) -> str:
    if not isinstance(node, ast.IfExp):
        return rf"{_text(formula, node)} & \text{{otherwise}}"
    return rf"{_text(formula, node.body)} & \text{{if }} {_text(formula, node.test)} \\ {_cases(formula, node.orelse)}"


def _leaf(formula: Formula, node: ast.Name) -> tuple[str, int]:
    (kind, name, _), constant = formula.syntax.token(node), formula.constant_at.get(int(node.id[1:]))
    if constant or kind == "number":
        number = latex(formula.constants[constant] if constant else float(name), 4)
        return number, _PRODUCT if "^" in number else _ATOM
    words = re.sub(r"[\W_]", " ", name)
    return _NAMES.get(name, rf"\text{{{words}}}"), _ATOM
