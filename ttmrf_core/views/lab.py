"""What the views of the step-size laboratory share: its controls, and remembered runs on its problems."""

import inspect
from collections.abc import Generator, Iterator, Sequence
from functools import lru_cache
from textwrap import dedent
from typing import Any, NamedTuple

from ttmrf_core import optimize
from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import MinimizeResult, StopReason
from ttmrf_core.optimize.ascent import GAMMA0, GAMMA1, RATIO
from ttmrf_core.streams import outcome

from . import lab_models
from .controls import Choice, Slider
from .pacing import remembered
from .snippets import program

SLIDES = "Slides on dual decomposition, subgradient ascent and bundle methods for MRFs (in Russian)"
SHARE_LEFT = (
    "The **share left** is the distance from a rule's best dual to the best bound that long runs reach, as a share of "
    "that distance at $\\lambda = 0$. No rule is told that bound."
)
_PROBLEMS = {
    "stereo": ("Stereo, 48 × 32", lab_models.stereo_crop),
    "potts": ("Potts, 10 × 10", lab_models.small_potts),
    "noise": ("Noise, 24 × 24", lab_models.noise),
    "glass": ("Spin glass, 16 × 16", lab_models.spin_glass),
}
_CALLS_AT_ONCE = 300
_REMEMBERED_CALLS = 1_500_000


def _marks(*values: float) -> dict[float, str]:
    return dict.fromkeys(values, "")


PROBLEM = Choice("Problem", {name: words for name, (words, _) in _PROBLEMS.items()}, more=True)
SCALE = Slider(
    "Multiply all energies by", "", 0.01, 100.0, 1.0, log_steps=200, marks=_marks(0.01, 1.0, 100.0), more=True
)
SEEDS = Slider("Seeds, for median and spread", "", 1, 20, 1, marks=_marks(1, 10, 20), more=True)
BUDGET = Slider("Budget", "", 20, 2000, 200, log_steps=100, marks=_marks(20, 200, 2000), more=True)
STEP = Slider("Step", "a", 1e-4, 100.0, 0.03, log_steps=360, marks=_marks(1e-4, 0.01, 1.0, 100.0))
GROWTH = Slider("Growth after a gain", "γ₀", 1.0, 2.5, GAMMA0, 0.005, marks=_marks(1.0, 2.0, 2.5) | {GAMMA0: "slides"})
CUT = Slider("Cut after a loss", "γ₁", 0.1, 0.9, GAMMA1, 0.0025, marks=_marks(0.1, 0.7, 0.9) | {GAMMA1: "slides"})
SHRINK = Slider("Ratio of a·rᵏ", "r", 0.5, 1.0, RATIO, 0.002, marks=_marks(0.5, 0.9, 1.0))


class Case(NamedTuple):
    problem: str
    seed: int
    scale: float = 1.0


class Entry(NamedTuple):
    """A method, or a formula's text, with its options or constants."""

    method: str
    options: tuple[tuple[str, Any], ...] = ()
    typed: bool = False


def entry(method: str, **options: Any) -> Entry:
    return Entry(method, tuple(options.items()))


class Optimum(NamedTuple):
    """The best bound that long runs reach, and the multipliers at which the last of them ended."""

    dual: float
    multipliers: Floats


@lru_cache(64)
def decomposition(case: Case) -> optimize.Decomposition:
    return optimize.Decomposition(_PROBLEMS[case.problem][1](case.seed, case.scale))


def begin(case: Case, rule: Entry, budget: int) -> optimize.Climb:
    if rule.typed:
        return optimize.start(decomposition(case), optimize.Formula(rule.method, dict(rule.options)), budget)
    return optimize.start(decomposition(case), rule.method, budget, **dict(rule.options))


def finishing(run: optimize.Climb, iterations: float = float("inf")) -> Iterator[optimize.Climb]:
    """`run` after each short stretch of work, until it stops or has passed `iterations`."""
    while True:
        run.advance(_CALLS_AT_ONCE // 10 if isinstance(run, optimize.QuasiNewton) else _CALLS_AT_ONCE)
        yield run
        if run.stop is not None or run.iteration > iterations:
            return


@remembered(_REMEMBERED_CALLS, size=lambda result: 2 * result.oracle_calls + len(result.labels) // 4)
def run(case: Case, rule: Entry, budget: int, iterations: float = float("inf")) -> Iterator[MinimizeResult]:
    return (climb.result() for climb in finishing(begin(case, rule, budget), iterations))


@remembered(16)
def point_after(case: Case, rule: Entry, calls: int) -> Iterator[optimize.Climb]:
    """The last is the run after so many oracle calls. Do not advance it."""
    return finishing(begin(case, rule, calls))


@remembered(200)
def optimum(problem: str, seed: int) -> Iterator[Optimum]:
    """The aggregate bundle closes most gaps. Where it does not, slowly shrinking steps with momentum come closest."""
    best = None
    for rule, budget in ((entry("aggregate_bundle"), 600), (entry("momentum", step=0.05, ratio=0.994), 2000)):
        for climb in finishing(begin(Case(problem, seed), rule, budget)):
            found = Optimum(float(climb.result().dual.max()), climb.multipliers())
            best = found if best is None or found.dual > best.dual else best
            yield best
        if climb.stop is StopReason.OPTIMAL:
            return


def optima(problem: str, seeds: Sequence[int]) -> Generator[None, None, list[float]]:
    """The best bound known for each seed, at scale 1."""
    found = []
    for seed in seeds:
        for best in optimum(problem, seed):  # noqa: B007
            yield None
        found.append(best.dual)
    return found


def known_optima(problem: str, seeds: Sequence[int]) -> dict[int, float]:
    return dict(zip(seeds, outcome(optima(problem, seeds)), strict=True))


def lab_program(problem: str, body: str, head: str = "", **values: object) -> str:
    """A snippet that begins with the problem's own source, as the function `build(seed, scale)`."""
    builder = _PROBLEMS[problem][1]
    source = inspect.getsource(builder).replace(builder.__name__, "build")
    text = program("\n\n".join(filter(None, [head, source.strip(), dedent(body).strip()])), **values)
    return f"import dataclasses\n{text}" if "dataclasses" in source else text
