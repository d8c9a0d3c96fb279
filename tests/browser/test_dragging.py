import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

FIRST_SLIDERS = [
    ("rank_growth", "temperature", [True, True, False, True]),
    ("partition_function", "temperature", [True, True]),
    ("step_rules", "iteration", [True, True, True, False]),
    ("state_evolution", "delta", [True, True]),
]
SHARES = [0.12, 0.4, 0.25, 0.55, 0.08, 0.3]
COUNT_REACTS = """() => {
  const react = (Plotly.uncounted ??= Plotly.react);
  window.reacts = 0;
  Plotly.react = (...parts) => (reacts++, react(...parts));
}"""


def drag(tab, key, shares=SHARES):
    tab.grab(key)
    for share in shares:
        tab.move(key, share)
    return tab.page.evaluate("watched")


@pytest.mark.parametrize(("address", "key", "moving"), FIRST_SLIDERS)
def test_charts_follow_the_drag_and_end_as_plotly_itself_would_draw_them(tab, new_tab, address, key, moving):
    tab.open(address)
    expect(tab.panel).to_have_attribute("data-lane", "socket")
    tab.page.evaluate(COUNT_REACTS)
    during = drag(tab, key)
    assert [len(repaints) >= 4 for repaints in during["charts"]] == moving
    tab.release()
    assert tab.page.evaluate("[watched.blank, watched.remounts, reacts]") == [0, 0, 0]
    assert tab.picture() == new_tab().open(tab.page.url).picture()


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("rank_growth", "side"),
        ("partition_function", "tolerance"),
        ("step_rules", "gamma0"),
        ("state_evolution", "snr_db"),
    ],
)
def test_a_wild_drag_ends_on_the_last_value(tab, new_tab, address, key):
    tab.open(address).grab(key)
    for share in (0, 1, 0.1, 0.9, 0.27):
        tab.page.mouse.move(*tab.point_on(key, share), steps=3)
    tab.release()
    assert tab.page.evaluate("[watched.blank, watched.remounts]") == [0, 0]
    fresh = new_tab().open(tab.page.url)
    fresh.expect_value(key, tab.slider(key).get_attribute("aria-valuetext"))
    assert tab.picture() == fresh.picture()


def test_if_plotlys_internals_change_it_falls_back_to_react(tab, new_tab):
    tab.open("state_evolution").page.evaluate(COUNT_REACTS)
    tab.page.evaluate(
        "for (const plot of document.querySelectorAll('.js-plotly-plot')) plot._fullLayout._plots.xy.plot = null"
    )
    drag(tab, "delta")
    tab.release()
    assert tab.page.evaluate("reacts") >= len(SHARES)
    assert tab.picture() == new_tab().open(tab.page.url).picture()


def test_the_label_image_is_never_blank_on_screen(tab):
    tab.open("step_rules").grab("iteration")
    area = tab.page.locator('[data-chart="disparities"] image').bounding_box()
    seen = set()
    for share in np.linspace(0.01, 0.12, 10):
        tab.page.mouse.move(*tab.point_on("iteration", share))
        pixels = np.asarray(Image.open(io.BytesIO(tab.page.screenshot(clip=area))).convert("L"))
        assert pixels.std() > 20
        seen.add(pixels.tobytes())
    assert len(seen) > 1


def test_axes_hold_during_a_drag_until_the_data_would_leave(tab):
    before = tab.open("state_evolution").ranges("curves")
    drag(tab, "snr_db", [0.2])
    assert tab.ranges("curves") == before
    tab.move("snr_db", 1)
    assert tab.ranges("curves")[1][0] < -80 < before[1][0]  # past the −80 dB that it needs, to move less often
    tab.move("snr_db", 0.2)
    assert tab.release().ranges("curves")[1][0] > before[1][0]


def test_a_zoom_outlasts_drags_until_it_is_reset(tab):
    whole = tab.open("state_evolution").ranges("curves")
    tab.page.mouse.move(*tab.chart_point("curves", 0.1, 0.2))
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.chart_point("curves", 0.5, 0.7), steps=5)
    tab.page.mouse.up()
    reset = tab.page.get_by_role("button", name="Reset zoom")
    expect(reset).to_be_visible()
    zoomed = tab.ranges("curves")
    drag(tab, "snr_db", [0.9, 0.1])
    assert tab.ranges("curves") == zoomed != whole
    assert tab.release().ranges("curves") == zoomed
    tab.page.get_by_role("button", name="More").click()  # The charts shrink, and are drawn afresh.
    assert tab.settle().ranges("curves") == zoomed
    reset.click()
    assert tab.ranges("curves")[0] == whole[0]


def test_marks_and_keys_move_a_logarithmic_slider(tab):
    tab.open("rank_growth").page.get_by_role("button", name="Set Temperature to 10", exact=True).click()
    tab.wait_for_link(temperature="10")
    slider = tab.page.get_by_role("slider", name="Temperature", exact=True)
    assert slider.evaluate("slider => slider.value / slider.max") == 0.5
    for key, text, linked in (("ArrowRight", "10.2", "10.2"), ("End", "1,000", "1000"), ("Home", "0.1", "0.1")):
        slider.press(key)
        tab.expect_value("temperature", text)
        tab.wait_for_link(temperature=linked)
        expect(slider).to_be_focused()
    expect(tab.page.locator(".st-key-formula annotation")).to_contain_text("{0.1}")


def test_a_finger_drags(new_tab):
    tab = new_tab(has_touch=True).open("state_evolution")
    session, before = tab.page.context.new_cdp_session(tab.page), tab.reading.inner_text()
    for kind, share in (("touchStart", 0.474), ("touchMove", 0.4), ("touchMove", 0.2), ("touchMove", 0.0)):
        x, y = tab.point_on("delta", share)
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    expect(tab.reading).not_to_have_text(before)
    assert tab.query == {}
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.wait_for_link(delta="0.05")


@pytest.mark.parametrize(
    ("address", "chart", "key", "low", "high"),
    [("rank_growth", "ranks", "cut", 9, 9), ("partition_function", "errors", "tolerance", 2e-10, 8e-10)],
)
def test_a_click_on_a_chart_sets_a_slider(tab, address, chart, key, low, high):
    tab.open(address).page.mouse.click(*tab.chart_point(chart, 0.25, 0.95))
    tab.page.wait_for_function("location.search")
    assert low <= float(tab.query[key]) <= high


def test_one_slider_can_reshape_another(tab):
    tab.open("rank_growth").slider("side").press("ArrowLeft")
    tab.expect_value("cut", "12")
    expect(tab.slider("cut")).to_have_attribute("max", "23")
    expect(tab.slider("side")).to_be_focused()


def test_long_work_shows_progress_and_gives_way(tab):
    tab.go("step_rules?levels=16&budget=3000")
    expect(tab.page.locator(".ttmrf-status")).to_contain_text("Racing")
    first = tab.page.locator("progress").evaluate("bar => bar.value")
    tab.page.wait_for_function("(first) => document.querySelector('progress').value > first", arg=first)
    expect(tab.page.locator('[data-chart="race"] .js-line').first).to_be_attached()
    tab.page.get_by_role("button", name="More").click()
    tab.slider("budget").press("Home")
    expect(tab.reading).to_contain_text("within 300 oracle calls")
    expect(tab.page.locator(".ttmrf-status")).to_be_hidden()
