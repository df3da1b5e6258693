import re

import numpy as np
import pytest
import wildfire
from support import make_data, moment
from visiting import drawn, said

from trueplume import engine
from trueplume.dashboard.plots import layers as drawing
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.dashboard.views.cards import Text
from trueplume.engine.pipeline import layers, results, scenes
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR
from trueplume.engine.schema.period import ALWAYS

CLOCK = moment("2023-05-20T16")


@pytest.mark.parametrize(
    ("variable", "step"), [("pm25", 1), ("pm25", 3), ("temperature", 1), ("o3", "day")]
)
def test_an_observation_shows_from_the_end_of_its_period(tmp_path, variable, step):
    data = make_data(variable, stations=4, days=25, step=step, leads=(24,), cycle_hours=(0,))
    whole = data.workspace(tmp_path)
    for clock in CLOCK + np.array([0, 1, 7, 17]) * HOUR:
        view = whole.until(clock)
        seen = view.observations(variable, daily=step == "day").read().reindex_like(data.observed)
        np.testing.assert_array_equal(seen, data.observed.where(data.ends <= clock))
        assert view.forecasts(variable).steps[-1] == data.cycles[data.cycles <= clock][-1]


def test_stored_results_serve_unless_they_knew_more(tmp_path):
    data = make_data(days=25, gaps=0)
    whole = data.workspace(tmp_path / "whole")
    known = data.observed.where(data.ends <= CLOCK)
    then = data.workspace(tmp_path / "then", observations=[known])
    for cutoff, lacking in ((0, 0), (24, 1)):
        engine.correct(whole, "pm25", ["kalman"], settings={"cutoff": cutoff})
        run = Subject.of(whole.until(CLOCK), "pm25").latest_run("kalman")
        assert len(results.lacking(run, ALWAYS, results.current(run, ALWAYS))) == lacking
        found = results.values(run, ALWAYS)
        expected = results.values(Subject.of(then, "pm25").run("kalman", run.settings), ALWAYS)
        np.testing.assert_allclose(found, expected.sel(cycle=found["cycle"]))


def test_the_verbs_keep_to_the_clock_and_cannot_write_under_it(tmp_path):
    view = make_data(days=25).workspace(tmp_path).until(CLOCK)
    counts = [engine.verify(each, "pm25", "raw")["n"][0] for each in (view, view.until(None))]
    assert counts[0] < 0.85 * counts[1]
    with pytest.raises(TrueplumeError, match="can only be read"):
        engine.correct(view, "pm25", ["kalman"])


@pytest.fixture(scope="module")
def smoky(tmp_path_factory):
    return wildfire.workspace(tmp_path_factory.mktemp("smoky"))


def test_layers_and_grids_show_once_they_were_made(smoky):
    def held(clock):
        view = smoky.until(clock)
        return [len(layers.fires(view)), len(layers.plumes(view)), len(view.grids("pm25").cycles)]

    assert held("2023-08-11T07:00") == [0, 0, 1]
    assert held("2023-08-11T21:00") == [1, 0, 2]
    assert held("2023-08-12T23:00") == [2, 2, 3]


def test_the_last_smoke_seen_stands_in_for_three_days(smoky):
    def shown(time):
        seen = layers.Seen.of(smoky, layers.Period(moment(time), moment(time))).at(moment(time))
        return seen.fires["time"].dt.day.tolist(), seen.plumes["start"].dt.day.tolist()

    assert shown("2023-08-11T12") == ([], [])
    assert shown("2023-08-12T08") == ([11], [11])
    assert shown("2023-08-12T21") == ([12], [12])
    assert shown("2023-08-16T12") == ([13], [13])
    assert shown("2023-08-18T12") == ([], [])


def test_a_west_wind_flies_east(smoky):
    wind = scenes.wind(Subject.of(smoky, "pm25"), moment("2023-08-05T08")).isel(time=0)
    canvas = Canvas.around(wind["lat"].values, wind["lon"].values)
    tails, tips = drawing.arrows(canvas, canvas.extent, wind).reshape(-1, 7, 2).swapaxes(0, 1)[:2]
    east, north = (tips - tails).T
    assert len(east) == 4 and (east > 50 * np.abs(north)).all()


@pytest.mark.parametrize("tab", ["forecast", "outlook", "case", "verification", "data"])
def test_no_tab_tells_of_the_smoke_before_it_came(smoky, tab):
    def words(**clock):
        page = drawn(smoky, tab=tab, method="kalman", cycle="2023-08-12T08:00Z", **clock)
        return " ".join(text.html for text in page.view.select(Text)), page

    later = re.compile(r"\b(1[3-9]|2\d) Aug 2023")
    assert later.search(words()[0])
    text, page = words(as_of="2023-08-09T15:00Z")
    assert "Observed to Wed 9 Aug 2023" in said(page, "status") and not said(page, "notice")
    assert not later.search(text)


def test_a_clock_before_all_data_says_so(smoky):
    assert "Move the clock on" in said(drawn(smoky, as_of="2020-01-01"), "notice")
    assert "nothing is hidden" in said(drawn(smoky, as_of="noon"), "notice")
