import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import array, hours_from, moment

from trueplume.engine import TrueplumeError
from trueplume.engine.aqi import daily


def zone(offset):
    return pd.DataFrame({"gmt_offset": [offset], "lat": [0.0]})


def observed_days(name, values, statistic, start="2024-02-28", offset=0, step=1):
    hourly = array(name, [values], station=["a"], time=hours_from(start, len(values), step))
    return daily.counted(daily.of_observations(hourly, zone(offset), statistic))[0].to_series()


def forecast(values, *cycles, name="pm25", leads=range(48)):
    return array(name, values, station=["a"], cycle=list(map(moment, cycles)), lead=leads)


@given(st.integers(-12, 14), st.integers(0, 1000), st.sampled_from([0, 0.15, 0.3]))
def test_days_follow_the_rules_as_pandas_reads_them(offset, seed, gaps):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(150) < gaps, np.nan, rng.uniform(30, 100, 150))
    start = pd.Timestamp("2024-02-28") + pd.Timedelta(hours=offset)
    local = pd.Series(values, pd.date_range(start, periods=150, freq="h"))
    local = local.reindex(pd.date_range("2024-02-25", "2024-03-09", freq="h"))
    days = local.resample("D")
    eights = local.rolling(8, min_periods=6).mean().shift(-7).between_time("07:00", "23:00")
    eights = eights.resample("D")
    expected = {
        "mean": days.mean()[days.count() >= 18],
        "max": days.max()[days.count() >= 18],
        "min": days.min()[days.count() >= 18],
        "max8": eights.max()[(eights.count() >= 13) | (eights.max() >= 71)],
    }
    for statistic, series in expected.items():
        found = observed_days("o3", values, statistic, offset=offset).dropna()
        assert found.to_dict() == pytest.approx(series.to_dict(), rel=1e-6)


def test_a_total_is_stamped_at_its_end_and_needs_the_whole_day():
    found = observed_days("precipitation", [1, 2, 4, 8, 16, 32], "total", step=6)
    assert found.dropna().to_dict() == {pd.Timestamp("2024-02-28"): 30}


def test_a_three_hour_mean_counts_for_three_hours():
    assert observed_days("pm25", [2, 4, 6, 8, 10, 12], "mean", step=3).tolist() == [7]


def test_a_direction_has_no_daily_value():
    with pytest.raises(TrueplumeError, match="no daily value"):
        observed_days("wind_direction", [1, 2], "mean")


def test_a_noon_run_alone_leaves_the_eastern_today_a_part_day():
    days = daily.of_forecasts(forecast(np.arange(48), "2024-12-31T12"), zone(-5), "mean")
    assert days["lead"].values.tolist() == [-12, 12, 36]
    assert days["value"].values.ravel().tolist() == [8, 28.5, 44]
    assert days["complete"].values.ravel().tolist() == [False, True, False]


@pytest.mark.parametrize(("cutoff", "seen"), [(0, 5), (3, 8)])
def test_elapsed_hours_come_from_known_observations_then_the_previous_cycle(cutoff, seen):
    cycles = forecast([[100], [10]], "2024-01-01T12", "2024-01-02T12")
    observed = array("pm25", 1, station=["a"], time=hours_from("2024-01-02T07", 30))
    days = daily.of_forecasts(cycles, zone(-5), "mean", observed, cutoff)
    today = days.isel(station=0, cycle=1, lead=0)
    assert today["value"] == pytest.approx((2 * 100 + seen + (22 - seen) * 10) / 24)
    assert today["complete"] and today["observed_hours"] == seen


def test_cycles_at_different_hours_label_the_same_dates():
    cycles = forecast(1, "2024-01-01T06", "2024-01-01T12")
    days = daily.counted(daily.of_forecasts(cycles, zone(-5), "mean"))
    whole = days[0].to_series().dropna().index
    dates = [(cycle.hour, str(cycle + pd.Timedelta(hours=lead))[:13]) for cycle, lead in whole]
    assert dates == [(hour, f"2024-01-0{day} 00") for hour in (6, 12) for day in (1, 2)]


def test_uneven_steps_of_rain_add_up():
    rain = forecast([1, 2, 4, 8, 16], "2024-01-01", name="precipitation", leads=[3, 6, 12, 18, 24])
    days = daily.counted(daily.of_forecasts(rain, zone(0), "total"))
    assert days.values.ravel().tolist() == [31]
