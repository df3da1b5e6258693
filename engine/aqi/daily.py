"""Daily values from hourly ones, from midnight to midnight in local standard time.

Each function returns `value` and `complete`. A day that is too short still has the value of what
there is, for the screen; `complete` says whether it counts.
"""

from math import inf

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.kernels import kernel
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY, from_hours, to_hours
from trueplume.engine.schema.pairing import columns, take
from trueplume.engine.schema.variables import Statistic, Variable, variable_of

STATISTICS: dict[Statistic, str] = {
    "mean": "24-hour mean",
    "max8": "highest 8-hour mean",
    "max": "highest hour",
    "min": "lowest hour",
    "total": "24-hour total",
}
_MEAN, _MAX8, _MAX, _MIN, _TOTAL = range(5)
FEWEST_HOURS = 18
FEWEST_OF_EIGHT = 6
FEWEST_MEANS = 13
OZONE_EXCEEDANCE_PPB = 71 - 3e-4  # the least that truncates to more than 70
ELAPSED = 24  # hours before the issue time that can belong to its local day
PREVIOUS_CYCLE_HOURS = 48  # an older cycle no longer fills in


def of_observations(
    observed: xr.DataArray, stations: pd.DataFrame, statistic: Statistic
) -> xr.Dataset:
    """On (station, time), for every local date that the observations touch."""
    hours, offsets = to_hours(observed["time"].values), stations["gmt_offset"].to_numpy()
    dates = np.unique(np.concatenate([hours // 24 + shift for shift in (-1, 0, 1)])) * 24
    # Only these dates are laid out by the hour, so a stray year costs nothing.
    axis = np.unique(dates[:, None] + np.arange(-24, 48))
    hourly = _observed_hours(observed, axis)
    midnights = np.searchsorted(axis, dates) - offsets[:, None]
    value, complete = _statistic(variable_of(observed), statistic, hourly, midnights)
    coords = {"station": observed["station"], "time": from_hours(dates)}
    data = _dataset(observed, coords, value, complete)
    return data.isel(time=~np.isnan(value).all(axis=0))


def of_forecasts(
    forecast: xr.DataArray,
    stations: pd.DataFrame,
    statistic: Statistic,
    observed: xr.DataArray | None = None,
    cutoff: int = 0,
) -> xr.Dataset:
    """On (station, cycle, lead[, member]), for the local dates that each cycle reaches into.

    The hours of today that have passed come from the observations known at the cut-off, and else
    from the previous cycle. `observed_hours` counts the former. A lead is the date's midnight less
    the issue time, as for any daily data.
    """
    if "member" in forecast.dims:
        each = [
            of_forecasts(forecast.isel(member=i), stations, statistic, observed, cutoff)
            for i in range(forecast.sizes["member"])
        ]
        return xr.concat(each, "member", join="outer", fill_value={"complete": False}).transpose(
            ..., "member"
        )

    variable, issued = variable_of(forecast), to_hours(forecast["cycle"].values)
    axis = np.arange(-ELAPSED, forecast["lead"].values[-1] + 24)
    hourly = _by_the_hour(variable, forecast.values, forecast["lead"].values, axis)
    zones = issued % 24 + stations["gmt_offset"].to_numpy()[:, None]
    days = np.arange(zones.min() // 24, (zones.max() + axis[-1]) // 24 + 1)
    midnights = (24 * days - zones[..., None] + ELAPSED).reshape(-1, len(days))

    def reduce(table: np.ndarray, how: Statistic) -> tuple[np.ndarray, ...]:
        both = _statistic(variable, how, table.reshape(-1, len(axis)), midnights)
        return tuple(part.reshape(*zones.shape, len(days)) for part in both)

    reached = ~np.isnan(reduce(hourly, "max")[0])
    for cycle, gap in enumerate(np.diff(issued), 1):
        if gap <= PREVIOUS_CYCLE_HOURS:
            own, before = hourly[:, cycle, :ELAPSED], hourly[:, cycle - 1, gap : gap + ELAPSED]
            np.copyto(own[:, : before.shape[1]], before, where=np.isnan(own[:, : before.shape[1]]))
    seen = np.full_like(hourly, np.nan)
    if observed is not None:
        elapsed = axis[axis <= cutoff]
        known = _observed_hours(
            observed, issued[:, None] + elapsed, stations, issued[:, None] + cutoff
        )
        np.copyto(hourly[..., : len(elapsed)], known, where=~np.isnan(known))
        seen[..., : len(elapsed)] = known * 0 + 1
    value, complete = reduce(hourly, statistic)
    tables = (np.where(reached, value, np.nan), reached & complete, reduce(seen, "total")[0])

    leads = 24 * days - issued[:, None] % 24
    lead_axis = np.unique(leads[reached.any(axis=0)])
    places = (lead_axis + issued[:, None] % 24) / 24 - days[0]
    there = (places % 1 == 0) & (places >= 0) & (places < len(days))
    places = np.where(there, places, 0).astype(int)[None]
    value, complete, hours_seen = (np.take_along_axis(table, places, 2) for table in tables)
    coords = {"station": forecast["station"], "cycle": forecast["cycle"], "lead": lead_axis}
    data = _dataset(forecast, coords, np.where(there, value, np.nan), complete & there)
    return data.assign(observed_hours=(tuple(coords), np.nan_to_num(hours_seen).astype(np.int8)))


def as_given(values: xr.DataArray) -> xr.Dataset:
    """Of data that came as days."""
    tables = {"value": values, "complete": values.notnull()}
    return xr.Dataset(tables, attrs={"variable": values.name})


def counted(days: xr.Dataset) -> xr.DataArray:
    """The values of the days that are complete enough to score or export."""
    return days["value"].where(days["complete"]).rename(days.attrs["variable"])


def _dataset(
    like: xr.DataArray, coords: dict, value: np.ndarray, complete: np.ndarray
) -> xr.Dataset:
    dims, attrs = tuple(coords), {"units": like.attrs["units"], **DAILY}
    tables = {"value": (dims, value, attrs), "complete": (dims, complete)}
    return xr.Dataset(tables, coords, {"variable": like.name})


def _by_the_hour(
    variable: Variable, values: np.ndarray, leads: np.ndarray, axis: np.ndarray
) -> np.ndarray:
    """Each lead's value in every hour of its period: up to the next lead, or back to the last."""
    gaps = np.pad(np.diff(leads), 1, "edge") if len(leads) > 1 else np.ones(2, np.int64)
    widths = np.gcd(np.minimum(gaps[:-1], gaps[1:]), 24)  # a hole in the leads is no long period
    starts = leads - widths if variable.stamp == "end" else leads
    owner = np.searchsorted(starts, axis, side="right") - 1
    owner = np.where((owner >= 0) & (axis < (starts + widths)[owner]), owner, -1)
    values = values / widths.astype(np.float32) if variable.daily == "total" else values
    return take(values.reshape(-1, len(leads)), owner).reshape(*values.shape[:-1], len(axis))


def _observed_hours(
    observed: xr.DataArray,
    hours: np.ndarray,
    stations: pd.DataFrame | None = None,
    cutoff: np.ndarray | None = None,
) -> np.ndarray:
    """The observation whose period covers each hour, if it was known at the cut-off."""
    variable, times = variable_of(observed), to_hours(observed["time"].values)
    periods = hindsight.periods(observed)
    hourly = np.full((len(periods), *hours.shape), np.nan, np.float32)
    delays = None if stations is None else hindsight.delays(observed, stations)
    for period in np.unique(periods):
        rows = periods == period
        values = observed.values[rows] / np.float32(period if variable.daily == "total" else 1)
        for shift in range(1, period + 1) if variable.stamp == "end" else range(0, -period, -1):
            found = take(values, columns(times, hours + shift))
            if delays is not None and cutoff is not None:
                found[~hindsight.is_known(hours + shift, delays[rows, None, None], cutoff)] = np.nan
            hourly[rows] = np.fmax(hourly[rows], found)
    return hourly


def _statistic(
    variable: Variable, statistic: Statistic, hourly: np.ndarray, midnights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if variable.circular:
        raise TrueplumeError(f"{variable.label} has no daily value.")
    exceedance = inf
    if variable.name == "o3":
        exceedance = variable.in_units("ppb").convert(OZONE_EXCEEDANCE_PPB, variable.units)
    code = list(STATISTICS).index(statistic)
    return _reduce(hourly, np.ascontiguousarray(midnights, np.int64), code, exceedance)


@kernel
def _reduce(
    hourly: np.ndarray, midnights: np.ndarray, statistic: int, exceedance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the statistic of the days that begin at its `midnights` columns."""
    value = np.full(midnights.shape, np.nan, np.float32)
    complete = np.zeros(midnights.shape, np.bool_)
    for row in range(len(hourly)):
        for day in range(midnights.shape[1]):
            midnight = midnights[row, day]
            if statistic == _MAX8:
                highest, best_part, means = -inf, -inf, 0
                for start in range(midnight + 7, midnight + 24):
                    count, total, _, _ = _summary(hourly, row, start, 8)
                    if count >= FEWEST_OF_EIGHT:
                        highest, means = max(highest, total / count), means + 1
                    elif count:
                        best_part = max(best_part, total / count)
                if max(highest, best_part) > -inf:
                    value[row, day] = highest if means else best_part
                    complete[row, day] = means >= FEWEST_MEANS or highest >= exceedance
            else:
                count, total, lowest, highest = _summary(hourly, row, midnight, 24)
                if count:
                    value[row, day] = (total / count, np.nan, highest, lowest, total)[statistic]
                    complete[row, day] = count >= (24 if statistic == _TOTAL else FEWEST_HOURS)
    return value, complete


@kernel
def _summary(hourly: np.ndarray, row: int, start: int, length: int) -> tuple:
    count, total, lowest, highest = 0, 0.0, inf, -inf
    for hour in range(max(start, 0), min(start + length, hourly.shape[1])):
        value = np.float64(hourly[row, hour])
        if not np.isnan(value):
            count, total = count + 1, total + value
            lowest, highest = min(lowest, value), max(highest, value)
    return count, total, lowest, highest
