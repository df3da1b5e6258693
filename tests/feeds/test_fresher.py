"""Correcting the newest cycle again, and what a page and the other verbs make of that."""

from unittest import mock

import numpy as np
import pytest
from support import deliver, make_data
from visiting import drawn, said

from trueplume import engine
from trueplume.dashboard.selection import Selection
from trueplume.engine.methods.analog.kfan import Kfan
from trueplume.engine.pipeline import fits, fresher, results
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import Period

DATA = make_data(gaps=0, predictors=())
NEWEST = DATA.cycles[-1]


def until(hours, data=DATA):
    return [data.observed.sel(time=slice(None, NEWEST + (hours - 1) * HOUR))]


def update(path, hours):
    return engine.update(path, now=NEWEST + hours * HOUR)


def again(path, method="kfan"):
    run = fresher.find(Subject.of(engine.Workspace(path), "pm25").latest_run(method))
    return run, results.values(run, Period(NEWEST, NEWEST))


@pytest.fixture
def workspace(tmp_path):
    workspace = DATA.workspace(tmp_path, observations=until(0))
    engine.correct(workspace, "pm25", ["kfan", "running-mean"])
    return workspace


def test_it_replaces_itself_and_never_the_on_time_run(workspace):
    update(workspace, 0)
    on_time, records = engine.verify(workspace, "pm25"), Subject.of(workspace, "pm25").records()
    for hours in (1, 2):
        deliver(workspace, observations=until(hours))
        with mock.patch.object(Kfan, "correct", autospec=True, side_effect=Kfan.correct) as spy:
            assert f"kfan+{hours}h corrected" in str(update(workspace, hours))
            again(workspace)
        assert [call.args[1].wanted.sizes["cycle"] for call in spy.call_args_list] == [1]
    assert [path.name for path in workspace.path.glob("results/*/*/kfan*/+*")] == ["+2h"]
    assert Subject.of(workspace, "pm25").records() == records
    assert list(engine.verify(workspace, "pm25")["method"]) == list(on_time["method"])
    assert str(update(workspace, 2)) == "Nothing is new."


def test_it_uses_what_came_by_its_cutoff_and_nothing_later(workspace, tmp_path_factory):
    other = DATA.workspace(
        tmp_path_factory.mktemp("other"),
        observations=until(9, DATA.altered(DATA.ends > NEWEST + 2 * HOUR)),
    )
    engine.correct(other, "pm25", "kfan")
    deliver(workspace, observations=until(2))
    update(workspace, 2), update(other, 2)
    run, values = again(workspace)
    np.testing.assert_array_equal(values, again(other)[1])
    assert not np.array_equal(values, results.values(run.on_time, run.newest))
    plain = engine.correct(workspace, "pm25", "running-mean", settings={"cutoff": 2}, start=NEWEST)
    folder = next(workspace.path.glob("results/*/*/running-mean*/+2h"))
    stored = fresher.Results(folder).read(run.newest)[0].tables["value"]
    np.testing.assert_array_equal(stored, plain["running-mean+2h"]["value"])


def test_the_page_shows_it_for_the_newest_cycle_only(workspace):
    deliver(workspace, observations=until(2))
    update(workspace, 2)
    page = drawn(workspace, method="kfan")
    assert "Corrected by kfan+2h" in said(page, "label")
    assert "corrected again with observations to" in said(page, "fresher")
    assert "kfan+2h" not in said(page, "heading")  # the last month's score is the on-time run's
    link = Selection(workspace, {"method": "kfan"}).pinned
    assert "set.cutoff" not in link
    assert Selection(workspace, link).run.label == "kfan+2h"
    for change in ({"known": "issue"}, {"cycle": str(DATA.cycles[-2])}):
        assert Selection(workspace, link | change).run.label == "kfan"
    assert "kfan+2h" not in said(drawn(workspace, method="kfan", tab="verification"), "words")


def test_a_new_cycle_is_corrected_by_the_runs_without_an_end(tmp_path):
    workspace = DATA.workspace(tmp_path, forecasts=[DATA.raw.isel(cycle=slice(-1))])
    engine.correct(workspace, "pm25", "running-mean", settings={"days": 3})
    engine.correct(workspace, "pm25", "kalman", end=DATA.cycles[5])
    deliver(workspace, forecasts=[DATA.raw])
    report = str(update(workspace, 0))
    assert "running-mean corrected 1 cycle" in report
    assert "kalman" not in report
    assert Subject.of(workspace, "pm25").latest_run("running-mean").method.days == 3


def test_after_a_revision_the_page_computes_what_the_next_update_stores(workspace):
    deliver(workspace, observations=until(2))
    update(workspace, 2)
    before = again(workspace)[1]
    deliver(workspace, observations=until(2, DATA.altered(DATA.ends > NEWEST - 60 * HOUR)))
    on_demand = again(workspace)[1]
    assert not np.array_equal(before, on_demand)
    assert "kfan+2h corrected" in str(update(workspace, 2))
    run = again(workspace)[0]
    np.testing.assert_array_equal(run.stored.read(run.newest)[-1].tables["value"], on_demand)


def test_a_method_that_fits_gives_what_the_same_cutoff_gives(tmp_path):
    data = make_data("temperature", gaps=0, predictors=(), members=4)
    workspace = data.workspace(tmp_path, observations=until(3, data))
    update(workspace, 2)
    subject = Subject.of(workspace, "temperature")
    run = fresher.find(subject.latest_run("blend"))
    plain = results.values(subject.run("blend", {"cutoff": 2}), run.newest)
    np.testing.assert_allclose(results.values(run, run.newest), plain, 1e-5)
    earlier = Period(DATA.cycles[-12], DATA.cycles[-11])
    assert fits.load(run, earlier).equals(fits.load(run.on_time, earlier))
