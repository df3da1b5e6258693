"""What a forecaster asks first: how fresh the data is, and where and when to look."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import DAY, HOUR, from_hours, valid_hours
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import Period

GRACE = 9 * HOUR  # a model needs some hours to run and be delivered


@dataclass(frozen=True)
class Freshness:
    newest: np.datetime64
    age: np.timedelta64
    overdue: bool
    last_observed: np.datetime64 | None
    reporting: int  # monitors with a value in the day up to the last observation
    monitors: int


def freshness(subject: Subject, now: np.datetime64) -> Freshness:
    """A simulated workspace keeps its own clock, which stops at its last observation."""
    cycles, series = subject.cycles, subject.hourly_observations or subject.daily_observations
    last, reporting, monitors = None, 0, 0
    if series:
        last, monitors = series.steps[-1], len(series.axes["station"])
        recent = series.read(Period(last - DAY + HOUR, last))
        reporting = int(recent.notnull().any("time").sum())
    if subject.workspace.as_of is not None:
        now = subject.workspace.as_of
    elif subject.workspace.simulated:
        now = cycles[-1] if last is None else max(last + HOUR, cycles[-1])
    interval = np.diff(cycles[-8:]).min() if len(cycles) > 1 else DAY
    age = now - cycles[-1]
    return Freshness(cycles[-1], age, bool(age > interval + GRACE), last, reporting, monitors)


def first_station(subject: Subject, cycle: np.datetime64, ids: np.ndarray) -> str | None:
    """Of the monitors that report: for a pollutant the highest, else the steadiest bias."""
    ids = np.intersect1d(ids, subject.forecasts.axes["station"]) if subject.forecasts else ids[:0]
    if not len(ids):
        return None
    raw = results.values(subject.run("raw"), Period(cycle - 7 * DAY, cycle), ids)
    observed = subject.verifying(Period(cycle - 7 * DAY, cycle), ids)
    if subject.variable.is_concentration:
        latest = observed.isel(time=observed["time"].values >= cycle - 2 * DAY)
        interest = np.fmax(_highest(raw.isel(cycle=slice(-1, None))), _highest(latest))
    else:
        miss = subject.variable.difference(raw.values, paired(observed, raw).values)
        count, miss = (~np.isnan(miss)).sum(axis=(1, 2)), np.nan_to_num(miss)
        interest = np.abs(miss.mean(axis=(1, 2))) - 2 * miss.std(axis=(1, 2))
        interest[count < 0.75 * count.max()] = -np.inf
    has_forecast = ~np.isnan(_highest(raw.isel(cycle=slice(-1, None))))
    located = subject.stations.loc[ids, "lat"].notna().to_numpy()
    ranks = np.lexsort((interest, located, ~np.isnan(_highest(observed)), has_forecast))
    return str(ids[ranks[-1]])


def first_time(subject: Subject, cycle: np.datetime64, station: str | None) -> np.datetime64:
    """The last observed hour while the cycle is under way, and else the station's peak."""
    if station is None or cycle not in subject.forecasts.steps:
        return cycle
    raw = results.values(subject.run("raw"), Period(cycle, cycle), [station])
    valid, seen = from_hours(valid_hours(raw))[0], subject.hourly_observations.steps
    if len(seen) and valid[0] <= seen[-1] < valid[-1]:
        return seen[-1]
    return valid[np.nan_to_num(raw.values.ravel(), nan=-np.inf).argmax()]


def _highest(data: xr.DataArray) -> np.ndarray:
    return np.fmax.reduce(data.values, axis=tuple(range(1, data.ndim)), initial=np.nan)
