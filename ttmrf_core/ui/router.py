"""The navigation bar, and the frame around every page."""

from pathlib import Path

import streamlit as st

from ttmrf_core.views.catalog import HOME, TOPICS

from . import projector
from .assets import STATIC


def run(root: Path) -> None:
    """Show the page that the address names. `root` holds the folder `pages`."""
    st.set_page_config(page_icon=STATIC / "icon.svg", layout="wide")
    titles = {page.name: page.title for page in (HOME, *TOPICS)} | {"lectures": "Lectures"}
    pages = [
        st.Page(root / "pages" / f"{name}.py", title=title, default=name == HOME.name) for name, title in titles.items()
    ]
    current = st.navigation(pages, position="top")
    st.html(STATIC / "page.css")
    projector.switch()
    current.run()
