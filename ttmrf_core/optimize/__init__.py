"""Energy minimisation of pairwise models: dual decomposition under many step rules, and its rivals."""

from .ascent import Ascent, Proposal
from .bundle import Bundle
from .climb import Climb
from .decomposition import Decomposition
from .formula import Formula
from .formula_tokens import FormulaError
from .methods import DUAL_METHODS, METHODS, minimize, minimizing, start
from .profile import Profile
from .quasi_newton import QuasiNewton
from .ray import LiveRay, Ray, StepRule, Tuning
from .result import MinimizeResult, StopReason
from .rules import RULES

__all__ = [
    "DUAL_METHODS",
    "METHODS",
    "RULES",
    "Ascent",
    "Bundle",
    "Climb",
    "Decomposition",
    "Formula",
    "FormulaError",
    "LiveRay",
    "MinimizeResult",
    "Profile",
    "Proposal",
    "QuasiNewton",
    "Ray",
    "StepRule",
    "StopReason",
    "Tuning",
    "minimize",
    "minimizing",
    "start",
]
