"""The steps of a sweep over any model.

The stacks hold the front's variables as raw indices, which keeps every gate non-negative. In each
variable's *turn*, the centre travels past its neighbours on the front. It carries copies of the labels
that the variable's factors still need, multiplies each factor in as soon as it has them all, and sums
out the neighbours that are finished. The new variable is then put down where the journey ends.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Ints
from ttmrf_core.inference.graph import FactorGraph, ranges, starts

from .gates import LEFT, NEITHER, RIGHT
from .tables import NONE


class Plan(NamedTuple):
    """One entry for each step. A variable is NONE where the step has no such one."""

    take: Ints  # the side
    taken: Ints  # the variable
    put: Ints
    kept: Ints
    entering: Ints
    carried: Ints  # (the most at once, steps + 1) the centre's variables before each step, and after the last
    hosts: Ints  # (factors,) the step that multiplies each in


class _Walk(NamedTuple):
    take: Ints  # by step; NEITHER at the step that puts the new variable down
    taken: Ints
    approaching: Ints  # 1 on the way to the neighbours, before the journey past them
    turns: Ints


def plan(graph: FactorGraph, order: Ints, most_steps: int, most_entries: int) -> Plan | None:
    """None if the steps, or the entries of their gates, are too many. No scope of `graph` lies within another."""
    count, enters = len(order), np.argsort(order)
    closes = np.maximum.reduceat(enters[graph.scopes], graph.scope_starts[:-1])[graph.owners]
    leaves = enters.copy()
    np.maximum.at(leaves, graph.scopes, closes)
    # A turn has a copy of its own variable, and of each other one in the factors that it completes.
    keys = np.concatenate([closes * count + graph.scopes, enters * count + np.arange(count)])
    copies, copy_of = np.unique(keys, return_inverse=True)
    turns, variables = np.divmod(copies, count)
    own = enters[variables] == turns
    if (walk := _walk(order, leaves, turns[~own], variables[~own], most_steps)) is None:
        return None
    made, dropped, hosts = _lives(graph, walk, copies, own, copy_of[: len(closes)])
    steps, bits = len(walk.take), np.log2(graph.counts)
    held = np.cumsum(
        np.bincount(made, bits[variables], steps) - np.bincount(dropped + 1, bits[variables], steps + 1)[:-1]
    )
    passed = np.where(walk.taken == NONE, 0.0, bits[walk.taken])
    passed[made[~own]] = 0.0
    if np.exp2(np.minimum(held + passed, 100)).round().sum() > most_entries:
        return None

    entering = np.full(steps, NONE)
    entering[made[own]] = variables[own]
    placing = walk.take == NEITHER
    moved = np.where(placing, order[walk.turns], walk.taken)
    kept = np.where(leaves[moved] + walk.approaching > walk.turns, moved, NONE)
    put = np.where(kept == NONE, NEITHER, np.where(walk.take == LEFT, RIGHT, LEFT))
    oldest_first = np.argsort(2 * made + own)
    carried = _carried(variables[oldest_first], made[oldest_first], dropped[oldest_first], steps)
    return Plan(walk.take, walk.taken, put, kept, entering, carried, hosts)


def _walk(order: Ints, leaves: Ints, turns: Ints, neighbours: Ints, most_steps: int) -> _Walk | None:
    """Move the centre along the front, of which `front[:position]` is the left stack."""
    last_turn, needed, bounds = leaves.tolist(), neighbours.tolist(), starts(np.bincount(turns, minlength=len(order)))
    front, position, taken = list[int](), 0, list[int]()
    legs: list[int] = []  # a side and a number of steps, for each turn's approach, journey and putting down
    for turn, (variable, (first, end)) in enumerate(zip(order.tolist(), pairwise(bounds.tolist()), strict=True)):
        if first == end:
            legs += NEITHER, 0, NEITHER, 0
        else:
            places = sorted(map(front.index, needed[first:end]))
            low, high = places[0], places[-1] + 1
            met = front[low:high]
            # End on a neighbour that is finished, so that the new variable takes its place; else start nearby.
            left_done, right_done = last_turn[met[0]] == turn, last_turn[met[-1]] == turn
            rightwards = right_done if left_done != right_done else 2 * position <= low + high
            start = low if rightwards else high
            taken += front[position:start] if start > position else front[start:position][::-1]
            taken += met if rightwards else met[::-1]
            legs += RIGHT if start > position else LEFT, abs(start - position), RIGHT if rightwards else LEFT, len(met)
            front[low:high] = staying = [other for other in met if last_turn[other] > turn]
            position = low + len(staying) * rightwards
        stays = last_turn[variable] > turn
        if placing := stays or first == end:
            taken.append(NONE)
        legs += NEITHER, placing
        if stays:
            front.insert(position, variable)
            position += 1
        if len(taken) > most_steps:
            return None
    sides, lengths = np.array(legs).reshape(-1, 2).T
    turns, kinds = np.divmod(np.repeat(np.arange(len(sides)), lengths), 3)
    return _Walk(np.repeat(sides, lengths), np.array(taken), (kinds == 0).astype(np.int64), turns)


def _lives(graph: FactorGraph, walk: _Walk, copies: Ints, own: Ints, copy_of: Ints) -> tuple[Ints, Ints, Ints]:
    """The steps that make each copy and that drop it, and the step at which each factor has all its copies."""
    bounds, count = starts(np.bincount(walk.turns)), len(graph.counts)
    journeys = np.flatnonzero((walk.approaching == 0) & (walk.taken != NONE))
    keys = walk.turns[journeys] * count + walk.taken[journeys]
    by_key = np.argsort(keys)
    made = bounds[copies // count]
    made[~own] = journeys[by_key[np.searchsorted(keys, copies[~own], sorter=by_key)]]
    hosts = np.maximum.reduceat(made[copy_of], graph.scope_starts[:-1])
    made[own] = bounds[1:] - 1
    dropped = made.copy()
    np.minimum.at(made, copy_of, hosts[graph.owners])
    np.maximum.at(dropped, copy_of, hosts[graph.owners])
    return made, dropped, hosts


def _carried(variables: Ints, made: Ints, dropped: Ints, steps: int) -> Ints:
    before = ranges(made + 1, dropped - made)
    by_step, loads = np.argsort(before, kind="stable"), np.bincount(before, minlength=steps + 1)
    carried = np.full((loads.max(), steps + 1), NONE)
    carried[ranges(0 * loads, loads), before[by_step]] = np.repeat(variables, dropped - made)[by_step]
    return carried
