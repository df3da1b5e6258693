"""How far each variable must go before a sensor is doubted. docs/quality.md explains them."""

from math import inf
from typing import NamedTuple

from trueplume.engine.schema.variables import CATALOGUE, Variable


class Limits(NamedTuple):
    swing: float  # the neighbours move more than this while a stuck sensor stands still
    leap: float  # a spike lies this far beyond all that was measured around it,
    times: float = 0.0  # and an upward one is this many times as high
    low: float = -inf  # real air can rest at or below this,
    high: float = inf  # or at or above this,
    rest_hours: float = 72.0  # for so long


_TEMPERATURE = Limits(swing=4, leap=20)
_NITROGEN = Limits(swing=15, leap=300, times=10, low=5)
# In the catalogue's units.
_LIMITS = {
    "pm25": Limits(swing=8, leap=300, times=10, low=5),
    "pm10": Limits(swing=20, leap=1000, times=10, low=10),
    "o3": Limits(swing=20, leap=100, times=2, low=5),
    "no2": _NITROGEN,
    "nox": _NITROGEN,
    "temperature": _TEMPERATURE,
    "tmin": _TEMPERATURE,
    "tmax": _TEMPERATURE,
    "pressure": Limits(swing=4, leap=30),
    "wind_speed": Limits(swing=4, leap=30, low=1, rest_hours=inf),
    "gust": Limits(swing=6, leap=45, low=1, rest_hours=inf),
    "precipitation": Limits(swing=2, leap=300, times=10, low=0.3, rest_hours=inf),
    "relative_humidity": Limits(swing=25, leap=100, high=95, rest_hours=inf),
    "shortwave": Limits(swing=200, leap=1400, low=10),
}


def limits_of(variable: Variable) -> Limits | None:
    """In the variable's own units. None for one that is not checked."""
    if variable.name not in _LIMITS:
        return None
    usual = _LIMITS[variable.name]

    def level(value: float) -> float:
        return float(CATALOGUE[variable.name].convert(value, variable.units))

    swing, leap = (level(size) - level(0) for size in (usual.swing, usual.leap))
    return Limits(
        swing, leap, float(usual.times), level(usual.low), level(usual.high), usual.rest_hours
    )
