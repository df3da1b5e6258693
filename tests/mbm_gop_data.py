"""The reference fits of `mbm` and `gop` as tasks, and grids to draw fields on."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyproj
import xarray as xr
from ensembles import wide
from support import array, moment, network

from trueplume.engine.methods import Task
from trueplume.engine.schema.layout import HOUR

# One fit on all that came before it.
EVERYTHING = {"weeks": 53, "refit_days": 1}
GOP_REFERENCE = {"days": 102, "distance": 1000, "total_variance": "sill"}


@cache
def knmi(shared):
    """From 2021 on, at the leads of the reference."""
    folder, column = shared / "data/temperature-netherlands", "temperature [degC]"
    rows, seen = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("forecasts", "observations"))
    cycle, valid, time = (
        pd.to_datetime(times).dt.tz_localize(None).astype("datetime64[s]")
        for times in (rows["issue_time"], rows["valid_time"], seen["time"])
    )
    rows = rows.assign(cycle=cycle, lead=(valid - cycle) // HOUR).query("lead % 6 == 0")
    forecast, observed = (
        array("temperature", table, **{dim: table[dim].values for dim in table.dims})
        for table in (
            rows.set_index(["station", "cycle", "lead", "member"])[column].to_xarray(),
            seen.assign(time=time).set_index(["station", "time"])[column].to_xarray(),
        )
    )
    first = int(np.searchsorted(forecast["cycle"].values, moment("2021-01-01")))
    return Task(
        forecast.to_dataset(), observed, network(4).set_axis(observed["station"].values), first
    )


def trained_on(task, cycles):
    """A task for one fit on those cycles: a copy of the last, issued a week later."""
    past = task.forecasts.sel(cycle=cycles)
    later = past.isel(cycle=[-1]).assign_coords(cycle=past["cycle"][-1:].values + 168 * HOUR)
    return replace(task, forecasts=xr.concat([past, later], "cycle"), first=past.sizes["cycle"])


@cache
def phase1(shared):
    """A station that moves counts as one for each of its positions."""
    rows = wide(shared, "gop_phase1temp").set_axis(
        ["date", "id", "lon", "lat", "forecast", "observed"], axis=1
    )
    rows = rows.assign(
        time=pd.to_datetime(rows["date"].astype(str), format="%Y%m%d%H").astype("datetime64[s]"),
        station=rows.groupby(["id", "lat", "lon"]).ngroup().map("{:04}".format),
    )
    table = rows.set_index(["station", "time"])[["forecast", "observed"]].to_xarray()
    ids, times = table["station"].values, table["time"].values
    axes = {"station": ids, "cycle": times - 48 * HOUR, "lead": [48]}
    task = Task(
        array("temperature", table["forecast"].values[..., None], **axes).to_dataset(),
        array("temperature", table["observed"], station=ids, time=times),
        rows.groupby("station")[["lat", "lon"]].first().assign(gmt_offset=-8),
    )
    return trained_on(task, slice(None))


def lambert(rows, columns, km):
    """The latitudes and longitudes of a projected grid around the middle of the US."""
    projection = pyproj.Proj(proj="lcc", lat_0=40, lon_0=-97, lat_1=33, lat_2=45, R=6_370_000)
    y, x = ((np.arange(size) - size / 2) * km * 1000 for size in (rows, columns))
    return projection(*np.meshgrid(x, y), inverse=True)[::-1]


def flat_grid(lat, lon, value=0, leads=(24,), name="temperature"):
    grid = array(name, value, lead=leads, y=range(len(lat)), x=range(lat.shape[1]))
    cells = {"latitude": (("y", "x"), lat), "longitude": (("y", "x"), lon)}
    return grid.drop_vars(["y", "x"]).assign_coords(cycle=moment("2020-03-01"), **cells)


def gop_fit(leads=(24,), **values):
    """An exponential model on a regression that changes nothing, unless `values` say otherwise."""
    usual = {"intercept": 0, "slope": 1, "model": 0, "range": 100}
    usual |= {"nugget": 0, "variance": 1, "common_variance": 0}
    fit = xr.Dataset({name: float(value) for name, value in (usual | values).items()})
    return fit.expand_dims(cycle=[moment("2020-03-01")], lead=list(leads))
