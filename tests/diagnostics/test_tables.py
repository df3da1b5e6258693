import numpy as np
import pandas as pd
import pytest
from rhythms import sine
from scipy.stats import spearmanr
from support import array, hours_from, network

from trueplume.engine.diagnostics import conditions
from trueplume.engine.diagnostics.network import rank_correlation
from trueplume.engine.diagnostics.record import Record, latest
from trueplume.engine.diagnostics.site import Site

START = "2023-05-01"


def site_of(observed, raw, corrected, step=1):
    """In Seattle, eight hours behind UTC."""
    axes = {"station": ["S00"], "time": hours_from(START, len(observed), step)}
    lines = {
        name: array("o3", np.where(np.isnan(observed), np.nan, values), **axes)
        for name, values in {"observed": observed, "raw": raw, "corrected": corrected}.items()
    }
    return Site(Record(lines.pop("observed"), lines, network(1), step))


def willmott(cases):
    forecast, observed = cases["raw"], cases["observed"]
    potential = (forecast - observed.mean()).abs() + (observed - observed.mean()).abs()
    return 1 - ((forecast - observed) ** 2).sum() / (potential**2).sum()


def errors(raw):
    return pd.DataFrame({"observed": 50.0, "raw": 50.0 + np.asarray(raw), "corrected": 49.0})


def test_where_runs_overlap_the_latest_that_has_a_value_is_taken():
    axes = {"station": ["S00"], "cycle": hours_from(START, 3), "lead": [0, 1]}
    table = array("o3", [[10, 11], [20, 21], [np.nan, 31]], **axes)
    found = latest(table, hours_from(START, 5))
    assert np.array_equal(found[0], [10, 20, 21, 31, np.nan], equal_nan=True)


def test_agreement_by_week_by_month_and_by_night_is_willmotts():
    observed, noise = np.random.default_rng(0).gamma(4, 10, (2, 56 * 24))
    observed[170:300] = np.nan  # most of the second week
    site = site_of(observed, observed + noise, observed + noise / 4)
    cases = site.series.dropna()

    weeks = site.weeks
    assert weeks.loc["2023-05-15", "ioa_raw"] == pytest.approx(
        willmott(cases["2023-05-15":"2023-05-21"]), abs=1e-5
    )
    assert weeks.loc["2023-05-08"].isna().all()
    assert np.allclose(weeks["gain"].dropna(), 0.75, atol=1e-4)

    june = cases.shift(-8, "h").loc["2023-06"]
    night = june[(june.index.hour < 6) | (june.index.hour >= 18)]
    found = site.agreement.loc["2023-06-01", ["raw", "raw_night"]]
    assert found.tolist() == pytest.approx([willmott(june), willmott(night)], abs=1e-5)


def test_a_monitor_that_samples_every_third_day_has_no_gaps():
    days = np.arange(400)
    observed = np.where(days % 3 == 1, 30 + sine(days, 16, 5), np.nan)
    site = site_of(observed, observed, observed, step=24)
    waves = site.spectra["observed"]
    assert (site.step, site.series["observed"].isna().sum()) == (72, 0)
    assert waves.periods[np.nanargmax(waves.mean)] == pytest.approx(16 * 24)


def test_bias_by_wind_joins_both_sides_of_north_and_leaves_a_thin_cell_empty():
    directions = np.r_[np.tile([350, 10, 100], 30), 180, np.nan]
    speeds = np.r_[np.repeat([1, 4, 8], 30), 8, 8]
    bias = np.where(directions == 100, speeds, -3)
    times = hours_from(START, len(bias))
    wind = conditions.by_wind(
        errors(bias),
        array("wind_direction", directions, time=times),
        array("wind_speed", speeds, time=times),
    )
    assert wind["speed"].values.tolist() == [1, 4, 8]
    assert wind["raw"].sel(sector=["N", "E"]).values.tolist() == [[-3, -3, -3], [1, 4, 8]]
    assert wind["n"].sum("speed").values.tolist() == [60, 0, 30, 0, 1, 0, 0, 0]
    assert wind["raw"].sel(sector="S").isnull().all()


def test_bias_by_predictor_recovers_a_slope():
    predictor = np.random.default_rng(0).uniform(0, 30, 500)
    table = conditions.by_predictor(errors(2 * predictor), predictor)
    assert np.allclose(table["raw"], 2 * table.index)
    assert (table["corrected"].tolist(), table["n"].tolist()) == ([-1] * 10, [50] * 10)


def test_rank_correlation_is_scipys_on_the_complete_rows():
    x, noise = np.random.default_rng(0).integers(20, size=(2, 60)).astype(float)
    x[:5] = np.nan
    found = rank_correlation(pd.Series(x), pd.Series(noise - x))
    assert found["rho"] == pytest.approx(spearmanr(x[5:], (noise - x)[5:]).statistic)
    assert found["low"] < found["rho"] < found["high"] < 0
    assert found["n"] == 55
    assert np.isnan(rank_correlation(pd.Series(x[:12]), pd.Series(noise[:12]))["rho"])


def test_unrelated_measures_are_seldom_called_linked():
    pairs = np.random.default_rng(0).normal(size=(60, 2, 40))
    found = pd.DataFrame(rank_correlation(*map(pd.Series, pair)) for pair in pairs)
    assert 0 < ((found["low"] > 0) | (found["high"] < 0)).mean() < 0.15
