"""Every real sample of a gridded format, against an independent reading."""

import eccodes
import gribs
import netCDF4
import numpy as np
import pandas as pd
import pyproj
import pytest
import xarray as xr
from scipy.interpolate import griddata

from trueplume.engine.pipeline.ingest import ingest
from trueplume.engine.pipeline.verify import verify
from trueplume.engine.readers import Hints, read
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.grid import interpolate
from trueplume.engine.workspace import Workspace

DAILY = "cmaq/dailyavg.LST.Y_24.2016fh.v531.108US2.01.nc"


@pytest.fixture
def formats(shared):
    return shared / "data/formats"


def by_cfgrib(path, **keys):
    return xr.load_dataset(
        path, engine="cfgrib", indexpath="", ignore_keys=["dataType"], filter_by_keys=keys
    )


def assert_same_field(grid, expected):
    """Whatever the order of the rows and columns."""
    lat, lon = xr.broadcast(expected.latitude, expected.longitude)
    some = np.random.default_rng(0).integers(lat.size, size=300)
    points = pd.DataFrame({"lat": lat.values.flat[some], "lon": lon.values.flat[some]})
    assert grid.cycle.values == expected.time.values
    assert grid.lead.item() == expected.step.values / np.timedelta64(1, "h")
    if "member" in grid.dims:
        grid = grid.sel(member=expected.number.values.astype(str))
    found = interpolate(grid, points).values.reshape(len(some), -1)
    np.testing.assert_allclose(found.T, expected.values.reshape(-1, lat.size)[:, some], 1e-4)


@pytest.mark.parametrize(
    ("file", "name", "key"),
    [
        ("hrrr.t00z.wrfsfcf00-HPBL.grib2", "pbl_height", "blh"),
        ("hrrr.t06z.wrfsfcf01-TMP.grib2", "t_surface", "t"),
        ("ens_50.grib", "z_850hpa", "z"),
    ],
)
def test_grib_of_one_variable(formats, file, name, key):
    (grid,) = read(formats / "grib" / file).grids
    assert grid.name == name
    assert_same_field(grid, by_cfgrib(formats / "grib" / file)[key])


def test_levels_members_and_cycles(formats):
    path = formats / "grib/era5-levels-members.grib"
    grids, expected = read(path).grids, by_cfgrib(path)
    assert len(grids) == 16
    for grid in grids:
        key, level = grid.name.removesuffix("hpa").split("_")
        assert_same_field(grid, expected[key].sel(time=grid.cycle.values, isobaricInhPa=int(level)))


def test_all_aerosol_and_not_dust_or_salt(formats):
    path = formats / "grib/gefs.chem.t00z.a2d_0p25.f000.grib2_subset"
    delivery = read(path)
    assert (delivery.account.read, delivery.account.kept) == (31, 2)
    for grid, key in zip(delivery.grids, ("pmtc", "pmtf"), strict=True):
        assert grid.name == {"pmtc": "pm10", "pmtf": "pm25"}[key]
        assert_same_field(grid, by_cfgrib(path, shortName=key, aerosolType=62000)[key])


def test_grid_227_is_noaas(formats, tmp_path):
    blank = np.zeros((1, 1025, 1473))
    message = gribs.aqm("2022-11-01T12", "o3", blank, gribs.GRID_227)
    keys = "Nx Ny latitudeOfFirstGridPoint longitudeOfFirstGridPoint resolutionAndComponentFlags"
    keys += " LaD LoV Dx Dy projectionCentreFlag scanningMode Latin1 Latin2"
    handle = eccodes.codes_new_from_message(message)
    numbers = " ".join(str(eccodes.codes_get(handle, key)) for key in keys.split())
    assert numbers in (formats / "grib/ref_aqm.t12z.max_8hr_o3.227.grib2.degrib2").read_text()

    (tmp_path / "aqm").write_bytes(message)
    (grid,) = read(tmp_path / "aqm").grids
    with xr.open_dataset(formats / "grib/KWBP_GRID_LAND.nc") as land:
        for axis in "xy":
            np.testing.assert_allclose(grid[axis], land[axis] * 1000, atol=2)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("grib/KWBP_GRID_LAND.nc", "mask has no CF time"),
        ("grib/ref_aqm.t12z.max_8hr_o3.227.grib2.degrib2", "degrib2: "),
        ("cmaq/GRIDCRO2D.108US2.35L.160101.nc", "holds HT, .* no date"),
        ("cmaq/GRIDCRO2D_au-test_v1", "holds DLUSE, HT, LAT, LON.* no date"),
        ("cmaq/METCRO2D_au-test_v1", "--issue-time 2022-12-07T00:00Z.* --lead 0"),
        ("wrf-chem/wrf.day2.o3.nc", "--issue-time 2012-01-02T00:00Z"),
        ("cams/cams_pm25_utrecht.nc", "--issue-time 2016-01-29T00:00Z"),
    ],
)
def test_what_a_file_lacks(formats, file, message):
    with pytest.raises(TrueplumeError, match=message):
        read(formats / file)


def cmaq_positions(file):
    """As the I/O API defines them."""
    cone = {"lat_1": file.P_ALP, "lat_2": file.P_BET, "lat_0": file.YCENT, "lon_0": file.XCENT}
    y, x = np.indices((file.NROWS, file.NCOLS)) + 0.5
    project = pyproj.Proj(proj="lcc", R=6370000, **cone)
    return project(file.XORIG + x * file.XCELL, file.YORIG + y * file.YCELL, inverse=True)[::-1]


@pytest.mark.parametrize(
    ("file", "start", "sums"),
    [
        ("cmaq/CCTM47_aac_spr06.12k.CONC.2006113.O3.ncf", "2006-04-23", {"o3": "O3"}),
        (
            "cmaq/CCTM_D502addm_Linux2_x86_64intel.ACONC.CMAQ-BENCHMARK_20060801",
            "2006-08-01",
            {"o3": "O3", "no2": "NO2", "nox": "NO NO2"},
        ),
        (DAILY, "2016-01-15", {"pm25": "PM25_FRM"}),
        (
            "cmaq/METCRO2D_au-test_v1",
            "2022-12-07",
            {"temperature": "TEMP2", "pressure": "PRSFC", "pbl_height": "PBL"}
            | {"wind_speed": "WSPD10", "wind_direction": "WDIR10"}
            | {"shortwave": "RGRND", "precipitation": "RN RC"},
        ),
    ],
)
def test_cmaq(formats, file, start, sums):
    grids = read(formats / file, Hints(issue_time=start)).grids
    assert {grid.name for grid in grids} == set(sums)
    with netCDF4.Dataset(formats / file) as raw:
        for grid in grids:
            expected = sum(raw[key][:, 0] for key in sums[grid.name].split())
            np.testing.assert_allclose(grid, expected, 1e-6)
            assert list(grid.lead) == list(range(len(raw["TFLAG"])))
        np.testing.assert_allclose([grid.latitude, grid.longitude], cmaq_positions(raw), atol=1e-6)


def test_cmaqs_cells_are_where_mcip_says(formats):
    grid = read(formats / "cmaq/METCRO2D_au-test_v1", Hints(lead=0)).grids[0]
    with netCDF4.Dataset(formats / "cmaq/GRIDCRO2D_au-test_v1") as static:
        np.testing.assert_allclose(grid.latitude, static["LAT"][0, 0], atol=1e-3)
        np.testing.assert_allclose(grid.longitude, static["LON"][0, 0], atol=1e-3)


@pytest.mark.parametrize("day", [1, 2])
def test_wrf_chem(formats, day):
    path = formats / f"wrf-chem/wrf.day{day}.o3.nc"
    (grid,) = read(path, Hints(lead=24)).grids
    assert (grid.name, grid.units, grid.lead) == ("o3", "ppm", 24)
    assert grid.cycle == np.datetime64("2011-12-30") + day
    with netCDF4.Dataset(path) as raw:
        points = pd.DataFrame({"lat": raw["XLAT"][1:-1, 9], "lon": raw["XLONG"][1:-1, 9]})
        np.testing.assert_equal(grid.values, raw["o3"][:, 0].data)
        found = interpolate(grid, points).values.ravel()
        np.testing.assert_allclose(found, raw["o3"][0, 0, 1:-1, 9], 1e-3)


def test_cams(formats, tmp_path):
    path = formats / "cams/cams_pm25_utrecht.nc"
    (tmp_path / "sites.csv").write_text("station,lat,lon\nA,51.95,4.95\n")
    ingest(tmp_path / "ws", [path, tmp_path / "sites.csv"], lead=0)
    found = Workspace(tmp_path / "ws").forecasts("pm25").read()
    expected = xr.load_dataset(path).pm2p5
    valid = found.cycle + found.lead.astype("timedelta64[h]")
    np.testing.assert_equal(valid.values.ravel(), expected.valid_time.values)
    np.testing.assert_allclose(found.values.ravel(), expected.values.ravel() * 1e9, 1e-6)


def test_cmaqs_day_pairs_with_the_monitors(formats, tmp_path):
    ingest(tmp_path, [formats / DAILY, formats / "aqs/daily_88101_20160115.zip"])
    workspace = Workspace(tmp_path)
    observed = workspace.observations("pm25", daily=True).read().sel(time="2016-01-15")
    sites = workspace.stations().loc[observed.station.values]
    with netCDF4.Dataset(formats / DAILY) as raw:
        cells = np.reshape(cmaq_positions(raw), (2, -1)).T
        errors = griddata(cells, raw["PM25_FRM"][:].ravel(), sites[["lat", "lon"]]) - observed
    scores = verify(tmp_path, "pm25", methods=["raw"]).iloc[0]
    assert scores["n"] == pytest.approx(errors.count().item(), abs=10)
    assert scores["bias"] == pytest.approx(errors.mean().item(), abs=0.1)
    assert scores["n"] > 400
