"""What the Share dialog asks of the server. The body of each POST is a request as the live route takes it."""

import asyncio
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from starlette import requests, status
from starlette.responses import JSONResponse, PlainTextResponse, Response

from ttmrf_core.teaching import step_toml
from ttmrf_core.views import uploads
from ttmrf_core.views.catalog import HOME, VIEWS
from ttmrf_core.views.controls import Slider, Text, Upload
from ttmrf_core.views.settings import Entry, link_text
from ttmrf_core.views.table import to_csv

from .channel import Channel, Slice
from .live_route import origin_allowed, patiently
from .wire import MAX_MESSAGE, Request

MAX_EXPORTS = 64  # under way at once
_exports = asyncio.Semaphore(MAX_EXPORTS)


async def export_route(http: requests.Request) -> Response:
    if not origin_allowed(http.headers.get("origin"), http.headers.get("host")):
        return PlainTextResponse("Only the dashboard's own pages may export.", status.HTTP_403_FORBIDDEN)
    if _exports.locked():
        return PlainTextResponse("The server is busy; try again in a moment.", status.HTTP_429_TOO_MANY_REQUESTS)
    async with _exports:
        try:
            return await _export(http.path_params["kind"], Request.parse(await _body(http)), http)
        except (ValueError, requests.ClientDisconnect) as error:
            return PlainTextResponse(str(error), status.HTTP_400_BAD_REQUEST)


def about(request: Request) -> dict[str, Any]:
    """All that can be shared without computing the view."""
    view, settings = request.view, request.settings
    key = next(key for key, candidate in VIEWS.items() if candidate is view)
    page = key.partition("/")[0]
    entries = [entry for entry in settings.entries() if entry.value not in ("", ())]
    files = [f"“{uploads.fetch(entry.value).name}”" for entry in entries if isinstance(entry.control, Upload)]
    notes = list(request.notes)
    if files:
        notes.append(
            f"This view depends on an upload ({', '.join(files)}). The link works on this server alone, until it "
            "restarts or needs the memory, and anyone who has it can see the results. Pass the file on with it."
        )
    return {
        "name": f"ttmrf-{key.replace('/', '-')}",
        "address": f"{'' if page == HOME.name else page}?{urlencode({'view': view.name, **settings.to_query()})}",
        "question": view.question,
        "settings": " · ".join(map(_printed, entries)),
        "notes": notes,
        "snippet": view.snippet(settings) if view.snippet else "",
        "step": step_toml(key, settings),
    }


def _printed(entry: Entry) -> str:
    """A setting in full, so that the figure can be made again."""
    _, control, value, _ = entry
    if isinstance(control, Slider):
        shown = control.show(value) if float(f"{value:.6g}") == value else f"{link_text(value)} {control.unit}".strip()
        name = control.label if control.symbol in ("", control.label) else f"{control.label} {control.symbol}"
        return f"{name} = {shown}"
    if isinstance(control, Upload):
        return f"{control.label}: {uploads.fetch(value).name}"
    return f"{control.label}: {value if isinstance(control, Text) else control.show(value)}"


async def _export(kind: str, request: Request, http: requests.Request) -> Response:
    if kind == "about":
        return JSONResponse(await asyncio.to_thread(about, request))
    if kind not in {"frame", "csv"}:
        raise ValueError("An export is about, frame or csv.")
    piece = await _last_slice(request, http)
    if piece.frame is None:
        raise ValueError(piece.error)
    if kind == "frame":
        return Response(piece.text(conceal=request.conceal), media_type="application/json")
    frame = replace(piece.frame.without_answer(), facts={}) if request.conceal else piece.frame
    # With a byte-order mark, or Excel would not read it as UTF-8.
    return Response((await asyncio.to_thread(to_csv, frame)).encode("utf-8-sig"), media_type="text/csv")


async def _body(http: requests.Request) -> str:
    body = b""
    async for chunk in http.stream():
        if len(body := body + chunk) > 4 * MAX_MESSAGE:
            raise ValueError(f"a request may have at most {MAX_MESSAGE} characters")
    return body.decode()


async def _last_slice(request: Request, http: requests.Request) -> Slice:
    """Usually the panel has had it computed. If not, the work goes on for as long as the browser waits."""
    channel = Channel()
    while not await http.is_disconnected():
        await patiently(channel.start(request))
        if piece := channel.take():
            if piece.final:
                return piece
            await asyncio.sleep(piece.pause)
    raise requests.ClientDisconnect
