import numpy as np
import pandas as pd
import pytest
import scores
import xarray as xr
from support import array, hours_from, make_data, network

from trueplume.engine import TrueplumeError
from trueplume.engine.schema.pairing import paired
from trueplume.engine.verification import Sample

DATA = make_data(stations=4, days=45, cycle_hours=(6, 12))
STATIONS = DATA.stations.assign(coast=["yes", "no", "no", None])
OBSERVED = paired(DATA.observed, DATA.raw)
BETTER = (DATA.raw - 4).where(DATA.raw < 35)
SAMPLE = Sample.common({"raw": DATA.raw, "better": BETTER}, OBSERVED, STATIONS, {"raw": DATA.raw})


def cases():
    table = xr.Dataset({"raw": DATA.raw, "f": BETTER, "y": OBSERVED}).to_dataframe().dropna()
    table = table.astype(float).reset_index().join(STATIONS, on="station")
    time = table["cycle"] + pd.to_timedelta(table["lead"], "h")
    local = (time + pd.to_timedelta(table["gmt_offset"], "h")).dt
    return table.assign(
        time=time,
        hour=local.hour,
        daynight=np.where(local.hour.between(6, 17), "day", "night"),
        weekday=local.day_name(),
        month=local.strftime("%Y-%m"),
        date=local.strftime("%Y-%m-%d"),
        cycle_hour=table["cycle"].dt.hour,
    )


def one_station(forecast, observed, name="pm25"):
    axes = {"station": ["S00"], "cycle": hours_from("2020-01-01", len(observed), 24)}
    axes["lead"] = range(np.size(observed) // len(observed))
    f, y = (array(name, np.reshape(v, (len(v), -1)), **axes) for v in (forecast, observed))
    return Sample.common({"f": f}, y, network(1))


def test_continuous_scores_agree_with_the_scores_library():
    raw, f, y = (xr.DataArray(cases()[name].to_numpy()) for name in ("raw", "f", "y"))
    library = scores.continuous
    expected = {
        "n": len(y),
        "bias": library.additive_bias(f, y),
        "mae": library.mae(f, y),
        "rmse": library.rmse(f, y),
        "correlation": library.correlation.pearsonr(f, y),
        "nmb": library.pbias(f, y) / 100,
        "nme": library.mae(f, y) / y.mean(),
        "ioa": 1 - ((f - y) ** 2).sum() / ((abs(f - y.mean()) + abs(y - y.mean())) ** 2).sum(),
        "sd_ratio": f.std() / y.std(),
        "skill_raw": 1 - library.rmse(f, y) / library.rmse(raw, y),
    }
    table = SAMPLE.scores()
    assert table.loc[1, list(expected)].tolist() == pytest.approx([*map(float, expected.values())])
    assert table["n"].tolist() == [len(SAMPLE)] * 2


def test_threshold_scores_agree_with_the_scores_library():
    f, y = (xr.DataArray((cases()[name] > 15).to_numpy(float)) for name in ("f", "y"))
    library = scores.categorical.BinaryContingencyManager(f, y)
    expected = {
        "pod": library.probability_of_detection(),
        "far": library.false_alarm_ratio(),
        "csi": library.critical_success_index(),
        "frequency_bias": library.frequency_bias(),
        "gilbert": library.gilberts_skill_score(),
        "proportion_correct": library.fraction_correct(),
    }
    row = SAMPLE.scores(thresholds=[9, 15]).set_index(["method", "threshold"]).loc["better", 15]
    assert row[list(expected)].tolist() == pytest.approx([*map(float, expected.values())])


def test_an_event_lies_above_the_threshold_and_a_missing_pair_is_nothing():
    table = one_station([35.4, 35.5, 1, np.nan], [35.5, 35.4, np.nan, 1]).scores([], [35.4, 99])
    counts = table[["hits", "false_alarms", "misses", "correct_negatives"]].to_numpy().tolist()
    assert counts == [[0, 1, 1, 0], [0, 0, 0, 2]]
    assert np.isnan(table.loc[1, "pod"])


@pytest.mark.parametrize(
    "by",
    [
        *("lead", "hour", "daynight", "weekday", "month", "date", "time", "cycle_hour", "station"),
        *("coast", "month,coast,lead", "station,hour"),
    ],
)
def test_groups_agree_with_pandas(by):
    table, by = cases().fillna({"coast": ""}), by.split(",")
    centre = table.groupby(by)["y"].transform("mean")
    table["square"] = (table["f"] - table["y"]) ** 2
    table["potential"] = (abs(table["f"] - centre) + abs(table["y"] - centre)) ** 2
    groups = table.groupby(by)
    found = SAMPLE.scores(by, intervals=False).query("method == 'better'").fillna({"coast": ""})
    found = found.set_index(by).sort_index()
    assert found["n"].to_dict() == groups.size().to_dict()
    np.testing.assert_allclose(found["rmse"], groups["square"].mean() ** 0.5)
    np.testing.assert_allclose(
        found["ioa"], 1 - groups["square"].sum() / groups["potential"].sum(), atol=1e-9
    )


def test_an_interval_is_as_wide_as_the_days_and_not_the_hours_warrant():
    errors = np.random.default_rng(0).normal(0, 2, (1400, 1)).repeat(24, axis=1)
    row = one_station(50 + errors, 50 + 0 * errors).scores().iloc[0]
    assert row["bias_low"] < row["bias"] < row["bias_high"]
    assert row["bias_high"] - row["bias_low"] == pytest.approx(2 * 1.96 * 2 / 1400**0.5, rel=0.15)


def test_skill_is_resampled_in_pairs():
    assert SAMPLE.scores().loc[0, ["skill_raw_low", "skill_raw_high"]].tolist() == [0, 0]


def test_too_few_days_give_no_interval_and_a_constant_no_correlation():
    row = one_station([0.1, 0.1, 0.1], [1, 2, 4]).scores().iloc[0]
    assert row[["rmse_low", "correlation"]].isna().all()
    assert row["sd_ratio"] == 0


def test_directions_differ_the_short_way_round():
    row = one_station([359, 3], [1, 357], "wind_direction").scores().iloc[0]
    assert row[["bias", "mae"]].tolist() == [2, 4]
    assert np.isnan(row["correlation"])


def test_an_unknown_grouping_lists_the_choices():
    with pytest.raises(TrueplumeError, match=r"'season'.*weekday.*coast"):
        SAMPLE.scores(["season"])
