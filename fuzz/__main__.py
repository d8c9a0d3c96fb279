"""Fuzz readers with atheris, one after another, and print each distinct fault with its input.

python -m fuzz [--seconds 600] [--seed 0] [TARGET ...]
"""

import argparse
import importlib
import inspect
import os
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from random import Random

from .targets import TARGETS

# Coverage of these guides the search. numba cannot compile instrumented code, so no kernel's module is here.
_GUIDING = [
    *(f"ttmrf_core.mrf.{name}" for name in ("uai", "uai_text")),
    *(f"ttmrf_core.optimize.{name}" for name in ("formula", "formula_syntax", "formula_tokens")),
    *(f"ttmrf_core.views.{name}" for name in ("controls", "formula_latex", "pins", "settings")),
    *(f"ttmrf_core.teaching.{name}" for name in ("exercise_reader", "fields", "prose", "reader", "scope", "source")),
    *(f"ttmrf_core.teaching.{name}" for name in ("work", "work_file")),
    "ttmrf_core.ui.wire",
]


def _functions(module: str) -> list[Callable[..., object]]:
    """The module's own functions and methods."""
    source = importlib.import_module(module)
    owners = [source, *(member for _, member in inspect.getmembers(source, inspect.isclass))]
    members = [inspect.unwrap(member) for owner in owners for member in vars(owner).values()]
    return [f for f in dict.fromkeys(filter(inspect.isfunction, members)) if f.__code__.co_filename == source.__file__]


def fuzz(name: str, seconds: float, seed: int) -> None:
    """Ends the process, as libFuzzer never returns."""
    atheris = importlib.import_module("atheris")
    target = TARGETS[name]
    for module in _GUIDING:
        for function in _functions(module):
            atheris.instrument_func(function)
    warnings.simplefilter("error", RuntimeWarning)
    counts, faults, end = Counter[bool](), set(), time.process_time() + seconds

    def mutate(data: bytes, longest: int, draw: int) -> bytes:
        random = Random(draw)
        if (way := random.random()) < 0.25:
            return bytes(atheris.Mutate(data, longest))
        return bytes(target.fresh(random) if way < 0.6 else target.mutated(data, random))[:longest]

    def attempt(data: bytes) -> None:
        try:
            counts[target.check(data)] += 1
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (fault := (type(error), place.filename, place.lineno)) not in faults:
                faults.add(fault)
                print(f"FAULT in {name} on {data!r}\n{traceback.format_exc(-3)}", flush=True)
        if time.process_time() > end:
            print(f"{name}: {counts.total():,} inputs, {counts[True]:,} accepted, {len(faults)} faults", flush=True)
            os._exit(bool(faults))

    flags = [f"-seed={seed + 1}", "-max_len=10000", "-len_control=0", "-verbosity=0", "-rss_limit_mb=4000"]
    atheris.Setup([sys.argv[0], *flags, f"-artifact_prefix={tempfile.gettempdir()}/"], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=float, default=600, help="of processor time, for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(TARGETS)}")
    if len(options.targets) == 1:
        fuzz(options.targets[0], options.seconds, options.seed)
    command = [sys.executable, "-m", "fuzz", f"--seconds={options.seconds}", f"--seed={options.seed}"]
    return max(subprocess.call([*command, name]) != 0 for name in options.targets or TARGETS)


if __name__ == "__main__":
    sys.exit(main())
