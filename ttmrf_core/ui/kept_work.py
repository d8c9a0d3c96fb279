"""The work that is kept in the browser: the boxes that write it, and the session's copy."""

from collections.abc import Mapping

import streamlit as st

from ttmrf_core.teaching.work import Entry, Work

from .callbacks import with_value
from .component import Component

_keeper, _answer_box = Component("keeper"), Component("answer-box")


def session_work() -> Work:
    work: Work = st.session_state.setdefault("work", Work())
    return work


def keep_work(key: str = "keeper", *, listen: bool = True, run_again: bool = False) -> None:
    """Hand the browser what this session has changed and, if `listen`, ask for whatever it holds that is later."""
    work = session_work()
    cells = {address.key: cell for address, cell in work.written.items()}

    def absorb(state: Mapping[str, object]) -> None:
        if isinstance(sent := state.get("cells"), dict):
            work.absorb(sent)

    data = {"cells": cells, "stamps": work.stamps if listen else None, "due": run_again or not work.loaded}
    _keeper(key, data, on_cells_change=with_value(key, absorb))


def answer_box(entry: Entry, field: str, label: str, *, checked_as: str = "", unit: str = "") -> None:
    """A box whose text the browser keeps at each key press, which Streamlit's own boxes cannot do.

    With `checked_as` it is one line, and has a button that copies the text to that field.
    """
    target = entry.address(checked_as).key if checked_as else None
    _answer_box(f"box-{field}", {"cell": entry.address(field).key, "label": label, "target": target, "unit": unit})
