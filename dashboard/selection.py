"""A visitor's choices, settled against what the workspace holds now."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from trueplume.dashboard import reviewing
from trueplume.dashboard.memory import shared
from trueplume.dashboard.plots.look import Look, look_of
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.state import State
from trueplume.engine import methods
from trueplume.engine.pipeline import fresher, shift
from trueplume.engine.pipeline.cases import areas_of
from trueplume.engine.pipeline.no_model import NO_MODEL
from trueplume.engine.pipeline.runs import Run, Subject, forecasting_sources
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.variables import CATALOGUE, Statistic, Variable
from trueplume.engine.spatial.zones import zone_names
from trueplume.engine.workspace import Workspace

Value = TypeVar("Value")


class Selection:
    """A choice that is absent or no longer fits gives way to the usual one."""

    def __init__(
        self,
        workspace: Workspace,
        choices: Mapping[str, str],
        is_current: Callable[[], bool] = lambda: True,
        by_cycle: bool = True,
    ) -> None:
        self.is_current = is_current  # false once the visitor has chosen again
        self.choices, self.asked = choices, State.of(choices)
        self.workspace = workspace = as_known(workspace, choices)
        self.notices: list[str] = []
        if self.asked.as_of and workspace.as_of is None:
            self.notices.append(f"Cannot read the time {self.asked.as_of!r}, so nothing is hidden.")
        self.reviews = self.asked.tab == "case"
        self.revision = workspace.revision
        self.subjects = shared((workspace.path, self.revision), lambda: _subjects(workspace))
        self.subject = self._subject()
        own = self.subject.variable
        self.units = one_of(self.asked.units, self.unit_choices)
        self.variable: Variable = own.in_units(self.units)
        self.look: Look = look_of(self.asked.look, self.asked.palette)
        leads = self.subject.forecasts.axes["lead"] if self.subject.forecasts else (0, 1)
        self.makes_days = len(leads) > 1 and not (own.circular or self.subject.is_daily)
        daily = self.subject.is_daily or (self.asked.period == "daily" and self.makes_days)
        self.statistic: Statistic | None = own.daily if daily else None
        self.case = reviewing.open_case(self) if self.reviews else None
        if self.case:
            self._enter_case()
        self.cycle = self._cycle()
        self.on_time = self._run()
        is_newest = by_cycle and self.cycle in self.subject.forecasts.steps[-1:]
        self.fresher = self._fresher() if is_newest else None
        self.run = self.fresher if self.fresher and self.asked.known != "issue" else self.on_time
        self.area = self.asked.area if self.asked.area in self.areas else ""
        self.station = self._station()
        self.time = self._time()
        self.clock = Clock.of(self._zone(), self.cycle)

    @property
    def method(self) -> str:
        """Differs with any setting."""
        return str(self.run.stored.folder)

    @property
    def as_issued(self) -> "Selection":
        """The same with the on-time run, whose settings and history these are."""
        same = copy(self)
        same.run = self.on_time
        return same

    def key(self, *names: str) -> tuple:
        """What tells this selection from another, as far as the named parts go."""
        parts = (getattr(self if hasattr(self, name) else self.asked, name) for name in names)
        subject = self.subject
        return self.workspace.path, self.revision, subject.variable.name, subject.source, *parts

    def remember(self, what: str, names: Collection[str], make: Callable[[], Value]) -> Value:
        return shared((what, self.key(*names)), make)

    def shown(self, values: Any) -> Any:
        """Stored values in the chosen units."""
        return self.subject.variable.convert(values, self.units)

    @property
    def pinned(self) -> dict[str, str]:
        """The choices that reopen this very view, also after the next cycle has come."""
        own, usual = self.on_time.settings, self.subject.run(self.run.method.name).settings
        state = State.of(self.choices)
        state.param.update(
            variable=self.variable.name,
            source=self.subject.source if len({s.source for s in self.subjects}) > 1 else "",
            method=self.run.method.name,
            settings={k: methods.as_text(value) for k, value in own.items() if value != usual[k]},
        )
        if self.case:
            state.param.update(case=self.case.name, site=self.asked.site, moment=self.asked.moment)
        elif not self.reviews:
            when = {"cycle": as_choice(self.cycle), "time": as_choice(self.time)}
            state.param.update(station=self.station or "", **when)
        return state.choices

    @property
    def unit_choices(self) -> list[str]:
        """The usual one first: nobody briefs in kelvin."""
        own = self.subject.variable
        return sorted([own.units, *own.other_units], key=lambda unit: unit == "K")

    @property
    def method_choices(self) -> list[str]:
        def suits(name: str) -> bool:
            with suppress(TrueplumeError):
                return name != "raw" and bool(self.subject.run(name))
            return False

        return self.remember("methods", (), lambda: list(filter(suits, methods.METHODS)))

    @property
    def areas(self) -> dict[str, np.ndarray]:
        """The ids in each area, side and region that holds some of the stations, but not all."""

        def find() -> dict[str, np.ndarray]:
            every = len(self.subject.stations)
            return {name: ids for name, ids in areas_of(self.subject).items() if len(ids) < every}

        return self.remember("areas", (), find)

    @cached_property
    def stations(self) -> pd.DataFrame:
        """Those in the area."""
        stations = self.subject.stations
        return stations.loc[self.areas[self.area]] if self.area else stations

    @property
    def zones(self) -> pd.Series:
        located = self.subject.stations.dropna(subset="lat")
        return self.remember(
            "zones",
            (),
            lambda: pd.Series(
                zone_names(located["lat"].to_numpy(), located["lon"].to_numpy()), located.index
            ),
        )

    def _subject(self) -> Subject:
        if not self.subjects and self.workspace.as_of is not None:
            raise TrueplumeError("Nothing had been issued or observed by then. Move the clock on.")
        if self.reviews and not self.asked.variable:
            saved = self.workspace.cases.all()
            own = [case.variable for case in saved if self.asked.case in ("", case.name)]
            self.asked.variable = own[0] if own else ""
        if not self.subjects:
            raise TrueplumeError(
                "This workspace has no forecasts or observations yet. "
                "Add some with `trueplume ingest` or `trueplume live`, and they will show here."
            )
        named = [each for each in self.subjects if each.variable.name == self.asked.variable]
        if self.asked.variable and not named:
            self.notices.append(f"There is no forecast of {self.asked.variable!r} here.")
        exact = [each for each in named if each.source == self.asked.source]
        return (exact or named or self.subjects)[0]

    def _enter_case(self) -> None:
        with suppress(TrueplumeError):  # the tab says why
            site, time, cycle = reviewing.place(self, _moment(self.asked.moment))
            self.asked.param.update(site=site, station=site, cycle=as_choice(cycle), area="")
            self.asked.time = self.asked.moment = as_choice(time)

    def _fresher(self) -> fresher.Fresher | None:
        found, as_of = fresher.find(self.on_time), self.workspace.as_of
        later = found and as_of is not None and self.cycle + found.method.cutoff * HOUR > as_of
        return None if later else found

    def _cycle(self) -> np.datetime64:
        cycles, asked = self.subject.cycles, _moment(self.asked.cycle)
        as_of = self.workspace.as_of
        hidden = asked is not None and as_of is not None and asked > as_of
        if self.asked.cycle and not hidden and (asked is None or asked not in cycles):
            self.notices.append(f"There is no cycle {self.asked.cycle!r}, so this is the newest.")
        return asked if asked is not None and asked in cycles else cycles[-1]

    def _run(self) -> Run:
        if self.asked.method or self.asked.settings:
            try:
                return self.subject.run(self.asked.method or self._usual, self.asked.settings)
            except TrueplumeError as error:
                self.notices.append(str(error))
        return self.subject.latest_run(self._usual)

    @property
    def _usual(self) -> str:
        """The default method, unless only others have been run."""
        stored = [name for name in self.subject.records() if name != "raw"]
        default = self.subject.usual_method
        return default if default in stored or not stored else stored[-1]

    def _station(self) -> str | None:
        if self.asked.station in self.subject.stations.index:
            return self.asked.station
        ids = self.stations.index.to_numpy(str)
        return self.remember(
            "station", ("cycle", "area"), lambda: shift.first_station(self.subject, self.cycle, ids)
        )

    def _time(self) -> np.datetime64:
        asked = _moment(self.asked.time)
        return shift.first_time(self.subject, self.cycle, self.station) if asked is None else asked

    def _zone(self) -> str:
        if self.asked.zone in {"UTC", *self.zones}:
            return self.asked.zone
        return self.zones.get(self.station, "UTC")


def as_known(workspace: Workspace, choices: Mapping[str, str]) -> Workspace:
    """Under the "as of" clock, if that is on."""
    moment = _moment(choices.get("as_of", ""))
    return workspace if moment is None else workspace.until(moment)


def one_of(asked: str, choices: Collection[str]) -> str:
    """The first is the usual one."""
    return asked if asked in choices else next(iter(choices))


def as_choice(time: np.datetime64) -> str:
    return f"{np.datetime_as_string(time, 'm')}Z"


def _moment(text: str) -> np.datetime64 | None:
    with suppress(TrueplumeError):
        return Period.of(text).start
    return None


def _subjects(workspace: Workspace) -> list[Subject]:
    """Those with a model and observations first, and then in the catalogue's order."""
    order = {name: position for position, name in enumerate(CATALOGUE)}
    observed = workspace.observed_variables()
    found = [
        Subject.of(workspace, name, source)
        for name in workspace.variables()
        for source in forecasting_sources(workspace, name) or [NO_MODEL]
    ]
    return sorted(
        (subject for subject in found if len(subject.cycles)),
        key=lambda s: (
            not s.has_model,
            s.variable.name not in observed,
            order.get(s.variable.name, len(order)),
        ),
    )
