"""The one rule against hindsight.

A cycle may use an observation only if its period ended at or before the cycle's cut-off, which is
the issue time unless a run names a later hour. All times here are in hours.
"""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.schema.layout import is_daily, to_hours
from trueplume.engine.schema.variables import Variable, variable_of

# The last eight-hour mean of an ozone day starts at 23:00.
OZONE_DAY_HOURS = 31
# Where the day ends last: a station without a position might be there.
LAST_ZONE = -12


def delays(observed: xr.DataArray, stations: pd.DataFrame) -> np.ndarray:
    """For each station, the time from an observation's stamp to the end of its period."""
    variable = variable_of(observed)
    if is_daily(observed):
        offsets = (
            stations["gmt_offset"].where(stations["lat"].notna(), LAST_ZONE).to_numpy(np.int64)
        )
        return (OZONE_DAY_HOURS if variable.daily == "max8" else 24) - offsets
    if variable.stamp == "start":
        return periods(observed)
    return np.zeros(len(stations), np.int64)


def is_known(stamp: np.ndarray, delay: np.ndarray, cutoff: np.ndarray | int) -> np.ndarray:
    return days_until_known(stamp, delay, cutoff) <= 0


def days_until_known(stamp: np.ndarray, delay: np.ndarray, cutoff: np.ndarray | int) -> np.ndarray:
    """How many days later a cycle must be issued to know the observation with this stamp."""
    return -((cutoff - stamp - delay) // 24)


def last_knowable(variable: Variable, cutoff: np.ndarray) -> np.ndarray:
    """The latest stamp that an observation known at the cut-off can have."""
    return cutoff - (variable.stamp == "start")


def periods(observed: xr.DataArray) -> np.ndarray:
    """Each station's reporting step: the longest, up to a day, that fits all its stamps.

    A station with fewer than two values is taken to report as often as any other.
    """
    hours = to_hours(observed["time"].values)
    steps = np.zeros(observed.sizes["station"], np.int64)
    # Two neighbouring hours settle it, which the first days show for most stations.
    early = ~np.isnan(observed.values[:, :96])
    steps[(early[:, 1:] & early[:, :-1] & (np.diff(hours[:96]) == 1)).any(axis=1)] = 1
    for station in np.flatnonzero(steps == 0):
        steps[station] = np.gcd.reduce(np.diff(hours[~np.isnan(observed.values[station])]))
    usual = np.gcd.reduce(steps) or 1
    return np.gcd(np.where(steps > 0, steps, usual), 24)
