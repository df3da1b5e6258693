"""Observations laid beside the forecasts that they verify."""

import numpy as np
import xarray as xr

from trueplume.engine.schema.layout import to_hours, valid_hours


def columns(axis: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value lies on a sorted axis, or -1."""
    if not len(axis):
        return np.full(wanted.shape, -1)
    found = np.minimum(np.searchsorted(axis, wanted), len(axis) - 1)
    return np.where(axis[found] == wanted, found, -1)


def take(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Those columns of each row, with NaN for -1."""
    shape = (len(values), *where.shape, *values.shape[2:])
    if not values.shape[1]:
        return np.full(shape, np.nan, np.float32)
    taken = np.take(values, where.ravel(), axis=1, mode="clip")
    taken[:, np.flatnonzero(where < 0)] = np.nan
    return taken.reshape(shape)


def paired(observed: xr.DataArray, forecast: xr.DataArray) -> xr.DataArray:
    """The observation for each (station, cycle, lead) of a forecast."""
    rows = observed.reindex(station=forecast["station"], copy=False).values
    values = take(rows, columns(to_hours(observed["time"].values), valid_hours(forecast)))
    coords = {dim: forecast[dim] for dim in ("station", "cycle", "lead")}
    return xr.DataArray(values, coords, name=observed.name, attrs=observed.attrs)
