import csv
import json
import urllib.error
import urllib.request
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.ui.test_live_route import DIRECT
from ttmrf_core.ui.export_route import about
from ttmrf_core.ui.wire import Request
from ttmrf_core.views.catalog import VIEWS


def message(view="home/welcome", conceal=False, **query):
    return json.dumps({"id": 0, "view": view, "query": query, "sliders": "", "conceal": conceal})


def post(server, kind, body, origin=None):
    request = urllib.request.Request(
        f"{server.url}/ttmrf/export/{kind}", body.encode(), {"Origin": origin or server.url}
    )
    with DIRECT.open(request) as response:
        return response.read().decode("utf-8-sig")


@pytest.mark.parametrize("key", VIEWS)
def test_the_link_of_every_view_restores_its_settings(key):
    view = VIEWS[key]
    query = dict(parse_qsl(urlsplit(about(Request.parse(message(key)))["address"]).query, keep_blank_values=True))
    assert query.pop("view") == view.name
    assert view.settings.from_query(query) == (view.settings(), [])


def test_typed_text_and_typed_numbers_are_shared_whole(install_toy):
    install_toy()
    shared = about(Request.parse(message("toy/toy", formula="a+b & #γ=%20", rate="0.123456789")))
    assert dict(parse_qsl(urlsplit(shared["address"]).query))["formula"] == "a+b & #γ=%20"
    assert "Rate r = 0.123456789 · " in shared["settings"]
    assert "Formula: a+b & #γ=%20 · " in shared["settings"]


def test_an_export_computes_what_no_panel_has_and_conceals_what_the_panel_does(server):
    def series(conceal):
        table = post(server, "csv", message("rank_growth/two_tensors", conceal, side="3", temperature="1.234"))
        return {(row["series"], row["kind"]) for row in csv.DictReader(table.splitlines())}

    whole, concealed = series(False), series(True)
    assert ("probability", "line") in whole - concealed
    assert "result" in {kind for _, kind in whole} - {kind for _, kind in concealed}


@pytest.mark.parametrize(
    ("kind", "body", "origin", "cause"),
    [
        ("csv", message(), "http://elsewhere.test", "own pages"),
        ("csv", "{", None, "JSON"),
        ("csv", " " * 40_000, None, "at most"),
        ("pdf", message(), None, "about, frame or csv"),
    ],
    ids=["origin", "cut", "long", "kind"],
)
def test_a_refusal_names_its_cause(server, kind, body, origin, cause):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        post(server, kind, body, origin)
    assert cause in refusal.value.read().decode()
