"""blend on constructed histories, whose right answers are known."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import array, hours_from, moment, network

from trueplume.engine.methods import Task, create
from trueplume.engine.methods.blend import doubt
from trueplume.engine.methods.blend.cases import Cases
from trueplume.engine.methods.blend.memory import DAYS, OVER_DAYS, by_hour_of_day
from trueplume.engine.methods.blend.neighbours import Neighbours
from trueplume.engine.schema.layout import DAY

STATIONS, LEADS = 8, np.arange(24)


def air(days, seed=0):
    """(station, hour): a clean town's PM2.5, whose weather lasts a day or two."""
    rng, level = np.random.default_rng(seed), np.zeros((STATIONS, 24 * days + 24))
    for hour in range(1, level.shape[1]):
        level[:, hour] = 0.97 * level[:, hour - 1] + rng.normal(0, 0.08, STATIONS)
    return 8 * np.exp(level + rng.normal(0, 0.05, level.shape))


def task_of(truth, model, start="2023-04-01", last=1, variable="pm25", **weather):
    """A run each midnight UTC, at stations that keep UTC and lie within 30 km of one another."""
    stations = network(4 * STATIONS).iloc[::4].assign(gmt_offset=0)
    ids, days = stations.index.to_numpy(str), truth.shape[1] // 24 - 1
    axes = {"station": ids, "cycle": hours_from(start, days, 24), "lead": LEADS}
    forecasts = {
        name: array(name, values[:, :-24].reshape(STATIONS, days, 24), **axes)
        for name, values in {variable: model, **weather}.items()
    }
    observed = array(variable, truth, station=ids, time=hours_from(start, truth.shape[1]))
    return Task(xr.Dataset(forecasts), observed, stations, days - last)


def skilful(truth, factor=1.0, seed=1):
    return factor * truth * np.exp(np.random.default_rng(seed).normal(0, 0.2, truth.shape))


def blend(task, **settings):
    return create("blend", {"cases": 6000, **settings}).correct(task)["value"].values


def by_day(series, last):
    return series[:, -24 * last - 24 : -24].reshape(STATIONS, last, 24)


def rmse(forecast, truth):
    return np.sqrt(np.mean((forecast - truth) ** 2))


def test_it_removes_a_bias_and_its_intervals_hold():
    truth = air(120)
    task = task_of(truth, skilful(truth, 2), last=24)
    method = create("blend", {"cases": 12000})
    task = replace(task, fit=method.fit_for(task))
    result, outcome = method.correct(task), by_day(truth, 24)
    members = method.distribution(task, result).members().values
    assert rmse(result["value"].values, outcome) < rmse(task.wanted.values / 2, outcome)
    np.testing.assert_allclose(members.mean(-1), result["value"], rtol=1e-4)
    low, high = np.quantile(members, [0.1, 0.9], axis=-1)
    assert 0.75 < ((outcome >= low) & (outcome <= high)).mean() < 0.85


@pytest.mark.parametrize("skill", [True, False], ids=["a skilful model", "a useless one"])
def test_a_plume_that_history_has_never_seen_is_kept(skill):
    truth = air(40)
    model = skilful(truth if skill else air(40, seed=5))
    model[:3, -38:-30] = 250
    value = blend(task_of(truth, model))[:, 0]
    assert value[:3, 10:18].min() > 200
    assert value[5:].max() < 40


def test_a_plume_that_was_a_false_alarm_yesterday_is_not_believed():
    truth = air(40)
    model = skilful(air(40, seed=5))
    model[:3, -72:] = 250
    assert blend(task_of(truth, model))[:3].max() < 60


def test_it_follows_smoke_that_the_model_misses_within_a_cycle_and_lets_go():
    truth = air(70)
    model = skilful(air(70, seed=5))
    truth[:, -24 * 12 - 10 : -24 * 6 - 10] *= 15
    value, outcome = blend(task_of(truth, model, last=12)), by_day(truth, 12)
    share = value.mean(axis=(0, 2)) / outcome.mean(axis=(0, 2))
    assert share[0] < 0.2, "the onset cannot be known"
    assert value[:, 1, :6].mean() > outcome[:, 1, :6].mean() / 2
    assert share[1:6].min() > 0.3
    assert value[:, 7].mean() < 20
    assert share[9:].max() < 1.6


def test_it_recovers_from_a_model_upgrade_within_days():
    truth = air(90)
    model = skilful(truth)
    model[:, -24 * 15 :] *= 2.5
    value, outcome = blend(task_of(truth, model, last=14)), by_day(truth, 14)
    share = value.mean(axis=(0, 2)) / outcome.mean(axis=(0, 2))
    assert share[0] > 1.5, "the upgrade cannot be known"
    assert np.abs(share[8:] - 1).max() < 0.2


def with_fireworks(truth, start, year):
    hour = (moment(f"{year}-07-04T20") - moment(start)).astype(int) // 3600
    truth[:, hour : hour + 14] += 120 * np.exp(-np.arange(14) / 8)
    return truth


def test_fireworks_inform_the_rest_of_their_night_and_nothing_of_the_week():
    start, truth = "2023-06-01", air(41)
    quiet = task_of(truth, skilful(truth), start, last=7)
    loud = task_of(with_fireworks(truth.copy(), start, 2023), skilful(truth), start, last=7)
    assert loud.wanted["cycle"][0] == moment("2023-07-05")
    extra = blend(loud) - blend(quiet)
    np.testing.assert_allclose(extra[:, 0, 0].mean(), 120 * np.exp(-4 / 8), rtol=0.1)
    assert not extra.reshape(STATIONS, -1)[:, 12:].any()
    assert np.abs(blend(loud, fireworks="") - blend(quiet, fireworks=""))[:, 1].mean() > 0.3


def test_last_years_fireworks_are_expected_again():
    start, truth = "2023-06-20", air(381)
    task = task_of(with_fireworks(truth.copy(), start, 2023), skilful(truth), start)
    assert task.wanted["cycle"][0] == moment("2024-07-04")
    extra = (blend(task) - by_day(truth, 1))[:, 0].mean(axis=0)
    assert extra[20] == pytest.approx(120 * 2 / 3, rel=0.1)
    assert np.abs(extra[:18]).max() < 2


def test_weather_that_the_model_mishandles_is_used():
    truth, rng = air(50), np.random.default_rng(3)
    mixing = np.repeat(rng.uniform(200, 1500, truth.shape[1] // 6), 6) + 0 * truth
    task = task_of(truth * 800 / mixing, skilful(truth), last=3, pbl_height=mixing)
    blind = replace(task, forecasts=task.forecasts[["pm25"]])
    outcome = by_day(task.observed.values, 3)
    assert rmse(blend(task), outcome) < 0.7 * rmse(blend(blind), outcome)
    assert create("blend").inputs("pm25", ["gust", "hrrr.pbl_height", "hrrr.pm25", "pm25"]) == [
        *("pm25", "hrrr.pbl_height", "hrrr.pm25")
    ]


def test_a_predictor_far_beyond_its_training_does_not_run_wild():
    truth = air(40)
    rain = truth / 1000
    rain[:, -48:] = 500
    value = blend(task_of(truth, skilful(air(40, seed=5)), precipitation=rain))
    assert 4 < value.mean() < truth.max()


def test_the_upwind_mean_favours_the_side_that_the_wind_comes_from():
    here_north_south = np.array([[45, 45.3, 44.7, np.nan], [0, 0, 0, np.nan]])
    values, trust = np.array([[0.0], [100], [10], [999]]), np.ones((4, 1))
    north, south = (Neighbours(here_north_south).upwind(values, trust, n, 0) for n in (1, -1))
    assert (north[0, 0], south[0, 0]) == pytest.approx((100, 10), rel=0.05)
    assert north[3, 0] == 0


def test_a_station_without_history_gets_a_regional_correction_that_is_labelled():
    truth = air(30)
    task = task_of(truth.copy(), skilful(truth, 2))
    task.observed[0] = np.nan
    result = create("blend").correct(task)
    assert result["regional"].all("lead").values.ravel().tolist() == [True] + [False] * 7
    assert result["value"][0].mean() < 0.75 * task.wanted[0].mean()


@pytest.mark.parametrize("days", [3, 5, 9])
def test_with_days_of_history_a_good_model_is_barely_harmed(days):
    ratios = []
    for seed in range(4):
        truth = air(days + 1, seed)
        task = task_of(truth, truth + air(days + 1, seed + 9) - 8, variable="temperature")
        outcome = by_day(truth, 1)
        ratios.append(rmse(blend(task), outcome) / rmse(task.wanted.values, outcome))
    assert np.mean(ratios) < 1


def test_rain_is_passed_on_until_there_have_been_ten_wet_days():
    wet = np.maximum(air(8) - 8, 0)
    result = create("blend").correct(task_of(wet, 2 * wet, variable="precipitation"))
    assert result["uncorrected"].all()


def test_the_causes_add_up_and_name_what_happened():
    truth = air(40)
    model = skilful(air(40, seed=5))
    truth[0, -54:] *= 10
    model[1, -38:-30] = 250
    task, method = task_of(truth, model), create("blend", {"cases": 6000})
    task = replace(task, fit=method.fit_for(task))
    change = method.correct(task)["value"] - task.wanted
    smoky, plume = (method.explain(task, id_) for id_ in task.stations.index[:2])
    np.testing.assert_allclose(smoky.sum("cause"), change[0, 0], atol=1e-2)
    assert smoky.sel(lead=0).idxmax("cause") == "Latest hours here"
    assert plume.sel(lead=12).idxmax("cause") == "New plume, kept"


def test_fits_come_daily_at_first_and_then_every_16_days():
    cycles = hours_from("2023-01-01T06", 2 * 400, 12)
    fits = np.unique(create("blend").fitted_at(cycles))
    gaps = np.diff(fits) / DAY
    assert set(gaps[:22]) == {1}
    assert set(gaps[-10:]) == {16}
    later = create("blend").fitted_at(cycles[100:])[-200:]
    np.testing.assert_array_equal(later, create("blend").fitted_at(cycles)[-200:])


@given(st.integers(0, 99), st.floats(0, 1))
def test_sums_by_the_hour_of_day_follow_their_formula(seed, gaps):
    rng = np.random.default_rng(seed)
    series = np.where(rng.random((2, DAYS, 24)) < gaps, np.nan, rng.normal(size=(2, DAYS, 24)))
    total, count = by_hour_of_day(series.reshape(2, -1))
    for position, days in enumerate(OVER_DAYS):
        weights = np.exp(-np.arange(DAYS)[::-1, None] / days)
        np.testing.assert_allclose(total[position], np.nansum(weights * series, 1), atol=1e-4)
        np.testing.assert_allclose(count[position], (weights * ~np.isnan(series)).sum(1), atol=1e-4)


@pytest.mark.parametrize("correlation", [0.0, 0.9])
def test_members_run_through_the_leads_as_the_errors_did(correlation):
    rng, leads = np.random.default_rng(0), np.arange(6)
    lags = np.abs(leads[:, None] - leads)
    errors = rng.multivariate_normal(np.zeros(6), correlation**lags, 5000)
    station, lead = np.indices(errors.shape).reshape(2, -1)
    ranks = doubt.courses(errors.ravel(), Cases(None, 0 * station, station, lead), leads)
    assert (np.sort(ranks) == np.arange(doubt.MEMBERS)).all()
    expected = doubt.SHARED + (1 - doubt.SHARED) * correlation
    assert np.diag(np.corrcoef(ranks), 1).mean() == pytest.approx(expected, abs=0.07)
