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
        return {"value": _recent_mean(days.observed, days.lag, days.first, 1)}


class RunningMean(DayByDay):
    """The forecast less its mean error over the last known days."""

    days = param.Integer(7, bounds=(1, 365), label="Days", doc="How many known errors to average.")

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
def _recent_mean(values: np.ndarray, lag: np.ndarray, first: int, count: int) -> np.ndarray:
    """The mean of the last `count` values that each day knows, however far back they lie."""
    stations, days, leads = values.shape
    means = np.full((stations, days - first, leads), np.nan, np.float32)
    totals = np.zeros(days + 1)  # of the first n values present
    for station in range(stations):
        for lead in range(leads):
            n = 0
            for day in range(lag[station, lead], days):
                value = values[station, day - lag[station, lead], lead]
                if not np.isnan(value):
                    totals[n + 1] = totals[n] + value
                    n += 1
                if day >= first and n:
                    used = min(n, count)
                    means[station, day - first, lead] = (totals[n] - totals[n - used]) / used
    return means


@kernel
def _seasonal_mean(values: np.ndarray, lag: np.ndarray, first: int, reach: int) -> np.ndarray:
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
                for years in range(int((day + reach + 1) / DAYS_A_YEAR) + 1):
                    centre = day - int(years * DAYS_A_YEAR + 0.5)
                    start = min(max(centre - reach, 0), known)
                    end = min(max(centre + reach + 1, 0), known)
                    total += totals[end] - totals[start]
                    count += counts[end] - counts[start]
                means[station, day - first, lead] = total / count
    return means
