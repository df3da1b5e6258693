"""Real agency files, against readings by the standard library."""

import csv
import io
import json
import struct
import zipfile
from datetime import datetime, timedelta

import pytest
import shapely
from agency_files import held, stamps_of
from pytest import approx

from trueplume.engine import TrueplumeError, Workspace, ingest
from trueplume.engine.pipeline import layers


@pytest.fixture
def formats(shared):
    return shared / "data/formats"


def lines(path, encoding, separator):
    return list(csv.reader(path.read_text(encoding).split("\n")[:-1], delimiter=separator))


def records(text, separator=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=separator))


def site(text, agency=""):
    if len(text) == 9 and agency.startswith("Japan"):
        return "392" + text
    return text[3:] if len(text) == 12 and text[:3] == "840" else text.upper()


def hour(moment):
    return f"{moment + timedelta(minutes=30):%Y-%m-%dT%H}"


def positions(folder):
    table = Workspace(folder / "w").stations()
    return dict(zip(table.index, zip(table["lat"], table["lon"], strict=True), strict=True))


@pytest.mark.parametrize("name", ["HourlyData_2024041718.dat", "HourlyData_2024041719.dat"])
def test_hourly_data(formats, tmp_path, name):
    rows = lines(formats / "airnow" / name, "latin-1", "|")
    (account,) = ingest(tmp_path / "w", formats / "airnow" / name).accounts

    def reading(parameter, later=0, scale=1):
        return {
            (site(r[2]), hour(datetime.strptime(r[0] + r[1], "%m/%d/%y%H:%M") + shift)): scale
            * float(r[7])
            for shift in [timedelta(hours=later)]
            for r in rows
            if r[5] == parameter
        }

    expected = {
        "pm25": reading("PM2.5"),
        "pm10": reading("PM10"),
        "o3": reading("OZONE"),
        "no2": reading("NO2"),
        "nox": reading("NOX"),
        "temperature": reading("TEMP", 1),
        "relative_humidity": reading("RHUM", 1),
        "pressure": reading("BARPR", 1),
        "shortwave": reading("SRAD", 1),
        "precipitation": reading("PRECIP", 1),
        "wind_speed": reading("RWS", 1, 1852 / 3600) | reading("WS", 1),
        "wind_direction": reading("WD", 1) | reading("RWD", 1),
    }
    assert Workspace(tmp_path / "w").variables() == sorted(expected)
    for variable, values in expected.items():
        assert held(tmp_path, variable) == approx(values), variable
    assert (account.read, account.kept) == (len(rows), sum(map(len, expected.values())))


def test_hourly_aq_obs(formats, tmp_path):
    path = formats / "airnow/HourlyAQObs_2024041718.dat"
    rows = records(path.read_text("utf-8"))
    (account,) = ingest(tmp_path / "w", path).accounts
    columns = {"pm25": "PM25", "pm10": "PM10", "o3": "OZONE", "no2": "NO2"}
    for variable, title in columns.items():
        expected = {(site(r["AQSID"]), "2024-04-17T18"): float(r[title]) for r in rows if r[title]}
        assert held(tmp_path, variable) == approx(expected)
    reporting = [row for row in rows if any(row[title] for title in columns.values())]
    assert (account.read, account.kept) == (len(rows), len(reporting))
    assert positions(tmp_path) == {
        site(row["AQSID"], row["DataSource"]): (float(row["Latitude"]), float(row["Longitude"]))
        for row in reporting + [row for row in rows if row["Status"] == "Active"]
        if float(row["Latitude"])
    }


def test_the_first_site_list(formats, tmp_path):
    path = formats / "airnow/monitoring_site_locations.dat"
    ingest(tmp_path / "w", path)
    rows = [row for row in lines(path, "cp850", "|") if float(row[8]) or float(row[9])]
    assert positions(tmp_path) == {site(r[0], r[6]): (float(r[8]), float(r[9])) for r in rows}
    stations = Workspace(tmp_path / "w").stations()
    assert stations.loc["80011G003", "name"] == "Estación San Juanico"
    assert stations.loc["484391002", ["state", "gmt_offset"]].tolist() == ["TX", -6]


def test_the_second_site_list(formats, tmp_path):
    path = formats / "airnow/Monitoring_Site_Locations_V2.dat"
    ingest(tmp_path / "w", path)
    rows = sorted(records(path.read_text("utf-8"), "|"), key=lambda r: r["Status"] == "Active")
    places = [
        (
            site(r["StationID"], r["AgencyName"]),
            float(r["Latitude"] or 0),
            float(r["Longitude"] or 0),
        )
        for r in rows
    ]
    found = positions(tmp_path)
    assert found == {id_: (lat, lon) for id_, lat, lon in places if (lat or lon) and lon <= 180}
    assert found["040131030"][1] < 0 < found["392040131030"][1]  # Arizona and Japan
    assert "CC0010102" in found


def test_the_api(formats, tmp_path):
    path = formats / "airnow/api_aq_data_verbose.json"
    ingest(tmp_path / "w", path)
    rows = json.loads(path.read_text())
    expected = {(r["FullAQSCode"][-9:], r["UTC"][:13]): r["RawConcentration"] for r in rows}
    assert held(tmp_path) == approx(expected)
    assert positions(tmp_path) == {
        r["FullAQSCode"][-9:]: (r["Latitude"], r["Longitude"]) for r in rows
    }


@pytest.mark.parametrize("name", ["aqs_daily_88101_triangle.csv", "daily_88101_20160115.zip"])
def test_aqs_daily(formats, tmp_path, name):
    path = formats / "aqs" / name
    text = (zipfile.Path(path, f"{path.stem}.csv") if path.suffix == ".zip" else path).read_text()
    header, body = text.split("\n", 1)
    rows = records(header.replace(".", " ") + "\n" + body)
    expected, places = {}, {}
    for row in sorted(rows, key=lambda r: (-int(r["POC"]), r["Sample Duration"] != "1 HOUR")):
        short = row["Sample Duration"] == "1 HOUR" and int(row["Observation Count"]) < 18
        if row["Event Type"] != "Excluded" and not short:
            id_ = "{:02}{:03}{:04}".format(*map(int, list(row.values())[:3]))
            expected[id_, row["Date Local"]] = float(row["Arithmetic Mean"])
            places[id_] = (float(row["Latitude"]), float(row["Longitude"]))
    (account,) = ingest(tmp_path / "w", path).accounts
    assert held(tmp_path, daily=True) == approx(expected)
    assert positions(tmp_path) == places
    assert (account.read, account.kept) == (len(rows), len(expected))


def test_openaq(formats, tmp_path):
    path = formats / "openaq/openaq_location_1274950_measurments.csv"
    ingest(tmp_path / "w", path)
    for variable, scale in {"pm25": 1, "o3": 1000, "no2": 1000, "nox": 1000}.items():
        expected = {
            ("1274950", hour(datetime.fromisoformat(r["datetimeUtc"]) - timedelta(hours=1))): scale
            * float(r["value"])
            for r in records(path.read_text("utf-8"))
            if r["parameter"] == variable
        }
        assert held(tmp_path, variable) == approx(expected)
    assert positions(tmp_path) == {"1274950": (43.709444, -79.5435)}


def moment(text):
    return datetime.strptime(text, "%Y%j %H%M")


def check_plumes(folder, day, expected):
    workspace = Workspace(folder / "w")
    assert layers.days_held(workspace)["plumes"].astype(str).tolist() == [day]
    table = layers.plumes(workspace)
    assert table[["start", "end", "density"]].values.tolist() == [
        [moment(start), moment(end), density] for _, start, end, density in expected
    ]
    for shape, (ring, *_) in zip(table["geometry"], expected, strict=True):
        drawn = shapely.Polygon(ring)
        assert shape.is_valid
        assert (shape.bounds, shape.area) == (drawn.bounds, approx(drawn.area, rel=0.01))


@pytest.mark.parametrize("day", ["2018-12-30", "2018-12-31", "2022-06-10", "2022-06-13"])
def test_smoke_shapefiles(formats, tmp_path, day):
    stem = f"hms_smoke{day.replace('-', '')}"
    shp, dbf = ((formats / "hms" / f"{stem}.{part}").read_bytes() for part in ("shp", "dbf"))
    count, first, size = struct.unpack("<4xIHH", dbf[:12])
    widths, at, expected = dbf[48 : first - 1 : 32], 100, []
    for start in range(first, first + count * size, size):
        fields = struct.unpack("x" + "".join(f"{w}s" for w in widths), dbf[start : start + size])
        parts, points = struct.unpack_from("<2i", shp, at + 44)
        at += 52 + 4 * parts + 16 * points
        ring = list(struct.iter_unpack("<2d", shp[at - 16 * points : at]))
        expected.append((ring, *(field.decode().strip().lower() for field in fields[1:])))
    (account,) = ingest(tmp_path / "w", sorted((formats / "hms").glob(f"{stem}.*"))).accounts
    assert account.kept == count
    check_plumes(tmp_path, day, expected)


def test_smoke_geojson(formats, tmp_path):
    path, words = (
        formats / "hms/hms-smoke_2022-06-15.geojson",
        {5: "light", 16: "medium", 27: "heavy"},
    )
    ingest(tmp_path / "w", path)
    expected = [
        (feature["geometry"]["coordinates"][0], told["Start"], told["End"], words[told["Density"]])
        for feature in json.loads(path.read_text())["features"]
        for told in [feature["properties"]["properties"]]
    ]
    check_plumes(tmp_path, "2022-06-15", expected)


def test_fire_geojson(formats, tmp_path):
    path = formats / "hms/hms-fires_2022-06-15.geojson"
    ingest(tmp_path / "w", path)
    rows = [feature["properties"] for feature in json.loads(path.read_text())["features"]]
    table = layers.fires(Workspace(tmp_path / "w"))
    assert table["time"].tolist() == [moment(f"{r['YearDay']} {r['Time']}") for r in rows]
    assert table["power"].isna().tolist() == [r["Fire RadPower"] == "-999.000" for r in rows]
    for column, title in {"lat": "Lat", "lon": "Lon", "power": "Fire RadPower"}.items():
        assert table[column].fillna(-999).tolist() == approx([float(r[title]) for r in rows])


def test_the_list_of_sources_is_refused(formats, tmp_path):
    with pytest.raises(TrueplumeError, match=r"sources\.csv.*file,repository"):
        ingest(tmp_path / "w", formats / "sources.csv")


def test_all_together_and_again(formats, tmp_path):
    folders = [formats / name for name in ("airnow", "aqs", "openaq", "hms")]
    ingest(tmp_path / "w", folders)
    before = stamps_of(tmp_path / "w")
    assert "already held" in str(ingest(tmp_path / "w", folders))
    assert stamps_of(tmp_path / "w") == before
    # From the API and from HourlyData, under one id.
    assert {("060371103", "2024-01-01T00"), ("060371103", "2024-04-17T19")} <= held(tmp_path).keys()
