import asyncio
import json
import urllib.error
import urllib.request
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from benchmarks.hall import OPENING, lesson
from ttmrf_core.ui.assets import ADDRESS
from ttmrf_core.ui.live_route import MAX_RATE, count_request

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def live(server, origin):
    return connect(f"ws://127.0.0.1:{server.port}/ttmrf/live", origin=origin, proxy=None)


@pytest.mark.parametrize("origin", [None, "null", "http://elsewhere.test", "http://127.0.0.1:1", "http://["])
def test_other_origins_are_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"), live(server, origin):
        pass


def test_settings_beyond_their_range_cannot_buy_more_work(server):
    query = {"side": "4000", "tolerance": "0", "temperature": "3"}
    message = json.dumps({"id": 5, "view": "partition_function/interval", "query": query, "sliders": ""})
    with live(server, server.url) as socket:
        reply = {"settled": False}
        while not reply["settled"]:
            socket.send(message)
            reply = json.loads(socket.recv(60))
    assert [reply["query"][key] for key in query] == ["10", "0.0001", "3"]
    assert len(reply["notes"]) == 2
    assert reply["id"] == 5


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("{", "JSON"),
        (b"\x00", "JSON"),
        ("x" * 100_000, "at most"),
        ('{"id": 1, "view": "os.system", "query": {}, "sliders": ""}', "no view"),
        ('{"id": 1, "view": "step_rules/profile", "query": {"step": 1}, "sliders": ""}', "must be text"),
    ],
    ids=["cut", "binary", "long", "view", "value"],
)
def test_a_malformed_message_gets_its_cause_and_ends_the_connection(server, message, cause):
    with live(server, server.url) as socket:
        socket.send(message)
        assert cause in json.loads(socket.recv(60))["error"]
        with pytest.raises(ConnectionClosedError):
            socket.recv(60)


def test_only_the_panels_scripts_are_served(server):
    with DIRECT.open(f"{server.url}/{ADDRESS}/panel.js") as response:
        assert response.headers.get_content_type() == "text/javascript"
    with pytest.raises(urllib.error.HTTPError, match="404"):
        DIRECT.open(f"{server.url}/{ADDRESS}/server.py")


def test_a_flood_of_requests_is_refused_and_a_steady_hand_is_not():
    arrivals = deque(maxlen=MAX_RATE)
    for refresh in range(1000):
        count_request(arrivals, refresh / 240)
    with pytest.raises(ValueError, match="at most 300 requests a second"):  # noqa: PT012
        for _ in range(MAX_RATE):
            count_request(arrivals, 1000 / 240)


def test_a_small_class_gets_its_frames_and_its_links(server):
    with ThreadPoolExecutor(1) as thread:  # Playwright may be running an event loop in this one.
        result = thread.submit(asyncio.run, lesson(server, len(OPENING), 1, largest=False)).result()
    assert (sorted(result.latencies), result.errors) == (sorted(OPENING), [])
