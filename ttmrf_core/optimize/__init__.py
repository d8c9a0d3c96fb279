"""Energy minimisation by dual decomposition of a grid into its rows and columns."""

from .ascent import Ascent, Proposal, improving, minimize
from .decomposition import Decomposition
from .profile import Profile
from .result import MinimizeResult, StopReason
from .rules import RULES, Tuning

__all__ = [
    "RULES",
    "Ascent",
    "Decomposition",
    "MinimizeResult",
    "Profile",
    "Proposal",
    "StopReason",
    "Tuning",
    "improving",
    "minimize",
]
