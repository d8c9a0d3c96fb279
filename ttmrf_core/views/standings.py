"""Several rules on the same problems: running them, and the chart of the share of the gap that each has left."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.optimize import MinimizeResult, StopReason
from ttmrf_core.streams import repeating

from . import charts, lab
from .charts import Axis, Chart
from .numbers import plain
from .palette import Style
from .view import Progress

FLOOR = 1e-6  # The best bound known is not surer than this.
CALLS_AN_ITERATION = 12  # allowed when the budget counts iterations
ENDINGS: dict[StopReason | None, str] = {
    StopReason.JAMMED: "jammed",
    StopReason.DIVERGED: "diverged",
    StopReason.OPTIMAL: "optimal",
    StopReason.CONVERGED: "converged",
    StopReason.BAD_STEP: "bad step",
}
_LOW, _HIGH = FLOOR / 2, 1.5


class Entrant(NamedTuple):
    style: Style
    rule: lab.Entry
    scale: float = 1.0
    width: float = 2.5


def share_left(best_dual: Floats, optimum: float) -> Floats:
    whole = optimum - best_dual[0]
    if whole <= 1e-9 * abs(optimum):  # The first call was optimal.
        return np.full(len(best_dual), FLOOR)
    return np.asarray(np.maximum((optimum - best_dual) / whole, FLOOR))


def share_text(share: float) -> str:
    return f"under {plain(FLOOR)}" if share <= FLOOR else plain(share, 2)


@dataclass(frozen=True, eq=False)
class Standing:
    """One rule's runs, a seed each. `shares` are their curves."""

    runs: Sequence[MinimizeResult] = ()
    shares: Sequence[Floats] = ()

    @cached_property
    def quartiles(self) -> Floats:
        """Over the seeds, at each point until the last run stops; one that has stopped stays where it was."""
        if len(self.shares) < 2:
            return np.tile(self.shares[0] if self.shares else np.empty(0), (3, 1))
        longest = max(map(len, self.shares))
        padded = [np.pad(share, (0, longest - len(share)), mode="edge") for share in self.shares]
        return np.asarray(np.quantile(padded, [0.25, 0.5, 0.75], axis=0))

    def left(self, after: int | None = None) -> float:
        """The median share left after so many points, or in the end."""
        return float(self.quartiles[1, :after][-1]) if self.shares else 1.0

    def ending(self, after: int | None = None) -> str:
        """Why the runs stopped early, if all had by then and for the same reason."""
        stops = {run.stop for run in self.runs}
        stopped = len(stops) == 1 and (after is None or after >= self.quartiles.shape[1])
        return ENDINGS.get(stops.pop(), "") if stopped else ""


@dataclass
class Standings:
    """What is known so far of a race."""

    entrants: Mapping[str, Entrant]
    by_iteration: bool = False
    results: dict[str, Standing] = field(default_factory=dict)
    optima: list[float] = field(default_factory=list)
    share: float = 0.0

    def __getitem__(self, name: str) -> Standing:
        return self.results.get(name) or Standing()

    def progress(self, done: bool) -> Progress | None:
        return None if done else Progress(self.share, "Racing the rules")

    def run(self, problem: str, seeds: Sequence[int], budget: int) -> Iterator["Standings"]:
        limits = (CALLS_AN_ITERATION * budget, budget) if self.by_iteration else (budget,)
        for index, seed in enumerate(seeds):
            self.optima += yield from repeating(self, lab.optima(problem, [seed]))
            for turn, (name, entrant) in enumerate(self.entrants.items()):
                before = self[name]
                self.share = (index + turn / len(self.entrants)) / len(seeds)
                for run in lab.run(lab.Case(problem, seed, entrant.scale), entrant.rule, *limits):
                    best = run.best_by_iteration[: budget + 1] if self.by_iteration else run.best_dual
                    share = share_left(best, entrant.scale * self.optima[-1])
                    self.results[name] = Standing([*before.runs, run], [*before.shares, share])
                    yield self

    def facts(self, after: int | None = None) -> dict[str, float | str]:
        facts: dict[str, float | str] = {"winner": self.ranked(after)[0]}
        for name in self.entrants:
            first = self[name].runs[0]
            facts |= {
                f"gap_{name}": self[name].left(after),
                f"worst_gap_{name}": max(float(share[:after][-1]) for share in self[name].shares),
                f"calls_{name}": first.oracle_calls,
                f"iterations_{name}": len(first.best_by_iteration) - 1,
                f"falls_{name}": first.falls,
                f"stop_{name}": self[name].ending() or "budget",
            }
        return facts

    def ranked(self, after: int | None = None) -> list[str]:
        """Best first; of two at the floor, the one that got there sooner."""
        return sorted(self.entrants, key=lambda name: (self[name].left(after), (self[name].quartiles[1] > FLOOR).sum()))

    def posed(self, chart: Chart) -> Chart:
        """`chart` before the reveal: who takes part, and no more."""
        names = [charts.line([], [], entrant.style, legend=True) for entrant in self.entrants.values()]
        return replace(chart, traces=names, right_margin=14)

    def chart(self, title: str, budget: int, after: int | None = None, click: str | None = None) -> Chart:
        """The curves up to `after` points. Iterations count from 0, and oracle calls from 1."""
        first = 0 if self.by_iteration else 1
        bands, curves, ends, names = [], [], [], []
        for name, (style, _, _, width) in self.entrants.items():
            lower, median, upper = self[name].quartiles[:, :after]
            x, spread = first + np.arange(len(median)), slice(None if len(self[name].shares) > 1 else 0)
            bands.append(charts.band(x[spread], lower[spread], upper[spread], style, 0.13))
            curves += [charts.line(x, median, style, width), charts.markers(x[-1:], median[-1:], style)]
            ends.append(self[name].left(after))
            ending = self[name].ending(after)
            names.append(f"\u2002{style.name}{f' ({ending})' if ending else ''}")
        low, high = np.log10([_LOW, _HIGH])
        apart = min(0.058, 0.92 / len(ends)) * (high - low)
        heights = 10 ** charts.spread_apart(np.log10(ends), apart, low + 0.15, high - 0.15)
        labels = charts.labels(budget, heights, names, [entrant.style.colour for entrant in self.entrants.values()])
        longest = max(len(entrant.style.name) for entrant in self.entrants.values())
        return Chart(
            "race",
            title,
            Axis("iterations" if self.by_iteration else "oracle calls", 0, 1.015 * budget, most_ticks=7),
            Axis("share of the gap left", _LOW, _HIGH, log=True),
            [charts.answer(trace) for trace in (*bands, *curves, labels)],
            click=(click, None),
            right_margin=min(56 + 7 * longest, 230),
        )
