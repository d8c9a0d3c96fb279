"""What the views on message passing share: controls, curves in decibels, and citations."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ttmrf_core import amp
from ttmrf_core.arrays import Floats

from . import charts
from .charts import Axis, Trace
from .controls import Choice, Slider
from .palette import DENSE, SIX_ALGORITHMS, Style
from .settings import Settings

APART_DB = 3.0  # A run that ends this far from its prediction has left it.
_SETTLED_DB = 0.5
NO_PROGRESS = DENSE._replace(name="no progress", dash="dot")

DELTA = Slider("Measurements", "δ", 0.05, 1.0, default=0.5, step=0.0025, marks={0.05: "", 0.21: "", 0.5: "", 1.0: ""})
RHO = Slider("Non-zeros", "ρ", 0.02, 0.8, default=0.1, step=0.0025, marks={0.1: "", 0.3: "", 0.5: "", 0.8: ""})
SNR = Slider("SNR", "", 0.0, 60.0, default=30.0, step=0.2, marks={0.0: "", 30.0: "", 60.0: ""}, unit="dB")
ONSAGER = Slider("Onsager weight", "", 0.0, 1.0, default=1.0, step=0.0025, marks={0.0: "off", 0.5: "", 1.0: "on"})
KAPPA = Slider(
    "Condition number", "κ", 1.0, 1000.0, 10.0, log_steps=300, marks=dict.fromkeys((1.0, 5.0, 16.0, 100.0, 1000.0), "")
)
ALGORITHM = Choice("Algorithm", {name: style.name for name, style in SIX_ALGORITHMS.items()})

SLIDES = "K. Takeuchi, *Introduction to Message Passing*, lecture 7 (Hiroshima City University, 2022; in Japanese)"
PAPERS = (
    "CAMP: Takeuchi, IEEE Trans. Inf. Theory 2021. Memory AMP: Liu, Huang and Kurkoski, and WS-CG-VAMP: Skuratovs and "
    "Davies, both IEEE Trans. Inf. Theory 2022. RI-AMP: Fan, Ann. Statist. 2022."
)
FORMS = (
    "**Which forms run here.** CAMP is undamped, and fits the denoiser's variance to its input. WS-CG-VAMP keeps its "
    "search direction between iterations, and takes its Onsager terms from the spectrum. RI-AMP sends on the best "
    "average of its residuals, a choice that the slides leave open. These three follow the slides' equations with "
    "coefficients derived anew, and agree with their own state evolution. They were not compared with the equations "
    "in their papers, and may differ from them."
)
SYMBOLS = {
    r"\delta": "measurements per unknown, M/N",
    r"\rho": "the share of non-zero entries, which are Gaussian",
    r"\text{SNR}": "1/σ², where σ² is the variance of the noise",
    r"\eta": "the denoiser",
}
KAPPA_SYMBOL = {r"\kappa": "the largest singular value of A over the smallest; they fall geometrically"}


@dataclass(frozen=True)
class Recovery(Settings):
    """Settings that include `delta`, `rho` and `snr_db`."""

    @property
    def signal(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("delta", "rho", "snr_db")}

    @property
    def floor(self) -> float:
        """A round number of decibels below any error that is predicted."""
        return float(10 * math.floor((10 * math.log10(self.signal["rho"]) - self.signal["snr_db"] - 4) / 10))


def tucked(slider: Slider) -> Slider:
    return replace(slider, more=True)


def size_slider(default: int, largest: int, more: bool = True, name: str = "") -> Slider:
    """Powers of two from 256. `name` is what to call the default."""
    marks: dict[float, str] = {2**8: "", default: name, largest: "2²⁰" if largest == 2**20 else ""}
    return Slider("Unknowns", "N", 2**8, largest, default, log_steps=largest.bit_length() - 9, marks=marks, more=more)


def kappa_for(algorithm: str, kappa: float) -> float | None:
    """Alone on a chart, AMP gets the independent entries that its prediction assumes."""
    return None if algorithm == "amp" else kappa


def matrix_text(kappa: float | None) -> str:
    return "a Gaussian matrix's singular values" if kappa is None else f"κ = {kappa:g}"


def db(mse: ArrayLike) -> Floats:
    return np.asarray(10 * np.log10(np.maximum(mse, 1e-30)))


def from_zero(curve: Floats) -> Floats:
    """Put the starting guess in front: x = 0 errs by the signal's power, 0 dB."""
    return np.concatenate([[0.0], curve])


def iterations_to_settle(curve: Floats) -> int:
    """When a curve in decibels first comes close to its last value."""
    return int(np.argmax(np.abs(curve - curve[-1]) < _SETTLED_DB)) + 1


def run_to_the_end(algorithm: str, problem: amp.Problem, iterations: int, **options: Any) -> Iterator[amp.Simulation]:
    """Exactly `iterations` results: a run that diverges stays where it stopped."""
    runs, run = amp.iterate(algorithm, problem, iterations, **options), None
    for _ in range(iterations):
        run = next(runs, run)
        assert run is not None
        yield run


def error_axis(floor: float, top: float = 5) -> Axis:
    return Axis("MSE (dB)", floor, top)


def legend_entry(style: Style) -> Trace:
    """One entry for a prediction's dash and a run's marker."""
    return charts.line([], [], style, dots=8, legend=True)


def predicted_line(result: amp.Prediction | None, style: Style, legend: bool = True) -> Trace:
    curve = from_zero(db(result.mse if result else []))
    return charts.line(np.arange(len(curve)), curve, style, legend=legend)


def run_dots(mse: ArrayLike, style: Style, every: int = 1, legend: bool = False) -> Trace:
    curve = db(mse)
    steps = np.arange(1, len(curve) + 1)
    return charts.answer(charts.markers(steps[::-every][::-1], curve[::-every][::-1], style, 8, legend=legend))


def kappa_axis() -> Axis:
    return Axis("condition number κ", 0.9, 1100, log=True, ticks={k: f"{k:,}" for k in (1, 3, 10, 30, 100, 1000)})


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
