"""Share each variable's preferences among its factors, so that no half of the model misjudges the other.

Rounding keeps what the swept half of a model finds likely. In a cold model that half may prefer all
spins down while the rest insists on up, and the winning sector is rounded away. Max-sum diffusion
moves energy between factors until they agree about every variable. The distribution does not change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference import graph as graphs
from ttmrf_core.inference.graph import FactorGraph, ranges, starts
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from .tables import Layout, Scopes

SWEEPS = 300
SETTLED = 1e-3  # nats; the sweeps end once nothing moves by as much
_MOST_WORK = 200_000_000  # table entries visited
# The rows of `progress`: how far each factor has moved; by link, how much of that it has seen, and two values in use.
_MOVED, _SEEN, _TOP, _LAST = range(4)

Factor = tuple[tuple[int, ...], Floats]  # a scope in ascending order, and its energies


@dataclass(frozen=True, eq=False)
class Factors(Sequence[Factor]):
    """The factors of a graph whose `unary` is 0. Some may have one variable."""

    graph: FactorGraph

    def __len__(self) -> int:
        return len(self.graph.scope_starts) - 1

    def __getitem__(self, index: Any) -> Any:
        graph, index = self.graph, range(len(self))[index]
        scope = graph.scopes[graph.scope_starts[index] : graph.scope_starts[index + 1]]
        table = graph.tables[graph.table_starts[index] : graph.table_starts[index + 1]]
        return tuple(scope.tolist()), -table.reshape(graph.counts[scope])


class Reduced(NamedTuple):
    """A model without the labels that a factor rules out, and so without its observed variables."""

    allowed: list[Ints]  # by variable
    factors: Factors  # over the variables that have a choice left; no scope lies within another
    constant: float  # +inf if no labelling is allowed; each variable then keeps its label 0
    magnitude: float  # of the energies that were added up, for the allowance for round-off


def reduced(model: Model) -> Reduced:
    counts, scopes = model.label_counts.astype(np.int64), model.scopes.astype(np.int64)
    sizes = np.multiply.reduceat(counts[scopes], model.scope_starts[:-1])
    graphs.limit("the tensor train", "table entries", sizes.sum(), graphs.MAX_ENTRIES)
    logs = model.tables[ranges(model.table_starts, sizes)] * np.repeat(-model.weights, sizes)
    given = graphs.assemble(counts, np.zeros(counts.sum()), model.scope_starts.astype(np.int64), scopes, logs)
    if (allowed := _consistent_labels(Factors(given))) is None:
        none, ones = scopes[:0], np.ones_like(counts)
        empty = graphs.assemble(ones, np.zeros(len(ones)), starts(none), none, logs[:0])
        return Reduced([np.zeros(1, np.int64)] * len(counts), Factors(empty), np.inf, 0.0)
    graph = graphs.restricted(given._replace(unary=np.where(allowed, 0.0, -np.inf)))
    labels = ranges(0 * counts, counts)[allowed]
    totals = np.cumsum(np.append(0.0, -graph.tables[graph.table_starts[:-1][np.diff(graph.table_starts) == 1]]))
    magnitude = largest_finite(graph.tables, graph.table_starts).sum() + np.abs(totals).sum()
    by_variable = [labels[first:end] for first, end in pairwise(graph.label_starts.tolist())]
    return Reduced(by_variable, Factors(_absorbed(graph)), float(totals[-1]), float(magnitude))


def largest_finite(values: Floats, bounds: Ints) -> Floats:
    """The greatest size of a finite value in each run, or 0."""
    return np.maximum.reduceat(np.where(np.isinf(values), 0.0, np.abs(values)), bounds[:-1])


def balanced(factors: Factors, sweeps: int = SWEEPS) -> tuple[Factors, float]:
    """Factors with the same sum, whose least energies agree at each variable; and the size of what moved."""
    if not factors:
        return factors, 0.0
    graph = factors.graph
    owners, variables, sizes = graph.owners[graph.edges], graph.scopes[graph.edges], np.diff(graph.table_starts)
    slots = starts(graph.counts[variables])
    links = np.column_stack([owners, graphs.strides(graph)[graph.edges], slots[:-1]])
    shifts, sweeps = np.zeros(slots[-1]), min(sweeps, _MOST_WORK // int(sizes[owners].sum()))
    progress = np.zeros((4, len(links)))
    progress[_MOVED] = SETTLED
    diffuse(graph.tables.copy(), graph.table_starts, graph.counts, graph.edge_starts, links, shifts, progress, sweeps)

    # Apply the total shifts to the given tables, so that the sweeps' round-off does not pile up in them.
    layout = Layout(graph.counts, Scopes(graph.scope_starts, graph.scopes), sizes)
    tables = graph.tables + layout.added_up(owners, Scopes(np.arange(len(slots)), variables), slots, shifts)
    return Factors(graph._replace(tables=tables)), float(largest_finite(shifts, slots).sum())


@lean_kernel
def diffuse(
    logs: Floats,
    bounds: Ints,
    counts: Ints,
    link_starts: Ints,
    links: Ints,
    shifts: Floats,
    progress: Floats,
    sweeps: int,
) -> None:
    """Find what to add to each factor along each of its variables. For a variable's label, the shifts sum to 0.

    Each variable has a run of links: (a factor, the variable's stride in it, where the shifts start). It rests
    until one of these factors has moved by SETTLED. A change that is the same for all labels does not count:
    it prefers none, and takes far longer to die down.
    """
    for _ in range(sweeps):
        resting = True
        for variable in range(len(counts)):
            first, end, labels, stirred = link_starts[variable], link_starts[variable + 1], counts[variable], False
            for link in range(first, end):
                stirred |= progress[_MOVED, links[link, 0]] - progress[_SEEN, link] >= SETTLED
            if not stirred:
                continue
            resting = False
            for label in range(labels):
                mean = others = 0.0
                for link in range(first, end):
                    factor, stride, top = links[link, 0], links[link, 1], -np.inf
                    entry, run = bounds[factor] + label * stride, stride
                    while entry < bounds[factor + 1]:
                        top = logs[np.uint64(entry)] if logs[np.uint64(entry)] > top else top
                        entry, run = (entry + 1, run - 1) if run > 1 else (entry + 1 + (labels - 1) * stride, stride)
                    progress[_TOP, link] = top
                    mean += top / (end - first)
                for link in range(first, end if mean > -np.inf else first):
                    factor, stride, slot = links[link, 0], links[link, 1], links[link, 2] + label
                    change, entry, run = mean - progress[_TOP, link], bounds[factor] + label * stride, stride
                    shifts[slot] = shifts[slot] + change if link < end - 1 else -others
                    others += shifts[slot]
                    progress[_MOVED, factor] += abs(change - progress[_LAST, link]) if label else 0.0
                    progress[_SEEN, link], progress[_LAST, link] = progress[_MOVED, factor], change
                    while entry < bounds[factor + 1]:
                        logs[np.uint64(entry)] += change
                        entry, run = (entry + 1, run - 1) if run > 1 else (entry + 1 + (labels - 1) * stride, stride)
        if resting:
            break


def _consistent_labels(factors: Factors) -> np.ndarray | None:
    """Which labels are left once none has a factor that forbids all remaining combinations with it; None if none."""
    graph = factors.graph
    allowed = np.ones(len(graph.unary), bool)
    strict = np.logical_or.reduceat(np.isinf(graph.tables), graph.table_starts[:-1])
    pending = set(np.flatnonzero(strict).tolist())
    while pending:
        scope, table = factors[pending.pop()]
        own = [allowed[graph.label_starts[v] : graph.label_starts[v + 1]] for v in scope]
        labels = [np.flatnonzero(mask) for mask in own]
        possible = np.isfinite(table[np.ix_(*labels)])
        if not possible.any():
            return None
        for axis, variable in enumerate(scope):
            supported = possible.any(axis=tuple(other for other in range(len(scope)) if other != axis))
            if not supported.all():
                own[axis][labels[axis]] = supported
                watching = graph.owners[graph.edges[graph.edge_starts[variable] : graph.edge_starts[variable + 1]]]
                pending.update(watching[strict[watching]].tolist())
    return allowed


def _absorbed(graph: FactorGraph) -> FactorGraph:
    """Add each factor that is no constant into one whose scope contains its own, and sort the scopes."""
    orders, sizes = np.diff(graph.scope_starts), np.diff(graph.table_starts)
    chosen = np.argsort(np.where(sizes > 1, -orders, 0), kind="stable")[: np.count_nonzero(sizes > 1)]
    given = Scopes(starts(orders[chosen]), graph.scopes[ranges(graph.scope_starts[chosen], orders[chosen])])
    hosts = _hosts(given, len(graph.counts))
    kept = chosen[np.unique(hosts, return_index=True)[1]]
    members = graph.scopes[ranges(graph.scope_starts[kept], orders[kept])]
    axes = Scopes(starts(orders[kept]), members[np.lexsort([members, np.repeat(np.arange(len(kept)), orders[kept])])])
    tables = Layout(graph.counts, axes, sizes[kept]).added_up(hosts, given, graph.table_starts[chosen], graph.tables)
    return graphs.assemble(graph.counts, graph.unary, *axes, tables)


def _hosts(scopes: Scopes, variable_count: int) -> Ints:
    """Number the scopes that lie within no earlier one. Each other gets the number of the first that holds it."""
    holding: list[set[int]] = [set() for _ in range(variable_count)]
    by_member = [holding[variable] for variable in scopes.variables.tolist()]
    hosts, kept = [], 0
    for first, end in pairwise(scopes.starts.tolist()):
        if common := set.intersection(*(own := sorted(by_member[first:end], key=len))):
            hosts.append(min(common))
        else:
            for held in own:
                held.add(kept)
            hosts.append(kept)
            kept += 1
    return np.array(hosts, np.int64)
