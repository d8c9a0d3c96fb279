"""Algorithm 1 of Novikov et al.: multiply a vector by one matrix after another, rounding as it goes."""

import math
from collections.abc import Callable, Generator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.checks import TooLargeError
from ttmrf_core.jit import kernel
from ttmrf_core.lean import lean_helper

from .gates import (
    END,
    FIRST,
    LEFT,
    NEITHER,
    PUT,
    PUT_SIZE,
    RIGHT,
    ROUND_OFF,
    SIZE_IN,
    SIZE_OUT,
    TAKE,
    TAKEN_SIZE,
    Gates,
)
from .splitting import pivoted_qr, transpose, truncated_svd
from .stacks import CENTRE, UNDERFLOW, Train, all_ones, join, keep_whole, outer_bonds, put_factors, take_cores

MAX_WORK = 5e9  # Σ rows · columns · min(rows, columns) over a sweep's SVDs: a few seconds
_QR_SAVES = 2 / 3  # of that work
_TELLING = 1 / 25  # of that work: once so much is done, the rest can be forecast
_SUNK = 0.7  # Work already done counts for less, so that a sweep near the limit is refused early or not at all.
_WORK_AT_ONCE = 2e7
_WORK_OF_A_STEP = 1e4  # what even the smallest SVD costs, in the same unit
_MAX_BLOCK = 2**24  # numbers in one step's matrix


class TooWideError(TooLargeError):
    """A sweep has run past its limit on work or memory."""


class Sweep(NamedTuple):
    """f_i = round(B_i f_(i−1)), from f_0 to the last step, where f is a number."""

    log_norms: Floats  # (steps + 1,) log ‖f_i‖
    log_residuals: Floats  # (steps + 1,) log of a bound on ‖B_i f_(i−1) − f_i‖, round-off included
    ranks: Ints  # (steps,) of the bond that each step cut; 1 if it cut none
    last: float  # the last f over its norm: 1 or −1, or 0 if it vanished
    work: float
    train: Train | None  # with every step's cores, if they were kept


def sweep(
    gates: Gates, tolerance: float, max_rank: int, *, restart: int = 0, keep: bool = False, by_qr: bool = False
) -> Generator[float, None, Sweep]:
    """Yield the share done now and then, and return the sweep.

    With `restart`, start from the all-ones vector after that many gates. `keep` stores what marginals need.
    `by_qr` rounds several times sooner than the SVD, and less well: for fine tolerances, or if norms alone matter.
    Any sweep turns to it if that lets it finish within the limit.
    """
    steps = gates.steps[restart:]
    train, log_start = all_ones(gates, restart)
    norms, residuals, works = np.empty((3, len(steps)))
    ranks, done, work, saved = np.ones(len(steps), np.int64), 0, 0.0, 0.0
    forecaster = lru_cache(1)(partial(_forecaster, gates, restart))
    while True:
        done, spent, block = multiply_and_round(
            steps, gates.rows, gates.columns, gates.values, train, done,
            tolerance, max_rank, by_qr, keep, norms, residuals, ranks, works,
        )  # fmt: skip
        work, saved = work + spent, saved + by_qr * spent * _QR_SAVES
        if done == len(steps):
            break
        ahead = forecaster(int(ranks.max()))(works[:done]) if work > _TELLING * MAX_WORK else 0.0
        by_qr |= work + ahead > MAX_WORK
        hopeless = _SUNK * (work - saved) + max(ahead * (1 - _QR_SAVES), works[done]) > MAX_WORK
        too_large = block > _MAX_BLOCK or train.used.max() > 2 * _MAX_BLOCK
        if hopeless or too_large:
            raise TooWideError(
                f"this model is too wide to finish: its front has width {gates.width}, and the rank reached "
                f"{ranks.max()} by step {done:,} of {len(steps):,}; raise the tolerance or lower max_rank"
            )
        if train.used.max() + block > train.numbers.shape[1]:
            numbers = np.empty((3, 2 * (train.used.max() + block)))
            numbers[:, : train.used.max()] = train.numbers[:, : train.used.max()]
            train = train._replace(numbers=numbers)
        else:
            yield done / len(steps)
    log_norms = np.cumsum(np.concatenate([[log_start], np.log(norms)]))
    log_norms[-1] = math.fsum([log_start, *np.log(norms).tolist()])
    log_residuals = np.concatenate([[-np.inf], log_norms[:-1] + np.log(residuals)])
    last = float(train.numbers[CENTRE, train.cores[CENTRE, 0, 0]])
    return Sweep(log_norms, log_residuals, ranks, last, work, train if keep else None)


def _forecaster(gates: Gates, restart: int, rank: int) -> Callable[[Floats], float]:
    """From the work of the steps so far, that of the rest.

    Each is taken to cost the same share of what it would at `rank` as did the last passes over the front.
    """
    bonds = gates.highest_ranks(rank)
    most = (_WORK_OF_A_STEP + bonds.prod(axis=0) * bonds.min(axis=0) * gates.inside**1.5)[restart:]

    def work_ahead(works: Floats) -> float:
        done, recent = len(works), min(4 * gates.width, len(works))
        return float(works[-recent:].sum() / most[done - recent : done].sum() * most[done:].sum())

    return work_ahead


@kernel
def multiply_and_round(
    steps: Ints, rows: Ints, columns: Ints, values: Floats, train: Train, first: int,
    tolerance: float, max_rank: int, by_qr: bool, keep: bool,
    norms: Floats, residuals: Floats, ranks: Ints, works: Floats,
) -> tuple[int, float, int]:  # fmt: skip
    """Keep f as a train of unit norm whose stacks are orthogonal. One SVD of the centre then rounds it all.

    Norms and residuals are relative to the previous f. Pauses before a step that would overrun the
    room or the time slice, and returns its index, the work done, and that step's size.
    """
    spent, used = 0.0, train.used
    for i in range(first, len(steps)):
        step = steps[i]
        before, after = outer_bonds(train, step[TAKE])
        height = before * (step[SIZE_OUT] if step[PUT] == RIGHT else step[PUT_SIZE])
        width = after * (step[PUT_SIZE] if step[PUT] == RIGHT else step[SIZE_OUT])
        size = before * after * max(step[PUT_SIZE] * step[SIZE_OUT], step[TAKEN_SIZE] * step[SIZE_IN])
        work = _WORK_OF_A_STEP + before * after * (step[END] - step[FIRST]) + size * float(min(height, width))
        works[i], full = work, max(max(used[0], used[1]), used[2]) + size > train.numbers.shape[1]
        if full or (spent > 0 and spent + work > _WORK_AT_ONCE):
            return i, spent, size
        spent += work

        old, new = np.zeros(size), np.zeros(height * width)
        take_cores(train, i, step[TAKE], keep)
        join(old, train.numbers, train.touched[i], step[TAKE], step[TAKEN_SIZE], step[SIZE_IN])
        add_product(new, old, 1.0, step, rows, columns, values, before, after)
        if step[PUT] == NEITHER:
            norms[i], dropped = keep_whole(train, i, step, new, before, after), 0.0
        else:
            # The put core's index and outer bond run along `basis`, and the centre's along `weights`.
            own, other = (height, width) if step[PUT] == LEFT else (width, height)
            basis, weights = np.zeros(len(new)), np.zeros(len(new) + other)
            if step[PUT] == RIGHT:
                transpose(old, new, height, width)
                new = old
            if by_qr:
                ranks[i], kept, dropped = pivoted_qr(new, basis, weights, own, other, tolerance, max_rank)
            else:
                spectrum = np.zeros(own if own < other else other)
                ranks[i], kept, dropped = truncated_svd(new, basis, weights, spectrum, own, other, tolerance, max_rank)
            norms[i] = kept if kept > UNDERFLOW else UNDERFLOW
            put_factors(train, i, step, basis, weights, own, other, ranks[i], norms[i])
        terms = (step[END] - step[FIRST]) / (step[PUT_SIZE] * step[SIZE_OUT])
        noise = 4 * (2 * ranks[i] + 4 + terms) * ROUND_OFF  # of the SVD, and of the product's sums
        residuals[i] = dropped + noise * norms[i] + 4 * UNDERFLOW
    return len(steps), spent, 0


@lean_helper
def add_product(
    new: Floats, old: Floats, factor: float, step: Ints,
    rows: Ints, columns: Ints, values: Floats, before: int, after: int,
) -> None:  # fmt: skip
    """new += factor · gate · old, where the gate acts on the middle index of [before, index, after]."""
    inputs, outputs = step[TAKEN_SIZE] * step[SIZE_IN], step[PUT_SIZE] * step[SIZE_OUT]
    for a in range(before):
        for entry in range(step[FIRST], step[END]):
            source, target = (a * inputs + columns[entry]) * after, (a * outputs + rows[entry]) * after
            weight = factor * values[entry]
            for b in range(after):
                new[np.uint64(target + b)] += weight * old[np.uint64(source + b)]
