import builtins
import math
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.formulas import random_term, value_of
from ttmrf_core import mrf, optimize
from ttmrf_core.optimize import Formula, FormulaError, StopReason
from ttmrf_core.optimize.formula import MAX_CONSTANTS, MAX_DEPTH
from ttmrf_core.optimize.formula_syntax import MAX_LENGTH, MAX_NESTING
from ttmrf_core.views.formula_latex import formula_latex
from ttmrf_core.views.own_rule import ADAPTIVE


def pair(seed=0):
    unary = np.random.default_rng(seed).integers(0, 40, (12, 12, 4))
    return mrf.grid_model(unary, 1 - np.eye(4), np.full((12, 11), 20.0), np.full((11, 12), 20.0))


# At k = 3 and g = 4, with a gap of 8.5.
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2*k^2", 19), ("-k^2", -9), ("2^k^2", 512), ("2^-1", 0.5), ("12/k/2", 2), ("k - 1 - 1", 1), ("-7 % k", 2),
        ("gap", 8.5), ("g^2 + g2", 32), ("min(k, g, 2)", 2), ("max(k, g)", 4), ("ln(exp(k))", 3), ("abs(dual)", 2.5),
        ("1 < k < 3", 0), ("1 < k <= 3", 1), ("k and g", 1), ("not k or 0", 0), ("1 if k > 5 else 2 if k else 7", 2),
        ("d = k + 1; d*d", 16), ("step = 2*k", 6), ("1/0", math.inf), ("1 if k else sqrt(-1)", 1),
        ("e^k", math.exp(3)), ("k + e", 4), ("π", math.pi), ("log(0)^0.5", math.inf),
    ],
)  # fmt: skip
def test_values(text, value):
    assert value_of(Formula(text)) == pytest.approx(value)


@pytest.mark.parametrize("text", ["sqrt(-k)", "0/0", "max(1, log(-1))", "log(-1) < 1", "1 if sqrt(-1) else 2"])
def test_an_undefined_value_is_not_hidden(text):
    assert math.isnan(value_of(Formula(text)))


def test_generated_expressions_have_the_value_that_numpy_gives_their_tree():
    terms = [random_term(Random(seed), 3) for seed in range(500)]
    np.testing.assert_allclose([value_of(Formula(term.text)) for term in terms], [term.value for term in terms], 1e-9)


def test_a_remembered_value_starts_at_0_and_outlives_the_iteration():
    formula = Formula("before = total; total = total + k; total + 100*before")
    memory = formula.row()
    assert [value_of(formula, memory, k=k) for k in (1, 2, 3)] == [1, 103, 306]
    assert value_of(formula, k=1) == 1


SPELLINGS = {
    "a/sqrt(k)": [
        " a / sqrt ( k ) ", "a/√k", "a/√(k)", "a÷√ k", "a∕√k", "𝑎/√𝑘", "`a/sqrt(k)`", "$a/sqrt(k)$", "a/sqrt(k);",
        "\ufeffa\u00a0/\u2009sqrt(k)\u200b\r\n", "\u202aa/sqrt\u2061(k)\u202c", "ａ／ｓｑｒｔ（ｋ）", "a/\nsqrt(k)",
        "a\n/sqrt(k)", "\n\na/sqrt(\nk\n)",
    ],
    "gap/g^2": ["gap/g**2", "gap/g²", "gap/g2", "gap/‖g‖²", "gap/||g||^2", "gap/∥g∥₂²", "gap/‖g_k‖^2", "gap/|g|ˆ2"],
    "0.001*k": ["1e-3*k", "1E−3 × k", "1e–3·k", ".001⋅k", "0.0010∗k"],
    "k - 1": ["k−1", "k – 1", "k—1", "k\n- 1"],
    "a*k^-1": ["a*k⁻¹", "a*k^−1", "a*k**(-1)"],
    "a/k^4": ["a/k⁴"],
    "k^(1/2)": ["k¹ᐟ²"],
    "0.9^(k-1)": ["0.9ᵏ⁻¹"],
    "γ0*k": ["γ₀*k"],
    "d = k; d": ["d = k\nd", "d ← k;\r\n\r\nd", "d := k;; d"],
    "k <= 2 or k != 5": ["k ≤ 2 or k ≠ 5"],
}  # fmt: skip


@pytest.mark.parametrize(("clean", "typed"), [(clean, typed) for clean in SPELLINGS for typed in SPELLINGS[clean]])
def test_a_formula_means_the_same_however_it_was_typed_or_pasted(clean, typed):
    expected, formula = Formula(clean), Formula(typed)
    assert (formula.constants, formula.program.tolist()) == (expected.constants, expected.program.tolist())
    assert value_of(formula) == value_of(expected)


@pytest.mark.parametrize(
    ("marked", "mend"),
    [
        ("▶", "type a formula"), ("2▶k", "write 2*k"), ("a ▶k", "write a*k"), ("1/▶ak", "write a*k"),
        ("2▶(k+1)", "write * between"), ("(a)▶(k)", "write * between"), ("▶a(k+1)", "write a*(…)"),
        ("gap/‖g‖▶2", "write ^2 for a power"), ("1 ▶000", "without spaces"), ("0▶,5*k", "with a point"),
        ("min(0▶,5*a, 1)", "or put a space after the comma"), ("pow(k▶, 2)", "k^0.5"), ("a▶, k", "a ; ends a line"),
        ("sqrt ▶k", "write sqrt(k)"), ("a/▶sqrtk", "write sqrt(k)"), ("a/▶sqrt", "write sqrt(…)"),
        ("▶sqr(k)", "did you mean sqrt?"), ("▶Max(a, k)", "did you mean max?"), ("▶log10(k)", "log(…)/log(10)"),
        ("np▶.sqrt(k)", "np."), ("▶max(k)", "two or more"), ("a/▶K", "did you mean k?"), ("▶pi*k", "did you mean π?"),
        ("▶best_duel", "did you mean best_dual?"), ("▶а/k", "Cyrillic"), ("a/sqrt▶(k", "never closed"),
        ("a/k▶)", "closes nothing"), ("a/▶[k]", "round brackets"), ("a/▶", "missing at the end"),
        ("a*▶^k", "missing before ^"), ("50%▶*gap", "write 50% as 0.5"), ("▶\\frac{a}{k}", "not LaTeX"),
        ("k>1 ▶? a : b", "a if condition else b"), ("▶a if k", "a if condition else b"), ("▶“a/k”", "quotation marks"),
        ("a/k ▶# mine", "comment"), ("▶½*k", "0.5"), ("▶k = 1; a", "k is given"), ("▶a; k", "write name = value"),
        ("a*▶1e999", "too large"), ("a▶😀", "no meaning"),
    ],
)  # fmt: skip
def test_an_error_points_at_its_place_and_gives_the_mend(marked, mend):
    with pytest.raises(FormulaError) as caught:
        Formula(marked.replace("▶", ""))
    assert caught.value.position == marked.index("▶")
    assert f"At character {marked.index('▶') + 1}, “{marked}”" in str(caught.value)
    assert mend in caught.value.problem


@pytest.mark.parametrize(
    ("build", "most", "problem"),
    [
        (lambda n: "k".ljust(n), MAX_LENGTH, "400 characters"),
        (lambda n: "(" * n + "k" + ")" * n, MAX_NESTING, "20 deep"),
        (lambda n: "-" * (n - 1) + "k", MAX_DEPTH, "100 operations"),
        (lambda n: "^".join("k" * n), MAX_DEPTH, "100 operations"),
        (lambda n: "+".join("1" * n), MAX_CONSTANTS, "12 constants"),
    ],
)
def test_each_limit_is_reached_and_not_passed(build, most, problem):
    assert formula_latex(Formula(build(most)))
    with pytest.raises(FormulaError, match=problem):
        Formula(build(most + 1))


@pytest.mark.parametrize("text", ["x" * 400, "x" * 190 + "(k)", "x" * 190 + " " + "y" * 190, "x" * 190 + "=1; zzz"])
def test_a_long_name_is_cut_short_in_a_message(text):
    with pytest.raises(FormulaError) as caught:
        Formula(text)
    assert len(str(caught.value)) < 270


@pytest.mark.parametrize(
    "text", ["__import__('os')", "print(k)", "eval(k)", "k.real", "lambda: 1", "(x for x in k)", "import os", "True"]
)
def test_python_is_no_formula(text):
    with pytest.raises(FormulaError):
        Formula(text)


def test_no_typed_name_reaches_python_and_nothing_is_run(monkeypatch):
    compiled, real = [], builtins.compile
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "compile", lambda *given, **named: compiled.append(given[0]) or real(*given, **named))
        patch.setattr(builtins, "eval", None)
        patch.setattr(builtins, "exec", None)
        Formula("exit = 9^9^9^9; exit")
    assert compiled == ["_0 = _2 ** _4 ** _6 ** _8 ; _10 "]


@given(st.text() | st.text("akg12.e+-*/^(),;=<√²⁻ \n"))
def test_any_text_is_a_formula_or_an_error_with_a_place(text):
    try:
        found = len(Formula(text).program) > 0
    except FormulaError as error:
        found = 0 <= error.position <= len(text)
    assert found


def test_constants_keep_the_names_that_links_and_lectures_store():
    text = "0.5*a + .50*gamma_1/k^2 + 1e-3*γ₀ + a + 2e15 + 0 if k % 10 < 7 else 20"
    named = {"0.5": 0.5, "a": 1, "0.5_2": 0.5, "gamma_1": 1, "0.001": 0.001, "γ0": 1, "2e+15": 2e15, "20": 20}
    assert list(Formula(text).constants.items()) == list(named.items())
    assert list(Formula(ADAPTIVE).constants) == ["0.1", "1.4", "0.5", "1"]


def test_constants_can_be_set_and_are_shown():
    formula = Formula("0.5*a + 0.5", {"0.5_2": 7}, a=4)
    assert value_of(formula) == 9
    assert formula_latex(formula) == r"\alpha_k = 0.5 \cdot 4 + 7"
    with pytest.raises(ValueError, match="no constant 'b'; it has a"):
        Formula("a", b=1)
    with pytest.raises(ValueError, match="a must be a finite number"):
        Formula("a", a=math.nan)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("formula", "method", "options"),
    [
        (Formula(ADAPTIVE), "adaptive", {}),
        (Formula(ADAPTIVE, {"1.4": 1.9, "0.5": 0.8}), "adaptive", {"gamma0": 1.9, "gamma1": 0.8}),
        (Formula("a/sqrt(k)", a=3), "square_root", {"step": 3}),
    ],
)
def test_a_retyped_rule_runs_exactly_as_the_built_in_one(formula, method, options, seed):
    typed, built_in = optimize.minimize(pair(seed), formula, 200), optimize.minimize(pair(seed), method, 200, **options)
    assert len(built_in.dual) > 10
    for name in ("dual", "step", "labels"):
        np.testing.assert_array_equal(getattr(typed, name), getattr(built_in, name))


@pytest.mark.parametrize(
    ("text", "stop"), [("-1", "BAD_STEP"), ("sqrt(2 - k)", "BAD_STEP"), ("1/0", "BAD_STEP"), ("10^k", "DIVERGED")]
)
def test_a_step_that_cannot_be_taken_ends_the_run_with_a_reason(text, stop):
    run = optimize.minimize(pair(), Formula(text), 50)
    assert run.stop is StopReason[stop]
    assert -math.inf < run.bound <= run.energy
