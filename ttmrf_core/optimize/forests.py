"""Builds the oracle of a pairwise model from a cover of its edges by forests."""

from typing import Any

import numpy as np

from ttmrf_core.arrays import Ints
from ttmrf_core.checks import TooLargeError
from ttmrf_core.lean import lean_kernel

from .forest_oracle import ARC, ITEM, NODE, ForestOracle
from .pairwise import Pairwise, spans
from .splits import breadth_first

MAX_STATES = 2**28  # over all copies


def forest_oracle(graph: Pairwise, forests: Ints, edges: Ints, penalty: float) -> ForestOracle:
    """An oracle at λ = 0, not yet evaluated. Forest forests[i] holds the edge edges[i]."""
    counts = np.diff(graph.starts)
    variables = len(counts)
    alone = np.setdiff1d(np.arange(variables), [graph.first, graph.second])
    width = forests.max(initial=0) + 1
    keys = np.concatenate([graph.first[edges] * width + forests, graph.second[edges] * width + forests, alone * width])
    keys, copy_of = np.unique(keys, return_inverse=True)
    owners, ends = keys // width, copy_of[: 2 * len(edges)].reshape(2, -1)

    uses = np.bincount(edges, minlength=len(graph.first))
    shared = np.flatnonzero(uses > 1)
    sizes = counts[graph.first[shared]] * counts[graph.second[shared]]
    items = _items(np.concatenate([np.bincount(owners), uses[shared]]), np.concatenate([counts, sizes]))
    tables = graph.tables[spans(graph.table_starts[shared], sizes)] * np.repeat(graph.weights[shared], sizes)
    states = int(items["copies"] @ items["states"])
    copy_at = np.repeat(items["states"], items["copies"])
    copy_at = np.cumsum(copy_at) - copy_at

    # After the copies' costs come room for the polish, a zero for the roots' absent edges, and the tables.
    zero = states + len(graph.unary)
    arcs = _arcs(graph, zero + 1)
    links, edge_choices = arcs[:, edges], np.full(len(edges), -1)
    copied = np.flatnonzero(uses[edges] > 1)
    copied = copied[np.argsort(edges[copied], kind="stable")]
    edge_choices[copied] = len(keys) + np.arange(len(copied))
    links["table"][:, copied], links["weight"][:, copied] = copy_at[edge_choices[copied]], 1.0
    links["other"] = ends[::-1]
    nodes = _trees(breadth_first(len(keys), *ends), links, edge_choices, zero)
    nodes["at"], nodes["labels"] = copy_at[nodes["choice"]], counts[owners[nodes["choice"]]]

    holders = arcs["other"][::-1].ravel()
    arc_starts = np.concatenate([[0], np.cumsum(np.bincount(holders, minlength=variables))])
    by_holder = arcs.ravel()[np.argsort(holders, kind="stable")]
    blocks, free_nodes = _free_forests(graph, arcs, arc_starts, by_holder["other"].copy(), zero)
    free_nodes["at"], free_nodes["labels"] = states + graph.starts[free_nodes["choice"]], counts[free_nodes["choice"]]
    return ForestOracle(
        items, np.concatenate([graph.unary, tables]), nodes, arc_starts, by_holder, blocks, free_nodes, penalty,
        prices=np.zeros(2 * states),
        costs=np.concatenate([np.zeros(zero + 1), graph.tables]),
        choices=np.zeros(len(copy_at), np.int64),
    )  # fmt: skip


def _items(copies: Ints, states: Ints) -> Any:
    if copies @ states > MAX_STATES:
        raise TooLargeError(f"the trees would hold {copies @ states:,} costs; the limit is {MAX_STATES:,}")
    items = np.zeros(len(copies), ITEM)
    items["copies"], items["states"] = copies, states
    for name, sizes in (("first", copies), ("at", copies * states), ("theta", states)):
        items[name] = np.cumsum(sizes) - sizes
    return items


def _arcs(graph: Pairwise, tables_at: int) -> Any:
    """Every edge as its first variable sees it, and below that as its second does."""
    arcs = np.zeros((2, len(graph.first)), ARC)
    arcs["other"] = graph.second, graph.first
    arcs["table"], arcs["weight"] = tables_at + graph.table_starts, graph.weights
    arcs["own"][0] = arcs["far"][1] = np.diff(graph.starts)[graph.second]
    arcs["own"][1] = arcs["far"][0] = 1
    return arcs


def _trees(order: Ints, arcs: Any, edge_choices: Ints, zero: int) -> Any:
    """Nodes in `order`, each with its one edge to an earlier node, if it has one."""
    nodes, place = np.zeros(len(order), NODE), np.argsort(order)
    nodes["choice"], nodes["parent"], nodes["edge_choice"], nodes["table"] = order, -1, -1, zero
    second, first = place[arcs["other"]]
    children, upward = np.maximum(first, second), np.where(first > second, arcs[0], arcs[1])
    if len(np.unique(children)) < len(children):
        raise ValueError("a tree of the split has a cycle")
    nodes["parent"][children], nodes["edge_choice"][children] = np.minimum(first, second), edge_choices
    for name in ("table", "own", "far", "weight"):
        nodes[name][children] = upward[name]
    return nodes


def _free_forests(graph: Pairwise, arcs: Any, arc_starts: Ints, neighbours: Ints, zero: int) -> tuple[Ints, Any]:
    """Two partitions of the variables into sets with no cycle among them, which can be re-solved exactly."""
    count = len(arc_starts) - 1
    order, sizes, parts = breadth_first(count, graph.first, graph.second), [[0]], []
    for turn, visits in enumerate((order, order[::-1].copy())):
        sets = np.full(count, -1)
        _acyclic_sets(visits, arc_starts, neighbours, sets, np.zeros(count + 1, np.int64))
        inner = arcs[:, sets[graph.first] == sets[graph.second]]
        nodes = _trees(visits[np.argsort(sets[visits], kind="stable")], inner, np.full(inner.shape[1], -1), zero)
        nodes["parent"][nodes["parent"] >= 0] += turn * count
        sizes.append(np.bincount(sets).tolist())
        parts.append(nodes)
    return np.cumsum(np.concatenate(sizes)), np.concatenate(parts)


@lean_kernel
def _acyclic_sets(order: Ints, starts: Ints, neighbours: Ints, sets: Ints, met: Ints) -> None:
    """Put each variable in the first set that holds at most one of its earlier neighbours."""
    for variable in order:
        for arc in range(starts[variable], starts[variable + 1]):
            met[sets[neighbours[arc]]] += 1
        chosen = 0
        while met[chosen] > 1:
            chosen += 1
        for arc in range(starts[variable], starts[variable + 1]):
            met[sets[neighbours[arc]]] = 0
        sets[variable] = chosen
