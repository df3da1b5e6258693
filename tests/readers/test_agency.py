"""Agency files built to the published layouts, and as spreadsheets save them."""

import io
import json
from datetime import datetime, time

import openpyxl
import pytest
from agency_files import (
    AQS_DAILY,
    AQS_HOURLY,
    LOS_ANGELES,
    MICROGRAMS,
    add,
    aqs_row,
    held,
    hourly_row,
    site_row,
)
from hypothesis import given
from hypothesis import strategies as st

from trueplume.engine import TrueplumeError, Workspace
from trueplume.engine.readers import limits, read

HERE = (LOS_ANGELES, "2024-04-17T18")
ARCHIVE = (
    '"location_id","sensors_id","location","datetime","lat","lon","parameter","units","value"\n'
)


def api(**changes):
    record = {"Latitude": 34.07, "Longitude": -118.23, "UTC": "2024-04-17T18:00", "Value": 99}
    record |= {"Parameter": "PM2.5", "Unit": "UG/M3", "RawConcentration": 7.5}
    record |= {"IntlAQSCode": f"840{LOS_ANGELES}"} | changes
    return {key: value for key, value in record.items() if value is not None}


def archive_row(clock, value, sensor=1, what='"pm25","µg/m³"'):
    return f'7,{sensor},"A, B","2024-04-17T{clock}:00-07:00","34.07","-118.23",{what},"{value}"\n'


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


SAME = {
    "HourlyData": hourly_row(7.5),
    "AQS": AQS_HOURLY + aqs_row(7.5),
    "AQS from R": AQS_HOURLY.replace(" ", ".") + aqs_row(7.5).replace('"06","037"', "6,37"),
    "API": json.dumps([api(), api(UTC="2024-04-17T19:00", RawConcentration=-999)]),
    "commas": "4/17/2024,6:00 PM,60371103,Main,-8,PM2.5,UG/M3,7.5,AQMD,,\r\n,,,,,,,,,,\r\n",
    "semicolons": "Werte\n17.04.2024;18:00:00;60371103;Main;-8;PM2.5;UG/M3;7,5;AQMD\n",
    "UTF-16": hourly_row(7.5).replace("|", "\t").encode("utf-16"),
    "Latin-1": hourly_row(7.5).replace("Main", "Québec").encode("latin-1"),
    "a stray byte": hourly_row(7.5).encode().replace(b"Main", b"\x81\xe9"),
    "workbook": workbook(
        [datetime(2024, 4, 17), time(18), 840060371103, "Main", -8, "PM2.5", "UG/M3", 7.5, "AQMD"]
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_one_reading_in_many_forms(tmp_path, form):
    add(tmp_path, SAME[form])
    assert held(tmp_path) == {HERE: 7.5}


REFUSED = {
    "includerawconcentrations=1": json.dumps([api(RawConcentration=None)]),
    "JSON is cut short": json.dumps([api()])[:-9],
    "neither AirNow": '{"answer": 42}',
    "have a, b": '[{"a": 1, "b": 2}]',
    "spreadsheet rounded": hourly_row(1) + hourly_row(2, "8.4006E+11"),
    "--date-order": hourly_row(1, when="03/04/2024|18:00").replace("|", ","),
    "thousands mark": hourly_row("1,675"),
    "unknown unit.*--units": hourly_row(1, what="PM2.5|GRAINS"),
    "unreadable time": AQS_HOURLY + aqs_row(1, time="noon"),
    "lost its offset": ARCHIVE + archive_row("12:00", 5).replace("-07:00", ""),
    "no text": hourly_row(1) * 200 + "\0" * 50,
    "opens a quote": hourly_row(1) + hourly_row(2).replace("Main", '"Main') + hourly_row(3),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_file_and_the_cause(tmp_path, message):
    with pytest.raises(TrueplumeError, match=f"file1: .*{message}"):
        add(tmp_path, hourly_row(5), REFUSED[message])
    assert not (tmp_path / "w").exists()


def test_a_file_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "AGENCY_BYTES", 10)
    with pytest.raises(TrueplumeError, match="past the limit"):
        add(tmp_path, hourly_row(5))


def test_options_fill_what_the_file_leaves_open(tmp_path):
    text = hourly_row(1, when="03/04/2024|18:00", what="PM2.5|").replace("|", ",")
    add(tmp_path, text, date_order="dmy", units={"pm25": "mg/m3"})
    assert held(tmp_path) == {(LOS_ANGELES, "2024-04-03T18"): 1000}


def test_airnows_own_dates_begin_with_the_month(tmp_path):
    add(tmp_path, hourly_row(1, when="03/04/24|18:00"), date_order="dmy")
    assert list(held(tmp_path)) == [(LOS_ANGELES, "2024-03-04T18")]


def test_weather_is_dated_when_its_hour_is_over(tmp_path):
    fahrenheit = aqs_row(68, code=62101, unit="Degrees Fahrenheit")
    add(tmp_path, hourly_row(2, what="PRECIP|MM"), AQS_HOURLY + fahrenheit)
    assert held(tmp_path, "precipitation") == {(LOS_ANGELES, "2024-04-17T19"): 2}
    assert held(tmp_path, "temperature") == {(LOS_ANGELES, "2024-04-17T19"): 68}


def test_parts_per_million_become_whole_parts_per_billion(tmp_path):
    rows = (
        aqs_row(f"0.{ppb:03}", code=44201, unit="Parts per million").replace("1103", f"{ppb:04}")
        for ppb in range(200)
    )
    add(tmp_path, AQS_HOURLY + "".join(rows))
    assert list(held(tmp_path, "o3").values()) == list(range(200))


def test_the_days_of_aqs(tmp_path):
    def day(date, code, duration, count, mean, highest, standard="", event="None"):
        unit = MICROGRAMS if code == 88101 else "Parts per million"
        return (
            f"6,37,1103,{code},1,34.07,-118.23,{duration},{standard},2024-07-0{date},{unit},"
            f"{event},{count},{mean},{highest}\n"
        )

    eight = "8-HR RUN AVG BEGIN HOUR"
    rows = [
        day(1, 88101, "1 HOUR", 24, 80, 200, event="Included"),
        day(1, 88101, "1 HOUR", 20, 6, 9, event="Excluded"),
        day(2, 88101, "1 HOUR", 17, 7, 9),
        day(3, 88101, "1 HOUR", 18, 8, 9),
        day(1, 44201, eight, 17, 0.04, 0.06, "Ozone 8-hour 2015"),
        day(1, 44201, eight, 24, 0.04, 0.062, "Ozone 8-Hour 2008"),
        day(1, 44201, "1 HOUR", 24, 0.04, 0.09),
        day(2, 44201, eight, 12, 0.04, 0.07, "Ozone 8-hour 2015"),
        day(3, 44201, eight, 12, 0.04, 0.071, "Ozone 8-hour 2015"),
        day(1, 42602, "1 HOUR", 24, 0.01, 0.03),
    ]
    add(tmp_path, AQS_DAILY + "".join(rows))
    found = {
        name: {date[-1]: value for (_, date), value in held(tmp_path, name, daily=True).items()}
        for name in ("pm25", "o3", "no2")
    }
    assert found == {"pm25": {"1": 80, "3": 8}, "o3": {"1": 60, "3": 71}, "no2": {"1": 30}}


def test_openaqs_archive_is_stamped_at_the_end(tmp_path):
    rows = archive_row("12:00", 5) + archive_row("12:00", 50, sensor=2) + archive_row("13:00", 6)
    add(tmp_path, ARCHIVE + rows + archive_row("12:00", 20, 3, '"temperature","c"'))
    assert held(tmp_path) == {("7", "2024-04-17T18"): 5, ("7", "2024-04-17T19"): 6}
    assert held(tmp_path, "temperature") == {("7", "2024-04-17T19"): 20}


def test_openaqs_short_periods_are_averaged_and_its_days_left_out(tmp_path):
    quarters = {"11:15": 1, "11:30": 2, "11:45": 3, "12:00": 6, "12:15": 9}
    days = (archive_row("00:00", 40, 2).replace("-17T", f"-2{day}T") for day in range(4))
    rows = [*(archive_row(*reading) for reading in quarters.items()), *days]
    assert "4 set aside: a sensor that reports daily" in str(add(tmp_path, ARCHIVE + "".join(rows)))
    assert held(tmp_path) == {("7", "2024-04-17T18"): 3, ("7", "2024-04-17T19"): 9}


def test_a_retired_twin_and_a_site_at_zero_move_no_station(tmp_path):
    add(tmp_path, site_row() + site_row(f"840{LOS_ANGELES}", 35, status="Inactive"))
    add(tmp_path, site_row(lat=0, lon=0, offset=0))
    row = Workspace(tmp_path / "w").stations().loc[LOS_ANGELES]
    assert row[["lat", "gmt_offset"]].tolist() == [34.07, -8]


@pytest.mark.parametrize("order", ["list first", "list last", "list stored"])
def test_a_region_settles_files_without_positions_by_the_lists(tmp_path, order):
    sites = site_row() + site_row("484391002", 32.8, -97.4, -6)
    data = hourly_row(1) + hourly_row(2, "484391002") + hourly_row(3, "010499991")
    if order == "list stored":
        add(tmp_path, sites)
    files = {"list first": [sites, data], "list last": [data, sites], "list stored": [data]}[order]
    report = add(tmp_path, *files, region=(-125, 30, -110, 40))
    assert "3 rows read, 1 kept\n  2 set aside: a site that no list places" in str(report)
    assert held(tmp_path) == {HERE: 1}
    assert len(Workspace(tmp_path / "w").stations()) == 1 + (order == "list stored")


def test_a_region_without_any_position(tmp_path):
    with pytest.raises(TrueplumeError, match="needs a list of sites"):
        add(tmp_path, hourly_row(1), region=(-125, 30, -110, 40))
    report = add(tmp_path, AQS_HOURLY + aqs_row(1), region=(0, 30, 10, 40))
    assert (report.accounts[0].kept, Workspace(tmp_path / "w").variables()) == (0, [])


@given(
    st.lists(
        st.tuples(
            st.integers(1, 3), st.integers(0, 2), st.sampled_from(["1", "2.5", "-999", "", "cut"])
        ),
        max_size=12,
    )
)
def test_every_row_is_kept_or_set_aside(tmp_path_factory, rows):
    rows, text, expected = [(1, 0, "4"), *rows], "", {}
    for site, hour, value in rows:
        line = hourly_row(value, f"06037000{site}", f"04/17/24|0{hour}:00")
        text += line[:45] + "\n" if value == "cut" else line
        if value[:1].isdigit():
            expected[site, hour] = float(value)
    path = tmp_path_factory.getbasetemp() / "rows.dat"
    path.write_text(text)
    delivery = read(path)
    found = delivery.observations[0].to_series().dropna()
    assert {(int(site[-1]), when.hour): v for (site, when), v in found.items()} == expected
    assert (delivery.account.read, delivery.account.kept) == (len(rows), len(expected))
