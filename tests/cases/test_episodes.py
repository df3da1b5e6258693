import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import array, hours_from, network

from trueplume.engine.diagnostics import episodes, episodes_scores
from trueplume.engine.schema.layout import DAY, HOUR


def days(values):
    values = np.atleast_2d(values)
    times = hours_from("2023-08-01", values.shape[1], 24)
    ids = network(len(values)).index.to_numpy(str)
    return array("pm25", values, daily=True, station=ids, time=times)


def day_of(time):
    return None if np.isnat(time) else int((time - np.datetime64("2023-08-01")) / DAY)


def test_episodes_are_split_by_distance_and_by_clean_spells():
    values = np.zeros((5, 12))
    values[0, [1, 3]], values[4, 2] = 40, 90  # both in Seattle
    values[1, 2], values[0, 9] = 50, 35.5  # Atlanta, and Seattle later
    found = episodes.find(days(values), network(5), 35.5)
    assert [(e.stations, day_of(e.start), day_of(e.end), e.peak) for e in found] == [
        (("S04", "S00"), 1, 3, 90),
        (("S01",), 2, 2, 50),
        (("S00",), 9, 9, 35.5),
    ]


def test_one_smoky_station_does_not_drag_out_a_wide_episode():
    values = np.zeros((48, 20))
    values[0], values[::4, 10:12] = 60, 60
    found = episodes.find(days(values), network(48), 35.5)
    assert [(day_of(e.start), day_of(e.end)) for e in found] == [(10, 11), (0, 9), (12, 19)]


@given(st.integers(0, 1000), st.floats(0, 1))
def test_every_day_over_the_threshold_is_in_one_episode(seed, share):
    values = 100.0 * (np.random.default_rng(seed).random((14, 15)) < share)
    found = episodes.find(days(values), network(14), 50)
    assert sum(episode.station_days for episode in found) == np.count_nonzero(values)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 40, 0, 90, 0, 0], (1, 3, 4)),
        ([40, 50, 0, 0, 0, 0], (None, 1, 2)),
        ([0, 0, 0, 40, 50, np.nan], (3, 4, None)),
        ([0, 40, np.nan, np.nan, 0, 0], (1, 1, 4)),
        ([0, 10, 20, 0, 0, 0], (None, 2, None)),
        ([np.nan] * 6, (None, None, None)),
    ],
)
def test_a_moment_that_the_series_does_not_show_is_missing(values, expected):
    found = episodes.moments(days(values), 35.5)
    assert tuple(day_of(found[name].values[0]) for name in episodes.MOMENTS) == expected


def test_a_spell_in_the_margin_is_another_episode():
    curve = days([0, 99, 0, 40, 40, 0, 40, np.nan, 40, 0, 99, 0])
    own = episodes.own_times(curve, 35.5, np.isin(np.arange(12), [4, 5, 6]))
    assert np.flatnonzero(own[0]).tolist() == list(range(2, 10))


def test_a_forecast_that_never_clears_is_late_by_at_least_the_rest():
    observed = days([0, 50, 0, 0, 0, 0])
    course = xr.Dataset({"observed": observed, "flag": observed * 0, "own": observed >= 0})
    forecast = days([0, 0, 40, 60, 40, 40]).expand_dims(method=["slow"])
    (row,) = episodes_scores.timing(course, forecast, "mean", 35.5).to_dict("records")
    hours = {"onset": 24, "peak": 48, "clearing": 96}
    assert row == {**hours, "height": 10, "called": True, "uncleared": True}


def test_an_area_is_judged_only_by_monitors_that_have_both_values():
    observed = days([[50, 50, 0, 0, np.nan], [0, 0, 0, 90, np.nan]])
    forecast = days([[50, 0, 50, 0, 50], [0, 0, 0, np.nan, 0]]).expand_dims(method=["m"])
    found = episodes_scores.verdicts(observed, forecast, {"Here": ["S00", "S01"]}, 35.5)
    names = [episodes_scores.VERDICTS[int(code)] for code in found["verdict"][0, 0, :4]]
    assert names == ["hit", "miss", "false alarm", "quiet"] and np.isnan(found["verdict"][0, 0, 4])
    calls = pd.DataFrame([[1.0, 1.0]], ["Here"], observed["time"].values[1:3])
    tally = episodes_scores.tally(episodes_scores.with_issued(found, calls, 35.5))
    assert tally.loc["issued"].to_dict() == {"hit": 1, "miss": 0, "false alarm": 1, "quiet": 0}


def test_the_warping_path_finds_a_delay_whatever_the_amount():
    times = hours_from("2023-08-01", 240)
    hump = np.exp(-(((np.arange(240) - np.array([[100], [118]])) / 20) ** 2))
    observed = array("pm25", 200 * hump[0], time=times)
    lags = episodes_scores.lags(observed, array("pm25", 30 * hump[1:], method=["m"], time=times))
    assert (lags["m"][times[0] + 72 * HOUR : times[0] + 130 * HOUR] == 18).all()
