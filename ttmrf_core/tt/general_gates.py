"""Gates for any model: one for each step that `planner` lays out."""

import math

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference.graph import FactorGraph, starts
from ttmrf_core.mrf import Model

from .balance import Reduced, balanced, largest_finite, reduced
from .gates import LEFT, RIGHT, ROUND_OFF, Gates
from .ordering import sweep_order
from .planner import Plan, plan
from .tables import NONE, Layout, Scopes, as_scopes

MAX_WIDTH = 256
MAX_GATES = 200_000
MAX_ENTRIES = 2**24
MAX_ORDER = 24


def general_gates(model: Model, balancing_sweeps: int) -> Gates:
    if (order := np.diff(model.scope_starts).max(initial=0)) > MAX_ORDER:
        raise ValueError(f"the tensor train takes factors of up to {MAX_ORDER} variables, not {order}")
    smaller = reduced(model)
    sequence, width = sweep_order(smaller.factors.graph, search=model.grid_shape is None)
    too_wide = f"this model is too wide for the tensor train: in the best order found its front has width {width}"
    if width > MAX_WIDTH:
        raise ValueError(f"{too_wide}, and the limit is {MAX_WIDTH}")
    if (steps := plan(smaller.factors.graph, sequence, MAX_GATES, MAX_ENTRIES)) is None:
        raise ValueError(f"{too_wide}, and its sweep needs over {MAX_GATES:,} steps or {MAX_ENTRIES:,} numbers")
    factors, moved = balanced(smaller.factors, balancing_sweeps)
    return _assembled(steps, smaller._replace(factors=factors, magnitude=smaller.magnitude + (order + 2) * moved))


def _assembled(steps: Plan, model: Reduced) -> Gates:
    graph = model.factors.graph
    counts = np.append(graph.counts, 1)  # The last is NONE's.
    inputs = _joined(steps.take, steps.taken, steps.carried[:, :-1])
    outputs = _joined(steps.put, steps.kept, steps.carried[:, 1:])
    groups = _axes(inputs, outputs, steps.entering[None])
    blocks = np.array([counts[group].prod(axis=0) for group in groups])
    sizes, centres = blocks.prod(axis=0), counts[steps.carried].prod(axis=0)
    layout = Layout(counts, as_scopes(np.concatenate(groups)), sizes)
    logs = layout.added_up(steps.hosts, Scopes(graph.scope_starts, graph.scopes), graph.table_starts, graph.tables)
    peaks, allowed = np.maximum.reduceat(logs, layout.starts[:-1]), logs > -np.inf
    weights = np.exp(logs - np.repeat(np.where(peaks > -np.inf, peaks, 0.0), sizes))
    norms = np.maximum(_norms(weights, *blocks), 1.0)  # Only a gate of zeros has a smaller one.

    bounds = starts(allowed)[layout.starts]
    shapes = steps.take, counts[steps.taken], centres[:-1], steps.put, counts[steps.kept], centres[1:]
    # Gates are non-negative, so relative errors in their entries add up to one in Z.
    magnitudes = np.bincount(steps.hosts, minlength=len(sizes)) * largest_finite(logs, layout.starts) + 2
    return Gates(
        steps=np.column_stack([*shapes, bounds[:-1], bounds[1:]]),
        rows=layout.places(outputs, (shapes[4] * shapes[5]).max())[allowed],
        columns=layout.places(inputs, (shapes[1] * shapes[2]).max())[allowed],
        values=(weights / np.repeat(norms, sizes))[allowed],
        variables=steps.entering,
        labels=_labels(layout, steps.entering, graph, model.allowed)[allowed],
        log_scale=math.fsum([-model.constant, *(peaks + np.log(norms)).tolist()]),
        log_error=4 * ROUND_OFF * float(model.magnitude + magnitudes.sum()),
    )


def _joined(sides: Ints, variables: Ints, carried: Ints) -> Ints:
    """The centre's variables, with one more on its left or its right."""
    return np.vstack([np.where(sides == LEFT, variables, NONE), carried, np.where(sides == RIGHT, variables, NONE)])


def _axes(inputs: Ints, outputs: Ints, entering: Ints) -> list[Ints]:
    """The variables that pass through each gate, then the new, the finished, and one that enters and finishes."""
    both = [(group, (group[:, None] == outputs).any(axis=1)) for group in (inputs, entering)]
    return [np.where(goes_on == wanted, group, NONE) for wanted in (True, False) for group, goes_on in both]


def _norms(weights: Floats, through: Ints, new: Ints, gone: Ints, inner: Ints) -> Floats:
    """Spectral norms. A gate has one new × gone block on its diagonal for each labelling that passes through."""
    entries = np.add.reduceat(weights, starts(np.repeat(inner, through * new * gone))[:-1])
    heights, widths = np.repeat(new, through), np.repeat(gone, through)
    firsts = starts(heights * widths)[:-1]
    norms = np.sqrt(np.add.reduceat(entries**2, firsts))  # right for a block that is a row or a column
    matrices = (new > 1) & (gone > 1)
    for height, width in set(zip(new[matrices].tolist(), gone[matrices].tolist(), strict=True)):
        chosen = np.flatnonzero((heights == height) & (widths == width))
        alike = entries[firsts[chosen, None] + np.arange(height * width)].reshape(-1, height, width)
        norms[chosen] = np.linalg.svd(alike, compute_uv=False)[:, 0]
    return np.maximum.reduceat(norms, starts(through)[:-1])


def _labels(layout: Layout, entering: Ints, graph: FactorGraph, allowed: list[Ints]) -> Ints:
    """Each entry's label of the entering variable, as the model numbers it; 0 if none enters."""
    among_allowed = layout.places(entering[None], graph.counts.max())
    firsts = np.repeat(graph.label_starts[entering], np.diff(layout.starts))
    return np.asarray(np.concatenate([*allowed, [0]])[firsts + among_allowed])
