"""A topic's page: its views in a row, the live panel, and what stands below."""

import inspect
import textwrap
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import streamlit as st

from ttmrf_core.views.catalog import PAGES
from ttmrf_core.views.controls import quoted
from ttmrf_core.views.settings import Query, Settings
from ttmrf_core.views.view import Page, View

from . import projector
from .callbacks import with_value
from .panel import live_panel, write_link
from .stock_controls import selector, stock_controls
from .toolbar import toolbar


class Link(NamedTuple):
    key: str  # of the view, in VIEWS
    view: View[Any]
    settings: Settings
    notes: list[str]


def read_link(page: Page) -> Link:
    """The view and the settings that the address bar names."""
    query, views = projector.without_mode(st.query_params), {view.name: view for view in page.views}
    name = query.pop("view", page.views[0].name)
    view = views.get(name, page.views[0])
    settings, notes = view.settings.from_query(query)
    if name not in views:
        notes.insert(0, f"This page has no view {quoted(name)}; showing “{view.title}”.")
    return Link(f"{page.name}/{view.name}", view, settings, notes)


def show_page(name: str) -> None:
    page = PAGES[name]
    link = read_link(page)
    toolbar()
    with (
        st.container(key="offstage-heading"),
        st.container(key="heading", horizontal=True, vertical_alignment="center"),
    ):
        st.title(page.title, anchor=False, width="content")
        titles = {view.name: view.title for view in page.views}
        selector("View", "view", titles, link.view.name, with_value("view", _change_view))
    with st.container(key="question", horizontal=True, vertical_alignment="center"):
        st.markdown(link.view.question, width="stretch")
        stock_controls(link.key, link.settings, partial(_change_settings, page))
    live_panel(link.key, link.settings.to_query(), link.notes, formula=not projector.is_on())
    if not projector.is_on():
        with st.container(key="background"):
            _background(link.view)


def _change_view(name: str) -> None:
    projector.write_address({"view": name})


def _change_settings(page: Page, changes: Query) -> None:
    link = read_link(page)
    write_link(link.key, link.settings.from_query(link.settings.to_query() | changes)[0].to_query())


def _background(view: View[Any]) -> None:
    story, symbols = st.columns([3, 2], gap="large")
    story.header("What you are looking at", anchor=False)
    story.markdown(view.explanation)
    symbols.header("Symbols", anchor=False)
    symbols.markdown("\n".join(f"- ${symbol}$: {meaning}" for symbol, meaning in view.symbols.items()))
    symbols.header("Source", anchor=False)
    symbols.markdown(view.source)
    _code(view)


@st.fragment
def _code(view: View[Any]) -> None:
    """Sent only once it is opened, since the browser's syntax highlighter would delay the first chart."""
    expander = st.expander("The code that runs", key="code", on_change="rerun")
    if expander.open:
        expander.code("\n\n".join(map(_source, view.code)), language="python")


@cache
def _source(function: Callable[..., Any]) -> str:
    return textwrap.dedent(inspect.getsource(function))
