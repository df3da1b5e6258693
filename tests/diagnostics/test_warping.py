import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rhythms import sine

from trueplume.engine.diagnostics.warping import irregularity, warp

HOURS = np.arange(8 * 168)


def weather(hours):
    return 60 + sine(hours, 24, 20) + sine(hours, 130, 9)


def least_cost(forecast, observed, reach):
    """The textbook recurrence."""
    cost = np.full((len(forecast) + 1, len(observed) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(len(forecast), len(observed)):
        if abs(i - j) <= reach:
            before = min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
            cost[i + 1, j + 1] = before + (forecast[i] - observed[j]) ** 2
    return cost[-1, -1]


@pytest.mark.parametrize(("lag", "step"), [(0, 1), (1, 1), (-3, 1), (6, 1), (-3, 3), (24, 24)])
def test_a_known_lag_is_recovered_and_forgiven(lag, step):
    hours = HOURS[::step]
    warped = warp(weather(hours - lag), weather(hours), step)
    assert np.all(warped.lag[12:-12] == lag)
    assert np.all(warped.distance[12:-12] == 0)


def test_a_lag_beyond_six_hours_is_not_forgiven():
    warped = warp(weather(HOURS - 9), weather(HOURS))
    assert np.abs(warped.lag).max() == 6
    assert warped.mean_distance > 0.1


def test_each_side_of_a_long_gap_has_its_own_lag():
    forecast, observed = weather(HOURS - np.where(HOURS < 600, 4, -2)), weather(HOURS)
    observed[590:610] = np.nan
    warped = warp(forecast, observed)
    assert np.all(warped.lag[12:578] == 4)
    assert np.all(warped.lag[622:-12] == -2)
    assert np.isnan(warped.distance[590:610]).all()


@given(st.integers(0, 999), st.sampled_from([(1, 6), (3, 2), (24, 1)]))
def test_the_path_is_the_cheapest(seed, step_and_reach):
    step, reach = step_and_reach
    forecast, observed = np.random.default_rng(seed).normal(size=(2, 40))
    ahead, at = warp(forecast, observed, step).path.T
    cost = ((forecast[ahead] - observed[at]) ** 2).sum()
    assert cost == pytest.approx(least_cost(forecast, observed, reach))


@given(st.integers(0, 999), st.floats(0, 0.6))
def test_the_path_keeps_its_order_and_never_touches_a_gap(seed, lost):
    rng = np.random.default_rng(seed)
    pair = np.where(rng.random((2, 200)) < lost, np.nan, rng.normal(100, 1, (2, 200)))
    warped, missing = warp(*pair), np.isnan(pair).any(axis=0)
    assert (np.diff(warped.path, axis=0) >= 0).all()
    assert not missing[warped.path].any()
    assert np.isnan(warped.distance[missing]).all()
    assert np.nanmax(warped.distance) < 10  # a zero would be 100 away


@given(st.integers(0, 999))
def test_a_long_gap_parts_two_stretches_that_are_warped_on_their_own(seed):
    pair = np.random.default_rng(seed).normal(size=(2, 64))
    pair[1, 30:34] = np.nan
    apart = np.vstack([warp(*pair[:, :30]).path, warp(*pair[:, 34:]).path + 34])
    assert np.array_equal(warp(*pair).path, apart)


def test_the_index_is_the_spread_of_the_weekly_bias_over_that_of_the_observations():
    # Levels so far apart that no match can leave its week.
    observed, biases = 100.0 * (HOURS // 168), np.array([3, -1, 4, 1, -5, 9, 2, -6])
    expected = biases.std(ddof=1) / observed.std()
    assert irregularity(observed + biases.repeat(168), observed) == pytest.approx(expected)


def test_a_steady_bias_is_distant_but_regular():
    observed = weather(HOURS)
    steady, unsteady = (
        warp(observed + 30 * sign, observed) for sign in (1, (-1) ** (HOURS // 168))
    )
    assert steady.mean_distance == pytest.approx(unsteady.mean_distance, rel=0.1)
    assert steady.irregularity < 0.05 < 1 < unsteady.irregularity


def test_the_index_has_no_units():
    forecast, observed = np.random.default_rng(0).normal(size=(2, len(HOURS)))
    in_fahrenheit = irregularity(1.8 * forecast + 32, 1.8 * observed + 32)
    assert in_fahrenheit == pytest.approx(irregularity(forecast, observed))


@pytest.mark.parametrize(
    "observed", [weather(HOURS[:336]), np.full(999, 5.0), np.full(999, np.nan)], ids=len
)
def test_there_is_no_index_without_three_weeks_that_vary(observed):
    assert np.isnan(irregularity(weather(np.arange(len(observed))), observed))
