"""What a view declares, and what it yields."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from .charts import Chart, Trace
from .settings import Settings

S = TypeVar("S", bound=Settings)


class Progress(NamedTuple):
    share: float  # from 0 to 1
    task: str
    pause: float = 0.0  # seconds before the next frame is worth asking for


@dataclass(frozen=True, eq=False)
class Frame:
    """All that is on screen for one set of settings. It is true as far as it goes.

    Every frame but the last has `progress`, and may leave out charts that are not ready.
    """

    charts: Sequence[Chart]
    reading: str  # one sentence of plain text, computed from the result
    formula: str  # LaTeX, with the current numbers
    progress: Progress | None = None
    facts: Mapping[str, float | str] = field(default_factory=dict)  # results by name, for lectures and exercises
    posed: Sequence[Chart] = ()  # stand-ins, by name, for charts whose title, labels or axes give the result away

    def without_answer(self) -> Self:
        """For a class that is to predict first: no reading, no formula, and of the answer's traces only the legend."""
        stand_ins = {chart.name: chart for chart in self.posed}
        charts = [_with_legend_only(stand_ins.get(chart.name, chart)) for chart in self.charts]
        return replace(self, charts=charts, reading="", formula="", posed=())


def _with_legend_only(chart: Chart) -> Chart:
    def emptied(trace: Trace) -> Trace:
        look = {key: value for key, value in trace.items() if key not in ("meta", "customdata")}
        return look | dict.fromkeys("xy", np.full(1, np.nan))

    kept = {id(trace) for trace in chart.without_answer().traces}
    listed = [trace for trace in chart.traces if id(trace) in kept or trace.get("showlegend")]
    return replace(chart, traces=[trace if id(trace) in kept else emptied(trace) for trace in listed])


class Arrangement(NamedTuple):
    """Where the charts go: their names row by row, with relative widths and heights. A name may span cells."""

    cells: tuple[str, ...]
    widths: tuple[float, ...]
    heights: tuple[float, ...] = (1,)


@dataclass(frozen=True, eq=False)
class View(Generic[S]):
    """`frames` is pure, and does at most about 100 ms of work before each yield."""

    name: str  # as in ?view=NAME
    title: str
    question: str
    settings: type[S]
    frames: Callable[[S], Iterator[Frame]]
    arrangement: Arrangement
    explanation: str  # Markdown
    symbols: Mapping[str, str]  # LaTeX, and its meaning
    source: str  # Markdown, with equation numbers
    code: Sequence[Callable[..., Any]]  # the functions whose source the page shows
    warm_up: Sequence[S] = ()  # quick settings that between them reach every kernel; if none, the defaults
    snippet: Callable[[S], str] | None = None  # Python on the public API that sets `plotted` to numbers on screen


class Page(NamedTuple):
    name: str  # its address, and its file in pages/
    title: str
    summary: str
    views: tuple[View[Any], ...]
