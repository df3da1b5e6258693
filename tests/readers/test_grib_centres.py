"""Other centres' codes and grids, on ecCodes' own samples with simulated values."""

import eccodes
import gribs
import numpy as np
import pytest

from trueplume.engine.readers import read
from trueplume.engine.schema.errors import TrueplumeError


def sample(name, value=1.0, **keys):
    handle = eccodes.codes_grib_new_from_samples(name)
    for key, setting in {"dataDate": 20240229, "dataTime": 0, **keys}.items():
        eccodes.codes_set(handle, key, setting)
    eccodes.codes_set_values(handle, np.full(eccodes.codes_get_size(handle, "values"), value))
    return eccodes.codes_get_message(handle)


@pytest.fixture
def load(tmp_path):
    def load(*messages):
        (tmp_path / "file").write_bytes(b"".join(messages))
        return {grid.name: grid for grid in read(tmp_path / "file").grids}

    return load


@pytest.mark.parametrize("grid", ["regular_ll_sfc_grib1", "regular_gg_sfc_grib1", "GRIB2"])
def test_ecmwfs_surface_fields(load, grid):
    kinds = {167: 280.0, 165: 3.0, 166: 4.0, 134: 99_000.0}
    grids = load(*(sample(grid, value, paramId=code, step=6) for code, value in kinds.items()))
    found = {name: grid.sel(lead=6).values.max() for name, grid in grids.items()}
    expected = {"temperature": 280, "wind_speed": 5, "wind_direction": 216.87, "pressure": 99_000}
    assert found == pytest.approx(expected, abs=0.01)
    assert grids["pressure"].dims == ("lead", "y", "x")


@pytest.mark.parametrize("edition", ["GRIB1", "GRIB2"])
def test_ecmwfs_rain_in_metres_since_the_start(load, edition):
    totals = {"0-6": 0.002, "0-12": 0.005}
    kind = {"paramId": 228, "stepType": "accum"}
    rain = load(*(sample(edition, x, **kind, stepRange=hours) for hours, x in totals.items()))
    steps = rain["precipitation"][:, 0, 0].to_series().to_dict()
    assert (steps, rain["precipitation"].units) == (pytest.approx({6: 2, 12: 3}, 1e-4), "mm")


def test_cams_in_edition_1(load):
    assert load(sample("GRIB1", 2e-8, paramId=210073))["pm25"].values.max() == pytest.approx(20)


def test_a_reforecast_is_of_its_own_date(load):
    grids = load(
        sample(
            "GRIB1",
            localDefinitionNumber=30,
            paramId=167,
            referenceDate=20240229,
            dataDate=20040229,
            stream="enfh",
        )
    )
    assert grids["temperature"].cycle == np.datetime64("2004-02-29")


def test_smoke_and_not_dust(load):
    def aerosol(kind, value):
        keys = {"aerosolType": kind, "scaledValueOfFirstSize": 25, "scaleFactorOfFirstSize": 7}
        where = gribs.WINDOW.keys, "2024-02-29", (0, 20, 0), (103, 8), 1
        return gribs.message(*where, np.full(320, value), template=48, **keys)

    grids = load(aerosol(62010, 2e-8), aerosol(62001, 9e-8))
    assert {name: grid.values.max() for name, grid in grids.items()} == {"smoke": pytest.approx(20)}


@pytest.mark.parametrize("mode", range(0, 256, 32))
def test_scanning_modes_of_a_regular_grid(load, mode):
    values = np.arange(6.0).reshape(2, 3)
    order = np.s_[:: 1 if mode & 64 else -1, :: -1 if mode & 128 else 1]
    keys = {"Ni": 3, "Nj": 2, "scanningMode": mode}
    keys |= dict.fromkeys(("iDirectionIncrement", "jDirectionIncrement"), 1_000_000)
    for axis, ends, way in zip(("latitude", "longitude"), ([40, 41], [10, 12]), order, strict=True):
        for end, degrees in zip(("First", "Last"), ends[way], strict=True):
            keys[f"{axis}Of{end}GridPoint"] = degrees * 1_000_000
    lines = values[order].T if mode & 32 else values[order]
    grid = load(gribs.message(keys, "2024-02-29", (0, 0, 0), (103, 2), 1, lines))["temperature"]
    assert (list(grid.y), list(grid.x)) == ([40, 41], [10, 11, 12])
    np.testing.assert_allclose(grid[0], values, atol=0.01)


def test_a_reduced_grid_is_refused(load):
    with pytest.raises(TrueplumeError, match=r"reduced_gg.* regular grid"):
        load(sample("reduced_gg_pl_32_grib2"))
