import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import FORWARD
from tests.browser.test_dragging import COUNT_REACTS
from ttmrf_core.views.catalog import TOPICS

SPARE = """() => {
  const main = document.querySelector("[data-testid=stMain]");
  return [main.scrollWidth - main.clientWidth, main.scrollHeight - main.clientHeight];
}"""
# The last view's panel may stay beside the new one until Streamlit's run has ended.
ONLY_PANEL = "(view) => [...document.querySelectorAll('.ttmrf-panel')].map((it) => it.dataset.view).join() === view"
CUT_LEGENDS = """() => [...document.querySelectorAll(".ttmrf-canvas .legendtext")].filter((text) => {
  const [inner, outer] = [text, text.closest(".ttmrf-canvas")].map((node) => node.getBoundingClientRect());
  return inner.top < outer.top - 2 || inner.right > outer.right + 2 || inner.left < outer.left - 2;
}).map((text) => text.textContent)"""


def style(tab, selector, name):
    return tab.page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def sizes(tab):
    parts = ((".xtick text", "fontSize"), (".js-line", "strokeWidth"), (".ttmrf-reading", "fontSize"))
    return np.array([float(style(tab, *part).removesuffix("px")) for part in parts])


def test_projector_mode_is_larger_and_lasts_until_it_is_left(tab):
    before = sizes(tab.open("partition_function?temperature=3"))
    tab.page.get_by_role("button", name="Projector").press("Enter")
    tab.wait_for_link(projector="1", temperature="3")
    for part in (tab.page.get_by_role("link", name="Step rules"), tab.page.get_by_text("What you are looking at")):
        expect(part).to_be_hidden()
    assert (sizes(tab.settle()) / before > [1.2, 1.7, 1.2]).all()
    expect(tab.page.locator(".ttmrf-notes")).to_be_hidden()
    expect(tab.page.get_by_role("button", name="Leave projector mode")).to_be_focused()
    tab.slider("side").press("Home")
    tab.wait_for_link(projector="1", side="2")
    tab.page.get_by_text("Random couplings", exact=True).click()
    tab.wait_for_link(projector="1", side="2", couplings="random")
    tab.page.get_by_role("button", name="Leave projector mode").press("Enter")
    tab.wait_for_link(projector=None, side="2", couplings="random")
    expect(tab.page.get_by_role("link", name="Step rules")).to_be_visible()
    assert sizes(tab.settle()).tolist() == before.tolist()


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.name)
def test_no_view_scrolls_on_a_projector_or_sideways_on_a_phone(tab, topic):
    tab.open(f"{topic.name}?projector=1")
    screens = [(1024, 768), (390, 800), (1280, 720)]
    for view in topic.views:
        tab.page.evaluate(FORWARD, f"?view={view.name}&projector=1")
        tab.page.wait_for_function(ONLY_PANEL, arg=f"{topic.name}/{view.name}")
        tab.page.wait_for_selector(".js-plotly-plot .main-svg")
        screens.reverse()  # to begin on the one that is set
        for width, height in screens:
            tab.page.set_viewport_size({"width": width, "height": height})
            tab.fitted()
            across, down = tab.page.evaluate(SPARE)
            assert (across, down * (width > 390), tab.page.evaluate(CUT_LEGENDS)) == (0, 0, []), (view.name, width)


def test_a_chart_is_drawn_once_for_a_new_size(tab):
    tab.open("state_evolution?view=matrix&projector=1").page.evaluate(COUNT_REACTS)
    tab.page.set_viewport_size({"width": 1024, "height": 768})
    assert tab.fitted().frames(8).page.evaluate("reacts") == 2


def test_the_charts_follow_the_theme_and_a_photograph_stays_as_it_is(tab):
    def photograph():
        return np.asarray(Image.open(io.BytesIO(tab.page.locator('[data-chart="photograph"] image').screenshot())))

    light = tab.open("step_rules?view=profile").picture()
    before, tick = photograph(), tab.page.locator(".xtick text").first
    tab.page.emulate_media(color_scheme="dark")
    expect(tick).to_have_css("fill", "rgb(210, 217, 230)")
    assert np.abs(photograph().astype(int) - before)[2:-2, 2:-2].max() == 0
    tab.page.emulate_media(color_scheme="light")
    expect(tick).to_have_css("fill", "rgb(28, 33, 40)")
    assert tab.settle().picture() == light


def test_keys_zoom_a_chart_and_move_about_in_it(tab):
    (low, high), _ = whole = tab.open("state_evolution").ranges("curves")
    chart = tab.page.locator('[data-chart="curves"] [role=img]')
    chart.press("+")
    chart.press("ArrowRight")
    assert tab.ranges("curves")[0] == pytest.approx([low + 0.18 * (high - low), low + 0.98 * (high - low)])
    chart.press("0")
    assert tab.ranges("curves") == whole
