"""The parts of the lecture player that run in the browser, and the session's copy of the work that is kept there."""

import json
import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.delta_generator_singletons import get_dg_singleton_instance

from ttmrf_core.teaching.work import Entry, Work

from .assets import ADDRESS

_component = st.components.v2.component(
    "ttmrf_player",
    js=f"""export default async function (component) {{
      const data = JSON.parse(new TextDecoder().decode(component.data));
      const module = await import(new URL(`{ADDRESS}/${{data.module}}.js`, location.href));
      return module.render(component, data);
    }}""",
    isolate_styles=False,
)


def mount(module: str, key: str, on_cells: Callable[[], None] = lambda: None, **data: Any) -> None:
    """Call `render` of a module in static/, on every run."""
    payload = json.dumps({"module": module, "run": secrets.token_hex(4), **data}).encode()
    _component(key=key, data=payload, on_cells_change=on_cells)


def session_work() -> Work:
    work: Work = st.session_state.setdefault("work", Work())
    return work


def keep_work(key: str = "keeper", *, listen: bool = True, run_again: bool = False) -> None:
    """Hand the browser what this session has changed and, if `listen`, ask for whatever it holds that is later."""
    work = session_work()
    cells = {address.key: cell for address, cell in work.written.items()}

    def absorb() -> None:
        if isinstance(sent := st.session_state[key].get("cells"), dict):
            work.absorb(sent)

    mount("keeper", key, absorb, cells=cells, stamps=work.stamps if listen else None, due=run_again or not work.loaded)


def out_of_band() -> DeltaGenerator:
    """Where another's fragment can mount a module without moving its own elements: the home of Streamlit's toasts."""
    return get_dg_singleton_instance().event_dg


def answer_box(entry: Entry, field: str, label: str, *, checked_as: str = "", unit: str = "") -> None:
    """A box whose text the browser keeps at each key press, which Streamlit's own boxes cannot do.

    With `checked_as` it is one line, and has a button that copies the text to that field.
    """
    target = entry.address(checked_as).key if checked_as else None
    mount("answer-box", f"box-{field}", cell=entry.address(field).key, label=label, target=target, unit=unit)
