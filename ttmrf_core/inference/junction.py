"""Exact inference on a junction tree.

Lauritzen and Spiegelhalter, "Local computations with probabilities on graphical structures and their
application to expert systems", 1988. Each clique removes one variable x and leaves the rest, s:

    upward      message(s) = log Σ_x exp clique(x, s),   P(x | s) = exp(clique(x, s) − message(s))
    downward    P(x, s) = P(x | s) P(s)

Sums are held as logarithms and only probabilities as plain numbers, so no temperature is too low.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model
from ttmrf_core.mrf.model import checked_model

from . import graph as graphs
from .graph import NO_LABELLING, FactorGraph
from .ordering import Plan, plan
from .transfer import transfer_matrix, transfer_work

_JOB = "exact inference"
_QUICK_TRANSFER = 2**30
_FEW_LABELS = 16


@dataclass(frozen=True, eq=False)
class ExactResult:
    """log Z, and three answers that are computed when first read."""

    log_z: float  # −inf if every labelling is forbidden
    model: Model = field(repr=False)

    @cached_property
    def marginals(self) -> list[Floats]:
        """P(x_i), one array per variable."""
        allowed, graph, tree = self._problem()
        cliques, _ = _eliminate(graph, tree, maximise=False)
        kept, probabilities = np.zeros(len(graph.unary)), np.zeros(len(allowed))
        _downward(graph, tree, cliques, np.zeros(tree.message_starts[-1]), kept, *_scratch(graph, tree))
        probabilities[allowed] = kept
        return graphs.normalised(probabilities, graphs.starts(self.model.label_counts))

    @cached_property
    def labels(self) -> Ints:
        """A labelling of least energy."""
        allowed, graph, tree = self._problem()
        cliques, _ = _eliminate(graph, tree, maximise=True)
        counts, labels = graph.counts.tolist(), [0] * len(graph.counts)
        for step in reversed(range(len(counts))):
            variable, *rest = tree.members[tree.member_starts[step] : tree.member_starts[step + 1]].tolist()
            column = 0
            for other in rest:
                column = column * counts[other] + labels[other]
            table = cliques[tree.clique_starts[step] : tree.clique_starts[step + 1]].reshape(counts[variable], -1)
            labels[variable] = int(table[:, column].argmax())
        slots: Ints = np.flatnonzero(allowed)[graph.label_starts[:-1] + labels]
        return slots - graphs.starts(self.model.label_counts)[:-1]

    @cached_property
    def min_energy(self) -> float:
        """The least energy; +inf if every labelling is forbidden."""
        return self.model.energy(self.labels) if self.log_z > -math.inf else math.inf

    def _problem(self) -> tuple[np.ndarray, FactorGraph, Plan]:
        problem = _prepare(self.model) if self.log_z > -math.inf else None
        if problem is None:
            raise ValueError(f"{NO_LABELLING} and no minimiser")
        return problem


def exact(model: Model) -> ExactResult:
    """log Z, marginals and a minimiser of any model whose junction tree has tables of at most 2^26 entries.

    On a grid log Z comes from the transfer matrix, which reaches a little further than the rest.
    """
    work = transfer_work(checked_model(model, _JOB))
    if work <= _QUICK_TRANSFER and model.label_counts[0] <= _FEW_LABELS:
        return ExactResult(transfer_matrix(model), model)
    try:
        problem = _prepare(model)
    except ValueError:
        if work == math.inf:
            raise
        return ExactResult(transfer_matrix(model), model)
    return ExactResult(_eliminate(*problem[1:], maximise=False)[1] if problem else -math.inf, model)


def _prepare(model: Model) -> tuple[np.ndarray, FactorGraph, Plan] | None:
    """The labels that unary factors allow, the graph on them and its tree; None if a variable has none.

    The tree comes first, so a wide model is refused before its tables are copied.
    """
    counts = model.label_counts
    if counts.sum(dtype=float) <= graphs.MAX_ENTRIES:
        counts = graphs.allowed_counts(counts, graphs.unary_potentials(model, _JOB))
    if not counts.all():
        return None
    orders = np.diff(model.scope_starts)
    scopes = model.scopes[np.repeat(orders > 1, orders)].astype(np.int64)
    tree = plan(counts, *graphs.free_scopes(counts, graphs.starts(orders[orders > 1]), scopes))
    graph = graphs.factor_graph(model, _JOB)
    return graph.unary > -np.inf, graphs.restricted(graph), tree


def _eliminate(graph: FactorGraph, tree: Plan, maximise: bool) -> tuple[Floats, float]:
    """Every clique's table after the upward pass, and log Z or minus the least energy."""
    cliques, messages = np.empty(tree.clique_starts[-1]), np.empty(tree.message_starts[-1])
    _upward(graph, tree, cliques, messages, maximise, *_scratch(graph, tree))
    roots = np.diff(tree.member_starts) == 1
    return cliques, math.fsum(messages[tree.message_starts[:-1][roots]])


def _scratch(graph: FactorGraph, tree: Plan) -> tuple[Ints, Ints]:
    longest = (math.isqrt(np.diff(tree.clique_starts).max()) + 1) * int(graph.counts.max())
    return np.zeros(len(graph.counts), np.int64), np.zeros((2, min(longest, 2**26)), np.int64)


@lean_kernel
def _upward(
    graph: FactorGraph, tree: Plan, cliques: Floats, messages: Floats, maximise: bool, steps: Ints, places: Ints
) -> None:
    """Fill the cliques in order. Unless it maximises, leave P(x | s) in each."""
    factors = len(graph.table_starts) - 1
    for step in range(len(graph.counts)):
        members = tree.members[tree.member_starts[step] : tree.member_starts[step + 1]]
        clique = cliques[tree.clique_starts[step] : tree.clique_starts[step + 1]]
        message = messages[tree.message_starts[step] : tree.message_starts[step + 1]]
        for x in range(graph.counts[members[0]]):
            row, value = clique[x * len(message) :], graph.unary[graph.label_starts[members[0]] + x]
            for s in range(len(message)):
                row[s] = value
        for place in range(tree.term_starts[step], tree.term_starts[step + 1]):
            term = tree.terms[place]
            if term < factors:
                scope = graph.scopes[graph.scope_starts[term] : graph.scope_starts[term + 1]]
                table = graph.tables[graph.table_starts[term] :]
            else:
                scope = tree.members[tree.member_starts[term - factors] + 1 : tree.member_starts[term - factors + 1]]
                table = messages[tree.message_starts[term - factors] :]
            rows, columns = _align(graph.counts, members, scope, len(clique), steps, places)
            for i in range(rows):
                row, offset = clique[i * columns :], places[0, i]
                for j in range(columns):
                    row[j] += table[np.uint64(offset + places[1, j])]
        _remove_first(clique, message, maximise)


@helper
def _remove_first(clique: Floats, message: Floats, maximise: bool) -> None:
    size = len(message)
    labels = len(clique) // size
    for s in range(size):
        top = -np.inf
        for x in range(labels):
            top = max(top, clique[x * size + s])
        message[s] = top
        if not maximise:
            total = 0.0
            for x in range(labels):
                value = clique[x * size + s]
                clique[x * size + s] = weight = math.exp(value - top) if value < top else 1.0
                total += weight
            for x in range(labels):
                clique[x * size + s] /= total
            message[s] += math.log(total)


@lean_kernel
def _downward(
    graph: FactorGraph, tree: Plan, cliques: Floats, shared: Floats, marginals: Floats, steps: Ints, places: Ints
) -> None:
    """Turn each P(x | s) into P(x, s), and sum it into P(x) and into the P(s) of the cliques below."""
    factors = len(graph.table_starts) - 1
    for step in range(len(graph.counts) - 1, -1, -1):
        members = tree.members[tree.member_starts[step] : tree.member_starts[step + 1]]
        clique = cliques[tree.clique_starts[step] : tree.clique_starts[step + 1]]
        rest = shared[tree.message_starts[step] : tree.message_starts[step + 1]]
        if len(members) == 1:
            rest[0] = 1.0
        for x in range(graph.counts[members[0]]):
            row, total = clique[x * len(rest) :], 0.0
            for s in range(len(rest)):
                row[s] *= rest[s]
                total += row[s]
            marginals[graph.label_starts[members[0]] + x] = total
        for place in range(tree.term_starts[step], tree.term_starts[step + 1]):
            child = tree.terms[place] - factors
            if child >= 0:
                scope = tree.members[tree.member_starts[child] + 1 : tree.member_starts[child + 1]]
                rows, columns = _align(graph.counts, members, scope, len(clique), steps, places)
                for i in range(rows):
                    row, offset = clique[i * columns :], tree.message_starts[child] + places[0, i]
                    for j in range(columns):
                        shared[np.uint64(offset + places[1, j])] += row[j]


@helper
def _align(counts: Ints, members: Ints, scope: Ints, size: int, steps: Ints, places: Ints) -> tuple[int, int]:
    """See a clique as a near-square matrix: entry (i, j) lies at places[0, i] + places[1, j] in a table on `scope`."""
    stride = 1
    for axis in range(len(scope) - 1, -1, -1):
        steps[scope[axis]] = stride
        stride *= counts[scope[axis]]
    rows = columns = 1
    for axis in range(len(members) - 1, -1, -1):
        variable = members[axis]
        side, filled = (1, columns) if columns * columns < size else (0, rows)
        for label in range(1, counts[variable]):
            for i in range(filled):
                places[side, label * filled + i] = places[side, i] + label * steps[variable]
        if side:
            columns *= counts[variable]
        else:
            rows *= counts[variable]
        steps[variable] = 0
    return rows, columns
