"""Charts as plain plotly dictionaries, which cost far less to build than plotly's figure objects.

The panel redraws quickly while only x, y, z, text, customdata and the axes' ranges change. So a view keeps the
same traces in the same styles from frame to frame, and leaves one empty if it has nothing to show.
"""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ttmrf_core.arrays import Floats, Ints

from .palette import GREY, GRID, GUIDE, INK, Style, greys

Trace = dict[str, Any]
_ANSWER = "answer"


@dataclass(frozen=True)
class Axis:
    """`low` and `high` are the range wanted. During a drag the panel keeps the old one while it fits."""

    title: str
    low: float
    high: float
    log: bool = False
    ticks: Mapping[float, str] | None = None
    most_ticks: int = 0  # 0 leaves it to plotly
    hidden: bool = False

    def layout(self) -> dict[str, Any]:
        ends = [math.log10(end) if self.log else float(end) for end in (self.low, self.high)]
        axis: dict[str, Any] = {"type": "log" if self.log else "linear", "range": ends}
        if self.hidden:
            return axis | {"visible": False, "fixedrange": True}
        if self.ticks is not None:
            axis |= {"tickvals": list(self.ticks), "ticktext": list(map(html.escape, self.ticks.values()))}
        return axis | {
            "title": {"text": html.escape(self.title), "standoff": 8, "font": {"size": 16}},
            "exponentformat": "power",
            "minorloglabels": "none",
            "gridcolor": GRID,
            "linecolor": GREY,
            "tickcolor": GREY,
            "ticks": "outside",
            "ticklen": 4,
            "tickangle": 0,
            "nticks": self.most_ticks,
            "zeroline": False,
        }


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # its place in the view's arrangement
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]
    lanes: Axis | None = None  # a second y axis, under the first, for traces wrapped by `in_lanes`
    click: tuple[str | None, str | None] = (None, None)  # the sliders that a click's x and y set
    square: bool = False  # one unit is as long in x as in y
    right_margin: int = 14

    def figure(self) -> dict[str, Any]:
        """What `plotly.graph_objects.Figure` and plotly.js accept."""
        legend = any(trace.get("showlegend") for trace in self.traces)
        layout: dict[str, Any] = {
            "xaxis": self.x.layout(),
            "yaxis": self.y.layout(),
            "margin": {
                "l": 0 if self.square else 14 if self.y.hidden else 66,
                "r": self.right_margin,
                "t": 30 if legend else 6,
                "b": 4 if self.x.hidden else 50,
            },
            "font": {"size": 15, "color": INK},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "hovermode": "closest",
            "clickanywhere": any(self.click),
            "showlegend": legend,
            "legend": {
                "orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False,
                "maxheight": 0.6,
            },
        }  # fmt: skip
        if self.lanes is not None:
            layout["yaxis"]["domain"] = [0.5, 1]
            layout["yaxis2"] = self.lanes.layout() | {"domain": [0, 0.49], "anchor": "x"}
            layout["xaxis"]["anchor"] = "y2"
        if self.square:
            layout["xaxis"]["constrain"] = "domain"
            layout["yaxis"] |= {"scaleanchor": "x", "constrain": "domain", "constraintoward": "top"}
        return {"data": list(self.traces), "layout": layout}

    @property
    def blank(self) -> bool:
        """Whether it has no mark at all, labels aside."""
        return not any("z" in trace or ("text" not in trace and np.isfinite(trace["y"]).any()) for trace in self.traces)

    def without_answer(self) -> Self:
        return replace(self, traces=[trace for trace in self.traces if trace.get("meta") != _ANSWER])


def line(
    x: ArrayLike, y: ArrayLike, style: Style, width: float = 2.5, *, dots: float = 0, legend: bool = False
) -> Trace:
    """A curve, with markers of size `dots` if given. NaN breaks it."""
    trace = _scatter(x, y, style, legend) | {"line": {"color": style.colour, "dash": style.dash, "width": width}}
    return trace | ({"mode": "lines+markers", "marker": _marker(style, dots)} if dots else {"mode": "lines"})


def markers(
    x: ArrayLike, y: ArrayLike, style: Style, size: float = 9, *, hollow: bool = False, legend: bool = False
) -> Trace:
    return _scatter(x, y, style, legend) | {"mode": "markers", "marker": _marker(style, size, hollow)}


def lollipop(x: float, y: float, style: Style) -> Trace:
    """A stroke from x = 0 that ends in the style's marker."""
    trace = guide([0, x], y, style._replace(dash="solid"), 3)
    return trace | {"mode": "lines+markers", "marker": _marker(style, 9) | {"size": [0, 9], "opacity": 1}}


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, style: Style, opacity: float = 0.25) -> Trace:
    """The area between two curves."""
    across, below, above = np.broadcast_arrays(x, lower, upper)
    outline = _scatter(np.append(across, across[::-1]), np.append(below, above[::-1]), style, False)
    return silent(outline) | {"mode": "none", "fill": "toself", "fillcolor": style.faint(opacity)}


def guide(x: ArrayLike, y: ArrayLike, style: Style = GUIDE, width: float = 1.5) -> Trace:
    """A line that is no data: a cursor, a threshold, a diagonal."""
    return silent(line(x, y, style, width))


def labels(
    x: ArrayLike,
    y: ArrayLike,
    texts: Sequence[str],
    colours: str | Sequence[str] = INK,
    position: str = "middle right",
    *,
    digits: bool = False,
    halo: bool = True,
) -> Trace:
    """Text at data points, never read as markup. `digits` fixes the glyphs' width; `halo` clears lines behind it."""
    font = {"color": colours, "size": 15, "weight": 400 if halo else 700} | (
        {"family": "Source Code Pro, monospace"} if digits else {}
    )
    return silent(_scatter(x, y, GUIDE, False)) | {
        "mode": "text",
        "text": [html.escape(text) for text in texts] or [""],
        "textposition": position,
        "textfont": font,
        "cliponaxis": False,
    }


def image(levels: ArrayLike, colours: Sequence[str]) -> Trace:
    """A picture of small whole numbers; level k has colours[k]."""
    return {
        "type": "heatmap",
        "z": np.ascontiguousarray(levels, np.uint8),
        "zmin": 0,
        "zmax": len(colours) - 1,
        "colorscale": [[level / (len(colours) - 1), colour] for level, colour in enumerate(colours)],
        "showscale": False,
        "hoverinfo": "skip",
    }


def photograph(grey: Ints) -> Trace:
    """From levels of 0 to 255."""
    return image(grey // 4, greys(64, 2, 254))


def image_chart(name: str, title: str, picture: Trace) -> Chart:
    rows, columns = picture["z"].shape
    x, y = Axis("", -0.5, columns - 0.5, hidden=True), Axis("", rows - 0.5, -0.5, hidden=True)
    return Chart(name, title, x, y, [picture], square=True, right_margin=0)


def filled(chart: Chart, level: int) -> Chart:
    """An `image_chart` that gives nothing away."""
    return replace(chart, traces=[chart.traces[0] | {"z": np.full_like(chart.traces[0]["z"], level)}])


def silent(trace: Trace) -> Trace:
    """Show no numbers under the pointer."""
    return trace | {"hoverinfo": "skip", "hovertemplate": ""}


def answer(trace: Trace) -> Trace:
    """Tag a trace as what a class should predict before it sees it."""
    return trace | {"meta": _ANSWER}


def clickable(trace: Trace, key: str, values: ArrayLike, hint: str) -> Trace:
    """A click on one of the trace's points sets the slider `key` to that point's value."""
    hover = f"{html.escape(hint)}<extra></extra>"
    return trace | {
        "legendgroup": key,
        "customdata": np.append(values, np.nan)[: len(trace["x"])],
        "hovertemplate": hover,
    }


def in_lanes(trace: Trace) -> Trace:
    return trace | {"yaxis": "y2"}


def segments(starts: ArrayLike, ends: ArrayLike) -> Floats:
    """One coordinate of many separate strokes, for a single `line`."""
    return np.stack(np.broadcast_arrays(starts, ends, np.nan), axis=-1).ravel()


def spread_apart(wanted: ArrayLike, gap: float, low: float, high: float) -> Floats:
    """Heights for labels: near those wanted and in their order, at least `gap` apart, within [low, high]."""
    heights = np.asarray(wanted, float)
    order = np.argsort(heights, kind="stable")
    steps = gap * np.arange(len(heights))
    slack = np.clip(heights[order] - steps, low, high - steps[-1])
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.asarray((middle + steps)[np.argsort(order)])


def _scatter(x: ArrayLike, y: ArrayLike, style: Style, legend: bool) -> Trace:
    xs, ys = np.array(x, float, ndmin=1), np.array(y, float, ndmin=1)
    if xs.shape != ys.shape:
        xs, ys = np.broadcast_arrays(xs, ys)
    if not len(xs):  # plotly hides a trace without points, which would change the chart's structure.
        xs = ys = np.array([np.nan])
    name = html.escape(style.name)
    hover = "%{x:.4~g}, %{y:.4~g}" + f"<extra>{name}</extra>"
    return {"type": "scatter", "x": xs, "y": ys, "name": name, "showlegend": legend, "hovertemplate": hover}


def _marker(style: Style, size: float, hollow: bool = False) -> dict[str, Any]:
    symbol = style.marker + ("-open" if hollow else "")
    return {"color": style.colour, "symbol": symbol, "size": size, "line": {"width": 1.5 if hollow else 0}}
