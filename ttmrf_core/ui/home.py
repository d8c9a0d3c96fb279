"""The home page."""

import streamlit as st

from ttmrf_core.views.catalog import HOME, TOPICS

from . import projector
from .page import read_link
from .panel import live_panel
from .toolbar import toolbar


def show_home() -> None:
    toolbar()
    with st.container(key="heading", horizontal=True, vertical_alignment="center"):
        st.title("ttmrf", anchor=False, width="content")
        st.markdown("Four lessons on inference in large models. Every chart is computed as you drag.", width="stretch")
    for column, page in zip(st.columns(len(TOPICS), border=True), TOPICS, strict=True):
        column.page_link(f"pages/{page.name}.py", label=f"**{page.title}**", query_params=projector.with_mode({}))
        column.container(key=f"offstage-{page.name}").markdown(page.summary)
    link = read_link(HOME)
    live_panel(link.key, link.settings.to_query(), link.notes, formula=False)
