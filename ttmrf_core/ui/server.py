"""What the dashboard adds to Streamlit's server: its files, the live route, and the start-up work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from ttmrf_core.views.catalog import HOME, PAGES, VIEWS

from .assets import ADDRESS, PLOTLY_JS, STATIC
from .export_route import export_route
from .live_route import live_route
from .warmup import WARM_UP

_HEAD_START = 4  # seconds for the page that opens first, so that it does not wait behind the compiling of another
_SCRIPTS = {path.name: path for path in (*STATIC.glob("*.js"), PLOTLY_JS)}


def routes() -> list[BaseRoute]:
    base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return [
        Route(f"{base}/{ADDRESS}/{{name}}", _script),
        Route(f"{base}/ttmrf/export/{{kind}}", export_route, methods=["POST"]),
        WebSocketRoute(f"{base}/ttmrf/live", live_route),
    ]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    WARM_UP.add(HOME.views)
    rest = [*(page.views[0] for page in PAGES.values()), *VIEWS.values()]
    asyncio.get_running_loop().call_later(_HEAD_START, WARM_UP.add, rest)
    yield


async def _script(request: Request) -> Response:
    if (path := _SCRIPTS.get(request.path_params["name"])) is None:
        return Response("No such script", status_code=404)
    # The type is stated because Windows may have registered .js as plain text, which a module cannot be.
    return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "max-age=31536000, immutable"})
