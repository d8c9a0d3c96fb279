"""Partition function: minimising the energy by DMRG, against the exact minimum."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ttmrf_core import inference, tt
from ttmrf_core.arrays import Ints
from ttmrf_core.tt import ground_state

from . import charts, ising
from .charts import Axis, Chart
from .common import SEED, TENSOR_TRAIN_PAPER, side_slider, spread_slider
from .controls import Slider
from .numbers import counted, fixed, plain
from .pacing import paced
from .palette import DISPUTED, EXACT, GRID, INK, RIVALS
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

_COLOURS = [GRID, INK, DISPUTED]


@dataclass(frozen=True)
class DmrgSearch(Settings):
    rank: int = setting(Slider("Rank", "r", 1, 6, default=4, marks=dict.fromkeys(range(1, 7), "")))
    start: int = setting(Slider("Random start", "", 0, 99, default=0))
    sweeps: int = setting(Slider("Sweeps", "", 1, 8, default=3, marks={1: "", 4: "", 8: ""}))
    spread: float = setting(spread_slider(1.0))
    side: int = setting(side_slider(10, 12, more=True))
    seed: int = setting(SEED)


def frames(s: DmrgSearch) -> Iterator[Frame]:
    best = _exact(ising.Grid(s.side, 1.0, s.seed, s.spread or None))
    steps = s.sweeps * (s.side**2 - 1)
    for result, done in paced(ground_state.dmrg_steps(best.model, s.rank, s.sweeps, s.start)):
        wrong = result.labels != best.labels
        found = _map(s, "found", "DMRG's labelling", np.where(wrong, 2, result.labels))
        drawn = [_descent(s, result, best.min_energy), found, _map(s, "exact", "The exact minimiser", best.labels)]
        formula = (
            rf"\min_x E(x) = {best.min_energy:.2f} \le \min_{{r(\psi) \le {s.rank}}} "
            r"\frac{\psi^\top \operatorname{diag}(E)\, \psi}{\psi^\top \psi}"
        )
        reading = _reading(s, result.energy, best.min_energy, int(wrong.sum())) if done else "DMRG is still sweeping."
        progress = None if done else Progress(len(result.expected) / steps, "Sweeping")
        facts = {
            "energy": result.energy,
            "minimum": best.min_energy,
            "excess": result.energy - best.min_energy,
            "wrong_spins": int(wrong.sum()),
        }
        posed = _map(s, found.name, found.title, np.zeros_like(best.labels))
        yield Frame(drawn, reading, formula, progress, facts, [posed])


def _map(s: DmrgSearch, name: str, title: str, shades: Ints) -> Chart:
    """A shade is a label, or 2 for a wrong one."""
    chart = charts.image_chart(name, title, charts.image(shades.reshape(s.side, -1), _COLOURS))
    rows, columns = np.nonzero(shades.reshape(s.side, -1) == 2)
    return replace(
        chart, traces=[*chart.traces, charts.markers(columns, rows, EXACT._replace(name="wrong", marker="x"))]
    )


def _reading(s: DmrgSearch, energy: float, least: float, wrong: int) -> str:
    if energy - least < 1e-9:
        return f"At rank {s.rank}, DMRG finds the exact minimum, {fixed(least, 2)}."
    return (
        f"At rank {s.rank}, DMRG stops at energy {fixed(energy, 2)}, {(energy - least) / abs(least):.1%} above the "
        f"minimum {fixed(least, 2)}, with {counted(wrong, 'spin')} wrong (crossed)."
    )


@lru_cache(64)
def _exact(grid: ising.Grid) -> inference.ExactResult:
    return inference.exact(ising.model(grid))


def _descent(s: DmrgSearch, result: tt.DmrgResult, least: float) -> Chart:
    sweeps, excess = np.arange(1, len(result.expected) + 1) / (s.side**2 - 1), np.maximum(result.expected - least, 0)
    top = 1.2 * abs(least)
    traces = [
        charts.line([0, s.sweeps], 0, EXACT._replace(name="exact minimum", dash="dash"), 1.5, legend=True),
        charts.answer(charts.line(sweeps, excess, RIVALS["tt"]._replace(name="DMRG"), legend=True)),
        charts.answer(
            charts.labels(sweeps[-1:], excess[-1:], [plain(round(gap, 2)) for gap in excess[-1:]], position="top left")
        ),
    ]
    x, y = Axis("sweeps", 0, s.sweeps), Axis("excess", -0.03 * top, top)
    return Chart("descent", "The train's mean energy, above the minimum", x, y, traces)


def snippet(s: DmrgSearch) -> str:
    body = """
        model = mrf.ising_grid(side, 1.0, seed, spread)
        best = inference.exact(model)
        found = tt.dmrg(model, rank, sweeps, seed=start)
        wrong = found.labels != best.labels
        print("DMRG reaches", found.energy, "and the minimum is", best.min_energy)

        plotted = {
            "mean energy above the minimum after each step": np.maximum(found.expected - best.min_energy, 0),
            "DMRG's labels, with 2 for a wrong one": np.where(wrong, 2, found.labels).reshape(side, -1),
            "the exact minimiser": best.labels.reshape(side, -1),
        }
    """
    return program(body, side=s.side, seed=s.seed, spread=s.spread or None, rank=s.rank, sweeps=s.sweeps, start=s.start)


VIEW = View(
    name="dmrg",
    title="DMRG",
    question="The energy has low rank. Is it then easy to minimise?",
    settings=DmrgSearch,
    frames=frames,
    arrangement=Arrangement(("descent found exact",), widths=(6, 3, 3)),
    explanation=(
        "Put the energies on the diagonal of a matrix, and the least energy is its lowest eigenvalue. That matrix is a "
        "train of low rank, so DMRG can search for the eigenvector: it holds all cores of a trial vector $\\psi$ but "
        "two, and solves a small eigenproblem for those.\n\n"
        "Each such step fixes two spins, so DMRG is a local search, and the start matters as much as the rank. It "
        "usually stops a little above the minimum. The paper's own results, in its Table 2, are mixed too. The exact "
        "answer here comes from a junction tree."
    ),
    symbols={r"\psi": "the trial vector, with one entry per labelling", r"r(\psi)": "its largest TT rank"},
    source=f"{TENSOR_TRAIN_PAPER}: section 7.5 and Table 2.",
    code=(ground_state.dmrg_steps,),
    warm_up=(DmrgSearch(side=2),),
    snippet=snippet,
)
