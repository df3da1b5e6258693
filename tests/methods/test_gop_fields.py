"""GOP's random fields, on every kind of grid."""

import numpy as np
import pyproj
import pytest
import xarray as xr
from mbm_gop_data import flat_grid, gop_fit, lambert

from trueplume.engine import methods
from trueplume.engine.methods.gop.models import MODELS, fitted_curve
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial import sphere

GLOBE = pyproj.Geod(a=sphere.RADIUS_KM * 1000, f=0)
_LAT, _LON = np.meshgrid(np.arange(45, 70, 0.8), np.arange(165, 195, 0.8), indexing="ij")
GRIDS = {
    "projected": lambert(30, 40, 40),
    "latitude and longitude, across the date line": (_LAT, (_LON + 180) % 360 - 180),
    "sheared": (_LAT / 2 + _LON / 3 - 60, _LON / 2),
    "one row": (_LAT[:1], _LON[:1]),
}


def drawn(fit, grid, **settings):
    return methods.create("gop", settings).fields(fit, grid).values


def assert_variogram(fit, lat, lon, tolerance):
    """Between cells near and far, along both axes and across, in two corners of the grid."""
    fields = drawn(fit, flat_grid(lat, lon), members=1000).values[0]
    found, expected = [], []
    for step in (1, -1):
        y, x, values = lat[::step, ::step], lon[::step, ::step], fields[:, ::step, ::step]
        for down, across in [(0, 3), (3, 0), (4, 4), (0, 12), (0, x.shape[1] - 2)]:
            if down < len(y):
                near, far = np.s_[..., :4, :2], np.s_[..., down : down + 4, across : across + 2]
                km = GLOBE.inv(x[near], y[near], x[far], y[far])[2] / 1000
                found.append(((values[near] - values[far]) ** 2).mean() / 2)
                expected.append(fitted_curve(fit, km.ravel()).mean().item())
    assert found == pytest.approx(expected, rel=tolerance)
    total = fit["nugget"] + fit["variance"] + fit["common_variance"]
    assert fields.var(axis=0).mean() == pytest.approx(total.item(), rel=0.1)


@pytest.mark.parametrize("kind", GRIDS)
def test_fields_have_the_variogram_in_true_distances(kind):
    assert_variogram(
        gop_fit(nugget=0.2, variance=3, range=300, common_variance=1), *GRIDS[kind], 0.12
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_range_as_long_as_the_grid_is_carried_by_every_model(name):
    shapes = {"power": 1.5, "decay": 2, "smoothness": 1.2}
    fit = gop_fit(model=list(MODELS).index(name), nugget=0.02, range=800, **shapes)
    assert_variogram(fit, *lambert(16, 20, 40), 0.15)


def test_fields_agree_with_the_marginals():
    fit = gop_fit(intercept=2, slope=0.5, nugget=1, variance=2, common_variance=1, range=30)
    grid, method = flat_grid(*lambert(20, 20, 40), 10), methods.create("gop", {"members": 500})
    exact = method.predict(fit, grid.to_dataset()).quantile([0.1, 0.5, 0.9])
    np.testing.assert_allclose(exact[0, 0, 0], [7 - 2.5631, 7, 7 + 2.5631], atol=1e-3)
    sampled = method.fields(fit, grid).quantile([0.1, 0.5, 0.9])
    xr.testing.assert_allclose(sampled.mean(["y", "x"]), exact.mean(["y", "x"]), atol=0.15)


def test_the_seed_cycle_lead_and_number_settle_a_field():
    fit = gop_fit((24, 48), nugget=1, common_variance=1)
    grid = flat_grid(*lambert(9, 11, 40), leads=(24, 48, 72)).assign_attrs(crs_wkt="kept")
    fields = drawn(fit, grid, members=5)
    assert fields.dims == ("lead", "member", "y", "x") and fields.attrs == grid.attrs
    assert fields.dtype == np.float32 and fields.sel(lead=72).isnull().all()
    np.testing.assert_array_equal(drawn(fit, grid.sel(lead=[48]), members=3)[0], fields[1, :3])
    assert (fields[0] != fields[1]).all() and (fields[0, 0] != fields[0, 1]).all()
    assert (drawn(fit, grid, members=5, seed=1)[0] != fields[0]).all()


def test_fields_keep_to_the_bounds_and_to_missing_cells():
    grid = flat_grid(*lambert(9, 11, 40), 99, name="relative_humidity")
    grid[0, 2, 3] = grid["latitude"].values[2, 3] = np.nan
    fields = drawn(gop_fit(variance=25), grid)
    assert fields.max() == 100 and fields.min() < 95
    xr.testing.assert_equal(fields.isnull().any("member"), grid.isnull())


def test_a_global_grid_is_refused():
    lat, lon = np.meshgrid(np.arange(-80.0, 81, 10), np.arange(0.0, 360, 10), indexing="ij")
    with pytest.raises(TrueplumeError, match="Cut out a region"):
        drawn(gop_fit(), flat_grid(lat, lon))


def test_distances_and_bearings_are_those_of_proj():
    start, end = np.random.default_rng(0).uniform([[-90], [-180]], [[90], [180]], (2, 2, 200))
    bearing, _, metres = GLOBE.inv(*start[::-1], *end[::-1])
    np.testing.assert_allclose(sphere.distance(start, end), metres / 1000, atol=1e-3)
    np.testing.assert_allclose(sphere.bearing(start, end), bearing % 360, atol=1e-6)
