"""Encodings, workbooks, Parquet, and the files of portable monitors."""

import io
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from support import command_line
from tables import series

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.workspace import Workspace

HEADER = ["station", "time", "pm25 [ug/m3]"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Montréal", "São Paulo", "Coeur d\u2019Alene", "Évry"])
def test_a_tiny_file_in_any_usual_encoding(load, encoding, name):
    text = f"station,time,pm25 [µg/m³],temp (°C)\n{name},2024-04-13T00:00Z,1,2"
    arrays = load(text.encode(encoding)).observations
    assert [(a.station.item(), a.units) for a in arrays] == [(name, "ug/m3"), (name, "degC")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_past_ten_megabytes(load, encoding):
    filler = f"A,2024-04-13T00:00Z,1,{'x' * 2000}\n" * 5500
    text = f"station,time,pm25 [ug/m3],note\n{filler}Montréal,2024-04-13T00:00Z,1,"
    assert list(load(text.encode(encoding)).observations[0].station) == ["A", "Montréal"]


@pytest.mark.parametrize(("encoding", "name"), [("mac_roman", "Montréal"), ("cp1250", "Łódź")])
def test_a_named_encoding_serves_and_overrules_no_unicode(load, encoding, name):
    text = f"station,time,temp (°C)\n{name},2024-04-13T00:00Z,2"
    for saved in (encoding, "utf-8"):
        assert load(text.encode(saved), encoding=encoding).observations[0].station == name


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_workbook_of_several_sheets(load):
    rows = [
        [7, datetime(2024, 4, 13, hour), value] for hour, value in enumerate([1.675, "#N/A", 3])
    ]
    delivery = load(
        workbook(
            Notes=[["Exported for the\nbriefing"]],
            Sites=[["station", "lat", "lon"], [7, 48.36, -120.12]],
            April=[[], ["Hourly values"], HEADER, *rows, [7, "soon", 1]],
            Old=[HEADER, [7, datetime(2024, 4, 13, 2), 99]],
            hidden=["Old"],
        )
    )
    assert len(delivery.observations) == 1
    assert series(delivery) == {"2024-04-13 00": pytest.approx(1.675), "2024-04-13 02": 3}
    assert list(delivery.stations.loc["7"]) == ["7", 48.36, -120.12]
    assert (delivery.account.read, delivery.account.kept) == (5, 4)
    assert "Sheet 'April': First with an unreadable time: line 7" in str(delivery.account)
    assert "Sheets without a table: Empty, Notes." in delivery.account.notes


def test_a_station_merged_over_its_rows(load):
    index = pd.MultiIndex.from_product(
        [["A", "B"], pd.date_range("2024-04-13", periods=2, freq="h")]
    )
    file = io.BytesIO()
    pd.DataFrame({HEADER[2]: [1, 2, 3, 4]}, index.set_names(HEADER[:2])).to_excel(file)
    assert load(file.getvalue()).observations[0].values.tolist() == [[1, 2], [3, 4]]


def test_date_cells_beside_clock_cells(load):
    rows = [["A", date(2024, 4, 3), time(hour), hour] for hour in (0, 13)]
    book = workbook(Data=[["station", "date", "time", "pm25 [ug/m3]"], *rows])
    assert series(load(book)) == {"2024-04-03 00": 0, "2024-04-03 13": 13}


def test_date_cells_may_be_days_or_midnights(load):
    book = workbook(Data=[HEADER, ["A", date(2024, 4, 3), 1]])
    with pytest.raises(TrueplumeError, match=r"--columns 'time=date'.*--timezone"):
        load(book)
    assert load(book, columns={"time": "date"}).observations[0].period == "day"
    assert "period" not in load(book, timezone="UTC").observations[0].attrs


def test_a_sheet_for_each_monitor(load):
    rows = [HEADER[1:], *([datetime(2024, 4, 13, hour), 1] for hour in range(4))]
    book = workbook(Twisp=rows, Omak=rows)
    with pytest.raises(TrueplumeError, match=r"same hours.*\{sheet\}"):
        load(book, station="Twisp")
    found = load(book, station="{sheet}").observations
    assert [array.station.item() for array in found] == ["Twisp", "Omak"]


def test_parquet_keeps_its_types_and_its_index(load):
    issued = pd.Timestamp("2024-04-13 02:00", tz="Europe/Paris")
    table = pd.DataFrame(
        {
            "station": pd.Categorical(["007", "B", None]),
            "issue_time": issued,
            "lead": pd.to_timedelta([6, 30, 6], "h"),
            "temp [K]": np.float32([280.1, np.nan, 1]),
            "tags": [["a"], [], []],
        }
    )
    text = "station,issue_time,lead,temp [K]\n007,2024-04-13T00Z,6,280.1\nB,2024-04-13T00Z,30,"
    delivery = load(table.set_index(["station", "issue_time"]).to_parquet())
    xr.testing.assert_identical(*delivery.forecasts, *load(text).forecasts)
    assert delivery.account.set_aside == {"no station": 1}
    unnamed = pd.DataFrame({"pm25 [ug/m3]": [4]}, pd.DatetimeIndex([issued]))
    assert series(load(unnamed.to_parquet(), station="A")) == {"2024-04-13 00": 4}


@pytest.mark.parametrize(
    "whole", [workbook(Data=[HEADER]), pd.DataFrame({"time": [1]}).to_parquet()], ids=["xlsx", "pq"]
)
def test_a_file_cut_short(load, whole):
    with pytest.raises(TrueplumeError, match="again"):
        load(whole[:-40])


EBAM = """E-BAM data report
Station, 1

Time,ConcRT(mg/m3),ConcHR(mg/m3),Flow(lpm),WS(m/s),AT(C),Type
2024-08-21 11:00,0.5,0.020,16.7,1,10,PM 2.5
2024-08-21 11:30,0.5,0.020,16.7,1,20,PM 2.5
2024-08-21 12:00,0.5,0.300,16.7,1,20,PM 2.5
2024-08-21 12:30,0.5,0.300,16.7,1,30,PM 2.5
"""


def test_an_ebam_is_added_in_one_command(tmp_path, capsys):
    (tmp_path / "ebam.csv").write_text(EBAM.replace("Time", "Time (PST)"))
    words = ["--station", "Twisp", "--position", "48.36,-120.12"]
    run = command_line(capsys)
    assert (
        "4 rows read, 4 kept" in run("ingest", tmp_path / "ws", tmp_path / "ebam.csv", *words).out
    )
    workspace = Workspace.create(tmp_path / "ws")
    assert set(workspace.variables()) == {"pm25", "temperature", "wind_speed"}
    stored = workspace.observations("pm25").read().sel(station="Twisp").dropna("time")
    assert (list(stored.time.dt.hour), list(stored)) == ([18, 19], [20, 300])
    station = workspace.stations().loc["Twisp", ["name", "lat", "lon", "gmt_offset"]]
    assert list(station) == ["Twisp", 48.36, -120.12, -8]
    assert "LAT,LON" in run("ingest", tmp_path / "ws", tmp_path / "ebam.csv", "--position", 48).err


def test_an_ebams_zone_and_inlet_are_not_guessed(load):
    with pytest.raises(TrueplumeError, match="--timezone"):
        load(EBAM, station="Twisp")
    hints = {"station": "Twisp", "timezone": "UTC"}
    assert load(EBAM.replace("PM 2.5", "PM 10"), **hints).observations[0].name == "pm10"
    unsaid = EBAM.replace("PM 2.5", "")
    names = [load(unsaid, **hints, variable=v).observations[0].name for v in ("PM10", "o3")]
    assert names == ["pm10", "pm25"]
    chosen = load(EBAM, **hints, columns={"ConcRT": "pm25"})
    assert series(chosen) == {"2024-08-21 11": 0.5, "2024-08-21 12": 0.5}


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("UTCDateTime,mac_address,pressure,pm2_5_cf_1,pm2_5_atm", "2024/07/01T05:{}:00z"),
        (
            "created_at,entry_id,Temperature_F,PM2.5_CF1_ug/m3,PM2.5_ATM_ug/m3",
            "2024-07-01 05:{} UTC",
        ),
    ],
)
def test_a_purpleair_is_averaged_over_the_hour(load, header, stamp):
    rows = [f"{stamp.format(minute)},1,90,99,{minute}" for minute in range(10, 60, 10)]
    delivery = load("\n".join([header, *rows]), station="Omak")
    assert len(delivery.observations) == 1
    assert series(delivery) == {"2024-07-01 05": 30}
    assert "no correction" in str(delivery.account)
