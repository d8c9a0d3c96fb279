"""Writes a view as a step of a lecture."""

import re

from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Slider, Upload
from ttmrf_core.views.settings import Settings, link_text


def step_toml(view_key: str, settings: Settings) -> str:
    """A `[[step]]` to paste at the end of a lecture file. It states the defaults too, lest they change."""
    view, entries = VIEWS[view_key], list(settings.entries())
    in_sight = [key for key, control, *_ in entries if not (isinstance(control, Slider) and control.more)]
    lines = [
        "[[step]]",
        f"title = {_string(view.title)}",
        "text = '''\nSay here what the class is looking at.\n'''",
        f"question = {_string(view.question)}",
        "reveal = '''\nSay here what happened, and why.\n'''",
        f"view = {_string(view_key)}",
        f"controls = [{', '.join(map(_string, in_sight))}]",
    ]
    for key, control, value, follows in entries:
        if isinstance(control, Upload):
            lines += ["# This view showed an uploaded file, which a lecture cannot hold."] * bool(value)
        elif not follows:
            path = ".".join(
                part if re.fullmatch(r"[\w-]+", part, re.ASCII) else _string(part) for part in key.split(".", 1)
            )
            lines.append(f"settings.{path} = {_string(value) if isinstance(value, str) else link_text(value)}")
    return "\n".join(lines) + "\n"


def _string(text: str) -> str:
    if text.isprintable() and "'''" not in text:
        return f"'''{text}'''" if "'" in text else f"'{text}'"
    return '"' + "".join(c if c.isprintable() and c not in '\\"' else f"\\U{ord(c):08x}" for c in text) + '"'
