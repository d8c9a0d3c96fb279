"""A class on one server: every student moves a slider once a second.

python -m benchmarks.hall [--students 30] [--seconds 30] [--long]

The students share out the pages' opening views. Each has an instance of their own, so that few frames come from a
cache. A move sets the first slider at random and commits it; its latency lasts until the last frame is there.
In the second round one more student runs the largest jobs. --long makes that round last ten minutes.
"""

import argparse
import asyncio
import itertools
import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from typing import NamedTuple

import numpy as np

from ttmrf_core.views.catalog import TOPICS, VIEWS
from ttmrf_core.views.controls import Slider
from ttmrf_core.views.settings import Query, link_text

from .harness import Server, dashboard
from .student import Student, seated

ALONE_MS, BESIDE_LARGEST_MS, MEMORY_MB = 150, 400, 1500  # the 95th percentiles, and the peak
OPENING = [f"{topic.name}/{topic.views[0].name}" for topic in TOPICS]
LARGEST = {  # the sliders that go to their top
    "state_evolution/runs": ("n", "runs"),
    "step_rules/profile": ("levels", "budget"),
    "partition_function/interval": ("side",),
    "state_evolution/matrix": ("n", "iterations"),
    "rank_growth/growth": ("side",),
    "partition_function/rivals": ("side", "models"),
}


class Round(NamedTuple):
    latencies: dict[str, list[float]]  # in ms, by view
    errors: list[str]
    memory: list[float]  # in MB, once a second


def sliders(view: str) -> dict[str, Slider]:
    return {key: control for key, control, *_ in VIEWS[view].settings().entries() if isinstance(control, Slider)}


def own_instance(view: str, chance: random.Random) -> Query:
    """A seed of one's own or, failing that, another value of the second slider."""
    key = "seed" if "seed" in sliders(view) else list(sliders(view))[1]
    return {key: link_text(chance.choice(sliders(view)[key].values))}


async def study(student: Student, query: Query, seconds: int, chance: random.Random) -> list[float]:
    """A move is timed from when it was due, so a slow server cannot thin out its own load unnoticed."""
    key, slider = next(iter(sliders(student.view).items()))
    start, latencies, commit = time.monotonic() + chance.random(), [], None
    for due in start + np.arange(seconds):
        await asyncio.sleep(due - time.monotonic())
        query = query | {key: link_text(chance.choice(slider.values))}
        await student.finish(query)
        latencies.append(1000 * (time.monotonic() - due))
        if commit is None or commit.done():  # Streamlit merges reruns that pile up.
            commit = asyncio.create_task(student.commit(query))
    if commit:
        await commit
    return latencies


async def run_largest(server: Server, chance: random.Random, errors: list[str]) -> None:
    """Five seconds of each job, after which it is abandoned."""
    for view, keys in itertools.cycle(LARGEST.items()):
        query = own_instance(view, chance) | {key: link_text(sliders(view)[key].high) for key in keys}
        async with seated(server, view) as student:
            job = asyncio.create_task(student.finish(query))
            try:
                await asyncio.wait([job], timeout=5)
            finally:
                job.cancel()
            errors += student.errors


def usage(server: Server) -> tuple[float, float]:
    """Resident MB and processor seconds of the server and its helper processes."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss=,time="], text=True)
    rows = [row for row in map(str.split, table.splitlines()) if str(server.pid) in row[:2]]
    seconds = sum(float(part) * 60**i for row in rows for i, part in enumerate(reversed(row[3].split(":"))))
    return sum(int(row[2]) for row in rows) / 1024, seconds


async def watch(server: Server, memory: list[float]) -> None:
    while True:
        memory.append((await asyncio.to_thread(usage, server))[0])
        await asyncio.sleep(1)


async def lesson(server: Server, count: int, seconds: int, largest: bool) -> Round:
    result, chance = Round(defaultdict(list), [], []), random.Random(largest)
    async with AsyncExitStack() as seats:
        students = [await seats.enter_async_context(seated(server, OPENING[i % len(OPENING)])) for i in range(count)]
        queries = [own_instance(student.view, chance) for student in students]
        await asyncio.gather(*map(Student.finish, students, queries))
        beside = [asyncio.create_task(watch(server, result.memory))]
        if largest:
            beside.append(asyncio.create_task(run_largest(server, random.Random(0), result.errors)))
        work = [study(*pair, seconds, random.Random(chance.random())) for pair in zip(students, queries, strict=True)]
        for student, latencies in zip(students, await asyncio.gather(*work), strict=True):
            result.latencies[student.view] += latencies
            result.errors.extend(student.errors)
        result.errors.extend(repr(task.exception()) for task in beside if not task.cancel())
    return result


async def outwait_warm_up(server: Server) -> None:
    for view in VIEWS:
        async with seated(server, OPENING[0]) as student:
            student.view = view
            while (await student.ask({}))["frame"] is None:
                pass


def report(name: str, result: Round, target: float) -> bool:
    everyone = list(itertools.chain(*result.latencies.values()))
    missed = bool(np.percentile(everyone, 95) > target or result.errors or max(result.memory) > MEMORY_MB)
    for group, latencies in {f"**{name}**": everyone, **result.latencies}.items():
        median, high, worst = np.percentile(latencies, [50, 95, 100])
        print(f"| {group} | {len(latencies)} | {median:.0f} | {high:.0f} | {worst:.0f} |")
    fifths = ", ".join(f"{max(part):.0f}" for part in np.array_split(result.memory, 5))
    print(f"Peak MB in each fifth: {fifths}. Errors: {sorted(set(result.errors))}. {'MISSED' if missed else ''}")
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--long", action="store_true")
    options = parser.parse_args()
    rounds = [("alone", options.seconds, False, ALONE_MS)]
    rounds.append(("beside the largest jobs", 600 if options.long else options.seconds, True, BESIDE_LARGEST_MS))
    missed = False
    with dashboard() as server:
        asyncio.run(outwait_warm_up(server))
        print("| Students | Moves | Median, ms | 95th percentile | Worst |")
        for name, seconds, largest, target in rounds:
            before = usage(server)[1]
            missed |= report(name, asyncio.run(lesson(server, options.students, seconds, largest)), target)
            print(f"The round took {usage(server)[1] - before:.0f} s of the server's processor time.")
        time.sleep(4)
        before = usage(server)[1]
        time.sleep(6)
        idle = usage(server)[1] - before
        print(f"From 4 to 10 s after the class left, the server worked for {idle:.0f} s.")
        missed |= idle > 1 or "Traceback" in server.log.read_text()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
