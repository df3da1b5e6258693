"""Trueplume's arrays as CF NetCDF."""

import threading
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from trueplume.engine.schema.layout import TIME, to_hours
from trueplume.engine.schema.variables import describe

# The NetCDF library is not safe across threads.
LOCK = threading.RLock()

CF_NAMES = {"cycle": "forecast_reference_time", "lead": "forecast_period", "member": "realization"}
OUR_NAMES = {theirs: ours for ours, theirs in CF_NAMES.items()}
_CLOCK = {
    "units": "hours since 1970-01-01 00:00:00",
    "calendar": "proleptic_gregorian",
    "units_metadata": "leap_seconds: none",
}
_ATTRIBUTES = {
    "time": {"standard_name": "time", **_CLOCK},
    "cycle": {"standard_name": "forecast_reference_time", **_CLOCK},
    "lead": {"standard_name": "forecast_period", "units": "hours"},
    "member": {"standard_name": "realization", "units": "1"},
    "station": {"long_name": "station identifier"},
    "latitude": {"standard_name": "latitude", "units": "degrees_north"},
    "longitude": {"standard_name": "longitude", "units": "degrees_east"},
}


def described(name: str, unit: str) -> dict[str, str]:
    """The attributes of a variable's values."""
    variable = describe(name, unit)
    standard = variable.standard_name
    if unit == "ug/m3":
        standard = standard.replace("mole_fraction", "mass_concentration")
    named = {"standard_name": standard} if standard else {}
    return {**named, "long_name": variable.label, "units": unit}


def with_projection(grids: xr.Dataset, wkt: str | None) -> xr.Dataset:
    if wkt is None:
        return grids
    import pyproj

    crs = pyproj.CRS(wkt)
    axes = {axis["axis"].lower(): axis for axis in crs.cs_to_cf()}
    mapped = {name: grid.assign_attrs(grid_mapping="crs") for name, grid in grids.items()}
    grids = grids.assign(mapped).assign(crs=((), np.int32(0), crs.to_cf()))
    return grids.assign_coords({dim: grids[dim].assign_attrs(axes[dim]) for dim in ("y", "x")})


def read(path: Path) -> xr.Dataset:
    """A whole file that `write` has made."""
    with LOCK:
        data = xr.load_dataset(path, engine="netcdf4", decode_timedelta=False)
    data = data.rename(
        {theirs: ours for theirs, ours in OUR_NAMES.items() if theirs in data.coords}
    )
    kinds: dict[str, DTypeLike] = {"cycle": TIME, "lead": np.int64, "station": str, "member": str}
    for dim in kinds.keys() & data.dims:
        data.coords[dim] = data[dim].values.astype(kinds[dim])
    data.attrs.pop("Conventions", None)
    return data.drop_encoding()


def write(data: xr.Dataset, path: Path, growing: str | None = None) -> None:
    data = data.copy()
    for name in _ATTRIBUTES.keys() & data.coords.keys():
        values = data[name].values
        if name in {"time", "cycle", "lead"}:
            values = (values if name == "lead" else to_hours(values)).astype(np.int32)
        data.coords[name] = (data[name].dims, values, _ATTRIBUTES[name])
    data = data.rename({ours: theirs for ours, theirs in CF_NAMES.items() if ours in data.coords})
    data.attrs = {"Conventions": "CF-1.11", **data.attrs}
    no_gaps = {name: {"_FillValue": None} for name in data.dims if name in data.coords}
    with LOCK:
        data.to_netcdf(path, engine="netcdf4", encoding=no_gaps, unlimited_dims=growing)
