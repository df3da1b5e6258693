"""Models' NetCDF built to the published layouts, Zarr, and series at stations."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import xarray as xr

from trueplume.engine.pipeline.export import export
from trueplume.engine.pipeline.ingest import ingest
from trueplume.engine.readers import Hints, read
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import with_units
from trueplume.engine.workspace import Workspace

START = np.datetime64("2024-02-29T12", "s")
HOURS = {"units": "hours since 2024-02-29T12:00"}


@pytest.fixture
def load(tmp_path):
    def load(dataset, **hints):
        path = tmp_path / f"file{len(list(tmp_path.iterdir()))}"
        dataset.to_netcdf(path)
        return read(path, Hints(**hints))

    return load


def named(delivery):
    return {grid.name: grid for grid in delivery.grids}


def ioapi(species, flags=((2024060, 230000), (2024061, 0)), **attrs):
    """Each species is 1 at the ground, and 2 in the layer above."""
    values = np.ones((len(flags), 2, 3, 4), np.float32) * [[[1]], [[2]]]
    dims = ("TSTEP", "LAY", "ROW", "COL")
    data = {name: (dims, values.copy(), {"units": f"{unit:16}"}) for name, unit in species.items()}
    data["TFLAG"] = (("TSTEP", "VAR", "DATE-TIME"), np.array(flags, np.int32)[:, None])
    grid = {"GDTYP": 2, "P_ALP": 33, "P_BET": 45, "P_GAM": -97, "XCENT": -97, "YCENT": 40}
    grid |= {"XORIG": -6000, "YORIG": -6000, "XCELL": 12000, "YCELL": 12000, "TSTEP": 10000}
    return xr.Dataset(data, attrs=grid | attrs)


def test_cmaqs_layers_gaps_and_unwritten_steps(load):
    file = ioapi({"O3": "ppmV", "PM25_TOT": "ug m-3"}, [(2024060, 230000), (2024061, 0), (0, 0)])
    file["O3"][0, 0, 0, 0] = -9.999e36
    delivery = load(file, issue_time="2024-02-29T12:00Z")
    grids = named(delivery)
    assert (list(grids["pm25"].lead), grids["pm25"].values.max()) == ([11, 12], 1)
    assert (grids["o3"].units, np.isnan(grids["o3"].values).sum()) == ("ppm", 1)
    assert delivery.account.set_aside == {"no time": 2}


@pytest.mark.parametrize(
    "attrs",
    [
        {"XCENT": -90, "YCENT": 35},
        {"GDTYP": 6, "P_ALP": 1, "P_BET": 45, "P_GAM": -98, "XCENT": -150, "YCENT": 60},
        {"GDTYP": 7, "P_ALP": 20, "P_GAM": -157, "XCENT": -157, "YCENT": 21},
    ],
)
def test_cmaqs_origin_need_not_be_on_its_meridian(load, attrs):
    (grid,) = load(ioapi({"O3": "ppbV"}, **attrs), issue_time="2024-02-29").grids
    first = grid.latitude[0, 0], grid.longitude[0, 0]
    assert first == pytest.approx((attrs["YCENT"], attrs["XCENT"]))


def test_daily_ozone_is_the_highest_eight_hour_mean(load):
    species, days = {"O3": "ppbV", "O3_MDA8": "ppbV"}, [(2024060, 0), (2024061, 0)]
    file = ioapi(species, days[:1], TSTEP=240000)
    file["O3_MDA8"].values *= 50
    (grid,) = load(file).grids
    assert (grid.name, grid.period, grid.values.max(), grid.lead) == ("o3", "day", 50, 0)
    with pytest.raises(TrueplumeError, match="--issue-time"):  # two days may be one forecast
        load(ioapi(species, days, TSTEP=240000))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (ioapi({f"ASO4{mode}": "ug m-3" for mode in "IJKLM"}), "ASO4I.* no total PM2.5"),
        (ioapi({"O3": "ppmV"}, GDTYP=5), "GDTYP 5"),
        (ioapi({"O3": "ppmV"}, VGTYP=7, VGLVLS=[0.8, 0.7, 0.6]), "aloft"),
        (ioapi({"NO2": "moles/s"}), "does not convert"),
    ],
)
def test_cmaq_files_that_will_not_do(load, file, message):
    with pytest.raises(TrueplumeError, match=message):
        load(file, lead=0)


def wrfout():
    project = pyproj.Proj(proj="lcc", lat_1=40, lat_2=40, lat_0=40, lon_0=-97, R=6370000)
    lon, lat = project(*np.indices((4, 5))[::-1] * 12000 - 1.5e6, inverse=True)
    dims, ones = ("Time", "south_north", "west_east"), np.ones((3, 4, 5), np.float32)
    fields = {"XLAT": (lat, "degree_north"), "XLONG": (lon, "degree_east"), "T2": (280, "K")}
    fields |= {"U10": (0, "m s-1"), "V10": (2, "m s-1"), "HFX": (5, "W m-2")}
    fields |= {"RAINC": ([[[0]], [[1]], [[1]]], "mm"), "RAINNC": ([[[7]], [[9]], [[2]]], "mm")}
    fields |= {"I_RAINNC": ([[[0]], [[0]], [[1]]], "")}
    data = {key: (dims, ones * value, {"units": unit}) for key, (value, unit) in fields.items()}
    layers = np.stack([ones * 8, ones], 1)
    data["PM2_5_DRY"] = ((dims[0], "bottom_top", *dims[1:]), layers, {"units": "ug m^-3"})
    data["Times"] = ("Time", np.array([f"2024-02-29_{h}:00:00" for h in (18, 19, 20)], "S19"))
    attrs = {"MAP_PROJ": 1, "TRUELAT1": 40, "TRUELAT2": 40, "STAND_LON": -97, "BUCKET_MM": 10}
    attrs |= {"DX": 12000, "DY": 12000, "SIMULATION_START_DATE": "2024-02-29_12:00:00"}
    return xr.Dataset(data, attrs=attrs)


def test_wrf_with_its_weather(load):
    grids = named(load(wrfout()))
    pm25, rain = grids["pm25"], grids["precipitation"]
    assert (pm25.cycle, list(pm25.lead), pm25.values.min()) == (START, [6, 7, 8], 8)
    assert "crs_wkt" in pm25.attrs
    assert rain[:, 0, 0].to_series().to_dict() == {7: 3, 8: 3}
    turn = np.sin(np.radians(40)) * (pm25.longitude + 97)
    np.testing.assert_allclose(grids["wind_direction"][0], 180 + turn, atol=0.02)
    assert set(grids) == {"pm25", "precipitation", "temperature", "wind_speed", "wind_direction"}
    assert named(load(wrfout(), lead=0))["pm25"].cycle == np.datetime64("2024-02-29T18")


def test_wrfs_positions_outrank_its_projection(load):
    file = wrfout().assign_attrs(DX=36000)
    grid = load(file).grids[0]
    assert "crs_wkt" not in grid.attrs
    np.testing.assert_allclose(grid.latitude, file["XLAT"][0])
    file["XLAT"][2] += 1
    with pytest.raises(TrueplumeError, match="nest moves"):
        load(file)


def plain(**variables):
    dims, values = ("time", "latitude", "longitude"), np.arange(1, 25.0).reshape(2, 3, 4)
    data = {name: (dims, values * x, {"units": unit}) for name, (x, unit) in variables.items()}
    place = {"latitude": [52.0, 51.0, 50.0], "longitude": [358.0, 359.0, 0.0, 1.0]}
    return xr.Dataset(data, place | {"time": ("time", [0, 1], HOURS)})


def test_cams_for_europe(load):
    file = plain(pm2p5_conc=(1, "µg/m3")).expand_dims(level=[0.0], axis=1)
    file["time"].attrs = {"units": "hours", "long_name": "FORECAST time from 20240229"}
    (grid,) = load(file).grids
    assert (grid.name, grid.cycle, list(grid.lead)) == ("pm25", np.datetime64("2024-02-29"), [0, 1])
    assert list(grid.sel(y=52, lead=0).values) == [1, 2, 3, 4]


def test_cams_mixing_ratios_and_winds(load):
    file = plain(go3=(1e-9, "kg kg**-1"), u10=(-3, "m s**-1"), v10=(0, "m s**-1"))
    file["go3"].attrs["standard_name"] = "mass_fraction_of_ozone_in_air"
    grids = {name: g.sel(lead=0, y=52, x=-2) for name, g in named(load(file, lead=0)).items()}
    assert with_units(grids["o3"], "ppb").item() == pytest.approx(0.6035, abs=1e-4)
    assert (grids["wind_speed"], grids["wind_direction"]) == (3, 90)


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_reads_as_netcdf_does(load, tmp_path, version):
    file = plain(pm25=(1, "ug/m3")).assign_coords(forecast_reference_time=START)
    file["pm25"][0, 0, :2] = [np.nan, 0]
    file.to_zarr(tmp_path / "store", zarr_format=version, consolidated=version == 2)
    (grid,) = read(tmp_path / "store").grids
    xr.testing.assert_identical(grid, load(file).grids[0])
    assert (grid.count(), grid.min()) == (23, 0)

    chunks = (path for path in (tmp_path / "store/pm25").rglob("0*") if path.is_file())
    next(chunks).write_bytes(b"damage")
    with pytest.raises(TrueplumeError, match="damaged"):
        ingest(tmp_path / "ws", tmp_path / "store")


def test_a_region_of_a_regular_grid(load):
    file = plain(pm25=(1, "ug/m3")).interp(longitude=[0.0], latitude=[50.0], method="nearest")
    file = file.reindex(latitude=np.arange(90, -91, -1.0), longitude=np.arange(360.0))
    (grid,) = load(file, lead=0, region=(-1.5, 49.2, 0.5, 49.8)).grids
    assert (list(grid.y), list(grid.x)) == ([*range(47, 53)], [*range(-4, 4)])
    assert (grid.count(), list(grid.sel(y=50, x=0).values)) == (2, [11, 23])


def network(pm25, time, **more):
    places = {"lat": ("site", [50.0, 51.0]), "lon": ("site", [359.0, 1.0])}
    places["code"] = ("site", np.array(["B", "007"], "S3"), {"cf_role": "timeseries_id"})
    data = {"pm25": (*pm25, {"units": "ug m-3"}), "time": (*time, HOURS), **places, **more}
    return xr.Dataset(data, attrs={"featureType": "timeSeries"})


LAYOUTS = {
    "orthogonal": network((("time", "site"), [[1, np.nan], [2, 3]]), ("time", [0, 1])),
    "incomplete": network(
        (("site", "n"), [[1, 2], [3, np.nan]]), (("site", "n"), [[0, 1], [1, np.nan]])
    ),
    "contiguous": network(
        ("n", [1, 2, 3]), ("n", [0, 1, 1]), size=("site", [2, 1], {"sample_dimension": "n"})
    ),
    "indexed": network(
        ("n", [3, 1, 2]), ("n", [1, 0, 1]), of=("n", [1, 0, 0], {"instance_dimension": "site"})
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_time_series_in_each_of_cfs_layouts(load, layout):
    delivery = load(LAYOUTS[layout])
    (found,) = delivery.observations
    assert (list(found.station), found.time[0], found.units) == (["007", "B"], START, "ug/m3")
    np.testing.assert_equal(found.values, [[np.nan, 3], [1, 2]])
    assert delivery.stations["lon"].to_dict() == {"007": 1, "B": -1}
    assert (delivery.account.read, delivery.account.kept) == (3, 3)


def test_forecasts_do_not_pass_for_observations(load):
    file = LAYOUTS["orthogonal"]
    with pytest.raises(TrueplumeError, match="valid_time"):
        load(file, lead=0)
    (found,) = load(file.rename(time="valid_time"), issue_time="2024-02-29T06:00Z").forecasts
    assert list(found.lead) == [6, 7]


def test_one_station(load):
    file = LAYOUTS["orthogonal"].isel(site=0)
    assert load(file).observations[0].to_pandas().T.to_dict("list") == {"B": [1, 2]}
    with pytest.raises(TrueplumeError, match="--station"):
        load(file.drop_vars("code"))


@pytest.mark.parametrize("members", [[""], ["GFS", "10", "2"], ["10", "2"]])
@pytest.mark.parametrize("daily", [False, True])
def test_exported_stations_read_back(tmp_path, members, daily):
    times = ["2024-03-01", "2024-03-02"] if daily else ["2024-03-01T00:00Z", "2024-03-01T05:00Z"]
    labels = {"station": ["007", "Åre"], "issue_time": [f"{START}Z"], "valid_time": times}
    rows = pd.MultiIndex.from_product([*labels.values(), members], names=[*labels, "member"])
    rows = pd.DataFrame({"pm25 [ug/m3]": np.arange(len(rows)) + 0.1}, rows).reset_index()
    rows.drop(columns=["member"] * (len(members) == 1)).to_csv(tmp_path / "f.csv", index=False)
    observed = rows.drop(columns=["issue_time", "member"]).rename(columns={"valid_time": "time"})
    observed.to_csv(tmp_path / "o.csv", index=False)
    (tmp_path / "s.csv").write_text("station,name,lat,lon\n007,Twisp,48.36,-120.12\n")
    ingest(tmp_path / "a", tmp_path.glob("*.csv"))
    for method in ("raw", "observed"):
        options = {"stations": True, "members": method == "raw" and len(members) > 1}
        export(tmp_path / "a", "pm25", method, tmp_path / f"{method}.nc", **options)
    ingest(tmp_path / "b", tmp_path.glob("*.nc"))

    a, b = Workspace(tmp_path / "a"), Workspace(tmp_path / "b")
    xr.testing.assert_identical(*(w.forecasts("pm25").read() for w in (a, b)))
    xr.testing.assert_identical(*(w.observations("pm25", daily=daily).read() for w in (a, b)))
    pd.testing.assert_frame_equal(*(w.stations(["007"]) for w in (a, b)))
