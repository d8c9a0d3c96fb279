"""The step-size laboratory's own controls: pins, a typed rule, steps by hand, and clicks on its maps."""

import pytest
from playwright.sync_api import expect


def press(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).click()


def test_a_pin_takes_the_step_as_it_is_after_a_drag_and_survives_a_reload(tab):
    tab.open("step_rules?view=race&rules=constant,adaptive")
    tab.page.get_by_role("button", name="Set Step to 1", exact=True).click()
    tab.wait_for_link(step="1")
    tab.page.get_by_role("button", name="Pin").click()
    press(tab, "Pin constant")
    tab.wait_for_link(pins="constant:step=1:scale=1")
    tab.open(tab.page.url)
    expect(tab.page.locator('[data-chart="race"]')).to_contain_text("constant, a = 1")
    tab.page.get_by_role("button", name="Rules").click()
    tab.page.get_by_text("Polyak", exact=True).click()
    tab.wait_for_link(rules="constant,polyak,adaptive")


def test_a_typed_rule_grows_sliders_and_a_fault_is_pointed_at(tab):
    box = tab.open("step_rules?view=own").page.get_by_role("textbox", name="Your rule for the step")
    box.fill("0.5*(best_primal - dual)/g^2")
    box.press("Enter")
    tab.expect_value("constants.0.5", "0.5")
    expect(tab.slider("constants.a")).to_have_count(0)
    tab.settle().grab("constants.0.5")
    tab.move("constants.0.5", 0.1)
    tab.release()
    box.fill("a/sqrt(k")
    box.press("Enter")
    expect(tab.reading).to_contain_text("never closed")


def test_steps_are_taken_by_hand_and_taken_back(tab):
    tab.open("step_rules?view=choose&step=0.05")
    caption = tab.page.locator('[data-chart="profile"] figcaption')
    press(tab, "Take this step")
    expect(caption).to_contain_text("iteration 9")
    tab.settle().page.mouse.click(*tab.chart_point("profile", 0.8, 0.5))
    tab.page.wait_for_function("new URLSearchParams(location.search).get('step') !== '0.05'")
    clicked = tab.query["step"]
    press(tab, "Take this step")
    tab.wait_for_link(taken=f"0.05;{clicked}")
    press(tab, "Undo")
    tab.wait_for_link(taken="0.05")


@pytest.mark.parametrize(
    ("view", "chart", "expected"),
    [("tuning", "map", {"at.gamma0": 2.15, "at.gamma1": 0.29}), ("plane", "map", {"x": 7, "y": -8})],
)
def test_a_click_on_a_map_sets_both_of_its_sliders(tab, view, chart, expected):
    tab.open(f"step_rules?view={view}").page.mouse.click(*tab.chart_point(chart, 0.75, 0.75))
    tab.page.wait_for_function("(key) => new URLSearchParams(location.search).has(key)", arg=next(iter(expected)))
    assert {key: float(tab.query[key]) for key in expected} == pytest.approx(expected, rel=0.06)
