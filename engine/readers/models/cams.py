"""Where the NetCDF of CAMS, and of ECMWF at large, says less than CF would."""

import re

import pandas as pd
import xarray as xr

from trueplume.engine.readers import winds
from trueplume.engine.readers.cf import attribute
from trueplume.engine.readers.lazy import computed
from trueplume.engine.readers.models.parts import clock

_REGIONAL_NAMES = {"pm2p5_conc": "pm2p5", "pm10_conc": "pm10", "o3_conc": "o3", "no2_conc": "no2"}


def as_cf(file: xr.Dataset) -> xr.Dataset:
    # The European forecasts have their date only in words.
    words = attribute(file["time"], "long_name") if "time" in file.variables else ""
    if said := re.fullmatch(r"(FORECAST|ANALYSIS) time from (\d{8})", words):
        date = pd.to_datetime(said[2], format="%Y%m%d", errors="coerce").to_numpy()
        unit = attribute(file["time"], "units").partition(" since ")[0]
        since = {"standard_name": "time", "units": f"{unit} since {date}"}
        file = file.assign_coords(time=file["time"].variable.copy().to_base_variable())
        if " since " not in attribute(file["time"], "units"):
            file["time"].attrs = since
        if said[1] == "FORECAST":
            file = file.assign_coords(issued=clock((), date, "forecast_reference_time"))
        file = file.rename({old: new for old, new in _REGIONAL_NAMES.items() if old in file})

    if {"u10", "v10", "latitude"} <= file.variables.keys() and "wind_speed" not in file:
        u, v = file["u10"].variable, file["v10"].variable
        # On other grids the components may run along the rows and columns.
        if file["latitude"].ndim == 1 and u.dims == v.dims and u.dtype.kind == "f":
            speed = computed(winds.speed, u, v, units=attribute(file["u10"], "units"))
            direction = computed(winds.direction, u, v, units="degree")
            file = file.assign(wind_speed=speed, wind_direction=direction)
    return file
