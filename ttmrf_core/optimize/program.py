"""The interpreter of typed step rules: straight-line arithmetic on a row of numbers, and nothing else."""

import math

import numpy as np

from ttmrf_core.lean import lean_helper

from .ray import Ray

# The first numbers of the row, with their meaning.
VARIABLES = {
    "k": "the iteration, from 1",
    "g": "the length of the subgradient",
    "g2": "its square",
    "dual": "the dual now",
    "previous_dual": "the dual one iteration ago",
    "best_dual": "the best dual so far",
    "best_primal": "the lowest energy so far",
    "gap": "best_primal − best_dual",
    "last_step": "the step before, 0 at first",
    "unit": "a typical edge weight",
}

# An instruction is (operation, where its result goes, where its three arguments are). The last gives the step.
COPY, ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MODULO, MIN, MAX, LESS, EQUAL, CHOOSE, SQRT, LOG, EXP, ABS = range(16)
FUNCTIONS = {"sqrt": SQRT, "log": LOG, "ln": LOG, "exp": EXP, "abs": ABS}  # of one value
NO_PROGRAM = np.zeros((0, 5), np.int64)


@lean_helper
def run_program(ray: Ray) -> float:
    row, result = ray.memory, 0.0
    row[0], row[1], row[2], row[3], row[4] = ray.k, math.sqrt(ray.g2), ray.g2, ray.dual, ray.previous_dual
    row[5], row[6], row[7] = ray.best_dual, ray.best_primal, ray.best_primal - ray.best_dual
    row[8], row[9] = ray.last_step, ray.unit
    for line in range(len(ray.program)):
        code = ray.program
        result = _apply(code[line, 0], row[code[line, 2]], row[code[line, 3]], row[code[line, 4]])
        row[code[line, 1]] = result
    return result


@lean_helper
def _apply(operation: int, a: float, b: float, c: float) -> float:
    """NaN spreads through everything but the branch that is not chosen."""
    if operation == CHOOSE:
        return a if math.isnan(a) else b if a else c
    if math.isnan(a) or math.isnan(b):
        return math.nan
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation == MULTIPLY:
        return a * b
    if operation == DIVIDE:
        return a / b
    if operation == POWER:
        return math.pow(a, b)
    if operation == MODULO:
        return a % b
    if operation in (MIN, MAX):
        return a if (a < b) == (operation == MIN) else b
    if operation in (LESS, EQUAL):
        return 1.0 if (a < b if operation == LESS else a == b) else 0.0
    if operation == SQRT:
        return math.sqrt(a)
    if operation == LOG:
        return math.log(a)
    return math.exp(a) if operation == EXP else abs(a) if operation == ABS else a
