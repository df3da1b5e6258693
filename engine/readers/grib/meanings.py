"""What a GRIB field holds, by its code, level and species. Short names differ between tables."""

from dataclasses import dataclass

from trueplume.engine.readers.grib.messages import Keys
from trueplume.engine.schema import units
from trueplume.engine.schema.variables import canonical_name

U, V, SMOKE = "eastward_wind", "northward_wind", "smoke"
NCEP, _NOAA_LABORATORY, _ECMWF = 7, 59, 98
HRRR, _RAP = 83, 105
_SMOKE_IN_KILOGRAMS_FROM = (20211221, 1800)
_SURFACE, _HEIGHT, _SIGMA, _HYBRID = 1, 103, 104, 105
_GROUND, _SCREEN, _MAST = (0,), (1.5, 2), (10,)

# By discipline, category and number: the name, the unit and the heights in metres.
_WEATHER = {
    (0, 0, 0): ("temperature", "K", _SCREEN),
    (0, 0, 4): ("tmax", "K", _SCREEN),
    (0, 0, 5): ("tmin", "K", _SCREEN),
    (0, 1, 1): ("relative_humidity", "%", _SCREEN),
    (0, 1, 8): ("precipitation", "mm", _GROUND),
    (0, 1, 52): ("precipitation", "mm", _GROUND),
    (0, 2, 0): ("wind_direction", "degree", _MAST),
    (0, 2, 1): ("wind_speed", "m/s", _MAST),
    (0, 2, 2): (U, "m/s", _MAST),
    (0, 2, 3): (V, "m/s", _MAST),
    (0, 2, 22): ("gust", "m/s", _GROUND + _MAST),
    (0, 3, 0): ("pressure", "Pa", _GROUND),
    (0, 3, 18): ("pbl_height", "m", _GROUND),
    (0, 4, 7): ("shortwave", "W/m2", _GROUND),
}
_NCEP_SYNONYMS = {(0, 3, 196): (0, 3, 18), (0, 4, 192): (0, 4, 7)}
_NCEP_POLLUTANTS = {
    (0, 13, 192): ("pm10", "ug/m3"),
    (0, 13, 193): ("pm25", "ug/m3"),
    (0, 14, 193): ("o3", "ppb"),
}
_NCEP_DAILY = {(0, 14, 200), (0, 14, 201), (0, 14, 202), (0, 14, 203)}
_MASS_DENSITY = (0, 20, 0)
_CONSTITUENTS = {0: "o3", 5: "no2", 40008: "pm10", 40009: "pm25"}
_ALL_AEROSOL, _ORGANIC = 62000, 62010
# Edition 1 and ECMWF's local codes, by ecCodes' parameter, which implies the level.
_PARAMETERS = {
    167: ("temperature", "K"),
    165: (U, "m/s"),
    166: (V, "m/s"),
    134: ("pressure", "Pa"),
    159: ("pbl_height", "m"),
    228: ("precipitation", "m"),
    228228: ("precipitation", "mm"),
    260242: ("relative_humidity", "%"),
    210073: ("pm25", "kg/m3"),
    210074: ("pm10", "kg/m3"),
}
_STATISTICS = {
    "precipitation": {"accum"},
    "tmax": {"max", "instant"},
    "tmin": {"min", "instant"},
    "gust": {"max", "instant"},
    **{name: {"avg", "instant"} for name in (*_CONSTITUENTS.values(), SMOKE)},
}
_LEVELS = {"isobaricInhPa": "{}hpa", "heightAboveGround": "{}m", "surface": "surface"}
_LEVELS |= dict.fromkeys(("atmosphere", "atmosphereSingleLayer"), "column")


@dataclass(frozen=True)
class Meaning:
    name: str
    unit: str
    usual: bool = True  # one of Trueplume's own, near the ground
    fault: str = ""  # why it can never be used


def meaning_of(keys: Keys) -> Meaning:
    code = (keys.get("discipline"), keys.get("parameterCategory"), keys.get("parameterNumber"))
    from_noaa = keys.get("centre") in (NCEP, _NOAA_LABORATORY)
    if fault := _fault(keys, code, from_noaa):
        return Meaning(_label(keys, code), "", False, fault)

    found = None
    if keys.get("edition") == 2:
        code = _NCEP_SYNONYMS.get(code, code) if from_noaa else code
        found = _weather(keys, code) or _pollutant(keys, code, from_noaa)
    if not found and (keys.get("edition") == 1 or keys.get("centre") == _ECMWF):
        found = _PARAMETERS.get(keys.get("paramId"))
        if found and found[0] == "precipitation":  # edition 1 may call it instantaneous
            return Meaning(*found)
    if found and keys.get("stepType", str) in _STATISTICS.get(found[0], {"instant"}):
        return Meaning(*found)
    unit = keys.get("units", str).replace("(10**-6 g)", "ug").replace("unknown", "")
    return Meaning(_label(keys, code), units.spelling(unit), False)


def _fault(keys: Keys, code: tuple, from_noaa: bool) -> str:
    if from_noaa and code in _NCEP_DAILY:
        return "NOAA's daily value, of one UTC window for all zones (use the ave_1hr product)"
    if from_noaa and code[:2] == (0, 13) and _is_rapid_refresh(keys):
        return "HRRR's PMTF or PMTC, which counts particles and is no mass"
    is_error = keys.get("typeOfGeneratingProcess") in (6, 7)
    odds = (keys.get(key) is not None for key in ("probabilityType", "percentileValue"))
    if is_error or any(odds) or keys.get("derivedForecast") not in (None, 0, 1):
        return "a probability, percentile or spread"
    return ""


def _is_rapid_refresh(keys: Keys) -> bool:
    process = keys.get("generatingProcessIdentifier")
    return process in (HRRR, _RAP) or keys.get("centre") == _NOAA_LABORATORY


def _scaled(keys: Keys, what: str) -> float:
    return keys[f"scaledValueOf{what}"] / 10 ** keys[f"scaleFactorOf{what}"]


def _height(keys: Keys) -> float | None:
    kind = keys.get("typeOfFirstFixedSurface")
    return _scaled(keys, "FirstFixedSurface") if kind == _HEIGHT else {_SURFACE: 0}.get(kind)


def _weather(keys: Keys, code: tuple) -> tuple[str, str] | None:
    name, unit, heights = _WEATHER.get(code, ("", "", ()))
    if name == "temperature":
        name = {"max": "tmax", "min": "tmin"}.get(keys.get("stepType", str), name)
    return (name, unit) if name and _height(keys) in heights else None


def _pollutant(keys: Keys, code: tuple, from_noaa: bool) -> tuple[str, str] | None:
    height, aerosol = _height(keys), keys.get("aerosolType")
    if from_noaa and code in _NCEP_POLLUTANTS and aerosol in (None, _ALL_AEROSOL):
        in_layers = keys.get("typeOfFirstFixedSurface") in (_SIGMA, _HYBRID)
        lowest = in_layers and round(_scaled(keys, "FirstFixedSurface"), 1) == 1
        return _NCEP_POLLUTANTS[code] if lowest or (height is not None and height <= 10) else None
    if code != _MASS_DENSITY or height is None or height > 10:
        return None
    if aerosol is not None:
        microns = round(_scaled(keys, "FirstSize") * 1e6, 1)
        kinds = {(_ALL_AEROSOL, 2.5): "pm25", (_ALL_AEROSOL, 10): "pm10", (_ORGANIC, 2.5): SMOKE}
        name = kinds.get((aerosol, microns))
    elif from_noaa and _is_rapid_refresh(keys):
        issued = keys.get("dataDate"), keys.get("dataTime")
        return SMOKE, "ug/m3" if issued < _SMOKE_IN_KILOGRAMS_FROM else "kg/m3"
    else:
        name = _CONSTITUENTS.get(keys.get("constituentType"))
    return (name, "kg/m3") if name else None


def _label(keys: Keys, code: tuple) -> str:
    """A name that tells a field from the others of its time: `t_850hpa`."""
    short, kind = keys.get("shortName", str), keys.get("typeOfLevel", str)
    parts = ["code_{}_{}_{}".format(*code) if short in ("unknown", "~") else short]
    parts.append(
        _LEVELS.get(kind, kind + "{}").format(keys.get("levels", str) or keys.get("level"))
    )
    if (statistic := keys.get("stepType", str)) != "instant":
        parts.append(statistic)
    parts += filter(None, [keys.get("constituentType", str) or keys.get("aerosolType", str)])
    for what, unit in (("FirstSize", "um"), ("FirstWavelength", "um_light")):
        if keys.get(f"scaledValueOf{what}") not in (None, 0, 2**31 - 1):
            parts.append(f"{_scaled(keys, what) * 1e6:g}{unit}")
    return canonical_name("_".join(parts))
