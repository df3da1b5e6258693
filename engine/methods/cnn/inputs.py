"""What the network is shown of a case: named channels, each with a value at every lead."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from trueplume.engine.distributions import member_mean
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.cnn.irregularity import Irregularity
from trueplume.engine.methods.cnn.past import Cases, Past, Table, hour_of_week
from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.variables import variable_of

Channels = dict[str, np.ndarray]  # (case, lead), or (case, 1) for what holds at every lead
# A station that has been silent for this long is not corrected, however little the network reads.
SILENT_DAYS = 14


class Shown(NamedTuple):
    names: list[str]
    values: np.ndarray  # (case, lead, channel), with NaN in gaps
    baseline: np.ndarray  # (case, lead): what the output is added to; NaN where history is lacking


@dataclass(frozen=True)
class Inputs:
    """From observations alone. Of the forecasts it reads only the axes."""

    task: Task
    history: int
    mean_days: int
    cutoff: int
    exclude: list[str]

    @cached_property
    def leads(self) -> np.ndarray:
        return self.task.forecasts["lead"].values.astype(np.int64)

    @cached_property
    def cycles(self) -> np.ndarray:
        return to_hours(self.task.forecasts["cycle"].values)

    @cached_property
    def past(self) -> Past:
        return Past.of(self.task.observed, self.task, self.cutoff, self.exclude)

    def issue_times(self, start: int, end: int) -> np.ndarray:
        """Those to train on: every day at the hours of the cycles, also before the first one."""
        first_seen = self.past.table.hours.min(initial=end)
        hours = np.arange(max(start, first_seen), end + 1)
        return hours[np.isin(hours % 24, self.cycles[self.cycles <= end] % 24)]

    def outcomes(self, cases: Cases, issued: int) -> np.ndarray:
        """What came true, as far as a cycle issued then knew."""
        return self.past.known(cases.station, cases.issued[:, None] + self.leads, issued)

    def local_hours(self, cases: Cases) -> np.ndarray:
        offsets = self.task.offsets[cases.station] * (not is_daily(self.task.observed))
        return (cases.issued + offsets)[:, None] + self.leads

    def show(self, cases: Cases) -> Shown:
        observed = self.past.same_hours(cases, self.leads, max(self._days, SILENT_DAYS))
        channels, baseline = self._own(cases, observed[:, : self._days])
        channels |= self._clock(cases)
        if self._days:
            channels |= self._recent("observed", observed[:, : self._days])
            latest = self.past.latest(cases, self._days)
            channels["latest observed"] = latest[:, :1] - mean(latest, 1)
            channels["last day is known"] = ~np.isnan(observed[:, 0])
        silent = np.isnan(observed).all(axis=(1, 2))
        values = np.stack(np.broadcast_arrays(*channels.values()), axis=-1, dtype=np.float32)
        return Shown(list(channels), values, np.where(silent[:, None], np.nan, baseline))

    @property
    def _days(self) -> int:
        return max(self.history, self.mean_days)

    @cached_property
    def _others(self) -> list[tuple[xr.DataArray, Past]]:
        others = self.task.also_observed.values()
        return [(each, Past.of(each, self.task, self.cutoff, self.exclude)) for each in others]

    def _own(self, cases: Cases, observed: np.ndarray) -> tuple[Channels, np.ndarray]:
        """The channels that only this kind of network has, and its baseline."""
        channels: Channels = {}
        for other, past in self._others:
            for name, days in _parts(other, past.same_hours(cases, self.leads, self._days)).items():
                channels |= self._recent(f"observed {name}", days)
        usual = mean(observed, 1)[:, 0]
        return channels, np.where(np.isnan(usual), mean(usual, 1), usual)

    def _recent(self, name: str, days: np.ndarray) -> Channels:
        """Each day is shown less the mean, so that a gap can stand for an ordinary day."""
        usual = mean(days, 1)
        unusual = days[:, : self.history] - usual
        channels = {f"mean {name}": usual[:, 0]}
        channels |= {f"{name}, day {day + 1}": unusual[:, day] for day in range(self.history)}
        if self.history:
            channels[f"{name}, all day 1"] = mean(unusual[:, 0], 1)
        if self.history > 1:
            channels[f"{name}, all days"] = mean(mean(unusual, 1)[:, 0], 1)
        return channels

    def _clock(self, cases: Cases) -> Channels:
        local = self.local_hours(cases)
        angle = np.arange(24) * np.pi / 12
        return {
            "lead": self.leads[None],
            "sine of hour": np.sin(angle)[local % 24],
            "cosine of hour": np.cos(angle)[local % 24],
            "Saturday": hour_of_week(local) // 24 == 5,
            "Sunday": hour_of_week(local) // 24 == 6,
        }


@dataclass(frozen=True)
class ModelInputs(Inputs):
    """From the model's forecasts, and how they have lately compared with the observations."""

    irregularity: bool

    def issue_times(self, start: int, end: int) -> np.ndarray:
        return self.cycles[(self.cycles >= start) & (self.cycles <= end)]

    @cached_property
    def _forecasts(self) -> dict[str, Table]:
        tables: Channels = {}
        for name, forecast in self.task.forecasts.items():
            tables |= _parts(forecast, member_mean(forecast).values)
            if name == self.task.variable.name and "member" in forecast.dims:
                tables["ensemble spread"] = np.sqrt(variance(forecast.values, -1)[..., 0])
        return {
            name: Table(np.ascontiguousarray(values, np.float32), self.cycles)
            for name, values in tables.items()
        }

    @cached_property
    def _index(self) -> Irregularity:
        return Irregularity(self._forecasts[self.task.variable.name], self.leads, self.past)

    def _own(self, cases: Cases, observed: np.ndarray) -> tuple[Channels, np.ndarray]:
        issued, raw = cases.issued[:, None], self._forecasts[self.task.variable.name]
        channels = {
            f"forecast {name}": table.at(cases.station, issued)
            for name, table in self._forecasts.items()
        }
        baseline = raw.at(cases.station, issued)
        channels["forecast is there"] = ~np.isnan(baseline)
        channels["mean of the forecast"] = mean(baseline, 1)
        channels["change since yesterday"] = baseline - raw.at(cases.station, issued - 24)
        if self._days:
            ages = self.past.ages(cases, self.leads, self._days)
            errors = raw.at(cases.station, issued[..., None] - ages) - observed
            channels |= self._recent("error", errors)
        if self.irregularity:
            channels["irregularity"] = self._index.of(cases)[:, None]
        return channels, baseline


def mean(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """Of the values that are there, keeping the axes. NaN for none, without NumPy's warning."""
    there = ~np.isnan(values)
    counts = there.sum(axis, np.float32, keepdims=True)
    return np.where(there, values, 0).sum(axis, keepdims=True) / np.where(counts, counts, np.nan)


def variance(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    return mean((values - mean(values, axis)) ** 2, axis)


def _parts(data: xr.DataArray, values: np.ndarray) -> Channels:
    """A direction has no edge at north once it is a sine and a cosine."""
    if not variable_of(data).circular:
        return {str(data.name): values}
    angle = np.radians(values)
    return {f"sine of {data.name}": np.sin(angle), f"cosine of {data.name}": np.cos(angle)}
