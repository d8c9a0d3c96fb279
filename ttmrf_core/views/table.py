"""A frame's numbers as a tidy table: one row for each point that is drawn, and one for each named result."""

import csv
import html
import io
import math
from collections.abc import Iterator

import numpy as np

from .charts import Axis, Chart, Trace
from .numbers import plain
from .view import Frame

COLUMNS = ("chart", "trace", "series", "kind", "point", "x_axis", "x", "y_axis", "y", "value", "text")
Row = dict[str, str | float]


def to_csv(frame: Frame) -> str:
    """Numbers read back exactly. Text is quoted, and marked where a spreadsheet would take it for a formula."""
    output = io.StringIO()
    writer = csv.DictWriter(output, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for chart in frame.charts:
        for number, trace in enumerate(chart.traces, 1):
            shared = _shared(chart, trace) | {"trace": number}
            writer.writerows(shared | point for point in (_cells(trace) if "z" in trace else _points(trace)))
    for name, value in frame.facts.items():
        result: Row = {"text": _inert(value)} if isinstance(value, str) else {"value": float(value)}
        writer.writerow({"series": _inert(name), "kind": "result"} | result)
    return output.getvalue()


def _shared(chart: Chart, trace: Trace) -> Row:
    y = chart.lanes if chart.lanes and trace.get("yaxis") == "y2" else chart.y
    series = html.unescape(trace.get("name", ""))
    texts = {"chart": chart.name, "series": series, "x_axis": _axis_name(chart.x), "y_axis": _axis_name(y)}
    return {"kind": _kind(trace), **{column: _inert(text) for column, text in texts.items()}}


def _kind(trace: Trace) -> str:
    if "z" in trace:
        return "image"
    if "fill" in trace:
        return "band"
    if "text" in trace:
        return "label"
    if trace.get("hoverinfo") == "skip":
        return "guide"
    return "points" if trace.get("mode") == "markers" else "line"


def _axis_name(axis: Axis) -> str:
    """Where the ticks rename the coordinates, as on an axis of decades, the name says how."""
    ticks = axis.ticks or {}
    if all(text in {plain(at), f"{at:g}"} for at, text in ticks.items()):
        return axis.title
    return f"{axis.title} ({', '.join(f'{at:g} is marked {text}' for at, text in ticks.items())})".strip()


def _points(trace: Trace) -> Iterator[Row]:
    """A break in a line is a gap in the points' numbers."""
    texts = trace.get("text", ())
    for index, (x, y) in enumerate(zip(trace["x"].tolist(), trace["y"].tolist(), strict=True)):
        if not (math.isnan(x) or math.isnan(y)):
            text = _inert(html.unescape(texts[index]).strip()) if index < len(texts) else ""
            yield {"point": index + 1, "x": x, "y": y, "text": text}


def _cells(trace: Trace) -> Iterator[Row]:
    left, top, across, down = trace.get("x0", 0), trace.get("y0", 0), trace.get("dx", 1), trace.get("dy", 1)
    for index, ((row, column), level) in enumerate(np.ndenumerate(trace["z"]), 1):
        yield {"point": index, "x": left + across * column, "y": top + down * row, "value": level.item()}


def _inert(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
