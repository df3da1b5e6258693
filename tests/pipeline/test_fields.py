"""Grids: to the stations, and the corrections back again."""

import numpy as np
import pytest
from support import array, deliver, grid, hours_from, network

from trueplume.engine.pipeline import fields
from trueplume.engine.pipeline.ingest import store
from trueplume.engine.pipeline.runs import Subject
from trueplume.engine.schema.delivery import Account, Delivery

CYCLES = hours_from("2024-01-01T12", 4, 24)
GRIDS = [grid("pm25", cycle, range(48), 10 * day) for day, cycle in enumerate(CYCLES, 1)]
# On cell centres, so that each of the five passes halves a lone station's gap.
STATIONS = network(2).assign(lat=[48.0, 34.0], lon=[-122.0, -84.0])
SEATTLE, ATLANTA = {"y": 11, "x": 2}, {"y": 4, "x": 21}
OBSERVED = array("pm25", 7, station=["S00"], time=hours_from("2024-01-01", 150))


def run_of(workspace, method):
    return Subject.of(workspace, "pm25").run(method)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    path = tmp_path_factory.mktemp("workspace")
    return deliver(path, grids=GRIDS, stations=STATIONS, observations=[OBSERVED])


def test_the_field_meets_the_station_and_stays_raw_far_away(workspace):
    field = fields.field(run_of(workspace, "persistence"), CYCLES[-1])
    np.testing.assert_allclose(field.isel(SEATTLE), 7 + (40 - 7) / 2**5, atol=1e-3)
    np.testing.assert_array_equal(field.isel(ATLANTA), 40)


def test_a_station_without_history_does_not_dilute_its_neighbour(workspace, tmp_path):
    crowded = STATIONS.assign(lat=48.0, lon=[-122.0, -122.1])
    other = deliver(tmp_path, grids=GRIDS, stations=crowded, observations=[OBSERVED])
    found = [fields.field(run_of(each, "kalman"), CYCLES[-1]) for each in (workspace, other)]
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize(
    "derive", [fields.field, lambda *a, **k: fields.daily_field(*a, "mean", **k)]
)
def test_a_slice_equals_that_part_of_the_whole(workspace, derive):
    run, cells = run_of(workspace, "kalman"), {"y": slice(1, None, 3), "x": slice(None, None, 2)}
    assert derive(run, CYCLES[-1], **cells).equals(derive(run, CYCLES[-1]).isel(cells))


def test_each_cell_has_its_own_day_filled_from_the_previous_cycle(workspace):
    days = fields.daily_field(run_of(workspace, "raw"), CYCLES[-1], "mean")
    assert days["lead"].values.tolist() == [-12, 12, 36]
    for cell, elapsed in ((SEATTLE, 4), (ATLANTA, 7)):
        np.testing.assert_allclose(days["value"].isel(cell), [40 - 10 * elapsed / 24, 40, 40])
        assert days["complete"].isel(cell).values.tolist() == [True, True, False]


def test_the_first_cycle_leaves_the_east_a_part_day(workspace):
    today = fields.daily_field(run_of(workspace, "raw"), CYCLES[0], "max")["complete"][0]
    assert today.isel(SEATTLE) and not today.isel(ATLANTA)


@pytest.mark.parametrize("stations", [None, STATIONS])
def test_without_observations_the_field_is_raw(tmp_path, stations):
    run = run_of(deliver(tmp_path, grids=GRIDS, stations=stations), "kfan")
    assert (fields.field(run, CYCLES[1]) == 20).all()
    assert (fields.daily_field(run, CYCLES[1], "mean")["value"][1] == 20).all()


def test_a_clean_cell_is_not_changed_by_no_correction(tmp_path):
    workspace = deliver(tmp_path, grids=[grid("pm25", CYCLES[0], [0], 0)], stations=STATIONS)
    assert (fields.field(run_of(workspace, "kfan"), CYCLES[0]) == 0).all()


def test_an_ensembles_field_is_its_mean(tmp_path):
    members = grid("pm25", CYCLES[0], [0], [[[1]], [[5]]], member=["a", "b"])
    workspace = deliver(tmp_path, grids=[members], stations=STATIONS)
    assert (fields.field(run_of(workspace, "kfan"), CYCLES[0]) == 3).all()


def test_stations_listed_later_get_the_stored_grids_and_lose_them_when_they_move_away(tmp_path):
    workspace = deliver(tmp_path, grids=GRIDS)
    assert deliver(tmp_path, stations=STATIONS).forecasts("pm25").read().count() == 2 * 4 * 48
    for moved, left in (("S01", ["S00"]), ("S00", [])):
        away = STATIONS.loc[[moved]].assign(lat=10.0)
        notes = store(workspace, [Delivery(Account("list", "stations"), away)])
        assert f"beyond a grid, with no forecast from it: {moved}." in notes[-1]
        series = workspace.forecasts("pm25")
        assert (series.axes["station"].tolist() if series else []) == left
    assert (fields.field(run_of(workspace, "kfan"), CYCLES[0]) == 10).all()


def test_a_stations_own_forecast_wins_over_the_grids(tmp_path):
    own = array("pm25", 99, station=["S00"], cycle=CYCLES[:1], lead=[0])
    deliver(tmp_path, forecasts=[own])
    found = deliver(tmp_path, grids=GRIDS, stations=STATIONS).forecasts("pm25").read()
    assert found.values[:, 0, :2].tolist() == [[99, 10], [10, 10]]
