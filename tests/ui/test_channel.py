import json
import threading
import time

import numba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttmrf_core.ui.ahead import prepare
from ttmrf_core.ui.channel import Channel, finished
from ttmrf_core.ui.warmup import WARM_UP, WarmUp
from ttmrf_core.ui.wire import Request, encode_frame
from ttmrf_core.views import charts
from ttmrf_core.views.palette import EXACT
from ttmrf_core.views.view import Frame, Progress


def request(sliders="", conceal=False, **query):
    query = {key: str(value) for key, value in query.items()}
    message = {"id": 7, "view": "toy/toy", "query": query, "sliders": sliders, "conceal": conceal}
    return Request.parse(json.dumps(message))


def ask(channel, wait=True, **query):
    asked = request(**query)
    WARM_UP.hurry(asked.view).result()
    work = channel.start(asked)
    if wait:
        work.result()
    return json.loads(channel.reply(asked).text)


def test_long_work_streams_and_does_only_what_is_asked_for(install_toy):
    done = []
    install_toy(lambda settings, index: done.append((settings.slices, index)))
    channel = Channel()
    replies = [ask(channel, slices=1000) for _ in range(2)] + [ask(channel, slices=2) for _ in range(2)]
    assert [reply["settled"] for reply in replies] == [False, False, False, True]
    assert replies[1]["frame"]["progress"] == {"share": 0.002, "task": "Counting", "pause": 0}
    assert done == [(1, 1), (1000, 1), (1000, 2), (2, 1), (2, 2)]  # The first is the warm-up.

    assert ask(Channel(), slices=2)["frame"] == replies[-1]["frame"]
    assert len(done) == 5


def test_a_concealed_frame_is_revealed_without_more_work(install_toy):
    done = []
    install_toy(lambda settings, _: done.append(settings.rate))
    hidden, shown = (ask(Channel(), conceal=conceal, rate=2)["frame"] for conceal in (True, False))
    assert (hidden["reading"], len(hidden["charts"][0]["data"])) == ("", 1)
    assert (shown["reading"], len(shown["charts"][0]["data"])) == ("2.0 at 1", 2)
    assert done == [1, 2]


def test_a_prepared_view_is_settled_at_the_first_request(install_toy):
    view = install_toy()
    settings = view.settings(slices=50)
    prepare("toy/toy", settings)
    while not finished((view, settings)):
        time.sleep(0.01)
    assert ask(Channel(), slices=50)["frame"]["reading"] == "1.0 at 50"


def test_a_call_that_cannot_be_sliced_blocks_nobody(install_toy):
    release, started = threading.Event(), []

    def work(settings, _):
        started.append(settings.rate)
        assert settings.rate != 2 or release.wait(60)

    install_toy(work)
    channel = Channel()
    for rate in (2, 3, 4):
        reply = ask(channel, wait=False, rate=rate)
        assert (reply["frame"], reply["settled"], reply["waiting"]) == (None, False, "Computing…")
    assert ask(Channel(), rate=5)["settled"]
    release.set()
    late, current = ask(channel, rate=4), ask(channel, rate=4)
    assert (late["frame"]["reading"], late["settled"]) == ("2.0 at 1", False)
    assert (current["frame"]["reading"], current["settled"]) == ("4.0 at 1", True)
    assert sorted(started) == [1, 2, 4, 5]


def test_a_wait_for_the_compiler_is_named(install_toy):
    compiling, release = threading.Event(), threading.Event()

    def stall():
        pass

    @numba.extending.overload(stall)
    def _():
        compiling.set()
        release.wait(60)
        return lambda: None

    @numba.njit
    def rare_kernel():
        stall()

    install_toy(lambda settings, _: settings.rate == 2 and rare_kernel())
    channel = Channel()
    ask(channel, wait=False, rate=2)
    assert compiling.wait(60)
    waiting = ask(channel, wait=False, rate=2)["waiting"]
    release.set()
    assert "compile “rare_kernel”" in waiting
    assert ask(channel, rate=2)["settled"]


def test_a_failure_is_a_note_and_the_channel_lives_on(install_toy, caplog):
    install_toy()
    channel = Channel()
    refused, broken = (ask(channel, kind=kind) for kind in ("refused", "broken"))
    assert (refused["settled"], refused["notes"]) == (True, ["This cannot be shown: too wide"])
    assert "a secret" in caplog.text
    assert "a secret" not in json.dumps(broken)
    assert ask(channel)["frame"]["reading"] == "1.0 at 1"


def test_sliders_are_described_only_when_they_change(install_toy):
    install_toy()
    channel = Channel()
    digest = ask(channel)["digest"]
    moved = ask(channel, sliders=digest, rate=0.12345)
    assert (moved["sliders"], moved["thumbs"]["rate"]["text"]) == (None, "0.12345")
    assert [slider["key"] for slider in ask(channel, sliders=digest, formula="b")["sliders"]][-1] == "constants.b"


json_values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@given(st.sampled_from(["id", "view", "query", "sliders"]), json_values)
def test_any_message_is_valid_or_a_value_error(key, value):
    message = {"id": 1, "view": "step_rules/profile", "query": {}, "sliders": "", key: value}
    try:
        parsed = Request.parse(json.dumps(message))
    except ValueError:
        return
    assert parsed.settings == parsed.view.settings()


@pytest.mark.parametrize(("text", "cause"), [("[" * 5000, "JSON"), (" " * 9000, "at most 8192"), ("[]", "needs")])
def test_malformed_messages_name_their_fault(text, cause):
    with pytest.raises(ValueError, match=cause):
        Request.parse(text)


def test_the_view_that_somebody_waits_for_is_warmed_next(install_toy):
    order, began, release, warm_up = [], threading.Event(), threading.Event(), WarmUp()
    views = [install_toy(lambda *_, i=i: (began.set(), release.wait(60), order.append(i))) for i in range(4)]
    warm_up.add(views)
    assert began.wait(60)
    wanted = warm_up.hurry(views[3])
    release.set()
    wanted.result()
    warm_up.hurry(views[1]).result()
    assert order[:2] == [0, 3]


def test_a_chart_that_is_still_blank_is_left_out_so_that_a_drag_does_not_flicker():
    axis = charts.Axis("", 0, 1)
    drawn = [
        charts.Chart(name, "", axis, axis, [charts.line(points, points, EXACT), charts.labels(0, 0, ["label"])])
        for name, points in (("blank", []), ("begun", [0.5]))
    ]
    for progress, expected in ((Progress(0.5, ""), ["begun"]), (None, ["blank", "begun"])):
        sent = json.loads(encode_frame(Frame(drawn, "", "", progress)))
        assert [chart["name"] for chart in sent["charts"]] == expected
