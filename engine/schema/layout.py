"""The shapes of Trueplume's arrays, and their clock.

    observations       (station, time)
    station forecasts  (station, cycle, lead[, member])
    grids              (lead[, member], y, x), one cycle each, with 2-D latitude and longitude

An array is named after its variable, holds float32 with NaN for missing, and has a `units`
attribute. Axes are sorted and unique, and may have gaps. Stations and members are text, `time` and
`cycle` are whole UTC hours, and `lead` is a whole number of hours.

Daily data has the attribute `period = "day"`. Its `time`, or `cycle + lead`, is then the midnight
that labels a local date, and no instant.
"""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

TIME = np.dtype("datetime64[s]")
HOUR = np.timedelta64(1, "h")
DAY = np.timedelta64(1, "D")
DAILY = {"period": "day"}
DEFAULT_SOURCE = "model"
# Sources that serve for training only. `NAME-reforecast` holds the reforecasts of the source NAME.
ANALYSIS, REFORECAST = "analysis", "reforecast"


def is_daily(data: xr.DataArray | xr.Dataset) -> bool:
    return data.attrs.get("period") == "day"


def to_hours(times: ArrayLike) -> np.ndarray:
    """Hours since 1970: the clock that kernels use."""
    return np.asarray(times).astype("datetime64[h]").astype(np.int64)


def from_hours(hours: ArrayLike) -> np.ndarray:
    return np.asarray(hours, np.int64).astype("datetime64[h]").astype(TIME)


def valid_hours(forecast: xr.DataArray | xr.Dataset) -> np.ndarray:
    """The (cycle, lead) valid times, in hours since 1970."""
    return to_hours(forecast["cycle"].values)[..., None] + forecast["lead"].values
