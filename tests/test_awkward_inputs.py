"""Inputs that trip up such tools, through the public verbs. Quality control has its own tests."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from agency_files import AQS_HOURLY, LOS_ANGELES, add, aqs_row, held, hourly_row, site_row

from trueplume.engine import TrueplumeError, Workspace, correct, export, info, verify

OBSERVED = "station,time,pm25 [ug/m3]\n"
FORECAST = "station,issue_time,valid_time,pm25 [ug/m3]\n"
HERE = (LOS_ANGELES, "2024-04-17T18")


def exported(folder, variable="pm25", method="observed", **options):
    path = export(folder / "w", variable, method, folder / "out.csv", **options)
    return pd.read_csv(path, dtype={"station": str})


def month(station, value, header=OBSERVED, days=range(1, 31)):
    """A value at 18 UTC each day, forecast at 12 UTC."""
    issue = "2024-04-{0:02}T12:00Z," * (header == FORECAST)
    row = f"{station},{issue}2024-04-{{0:02}}T18:00Z,{value}\n"
    return header + "".join(map(row.format, days))


def test_long_and_short_ids_are_one_station(tmp_path):
    later = hourly_row(2, f"840{LOS_ANGELES}", "04/17/24|19:00")
    add(tmp_path, hourly_row(1) + later + hourly_row(3, "484391002") + hourly_row(4, "CC0010102"))
    assert exported(tmp_path)["station"].tolist() == [*[LOS_ANGELES] * 2, "484391002", "CC0010102"]


def test_a_texas_site_with_no_offset(tmp_path):
    report = add(tmp_path, site_row("484391002", 32.81, -97.36, offset="0.00"))
    assert "position, which gives the zone instead: 484391002." in str(report)
    assert Workspace(tmp_path / "w").stations()["gmt_offset"].tolist() == [-6]


def test_a_site_that_no_list_locates(tmp_path):
    report = add(tmp_path, site_row(), hourly_row(1) + hourly_row(2, "010499991"))
    assert "no position, kept off the map until listed: 010499991." in str(report)
    assert held(tmp_path)["010499991", "2024-04-17T18"] == 2


def test_two_instruments_at_one_site(tmp_path):
    rows = aqs_row(30, poc=3) + aqs_row(10) + aqs_row(20, poc=2) + aqs_row(31, poc=3, time="19:00")
    add(tmp_path, AQS_HOURLY + rows, month(LOS_ANGELES, 12, FORECAST, [17]))
    assert held(tmp_path) == {HERE: 10, (LOS_ANGELES, "2024-04-17T19"): 31}
    assert verify(tmp_path / "w", "pm25", "raw")[["n", "bias"]].values.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "text",
    [
        hourly_row(1) + hourly_row(1675, "060370002")[:-19] + "\n" + hourly_row(3, "060370003"),
        OBSERVED + "a,2024-04-17T18:00Z,1\nb,2024-04-17T18:00Z\nc,2024-04-17T18:00Z,3\n",
    ],
)
def test_a_row_with_too_few_fields(tmp_path, text):
    report = add(tmp_path, text)
    assert "3 rows read, 2 kept\n  1 set aside: too few or too many fields" in str(report)
    assert sorted(held(tmp_path).values()) == [1, 3]


@pytest.mark.parametrize("agency", [True, False])
def test_missing_negative_and_very_high_values(tmp_path, agency):
    values = dict(enumerate([-999, -9999, -2.1, 1675], 10))
    rows = (
        hourly_row(value, when=f"04/17/24|{hour}:00")
        if agency
        else f"a,2024-04-17T{hour}:00Z,{value}\n"
        for hour, value in values.items()
    )
    add(tmp_path, OBSERVED * (not agency) + "".join(rows))
    assert exported(tmp_path)["pm25 [ug/m3]"].dropna().tolist() == [-2.1, 1675]


@pytest.mark.parametrize(
    ("variable", "unit", "value", "wanted", "expected"),
    [
        ("o3", "ppm", 0.07, "ppb", 70),
        ("o3", "ppmV ", 0.07, "ppb", 70),
        ("pm25", "UG/M3", 12, "ug/m3", 12),
        ("pm25", "µg/m³", 12, "ug/m3", 12),
        ("pm25", "kg m-3", 1.2e-8, "ug/m3", 12),
        ("o3", "µg/m³", 100, "ppb", 100 * 8.31446 * 298.15 / 101.325 / 47.997),
    ],
)
def test_units_are_converted(tmp_path, variable, unit, value, wanted, expected):
    add(tmp_path, f"station,time,{variable} [{unit}]\na,2024-04-17T18:00Z,{value}\n")
    found = exported(tmp_path, variable, units=wanted)[f"{variable} [{wanted}]"]
    assert found.tolist() == pytest.approx([expected], rel=1e-4)


def test_ozone_by_mass_states_its_conditions(tmp_path):
    report = add(tmp_path, hourly_row(40, what="OZONE|PPB") + hourly_row(80, "1", what="O3|UG/M3"))
    assert "o3 is converted from ug/m3 to ppb at 25 °C and 1013.25 hPa." in str(report)


@pytest.mark.parametrize("title", ["pm25", "pm25 [furlongs]"])
def test_an_unknown_or_absent_unit(tmp_path, title):
    text = f"station,time,{title}\na,2024-04-17T18:00Z,5\n"
    with pytest.raises(TrueplumeError, match="--units pm25=ug/m3"):
        add(tmp_path, text)
    add(tmp_path, text, units={"pm25": "ug/m3"})
    assert held(tmp_path) == {("a", "2024-04-17T18"): 5}


def test_stamps_off_the_hour(tmp_path):
    table = OBSERVED + "a,2024-04-17T05:26Z,1\nb,2024-04-17T00:59:59.9999Z,2\n"
    add(tmp_path, table, hourly_row(3, when="04/17/24|18:26"))
    assert held(tmp_path) == {("a", "2024-04-17T05"): 1, ("b", "2024-04-17T01"): 2, HERE: 3}


def test_a_revised_hour_wins_and_makes_results_stale(tmp_path):
    add(tmp_path, site_row(), month(LOS_ANGELES, 10), month(LOS_ANGELES, 15, FORECAST))
    before = correct(tmp_path / "w", "pm25", "kalman")["kalman"]["value"]
    assert "30 cycles, current" in str(info(tmp_path / "w"))
    add(tmp_path, hourly_row(11), hourly_row(13))
    assert held(tmp_path)[HERE] == 13
    assert "30 cycles, 13 stale" in str(info(tmp_path / "w"))
    after = correct(tmp_path / "w", "pm25", "kalman")["kalman"]["value"]
    changed = (after != before).values.ravel()
    assert changed[17:].any() and not changed[:17].any()


def test_a_date_that_could_be_either(tmp_path):
    text = OBSERVED + "a,03/04/2024 18:00,1\n"
    with pytest.raises(TrueplumeError, match=r"03/04/2024.*ambiguous.*--date-order"):
        add(tmp_path, text)
    add(tmp_path, text, date_order="dmy")
    assert list(held(tmp_path)) == [("a", "2024-04-03T18")]


def test_a_station_beyond_the_grid(tmp_path):
    coords = {
        "time": pd.to_datetime(["2024-04-17T18"]),
        "lat": ("lat", [33.0, 34, 35], {"units": "degrees_north"}),
        "lon": ("lon", [-119.0, -118], {"units": "degrees_east"}),
    }
    field = ("time", "lat", "lon"), np.full((1, 3, 2), 9.0), {"units": "ug/m3"}
    xr.Dataset({"pm25": field}, coords).to_netcdf(tmp_path / "grid.nc")
    grid, sites = (tmp_path / "grid.nc").read_bytes(), site_row() + site_row("060290001", 35.1)
    report = add(tmp_path, grid, sites, issue_time="2024-04-17T12:00Z")
    assert "beyond a grid, with no forecast from it: 060290001." in str(report)
    found = exported(tmp_path, method="raw").dropna()
    assert found[["station", "pm25 [ug/m3]"]].values.tolist() == [[LOS_ANGELES, 9]]


def test_winds_either_side_of_north(tmp_path):
    forecast = month(LOS_ANGELES, 1, FORECAST, [17]).replace("pm25 [ug/m3]", "wind_direction [deg]")
    add(tmp_path, forecast, hourly_row(359, when="04/17/24|17:00", what="RWD|DEGREES"))
    scores = verify(tmp_path / "w", "wind_direction", "raw")
    assert scores[["n", "bias", "mae"]].values.tolist() == [[1, 2, 2]]


@pytest.mark.parametrize(
    "day", ["2024-04-30", "2023-12-31", "2024-02-28", "2024-03-09", "2024-11-02"]
)
@pytest.mark.parametrize("agency", [True, False])
def test_turns_of_the_calendar_and_the_clock(tmp_path, day, agency):
    first, zone = datetime.fromisoformat(day).replace(tzinfo=UTC), ZoneInfo("America/Los_Angeles")
    times = [first + timedelta(hours=hour) for hour in range(80)]
    rows = [
        hourly_row(number, when=f"{time:%m/%d/%y|%H:%M}")
        if agency
        else f"{LOS_ANGELES},{time.astimezone(zone):%Y-%m-%d %H:%M},{number}\n"
        for number, time in enumerate(times)
    ]
    add(tmp_path, site_row(), OBSERVED * (not agency) + "".join(rows), timezone=zone.key)
    hourly = exported(tmp_path)
    assert pd.to_datetime(hourly["time"]).tolist() == times
    assert hourly["pm25 [ug/m3]"].tolist() == list(range(80))
    # Standard time all year: the days are hours 8 to 31, 32 to 55 and 56 to 79.
    daily = exported(tmp_path, daily=True).dropna(subset="aqi")
    assert daily["date"].tolist() == [f"{time:%Y-%m-%d}" for time in times[8::24]]
    assert daily["pm25 [ug/m3]"].tolist() == [19.5, 43.5, 67.5]


@pytest.mark.parametrize(
    ("column", "value", "category"),
    [
        ("pm25 [ug/m3]", 9.05, "Good"),
        ("pm25 [ug/m3]", 35.49, "Moderate"),
        ("pm25 [ug/m3]", 35.5, "Unhealthy for Sensitive Groups"),
        ("o3 [ppb]", 70.9, "Moderate"),
    ],
)
def test_days_between_two_categories(tmp_path, column, value, category):
    rows = "".join(
        f"{LOS_ANGELES},2024-04-{17 + h // 24}T{h % 24:02}:00Z,{value}\n" for h in range(40)
    )
    add(tmp_path, site_row(), f"station,time,{column}\n{rows}")
    days = exported(tmp_path, column.split()[0], daily=True).set_index("date")
    assert days.loc["2024-04-17", "category"] == category


def test_a_new_station_with_no_history(tmp_path):
    add(tmp_path, site_row(), month(LOS_ANGELES, 10), month(LOS_ANGELES, 15, FORECAST))
    correct(tmp_path / "w", "pm25", "kalman")
    columns = list(exported(tmp_path, method="kalman"))
    add(tmp_path, site_row("060370002", 34.5), month("060370002", 20, FORECAST, [30]))
    last = correct(tmp_path / "w", "pm25", "kalman")["kalman"].isel(cycle=-1, lead=0)
    assert last["uncorrected"].to_series().to_dict() == {"060370002": True, LOS_ANGELES: False}
    table = exported(tmp_path, method="kalman").dropna()
    assert list(table) == columns
    assert table.loc[table["station"] == "060370002", "pm25 [ug/m3]"].tolist() == [20]
