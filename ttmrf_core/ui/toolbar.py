"""The Share button, which exports what the live panel shows."""

import streamlit as st

from .component import Component

_share = Component("share", "plotly", css="share.css")


def toolbar() -> None:
    """Add the Share button to the navigation bar. Call it once, anywhere, on a page that has a live panel.

    It takes no room on the page. It asks the panel for its view and settings, so it is right after a drag too, and
    it exports nothing that the panel conceals.
    """
    with st.container(key="offstage-share", width="content"):
        _share("share", {}, width="content")
