import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from support import deliver, make_data, moment

from trueplume.engine import TrueplumeError, correct, info, methods
from trueplume.engine.methods.analog.kfan import Kfan
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.period import ALWAYS

DATA = make_data(cycle_hours=(6, 12))


@pytest.fixture
def workspace(tmp_path):
    return DATA.workspace(tmp_path / "workspace")


@pytest.fixture
def computed(monkeypatch):
    """The cycles that `kfan` is asked for, call by call."""
    calls, real = [], Kfan.correct

    def counting(method, task, progress):
        calls.append(task.wanted["cycle"].values)
        return real(method, task, progress)

    monkeypatch.setattr(Kfan, "correct", counting)
    return calls


def kfan(workspace, **options):
    (result,) = correct(workspace, "pm25", **{"methods": "kfan"} | options).values()
    return result["value"]


def afresh(workspace, tmp_path):
    ignore = shutil.ignore_patterns("results")
    return kfan(shutil.copytree(workspace, tmp_path / "afresh", ignore=ignore))


def test_stored_and_on_demand_results_equal_the_methods_own(workspace):
    expected = methods.create("kfan").correct(DATA.task())["value"]
    on_demand = results.values(Subject.of(workspace, "pm25").run("kfan"), ALWAYS)
    assert not (workspace.path / "results").exists()
    np.testing.assert_array_equal(on_demand, expected)
    np.testing.assert_array_equal(kfan(workspace), expected)


def test_kfan_cycle_by_cycle_equals_a_full_run(tmp_path, computed):
    live = tmp_path / "live"
    for cycle in DATA.cycles[-20:]:
        forecasts = DATA.forecasts.sel(cycle=slice(None, cycle)).values()
        known = DATA.observed.where(DATA.ends <= cycle)
        DATA.workspace(live, forecasts=list(forecasts), observations=[known])
        found = kfan(live)
    xr.testing.assert_equal(found, kfan(DATA.workspace(tmp_path / "whole")))
    assert max(map(len, computed[1:20])) == 1


def test_what_is_current_is_not_computed_again(workspace, computed):
    kfan(workspace)
    kfan(workspace, start="2023-06-01")
    results.load(Subject.of(workspace, "pm25").run("kfan"), ALWAYS)
    assert len(computed) == 1


def test_visitors_who_ask_at_once_share_one_computation(workspace, computed):
    def visit(_):
        return results.values(Subject.of(workspace, "pm25").run("kfan"), ALWAYS)

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(visit, range(3))
    assert len(computed) == 1
    assert all(first.equals(other) for other in others)


@pytest.mark.parametrize("name", ["observed", "pm25", "temperature"])
def test_a_revision_makes_the_cycles_after_it_stale(workspace, tmp_path, computed, name):
    before, revised = kfan(workspace), moment("2023-06-05T12")
    if name == "observed":
        deliver(workspace, observations=[DATA.observed.sel(time=[revised]) + 30])
    else:
        deliver(workspace, forecasts=[DATA.forecasts[name].sel(cycle=[revised]) + 30])
    assert "stale" in str(info(workspace))
    shown = results.values(Subject.of(workspace, "pm25").run("kfan"), ALWAYS)
    after = kfan(workspace)
    assert computed[-1][0] >= revised
    assert "stale" not in str(info(workspace))
    assert not after.equals(before) and after.equals(shown)
    xr.testing.assert_equal(after, afresh(workspace, tmp_path))


@pytest.mark.parametrize("change", ["station", "lead", "predictor", "old cycle"])
def test_results_follow_a_workspace_that_grows(workspace, tmp_path, change):
    before, late = kfan(workspace), DATA.raw.isel(cycle=slice(-3, None))
    added = {
        "station": late.isel(station=[0]).assign_coords(station=["new"]),
        "lead": late.isel(lead=[0]).assign_coords(lead=[30]),
        "predictor": DATA.forecasts["temperature"].rename("shortwave").assign_attrs(units="W/m2"),
        "old cycle": late.isel(cycle=[0]).assign_coords(cycle=[moment("2023-04-29T12")]),
    }
    deliver(workspace, forecasts=[added[change]])
    after = kfan(workspace)
    assert not after.equals(before)
    xr.testing.assert_equal(after, afresh(workspace, tmp_path))


def test_runs_of_one_method_coexist_and_the_latest_counts(workspace, computed):
    usual, few = kfan(workspace), kfan(workspace, settings={"members": 3})
    assert not usual.equals(few)
    assert Subject.of(workspace, "pm25").latest_run("kfan").changes == {"members": 3}
    assert kfan(workspace).equals(usual)
    assert Subject.of(workspace, "pm25").latest_run("kfan").changes == {}
    assert len(computed) == 2


def test_a_result_says_where_it_came_from(workspace):
    settings = {"cutoff": 3, "Learn-Weights": "yes"}
    found = correct(workspace, "PM2.5", ["kalman", "kfan"], settings=settings)
    assert list(found) == ["kalman+3h", "kfan+3h"]
    assert found["kfan+3h"].attrs["inputs"] == "pm25 temperature wind_direction"
    assert "learn_weights=true" in found["kfan+3h"].attrs["settings"]


def test_any_column_can_be_a_predictor(workspace):
    soil = DATA.forecasts["temperature"].rename("soil").assign_attrs(units="1")
    deliver(workspace, forecasts=[soil])
    lent, usual = (kfan(workspace, settings={"predictors": p}) for p in ("soil", "temperature"))
    assert lent.equals(usual) and not lent.equals(kfan(workspace))


def test_the_workspace_file_sets_defaults_and_settings_override_them(workspace):
    toml = "format = 1\n[methods.running_mean]\ndays = 3\nexclude = [2023-05-20]"
    (workspace.path / "trueplume.toml").write_text(toml)
    subject = Subject.of(workspace, "pm25")
    assert subject.run("running-mean").changes == {"days": 3, "exclude": ["2023-05-20"]}
    assert subject.run("running-mean", {"days": 4}).changes["days"] == 4


@pytest.mark.parametrize(
    "line", ["methods = 3", "[methods]\nkfan = 5", "[methods.kfna]", "[methods.kfan]\nmember = 5"]
)
def test_a_mistake_in_the_workspace_file_is_traced_to_it(workspace, line):
    (workspace.path / "trueplume.toml").write_text(f"format = 1\n{line}")
    with pytest.raises(TrueplumeError, match=r"trueplume\.toml"):
        kfan(workspace)


def test_sources_are_corrected_apart(tmp_path):
    DATA.workspace(tmp_path, source="ours")
    ours = kfan(tmp_path)
    deliver(tmp_path, forecasts=[DATA.raw * 2], source="theirs")
    with pytest.raises(TrueplumeError, match="ours, theirs"):
        kfan(tmp_path)
    assert kfan(tmp_path, source="ours").equals(ours)
    assert not kfan(tmp_path, source="theirs").equals(ours)


@pytest.mark.parametrize("variable", ["pm25", "o3"])
def test_daily_forecasts_learn_from_hourly_observations_once_the_day_is_over(tmp_path, variable):
    days = make_data(variable, step="day", leads=(-12, 12), stations=4)
    hours, last = make_data(variable, stations=4, gaps=0), days.cycles[-4]

    def persistence(name, data):
        workspace = days.workspace(tmp_path / name, observations=[data.observed])
        return correct(workspace, variable, "persistence", end=last)["persistence"].sel(cycle=last)

    usual = persistence("usual", hours)
    assert not usual["uncorrected"].any()
    assert persistence("later", hours.altered(hours.ends > last)).equals(usual)
    assert not persistence("earlier", hours.altered(hours.ends <= last)).equals(usual)


def test_progress_rises_to_one_and_can_stop_the_work(workspace):
    def stop(fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        correct(workspace, "pm25", progress=stop)
    assert not (workspace.path / "results").exists()
    seen = []
    correct(workspace, "pm25", ["kalman", "kfan"], progress=seen.append)
    assert seen == sorted(seen) and seen[0] < seen[-1] == 1
