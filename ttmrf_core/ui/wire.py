"""The JSON that the panel and the server exchange, over either lane."""

import base64
import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Slider, quoted
from ttmrf_core.views.settings import Query, Settings, link_text
from ttmrf_core.views.view import Frame, View

MAX_MESSAGE = 8192  # characters
_FLOAT32_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Request:
    """Asks for the next frame of a view with these settings."""

    id: int
    view: View[Any]
    settings: Settings
    notes: list[str]  # on values that fell back to their defaults
    sliders: str = ""  # the digest of the sliders that the panel already has
    conceal: bool = False  # leave out what a class is to predict

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a message that nobody has vouched for. A bad *setting* is a note; anything else a ValueError."""
        if len(text) > MAX_MESSAGE:
            raise ValueError(f"a request may have at most {MAX_MESSAGE} characters")
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            raise ValueError("a request must be JSON") from None
        match message:
            case {"id": int(number), "view": str(name), "query": dict(query), "sliders": str(digest)}:
                if name not in VIEWS:
                    raise ValueError(f"there is no view {quoted(name)}")
                if not all(isinstance(value, str) for value in query.values()):
                    raise ValueError("the values in a request's query must be text, as in a link")
                settings, notes = VIEWS[name].settings.from_query(query)
                return cls(number, VIEWS[name], settings, notes, digest, message.get("conceal") is True)
        raise ValueError("a request needs a whole number id, a view, a query and a sliders digest")


def encode_frame(frame: Frame) -> str:
    charts = [
        {"name": chart.name, "title": chart.title, "click": chart.click, **chart.figure()}
        for chart in frame.charts
        if not (frame.progress and chart.blank)  # Until it has a mark, the panel keeps the old one, dimmed.
    ]
    progress = frame.progress and frame.progress._asdict()
    return json.dumps(
        {"charts": charts, "reading": frame.reading, "progress": progress}, default=_array, allow_nan=False
    )


def encode_reply(request: Request, frame: str | None, *, settled: bool, waiting: str = "", error: str = "") -> str:
    """`settled` says that `frame` is the last one for this request's settings, so the panel may stop asking."""
    entries = [entry for entry in request.settings.entries() if isinstance(entry.control, Slider)]
    digest, sliders = _describe(tuple((entry.key, entry.control) for entry in entries))
    query: Query = request.settings.to_query()
    head = {
        "id": request.id,
        "settled": settled,
        "waiting": waiting,
        "notes": [*request.notes, *filter(None, [error])],
        "query": query,
        "digest": digest,
        "sliders": None if digest == request.sliders else sliders,
        "thumbs": {
            key: {"position": control.position(value), "text": control.show(value)}
            for key, control, value, _ in entries
            if isinstance(control, Slider)
        },
    }
    return f'{json.dumps(head)[:-1]}, "frame": {frame or "null"}}}'


@lru_cache(256)
def _describe(sliders: tuple[tuple[str, Slider], ...]) -> tuple[str, list[dict[str, Any]]]:
    """Every stop of every slider with its text, so that the panel needs no arithmetic of its own."""
    described = [
        {
            "key": key,
            "label": slider.label,
            "symbol": slider.symbol,
            "more": slider.more,
            "playable": slider.playable,
            "values": [link_text(value) for value in slider.values],
            "texts": [slider.show(value) for value in slider.values],
            "marks": [
                {"position": slider.position(value), "text": text or slider.show(value)}
                for value, text in slider.marks.items()
            ],
        }
        for key, slider in sliders
    ]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16], described


def _array(values: np.ndarray) -> dict[str, Any]:
    """Bytes stay bytes, and everything else becomes float32, which is finer than any screen."""
    kind = "uint8" if values.dtype == np.uint8 else "float32"
    if kind == "float32":
        values = np.maximum(np.minimum(values, _FLOAT32_MAX), -_FLOAT32_MAX).astype("<f4")
    return {"dtype": kind, "shape": values.shape, "bdata": base64.b64encode(values.tobytes()).decode()}
