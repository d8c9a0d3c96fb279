"""The jobs of `amp`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ttmrf_core import amp
from ttmrf_core.amp.methods import LONG_MEMORY

from .. import peers
from ..libraries import Work
from .job import SEED, Call, Growth, Job

UNKNOWNS = 2**12, 10 * 2**12
N_LOG_N = Growth(1.1, 1)  # of a fast transform, and of a sort
PRIOR = amp.BernoulliGaussian(0.1)

# Iteration t sums over all pairs of earlier errors. RI-AMP's series also has t terms.
PREDICTION = dict.fromkeys(amp.ALGORITHMS, Growth()) | dict.fromkeys(LONG_MEMORY, Growth(3, 2))
PREDICTION["ri_amp"] = Growth(4, 2)


def _amp(n: int) -> Call:
    def dense() -> Work:
        random, m = np.random.default_rng(SEED), n // 2
        matrix, signal = random.normal(size=(m, n)) / np.sqrt(m), amp.draw_problem(n).x
        return partial(peers.numpy_amp, matrix, signal, matrix @ signal + 10**-1.5 * random.normal(size=m), 0.1, 30)

    return Call(lambda: 10 * np.log10(amp.simulate("amp", n, SEED).mse[-1]), {"numpy": dense} if n <= 2**13 else {}, 2)


def _simulate(name: str, n: int) -> Call:
    return Call(partial(amp.simulate, name, n, SEED, kappa=7))


def _predict(name: str, iterations: int) -> Call:
    return Call(partial(amp.state_evolution, name, kappa=7, iterations=iterations))


def _evolve(iterations: int) -> Call:
    return Call(lambda: list(amp.evolve("camp", iterations=iterations)))


def _iterate(n: int) -> Call:
    problem = amp.draw_problem(n, SEED)
    return Call(lambda: [run.mse[-1] for run in amp.iterate("oamp", problem)])


def _scalar(name: str, function: Callable[[float], object]) -> Job:
    """A function of a few numbers has no size, so its large input is ten times as many calls."""

    def call(count: int) -> Call:
        return Call(lambda: [function(rho) for rho in np.linspace(0.05, 0.3, count).tolist()])

    return Job(f"amp.{name}", "values of ρ", (2, 20), call)


JOBS = [
    Job("amp.simulate amp", "unknowns", UNKNOWNS, _amp, N_LOG_N),
    *(
        Job(f"amp.simulate {name}", "unknowns", UNKNOWNS, partial(_simulate, name), N_LOG_N)
        for name in amp.ALGORITHMS
        if name != "amp"
    ),
    *(
        Job(f"amp.state_evolution {name}", "iterations", (8, 80), partial(_predict, name), PREDICTION[name])
        for name in amp.ALGORITHMS
    ),
    Job("amp.evolve", "iterations", (8, 80), _evolve, PREDICTION["camp"]),
    Job("amp.iterate", "unknowns", UNKNOWNS, _iterate, N_LOG_N),
    Job("amp.draw_problem", "unknowns", UNKNOWNS, lambda n: Call(partial(amp.draw_problem, n, SEED)), N_LOG_N),
    Job(
        "amp.BernoulliGaussian.denoise", "unknowns", UNKNOWNS,
        lambda n: Call(partial(PRIOR.denoise, amp.draw_problem(n).x, 0.1)),
    ),
    _scalar("BernoulliGaussian.mmse", PRIOR.mmse),
    _scalar("fixed_point", lambda rho: amp.fixed_point(rho=rho, kappa=7)),
    _scalar("scalar_map", lambda rho: amp.scalar_map("oamp", rho=rho, kappa=7)),
    _scalar("donoho_tanner", amp.donoho_tanner),
    _scalar("phase_thresholds", lambda rho: amp.phase_thresholds(rho, 40)),
]  # fmt: skip
