"""The simple forecasts that a correction has to beat."""

import numpy as np
import param

from trueplume.engine.kernels import kernel
from trueplume.engine.methods.day_by_day import DayByDay, Days

DAYS_A_YEAR = 365.2422


class Persistence(DayByDay):
    """The latest known observation at the same hour of day."""

    observations_suffice = True

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        return {"value": _latest(days.observed, days.lag, days.first)}


class RunningMean(DayByDay):
    """The forecast less its mean error over the last known days."""

    revision = 2

    days = param.Integer(7, bounds=(1, 365), label="Days", doc="How many known days to average.")

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        bias = _recent_mean(days.raw - days.observed, days.lag, days.first, self.days)
        return {"value": days.raw[:, days.first :] - bias}


class Climatology(DayByDay):
    """The mean of all known observations at the same hour of day and time of year."""

    observations_suffice = True

    days = param.Integer(
        30, bounds=(3, 180), label="Days", doc="How many days on either side of the date count."
    )

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        def mean(values: np.ndarray) -> np.ndarray:
            return _seasonal_mean(values, days.lag, days.first, self.days)

        if days.variable.circular:
            angle = np.radians(days.observed)
            return {"value": np.degrees(np.arctan2(mean(np.sin(angle)), mean(np.cos(angle))))}
        return {"value": mean(days.observed)}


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
def _recent_mean(values: np.ndarray, lag: np.ndarray, first: int, count: int) -> np.ndarray:
    """The mean of the values present on the last `count` days that each day knows."""
    stations, days, leads = values.shape
    means = np.empty((stations, days - first, leads), np.float32)
    for station in range(stations):
        for lead in range(leads):
            totals, counts = _running_totals(values[station, :, lead])
            for day in range(first, days):
                end = max(day - lag[station, lead] + 1, 0)
                start = max(end - count, 0)
                total = totals[end] - totals[start]
                means[station, day - first, lead] = total / (counts[end] - counts[start])
    return means


@kernel
def _seasonal_mean(values: np.ndarray, lag: np.ndarray, first: int, reach: int) -> np.ndarray:
    stations, days, leads = values.shape
    means = np.empty((stations, days - first, leads), np.float32)
    for station in range(stations):
        for lead in range(leads):
            totals, counts = _running_totals(values[station, :, lead])
            for day in range(first, days):
                known, total, count = max(day - lag[station, lead] + 1, 0), 0.0, 0.0
                for years in range(int((day + reach + 1) / DAYS_A_YEAR) + 1):
                    centre = day - int(years * DAYS_A_YEAR + 0.5)
                    start = min(max(centre - reach, 0), known)
                    end = min(max(centre + reach + 1, 0), known)
                    total += totals[end] - totals[start]
                    count += counts[end] - counts[start]
                means[station, day - first, lead] = total / count
    return means


@kernel
def _running_totals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum and the number of the values present before each day."""
    totals, counts = np.zeros(len(values) + 1), np.zeros(len(values) + 1)
    for day, value in enumerate(values):
        totals[day + 1] = totals[day] + (0 if np.isnan(value) else value)
        counts[day + 1] = counts[day] + (not np.isnan(value))
    return totals, counts
