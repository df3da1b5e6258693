"""Rows into dense arrays: a later row replaces an earlier, and parts of an hour are combined."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import clock, limits
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.layout import from_hours
from trueplume.engine.schema.variables import CATALOGUE, Variable

_REPEATED = "a later row for the same station and time"
_JITTER = 30  # seconds by which a logger's clock may miss the hour

# Where in its period a table dates a value. "after": at any time in the hour that follows.
Stamp = Literal["start", "end", "after"]


class Keys(NamedTuple):
    """Where and when each row is."""

    station: pd.Categorical
    cycle: np.ndarray | None  # hours since 1970
    seconds: np.ndarray  # the valid time
    member: pd.Categorical | None


def arrange(
    keys: Keys, values: dict[str, np.ndarray], account: Account, stamp: Stamp | None = None
) -> list[xr.DataArray]:
    """An array for each column of values. Blanks out the values that later rows replace.

    A column is named after its variable, or `variable/label` where several hold the same one.
    """
    if (keys.seconds % clock.HOUR).any() or any(_moves(_variable(name), stamp) for name in values):
        return _arrange_off_the_hour(keys, values, account, stamp)
    axes, cells = _place(keys, len(values))
    taken = np.zeros([len(axis) for axis in axes.values()], bool)
    taken.flat[cells] = True
    if np.count_nonzero(taken) < len(cells):
        _drop_replaced(pd.DataFrame({"cell": cells}, copy=False), values, account)
    return [_scatter(name, column, axes, cells) for name, column in values.items()]


def _variable(name: str) -> Variable:
    name = name.partition("/")[0]
    return CATALOGUE.get(name) or Variable(name, name, "")


def _moves(variable: Variable, stamp: Stamp | None) -> bool:
    """Whether the table dates a variable at the other end of its period than Trueplume does."""
    return stamp is not None and variable.stamp == ("end" if stamp == "start" else "start")


def _place(keys: Keys, variables: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The axes, which hold only what occurs, and each row's cell in the flattened array."""
    hours = (keys.seconds // clock.HOUR).astype(np.int32)
    labels: dict[str, np.ndarray | pd.Categorical] = {"station": keys.station}
    labels |= {"time": hours} if keys.cycle is None else {"cycle": keys.cycle}
    if keys.cycle is not None:
        labels["lead"] = hours - keys.cycle
    if keys.member is not None:
        labels["member"] = keys.member
    axes, cells = {}, np.zeros(len(hours), np.int64)
    for name, column in labels.items():
        codes, distinct = pd.factorize(column, sort=True)
        axes[name] = np.asarray(distinct, np.int64 if isinstance(column, np.ndarray) else object)
        cells *= len(distinct)
        cells += codes
    limits.check_cells({f"{name}s": len(a) for name, a in axes.items()} | {"variables": variables})
    return axes | {name: from_hours(axes[name]) for name in {"time", "cycle"} & set(axes)}, cells


def _scatter(
    name: str, values: np.ndarray, axes: dict[str, np.ndarray], cells: np.ndarray
) -> xr.DataArray:
    dense = np.full([len(axis) for axis in axes.values()], np.nan, np.float32)
    present = ~np.isnan(values)
    dense.reshape(-1)[cells[present]] = values[present]
    return xr.DataArray(dense, coords=axes, dims=list(axes), name=name)


def _drop_replaced(keys: pd.DataFrame, values: dict[str, np.ndarray], account: Account) -> None:
    """A blank replaces nothing, so rows that each hold one variable add up."""
    replaced = keys.duplicated(keep="last").to_numpy(copy=True)
    for column in values.values():
        present = np.flatnonzero(~np.isnan(column))
        column[present[keys.iloc[present].duplicated(keep="last")]] = np.nan
        replaced &= np.isnan(column)
    if replaced.any():
        account.set_aside[_REPEATED] += int(replaced.sum())


def _arrange_off_the_hour(
    keys: Keys, values: dict[str, np.ndarray], account: Account, stamp: Stamp | None
) -> list[xr.DataArray]:
    names = {k: v for k, v in keys._asdict().items() if v is not None and k != "seconds"}
    series = pd.DataFrame(names).groupby(list(names), observed=True).ngroup()
    rows = pd.DataFrame({"series": series, "seconds": keys.seconds})
    _drop_replaced(rows, values, account)

    arrays, notes = [], {}
    for name, column in values.items():
        variable = _variable(name)
        readings = rows.assign(value=column).dropna().sort_values(["series", "seconds"])
        if stamp and _moves(variable, stamp):
            readings["seconds"] = _at_other_end(readings, stamp)
            if keys.cycle is not None:
                begun = clock.nearest_hour(readings["seconds"].to_numpy())
                if (past := begun < keys.cycle[readings.index]).any():
                    notes[variable.name, "past"] = "means that end at the issue time are left out"
                    readings = readings[~past]
            notes[variable.name, "moved"] = (
                f"times are moved to the {variable.stamp} of the period that each value covers"
            )
        hourly = _combine(readings.assign(hour=_hours(readings, variable)), variable)
        if len(hourly) < len(readings):
            notes[variable.name, "hours"] = (
                f"{len(readings):,} readings are combined into {len(hourly):,} hourly values"
            )
        elif (readings["seconds"] % clock.HOUR).any():
            notes[variable.name, "hours"] = (
                "times off the hour go to the hour that they overlap most"
            )
        first = Keys._make(None if key is None else key[hourly["row"].to_numpy()] for key in keys)
        hours = hourly["hour"].to_numpy()
        if first.cycle is not None:
            hours = np.maximum(hours, first.cycle)
        axes, cells = _place(first._replace(seconds=hours * clock.HOUR), len(values))
        arrays.append(_scatter(name, hourly["value"].to_numpy(), axes, cells))
    account.notes += (f"{name}: {note}." for (name, _), note in notes.items())
    return arrays


def _at_other_end(readings: pd.DataFrame, stamp: Stamp) -> pd.Series:
    """A series' period is its usual short step, or an hour where too few steps show it."""
    seconds = readings["seconds"]
    if stamp == "after":
        return ((seconds + _JITTER) // clock.HOUR - 1) * clock.HOUR
    steps = readings.groupby("series")["seconds"].diff().groupby(readings["series"])
    step = steps.transform("quantile", 0.25, interpolation="lower").clip(upper=clock.DAY)
    step = step.where((steps.transform("count") >= 3) | (step < clock.HOUR), clock.HOUR)
    return seconds + step.astype(np.int64) * (1 if stamp == "start" else -1)


def _hours(readings: pd.DataFrame, variable: Variable) -> np.ndarray:
    """A reading that covers an hour goes to the nearest; a shorter one, to the hour it lies in."""
    seconds = readings["seconds"].to_numpy()
    steps = readings.groupby("series")["seconds"].diff()
    short = steps.groupby(readings["series"]).transform("median") <= clock.HOUR / 2 + _JITTER
    within = {
        "start": (seconds + _JITTER) // clock.HOUR,
        "end": -((_JITTER - seconds) // clock.HOUR),
        "instant": clock.nearest_hour(seconds),
    }
    return np.where(short, within[variable.stamp], within["instant"])


def _combine(readings: pd.DataFrame, variable: Variable) -> pd.DataFrame:
    """Each hour's value, and one of the rows that it came from."""
    readings = readings.reset_index(names="row")
    if variable.circular:
        angle = np.radians(readings["value"].astype(float))
        readings = readings.assign(east=np.sin(angle), north=np.cos(angle))
    groups = readings.groupby(["series", "hour"])
    if variable.circular:
        value = np.degrees(np.arctan2(groups["east"].sum(), groups["north"].sum())).round(4) % 360
    else:
        statistic = variable.daily if variable.stamp == "end" else "mean"
        value = groups["value"].agg("sum" if statistic == "total" else statistic)
    return pd.DataFrame({"row": groups["row"].first(), "value": value}).reset_index()
