"""A run: a source, a variable, and a method with its settings."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine import methods
from trueplume.engine.aqi import daily
from trueplume.engine.methods import Method
from trueplume.engine.pipeline.lending import Lent
from trueplume.engine.pipeline.no_model import NO_MODEL, Persisted
from trueplume.engine.pipeline.screening import Screened
from trueplume.engine.pipeline.stations import with_regions
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import ANALYSIS, DAILY, DAY, DEFAULT_SOURCE, REFORECAST, TIME
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.schema.variables import Statistic, Variable
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG, source_name
from trueplume.engine.workspace.grids import Grids
from trueplume.engine.workspace.results import Results
from trueplume.engine.workspace.series import Series

Settings = Mapping[str, Any]
RIVAL = "rival"  # a source so named, or `NAME-rival`, is only there to be compared with


def is_rival(source: str) -> bool:
    return source.rpartition("-")[2] == RIVAL


def forecasting_sources(workspace: Workspace, variable: str) -> list[str]:
    return [
        source
        for source in workspace.sources()
        if variable in workspace.forecast_variables(source)
        and source.rpartition("-")[2] not in (ANALYSIS, REFORECAST, RIVAL)
    ]


@dataclass(frozen=True)
class Subject:
    """One source's forecasts of one variable, and its observations, as they are stored now."""

    workspace: Workspace
    variable: Variable
    source: str
    leaving_out: tuple[str, ...] | None = None  # dates, in place of those of the kept-out cases

    @classmethod
    def of(cls, workspace: Workspace, variable: str, source: str | None = None) -> "Subject":
        """Without a source: the default one, or the only one that forecasts the variable."""
        found = workspace.variable(variable)
        sources = forecasting_sources(workspace, found.name) or [NO_MODEL]
        if source is None and (len(sources) == 1 or DEFAULT_SOURCE in sources):
            return cls(workspace, found, sources[0] if len(sources) == 1 else DEFAULT_SOURCE)
        if source is None:
            raise TrueplumeError(f"Choose a --source of {found.name} from: {', '.join(sources)}.")
        held = found.name in workspace.forecast_variables(source_name(source))
        if not held and source_name(source) not in sources:
            raise unknown(f"source of {found.name} called", source, sources)
        return cls(workspace, found, source_name(source))

    @cached_property
    def forecasts(self) -> Series:
        if self.has_model:
            return self.workspace.forecasts(self.variable.name, self.source)
        observations = self.screened_observations or self.daily_observations
        return Persisted(observations, self.workspace.stations)

    @property
    def has_model(self) -> bool:
        return self.source != NO_MODEL

    @cached_property
    def reforecast_source(self) -> str | None:
        """A plain `reforecast` belongs to the default source, or to the only one."""
        names, name = [f"{self.source}-{REFORECAST}"], self.variable.name
        if self.source == DEFAULT_SOURCE or len(forecasting_sources(self.workspace, name)) == 1:
            names.append(REFORECAST)
        return next((s for s in names if name in self.workspace.forecast_variables(s)), None)

    @cached_property
    def kept_out(self) -> list[str]:
        """The dates that every method's `exclude` is lengthened by."""
        if self.leaving_out is not None:
            return sorted(set(self.leaving_out))
        cases = self.workspace.cases.all()
        return sorted({c.dates for c in cases if c.kept_out and c.variable == self.variable.name})

    @cached_property
    def grids(self) -> Grids:
        return self.workspace.grids(self.variable.name, self.source)

    @cached_property
    def hourly_observations(self) -> Series:
        return self.workspace.observations(self.variable.name)

    @cached_property
    def screened_observations(self) -> Screened:
        return Screened(self.workspace, self.variable.name)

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
    def members(self) -> list[str]:
        if self.forecasts:
            return list(self.forecasts.axes.get("member", ()))
        coords = self.grids.outline(self.cycles[-1]).coords if self.grids else {}
        return list(coords["member"].values) if "member" in coords else []

    @property
    def is_ensemble(self) -> bool:
        return bool(self.members)

    @property
    def usual_method(self) -> str:
        if not self.has_model:
            return "persistence"
        return methods.DEFAULT_FOR_DIRECTIONS if self.variable.circular else methods.DEFAULT_METHOD

    @cached_property
    def predictors(self) -> dict[str, Series]:
        """The forecasts that a method may read. Another source's are named `SOURCE.VARIABLE`."""
        workspace, found = self.workspace, {}
        for name in workspace.variables():
            found[name] = workspace.forecasts(name, self.source)
            for source in set(forecasting_sources(workspace, name)) - {self.source}:
                lender = workspace.forecasts(name, source)
                found[f"{source}.{name}"] = Lent(lender, self.forecasts, workspace.stations)
        found[self.variable.name] = self.forecasts
        alike = (n for n, s in found.items() if s and ("period" in s.attrs) == self.is_daily)
        return {name: found[name] for name in sorted(alike)}

    @cached_property
    def rivals(self) -> dict[str, "Run"]:
        """Others' products for the same variable, each as it came."""
        workspace, name = self.workspace, self.variable.name
        sources = [s for s in workspace.sources() if is_rival(s) and s != self.source]
        held = [
            Subject(workspace, self.variable, s) for s in sources if workspace.forecasts(name, s)
        ]
        return {each.source: Run(each, methods.create("raw", {}), beside=self) for each in held}

    @cached_property
    def stations(self) -> pd.DataFrame:
        """Those with a forecast or an observation."""
        every = (self.forecasts, self.hourly_observations, self.daily_observations)
        ids = [series.axes["station"] for series in every if series]
        return with_regions(self.workspace.stations(np.unique(np.concatenate(ids)) if ids else []))

    def observed(
        self,
        period: Period,
        ids: Sequence[str] | np.ndarray,
        statistic: Statistic | None = None,
        *,
        screened: bool = False,
    ) -> xr.DataArray:
        """As delivered or, with a statistic, as complete days. `screened` drops flagged hours."""
        hours = self.screened_observations if screened else self.hourly_observations
        if statistic is None:
            return self._read(hours, period, ids)
        given = self._read(self.daily_observations, period, ids).assign_attrs(DAILY)
        if statistic != self.variable.daily:  # daily data is taken to be the usual statistic
            given = given.isel(time=slice(0))
        around = Period(period.start - 2 * DAY, period.end + 2 * DAY)
        hourly = self._read(hours, around, ids)
        if not hourly.size:
            return given
        made = daily.counted(daily.of_observations(hourly, self.stations.loc[list(ids)], statistic))
        made = made.isel(time=period.holds(made["time"].values))
        return given.combine_first(made).assign_attrs(given.attrs) if given.size else made

    def verifying(self, period: Period, ids: Sequence[str] | np.ndarray) -> xr.DataArray:
        """The observations that pair with its forecasts, less the flagged ones."""
        statistic = self.variable.daily if self.is_daily else None
        return self.observed(period, ids, statistic, screened=True)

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
        if made.needs_model and name != "raw":  # which, without a model, is persistence
            self.require_model()
        if objection := made.objection(self.variable, self.is_ensemble):
            raise TrueplumeError(f"{name} {objection}.")
        if "exclude" in made.param:
            made.param.update(exclude=[*made.param.values()["exclude"], *self.kept_out])
        return Run(self, made)

    def latest_run(self, method: str, settings: Settings | None = None) -> "Run":
        """With `settings` over those of the method's latest `correct`, if there was one."""
        if methods.method_name(method) == "raw":
            self.require_model()
        latest = self.records().get(methods.method_name(method), {}).get("settings", {})
        return self.run(method, {**latest, **(settings or {})})

    def latest_runs(self, names: Sequence[str], settings: Settings | None = None) -> list["Run"]:
        """Of methods, and after them of the rivals among the names."""
        asked = [name.strip().lower() for name in names]
        for name in asked:
            if is_rival(name) and name not in self.rivals:
                raise unknown(f"rival forecast of {self.variable.name} called", name, self.rivals)
        shares = share_out([name for name in asked if name not in self.rivals], settings)
        runs = [self.latest_run(name, own) for name, own in shares.items()]
        return runs + [run for name, run in self.rivals.items() if name in asked]

    def records(self) -> dict[str, dict[str, Any]]:
        """The record of each method's latest `correct`."""
        stored = self.workspace.all_results(self.variable.name, self.source)
        return {results.record["method"]: results.record for results in stored}

    def require_model(self) -> None:
        if self.has_model:
            return
        able = [name for name in methods.METHODS if not methods.method_class(name).needs_model]
        raise TrueplumeError(
            f"There are no forecasts of {self.variable.name}. Ingest some, "
            f"or choose a method that needs none: {', '.join(able)}."
        )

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
    beside: Subject | None = field(default=None, kw_only=True)  # what a rival is compared with

    @property
    def settings(self) -> dict[str, Any]:
        """As asked for: without the kept-out cases, so that letting one back in leaves no trace."""
        settings = self._applied
        if "exclude" in settings and (added := len(self.subject.kept_out)):
            settings["exclude"] = settings["exclude"][:-added]
        return settings

    @property
    def _applied(self) -> dict[str, Any]:
        return {
            name: getattr(self.method, name) for name in methods.setting_names(self.method.name)
        }

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from the method's defaults."""
        defaults = type(self.method).param
        return {
            name: value for name, value in self._applied.items() if value != defaults[name].default
        }

    @property
    def label(self) -> str:
        if self.method.name == "raw" and is_rival(self.subject.source):
            return self.subject.source
        return self.method.name + (f"+{self.method.cutoff}h" if self.method.cutoff else "")

    @cached_property
    def inputs(self) -> dict[str, Series]:
        """The forecasts that the method reads: of the variable, then of its predictors."""
        offered = self.subject.predictors
        return {name: offered[name] for name in self.method.inputs(self.variable.name, offered)}

    @cached_property
    def reforecasts(self) -> dict[str, Series]:
        """Of the inputs that have any, for a method that trains on them."""
        source = self.method.trains_on_reforecasts and self.subject.reforecast_source
        if not source:
            return {}
        found = {name: self.subject.workspace.forecasts(name, source) for name in self.inputs}
        return {n: series for n, series in found.items() if series and found[self.variable.name]}

    @cached_property
    def observed(self) -> dict[str, Series]:
        """The other variables' observations that the method reads."""
        workspace, daily = self.subject.workspace, self.subject.is_daily
        offered = [name for name in workspace.observed_variables() if name != self.variable.name]
        names = self.method.observed_inputs(self.variable.name, offered)
        found = {
            name: workspace.observations(name, daily=True) if daily else Screened(workspace, name)
            for name in names
        }
        return {name: series for name, series in found.items() if series}

    @property
    def variable(self) -> Variable:
        return self.subject.variable

    @property
    def is_probabilistic(self) -> bool:
        return self.subject.is_ensemble if self.method.name == "raw" else self.method.probabilistic

    @property
    def member_count(self) -> int:
        """The method's own number of members, or else the model's."""
        return getattr(self.method, "members", len(self.subject.members) or 1)

    def require_distribution(self) -> None:
        if not self.is_probabilistic:
            raise TrueplumeError(
                f"{self.label} gives one value, so it has no quantiles or probabilities."
            )

    @cached_property
    def stored(self) -> Results:
        digest = hashlib.sha256(json.dumps(self._applied, sort_keys=True).encode()).hexdigest()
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
