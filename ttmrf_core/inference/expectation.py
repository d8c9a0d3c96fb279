"""TreeEP (Minka and Qi, "Tree-structured approximations by expectation propagation", 2003).

q is a distribution on a spanning tree, and each factor ψ_f stands in it as a tree-shaped term t_f. An update is

    cavity = q / t_f,    Z_f = Σ cavity · ψ_f,    q = the tree with the pair marginals of cavity · ψ_f / Z_f,

and then t_f = q / cavity. Since q starts uniform, log Z ≈ Σ_i log(labels_i) + Σ_f log Z_f. Fixing the factor's
variables, one *case* at a time, cuts its loop. q is held as log q(root) and log q(x_i | the next variable toward the
root). With the root moved into the factor's scope, only the subtree that spans the scope changes.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.jit import helper
from ttmrf_core.lean import lean_kernel
from ttmrf_core.mrf import Model

from . import spanning
from .fixed_point import FixedPoint, failed, log_floor, stopped, stopping_rule
from .graph import MAX_ENTRIES, MAX_WORK, FactorGraph, factor_graph, limit, log_add, starts
from .spanning import JOB, Sites

_MAX_SIZE = 2**17


class _Tree(NamedTuple):
    counts: Ints
    toward: Ints  # (variables,) the next variable toward the root; −1 at the root
    places: Ints  # (variables,) where log q(x_i | toward) lies in `logs`, with x_i fastest
    logs: Floats
    root: Floats  # log q(root)
    pair: Floats  # room for one table
    path: Ints  # room for one path


def tree_ep(model: Model, max_iterations: int = 1000, tolerance: float = 1e-9) -> FixedPoint:
    """Update the factors off the tree in turn, until none moves a probability by more than `tolerance`.

    The tree joins the pairs with the most mutual information. The result is exact if at most one factor is off it.
    """
    max_iterations, tolerance = stopping_rule(max_iterations, tolerance)
    graph = factor_graph(model, JOB)
    orders = np.diff(graph.scope_starts)
    limit(JOB, "variables and pairs", len(graph.counts) + orders @ (orders - 1) // 2, _MAX_SIZE)
    limit(JOB, "operations to choose its tree", orders**2 @ np.diff(graph.table_starts), 2**28)
    parents, order = spanning.spanning_tree(graph)
    sites = spanning.sites(graph, parents, order)
    room = int((sites.cases * np.diff(sites.node_starts)).max()) * int(graph.counts.max())
    limit(JOB, "table entries", 2 * room + sites.term_starts[-1] + graph.counts @ graph.counts[parents], MAX_ENTRIES)
    limit(JOB, "operations at this max_iterations", sites.work * max_iterations, MAX_WORK)
    tree, terms, log_zs = _uniform(graph, parents), np.zeros(sites.term_starts[-1]), np.zeros(len(sites.cases))
    tables, scratch = np.concatenate([graph.tables, graph.unary]), np.empty((2, room))
    arguments = tree, sites, tables, terms, log_zs, scratch[0], scratch[1], log_floor(graph)
    _update(*arguments, 0, sites.on_tree, 1, tolerance)
    iterations, change = _update(*arguments, sites.on_tree, len(log_zs), max_iterations, tolerance)
    if np.isinf(log_zs).any():
        return failed(graph, iterations)
    log_z = math.fsum([*np.log(graph.counts), *log_zs])
    return stopped(graph, log_z, _log_marginals(tree), iterations, change, tolerance)


def _uniform(graph: FactorGraph, parents: list[int]) -> _Tree:
    counts, toward = graph.counts, np.array([-1, *parents[1:]])
    sizes = counts * np.where(toward < 0, 1, counts[toward])
    logs, root = np.repeat(-np.log(counts), sizes), np.full(counts.max(), -math.log(counts[0]))
    return _Tree(counts, toward, starts(sizes), logs, root, np.empty(sizes.max()), np.empty_like(toward))


def _log_marginals(tree: _Tree) -> Floats:
    """log q(x_i) of every variable, from the root outward."""
    counts, places = tree.counts.tolist(), tree.places.tolist()
    children = defaultdict(list)
    for i, parent in enumerate(tree.toward.tolist()):
        children[parent].append(i)
    reached = children[-1]
    logs = {reached[0]: tree.root[: counts[reached[0]]]}
    for parent in reached:
        for i in children[parent]:
            table = tree.logs[places[i] : places[i] + counts[parent] * counts[i]].reshape(-1, counts[i])
            logs[i] = np.logaddexp.reduce(table + logs[parent][:, None])
            reached.append(i)
    return np.concatenate([logs[i] for i in range(len(counts))])


@lean_kernel
def _update(
    tree: _Tree, sites: Sites, tables: Floats, terms: Floats, log_zs: Floats, below: Floats, sent: Floats,
    floor: float, first: int, end: int, max_iterations: int, tolerance: float,
) -> tuple[int, float]:  # fmt: skip
    """Update the sites in [first, end) over and over; return the iterations made and the last change."""
    change = np.inf
    for iteration in range(max_iterations):
        change = 0.0
        for site in range(first, end):
            _move_root(tree, sites.variables[sites.node_starts[site]])
            _collect(tree, sites, site, terms, below, sent)
            log_zs[site], moved = _tilt(tree, sites, site, tables, terms, below, floor)
            if log_zs[site] == -np.inf:
                return iteration + 1, change
            change = max(change, max(moved, _project(tree, sites, site, terms, below, sent, floor)))
        if change <= tolerance:
            return iteration + 1, change
    return max_iterations, change


@helper
def _collect(tree: _Tree, sites: Sites, site: int, terms: Floats, below: Floats, sent: Floats) -> None:
    """Sum the cavity toward the root in every case. `below` and `sent` are indexed by [node, label, case]."""
    first, cases, widest = sites.node_starts[site], sites.cases[site], len(tree.root)
    nodes = sites.node_starts[site + 1] - first
    for node in range(nodes):
        labels, stride = tree.counts[sites.variables[first + node]], sites.strides[first + node]
        for x in range(labels):
            for case in range(cases):
                below[(node * widest + x) * cases + case] = -np.inf if stride and case // stride % labels != x else 0.0
    for node in range(nodes - 1, 0, -1):
        i, parent = sites.variables[first + node], sites.parents[first + node]
        labels, place, term = tree.counts[i], tree.places[i], sites.term_starts[first + node]
        for y in range(tree.counts[tree.toward[i]]):
            for case in range(cases):
                total = -np.inf
                for x in range(labels):
                    cavity = tree.logs[place + y * labels + x] - terms[term + y * labels + x]
                    total = log_add(total, cavity + below[(node * widest + x) * cases + case])
                sent[(node * widest + y) * cases + case] = total
                below[(parent * widest + y) * cases + case] += total


@helper
def _tilt(
    tree: _Tree, sites: Sites, site: int, tables: Floats, terms: Floats, below: Floats, floor: float
) -> tuple[float, float]:
    """Multiply the factor in at the root, and update q(root). Return log Z_f and how far q(root) moved."""
    first, cases = sites.node_starts[site], sites.cases[site]
    labels, term = tree.counts[sites.variables[first]], sites.term_starts[first]
    log_z, moved = -np.inf, 0.0
    for x in range(labels):
        tree.pair[x] = -np.inf
        for entry in range(x * cases, (x + 1) * cases):
            below[entry] += tree.root[x] - terms[term + x] + tables[sites.table_starts[site] + entry]
            tree.pair[x] = log_add(tree.pair[x], below[entry])
        log_z = log_add(log_z, tree.pair[x])
    if log_z > -np.inf:
        for entry in range(labels * cases):
            below[entry] -= log_z
        for x in range(labels):
            moved = _moved(moved, 0.0, tree.root[x], tree.pair[x] - log_z)
            tree.root[x], terms[term + x] = _replace(tree.root[x], terms[term + x], tree.pair[x] - log_z, floor)
    return log_z, moved


@helper
def _project(tree: _Tree, sites: Sites, site: int, terms: Floats, below: Floats, sent: Floats, floor: float) -> float:
    """Give q the tilted pair marginals, from the root outward. `below` turns into log P(x_node, case)."""
    first, cases, widest, moved = sites.node_starts[site], sites.cases[site], len(tree.root), 0.0
    for node in range(1, sites.node_starts[site + 1] - first):
        i, parent = sites.variables[first + node], sites.parents[first + node]
        labels, place, term = tree.counts[i], tree.places[i], sites.term_starts[first + node]
        parent_labels = tree.counts[tree.toward[i]]
        for k in range(parent_labels * labels):
            tree.pair[k] = -np.inf
        for x in range(labels):
            for case in range(cases):
                own, total = (node * widest + x) * cases + case, -np.inf
                for y in range(parent_labels):
                    above, k = below[(parent * widest + y) * cases + case], y * labels + x
                    if above > -np.inf:
                        joint = tree.logs[place + k] - terms[term + k] + below[own]
                        joint = joint - sent[(node * widest + y) * cases + case] + above
                        total, tree.pair[k] = log_add(total, joint), log_add(tree.pair[k], joint)
                below[own] = total
        for y in range(parent_labels):
            total = -np.inf
            for k in range(y * labels, (y + 1) * labels):
                total = log_add(total, tree.pair[k])
            for k in range(y * labels, (y + 1) * labels):
                old, new = tree.logs[place + k], tree.pair[k] - total if total > -np.inf else total
                moved = _moved(moved, total, old, new)
                tree.logs[place + k], terms[term + k] = _replace(old, terms[term + k], new, floor)
    return moved


@helper
def _replace(old: float, term: float, new: float, floor: float) -> tuple[float, float]:
    """An entry of q and of the term, such that the cavity stays. A zero of q is a true zero, and stays too."""
    if new == -np.inf:
        return new, 0.0
    return max(new, floor), term + (max(new, floor) - old)


@helper
def _moved(most: float, given: float, old: float, new: float) -> float:
    """The larger of `most` and e^given · |e^new − e^old|, to first order."""
    if abs(new - old) > most:
        return max(most, min(abs(new - old), 1.0) * math.exp(given + max(old, new)))
    return most


@helper
def _move_root(tree: _Tree, target: int) -> None:
    """Turn the conditionals between the root and `target` around, by Bayes' rule."""
    length, i = 0, target
    while tree.toward[i] >= 0:
        tree.path[length], i = i, tree.toward[i]
        length += 1
    for step in range(length - 1, -1, -1):
        i = tree.path[step]
        root, place = tree.toward[i], tree.places[i]
        labels, root_labels = tree.counts[i], tree.counts[root]
        for y in range(root_labels):
            for x in range(labels):
                tree.pair[x * root_labels + y] = tree.root[y] + tree.logs[place + y * labels + x]
        for x in range(labels):
            total = -np.inf
            for k in range(x * root_labels, (x + 1) * root_labels):
                total = log_add(total, tree.pair[k])
            for k in range(x * root_labels, (x + 1) * root_labels):
                tree.logs[place + k] = tree.pair[k] - total if total > -np.inf else total
            tree.root[x] = total
        tree.toward[root], tree.toward[i], tree.places[root] = i, -1, place
