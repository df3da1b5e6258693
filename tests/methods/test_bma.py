from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from ensembles import sample_task
from scipy import optimize, special, stats

from trueplume.engine import TrueplumeError, methods
from trueplume.engine.methods.members import groups
from trueplume.engine.schema.variables import CATALOGUE

NAMED = ["GFS", "ETA", "UKMO"]
WEIGHTS = np.array([0.6, 0.3, 0.1])


def fit_of(task, **settings):
    return methods.create("bma", settings).fit(task).squeeze()


def chosen(members, rng, weights=WEIGHTS):
    """For each case, the forecast of one member, drawn by weight among those present."""
    best = (np.log(weights) + rng.gumbel(size=members.shape) + 0 * members).astype(float)
    member = np.nan_to_num(best, nan=-np.inf).argmax(-1)
    return np.take_along_axis(members, member[..., None], -1)[..., 0], member


@pytest.mark.parametrize("absence", [0, 0.5])
def test_normal_weights_and_sigmas_are_recovered_however_often_a_member_is_missing(absence):
    rng, sigmas = np.random.default_rng(0), np.array([1, 0.5, 2])
    members = rng.normal(10, 3, (400, 26, 3))
    members[rng.random((400, 26)) < absence, 0] = np.nan
    best, member = chosen(members, rng)
    task = sample_task("temperature", members, rng.normal(best, sigmas[member]), NAMED)
    fit = fit_of(task, bias="none", sigma_per_member=True)
    assert fit["weight"].values == pytest.approx(WEIGHTS, abs=0.02)
    assert fit["sigma"].values == pytest.approx(sigmas, rel=0.08)


def test_exchangeable_members_share_one_line_and_one_weight():
    rng = np.random.default_rng(1)
    members = rng.normal(10, 5, (40, 26, 1)) + rng.normal(size=(40, 26, 3))
    observed = 2 + 0.8 * members.mean(-1) + rng.normal(size=(40, 26))
    fit = fit_of(sample_task("temperature", members, observed, ["P1", "P2", "control"]))
    slope, intercept = np.polyfit(members[:, :25, :2].ravel(), observed[:, :25].repeat(2), 1)
    assert fit["slope"].values[:2] == pytest.approx([slope] * 2, rel=1e-5)
    assert fit["intercept"].values[:2] == pytest.approx([intercept] * 2, rel=1e-5)
    assert fit["weight"][0] == fit["weight"][1] != fit["weight"][2]
    assert fit["weight"].sum() == pytest.approx(1)


def gamma(rng, mean, sd):
    return rng.gamma((mean / sd) ** 2, sd**2 / mean)


def test_wind_parameters_are_recovered():
    rng = np.random.default_rng(2)
    members = rng.gamma(3, 2, (400, 26, 1)) * rng.uniform(0.97, 1.03, (400, 26, 3))
    best = chosen(members, rng)[0]
    fit = fit_of(sample_task("gust", members, gamma(rng, 1 + 0.9 * best, 0.5 + 0.2 * best)))
    found = fit.isel(member=0)[["intercept", "slope", "sd_intercept", "sd_slope"]].to_dataarray()
    assert found.values == pytest.approx([1, 0.9, 0.5, 0.2], rel=0.08)


def test_calms_count_as_speeds_below_the_start_and_scipy_finds_nothing_more_likely():
    rng = np.random.default_rng(3)
    members = rng.gamma(2, 1.5, (10, 26, 3)).astype(np.float32)
    speeds = gamma(rng, 0.5 + chosen(members, rng)[0], 1.2).astype(np.float32)
    speeds[speeds < 1.5] = 0
    fit = fit_of(sample_task("wind_speed", members, speeds, NAMED), calm=1.5)
    f, y = members[:, :25], speeds[:, :25, None]

    def loss(x):
        mean, sd = fit["intercept"].values + fit["slope"].values * f, x[3] + x[4] * f
        each = stats.gamma((mean / sd) ** 2, scale=sd**2 / mean)
        return -np.log(np.where(y > 0, each.pdf(y), each.cdf(1.5)) @ x[:3] / x[:3].sum()).sum()

    ours = np.array([*fit["weight"].values, fit["sd_intercept"], fit["sd_slope"]])
    assert loss(ours) == pytest.approx(-fit["log_likelihood"].item(), abs=1e-4)
    best = optimize.minimize(loss, [1, 1, 1, 1.5, 0.1], bounds=[(1e-9, None)] * 5)
    assert loss(ours) < best.fun + 1e-4


def test_rain_parameters_are_recovered():
    rng = np.random.default_rng(4)
    f = np.maximum(rng.gamma(1, 6, (1000, 31)) - 1, 0)
    roots = gamma(rng, 0.7 + 0.6 * np.cbrt(f), np.sqrt(0.1 + 0.01 * f))
    dry = rng.random(f.shape) < special.expit(1 - 1.5 * np.cbrt(f) + 0.8 * (f == 0))
    fit = fit_of(sample_task("precipitation", f[..., None], np.where(dry, 0, roots**3)))
    expected = {"dry_intercept": 1, "dry_slope": -1.5, "dry_jump": 0.8, "intercept": 0.7}
    expected |= {"slope": 0.6, "variance_intercept": 0.1, "variance_slope": 0.01}
    assert {name: fit[name].item() for name in expected} == pytest.approx(expected, rel=0.1)


def test_rain_terms_of_the_wrong_sign_are_dropped_and_the_mean_stays_positive():
    rng = np.random.default_rng(5)
    f = rng.uniform(1, 27, (20, 31))
    roots = np.cbrt(f) * 2 - 1.5 + rng.uniform(-0.2, 0.2, f.shape)
    rain = np.where(rng.random(f.shape) < f / 40, 0, roots**3)
    fit = fit_of(sample_task("precipitation", f[..., None], rain))
    t, y = np.cbrt(f[:, :30][rain[:, :30] > 0]), np.cbrt(rain[:, :30][rain[:, :30] > 0])
    assert (fit["dry_slope"], fit["dry_jump"]) == (0, 0)
    assert fit["intercept"] == pytest.approx(y.min())
    assert fit["slope"] == pytest.approx(t @ (y - y.min()) / (t @ t))


def test_a_rain_window_lengthens_to_ten_wet_cases():
    rain = np.zeros((10, 200))
    rain[0, ::10] = np.arange(1, 21)
    task = sample_task("precipitation", rain[..., None] + [0, 0.5], rain)
    assert fit_of(task)["cases"] == 10 * 99
    assert fit_of(sample_task("precipitation", rain[:, :90, None], rain[:, :90]))["cases"].isnull()


def test_a_member_without_history_is_left_out():
    rng = np.random.default_rng(6)
    members = rng.normal(size=(10, 26, 3))
    members[:, :25, 2], members[:, 25, 2] = np.nan, 100
    task = sample_task("temperature", members, rng.normal(size=(10, 26)), NAMED)
    method = methods.create("bma")
    fit = method.fit(task)
    assert fit["weight"].sel(member="UKMO") == 0
    assert (abs(method.predict(fit, task.ahead).mean()) < 1).all()


@pytest.mark.parametrize(
    ("exchangeable", "expected"),
    [
        ([], [0, 0, 0, 1, 2]),
        (["all"], [0] * 5),
        (["none"], [0, 1, 2, 3, 4]),
        (["gfs+UKMO", "3+P12"], [0, 0, 1, 2, 2]),
    ],
)
def test_groups(exchangeable, expected):
    found = groups(["3", "P12", "EM004", "GFS", "UKMO"], exchangeable)
    assert (found[:, None] == found).tolist() == np.equal.outer(expected, expected).tolist()


def test_bad_settings_and_fits_are_explained():
    rng = np.random.default_rng(7)
    task = sample_task("temperature", rng.normal(size=(9, 20, 3)), rng.normal(size=(9, 20)), NAMED)
    with pytest.raises(TrueplumeError, match="no member 'ecmwf'"):
        fit_of(task, exchangeable="GFS+ECMWF")
    with pytest.raises(TrueplumeError, match="named twice"):
        fit_of(task, exchangeable="GFS+ETA,GFS+UKMO")
    method = methods.create("bma", {"family": "gamma", "bias": "none"})
    assert "negative" in method.objection(CATALOGUE["temperature"], True)
    assert "normal family" in method.objection(CATALOGUE["gust"], True)

    method = methods.create("bma")
    fit = method.fit(task)
    with pytest.raises(TrueplumeError, match="members GFS, ETA, UKMO, but"):
        method.predict(fit, task.ahead.assign_coords(member=["1", "2", "3"]))
    with pytest.raises(TrueplumeError, match="lacks sigma"):
        method.predict(fit.drop_vars("sigma"), task.ahead)


def test_a_fit_in_other_units_gives_the_same_forecast():
    rng = np.random.default_rng(8)
    task = sample_task("temperature", rng.normal(size=(9, 20, 3)), rng.normal(size=(9, 20)))
    warm = (task.forecasts["temperature"] * 1.8 + 32).assign_attrs(units="degF")
    method = methods.create("bma")
    fit = method.fit(task)
    celsius = method.predict(fit, task.ahead).quantile([0.2])
    found = method.predict(fit, replace(task, forecasts=warm.to_dataset()).ahead).quantile([0.2])
    xr.testing.assert_allclose(found, celsius * 1.8 + 32)
    assert found.attrs["units"] == "degF"


def test_a_gamma_mean_that_would_turn_negative_starts_near_zero():
    rng = np.random.default_rng(9)
    f = rng.uniform(30, 80, (10, 26))
    fit = fit_of(sample_task("o3", f[..., None], rng.normal(1.1 * f - 5, 1)))
    assert 0 < fit["intercept"] < 0.5
    assert fit["slope"].item() == pytest.approx(1.01, abs=0.01)
