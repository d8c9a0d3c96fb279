"""Energy minimisation by DMRG (Novikov et al., section 7.5).

The energies are the eigenvalues of the diagonal matrix diag(E), which is a train if E is. Two-site
DMRG looks for its lowest eigenvector among trains of a small rank. It is a local search: it never
raises the energy that it reports, and it often stops above the minimum.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import summable_model
from ttmrf_core.streams import last

from .tensors import energy_tensor
from .train import TensorTrain

MAX_WORK = 2e11  # sweeps × variables × labels² × rank⁶


@dataclass(frozen=True, eq=False)
class DmrgResult:
    energy: float  # of `labels`; +inf if no allowed labelling was found
    labels: Ints = field(repr=False)
    expected: Floats = field(repr=False)  # the local eigenvalue after each step: the mean energy under the train


def dmrg(model: Model, rank: int = 4, sweeps: int = 4, seed: int = 0) -> DmrgResult:
    """The best labelling read off the train after any of `sweeps` passes, which alternate in direction."""
    return last(dmrg_steps(model, rank, sweeps, seed))


def dmrg_steps(model: Model, rank: int, sweeps: int, seed: int) -> Iterator[DmrgResult]:
    rank, sweeps = checks.integer("rank", rank, 1, 32), checks.integer("sweeps", sweeps, 1, 1000)
    random = np.random.default_rng(checks.integer("seed", seed, 0))
    counts = summable_model(model, "DMRG").label_counts
    if sweeps * (counts.astype(float) ** 2).sum() * (rank**6 + 1000) > MAX_WORK:
        raise checks.TooLargeError(f"{sweeps} sweeps at rank {rank} are too much work on this model; lower the rank")
    energy = energy_tensor(_with_penalties(model)).round(1e-13)
    operator = [core * np.exp(energy.log_scale / len(counts)) for core in energy.cores]
    bonds = [1, *[rank] * (len(counts) - 1), 1]
    start = TensorTrain(tuple(random.normal(size=(bonds[i], d, bonds[i + 1])) for i, d in enumerate(counts)))
    state, expected = list(start.orthogonalised().cores), list[float]()
    labels = _read_labels(state) if len(counts) > 1 else operator[0].argmin(axis=1).ravel()
    best = DmrgResult(model.energy(labels), labels, np.empty(0))
    for sweep in range(sweeps):
        for eigenvalue in _pass(state, operator, rank):
            expected.append(eigenvalue)
            if len(expected) % 10 == 0:
                yield replace(best, expected=np.array(expected))
        state, operator = ([core.T for core in reversed(train)] for train in (state, operator))
        labels = _read_labels(state)[:: 1 if sweep % 2 else -1]
        if (found := model.energy(labels)) < best.energy:
            best = replace(best, energy=found, labels=labels)
    yield replace(best, expected=np.array(expected))


def _pass(state: list[Floats], operator: list[Floats], rank: int) -> Iterator[float]:
    """Improve each pair of cores from left to right, in place."""
    rights = [np.ones((1, 1, 1))]
    for core, energies in zip(state[:1:-1], operator[:1:-1], strict=True):
        rights.append(_absorbed(rights[-1], core.T, energies.T))
    left = np.ones((1, 1, 1))
    for i in range(len(state) - 1):
        # The operator is diagonal, so the local matrix has one block for each labelling of the pair.
        near, far = np.tensordot(left, operator[i], (0, 0)), np.tensordot(operator[i + 1], rights.pop(), 1)
        blocks = np.tensordot(near, far, 1).transpose(2, 3, 0, 4, 1, 5)
        first, second, a, b = blocks.shape[:4]
        values, vectors = np.linalg.eigh(blocks.reshape(first, second, a * b, a * b))
        x, y = np.unravel_index(values[..., 0].argmin(), (first, second))
        pair = np.zeros((a, first, second, b))
        pair[:, x, y] = vectors[x, y, :, 0].reshape(a, b)
        u, weights, vt = np.linalg.svd(pair.reshape(a * first, -1), full_matrices=False)
        state[i] = u[:, :rank].reshape(a, first, -1)
        state[i + 1] = (weights[:rank, None] * vt[:rank]).reshape(-1, second, b)
        left = _absorbed(left, state[i], operator[i])
        yield float(values[x, y, 0])


def _absorbed(environment: Floats, core: Floats, energies: Floats) -> Floats:
    """⟨ψ|E|ψ⟩ over one more site, by [energy's bond, ψ's bond, ψ's bond]."""
    by_label = core.swapaxes(0, 1)
    sandwiches = by_label.swapaxes(1, 2) @ environment[:, None] @ by_label
    return np.tensordot(energies, sandwiches, ((0, 1), (0, 1)))


def _read_labels(state: list[Floats]) -> Ints:
    """Each variable's likeliest label under ψ², given those before it. The later cores must be orthogonal."""
    labels, vector = [], np.ones(1)
    for core in state:
        options = np.tensordot(vector, core, 1)
        labels.append(int((options**2).sum(axis=1).argmax()))
        vector = options[labels[-1]] / np.linalg.norm(options[labels[-1]])
    return np.array(labels)


def _with_penalties(model: Model) -> Model:
    """Replace +inf by more than all the finite energies can differ."""
    if np.isfinite(model.tables).all():
        return model
    factors = list(model.factors())
    penalty = 1 + 2 * sum(np.abs(table[np.isfinite(table)]).max(initial=0) for _, table in factors)
    return Model.from_factors(
        model.label_counts, [(scope.tolist(), np.minimum(table, penalty)) for scope, table in factors]
    )
