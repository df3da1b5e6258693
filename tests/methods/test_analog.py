from dataclasses import replace

import formulas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_data, moment

from trueplume.engine import TrueplumeError, methods
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.pairing import paired


def values(name, data, **settings):
    return methods.create(name, settings).correct(data.task())["value"]


def with_errors(data, errors):
    """Observations that are the forecast plus the (station, cycle, lead) errors."""
    observed = data.observed * np.nan
    valid = data.cycles[:, None] + data.raw["lead"].values * HOUR
    observed.values[:, np.searchsorted(observed["time"].values, valid)] = data.raw + errors
    return replace(data, observed=observed.assign_attrs(data.observed.attrs))


@given(st.integers(1, 40), st.integers(1, 35), st.integers(3, 12), st.integers(7, 40))
def test_any_shape_gives_what_the_formula_gives(days, leads, members, window):
    data = make_data(stations=1, days=days, leads=range(leads), predictors=(), seed=days)
    expected, _ = formulas.apply(lambda s: formulas.analog(s, {"pm25": 1}, members, window), data)
    found = values("analog", data, members=members, days=window)
    np.testing.assert_allclose(found, expected, atol=5e-3)


def test_the_listing_has_each_analogs_age_distance_and_error():
    data = make_data(stations=1, gaps=0)
    listed = methods.create("analog").analogs(data.task(39)).isel(station=0, cycle=0, lead=5)
    series = formulas.Series(data, 0, data.cycles, 5, 0)
    *_, (past, distance) = formulas.ranked(series, dict.fromkeys(data.forecasts, 1))
    np.testing.assert_array_equal(listed["age"], 39 - past[:10])
    np.testing.assert_allclose(listed["distance"], distance[:10], rtol=1e-4)
    np.testing.assert_allclose(listed["error"], (series.y - series.f)[past[:10]], atol=1e-4)


def test_a_constant_forecast_takes_the_most_recent_days():
    data = make_data(gaps=0, predictors=(), leads=(1, 2, 3))
    data.raw[:] = 6.1
    listed = methods.create("analog").analogs(data.task(30))
    assert (listed["age"] == np.arange(1, 11)).all()


def test_directions_on_either_side_of_north_are_near():
    data = make_data(stations=1, gaps=0, leads=(1,), days=8)
    data.forecasts["wind_direction"][0, :, 0] = [359, 20, 180, 90, 270, 45, 300, 1]
    listed = methods.create("analog", {"predictors": "wind_direction"}).analogs(data.task(7))
    assert listed["age"].values.ravel()[:2].tolist() == [7, 6]


@pytest.mark.parametrize("name", ["running-mean", "kalman", "analog", "kfas", "kfan"])
def test_a_steady_turn_of_the_wind_is_removed_across_north(name):
    data = make_data("wind_direction", gaps=0, leads=(1, 2, 3))
    data = with_errors(data, 100)
    data.observed.values %= 360
    found = values(name, data)[:, -5:]
    assert found.min() >= 0 and found.max() <= 360
    assert abs((found - paired(data.observed, found) + 180) % 360 - 180).max() < 1


def test_the_usual_predictors_are_those_present():
    held = ["nox", "o3", "pbl_height", "pm25", "pressure", "shortwave", "temperature"]
    kfan = methods.create("kfan")
    assert kfan.inputs("pm25", held) == ["pm25", "temperature", "shortwave"]
    assert kfan.inputs("o3", held) == ["o3", "temperature", "shortwave", "nox", "pbl_height"]


def test_learning_finds_the_predictor_that_explains_the_error():
    others = ("temperature", "wind_speed", "shortwave", "wind_direction")
    data = make_data(days=200, start="2023-01-01", gaps=0, leads=(1,), predictors=others)
    data = with_errors(data, data.forecasts["wind_speed"].values)
    equal, learned = (
        abs(values("analog", data, learn_weights=learn) - paired(data.observed, data.raw))
        for learn in (False, True)
    )
    np.testing.assert_array_equal(learned[:, :90], equal[:, :90])  # nothing to learn from yet
    assert learned[:, 90:].mean() < 0.5 * equal[:, 90:].mean()


@pytest.mark.parametrize("name", ["persistence", "running-mean", "kalman", "analog", "kfan"])
def test_excluded_local_dates_count_as_missing(name):
    data = make_data()
    local = data.observed["time"].values + data.stations["gmt_offset"].to_numpy()[:, None] * HOUR
    dates = local.astype("datetime64[D]").astype(str)
    left_out = np.isin(dates, ["2023-05-20", "2023-05-21", "2023-05-22", "2023-05-30"])
    found = values(name, data, exclude="2023-05-20..2023-05-22, 2023-05-30")
    assert found.equals(values(name, replace(data, observed=data.observed.where(~left_out))))
    assert not found.equals(values(name, data))


@pytest.mark.parametrize("name", ["analog", "kfan"])
def test_a_fireworks_night_learns_from_last_years_and_teaches_no_other_day(name):
    # In Seattle, lead 13 is 17:00 and lead 14 is 18:00 on the day of issue.
    data = make_data(stations=1, days=380, start="2022-06-28", gaps=0, leads=(13, 14))
    errors = np.ones(data.raw.shape)
    errors[:, np.isin(data.cycles, [moment("2022-07-04T12"), moment("2023-07-04T12")]), 1] = 150
    data = with_errors(data, errors)
    added = values(name, data, fireworks="07-04") - data.raw
    np.testing.assert_allclose(added[:, -20:], errors[:, -20:], atol=0.05)
    np.testing.assert_allclose(added.sel(cycle="2022-07-05T12"), 1, atol=1)
    assert (values(name, data) - data.raw).sel(cycle="2023-07-04T12").max() < 50


@pytest.mark.parametrize("name", ["analog", "kfas", "kfan"])
def test_members_are_the_analogs_errors_centred_on_the_value(name):
    data, method = make_data("temperature"), methods.create(name)
    result = method.correct(data.task())
    members = method.distribution(data.task(), result).members()
    errors = method.analogs(data.task())["error"]
    expected = result["value"] + errors - errors.mean("member")
    expected = expected.where(errors.notnull().any("member"), result["value"])
    assert members[:, -1].count() > 150
    np.testing.assert_allclose(np.sort(members), np.sort(expected), atol=1e-4)


def test_a_member_keeps_to_one_side_through_a_day_whose_errors_do():
    data = make_data("temperature", gaps=0, leads=range(1, 13))
    data = with_errors(data, np.random.default_rng(1).normal(0, 5, (3, 40, 1)))
    method, task = methods.create("analog"), data.task(35)
    ranks = method.distribution(task, method.correct(task)).members().values.argsort()
    assert (ranks == ranks[:, :, :1]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": "2"}, "whole number from 3 to 100"),
        ({"members": "4.5"}, "whole number"),
        ({"members": "many"}, "members=many"),
        ({"ratio": "nan"}, "number from 0.001 to 10"),
        ({"learn_weights": "perhaps"}, "true or false"),
        ({"weighting": "square"}, "distance, equal"),
        ({"exclude": "2023-02-30"}, "not a date"),
        ({"exclude": "2023-03-01..2023-02-01"}, "backwards"),
        ({"fireworks": "4 July"}, "07-04"),
        ({"colour": "red"}, "Choose from: members"),
        ({"predictors": "soil"}, "predictor 'soil'"),
        ({"weights": "1,2"}, "do not fit the predictors"),
        ({"weights": "0,0,0"}, "not all zero"),
        ({"weights": "1,x,1"}, "weights=1,x,1"),
    ],
)
def test_a_bad_setting_says_what_is_wanted(settings, message):
    with pytest.raises(TrueplumeError, match=message):
        values("kfan", make_data(days=3), **settings)
