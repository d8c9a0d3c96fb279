"""The navigation bar, and the frame around every page."""

from pathlib import Path

import streamlit as st

from ttmrf_core.views.catalog import HOME, TOPICS

from . import projector
from .assets import STATIC

# Streamlit shows its menu, and in it the choice of theme, only if the menu has an item of ours.
_ABOUT = "**ttmrf**: live lessons on inference in large models."


def run(root: Path) -> None:
    """Show the page that the address names. `root` holds the folder `pages`."""
    st.set_page_config(page_icon=STATIC / "icon.svg", layout="wide", menu_items={"About": _ABOUT})
    titles = {page.name: page.title for page in (HOME, *TOPICS)} | {"lectures": "Lectures"}
    pages = [
        st.Page(root / "pages" / f"{name}.py", title=title, default=name == HOME.name) for name, title in titles.items()
    ]
    current = st.navigation(pages, position="top")
    sheets = ["page.css", "projector.css"] if projector.is_on() else ["page.css"]
    st.html(f"<style>{''.join((STATIC / sheet).read_text(encoding='utf-8') for sheet in sheets)}</style>")
    projector.switch()
    current.run()
