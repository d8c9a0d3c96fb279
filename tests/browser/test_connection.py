import pytest
from playwright.sync_api import expect

from tests.browser.deck import Deck
from tests.browser.test_dragging import drag
from tests.browser.test_player import PRACTICE


class Proxy:
    """Stands between the page and the live route, and can refuse, cut or swallow."""

    def __init__(self, tab, state, route="**/ttmrf/live"):
        self.state, self.sockets, self.deaf_from = state, [], None
        tab.altered().route_web_socket(route, self._connect)

    def _connect(self, socket):
        if self.state == "refusing":
            socket.close()
            return
        upstream = socket.connect_to_server()
        socket.on_message(lambda message: self.state == "open" and upstream.send(message))
        upstream.on_message(lambda message: self._pass_down(socket, message))
        self.sockets.append(socket)

    def _pass_down(self, socket, message):
        if self.deaf_from and self.deaf_from in message and self.state == "open":
            self.state = "swallowing"
        if self.state == "open":
            socket.send(message)


@pytest.mark.parametrize(("address", "key"), [("state_evolution", "delta"), ("step_rules?levels=12", "iteration")])
def test_without_a_socket_it_still_follows_the_drag(tab, new_tab, address, key):
    Proxy(tab, "refusing")
    during = drag(tab.open(address), key)
    assert len(during["charts"][0]) >= 4
    expect(tab.panel).to_have_attribute("data-lane", "fragment")
    tab.release()
    assert tab.page.evaluate("[watched.blank, watched.remounts]") == [0, 0]
    assert tab.picture() == new_tab().open(tab.page.url).picture()


@pytest.mark.parametrize("fault", ["refusing", "swallowing"])
def test_a_socket_lost_in_mid_drag_is_bridged_and_comes_back(tab, fault):
    proxy = Proxy(tab, "open")
    expect(tab.open("state_evolution").panel).to_have_attribute("data-lane", "socket")
    drag(tab, "delta", [0.3])
    proxy.state = fault
    if fault == "refusing":
        proxy.sockets[0].close()
    tab.move("delta", 0.1)
    proxy.state = "open"
    expect(tab.panel).to_have_attribute("data-lane", "socket")
    tab.move("delta", 0.9)
    assert len(proxy.sockets) > 1
    assert tab.page.evaluate("[watched.blank, watched.remounts]") == [0, 0]


def test_an_open_page_and_a_students_work_survive_a_server_restart(tab, new_tab, school):
    deck = Deck(new_tab(), PRACTICE).open(3)
    deck.answer_rightly(PRACTICE.steps[2].exercise)
    tab.open("state_evolution").slider("rho").press("End")
    tab.wait_for_link(rho="0.8")
    with school.stopped():
        expect(tab.panel).to_have_attribute("data-lane", "fragment")
        before = tab.reading.inner_text()
        tab.slider("delta").press("End")
        expect(tab.page.locator(".ttmrf-status")).to_contain_text("Waiting for the server")
        deck.explanation.evaluate("box => { box.value = 'Горячо'; box.dispatchEvent(new Event('input')); }")
    expect(tab.panel).to_have_attribute("data-lane", "socket")
    tab.wait_for_link(rho="0.8", delta="1")
    expect(tab.reading).not_to_have_text(before)
    deck.open(3).tab.expect_value("temperature", "100")
    expect(deck.right).to_contain_text("worst case")
    expect(deck.explanation).to_have_value("Горячо")


def test_leaving_a_page_closes_its_socket(tab):
    with tab.page.expect_websocket(lambda socket: "live" in socket.url) as opened:
        tab.open("rank_growth")
    with opened.value.expect_event("close"):
        tab.page.get_by_role("link", name="Step rules").click()
    expect(tab.slider("iteration")).to_be_visible()
    expect(tab.panel).to_have_count(1)


def test_it_works_under_a_base_path(tab, school):
    for address in (school.url, f"{school.url}/state_evolution"):
        expect(tab.load(address).panel).to_have_attribute("data-lane", "socket")


def test_a_page_wakes_from_a_sleep_that_outlasted_its_session(tab, new_tab):
    live, stream = Proxy(tab, "open"), Proxy(tab, "open", "**/_stcore/stream")
    tab.open("state_evolution?projector=1")
    # The sleep begins between the new address and the message that tells the panel of it.
    stream.deaf_from = b"ttmrf_panel"
    tab.slider("rho").press("End")
    tab.wait_for_link(rho="0.8")
    # As after a sleep: one socket still looks open, and the other is known to be gone.
    live.state, stream.state = "swallowing", "refusing"
    stream.sockets[-1].close()
    tab.slider("delta").press("End")
    expect(tab.panel).to_have_attribute("data-lane", "fragment")
    live.state, stream.state, stream.deaf_from = "open", "open", None
    tab.wait_for_link(rho="0.8", delta="1", projector="1")
    assert tab.settle().picture() == new_tab().open(tab.page.url).picture()
