"""The jobs of the train algebra, and of a model's tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ttmrf_core import mrf, tt

from .. import libraries, peers
from .job import SEED, Call, Growth, Job, strip

CORES = 20, 200
RANK = 16


def _train(cores: int, seed: int = SEED, rank: int = RANK) -> tt.TensorTrain:
    """Entries near 1, so that a peer without a separate scale does not overflow."""
    random, bonds = np.random.default_rng(seed), [1, *[rank] * (cores - 1), 1]
    return tt.TensorTrain(tuple(random.random((bonds[i], 2, bonds[i + 1])) * 2 / bonds[i] for i in range(cores)))


def _algebra(method: str, ours: Callable[..., object], teneva: str, arguments: Callable[[int], tuple[Any, ...]]) -> Job:
    def call(cores: int) -> Call:
        given = arguments(cores)
        return Call(partial(ours, *given), {"teneva": partial(libraries.teneva_call, teneva, *given)})

    return Job(f"tt.TensorTrain.{method}", "cores", CORES, call)


def _from_dense(entries: int) -> Call:
    table = _train(entries.bit_length() - 1).full()
    peer = partial(libraries.teneva_call, "svd", table, 1e-10 * np.linalg.norm(table))
    return Call(partial(tt.TensorTrain.from_dense, table, 1e-10), {"teneva": peer})


def _full(entries: int) -> Call:
    train = _train(entries.bit_length() - 1)
    return Call(train.full, {"teneva": partial(libraries.teneva_call, "full", train)}, 1e-9)


def _matrix(cores: int) -> tt.TTMatrix:
    return tt.TTMatrix.kron(list(np.random.default_rng(SEED).random((cores, 2, 2))))


def _ranks(variables: int) -> Call:
    model = strip(variables, 4)
    dense = {"numpy": lambda: partial(peers.numpy_ranks, model, 1e-4)} if variables <= 16 else {}
    return Call(lambda: tt.probability_spectra(model).ranks(1e-4).max(), dense, 0)


def _of_model(name: str, function: Callable[[mrf.Model], object]) -> Job:
    return Job(f"tt.{name}", "variables", (16, 160), lambda n: Call(partial(function, strip(n, 4))))


JOBS = [
    Job("tt.TensorTrain.from_dense", "entries", (2**14, 2**17), _from_dense),
    Job("tt.TensorTrain.full", "entries", (2**14, 2**17), _full),
    _algebra("round", tt.TensorTrain.round, "truncate", lambda n: (_train(n) + _train(n), 1e-6)),
    _algebra("__add__", tt.TensorTrain.__add__, "add", lambda n: (_train(n), _train(n, 1))),
    _algebra("__mul__", tt.TensorTrain.__mul__, "mul", lambda n: (_train(n), _train(n, 1, 4))),
    _algebra("sum", tt.TensorTrain.sum, "sum", lambda n: (_train(n),)),
    _algebra("norm", tt.TensorTrain.norm, "norm", lambda n: (_train(n),)),
    _algebra("entry", tt.TensorTrain.entry, "get", lambda n: (_train(n), [1] * n)),
    Job("tt.TensorTrain.singular_values", "cores", CORES, lambda n: Call(_train(n).singular_values)),
    Job("tt.TTMatrix.kron", "cores", CORES, lambda n: Call(partial(_matrix, n))),
    Job("tt.TTMatrix.__matmul__", "cores", CORES, lambda n: Call(partial(_matrix(n).__matmul__, _train(n)))),
    Job("tt.probability_spectra", "variables", (16, 160), _ranks),
    _of_model("cut_spectra", lambda model: list(tt.cut_spectra(model))),
    _of_model("energy_spectra", tt.energy_spectra),
    _of_model("energy_tensor", tt.energy_tensor),
    _of_model("constructed_ranks", tt.constructed_ranks),
    _of_model("probability_tensor", tt.probability_tensor),
    _of_model("dmrg", tt.dmrg),
    # n cores, each with a row and a column for every factor.
    Job(
        "tt.summed_potentials", "variables", (8, 80),
        lambda n: Call(partial(tt.summed_potentials, strip(n, 4))), Growth(3, 3),
    ),
]  # fmt: skip
