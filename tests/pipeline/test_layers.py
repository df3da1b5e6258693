import json
import zipfile

import pandas as pd
import pytest
import shapefile
from agency_files import stamps_of

from trueplume.engine import TrueplumeError, Workspace, ingest
from trueplume.engine.pipeline import layers
from trueplume.engine.schema.period import Period

HEADER = "        Lon,        Lat, YearDay, Time,       Satellite, Method, Ecosystem,        FRP\n"
SQUARE = [(-120, 45), (-120, 46), (-119, 46), (-119, 45), (-120, 45)]


def fire(when="2024060, 0301", lon=-120.5, power=-999.0):
    return f"{lon:11f},  47.250000, {when},       GOES-WEST,  VIIRS,        24, {power:10.3f}\n"


def smoke(*plumes):
    features = [
        {
            "geometry": ring and {"type": "Polygon", "coordinates": [ring]},
            "properties": {"Start": "2024060 2200", "End": "2024061 0100", "Density": density},
        }
        for ring, density in plumes
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


@pytest.fixture
def add(tmp_path):
    def ingested(name, text, **options):
        (tmp_path / name).write_text(text)
        ingested.report = str(ingest(tmp_path / "w", tmp_path / name, **options))
        return Workspace(tmp_path / "w")

    return ingested


def days(workspace):
    return {kind: held.astype(str).tolist() for kind, held in layers.days_held(workspace).items()}


def test_a_days_fires_are_replaced_whole(add):
    workspace = add("hms_fire20240229.txt", HEADER + fire() + fire("2024061, 0010", power=2.5))
    table = layers.fires(workspace)
    assert table["time"].astype(str).tolist() == ["2024-02-29 03:01:00", "2024-03-01 00:10:00"]
    assert table[["lat", "lon", "power"]].fillna(-1).values.tolist() == [
        [47.25, -120.5, -1],
        [47.25, -120.5, 2.5],
    ]
    assert len(layers.fires(workspace, Period.of("2024-03-01", "2024-03-01"))) == 1
    assert days(workspace) == {"fires": ["2024-02-29"], "plumes": []}
    add("hms_fire20240229.txt", HEADER + fire(lon=-100))
    before = stamps_of(workspace.path)
    add("renamed.csv", HEADER + fire("2024060,301", lon=-100))
    assert layers.fires(workspace)["lon"].tolist() == [-100]
    assert stamps_of(workspace.path) == before
    assert workspace.owns(workspace.path / "layers/fires/2024-02-29.parquet")


def test_a_longer_file_is_split_by_day(add):
    workspace = add("year.txt", HEADER + fire("2023365, 2300") + fire("2024002, 0100"))
    assert days(workspace)["fires"] == ["2023-12-31", "2024-01-02"]


def test_an_empty_day_is_held_if_the_name_gives_it(add):
    add("hms_fire20240229.txt", HEADER)
    add("fires_2024-03-01.geojson", smoke())
    add("smoke_2024-03-02.geojson", smoke())
    workspace = add("smoke.geojson", smoke())
    assert "no day is held" in add.report
    assert days(workspace) == {"fires": ["2024-02-29", "2024-03-01"], "plumes": ["2024-03-02"]}
    assert list(layers.fires(workspace)) == ["lat", "lon", "time", "power"]
    assert layers.plumes(workspace, Period.of("1999-01-01", "1999-01-01")).empty


def test_densities_and_outlines_drawn_by_hand(add):
    crossed = [(0, 0), (2, 2), (2, 0), (0, 2), (0, 0)]
    plumes = (SQUARE, "Heavy"), (SQUARE[:-1], "16.000"), (crossed, "NA"), (SQUARE[:2], 5), (None, 5)
    workspace = add("smoke.json", smoke(*plumes))
    table = layers.plumes(workspace, Period.of("2024-03-01T00:30", "2024-03-01T00:30"))
    assert table["density"].tolist() == ["heavy", "medium", "unknown"]
    assert [shape.area for shape in table["geometry"]] == [1, 1, 2]
    assert "2 set aside: no outline" in add.report
    assert layers.plumes(workspace, Period.of("2024-03-01T02:00")).empty


@pytest.mark.parametrize(
    ("west", "east", "count"), [(-119.5, -100, 1), (170, -121, 0), (230, 250, 1)]
)
def test_a_region_keeps_what_touches_it(add, west, east, count):
    add("smoke.json", smoke((SQUARE, 5)), region=(west, 40, east, 50))
    workspace = add("fire.txt", HEADER + fire(lon=-119), region=(west, 40, east, 50))
    assert (len(layers.plumes(workspace)), len(layers.fires(workspace))) == (count, count)
    assert days(workspace) == {"fires": ["2024-02-29"], "plumes": ["2024-02-29"]}


def test_fires_as_a_shapefile(tmp_path):
    with shapefile.Writer(tmp_path / "f") as file:
        for name, kind in {"YearDay": "N", "Time": "C", "FRP": "N"}.items():
            file.field(name, kind)
        file.point(-120.5, 47.25)
        file.record(2024060, "0301", 12)
    ingest(tmp_path / "w", tmp_path / "f.shp")
    found = layers.fires(Workspace(tmp_path / "w")).values.tolist()
    assert found == [[47.25, -120.5, pd.Timestamp("2024-02-29T03:01"), 12]]


def test_a_zipped_shapefile_and_broken_ones(tmp_path):
    with shapefile.Writer(tmp_path / "s") as file:
        for name in ("Start", "End", "Density"):
            file.field(name, "C")
        file.poly([SQUARE])
        file.record("2024060 1200", "2024060 1500", "Medium")
    with zipfile.ZipFile(tmp_path / "hms.zip", "w") as archive:
        for part in ("shp", "shx", "dbf"):
            archive.write(tmp_path / f"s.{part}", f"hms_smoke20240229.{part}")
    ingest(tmp_path / "w", tmp_path / "hms.zip")
    ((shape, *rest),) = layers.plumes(Workspace(tmp_path / "w")).values
    assert shape.bounds == (-120, 45, -119, 46)
    assert rest == [pd.Timestamp("2024-02-29T12"), pd.Timestamp("2024-02-29T15"), "medium"]

    for part in ("dbf", "shp"):
        whole = (tmp_path / f"s.{part}").read_bytes()
        (tmp_path / f"s.{part}").write_bytes(whole[:-20])
        with pytest.raises(TrueplumeError, match="cut short"):
            ingest(tmp_path / "w", tmp_path / "s.shp")
        (tmp_path / f"s.{part}").write_bytes(whole)
    (tmp_path / "s.dbf").unlink()
    with pytest.raises(TrueplumeError, match=r"needs its s\.dbf"):
        ingest(tmp_path / "w", tmp_path / "s.shp")
