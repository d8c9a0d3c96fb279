import inspect
from functools import reduce

import numpy as np
import pytest

import ttmrf_core
from benchmarks import kernels
from benchmarks.jobs import JOBS
from benchmarks.jobs.job import Call, Job
from ttmrf_core import amp, inference, mrf, optimize, tt

NAMES = {job.name for job in JOBS}


@pytest.mark.parametrize("package", [mrf, inference, tt, optimize, amp], ids=lambda package: package.__name__)
def test_every_public_function_is_timed(package):
    public = {name: getattr(package, name) for name in package.__all__}
    functions = [name for name, value in public.items() if callable(value) and not inspect.isclass(value)]
    prefix = package.__name__.removeprefix("ttmrf_core.")
    assert {f"{prefix}.{name}" for name in functions} <= {name.split()[0] for name in NAMES}


def test_every_method_is_timed():
    assert {f"optimize.minimize {name}" for name in optimize.METHODS} <= NAMES
    assert {f"amp.{job} {name}" for job in ("simulate", "state_evolution") for name in amp.ALGORITHMS} <= NAMES


def test_every_job_names_something_public_and_grows_about_tenfold():
    for job in JOBS:
        assert reduce(getattr, job.name.split()[0].split("."), ttmrf_core)
        assert 7.5 <= job.sizes[1] / job.sizes[0] <= 11


def test_wasted_memory_and_a_wrong_answer_are_misses():
    def call(n):
        return Call(lambda: np.ones((n, n)).sum(), {"peer": lambda: lambda: n}, within=0.5)

    missed = [row.what for row in kernels.job_rows(Job("wasteful", "entries", (50, 500), call)) if row.strain > 1]
    assert any("MB; needs n^1" in what for what in missed)
    assert any("distance from peer's answer" in what for what in missed)
