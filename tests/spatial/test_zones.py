import numpy as np
import pytest

from trueplume.engine.spatial.zones import standard_offsets


@pytest.mark.parametrize(
    ("lat", "lon", "hours"),
    [
        pytest.param(40.71, -74.01, -5, id="New York"),
        pytest.param(29.76, -95.37, -6, id="Houston"),
        pytest.param(31.76, -106.49, -7, id="El Paso"),
        pytest.param(33.45, -112.07, -7, id="Phoenix, without summer time"),
        pytest.param(47.61, 237.67, -8, id="Seattle, in longitudes to 360"),
        pytest.param(21.31, -157.86, -10, id="Honolulu"),
        pytest.param(53.35, -6.26, 0, id="Dublin, with negative summer time"),
        pytest.param(40.42, -3.70, 1, id="Madrid"),
        pytest.param(-33.87, 151.21, 10, id="Sydney, in summer time in January"),
        pytest.param(-33.45, -70.67, -4, id="Santiago"),
        pytest.param(28.61, 77.21, 6, id="Delhi, at 5:30"),
        pytest.param(-34.93, 138.60, 10, id="Adelaide, at 9:30"),
        pytest.param(30.0, -44.0, -3, id="mid-Atlantic"),
    ],
)
def test_known_places(lat, lon, hours):
    assert standard_offsets(np.array([lat]), np.array([lon])).tolist() == [hours]


def test_a_global_grid_keeps_its_shape_and_follows_the_sun():
    lon, lat = np.meshgrid(np.arange(-180, 181, 2.0), np.arange(-90, 91, 2.0))
    offsets = standard_offsets(lat.astype(np.float32), lon.astype(np.float32))
    assert (offsets.shape, offsets.dtype) == (lat.shape, np.int8)
    ahead_of_the_sun = (offsets - lon / 15 + 12) % 24 - 12
    assert np.abs(ahead_of_the_sun[np.abs(lat) < 60]).max() < 3.5


def test_no_positions():
    assert standard_offsets(np.array([]), np.array([])).shape == (0,)
