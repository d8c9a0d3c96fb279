"""Argument checks whose errors name the argument, its range and the value given."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import TypeVar, cast

T = TypeVar("T")


class TooLargeError(ValueError):
    """A model is past a method's limit."""


class WrongKindError(ValueError):
    """A method takes only one kind of model. The arguments are the method, that kind, and how this model differs."""

    @property
    def need(self) -> str:
        return f"needs a {self.args[1]} model"

    def __str__(self) -> str:
        return f"{self.args[0]} {self.need}, but {self.args[2]}"


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float if it is finite and within [low, high]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not -1e308 < cast("float", value) < 1e308:
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be {_span(low, high)}, not {value}")
    return float(value)


def integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` as an int if it is a whole number within [low, high]."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be {_span(low, high)}, not {value}")
    return int(value)


def option(name: str, value: object, options: Mapping[str, T]) -> T:
    """Return the entry of `options` that `value` names."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return options[value]


def shortened(text: str, most: int = 30) -> str:
    """A user's text, cut to a length that suits a message."""
    return text if len(text) <= most else f"{text[:most]}…"


def _span(low: float, high: float) -> str:
    return f"at least {low:.10g}" if high == math.inf else f"from {low:.10g} to {high:.10g}"
