"""The simple forecasts that a correction has to beat."""

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Distribution
from trueplume.engine.kernels import kernel
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.day_by_day import DayByDay, Days
from trueplume.engine.schema.progress import silent

DAYS_A_YEAR = 365.2422


class Persistence(DayByDay):
    """The latest known observation at the same hour of day."""

    needs_model = False

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        return {"value": _latest(days.observed, days.lag, days.first)}


class RunningMean(DayByDay):
    """The forecast less its mean error over the last known days."""

    revision = 2

    days = param.Integer(7, bounds=(1, 365), label="Days", doc="How many known days to average.")

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        errors, length = days.raw - days.observed, len(days.calendar.issued)
        bias = _mean(errors, days.lag, days.first, np.array([0]), length, self.days)
        return {"value": days.raw[:, days.first :] - bias}


class Climatology(DayByDay):
    """The mean of all known observations at the same hour of day and time of year."""

    needs_model = False
    probabilistic = True
    members = 30

    days = param.Integer(
        30, bounds=(3, 180), label="Days", doc="How many days on either side of the date count."
    )

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        length, anniversaries = len(days.calendar.issued), self._anniversaries(days)

        def mean(values: np.ndarray) -> np.ndarray:
            return _mean(values, days.lag, days.first, anniversaries, self.days, length)

        if days.variable.circular:
            angle = np.radians(days.observed)
            return {"value": np.degrees(np.arctan2(mean(np.sin(angle)), mean(np.cos(angle))))}
        return {"value": mean(days.observed)}

    def distribution(self, task: Task, result: xr.Dataset) -> Distribution:
        """Days from evenly across those in the mean, each as a member."""

        def work(days: Days) -> dict[str, np.ndarray]:
            wanted = np.arange(days.first, len(days.calendar.issued))[:, None]
            ages = np.unique(self._anniversaries(days)[:, None] + np.r_[-self.days : self.days + 1])
            ages, member = ages[ages >= 0], np.arange(self.members)
            there = np.searchsorted(ages, wanted, "right")
            age = ages[member * there // self.members]
            age = np.where(np.diff(age, prepend=-1), age, 0)  # no day twice: age 0 is never known
            members = np.moveaxis(days.observed[:, wanted - age], 2, 3)
            known = age[:, None] >= days.lag[:, None, :, None]
            return {"members": np.where(known, members, np.float32(np.nan))}

        return self.ensemble(task, self.over_blocks(task, work, silent)["members"], result)

    def _anniversaries(self, days: Days) -> np.ndarray:
        return np.arange(0.5, len(days.calendar.issued) + self.days, DAYS_A_YEAR).astype(np.int64)


@kernel
def _latest(values: np.ndarray, lag: np.ndarray, first: int) -> np.ndarray:
    """The last value that each day knows, however far back it lies."""
    stations, days, leads = values.shape
    latest = np.full((stations, days - first, leads), np.nan, np.float32)
    for station in range(stations):
        for lead in range(leads):
            held = np.nan
            for day in range(lag[station, lead], days):
                value = values[station, day - lag[station, lead], lead]
                held = held if np.isnan(value) else value
                if day >= first:
                    latest[station, day - first, lead] = held
    return latest


@kernel
def _mean(
    values: np.ndarray, lag: np.ndarray, first: int, ages: np.ndarray, reach: int, recent: int
) -> np.ndarray:
    """The mean over the days within `reach` of each age, among the last `recent` that are known."""
    stations, days, leads = values.shape
    means = np.empty((stations, days - first, leads), np.float32)
    totals, counts = np.zeros(days + 1), np.zeros(days + 1)  # before each day
    for station in range(stations):
        for lead in range(leads):
            for day in range(days):
                value = values[station, day, lead]
                totals[day + 1] = totals[day] + (0 if np.isnan(value) else value)
                counts[day + 1] = counts[day] + (not np.isnan(value))
            for day in range(first, days):
                known, total, count = max(day - lag[station, lead] + 1, 0), 0.0, 0.0
                oldest = max(known - recent, 0)
                for age in ages:
                    start = min(max(day - age - reach, oldest), known)
                    end = min(max(day - age + reach + 1, oldest), known)
                    total += totals[end] - totals[start]
                    count += counts[end] - counts[start]
                means[station, day - first, lead] = total / count
    return means
