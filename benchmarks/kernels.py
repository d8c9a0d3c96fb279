"""Time every public function on a small and a large input, beside its peers, and see how time and memory grow.

python -m benchmarks.kernels [PART OF A NAME ...]        (needs the extras `peers` and `test`)

Times are this thread's processor time, the best of several calls after a first that compiles. Memory is the peak that
tracemalloc sees in one call, which includes numpy's and numba's arrays. Growth may exceed the method's own by SLACK,
since the large input outgrows the processor's caches.
"""

import sys
import time
import tracemalloc
from collections.abc import Iterator, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from .jobs import JOBS
from .jobs.job import Call, Job
from .libraries import Work
from .report import Row, show

TARGET_SPEED_UP = 2
SLACK = 2
_ENOUGH = 0.2  # seconds of calls
_LEAST_BYTES = 2**14  # Below this, a peak is the interpreter's and not the method's.


def seconds(work: Work) -> float:
    times: list[float] = []
    while len(times) < 2 or (sum(times) < _ENOUGH and len(times) < 50):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return min(times)


def peak_bytes(work: Work) -> int:
    tracemalloc.start()
    try:
        work()
        return max(tracemalloc.get_traced_memory()[1], _LEAST_BYTES)
    finally:
        tracemalloc.stop()


def beside_peers(what: str, call: Call, answer: object, ours: float, warm: bool) -> Iterator[Row]:
    """The speed beside the fastest peer, and any answer that is not ours. A slow peer that is `warm` runs only once."""
    theirs = {}
    for name, prepare in call.peers.items():
        work = prepare()
        start, result = time.thread_time(), work()
        first = time.thread_time() - start
        theirs[name] = first if warm and first > max(10 * ours, _ENOUGH) else seconds(work)
        if call.within is not None:
            distance = float(np.nan_to_num(np.abs(np.subtract(result, np.asarray(answer))).max(), nan=np.inf))
            if distance > call.within:
                yield Row(f"{what}: distance from {name}'s answer", distance, call.within, "")
    if theirs:
        times = ", ".join(f"{name} {_ms(taken)}" for name, taken in theirs.items())
        yield Row(f"{what}: {_ms(ours)} ms; {times}", min(theirs.values()) / ours, TARGET_SPEED_UP, "× as fast", True)


def job_rows(job: Job) -> Iterator[Row]:
    times, peaks = [], []
    for size in job.sizes:
        call = job.call(size)
        answer = call.ours()
        times.append(seconds(call.ours))
        peaks.append(peak_bytes(call.ours))
        yield from beside_peers(f"{job.name}, {size:,} {job.unit}", call, answer, times[-1], len(times) > 1)
    small, large = job.sizes
    for (before, after), power, amounts in (
        (times, job.growth.time, f"{_ms(times[0])} → {_ms(times[1])} ms"),
        (peaks, job.growth.memory, f"{peaks[0] / 1e6:.2g} → {peaks[1] / 1e6:.3g} MB"),
    ):
        what = f"{job.name}, {small:,} → {large:,} {job.unit}: {amounts}; needs n^{power:g}"
        yield Row(what, after / before, round(SLACK * (large / small) ** power), "× growth")


def _ms(taken: float) -> str:
    return f"{float(f'{1000 * taken:.3g}'):g}"


def rows(parts: Sequence[str] = ()) -> Iterator[Row]:
    """For every job, or for those whose name has one of `parts`."""
    np.empty(2**25 - 2**16, np.uint8)  # Once glibc has freed such a block, it reuses memory for smaller ones.
    with threadpool_limits(1):
        for job in JOBS:
            if not parts or any(part in job.name for part in parts):
                yield from job_rows(job)


if __name__ == "__main__":
    sys.exit(show(rows(sys.argv[1:])))
