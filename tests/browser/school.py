"""A server as a department would run one: under a base path, with a lecturer's own folders, and restarted at times."""

import sys
from contextlib import ExitStack, contextmanager

from benchmarks.harness import ROOT, dashboard

FROZEN = ROOT / "tests/teaching/version_1"
COMMAND = [sys.executable, "-c", "from ttmrf_core.ui.cli import main; main()"]
BASE = "course/mrf"


class School:
    """It forgets a session as soon as its socket closes."""

    def __init__(self, folder):
        self.folder, self.port, self._running = folder, None, ExitStack()

    def start(self):
        flags = ["--lectures", str(FROZEN), f"--lectures={self.folder}"]
        flags += [f"--server.baseUrlPath={BASE}", "--server.disconnectedSessionTTL=0"]
        started = dashboard(*flags, command=COMMAND, environment={"PYTHONPATH": str(ROOT)}, port=self.port)
        server = self._running.enter_context(started)
        self.url, self.port, self._log = f"{server.url}/{BASE}", server.port, server.log

    def stop(self):
        log = self._log.read_text()
        self._running.close()
        assert "Traceback" not in log

    @contextmanager
    def stopped(self):
        try:
            self.stop()
            yield
        finally:
            self.start()
