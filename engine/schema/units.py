"""Units: one spelling for each, and the linear map between two of them."""

import re
import unicodedata
from functools import cache
from typing import Any

from trueplume.engine.schema.errors import TrueplumeError

# Of air at 25 °C and 1013.25 hPa, the US EPA's reference conditions.
LITRES_PER_MOLE = 24.465
_MOLAR_MASS_OF_AIR = 28.9647  # g/mol, dry

_SPELLINGS = {
    "ug/m3": ("ugm3", "ugm-3", "ug/m^3", "mcg/m3", "micrograms/m3", "micrograms/cubic meter"),
    "mg/m3": (),
    "kg/m3": (),
    "ppb": ("ppbv", "nmol/mol", "parts per billion"),
    "ppm": ("ppmv", "umol/mol", "parts per million"),
    "degC": (
        "c",
        "°c",
        "deg c",
        "deg_c",
        "celsius",
        "degree_celsius",
        "degrees_c",
        "degrees c",
        "oc",
        "degrees celsius",
        "degrees_celsius",
    ),
    "degF": (
        "f",
        "°f",
        "deg f",
        "deg_f",
        "fahrenheit",
        "degrees_f",
        "degrees f",
        "of",
        "degrees fahrenheit",
    ),
    "K": ("kelvin", "degk"),
    "hPa": ("mb", "mbar", "millibar"),
    "Pa": ("pascal",),
    "inHg": (),
    "m/s": ("mps", "m/sec", "ms-1"),
    "km/h": ("kph", "kmh"),
    "knot": ("kt", "kts", "kn", "knots"),
    "mph": (),
    "degree": ("deg", "degrees", "°", "degree_true", "degrees_true", "degree true"),
    "mm": ("kg/m2",),  # of water
    "inch": ("in", "inches"),
    "%": ("percent",),
    "m": ("metre", "meter", "metres", "meters"),
    "ft": ("feet",),
    "W/m2": ("watts/m2",),
    "cm": (),
    "kg/kg": (),
    "1": ("-", "none", "fraction", "dimensionless"),
}
_STANDARD = {text.lower(): unit for unit, others in _SPELLINGS.items() for text in (unit, *others)}
_PRINTED = {"ug/m3": "µg/m³", "degC": "°C", "degF": "°F", "degree": "°", "W/m2": "W/m²"}


def spelling(text: str) -> str:
    """Trueplume's spelling of a unit: `µg/m³`, `UG/M3` and `ug m-3` all give `ug/m3`."""
    plain = unicodedata.normalize("NFKC", text).strip().replace("μ", "u").replace("−", "-")
    plain = re.sub(r"\s*/\s*", "/", re.sub(r"(\*\*|\^)(?=-?\d)", "", plain))
    plain = re.sub(r"[ .·]([A-Za-z]+)-(?:1|(\d))$", r"/\1\2", plain)
    return _STANDARD.get(plain.lower(), plain)


def printed(unit: str) -> str:
    return _PRINTED.get(unit, unit)


@cache
def conversion(source: str, target: str, molar_mass: float | None = None) -> tuple[float, float]:
    """The scale and offset that take values in `source` units to `target`."""
    if molar_mass and source == "kg/kg" != target:
        return conversion("mol/mol", target, molar_mass)[0] * _MOLAR_MASS_OF_AIR / molar_mass, 0.0
    if molar_mass and target == "kg/kg" != source:
        return 1 / conversion(target, source, molar_mass)[0], 0.0
    if molar_mass and {source, target} == {"ppb", "ug/m3"}:
        return (molar_mass / LITRES_PER_MOLE) ** (1 if source == "ppb" else -1), 0.0
    if molar_mass and _is_mixing_ratio(source) != _is_mixing_ratio(target):
        start, end = ("ppb", "ug/m3") if _is_mixing_ratio(source) else ("ug/m3", "ppb")
        steps = (conversion(source, start), conversion(start, end, molar_mass))
        return steps[0][0] * steps[1][0] * conversion(end, target)[0], 0.0
    try:
        zero, one = (
            _registry().Quantity(value, _for_pint(source)).m_as(_for_pint(target))
            for value in (0.0, 1.0)
        )
    except Exception as error:  # Pint's parser raises many kinds
        raise TrueplumeError(f"Cannot convert the unit {source!r} to {target!r}.") from error
    return float(f"{one - zero:.12g}"), float(f"{zero:.12g}")


def _is_mixing_ratio(unit: str) -> bool:
    return unit in {"ppb", "ppm", "mol/mol", "1"}


def _for_pint(unit: str) -> str:
    # Pint evaluates arithmetic, and a tower of powers would never finish.
    if not re.fullmatch(r"1|%|([A-Za-z_]+(-?\d)?[ /]?){1,6}", unit):
        raise ValueError(unit)
    return "dimensionless" if unit == "1" else re.sub(r"(-?\d)", r"**\1", unit)


@cache
def _registry() -> Any:
    import pint  # takes half a second, and most runs convert nothing

    registry: Any = pint.UnitRegistry()
    registry.define("ppb = 1e-9")
    return registry
