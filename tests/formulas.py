"""The methods as their formulas read, one case at a time and with nothing from the engine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

HOUR, DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")


@dataclass
class Series:
    """One station, cycle hour and lead, on an axis that has every day."""

    data: object
    station: int
    issued: np.ndarray
    lead: int
    cutoff: int

    def table(self, name):
        """(day, lead)"""
        forecast = self.data.forecasts[name].isel(station=self.station).astype(float)
        forecast = forecast.mean("member") if "member" in forecast.dims else forecast
        return forecast.reindex(cycle=self.issued).values

    @cached_property
    def valid(self):
        return self.issued + self.data.forecasts["lead"].values[self.lead] * HOUR

    @cached_property
    def f(self):
        return self.table(self.data.observed.name)[:, self.lead]

    @cached_property
    def y(self):
        return self._at_valid(self.data.observed.values.astype(float))

    @cached_property
    def _ends(self):
        return self._at_valid(self.data.ends)

    def known(self, day):
        """The earlier days whose outcome a cycle can know, the oldest first."""
        return np.flatnonzero(self._ends[:day] <= self.issued[day] + self.cutoff * HOUR)

    def _at_valid(self, table):
        return pd.Series(table[self.station], self.data.observed["time"].values)[self.valid].values


def apply(formula, data, cutoff=0, lowest=0):
    """`formula` gives a value for each day of a series, or NaN. Returns values and flags."""
    found, raw = np.full((2, *data.raw.shape[:3]), np.nan)
    hours = pd.DatetimeIndex(data.cycles).hour
    for hour in set(hours):
        cycles = data.cycles[hours == hour]
        issued = np.arange(cycles[0], cycles[-1] + DAY, DAY)
        for station, lead in np.ndindex(found.shape[0], found.shape[2]):
            series, there = Series(data, station, issued, lead, cutoff), np.isin(issued, cycles)
            found[station, hours == hour, lead] = np.array(formula(series))[there]
            raw[station, hours == hour, lead] = series.f[there]
    passed = np.isnan(found) | np.isnan(raw)
    return np.maximum(np.where(passed, raw, found), lowest), passed & ~np.isnan(raw)


def mean(values):
    present = values[~np.isnan(values)]
    return present.mean() if len(present) else np.nan


def track(errors, r=0.1):
    """The Kalman filter's bias after each error."""
    x, p, s, q, last, after = np.nan, 1.0, 1.0, 1000.0, np.nan, []
    for e in errors:
        if not np.isnan(e):
            if not np.isnan(last):
                g = (q + 0.005) / (q + 1.005)
                q = (q + 0.005) * (1 - g)
                s += g * ((e - last) ** 2 / (2 + r) - s)
            b = (p + r * s) / (p + r * s + s)
            p = (p + r * s) * (1 - b)
            x = 0 if np.isnan(x) else x
            x += b * (e - x)
        elif not np.isnan(x):
            p += r * s
        last = e
        after.append(x)
    return after


def screened(p, y, ceiling=250):
    """The errors of a concentration that the filter takes."""
    return np.where((p < 0) | (y < 0) | (p > ceiling) | (y > ceiling), np.nan, p - y)


def biases(series, errors, r=0.1):
    """What each day knows of the bias."""
    after = [np.nan, *track(errors, r)]
    return np.array([after[len(series.known(day))] for day in range(len(errors))])


def deviation(name, values):
    values = values[~np.isnan(values)]
    if len(set(values)) < 2:
        return 0
    if name != "wind_direction":
        return values.std(ddof=1)
    e = np.sqrt(1 - abs(np.exp(1j * np.radians(values)).mean()) ** 2)
    return np.degrees(np.arcsin(e) * (1 + (2 / np.sqrt(3) - 1) * e**3))


def ranked(series, weights, window=365):
    """For each day, its candidates from the nearest on, and their distances."""
    tables, h = {name: series.table(name) for name in weights}, series.lead
    for day in range(len(series.issued)):
        past = np.array([d for d in series.known(day)[::-1] if d >= day - window], int)
        distance = (series.y - series.f)[past] * 0
        for name, table in tables.items():
            sigma = deviation(name, table[max(day - window, 0) : day, h])
            if sigma == 0 or np.isnan(table[day, h]) or not weights[name]:
                continue
            wide = 0 < h < table.shape[1] - 1 and not np.isnan(table[day, h - 1 : h + 2]).any()
            gap = abs(table[past] - table[day])[:, h - wide : h + wide + 1]
            gap = np.minimum(gap, 360 - gap) if name == "wind_direction" else gap
            share = weights[name] / sum(weights.values())
            distance += share / sigma * np.sqrt((gap**2).mean(axis=1))
        order = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
        yield past[order], np.maximum(distance[order], 1e-5)


def analog(series, weights, members=10, window=365, equal=False, of_errors=True):
    values, base = [], series.f * of_errors
    for day, (past, distance) in enumerate(ranked(series, weights, window)):
        outcomes, shares = (series.y - base)[past[:members]], distance[:members] ** (2 * equal - 2)
        values.append(base[day] + outcomes @ shares / shares.sum() if len(past) >= 3 else np.nan)
    return np.array(values)
