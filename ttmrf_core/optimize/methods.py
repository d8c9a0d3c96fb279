"""Every method of minimisation under one call."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ttmrf_core import checks
from ttmrf_core.mrf import Model
from ttmrf_core.streams import last

from .ascent import Ascent, Rule
from .bundle import Bundle
from .climb import MAX_BUDGET, Climb
from .decomposition import Decomposition
from .quasi_newton import QuasiNewton
from .result import MinimizeResult
from .rivals import RIVALS
from .rules import RULES
from .splits import Split

DEFAULT_METHOD = "aggregate_bundle"

# Each takes a Decomposition, a budget and its own options.
DUAL_METHODS: dict[str, Callable[..., Climb]] = {
    **{name: partial(Ascent, method=name) for name in RULES},
    "deflected": partial(Ascent, method="geometric", deflection=1.5),
    "momentum": partial(Ascent, method="geometric", momentum=0.8),
    "bundle": Bundle,
    "aggregate_bundle": partial(Bundle, size=1),
    "lbfgs": QuasiNewton,
}
METHODS = (*DUAL_METHODS, *RIVALS)


def start(problem: Decomposition, method: Rule = DEFAULT_METHOD, budget: int = 300, **options: Any) -> Climb:
    """A run of one of DUAL_METHODS, a `Formula` or a rule object, after its first oracle call."""
    begin = checks.option("method", method, DUAL_METHODS) if isinstance(method, str) else partial(Ascent, method=method)
    known = [name for name in inspect.signature(begin).parameters if name not in ("problem", "method", "budget")]
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"the method {method!r} has no option {unknown[0]}; it has {', '.join(known)}")
    return begin(problem, budget=budget, **options)


def minimizing(
    model: Model, method: Rule = DEFAULT_METHOD, budget: int = 300, *, split: Split = "auto", **options: Any
) -> Iterator[MinimizeResult]:
    """As `minimize`, with a partial result every few hundredths of a second."""
    checks.integer("budget", budget, 1, MAX_BUDGET)
    if isinstance(method, str) and checks.option("method", method, dict.fromkeys(METHODS, method)) in RIVALS:
        if options or split != "auto":
            raise ValueError(f"the method {method!r} has no option {next(iter(options), 'split')}")
        return RIVALS[method](model, budget)
    return start(Decomposition(model, split), method, budget, **options).results()


def minimize(
    model: Model, method: Rule = DEFAULT_METHOD, budget: int = 300, *, split: Split = "auto", **options: Any
) -> MinimizeResult:
    """Bound a pairwise model's least energy from below and above, in at most `budget` oracle calls.

    `method` is a name in METHODS, a `Formula`, or an object with a method `step(ray)`. `split` is that of
    `Decomposition`, and the options are those of `Ascent`, `Bundle` or `QuasiNewton`. For "trws" and "bp"
    the budget counts iterations, and for "expansion" sweeps.
    """
    return last(minimizing(model, method, budget, split=split, **options))
