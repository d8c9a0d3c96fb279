"""Measured figures beside their targets, the worst first."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    measured: float
    target: float | None  # None for a figure that is only reported
    unit: str = ""
    at_least: bool = False  # The target is a floor, and otherwise a ceiling.

    @property
    def strain(self) -> float:
        """1 at the target, and more when it is missed."""
        if self.target is None:
            return 0.0
        over, under = (self.target, self.measured) if self.at_least else (self.measured, self.target)
        return over / under if under else math.inf if over else 0.0


def show(rows: Iterable[Row]) -> int:
    """Print a Markdown table, and return 1 if any target is missed."""
    ordered = sorted(rows, key=lambda row: -row.strain)
    print("| What | Measured | Target | |\n|---|---|---|---|")
    for row in ordered:
        target = "" if row.target is None else f"{'≥' if row.at_least else '≤'} {row.target:g}"
        measured = f"{float(f'{row.measured:.3g}'):g} {row.unit}".rstrip()
        print(f"| {row.what} | {measured} | {target} | {'MISSED' if row.strain > 1 else ''} |")
    return int(any(row.strain > 1 for row in ordered))
