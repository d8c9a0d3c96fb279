"""The fast lane: a websocket that answers a panel without running any Streamlit script."""

import asyncio
import contextlib
import json
import time
from collections import deque
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from .channel import PATIENCE, Channel
from .wire import Request

MAX_SOCKETS = 500
MAX_RATE = 300  # requests a second on one socket; a panel sends at most one for each refresh of its screen
_open: set[Channel] = set()


async def live_route(socket: WebSocket) -> None:
    """One reply to each request, in turn. A message that is no request, or one too many, ends the connection."""
    if not origin_allowed(socket.headers.get("origin"), socket.headers.get("host")) or len(_open) >= MAX_SOCKETS:
        await socket.close(status.WS_1008_POLICY_VIOLATION)
        return
    channel, arrivals = Channel(), deque[float](maxlen=MAX_RATE)
    _open.add(channel)
    try:
        await socket.accept()
        while (message := await socket.receive())["type"] == "websocket.receive":
            try:
                count_request(arrivals, time.monotonic())
                request = Request.parse(message.get("text") or "")
            except ValueError as error:
                await socket.send_text(json.dumps({"error": str(error)}))
                await socket.close(status.WS_1008_POLICY_VIOLATION)
                return
            await patiently(channel.start(request))
            await socket.send_text(channel.reply(request).text)
    except WebSocketDisconnect:
        pass
    finally:
        _open.discard(channel)


def count_request(arrivals: deque[float], now: float) -> None:
    if len(arrivals) == arrivals.maxlen and now - arrivals[0] < 1:
        raise ValueError(f"a connection may send at most {MAX_RATE} requests a second")
    arrivals.append(now)


def origin_allowed(origin: str | None, host: str | None) -> bool:
    """Only this server's own pages may connect, or those of an origin that its owner has listed."""
    if origin is None or not is_host_allowed(host):
        return False
    with contextlib.suppress(ValueError):
        return urlsplit(origin).netloc == host or origin in st.get_option("server.corsAllowedOrigins")
    return False


async def patiently(work: Future[Any]) -> None:
    """Wait for a slice, but no longer than a reply may be put off."""
    await asyncio.wait([asyncio.wrap_future(work)], timeout=PATIENCE)
