"""Controls and citations that several views share."""

from functools import cache

from .controls import Slider
from .palette import INK, Style

SEED = Slider("Random seed", "", 0, 99, default=0, more=True)
MINUS = Style("negative", INK, marker="line-ew")  # drawn hollow over a heat map, whose sign is otherwise a colour

TENSOR_TRAIN_PAPER = (
    "A. Novikov, A. Rodomanov, A. Osokin and D. Vetrov, *Putting MRFs on a Tensor Train*, ICML 2014. "
    "The numbering is that of the authors' Russian version"
)


def temperature_slider(default: float, more: bool = False) -> Slider:
    marks = {0.1: "", 1.0: "", 10.0: "", 100.0: "", 1000.0: ""}
    return Slider("Temperature", "T", 0.1, 1000.0, default, log_steps=400, marks=marks, more=more)


def tolerance_slider(default: float, more: bool = False) -> Slider:
    marks = {1e-12: "", 1e-8: "", 1e-4: "", 0.1: ""}
    return Slider("Tolerance", "ε", 1e-12, 0.1, default, log_steps=330, marks=marks, more=more)


def side_slider(default: int, largest: int, more: bool = False) -> Slider:
    marks: dict[float, str] = {side: "paper" if side == 10 else "" for side in (2, 6, 10, largest) if side <= largest}
    return Slider("Side", "L", 2, largest, default, marks=marks, more=more)


def spread_slider(default: float, more: bool = False) -> Slider:
    """The couplings are uniform within ± this or, at 0, all 1."""
    marks = dict.fromkeys((0.0, 1.0, 3.0, 5.0), "")
    return Slider("Random couplings, up to", "", 0.0, 5.0, default, step=0.0125, marks=marks, zero="all 1", more=more)


def models_slider(more: bool = False) -> Slider:
    return Slider("Models", "", 1, 50, default=50, marks={1: "", 10: "", 50: "paper"}, more=more)


@cache
def cut_slider(spins: int) -> Slider:
    return Slider("Cut after spin", "k", 1, spins - 1, spins // 2, marks={1: "", spins // 2: "middle", spins - 1: ""})
