import json

from playwright.sync_api import expect

from tests.browser.deck import OVERFLOW, Deck
from tests.browser.school import FROZEN
from tests.browser.tab import upload
from ttmrf_core.teaching import load_lecture
from ttmrf_core.ui.assets import ADDRESS

TOUR, PRACTICE = (load_lecture(FROZEN / f"{name}.toml") for name in ("tour", "practice"))


def test_a_lecturer_wanders_and_returns_and_the_clicker_leaves_the_slider_alone(tab):
    deck = Deck(tab, TOUR).open(3)
    back, weight = tab.page.get_by_role("button", name="Return to the step"), tab.page.get_by_role("slider").first
    start, posed = weight.input_value(), tab.picture()
    expect(back).to_be_hidden()
    weight.press("Home")
    expect(back).to_be_visible()
    deck.press("PageDown", 3, True)
    expect(weight).to_be_focused()
    assert (weight.input_value(), tab.query) == ("0", {"lecture": "tour", "step": "3", "reveal": "1"})
    deck.press("PageUp", 3)
    assert weight.input_value() == "0"
    back.click()
    expect(weight).to_have_value(start)
    expect(back).to_be_hidden()
    assert tab.settle().picture() == posed

    weight.press("Home")
    expect(back).to_be_visible()
    deck.part("back").get_by_role("button").click()
    deck.at(2, True).tab.expect_value("temperature", "0.1")
    deck.click("Next")
    assert deck.at(3).tab.page.get_by_role("slider").first.input_value() == start


def test_quick_presses_all_count_and_nothing_hidden_is_sent_early(tab):
    received = []
    tab.on("websocket", lambda socket: socket.on("framereceived", lambda data: received.append(str(data))))
    deck = Deck(tab, TOUR).open().press("PageDown", 2)
    assert "Does the rank keep rising" in "".join(received)
    assert [text for text in ("No: it is", "Take a vote") if text in "".join(received)] == []
    deck.click("Notes")
    expect(tab.page.get_by_text("Take a vote first. The table takes 520 kB.")).to_be_visible()
    expect(tab.page.get_by_text("5.5 min, from minute 2 of 7.5")).to_be_visible()
    for key in ["Escape", "PageUp", "PageUp", "PageDown", "PageDown", "PageDown", "PageDown", "PageDown", "PageUp"]:
        tab.page.keyboard.press(key)
    deck.at(3).open(2, "&reveal=1")
    expect(deck.reveal).to_contain_text("No: it is 16")


def test_a_late_call_for_a_step_that_is_gone_does_not_move_the_player(tab):
    Deck(tab, TOUR).open(2)
    stop = tab.page.evaluate(
        """async (address) => {
          const { render } = await import(new URL(`${address}/player.js`, location.href));
          render({ parentElement: document.createElement("div") }, { stop: [1, false], stops: [[1, false]] });
          return document.querySelector(".st-key-lecture").dataset.stop;
        }""",
        ADDRESS,
    )
    assert stop == "2-0"


def test_the_list_the_plan_and_links_that_lead_nowhere(tab, school):
    (school.folder / "bad_*one*.toml").write_text("format = 1\ntitle = 'a'\n[[step]]\ntitel = 'b'")
    tab.page.goto(f"{school.url}/lectures?lecture=tuor")
    expect(tab.page.get_by_text("did you mean “tour”?")).to_be_visible()
    expect(tab.page.get_by_text("bad_*one*.toml, step 1, field “titel”")).to_be_visible()
    card = tab.page.locator("[class*=st-key-card-]").filter(has_text="A tour")
    assert card.get_by_role("heading").inner_text().replace("\u2060", "") == TOUR.title
    card.get_by_role("button", name="Plan and notes").click()
    tab.page.get_by_role("button", name="2. Cold is not hardest").click()
    Deck(tab, TOUR).at(2).click("2 / 3")
    tab.page.get_by_role("button", name="1. Тензорный").click()
    Deck(tab, TOUR).at(1).page.goto(f"{school.url}/lectures?lecture=tour&step=99")
    expect(tab.page.get_by_text("showing step 3")).to_be_visible()
    Deck(tab, TOUR).at(3).press("PageUp", 2, True)


def test_long_text_shrinks_and_gives_way_to_the_reveal_and_a_false_claim_is_flagged(tab, school):
    (path := school.folder / "long.toml").write_text(
        f"format = 1\ntitle = 'a'\n[[step]]\ntitle = 'b'\ntext = '{'Setting up. ' * 70}'\nreveal = '{'Told. ' * 100}'\n"
        "view = 'rank_growth/two_tensors'\nlayout = 'beside'\nchecks = [{ fact = 'energy_rank', below = 1 }]"
    )
    deck = Deck(tab, load_lecture(path)).open(1, "&projector=1")
    tab.page.wait_for_function(f"({OVERFLOW})() <= 1")
    deck.press("ArrowRight", 1, True).page.wait_for_function(f"({OVERFLOW})() <= 1")
    expect(deck.part("setup")).to_be_hidden()
    expect(deck.part("faults")).to_contain_text("long.toml, step 1, field “checks[1]”")
    expect(deck.press("ArrowLeft", 1).part("setup")).to_be_visible()


def test_an_upload_stays_text_loads_nothing_and_is_nobody_else_s(tab, new_tab, school):
    picture = f"{school.url}/probe.png"
    text = rf"""<img src="{picture}"> <script>document.title = 'ran'</script> [link](javascript:void(0))
![a
b [c]]({picture}) $\includegraphics{{{picture}}}$ :color[d]{{background="url({picture})"}}

```mermaid
graph LR; A@{{ img: "{picture}" }}
```
The rank is @[energy_rnk]."""
    content = f"format = 1\ntitle = '![t]({picture})'\n[[step]]\ntitle = '<i>$x$</i>'\ntext = '''{text}'''\n"
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.page.goto(f"{school.url}/lectures")
    upload(tab.uploader("Upload a lecture"), "mine.toml", content.encode("utf-16"))
    expect(tab.page.get_by_text("set the encoding to UTF-8")).to_be_visible()
    upload(tab.uploader("Upload a lecture"), "mine.toml", f"{content}view = 'rank_growth/two_tensors'".encode())
    expect(tab.page.get_by_role("button", name="Remove this upload")).to_be_visible()
    deck = Deck(tab, None)
    deck.wait_until_stored("energy_rnk")
    tab.open("lectures?lecture=mine")
    expect(deck.part("faults")).to_contain_text("mine.toml, step 1, field “text”: there is no fact “energy_rnk”")
    expect(deck.part("bar").get_by_role("heading")).to_have_text("<i>$x$</i>")
    expect(deck.part("setup")).to_contain_text("<script>")
    expect(deck.part("setup")).to_contain_text("graph LR")
    assert deck.part("setup").locator("img, script, [href^=javascript]").count() == 0
    assert [url for url in asked if "probe" in url] == []

    other = new_tab(stranger=True).page
    other.goto(tab.page.url)
    expect(other.get_by_text("there is no lecture “mine”")).to_be_visible()


def test_work_outlives_a_reload_and_moves_by_file(tab, new_tab):
    deck = Deck(tab, PRACTICE).open()
    for number, step in enumerate(PRACTICE.steps, 1):
        deck.at(number).answer_wrongly(step.exercise)
        deck.answer_rightly(step.exercise)
        tab.page.keyboard.press("PageDown")
    deck.explanation.press_sequentially("Горячо!")  # and never left
    deck.open(3).click("My work")
    with tab.page.expect_download() as download:
        deck.click("Download my work")
    content = download.value.path().read_bytes()
    rows = json.loads(content)["exercises"]
    assert [row["result"] for row in rows] == ["right"] * 3
    assert rows[2]["explanation"] == "Горячо!"

    other = Deck(new_tab(stranger=True), PRACTICE).open(2)
    assert (other.answer.input_value(), other.right.count()) == ("", 0)
    other.type_number("6")
    expect(other.wrong).to_be_visible()
    other.click("My work")
    upload(other.tab.uploader("Open saved work"), "work.json", content)
    expect(other.page.get_by_text("On 1 this browser had other work")).to_be_visible()
    expect(other.answer).to_have_value("1,60000e+01")
    other.open(2).click("Switch to my other version")
    expect(other.answer).to_have_value("6")
    other.tab.open(rows[2]["address"]).expect_value("temperature", "100")


def test_neither_another_try_nor_the_return_to_the_step_loses_a_solution(tab):
    deck = Deck(tab, PRACTICE).open(3)
    deck.answer_rightly(PRACTICE.steps[2].exercise)
    deck.click("Return to the step")
    tab.expect_value("temperature", "3")
    deck.answer_wrongly(PRACTICE.steps[2].exercise)
    deck.click("Switch to my other version")
    tab.expect_value("temperature", "100")
    expect(deck.right).to_contain_text("Temperature = 100")


def test_the_solution_is_shown_only_on_request_and_a_browser_without_storage_says_so(tab):
    tab.altered().add_init_script(
        "const set = Storage.prototype.setItem; Storage.prototype.setItem = function (key, value) {"
        "  if (key.startsWith('ttmrf')) throw new Error('full'); set.call(this, key, value); }"
    )
    deck = Deck(tab, PRACTICE).open().press("PageDown", 2)
    deck.type_number("16")
    expect(deck.reveal).to_be_visible()
    expect(tab.page.get_by_text("Download your work before you leave")).to_be_visible()
    deck.click("Start again")
    expect(deck.answer).to_have_value("")
    deck.click("Show the solution")
    expect(deck.right).to_have_text("Answer: 16 states")
