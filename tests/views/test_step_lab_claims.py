"""What the step-size laboratory's views say, and how their controls behave."""

import numpy as np
import pytest

from tests import oracles
from ttmrf_core import optimize
from ttmrf_core.streams import last
from ttmrf_core.views import (
    bundle_cuts,
    choose_step,
    gap_parts,
    lab,
    lab_models,
    one_price,
    own_rule,
    rule_race,
    tuning_map,
    two_prices,
)
from ttmrf_core.views.toy_duals import PAIRS


def show(module, **query):
    settings, notes = module.VIEW.settings.from_query({key: str(value) for key, value in query.items()})
    assert notes == []
    return last(module.VIEW.frames(settings))


def facts(module, **query):
    return show(module, **query).facts


@pytest.mark.parametrize(("problem", "build"), [("potts", lab_models.small_potts), ("glass", lab_models.spin_glass)])
@pytest.mark.parametrize("seed", [0, 3])
def test_the_best_bound_known_is_the_lp_optimum(problem, build, seed):
    optimum, first = oracles.lp_optimum(build(seed, 1.0)), optimize.minimize(build(seed, 1.0), budget=1).dual[0]
    assert -1e-9 < (optimum - lab.known_optima(problem, [seed])[seed]) / (optimum - first) < 1e-5


def test_a_line_search_looks_better_per_iteration_than_per_call():
    by_call, by_iteration = (
        facts(rule_race, rules="constant,backtracking", step=0.01, budget=30, axis=axis)
        for axis in ("calls", "iterations")
    )
    assert by_iteration["gap_backtracking"] < by_call["gap_backtracking"] / 2
    assert by_iteration["gap_constant"] == pytest.approx(by_call["gap_constant"], rel=0.1)


def test_rescaling_breaks_a_chosen_step_but_not_one_read_off_the_gap():
    before, after = (facts(rule_race, rules="constant,polyak,aggregate_bundle", seeds=5, scale=s) for s in (1, 100))
    assert after["gap_constant"] > 20 * before["gap_constant"]
    assert max(after["gap_aggregate_bundle"], before["gap_aggregate_bundle"]) < 1e-4
    assert max(after["gap_polyak"], before["gap_polyak"]) < before["gap_constant"] / 5
    assert before["falls_polyak"] > 0.2


def test_a_pin_keeps_its_tuning_through_a_link_while_the_sliders_move():
    pinned, _ = rule_race.RuleRace.from_query({"step": "0.3", "scale": "10", "pins": "constant"})
    assert pinned.pins == "constant:step=0.3:scale=10"
    moved = facts(rule_race, **pinned.to_query() | {"step": "0.01", "scale": "1"})
    assert moved["gap_pin1"] == facts(rule_race, step=0.3, scale=10)["gap_constant"] != moved["gap_constant"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"pins": "constant:step=x:scale=1"}, "Step must be a number"),
        ({"pins": "constant:scale=1"}, "A pin must be a rule with its tuning"),
        ({"pins": "exact;exact;exact;exact"}, "at most 3"),
        ({"rules": "adaptive,newton"}, "not “newton”"),
    ],
)
def test_a_bad_list_in_a_link_falls_back_with_a_note(query, cause):
    settings, (note,) = rule_race.RuleRace.from_query(query)
    assert cause in note
    assert settings == rule_race.RuleRace()


def test_scrubbing_shows_the_run_as_it_was():
    scrubbed, short = facts(rule_race, upto=30), facts(rule_race, budget=30)
    assert all(scrubbed[name] == short[name] for name in ("gap_constant", "gap_adaptive", "gap_aggregate_bundle"))


def test_a_step_can_lower_the_dual_and_still_move_closer():
    outcomes = [facts(choose_step, iteration=k, step=step) for k in (8, 15, 25) for step in np.geomspace(0.01, 0.3, 15)]
    assert any(found["gain"] < 0 and found["distance_after"] < found["distance"] for found in outcomes)
    short = facts(choose_step, step=1e-4)
    assert short["distance_after"] < short["distance"]


def test_taking_the_adaptive_rules_step_by_hand_leads_where_it_does():
    before = facts(choose_step)
    assert before["step_adaptive"] == pytest.approx((before["below_best"] + before["delta"]) / before["g2"])
    after, by_rule = facts(choose_step, step=before["step_adaptive"], taken="now"), facts(choose_step, iteration=9)
    assert (after["dual"], after["g2"]) == (by_rule["dual"], by_rule["g2"])


def test_a_typed_rule_gets_sliders_and_races():
    settings = own_rule.OwnRule(rule="0.5*a*(best_primal - dual)/g^2")
    assert settings.constants == (("0.5", 0.5), ("a", 1.0))
    typed = facts(own_rule, rule=settings.rule, **{"constants.a": 2})
    assert typed["gap"] == facts(rule_race, rules="polyak")["gap_polyak"]
    assert facts(own_rule, rule=own_rule.ADAPTIVE)["gap_ratio"] == 1


@pytest.mark.parametrize("text", own_rule._RULE.examples.values())
def test_every_example_runs(text):
    assert facts(own_rule, rule=text, budget=30)["stop"] == "budget"


def test_a_faulty_rule_is_explained_and_the_others_still_race():
    broken = show(own_rule, rule="a/sqrt(kk)")
    assert "a/sqrt(▶kk)" in broken.reading
    assert broken.facts["gap_adaptive"] < 0.1 < broken.facts["gap"]
    assert "At iteration 4 the step was negative" in show(own_rule, rule="0.1*(3.5 - k)").reading
    assert "At iteration 1 the step was infinite" in show(own_rule, rule="1/log(k)").reading


def test_the_good_tunings_lie_in_a_band_below_the_curve():
    frame = show(tuning_map)
    found = frame.facts
    assert found["best_gamma0"] * found["best_gamma1"] < 1
    assert found["gap_beyond_curve"] > 10 * found["gap"] > 100 * found["best_gap"]
    assert facts(tuning_map, **{"at.gamma0": 1.1, "at.gamma1": 0.2})["gap"] > 100 * found["best_gap"]
    clicked = facts(tuning_map, **{f"at.{name}": found[f"best_{name}"] for name in ("gamma0", "gamma1")})
    assert clicked["gap"] == found["best_gap"]


@pytest.mark.parametrize("shape", PAIRS)
def test_the_dual_of_one_price_is_the_lowest_line(shape):
    (heights, slopes), prices = PAIRS[shape].lines(), np.linspace(-3, 7, 500)
    lowest = (heights + np.outer(prices, slopes)).min(axis=1)
    np.testing.assert_allclose(np.interp(prices, *PAIRS[shape].envelope()), lowest, atol=1e-9)
    assert (facts(one_price, shape=shape)["duality_gap"] > 1) == (shape == "bumpy")


def test_exact_search_jams_on_a_ridge_that_still_climbs():
    found = facts(two_prices)
    assert (found["stop_exact"], found["peak"], found["minimum"]) == ("jammed", pytest.approx(5), 11)
    assert found["dual_exact"] < 0 < 4.5 < min(found["dual_adaptive"], found["dual_constant"])
    run = optimize.start(two_prices.two_trees(two_prices.A, two_prices.B, (9, 2)), "exact")
    stuck = two_prices.walk(run, (9, 2), 25)[-1]
    assert two_prices.dual_at(stuck - 0.1) > two_prices.dual_at(stuck) == pytest.approx(run.result().best_dual[-1])


def test_the_map_is_the_dual_that_the_rules_climb():
    run = optimize.start(two_prices.two_trees(two_prices.A, two_prices.B, (-7, 3.5)), "adaptive")
    np.testing.assert_allclose(two_prices.dual_at(two_prices.walk(run, (-7, 3.5), 20)), run.result().dual, atol=1e-9)


def test_a_smaller_weight_takes_longer_steps_and_the_model_stays_above_the_dual():
    heavy, light = (facts(bundle_cuts, weight=weight, budget=20) for weight in (3, 0.7))
    assert light["first_step"] == pytest.approx(heavy["first_step"] * 3 / 0.7)
    assert max(heavy["cuts_to_peak"], light["cuts_to_peak"]) <= 12
    prices, duals = PAIRS["convex"].envelope()
    for size in (1, 2, 10):
        for stage in bundle_cuts._stages(0.2, size):
            assert len(stage.slopes) <= size + 1
            assert ((stage.heights + np.outer(prices - stage.centre, stage.slopes)).min(axis=1) >= duals - 1e-9).all()
        assert stage.null_steps > 0


@pytest.mark.parametrize("rule", gap_parts._RULES)
def test_no_rule_closes_the_triangles_gap(rule):
    found = facts(gap_parts, model="triangle", calls=500, rule=rule)
    assert [found[name] for name in ("dual", "lp", "minimum", "relaxation")] == [0, 0, 1, 1]


def test_the_gap_has_three_parts_and_only_one_is_the_rules():
    early, late = facts(gap_parts), facts(gap_parts, calls=500)
    assert min(early[part] for part in ("not_converged", "relaxation", "rounding")) > 0.5
    assert early["gap"] == pytest.approx(early["energy"] - early["dual"])
    assert early["lp"] == pytest.approx(oracles.lp_optimum(gap_parts.grid(1.0, 0)))
    assert late["not_converged"] < 0.05 < early["relaxation"] == late["relaxation"]
    assert facts(gap_parts, frustration=0)["relaxation"] == 0


@pytest.mark.parametrize("name", ["grid", "triangle"])
def test_the_thick_edges_are_those_that_the_labelling_breaks(name):
    model = getattr(gap_parts, name)(0.9, 3)
    labels = np.random.default_rng(0).integers(2, size=model.variable_count)
    edges = [(scope, table) for scope, table in model.factors() if len(scope) == 2]
    broken = sum(table[tuple(labels[scope])] > table.min() for scope, table in edges)
    repelling = sum(table[0, 0] > table[0, 1] for _, table in edges)
    thick, _, dotted, *_ = gap_parts._picture(model, labels).traces
    assert [np.isfinite(trace["x"]).sum() / 2 for trace in (thick, dotted)] == [broken, repelling]
