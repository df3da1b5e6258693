import gzip
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from tables import series

from trueplume.engine.readers import limits, read
from trueplume.engine.schema.errors import TrueplumeError

OBSERVED = "station,time,pm25 [ug/m3]\n"
CLEAN = (
    OBSERVED + "007,2024-04-13T00:00Z,12.5\n007,2024-04-13T01:00Z,1675\nNA,2024-04-13T01:00Z,-2.1\n"
)


def rows(*cells, header=OBSERVED):
    return header + "".join(f"A,{row}\n" for row in cells)


def test_observations_follow_the_layout(load):
    delivery = load(CLEAN)
    times = np.array(["2024-04-13T00", "2024-04-13T01"], "datetime64[s]")
    expected = xr.DataArray(
        np.float32([[12.5, 1675], [np.nan, -2.1]]),
        {"station": ["007", "NA"], "time": times},
        name="pm25",
        attrs={"units": "ug/m3"},
    )
    (found,) = delivery.observations
    xr.testing.assert_identical(found, expected)
    assert (found.dtype, found.time.dtype) == (np.float32, times.dtype)
    assert str(delivery.account) == "table: observations, 3 rows read, 3 kept"


SAVED_AS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("ug/m3", "µg/m³").encode("cp1252"),
    "unit without brackets": CLEAN.replace(" [ug/m3]", "_ug_m3"),
    "capitals": CLEAN.replace("ug/m3", "µg/m³").upper(),
    "row of units": CLEAN.replace(" [ug/m3]", "\n,UTC,µg/m³"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace("1675", "1 675").replace(",", ";").replace(".", ","),
    "thousands point": CLEAN.replace(",", ";").replace(".", ",").replace("1675", "1.675"),
    "thousands comma": CLEAN.replace("1675", '"1,675"'),
    "spaces": CLEAN.replace(",", " , "),
    "other names": CLEAN.replace(OBSERVED, "Site ID,Date Time,PM 2.5 (µg/m³)\n"),
    "title": "Station: all, Date: April\nsite,date\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "rows end in a comma": CLEAN.replace("5\n", "5,\n"),
    "header ends in a comma": CLEAN.replace("]\n", "],\n"),
    "date and clock apart": CLEAN.replace("time", "date,time").replace("T0", ",0"),
    "midnight dropped": CLEAN.replace("T00:00Z", "").replace("Z", ""),
    "accounting": CLEAN.replace("-2.1", "(2.1)"),
    "zeros guarded": CLEAN.replace("007", '="007"'),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_saved_equals_the_clean_one(load, form):
    delivery = load(SAVED_AS[form])
    xr.testing.assert_identical(delivery.observations[0], load(CLEAN).observations[0])
    assert (delivery.account.read, delivery.account.kept) == (3, 3)


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-04-13 15:00",
        "2024/4/13 3:00 PM",
        "13.04.2024 15:00",
        "4/13/24 3 pm",
        "13-Apr-2024 15:00:00",
        '"Sat, April 13, 2024 15:00 GMT"',
        "2024041315",
        "20240413T1500Z",
        "2024-04-13T10:00-05:00",
        "2024-04-13 11:00 EDT",
        "2024-04-13T20:00+0530",
        "2024-04-13T15:26Z",
        "2024-04-13T14:59:59.9999Z",
        "45395.625",
        "1713020400",
    ],
)
def test_spellings_of_a_time(load, stamp):
    assert series(load(rows(f"{stamp},1"))) == {"2024-04-13 15": 1}


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M", "%b %d %Y %I:%M %p", "%Y%m%d%H%M"]),
    st.integers(-12, 14),
)
def test_any_local_time_lands_on_its_nearest_utc_hour(load, moment, form, offset):
    local = moment + timedelta(hours=offset)
    delivery = load(rows(f"{local:{form}},1"), date_order="dmy", timezone=f"UTC{offset:+}")
    assert series(delivery) == {f"{moment + timedelta(minutes=30):%Y-%m-%d %H}": 1}


def test_day_or_month_first(load):
    table = rows("03/04/2024 05:00,1")
    with pytest.raises(TrueplumeError, match=r"line 2 \('03/04/2024 05:00'\).*--date-order"):
        load(table)
    assert list(series(load(table, date_order="dmy"))) == ["2024-04-03 05"]
    assert list(series(load(table, date_order="mdy"))) == ["2024-03-04 05"]
    assert "2024-03-04 05" in series(load(table + "A,03/25/2024 05:00,2"))


def test_the_assumed_zone_is_noted_and_a_hint_never_overrules_an_offset(load):
    assert "--timezone" in str(load(rows("2024-04-13 15:00,1")).account)
    assert series(load(rows("2024-04-13 15:00Z,1"), timezone="Asia/Tokyo")) == {"2024-04-13 15": 1}


@pytest.mark.parametrize("direction", [1, -1])
def test_the_hour_that_comes_twice(load, direction):
    cells = [f"2024-11-03 0{hour}:00,{value}" for value, hour in enumerate([0, 1, 1, 2])]
    delivery = load(rows(*cells[::direction]), timezone="America/New_York")
    assert series(delivery) == {f"2024-11-03 0{4 + value}": value for value in range(4)}


def test_the_hour_that_never_came(load):
    delivery = load(rows("2024-03-10 02:00,1", "2024-03-10 03:00,2"), timezone="America/New_York")
    assert series(delivery) == {"2024-03-10 07": 2}
    assert delivery.account.set_aside == {"a time that the clocks skipped": 1}


def test_parts_of_an_hour_are_combined_by_each_variables_rule(load):
    header = "station,time,pm25 [ug/m3],rain [mm],gust [m/s],wdir [deg]\n"
    cells = ["00:00Z,10,1,9,350", "00:15Z,20,2,3,20", "00:30Z,30,3,7,", "00:45Z,40,4,5,"]
    delivery = load(rows(*(f"2024-01-01T{row}" for row in cells), header=header))
    assert [series(delivery, variable) for variable in range(4)] == [
        {"2024-01-01 00": 25},
        {"2024-01-01 00": 1, "2024-01-01 01": 9},
        {"2024-01-01 00": 9, "2024-01-01 01": 7},
        {"2024-01-01 00": 5},
    ]


def test_missing_values(load):
    cells = ["-999", "-9999.0", "NA", "n/a", "", "inf", "<5", "3"]
    delivery = load(rows(*(f"2024-01-01T0{hour}:00Z,{cell}" for hour, cell in enumerate(cells))))
    assert series(delivery) == {"2024-01-01 07": 3}
    assert delivery.account.notes == ["pm25: 1 not numbers and so missing, first on line 8 ('<5')."]


def test_faulty_rows_are_counted_and_the_later_row_wins(load):
    faults = "A,2024-01-01T00:00Z\nA,2024-01-01T00:00Z,1,5\n,2024-01-01T00:00Z,1\nA,soon,1\n"
    table = OBSERVED + faults + "A,0224-01-01T00:00Z,1\nA,2024-01-01T00:00Z,1\n"
    delivery = load(table + "A,2024-01-01T01:00+01:00,2\n")
    assert series(delivery) == {"2024-01-01 00": 2}
    assert (delivery.account.read, delivery.account.kept) == (7, 1)
    assert list(delivery.account.set_aside.values()) == [2, 1, 1, 1, 1]
    assert "First with an unreadable time: line 5 ('soon')." in delivery.account.notes


def test_lines_are_counted_across_blocks(load, monkeypatch):
    monkeypatch.setattr("trueplume.engine.readers.delimited._BLOCK", 40)
    delivery = load(CLEAN + "\nshort\n" + "A,2024-01-01T00:00Z,1,\n" * 5 + "A,soon,1\n")
    assert "First with an unreadable time: line 12 ('soon')." in delivery.account.notes


def test_columns_and_units(load):
    header = "station,time,Ozone [PPMV],pm25,CO (ppm),flag\n"
    table = rows("2024-01-01T00:00Z,0.04,3,0.2,ok", header=header)
    delivery = load(table, units={"PM2.5": "µg/m³", "o3": "ppb"})
    units = {array.name: array.attrs["units"] for array in delivery.observations}
    assert units == {"o3": "ppm", "pm25": "ug/m3", "co": "ppm"}
    assert "flag" in delivery.account.notes[0]


def test_an_ensemble(load):
    header = "station,issue_time,valid_time,member,temp [K]\n"
    cells = ["01T12:00Z,2024-01-02T00:00Z,2,1", "01T12:00Z,2024-01-01T12:00Z,01,2"]
    cells += ["01T12:00Z,2024-01-01T11:00Z,2,3", "01T12:00Z,2042-01-02T00:00Z,2,4"]
    delivery = load(rows(*(f"2024-01-{row}" for row in cells), header=header))
    (found,) = delivery.forecasts
    assert found.dims == ("station", "cycle", "lead", "member")
    assert found.cycle.values == np.datetime64("2024-01-01T12")
    assert (list(found.lead), list(found.member)) == ([0, 12], ["01", "2"])
    np.testing.assert_equal(found.values[0, 0], [[2, np.nan], [np.nan, 1]])
    assert delivery.account.kept == 2


def test_a_daily_export_reads_back(load):
    header = "station,issue_time,date,pm25 [ug/m3],aqi,category\n"
    cells = "'-1,2024-01-01T12:00Z,2024-01-01,1,6,Good\n'-1,2024-01-01T12:00Z,2024-01-02,2,9,Good"
    (found,) = load(header + cells, timezone="Asia/Tokyo").forecasts
    assert found.attrs == {"units": "ug/m3", "period": "day"}
    assert (list(found.station), list(found.lead)) == (["-1"], [-12, 12])


def test_ids_that_look_alike_are_one_station(load):
    ids = ["São Paulo", "Sa\u0303o Paulo", " São\u00a0Paulo "]
    table = OBSERVED + "".join(f"{name},2024-01-0{day},1\n" for day, name in enumerate(ids, 1))
    assert list(load(table).observations[0].station) == ["São Paulo"]
    assert list(load("station,lat,lon\n1.0,5,5\n10.0,5,5\n").stations.index) == ["1", "10"]
    assert list(load("station;lat;lon\n1.023;5;5\n17;5;5\n").stations.index) == ["1023", "17"]


def test_an_issue_time_hint_serves_forecasts_only(load):
    hint = {"issue_time": "2024-04-12 20:00", "timezone": "UTC+2"}
    assert list(load(CLEAN.replace("time", "valid_time"), **hint).forecasts[0].lead) == [6, 7]
    assert load(CLEAN, **hint).account.kind == "observations"


def test_stations(load):
    stations = load(
        "Site,Site Name,Latitude,Longitude,Elevation (m),County,Land Use\n"
        "NA,Old,1,1,1,001,x\n"
        "007,'=Hill,34.5,241.75,-999,037,urban\n"
        "NA,,0,0,12,101,\n"
        "B,Bay,33.5° S,70.5 W,3,101,port\n"
        "Total,,2,312,15,,\n"
    ).stations
    assert list(stations.index) == ["007", "B", "NA"]
    np.testing.assert_equal(
        stations.to_dict("list"),
        {
            "name": ["=Hill", "Bay", "NA"],
            "lat": [34.5, -33.5, np.nan],
            "lon": [-118.25, -70.5, np.nan],
            "elevation": [np.nan, 3, 12],
            "county": ["037", "101", "101"],
            "land_use": ["urban", "port", ""],
        },
    )


REFUSED = {
    "is empty": "",
    "no rows": OBSERVED + "\n,,\n",
    "no kind of file": bytes(range(128)),
    "cut short": gzip.compress(CLEAN.encode())[:-12],
    "No header": "a,b\n1,2\n",
    "--columns TITLE=time": "station,pm25 [ug/m3]\nA,1\n",
    "unit of pm25.*--units pm25=ug/m3": CLEAN.replace(" [ug/m3]", ""),
    "'ppb', which does not convert": CLEAN.replace("ug/m3", "ppb"),
    "variable in value.*--variable.*--units": CLEAN.replace("pm25 [ug/m3]", "value"),
    "garbled.*--encoding": CLEAN.replace("pm25 [ug/m3]", "temp [¡C]"),
    "both hold pm25": "station,time,pm25 [ug/m3],PM2.5 [ug/m3]\nA,2024-01-01,1,2\n",
    "--issue-time": CLEAN.replace("time", "valid_time"),
    "local time.*--timezone": rows("2024-01-01 05:00,1").replace("time", "time_local"),
    "unreadable time: see line 2": rows("noon,1"),
    "holds no numbers": rows("2024-01-01,high", "2024-01-02,e9"),
    r"line 2 \('1,675'\) could have": rows('2024-01-01,"1,675"', "2024-01-02,3"),
    "Line 3 .* quote": rows("2024-01-01,1", '"2024-01-02,1', "2024-01-03,1"),
    "Line 2 .* quote": rows('2024-01-01,"1', "2024-01-02,1", "2024-01-03,1"),
    "separate files": rows("2024-01-01,1", "2024-01-02,1", "2024-01-03,1") + "B,2024-01-01 05:00,1",
    r"line 2 \('-118'\).*swapped": "station,lat,lon\nA,-118,34\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(load, message):
    with pytest.raises(TrueplumeError, match=f"(?s)^table: .*{message}"):
        load(REFUSED[message])


@pytest.mark.parametrize(("limit", "size"), [("TEXT_BYTES", 500), ("ROWS", 100), ("CELLS", 3)])
def test_limits(load, monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size)
    with pytest.raises(TrueplumeError, match="limit"):
        load(gzip.compress((CLEAN + "\n" * 1000).encode()))


def test_a_missing_file_or_a_folder(tmp_path):
    with pytest.raises(TrueplumeError, match="No such file"):
        read(tmp_path / "absent")
    with pytest.raises(TrueplumeError, match="folder"):
        read(tmp_path)


def test_a_table_needs_no_map_library(tmp_path):
    (tmp_path / "table").write_text(CLEAN)
    script = (
        "import sys, pathlib, trueplume.engine.readers as r; r.read(pathlib.Path('table'));"
        "assert not {'pyproj', 'netCDF4', 'scipy.spatial'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_real_ensemble_agrees_with_pandas(shared):
    path = shared / "data/rain-innsbruck/forecasts.csv.gz"
    expected = pd.read_csv(path).groupby("member")["precipitation [mm]"].sum()
    found = read(path).forecasts[0].sum(["station", "cycle", "lead"])
    np.testing.assert_allclose(found.sel(member=expected.index.astype(str)), expected, rtol=1e-4)
