"""Streamlit components whose code is a module in static/."""

import itertools
import json
import secrets
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.delta_generator_singletons import get_dg_singleton_instance

from .assets import ADDRESS, STATIC

_SERVER, _serials = secrets.token_hex(4), itertools.count()


class Component:
    """Calls `render(component, data)` of its module on every run. `beside` names modules to load meanwhile."""

    def __init__(self, module: str, *beside: str, css: str = "") -> None:
        self._modules = [module, *beside]
        self._element = st.components.v2.component(
            f"ttmrf_{module.replace('-', '_')}",
            js=(STATIC / "mount.js").read_text(encoding="utf-8"),
            css=(STATIC / css).read_text(encoding="utf-8") if css else None,
            isolate_styles=False,  # plotly.js puts its styles into the document.
        )

    def __call__(self, key: str, data: dict[str, Any], **options: Any) -> None:
        parcel = {"address": ADDRESS, "modules": self._modules, "server": _SERVER, "serial": next(_serials)}
        # As bytes: Streamlit would import pandas to search a dictionary for tables, and delay the first chart.
        self._element(key=key, data=json.dumps(parcel | {"data": data}).encode(), **options)


def out_of_band() -> DeltaGenerator:
    """Where another's fragment can mount a module without moving its own elements: the home of Streamlit's toasts."""
    return get_dg_singleton_instance().event_dg
