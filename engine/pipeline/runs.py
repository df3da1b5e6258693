"""A run: a source, a variable, and a method with its settings."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine import methods
from trueplume.engine.aqi import daily
from trueplume.engine.methods import Method
from trueplume.engine.pipeline.stations import with_regions
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import DAILY, DAY, DEFAULT_SOURCE, TIME
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.schema.variables import Statistic, Variable
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG, source_name
from trueplume.engine.workspace.grids import Grids
from trueplume.engine.workspace.results import Results
from trueplume.engine.workspace.series import Series

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Subject:
    """One source's forecasts of one variable, and its observations, as they are stored now."""

    workspace: Workspace
    variable: Variable
    source: str

    @classmethod
    def of(cls, workspace: Workspace, variable: str, source: str | None = None) -> "Subject":
        """Without a source: the default one, or the only one that forecasts the variable."""
        found = workspace.variable(variable)
        sources = [s for s in workspace.sources() if found.name in workspace.forecast_variables(s)]
        if source is None and (len(sources) < 2 or DEFAULT_SOURCE in sources):
            return cls(workspace, found, sources[0] if len(sources) == 1 else DEFAULT_SOURCE)
        if source is None:
            raise TrueplumeError(f"Choose a --source of {found.name} from: {', '.join(sources)}.")
        if source_name(source) not in sources:
            raise unknown(f"source of {found.name} called", source, sources)
        return cls(workspace, found, source_name(source))

    @cached_property
    def forecasts(self) -> Series:
        return self.workspace.forecasts(self.variable.name, self.source)

    @cached_property
    def grids(self) -> Grids:
        return self.workspace.grids(self.variable.name, self.source)

    @cached_property
    def hourly_observations(self) -> Series:
        return self.workspace.observations(self.variable.name)

    @cached_property
    def daily_observations(self) -> Series:
        return self.workspace.observations(self.variable.name, daily=True)

    @cached_property
    def cycles(self) -> np.ndarray:
        return np.union1d(self.forecasts.steps, self.grids.cycles)

    @cached_property
    def is_daily(self) -> bool:
        holder = self.forecasts or self.grids
        return "period" in holder.attrs if holder else not self.hourly_observations

    @cached_property
    def is_ensemble(self) -> bool:
        if self.forecasts:
            return "member" in self.forecasts.axes
        return bool(self.grids) and "member" in self.grids.outline(self.cycles[-1]).dims

    @cached_property
    def stations(self) -> pd.DataFrame:
        """Those with a forecast or an observation."""
        every = (self.forecasts, self.hourly_observations, self.daily_observations)
        ids = [series.axes["station"] for series in every if series]
        return with_regions(self.workspace.stations(np.unique(np.concatenate(ids)) if ids else []))

    def observed(
        self, period: Period, ids: Sequence[str] | np.ndarray, statistic: Statistic | None = None
    ) -> xr.DataArray:
        """Observations as they were delivered or, with a statistic, as complete days."""
        if statistic is None:
            return self._read(self.hourly_observations, period, ids)
        given = self._read(self.daily_observations, period, ids).assign_attrs(DAILY)
        if statistic != self.variable.daily:  # daily data is taken to be the usual statistic
            given = given.isel(time=slice(0))
        around = Period(period.start - 2 * DAY, period.end + 2 * DAY)
        hourly = self._read(self.hourly_observations, around, ids)
        if not hourly.size:
            return given
        made = daily.counted(daily.of_observations(hourly, self.stations.loc[list(ids)], statistic))
        made = made.isel(time=period.holds(made["time"].values))
        return given.combine_first(made).assign_attrs(given.attrs) if given.size else made

    def verifying(self, period: Period, ids: Sequence[str] | np.ndarray) -> xr.DataArray:
        """The observations that pair with its forecasts."""
        return self.observed(period, ids, self.variable.daily if self.is_daily else None)

    def require_forecasts(self, period: Period = ALWAYS) -> None:
        name, cycles = self.variable.name, self.forecasts.steps if self.forecasts else self.cycles
        if len(cycles) and not period.holds(cycles).any():
            first, last = np.datetime_as_string(cycles[[0, -1]], "m")
            raise TrueplumeError(
                f"No cycle of {name} was issued in that period. They run from {first} to {last}."
            )
        if not self.forecasts:
            cure = "a list of stations on its grids" if self.grids else "some"
            raise TrueplumeError(f"There are no forecasts of {name} at stations. Ingest {cure}.")

    def run(self, method: str, settings: Settings | None = None) -> "Run":
        """With `settings` over those in the workspace's file, over the defaults."""
        name = methods.method_name(method)
        made = methods.create(name, {**_configured(self.workspace, name), **(settings or {})})
        if objection := made.objection(self.variable, self.is_ensemble):
            raise TrueplumeError(f"{name} {objection}.")
        return Run(self, made)

    def latest_run(self, method: str, settings: Settings | None = None) -> "Run":
        """With `settings` over those of the method's latest `correct`, if there was one."""
        latest = self.records().get(methods.method_name(method), {}).get("settings", {})
        return self.run(method, {**latest, **(settings or {})})

    def records(self) -> dict[str, dict[str, Any]]:
        """The record of each method's latest `correct`."""
        stored = self.workspace.all_results(self.variable.name, self.source)
        return {results.record["method"]: results.record for results in stored}

    def _read(
        self, series: Series, period: Period, ids: Sequence[str] | np.ndarray
    ) -> xr.DataArray:
        if series:
            return series.read(period, station=ids)
        coords = {"station": np.asarray(ids), "time": np.zeros(0, TIME)}
        nothing = np.zeros((len(ids), 0), np.float32)
        return xr.DataArray(
            nothing, coords, name=self.variable.name, attrs={"units": self.variable.units}
        )


@dataclass(frozen=True)
class Run:
    subject: Subject
    method: Method

    @property
    def settings(self) -> dict[str, Any]:
        return {
            name: getattr(self.method, name) for name in methods.setting_names(self.method.name)
        }

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from the method's defaults."""
        defaults = type(self.method).param
        return {
            name: value for name, value in self.settings.items() if value != defaults[name].default
        }

    @property
    def label(self) -> str:
        return self.method.name + (f"+{self.method.cutoff}h" if self.method.cutoff else "")

    @cached_property
    def inputs(self) -> dict[str, Series]:
        """The forecasts that the method reads: of the variable, then of its predictors."""
        workspace, source = self.subject.workspace, self.subject.source
        alike = {
            name: series
            for name in workspace.forecast_variables(source)
            if (series := workspace.forecasts(name, source))
            and ("period" in series.attrs) == self.subject.is_daily
        }
        return {name: alike[name] for name in self.method.inputs(self.subject.variable.name, alike)}

    @cached_property
    def stored(self) -> Results:
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode()).hexdigest()
        subject, key = self.subject, f"{self.method.name}-{digest[:10]}"
        return subject.workspace.results(subject.variable.name, subject.source, key)

    @property
    def period(self) -> Period:
        """From the first to the last cycle that `correct` has been asked for, or else all."""
        record = self.stored.record
        return Period.of(record.get("from"), record.get("to"))


def _configured(workspace: Workspace, method: str) -> Settings:
    """A method's settings in the workspace's file."""
    tables = workspace.config.get("methods", {})
    try:
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise TrueplumeError("Settings go under a heading such as [methods.kfan].")
        settings = {methods.method_name(key): own for key, own in tables.items()}.get(method, {})
        methods.create(method, settings)
    except TrueplumeError as error:
        raise TrueplumeError(f"{workspace.path / CONFIG}: {error}") from None
    return settings


def share_out(names: Sequence[str], settings: Settings | None) -> dict[str, Settings]:
    """Give each method the settings that it has. One that none of them has is an error."""
    known = {name: methods.setting_names(name) for name in map(methods.method_name, names)}
    given = {
        key.strip().lower().replace("-", "_"): value for key, value in (settings or {}).items()
    }
    offered = list(dict.fromkeys(key for keys in known.values() for key in keys))
    for key in given.keys() - offered:
        raise unknown(f"setting of {' or '.join(known)} called", key, offered)
    return {name: {k: v for k, v in given.items() if k in keys} for name, keys in known.items()}
