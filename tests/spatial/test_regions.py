import numpy as np
import pytest

from trueplume.engine.spatial.geography import gazetteer
from trueplume.engine.spatial.regions import REGIONS, SIDES, states_at


@pytest.mark.parametrize(
    ("lat", "lon", "state"),
    [
        pytest.param(33.749, -84.388, "GA", id="Atlanta"),
        pytest.param(38.922, -77.013, "DC", id="Washington"),
        pytest.param(39.100, -94.578, "MO", id="Kansas City"),
        pytest.param(39.117, -94.636, "KS", id="Kansas City, across the river"),
        pytest.param(41.140, -104.820, "WY", id="Cheyenne"),
        pytest.param(47.659, 242.574, "WA", id="Spokane, in longitudes to 360"),
        pytest.param(61.218, -149.900, "AK", id="Anchorage"),
        pytest.param(21.307, -157.858, "HI", id="Honolulu"),
        pytest.param(18.466, -66.106, "PR", id="San Juan"),
        pytest.param(24.555, -81.780, "FL", id="Key West"),
        pytest.param(33.970, -118.520, "CA", id="off Santa Monica"),
        pytest.param(42.331, -83.046, "MI", id="Detroit"),
        pytest.param(42.315, -83.037, "", id="Windsor"),
        pytest.param(32.552, -117.047, "CA", id="San Ysidro"),
        pytest.param(32.533, -117.037, "", id="Tijuana"),
        pytest.param(31.760, -106.487, "TX", id="El Paso"),
        pytest.param(31.738, -106.487, "", id="Ciudad Juarez"),
        pytest.param(35.0, -70.0, "", id="open sea"),
        pytest.param(48.857, 2.352, "", id="Paris"),
        pytest.param(np.nan, np.nan, "", id="unlocated"),
    ],
)
def test_known_places(lat, lon, state):
    assert states_at(np.array([lat]), np.array([lon])).tolist() == [state]


def test_codes_keep_their_places_among_missing_positions():
    lat = np.array([[np.nan, 39.74], [51.5, 44.98]])
    lon = np.array([[-100.0, -104.99], [0.0, -93.27]])
    assert states_at(lat, lon).tolist() == [["", "CO"], ["", "MN"]]


def test_each_contiguous_state_is_in_one_region():
    towns = gazetteer().query("24 < lat < 50 and -125 < lon < -66")
    found = set(states_at(towns["lat"].to_numpy(), towns["lon"].to_numpy())) - {""}
    assert len(found) == 49
    assert sorted(code for codes in REGIONS.values() for code in codes) == sorted(found)


def test_the_west_is_the_coast_and_the_mountains():
    assert [r for r in REGIONS if SIDES[r] != "East"] == ["Pacific Coast", "Rocky Mountains"]
