"""Partition function: every spin's marginal, as a map of the grid."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ttmrf_core.arrays import Floats
from ttmrf_core.streams import until_done
from ttmrf_core.tt import marginal

from . import charts, ising
from .charts import Axis, Chart
from .common import MINUS, SEED, TENSOR_TRAIN_PAPER, side_slider, spread_slider, temperature_slider, tolerance_slider
from .controls import Choice
from .log_z_charts import on_error_axis
from .numbers import latex, plain
from .pacing import WHOLE, paced
from .palette import RIVALS, TIGHT_BOUND, diverging
from .rivals import METHODS
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_COLOURS = diverging(41)
_NAMES = {"bp": "BP", "mean_field": "Mean field", "tree_ep": "TreeEP", "gibbs": "Gibbs"}


@dataclass(frozen=True)
class MarginalMap(Settings):
    temperature: float = setting(temperature_slider(2.0))
    tolerance: float = setting(tolerance_slider(1e-8))
    spread: float = setting(spread_slider(0.0))
    rival: str = setting(Choice("Rival", _NAMES))
    side: int = setting(side_slider(10, 12, more=True))
    seed: int = setting(SEED)

    @property
    def grid(self) -> ising.Grid:
        return ising.Grid(self.side, self.temperature, self.seed, self.spread or None)


def frames(s: MarginalMap) -> Iterator[Frame]:
    grid = s.grid
    formula = r"\hat p_i(x_i) = (B_n \cdots B_{i+1})\, A_i[x_i]\, (B_{i-1} \cdots B_1)"
    rival = RIVALS[s.rival].name[0].upper() + RIVALS[s.rival].name[1:]
    steps = marginal.marginal_steps(ising.gates(grid), np.full(s.side**2, 2), s.tolerance)
    for ours, done in paced(until_done(steps), WHOLE):
        if not done or ours is None:
            yield Frame([], "Sweeping from both ends.", formula, Progress(0.5, "Sweeping"))
            continue
        found = {"tt": np.array(ours)[:, 1], s.rival: _rival(grid, s.rival)}
        errors = {method: np.abs(chances - ising.exact_marginals(grid)[:, 1]) for method, chances in found.items()}
        backed = ours.error <= marginal.USELESS
        maps = [
            _map("train", "Tensor train" + ("" if backed else " (not certified)"), found["tt"], s.side),
            _map("rival", rival, found[s.rival], s.side),
        ]
        proof = f"and proved within {plain(ours.error, 2)}" if backed else "but with no useful bound to say so"
        reading = (
            f"The train's marginals are off by at most {plain(errors['tt'].max(), 2)}, {proof}; those of "
            f"{RIVALS[s.rival].name} by up to {plain(errors[s.rival].max(), 2)}. Spins with a dash lean to −1."
        )
        bound = rf", \qquad |\tilde p_i - p_i| \le {latex(ours.error, 2)}"
        facts = {"train_error": errors["tt"].max(), "train_bound": ours.error, "rival_error": errors[s.rival].max()}
        unknown = np.full(s.side**2, 0.5)
        posed = [_map("train", "Tensor train", unknown, s.side), _map("rival", rival, unknown, s.side)]
        yield Frame([*maps, _errors(errors, ours.error)], reading, formula + bound, facts=facts, posed=posed)


@lru_cache(256)
def _rival(grid: ising.Grid, method: str) -> Floats:
    return np.array(METHODS[method](ising.model(grid)).marginals)[:, 1]


def _map(name: str, title: str, chances: Floats, side: int) -> Chart:
    shades = np.rint(chances * (len(_COLOURS) - 1)).reshape(side, side)
    chart = charts.image_chart(name, f"{title}: P(+1)", charts.image(shades, _COLOURS))
    rows, columns = np.nonzero(chances.reshape(side, side) < 0.5)
    return replace(chart, traces=[*chart.traces, charts.markers(columns, rows, MINUS, 8, hollow=True)])


def _errors(errors: dict[str, Floats], bound: float) -> Chart:
    spins = np.arange(1, len(errors["tt"]) + 1)
    traces = [
        charts.line(spins, on_error_axis(error), RIVALS[method], 2, legend=True) for method, error in errors.items()
    ]
    traces.append(
        charts.line(spins[[0, -1]], bound, TIGHT_BOUND._replace(name="its bound", dash="longdash"), 2, legend=True)
    )
    x, y = Axis("spin, row by row", 1, len(spins)), Axis("error", 2e-16, 2, log=True)
    return Chart("errors", "Error of each marginal", x, y, [charts.answer(traces[at]) for at in (0, 2, 1)])


def snippet(s: MarginalMap) -> str:
    body = """
        rivals = {
            "bp": lambda model: inference.belief_propagation(model, max_iterations=100),
            "mean_field": lambda model: inference.mean_field(model, max_iterations=100),
            "tree_ep": lambda model: inference.tree_ep(model, max_iterations=100),
            "gibbs": inference.gibbs,
        }
        model = mrf.ising_grid(side, temperature, seed, spread)
        exact = np.array(inference.exact(model).marginals)[:, 1]  # each spin's chance of +1
        train = np.array(tt.marginals(model, tolerance, interval=False))[:, 1]
        other = np.array(rivals[rival](model).marginals)[:, 1]

        plotted = {
            "error of each marginal, tensor train": np.maximum(abs(train - exact), 3e-16),
            "error of each marginal, rival": np.maximum(abs(other - exact), 3e-16),
        }
    """
    return program(
        body,
        **s.grid._asdict(),
        tolerance=s.tolerance,
        rival=s.rival,
    )


VIEW = View(
    name="marginals",
    title="Marginals",
    question="Which way does each spin lean, and who gets it right?",
    settings=MarginalMap,
    frames=frames,
    arrangement=Arrangement(("train rival errors",), widths=(3.3, 3.3, 5.4)),
    explanation=(
        "A marginal is the same product as $Z$, with one spin held fixed. One sweep from each end gives the vectors on "
        "either side of every spin, so all the marginals cost two sweeps. The bound on the error of $Z$ carries over "
        "to them.\n\n"
        "With equal couplings near $T = 2$, large parts of the grid flip together, and the true marginals average over "
        "both ways. Belief propagation and mean field settle on one, and are too sure of it."
    ),
    symbols={
        "B_i": "the matrix that sums out spin i",
        "A_i[x_i]": "its part for one value of the spin",
        r"\hat p_i": "the marginal, times Z",
    },
    source=f"{TENSOR_TRAIN_PAPER}: the end of section 6.1.",
    code=(marginal.marginal_steps,),
    warm_up=(*(MarginalMap(side=3, rival=rival) for rival in _NAMES), MarginalMap(side=8, temperature=0.3, spread=1.0)),
    snippet=snippet,
)
