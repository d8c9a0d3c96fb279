"""Projector mode. Like every other state it lives in the address, as `projector=1`.

A page that reads the address takes `without_mode(st.query_params)`, and one that writes it calls `write_address`.
In projector mode the router hides the navigation bar and every container whose key starts with "offstage", and
makes the type larger.
"""

from collections.abc import Mapping

import streamlit as st

from ttmrf_core.views.settings import Query

_KEY = "projector"


def is_on() -> bool:
    return st.query_params.get(_KEY, "").lower() in {"1", "true", "yes", "on"}


def without_mode(query: Mapping[str, str]) -> Query:
    return {key: value for key, value in query.items() if key != _KEY}


def with_mode(query: Mapping[str, str]) -> Query:
    """`query` for a link that stays in the present mode."""
    return without_mode(query) | ({_KEY: "1"} if is_on() else {})


def write_address(query: Mapping[str, str]) -> None:
    """Replace the address's query, as one step of the browser's history, and stay in the present mode."""
    st.query_params.from_dict(with_mode(query))


def switch() -> None:
    """The button that enters or leaves the mode. The router shows it on every page."""
    with st.container(key="projector-switch", width="content"):  # the same in both modes, so the focus stays
        st.button("Leave projector mode" if is_on() else "Projector", key="projector", on_click=_flip, type="tertiary")


def _flip() -> None:
    st.query_params.from_dict(without_mode(st.query_params) | ({} if is_on() else {_KEY: "1"}))
