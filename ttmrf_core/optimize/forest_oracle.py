"""The oracle of any pairwise model, split into trees.

An *item* is a variable, or an edge that lies in several trees. It has a copy in each of its n trees,
which gets θ/n + λ, and the λ of its copies sum to zero. A subgradient is twice the projection (4) or
(5), as on a grid. The prices hold λ/√2, which makes ‖g‖² the slope along g.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.lean import lean_helper

SCALE = math.sqrt(2)

# Its copies' choices begin at `first`, their costs at `at`, and θ at `theta`.
ITEM = np.dtype([(name, np.int64) for name in ("first", "copies", "states", "at", "theta")])

# An edge as one of its ends sees it: it costs weight · costs[table + own label · own + other label · far].
_EDGE = [("table", np.int64), ("own", np.int64), ("far", np.int64), ("weight", np.float64)]
ARC = np.dtype([("other", np.int64), *_EDGE])

# A variable in a tree, with the edge to its parent. `parent` and `edge_choice` are −1 if there is none.
NODE = np.dtype([*((name, np.int64) for name in ("at", "labels", "choice", "parent", "edge_choice")), *_EDGE])


class ForestOracle(NamedTuple):
    items: Any  # the variables come first
    theta: Floats
    nodes: Any  # a parent comes before its children
    arc_starts: Ints  # for the polish: each variable's edges,
    arcs: Any
    blocks: Ints  # and where each forest begins in `free_nodes`; no other edge joins two of its variables
    free_nodes: Any
    penalty: float  # stands in for +inf, so that the polish breaks as few constraints as it can
    prices: Floats  # one for each state of each copy, and then their negatives
    costs: Floats  # one for each state of each copy, and then room for the polish and the edges' tables
    choices: Ints  # each copy's state


@lean_helper
def solve_forest(oracle: ForestOracle) -> float:
    prices, costs = oracle.prices, oracle.costs
    for item in oracle.items:
        states, end = item["states"], item["at"] + item["copies"] * item["states"]
        for state in range(states):
            total = 0.0  # Projecting again keeps round-off from piling up.
            for at in range(item["at"] + state, end, states):
                total += prices[at]
            share = (oracle.theta[item["theta"] + state] - SCALE * total) / item["copies"]
            for at in range(item["at"] + state, end, states):
                costs[at] = share + SCALE * prices[at]
    return _solve_trees(oracle.nodes, 0, len(oracle.nodes), costs, oracle.choices)


@lean_helper
def _solve_trees(nodes: Any, first: int, end: int, costs: Floats, choices: Ints) -> float:
    """Pass minima up to the roots, overwriting the nodes' costs; then choose on the way down."""
    for index in range(end - 1, first - 1, -1):
        node = nodes[index]
        if node["parent"] >= 0:
            parent = nodes[node["parent"]]
            for label in range(parent["labels"]):
                costs[parent["at"] + label] += _best(node, label, costs)[0]
    total = 0.0
    for index in range(first, end):
        node = nodes[index]
        above = int(choices[nodes[node["parent"]]["choice"]]) if node["parent"] >= 0 else 0
        least, label = _best(node, above, costs)
        choices[node["choice"]] = label
        if node["edge_choice"] >= 0:
            choices[node["edge_choice"]] = label * node["own"] + above * node["far"]
        if node["parent"] < 0:
            total += least
    return total


@lean_helper
def _best(node: Any, above: int, costs: Floats) -> tuple[float, int]:
    least, best, table = np.inf, 0, node["table"] + above * node["far"]
    for label in range(node["labels"]):
        cost = costs[np.uint64(node["at"] + label)] + node["weight"] * costs[np.uint64(table + label * node["own"])]
        best, least = label if cost < least else best, min(cost, least)
    return least, best


@lean_helper
def forest_subgradient(oracle: ForestOracle, g: Any) -> tuple[int, int]:
    choices, count, disputes = oracle.choices, 0, 0
    for index, item in enumerate(oracle.items):
        first, copies, before = item["first"], item["copies"], count
        for leader in range(first, first + copies):
            state, earlier = choices[leader], leader - 1
            while earlier >= first and choices[earlier] != state:
                earlier -= 1
            if earlier >= first:
                continue
            votes = 0
            for copy in range(first, first + copies):
                votes += choices[copy] == state
            for copy in range(copies if votes < copies else 0):
                entry = g[count]
                entry["here"] = item["at"] + copy * item["states"] + state
                entry["there"] = entry["here"] + len(oracle.prices) // 2
                entry["value"] = SCALE * ((choices[first + copy] == state) - votes / copies)
                count += 1
        disputes += count > before and index < len(oracle.arc_starts) - 1
    return count, disputes


@lean_helper
def polish_forest(oracle: ForestOracle, labels: Ints, turn: int) -> float:
    """Start from one copy's labels and re-solve each block with the rest fixed; return the energy."""
    costs, nodes, starts = oracle.costs, oracle.free_nodes, oracle.arc_starts
    for variable in range(len(labels)):
        item = oracle.items[variable]
        labels[variable] = oracle.choices[item["first"] + turn % item["copies"]]
    for block in range(len(oracle.blocks) - 1):
        first, end = oracle.blocks[block], oracle.blocks[block + 1]
        for index in range(first, end):
            labels[nodes[index]["choice"]] = -1
        for index in range(first, end):
            variable = nodes[index]["choice"]
            for label in range(nodes[index]["labels"]):
                costs[nodes[index]["at"] + label] = _local(oracle, labels, variable, label, len(labels), oracle.penalty)
        _solve_trees(nodes, first, end, costs, labels)
    energy = 0.0
    for variable in range(len(starts) - 1):
        energy += _local(oracle, labels, variable, int(labels[variable]), variable, np.inf)
    return energy


@lean_helper
def _local(oracle: ForestOracle, labels: Ints, variable: int, label: int, below: int, penalty: float) -> float:
    """What a label costs by itself, and with the neighbours that have a label and a number under `below`."""
    cost: float = oracle.theta[oracle.items[variable]["theta"] + label]
    for index in range(oracle.arc_starts[variable], oracle.arc_starts[variable + 1]):
        arc = oracle.arcs[index]
        other = labels[arc["other"]]
        if other >= 0 and arc["other"] < below:
            edge = arc["weight"] * oracle.costs[arc["table"] + label * arc["own"] + other * arc["far"]]
            cost += penalty if edge == np.inf else edge
    return cost
