"""Every target, by its name on the command line."""

from .files import HOMEWORK, LECTURE, UAI
from .formulas import FORMULA
from .links import LINK, MESSAGE

TARGETS = {"uai": UAI, "formula": FORMULA, "link": LINK, "message": MESSAGE, "lecture": LECTURE, "homework": HOMEWORK}
