import csv
import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import shifts
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import array, command_line, deliver, grid, hours_from, network

from trueplume import engine
from trueplume.dashboard.plots.look import look_of
from trueplume.dashboard.plots.outlook import chance, describe
from trueplume.engine.aqi.nowcast import nowcast
from trueplume.engine.pipeline.outlook import as_csv

USG = "Unhealthy for Sensitive Groups"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return shifts.desk(tmp_path_factory.mktemp("desk"))


def rows(workspace, *args, **options):
    table = engine.outlook(workspace, *args, **{"method": "raw", **options})
    return {(row.area, row.date.day): row for row in table.itertuples()}


def test_nowcast_by_hand():
    assert nowcast([10, 20, 40]) == pytest.approx((40 + 20 / 2 + 10 / 4) / 1.75)
    assert nowcast([8, np.nan, 10]) == pytest.approx((10 + 8 * 0.64) / 1.64)
    assert nowcast([0, 0, 0]) == 0
    assert nowcast([999, *[5] * 12]) == 5
    assert np.isnan(nowcast([*[5] * 9, np.nan, 5, np.nan]))


@given(st.lists(st.none() | st.integers(1, 2000), min_size=12, max_size=12))
def test_nowcast_in_exact_fractions(newest_first):
    there = {i: value for i, value in enumerate(newest_first) if value}
    expected = np.nan
    if len(there.keys() & {0, 1, 2}) >= 2:
        w = max(Fraction(1, 2), Fraction(min(there.values()), max(there.values())))
        expected = float(sum(w**i * c for i, c in there.items()) / sum(w**i for i in there))
    assert nowcast(np.array(newest_first[::-1], float)) == pytest.approx(expected, nan_ok=True)


def test_the_worst_monitor_and_pollutant_set_an_area(desk):
    found = rows(desk)
    sound, piedmont = found["Sound", 5], found["Piedmont", 5]
    # 35.0 µg/m³ is 51 + 49 × (35.0 − 9.1) / 26.3, and 76 ppb is 101 + 49 × 5 / 14.
    assert (sound.aqi, sound.category, sound.variable) == (99, "Moderate", "pm25")
    assert (sound.monitor, sound.value, sound.monitors) == ("Beacon Hill", 35, 2)
    assert (piedmont.aqi, piedmont.category, piedmont.variable) == (119, USG, "o3")
    assert piedmont.worst_time == pd.Timestamp("2023-07-05T23")
    assert rows(desk, "pm25")["Piedmont", 5].aqi == 28


def test_the_chance_is_that_of_the_likeliest_monitor(desk):
    assert rows(desk)["Sound", 5].chance == 0.5  # and one member in four at the other monitor
    assert np.isnan(rows(desk)["Piedmont", 5].chance)  # its ozone has no members


def test_part_days_and_partly_observed_days_are_marked(desk):
    found = rows(desk)
    today = found["Sound", 4]
    assert (today.observed_hours, today.part_day) == (4, False)
    assert today.value == pytest.approx((4 * 20.01 + 20 * 35) / 24)
    assert [found["Sound", day].part_day for day in (5, 6)] == [False, True]


def test_doubtful_areas_come_before_worse_ones(desk):
    table = engine.outlook(desk, method="raw").drop_duplicates("area")
    assert table[["area", "standing"]].values.tolist() == [
        ["Sound", "doubtful"],
        ["Piedmont", "over"],
    ]


def test_raw_stands_beside_a_correction_that_lowers_the_category(desk):
    row = rows(desk, method="persistence")["Piedmont", 5]
    assert (row.aqi, row.raw_aqi) == (67, 119)  # 60 ppb is 51 + 49 × 5 / 15
    assert f"lowers it from {USG}" in row.doubt
    assert row.standing == "doubtful"
    assert np.isnan(row.chance)


def test_current_conditions_of_an_older_cycle_know_nothing_later(tmp_path):
    shifts.desk(tmp_path)
    shifts.next_days(tmp_path, pm25=[90, 5, 60])
    older, newest = rows(tmp_path, cycle="2023-07-03")["Sound", 4], rows(tmp_path)["Sound", 5]
    assert older.now_time == pd.Timestamp("2023-07-03T11")
    assert (older.now_aqi, older.now_monitor) == (71, "Beacon Hill")
    assert newest.now_value == pytest.approx(90, abs=0.1)


def test_a_monitor_that_has_long_been_silent_does_not_set_an_area(tmp_path):
    pm25, ozone = shifts.observations(84)
    pm25[0, 10:] = np.nan
    shifts.desk(tmp_path, observations=[pm25, ozone])
    assert rows(tmp_path, "pm25")["Sound", 5].monitor == "Lake Forest"


def test_a_pollutant_whose_run_is_late_is_named(tmp_path):
    shifts.desk(tmp_path)
    axes = {"station": shifts.IDS, "cycle": hours_from("2023-07-05T12", 1), "lead": shifts.LEADS}
    deliver(tmp_path, forecasts=[array("pm25", 5, **axes, member=list("abcd"))])
    table = engine.outlook(tmp_path, method="raw")
    assert "Ozone has no run of this cycle" in table.attrs["notes"][0]
    own = table[table["area"] == "Piedmont"]
    assert own["variable"].tolist()[:2] == ["o3", "pm25"]
    assert own["part_day"].tolist()[:2] == [False, True]


def test_a_place_takes_the_corrected_grid(tmp_path):
    times, cycles = hours_from("2023-07-01", 84), shifts.CYCLES
    seen = array("pm25", 40 + np.arange(84) % 2 * 0.02, station=["S00"], time=times)
    grids = [grid("pm25", cycle, shifts.LEADS, 10) for cycle in cycles]
    deliver(tmp_path, stations=network(1), observations=[seen], grids=grids)
    engine.areas(tmp_path, places={"Everett": (47.9, -122.1), "Paris": (48.9, 2.3)})
    table = engine.outlook(tmp_path, method="running-mean")
    row = table.set_index(["area", "date"]).loc["Everett", "2023-07-05"]
    assert (row.raw_value, row.monitors, row.zone) == (10, 0, "America/Los_Angeles")
    out = engine.export(tmp_path, "pm25", "running-mean", tmp_path / "a.nc", start="2023-07-04")
    # The cell at 48° N, 122° W, from 08 UTC on 5 July.
    assert 30 < row.value == pytest.approx(xr.load_dataset(out)["pm25"][0, 20:44, 11, 2].mean())
    assert table.attrs["notes"] == ["No monitor, and no grid there in this cycle: Paris."]


def test_weather_has_the_chance_of_passing_a_threshold(tmp_path):
    night = -6 * (shifts.LEADS == 24)[:, None]
    axes = {"station": ["S00"], "cycle": shifts.CYCLES, "lead": shifts.LEADS}
    members = array("temperature", np.array([3, 4, 5, 8]) + night, **axes, member=list("abcd"))
    deliver(tmp_path, stations=network(1), forecasts=[members])
    frost = rows(tmp_path, below=32, units="degF")["Seattle", 5]
    assert (frost.chance, frost.over, frost.category) == (0.75, True, "")
    assert frost.value == pytest.approx(30.2)
    assert frost.worst_time == pd.Timestamp("2023-07-05T12")
    assert rows(tmp_path, above=6)["Seattle", 5].chance == 0.25
    with pytest.raises(engine.TrueplumeError, match="one threshold"):
        rows(tmp_path, above=6, below=0)


def test_cells_have_the_tables_numbers_and_either_palette(desk):
    table = engine.outlook(desk, method="raw")
    usual, assist = (describe(table, look_of("light", name)) for name in ("standard", "assist"))
    cell = usual.rows[1].cells[1]
    assert (cell.badge.text, cell.badge.short, cell.amount) == ("119", "USG", "Ozone 76.0 ppb")
    assert cell.when == "worst 19:00 EDT"
    assert (cell.badge.fill, assist.rows[1].cells[1].badge.fill) == ("#FF7E00", "#FF8205")
    assert [day.relative for day in usual.days] == ["Day of issue", "Next day", "In 2 days"]


def test_members_that_agree_are_no_certainty():
    shown = [chance(*case) for case in ((0, 10), (1, 50), (0.1, 10), (0.001, np.inf))]
    assert shown == ["<10%", ">95%", "10%", "<5%"]


def test_csv_keeps_text_from_running_as_a_formula(tmp_path):
    shifts.desk(tmp_path)
    engine.areas(tmp_path, stations={"=1+1": ["S01"]}, reset=True)
    engine.issue(tmp_path, "=1+1", "2023-07-05", "usg", note='@x, "y"', author="+z", method="raw")
    row = list(csv.DictReader(io.StringIO(as_csv(engine.outlook(tmp_path, method="raw")))))[1]
    assert [row[name] for name in ("area", "note", "author")] == ["'=1+1", '\'@x, "y"', "'+z"]
    assert (row["date"], row["aqi"], row["cycle"]) == ("2023-07-05", "119", "2023-07-04T12:00:00Z")


def test_the_command(desk, capsys):
    run = command_line(capsys)
    assert (
        "Ozone 76.0 ppb, Decatur, worst 19:00 EDT"
        in run("outlook", desk.path, "--method", "raw").out
    )
    refused = run("outlook", desk.path, "--cycle", "2020-01-01")
    assert (refused.code, "No cycle" in refused.err) == (1, True)
