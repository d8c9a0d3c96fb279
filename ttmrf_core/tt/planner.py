"""The steps of a sweep over any model.

The stacks hold the front's variables as raw indices, which keeps every gate non-negative. To bring
in a variable, the centre travels past its neighbours on the front. It carries copies of the labels
that the variable's factors still need, multiplies each factor in as soon as it has them all, and sums
out the neighbours that are finished. The new variable is then put down where the journey ends.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .balance import Factor
from .gates import LEFT, NEITHER, RIGHT

Variables = tuple[int, ...]


class Step(NamedTuple):
    take: int
    taken: Variables  # one variable or none
    carried_in: Variables
    put: int
    kept: Variables
    carried_out: Variables
    entering: Variables
    factors: Sequence[Factor]

    @property
    def inputs(self) -> Variables:
        return self.taken + self.carried_in if self.take == LEFT else self.carried_in + self.taken

    @property
    def outputs(self) -> Variables:
        return self.kept + self.carried_out if self.put == LEFT else self.carried_out + self.kept

    @property
    def variables(self) -> Variables:
        return tuple(dict.fromkeys(self.inputs + self.entering))

    def renumbered(self) -> "Step":
        """Without its factors, and with its variables counted from 0."""
        places = self.variables.index
        taken, carried_in, kept, carried_out, entering = (
            tuple(map(places, group))
            for group in (self.taken, self.carried_in, self.kept, self.carried_out, self.entering)
        )
        return Step(self.take, taken, carried_in, self.put, kept, carried_out, entering, ())


class Planner:
    """Walks the centre along the front. `front[:position]` is the left stack."""

    def __init__(self, factors: list[Factor], order: list[int]) -> None:
        self.steps: list[Step] = []
        self._front, self._position = list[int](), 0
        self._closing: dict[int, list[Factor]] = {variable: [] for variable in order}
        self._open = Counter(variable for scope, _ in factors for variable in scope)
        rank = {variable: index for index, variable in enumerate(order)}
        for factor in factors:
            self._closing[max(factor[0], key=rank.__getitem__)].append(factor)

    def bring_in(self, variable: int) -> None:
        pending = self._closing[variable]
        needed = Counter(other for scope, _ in pending for other in scope if other != variable)
        self._open.subtract(other for scope, _ in pending for other in scope)
        carried: Variables = ()
        if needed:
            side = self._approach(needed)
            while pending:
                carried, pending = self._pass(side, carried, variable, pending)
        stays = (variable,) if self._open[variable] else ()
        if stays or not needed:
            put = LEFT if stays else NEITHER
            self.steps.append(Step(NEITHER, (), carried, put, stays, (), () if needed else (variable,), pending))
            self._front[self._position : self._position] = stays
            self._position += len(stays)

    def _approach(self, needed: Counter[int]) -> int:
        """Go to one end of the neighbours; return the side on which they then lie."""
        places = [place for place, variable in enumerate(self._front) if variable in needed]
        first, last = (not self._open[self._front[place]] for place in (places[0], places[-1]))
        # End on a neighbour that is finished, so that the new variable takes its place; else start nearby.
        rightwards = last if first != last else 2 * self._position <= places[0] + places[-1] + 1
        start = places[0] if rightwards else places[-1] + 1
        while self._position != start:
            self._pass(RIGHT if start > self._position else LEFT, (), None, [])
        return RIGHT if rightwards else LEFT

    def _pass(
        self, side: int, carried: Variables, variable: int | None, pending: list[Factor]
    ) -> tuple[Variables, list[Factor]]:
        """Pass one variable of the front; return what the centre then carries, and the factors still to come."""
        place = self._position - (side == LEFT)
        met = self._front[place]
        known = {met, variable, *carried}
        now = [factor for factor in pending if known.issuperset(factor[0])]
        later = [factor for factor in pending if not known.issuperset(factor[0])]
        entering = (variable,) if now and variable is not None and variable not in carried else ()
        wanted = {other for scope, _ in later for other in scope}
        if variable is not None and self._open[variable]:
            wanted.add(variable)
        finished = not self._open[met] and any(met in scope for scope, _ in pending)
        carried_out = tuple(other for other in (*carried, met, *entering) if other in wanted)
        put, kept = (NEITHER, ()) if finished else (1 - side, (met,))
        self.steps.append(Step(side, (met,), carried, put, kept, carried_out, entering, now))
        self._front[place : place + 1] = kept
        self._position = place + len(kept) * (side == RIGHT)
        return carried_out, later
