import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests import oracles
from ttmrf_core import mrf, optimize
from ttmrf_core.mrf.grid import weighted_grid
from ttmrf_core.optimize import StopReason

TABLES = {
    "potts": lambda k, _: 1.0 - np.eye(k),
    "truncated": lambda k, _: np.minimum(np.subtract.outer(range(k), range(k)) ** 2, 5.0),
    "uneven": lambda k, random: random.normal(size=k)[np.abs(np.subtract.outer(range(k), range(k)))],
    "asymmetric": lambda k, random: random.normal(size=(k, k)),
}
shapes = st.sampled_from([(2, 2, 3), (2, 7, 4), (5, 2, 2), (3, 4, 1), (4, 5, 9), (17, 3, 4), (6, 35, 3), (33, 34, 2)])


def random_model(seed, shape, table="potts", lowest_weight=0.2):
    random = np.random.default_rng(seed)
    rows, columns, labels = shape
    weights = (random.uniform(lowest_weight, 1.2, size) for size in ((rows, columns - 1), (rows - 1, columns)))
    return mrf.grid_model(random.normal(size=shape), TABLES[table](labels, random), *weights)


def plain_dual(model, multipliers):
    """The dual and its subgradient, by the textbook recursion."""
    grid = weighted_grid(model, "a test")

    def chains(unary, weights):
        """Of [position, chain, label]: the sum of the minima, and the best labels as indicators."""
        front, pointers = unary[0], []
        for costs, weight in zip(unary[1:], weights[1:], strict=True):
            candidates = front[:, :, None] + weight[:, None, None] * grid.table
            front = candidates.min(axis=1) + costs
            pointers.append(candidates.argmin(axis=1))
        labels = [front.argmin(axis=1)]
        for pointer in reversed(pointers):
            labels.append(pointer[np.arange(len(front)), labels[-1]])
        return front.min(axis=1).sum(), np.eye(len(grid.table))[np.array(labels[::-1])]

    in_rows, rows = chains((grid.unary / 2 + multipliers).swapaxes(0, 1), grid.left.T)
    in_columns, columns = chains(grid.unary / 2 - multipliers, grid.above)
    return in_rows + in_columns, rows.swapaxes(0, 1) - columns


def start(model, *arguments, **tuning):
    return optimize.start(optimize.Decomposition(model), *arguments or ["adaptive"], **tuning)


@given(oracles.seeds, shapes, st.sampled_from(list(TABLES)), st.sampled_from([0.2, -1.2]))
def test_constant_steps_follow_a_plain_implementation(seed, shape, table, lowest_weight):
    model = random_model(seed, shape, table, lowest_weight)
    multipliers = np.zeros(shape)
    for dual in optimize.minimize(model, "constant", budget=6, step=0.137).dual:
        expected, g = plain_dual(model, multipliers)
        assert dual == pytest.approx(expected, abs=1e-10, rel=1e-11)
        multipliers += 0.137 * g


@pytest.mark.parametrize(
    ("method", "options", "step_of", "kept_of"),
    [
        ("harmonic", {"step": 0.3}, lambda k, *_: 0.3 / k, None),
        ("square_root", {"step": 0.3}, lambda k, *_: 0.3 / k**0.5, None),
        ("geometric", {"step": 0.3, "ratio": 0.9}, lambda k, *_: 0.3 * 0.9**k, None),
        ("polyak", {"gamma": 0.37}, lambda _, gap, d: 0.37 * gap / (d**2).sum(), None),
        ("constant", {"step": 0.0731, "momentum": 0.6}, lambda *_: 0.0731, lambda *_: 0.6),
        (
            "polyak",
            {"gamma": 0.61, "deflection": 1.5},
            lambda _, gap, d: 0.61 * gap / (d**2).sum(),
            lambda g, d: max(0, -1.5 * (g * d).sum() / (d**2).sum()),
        ),
    ],
)
@pytest.mark.parametrize("table", ["potts", "asymmetric"])
def test_textbook_rules_follow_their_formulas(method, options, step_of, kept_of, table):
    model = random_model(5, (9, 8, 4), table)
    run = optimize.minimize(model, method, 14, **options)
    multipliers, direction = np.zeros((9, 8, 4)), None
    for k, (found, primal) in enumerate(zip(run.dual, run.primal, strict=True), 1):
        dual, g = plain_dual(model, multipliers)
        assert found == pytest.approx(dual, abs=1e-8)
        direction = g + kept_of(g, direction) * direction if kept_of and k > 1 else g
        multipliers += step_of(k, primal - dual, direction) * direction
    assert k == 14


@given(oracles.seeds, shapes, st.sampled_from(list(TABLES)), st.sampled_from([0.2, -1.2]))
def test_the_polish_leaves_no_column_that_could_do_better(seed, shape, table, lowest_weight):
    model = random_model(seed, shape, table, lowest_weight)
    found = optimize.minimize(model, "adaptive", 1)
    assert found.energy == pytest.approx(model.energy(found.labels))
    rows = start(model).labellings()[0]
    assert found.energy <= model.energy(rows) + 1e-9
    if table != "asymmetric" and shape[2] > 1:  # The odd columns are re-solved last.
        for label in range(shape[2]):
            for rows_changed in (slice(1), slice(None), slice(1, 3)):
                other = found.labels.reshape(shape[:2]).copy()
                other[rows_changed, 1] = label
                assert model.energy(other) >= found.energy - 1e-9


def test_any_object_with_a_step_method_is_a_rule():
    class Halving:
        def step(self, ray):
            step = ray.unit
            for trial in range(min(8, ray.calls_left)):
                step = ray.unit / 2**trial
                if ray.probe(step)[0] >= 0.1 * step * ray.g2:
                    break
            return step

    class Harmonic:
        count = 0

        def step(self, _):
            self.count += 1
            return 0.3 / self.count

    model = random_model(3, (12, 12, 4), lowest_weight=-1.2)
    for rule, method, options in ((Halving(), "backtracking", {}), (Harmonic(), "harmonic", {"step": 0.3})):
        ours, built_in = optimize.minimize(model, rule, 60), optimize.minimize(model, method, 60, **options)
        assert np.array_equal(ours.dual, built_in.dual)
        assert np.array_equal(ours.iteration, built_in.iteration)


@pytest.mark.parametrize(("step", "words"), [(-0.5, "negative (-0.5)"), (np.nan, "not a number"), (np.inf, "infinite")])
def test_a_bad_step_is_reported_with_its_iteration(step, words):
    class Rule:
        def step(self, ray):
            return step if ray.k == 4 else 0.01

    result = optimize.minimize(random_model(3, (12, 12, 4)), Rule())
    assert (result.stop, result.note, result.oracle_calls) == (
        StopReason.BAD_STEP,
        f"At iteration 4 the step was {words}.",
        4,
    )


def test_a_rule_that_ignores_its_limits_cannot_overspend():
    class Greedy:
        def step(self, ray):
            while True:
                ray.probe(0.1)

    class Wavering:
        def step(self, ray):
            ray.probe(0.1)
            return 0.05

    model = random_model(3, (12, 12, 4))
    with pytest.raises(ValueError, match="budget is spent"):
        optimize.minimize(model, Greedy(), 10)
    result = optimize.minimize(model, Wavering(), 10)
    assert (result.stop, result.step.tolist()) == (StopReason.BUDGET, [0, *[0.1, 0.05] * 4, 0.1])


def test_the_adaptive_rule_is_equations_6_and_7():
    model = random_model(0, (9, 8, 4))
    run = start(model, "adaptive", 25)
    first_energy = run.result().energy
    run.advance(25)
    multipliers, duals = np.zeros((9, 8, 4)), []
    for k in range(1, 26):
        dual, g = plain_dual(model, multipliers)
        if k == 1:
            delta = 0.1 * (first_energy - dual)
        elif dual > duals[-1]:
            delta *= 1.4
        else:
            delta = max(0.5 * delta, 1 / k)
        duals.append(dual)
        multipliers += (max(duals) + delta - dual) / (g**2).sum() * g
    np.testing.assert_allclose(run.result().dual, duals, atol=1e-9)


@pytest.mark.parametrize("method", optimize.DUAL_METHODS)
@pytest.mark.parametrize(("table", "lowest_weight"), [("potts", 0.2), ("potts", -1.2), ("asymmetric", 0.2)])
def test_every_rule_brackets_the_lp_optimum_and_the_minimum(method, table, lowest_weight):
    model = random_model(1, (3, 4, 3), table, lowest_weight)
    result = optimize.minimize(model, method, budget=200)
    assert result.dual[0] < result.bound <= oracles.lp_optimum(model) + 1e-9
    assert result.bound <= oracles.energy_table(model).min() <= result.energy + 1e-12
    assert model.energy(result.labels) == pytest.approx(result.energy)
    assert result.oracle_calls <= 200
    assert result.stop is not StopReason.BUDGET or result.oracle_calls == 200


@pytest.mark.parametrize("lowest_weight", [0.2, -1.2])
def test_the_default_rule_reaches_the_lp_optimum(lowest_weight):
    model = random_model(2, (8, 8, 4), "potts", lowest_weight)
    assert optimize.minimize(model, budget=3000).bound == pytest.approx(oracles.lp_optimum(model), abs=0.01)


def test_untuned_the_bound_on_tsukuba_comes_within_a_ten_thousandth(reference):
    folder = reference / "stereo"
    optimum = json.loads((folder / "reference.json").read_text())["tsukuba"]["energy_of_best_labels_png"]
    result = optimize.minimize(mrf.stereo(folder / "tsukuba_left.png", folder / "tsukuba_right.png"))
    assert 0.9999 * optimum < result.bound <= optimum <= result.energy


@given(oracles.seeds, st.booleans(), st.sampled_from([0.05, 1, 30]))
def test_the_profile_is_the_dual_along_the_subgradient(seed, whole_numbers, longest):
    model = random_model(seed, (5, 6, 4), "truncated")
    if whole_numbers:  # Then many chains tie, and many kinks coincide.
        grid = weighted_grid(model, "a test")
        model = mrf.grid_model((3 * grid.unary).round(), grid.table, 1, 1)
    run = start(model)
    rows, columns = run.labellings()
    g, profile = np.eye(4)[rows] - np.eye(4)[columns], run.profile(longest)
    # A concave function that meets a chord at its middle is that chord, so no kink can be missing.
    steps = np.concatenate([profile.steps, (profile.steps[1:] + profile.steps[:-1]) / 2])
    expected = np.array([plain_dual(model, step * g)[0] for step in steps]) - plain_dual(model, 0)[0]
    np.testing.assert_allclose(np.interp(steps, profile.steps, profile.gains), expected, atol=1e-9)
    assert (profile.steps[0], profile.steps[-1]) == (0, longest)
    assert (np.diff(np.diff(profile.gains) / np.diff(profile.steps)) < -0.5).all()


@given(oracles.seeds, st.integers(0, 12), st.sampled_from(["potts", "asymmetric"]))
def test_each_proposal_lies_on_the_profile_and_meets_its_own_test(seed, calls, table):
    run = start(random_model(seed, (12, 11, 4), table))
    run.advance(calls)
    assume(run.stop is None)
    before, g2 = run.result().dual, 2 * run.disagreements
    proposals = {method: run.propose(method) for method in optimize.RULES}
    profile = run.profile(2 * max(proposal.step for proposal in proposals.values()))
    for step, gain, _ in proposals.values():
        assert gain == pytest.approx(np.interp(step, profile.steps, profile.gains), abs=1e-9)
    assert proposals["exact"].gain == pytest.approx(profile.gains.max(), abs=1e-9)
    for method in ("backtracking", "adaptive_backtracking", "fletcher"):
        step, gain, spent = proposals[method]
        assert gain >= 0.1 * step * g2 or spent == 8
    step, _, spent = proposals["adaptive_backtracking"]
    assert step == proposals["adaptive"].step / 2 ** (spent - 1)
    assert np.array_equal(run.result().dual, before)
    run.advance(1)
    assert run.result().step[-1] == proposals["adaptive"].step


@pytest.mark.parametrize("method", optimize.DUAL_METHODS)
def test_pausing_and_copying_do_not_change_a_run(method):
    model = random_model(3, (20, 20, 4), lowest_weight=-1.2)
    whole, sliced = start(model, method, 100), start(model, method, 100)
    whole.advance(100)
    while sliced.stop is None:
        abandoned, sliced = sliced, sliced.copy()
        abandoned.advance(3)
        sliced.advance(7)
    assert np.array_equal(whole.result().dual, sliced.result().dual)


def test_each_way_to_stop_is_a_result():
    model = random_model(4, (10, 10, 4))
    optimum = oracles.lp_optimum(model)
    runs = {
        StopReason.BUDGET: optimize.minimize(model, budget=1),
        StopReason.OPTIMAL: optimize.minimize(model, budget=5000),
        StopReason.JAMMED: optimize.minimize(model, "exact", budget=5000),
        StopReason.DIVERGED: optimize.minimize(model, "adaptive", 5000, gamma0=3, gamma1=0.9),
    }
    for reason, result in runs.items():
        assert result.stop is reason
        assert np.isfinite(result.dual).all()
        assert result.bound <= optimum <= result.energy + 1e-9
    assert runs[StopReason.OPTIMAL].energy == pytest.approx(optimum)


@pytest.mark.parametrize("later", ["adaptive", "adaptive_backtracking"])
def test_a_formula_leaves_no_memory_to_the_next_rule(later):
    model = random_model(3, (12, 12, 4), lowest_weight=-1.2)
    typed, built_in = start(model, optimize.Formula("0.05")), start(model, "constant", step=0.05)
    typed.advance(8)
    built_in.advance(8)
    assert typed.propose(later) == built_in.propose(later)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"method": "newton"}, "method must be one of 'constant'"),
        ({"budget": 0}, "budget must be from 1"),
        ({"method": "constant", "step": -1}, "step must be at least"),
        ({"method": "adaptive", "gamma1": 2}, "gamma1 must be from 0 to 1"),
        ({"gamma0": 1.8}, "'aggregate_bundle' has no option gamma0"),
        ({"method": "trws", "step": 1}, "'trws' has no option step"),
        ({"method": "fletcher", "momentum": 0.5}, "cannot take deflection or momentum"),
        ({"method": "deflected", "momentum": 0.5}, "not both"),
        ({"method": 3}, "method must be one of"),
        ({"weight": "heavy"}, "weight must be one of 'squared'"),
        ({"weight": 2, "gamma": 1}, "not to a fixed one"),
        ({"weight_limits": (2, 1)}, "upper weight limit"),
        ({"split": "rows"}, "split must be one of"),
        ({"split": [[(0, 1)]]}, "leaves out the edge"),
        ({"split": [[(0, 8)]]}, r"names \[0, 8\], which is no edge"),
        ({"model": mrf.ising_grid(2), "split": [[(0, 1), (0, 2), (1, 3), (2, 3)]]}, "has a cycle"),
        ({"model": mrf.Model.from_factors([2] * 3, [([0, 1, 2], np.zeros((2, 2, 2)))])}, "factor 0 is of higher order"),
        ({"model": mrf.grid_model(np.full((2, 2, 2), 1e200), np.eye(2), 1, 1)}, "energies below"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        optimize.minimize(**{"model": mrf.ising_grid(3), **arguments})
