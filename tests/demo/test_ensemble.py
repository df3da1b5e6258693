from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from trueplume.engine import demo
from trueplume.engine.demo.ensemble import simulate_ensemble
from trueplume.engine.demo.world import LAST_CYCLE, make_world
from trueplume.engine.distributions import Ensemble
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.spatial.grid import interpolate

NAMES = ["temperature", "tmin", "tmax", "gust", "precipitation"]


@pytest.fixture(scope="module")
def workspace(small_example):
    return small_example


def stored(workspace, name, source=demo.ENSEMBLE):
    forecast = workspace.forecasts(name, source).read()
    return forecast, paired(workspace.observations(name).read(), forecast)


@pytest.mark.parametrize("name", NAMES)
def test_reforecasts_are_earlier_coarser_and_smaller(workspace, name):
    (latest, _), (past, observed) = (
        stored(workspace, name, s) for s in ("ensemble", "ensemble-reforecast")
    )
    assert list(latest.shape) == [40, 89, 24 if name == "temperature" else 12, 15]
    assert past.shape[2:] == (12, 5) and (past["cycle"].dt.hour == 0).all()
    assert np.unique(past["cycle"].dt.year).tolist() == [2021, 2022, 2023, 2024, 2025]
    assert latest.notnull().all() and past.notnull().all()
    assert 0.01 < observed.isnull().mean() < 0.03
    assert workspace.observations(name).steps[-1] == LAST_CYCLE == latest["cycle"][-1]


@pytest.mark.parametrize("name", NAMES)
def test_grids_agree_with_the_stations(workspace, name):
    subject = Subject.of(workspace, name, demo.ENSEMBLE)
    forecast = subject.forecasts.read(Period(LAST_CYCLE, LAST_CYCLE))
    read = interpolate(subject.grids.read(LAST_CYCLE), subject.stations)
    assert len(subject.grids.cycles) == 2 and read.shape == forecast.shape
    assert xr.corr(read, forecast) > 0.93


@pytest.mark.parametrize("source", ["ensemble", "ensemble-reforecast"])
def test_extremes_bracket_the_temperature(workspace, source):
    now, low, high = (stored(workspace, name, source) for name in NAMES[:3])
    for kind in (0, 1):
        assert not (low[kind] > now[kind]).any() and not (high[kind] < now[kind]).any()
        assert 2 < (high[kind] - low[kind]).mean() < 6


def test_the_ensemble_has_the_faults_that_the_manual_names(workspace):
    for name, sign in {"temperature": -1, "gust": 1}.items():
        forecast, observed = stored(workspace, name)
        error = forecast.mean("member") - observed
        assert sign * error.mean() > 0.4 and forecast.std("member").mean() < 0.6 * error.std()
        assert error.sel(lead=72).std() > 1.2 * error.sel(lead=24).std()
    forecast, observed = stored(workspace, "precipitation")
    assert forecast.min() == observed.min() == 0
    assert 0.05 < (observed > 0.2).mean() < (forecast > 0.2).mean() / 1.3


def test_the_air_quality_model_forecasts_the_same_weather(workspace):
    forecast, observed = stored(workspace, "temperature", "model")
    assert abs(forecast - observed).mean() < 1.5


@pytest.mark.parametrize("name", NAMES)
def test_the_reforecasts_have_the_errors_of_the_forecasts(workspace, name):
    run = Subject.of(workspace, name, demo.ENSEMBLE).run("mbm", {"refit_days": 30})
    task = results.task(run, Period.of("2026-07-20"))
    task = replace(
        task,
        observed=run.subject.verifying(ALWAYS, task.stations.index),
        reforecasts=workspace.forecasts(name, demo.REFORECAST).read().to_dataset(),
    )
    fit, observed = run.method.fit(task), paired(task.observed, task.wanted)
    assert (fit["on_reforecasts"] == 1).all()
    crps = run.method.predict(fit, task.ahead).crps(observed).mean()
    assert crps < 0.95 * Ensemble(task.wanted).crps(observed).mean()


def test_gop_has_a_variogram_and_fields(workspace):
    run = Subject.of(workspace, "temperature", demo.ENSEMBLE).run("gop", {"members": 3})
    fit = run.method.fit(results.task(run, Period(LAST_CYCLE, LAST_CYCLE)))
    assert (fit["variance"].sel(lead=slice(48, None)) > 0.3).all()
    grid = run.subject.grids.read(LAST_CYCLE, lead=slice(-1, None))
    assert run.method.fields(fit, grid).values.notnull().all()


def test_the_seed_settles_the_ensemble():
    first, again, other = (simulate_ensemble(make_world(s, stations=2, days=2)) for s in (3, 3, 4))
    xr.testing.assert_identical(first.grids[0], again.grids[0])
    xr.testing.assert_identical(first.reforecasts.forecasts[0], again.reforecasts.forecasts[0])
    assert not first.grids[0].equals(other.grids[0])
