"""Choose an elimination order, and lay out the junction tree that it gives.

Step t removes one variable. Its *clique* is that variable and all that share a table with it by then;
the *width* is the size of the largest clique, less one. The candidates are sweeps, which suit grids,
and greedy min-fill (Kjærulff, "Triangulation of graphs: algorithms giving small total state space", 1990).
"""

import heapq
import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Ints

from .graph import banded_order, neighbour_sets, neighbours, ranges, starts

MAX_TABLE = 2**26
MAX_MEMORY = 2**28  # entries of all cliques and messages
MAX_WORK = 2**33  # entries of each clique × tables added to it
MAX_VARIABLES = 2**17
_MIN_FILL_EFFORT = 2**20  # neighbours looked at
_GOOD_ENOUGH = 512  # entries a variable: filling them takes less time than trying one more order
_CACHED_SIZE = 2**16


class Plan(NamedTuple):
    """A junction tree. A clique lists its variables in the order of removal, and the first changes slowest."""

    member_starts: Ints  # (steps + 1,)
    members: Ints
    clique_starts: Ints  # (steps + 1,) where each clique's table lies
    message_starts: Ints  # (steps + 1,) and the table that is left of it without its first variable
    term_starts: Ints  # (steps + 1,)
    terms: Ints  # what each clique adds up: factor f as f, and the message of step t as factors + t


def plan(counts: Ints, scope_starts: Ints, scopes: Ints) -> Plan:
    """The cheapest junction tree found. Models of one structure share it."""
    if len(counts) + len(scopes) > _CACHED_SIZE:
        return _search(counts, scope_starts, scopes)
    return remembered_plan(*(part.astype(np.int64).tobytes() for part in (counts, scope_starts, scopes)))


@lru_cache(maxsize=16)
def remembered_plan(*structure: bytes) -> Plan:
    return _search(*(np.frombuffer(part, np.int64) for part in structure))


def _search(counts: Ints, scope_starts: Ints, scopes: Ints) -> Plan:
    first, adjacent = neighbours(len(counts), scope_starts, scopes)
    sweeps = [banded_order(first, adjacent), np.arange(len(counts))]
    best, budget = None, MAX_MEMORY
    if len(counts) <= MAX_VARIABLES:
        for order in chain(sweeps, _min_fill(counts, first, adjacent)):
            if found := _lay_out(order, counts, scope_starts, scopes, budget):
                best, budget = found, int(found.clique_starts[-1] + found.message_starts[-1]) - 1
                if budget < _GOOD_ENOUGH * len(counts):
                    break
    if best is None:
        width, bits = min(_front(order, counts, first, adjacent) for order in sweeps)
        raise ValueError(
            f"exact inference found no order that fits: the best sweep over these {len(counts)} variables has width "
            f"{width}, with tables of up to 2^{bits:.4g} entries; the limits are 2^26 entries a table, 2^28 in all, "
            "2^33 operations and 2^17 variables"
        )
    return best


def _front(order: Ints, counts: Ints, first: Ints, adjacent: Ints) -> tuple[int, float]:
    """The most variables that border on removed ones at once, and log₂ of the largest table that this allows."""
    step = np.argsort(order)
    reached = step.copy()
    np.minimum.at(reached, adjacent, np.repeat(step, np.diff(first)))
    size, bits = len(order), np.log2(counts)
    held = np.cumsum(np.bincount(reached, minlength=size) - 1)
    held_bits = np.cumsum(np.bincount(reached, bits, size) - bits[order]) + bits[order]
    return int(held.max()), float(held_bits.max())


def _min_fill(counts: Ints, first: Ints, adjacent: Ints) -> Iterator[Ints]:
    """Greedy orders that differ in how they break ties, as many as the effort allows."""
    effort = _MIN_FILL_EFFORT
    for attempt in range(4):
        effort -= len(counts) + len(adjacent)
        if effort < 0:
            return
        near = neighbour_sets(first, adjacent)
        ties = np.random.default_rng(attempt).permutation(len(counts)) if attempt else np.arange(len(counts))
        order, effort = _greedy(near, counts.tolist(), ties.tolist(), effort)
        if len(order) == len(counts):
            yield np.array(order)


def _greedy(near: list[set[int]], counts: list[int], ties: list[int], effort: int) -> tuple[list[int], int]:
    """Remove the variable whose neighbours lack the fewest links, until tables or effort run out."""
    order: list[int] = []
    heap: list[tuple[int, int, int, int]] = []
    current: dict[int, tuple[int, int, int, int]] = {}
    stale = set(range(len(near)))
    while effort > 0:
        for v in stale:
            current.pop(v, None)
            effort -= 1
            if len(near[v]) < 26 and (size := counts[v] * math.prod(counts[u] for u in near[v])) <= MAX_TABLE:
                current[v] = sum(len(near[v] - near[u]) - 1 for u in near[v]), size, ties[v], v
                heapq.heappush(heap, current[v])
                effort -= len(near[v])
        while heap and current.get(heap[0][-1]) != heap[0]:
            heapq.heappop(heap)
        if not heap:
            break
        order.append(v := current.pop(heap[0][-1])[-1])
        stale = set(near[v])
        for u in stale:
            near[u].remove(v)
        for a, b in combinations(near[v], 2):
            if b not in near[a]:
                stale |= near[a] & near[b]
                near[a].add(b)
                near[b].add(a)
    return order, effort


def _lay_out(order: Ints, counts: Ints, scope_starts: Ints, scopes: Ints, budget: int) -> Plan | None:
    """The junction tree of `order`, or None as soon as it passes a limit or `budget` entries."""
    steps, orders = np.argsort(order), np.diff(scope_starts)
    homes = np.minimum.reduceat(steps[scopes], scope_starts[:-1])
    factors = np.argsort(homes, kind="stable")
    touched = steps[scopes[ranges(scope_starts[factors], orders[factors])]]
    bounds = starts(orders[factors])[starts(np.bincount(homes, minlength=len(order)))].tolist()
    labels = counts[order].tolist()
    waiting: dict[int, set[int]] = {}
    cliques, sizes, parents = [], [], []
    for step, count in enumerate(labels):
        clique = sorted({step, *touched[bounds[step] : bounds[step + 1]].tolist(), *waiting.pop(step, ())})
        size = math.prod([labels[member] for member in clique])
        budget -= size + size // count
        if size > MAX_TABLE or budget < 0:
            return None
        if len(clique) > 1:
            waiting.setdefault(clique[1], set()).update(clique[1:])
        cliques.append(clique)
        sizes.append(size)
        parents.append(clique[1] if len(clique) > 1 else len(order))
    homes, entries = np.concatenate([homes, parents]), np.array(sizes)
    term_counts = np.bincount(homes, minlength=len(order))[: len(order)]
    if entries @ (term_counts + 1) > MAX_WORK:
        return None
    members = starts(np.array([len(clique) for clique in cliques])), order[list(chain.from_iterable(cliques))]
    tables = starts(entries), starts(entries // counts[order])
    return Plan(*members, *tables, starts(term_counts), np.argsort(homes, kind="stable"))
