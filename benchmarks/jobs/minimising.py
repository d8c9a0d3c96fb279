"""The jobs of `optimize`, on the top rows of a stereo pair."""

from collections.abc import Callable
from functools import cache, partial

from ttmrf_core import mrf, optimize
from ttmrf_core.mrf.grid import weighted_grid

from .. import libraries, peers
from .job import Call, Growth, Job, strip

PIXELS = 16 * 185, 125 * 185
CALLS = 30


@cache
def _pair(pixels: int, labels: int = 16) -> mrf.Model:
    left, right = (image[: pixels // 185] for image in mrf.motorcycle(4))
    return mrf.stereo(left, right, mrf.StereoEnergy(labels=labels, data_cap=80, weight=14))


def _method(method: str, pixels: int) -> Call:
    budget = 5 if method == "bp" else CALLS  # On the small picture BP soon converges, and would stop.
    return Call(partial(optimize.minimize, _pair(pixels), method, budget))


def _constant(pixels: int) -> Call:
    model = _pair(pixels)
    numpy = {"numpy": lambda: partial(peers.numpy_ascent, weighted_grid(model, "numpy"), 0.25, CALLS)}
    return Call(lambda: optimize.minimize(model, "constant", CALLS, step=0.25).bound, numpy, 0.1 * pixels)


def _cuts(method: str, labels: int, within: float, pixels: int) -> Call:
    model = _pair(pixels, labels)
    peer = {"gco": libraries.gco_energy, "PyMaxflow": libraries.maxflow_energy}
    named = {name: partial(function, model) for name, function in peer.items()}
    return Call(lambda: optimize.minimize(model, method).energy, named, within * pixels)


def _run(pixels: int) -> optimize.Ascent:
    run = optimize.Ascent(optimize.Decomposition(_pair(pixels)), "adaptive")
    run.advance(10)
    return run


def _of_run(name: str, use: Callable[[optimize.Ascent], object]) -> Job:
    return Job(f"optimize.{name}", "pixels", PIXELS, lambda pixels: Call(partial(use, _run(pixels))))


def _of_model(name: str, use: Callable[[mrf.Model], object]) -> Job:
    return Job(f"optimize.{name}", "pixels", PIXELS, lambda pixels: Call(partial(use, _pair(pixels))))


_WITH_PEERS: dict[str, Callable[[int], Call]] = {
    "constant": _constant,
    "expansion": partial(_cuts, "expansion", 16, 0.2),
    "graph_cut": partial(_cuts, "graph_cut", 2, 0),
}


def _minimize(method: str) -> Job:
    """In a maximum flow, the paths grow with the picture's side."""
    growth = Growth(1.5 if method in ("expansion", "graph_cut") else 1)
    return Job(
        f"optimize.minimize {method}", "pixels", PIXELS, _WITH_PEERS.get(method, partial(_method, method)), growth
    )


JOBS = [
    *(_minimize(method) for method in optimize.METHODS if method != "lp"),
    # The simplex method makes about n pivots, each of which may touch every row.
    Job(
        "optimize.minimize lp", "variables", (96, 960),
        lambda n: Call(partial(optimize.minimize, strip(n), "lp")), Growth(2, 1),
    ),
    Job(
        "optimize.minimize over spanning trees", "variables", (960, 9600),
        lambda n: Call(partial(optimize.minimize, strip(n), budget=CALLS, split="spanning")),
    ),
    _of_model("minimize with a formula", lambda m: optimize.minimize(m, optimize.Formula("gap / g^2"), CALLS)),
    _of_model("minimizing", lambda m: list(optimize.minimizing(m, budget=CALLS))),
    _of_model("Decomposition", optimize.Decomposition),
    _of_run("start", lambda run: optimize.start(run.problem)),
    _of_run("Climb.copy", optimize.Ascent.copy),
    _of_run("Climb.advance", lambda run: run.copy().advance(CALLS)),
    _of_run("Climb.result", optimize.Ascent.result),
    _of_run("Climb.labellings", optimize.Ascent.labellings),
    _of_run("Climb.multipliers", optimize.Ascent.multipliers),
    _of_run("Ascent.take", lambda run: run.copy().take(0.1)),
    _of_run("Ascent.propose", lambda run: run.propose("fletcher")),
    _of_run("Ascent.profile", lambda run: run.profile(1.0)),
    Job("optimize.Formula", "terms", (3, 30), lambda n: Call(partial(optimize.Formula, "+".join(["gap/k"] * n)))),
]  # fmt: skip
