import pytest
from playwright.sync_api import expect

from benchmarks.harness import dashboard
from tests.browser.tab import Tab
from ttmrf_core.views.catalog import TOPICS


def test_a_deep_link_to_a_new_server_says_what_it_waits_for_and_then_draws(new_tab, tmp_path):
    with dashboard(environment={"NUMBA_CACHE_DIR": str(tmp_path)}) as server:
        tab = new_tab(server)
        tab.page.goto(f"{server.url}/step_rules?view=profile&iteration=7")
        expect(tab.page.locator(".ttmrf-status")).to_contain_text("Waiting for numba to compile")
        tab.expect_value("iteration", "7")
        expect(tab.reading).to_contain_text("At iteration 7")
        expect(tab.page.locator(".st-key-formula annotation")).to_contain_text(r"\lambda")
        assert tab.query == {"view": "profile", "iteration": "7"}
    assert list(tmp_path.glob("**/*.nbc"))


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.name)
def test_home_leads_to_a_page_that_fits_a_projector(tab, topic):
    tab.open("").page.get_by_test_id("stPageLink").filter(has_text=topic.title).click()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(topic.title)
    expect(tab.page.locator(".st-key-formula .katex")).to_be_visible()
    box = tab.settle().reading.bounding_box()
    assert box["y"] + box["height"] <= 720
    assert tab.page.evaluate("[...document.querySelectorAll('figcaption')].every(c => c.clientHeight < 30)")
    expect(tab.page.locator(".katex-error")).to_have_count(0)
    tab.page.get_by_text("The code that runs").click()
    expect(tab.page.get_by_test_id("stCode")).to_contain_text(f"def {topic.views[0].code[0].__name__}(")


def test_reload_back_and_forward_restore_the_settings(tab):
    start = tab.open("partition_function").picture()
    tab.grab("temperature")
    for share in (0.5, 0.7, 1):
        tab.move("temperature", share)
    hot = tab.release().picture()
    assert tab.query.items() >= {"view": "interval", "temperature": "1000"}.items()
    tab.page.get_by_text("Random couplings", exact=True).click()
    tab.wait_for_link(couplings="random", temperature="1000")
    expect(tab.reading).not_to_have_text(hot[-1])
    random = tab.settle().picture()

    def expect_picture(picture):
        expect(tab.reading).to_have_text(picture[-1])
        assert tab.settle().picture() == picture

    for step, picture in (
        ("go_back", hot),
        ("go_back", start),
        ("go_forward", hot),
        ("go_forward", random),
        ("reload", random),
    ):
        getattr(tab.page, step)()
        expect_picture(picture)
    tab.slider("side").press("Home")
    tab.wait_for_link(side="2", couplings="random", temperature="1000")


def test_bad_values_fall_back_with_a_note_that_stays_text(tab):
    tab.open("rank_growth?side=99&temperature=<img src=x onerror=alert(1)>&tolerance=0.0123456")
    notes = tab.page.locator(".ttmrf-notes")
    expect(notes).to_contain_text("Side must be from 2 to 6, not 99; showing 6.")
    expect(notes).to_contain_text("<img src=x onerror=alert(1)>")
    expect(notes.locator("img")).to_have_count(0)
    tab.expect_value("tolerance", "0.0123456")
    tab.slider("side").press("Home")
    expect(notes).to_be_hidden()
    tab.wait_for_link(side="2", temperature="2", tolerance="0.0123456")


def test_two_tabs_of_one_browser_keep_their_own_settings_and_mode(tab, server):
    before = tab.open("state_evolution").picture()
    with tab.page.expect_popup() as opened:
        tab.page.evaluate("void open('?projector=1')")
    other = Tab(opened.value, server.url).settle()
    other.slider("delta").press("Home")
    other.wait_for_link(delta="0.05")
    assert tab.picture() == before != other.settle().picture()
    other.page.close()
    tab.slider("rho").press("End")
    tab.wait_for_link(rho="0.8", delta="0.5", projector=None)
