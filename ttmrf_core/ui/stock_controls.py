"""The controls that need not follow a drag. They are Streamlit's own widgets, and change the address."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

import streamlit as st

from ttmrf_core.views import uploads
from ttmrf_core.views.controls import Choice, Control, Text, Upload
from ttmrf_core.views.settings import Query, Settings

Change = Callable[[Query], None]


def stock_controls(view: str, settings: Settings, change: Change, shown: Collection[str] | None = None) -> None:
    """Show the controls named in `shown`, or all. `change` gets the settings that the user has changed."""
    files = None
    for name, control, value, _ in settings.entries():
        if shown is not None and name not in shown:
            continue
        key = f"{view}/{name}"
        changed = partial(_changed, change, name, key, control)
        if isinstance(control, Choice):
            selector(control.label, key, control.options, value, changed)
        elif isinstance(control, Text):
            st.session_state[key] = value
            st.text_input(control.label, max_chars=control.longest, key=key, on_change=changed)
        elif isinstance(control, Upload):
            files = files or st.popover("Upload a model", type="primary")
            files.file_uploader(control.label, key=key, on_change=changed, max_upload_size=uploads.MAX_FILE_MB)


def selector(label: str, key: str, options: Mapping[str, str], current: str, on_change: Callable[[], None]) -> None:
    st.session_state[key] = current
    st.segmented_control(
        label,
        list(options),
        required=True,
        format_func=options.__getitem__,
        key=key,
        on_change=on_change,
        label_visibility="collapsed",
    )


def _changed(change: Change, name: str, key: str, control: Control) -> None:
    value = st.session_state[key]
    if isinstance(control, Upload):
        value = uploads.store(value.name, value.getvalue()) if value else ""
    change({name: value})
