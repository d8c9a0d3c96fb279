"""Download the work as one file, and open such a file again."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ttmrf_core.teaching.prose import literal
from ttmrf_core.teaching.shelf import Shelf
from ttmrf_core.teaching.work_file import MAX_BYTES, open_work, write_work
from ttmrf_core.views.numbers import counted

from .callbacks import with_value
from .kept_work import session_work


def work_files(shelf: Shelf) -> None:
    work, dashboard = session_work(), (st.context.url or "").rstrip("/").removesuffix("lectures")
    st.caption("Your work is kept in this browser. Download it to hand it in, or to go on elsewhere.")
    st.download_button(
        "Download my work",
        partial(write_work, work, shelf.lectures, dashboard),
        "ttmrf-work.json",
        "application/json",
        on_click="ignore",
        disabled=not work.entries(),
        icon=":material/download:",
    )
    file_taker("Open saved work", "saved-work", _open, MAX_BYTES)


def file_taker(label: str, key: str, take: Callable[[bytes, str], str], most: int) -> None:
    """An uploader that hands each file to `take` once, shows its message or its ValueError, and is empty again."""
    count, message, taken = st.session_state.get(f"{key} outcome", (0, "", True))

    def changed(file: UploadedFile | None) -> None:
        if file:
            try:
                outcome = take(file.getvalue(), file.name), True
            except ValueError as error:
                outcome = str(error), False
            st.session_state[f"{key} outcome"] = count + 1, *outcome

    st.file_uploader(
        label,
        key=f"{key}-{count}",
        on_change=with_value(f"{key}-{count}", changed),
        max_upload_size=most // 1_000_000,
        disabled=not session_work().loaded,
    )
    if message:
        (st.success if taken else st.error)(literal(message))


def _open(content: bytes, file: str) -> str:
    opened = open_work(content, file, session_work())
    message = f"Opened the work on {counted(opened.exercises, 'exercise')}."
    if opened.differing:
        message += f" On {opened.differing} this browser had other work; it is kept, and each has a button to switch."
    return message
