import pytest
from playwright.sync_api import expect

from tests.browser.tab import upload
from ttmrf_core.views.catalog import TOPICS
from ttmrf_core.views.own_model import EXAMPLE

OVERFLOWING = """() => [...document.querySelectorAll("figcaption, .st-key-formula .katex-display")]
  .filter((node) => node.scrollWidth > node.clientWidth + 2 || (node.matches("figcaption") && node.clientHeight > 30))
  .map((node) => node.textContent)"""


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.name)
def test_home_leads_to_every_view_which_fits_a_projector_and_shows_its_code(tab, topic):
    tab.open("").page.get_by_test_id("stPageLink").filter(has_text=topic.title).click()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(topic.title)
    for view in topic.views:
        tab.page.locator(".st-key-view").get_by_text(view.title, exact=True).click()
        expect(tab.page.get_by_text(view.question)).to_be_visible()
        names = set(" ".join(view.arrangement.cells).split())
        for name in names:
            expect(tab.page.locator(f'[data-chart="{name}"] .main-svg').first).to_be_visible()
        expect(tab.page.locator(".ttmrf-chart")).to_have_count(len(names))
        expect(tab.page.locator(".ttmrf-notes")).to_be_hidden()
        expect(tab.page.locator(".st-key-formula .katex")).to_be_visible()
        expect(tab.page.locator(".katex-error")).to_have_count(0)
        box = tab.reading.bounding_box()
        assert 650 < box["y"] + box["height"] <= 720, view.name
        assert tab.page.evaluate(OVERFLOWING) == []
    tab.page.get_by_text("The code that runs").click()
    expect(tab.page.locator(".st-key-code")).to_contain_text(f"def {view.code[0].__name__}(")


def test_back_returns_to_the_previous_view_with_its_settings(tab):
    tab.open("rank_growth?side=3").page.get_by_text("Order", exact=True).click()
    tab.wait_for_link(view="order")
    tab.expect_value("length", "8")
    tab.page.go_back()
    tab.expect_value("side", "3")


def test_a_click_flips_a_spin_again_and_again(tab):
    tab.open("rank_growth?view=entry&labelling=0")
    for across, down, labelling in ((1 / 6, 1 / 6, "256"), (5 / 6, 5 / 6, "257"), (1 / 6, 1 / 6, "1")):
        tab.page.mouse.click(*tab.chart_point("grid", across, down))
        tab.wait_for_link(labelling=labelling)
        tab.settle()


def test_an_upload_is_solved_follows_the_drag_and_stays_private(tab, new_tab):
    tab.open("partition_function?view=own").page.get_by_role("button", name="Upload").click()
    upload(tab.page, "<b>lawn<b>.uai", EXAMPLE.replace("\n", "\r\n"))
    expect(tab.reading).to_contain_text("“<b>lawn<b>.uai” has 4 variables")
    upload(tab.page, "wrong.evid", "1 9 0", which=1)
    expect(tab.page.locator(".ttmrf-notes")).to_contain_text("the evidence file, line 1")
    upload(tab.page, "right.evid", "1 3 2", which=1)
    expect(tab.reading).to_contain_text("−1.40649706843")
    tab.page.keyboard.press("Escape")
    tab.settle().grab("max_rank")
    tab.move("max_rank", 0)
    expect(tab.release().page.locator("figcaption").first).to_contain_text("rank 1")
    tab.page.reload()
    expect(tab.reading).to_contain_text("lawn")

    other = new_tab(stranger=True)
    expect(other.open("partition_function?view=own").reading).to_contain_text("The example")
    expect(other.open("partition_function?view=own&model=guess").page.locator(".ttmrf-notes")).to_contain_text(
        "upload the file again"
    )
