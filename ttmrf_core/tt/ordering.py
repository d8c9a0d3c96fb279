"""An order of the variables that keeps the front of a sweep small."""

import heapq
import math

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference import graph as graphs
from ttmrf_core.inference.graph import FactorGraph
from ttmrf_core.lean import lean_kernel

_GREEDY_WORK = 200_000  # pairs of neighbours, over all starts
_MOST_STARTS = 24
_NARROW = 128  # labellings of a mean front: up to here, a better order would not repay even the greedy search
_WIDE = 14 * math.log(2)  # Below this cost, a better order would not repay the annealing.
_ANNEALING_WORK = 700_000_000
_MOST_MOVES = 400_000
_ORDER, _TRIED, _LEAVES, _FOUND, _WAS = range(5)  # the rows of the annealing's state


def sweep_order(graph: FactorGraph, search: bool) -> tuple[Ints, int]:
    """The cheapest of: the given order, reverse Cuthill-McKee, and greedy sweeps from several starts.

    With `search`, an order that is still wide is then annealed. Also returns the order's width: the
    most variables on its front.
    """
    count, log_sizes = len(graph.counts), np.log(graph.counts)
    first, adjacent = graphs.neighbours(count, graph.scope_starts, graph.scopes)

    def cost(order: Ints) -> int:
        """log Σ (the front's labellings) over the sweep, rounded so that a tie keeps the earlier candidate."""
        fronts = _fronts(*_stays(order, first, adjacent), log_sizes)
        return round(float(fronts.max()) + math.log(np.exp(fronts - fronts.max()).sum()))

    banded, narrow = graphs.banded_order(first, adjacent), math.log(_NARROW * count)
    orders = [np.arange(count), banded]
    costs = [cost(order) for order in orders]
    if min(costs) > narrow:
        tries = min(_MOST_STARTS, count, _GREEDY_WORK // (len(adjacent) + count))
        neighbours, starts = graphs.neighbour_sets(first, adjacent), np.linspace(0, count - 1, tries).astype(int)
        orders += [np.array(_greedy(neighbours, log_sizes.tolist(), start)) for start in banded[starts].tolist()]
    orders += [order[::-1] for order in orders]
    costs += map(cost, orders[len(costs) :])
    best, moves = orders[np.argmin(costs)], min(_MOST_MOVES, _ANNEALING_WORK // (len(adjacent) + 4 * count))
    if search and min(costs) > max(_WIDE, narrow) and moves > 20 * count:
        best = min(best, _annealed(best, first, adjacent, log_sizes, moves), key=cost)
    return best, round(_fronts(*_stays(best, first, adjacent), np.ones(count)).max())


def _stays(order: Ints, first: Ints, adjacent: Ints) -> tuple[Ints, Ints]:
    """The step at which each variable enters the front, and that at which the last of its neighbours has."""
    enters = np.empty(len(order), np.int64)
    enters[order] = np.arange(len(order))
    leaves = enters.copy()
    np.maximum.at(leaves, adjacent, np.repeat(enters, np.diff(first)))
    return enters, leaves


def _fronts(enters: Ints, leaves: Ints, weights: Floats) -> Floats:
    """The weight of the variables that have entered and still wait for a neighbour, after each step."""
    return np.cumsum(np.bincount(enters, weights) - np.bincount(leaves, weights, len(weights)), dtype=float)


def _annealed(order: Ints, first: Ints, adjacent: Ints, weights: Floats, moves: int) -> Ints:
    """Lower Σ front³ by moving short runs of variables."""
    count, (enters, leaves) = len(order), _stays(order, first, adjacent)
    turns, allowed = _proposals(count, moves)
    closed = np.insert(adjacent, first[:-1], np.arange(count)).astype(np.uint32)
    fronts = np.tile(np.append(0, _fronts(enters, leaves, weights)), (2, 1))
    state = np.array([order, order, leaves, leaves, leaves])
    _anneal(state, fronts, (first + np.arange(count + 1)).astype(np.uint32), closed, weights, turns, allowed)
    return np.asarray(state[_ORDER])


def _proposals(count: int, moves: int) -> tuple[Ints, Floats]:
    """Seeded moves, mostly short, and the factor by which each may raise the cost. It falls to 1."""
    where, far, long, luck = np.random.default_rng(0).random((moves, 4)).T
    sources, far = (where * count).astype(np.int64), 2 * far - 1
    targets = np.clip(sources + (far * far * far * count / 3).astype(np.int64), 0, count - 1)
    spans = np.abs(sources - targets) + 1
    runs = np.minimum(1 + (12 * long * long * long).astype(np.int64), spans)
    turns = np.column_stack([np.minimum(sources, targets), spans, np.where(sources < targets, runs, spans - runs)])
    return turns, np.exp(-0.01 * (1 - np.arange(moves) / moves) * np.log(luck))


@lean_kernel
def _anneal(
    state: Ints, fronts: Floats, first: Ints, near: Ints, weights: Floats, turns: Ints, allowed: Floats
) -> None:
    """Rotate each stretch (start, length, shift) of `turns`, unless the cost grows by more than its `allowed` factor.

    Only the fronts within the stretch change; `fronts` holds those before each step, as they are and as tried.
    `near` lists each variable with its neighbours.
    """
    total = 1.0
    for step in range(fronts.shape[1]):
        total += fronts[0, step] * fronts[0, step] * fronts[0, step]
    for move in range(len(turns)):
        low, span, shift = turns[move, 0], turns[move, 1], turns[move, 2]
        step, front, tried, found = low + span, fronts[0, low + span], total, 0
        while step > low:
            tried += front * front * front - fronts[0, step] * fronts[0, step] * fronts[0, step]
            fronts[1, step] = front
            step -= 1
            variable = state[_TRIED, step] = state[_ORDER, step + shift - span * (step + shift >= low + span)]
            front -= weights[variable]
            for k in range(first[variable], first[variable + 1]):
                leaves = state[_LEAVES, near[k]]
                if 0 <= leaves < low + span:  # It now leaves at this step. Mark it, by a negative number.
                    state[_LEAVES, near[k]], state[_FOUND, found], state[_WAS, found] = -1 - step, near[k], leaves
                    front, found = front + weights[near[k]], found + 1
        accepted = tried < total * allowed[move]
        for k in range(found):
            variable = state[_FOUND, k]
            state[_LEAVES, variable] = -1 - state[_LEAVES, variable] if accepted else state[_WAS, k]
        if accepted:
            total = tried
            for step in range(low, low + span):
                state[_ORDER, step], fronts[0, step + 1] = state[_TRIED, step], fronts[1, step + 1]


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
