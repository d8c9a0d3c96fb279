"""The lectures that one visitor can open: those in the server's folders, and the visitor's own uploads."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .fields import LectureError, Place
from .lecture import Lecture
from .reader import content_of, name_of, read_lecture

FOLDERS_VARIABLE = "TTMRF_LECTURES"  # further folders, separated as in PATH


class Shelf(NamedTuple):
    lectures: dict[str, Lecture]  # by name, in the order of the list
    faults: dict[str, str]  # by name, why a file is not among them
    uploaded: dict[str, str]  # by name, the file name of each upload


def read_shelf(folders: Iterable[Path], uploads: Mapping[str, str]) -> Shelf:
    """Read the files afresh, so that an edit shows at once. One in a later folder replaces its namesake."""
    found: dict[str, Lecture | str] = {}
    for folder in folders:
        found |= _in_folder(folder)
    uploaded = {}
    for file, text in uploads.items():
        name = name_of(file)
        while name in found:
            name += "-uploaded"
        found[name], uploaded[name] = _read(text.encode(), file), file
    lectures = [replace(entry, name=name) for name, entry in found.items() if isinstance(entry, Lecture)]
    lectures.sort(key=lambda lecture: (lecture.order, lecture.name))
    faults = {name: entry for name, entry in found.items() if isinstance(entry, str)}
    return Shelf({lecture.name: lecture for lecture in lectures}, faults, uploaded)


def _in_folder(folder: Path) -> dict[str, Lecture | str]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~")))
    except OSError as error:
        return {f"{folder.name}/": str(Place(folder.name).error(f"the folder cannot be read: {error.strerror}"))}
    found: dict[str, Lecture | str] = {}
    for path in paths:
        if path.name.lower().endswith(".toml.txt"):
            found[path.name] = str(Place(path.name).error(f"your editor added .txt; rename it to {path.stem}"))
        elif path.suffix.lower() == ".toml":
            try:
                found[name_of(path.name)] = _read(content_of(path), path.name)
            except LectureError as error:
                found[name_of(path.name)] = str(error)
    return found


@functools.lru_cache(128)
def _read(content: bytes, file: str) -> Lecture | str:
    try:
        return read_lecture(content, file)
    except LectureError as error:
        return str(error)
