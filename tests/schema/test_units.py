import pytest

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.units import conversion, spelling


@pytest.mark.parametrize(
    ("unit", "spellings"),
    [
        ("ug/m3", ["µg/m³", "UG/M3", "ug m-3", "µg m⁻³", "ug / m^3"]),
        ("kg/m3", ["kg m-3", "kg m**-3"]),
        ("ppm", ["ppmV ", "Parts per million"]),
        ("degC", ["°C", "ºC", "℃", "DEGC", "degrees Celsius"]),
        ("m/s", ["m s-1", "M/S", "m/sec"]),
        ("mm", ["kg m-2"]),
    ],
)
def test_spellings(unit, spellings):
    assert {spelling(text) for text in spellings} == {unit}


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("degF", "degC", (5 / 9, -160 / 9)),
        ("kg/m3", "ug/m3", (1e9, 0)),
        ("knot", "m/s", (1852 / 3600, 0)),
        ("ppm", "ppb", (1000, 0)),
    ],
)
def test_conversions(source, target, expected):
    assert conversion(source, target) == pytest.approx(expected)


def test_ozone_between_mixing_ratio_and_mass():
    assert conversion("ppm", "ug/m3", 48) == pytest.approx((1962, 0), abs=0.5)


@pytest.mark.parametrize("unit", ["ppb", "furlongs of smoke", "9**9**9"])
def test_what_cannot_be_converted(unit):
    with pytest.raises(TrueplumeError, match="Cannot convert"):
        conversion(unit, "ug/m3")
