import numpy as np
import pytest
from support import make_data

from trueplume.engine import TrueplumeError, correct, verify
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.pairing import paired
from trueplume.engine.schema.period import ALWAYS

DATA = make_data("o3", stations=4, cycle_hours=(6, 12), leads=range(48))
ERRORS = DATA.raw - paired(DATA.observed, DATA.raw)


@pytest.fixture
def workspace(tmp_path):
    return DATA.workspace(tmp_path)


def test_the_selection_is_what_is_scored(workspace):
    period = {"start": "2023-05-10", "end": "2023-05-20"}
    row = verify(workspace, "o3", "raw", cycle_hour=6, leads=[3, 30], **period).iloc[0]
    errors = ERRORS.sel(cycle=slice(*period.values()), lead=[3, 30])[:, ::2]
    assert row["n"] == errors.count()
    assert row["bias"] == pytest.approx(float(errors.mean()))


def test_by_default_the_corrected_methods_are_scored_where_all_were_run(workspace):
    correct(workspace, "o3", "kfan", start="2023-05-20")
    correct(workspace, "o3", "kalman", end="2023-05-25", settings={"ratio": 0.5})
    table = verify(workspace, "o3").set_index("method")
    assert table.index.tolist() == ["raw", "kalman", "kfan"]
    assert set(table["n"]) == {int(ERRORS.sel(cycle=slice("2023-05-20", "2023-05-25")).count())}
    usual = verify(
        workspace,
        "o3",
        ["kalman", "kfan"],
        settings={"ratio": 0.1},
        start="2023-05-20",
        end="2023-05-25",
    )
    assert usual["rmse"][0] != table["rmse"]["kalman"]
    assert usual["rmse"][1] == table["rmse"]["kfan"]


def test_runs_for_separate_periods_ask_for_one(workspace):
    correct(workspace, "o3", "kfan", start="2023-05-20")
    correct(workspace, "o3", "kalman", end="2023-05-10")
    with pytest.raises(TrueplumeError, match=r"share no cycle.*--from"):
        verify(workspace, "o3")


def test_a_later_cutoff_is_scored_only_on_what_was_still_ahead(workspace):
    table = verify(workspace, "o3", ["raw", "persistence"], by="lead", settings={"cutoff": 6})
    assert set(table["method"]) == {"raw", "persistence+6h"}
    assert table["lead"].min() == 6
    assert (table.query("method != 'raw'")["skill_persistence"] == 0).all()


def test_units_convert_the_scores_and_the_thresholds(workspace):
    usual = verify(workspace, "o3", thresholds=[15]).iloc[0]
    other = verify(workspace, "o3", thresholds=[0.015], units="ppm").iloc[0]
    assert other["rmse"] == pytest.approx(usual["rmse"] / 1000)
    assert other["hits"] == usual["hits"]


def test_daily_scores_are_of_the_local_days_highest_hour(tmp_path):
    data = make_data("o3", stations=1, leads=range(48), gaps=0)
    row = verify(data.workspace(tmp_path), "o3", statistic="max", leads=[12]).iloc[0]
    tomorrow = {"lead": slice(20, 43)}  # in Seattle
    highest = [a.sel(tomorrow).max("lead") for a in (data.raw, paired(data.observed, data.raw))]
    assert row["n"] == 40
    assert row["mae"] == pytest.approx(float(np.abs(highest[0] - highest[1]).mean()))


def test_regions_come_from_the_position(workspace):
    table = verify(workspace, "o3", by="side,region,area")
    assert table[["side", "region", "area"]].to_numpy().tolist() == [
        ["East", "Southeast", "GA"],
        ["Elsewhere"] * 3,
        ["West", "Pacific Coast", "WA"],
        ["West", "Rocky Mountains", "CO"],
    ]


def test_a_single_values_crps_is_its_mae_and_an_analog_ensemble_has_its_own(workspace):
    table = verify(workspace, "o3", ["raw", "analog"], leads=[3, 30], cycle_hour=6)
    assert list(table)[:6] == ["method", "n", "bias", "mae", "rmse", "crps"]
    assert table["crps"][0] == pytest.approx(table["mae"][0])
    members = results.distribution(Subject.of(workspace, "o3").run("analog"), ALWAYS).members()
    chosen = {"cycle": members["cycle"].dt.hour == 6, "lead": [3, 30]}
    x, y = members.sel(chosen), paired(DATA.observed, DATA.raw).sel(chosen)
    apart = abs(x - x.rename(member="other")).mean(["member", "other"])
    assert table["crps"][1] == pytest.approx(float((abs(x - y).mean("member") - apart / 2).mean()))
    assert "crps" not in verify(workspace, "o3", "analog", probabilistic=False)


def test_days_are_scored_by_each_members_own_day(workspace):
    options = {"statistic": "max", "thresholds": [20]}
    row = verify(workspace, "o3", "kfan", **options).iloc[0]
    assert 0 < row["crps"] < row["mae"]
    assert row[["brier", "brier_skill_climatology", "coverage80"]].notna().all()
    for show in ("histogram", "reliability"):
        counts = verify(workspace, "o3", "kfan", show=show, **options)["count"]
        assert counts.sum() == pytest.approx(row["n"])


def test_climatologys_members_are_the_known_days_in_its_mean(workspace):
    run = Subject.of(workspace, "o3").run("climatology", {"days": 9})
    mean = results.distribution(run, ALWAYS).mean()
    np.testing.assert_allclose(mean, results.values(run, ALWAYS), rtol=1e-5)


def test_one_lead_makes_no_day(tmp_path):
    workspace = make_data("o3", leads=[24]).workspace(tmp_path)
    with pytest.raises(TrueplumeError, match="too few hours"):
        verify(workspace, "o3", daily=True)


def test_a_day_that_the_run_had_mostly_observed_is_not_scored(tmp_path):
    data = make_data(stations=1, cycle_hours=(6, 12), leads=range(48), gaps=0)
    table = verify(data.workspace(tmp_path), "pm25", daily=True, by="lead")
    # In Seattle, 06 UTC has seen 22 hours of the day at lead −30, and 12 UTC 4 of that at −12.
    assert table["lead"].min() == -12
