"""What a file does to its workspace besides adding values, and columns that must not mislead."""

import gribs
import numpy as np
import pytest
from agency_files import add, held, hourly_row, site_row

from trueplume import engine
from trueplume.engine.feeds.ledger import Ledger
from trueplume.engine.pipeline import intake
from trueplume.engine.pipeline.sources import moment, uses_airnow

NOON = "2024-04-17T12:00Z"
LIST = "station,lat,lon\nMontréal,45.5,-73.6\n"


def test_airnow_is_credited_once_its_observations_are_ingested(tmp_path):
    add(tmp_path, site_row(), f"station,time,pm25 [ug/m3]\nA,{NOON},1\n")
    assert not uses_airnow(engine.Workspace(tmp_path / "w"))
    add(tmp_path, hourly_row(5))
    assert uses_airnow(engine.Workspace(tmp_path / "w"))
    assert engine.Workspace(tmp_path / "w").variables() == ["pm25"]
    assert "already held" in str(add(tmp_path, hourly_row(5)))


def test_a_forecast_moves_no_station_and_an_observation_says_that_it_does(tmp_path):
    def latitude():
        return engine.Workspace(tmp_path / "w").stations()["lat"].item()

    row = f"Montréal,45.6,-73.6,{NOON},"
    add(tmp_path, LIST, f"station,lat,lon,issue_time,lead,pm25 [ug/m3]\n{row}3,1\n")
    assert latitude() == 45.5
    report = add(tmp_path, f"station,lat,lon,time,pm25 [ug/m3]\n{row}1\n")
    assert latitude() == 45.6
    assert "are moved: Montréal." in str(report)


@pytest.mark.parametrize("place", [("", ""), (",lat,lon", ",45.5,-73.6")])
def test_a_garbled_id_is_named(tmp_path, place):
    text = f"station,time,pm25 [ug/m3]{place[0]}\nMontréal,{NOON},1{place[1]}\n"
    add(tmp_path, LIST)
    report = add(tmp_path, text.encode("mac_roman"), encoding="cp1252")
    assert "MontrŽal" in report.notes[0]
    assert held(tmp_path) == {("MontrŽal", "2024-04-17T12"): 1}


@pytest.mark.parametrize("other", ["pm2_5_atm", "ConcHR", "lead [ppb]"])
def test_another_column_does_not_displace_the_variable(load, other):
    arrays = load(f"station,time,pm25 [ug/m3],{other}\nA,{NOON},1,2\n").observations
    assert [(array.name, array.item()) for array in arrays] == [("pm25", 1)]


@pytest.mark.parametrize("first", ["A,,,IN", "A,4,8,C"])
def test_a_station_is_no_row_of_units(load, first):
    stations = load(f"station,lat,lon,kind\n{first}\nB,45.5,-73.6,F\n").stations
    assert list(stations.index) == ["A", "B"]


def test_a_watched_folder_passes_over_what_is_no_data_and_tells_of_doubts(tmp_path):
    (tmp_path / "trueplume.toml").write_text("format = 1\n[feeds.own]\nfolder = 'inbox'\n")
    (inbox := tmp_path / "inbox").mkdir()
    for name in ("README.txt", "run.log", "GRIDCRO2D_20240417.nc", "a.csv~"):
        (inbox / name).write_text("No data")
    (inbox / "a.csv").write_text("station,time,pm25 [ug/m3]\nA,2024-04-17 12:00,1\nA,never,2\n")
    done = engine.update(tmp_path, now="2200-01-01")
    assert not done.errors
    assert all(said in str(done) for said in ("own: 1 new", "1 set aside", "UTC"))


def test_a_grid_ingested_by_hand_during_an_update_is_not_the_feeds(tmp_path, monkeypatch):
    for day in (1, 2):
        (tmp_path / str(day)).write_bytes(gribs.aqm(np.datetime64(f"2024-07-0{day}T12"), "pm25", 1))
    workspace = engine.Workspace.create(tmp_path / "w")
    (ledger := Ledger(workspace.path)).downloads.mkdir()
    monkeypatch.setattr(intake, "ingest", lambda w, new: engine.ingest(w, [tmp_path / "1", *new]))
    fed = intake.File("2", tmp_path / "2", "", "digest", "model/pm25/2024-07-02T12:00:00")
    intake.Intake(workspace, ledger, 14, moment().item()).take(intake.Haul("aqm"), [fed], {})
    assert ledger.grids == {fed.grids}
