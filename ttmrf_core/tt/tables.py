"""Add up and index many small tables at once. In each, the last variable of its scope changes fastest."""

from typing import NamedTuple

import numpy as np

from ttmrf_core.arrays import Floats, Ints
from ttmrf_core.inference.graph import starts
from ttmrf_core.lean import lean_kernel

NONE = -1  # in place of a variable: an axis of length 1


class Scopes(NamedTuple):
    """Lists of variables, end to end."""

    starts: Ints
    variables: Ints


def as_scopes(columns: Ints) -> Scopes:
    """Each column as a scope, without its NONEs."""
    present = columns != NONE
    return Scopes(starts(present.sum(axis=0)), columns.T[present.T])


class Layout:
    """Tables that lie end to end, one on each of `axes`. `counts` are the variables' numbers of labels."""

    def __init__(self, counts: Ints, axes: Scopes, sizes: Ints) -> None:
        self.counts, self.axes, self.starts = counts, axes, starts(sizes)
        self._room = np.empty(sizes.max(initial=1), np.uint64)

    def added_up(self, hosts: Ints, scopes: Scopes, table_starts: Ints, tables: Floats) -> Floats:
        """Add each of `tables` into the table that `hosts` names, whose axes include its scope."""
        total = np.zeros(self.starts[-1])
        _add(total, self.starts, *self.axes, hosts, *scopes, table_starts, tables, self.counts, self._room)
        return total

    def places(self, columns: Ints, most: int) -> Ints:
        """For each entry, its place in a table on that column's variables, which has up to `most` entries."""
        every = np.arange(columns.shape[1])
        return self.added_up(every, as_scopes(columns), 0 * every, np.arange(float(most))).astype(np.int64)


@lean_kernel
def _add(
    total: Floats, total_starts: Ints, axis_starts: Ints, axes: Ints, hosts: Ints,
    scope_starts: Ints, scopes: Ints, table_starts: Ints, tables: Floats, counts: Ints, places: Ints,
) -> None:  # fmt: skip
    """A scope may name a variable twice, which reads a diagonal."""
    for table in range(len(hosts)):
        places[0], filled = table_starts[table], 1
        axis = axis_starts[hosts[table] + 1]
        while axis > axis_starts[hosts[table]]:
            axis -= 1
            stride = 0
            for member in range(scope_starts[table], scope_starts[table + 1]):
                stride = stride * counts[scopes[member]] + (scopes[member] == axes[axis])
            done, filled = filled, filled * counts[axes[axis]]
            entry = done
            while entry < filled:
                places[entry] = places[entry - done] + np.uint64(stride)
                entry += 1
        first = total_starts[hosts[table]]
        for entry in range(filled):
            total[np.uint64(first + entry)] += tables[places[entry]]
