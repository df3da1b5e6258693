"""The scales of the charts and maps that the page and the slides share."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from trueplume.dashboard.briefing import captions
from trueplume.dashboard.briefing.scene import scene_of
from trueplume.dashboard.plots import scores
from trueplume.dashboard.plots.look import LOOKS
from trueplume.dashboard.plots.timeline import timeline
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection
from trueplume.engine.schema.progress import silent
from trueplume.engine.schema.variables import CATALOGUE

LOOK, DAY = LOOKS["light"], np.timedelta64(1, "D")
CATEGORIES = {"Moderate": 9.1, "USG": 35.5, "Unhealthy": 55.5, "Very Unhealthy": 125.5}


def plotted(values):
    times = np.datetime64("2020-07-01", "s") + np.arange(len(values)) * DAY
    columns = dict.fromkeys(("raw", "corrected", "observed"), ("time", np.array(values, float)))
    data = xr.Dataset(columns, {"time": times}, {"sparse": True})
    plot = timeline(data, CATALOGUE["pm25"], times[-1], Clock(), CATEGORIES, LOOK)
    return plot, plot.opts.get().kwargs, times


def test_a_short_flat_series_gets_days_and_looks_flat():
    _, options, _ = plotted([1508.86, 1508.92])
    assert np.diff(options["xlim"]) >= 7 * DAY
    assert np.diff(options["ylim"]) > 100
    assert plotted([0, 0])[1]["ylim"][0] > -0.1


def test_a_short_series_of_scores_gets_days():
    table = pd.DataFrame({"raw": [1, 2]}, pd.to_datetime(["2020-07-01", "2020-07-02"]))
    assert np.diff(scores.lines(table, {"raw": "red"}, LOOK).opts.get().kwargs["xlim"]) >= 7 * DAY


def test_every_category_in_view_has_its_rule_and_names_stand_beyond_the_data():
    plot, _, times = plotted([5, 300, 20])
    (rules,), (names,) = plot.traverse(specs=[hv.HLines]), plot.traverse(specs=[hv.Labels])
    assert rules["value"].tolist() == list(CATEGORIES.values())
    assert [name.strip() for name in names["name"]] == ["Moderate", "Unhealthy", "Very Unhealthy"]
    assert names["time"].min() > times[-1] + DAY


def test_the_scale_of_differences_fits_the_monitors_where_nothing_is_corrected(small_example):
    cycle = Selection(small_example, {"method": "raw"}).subject.cycles[-3]
    selection = Selection(small_example, {"method": "raw", "cycle": str(cycle)})
    scene = scene_of(selection, silent)
    missed = abs(scene.stations["observed"] - scene.stations["raw"])
    assert scene.palettes(selection)[1].levels[-1] > float(missed.median()) > 0.5


@pytest.mark.parametrize(("variable", "said"), [("pm25", "hourly"), ("precipitation", "per 6 h")])
def test_rain_over_six_hours_is_not_called_hourly(small_example, variable, said):
    assert captions.interval(Selection(small_example, {"variable": variable})) == said


def test_persistence_keeps_its_colour_and_shares_it_with_none():
    names = ["raw", "persistence", "a", "b", "c"]
    first, last = LOOK.colours(names), LOOK.colours(["raw", "a", "b", "c", "persistence"])
    assert first == last
    assert len(set(first.values())) == len(names)
