"""Links to every view, and the live route's messages."""

import json
from random import Random
from urllib.parse import parse_qsl, urlencode

from ttmrf_core.ui.wire import MAX_MESSAGE, Request, encode_reply
from ttmrf_core.views.catalog import VIEWS

from .target import ODD_WORDS, Target, text_of
from .views import assert_sound, random_query

_WORDS = ("&", "&pins=", "&taken=", "&rule=", "&constants.a=", "now", "constant", ":step=", ":scale=1", "0" * 3000)


def _query(random: Random) -> tuple[str, dict[str, str]]:
    name = random.choice(list(VIEWS))
    return name, VIEWS[name].settings.from_query(random_query(VIEWS[name], random))[0].to_query()


def _link(random: Random) -> str:
    name, query = _query(random)
    return f"{name}?{urlencode(query, safe=':;,=()*/^')}"


def _check_link(data: bytes) -> bool:
    """Any link opens, on settings that make a clean link and a request that the server takes."""
    name, _, text = text_of(data).partition("?")
    if name not in VIEWS:
        return False
    settings, notes = VIEWS[name].settings.from_query(dict(parse_qsl(text, keep_blank_values=True)))
    assert all(len(note) < 600 for note in notes), notes
    query = settings.to_query()
    assert settings.from_query(dict(parse_qsl(urlencode(query), keep_blank_values=True))) == (settings, [])
    assert len(json.dumps(query, ensure_ascii=False)) < MAX_MESSAGE / 2
    assert_sound(next(VIEWS[name].frames(settings)))
    return not notes


def _message(random: Random) -> str:
    name, query = _query(random)
    message: dict[str, object] = {"id": random.randrange(1000), "view": name, "query": query, "sliders": ""}
    if random.random() < 0.3:
        odd: list[object] = [None, True, 1.5, 10**30, [], {}, [[]], {"seed": 1}, {"rule": "\ud800"}, *ODD_WORDS[:9]]
        message[random.choice([*message, "conceal"])] = random.choice(odd)
    return json.dumps(message)


def _check_message(data: bytes) -> bool:
    """A message is refused in our own words, or gets a reply that a browser can parse."""
    try:
        request = Request.parse(text_of(data))
    except ValueError as error:
        if not str(error).startswith(("a request ", "there is no view", "the values in a request")):
            raise
        return False
    reply = json.loads(encode_reply(request, None, settled=False).encode())
    json.dumps(reply, allow_nan=False)
    assert (reply["id"], reply["query"]) == (request.id, request.settings.to_query())
    return True


LINK = Target(_link, _check_link, _WORDS)
MESSAGE = Target(_message, _check_message, (*_WORDS[5:], "null", "true", "NaN", r"\ud800", r"\u0000", "[" * 2000))
