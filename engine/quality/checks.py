"""Stuck sensors and lone spikes, found by asking the neighbours.

A value's flag depends only on the `LOOKS_BACK` hours up to its own stamp. So a cycle that knows a
value knows its flag, and no flag changes with the period or the stations that were asked for.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.kernels import kernel
from trueplume.engine.quality.limits import Limits, limits_of
from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.variables import variable_of
from trueplume.engine.spatial.sphere import distance

REVISION = 1  # raise it when flags change, and stored results go stale
FLAGS = ("good", "stuck", "spike")
GOOD, STUCK, SPIKE = range(3)

RADIUS_KM = 300
MOST_NEIGHBOURS, FEWEST_NEIGHBOURS = 6, 2
STUCK_HOURS, STUCK_VALUES = 12, 8
LEAST_SWING = 0.25  # the longer a standstill, the less of the swing it takes, down to this
OWN_HOURS, NEIGHBOUR_HOURS = 24, 3  # how far back a spike is compared
MEMORY = 96  # hours; of a longer standstill, only these count
LOOKS_BACK = MEMORY + 1


class _Network(NamedTuple):
    values: np.ndarray  # (station, time)
    hours: np.ndarray
    are_means: bool  # stamped at the start of a period, and so known only later


def flags(observed: xr.DataArray, stations: pd.DataFrame) -> np.ndarray:
    """A position in `FLAGS` for each (station, time). Daily values are not checked."""
    variable, found = variable_of(observed), np.zeros(observed.shape, np.int8)
    limits = limits_of(variable)
    if limits is None or is_daily(observed):
        return found
    values = np.require(observed.values, np.float32, ["C", "W"])
    network = _Network(values, to_hours(observed["time"].values), variable.is_concentration)
    _suspect(network, limits, found)
    places = stations[["lat", "lon"]].to_numpy(float).T
    for station in np.flatnonzero(found.any(axis=1)):
        km = distance(places[:, station], places)
        km[station] = np.nan
        near = np.flatnonzero(km <= RADIUS_KM)
        _ask(network, limits, station, near[np.argsort(km[near], kind="stable")], found[station])
    return found


@kernel
def _suspect(network: _Network, limits: Limits, found: np.ndarray) -> None:
    """Flag what looks wrong beside the station's own last values."""
    hours = network.hours
    longest_gap = NEIGHBOUR_HOURS if network.are_means else OWN_HOURS  # smoke may come meanwhile
    for station in range(len(found)):
        last, then, repeats = np.float32(np.nan), 0, 0
        for at, value in enumerate(network.values[station]):
            if np.isnan(value):
                continue
            repeats = repeats + 1 if value == last else 1
            if repeats >= STUCK_VALUES:
                found[station, at] = STUCK
            elif abs(value - last) > limits.leap and hours[at] - then <= longest_gap:
                found[station, at] = SPIKE
            last, then = value, hours[at]


@kernel
def _ask(
    network: _Network, limits: Limits, station: int, near: np.ndarray, found: np.ndarray
) -> None:
    """Clear each suspect that the neighbours, nearest first, do not speak against."""
    for at in np.flatnonzero(found):
        if found[at] == STUCK:
            found[at] *= _is_stuck(network, limits, station, near, at)
        else:
            found[at] *= _is_spike(network, limits, station, near, at)


@kernel
def _is_stuck(network: _Network, limits: Limits, station: int, near: np.ndarray, at: int) -> bool:
    own, hours = network.values[station], network.hours
    start, repeats, later, rounding = at, 0, own[at], np.inf
    for past in range(at, np.searchsorted(hours, hours[at] - MEMORY) - 1, -1):
        if abs(own[past] - later) > 0:
            later, rounding = own[past], min(rounding, abs(own[past] - later))
        elif own[past] == later and rounding == np.inf:
            start, repeats = past, repeats + 1
    needed = STUCK_HOURS if limits.low < own[at] < limits.high else limits.rest_hours
    lasted = hours[at] - hours[start] + 1
    if repeats < STUCK_VALUES or lasted < needed:
        return False
    swing = limits.swing * max(needed / lasted, LEAST_SWING)
    # A coarse sensor reads in multiples of its smallest step.
    if rounding <= 2 * limits.swing and (own[at] / rounding + 0.01) % 1 < 0.02:
        swing = max(swing, 3 * rounding)
    lows, highs = _ranges(network, near, start, at, repeats // 2)
    return len(lows) >= FEWEST_NEIGHBOURS and 2 * np.sum(highs - lows > swing) > len(lows)


@kernel
def _is_spike(network: _Network, limits: Limits, station: int, near: np.ndarray, at: int) -> bool:
    own, hours = network.values[station], network.hours
    lows, highs = _ranges(network, near, np.searchsorted(hours, hours[at] - NEIGHBOUR_HOURS), at, 1)
    if len(lows) < FEWEST_NEIGHBOURS:
        return False
    before = own[np.searchsorted(hours, hours[at] - OWN_HOURS) : at]
    low, high = min(lows.min(), np.nanmin(before)), max(highs.max(), np.nanmax(before))
    highest = max(high + limits.leap, high * limits.times)
    return own[at] > highest or own[at] < low - limits.leap


@kernel
def _ranges(
    network: _Network, near: np.ndarray, start: int, end: int, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """The extremes from `start` to `end` at the nearest stations that have `fewest` values."""
    hours = network.hours
    lows, highs, asked = np.empty(MOST_NEIGHBOURS), np.empty(MOST_NEIGHBOURS), 0
    for other in near:
        row, low, high, count = network.values[other], np.inf, -np.inf, 0
        for at in range(start, end + 1):
            # A mean that follows no other by an hour may be a longer one, which has not ended.
            hourly = at > 0 and hours[at] - hours[at - 1] == 1 and not np.isnan(row[at - 1])
            if not np.isnan(row[at]) and (hourly or not network.are_means):
                low, high, count = min(low, row[at]), max(high, row[at]), count + 1
        if count >= fewest:
            lows[asked], highs[asked], asked = low, high, asked + 1
            if asked == MOST_NEIGHBOURS:
                break
    return lows[:asked], highs[:asked]
