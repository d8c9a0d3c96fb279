"""Typed step rules: any text is a formula or a FormulaError, and a generated one has the value of its tree."""

import math
import operator
import re
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import numba
import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.optimize import Formula, FormulaError
from ttmrf_core.optimize.program import run_program
from ttmrf_core.views.formula_latex import formula_latex

from .target import Target, text_of


class State(NamedTuple):
    """The part of a Ray that a formula reads."""

    memory: Floats
    program: Ints
    k: int = 3
    g2: float = 16.0
    dual: float = -2.5
    previous_dual: float = -4.0
    best_dual: float = -1.5
    best_primal: float = 7.0
    last_step: float = 0.0
    unit: float = 20.0


class Term(NamedTuple):
    text: str
    binding: int  # 0 for a choice, and so on up to _ATOM
    value: float


_compiled = numba.njit(error_model="numpy")(run_program)
_NOT, _COMPARISON, _NEGATION, _POWER, _ATOM = 3, 4, 7, 8, 9
_LEAVES = {
    "k": 3, "g": 4, "‖g‖": 4, "g2": 16, "dual": -2.5, "previous_dual": -4, "best_dual": -1.5, "best_primal": 7,
    "gap": 8.5, "last_step": 0, "unit": 20, "a": 1, "γ₀": 1, "0": 0, "2": 2, ".5": 0.5, "1e-3": 0.001, "1E+300": 1e300,
}  # fmt: skip
_BINARY: list[tuple[list[str], int, Callable[[Any, Any], Any]]] = [
    ([" or "], 1, np.logical_or), ([" and "], 2, np.logical_and),
    (["<"], 4, operator.lt), (["<=", "≤"], 4, operator.le), ([">"], 4, operator.gt), ([">=", "≥"], 4, operator.ge),
    (["=="], 4, operator.eq), (["!=", "≠"], 4, operator.ne),
    *[(["+", " + "], 5, np.add), (["-", " − "], 5, np.subtract), (["*", "×", " · "], 6, np.multiply),
      (["/", "÷"], 6, np.divide), (["^", "**"], _POWER, np.float_power)] * 3,
    (["%"], 6, np.mod),
]  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": np.sqrt, "√": np.sqrt, "log": np.log, "ln": np.log, "exp": np.exp, "abs": np.abs,
    "min": np.minimum, "max": np.maximum,
}  # fmt: skip
_COMMANDS = set(
    "alpha begin bmod cdot end exp frac ge le left leftarrow ln log max min ne neg qquad right sqrt text times "  # noqa: SIM905
    "vee wedge".split()
)


def value_of(formula: Formula, memory: Floats | None = None, **state: Any) -> float:
    """One step of the compiled interpreter."""
    return float(_compiled(State(formula.row() if memory is None else memory, formula.program, **state)))


def random_term(random: Random, depth: int) -> Term:
    """An expression with only the brackets that it needs, and its value by numpy."""

    def part(binding: int = 0) -> Term:
        term = random_term(random, depth - 1)
        return term if term.binding >= binding else Term(f"({term.text})", _ATOM, term.value)

    def applied(function: Callable[..., Any], *terms: Term) -> float:
        values = [np.float64(term.value) for term in terms]
        with np.errstate(all="ignore"):
            return math.nan if np.isnan(values).any() else float(function(*values))

    if depth == 0 or (kind := random.random()) < 0.1:
        name = random.choice(list(_LEAVES))
        return Term(name, _ATOM, _LEAVES[name])
    if kind < 0.65:
        signs, binding, function = random.choice(_BINARY)
        left = part(binding + (binding in (_COMPARISON, _POWER)))
        right = part(_NEGATION if binding == _POWER else binding + 1)
        return Term(left.text + random.choice(signs) + right.text, binding, applied(function, left, right))
    if kind < 0.85:
        name = random.choice(list(_FUNCTIONS))
        terms = [part() for _ in range(1 + (name in ("min", "max")))]
        return Term(f"{name}({', '.join(term.text for term in terms)})", _ATOM, applied(_FUNCTIONS[name], *terms))
    if kind < 0.93:
        sign, binding, negate = random.choice([("-", _NEGATION, lambda x: 0 - x), ("not ", _NOT, operator.not_)])
        return Term(sign + (term := part(binding)).text, binding, applied(negate, term))
    then, test, otherwise = part(1), part(1), part()
    chosen = applied(lambda truth: then.value if truth else otherwise.value, test)
    return Term(f"{then.text} if {test.text} else {otherwise.text}", 0, chosen)


def random_formula(random: Random) -> str:
    text = random_term(random, random.randint(1, 3)).text
    return random.choice([text, f"abs({text})", f"d = {text}; abs(d)/k", f"d = d + 1; max({text}, d)"])[:400]


def _check_value(random: Random) -> None:
    term = random_term(random, random.randint(1, 3))
    value = value_of(Formula(term.text))
    assert math.isclose(value, term.value, rel_tol=1e-9) or (math.isnan(value) and math.isnan(term.value)), term


def _check(data: bytes) -> bool:
    _check_value(Random(data))
    text = text_of(data)
    try:
        formula = Formula(text)
    except FormulaError as error:
        if not 0 <= error.position <= len(text) or len(str(error)) >= 270:
            raise
        return False
    assert 0 <= formula.program[:, 1:].min() <= formula.program[:, 1:].max() < len(formula.row())
    value_of(formula)
    spelt = formula_latex(formula)
    assert set(re.findall(r"\\([a-zA-Z]+)", spelt)) <= _COMMANDS, spelt
    assert spelt.count("{") == spelt.count("}"), spelt
    assert not set(spelt) & set("$%#`\n"), spelt
    return True


FORMULA = Target(
    random_formula,
    _check,
    (*_LEAVES, *_FUNCTIONS, *"+-*/^√³⁻ᵏ₂ⅷ⑴ﷺ𝑘к（|.", " if ", " else ", " not ", "-" * 150, "^k" * 90, "x" * 200, "d = "),
)
