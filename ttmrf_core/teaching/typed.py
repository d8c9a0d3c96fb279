"""A number as a person types it."""

import math
import re
import unicodedata

from ttmrf_core.views.controls import quoted

_SIGNS = str.maketrans("−–—‐×·⋅⁄’٫", "----***/'.")
_NUMBER = re.compile(r"([+-]?)([\d.,' ]*?)(?: ?(?:[eE]|(?:[*xX] ?)?10 ?(?:\^|\*\*) ?)[({]?([+-]?\d{1,3})[)}]?)?")


def read_number(text: str, unit: str = "") -> float:
    """Read 0.5, 0,5, 1 000, −3, 1e-3, 2×10⁻³ or 1/3, with or without the unit. Refuse 1,234, which has two readings."""
    # Normalising would join a power or a fraction to the digits before it.
    apart = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text[:200].strip().removesuffix(unit))
    raised = re.sub("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^\g<0>", apart)
    clean = " ".join(unicodedata.normalize("NFKC", raised).translate(_SIGNS).split()).lstrip("=≈ ")
    above, slash, below = clean.partition("/")
    try:
        value = _single(above) / (_single(below) if slash else 1)
    except ArithmeticError:
        value = math.nan
    if not math.isfinite(value) or len(text) > 200:
        raise ValueError(f"{quoted(text)} is not a number. Type one such as 0.25, 1/4 or 2.5e-1.")
    return value


def _single(text: str) -> float:
    found = _NUMBER.fullmatch(text.strip())
    if not found:
        return math.nan
    sign, digits, exponent = found[1], found[2].strip(), found[3]
    if exponent and not re.search("[eExX]|(?<!\\*)\\*(?!\\*)", text):  # A bare power of ten has nothing before it.
        digits = "" if digits else "1"
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        whole, decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise ValueError(f"{quoted(digits)} could mean {whole} or {decimal}. Type one of those.")
    if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", digits):
        return float(f"{sign}{digits.replace(',', '.')}e{exponent or 0}")
    if grouped := re.fullmatch(r"(\d{1,3}(?:([.,' ])\d{3})(?:\2\d{3})*|\d+)(?:(?!\2)[.,]((?:\d{3} )*\d+))?", digits):
        whole, decimal = (re.sub(r"\D", "", part or "0") for part in (grouped[1], grouped[3]))
        return float(f"{sign}{whole}.{decimal}e{exponent or 0}")
    return math.nan
