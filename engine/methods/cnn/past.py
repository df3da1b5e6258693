"""What a station had observed by the time of a cycle."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from trueplume.engine.methods.base import Task
from trueplume.engine.methods.dates import within
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.pairing import columns


class Cases(NamedTuple):
    """Pairs of a station and a cycle. Each is one example for the network."""

    station: np.ndarray  # positions in the task
    issued: np.ndarray  # hours since 1970

    @classmethod
    def every(cls, stations: np.ndarray, issued: np.ndarray) -> "Cases":
        return cls(np.repeat(stations, len(issued)), np.tile(issued, len(stations)))

    def only(self, chosen: np.ndarray | slice) -> "Cases":
        return Cases(self.station[chosen], self.issued[chosen])

    def in_parts(self, size: int = 1024) -> list["Cases"]:
        """Few enough for their tables to stay in the processor's cache."""
        return [self.only(slice(start, start + size)) for start in range(0, len(self.issued), size)]


@dataclass(frozen=True)
class Table:
    """Observations (station, time) or forecasts (station, cycle, lead), looked up by the hour."""

    values: np.ndarray
    hours: np.ndarray

    @cached_property
    def _columns(self) -> np.ndarray:
        """For every hour, with one to spare at each end. It is quicker than a search."""
        return columns(self.hours, np.arange(self.hours[0] - 1, self.hours[-1] + 2))

    def at(self, stations: np.ndarray, hours: np.ndarray) -> np.ndarray:
        """A row of `hours` for each of `stations`. For forecasts, its last axis is the leads."""
        if not len(self.hours):
            return np.full(hours.shape, np.nan, np.float32)
        found = self._columns.take(hours - (self.hours[0] - 1), mode="clip")
        cells = found + stations.reshape(-1, *[1] * (hours.ndim - 1)) * len(self.hours)
        if self.values.ndim == 3:
            cells = cells * self.values.shape[2] + np.arange(self.values.shape[2])
        return np.where(found < 0, np.nan, self.values.take(cells))


@dataclass(frozen=True)
class Past:
    """One variable's observations, which it gives out only once they are known."""

    table: Table
    delays: np.ndarray
    cutoff: int

    @classmethod
    def of(cls, observed: xr.DataArray, task: Task, cutoff: int, exclude: list[str]) -> "Past":
        hours, values = to_hours(observed["time"].values), observed.values
        if exclude:
            local = hours + task.offsets[:, None] * (not is_daily(observed))
            values = np.where(within(local, exclude), np.nan, values)
        table = Table(np.ascontiguousarray(values, np.float32), hours)
        return cls(table, hindsight.delays(observed, task.stations), cutoff)

    def known(self, stations: np.ndarray, stamps: np.ndarray, issued: int) -> np.ndarray:
        """The values at (station, stamp) that a cycle issued then knew."""
        known = hindsight.is_known(stamps, self.delays[stations, None], issued + self.cutoff)
        return np.where(known, self.table.at(stations, stamps), np.nan)

    def ages(self, cases: Cases, leads: np.ndarray, days: int) -> np.ndarray:
        """(case, day, lead): hours back to the youngest known outcomes at that time of day."""
        lag = hindsight.days_until_known(leads, self.delays[cases.station, None], self.cutoff)
        return 24 * (np.maximum(lag, 1)[:, None] + np.arange(days)[:, None])

    def same_hours(self, cases: Cases, leads: np.ndarray, days: int) -> np.ndarray:
        """(case, day, lead): those outcomes."""
        valid = cases.issued[:, None, None] + leads
        return self.table.at(cases.station, valid - self.ages(cases, leads, days))

    def latest(self, cases: Cases, days: int) -> np.ndarray:
        """(case, day): the last known day's youngest value, and that hour's on earlier days."""
        clock = np.arange(24)
        lag = hindsight.days_until_known(clock, self.delays[cases.station, None], self.cutoff)
        stamps = cases.issued[:, None] + clock - 24 * lag
        missing = np.isnan(self.table.at(cases.station, stamps))
        youngest = np.where(missing, stamps.min(axis=1, keepdims=True), stamps).max(axis=1)
        return self.table.at(cases.station, youngest[:, None] - 24 * np.arange(days))


def hour_of_week(hours: np.ndarray) -> np.ndarray:
    """From Monday's midnight. 1970 began on a Thursday."""
    return (hours + 3 * 24) % (7 * 24)
