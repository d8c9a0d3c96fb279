import itertools
import math
import os
import signal
import subprocess
import sys
import time

import pytest

from ttmrf_core.views import errands, helper, uploads


def finished(key, function, *arguments):
    while (result := errands.errand(key, function, *arguments)) is None:
        time.sleep(0.02)
    return result


def test_a_call_runs_once_in_another_process():
    assert finished("pid", os.getpid) == errands.errand("pid", os.getpid) != os.getpid()
    assert finished("long input", len, b"x" * 5_000_000) == 5_000_000


def test_a_helper_takes_the_next_call_unless_it_has_died_or_waited_too_long(monkeypatch):
    def wait_for_the_end_of(pid):
        while pid in [idle._process.pid for idle in list(helper._idle) if idle._process.poll() is None]:
            time.sleep(0.02)

    first = finished("first", os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        finished("between", int, "x")
    assert finished("second", os.getpid) == first
    os.kill(first, signal.SIGTERM)
    wait_for_the_end_of(first)
    monkeypatch.setattr(helper, "IDLE_SECONDS", 0)
    wait_for_the_end_of(third := finished("third", os.getpid))
    assert finished("fourth", os.getpid) not in (first, third)


def test_failures_come_back_with_their_cause(monkeypatch):
    with pytest.raises(ValueError, match="math domain error|expected a nonnegative"):  # noqa: RUF043
        finished("refused", math.sqrt, -1)
    with pytest.raises(ValueError, match="helper process failed"):
        finished("killed", os._exit, 3)
    monkeypatch.setattr(errands, "TIME_LIMIT", 0.3)
    with pytest.raises(ValueError, match="took over"):
        finished("slow", time.sleep, 1000)


def test_work_that_nobody_asks_about_is_ended(monkeypatch):
    monkeypatch.setattr(errands, "ABANDONED_AFTER", 0.3)
    assert errands.errand("abandoned", time.sleep, 1000) is None
    errands._running["abandoned"].result(timeout=60)
    assert "abandoned" not in {*errands._running, *errands._results}


def test_the_store_is_bounded_and_its_keys_are_secret():
    first = uploads.store("a.uai", b"same")
    assert uploads.store("a.uai", b"same") != first
    assert len(first) > 20
    with pytest.raises(ValueError, match="at most 20 MB"):
        uploads.store("big.uai", bytes(21 * 2**20))
    content = bytes(19 * 2**20)
    keys = [uploads.store("big.uai", content) for _ in range(20)]
    assert uploads.fetch(keys[-1]).name == "big.uai"
    with pytest.raises(ValueError, match="upload the file again"):
        uploads.fetch(first)


def test_a_generator_is_followed_and_keeps_its_newest_result_at_the_time_limit(monkeypatch):
    call = "for ever", itertools.chain, "ab", map(time.sleep, [600])
    assert errands.streamed(*call) == (None, False)
    while errands.streamed(*call) != ("b", False):
        time.sleep(0.02)
    monkeypatch.setattr(errands, "TIME_LIMIT", 0)
    while not (news := errands.streamed(*call)).finished:
        time.sleep(0.02)
    assert news.latest == "b"


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a helper ends at its next result")
def test_a_helper_ends_quietly_when_its_server_dies():
    helper = "import sys, time; print('working', file=sys.stderr, flush=True); time.sleep(1000)"
    server = "import time; from ttmrf_core.views.errands import errand\n"
    server += f"while True: errand(1, exec, {helper!r}, {{}}); time.sleep(0.1)"
    with subprocess.Popen([sys.executable, "-c", server], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "working\n"
        process.kill()
        assert process.stderr.read() == ""  # This returns once the helper has let go of the pipe too.
