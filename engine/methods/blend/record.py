"""A task as plain arrays on the stretched scale, and what each of its cycles knew."""

from functools import cached_property

import numpy as np

from trueplume.engine.distributions import member_mean
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.blend.neighbours import Neighbours
from trueplume.engine.methods.blend.stretch import is_particles, stretch_of
from trueplume.engine.methods.dates import on_night, within
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import is_daily, to_hours, valid_hours
from trueplume.engine.schema.pairing import columns, take

RUN_UP_DAYS = 5  # how long before the remembered weeks a forecast of them may have been issued


class Record:
    """Times are hours since 1970, and a cycle is its position in the task."""

    def __init__(self, task: Task, cutoff: int, exclude: list[str], fireworks: list[str]) -> None:
        self.task, self.variable = task, task.variable
        self.stretch, self.daily = stretch_of(task.variable), is_daily(task.observed)
        self.fireworks = fireworks if is_particles(task.variable) else []
        self.offsets = task.offsets[:, None] * (not self.daily)
        self.issued = to_hours(task.forecasts["cycle"].values)
        self.cutoffs = self.issued + cutoff
        self.leads, self.valid = task.forecasts["lead"].values, valid_hours(task.forecasts)

        forecast = task.forecasts[task.variable.name]
        self.members = forecast.values if "member" in forecast.dims else None
        self.member_names = forecast["member"].values.tolist() if "member" in forecast.dims else []
        self.weather = {
            str(name): member_mean(data).values for name, data in task.forecasts.items()
        }
        self.raw = self.weather.pop(task.variable.name)
        self.covered = ~np.isnan(self.raw).all(axis=0)  # (cycle, lead)

        self._times = to_hours(task.observed["time"].values)
        self._with_fireworks = self._observed = self.stretch.onto(task.observed.values)
        if len(self._times):
            zones, zone_of = np.unique(self.offsets.ravel(), return_inverse=True)
            local = self._times + zones[:, None]
            if exclude:
                self._observed = np.where(within(local, exclude)[zone_of], np.nan, self._observed)
            self._with_fireworks = self._observed
            if nights := [on_night(local, holiday, self.daily) for holiday in self.fireworks]:
                self._observed = np.where(np.any(nights, axis=0)[zone_of], np.nan, self._observed)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.task.stations[["lat", "lon"]].to_numpy(float).T)

    def seen(self, hours: np.ndarray, cycle: int, *, fireworks: bool = False) -> np.ndarray:
        """The observations on (station, hour), as far as the cycle knew them."""
        observed = self._with_fireworks if fireworks else self._observed
        values, delays = take(observed, columns(self._times, hours)), self.task.delays
        late = ~hindsight.is_known(hours, delays.max(), self.cutoffs[cycle])
        known = hindsight.is_known(hours[late], delays[:, None], self.cutoffs[cycle])
        values[:, late] = np.where(known, values[:, late], np.nan)
        return values

    def outcomes(self, stations: np.ndarray, hours: np.ndarray, cycle: int) -> np.ndarray:
        """The observation of each of some earlier cases, as far as the cycle knew it."""
        places = columns(self._times, hours)
        known = hindsight.is_known(hours, self.task.delays[stations], self.cutoffs[cycle])
        known &= places >= 0
        values = np.full(len(hours), np.nan, np.float32)
        values[known] = self._observed[stations[known], places[known]]
        return values

    def newest(self, hours: np.ndarray, cycle: int) -> np.ndarray:
        """For each of a run of hours, the flat (cycle, lead) of its newest forecast, or -1."""
        first = np.searchsorted(self.issued, hours[0] - 24 * RUN_UP_DAYS)
        cases = np.flatnonzero(self.covered[first : cycle + 1]) + first * len(self.leads)
        places = self.valid.ravel()[cases] - hours[0]
        inside = (places >= 0) & (places < len(hours))
        newest = np.full(len(hours), -1)
        np.maximum.at(newest, places[inside], cases[inside])
        return newest
