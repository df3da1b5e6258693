import json
import shutil

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapefile
import shifts
from support import command_line

from trueplume import engine
from trueplume.engine.spatial.areas import usual

KING = [(-122.5, 47.2), (-122.5, 47.65), (-121.5, 47.65), (-121.5, 47.2), (-122.5, 47.2)]
GEORGIA = [(-85, 33), (-85, 34), (-84, 34), (-84, 33), (-85, 33)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return shifts.desk(tmp_path_factory.mktemp("desk"))


def defined(desk, path, **options):
    table = engine.areas(desk, path, reset=True, **options)
    return {row.area: row.stations for row in table[table["own"]].itertuples()}


def geojson(*features):
    return json.dumps(
        {
            "type": "FeatureCollection",
            "features": [
                {"properties": fields, "geometry": {"type": "Polygon", "coordinates": [ring]}}
                for fields, ring in features
            ],
        },
        ensure_ascii=False,
    )


def scattered(towns, each=8):
    rng = np.random.default_rng(0)
    points = np.repeat(towns, each, axis=0) + rng.normal(0, 0.04, (each * len(towns), 2))
    table = pd.DataFrame(points, [f"S{i}" for i in range(len(points))], ["lat", "lon"])
    return table.assign(name=table.index)


def test_usual_areas_are_towns_unless_the_list_names_places():
    stations = scattered([(45.76, 4.84), (45.19, 5.72), (45.78, 3.08)])
    towns = {"Lyon": 8, "Grenoble": 8, "Clermont-Ferrand": 8}
    kinds = stations.assign(area=["urban", "rural"] * 12)
    assert {area.name: len(area.stations) for area in usual(kinds)} == towns
    places = stations.assign(area=np.repeat(["Rhône", "Isère", "Auvergne"], 8))
    assert [area.name for area in usual(places)] == ["Auvergne", "Isère", "Rhône"]


def test_a_national_network_goes_by_state_and_loses_no_station():
    states = ["AL", "AZ", "CA", "CO", "FL", "GA", "ID", "TX", "UT", "WA", "CC", None]
    stations = scattered([(40, -100)] * 10 + [(49.27, -123.12), (np.nan, np.nan)], 2)
    found = usual(stations.assign(state=np.repeat(states, 2)))
    assert {"Texas", "Vancouver", "Without a position"} < {area.name for area in found}
    assert sorted(id_ for area in found for id_ in area.stations) == sorted(stations.index)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_geojson(desk, tmp_path, encoding):
    text = geojson(({"FIPS": 33, "NAME": "Küng"}, KING), ({"FIPS": 89, "NAME": "DeKalb"}, GEORGIA))
    (tmp_path / "a.json").write_text(text, encoding)
    assert defined(desk, tmp_path / "a.json") == {"Küng": ("S00",), "DeKalb": ("S01",)}


def test_features_of_one_name_are_joined_or_told_apart_only_when_asked(desk, tmp_path):
    path = tmp_path / "a.geojson"
    path.write_text(
        geojson(({"name": "A", "st": "WA"}, KING), ({"name": "A", "st": "GA"}, GEORGIA))
    )
    with pytest.raises(engine.TrueplumeError, match="--name-field"):
        defined(desk, path)
    assert defined(desk, path, name_field="name") == {"A": ("S00", "S01")}
    assert list(defined(desk, path, name_field="name,st")) == ["A, GA", "A, WA"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_projected_shapefile_and_its_zip(desk, tmp_path, encoding):
    folder, utm = tmp_path / "counties", pyproj.CRS(32610)
    project = pyproj.Transformer.from_crs(4326, utm, always_xy=True).transform
    with shapefile.Writer(folder / "c", encoding=encoding) as file:
        file.field("NAME")
        file.poly([[project(*point) for point in KING]])
        file.record("Doña Ana")
    with pytest.raises(engine.TrueplumeError, match=r"\.prj"):
        defined(desk, folder / "c.shp")
    (folder / "c.prj").write_text(utm.to_wkt("WKT1_ESRI"))
    for path in (folder / "c.shp", shutil.make_archive(folder, "zip", tmp_path, "counties")):
        assert defined(desk, path) == {"Doña Ana": ("S00",)}


def test_tables_of_stations_and_of_places(desk, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Site ID;County\nS00;King\ns04;King\nDecatur;DeKalb\n")
    assert defined(desk, path) == {"King": ("S00", "S04"), "DeKalb": ("S01",)}
    pd.DataFrame({"area": ["King"], "station": ["S04"]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert defined(desk, tmp_path / "a.xlsx") == {"King": ("S04",)}
    for header in ("name,lat,lon", "Town,Latitude,Longitude"):
        path.write_text(f"{header}\nTwisp,48.36,-120.12\n")
        assert defined(desk, path) == {"Twisp": ()}
    assert engine.areas(desk)["area"].tolist() == ["Beacon Hill", "Decatur", "Lake Forest", "Twisp"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b'{"features": [', "cut short"),
        (b'{"features": []}', "no outlines"),
        (b"\0\0\x27\x0a", r"\.dbf"),
        (b"PK\x03\x04 cut", "damaged"),
        (geojson(({"a": 1, "b": 2}, KING)).encode(), "--name-field.*a, b"),
        (geojson(({"name": None}, KING)).encode(), "has no name"),
        (geojson(({"name": "A"}, KING[:2])).encode(), "neither an outline"),
        (geojson(({"name": "A"}, [p[::-1] for p in KING])).encode(), "not longitude and"),
        (b"area,station\nA,S00\nB,S99\n", "S99"),
        (b"area,station\nA,S00\nB,S01,x,y\n", "line 3"),
        (b"name,lat,lon\nA,48,-120\nA,47,-120\n", "2 areas are called"),
        (b"name,lat,lon\nA,48,-120\nB,,\n", "'B' has no position"),
    ],
)
def test_a_bad_file_changes_nothing(desk, tmp_path, content, message):
    engine.areas(desk, stations=shifts.AREAS, reset=True)
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(engine.TrueplumeError, match=message):
        defined(desk, tmp_path / "bad")
    assert set(engine.areas(desk)["area"]) == set(shifts.AREAS)


def test_the_command(desk, tmp_path, capsys):
    run = command_line(capsys)
    said = run("areas", desk.path, "--reset", "--stations", "A=S00,S04", "--place", "B=48,-120").out
    assert said.split() == ["area", "kind", "monitors", "A", "stations", "2", "B", "place", "0"]
    assert "latitude and then" in run("areas", desk.path, "--place", "C=-120,48").err
    assert "Choose from: A, B" in run("areas", desk.path, "--remove", "C").err
    assert "No such file" in run("areas", desk.path, tmp_path / "none.shp").err
    (tmp_path / "a.csv").write_text(run("areas", desk.path, "--remove", "B", "--format", "csv").out)
    assert defined(desk, tmp_path / "a.csv") == {"A": ("S00", "S04")}
