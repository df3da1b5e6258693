from datetime import date

import numpy as np
import pytest
from support import array, hours_from, moment, network

from trueplume.engine import TrueplumeError
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import ALWAYS, Period


@pytest.mark.parametrize(
    ("name", "step", "daily", "delays"),
    [
        ("pm25", 1, False, [1, 1]),
        ("pm25", 3, False, [3, 3]),
        ("pm25", 72, False, [24, 24]),
        ("precipitation", 6, False, [0, 0]),
        ("temperature", 1, False, [0, 0]),
        ("pm25", 24, True, [32, 29]),
        ("o3", 24, True, [39, 36]),
    ],
)
def test_an_observation_is_known_when_its_period_ends(name, step, daily, delays):
    times = hours_from("2024-02-28", 5, step)
    observed = array(name, 1, daily=daily, station=["S00", "S01"], time=times)
    assert hindsight.delays(observed, network(2)).tolist() == delays


def test_each_station_has_a_period_of_its_own():
    observed = array("pm25", 1, station=["S00", "S01"], time=hours_from("2024-01-01", 200))
    observed[1, np.arange(200) % 24 != 5] = np.nan
    assert hindsight.periods(observed).tolist() == [1, 24]


def test_the_day_of_an_unlocated_station_ends_as_late_as_any():
    observed = array("pm25", 1, daily=True, station=["S00"], time=[moment("2024-01-01")])
    assert hindsight.delays(observed, network(1).assign(lat=np.nan)).tolist() == [36]


def test_a_period_that_ends_at_the_cutoff_is_known():
    assert hindsight.is_known(np.array([10, 11, 12]), 1, 12).tolist() == [True, True, False]
    assert hindsight.days_until_known(np.array([12, 35, 36]), 1, 12).tolist() == [1, 1, 2]


def test_pairs_match_by_station_and_valid_time():
    times = hours_from("2024-02-29T23", 2)
    observed = array("pm25", [[1, 2], [3, 4]], station=["b", "c"], time=times)
    cycle = [moment("2024-02-29T12")]
    forecast = array("pm25", 0, station=["a", "c"], cycle=cycle, lead=[10, 12, 13])
    expected = [[np.nan] * 3, [np.nan, 4, np.nan]]
    np.testing.assert_array_equal(paired(observed, forecast)[:, 0], expected)


def test_a_date_means_its_whole_utc_day():
    times = hours_from("2024-02-28T23", 26)
    assert Period.of("2024-02-29", date(2024, 2, 29)).holds(times).tolist() == [0] + [1] * 24 + [0]
    assert Period.of(None, "2024-02-29T00:00Z").holds(times).sum() == 2
    assert Period.of("2024-02-29T18:00-05:00").start == moment("2024-02-29T23")
    assert Period.of() == ALWAYS


@pytest.mark.parametrize("ends", [("yesterday",), ("2023-02-29",), ("2024-01-02", "2024-01-01")])
def test_a_bad_period_is_named(ends):
    with pytest.raises(TrueplumeError, match=ends[0]):
        Period.of(*ends)
