"""When each field of a NetCDF variable was issued, and when it is valid."""

import re
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import clock, limits, stamps
from trueplume.engine.readers.cf import Field, attribute
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import from_hours, is_daily
from trueplume.engine.schema.variables import Variable

_SECONDS = {
    "d": 86400,
    "day": 86400,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
    "min": 60,
    "minute": 60,
    "s": 1,
    "sec": 1,
    "second": 1,
    "nanosecond": 1e-9,
}


@dataclass
class Timing:
    """One entry for each field, whatever axes the file spreads them along."""

    positions: dict[str, np.ndarray]  # the field's index along each of those axes
    cycle: np.ndarray  # hours since 1970
    lead: np.ndarray
    seconds: np.ndarray  # the valid time, before it is rounded to the hour
    daily: bool
    faults: dict[str, np.ndarray]  # masks of the fields to set aside


def has_issue_time(data: Field) -> bool:
    return any(axis is not None for axis in _axes(data)[:2])


def timing_of(data: Field, variable: Variable, hints: Hints, most: int = limits.FIELDS) -> Timing:
    issue, step, time = _axes(data)
    if time is None and step is None:
        raise TrueplumeError(
            f"{data.data.name} has no CF time, so it is no forecast: it needs a 'time' with units "
            "such as 'hours since 2024-01-31', or a 'forecast_period'."
        )
    axes = [axis for axis in (issue, step, time) if axis is not None]
    sizes = {str(dim): size for axis in axes for dim, size in axis.sizes.items()}
    if not 0 < prod(sizes.values()) <= most:
        raise TrueplumeError(
            f"{data.data.name} has {prod(sizes.values()):,} times. A file may have from 1 to "
            f"{most:,}."
        )

    def spread(values: xr.Variable) -> np.ndarray:
        return values.set_dims(sizes).transpose(*sizes).values.ravel()

    if issue is not None:
        issued = spread(_seconds(issue))
    elif time is not None and step is not None:
        issued = spread(_seconds(time) - _seconds(step))
    else:  # until the valid times are known, if they do not depend on it
        given = 0 if time is not None else stamps.hinted_issue_time(hints)
        issued = spread(xr.Variable((), float(given)))
    axis, origin = (time, 0) if time is not None else (step, issued)
    assert axis is not None
    valid = origin + spread(_seconds(axis))

    daily = is_daily(data.data) or _is_daily_mean(data.data, valid)
    if bounds := _bounds(data.file, axis):
        start, end = (origin + spread(bound) for bound in bounds)
        daily = _at_midnight(start) and _at_midnight(end) and np.nanmax(end - start) < 25 * 3600
        daily = daily and np.nanmin(end - start) > 23 * 3600
        valid = start if daily else {"start": start, "end": end, "instant": valid}[variable.stamp]
        if variable.daily == "total" and len({*zip(issued, start, strict=True)}) < len(
            {*zip(issued, end, strict=True)}
        ):
            raise TrueplumeError(
                f"{data.data.name} is accumulated over overlapping periods. Give each step's total."
            )

    if issue is None and step is None and not hints.analysis:
        issued = np.broadcast_to(_hinted_issue(valid, hints), valid.shape)
    issued = valid if hints.analysis else issued
    untimed = np.isnan(issued + valid)
    outside = clock.out_of_years(issued) | clock.out_of_years(valid)
    issued, valid = (np.where(untimed | outside, 0, t).round().astype(int) for t in (issued, valid))
    cycle, hour = clock.nearest_hour(issued), clock.nearest_hour(valid)
    faults = {"no time": untimed, clock.OUT_OF_YEARS: outside}
    indices = np.indices(tuple(sizes.values())).reshape(len(sizes), len(cycle))
    return Timing(
        dict(zip(sizes, indices, strict=True)),
        cycle,
        hour - cycle,
        valid,
        bool(daily),
        faults | clock.lead_faults(hour - cycle, daily),
    )


def _hinted_issue(valid: np.ndarray, hints: Hints) -> np.ndarray | float:
    """With a lead, each UTC day is a run that was issued so long before its first time."""
    if hints.issue_time:
        return float(stamps.hinted_issue_time(hints))
    if hints.lead is None:
        known = valid[~np.isnan(valid) & ~clock.out_of_years(valid)]
        first = from_hours(clock.nearest_hour(known.min())) if known.size else "2024-01-31T12:00"
        raise TrueplumeError(
            "The file does not say when its forecasts were issued. For one run, give the time, as "
            f"in --issue-time {str(first)[:16]}Z. For a simulation, give --lead 0: each UTC day "
            "then counts as a run."
        )
    hours = pd.Series(clock.nearest_hour(valid))
    return (hours.groupby(hours // 24).transform("min").to_numpy() - hints.lead) * clock.HOUR


def _axes(data: Field) -> tuple[xr.DataArray | None, xr.DataArray | None, xr.DataArray | None]:
    """The issue time, the lead and the valid time, as far as the file has them."""
    names = "forecast_reference_time reference_time reftime issue_time init_time cycle"
    issue = data.find("forecast_reference_time", names)
    step = data.find("forecast_period", "forecast_period step lead_time leadtime lead")
    others = Field(data.file.drop_vars([] if issue is None else [issue.name]), data.data)
    time = others.find("time", "valid_time time t date", lambda a: attribute(a, "axis") == "T")
    if time is not None and not _is_dated(time):
        return issue, time if step is None and _unit(time) else step, None
    plain = data.find(None, "time")
    if issue is None and time is not None and plain is not None and _is_dated(plain):
        # As GRIB converters have it, `time` beside `valid_time` or across `step` is the issue time.
        if plain.name != time.name:
            return plain, step, time
        if step is not None and (
            not set(step.dims) <= set(time.dims)
            or (step.name == "step" and not attribute(time, "standard_name"))
        ):
            return plain, step, None
    return issue, step, time


def _is_dated(axis: xr.DataArray) -> bool:
    return " since " in attribute(axis, "units").lower()


def _unit(axis: xr.DataArray) -> float | None:
    unit = attribute(axis, "units").lower()
    return _SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s") if len(unit) > 2 else "")


def _seconds(axis: xr.DataArray) -> xr.Variable:
    """A duration, or a time since 1970; NaN where it is missing."""
    unit = attribute(axis, "units")
    try:
        if scale := _unit(axis):
            return axis.variable.to_base_variable().astype(np.float64) * scale
        if _is_dated(axis):
            times = xr.coders.CFDatetimeCoder().decode(axis.variable.to_base_variable()).values
            if times.dtype == object:  # a model's calendar
                times = np.vectorize(lambda time: time.isoformat())(times).astype("datetime64[s]")
            return xr.Variable(axis.dims, (times - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    except (ValueError, OverflowError, TypeError) as error:
        raise TrueplumeError(
            f"The times of {axis.name!r}, in {unit!r}, are not dates of the ordinary calendar."
        ) from error
    raise TrueplumeError(
        f"{axis.name!r} has the units {unit!r}. A time needs units such as 'hours since "
        "2024-01-31', and a lead such as 'hours'."
    )


def _bounds(file: xr.Dataset, axis: xr.DataArray) -> tuple[xr.Variable, xr.Variable] | None:
    name = attribute(axis, "bounds")
    if name not in file or len(sides := set(file[name].dims) - set(axis.dims)) != 1:
        return None
    bounds = _seconds(file[name].assign_attrs(axis.attrs | file[name].attrs))
    return bounds.min(sides), bounds.max(sides)


def _at_midnight(seconds: np.ndarray) -> bool:
    hours = clock.nearest_hour(seconds[~np.isnan(seconds)])
    return hours.size > 0 and not (hours % 24).any()


def _is_daily_mean(data: xr.DataArray, valid: np.ndarray) -> bool:
    """One mean at midnight could be an hour's, but those of successive days are daily."""
    averaged = re.search(r"(time|period|step): *mean", attribute(data, "cell_methods"))
    steps = np.diff(np.unique(clock.nearest_hour(valid)))
    return bool(averaged) and _at_midnight(valid) and 24 in steps
