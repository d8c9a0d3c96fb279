"""Ways to cover a graph's edges with forests. Each gives pairs of a forest's number and an edge in it."""

from collections.abc import Sequence

import numpy as np

from ttmrf_core import checks
from ttmrf_core.arrays import Ints
from ttmrf_core.checks import TooLargeError

from .pairwise import Pairwise

Split = str | Sequence[Sequence[tuple[int, int]]]
MAX_COPIES = 50_000_000  # of edges


def cover(graph: Pairwise, grid_shape: tuple[int, int] | None, split: Split) -> tuple[Ints, Ints]:
    if not isinstance(split, str):
        return _listed(graph, split)
    edges = np.arange(len(graph.first))
    kind = checks.option("split", split, {name: name for name in ("auto", "forests", "spanning", "edges")})
    if kind == "edges":
        return edges, edges
    if kind == "auto" and grid_shape is not None and min(grid_shape) > 1:
        return (np.abs(graph.first - graph.second) > 1).astype(np.int64), edges

    # If no variable has two edges to earlier ones, there is no cycle. So a variable's j-th such edge goes to forest j.
    rank = np.argsort(breadth_first(len(graph.starts) - 1, graph.first, graph.second))
    later = np.maximum(rank[graph.first], rank[graph.second])
    edges = np.argsort(later, kind="stable")
    _, firsts, counts = np.unique(later[edges], return_index=True, return_counts=True)
    if kind != "spanning":
        return np.arange(len(edges)) - np.repeat(firsts, counts), edges
    if counts.max(initial=0) * len(counts) > MAX_COPIES:
        raise TooLargeError(f"spanning trees would hold more than {MAX_COPIES:,} edges; use split='forests'")
    forests: Ints = np.arange(int(counts.max(initial=0)))[:, None]
    return np.repeat(forests, len(counts)), edges[firsts + forests % counts].ravel()


def breadth_first(count: int, first: Ints, second: Ints) -> Ints:
    """All nodes, in an order in which each but the first of its component follows a neighbour."""
    from scipy import sparse  # noqa: PLC0415 - slow to import, and grids do not need it

    links = sparse.csr_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(sparse.csgraph.reverse_cuthill_mckee(links)[::-1], np.int64)


def _listed(graph: Pairwise, trees: Sequence[Sequence[tuple[int, int]]]) -> tuple[Ints, Ints]:
    ends = list(zip(graph.first.tolist(), graph.second.tolist(), strict=True))
    numbers = {frozenset(pair): edge for edge, pair in enumerate(ends)}
    try:
        pairs = sorted({(tree, numbers[frozenset(pair)]) for tree, edges in enumerate(trees) for pair in edges})
    except KeyError as error:
        raise ValueError(f"split names {sorted(error.args[0])}, which is no edge of the model") from None
    except TypeError:
        raise ValueError("split must be a name, or a list of trees that each list pairs of variables") from None
    if missing := set(numbers.values()) - {edge for _, edge in pairs}:
        raise ValueError(f"split leaves out the edge {ends[min(missing)]}")
    forests, edges = np.array(pairs, np.int64).reshape(-1, 2).T
    return forests, edges
