"""A view at given settings, the facts that it computes, and claims about them."""

import operator
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from cachetools import LRUCache

from ttmrf_core.views.catalog import HOME, VIEWS
from ttmrf_core.views.settings import Query, Settings

from .fields import Place, unknown

Facts = Mapping[str, float | str]
ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "below": operator.lt,
    "at_most": operator.le,
    "above": operator.gt,
    "at_least": operator.ge,
}


class Run(NamedTuple):
    view: str  # its key in VIEWS
    settings: Settings

    @property
    def link(self) -> str:
        """The view's own page at these settings, relative to the dashboard's address."""
        page, _, name = self.view.partition("/")
        return f"{'' if page == HOME.name else page}?{urlencode({'view': name, **self.settings.to_query()})}"

    def at(self, link: str) -> "Run":
        """The run that `link` names, if that is of the same view; otherwise this one."""
        query = dict(parse_qsl(link.partition("?")[2], keep_blank_values=True))
        return self.changed(query, keep=False) if query.pop("view", "") == VIEWS[self.view].name else self

    def changed(self, query: Query, *, keep: bool = True) -> "Run":
        """With the settings in `query`. The others are kept, or else take their defaults."""
        return Run(self.view, self.settings.from_query((self.settings.to_query() if keep else {}) | query)[0])


_known: LRUCache[Run, Facts] = LRUCache(4096)
_lock = threading.Lock()


def known_facts(run: Run) -> Facts | None:
    with _lock:
        return _known.get(run)


def remember(run: Run, facts: Facts) -> None:
    with _lock:
        _known[run] = facts


def facts_of(run: Run) -> Facts:
    """Run the view to its last frame, unless that has been done."""
    if (facts := known_facts(run)) is None:
        for frame in VIEWS[run.view].frames(run.settings):
            time.sleep(frame.progress.pause if frame.progress else 0)
        remember(run, facts := frame.facts)
    return facts


def checked_facts(run: Run, place: Place) -> Facts:
    """As `facts_of`, for a run that a file names at `place`."""
    try:
        return facts_of(run)
    except ValueError as error:
        raise place.error(f"the view cannot run on these settings: {error}") from None


class Fact(NamedTuple):
    """A fact as a file names it. Only the run can tell whether it exists."""

    run: Run
    name: str
    place: Place

    def value(self) -> float | str:
        facts = checked_facts(self.run, self.place)
        if self.name not in facts:
            raise self.place.error(unknown("fact", self.name, facts))
        return facts[self.name]

    def number(self) -> float:
        value = self.value()
        if isinstance(value, str):
            raise self.place.error(f"the fact “{self.name}” is the text “{value}”, and a number is needed here")
        return float(value)


Quantity = Fact | float


def number_of(quantity: Quantity) -> float:
    return quantity.number() if isinstance(quantity, Fact) else quantity


class Check(NamedTuple):
    """`fact` stands in `relation` to `times` * `other` + `plus`."""

    fact: Fact
    relation: str  # a key of ORDERS, "equals", or "is" for text
    other: Quantity | str
    times: float = 1.0
    plus: float = 0.0
    within: float = 0.0

    @property
    def facts(self) -> list[Fact]:
        return [side for side in (self.fact, self.other) if isinstance(side, Fact)]

    def confirm(self) -> None:
        """Raise a LectureError unless the run bears it out."""
        found: float | str
        wanted: float | str
        if isinstance(self.other, str):
            found, wanted = self.fact.value(), self.other
            holds = found == wanted
        else:
            found, wanted = self.fact.number(), self.times * number_of(self.other) + self.plus
            if self.relation == "equals":
                holds = found == wanted or abs(found - wanted) <= self.within
            else:
                holds = ORDERS[self.relation](found, wanted)
        if not holds:
            relation = self.relation.replace("_", " ") + " " if self.relation in ORDERS else ""
            raise self.fact.place.error(f"“{self.fact.name}” is {found}, not {relation}{wanted}")
