"""Callbacks for Streamlit's widgets that get the widget's value."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def with_value(key: str, take: Callable[[Any], None]) -> Callable[[], None]:
    """If a change arrives together with a move to another page, Streamlit drops the value and still calls back."""

    def callback() -> None:
        if key in st.session_state:
            take(st.session_state[key])

    return callback
