"""One colour, dash and marker for each method, wherever it appears.

The colours are Okabe and Ito's, chosen for colour-blind readers. Within a page no two methods share a
dash and marker either.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#00875f", "#b87d00", "#b85c94", "#2f97d1"
INK, GREY, GRID = "#1c2128", "#6b7480", "#e6e9ed"

# On a dark page the panel turns the lightness of every colour over, so white becomes the page, but for these. A colour
# written as rgb(…), as in a photograph, stays as it is.
ON_DARK = {
    GREEN: "#2fc796",
    ORANGE: "#e8c04a",
    PURPLE: "#e08fc0",
    SKY: "#b5e2fa",
    GREY: "#9aa4b1",
    "#c3c9d1": "#4d5663",
}


class Style(NamedTuple):
    name: str
    colour: str
    dash: str = "solid"
    marker: str = "circle"

    def faint(self, opacity: float) -> str:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return f"rgba({red},{green},{blue},{opacity})"


def diverging(count: int, strength: float = 1.0) -> list[str]:
    """Blue through light grey to vermilion. Less `strength` fades them towards white."""
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in (BLUE, "#e9e9e9", VERMILION)])
    channels = [np.interp(np.linspace(0, 2, count), [0, 1, 2], channel) for channel in anchors.T]
    return ["#" + bytes(colour).hex() for colour in (255 - strength * (255 - np.array(channels).T)).astype(np.uint8)]


@cache
def greys(count: int, darkest: int, lightest: int) -> list[str]:
    """Written as rgb, so that a dark page does not turn them over."""
    return [f"rgb({level},{level},{level})" for level in np.linspace(darkest, lightest, count).round().astype(int)]


DISPUTED = "#ff5a1f"
LABEL_COLOURS = [BLUE, "#e69f00", GREEN, "#f0e442", PURPLE, "#9ad0f0", VERMILION, INK]

PALE = Style("", "#c3c9d1")
GUIDE = Style("", GREY, "dot")
EXACT = Style("exact", INK, marker="diamond")

ENERGY = Style("energy", BLUE, "dash", "square")
PROBABILITY = Style("probability", VERMILION)
DENSE = Style("dense table", GREY)

TRUE_ERROR = EXACT._replace(name="true error")
TIGHT_BOUND = Style("two-sweep bound", BLUE)
PRODUCT_BOUND = Style("product of norms", ORANGE, "dash", "square")

PRINTED = Style("as printed", VERMILION, "dashdot", "triangle-up")
SYMMETRIC = Style("split evenly", GREEN, "dot", "triangle-down")
MISS = Style("misses", VERMILION, marker="x")

ORDERS = {
    "long": Style("along the long side", VERMILION),
    "short": Style("along the short side", BLUE, "dash", "square"),
    "random": Style("at random", GREEN, "dot", "diamond"),
}

NORMS = {
    "spectral": PRODUCT_BOUND._replace(name="spectral", dash="solid"),
    "cheap": Style("eq. (13)", PURPLE, "dash"),
    "frobenius": Style("Frobenius", GREY, "dot"),
}

RIVALS = {
    "tt": Style("tensor train", BLUE),
    "bp": Style("belief propagation", VERMILION, "dash", "square"),
    "mean_field": Style("mean field", ORANGE, "dot", "triangle-up"),
    "tree_ep": Style("TreeEP", GREEN, "dashdot", "diamond"),
    "ais": Style("annealed sampling", PURPLE, "longdash", "triangle-down"),
    "gibbs": Style("Gibbs sampling", GREY, "longdashdot", "x"),
    "wish": Style("WISH", INK, "dash", "star"),
}

STEP_RULES = {
    "constant": Style("constant", GREEN, "dash", "square"),
    "adaptive": Style("adaptive", VERMILION),
    "backtracking": Style("backtracking", ORANGE, "dot", "triangle-up"),
    "adaptive_backtracking": Style("adapt. backtr.", PURPLE, "dashdot", "triangle-down"),
    "fletcher": Style("Fletcher", SKY, "longdash", "x"),
    "exact": Style("exact search", BLUE, marker="diamond"),
}

MESSAGE_PASSING = {"amp": Style("AMP", VERMILION), "oamp": Style("OAMP/VAMP", BLUE, "dash", "square")}

SIX_ALGORITHMS = MESSAGE_PASSING | {
    "camp": Style("CAMP", ORANGE, "dot", "triangle-up"),
    "memory_amp": Style("Memory AMP", PURPLE, "dashdot", "diamond"),
    "ws_cg_vamp": Style("WS-CG-VAMP", GREEN, "longdash", "triangle-down"),
    "ri_amp": Style("RI-AMP", INK, "longdashdot", "x"),
}

INNER_STEPS = {
    1: SIX_ALGORITHMS["ws_cg_vamp"]._replace(name="i = 1"),
    2: Style("i = 2", SKY, "solid", "cross"),
    3: Style("i = 3", BLUE, "dot", "star"),
    4: Style("i = 4", GREY, "dash", "pentagon"),
    5: Style("i = 5", INK, "solid", "hourglass"),
}

PHASES = {
    "easy": Style("easy", GREEN),
    "hard": Style("hard", ORANGE),
    "impossible": Style("impossible", GREY),
    "l1": Style("Donoho-Tanner", BLUE, "dash"),
}
