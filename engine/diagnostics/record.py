"""Forecasts and observations as evenly spaced series, and their scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.diagnostics.warping import WEEK
from trueplume.engine.schema.layout import from_hours, is_daily, to_hours, valid_hours
from trueplume.engine.schema.pairing import columns, take
from trueplume.engine.verification import Sample

FORECASTS = ("raw", "corrected")


@dataclass(frozen=True)
class Record:
    """Arrays on (station, time), which are missing together."""

    observed: xr.DataArray
    forecasts: dict[str, xr.DataArray]  # raw and corrected
    stations: pd.DataFrame
    step: int  # hours; it divides a day

    @classmethod
    def of(cls, cases: Sample, method: str) -> "Record":
        """Where runs overlap, each time has the latest."""
        scored = cases.observed.notnull()
        valid = valid_hours(cases.observed)[scored.values.any(axis=0)]
        step = int(np.gcd(np.gcd.reduce(valid - valid.min()), 24))
        times = from_hours(np.arange(valid.min(), valid.max() + 1, step))
        forecasts = {
            name: latest(cases.forecasts[key].where(scored), times)
            for name, key in zip(FORECASTS, ("raw", method), strict=True)
        }
        return cls(latest(cases.observed, times), forecasts, cases.stations, step)

    @property
    def times(self) -> np.ndarray:
        return self.observed["time"].values

    @property
    def is_daily(self) -> bool:
        return is_daily(self.observed)

    @property
    def nbytes(self) -> int:
        return 3 * self.observed.nbytes

    def scores(self, *by: str, intervals: bool = False) -> pd.DataFrame:
        """Those of the verification, for `raw` and `corrected`."""
        return self._sample(self.times, np.zeros(1, np.int64)).scores(by, intervals=intervals)

    def weekly_scores(self) -> pd.DataFrame:
        """For each `week` of seven days from the start, counted from 0."""
        # Laid out with a week for each lead, since leads are something to group by.
        weeks = np.arange(0, len(self.times) * self.step, WEEK)
        first = from_hours(to_hours(self.times[0]) + np.arange(0, WEEK, self.step))
        table = self._sample(first, weeks).scores(["lead"], intervals=False)
        return table.assign(week=table.pop("lead") // WEEK)

    def _sample(self, cycles: np.ndarray, leads: np.ndarray) -> Sample:
        valid = to_hours(cycles)[:, None] + leads
        where = columns(to_hours(self.times), valid)
        axes = {"station": self.observed["station"].values, "cycle": cycles, "lead": leads}

        def folded(series: xr.DataArray) -> xr.DataArray:
            values = take(series.values, where)
            return xr.DataArray(values, axes, name=self.observed.name, attrs=self.observed.attrs)

        forecasts = {name: folded(series) for name, series in self.forecasts.items()}
        return Sample(forecasts, {"raw": forecasts["raw"]}, folded(self.observed), self.stations)


def latest(table: xr.DataArray, times: np.ndarray) -> xr.DataArray:
    """From (station, cycle, lead) to (station, time): the value with the shortest lead."""
    where = columns(to_hours(times), valid_hours(table))
    series = np.full((len(table), len(times)), np.nan, np.float32)
    for lead in reversed(range(table.sizes["lead"])):
        wanted = where[:, lead] >= 0
        values, at = table.values[:, wanted, lead], where[wanted, lead]
        series[:, at] = np.where(np.isnan(values), series[:, at], values)
    axes = {"station": table["station"].values, "time": times}
    return xr.DataArray(series, axes, name=table.name, attrs=table.attrs)
