import tomllib

import numpy as np
import pytest

from trueplume.engine.aqi.scale import US_SCALE, Scale
from trueplume.engine.schema.variables import CATALOGUE, describe

SCALE = Scale.of(tomllib.loads(US_SCALE.read_text()))
SENSITIVE = "Unhealthy for Sensitive Groups"


@pytest.mark.parametrize(
    ("name", "daily", "index", "category"),
    [
        ("pm25", {"mean": -2.1}, 0, "Good"),
        ("pm25", {"mean": 9.05}, 50, "Good"),
        ("pm25", {"mean": 9.1}, 51, "Moderate"),
        ("pm25", {"mean": 12.0}, 56, "Moderate"),
        ("pm25", {"mean": 35.49}, 100, "Moderate"),
        ("pm25", {"mean": 35.5}, 101, SENSITIVE),
        ("pm25", {"mean": 225.5}, 301, "Hazardous"),
        ("pm25", {"mean": 425.3}, 699, "Hazardous"),
        ("pm10", {"mean": 155}, 101, SENSITIVE),
        ("o3", {"max8": 70.9}, 100, "Moderate"),
        ("o3", {"max8": 78, "max": 124}, 126, SENSITIVE),
        ("o3", {"max8": 60, "max": 165}, 151, "Unhealthy"),
        ("o3", {"max8": 250, "max": 260}, 300, "Very Unhealthy"),
        ("o3", {"max8": 250, "max": 405}, 301, "Hazardous"),
        ("o3", {"max8": np.nan, "max": 80}, np.nan, ""),
    ],
)
def test_index_and_category(name, daily, index, category):
    found = SCALE.index(CATALOGUE[name], {key: np.float32([v]) for key, v in daily.items()})
    np.testing.assert_array_equal(found, [index])
    assert SCALE.category(found).tolist() == [category]


def test_float32_does_not_cost_a_value_its_last_tenth():
    tenths = np.arange(5000) / 10
    stored, safe = (
        SCALE.index(CATALOGUE["pm25"], {"mean": values})
        for values in (tenths.astype(np.float32), tenths + 0.05)
    )
    np.testing.assert_array_equal(stored, safe)


def test_ozone_by_mass_is_converted_first():
    found = SCALE.index(describe("o3", "ug/m3"), {"max8": np.array([139.0, 139.5])})
    assert found.tolist() == [100, 101]
