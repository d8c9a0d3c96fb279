"""The Share button, which exports what the live panel shows."""

import streamlit as st

from .assets import STATIC, loader

_component = st.components.v2.component(
    "ttmrf_share", css=(STATIC / "share.css").read_text(encoding="utf-8"), js=loader("share"), isolate_styles=False
)


def toolbar() -> None:
    """Add the Share button to the navigation bar. Call it once, anywhere, on a page that has a live panel.

    It takes no room on the page. It asks the panel for its view and settings, so it is right after a drag too, and
    it exports nothing that the panel conceals.
    """
    with st.container(key="offstage-share", width="content"):
        _component(key="share", width="content")
