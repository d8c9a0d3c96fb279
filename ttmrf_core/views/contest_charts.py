"""The charts of a contest: two gaps closing, a table that is also their legend, and six maps."""

import math
from dataclasses import replace

import numpy as np

from ttmrf_core import mrf
from ttmrf_core.arrays import Floats, Ints

from . import charts
from .charts import Axis, Chart, Trace
from .contest import METHODS, ON_STEREO, OUT_OF_TIME, Standing
from .contest_problems import motorcycle_block
from .contest_verdict import noise, on_table_2_scale, start
from .numbers import plain, round_up
from .palette import GREY, GRID, LABEL_COLOURS, greys
from .rule_styles import STYLES

CLOSED = 1e-30  # where a gap of 0 is drawn, far below the chart
_DECADES = 5
_COLUMNS = (0.6, 0.81, 1.0)  # the right ends of the table's numbers


def ceiling(standing: Standing) -> tuple[float, str]:
    """What the bounds are measured from: the most that they can reach, as far as it is known."""
    if "lp" in standing.entries:
        return standing.entries["lp"].bound, "the LP optimum"
    return (standing.energy, "the best energy") if standing.energy < np.inf else (standing.bound, "the best bound")


def gap_charts(standing: Standing, budget: int) -> list[Chart]:
    top, named = ceiling(standing)
    entries = {name: entry for name, entry in standing.entries.items() if standing.bound < np.inf}
    below = {name: top - entry.bounds for name, entry in entries.items() if entry.bound > -np.inf}
    above = {name: entry.energies - standing.bound for name, entry in entries.items()}
    return [
        _gaps("bounds", f"Bounds, below {named}", below, budget, top - start(standing) if entries else 0),
        _gaps("energies", "Energies, above the best bound", above, budget, 0),
    ]


def _gaps(name: str, title: str, gaps: dict[str, Floats], budget: int, first: float) -> Chart:
    traces, seen = [charts.guide(budget, [CLOSED, 1 / CLOSED])], [np.array([first])]
    for method in ON_STEREO:
        gap = gaps.get(method, np.empty(0))
        drawn = np.where(gap < np.inf, np.maximum(gap, CLOSED), np.nan)
        traces.append(charts.answer(charts.line(np.arange(1, len(gap) + 1), drawn, STYLES[method])))
        traces.append(charts.answer(charts.markers([len(gap)][: len(gap)], drawn[-1:], STYLES[method], 8)))
        seen.append(drawn[[0, -1]] if len(gap) and not first else drawn[-1:])
    values = np.concatenate(seen)
    values = values[np.isfinite(values) & (values > CLOSED)]
    high = round_up(1.2 * values.max()) if values.size else 1.0
    low = 10.0 ** math.floor(math.log10(max(0.8 * values.min(initial=high / 50), high / 10**_DECADES)))
    x = Axis("oracle calls or iterations", 0.9, 1.15 * max(budget, 10), log=True, ticks=_decades(1, 1000))
    if gaps and not any((gap >= low).any() for gap in gaps.values()):
        note = "closed from the start"
    else:
        note = " " if any(np.isfinite(gap).any() for gap in gaps.values()) else "no finite gap"
    traces.append(charts.answer(charts.labels(1, math.sqrt(low * high), [note], GREY)))
    ticks = _decades(min(low, 1e-7), max(high, 1e5))  # They change seldom, as new ones cost a whole redraw.
    return Chart(name, title, x, Axis("gap", low, high, log=True, ticks=ticks), traces)


def _decades(low: float, high: float) -> dict[float, str]:
    powers = range(math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9) + 1)
    return {10.0**power: plain(10.0**power).replace(",000", "k") for power in powers}


def table(standing: Standing) -> Chart:
    """A row for each method that takes part, beginning with a sample of its curves."""
    traces: list[Trace] = []
    for method in METHODS:
        row = [standing.methods.index(method) + 1] if method in standing.methods else []
        traces.append(charts.guide([0, 0.08] if row and method in ON_STEREO else [], row[:1] or 0, STYLES[method], 2.5))
        traces.append(charts.silent(charts.markers([0.04][: len(row)], row, STYLES[method], 8)))
    rows = range(1, len(standing.methods) + 1)
    cells = [(x, row, text) for row in rows for x, text in _cells(standing, standing.methods[row - 1]).items()]
    across, down, texts = zip(*(cell for cell in cells if cell[2]), strict=True)  # plotly never refills an empty one.
    last = "Table 2" if standing.photograph is None else " " if standing.truth is None else "bad pixels"
    traces += [
        charts.labels(0.1, rows, [STYLES[method].name for method in standing.methods]),
        charts.labels(_COLUMNS, 0, ["bound", "energy", last], GREY, "middle left"),
        charts.answer(charts.labels(across, down, texts, position="middle left")),
    ]
    x, y = Axis("", -0.01, 1, hidden=True), Axis("", len(rows) + 0.5, -0.5, hidden=True)
    return Chart("table", "Where each method ends", x, y, traces, right_margin=0)


def _cells(standing: Standing, method: str) -> dict[float, str]:
    if (entry := standing.entries.get(method)) is None:
        return {_COLUMNS[-1]: standing.absent.get(method, "")}
    share = on_table_2_scale(standing, method) if standing.photograph is None else None
    score = f"{entry.bad_pixels:.1%}" if entry.bad_pixels is not None else "" if share is None else f"{plain(share)}%"
    bound = _number(standing, entry.bound) if entry.bound > -np.inf else entry.remark or "none"
    late = " (late)" if entry.remark == OUT_OF_TIME and entry.bound > -np.inf else ""
    return dict(zip(_COLUMNS, [bound, _number(standing, entry.energy), score + late], strict=True))


def _number(standing: Standing, value: float) -> str:
    """Every number of the table has the same decimals."""
    size = 1e7 * noise(standing)
    if not 1e-3 <= size < 1e9 or not abs(value) < 1e9:
        return plain(value, 5)
    return f"{value:z,.{min(max(5 - math.floor(math.log10(size)), 0), 5)}f}".replace("-", "−")


def maps(standing: Standing) -> list[Chart]:
    """What was given, if it is a stereo pair, and then the labellings of the methods that differ most."""
    shown = [_photograph(standing), _truth(standing)]
    taking_part = set(standing.methods) - set(standing.absent)
    spares = [*filter(taking_part.__contains__, ("dmrg", "lp")), "adaptive", "bundle"]
    first = [chart or _labelling(standing, spares.pop(0)) for chart in shown]
    rest = [_labelling(standing, name) for name in ("aggregate_bundle", "trws", "expansion", "bp")]
    return [replace(chart, name=f"map{place}") for place, chart in enumerate(first + rest)]


def waiting(budget: int, energy: mrf.StereoEnergy | None) -> list[Chart]:
    """Before the first result: the empty axes and, given its energy, the built-in photograph."""
    drawn = [_gaps(name, name.capitalize(), {}, budget, 0) for name in ("bounds", "energies")]
    if energy is None:
        return drawn
    block = motorcycle_block(energy.labels)
    grey = mrf.motorcycle(4)[0].sum(axis=2) // 3
    picture = _photograph(Standing((500 // block, 741 // block), block, energy.labels, grey, None, {}, {}, ""))
    return [*drawn, replace(picture, name="map0")] if picture else drawn


def _photograph(standing: Standing) -> Chart | None:
    if standing.photograph is None:
        return None
    rows, columns = standing.shape
    title = f"Left, {columns} × {rows}" + (f" (1:{standing.block})" if standing.block > 1 else "")
    return charts.image_chart("", title, charts.photograph(standing.photograph))


def _truth(standing: Standing) -> Chart | None:
    if standing.truth is None:
        return None
    return _map(standing, "Ground truth", np.nan_to_num(standing.truth.round().clip(0, standing.labels - 1)))


def _labelling(standing: Standing, method: str) -> Chart:
    entry, some = standing.entries.get(method), next(iter(standing.entries.values()))
    return _map(standing, STYLES[method].name, entry.picture if entry else np.full_like(some.picture, -1))


def _map(standing: Standing, title: str, labels: Ints | Floats) -> Chart:
    """Label −1 is left blank."""
    colours = LABEL_COLOURS if standing.photograph is None else greys(standing.labels, 20, 245)
    levels = np.where(labels < 0, len(colours), labels % len(colours))
    return charts.image_chart("", title, charts.image(levels, [*colours, GRID]))
