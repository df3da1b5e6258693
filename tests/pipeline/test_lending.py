from dataclasses import replace

import numpy as np
import pytest
from support import array, deliver, hours_from, make_data, moment

from trueplume import engine
from trueplume.engine.pipeline import story, tasks
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import to_hours

ONE = {"station": ["S00"]}


def lent(path, name, values, cycles, leads, data=None):
    """At the first station, for the cycle of 2 May at 12 UTC."""
    (data or make_data(days=3, leads=range(13), predictors=(), gaps=0)).workspace(path)
    weather = array(name, values, **ONE, cycle=[moment(c) for c in cycles], lead=leads)
    subject = Subject.of(deliver(path, forecasts=[weather], source="hrrr"), "pm25")
    return subject.predictors[f"hrrr.{name}"].read().values[0, 1]


def test_the_latest_issued_cycle_lends_and_older_ones_fill_in(tmp_path):
    values = np.array([[100.0], [200], [300]]) + np.arange(21)
    values[1, 6:] = np.nan
    cycles = ["2023-05-02T00", "2023-05-02T11", "2023-05-02T13"]
    found = lent(tmp_path, "temperature", values, cycles, range(21))
    np.testing.assert_array_equal(
        found, [201, 202, 203, 204, 205, 117, 118, 119, 120, *[np.nan] * 4]
    )


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("temperature", [0, 3, 15, 0], [0, 1, 2, 3, 5, 7, 9, 11, 13, 15]),
        ("wind_direction", [350, 20, 320, 0], [350, 0, 10, 20, 10, 0, 350, 340, 330, 320]),
        ("gust", [1, 5, 9, 0], [1, 5, 5, 5, 9, 9, 9, 9, 9, 9]),
    ],
)
def test_steps_of_up_to_six_hours_are_interpolated(tmp_path, name, values, expected):
    found = lent(tmp_path, name, values, ["2023-05-02T12"], [0, 3, 9, 21])
    np.testing.assert_allclose(found, [*expected, *[np.nan] * 3], atol=1e-4)


def test_hours_lend_a_daily_forecast_the_local_days_mean(tmp_path):
    data = make_data(days=3, cycle_hours=(0,), leads=(0, 24), step="day", predictors=(), gaps=0)
    found = lent(tmp_path, "temperature", np.arange(40), ["2023-05-02T00"], range(40), data)
    np.testing.assert_array_equal(found, [np.arange(8, 32).mean(), np.nan])  # Seattle is UTC-8


def borrowing(path, data, cycles=slice(None), leads=slice(None)):
    weather = data.forecasts.drop_vars("pm25").isel(cycle=cycles, lead=leads)
    replace(data, forecasts=data.forecasts[["pm25"]]).workspace(path)
    return deliver(path, forecasts=list(weather.values()), source="hrrr")


def analog(workspace, **settings):
    return engine.correct(workspace, "pm25", "analog", settings=settings)["analog"]


def test_analogs_use_lent_weather_as_their_own(tmp_path):
    data = make_data(gaps=0)
    own, workspace = analog(data.workspace(tmp_path / "own")), borrowing(tmp_path / "lent", data)
    found = analog(workspace)
    assert found.attrs["inputs"] == "pm25 hrrr.temperature hrrr.wind_direction"
    np.testing.assert_array_equal(found["value"], own["value"])
    assert analog(workspace, predictors="HRRR.t2m").attrs["inputs"] == "pm25 hrrr.temperature"
    run = Subject.of(workspace, "pm25").run("analog")
    assert story.timeline(run, data.cycles[-1], "S00", None)["wind_direction"].count()


def test_leads_beyond_the_lender_are_corrected(tmp_path):
    found = analog(borrowing(tmp_path, make_data(gaps=0), leads=slice(3)))
    assert not found["uncorrected"][:, 10:].any()


def test_a_lender_that_joins_late_waits_until_it_has_a_history(tmp_path):
    data = make_data(days=110, leads=(0, 1, 2), gaps=0)
    alone = analog(replace(data, forecasts=data.forecasts[["pm25"]]).workspace(tmp_path / "alone"))
    found = analog(borrowing(tmp_path / "lent", data, cycles=slice(70, None)))
    np.testing.assert_allclose(found["value"][:, :100], alone["value"][:, :100], rtol=1e-4)
    assert np.abs(found["value"] - alone["value"])[:, 100].max() > 0.1


def test_a_lenders_cycle_makes_only_later_cycles_stale(tmp_path):
    data = make_data(days=6, gaps=0)
    workspace = borrowing(tmp_path, data)
    before = tasks.fingerprints(Subject.of(workspace, "pm25").run("analog"))
    extra = array("temperature", 9, **ONE, cycle=hours_from("2023-05-03T13", 1), lead=[23])
    deliver(tmp_path, forecasts=[extra], source="hrrr")
    after = tasks.fingerprints(Subject.of(workspace, "pm25").run("analog"))
    assert ((before != after) == (to_hours(data.cycles) > to_hours(extra["cycle"].values))).all()
