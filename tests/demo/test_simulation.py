import numpy as np
import pyproj
import pytest
import xarray as xr

from trueplume.engine.demo.simulation import simulate
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.regions import states_at

LAST = np.datetime64("2026-08-12T12")


@pytest.fixture(scope="module")
def summer():
    return simulate(stations=40, days=45)


@pytest.fixture(scope="module")
def year():
    return simulate(1, stations=80)


def named(arrays, name):
    return [array for array in arrays if array.name == name][-1]


def pairs(delivery, name):
    """Forecasts and observations, both as (station, cycle, lead)."""
    forecast = named(delivery.forecasts, name)
    valid = forecast["cycle"] + forecast["lead"].astype("timedelta64[h]")
    observed = named(delivery.observations, name).reindex(time=np.unique(valid))
    return forecast, observed.sel(time=valid)


def rms(error):
    return float(np.sqrt((error**2).mean()))


def test_layout(summer):
    assert {a.name: a.attrs["units"] for a in summer.forecasts} == {
        "pm25": "ug/m3",
        "o3": "ppb",
        "temperature": "degC",
        "wind_speed": "m/s",
        "wind_direction": "degree",
        "pbl_height": "m",
        "shortwave": "W/m2",
    }
    for forecast in summer.forecasts:
        assert forecast.sizes == {"station": 40, "cycle": 43, "lead": 48}
        assert forecast.dims == ("station", "cycle", "lead") and forecast["cycle"][-1] == LAST
        assert np.isfinite(forecast).all()
    for observed in summer.observations:
        assert observed.dims == ("station", "time")
        assert observed["time"][-1] == np.datetime64("2026-08-12T13")
    arrays = [*summer.forecasts, *summer.observations, *summer.grids]
    assert {array.dtype for array in arrays} == {np.dtype(np.float32)}


def test_stations_are_towns_and_many_are_in_smoke_country(summer):
    stations = summer.stations
    assert stations.index[0] == "SIM001" and stations["name"].is_unique
    assert (stations["name"].str[-2:] == states_at(stations["lat"], stations["lon"])).all()
    assert len(stations.query("lat > 44 and -121 < lon < -110")) >= 12


@pytest.mark.parametrize("name", ["pm25", "o3"])
def test_grids_agree_with_the_stations(summer, name):
    grid = named(summer.grids, name)
    assert grid.sizes == {"lead": 48, "y": 133, "x": 221} and grid["cycle"] == LAST
    project = pyproj.Proj(grid.attrs["crs_wkt"])
    corner = project(float(grid["longitude"][0, 0]), float(grid["latitude"][0, 0]))
    assert corner == pytest.approx((-2_496_000, -1_704_000))
    x, y = project(summer.stations["lon"], summer.stations["lat"])
    read = grid.interp(x=xr.DataArray(x, dims="station"), y=xr.DataArray(y, dims="station"))
    forecast = named(summer.forecasts, name).sel(cycle=LAST)
    assert rms(read - forecast) < 0.02 * forecast.mean()


def test_the_seed_settles_everything():
    done = []
    first = simulate(3, stations=5, days=2, progress=done.append)
    again, other = (simulate(seed, stations=5, days=2) for seed in (3, 4))
    for kind in ("observations", "forecasts", "grids"):
        xr.testing.assert_identical(getattr(first, kind)[0], getattr(again, kind)[0])
    assert not first.grids[0].equals(other.grids[0])
    assert done == sorted(done) and done[0] >= 0 and done[-1] == 1


@pytest.mark.parametrize("arguments", [{"days": 1}, {"stations": 0}, {"stations": 5000}])
def test_impossible_sizes_are_refused(arguments):
    with pytest.raises(TrueplumeError, match="The example takes"):
        simulate(**arguments)


def test_the_model_has_the_fire_but_too_little_smoke(summer):
    forecast, observed = (a.sel(cycle=slice("2026-08-05", None)) for a in pairs(summer, "pm25"))
    assert 250 < observed.max() < 1500
    thick = observed > 100
    assert 2 < observed.where(thick).mean() / forecast.where(thick).mean() < 8
    grid = named(summer.grids, "pm25")
    assert grid.isel(lead=-1).where(grid["longitude"] < -114).max() > 50
    over_the_plains = (abs(grid["longitude"] + 104) < 3) & (grid["latitude"] > 40)
    assert grid.where(over_the_plains).max() > 15
    assert grid.where((grid["longitude"] < -121) & (grid["latitude"] < 30)).mean() < 3


def test_september_has_a_smaller_fire(year):
    observed = named(year.observations, "pm25")
    assert 100 < observed.sel(time="2025-09").max() < observed.sel(time="2026-08").max()


@pytest.mark.parametrize("day", ["2025-07-04T12", "2026-07-04T12"])
def test_the_model_lacks_the_fireworks(year, day):
    forecast, observed = (a.sel(cycle=day).mean("station") for a in pairs(year, "pm25"))
    assert 14 <= observed.argmax("lead") <= 18  # 21:00 in the East to 22:00 in the West
    assert observed.max() > 30 and forecast.max() < 15


def test_pm25_is_too_high_in_winter_and_at_night_and_too_low_in_summer(year):
    forecast, observed = pairs(year, "pm25")
    assert 5 < observed.median() < 12
    january, june = ((forecast - observed).sel(cycle=month) for month in ("2026-01", "2026-06"))
    assert january.mean() > 1 and june.mean() < -1
    assert january.sel(lead=16).mean() > january.sel(lead=8).mean() + 1


def test_ozone_follows_sun_and_heat(year):
    _, observed = pairs(year, "o3")
    afternoon = observed.sel(lead=9)
    assert 45 < afternoon.sel(cycle="2026-07").mean() < 65
    assert afternoon.sel(cycle="2026-01").mean() < 40
    assert observed.sel(cycle="2026-07", lead=21).mean() < 30
    heat = named(year.forecasts, "temperature").sel(lead=9)
    assert xr.corr(afternoon, heat, "cycle").mean() > 0.5


@pytest.mark.parametrize("name", ["pm25", "o3"])
def test_errors_grow_with_lead_and_are_only_partly_correctable(year, name):
    forecast, observed = pairs(year, name)
    error = (forecast - observed).sel(cycle=slice("2025-10", "2026-06"))
    assert rms(error[..., 24:]) > 1.03 * rms(error[..., :24])
    recent_bias = error.rolling(cycle=21, min_periods=5).mean().shift(cycle=2)
    assert 0.6 < rms(error - recent_bias) / rms(error) < 0.88


def test_records_have_gaps(year):
    missing = named(year.observations, "o3").isnull()
    assert 0.02 < missing.mean() < 0.1
    assert missing[:, :2000].all("time").any() and missing[:, -6:].all("time").any()
    cycles = year.forecasts[0]["cycle"].values
    assert cycles.size == 403 and cycles[-30] == LAST - np.timedelta64(29, "D")
    assert len(year.grids) == 10 * len(("pm25", "o3", "wind_speed", "wind_direction"))
