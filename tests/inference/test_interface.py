import sys
from dataclasses import replace

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from tests.inference import cases
from ttmrf_core import inference, mrf

METHODS = [getattr(inference, name) for name in inference.__all__ if name.islower()]


@pytest.mark.parametrize("method", METHODS)
def test_only_a_model_of_bounded_size_is_accepted(method):
    with pytest.raises(ValueError, match="needs a Model"):
        method("grid.uai")
    huge = replace(mrf.Model.from_factors([2], []), label_counts=np.array([10**12]))  # past the builders' own limit
    with pytest.raises(ValueError, match="limit"):
        method(huge)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        (inference.belief_propagation, {"max_iterations": 0}, "max_iterations must"),
        (inference.mean_field, {"tolerance": np.nan}, "tolerance must"),
        (inference.tree_ep, {"tolerance": -1}, "tolerance must"),
        (inference.gibbs, {"sweeps": 1.5}, "sweeps must"),
        (inference.gibbs, {"seed": -1}, "seed must"),
        (inference.annealed_importance_sampling, {"chains": 1}, "chains must"),
        (inference.wish, {"repeats": 0}, "repeats must"),
        (inference.belief_propagation, {"max_iterations": 10**7}, r"limit is 2\^34"),
        (inference.mean_field, {"max_iterations": 10**7}, r"limit is 2\^34"),
        (inference.tree_ep, {"max_iterations": 10**7}, r"limit is 2\^34"),
        (inference.gibbs, {"sweeps": 10**9}, r"limit is 2\^34"),
        (inference.annealed_importance_sampling, {"steps": 10**8}, r"limit is 2\^34"),
        (inference.wish, {}, r"there are 2\^100; the limit is 2\^20"),
    ],
)
def test_bad_arguments_and_oversized_work_are_refused(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        method(mrf.ising_grid(10), **arguments)


def test_each_kernel_compiles_once():
    grid = mrf.ising_grid(3)
    narrow = {name: getattr(grid, name).astype(np.int32) for name in ("label_counts", "scope_starts", "scopes")}
    for model in (grid, mrf.Model(**vars(grid) | narrow), cases.equal_chain(4), mrf.Model.from_factors([1], [])):
        for method in METHODS:
            getattr(method(model), "marginals", None)
    modules = [module for name, module in sys.modules.items() if name.startswith("ttmrf_core.inference.")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    assert kernels
    assert [kernel for kernel in kernels if len(kernel.signatures) > 1] == []
