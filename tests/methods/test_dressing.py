from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from ensembles import outcomes, sample_task

from trueplume.engine import TrueplumeError, methods
from trueplume.engine.methods.dressing.kernels import expected_error


def applied(name, task, **settings):
    method = methods.create(name, settings)
    fit = method.fit(task)
    return fit.squeeze(drop=True), method.predict(fit, task.ahead)


def sample(stations=1, days=300, wanted=1, error=lambda spread: 1.0, **predictors):
    """The outcome is 2 + 0.5 of the ensemble mean, with a mean absolute error by the spread."""
    rng = np.random.default_rng(0)
    shape = (stations, days)
    members = rng.normal(10, 5, (*shape, 1))
    members = members + rng.normal(size=(*shape, 8)) * rng.uniform(0.2, 1.5, (*shape, 1))
    observed = rng.normal(2 + 0.5 * members.mean(-1), error(members.std(-1)) * np.sqrt(np.pi / 2))
    extras = {name: make(members, observed, rng) for name, make in predictors.items()}
    return sample_task("temperature", members, observed, wanted=wanted, **extras)


def series(task, name="temperature"):
    return task.forecasts[name].squeeze(drop=True)


@pytest.mark.parametrize("run", ["", "3", "HRES"])
def test_mos_is_least_squares_on_the_run_and_the_predictors(run):
    task = sample(hres=lambda f, y, rng: rng.normal(y, 2), soil=lambda f, y, rng: rng.normal(-y, 3))
    runs = {"": series(task).mean("member"), "3": series(task)[:, 3], "HRES": series(task, "hres")}
    design = np.column_stack([np.ones(300), runs[run], series(task, "soil")])
    expected, (square,), *_ = np.linalg.lstsq(design[:-1], task.observed.values[0, :-1])
    fit, found = applied("mos", task, run=run, predictors="soil")
    assert [fit["intercept"], fit["slope"], fit["slope_soil"]] == pytest.approx(expected, 1e-5)
    assert found.mean().item() == pytest.approx(design[-1] @ expected, 1e-5)
    assert found.std().item() == pytest.approx(np.sqrt(square / 296 * (1 + 3 / 299)), 1e-4)


def test_a_direction_enters_by_its_sine_and_cosine():
    task = sample(wind_direction=lambda f, y, rng: rng.uniform(0, 360, y.shape))
    task.forecasts["wind_direction"].attrs["units"] = "degree"
    easterly = np.sin(np.radians(series(task, "wind_direction").values))
    task = replace(task, observed=task.observed + 3 * easterly)
    fit = applied("mos", task, predictors="wdir")[0]
    found = [fit["slope_wind_direction_sin"], fit["slope_wind_direction_cos"]]
    assert found == pytest.approx([3, 0], abs=0.3)


def test_a_redundant_or_constant_predictor_changes_nothing():
    task = sample(soil=lambda f, y, rng: 0 * y + 0.3, twin=lambda f, y, rng: f[..., 0])
    found = applied("mos", task, run="0", predictors="soil,twin")[1]
    xr.testing.assert_allclose(found.mean(), applied("mos", task, run="0")[1].mean())


@pytest.mark.parametrize("name", ["mos", "ensemble-mos", "ease", "pakem"])
def test_supplied_mos_values_are_used_as_they_are_in_the_variables_units(name):
    task = sample(guidance=lambda f, y, rng: rng.normal(y + 274.15, 1))
    task.forecasts["guidance"].attrs["units"] = "K"
    fit, found = applied(name, task, supplied="guidance")
    assert found.mean().item() == pytest.approx(
        series(task, "guidance").values[-1] - 273.15, abs=1e-4
    )
    assert fit["sigma"] == pytest.approx(np.sqrt(2), rel=0.1)


def test_ensemble_mos_regresses_each_member_and_ease_gives_back_the_spread():
    task = sample()
    fit, regressed = applied("ensemble-mos", task, run="0")
    members = regressed.members().squeeze().values
    raw = series(task).values[-1]
    assert members == pytest.approx(fit["intercept"].item() + fit["slope"].item() * raw)
    dressed = applied("ease", task, run="0", width=0.7)[1]
    expected = members.mean() + (members - members.mean()) * raw.std() / members.std()
    assert dressed.location.squeeze().values == pytest.approx(expected, abs=1e-4)
    assert dressed.std().item() == pytest.approx(np.hypot(raw.std(), 0.7), abs=1e-4)


def test_eases_fitted_kernels_make_up_the_missing_variance():
    task = sample(stations=30, days=400, wanted=100)
    found = applied("ease", task)[1]
    square = ((found.mean() - outcomes(task)) ** 2).mean()
    assert (found.std() ** 2).mean() == pytest.approx(square.item(), rel=0.06)


def test_pakem_recovers_error_against_spread():
    task = sample(stations=600, days=26, error=lambda spread: 0.3 + np.minimum(spread, 1.2))
    knee = 100 * (series(task).std("member") < 1.2).mean().item()
    fit = applied("pakem", task, local=False, knee=knee)[0]
    found = [fit["error_intercept"], fit["error_slope"], fit["knee"]]
    assert found == pytest.approx([0.3, 1, 1.2], abs=0.04)
    line = expected_error(fit, fit["bin_spread"])
    assert fit["bin_error"].values == pytest.approx(line.values, rel=0.07)
    assert (np.diff(fit["bin_spread"]) > 0).all()


@pytest.mark.parametrize("width", [0, 0.01, 50])
def test_pakem_is_centred_on_the_mos_and_has_the_expected_error(width):
    task = sample(wanted=6, error=lambda spread: 0.3 + spread)
    task.forecasts["temperature"][0, -1] = 7
    task.forecasts["temperature"][0, -2, 0, :3] = np.nan
    fit, found = applied("pakem", task, width=width)
    mos = applied("mos", task)[1].mean()
    xr.testing.assert_allclose(found.mean(), mos, atol=1e-4)
    errors = abs(found.quantile((np.arange(2000) + 0.5) / 2000) - mos).mean("quantile")
    expected = expected_error(fit, task.wanted.std("member"))
    assert errors.values.ravel() == pytest.approx(expected.values.ravel(), rel=2e-3)


def test_inputs_name_the_run_and_predictors_also_from_other_sources():
    available = ["temperature", "wind_speed", "hres.temperature"]
    method = methods.create("ease", {"run": "HRES.t2m", "predictors": "wspd"})
    assert method.inputs("temperature", available) == [available[i] for i in (0, 2, 1)]
    assert methods.create("mos", {"run": "GFS"}).inputs("temperature", available) == available[:1]


def test_bad_settings_are_explained():
    with pytest.raises(TrueplumeError, match="no member or forecast variable 'gfs'"):
        applied("mos", sample(), run="GFS")
    with pytest.raises(TrueplumeError, match="no forecast of the predictor 'soil'"):
        methods.create("mos", {"predictors": "soil"}).inputs("pm25", ["pm25"])
    with pytest.raises(TrueplumeError, match="one or the other"):
        methods.create("mos", {"predictors": "a", "supplied": "b"}).inputs("pm25", "ab")
    task = sample(soil=lambda f, y, rng: y)
    with pytest.raises(TrueplumeError, match="Set the same predictors"):
        methods.create("mos").predict(applied("mos", task, predictors="soil")[0], task.ahead)
