import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import grid, moment

from trueplume.dashboard.plots import palette, words
from trueplume.dashboard.plots.canvas import Canvas
from trueplume.engine.schema.variables import CATALOGUE


@pytest.fixture(scope="module")
def scale(small_example):
    return small_example.aqi_scale


@pytest.mark.parametrize(
    ("variable", "value", "category"),
    [
        ("pm25", 9.05, "Good"),
        ("pm25", 9.1, "Moderate"),
        ("pm25", 35.49, "Moderate"),
        ("pm25", 35.5, "Unhealthy for Sensitive Groups"),
        ("pm25", 5000, "Hazardous"),
        ("o3", 70.9, "Moderate"),
    ],
)
def test_a_value_has_the_colour_of_its_category(scale, variable, value, category):
    colours, values = palette.for_values(CATALOGUE[variable], scale), np.float32([value, np.nan])
    names = np.repeat(list(colours.names), list(colours.names.values()))
    dot, missing = colours.colour(values)
    code, no_code = colours.encode(values)
    assert names[list(colours.colours).index(dot)] == category
    assert colours.by_code[(code - 1) // colours.step] == dot
    assert (missing, no_code) == ("transparent", 0)


@given(value=st.floats(-5, 20_000, width=32))
def test_a_code_gives_the_value_back(scale, value):
    colours = palette.for_values(CATALOGUE["pm25"], scale)
    place = (colours.encode(np.float32([value]))[0] - 0.5) / colours.step
    back = np.interp(place, np.arange(len(colours.knots)), colours.knots)
    assert back == pytest.approx(value, rel=2e-3, abs=0.02)


def test_differences_are_centred_on_zero():
    levels = palette.for_differences(np.array([1, 30, 180.0])).levels
    assert np.array_equal(levels, -levels[::-1])


@pytest.mark.parametrize("turn", [0, 270])  # the second lies across the date line
def test_a_grid_without_a_projection_is_drawn_in_its_place(turn):
    field = grid("pm25", "2024-01-01", [0], 0)
    field["longitude"] = (field["longitude"] + turn + 180) % 360 - 180
    canvas, lat, lon = Canvas.of(field), np.array([40.0]), np.array([-100.0 + turn])
    ((x, y),), (across, up) = canvas.project(lat, lon), canvas.centres(*canvas.cells.shape)
    pixel = np.abs(up - y).argmin(), np.abs(across - x).argmin()
    assert canvas.pixels(field["latitude"].values)[pixel] == 40
    assert canvas.pixels(field["longitude"].values)[pixel] % 360 == lon % 360


def test_a_clock_knows_summer_time():
    noon = moment("2024-07-01T12:00")
    assert words.Clock.of("America/Denver", noon).label(noon) == "Mon 1 Jul 2024, 06:00 MDT"
    assert words.Clock.of("America/Sao_Paulo", noon).label(noon).endswith("09:00 UTC-03")
