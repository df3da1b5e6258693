"""The last weeks at each station, as means that forget at several rates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trueplume.engine.kernels import kernel
from trueplume.engine.methods.blend.record import Record
from trueplume.engine.schema.pairing import take

DAYS = 45
PAST = 24 * DAYS
LATEST = 96  # hours
# Each mean's time constant, and the weight that it gives to the next longer one.
OVER_DAYS = {0.6: 0.05, 2: 0.2, 7: 0.5, 30: 1.0}
OVER_HOURS = {0.7: 0.05, 3: 0.1, 8: 0.2, 24: 0.3}
_DAY_WEIGHTS = np.exp(np.arange(1 - DAYS, 1) / np.array([*OVER_DAYS])[:, None], dtype=np.float32)

Means = dict[float, np.ndarray]
Sums = tuple[np.ndarray, np.ndarray]  # of values and of weights, on (rate, station, hour of day)


@dataclass
class Memory:
    """Means by the hour of day are on (station, 24), and `hour` picks each lead's from them."""

    record: Record
    cycle: int

    def __post_init__(self) -> None:
        record, now = self.record, self.record.cutoffs[self.cycle]
        self.hours = np.arange(now - PAST + 1, max(record.valid[self.cycle, -1], now) + 25)
        self.ahead = record.valid[self.cycle] - self.hours[0]
        self.hour = self.ahead % 24
        self.newest = record.newest(self.hours, self.cycle)
        self.model = record.stretch.onto(self.course(record.raw))
        self.raw = record.stretch.onto(record.raw[:, self.cycle])
        self.seen = record.seen(self.hours[:PAST], self.cycle)
        self.missed = self.seen - self.model[:, :PAST]

    def course(self, forecasts: np.ndarray) -> np.ndarray:
        """For each hour, the newest forecast of it."""
        return take(forecasts.reshape(len(forecasts), -1), self.newest)

    @cached_property
    def error_sums(self) -> Sums:
        return by_hour_of_day(self.missed)

    @cached_property
    def trust(self) -> np.ndarray:
        """From 0 to 1, by how many errors are known."""
        count = self.error_sums[1][-1]
        return count / (count + 3)

    @cached_property
    def whole_day_error(self) -> Means:
        """Observed less forecast. A station with no errors of its own takes its neighbours'."""
        total, count = self.whole_days(self.error_sums)
        own, trust = total[-1] / (count[-1] + 1e-6), count[-1] / (count[-1] + 3)
        return means((total, count), self.record.neighbours.mean("wide", own, trust, 0, 0.3))

    @cached_property
    def error(self) -> Means:
        return means(self.error_sums, self.whole_day_error[30])

    @cached_property
    def forecast(self) -> Means:
        there = ~np.isnan(self.raw)
        today = np.where(there, self.raw, 0).sum(1) / np.maximum(there.sum(1, np.float32), 1)
        return means(by_hour_of_day(self.model), today[:, None], last=0.01)

    @cached_property
    def observed_sums(self) -> Sums:
        return by_hour_of_day(self.seen)

    @cached_property
    def observed(self) -> Means:
        return means(self.observed_sums, self.forecast[30] + self.error[30], last=0.3)

    @cached_property
    def whole_day_observed(self) -> Means:
        usual = self.observed[30].mean(axis=1, keepdims=True)
        return means(self.whole_days(self.observed_sums), usual)

    def whole_days(self, sums: Sums) -> Sums:
        """Over the hours of the day, with a whole day's reports counting as one."""
        reports = np.float32(max(self.observed_sums[1][-1].any(axis=0).sum(), 1))
        return sums[0].sum(2, keepdims=True) / reports, sums[1].sum(2, keepdims=True) / reports

    def less_usual(self, series: np.ndarray, usual: np.ndarray, days: int = DAYS) -> np.ndarray:
        """The last days of a series, less what is usual at each hour."""
        last = series[:, PAST - 24 * days : PAST].reshape(len(series), days, 24)
        return (last - usual[:, None]).reshape(len(series), -1)

    def latest(self, series: np.ndarray) -> Sums:
        """Over the last hours. Ages count from the network's newest report."""
        values = series[:, -LATEST:]
        there = ~np.isnan(values)
        weights = self._hour_weights
        return (weights @ np.where(there, values, 0).T)[..., None], (weights @ there.T)[..., None]

    @cached_property
    def _hour_weights(self) -> np.ndarray:
        reports = np.flatnonzero(~np.isnan(self.seen[:, -48:]).all(axis=0))
        ages = np.arange(LATEST)[::-1] - (47 - reports[-1] if len(reports) else 0)
        return np.exp(-np.maximum(ages, 0) / np.array([*OVER_HOURS])[:, None], dtype=np.float32)


def means(
    sums: Sums,
    otherwise: np.ndarray | float,
    rates: dict[float, float] = OVER_DAYS,
    last: float | None = None,
) -> Means:
    """Each leans on the next longer one, and the longest on `otherwise`, with the weight `last`."""
    found, leans = {}, [*rates.values()]
    leans[-1] = last or leans[-1]
    for rate, lean, total, count in reversed([*zip(rates, leans, *sums, strict=True)]):
        otherwise = found[rate] = (total + lean * otherwise) / (count + lean)
    return found


def by_hour_of_day(series: np.ndarray) -> Sums:
    return _by_hour_of_day(np.ascontiguousarray(series, np.float32), _DAY_WEIGHTS)


@kernel
def _by_hour_of_day(series: np.ndarray, weights: np.ndarray) -> Sums:
    total = np.zeros((len(weights), len(series), 24), np.float32)
    count = np.zeros_like(total)
    values, there = np.empty(24, np.float32), np.empty(24, np.float32)
    for station in range(len(series)):
        for day in range(DAYS):
            hours = series[station, 24 * day : 24 * day + 24]
            for hour in range(24):
                there[hour] = hours[hour] == hours[hour]
                values[hour] = hours[hour] if hours[hour] == hours[hour] else np.float32(0)
            for rate in range(len(weights)):
                weight, totals, counts = (
                    weights[rate, day],
                    total[rate, station],
                    count[rate, station],
                )
                for hour in range(24):
                    totals[hour] += weight * values[hour]
                    counts[hour] += weight * there[hour]
    return total, count
