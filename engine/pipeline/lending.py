"""Another source's forecasts, on the cycles and leads of the one that borrows them."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.distributions import member_mean
from trueplume.engine.kernels import kernel
from trueplume.engine.schema.layout import DAILY, HOUR, from_hours, to_hours
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.schema.variables import variable_of
from trueplume.engine.workspace.pieces import Axes
from trueplume.engine.workspace.series import Series

WIDEST_STEP = 6  # hours; between leads further apart, nothing is interpolated
FEWEST_HOURS = 18  # of a day's mean
CYCLES_AT_A_TIME = 32


class Lent(Series):
    """Each hour from the lender's latest cycle that has it and was issued by the borrower's.

    An ensemble lends its mean, and hourly forecasts lend daily ones the local day's mean.
    """

    def __init__(
        self, lender: Series, borrower: Series, stations: Callable[[np.ndarray], pd.DataFrame]
    ) -> None:
        self._lender, self._borrower, self._stations = lender, borrower, stations

    def __bool__(self) -> bool:
        """Days cannot stand for hours."""
        if not (self._lender and self._borrower):
            return False
        return "period" in self._borrower.attrs or "period" not in self._lender.attrs

    @cached_property
    def axes(self) -> Axes:
        return {dim: self._borrower.axes[dim] for dim in ("station", "cycle", "lead")}

    @property
    def attrs(self) -> dict[str, str]:
        return self._lender.attrs | (DAILY if "period" in self._borrower.attrs else {})

    def digest_until(self, times: np.ndarray) -> np.ndarray:
        return self._lender.digest_until(times)

    def read(self, period: Period = ALWAYS, **labels: Sequence | np.ndarray) -> xr.DataArray:
        axes = self.axes | {"cycle": self.steps[period.holds(self.steps)]}
        axes |= {dim: np.asarray(values) for dim, values in labels.items()}
        ids, cycles, leads = axes.values()
        values = np.empty((len(ids), len(cycles), len(leads)), np.float32)
        lend = self._hours if self.attrs == self._lender.attrs else self._days
        for start in range(0, max(len(cycles), 1), CYCLES_AT_A_TIME):
            some = slice(start, start + CYCLES_AT_A_TIME)
            found = lend(ids, cycles[some], leads, np.zeros(len(ids), np.int64))
            values[:, some] = found.values
        return xr.DataArray(values, axes, tuple(axes), found.name, self.attrs)

    def _hours(
        self, ids: np.ndarray, cycles: np.ndarray, leads: np.ndarray, shifts: np.ndarray
    ) -> xr.DataArray:
        """At the leads plus each station's shift."""
        issued, own = to_hours(cycles), self._lender.axes["lead"]
        reach = (own[-1] - leads[0] - shifts.min(initial=0)) * HOUR
        span = Period(cycles[0] - reach, cycles[-1]) if len(cycles) else Period(*from_hours([1, 0]))
        held = member_mean(self._lender.read(span, station=ids))
        variable, table = variable_of(held), np.require(held.values, np.float32, ["C", "W"])
        theirs = (table, to_hours(held["cycle"].values), own.astype(np.int64))
        ours = (issued, leads.astype(np.int64), shifts)
        values = _lend(*theirs, *ours, variable.circular, variable.stamp == "end")
        return xr.DataArray(values, None, ("station", "cycle", "lead"), held.name, held.attrs)

    def _days(
        self, ids: np.ndarray, cycles: np.ndarray, leads: np.ndarray, shifts: np.ndarray
    ) -> xr.DataArray:
        shifts = shifts - self._stations(ids)["gmt_offset"].to_numpy(np.int64)
        hours = self._hours(ids, cycles, (leads[:, None] + np.arange(24)).ravel(), shifts)
        table = hours.values.reshape(len(ids), len(cycles), len(leads), 24)
        days = xr.DataArray(table, None, (*hours.dims, "member"), hours.name, hours.attrs)
        return member_mean(days).where(days.count("member") >= FEWEST_HOURS)


@kernel
def _lend(
    table: np.ndarray,
    their_cycles: np.ndarray,
    their_leads: np.ndarray,
    cycles: np.ndarray,
    leads: np.ndarray,
    shifts: np.ndarray,
    circular: bool,
    ends_period: bool,
) -> np.ndarray:
    lent = np.full((len(table), len(cycles), len(leads)), np.nan, np.float32)
    latest = np.searchsorted(their_cycles, cycles, side="right") - 1
    first, last = their_leads[0], their_leads[-1]
    places = np.searchsorted(their_leads, np.arange(first, last + 1))
    for station, cycle, lead in np.ndindex(lent.shape):
        for run in range(latest[cycle], -1, -1):
            hour = cycles[cycle] + leads[lead] + shifts[station] - their_cycles[run]
            if hour > last:
                break
            if hour < first:
                continue
            after = places[hour - first]
            value = table[station, run, after]
            if their_leads[after] != hour or np.isnan(value):
                value = _between(
                    table[station, run], their_leads, after, hour, circular, ends_period
                )
            if not np.isnan(value):
                lent[station, cycle, lead] = value
                break
    return lent


@kernel
def _between(
    values: np.ndarray, leads: np.ndarray, after: int, hour: int, circular: bool, ends_period: bool
) -> float:
    """From the nearest values on both sides. A total or an extreme holds for its whole period."""
    before = after - 1
    while before >= 0 and np.isnan(values[before]) and hour - leads[before] < WIDEST_STEP:
        before -= 1
    while after < len(leads) and np.isnan(values[after]) and leads[after] - hour < WIDEST_STEP:
        after += 1
    if before < 0 or after == len(leads) or leads[after] - leads[before] > WIDEST_STEP:
        return np.nan
    share = 1.0 if ends_period else (hour - leads[before]) / (leads[after] - leads[before])
    change = values[after] - values[before]
    if circular:
        return (values[before] + share * ((change + 180) % 360 - 180)) % 360
    return values[before] + share * change
