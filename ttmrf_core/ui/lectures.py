"""The page /lectures: the list of lectures, one lecture's plan, or a step in the player."""

import os
from pathlib import Path

import streamlit as st

from ttmrf_core.teaching import Lecture, read_lecture
from ttmrf_core.teaching.fields import Place, unknown
from ttmrf_core.teaching.lecture import Stop
from ttmrf_core.teaching.prose import literal
from ttmrf_core.teaching.reader import name_of
from ttmrf_core.teaching.shelf import FOLDERS_VARIABLE, Shelf, read_shelf
from ttmrf_core.teaching.source import MAX_BYTES, decode
from ttmrf_core.views.controls import quoted
from ttmrf_core.views.numbers import counted

from .assets import STATIC
from .kept_work import keep_work, session_work
from .lecture_runs import Numbers, look_ahead
from .player import play
from .player_bar import go_to, go_to_list, go_to_plan, result_of, timing
from .work_files import file_taker, work_files


def show_lectures(folder: Path) -> None:
    st.html(STATIC / "player.css")
    folders = [folder, *map(Path, filter(None, os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep)))]
    shelf, numbers = read_shelf(folders, session_work().uploads()), Numbers()
    name = name_of(f"{st.query_params['lecture']}.toml") if st.query_params.get("lecture") else ""
    keeper = st.container(key="storage")
    with st.container(key="lecture", gap="xsmall"):
        if (lecture := shelf.lectures.get(name)) and "plan" in st.query_params:
            _plan(lecture, numbers)
        elif lecture:
            play(shelf, lecture, _stop(lecture), numbers)
        elif session_work().loaded or not name:  # The name may be that of an upload.
            _list(shelf, name)
    # The remains of the page before stay on screen until a run ends. So a new page ends its first run without the
    # numbers that it lacks, and has the browser ask for another.
    new = st.session_state.get("address") != st.query_params.to_dict()
    with keeper:
        keep_work(run_again=new and not numbers.complete)
    with st.container(key="faults"):
        numbers.show_faults()
        if not new:
            numbers.catch_up()
    st.session_state["address"] = st.query_params.to_dict()


def _stop(lecture: Lecture) -> Stop:
    text, last = st.query_params.get("step", "1").strip(), len(lecture.steps)
    asked = int(text) if text.isdecimal() and len(text) < 10 else 0
    number = min(max(asked, 1), last)
    if number != asked:
        st.toast(literal(f"This lecture has steps 1 to {last}, and no step {quoted(text)}; showing step {number}."))
    return Stop(number, st.query_params.get("reveal") == "1" and lecture.steps[number - 1].has_reveal)


def _list(shelf: Shelf, asked: str) -> None:
    with st.container(key="heading", horizontal=True, vertical_alignment="center"):
        st.title("Lectures", anchor=False, width="content")
        st.markdown("Predict first, then look. A clicker's PageDown and PageUp lead through each.", width="stretch")
    if asked and asked not in shelf.faults:
        st.warning(literal(f"This link cannot be followed: {unknown('lecture', asked, shelf.lectures)}"))
    for fault in shelf.faults.values():
        st.error(literal(fault))
    lectures = list(shelf.lectures.values())
    for first in range(0, len(lectures), 2):
        for index, column in enumerate(st.columns(2), first):
            if index < len(lectures):
                with column.container(key=f"card-{index}", border=True, height="stretch", gap="xsmall"):
                    _card(lectures[index], index, shelf.uploaded.get(lectures[index].name))
    work, own = st.columns(2)
    with work:
        st.subheader("Your work", anchor=False)
        work_files(shelf)
    with own:
        st.subheader("Your own lecture", anchor=False)
        st.caption(
            "A lecture is one TOML file. Start it with the lines `format = 1` and `title = '…'`, and paste in what "
            "“Copy as lecture step” gives on any view. An upload is kept in this browser, and nobody else sees it. "
            "To give a class your files, start the server with `ttmrf --lectures FOLDER`."
        )
        file_taker("Upload a lecture", "lecture-file", _upload, MAX_BYTES)


def _card(lecture: Lecture, index: int, upload: str | None) -> None:
    st.subheader(literal(lecture.title), anchor=False)
    results = [result_of(lecture, step) for step in lecture.steps if step.exercise]
    size = [counted(len(lecture.steps), "step"), f"{lecture.minutes:g} minutes" if lecture.minutes else ""]
    solved = f"{results.count('right')} of {counted(len(results), 'exercise')} solved" if results else ""
    st.caption(" · ".join(filter(None, ["Homework" if lecture.homework else "Lecture", *size, solved])))
    st.markdown(lecture.summary.fill(), anchors=False)
    with st.container(horizontal=True, vertical_alignment="bottom", height="stretch"):
        st.button("Start", f"start-{index}", on_click=go_to, args=(lecture, Stop(1)), type="primary")
        st.button("Plan and notes", f"plan-{index}", on_click=go_to_plan, args=(lecture,))
        if upload:
            st.button("Remove this upload", f"remove-{index}", on_click=session_work().keep_upload, args=(upload, ""))


def _upload(content: bytes, file: str) -> str:
    lecture = read_lecture(content, file)
    session_work().keep_upload(file, decode(content, Place(file)))
    return f"“{lecture.title}” is now in the list above."


def _plan(lecture: Lecture, numbers: Numbers) -> None:
    """For a second screen, or for paper."""
    with st.container(key="heading", horizontal=True, vertical_alignment="center"):
        st.title(literal(lecture.title), anchor=False, width="stretch")
        st.button("All lectures", on_click=go_to_list, icon=":material/arrow_back:")
    for number, step in enumerate(lecture.steps, 1):
        title, story = st.container(border=True).columns([1, 2])
        label = f"**{literal(f'{number}. {step.title}')}**"
        title.button(label, f"step-{number}", on_click=go_to, args=(lecture, Stop(number)), type="tertiary")
        if step.minutes:
            title.caption(timing(lecture, step))
        answer = () if lecture.homework else (("Reveal", step.reveal),)
        for heading, prose in (("Ask", step.question), *answer, ("Notes", step.notes)):
            if prose:
                story.markdown(f":gray-badge[{heading}]\n{numbers.fill(prose)}", anchors=False)
    look_ahead(lecture, 1)
