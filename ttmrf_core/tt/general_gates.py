"""Gates for any model: one for each step that `planner` lays out."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.mrf import Model

from .balance import balanced, reduced, spread_over
from .gates import ROUND_OFF, Gates
from .ordering import sweep_order
from .planner import Planner, Step, Variables

MAX_WIDTH = 256
MAX_GATES = 200_000
MAX_ENTRIES = 2**24
MAX_ORDER = 24


def general_gates(model: Model, balancing_sweeps: int) -> Gates:
    if (order := np.diff(model.scope_starts).max(initial=0)) > MAX_ORDER:
        raise ValueError(f"the tensor train takes factors of up to {MAX_ORDER} variables, not {order}")
    allowed, factors, constant, magnitude = reduced(model)
    sizes = [max(len(labels), 1) for labels in allowed]
    sequence, width = sweep_order(sizes, [scope for scope, _ in factors], search=model.grid_shape is None)
    too_wide = f"this model is too wide for the tensor train: in the best order found its front has width {width}"
    if width > MAX_WIDTH:
        raise ValueError(f"{too_wide}, and the limit is {MAX_WIDTH}")
    factors, moved = balanced(factors, balancing_sweeps)
    planner, entries = Planner(factors, sequence), 0
    for variable in sequence:
        planned = len(planner.steps)
        planner.bring_in(variable)
        entries += sum(math.prod(sizes[v] for v in step.variables) for step in planner.steps[planned:])
        if len(planner.steps) > MAX_GATES or entries > MAX_ENTRIES:
            raise ValueError(f"{too_wide}, and its sweep needs over {MAX_GATES:,} steps or {MAX_ENTRIES:,} numbers")

    return _assembled(planner.steps, sizes, allowed, constant, magnitude + (order + 2) * moved)


def _assembled(steps: list[Step], sizes: list[int], allowed: list[Ints], constant: float, magnitude: float) -> Gates:
    layout_of = cache(_layout)
    built = [_gate(step, sizes, layout_of) for step in steps]
    ends = np.cumsum([len(gate.values) for gate in built])
    shapes = [(step.take, *gate.sizes[:2], step.put, *gate.sizes[2:]) for step, gate in zip(steps, built, strict=True)]
    labels = [
        np.append(allowed[step.entering[0]], 0)[gate.labels] if step.entering else gate.labels
        for step, gate in zip(steps, built, strict=True)
    ]
    # Gates are non-negative, so relative errors in their entries add up to one in Z.
    magnitude += sum(gate.magnitude for gate in built)
    return Gates(
        steps=np.column_stack([shapes, np.append(0, ends[:-1]), ends]),
        rows=np.concatenate([gate.rows for gate in built]),
        columns=np.concatenate([gate.columns for gate in built]),
        values=np.concatenate([gate.values for gate in built]),
        variables=np.array([(*step.entering, -1)[0] for step in steps]),
        labels=np.concatenate(labels),
        log_scale=math.fsum([-constant, *(gate.log_norm for gate in built)]),
        log_error=4 * ROUND_OFF * float(magnitude),
    )


class _Gate(NamedTuple):
    sizes: list[int]  # of the index taken, the centre's before, the index put, and the centre's after
    rows: Ints
    columns: Ints
    labels: Ints  # of the entering variable, among its allowed ones
    values: Floats
    log_norm: float
    magnitude: float


class _Layout(NamedTuple):
    """What gates of one shape share."""

    axes: Variables  # the variables that pass through, then the new, the finished, and one that enters and finishes
    blocks: list[int]  # the sizes of those four groups
    gate: _Gate  # without factors


def _layout(step: Step, sizes: tuple[int, ...]) -> _Layout:
    through = tuple(v for v in step.variables if v in step.inputs and v in step.outputs)
    new = tuple(v for v in step.entering if v in step.outputs)
    gone = tuple(v for v in step.variables if v not in step.outputs and v in step.inputs)
    inner = tuple(v for v in step.entering if v not in new)
    axes, blocks = through + new + gone + inner, _sizes(sizes, through, new, gone, inner)
    shape = [sizes[v] for v in axes]

    def index(chosen: Variables) -> Ints:
        total = np.zeros(shape, np.int64)
        for variable in chosen:
            total = total * sizes[variable] + spread_over(axes, (variable,), np.arange(sizes[variable]))
        return total.ravel()

    norm = blocks[3] * math.sqrt(blocks[1] * blocks[2])  # of a constant block
    outer = _sizes(sizes, step.taken, step.carried_in, step.kept, step.carried_out)
    values = np.full(math.prod(shape), 1 / norm)
    gate = _Gate(outer, index(step.outputs), index(step.inputs), index(step.entering), values, math.log(norm), 2)
    return _Layout(axes, blocks, gate)


def _gate(step: Step, sizes: list[int], layout_of: Callable[[Step, tuple[int, ...]], _Layout]) -> _Gate:
    """The gate is block-diagonal over the variables that pass through it, which gives its norm."""
    own = step.variables
    axes, blocks, plain = layout_of(step.renumbered(), tuple(sizes[v] for v in own))
    if not step.factors:
        return plain
    variables = tuple(own[axis] for axis in axes)
    energies = np.zeros([sizes[v] for v in variables])
    for scope, table in step.factors:
        energies += spread_over(variables, scope, table)
    least, allowed = float(energies.min()), np.isfinite(energies.ravel())
    weights, norm = np.zeros(0), 1.0
    if least < math.inf:
        weights = np.exp(least - energies).reshape(blocks)
        norm = float(np.linalg.svd(weights.sum(axis=3), compute_uv=False).max())
        weights = weights.ravel()[allowed]
    magnitude = len(step.factors) * np.abs(energies.ravel()[allowed]).max(initial=0) + 2
    indices = plain.rows[allowed], plain.columns[allowed], plain.labels[allowed]
    return _Gate(plain.sizes, *indices, weights / norm, math.log(norm) - least, magnitude)


def _sizes(sizes: Sequence[int], *groups: Variables) -> list[int]:
    return [math.prod(sizes[variable] for variable in group) for group in groups]
