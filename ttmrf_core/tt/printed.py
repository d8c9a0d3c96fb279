"""Algorithm 1 and its bounds as Novikov et al. print them: for the lesson on what goes wrong.

Use `partition_function` for answers. Here a vector has one index per factor, the bond between that
factor's cores. Indices of size 1 are left out of the train, which changes no vector.
"""

import math
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model
from ttmrf_core.streams import outcome

from .balance import balanced, reduced
from .cores import summed_cores
from .gates import ROUND_OFF
from .partition import interval_ends
from .tensors import factor_train, trains_of
from .train import TensorTrain

MAX_VARIABLES = 1024
MAX_RANK = 128
MAX_LOCAL_SIZE = 2**18  # entries of the part of B_i that is not an identity
SPLITS = {"svd": "plain TT-SVD cores", "symmetric": "singular values shared evenly", "balanced": "balanced as well"}


@dataclass(frozen=True, eq=False)
class PrintedResult:
    """All in logarithms. Entry i of an array belongs to variable i; the sweep runs from the last to the first."""

    log_z: float  # −inf if the estimate of Z is not positive
    log_bounds: dict[str, float]  # on |Z − Z̃|: "spectral" is eq. (11), "cheap" uses (13), "corollary" is (12)
    log_norms: dict[str, Floats] = field(repr=False)  # of each B_i: "spectral", "cheap" (U_i) and "frobenius"
    residuals: Floats = field(repr=False)  # ‖B_i f_(i+1) − f_i‖ / ‖B_i f_(i+1)‖, not in logarithms
    log_terms: Floats = field(repr=False)  # of the sum (11)
    ranks: Ints = field(repr=False)
    slack: float = field(repr=False)  # allowance for round-off in log Z

    def interval(self, bound: str = "cheap") -> tuple[float, float]:
        """The bounds on log Z that one of `log_bounds` gives. The paper's Fig. 4 shows "cheap"."""
        return interval_ends(self.log_z, checks.option("bound", bound, self.log_bounds), self.slack)


class _Step(NamedTuple):
    """B_i = Σ_x ⊗_factors G[x]. A factor without this variable contributes an identity matrix."""

    cores: dict[int, Floats]  # of the factors that have this variable
    open_sizes: dict[int, int]  # the bond of each other factor that spans this variable
    label_count: int


def printed_partition_function(model: Model, tolerance: float = 1e-10, split: str = "svd") -> PrintedResult:
    """`split` says how each factor is cut into cores: one of SPLITS. The paper's is "svd"."""
    return outcome(printed_steps(model, tolerance, split))


def printed_steps(model: Model, tolerance: float, split: str) -> Generator[float, None, PrintedResult]:
    tolerance = checks.number("tolerance", tolerance, 0, 1)
    steps, log_scale, factor_count = _steps(model, split)
    *norms, log_doubts = _log_norms(steps)
    log_norms = dict(zip(("spectral", "cheap", "frobenius"), np.logaddexp(norms, log_doubts), strict=True))
    # The paper's train has one core per factor, and its rounding shares the tolerance among all their bonds.
    share = tolerance / math.sqrt(max(factor_count - 1, 1))
    f, modes, records = TensorTrain((np.ones((1, 1, 1)),), log_scale), list[int](), []
    for i in reversed(range(len(steps))):
        log_ceiling = log_norms["cheap"][i] + f.log_scale
        product, modes = _multiply(steps[i], f, modes)
        f, residual, _ = product.rounding(min(share * math.sqrt(max(len(product.cores) - 1, 1)), 1.0), MAX_RANK)
        rank = max(map(len, f.cores))
        noise = 8 * ROUND_OFF * (rank + 2) * len(f.cores) + math.exp(log_doubts[i] - log_norms["cheap"][i])
        log_dropped = f.log_scale + math.log(residual) if residual else -math.inf
        records.append((residual, np.logaddexp(log_dropped, log_ceiling + math.log(noise)), noise, rank))
        yield 1 - i / len(steps)

    residuals, log_residuals, noises, ranks = np.array(records[::-1]).T
    log_terms = {name: np.append(0, np.cumsum(norms[:-1])) + log_residuals for name, norms in log_norms.items()}
    growth = np.log1p(np.maximum(residuals, tolerance) + noises)  # The step i = n rounds too, so it counts here.
    log_bounds = {
        "spectral": float(np.logaddexp.reduce(log_terms["spectral"])),
        "cheap": float(np.logaddexp.reduce(log_terms["cheap"])),
        "corollary": float(log_scale + log_norms["cheap"].sum() + math.log(math.expm1(growth.sum()))),
    }
    sign, log_size = f.log_sum()
    magnitude = abs(log_scale) + np.abs(log_norms["cheap"]).sum() + 1
    slack = float(4 * ROUND_OFF * len(steps) * magnitude)
    log_z = log_size if sign > 0 else -math.inf
    return PrintedResult(log_z, log_bounds, log_norms, residuals, log_terms["spectral"], ranks.astype(int), slack)


def _steps(model: Model, split: str) -> tuple[list[_Step], float, int]:
    """Each variable's cores, the log of the scale taken out of them, and the number of factors."""
    checks.option("split", split, SPLITS)
    if model.variable_count > MAX_VARIABLES:
        raise ValueError(f"the printed algorithm takes up to {MAX_VARIABLES} variables, not {model.variable_count}")
    factors, counts, log_scales = model.sorted_factors(), model.label_counts.tolist(), [0.0]
    if split == "balanced":
        allowed, smaller, constant, _ = reduced(model)
        factors, counts, log_scales = balanced(smaller)[0], [max(len(labels), 1) for labels in allowed], [-constant]
    steps = [_Step({}, {}, count) for count in counts]
    for index, (scope, train) in enumerate(trains_of(factors, factor_train if split == "svd" else _shared_evenly)):
        log_scales.append(train.log_scale)
        for variable, following, core in zip(scope, (*scope[1:], 0), train.cores, strict=True):
            steps[variable].cores[index] = core
            for between in range(variable + 1, following):
                steps[between].open_sizes[index] = core.shape[2]
    return steps, math.fsum(log_scales), len(factors)


def _shared_evenly(energies: Floats) -> TensorTrain:
    """TT-SVD leaves all of a bond's weight on its right. Move the square root of it to the left."""
    train = factor_train(energies)
    cores, shared, gram = train.cores, list(train.cores), np.ones((1, 1))
    for i in range(len(cores) - 1, 0, -1):
        gram = np.einsum("axb,bc,dxc->ad", cores[i], gram, cores[i])
        roots = np.where(np.diag(gram) > 0, np.diag(gram), 1.0) ** 0.25
        shared[i - 1], shared[i] = shared[i - 1] * roots, shared[i] / roots[:, None, None]
    return TensorTrain(tuple(shared), train.log_scale)


def _log_norms(steps: list[_Step]) -> Floats:
    """For each step ‖B_i‖₂, the bound U_i of eq. (13), ‖B_i‖_F, and an allowance for the round-off in the cores."""
    alike, logs = defaultdict(list), np.empty((4, len(steps)))
    for i, step in enumerate(steps):
        alike[step.label_count, tuple(core.shape for core in step.cores.values())].append(i)
    for (labels, shapes), places in alike.items():
        if (size := labels * math.prod(left * right for left, _, right in shapes)) > MAX_LOCAL_SIZE:
            raise ValueError(f"a variable in {len(shapes)} factors is too much for the printed algorithm's norms")
        for batch in np.array_split(places, math.ceil(len(places) * size / MAX_LOCAL_SIZE)):
            stacks = zip(*(steps[i].cores.values() for i in batch), strict=True)
            with np.errstate(divide="ignore"):
                logs[:, batch] = np.log(_local_norms(len(batch), labels, [np.array(stack) for stack in stacks]))
    logs[2] += [sum(map(math.log, step.open_sizes.values())) / 2 for step in steps]  # Identities change only this one.
    return logs


def _local_norms(count: int, labels: int, stacks: list[Floats]) -> list[Floats]:
    """Of `count` steps, whose cores are stacked factor by factor. TT-SVD errs relative to a whole core, not a slice."""
    terms, cheap, doubt = np.ones((count, labels, 1, 1)), np.ones((count, labels)), np.full(count, 2e-14 * labels)
    for cores in stacks:
        terms = np.einsum("nxab,ncxd->nxacbd", terms, cores).reshape(count, labels, terms.shape[2] * cores.shape[1], -1)
        squares = np.einsum("naxb,naxb->nx", cores, cores)
        cheap *= np.sqrt(squares) if 1 in cores.shape[1::2] else np.linalg.norm(cores, 2, axis=(1, 3))
        doubt *= np.sqrt(squares.sum(axis=1))
    values = np.linalg.svd(terms.sum(axis=1), compute_uv=False)
    return [values[:, 0], cheap.sum(axis=1), np.hypot.reduce(values, axis=1), np.maximum(doubt, 1e-300)]


def _multiply(step: _Step, f: TensorTrain, modes: list[int]) -> tuple[TensorTrain, list[int]]:
    """B_i · f, and the factors whose indices it has. `modes` are those of f.

    Each label x gives a term ⊗G[x] · f with the ranks of f, held here as cores [x, bond, index, bond].
    """
    held, count, kept = dict(zip(modes, f.cores, strict=False)), step.label_count, list[int]()
    terms = [np.ones((count, 1, 1, 1)) * (1.0 if modes else f.cores[0])]
    for index in sorted({*modes, *step.cores}):
        core = held[index] if index in held else np.eye(terms[-1].shape[3])[:, None]
        term = step.cores[index].transpose(1, 0, 2)[:, None] @ core if index in step.cores else core[None]
        if term.shape[2] == 1:
            terms[-1] = terms[-1] @ term[:, None, :, 0]
            continue
        if not kept:
            term = (terms.pop()[:, 0] @ term.reshape(*term.shape[:2], -1)).reshape(count, 1, *term.shape[2:])
        terms.append(term)
        kept.append(index)
    by_label = [[term[0]] * count if len(term) < count else list(term) for term in terms]
    return TensorTrain(summed_cores(by_label), f.log_scale), kept
