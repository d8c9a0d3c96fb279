from playwright.sync_api import expect

from benchmarks.harness import dashboard
from tests.browser.tab import Tab
from ttmrf_core.ui.assets import ADDRESS


def test_a_deep_link_to_a_new_server_says_what_it_waits_for_and_then_draws(new_tab, tmp_path):
    with dashboard(environment={"NUMBA_CACHE_DIR": str(tmp_path)}) as server:
        tab = new_tab(server).go("rank_growth?view=two_tensors&side=3")
        expect(tab.page.locator(".ttmrf-status")).to_contain_text("Waiting for numba to compile")
        tab.expect_value("side", "3")
        expect(tab.reading).to_contain_text("the energy needs rank 5")
        expect(tab.page.locator(".st-key-formula annotation")).to_contain_text(r"\sigma_j")
        assert tab.query == {"view": "two_tensors", "side": "3"}
    assert list(tmp_path.glob("**/*.nbc"))


def test_reload_back_and_forward_restore_the_settings(tab):
    start = tab.load("partition_function").picture()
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


def test_two_tabs_of_one_browser_keep_their_own_settings_and_mode(tab):
    before = tab.open("state_evolution").picture()
    with tab.page.expect_popup() as opened:
        tab.page.evaluate("void open('?projector=1')")
    other = Tab(opened.value, tab.origin).settle()
    other.slider("delta").press("Home")
    other.wait_for_link(delta="0.05")
    assert tab.picture() == before != other.settle().picture()
    other.page.close()
    tab.slider("rho").press("End")
    tab.wait_for_link(rho="0.8", delta="0.5", projector=None)


def test_a_component_ignores_data_that_newer_has_overtaken_unless_the_server_is_new(tab):
    tab.page.goto(f"{tab.origin}/_stcore/health")
    labels = tab.page.evaluate(
        """async (address) => {
          const mount = (await import(`${address}/mount.js`)).default, labels = [];
          for (const [server, serial] of [["old", 2], ["old", 1], ["new", 0]]) {
            const label = `${server} ${serial}`;
            const parcel = { address, modules: ["answer-box"], server, serial, data: { cell: label, label } };
            await mount({ parentElement: document.body, data: new TextEncoder().encode(JSON.stringify(parcel)) });
            labels.push(document.querySelector("textarea").ariaLabel);
          }
          return labels;
        }""",
        f"{tab.origin}/{ADDRESS}",
    )
    assert labels == ["old 2", "old 2", "new 0"]
