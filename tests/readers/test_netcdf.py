import numpy as np
import pandas as pd
import pyproj
import pytest
import xarray as xr

from trueplume.engine.readers import Hints, read
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.grid import interpolate

ISSUED = np.datetime64("2024-01-01T12", "s")
HOUR = np.timedelta64(1, "h")
SINCE = {"units": "hours since 2024-01-01"}
LAMBERT = "+proj=lcc +lat_0=40 +lon_0=-97 +lat_1=33 +lat_2=45 +R=6370000"


@pytest.fixture
def load(tmp_path):
    def load(dataset, **hints):
        path = tmp_path / f"file{len(list(tmp_path.iterdir()))}"
        dataset.to_netcdf(path)
        return read(path, Hints(**hints))

    return load


def plain(name="pm25", units="ug m-3", hours=(13, 14), lon=(10.0, 11.0, 12.0), **attrs):
    values = np.arange(len(hours) * 2.0 * len(lon)).reshape(len(hours), 2, len(lon))
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": units, **attrs})},
        {
            "time": ("time", list(hours), SINCE),
            "lat": [50.0, 51.0],
            "lon": list(lon),
            "forecast_reference_time": ISSUED,
        },
    )


def bounded(dataset, bounds):
    dataset.time.attrs["bounds"] = "edges"
    return dataset.assign(edges=(("time", "side"), bounds))


def test_a_regular_grid_follows_the_layout(load):
    (grid,) = load(plain(hours=(12.99999, 14.00001))).grids
    assert (grid.name, grid.dims, grid.cycle.values) == ("pm25", ("lead", "y", "x"), ISSUED)
    assert (list(grid.lead), list(grid.y), list(grid.x)) == ([1, 2], [50, 51], [10, 11, 12])
    assert (grid.latitude[1, 0], grid.longitude[1, 0]) == (51, 10)
    assert set(grid.attrs) == {"units", "crs_wkt"}
    assert grid.attrs["units"] == "ug/m3"
    np.testing.assert_equal(grid.values, np.arange(12).reshape(2, 2, 3))


def test_the_order_of_axes_does_not_matter(load):
    backwards = slice(None, None, -1)
    turned = plain().isel(lat=backwards, time=backwards).transpose("lon", "time", "lat")
    (found,), (expected,) = load(turned).grids, load(plain()).grids
    np.testing.assert_equal(found[1, :, 1:].values, [[7, 8], [10, 11]])
    xr.testing.assert_identical(found, expected)


def test_values_stay_on_disk(load, monkeypatch):
    reads = []
    monkeypatch.setattr(
        "trueplume.engine.readers.lazy.CycleArray._read", lambda _, key: reads.append(key)
    )
    assert load(plain()).grids[0].copy().isel(lead=0).shape == (2, 3)
    assert not reads


@pytest.mark.parametrize(
    ("lon", "x", "first_row"),
    [
        ([240, 241, 242], [-120, -119, -118], [0, 1, 2]),
        ([0, 1, 359], [-1, 0, 1], [2, 0, 1]),
        ([179, -180, -179], [179, 180, 181], [0, 1, 2]),
        ([0, 90, 180, 270, 360], [-180, -90, 0, 90], [2, 3, 0, 1]),
    ],
)
def test_longitudes_ascend_without_a_break(load, lon, x, first_row):
    (grid,) = load(plain(lon=lon)).grids
    assert (list(grid.x), list(grid.values[0, 0])) == (x, first_row)
    assert abs(grid.longitude).max() <= 180


def test_a_projection_in_kilometres_and_its_export(load):
    dataset = plain(grid_mapping="crs").rename(lat="y", lon="x")
    km = {"units": "km"}
    dataset = dataset.assign_coords(x=("x", [0, 12, 24], km), y=("y", [12, 0], km))
    (grid,) = load(dataset.assign(crs=((), 0, pyproj.CRS(LAMBERT).to_cf()))).grids
    assert (list(grid.y), list(grid.x)) == ([0, 12000], [0, 12000, 24000])
    assert (grid.latitude[0, 0], grid.longitude[0, 0]) == pytest.approx((40, -97))
    assert list(grid.values[0, 0]) == [3, 4, 5]

    both = xr.concat(
        [grid, grid.assign_coords(cycle=ISSUED + 12 * HOUR)],
        "cycle",
        coords="minimal",
        compat="override",
    )
    export = both.drop_attrs().assign_attrs(units="ug/m3", grid_mapping="crs").to_dataset()
    export = export.assign_coords(time=export.cycle + export.lead * HOUR)
    export.lead.attrs["units"] = "hours"
    export = export.rename(cycle="forecast_reference_time", lead="forecast_period")
    first, second = load(export.assign(crs=((), 0, {"crs_wkt": grid.attrs["crs_wkt"]}))).grids
    xr.testing.assert_identical(first, grid)
    assert (second.cycle.values, list(second.lead)) == (ISSUED + 12 * HOUR, [1, 2])


def test_an_ensemble_as_grib_converters_write_it(load):
    values = np.arange(2 * 2 * 3 * 4.0).reshape(2, 2, 3, 2, 2)
    dataset = xr.Dataset(
        {"t2m": (("number", "time", "step", "latitude", "longitude"), values, {"units": "K"})},
        {
            "number": [2, 10],
            "time": [ISSUED, ISSUED + 24 * HOUR],
            "step": np.array([0, 6, 12]) * HOUR,
            "latitude": [1.0, 2.0],
            "longitude": [1.0, 2.0],
        },
    )
    for file in (dataset, dataset.assign_coords(valid_time=dataset.time + dataset.step)):
        _, grid = load(file).grids
        assert (grid.name, grid.cycle.values) == ("temperature", ISSUED + 24 * HOUR)
        assert (list(grid.lead), list(grid.member)) == ([0, 6, 12], ["10", "2"])
        np.testing.assert_equal(grid.values[:, 0], values[1, 1])


@pytest.mark.parametrize(
    ("levels", "attrs"), [([850, 1000], {"units": "hPa"}), ([50, 2], {"positive": "up"})]
)
def test_the_level_nearest_the_ground_is_taken(load, levels, attrs):
    dataset = xr.concat([plain() * 0, plain()], "lev").assign_coords(lev=("lev", levels, attrs))
    dataset.pm25.attrs["units"] = "ug/m3"
    delivery = load(dataset)
    assert delivery.grids[0].values.max() == 11
    assert f"lev = {levels[1]}" in delivery.account.notes[0]


@pytest.mark.parametrize(
    ("name", "units", "leads"),
    [("pm25", "ug/m3", [0, 2]), ("rain", "mm", [2, 4]), ("rh", "%", [1, 3])],
)
def test_bounds_decide_the_stamp(load, name, units, leads):
    dataset = bounded(plain(name, units, hours=(13, 15)), [[12, 14], [14, 16]])
    assert list(load(dataset).grids[0].lead) == leads


def test_daily_data(load):
    by_bounds = bounded(plain("rain", "mm", hours=(24, 48)), [[0, 24], [24, 48]])
    for dataset in (by_bounds, plain(hours=(0, 24), cell_methods="time: mean")):
        (grid,) = load(dataset).grids
        assert (grid.attrs["period"], list(grid.lead)) == ("day", [-12, 12])
    assert "period" not in load(plain(hours=(24, 48))).grids[0].attrs


def test_names_and_what_is_left_out(load):
    dataset = plain("conc", "ppbV", hours=(11, 13), standard_name="mole_fraction_of_ozone_in_air")
    dataset["CO"] = dataset.conc.drop_attrs(deep=False).assign_attrs(units="ppm")
    dataset["flag"] = dataset.conc.drop_attrs(deep=False)
    delivery = load(dataset)
    assert [grid.name for grid in delivery.grids] == ["o3", "co"]
    assert delivery.account.set_aside == {"a valid time before the issue time": 2}
    assert "flag has no unit" in delivery.account.notes[-1]


REFUSED = {
    "--issue-time": plain().drop_vars("forecast_reference_time"),
    "--units pm25=": plain(units=""),
    "not on a CF grid": plain().drop_vars("lat"),
    "no CF time": plain().drop_vars("time"),
    "axis 'band'": plain().expand_dims(band=2),
    "overlapping": bounded(plain("rain", "mm"), [[12, 13], [12, 14]]),
    "No field can be used": plain(hours=(1, 2)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_what_is_missing(load, message):
    with pytest.raises(TrueplumeError, match=message):
        load(REFUSED[message])


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_truncated_file(tmp_path, form):
    path = tmp_path / "cut"
    plain(lon=np.linspace(0, 50, 500)).to_netcdf(path, format=form)
    assert read(path).account.kept == 2
    (tmp_path / "short").write_bytes(path.read_bytes()[:-100])
    with pytest.raises(TrueplumeError, match="cut short"):
        read(tmp_path / "short")


def test_the_real_daily_grid_pairs_with_its_table(shared):
    folder = shared / "data/pm25-atlanta-daily"
    stations, (table,) = (
        read(folder / "stations.csv").stations,
        read(folder / "forecasts.csv.gz").forecasts,
    )
    points = xr.concat([interpolate(g, stations) for g in read(folder / "grid.nc").grids], "cycle")
    assert points.attrs == table.attrs
    assert (points - table).count() > 250
    assert xr.corr(points, table) > 0.95  # the table holds the nearest cell


def test_real_two_dimensional_coordinates(shared):
    path = shared / "data/temperature-northwest/grid.nc"
    (grid,) = read(path).grids
    with xr.open_dataset(path) as file:
        cell = file.temperature.sel(realization="GFS")[40, 30].load()
    station = pd.DataFrame({"lat": [cell.latitude.item()], "lon": [cell.longitude.item()]}, ["A"])
    assert interpolate(grid, station).sel(member="GFS", lead=48).item() == pytest.approx(
        cell.item()
    )
