"""Start a dashboard on the loopback address, and find a Chromium to look at it with."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
WATCH = (Path(__file__).parent / "watch.js").read_text(encoding="utf-8")
VIEWPORT: Any = {"width": 1280, "height": 720}
AT_REST = '.ttmrf-panel[aria-busy="false"]'
# Goes to an address as Forward would, without loading the page again.
FORWARD = "(address) => (history.pushState(null, '', address), dispatchEvent(new PopStateEvent('popstate')))"
STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))
_QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Server(NamedTuple):
    url: str
    port: int
    log: Path
    pid: int


def chromium_options(preferred: str | None = None) -> dict[str, Any]:
    """Arguments for Playwright's `launch`: TTMRF_CHROMIUM, else `preferred`, one on the PATH, or Playwright's own."""
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    return {
        "executable_path": os.environ.get("TTMRF_CHROMIUM") or preferred or next(filter(None, found), None),
        "args": _QUIET_FLAGS,
    }


@contextmanager
def dashboard(
    *flags: str,
    command: Sequence[str] = STREAMLIT_RUN,
    environment: Mapping[str, str] | None = None,
    port: int | None = None,
) -> Iterator[Server]:
    """Run the dashboard from an empty folder, and yield as soon as it accepts connections."""
    port = port or _free_port()
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "server.log")).open("w") as output:
        process = subprocess.Popen(
            [*command, f"--server.port={port}", "--server.headless=true", *flags],
            cwd=folder,
            env={**os.environ, **(environment or {})},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            deadline = time.monotonic() + 120
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the dashboard did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield Server(f"http://127.0.0.1:{port}", port, log, process.pid)
        finally:
            process.kill()
            process.wait()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
