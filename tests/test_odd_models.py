"""Every public function on odd but legal models, against enumeration."""

import re

import numpy as np
import pytest

from tests import oracles
from ttmrf_core import inference, mrf, optimize, tt

RANDOM = np.random.default_rng(0)
UNARY, POTTS, INF = RANDOM.random((2, 3, 2)), 1 - np.eye(2), np.inf
NEVER_EQUAL = np.where(np.eye(2), INF, 0)
factors = mrf.Model.from_factors

MODELS = {
    "one variable": mrf.grid_model([[[0.5, -1, 2]]], np.eye(3), 1, 1),
    "one labelling": factors([1], [([0], [3.0])]),
    "one label": mrf.grid_model(UNARY[..., :1], [[2.0]], 1, 1),
    "some with one label": factors([1, 3, 1, 2], [([0, 1], [[1, 0, 2]]), ([3, 2], [[1], [0]]), ([0, 2], [[5]])]),
    "no factors": factors([2, 3], []),
    "no edges": factors([2, 2, 2], [([v], [v, 0.5]) for v in range(3)]),
    "a variable in no factor": factors([2, 4, 2], [([2, 0], POTTS)]),
    "one row": mrf.grid_model(UNARY[:1], POTTS, 0.3, 1),
    "one column": mrf.grid_model(UNARY[:, :1], POTTS, 1, 0.3),
    "all zero": mrf.grid_model(0 * UNARY, 0 * POTTS, 0, 0),
    "all equal": mrf.grid_model(0 * UNARY + 7, 0 * POTTS + 7, 1, 1),
    "zero weights": mrf.grid_model(UNARY, POTTS, 0, 0),
    "negative weights": mrf.grid_model(UNARY, POTTS, -1, -0.5),
    "an edge thrice": factors([2, 2], [([0, 1], UNARY[0, :2]), ([1, 0], UNARY[1, :2]), ([0, 1], POTTS)]),
    "cold and frustrated": mrf.ising_grid(3, temperature=0.05, spread=1),
    "offset 1e12": mrf.grid_model(UNARY + 1e12, POTTS, 1, 1),
    "offset -1e12": mrf.grid_model(UNARY, POTTS - 1e12, 1, 1),
    "scale 1e4": mrf.grid_model(UNARY * 1e4, POTTS, 3e3, -3e3),
    "scale 1e90": mrf.grid_model(UNARY * 1e90, POTTS, 3e89, 3e89),
    "scale 1e300": mrf.grid_model(UNARY * 1e300, POTTS, 3e299, 3e299),
    "scale 1e-100": mrf.grid_model(UNARY * 1e-100, POTTS, 3e-101, 3e-101),
    "scale 1e-300": mrf.grid_model(UNARY * 1e-300, POTTS, 3e-301, 3e-301),
    "one weight 1e30": mrf.grid_model(UNARY, POTTS, [[1e30, 1], [1, 1]], 1),
    "all observed": mrf.grid_model(UNARY, POTTS, 1, 1).conditioned(dict.fromkeys(range(6), 1)),
    "hard edges": mrf.grid_model(UNARY, NEVER_EQUAL, 1, 1),
    "a label never allowed": mrf.grid_model(UNARY, [[0, INF], [INF, INF]], 1, 1),
    "no label allowed": factors([2, 2], [([0], [INF, INF]), ([0, 1], POTTS)]),
    "an odd cycle forbids all": factors([2, 2, 2], [([v, (v + 1) % 3], NEVER_EQUAL) for v in range(3)]),
}
INFEASIBLE = ["no label allowed", "an odd cycle forbids all"]
HARD = ["all observed", "hard edges", "a label never allowed", *INFEASIBLE]
HUGE = ["scale 1e90", "scale 1e300", "one weight 1e30"]
FRUSTRATED = ["negative weights", "scale 1e4", "cold and frustrated"]
UNEVEN = ["some with one label", "no factors", "a variable in no factor"]
# Words of a refusal, and the models that may get it. Any other ValueError fails the test.
REFUSALS = {
    "the same number of labels|4-connected grid": [*UNEVEN, "an odd cycle forbids all"],
    "needs a binary model": ["one variable", *UNEVEN],
    "needs a submodular model": [*FRUSTRATED, "hard edges", "an odd cycle forbids all"],
    "needs finite energies": HARD,
    "every labelling of this model is forbidden": INFEASIBLE,
    "no tolerance certifies|cannot be bounded": [*HUGE, "an odd cycle forbids all"],
    "too cold": ["cold and frustrated", "scale 1e4", *HUGE],
    r"1e\+?100": ["scale 1e300"],
}
every_model = pytest.mark.parametrize("name", MODELS)


class Truth:
    def __init__(self, name):
        self.name, self.model = name, MODELS[name]
        self.table = oracles.energy_table(self.model)
        self.least, self.log_z = self.table.min(), float(oracles.log_z(self.model))
        self.slack = 1e-13 * np.abs(self.table).max(initial=0, where=self.table < INF)

    def is_near(self, value, expected):
        return value == expected or abs(value - expected) <= self.slack + 1e-8

    def marginals(self):
        weights = np.exp(self.least - self.table)
        return [np.moveaxis(weights, v, 0).reshape(n, -1).sum(1) / weights.sum() for v, n in enumerate(weights.shape)]

    def call(self, function, *arguments, **options):
        try:
            return function(self.model, *arguments, **options)
        except ValueError as error:
            if not any(re.search(words, str(error)) and self.name in names for words, names in REFUSALS.items()):
                raise
            return None


def assert_distributions(marginals):
    assert all(part.min() >= 0 and abs(part.sum() - 1) < 1e-6 for part in marginals)


@every_model
def test_exact_inference(name):
    truth = Truth(name)
    if result := truth.call(inference.exact):
        assert truth.is_near(result.log_z, truth.log_z)
        if truth.least < 1e100:
            assert truth.is_near(result.min_energy, truth.least)
            assert_distributions(result.marginals)
            assert np.allclose(np.concatenate(result.marginals), np.concatenate(truth.marginals()), atol=1e-2)
    if (log_z := truth.call(inference.transfer_matrix)) is not None:
        assert truth.is_near(log_z, truth.log_z)


@every_model
def test_approximate_inference(name):
    truth = Truth(name)
    for method in (inference.belief_propagation, inference.mean_field, inference.tree_ep):
        if result := truth.call(method, 50):
            assert result.log_z < INF
            assert result.log_z > -INF or result.reason
            assert method is not inference.mean_field or result.log_z <= truth.log_z + truth.slack + 1e-8
            assert_distributions(result.marginals)
    if result := truth.call(inference.gibbs, 50):
        assert_distributions(result.marginals)
    if result := truth.call(inference.annealed_importance_sampling, 20, 4):
        assert result.log_z < INF
        assert result.standard_error >= 0
    if result := truth.call(inference.wish, 3):
        assert -truth.least - truth.slack - 1e-8 <= result.log_z < INF


@every_model
def test_tensor_trains(name):
    truth = Truth(name)
    for result in (truth.call(tt.partition_function), truth.call(tt.certify, 0.01)):
        if result:
            assert result.lower - truth.slack <= truth.log_z <= result.upper + truth.slack
            assert result.lower <= result.log_z <= result.upper
            assert result.certified or result.reason
    if found := truth.call(tt.marginals):
        error = np.abs(np.concatenate(list(found)) - np.concatenate(truth.marginals())).max()
        assert error <= found.error + truth.slack + 1e-12
    if joint := truth.call(tt.joint_marginal, [0]):
        assert np.abs(joint.probabilities - truth.marginals()[0]).max() <= joint.error + truth.slack + 1e-12
    if printed := truth.call(tt.printed_partition_function):
        assert not np.isnan([printed.log_z, *printed.interval("spectral")]).any()
    if search := truth.call(tt.dmrg):
        assert truth.least - truth.slack <= search.energy == truth.model.energy(search.labels)


@every_model
def test_trains_of_the_energy_and_the_probability(name):
    truth = Truth(name)
    for build in (tt.energy_tensor, tt.summed_potentials):
        if train := truth.call(build):
            assert np.allclose(train.full(), truth.table, rtol=1e-9, atol=1000 * truth.slack)
    if train := truth.call(tt.probability_tensor):
        assert truth.is_near(train.log_sum()[1], truth.log_z)
    for spectra in (truth.call(tt.energy_spectra), truth.call(tt.probability_spectra)):
        assert spectra is None or all(np.isfinite(values).all() for values in spectra.values)
    if ranks := truth.call(tt.constructed_ranks):
        assert len(ranks.energy) == len(ranks.probability) == truth.model.variable_count - 1


@pytest.mark.parametrize(
    "function",
    [
        *(inference.exact, inference.transfer_matrix, tt.partition_function, tt.marginals, tt.dmrg),
        *(tt.energy_tensor, tt.summed_potentials, tt.probability_tensor, tt.constructed_ranks),
    ],
)
def test_what_is_no_model_or_overflows_is_refused(function):
    with pytest.raises(ValueError, match="needs a Model"):
        function("grid.uai")
    for sign in (1, -1):
        with pytest.raises(ValueError, match="add up to at most"):
            function(mrf.grid_model(sign * UNARY * 1e308, sign * POTTS, 1e308, 1e308))


@every_model
def test_every_minimiser(name):
    truth = Truth(name)
    for method in optimize.METHODS:
        if run := truth.call(optimize.minimize, method, 30):
            assert run.bound - truth.slack <= truth.least <= run.energy + truth.slack, method
            assert truth.is_near(run.energy, truth.model.energy(run.labels)), method
            assert not np.isnan([run.dual, run.primal, run.step]).any(), method
            assert run.stop is not optimize.StopReason.OPTIMAL or np.isclose(run.energy, truth.least, 1e-8, truth.slack)
            assert run.stop is not optimize.StopReason.INFEASIBLE or truth.least == INF, method
            assert run.stop is not optimize.StopReason.BAD_STEP, method
