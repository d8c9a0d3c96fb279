"""Inputs past each limit in docs/limits.md. As a program, it tries each in a process with little memory and time."""

import io
import json
import os
import resource
import struct
import sys
import zlib
from collections import deque
from pathlib import Path

import numpy as np
from PIL import Image

from ttmrf_core import amp, inference, mrf, optimize, tt
from ttmrf_core.teaching import load_lecture, read_lecture
from ttmrf_core.teaching.work import Work
from ttmrf_core.teaching.work_file import open_work
from ttmrf_core.ui.live_route import MAX_RATE, count_request
from ttmrf_core.ui.wire import Request
from ttmrf_core.views import contest_problems, uploads
from ttmrf_core.views.catalog import VIEWS

SECONDS = 3  # of processor time
MEMORY = 400_000_000  # bytes, beyond what the imports take


def png(width, height):
    """A tiny file whose header claims this size."""
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "PNG")
    content = file.getvalue()
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


def uai(text):
    return mrf.read_uai(f"MARKOV {text}".encode())


def lecture(text):
    return read_lecture(f"format = 1\ntitle = 'a'\n{text}".encode(), "a.toml")


def saved(rows):
    return open_work(json.dumps({"kind": "ttmrf homework", "format": 1, "exercises": rows}).encode(), "a.json", Work())


def link(view, **query):
    """A link is never refused whole: the value gives way to its default, with a note."""
    raise ValueError(*VIEWS[view].settings.from_query(query)[1])


def flood():
    arrivals = deque(maxlen=MAX_RATE)
    while True:
        count_request(arrivals, 0.0)


def repeated_work():
    """Within the limits, and once quadratic."""
    opened = saved([{"lecture": "a", "exercise": "b", "answer": str(n)} for n in range(5000)])
    raise ValueError(f"opened {opened.exercises}")


STEP = "[[step]]\ntitle = 'b'\n"
BLACK = np.zeros((700, 700), np.uint8)

# By words that the refusal must hold.
CASES = {
    "at most 20 MB": lambda: uploads.store("big", bytes(20 * 2**20 + 1)),
    "limit of 128 MB": lambda: mrf.read_uai("/dev/zero"),
    "variables must be a whole number from 1 to 2,000,000": lambda: uai("2000001"),
    "from 1 to 1,000,000": lambda: uai("1 1000001"),
    "21,000,000, past the limit of 20,000,000": lambda: uai("21" + " 1000000" * 21),
    "factors must be a whole number from 0 to 10,000,000": lambda: uai("1 2 10000001"),
    "from 0 to 32": lambda: uai("1 2 1 33"),
    "limit of 50,000,000": lambda: uai("2 1000000 1000000 1 2 0 1"),
    "exponents up to": lambda: uai("1 1 1 1 0 1 1e9999999999999999"),
    "before the label count of variable 1": lambda: uai("2000000 2"),
    "a label count must be from 1 to 20000000": lambda: mrf.Model.from_factors([10**30], []),
    "40,000,000, past the limit of 20,000,000": lambda: mrf.Model.from_factors([20_000_000] * 2, []),
    "too large for a float": lambda: mrf.grid_model(np.zeros((1, 2, 1)), [[-1e200]], 1e200, 1),
    "unary must be an array of numbers": lambda: mrf.grid_model([[[10**400]]], [[0]], 1, 1),
    "4001 × 4000 pixels; the limit is 16,000,000": lambda: mrf.read_image(png(4001, 4000)),
    "9000 × 9000 pixels; the limit is 16,000,000": lambda: mrf.read_image(png(9000, 9000)),
    "more pixels than the limit of 16,000,000": lambda: mrf.read_disparities(png(10**5, 10**5)),
    "limit of 100,000,000 costs": lambda: mrf.stereo(BLACK, BLACK, mrf.StereoEnergy(256, 1, 1)),
    "up to 200,000 variables": lambda: contest_problems.uploaded_model(
        uploads.File("a", b"MARKOV 200001" + b" 1" * 200_001 + b" 0")
    ),
    "side must be from 1 to 1024": lambda: mrf.ising_grid(10**6),
    "65,536": lambda: tt.partition_function(mrf.ising_grid(257)),
    "the transfer matrix": lambda: inference.transfer_matrix(mrf.ising_grid(60)),
    "budget must be from 1 to 1000000": lambda: optimize.minimize(mrf.ising_grid(2), budget=10**12),
    "to 16777216": lambda: amp.simulate("amp", n=2**40),
    "iterations must be from 1 to 10000": lambda: amp.state_evolution("amp", iterations=10**12),
    "a formula may have at most 400 characters": lambda: optimize.Formula("k+" * 10**7),
    "20 deep": lambda: optimize.Formula("(" * 400),
    "100 operations": lambda: optimize.Formula("-" * 399 + "k"),
    "12 constants": lambda: optimize.Formula("+".join("1" * 13)),
    "text of at most 400 characters": lambda: link("step_rules/own", rule="k" * 10**7),
    "at most 3, not": lambda: link("step_rules/race", pins="exact;" * 10**5),
    "at most 30, not": lambda: link("step_rules/choose", taken="1;" * 10**5),
    "more than 200 characters": lambda: link("step_rules/race", pins="exact:scale=1." + "0" * 10**4),
    "has no setting": lambda: link("step_rules/race", **{f"{n}{'x' * 100}": "" for n in range(10**5)}),
    "at most 8192 characters": lambda: Request.parse("[" * 10**7),
    "a request must be JSON": lambda: Request.parse("[" * 8192),
    "300 requests a second": flood,
    "at most 1 MB": lambda: load_lecture("/dev/zero"),
    "at most 300 entries": lambda: lecture(STEP * 301),
    "at most 10,000 characters": lambda: lecture(f"{STEP}text = '{'x' * 10_001}'"),
    "at most 20 runs": lambda: lecture(STEP + "".join(f"runs.r{n} = {{}}\n" for n in range(21))),
    "at most 50 entries": lambda: lecture(f"{STEP}checks = [{'{},' * 51}]"),
    "at most 20 dots": lambda: lecture("a.'b' . " * 100_000 + "c = 1"),
    "nested too deeply": lambda: lecture("a = " + "[" * 900_000),
    "at most 5 MB": lambda: saved(["x" * 5_000_000]),
    "at most 5000 entries": lambda: saved([{}] * 5001),
    "opened 1": repeated_work,
}


def outcome(case):
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, most in ((resource.RLIMIT_AS, mapped + MEMORY), (resource.RLIMIT_CPU, SECONDS)):
        resource.setrlimit(kind, (most, most))
    try:
        case()
    except Exception as error:
        return f"{'refused' if isinstance(error, ValueError) else type(error).__name__}: {error}"
    return "accepted"


if __name__ == "__main__":
    for words, case in CASES.items():
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            print(json.dumps([words, outcome(case)]))
            sys.stdout.flush()
            os._exit(0)
