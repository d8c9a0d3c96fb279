"""Step rules: the slides' closing comparison of every minimiser, on a stereo pair or a small model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ttmrf_core import mrf
from ttmrf_core.optimize import cuts, graph_messages, message_passing

from . import charts, contest, contest_charts, contest_problems, contest_verdict, errands, uploads
from .common import SEED, TENSOR_TRAIN_PAPER
from .contest import Standing
from .controls import Choice, Slider, Upload
from .numbers import latex
from .rule_styles import STYLES
from .settings import Settings, setting
from .snippets import program
from .view import Arrangement, Frame, Progress, View

TRUTH_SCALES = {"tsukuba": 16, "venus": 8, "teddy": 4}
_PRESETS = {name: f"{name} energy" for name in mrf.STEREO_ENERGIES}
_FORMULA = r"\text{bound} \le \min_x E(x) \le \text{energy}"

_STEREO = {
    "weight": Slider("Smoothness", "w", 1.0, 100.0, 10.0, log_steps=200, marks=dict.fromkeys((1.0, 10.0, 100.0), "")),
    "cap": Slider("Largest cost of a jump", "T", 1, 16, default=2, marks={1: "Potts", 7: "", 16: ""}, more=True),
    "power": Slider("Power of a jump", "e", 1, 2, default=1, marks={1: "", 2: ""}, more=True),
}
_LEVELS = Slider("Disparities", "K", 4, 16, default=8, marks={4: "", 8: "", 16: ""}, more=True)
_LABELS = Slider("Disparities", "K", 2, 128, default=20, marks={16: "", 60: "", 128: ""}, more=True)
_SHRINK = Slider("Shrink the pair by", "", 0, 32, default=0, zero="as needed", more=True)
_GRID = {
    "repelling": Slider("Repelling edges", "", 0, 100, default=50, marks={0: "", 50: "", 100: ""}, unit="%"),
    "states": Slider("Labels", "K", 2, 5, default=3, marks=dict.fromkeys(range(2, 6), ""), more=True),
    "seed": SEED,
}


def _problems(s: "AllMethods") -> Choice:
    if s.model:
        return Choice("Problem", {"model": "Your model"})
    return Choice("Problem", {"stereo": "Stereo", **({} if s.left or s.right else {"grid": "Small model"}), **_PRESETS})


def _options(s: "AllMethods") -> dict[str, Slider]:
    """A preset has no sliders for its energy, so that it is always the benchmark's."""
    if s.problem in ("grid", "model"):
        return _GRID if s.problem == "grid" else {}
    size = {"labels": _LABELS} if s.left else {"levels": _LEVELS}
    return (_STEREO | size if s.problem == "stereo" else {}) | ({"shrink": _SHRINK} if s.left else {})


def _scale(s: "AllMethods") -> Slider | dict[str, Slider]:
    if not s.truth:
        return {}
    default, marks = TRUTH_SCALES.get(s.problem, 8), dict.fromkeys((1.0, 4.0, 16.0, 256.0), "")
    return Slider("Levels of the truth per disparity", "", 1, 8192, default, log_steps=130, marks=marks, more=True)


@dataclass(frozen=True)
class AllMethods(Settings):
    budget: int = setting(Slider("Budget", "", 1, 1000, 100, log_steps=300, marks={1: "", 10: "", 100: "", 1000: ""}))
    left: str = setting(Upload("Left image (PNG, JPEG, PPM or PGM)"))
    right: str = setting(Upload("Right image"))
    truth: str = setting(Upload("Ground truth (optional)"))
    model: str = setting(Upload("Or a model (UAI)"))
    problem: str = setting(_problems)
    option: tuple[tuple[str, Any], ...] = setting(_options)
    scale: int = setting(_scale)  # only with a ground truth

    @property
    def energy(self) -> mrf.StereoEnergy:
        if self.problem in mrf.STEREO_ENERGIES:
            return mrf.STEREO_ENERGIES[self.problem]
        given = dict(self.option)
        labels = given.get("labels") or given["levels"]
        return mrf.StereoEnergy(labels, 60, given["weight"], power=given["power"], cap=given["cap"])


def frames(s: AllMethods) -> Iterator[Frame]:
    work = s.budget, *_recipe(s)
    if s.problem in ("stereo", "grid") and not s.left:
        for standing in contest.standings(*work):
            yield _frame(s, standing, finished=not standing.running)
        return
    # A large problem runs in a process of its own, of which there are only two, to bound the server's memory.
    while not (news := errands.streamed((contest.standings, s), contest.standings, *work)).finished:
        frame = _frame(s, news.latest, finished=False)
        yield replace(frame, progress=frame.progress and frame.progress._replace(pause=errands.POLL_SECONDS))
    yield _frame(s, news.latest, finished=True)


def _recipe(s: AllMethods) -> tuple[Callable[..., contest_problems.Problem], *tuple[object, ...]]:
    """The function that builds the problem, and its arguments."""
    given = dict(s.option)
    if s.model:
        if s.left or s.right or s.truth:
            raise ValueError("there are both a model and images; remove one or the other")
        return contest_problems.uploaded_model, uploads.fetch(s.model)
    if s.left and s.right:
        files = uploads.fetch(s.left), uploads.fetch(s.right), uploads.fetch(s.truth) if s.truth else None
        return contest_problems.uploaded_pair, *files, s.energy, s.scale, given["shrink"]
    if s.left or s.right or s.truth:
        missing = "right image" if s.left else "left image" if s.right else "left and right images"
        raise ValueError(f"now upload the {missing} too")
    if s.problem == "grid":
        return contest_problems.small_grid, given["states"], given["repelling"], given["seed"]
    return contest_problems.motorcycle, s.energy


def _frame(s: AllMethods, standing: Standing | None, finished: bool) -> Frame:
    if standing is None or not standing.entries:
        if finished:
            raise ValueError(f"this took over {errands.TIME_LIMIT:.0f} s")
        drawn = contest_charts.waiting(s.budget, None if s.left or s.problem in ("grid", "model") else s.energy)
        return Frame(drawn, "Building the problem.", _FORMULA, Progress(0, "Building the problem"))
    progress = None
    if finished:
        late = {name: contest.OUT_OF_TIME for name in standing.methods if name not in standing.entries}
        standing = standing._replace(absent=late | dict(standing.absent))
    else:
        at = standing.methods.index(standing.running or standing.methods[-1])
        progress = Progress(at / len(standing.methods), f"Running {STYLES[standing.methods[at]].name}")
    maps = contest_charts.maps(standing)
    given = 0 if standing.photograph is None else 1 if standing.truth is None else 2
    return Frame(
        [*contest_charts.gap_charts(standing, s.budget), contest_charts.table(standing), *maps],
        contest_verdict.reading(standing) if finished else f"Still running. {contest_verdict.on_energies(standing)}",
        rf"{latex(standing.bound, 8)} \le \min_x E(x) \le {latex(standing.energy, 8)}",
        progress,
        _facts(standing) | (contest_verdict.conclusions(standing) if finished else {}),
        [charts.filled(chart, chart.traces[0]["zmax"]) for chart in maps[given:]],
    )


def _facts(standing: Standing) -> dict[str, float | str]:
    facts: dict[str, float | str | None] = {"best_bound": standing.bound, "best_energy": standing.energy}
    facts["highest_bound"] = max(standing.entries, key=lambda name: standing.entries[name].bound)
    facts["lowest_energy"] = min(standing.entries, key=lambda name: standing.entries[name].energy)
    for name, entry in standing.entries.items():
        facts |= {f"{name}_energy": entry.energy, f"{name}_bad_pixels": entry.bad_pixels}
        if entry.bound > -np.inf:
            facts |= {f"{name}_bound": entry.bound, f"{name}_climb": contest_verdict.climb(standing, name)}
    facts["dmrg_percent"] = contest_verdict.on_table_2_scale(standing, "dmrg")
    return {name: value for name, value in facts.items() if value is not None}


def snippet(s: AllMethods) -> str:
    build, values = _building(s)
    compare = """
        runs = {}
        for method in methods:
            try:
                runs[method] = run = optimize.minimize(model, method, budget)
                print(method, "bound", run.bound, "energy", run.energy, run.note)
            except ValueError as reason:
                print(reason)
        best_bound = max(run.bound for run in runs.values())

        plotted = {
            f"{method}: energy above the best bound": np.maximum(runs[method].primal - best_bound, 1e-30)
            for method in ("trws", "expansion", "bp", "aggregate_bundle")
        }
    """
    methods = contest.METHODS[:-1] if s.problem in ("grid", "model") else contest.ON_STEREO
    return program(build.rstrip() + "\n" + compare, **values, methods=methods, budget=s.budget)


def _building(s: AllMethods) -> tuple[str, dict[str, object]]:
    """The lines that set `model`, and the values that they use. An upload is read from a file of its name."""
    given = dict(s.option)
    if s.model:
        return "        model = mrf.read_uai(file)", {"file": uploads.fetch(s.model).name}
    if s.problem == "grid":
        lines = """
        random = np.random.default_rng(seed)
        unary, (sizes, draws) = random.random((side, side, states)), random.random((2, 2, side, side - 1))
        weights = np.where(100 * draws < repelling, -sizes, sizes)
        model = mrf.grid_model(unary, 1 - np.eye(states), weights[0], weights[1].T)
        """
        return lines, {"side": contest_problems.SIDE, **given}
    plain = mrf.StereoEnergy(1, 0, 0)
    energy = {name: value for name, value in vars(s.energy).items() if value != getattr(plain, name)}
    if not (s.left and s.right):
        lines = "        model = mrf.stereo(*mrf.motorcycle(block), mrf.StereoEnergy(**energy))"
        return lines, {"energy": energy, "block": contest_problems.motorcycle_block(s.energy.labels)}
    lines = """
        rows, columns, _ = mrf.read_image(files[0]).shape
        block = shrink or next(b for b in range(1, rows + 2) if (rows // b) * (columns // b) <= most_pixels)
        model = mrf.stereo(*(mrf.shrink_image(file, block) for file in files), mrf.StereoEnergy(**energy))
    """
    files = [uploads.fetch(key).name for key in (s.left, s.right)]
    if files[0] == files[1]:
        files = [f"left/{files[0]}", f"right/{files[1]}"]
    most = contest_problems.most_pixels(s.energy.labels)
    return lines, {"files": files, "energy": energy, "shrink": given["shrink"], "most_pixels": most}


VIEW = View(
    name="methods",
    title="All methods",
    question="Which minimiser wins, and do the slides' conclusions hold?",
    settings=AllMethods,
    frames=frames,
    arrangement=Arrangement(
        (
            " ".join(["bounds"] * 5 + ["energies"] * 5 + ["table"] * 8),
            " ".join(f"map{place // 3}" for place in range(18)),
        ),
        widths=(1,) * 18,
        heights=(8, 5),
    ),
    explanation=(
        "Every method gets the same budget: oracle calls for the four dual methods, forward-backward iterations for "
        "TRW-S and BP, and sweeps for α-expansion. A unit costs L-BFGS and α-expansion much more time than the rest. "
        "A curve that leaves its chart has closed the gap. A pixel is *bad* if its disparity is known and the label "
        "misses it by more than 1; occluded pixels count, and the unknown are drawn black. "
        "α-expansion is marked *truncated* if the energy is no "
        "metric, so that some of its moves were only approximate.\n\n"
        "The slides conclude that the aggregate bundle works best, and the adaptive step surprisingly well. Here "
        "the first **holds** if no iterative method ends with a higher bound, and the second if the adaptive rule "
        f"climbs {contest_verdict.GOOD_CLIMB:.0%} of the way from the bound at $\\lambda = 0$ to the best one.\n\n"
        "**Small model** is a random Potts grid. It adds the LP relaxation, the graph cut (with two labels and no "
        "repelling edges) and DMRG. Its last column is the scale of the tensor-train paper's Table 2, on which "
        "TRW-S's bound is 0% and its energy 100%; there is none when those two meet.\n\n"
        "**Your own data.** For the slides' comparison, upload the Middlebury venus pair and choose *venus energy*. "
        "The left image must see each point further right than the right image does. In a ground truth, level 0 "
        f"means unknown; set its scale under More. A pair is shrunk until it has at most "
        f"{contest_problems.MAX_PIXELS:,} pixels and {contest_problems.MAX_COSTS:,} pixels × labels, which teddy "
        f"meets as it is. A UAI model must be pairwise, with at most {contest_problems.MAX_VARIABLES:,} variables. "
        f"A method is stopped after {contest.METHOD_SECONDS:.0f} s, and marked *late*. An upload is kept in the "
        "server's memory only, and anyone with this page's link can see it until the server restarts."
    ),
    symbols={
        "E(x)": r"$\sum_p D_p(x_p) + \sum_{pq} w_{pq} \min(|x_p - x_q|^e, T)$ for a stereo pair",
        "D_p": "how badly a disparity matches the two photographs at pixel $p$",
        "K": "the number of labels",
    },
    source=(
        "The closing comparison and the conclusions of the slides on dual decomposition. V. Kolmogorov, *Convergent "
        "Tree-Reweighted Message Passing for Energy Minimization*, PAMI 2006. Y. Boykov, O. Veksler and R. Zabih, "
        "*Fast Approximate Energy Minimization via Graph Cuts*, PAMI 2001. The three energies are those of R. Szeliski "
        "et al., ECCV 2006, and the photographs are the Middlebury 2014 motorcycle (Scharstein et al., GCPR 2014). "
        f"{TENSOR_TRAIN_PAPER}: Table 2."
    ),
    code=(message_passing.passing, graph_messages.sweep, cuts.expansion),
    warm_up=(
        AllMethods(budget=20, option=(("levels", 4),)),
        AllMethods(budget=20, problem="grid"),
        AllMethods(budget=20, problem="grid", option=(("repelling", 0), ("states", 2))),
    ),
    snippet=snippet,
)
