"""The jobs that find log Z or marginals, in `inference` and in `tt`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ttmrf_core import inference, mrf, tt
from ttmrf_core.arrays import Floats
from ttmrf_core.inference.ordering import remembered_plan

from .. import libraries
from .job import Call, Growth, Job, square, strip, tangle

Build = Callable[[int], mrf.Model]
SIZES, FEW = (96, 960), (32, 320)  # the latter beside slow peers
SWEEPS = 10

# On a square the ranks rise with the side, about as its root, and a step costs rank³. The interval restarts the sweep
# once for each row, and keeps two numbers a step for each restart.
SQUARE, SQUARE_WITH_INTERVAL = Growth(1.75, 1), Growth(2.25, 1.5)


def _on(build: Build, function: Callable[[mrf.Model], object]) -> Callable[[int], Call]:
    return lambda variables: Call(partial(function, build(variables)))


def _log_z(build: Build, function: Callable[[mrf.Model], float], within: float = 1e-7) -> Callable[[int], Call]:
    def call(variables: int) -> Call:
        model = build(variables)
        peers = {"quimb": partial(libraries.quimb_log_z, model)} if model.grid_shape else {}
        peers |= {} if build is square else {"pyGMs": partial(libraries.pygms_log_z, model)}
        return Call(partial(function, model), peers, within)

    return call


def _marginals(build: Build, function: Callable[[mrf.Model], list[Floats]]) -> Callable[[int], Call]:
    def call(variables: int) -> Call:
        model = build(variables)
        peers = {
            "pyAgrum": partial(libraries.agrum_marginals, model),
            "pyGMs": partial(libraries.pygms_marginals, model),
        }
        return Call(lambda: np.concatenate(function(model)), peers, 1e-7)

    return call


def _iterations(function: Callable[..., inference.FixedPoint], name: str) -> Callable[[int], Call]:
    def call(variables: int) -> Call:
        model = strip(variables)
        peers = {"pyGMs": partial(libraries.pygms_iterations, model, name, SWEEPS)}
        return Call(lambda: function(model, SWEEPS, 0).log_z, peers, 1e-3 * variables)

    return call


def _gibbs(variables: int) -> Call:
    model = strip(variables)
    return Call(partial(inference.gibbs, model, SWEEPS), {"pyGMs": partial(libraries.pygms_gibbs, model, SWEEPS)})


def _wish(labellings: int) -> Call:
    return Call(partial(inference.wish, strip(labellings.bit_length() - 1, 1)))


def _estimate(model: mrf.Model, interval: bool = True) -> float:
    tolerance = 1e-6 if model.grid_shape == (32, 32) else 1e-10  # as exact as quimb's answer there
    return tt.partition_function(model, tolerance, interval).log_z


def _exact(model: mrf.Model) -> inference.ExactResult:
    remembered_plan.cache_clear()  # The peers too must find an order.
    return inference.exact(model)


JOBS = [
    Job("inference.exact on a strip", "variables", SIZES, _log_z(strip, lambda m: _exact(m).log_z)),
    Job("inference.exact off a grid", "variables", SIZES, _log_z(tangle, lambda m: _exact(m).log_z)),
    Job("inference.ExactResult.marginals", "variables", SIZES, _marginals(tangle, lambda m: _exact(m).marginals)),
    Job("inference.ExactResult.labels", "variables", SIZES, _on(tangle, lambda m: _exact(m).labels)),
    Job("inference.transfer_matrix", "variables", SIZES, _log_z(strip, inference.transfer_matrix)),
    Job("inference.belief_propagation", "variables", FEW, _iterations(inference.belief_propagation, "LBP")),
    Job("inference.mean_field", "variables", FEW, _iterations(inference.mean_field, "NMF")),
    Job("inference.tree_ep", "variables", SIZES, _on(strip, lambda m: inference.tree_ep(m, SWEEPS, 0))),
    Job("inference.gibbs", "variables", FEW, _gibbs),
    Job(
        "inference.annealed_importance_sampling", "variables", SIZES,
        _on(strip, partial(inference.annealed_importance_sampling, steps=200)),
    ),
    Job("inference.wish", "labellings", (2**14, 2**17), _wish),
    Job(
        "tt.partition_function without the interval", "variables", (100, 1024),
        _log_z(square, partial(_estimate, interval=False), 1e-3), SQUARE,
    ),
    Job("tt.partition_function", "variables", (100, 1024), _log_z(square, _estimate, 1e-3), SQUARE_WITH_INTERVAL),
    Job("tt.partition_function off a grid", "variables", SIZES, _log_z(tangle, _estimate)),
    Job("tt.certify", "variables", SIZES, _on(strip, partial(tt.certify, accuracy=1e-4))),
    Job("tt.marginals on a strip", "variables", SIZES, _marginals(strip, tt.marginals)),
    Job("tt.marginals off a grid", "variables", SIZES, _marginals(tangle, tt.marginals)),
    Job("tt.joint_marginal", "variables", SIZES, _on(strip, partial(tt.joint_marginal, variables=[3, 90]))),
    Job(
        "tt.printed_partition_function", "variables", (24, 240),
        _on(partial(strip, columns=4), partial(tt.printed_partition_function, tolerance=1e-6)),
    ),
]  # fmt: skip
