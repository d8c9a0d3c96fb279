"""The accuracy and speed of the six message-passing algorithms, against their targets.

python -m benchmarks.message_passing        (Unix; set TTMRF_REFERENCE_DIR to check other programs' answers too)
"""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ttmrf_core import amp
from ttmrf_core.amp.methods import LONG_MEMORY
from ttmrf_core.arrays import Floats
from ttmrf_core.streams import last

from .harness import ROOT
from .report import Row, show


def gap(first: Floats | float, second: Floats | float) -> float:
    return float(np.abs(10 * np.log10(np.divide(first, second))).max())


def median_gap(algorithm: str, kappa: float | None, **options: Any) -> float:
    """The largest distance in dB between the prediction and the median of 15 runs with N = 2^14."""
    runs = [amp.simulate(algorithm, 2**14, seed, kappa=kappa, **options).mse for seed in range(15)]
    return gap(np.median(runs, axis=0), amp.state_evolution(algorithm, kappa=kappa, **options).mse)


def random_faults(count: int) -> list[str]:
    """Random settings in which a result is not finite, or a prediction lies below OAMP's fixed point."""
    random, faults = np.random.default_rng(0), []
    for seed in range(count):
        signal: dict[str, Any] = {"delta": random.uniform(0.05, 1), "rho": random.uniform(0.02, 0.8)}
        signal["snr_db"] = random.uniform(0, 60)
        kappa = None if random.random() < 0.2 else 1000 ** random.random()
        iterations, problem = int(random.integers(10, 61)), amp.draw_problem(512, seed, kappa=kappa, **signal)
        drawn = {"theta": random.uniform(-1, 1), "damping": random.integers(1, 9), "inner_steps": random.integers(1, 6)}
        for name, own in amp.ALGORITHMS.items():
            options: dict[str, Any] = {key: value for key, value in drawn.items() if key in own and seed % 2}
            predicted = amp.state_evolution(name, kappa=kappa, iterations=iterations, **signal, **options).mse
            floor = amp.fixed_point(kappa=None if name == "amp" else kappa, **signal)
            run = last(amp.iterate(name, problem, iterations, **options)).mse
            if not (np.isfinite([*predicted, *run]).all() and predicted.min() > floor * (1 - 1e-4)):
                faults.append(f"{name}, κ = {kappa}, {signal}, {options}")
    return faults


def accuracy() -> Iterator[Row]:
    if os.environ.get("TTMRF_REFERENCE_DIR"):
        tests = [sys.executable, "-m", "pytest", "-q", "tests/amp", "-k", "reference or tree_amp or stored_instance"]
        yield Row(
            "Reference answers, pytest's status", subprocess.run(tests, cwd=ROOT, capture_output=True).returncode, 0, ""
        )
    for name in amp.ALGORITHMS:
        kappas = [None] if name == "amp" else [1, 3, 10]
        yield Row(f"{name}: median run from prediction", max(median_gap(name, kappa) for kappa in kappas), 0.5, "dB")
    for name in ("camp", "ri_amp"):
        yield Row(
            f"{name} from AMP, i.i.d.", gap(amp.state_evolution(name).mse, amp.state_evolution("amp").mse), 1e-6, "dB"
        )
    for name in LONG_MEMORY:
        end = amp.state_evolution(name, kappa=10, iterations=100).mse[-1]
        yield Row(f"{name} from OAMP's fixed point", gap(end, amp.fixed_point(kappa=10)), 1e-3, "dB")
    yield Row("Faults in 500 random settings", len(random_faults(500)), 0, "")


def run_and_predict(names: Iterable[str], n: int) -> None:
    problem = amp.draw_problem(n, kappa=10)
    for name in names:
        last(amp.iterate(name, problem))
        amp.state_evolution(name, kappa=10)


def speed() -> Iterator[Row]:
    import resource  # noqa: PLC0415 - Windows lacks it, and the tests import this module

    def best_ms(names: Iterable[str], n: int) -> float:
        return 1000 * min(
            timeit.repeat(partial(run_and_predict, names, n), timer=time.process_time, number=1, repeat=10)
        )

    for name in amp.ALGORITHMS:
        yield Row(f"{name} and its prediction, N = 2^13", best_ms([name], 2**13), 25, "ms")
    yield Row("All six and their predictions, N = 2^11", best_ms(amp.ALGORITHMS, 2**11), 35, "ms")
    for name in amp.ALGORITHMS:
        start = time.process_time()
        amp.simulate(name, 2**20, kappa=None if name == "amp" else 10)
        yield Row(f"{name}, N = 2^20", time.process_time() - start, 5, "s")
    unit = 1e9 if sys.platform == "darwin" else 1e6
    yield Row("Peak memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, 2, "GB")


def rows() -> Iterator[Row]:
    with threadpool_limits(1):
        yield from speed()
        yield from accuracy()


if __name__ == "__main__":
    sys.exit(show(rows()))
