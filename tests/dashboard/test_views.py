import asyncio
import itertools
import threading
from urllib.parse import parse_qsl

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import deliver, grid, make_data, network
from visiting import drawn, said

from trueplume import engine
from trueplume.dashboard.app import TABS, Page
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.state import State, search
from trueplume.dashboard.views.verification import SECTIONS
from trueplume.engine.methods.kalman import Kalman
from trueplume.engine.pipeline import shift, story
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.layout import DAY, HOUR

VIEWS = [{"tab": tab} for tab in TABS if tab != "verification"]
VIEWS += [{"tab": "verification", "section": section} for section in SECTIONS]


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_choice_comes_back_from_the_url(station, predictors):
    state = State(station=station, settings={"predictors": predictors})
    back = State.of(dict(parse_qsl(search(state.choices)[1:])))
    assert (back.station, back.settings) == (station, {"predictors": predictors})


def test_a_link_pins_what_an_untouched_page_follows(tmp_path):
    data = make_data(gaps=0)
    workspace = data.workspace(tmp_path, forecasts=[data.raw.isel(cycle=slice(-1))])
    link = Selection(workspace, {}).pinned
    deliver(tmp_path, forecasts=[data.raw])
    assert Selection(workspace, {}).cycle == data.cycles[-1]
    assert Selection(workspace, link).cycle == data.cycles[-2]


def test_a_choice_that_does_not_fit_is_named_and_the_page_still_opens(small_example):
    wrong = {"variable": "../x", "cycle": "soon", "set.days": "1e9", "time": "?", "zone": "/etc"}
    page = drawn(small_example, **wrong, station="none", area="none", units="K")
    for cause in ("../x", "soon", "from 14 to 7320"):
        assert cause in said(page, "notice")
    assert "Corrected by blend" in said(page, "label")


def test_it_opens_on_the_worst_station_that_reports(tmp_path):
    data = make_data(stations=4, gaps=0)
    data.raw.loc["S01"] += 200
    data.raw.loc["S02"] += 100
    data.observed.loc["S01"] = np.nan
    assert Selection(data.workspace(tmp_path), {}).station == "S02"


def test_freshness(tmp_path):
    data = make_data(gaps=0)
    data.observed[0, -30:] = np.nan
    subject, newest = Subject.of(data.workspace(tmp_path), "pm25"), data.cycles[-1]
    fresh = shift.freshness(subject, newest + 30 * HOUR)
    assert (fresh.overdue, fresh.reporting, fresh.monitors) == (False, 2, 3)
    assert shift.freshness(subject, newest + 2 * DAY).overdue


def test_the_time_series_and_analogs_hold_the_stored_values(tmp_path):
    data = make_data(gaps=0)
    stored = engine.correct(data.workspace(tmp_path), "pm25", "analog")["analog"]["value"]
    run, cycle = Subject.of(engine.Workspace(tmp_path), "pm25").run("analog"), data.cycles[-3]
    line = story.timeline(run, cycle, "S01", None).sel(time=cycle + HOUR)
    assert line["corrected"] == stored.sel(station="S01", cycle=cycle, lead=1)
    assert line["previous"] == stored.sel(station="S01", cycle=cycle - DAY, lead=25)
    assert line["observed"] == data.observed.sel(station="S01", time=cycle + HOUR)

    found = story.analogs(run, cycle, "S01").sel(lead=1)
    then = found["time"].values
    assert np.array_equal(found["observed"], data.observed.sel(station="S01", time=then))
    raw = data.raw.sel(station="S01", lead=1)
    assert np.allclose(found["forecast"], raw.sel(cycle=then - HOUR), atol=1e-4)
    correction = np.average(found["observed"] - found["forecast"], weights=found["distance"] ** -2)
    assert float(line["corrected"] - raw.sel(cycle=cycle)) == pytest.approx(correction, abs=1e-3)


def test_a_past_day_shows_a_forecast_and_not_a_late_run_that_had_seen_it(tmp_path):
    data = make_data(stations=1, cycle_hours=(6, 12), leads=range(48), gaps=0)
    data.raw[:], data.observed[:] = 34, 10
    run = Subject.of(data.workspace(tmp_path), "pm25").run("persistence")
    line = story.timeline(run, data.cycles[-1], "S00", "mean").isel(time=-6)
    # In Seattle, 12 UTC has seen 4 hours of the day, and the next 06 UTC has seen 22.
    assert line["raw"] == (4 * 10 + 20 * 34) / 24


@pytest.mark.parametrize(
    ("view", "choices"),
    list(zip(VIEWS, itertools.cycle([{"period": "daily", "area": "West"}, {"look": "dark"}]))),
    ids=str,
)
def test_every_view_of_the_example_is_labelled_simulated(small_example, view, choices):
    page = drawn(small_example, **view, **choices)
    titles = said(page, "heading") + said(page, "label")
    assert titles.count("<h2") == titles.count("simulated") > 0


@pytest.mark.parametrize("method", ["bma", "mbm", "ease", "pakem", "emos", "gop", "climatology"])
def test_each_ensemble_method_has_its_odds_and_its_spread(small_example, method):
    choices = {"source": "ensemble", "variable": "temperature", "method": method, "units": "degF"}
    for view in ({"tab": "probability"}, {"tab": "verification", "section": "spread"}):
        page = drawn(small_example, **choices, **view, compare="raw")
        assert said(page, "message") == ""
        assert ("chance above" if "section" not in view else "histogram") in said(page, "heading")


def _awkward(path, kind):
    data = make_data(
        stations=1 if kind == "one station" else 3, days=1 if kind == "one day" else 12
    )
    field = grid("pm25", data.cycles[-1], [0, 1], 8)
    if kind == "grid only":
        return deliver(path, grids=[field])
    if kind == "grid and stations":
        return deliver(path, grids=[field], stations=network(3))
    if kind in {"wind direction", "daily"}:
        options = {"step": "day", "leads": (12, 36), "days": 12} if kind == "daily" else {}
        return make_data("pm25" if options else "wind_direction", **options).workspace(path)
    if kind == "constant":
        data.raw[:], data.observed[:] = 5, 5
    absent = {"no observations": {"observations": []}, "no positions": {"stations": None}}
    absent["no model"] = {"forecasts": []}
    return data.workspace(path, **absent.get(kind, {}))


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("grid only", "no forecast at a station"),
        ("grid and stations", "ingest observations"),
        ("no observations", "ingest observations"),
        ("no positions", "No station has a position"),
        ("no model", ""),
        ("one station", ""),
        ("one day", "paired with an observation"),
        ("constant", ""),
        ("wind direction", ""),
        ("daily", ""),
    ],
)
def test_an_awkward_workspace_shows_what_it_can_and_says_why_not_more(tmp_path, kind, message):
    workspace = _awkward(tmp_path, kind)
    page = drawn(workspace)
    assert message in said(page, "message") if message else said(page, "message") == ""
    assert ("Raw model" in said(page, "label")) == (kind not in ("no positions", "no model"))

    async def tour():
        for view in [*VIEWS, {"tab": "forecast", "period": "daily"}]:
            page.choose(**view)
            await page.refresh()
            assert "This view failed" not in said(page, "message")

    asyncio.run(tour())


def test_long_work_leaves_other_pages_alive_and_can_be_cancelled(tmp_path, monkeypatch):
    workspace, started, steps = make_data().workspace(tmp_path), threading.Event(), []

    def endless(self, task, progress):
        started.set()
        for step in range(6000):
            steps.append(step)
            progress(0.5)
            threading.Event().wait(0.01)

    page = drawn(workspace, method="analog")
    monkeypatch.setattr(Kalman, "correct", endless)

    async def scene():
        page.choose(method="kalman")
        working = asyncio.create_task(page.refresh())
        await asyncio.to_thread(started.wait)
        other = Page(workspace, {"method": "analog"})
        await other.refresh()
        assert "Corrected by analog" in said(other, "label")
        while "<progress" not in said(page, "progress"):
            await asyncio.sleep(0.05)
        page.cancel()
        await working

    asyncio.run(scene())
    assert len(steps) < 6000
    assert page.state.method == "analog"
    assert "Corrected by analog" in said(page, "label")
