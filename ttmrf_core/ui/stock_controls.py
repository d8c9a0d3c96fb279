"""The controls that need not follow a drag. They are Streamlit's own widgets, and change the address."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import streamlit as st

from ttmrf_core.views import uploads
from ttmrf_core.views.controls import Choice, Choices, Control, Kept, Text, Upload
from ttmrf_core.views.settings import Query, Settings

from .callbacks import with_value

Change = Callable[[Query], None]


def stock_controls(view: str, settings: Settings, change: Change, shown: Collection[str] | None = None) -> None:
    """Show the controls named in `shown`, or all. `change` gets the settings that the user has changed."""
    files = menu = None
    for name, control, value, _ in settings.entries():
        if shown is not None and name not in shown:
            continue
        key, set_to = f"{view}/{name}", partial(_set, change, name)
        changed = with_value(key, partial(_changed, set_to, control))
        if isinstance(control, Choice) and control.more:
            menu = menu or st.popover(control.show(value), key=f"{key}/menu")
            st.session_state[key] = value
            menu.radio(control.label, list(control.options), format_func=control.show, key=key, on_change=changed)
        elif isinstance(control, Choice):
            selector(control.label, key, control.options, value, changed)
        elif isinstance(control, Choices):
            _several(control, key, value, changed)
        elif isinstance(control, Kept):
            _kept(control, key, value, set_to)
        elif isinstance(control, Text):
            _text(control, key, value, changed, set_to)
        elif isinstance(control, Upload):
            files = files or st.popover("Upload", type="primary")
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


def _several(control: Choices, key: str, value: str, changed: Callable[[], None]) -> None:
    st.session_state[key] = value.split(",")
    st.popover(control.label, key=f"{key}/menu").pills(
        control.label,
        list(control.options),
        selection_mode="multi",
        format_func=control.show,
        key=key,
        on_change=changed,
        label_visibility="collapsed",
        width=440,
    )


def _kept(control: Kept, key: str, value: str, set_to: Callable[[str], None]) -> None:
    entries = list(filter(None, value.split(";")))

    def button(words: str, then: list[str], name: str, enabled: bool = True) -> None:
        st.button(words, key=f"{key}/{name}", on_click=set_to, args=(";".join(then),), disabled=not enabled)

    listed = not control.trail
    with st.popover(control.label, key=f"{key}/menu") if listed else st.container(horizontal=True, width="content"):
        for offer, words in control.offers.items():
            button(words, [*entries, offer], offer, len(entries) < control.most)
        for index, words in enumerate(control.words(value) if listed else []):
            button(f"Remove {words}", entries[:index] + entries[index + 1 :], str(index))
        if not listed:
            button("Undo", entries[:-1], "undo", bool(entries))


def _text(control: Text, key: str, value: str, changed: Callable[[], None], set_to: Callable[[str], None]) -> None:
    st.session_state[key] = value
    st.text_input(
        control.label, max_chars=control.longest, key=key, on_change=changed, label_visibility="collapsed",
        placeholder=control.label, autocomplete="off", icon=":material/function:", width=520,
    )  # fmt: skip
    if control.examples:
        with st.popover("Examples", key=f"{key}/menu"):
            row = st.container(horizontal=True)
            for words, text in control.examples.items():
                row.button(words, key=f"{key}/{words}", on_click=set_to, args=(text,))
            st.markdown(control.guide)


def _set(change: Change, name: str, value: str) -> None:
    change({name: value})


def _changed(set_to: Callable[[str], None], control: Control, value: Any) -> None:
    if isinstance(control, Upload):
        set_to(uploads.store(value.name, value.getvalue()) if value else "")
    elif not isinstance(control, Choices):
        set_to(value)
    elif value:  # The last one stays.
        set_to(",".join(value))
