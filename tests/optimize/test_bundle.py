import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from tests import oracles
from tests.optimize.test_ascent import plain_dual, random_model, start
from ttmrf_core import mrf, optimize
from ttmrf_core.optimize.cutting_planes import new_cuts, plan


def proximal_point(heights, slopes, weight):
    """Eq. (9) about the origin, by a general solver. The last unknown is the model's value."""
    return minimize(
        lambda z: weight / 2 * z[:-1] @ z[:-1] - z[-1],
        np.append(0 * slopes[0], heights.min()),
        jac=lambda z: np.append(weight * z[:-1], -1),
        constraints={"type": "ineq", "fun": lambda z: heights + slopes @ z[:-1] - z[-1]},
        method="SLSQP",
        options={"ftol": 1e-13, "maxiter": 500},
    ).x


@given(oracles.seeds, st.integers(1, 8), st.sampled_from([0.1, 1.0, 10.0]))
def test_a_step_maximises_the_model_less_the_penalty(seed, size, weight):
    random = np.random.default_rng(seed)
    slopes, cuts = random.normal(size=(size + 1, 12)), new_cuts(size)
    cuts.gram[:], cuts.errors[:] = slopes @ slopes.T, random.uniform(0, 2, size + 1)
    expected = proximal_point(cuts.errors.copy(), slopes, weight)
    assert plan(cuts, 1 / weight) == pytest.approx(expected[-1], rel=1e-4)
    np.testing.assert_allclose(cuts.shares @ slopes / weight, expected[:-1], atol=1e-4)


@pytest.mark.parametrize("table", ["potts", "asymmetric"])
def test_a_run_follows_equations_8_and_9_while_every_cut_fits(table):
    model, weight = random_model(2, (4, 4, 3), table, -1.2), 1.3
    run = start(model, "bundle", 8, size=10, weight=weight)
    centre, planes, promised = np.zeros(48), [], 0.0
    level = plain_dual(model, 0)[0]
    while run.stop is None:
        point = run.multipliers()
        rows, columns = (np.eye(3)[labels].ravel() for labels in run.labellings())  # Proximal points sit on ties.
        dual = plain_dual(model, point.reshape(4, 4, 3))[0]
        assert run.result().dual[-1] == pytest.approx(dual)
        planes.append((dual - (rows - columns) @ point, rows - columns))
        if dual - level >= 0.1 * promised - 1e-9:
            centre, level = point, dual
        heights, slopes = map(np.array, zip(*planes, strict=True))
        *step, top = proximal_point(heights + slopes @ centre, slopes, weight)
        promised = top - level
        run.advance(1)
        np.testing.assert_allclose(run.multipliers(), centre + step, atol=1e-3)
    assert len(planes) == 7


def test_the_weight_is_equation_10_and_only_the_squared_one_ignores_the_image_size():
    tile = np.random.default_rng(0).normal(size=(8, 8, 4))

    def first_step(copies, **options):
        weights = np.tile(np.append(np.ones(7), 0), (8, copies))[:, :-1]
        run = start(mrf.grid_model(np.tile(tile, (1, copies, 1)), 1 - np.eye(4), weights, 1), "bundle", **options)
        gap, g2 = run.result().energy - run.result().dual[0], 2 * run.disagreements
        run.advance(1)
        return run.result().step[1], gap, g2

    step, gap, g2 = first_step(1)
    assert step == pytest.approx(3 * gap / g2) == first_step(16)[0]
    printed = first_step(1, weight="printed")[0]
    assert printed == pytest.approx(0.1 * gap / g2**0.5)
    assert first_step(16, weight="printed")[0] == pytest.approx(4 * printed)
    assert first_step(1, weight_limits=(50, 60))[0] == pytest.approx(1 / 50)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("bundle", {}),
        ("bundle", {"weight": 3}),
        ("aggregate_bundle", {"weight": "printed"}),
        ("lbfgs", {}),
        ("momentum", {}),
    ],
)
@pytest.mark.parametrize("lowest_weight", [0.2, -1.2])
def test_methods_with_memory_close_in_on_the_lp_optimum(method, options, lowest_weight):
    model = random_model(2, (8, 8, 4), "potts", lowest_weight)
    result, optimum = optimize.minimize(model, method, 1000, **options), oracles.lp_optimum(model)
    assert optimum - 0.005 * (optimum - result.dual[0]) < result.bound <= optimum + 1e-9


def test_lbfgs_does_as_well_as_scipys():
    ours, theirs = [], []
    for seed in range(3):
        model = random_model(seed, (6, 6, 3), "potts", -1.2)
        optimum, first = oracles.lp_optimum(model), plain_dual(model, 0)[0]

        def negated(x, model=model):
            dual, g = plain_dual(model, x.reshape(6, 6, 3))
            return -dual, -g.ravel()

        found = minimize(negated, np.zeros(108), jac=True, method="L-BFGS-B", options={"maxfun": 150})
        theirs.append((optimum + found.fun) / (optimum - first))
        ours.append((optimum - optimize.minimize(model, "lbfgs", 150).bound) / (optimum - first))
    assert np.mean(ours) < 2 * np.mean(theirs) + 1e-3
