"""A student's tab without a browser: it sends what the panel sends, over the live route and Streamlit's socket."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin, Subprotocol

from ttmrf_core.views.settings import Query

from .harness import Server


class Student:
    def __init__(self, view: str, live: ClientConnection, stream: ClientConnection) -> None:
        self.view, self.errors = view, list[str]()
        self._live, self._stream = live, stream
        self._ids, self._digest = itertools.count(1), ""
        self._panel = self._fragment = self._visit = self._page = ""

    async def load(self) -> None:
        """Run the whole page once."""
        await self._rerun(BackMsg())

    async def ask(self, query: Query) -> dict[str, Any]:
        await self._live.send(self._request(next(self._ids), query))
        reply: dict[str, Any] = json.loads(await self._live.recv())
        self._digest = reply["digest"]
        self.errors += reply["notes"]
        return reply

    async def finish(self, query: Query) -> None:
        """Ask until the last frame is there."""
        while not (reply := await self.ask(query))["settled"]:
            await asyncio.sleep(((reply["frame"] or {}).get("progress") or {}).get("pause", 0))

    async def commit(self, query: Query) -> None:
        """Rerun the fragment, as the panel does when the hand rests."""
        request, message = self._request(0, query), BackMsg()
        state = {"request": request, "commit": request, "count": next(self._ids), "visit": self._visit}
        message.rerun_script.widget_states.widgets.add(id=self._panel, json_value=json.dumps({"message": state}))
        message.rerun_script.fragment_id = self._fragment
        if not await self._rerun(message):
            self.errors.append("A move did not reach the address.")

    def _request(self, number: int, query: Query) -> str:
        return json.dumps({"id": number, "view": self.view, "query": query, "sliders": self._digest})

    async def _rerun(self, message: BackMsg) -> bool:
        """Whether the run wrote the address."""
        page, _, name = self.view.partition("/")
        state, wrote = message.rerun_script, False
        state.page_name, state.page_script_hash, state.query_string = page, self._page, urlencode({"view": name})
        await self._stream.send(message.SerializeToString())
        while not (answer := ForwardMsg.FromString(await self._stream.recv(decode=False))).HasField("script_finished"):
            element = answer.delta.new_element
            wrote |= answer.HasField("page_info_changed")
            self._page = answer.navigation.page_script_hash or self._page
            if element.HasField("exception"):
                self.errors.append(element.exception.message)
            if element.bidi_component.component_name == "ttmrf_panel":
                self._panel, self._fragment = element.bidi_component.id, answer.delta.fragment_id
                self._visit = json.loads(element.bidi_component.bytes)["data"]["visit"]
        return wrote


@asynccontextmanager
async def seated(server: Server, view: str) -> AsyncIterator[Student]:
    options: dict[str, Any] = {"origin": Origin(server.url), "proxy": None, "max_size": None, "open_timeout": 60}
    root = f"ws://127.0.0.1:{server.port}"
    async with (
        connect(f"{root}/ttmrf/live", **options) as live,
        connect(f"{root}/_stcore/stream", subprotocols=[Subprotocol("streamlit")], **options) as stream,
    ):
        student = Student(view, live, stream)
        await student.load()
        yield student
