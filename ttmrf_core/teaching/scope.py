"""Reads the runs of a step, and the fields that name their facts."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Choice, Upload
from ttmrf_core.views.settings import Query, Settings, link_text

from .facts import Fact, Quantity, Run
from .fields import Place, Table, unknown
from .prose import Prose, read_prose

MAX_RUNS = 20


class Scope(NamedTuple):
    """What the names in one step refer to."""

    run: Run | None
    given: Query  # the settings that the file states
    runs: Mapping[str, Run]

    def fact(self, name: str, place: Place) -> Fact:
        first, dot, rest = name.partition(".")
        if dot:
            if first not in self.runs:
                raise place.error(unknown("run", first, self.runs))
            return Fact(self.runs[first], rest, place)
        if self.run is None:
            raise place.error(f"the fact “{name[:40]}” needs a view to compute it")
        return Fact(self.run, name, place)

    def prose(self, table: Table, name: str, default: str | None = "") -> Prose:
        return read_prose(table.text(name, default), table.place.at(name), self.fact)

    def quantity(self, table: Table, name: str) -> Quantity:
        if not isinstance(value := table.get(name), str):
            return table.number(name)
        if not re.match(r"[^\W\d]", value):
            raise table.error(name, "this must be the name of a fact, or a number without quotes")
        return self.fact(value, table.place.at(name))

    def vary(self, changes: Table) -> Run:
        """The step's run with some settings changed; or, given a `view`, a run of that with just these settings."""
        query = {key: value for key, value in _flattened(changes) if key != "view"}
        if "view" in changes or self.run is None:
            return _run(changes.option("view", VIEWS), query, changes.place)
        return _run(self.run.view, query, changes.place, inherited=self.given)


def read_scope(step: Table) -> Scope:
    run, given = None, dict(_flattened(step.table("settings")))
    if "view" in step:
        run = _run(step.option("view", VIEWS), given, step.place.at("settings"))
    else:
        for name in ("settings", "controls", "conceal", "reveal_run"):
            if name in step:
                raise step.error(name, "this field needs a view in the same step")
    scope, runs = Scope(run, given, {}), step.table("runs")
    if len(runs.values) > MAX_RUNS:
        raise step.error("runs", f"a step may have at most {MAX_RUNS} runs")
    for name in runs.values:
        if not re.fullmatch(r"[^\W\d][\w-]*", name):
            raise runs.error(name, "the name of a run is a letter followed by letters, digits, _ or -")
    return scope._replace(runs={name: scope.vary(runs.table(name)) for name in runs.values})


def setting_names(settings: Settings) -> list[str]:
    """The settings as a link names them, and their groups, also those that are empty for now."""
    return list(dict.fromkeys([*(entry.key for entry in settings.entries()), *vars(settings)]))


def _flattened(table: Table, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """TOML reads `constants.0.5 = 2` as three nested tables, and a link has it as one name."""
    for name, value in table.values.items():
        if isinstance(value, dict) and len(path) < 2:
            yield from _flattened(table.table(name), (*path, name))
        elif isinstance(value, bool) or not isinstance(value, str | int | float):
            raise table.error(name, "a setting is a number, or text between quotes")
        else:
            yield ".".join((*path, name)), link_text(value if isinstance(value, str) else table.number(name))


def _run(view: str, query: Query, place: Place, inherited: Query | None = None) -> Run:
    """Where a link would fall back to a default, a file is refused."""
    every = (inherited or {}) | query
    settings = VIEWS[view].settings.from_query(every)[0]
    controls = {entry.key: entry.control for entry in settings.entries()}
    for key, control in controls.items():
        try:
            if isinstance(control, Upload) and every.get(key):
                raise ValueError("a lecture cannot hold an uploaded file; remove this setting")
            if key in every:
                control.parse(every[key])
        except ValueError as error:
            problem = unknown("choice", every[key], control.options) if isinstance(control, Choice) else str(error)
            raise place.at(key).error(problem) from None
    for key in query:
        if key not in controls:
            raise place.at(key).error(f"in the view {view} {unknown('setting', key, controls)}")
    return Run(view, settings)
