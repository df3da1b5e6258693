from itertools import combinations

import numpy as np
import pytest
import shapely

from trueplume.engine.spatial.geography import lakes, land, outlines, towns

US = (-126, 23, -65, 50)
GEORGIA = (-86, 30, -80, 35.5)
FIJI = (175, -20, 190, -12)


def pieces(points):
    parts = np.split(points, np.flatnonzero(np.isnan(points[:, 0])))
    return [part[~np.isnan(part[:, 0])] for part in parts]


def distance(points, lon, lat):
    return shapely.MultiLineString(pieces(points)).distance(shapely.Point(lon, lat))


def covers(rings, lon, lat):
    return any(shapely.contains_xy(shapely.Polygon(ring), lon, lat) for ring in pieces(rings))


@pytest.mark.parametrize(
    ("box", "layer", "lon", "lat"),
    [
        pytest.param(US, "state", -109.045, 36.999, id="Four Corners"),
        pytest.param(US, "country", -110.0, 49.0, id="49th parallel"),
        pytest.param(US, "coast", -87.61, 41.89, id="Chicago's shore"),
        pytest.param(GEORGIA, "coast", -80.85, 32.0, id="Tybee Island"),
        pytest.param((-5, 42, 9, 51), "country", 7.80, 48.57, id="Rhine at Strasbourg"),
        pytest.param((-50, -26, -44, -21), "coast", -46.33, -23.97, id="Santos"),
        pytest.param(FIJI, "coast", 188.24, -13.83, id="Apia, past the date line"),
    ],
)
def test_lines_pass_landmarks(box, layer, lon, lat):
    assert distance(outlines(*box)[layer], lon, lat) < 0.07


@pytest.mark.parametrize("box", [US, GEORGIA, FIJI, (-180, -90, 180, 90), (0, -90, 360, 90)])
def test_results_stay_in_the_box_and_are_light(box):
    points = np.concatenate([*outlines(*box).values()])
    assert len(points) < (12_000 if box == US else 20_000)
    points = np.concatenate([points, land(*box), lakes(*box)])
    assert (np.nanmin(points, axis=0) >= box[:2]).all()
    assert (np.nanmax(points, axis=0) <= box[2:]).all()


def test_the_date_line_is_no_coast():
    chukotka = (170, 62, 195, 72)
    assert distance(outlines(*chukotka)["coast"], 180, 67.5) > 0.5
    assert covers(land(*chukotka), 179.9, 67.5) and covers(land(*chukotka), 180.1, 67.5)


def test_land_and_lakes():
    assert covers(land(*US), -98, 38) and not covers(land(*US), -90, 26)
    assert covers(lakes(*US), -87.5, 47.6) and not covers(lakes(*US), -98, 38)
    assert covers(lakes(40, 30, 60, 50), 50.5, 42)  # the Caspian


def test_a_box_far_inland_is_all_land():
    kansas = (-99, 38, -98, 39)
    assert shapely.Polygon(land(*kansas)).area == pytest.approx(1)


def test_the_open_sea_is_empty():
    box = (-45, 25, -40, 30)
    assert {points.shape for points in [*outlines(*box).values(), land(*box)]} == {(0, 2)}
    assert towns(*box, 5).empty


def test_towns_come_by_importance():
    assert towns(*GEORGIA, 1)["name"].tolist() == ["Atlanta"]
    assert {"New York", "Los Angeles", "Chicago"} <= set(towns(*US, 8)["name"])
    assert towns(*FIJI, 5).set_index("name").loc["Apia", "lon"] == pytest.approx(188.25, abs=0.1)


def test_labels_keep_apart():
    chosen = towns(*US, 500)
    assert 30 < len(chosen) < 200
    pixels = chosen[["lon", "lat"]].to_numpy() * 600 / (US[2] - US[0])
    assert all((np.abs(a - b) > (35, 14)).any() for a, b in combinations(pixels, 2))
