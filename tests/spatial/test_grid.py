import numpy as np
import pandas as pd
import pyproj
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from trueplume.engine.spatial.grid import interpolate, locate

DEGREES = pyproj.Proj("+proj=longlat +datum=WGS84")
LAMBERT = pyproj.Proj("+proj=lcc +lat_0=40 +lon_0=-97 +lat_1=33 +lat_2=45 +R=6370000")
POLAR = pyproj.Proj("+proj=stere +lat_0=90 +lon_0=0 +R=6370000")


def make(projection, y, x, values, axes=True, name="pm25", units="ug/m3"):
    lon, lat = projection(*np.meshgrid(x, y), inverse=True)
    grid = xr.DataArray(
        np.float32([values]),
        {
            "lead": [6],
            "cycle": np.datetime64("2024-01-01", "s"),
            "latitude": (("y", "x"), lat),
            "longitude": (("y", "x"), (lon + 180) % 360 - 180),
        },
        ("lead", "y", "x"),
        name,
        {"units": units},
    )
    if axes:
        return grid.assign_coords(y=y, x=x).assign_attrs(crs_wkt=projection.crs.to_wkt())
    return grid


def at(grid, *points):
    stations = pd.DataFrame(points, [f"s{n}" for n in range(len(points))], ["lat", "lon"])
    return interpolate(grid, stations).values.ravel()


KINDS = {
    "projected": (LAMBERT, 0, 0, 12e3, True),
    "projected, positions only": (LAMBERT, 0, 0, 12e3, False),
    "round the pole, positions only": (POLAR, -25e3, -30e3, 12e3, False),
    "across the date line": (DEGREES, 50, 179.7, 0.1, True),
    "across the date line, positions only": (DEGREES, 50, 179.7, 0.1, False),
}


@pytest.mark.parametrize("kind", KINDS)
@given(row=st.floats(0, 4), column=st.floats(0, 6))
def test_a_bilinear_field_is_reproduced(kind, row, column):
    projection, south, west, step, axes = KINDS[kind]
    rows, columns = np.indices((5, 7))
    field = 10 * rows + columns + rows * columns
    grid = make(projection, south + step * rows[:, 0], west + step * columns[0], field, axes)
    lon, lat = projection(west + step * column, south + step * row, inverse=True)
    lon = (lon + 180) % 360 - 180
    assert locate(grid, lat, lon) == pytest.approx((row, column), abs=1e-3)
    assert at(grid, (lat, lon)) == pytest.approx(10 * row + column + row * column, abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_beyond_the_grid_is_missing(kind):
    projection, south, west, step, axes = KINDS[kind]
    cells = step * np.arange(5)
    grid = make(projection, south + cells, west + cells, np.ones((5, 5)), axes)
    rows, columns = np.array([[2, -0.1, 4.1, 2, 2], [2, 2, 2, -0.1, 4.1]])
    lon, lat = projection(west + step * columns, south + step * rows, inverse=True)
    points = [*zip(lat, lon, strict=True), (-lat[0], lon[0] + 180), (np.nan, np.nan)]
    np.testing.assert_equal(at(grid, *points), [1] + [np.nan] * 6)


@pytest.mark.parametrize("axes", [True, False])
def test_the_global_seam(axes):
    grid = make(DEGREES, [-1, 1], np.arange(-180, 180), np.tile(np.arange(360), (2, 1)), axes)
    found = at(grid, (0, 179.5), (0, 180), (0, 359.5))
    np.testing.assert_allclose(found, [179.5, 0, 179.5], atol=0.01)


def test_directions_are_vectors():
    grid = make(DEGREES, [0, 1], [0, 1], [[350, 20]] * 2, name="wind_direction", units="degree")
    assert at(grid, (0.5, 0.5)) == pytest.approx(5)


def test_a_missing_corner_is_left_out():
    grid = make(DEGREES, [0, 1], [0, 1], [[1, 2], [6, np.nan]])
    np.testing.assert_allclose(at(grid, (0.5, 0.5), (1, 1)), [3, np.nan])


@pytest.mark.parametrize("axes", [True, False])
def test_a_single_cell(axes):
    grid = make(DEGREES, [52], [5], [[7]], axes)
    np.testing.assert_equal(at(grid, (52, 5), (52.1, 5)), [7, np.nan])


@pytest.mark.parametrize("axes", [True, False])
def test_grids_of_one_shape_are_told_apart(axes):
    for west, expected in ((0, 1), (1, 0)):
        grid = make(DEGREES, [0, 1], [west, west + 1], [[0, 1]] * 2, axes)
        assert at(grid, (0.5, 1)) == pytest.approx(expected, abs=1e-3)


def test_an_ensemble_follows_the_layout():
    grid = make(DEGREES, [0, 1], [0, 1], [[1, 2], [3, 4]]).assign_attrs(period="day")
    members = grid.expand_dims(member=["a", "b"], axis=1)
    members = members.copy(data=members.values * np.float32([1, 10])[:, None, None])
    found = interpolate(members, pd.DataFrame({"lat": [0, 1], "lon": [1, 1]}, ["007", "B"]))
    expected = xr.DataArray(
        [[[[2, 20]]], [[[4, 40]]]],
        {"station": ["007", "B"], "cycle": [grid.cycle.values], "lead": [6], "member": ["a", "b"]},
        name="pm25",
        attrs={"units": "ug/m3", "period": "day"},
    )
    xr.testing.assert_identical(found, expected)
    assert found.dtype == np.float32
