import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import array, hours_from

from trueplume.engine.quality.checks import LOOKS_BACK, SPIKE, STUCK, flags
from trueplume.engine.schema.variables import with_units

HOURS = 240
TOWN = pd.DataFrame({"lat": 47 + 0.1 * np.arange(5), "lon": -120.0}, list("abcde"))


def air(name="pm25", mean=20, swing=10):
    """A daily cycle that five stations share."""
    noise = np.random.default_rng(0).normal(0, swing / 10, (len(TOWN), HOURS))
    values = mean + swing * np.sin(np.arange(HOURS) * np.pi / 12) + noise
    return array(name, values, station=TOWN.index, time=hours_from("2024-02-25", HOURS))


def flagged(observed, stations=TOWN):
    table = flags(observed, stations)
    assert not table[1:].any()
    return {int(hour): table[0, hour] for hour in np.flatnonzero(table[0])}


def test_a_stuck_sensor_is_flagged_from_its_twelfth_hour():
    observed = air()
    observed[0, 100:220] = 17.3
    observed[0, 150] = np.nan
    assert flagged(observed) == {hour: STUCK for hour in range(111, 220) if hour != 150}


@pytest.mark.parametrize(
    ("name", "value", "units"),
    [
        ("pm25", 985, "ug/m3"),
        ("pm25", -500, "ug/m3"),
        ("o3", 400, "ug/m3"),
        ("temperature", 60, "K"),
    ],
)
def test_a_lone_spike_is_flagged(name, value, units):
    observed = air(name)
    observed[0, 100] = value
    assert flagged(with_units(observed, units)) == {100: SPIKE}


def test_in_steady_air_it_takes_longer():
    observed = air(swing=2)
    observed[0, 100:150] = 17.3
    assert 115 < min(flagged(observed)) < 130 and max(flagged(observed)) == 149


def test_smoke_is_kept():
    valley, shared, sudden, new = air(), air(), air(), air()
    valley[0, 100:106] = [90, 171, 997, 1675, 1577, 1240]
    shared[:2, 100] = [1675, 400]
    new[0, :100], new[0, 100] = np.nan, 1675
    assert flagged(valley) == flagged(shared) == flagged(new) == {}
    sudden[0, 100:103] = [1000, 1675, 1200]  # nothing tells its first hour from a fault
    assert flagged(sudden) == {100: SPIKE}


@pytest.mark.parametrize(
    ("name", "rest", "hours"),
    [
        ("precipitation", 0, 200),
        ("wind_speed", 0, 200),
        ("relative_humidity", 100, 200),
        ("o3", 0, 60),
        ("shortwave", 0, 60),
        ("pm25", 2, 60),
    ],
)
def test_air_at_rest_is_not_stuck(name, rest, hours):
    observed = air(name, 300, 290) if name == "shortwave" else air(name, 40, 35)
    observed[0, 20 : 20 + hours] = rest
    assert flagged(observed) == {}


def test_days_of_zero_ozone_beside_neighbours_that_move_are_stuck():
    observed = air("o3", 40, 20)
    observed[0, 20:100] = 0
    assert list(flagged(observed)) == list(range(91, 100))


def test_coarse_rounding_is_not_stuck():
    observed = air()
    observed[0] = np.where(np.arange(HOURS) // 40 % 2, 20, 30)
    assert not flags(observed, TOWN)[0, 40:].any()


def test_nothing_is_flagged_without_neighbours_that_disagree():
    observed, still = air(), air(swing=0.5)
    observed[0, 100:150], observed[0, 200], still[0, 100:150] = 17.3, 985, 20
    assert flagged(still) == {}
    assert flagged(observed, TOWN.assign(lat=47 + 3.0 * np.arange(5))) == {}
    assert flagged(observed, TOWN.assign(lat=np.nan)) == {}


def test_a_mean_that_has_not_ended_does_not_vouch():
    observed = air()
    observed[4, np.arange(HOURS) % 3 > 0] = np.nan
    observed[0, 99], observed[4, 99] = 985, 900
    assert flags(observed, TOWN)[0, 99] == SPIKE


@given(st.integers(0, 999), st.integers(LOOKS_BACK, HOURS - 1))
def test_a_flag_depends_only_on_the_hours_just_before(seed, hour):
    rng, observed = np.random.default_rng(seed), air()
    observed[0, rng.integers(hour - 12) :] = rng.choice([0, 17])
    observed[1, hour] = 2000
    observed.values[rng.random(observed.shape) < 0.1] = np.nan
    window = observed[:, hour - LOOKS_BACK : hour + 1]
    assert (flags(window, TOWN)[:, -1] == flags(observed, TOWN)[:, hour]).all()
