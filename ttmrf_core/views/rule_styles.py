"""One colour, dash and marker for each method of minimisation. No two share a dash and a marker."""

from .palette import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, STEP_RULES, Style

STYLES = STEP_RULES | {
    "harmonic": Style("a/k", PURPLE, "dash", "circle"),
    "square_root": Style("a/√k", SKY, "dot", "square"),
    "geometric": Style("a·rᵏ", ORANGE, "dashdot", "diamond"),
    "polyak": Style("Polyak", GREY, "longdash", "triangle-up"),
    "deflected": Style("deflection", GREEN, "dot", "cross"),
    "momentum": Style("momentum", PURPLE, "longdashdot", "pentagon"),
    "bundle": Style("bundle", SKY, "dashdot", "square"),
    "aggregate_bundle": Style("aggregate bundle", BLUE, "dash", "star"),
    "lbfgs": Style("L-BFGS", ORANGE, "longdash", "triangle-down"),
    "trws": Style("TRW-S", GREEN, "solid", "square"),
    "bp": Style("loopy BP", GREY, "dash", "x"),
    "expansion": Style("α-expansion", PURPLE, "dot", "diamond"),
    "graph_cut": Style("graph cut", INK, "longdashdot", "cross"),
    "lp": Style("LP", INK, "dot", "hourglass"),
    "dmrg": Style("DMRG", INK, "dashdot", "triangle-up"),
}
YOURS = Style("yours", INK, "solid", "star")
