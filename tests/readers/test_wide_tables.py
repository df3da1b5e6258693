"""Ensemble tables as their R packages ship them, against pandas and the long tables."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from trueplume.engine.readers import Hints, read
from trueplume.engine.schema.errors import TrueplumeError

KELVIN = {"variable": "temperature", "units": {"temperature": "K"}}
CELSIUS = {"variable": "temperature", "units": {"temperature": "degC"}}
RAIN = {"variable": "precipitation", "units": {"precipitation": "centiinch"}}
MEMBERS = {"columns": {"*": "members"}, "lead": 48}
INNSBRUCK = {"station": "11120", "lead": 30, "units": {"temp": "degC"}}
GUST = {"variable": "gust", "units": {"gust": "m/s"}}
MEAN = {**CELSIUS, "lead": 24, "columns": {"temp_mean": "forecast"}}
THREE = {"T2.*": "members [K]", "PCP24.*": "rain members [mm]", "MAXW*": "wspd members [m/s]"}


def wide(shared, name, **hints):
    path = shared / f"data/wide-tables/{name}.csv.gz"
    texts = dict.fromkeys(["id", "station", "date", "vdate", "date.obs"], str)
    return read(path, Hints(**hints)), pd.read_csv(path, dtype=texts)


@pytest.mark.parametrize(
    ("name", "hints", "station", "valid", "observed", "forecast", "member"),
    [
        ("srft", KELVIN | MEMBERS, "station", "date", "observation", "JMA", "JMA"),
        ("gop_phase1temp", CELSIUS | {"lead": 48}, "name.stat", "date.obs", "obs", "forecast", ""),
        ("innsbruck_temp", INNSBRUCK, "", "date", "temp", "tempfc.10", "10"),
        ("meps_gust", GUST, "station", "valid_time", "obs", "m7", "7"),
        ("dillingen_t2m", MEAN, "id", "date", "obs", "temp_mean", ""),
        ("ensBMAtest", {"columns": THREE}, "station", "vdate", "T2.obs", "T2.tcwb", "tcwb"),
    ],
)
def test_stations_agree_with_pandas(
    shared, name, hints, station, valid, observed, forecast, member
):
    delivery, table = wide(shared, name, **hints)
    table["id"] = table[station].str.strip() if station else "11120"
    compact = table[valid].str.isdigit().all()
    table["valid"] = pd.to_datetime(table[valid], format="%Y%m%d%H" if compact else None)
    table["hours"] = table.get("lead_h", hints.get("lead", 48))
    assert delivery.account.read == len(table)
    table = table.drop_duplicates(["id", "valid", "hours"], keep="last")
    assert delivery.account.kept == len(table)

    ids, times, leads = (xr.DataArray(table[key].to_numpy()) for key in ("id", "valid", "hours"))
    found = delivery.observations[0].sel(station=ids, time=times)
    np.testing.assert_allclose(found, table[observed], rtol=1e-6)
    cycles = times - leads * np.timedelta64(1, "h")
    found = delivery.forecasts[0].sel(station=ids, cycle=cycles, lead=leads)
    found = found.sel(member=member) if member else found
    np.testing.assert_allclose(found, table[forecast], rtol=1e-6)


def test_srft_equals_its_long_tables(shared):
    delivery, _ = wide(shared, "srft", **KELVIN, **MEMBERS)
    folder = shared / "data/temperature-northwest"
    xr.testing.assert_identical(*delivery.forecasts, *read(folder / "forecasts.csv.gz").forecasts)
    observed = read(folder / "observations.csv.gz").observations
    xr.testing.assert_identical(*delivery.observations, *observed)
    listed = pd.read_csv(folder / "stations.csv", index_col="station", keep_default_na=False)
    places = delivery.stations.loc[listed.index, ["lat", "lon"]]
    np.testing.assert_allclose(places, listed[["lat", "lon"]], atol=1e-3)


def test_innsbruck_has_the_axes_of_its_rain(shared):
    (found,) = wide(shared, "innsbruck_temp", **INNSBRUCK)[0].forecasts
    (rain,) = read(shared / "data/rain-innsbruck/forecasts.csv.gz").forecasts
    xr.testing.assert_equal(found.coords.to_dataset(), rain.coords.to_dataset())


@pytest.mark.parametrize(
    ("name", "hints", "column", "shape"),
    [
        ("srftGrid", KELVIN | MEMBERS, "ETA", (89, 92)),
        ("prcpGrid", RAIN | MEMBERS, "avn/gfs", (89, 92)),
        ("gop_grid", CELSIUS | {"lead": 48}, "forecast", (99, 102)),
    ],
)
def test_grids_agree_with_pandas(shared, name, hints, column, shape):
    delivery, table = wide(shared, name, **hints, issue_time="2004-01-29")
    (grid,) = delivery.grids
    field = grid.sel(lead=48).sel(member=column) if "member" in grid.dims else grid.sel(lead=48)
    assert field.shape == shape
    np.testing.assert_allclose(field.values.ravel(), table[column], rtol=1e-6)
    np.testing.assert_allclose(grid.longitude.values.ravel(), table.filter(like="lon").squeeze())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("monsoon_precip", "51 of them members.*--station.*'effective_time' only counts"),
        ("prcpDJdata", "a station: --station"),
        ("prcpFit", "fitted parameters.*correct --fit"),
    ],
)
def test_the_rest_say_what_they_lack(shared, name, message):
    with pytest.raises(TrueplumeError, match=f"(?s){message}"):
        wide(shared, name, **RAIN, lead=48)
