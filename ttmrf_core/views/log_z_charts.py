"""Pictures and phrases that the views on log Z share."""

import math
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np
from numpy.typing import ArrayLike

from ttmrf_core import tt
from ttmrf_core.arrays import Floats
from ttmrf_core.tt.partition import half_width

from . import charts
from .charts import Axis, Chart
from .numbers import fixed, plain, round_up
from .palette import EXACT, PRODUCT_BOUND, TIGHT_BOUND

_LANES = (0.35, 1.55)
_INFINITY = 1e4  # where an unbounded error is drawn
_ERROR_TICKS = {**{10.0**power: plain(10.0**power) for power in range(-15, 1, 3)}, 100.0: "100", _INFINITY: "∞"}


def error_axis(title: str) -> Axis:
    return Axis(title, 2e-16, 4 * _INFINITY, log=True, ticks=_ERROR_TICKS)


def on_error_axis(errors: ArrayLike) -> Floats:
    return np.array(errors, np.float64).clip(3e-16, _INFINITY)


def true_error(estimate: float, exact: float) -> float:
    """The error, or the spacing of floats at log Z if it is smaller than that."""
    return max(abs(estimate - exact), math.ulp(exact))


def width_text(width: float) -> str:
    return f"±{plain(width, 2)}" if width < math.inf else "no lower end"


def decimals(result: tt.PartitionResult) -> int:
    """Enough to tell the interval's ends apart and to see the estimate err, but no more than a float has."""
    wanted = max(4 - math.floor(math.log10(min(result.upper - result.lower, 1))), 4)
    return min(wanted, max(16 - math.floor(math.log10(max(abs(result.upper), 1))), 0))


def printed_ends(result: tt.PartitionResult) -> tuple[str, str]:
    """The interval's ends, rounded outwards so that it still holds."""
    unit = Decimal(10) ** -decimals(result)
    lower, upper = (
        f"{Context(prec=400, rounding=way).quantize(Decimal(end), unit):f}".replace("-", "−")
        if end > -math.inf
        else "none"
        for end, way in ((result.lower, ROUND_FLOOR), (result.upper, ROUND_CEILING))
    )
    return lower, upper


def _table(numbers: dict[str, str]) -> list[charts.Trace]:
    heights = [-2.5, -1.95, -1.4, -0.85]
    colours = [TIGHT_BOUND.colour, TIGHT_BOUND.colour, EXACT.colour, TIGHT_BOUND.colour]
    return [
        charts.labels(0, heights, [f"{name}\u2003" for name in numbers], colours, "middle left"),
        charts.labels(0, heights, list(numbers.values()), colours, digits=True),
    ]


def posed_interval(chart: Chart, estimate: float = -math.inf, exact: float = -math.inf) -> Chart:
    """`interval_chart` before the reveal: no scale, and no number but those given."""
    numbers = {"upper end": -math.inf, "estimate": estimate, "exact": exact, "lower end": -math.inf}
    traces = _table({name: fixed(value, 10) if value > -math.inf else "?" for name, value in numbers.items()})
    for lane, style in zip(_LANES, (TIGHT_BOUND, PRODUCT_BOUND), strict=True):
        traces += [
            charts.labels(0, lane - 0.3, [f"{style.name}\u2003"], style.colour, "middle left"),
            charts.labels(0, lane - 0.3, ["\u2003± ?"], style.colour),
        ]
    x = Axis(chart.x.title, -1, 1, ticks={0: "0"})
    return replace(chart, title="log Z and its guaranteed interval", x=x, traces=traces)


def interval_facts(result: tt.PartitionResult) -> dict[str, float]:
    return {
        "estimate": result.log_z,
        "lower": result.lower,
        "upper": result.upper,
        "half_width": result.half_width,
        "product_half_width": half_width(result.log_z, result.product_lower, result.product_upper),
        "rank": int(result.ranks.max()),
    }


def interval_chart(result: tt.PartitionResult, exact: float | None) -> Chart:
    """Both intervals around the exact value or, where that is unknown, around the estimate."""
    known = [
        value for value in (exact, result.log_z, result.upper, result.lower) if value is not None and value > -math.inf
    ]
    centre = known[0]
    reach = round_up(1.3 * max(abs(value - centre) for value in known) or 1.0)
    estimate = "estimate" if result.certified else "uncertified estimate"
    lower_text, upper_text = printed_ends(result)
    numbers = {
        "upper end": upper_text,
        estimate: fixed(result.log_z, decimals(result)) if result.log_z > -math.inf else "none",
        "exact": "not known" if exact is None else fixed(exact, decimals(result)),
        "lower end": lower_text,
    }
    traces = _table(numbers)
    ends = {TIGHT_BOUND: (result.lower, result.upper), PRODUCT_BOUND: (result.product_lower, result.product_upper)}
    for lane, (style, (lower, upper)) in zip(_LANES, ends.items(), strict=True):
        offsets = np.clip([lower - centre, upper - centre], -100 * reach, 100 * reach)
        strokes = charts.segments(offsets, offsets), charts.segments([lane] * 2, lane + 0.5)
        size = width_text(half_width(result.log_z, lower, upper))
        traces += [
            charts.answer(charts.band(offsets, lane, lane + 0.5, style, 0.35)),
            charts.answer(charts.guide(*strokes, style._replace(dash="solid"), 3)),
            charts.labels(0, lane - 0.3, [f"{style.name}\u2003"], style.colour, "middle left"),
            charts.answer(charts.labels(0, lane - 0.3, [f"\u2003{size}"], style.colour)),
        ]
    traces += [
        charts.guide(math.nan if exact is None else 0, [-0.2, 2.3], EXACT),
        charts.answer(charts.markers(result.log_z - centre, [0.6, 1.8], TIGHT_BOUND._replace(name="estimate"), 11)),
    ]
    x = Axis(f"distance from {'the estimate' if exact is None else 'the exact log Z'}", -reach, reach, most_ticks=6)
    title = f"log Z and its guaranteed interval, from a train of rank {result.ranks.max()}"
    return Chart("interval", title, x, Axis("", 2.3, -2.9, hidden=True), traces, right_margin=34)


def interval_formula(result: tt.PartitionResult | None) -> str:
    formula = (
        r"Z = B_n \cdots B_1, \quad f_i = \operatorname{round}(B_i f_{i-1}, \varepsilon), \quad "
        r"|Z - \tilde Z| \le \sum_i \|B_n \cdots B_{i+1}\| \, \|B_i f_{i-1} - f_i\|"
    )
    if result is None or result.upper == -math.inf:
        return formula
    lower, upper = (end.replace("−", "-").replace("none", r"-\infty") for end in printed_ends(result))
    return rf"{formula}\;\Rightarrow\; {lower} \le \log Z \le {upper}"
