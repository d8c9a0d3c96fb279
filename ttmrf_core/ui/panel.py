"""The live panel as a Streamlit element, and the slow lane: fragment reruns.

The address bar holds the state. A full run reads it and opens a new *visit*, whose settings the panel
adopts if they are news to it. From then on the panel leads: it reruns the fragment to write a finished
drag into the address, and, while it has no socket, to get its frames.
"""

import contextlib
import secrets
import threading
from collections.abc import Callable, Collection
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.palette import ON_DARK
from ttmrf_core.views.settings import Query

from . import projector
from .channel import PATIENCE, Channel, Reply
from .component import Component
from .wire import Request

_panel = Component("panel", "plotly", css="panel.css")


@dataclass(frozen=True)
class _Visit:
    view: str
    query: Query
    notes: list[str]
    formula: bool
    shown: list[str] | None
    conceal: bool
    on_commit: Callable[[Query], None]
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    channel: Channel = field(default_factory=Channel)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, request: Request) -> Reply:
        """A request with id 0 is never followed up, so its job must not be kept alive."""
        with self.lock:
            channel = self.channel if request.id else Channel()
            wait([channel.start(request)], PATIENCE)
            return channel.reply(request)


def live_panel(
    view: str,
    query: Query,
    notes: list[str],
    *,
    formula: bool = True,
    shown: Collection[str] | None = None,
    conceal: bool = False,
    on_commit: Callable[[Query], None] | None = None,
) -> None:
    """Show the view that `view` names in VIEWS, with valid settings and any notes on how they were read.

    The panel is as wide as its container and ends at the bottom of the window, whatever stands above or beside it.
    It stays mounted from run to run while its view and its place on the page stay the same.

    Args:
        formula: Whether the formula follows the panel.
        shown: The keys of the sliders to show, all in sight; a group's field name stands for its members. With None,
            all are shown, some under "More". A click on a chart moves only a slider that is shown.
        conceal: Hold back the reading, the formula and the traces tagged as the answer; they are not sent to the
            browser. A later run without it reveals them from the frame already computed.
        on_commit: Gets the whole query when the hand comes to rest, and the address is left alone. It runs inside the
            panel's fragment, and may get the same query again. Pass that query on the next full run to keep the move.
    """
    commit = on_commit or partial(write_link, view)
    _fragment(_Visit(view, query, notes, formula, None if shown is None else list(shown), conceal, commit))


def write_link(view: str, query: Query) -> None:
    """Put a view and its settings into the address bar, as one step of the browser's history."""
    projector.write_address({"view": VIEWS[view].name, **query})


@st.fragment
def _fragment(visit: _Visit) -> None:
    view, key = VIEWS[visit.view], f"panel-{visit.view.replace('/', '-')}"
    request, commit, wants_frame = _latest(visit, st.session_state.get(key, {}).get("message"))
    link = commit.settings.to_query() if commit else visit.query
    if commit:
        visit.on_commit(link)
    reply = visit.answer(request)
    data = {
        "visit": visit.token,
        "view": visit.view,
        "link": link,
        "notes": visit.notes,
        "shown": visit.shown,
        "conceal": visit.conceal,
        "arrangement": view.arrangement._asdict(),
        "onDark": ON_DARK,
        "reply": reply.text if wants_frame else None,
        "formulaSettled": reply.settled,
    }
    _panel(key, data, on_message_change=lambda: None)
    if visit.formula and not visit.conceal:
        with st.container(key="formula"):
            st.latex(reply.formula or r"\cdots")


def _latest(visit: _Visit, message: Any) -> tuple[Request, Request | None, bool]:
    """What to compute, what to put into the address, and whether the panel wants the frame."""
    match message:
        case {"visit": visit.token, "request": str(asked), "commit": str() | None as committed}:
            with contextlib.suppress(ValueError):  # No panel sends such a message; answer as if there were none.
                request = replace(Request.parse(asked), conceal=visit.conceal)
                return request, Request.parse(committed) if committed else None, request.id != 0
    view = VIEWS[visit.view]
    settings, notes = view.settings.from_query(visit.query)
    return Request(0, view, settings, notes, conceal=visit.conceal), None, True
