"""GOP's regression, variograms and their models."""

from dataclasses import replace

import gstools
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from ensembles import outcomes, reference, sample_task
from hypothesis import given
from hypothesis import strategies as st
from mbm_gop_data import GOP_REFERENCE, flat_grid, gop_fit, lambert, phase1
from scipy import stats

from trueplume.engine import methods
from trueplume.engine.methods.gop.least_squares import fit_model
from trueplume.engine.methods.gop.models import MODELS, fitted_curve
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.spatial.sphere import RADIUS_KM

R_NAMES = ["exponential", "spherical", "gauss", "gencauchy", "whittlematern"]


def simulated(stations=150, days=60, common=0.0, gaps=0.1, wanted=1):
    """Errors with a nugget of 1, a variance of 4 and a range of 80 km, around 2 + 0.9·f."""
    rng = np.random.default_rng(0)
    lat, lon = rng.uniform((42, -6), (50, 6), (stations, 2)).T
    model = gstools.Exponential(latlon=True, geo_scale=RADIUS_KM, var=4, len_scale=80)
    points = model.isometrize((lat, lon)).T
    covariance = model.covariance(np.linalg.norm(points[:, None] - points, axis=-1))
    errors = np.linalg.cholesky(covariance + np.eye(stations) + common) @ rng.normal(
        size=(stations, days)
    )
    members = rng.normal(10, 5, (stations, days, 1)) + np.array([0, 3])
    observed = np.where(rng.random(errors.shape) < gaps, np.nan, 2 + 0.9 * members[..., 0] + errors)
    task = sample_task("temperature", members, observed, ["GFS", "ETA"], wanted)
    return replace(task, stations=task.stations.assign(lat=lat, lon=lon))


def fitted(task, **settings):
    return methods.create("gop", {"member": "gfs"} | settings).fit(task).isel(cycle=-1, lead=0)


def residuals(task, fit, days):
    forecast = task.forecasts["temperature"].sel(member="GFS").values[..., 0]
    return (task.observed.values - fit["intercept"].item() - fit["slope"].item() * forecast)[
        :, -days - 1 : -1
    ]


def test_the_regression_and_the_variogram_match_the_reference(shared):
    fit = fitted(phase1(shared), **GOP_REFERENCE)
    expected, bins = (
        reference(shared, "gop_temp_10km.json"),
        reference(shared, "gop_temp_10km.csv.gz")[1:],
    )
    assert [fit["intercept"], fit["slope"]] == pytest.approx(expected["regression"], rel=1e-6)
    assert fit["residual_variance"] == pytest.approx(expected["residual_variance"], abs=5e-4)
    assert fit["cases"] == expected["rows"]
    np.testing.assert_array_equal(fit["distance"], bins["midpoint_km"])
    np.testing.assert_array_equal(fit["pairs"], bins["pairs"])
    np.testing.assert_allclose(fit["gamma"], bins["gamma"], atol=0.00501)
    for name in ("nugget", "variance", "range"):
        assert fit[name] == pytest.approx(expected["fit_default"]["exponential"][name], rel=2e-3)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "spherical"])
def test_the_objective_is_no_higher_than_the_reference(shared, name):
    """On the rounded variogram that R fitted. Its spherical model is another function."""
    expected = reference(shared, "gop_temp_10km.json")
    theirs = [
        expected[key][R_NAMES[list(MODELS).index(name)]] for key in ("fit_default", "fit_500km")
    ]
    for row in (row for row in theirs if isinstance(row, dict)):
        distance, pairs, gamma = (
            reference(shared, "gop_temp_10km.csv.gz").values[1:][: row["bins_used"]].T
        )
        found = fit_model(MODELS[name], distance, gamma[None], pairs[None], np.array([np.inf]))
        fit = gop_fit(model=list(MODELS).index(name), **{k: v.item() for k, v in found.items()})
        objective = (pairs * (gamma / fitted_curve(fit, distance).values - 1) ** 2).sum()
        assert (
            objective == pytest.approx(found["objective"].item()) and objective <= row["objective"]
        )


@pytest.mark.parametrize(
    ("name", "shapes", "theirs"),
    [
        ("exponential", {}, gstools.Exponential(len_scale=70)),
        ("spherical", {}, gstools.Spherical(len_scale=70)),
        ("gaussian", {}, gstools.Gaussian(len_scale=70, rescale=1)),
        ("cauchy", {"power": 2, "decay": 3}, gstools.Rational(len_scale=70 / 1.5**0.5, alpha=1.5)),
        ("matern", {"smoothness": 1.3}, gstools.Matern(len_scale=70 * 1.3**0.5, nu=1.3)),
    ],
)
def test_the_models_are_those_of_gstools(name, shapes, theirs):
    fit = gop_fit(model=list(MODELS).index(name), nugget=0.5, variance=2, range=70, **shapes)
    distances = np.linspace(0, 300, 31)
    expected = 0.5 + 2 * theirs.variogram(distances)
    np.testing.assert_allclose(fitted_curve(fit, distances).squeeze(), expected, atol=1e-9)


@given(
    name=st.sampled_from(list(MODELS)),
    nugget=st.floats(0.01, 5),
    reach=st.floats(30, 300),
    shape=st.floats(0.4, 1.9),
)
def test_an_exact_curve_is_fitted_exactly(name, nugget, reach, shape):
    shapes = {each.name: shape for each in MODELS[name].shapes}
    truth = gop_fit(
        model=list(MODELS).index(name), nugget=nugget, variance=3, range=reach, **shapes
    )
    distances = np.arange(5.0, 600, 10)
    gamma, pairs = fitted_curve(truth, distances).values[0], np.full((1, 60), 1000)
    pairs[0, 7], gamma[0, 7] = 0, np.nan
    found = fit_model(MODELS[name], distances, gamma, pairs, np.array([np.inf]))
    assert found["objective"] < 1e-3 and found["range"] == pytest.approx(reach, rel=0.02)


def test_known_parameters_are_recovered():
    fit = fitted(simulated(days=600, common=2), days=600)
    found = [
        fit[name].item()
        for name in ("intercept", "slope", "nugget", "variance", "range", "common_variance")
    ]
    assert found == pytest.approx([2, 0.9, 1, 4, 80, 2], rel=0.1)
    assert fitted(simulated(common=2), total_variance="sill")["common_variance"] == 0


@pytest.mark.parametrize("kind", ["pooled", "time-averaged"])
def test_the_variogram_is_that_of_gstools(kind):
    task = simulated(stations=60)
    fit = fitted(task, variogram=kind, distance=800, bins=16)
    errors = residuals(task, fit, 25)
    _, gamma, pairs = gstools.vario_estimate(
        task.stations[["lat", "lon"]].values.T,
        errors.T if kind == "pooled" else np.nanmean(errors, axis=1),
        np.arange(0, 801, 50) - 0.005,  # distances are rounded to 10 m
        latlon=True,
        geo_scale=RADIUS_KM,
        return_counts=True,
    )
    np.testing.assert_array_equal(fit["pairs"], pairs)
    np.testing.assert_allclose(fit["gamma"], gamma, rtol=1e-5)


def test_sectors_tell_the_directions_apart():
    task = simulated(gaps=0)
    waves = np.sin(2 * task.stations["lat"].values[:, None] + np.arange(60))  # from north to south
    task.observed[:] = task.forecasts["temperature"].values[..., 0, 0] + waves
    fit = fitted(task, sectors=4, distance=200, bins=10, fit_distance=200, fit_sector=3)
    assert fit["direction"].values.tolist() == [0, 45, 90, 135]
    xr.testing.assert_equal(fit["sector_pairs"].sum("direction"), fit["pairs"])
    north, north_east, east, south_east = fit["sector_gamma"].sel(distance=90).values
    assert north > 1.3 * max(north_east, south_east) > 5 * east
    assert fitted_curve(fit, 90).item() < 0.3 * fit["gamma"].sel(distance=90)


def test_training_lengthens_at_a_lone_station_whose_error_is_all_common():
    task = simulated(stations=1, days=300, gaps=0)
    fit = fitted(task)
    assert fit["cases"] == 100 and fit["nugget"] == fit["variance"] == 0
    assert fit["common_variance"] == pytest.approx(residuals(task, fit, 100).var(ddof=2), rel=1e-5)
    assert fitted(task, exclude="2020-01-01..2020-09-30")["cases"] == 25


def test_the_marginals_are_normal_and_calibrated():
    task, method = simulated(common=3, days=120, wanted=80), methods.create("gop")
    fit = method.fit(task)
    predicted = method.predict(fit, task.ahead)
    mean = task.wanted.mean("member") * fit["slope"] + fit["intercept"]
    expected = stats.norm.cdf(12, mean, np.sqrt(fit["residual_variance"]))
    np.testing.assert_allclose(predicted.cdf(12), expected, atol=1e-5)
    pit = predicted.cdf(outcomes(task))
    assert (abs(pit - 0.5) < 0.4).sum() / pit.count() == pytest.approx(0.8, abs=0.03)


def test_perfect_and_constant_forecasts_give_no_nan():
    task, method = simulated(stations=40), methods.create("gop")
    task.forecasts["temperature"][:], task.observed[:] = 280.3, 281.3
    quantiles = method.predict(method.fit(task), task.ahead).quantile([0.1, 0.9])
    np.testing.assert_allclose(quantiles, 281.3, rtol=1e-6)


def test_stations_without_a_position_count_in_the_regression_only():
    task = simulated(stations=30, gaps=0)
    task.stations.iloc[:10, 1:3] = np.nan
    fit = fitted(task, distance=5000)
    assert fit["cases"] == 25 * 30 and fit["pairs"].sum() == 25 * 20 * 19 / 2


def test_a_fit_survives_netcdf_and_a_table(tmp_path):
    task = simulated(stations=60, days=61, wanted=2)
    method = methods.create("gop", {"model": "matern", "sectors": 2, "members": 2})
    fit, grid = method.fit(task), flat_grid(*lambert(8, 9, 30))
    assert all(table.attrs["long_name"] for table in fit.values())
    fit.to_netcdf(tmp_path / "fit.nc")
    fit.to_dataframe().to_csv(tmp_path / "fit.csv")
    table = pd.read_csv(tmp_path / "fit.csv", index_col=[0, 1, 2, 3], parse_dates=["cycle"])
    assert method.fields(fit, grid).values.notnull().all()
    for loaded in (xr.load_dataset(tmp_path / "fit.nc"), table.to_xarray()):
        np.testing.assert_allclose(fitted_curve(loaded), fitted_curve(fit))
        xr.testing.assert_allclose(*(method.fields(each, grid).values for each in (loaded, fit)))
        xr.testing.assert_allclose(
            *(method.predict(each, task.ahead).std() for each in (loaded, fit))
        )


def test_what_cannot_be_done_is_refused():
    def objection(name, ensemble=True, **settings):
        return methods.create("gop", settings).objection(CATALOGUE[name], ensemble)

    assert "roughly normal" in objection("precipitation") and objection("wind_direction")
    assert "no ensemble" in objection("temperature", False, member="GFS")
    assert "sector 3 of 2" in objection("temperature", sectors=2, fit_sector=3)
    with pytest.raises(TrueplumeError, match="Choose from: mean, GFS, ETA"):
        fitted(simulated(stations=5), member="UKMO")
