"""Partition function: the tensor-train estimate, its guaranteed interval, and the true error."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ttmrf_core import tt
from ttmrf_core.tt import interval, spin_gates, sweep
from ttmrf_core.tt.partition import half_width

from . import charts, ising
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, side_slider, temperature_slider, tolerance_slider
from .controls import Choice
from .log_z_charts import (
    error_axis,
    interval_chart,
    interval_facts,
    interval_formula,
    on_error_axis,
    posed_interval,
    true_error,
    width_text,
)
from .numbers import fixed, plain
from .pacing import paced
from .palette import PRODUCT_BOUND, TIGHT_BOUND, TRUE_ERROR
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_CURVE = [float(f"1e-{power}") for power in range(1, 13)]


@dataclass(frozen=True)
class CertifiedInterval(Settings):
    temperature: float = setting(temperature_slider(2.0))
    tolerance: float = setting(tolerance_slider(1e-4))
    side: int = setting(side_slider(10, 16))
    seed: int = setting(SEED)
    couplings: str = setting(Choice("Couplings", {"equal": "Equal couplings", "random": "Random couplings"}))

    @property
    def grid(self) -> ising.Grid:
        return ising.Grid(self.side, self.temperature, self.seed, 1.0 if self.couplings == "random" else None)


def frames(s: CertifiedInterval) -> Iterator[Frame]:
    grid = s.grid
    tolerances = list(dict.fromkeys([s.tolerance, *_CURVE]))
    for results, done in paced(_estimates(grid, tolerances)):
        exact, here = ising.exact_log_z(grid), results[s.tolerance]
        progress = None if done else Progress((len(results) - 1) / len(tolerances), "Sweeping at each tolerance")
        drawn = [interval_chart(here, exact), _errors(s, results, exact)]
        error = true_error(here.log_z, exact)
        slack = here.half_width / error if here.certified else math.inf
        facts = interval_facts(here) | {"exact": exact, "error": error, "half_width_over_error": slack}
        posed = [posed_interval(drawn[0], here.log_z, exact)]
        yield Frame(drawn, _reading(here, exact), interval_formula(here), progress, facts, posed)


def _estimates(grid: ising.Grid, tolerances: list[float]) -> Iterator[dict[float, tt.PartitionResult]]:
    results = {}
    for tolerance in tolerances:
        for result in filter(None, ising.estimate(grid, tolerance)):
            results[tolerance] = result
            yield results


def _errors(s: CertifiedInterval, results: dict[float, tt.PartitionResult], exact: float) -> Chart:
    tolerances = sorted(results)
    ordered = [results[tolerance] for tolerance in tolerances]
    curves = {
        PRODUCT_BOUND: [half_width(r.log_z, r.product_lower, r.product_upper) for r in ordered],
        TIGHT_BOUND: [r.half_width for r in ordered],
        TRUE_ERROR: [true_error(r.log_z, exact) for r in ordered],
    }
    heights = {style: on_error_axis(curve) for style, curve in curves.items()}
    traces = [
        charts.answer(charts.band(tolerances, heights[TRUE_ERROR], heights[TIGHT_BOUND], TIGHT_BOUND, 0.1)),
        charts.guide(s.tolerance, [1e-17, 1e5]),
    ]
    for style, curve in heights.items():
        trace = charts.line(tolerances, curve, style, dots=6, legend=True)
        cursor = charts.markers(s.tolerance, curve[tolerances.index(s.tolerance)], style, 13)
        traces += [trace, cursor] if style is TRUE_ERROR else map(charts.answer, (trace, cursor))
    x = Axis("tolerance ε", 5e-13, 0.2, log=True)
    y = error_axis("error in log Z")
    return Chart("errors", "True error, and what can be proved", x, y, traces, click=("tolerance", None))


def _reading(result: tt.PartitionResult, exact: float) -> str:
    if result.log_z == -math.inf:
        return (
            f"Rounding left a value for Z that is not positive, so there is no estimate; all that is proved is "
            f"log Z ≤ {fixed(result.upper, 1)}, where the exact value is {fixed(exact, 1)}."
        )
    error, width = true_error(result.log_z, exact), result.half_width
    off = f"The estimate is off by {'at most ' if error == math.ulp(exact) else ''}{plain(error, 2)}"
    if not result.certified:
        return f"{off}, but nothing certifies it: the error bound exceeds the estimate of Z, so there is no lower end."
    rival = width_text(half_width(result.log_z, result.product_lower, result.product_upper))
    return (
        f"{off}, and without knowing the exact value we can prove ±{plain(width, 2)}, which is "
        f"{plain(float(f'{width / error:.2g}'))} times as much; the plain product of norms gives {rival}."
    )


def snippet(s: CertifiedInterval) -> str:
    body = """
        model = mrf.ising_grid(side, temperature, seed, spread)
        exact = inference.transfer_matrix(model)
        result = tt.partition_function(model, tolerance)
        print(result.lower, "<= log Z <=", result.upper, "and the exact value is", exact)

        results = [tt.partition_function(model, each) for each in tolerances]
        errors = [max(abs(each.log_z - exact), np.spacing(abs(exact))) for each in results]

        plotted = {  # The chart draws an infinite error at 1e4.
            "tolerance": tolerances,
            "true error in log Z": np.clip(errors, 3e-16, 1e4),
            "two-sweep bound": np.clip([each.half_width for each in results], 3e-16, 1e4),
        }
    """
    return program(body, **s.grid._asdict(), tolerance=s.tolerance, tolerances=sorted({s.tolerance, *_CURVE}))


VIEW = View(
    name="interval",
    title="Interval",
    question="The estimate is close. How close can we prove it is?",
    settings=CertifiedInterval,
    frames=frames,
    arrangement=Arrangement(("interval errors",), widths=(5, 6)),
    explanation=(
        "The method never builds the probability tensor. It sums out one spin at a time, and keeps the running "
        "vector $f_i$ as a train that it rounds after every step. What a rounding drops is known exactly; what is not "
        "known is how much the remaining steps will magnify it.\n\n"
        "The paper bounds that by the **product of norms** of the remaining matrices. The **two-sweep bound** runs "
        "the sweep a second time, from the other end, and measures it. Both are deterministic, not 95% intervals: "
        "they are proved in exact arithmetic and carry an allowance for round-off.\n\n"
        "Both use *balanced* factors, which the paper does not. Without that, rounding on a cold grid can drop the "
        "very states that hold the mass. With random couplings and a low temperature the method still fails, and "
        "the interval says so by losing its lower end.\n\n"
        "The exact value comes from a dense transfer matrix. Its cost doubles with each added column, but on the "
        "paper's 10 × 10 grid it is quicker than the train. "
        "A true error below the spacing of floats is drawn at that spacing."
    ),
    symbols={
        "Z": "the sum of exp(−energy) over all labellings",
        r"\tilde Z": "its estimate, the last f",
        "B_i": "the matrix that sums out spin i",
        "f_i": "the rounded product of the first i matrices",
        r"\varepsilon": "the relative error allowed in one rounding",
        "T": "the temperature; fields are uniform on [−1, 1], and couplings 1 or uniform on [−1, 1]",
    },
    source=f"{TENSOR_TRAIN_PAPER}: Algorithm 1, Theorem 2 and eqs. (10), (11) and (17), with the sweep reversed.",
    code=(sweep.multiply_and_round, interval.error_bound, interval.later_norms, spin_gates.field_shares),
    warm_up=(
        CertifiedInterval(),
        CertifiedInterval(temperature=0.2, side=8, couplings="random"),
    ),
    snippet=snippet,
)
