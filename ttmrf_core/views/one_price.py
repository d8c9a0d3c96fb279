"""Step rules: the dual of one multiplier, as the lower envelope of a line for each pair of answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ttmrf_core.arrays import Floats

from . import charts, lab
from .charts import Axis, Chart
from .controls import Slider
from .numbers import fixed, latex, plain
from .palette import BLUE, EXACT, GREEN, GUIDE, PALE, VERMILION, Style
from .settings import Settings, setting
from .snippets import program
from .toy_duals import HIGH, LOW, PAIRS, SHAPE, Pair, X
from .view import Arrangement, Frame, View

_FIRST, _SECOND = Style("f(x) − λx", BLUE), Style("g(x) + λx", GREEN, "dash", "square")
_NOW = Style("the line of the two answers", VERMILION)


@dataclass(frozen=True)
class OnePrice(Settings):
    price: float = setting(Slider("Price", "λ", LOW, HIGH, 0.0, 0.025, marks=dict.fromkeys((LOW, 0.0, 2.0, HIGH), "")))
    shape: str = setting(SHAPE)


@cache
def _envelope(shape: str) -> tuple[Floats, Floats]:
    return PAIRS[shape].envelope()


def frames(s: OnePrice) -> Iterator[Frame]:
    pair, (prices, duals) = PAIRS[s.shape], _envelope(s.shape)
    first, second = pair.priced(s.price)
    (dual, slope), minimum = pair.oracle(s.price), float((pair.f + pair.g).min())
    x1, x2, best = int(first.argmin()), int(second.argmin()), float(duals.max())
    if not slope:
        reading = f"Both copies choose {x1}, so the subgradient is 0 and {fixed(dual, 2)} is the minimum."
    else:
        reached = "which is the minimum" if minimum - best < 1e-9 else f"short of the minimum, {plain(minimum)}"
        reading = (
            f"The copies choose {x1} and {x2}, so the subgradient is {plain(slope)}: "
            f"{'raise' if slope > 0 else 'lower'} the price. The dual is {fixed(dual, 2)}; "
            f"at best it is {fixed(best, 2)}, {reached}."
        )
    formula = (
        r"\min_x f(x) + g(x) \;\ge\; \min_{x_1} \big(f(x_1) - \lambda x_1\big)"
        r" + \min_{x_2} \big(g(x_2) + \lambda x_2\big)"
        rf" = {latex(first.min())} + {latex(second.min())} = {latex(dual)}"
    )
    facts = {"x1": x1, "x2": x2, "subgradient": slope, "dual": dual, "best_dual": best, "minimum": minimum}
    facts |= {
        "duality_gap": max(minimum - best, 0.0),
        "best_price": float(prices[duals.argmax()]),
        "kinks": len(prices) - 2,
    }
    drawn = [_subproblem("first", "x₁", first, _FIRST), _subproblem("second", "x₂", second, _SECOND)]
    yield Frame([*drawn, _dual(s, pair, dual, slope, minimum)], reading, formula, facts=facts)


def _subproblem(name: str, symbol: str, costs: Floats, style: Style) -> Chart:
    best = int(costs.argmin())
    traces = [
        charts.line(X, costs - costs[best], style, 2, dots=8),
        charts.markers(best, 0, _NOW._replace(name="its answer", marker="circle"), 20, hollow=True),
    ]
    x = Axis("", -0.4, 6.4, ticks={int(value): str(int(value)) for value in X})
    return Chart(name, f"{style.name} is least at {symbol} = {best}", x, Axis("above its least", -3, 20), traces)


def _dual(s: OnePrice, pair: Pair, dual: float, slope: float, minimum: float) -> Chart:
    (heights, slopes), (prices, duals), ends = pair.lines(), _envelope(s.shape), np.array([LOW, HIGH])
    every = charts.segments(heights + LOW * slopes, heights + HIGH * slopes)
    traces = [
        charts.guide(charts.segments(np.full(len(slopes), LOW), HIGH), every, PALE, 1),
        charts.answer(charts.line(prices, duals, EXACT._replace(name="dual", marker="circle"), 3.5, dots=7)),
        charts.answer(charts.guide(ends, minimum, GUIDE._replace(colour=EXACT.colour, dash="dash"), 2)),
        charts.answer(charts.labels(LOW, minimum, [" minimum of f + g"], position="top right")),
        charts.line(ends, dual + slope * (ends - s.price), _NOW, 2),
        charts.markers(s.price, dual, _NOW, 15),
    ]
    x, y = Axis("price λ", LOW, HIGH), Axis("Lagrangian", -10, 16)
    return Chart("dual", f"A line for each of the {len(slopes)} pairs (x₁, x₂)", x, y, traces, click=("price", None))


def snippet(s: OnePrice) -> str:
    body = """
        x = np.arange(7)
        first, second = np.array(f) - price * x, np.array(g) + price * x
        minimum = optimize.minimize(mrf.Model.from_factors([7], [([0], f), ([0], g)])).energy

        plotted = {
            "first subproblem, above its least": first - first.min(),
            "second subproblem, above its least": second - second.min(),
            "dual": first.min() + second.min(),
            "minimum of f + g": minimum,
        }
    """
    pair = PAIRS[s.shape]
    return program(body, price=s.price, f=pair.f.round(12).tolist(), g=pair.g.round(12).tolist())


VIEW = View(
    name="dual",
    title="One price",
    question="Can a price make two copies agree?",
    settings=OnePrice,
    frames=frames,
    arrangement=Arrangement(("first dual", "second dual"), widths=(4.4, 7.6), heights=(1, 1)),
    explanation=(
        "To minimise $f(x) + g(x)$, give each part a copy of $x$ and let it choose alone. The first is paid $\\lambda$ "
        "for each unit of $x$, and the second pays it. If the copies agree the payments cancel, so the sum of the two "
        "minima, the **dual**, can never exceed the true minimum.\n\n"
        "Fix the two answers, and the total is a straight line in $\\lambda$ with slope $x_2 - x_1$. The dual is the "
        "lowest of all these lines. So it is concave, each **kink** is a subproblem changing its mind, and the slope "
        "of the lowest line is a **subgradient**.\n\n"
        "With convex costs some price makes the copies agree. With bumpy costs they jump past each other, and a gap "
        "remains that no price closes."
    ),
    symbols={r"\lambda": "the price, or Lagrange multiplier", "x_1, x_2": "the answers of the two subproblems"},
    source=f"{lab.SLIDES}: “Dual decomposition (example)”.",
    code=(Pair.priced, Pair.oracle),
    snippet=snippet,
)
