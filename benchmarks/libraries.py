"""Other libraries' ways to do each job. They come with the extra `peers`, and are imported only when asked for.

Each function here puts the input into the library's own form, and returns the work that is then to be timed.
"""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ttmrf_core import mrf, tt
from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf.grid import dense_grid, weighted_grid

Work = Callable[[], Any]


def _quimb_network(model: mrf.Model) -> Any:
    """One tensor per site, with each edge's factor split evenly by an SVD."""
    grid, qtn = dense_grid(model, "quimb"), import_module("quimb.tensor")
    rows, columns, _ = grid.unary.shape
    halves: dict[tuple[int, int], list[tuple[str, Floats]]] = {site: [] for site in np.ndindex(rows, columns)}
    for y, x in np.ndindex(rows, columns):
        for earlier, tables in (((y, x - 1), grid.left), ((y - 1, x), grid.above)):
            if earlier in halves:
                u, values, vt = np.linalg.svd(np.exp(-tables[y, x]))
                halves[earlier].append((f"{earlier}{y, x}", u * np.sqrt(values)))
                halves[y, x].append((f"{earlier}{y, x}", vt.T * np.sqrt(values)))
    tensors = []
    for (y, x), edges in halves.items():
        operands = [part for axis, (_, half) in enumerate(edges, 1) for part in (half, [0, axis])]
        data = np.einsum(np.exp(-grid.unary[y, x]), [0], *operands, range(1, len(edges) + 1))
        tensors.append(qtn.Tensor(data, [name for name, _ in edges], [f"I{y},{x}", f"X{y}", f"Y{x}"]))
    tags = {"site_tag_id": "I{},{}", "x_tag_id": "X{}", "y_tag_id": "Y{}"}
    return qtn.TensorNetwork(tensors).view_as(qtn.TensorNetwork2D, Lx=rows, Ly=columns, **tags)


def quimb_log_z(model: mrf.Model) -> Work:
    """The boundary is contracted at bond 16. There is no interval."""
    network = _quimb_network(model)

    def work() -> float:
        mantissa, exponent = network.contract_boundary(max_bond=16, cutoff=1e-10, strip_exponent=True)
        return float(np.log(mantissa) + exponent * np.log(10))

    return work


def pygms_from_factors(model: mrf.Model) -> Work:
    gm = import_module("pygms")
    variables = [gm.Var(index, count) for index, count in enumerate(model.label_counts.tolist())]
    parts = [([variables[v] for v in scope], np.exp(-table)) for scope, table in model.sorted_factors()]
    return lambda: gm.GraphModel([gm.Factor(scope, table) for scope, table in parts], copy=False)


def pygms_energy(model: mrf.Model, labels: Ints) -> Work:
    theirs, x = pygms_from_factors(model)(), labels.tolist()
    return lambda: -theirs.logValue(x)


def _pygms_tree(theirs: Any) -> Any:
    """In the model's own order, which is a good one here and spares pyGMs its slow search."""
    return import_module("pygms.wmb").JTree(theirs, list(range(theirs.nvar)))


def pygms_log_z(model: mrf.Model) -> Work:
    theirs = pygms_from_factors(model)()
    return lambda: _pygms_tree(theirs).msgForward()


def pygms_marginals(model: mrf.Model) -> Work:
    theirs = pygms_from_factors(model)()
    scopes = [import_module("pygms").VarSet([variable]) for variable in theirs.X]

    def work() -> Floats:
        beliefs = _pygms_tree(theirs).beliefs(scopes)
        return np.concatenate([beliefs[scope].table for scope in scopes])

    return work


def pygms_iterations(model: mrf.Model, name: str, sweeps: int) -> Work:
    theirs, method = pygms_from_factors(model)(), getattr(import_module("pygms.messagepass"), name)
    return lambda: method(theirs, sweeps)[0]


def pygms_gibbs(model: mrf.Model, sweeps: int) -> Work:
    theirs, sampler = pygms_from_factors(model)(), import_module("pygms.montecarlo").GibbsSampler
    return lambda: sampler(theirs).sample(sweeps)


def pygms_read(text: bytes) -> Work:
    return partial(import_module("pygms").readUai, _saved(text))


def agrum_read(text: bytes) -> Work:
    return partial(import_module("pyagrum").loadMRF, _saved(text))


def agrum_marginals(model: mrf.Model) -> Work:
    gum = import_module("pyagrum")
    field = gum.MarkovRandomField()
    for variable, count in enumerate(model.label_counts.tolist()):
        field.add(f"x{variable}", count)
    field.beginTopologyTransformation()
    for scope, table in model.factors():
        factor = field.addFactor([f"x{variable}" for variable in scope])
        axes = [scope.tolist().index(int(name[1:])) for name in reversed(factor.names)]
        scaled = np.exp(-table) / np.exp(-table).mean() / table.shape[-1] ** (model.variable_count / len(model.weights))
        factor.fillWith(scaled.transpose(axes).ravel().tolist())  # It keeps no scale apart, so Z must be near 1.
    field.endTopologyTransformation()

    def work() -> Floats:
        engine = gum.ShaferShenoyMRFInference(field)
        engine.setNumberOfThreads(1)
        engine.makeInference()
        return np.concatenate([engine.posterior(variable).toarray() for variable in range(model.variable_count)])

    return work


def teneva_call(name: str, *arguments: Any) -> Work:
    plain = [list(given.cores) if isinstance(given, tt.TensorTrain) else given for given in arguments]
    return partial(getattr(import_module("teneva"), name), *plain)


def gco_energy(model: mrf.Model) -> Work:
    grid, gco = weighted_grid(model, "gco"), import_module("gco")
    parts = [
        np.ascontiguousarray(part, np.int32) for part in (grid.unary, grid.table, grid.above[1:], grid.left[:, 1:])
    ]
    return lambda: model.energy(gco.cut_grid_graph(*parts, algorithm="expansion"))


def maxflow_energy(model: mrf.Model) -> Work:
    """For a grid whose edges all have one weight: one cut for two labels, and else α-expansion."""
    grid, maxflow = weighted_grid(model, "PyMaxflow"), import_module("maxflow")
    table = grid.table * grid.left.max()
    if len(table) > 2:
        return lambda: model.energy(maxflow.fastmin.aexpansion_grid(grid.unary, table))

    def cut() -> float:
        graph = maxflow.GraphFloat()
        nodes = graph.add_grid_nodes(grid.left.shape)
        graph.add_grid_edges(nodes, table[0, 1], np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]]), symmetric=True)
        graph.add_grid_tedges(nodes, grid.unary[..., 1], grid.unary[..., 0])
        graph.maxflow()
        return model.energy(graph.get_grid_segments(nodes))

    return cut


def block_means(image: Ints, block: int) -> Work:
    return partial(import_module("skimage.transform").downscale_local_mean, image, (block, block, 1))


def as_uai(model: mrf.Model) -> bytes:
    text: bytes = import_module("tests.oracles").as_uai(model)  # by name, as the tests carry no types
    return text + b"\n"


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _saved(text: bytes) -> str:
    (path := Path(_folder().name, "model.uai")).write_bytes(text)
    return str(path)
