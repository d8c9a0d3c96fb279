"""A process that runs pickled calls of generators. It waits a while for the next, since starting one takes a second."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

IDLE_SECONDS = 20.0  # after which it gives its memory back

_ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1")
_lock = threading.Lock()
_idle: dict["Helper", threading.Timer] = {}


class Helper:
    def __init__(self) -> None:
        search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": search_path}
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self._calls, self._results = cast("tuple[IO[bytes], IO[bytes]]", (self._process.stdin, self._process.stdout))
        self._answered = self._killed = False

    @staticmethod
    def hire() -> "Helper":
        """The one that was last released, or a new one."""
        with _lock:
            while _idle:
                helper, timer = _idle.popitem()
                timer.cancel()
                if helper._process.poll() is None:
                    return helper
                helper._close()
        return Helper()

    def call(self, call: bytes, take: Callable[[bytes], None]) -> None:
        """Send a pickled function with its arguments, and `take` each pickled result for as long as they come."""
        self._answered = False
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            self._calls.write(call)
            self._calls.flush()
            while (result := pickle.load(self._results)) is not None:
                take(result)
            self._answered = True

    def kill(self) -> None:
        self._killed = True
        self._process.kill()

    def release(self) -> bool:
        """After a call; returns whether that ran to its end."""
        if self._killed or not self._answered:
            self._close()
            return False
        with _lock:
            _idle[self] = timer = threading.Timer(IDLE_SECONDS, self._retire)
            timer.daemon = True
            timer.start()
        return True

    def _retire(self) -> None:
        with _lock:
            if _idle.pop(self, None):
                self._close()

    def _close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()


def _serve() -> None:
    def send(message: bytes | None) -> None:
        pickle.dump(message, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    def answer() -> None:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            for result in function(*arguments):
                send(pickle.dumps(result))
        except ValueError as error:
            send(pickle.dumps(ValueError(str(error))))

    def end_with(server: int) -> None:
        while os.getppid() == server:
            time.sleep(0.2)
        os._exit(0)

    threading.Thread(target=end_with, args=(os.getppid(),), daemon=True).start()
    try:
        while True:
            answer()
            send(None)
    except (BrokenPipeError, EOFError):  # The server has gone.
        os._exit(0)


if __name__ == "__main__":
    _serve()
