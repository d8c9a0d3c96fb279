"""An order of the variables that keeps the front of a sweep small."""

import heapq
import math
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference import graph
from ttmrf_core.jit import kernel

_GREEDY_WORK = 200_000  # pairs of neighbours, over all starts
_MOST_STARTS = 24
_NARROW = 128  # labellings of a mean front: up to here, a better order would not repay even the greedy search
_WIDE = 14 * math.log(2)  # Below this cost, a better order would not repay the annealing.
_ANNEALING_WORK = 700_000_000
_MOST_MOVES = 400_000


def sweep_order(sizes: Sequence[int], scopes: Sequence[Sequence[int]], search: bool) -> tuple[list[int], int]:
    """The cheapest of: the given order, reverse Cuthill-McKee, and greedy sweeps from several starts.

    With `search`, an order that is still wide is then annealed, for about a second. Also returns the
    order's width: the most variables on its front.
    """
    orders = np.array([len(scope) for scope in scopes], np.int64)
    first, adjacent = graph.neighbours(len(sizes), graph.starts(orders), np.fromiter(chain(*scopes), np.int64))
    pairs = np.column_stack([np.repeat(np.arange(len(sizes)), np.diff(first)), adjacent])
    banded, log_sizes = graph.banded_order(first, adjacent).tolist(), np.log(sizes)
    cost, candidates = partial(_cost, pairs=pairs, weights=log_sizes), [list(range(len(sizes))), banded]
    narrow = math.log(_NARROW * len(sizes))
    if min(map(cost, candidates)) > narrow:
        count = min(_MOST_STARTS, len(sizes), _GREEDY_WORK // (len(pairs) + len(sizes)))
        neighbours, starts = graph.neighbour_sets(first, adjacent), np.linspace(0, len(sizes) - 1, count).astype(int)
        candidates += [_greedy(neighbours, log_sizes.tolist(), banded[at]) for at in starts]
    best = min(candidates + [order[::-1] for order in candidates], key=cost)
    moves = min(_MOST_MOVES, _ANNEALING_WORK // (len(pairs) + 4 * len(sizes)))
    if search and cost(best) > max(_WIDE, narrow) and moves > 20 * len(sizes):
        annealed = _anneal(np.array(best), pairs, log_sizes, np.random.default_rng(0).random((moves, 4))).tolist()
        best = min(best, annealed, key=cost)
    return best, int(_fronts(np.array(best), pairs, np.ones(len(sizes))).max())


def _cost(order: list[int], pairs: Ints, weights: Floats) -> float:
    """log Σ (the front's number of labellings) over the sweep, rounded so that a tie keeps the earlier candidate."""
    return round(float(np.logaddexp.reduce(_fronts(np.array(order), pairs, weights))))


@kernel
def _fronts(order: Ints, pairs: Ints, weights: Floats) -> Floats:
    """The weight of the variables that have entered and still wait for a neighbour, after each step."""
    enters, fronts = np.empty(len(order), np.int64), np.zeros(len(order))
    for step in range(len(order)):
        enters[order[step]] = step
    leaves = enters.copy()
    for pair in range(len(pairs)):
        leaves[pairs[pair, 0]] = max(leaves[pairs[pair, 0]], enters[pairs[pair, 1]])
    for variable in range(len(order)):
        fronts[enters[variable]] += weights[variable]
        fronts[leaves[variable]] -= weights[variable]
    for step in range(1, len(order)):
        fronts[step] += fronts[step - 1]
    return fronts


@kernel
def _anneal(order: Ints, pairs: Ints, weights: Floats, uniforms: Floats) -> Ints:
    """Lower Σ front³ by moving short runs of variables; each row of `uniforms` decides one move."""
    n, cost = len(order), np.inf
    for move in range(len(uniforms)):
        where, far, long, luck = uniforms[move, 0], uniforms[move, 1], uniforms[move, 2], uniforms[move, 3]
        source = int(where * n)
        target = min(max(source + int((2 * far - 1) ** 3 * n / 3), 0), n - 1)
        first, span = min(source, target), abs(source - target) + 1
        run = min(1 + int(12 * long**3), span)
        moved, total = order.copy(), 0.0
        for k in range(span):
            moved[first + k] = order[first + (k + (run if source < target else span - run)) % span]
        for front in _fronts(moved, pairs, weights):
            total += front**3
        if math.log(total + 1) < cost - 0.01 * (1 - move / len(uniforms)) * math.log(luck):
            order, cost = moved, math.log(total + 1)
    return order


def _greedy(neighbours: list[set[int]], weights: list[float], start: int) -> list[int]:
    """Always take the variable next to the front that enlarges the front least."""
    waiting = [set(others) for others in neighbours]  # the neighbours not yet taken
    relief = [0.0] * len(weights)  # the weight of the front's variables that wait for this one alone
    order: dict[int, None] = {}
    heap: list[tuple[float, int, int]] = []

    def offer(variable: int) -> None:
        growth = (weights[variable] if waiting[variable] else 0.0) - relief[variable]
        heapq.heappush(heap, (growth, len(waiting[variable]), variable))

    for seed in (start, *range(len(weights))):
        offer(seed)
        while heap:
            variable = heapq.heappop(heap)[2]
            if variable in order:
                continue
            order[variable] = None
            for other in neighbours[variable]:
                waiting[other].discard(variable)
            for other in (variable, *neighbours[variable]):
                if other not in order:
                    offer(other)
                elif len(waiting[other]) == 1:
                    (awaited,) = waiting[other]
                    relief[awaited] += weights[other]
                    offer(awaited)
    return list(order)
