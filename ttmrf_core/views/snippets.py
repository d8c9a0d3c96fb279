"""The program that a view exports: its settings as variables, and then a fixed text that uses them."""

import re
from textwrap import dedent

_LIBRARIES = {"np": "import numpy as np", "scipy": "import scipy"}
_PACKAGES = ("amp", "inference", "mrf", "optimize", "tt")


def program(body: str, **values: object) -> str:
    """The imports that `body` needs, a line for each of `values`, and `body`, which ends by setting `plotted`.

    Values go in by `repr`, so a user's text stays text. Never format one into the body.
    """
    body = dedent(body).strip("\n")
    used = set(re.findall(r"(?<![\w.])(\w+)\.\w", body))
    packages = ", ".join(name for name in _PACKAGES if name in used)
    imports = [line for name, line in _LIBRARIES.items() if name in used] + [f"from ttmrf_core import {packages}"]
    assignments = [f"{name} = {value!r}" for name, value in values.items()]
    return "\n\n".join(filter(None, ["\n".join(imports), "\n".join(assignments), body.rstrip()])) + "\n"
