"""The catalogue: all that Trueplume knows about each variable."""

import re
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal, TypeVar

import numpy as np
import xarray as xr

from trueplume.engine.schema import units

Statistic = Literal["mean", "max8", "max", "min", "total"]
Values = TypeVar("Values", float, np.ndarray)
Array = TypeVar("Array", np.ndarray, xr.DataArray)


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    units: str
    other_units: tuple[str, ...] = ()  # also in everyday use, so kept as they come
    standard_name: str = ""
    aliases: tuple[str, ...] = ()
    bounds: tuple[float, float] = (-inf, inf)
    stamp: Literal["start", "end", "instant"] = "instant"  # where in its period a value is dated
    circular: bool = False
    daily: Statistic = "mean"
    thresholds: tuple[float, ...] = ()
    colours: str = "viridis"  # a Matplotlib colour map, for a variable without an AQI scale
    family: Literal["normal", "gamma", "gamma0"] = "normal"
    molar_mass: float | None = None  # g/mol, to convert between mass and mixing ratio

    @property
    def is_concentration(self) -> bool:
        return self.stamp == "start"

    def convert(self, values: Values, to: str) -> Values:
        """Values in this variable's units, expressed in others."""
        if to == self.units:
            return values
        scale, offset = units.conversion(self.units, to, self.molar_mass)
        return values * scale + offset

    def in_units(self, to: str) -> "Variable":
        """The same variable with its bounds and thresholds in other units."""
        if to == self.units:
            return self
        lower, upper = (self.convert(bound, to) for bound in self.bounds)
        return replace(
            self,
            units=to,
            other_units=tuple(u for u in (self.units, *self.other_units) if u != to),
            bounds=(lower, upper),
            thresholds=tuple(round(self.convert(value, to), 2) for value in self.thresholds),
        )

    def difference(self, first: Array, second: Array) -> Array:
        """`first - second`, the short way round for a direction."""
        return (first - second + 180) % 360 - 180 if self.circular else first - second

    def confine(self, values: np.ndarray) -> np.ndarray:
        """Keep values within the physical bounds."""
        return values % 360 if self.circular else np.clip(values, *self.bounds)


def _pollutant(name: str, label: str, unit: str, species: str, **rest: Any) -> Variable:
    kind = "mole_fraction" if unit == "ppb" else "mass_concentration"
    return Variable(
        name,
        label,
        unit,
        other_units=("ug/m3",) if unit == "ppb" else (),
        standard_name=f"{kind}_of_{species}_in_air",
        bounds=(0, inf),
        stamp="start",
        colours="YlOrBr",
        family="gamma",
        **rest,
    )


def _temperature(name: str, label: str, **rest: Any) -> Variable:
    return Variable(
        name,
        label,
        "degC",
        other_units=("degF", "K"),
        standard_name="air_temperature",
        bounds=(-273.15, inf),
        thresholds=(-10, 0, 10, 20, 30),
        colours="RdYlBu_r",
        **rest,
    )


def _wind(name: str, label: str, standard_name: str, **rest: Any) -> Variable:
    return Variable(
        name,
        label,
        "m/s",
        other_units=("km/h", "knot", "mph"),
        standard_name=standard_name,
        bounds=(0, inf),
        colours="PuBu",
        family="gamma",
        **rest,
    )


_VARIABLES = (
    _pollutant(
        "pm25",
        "PM2.5",
        "ug/m3",
        "pm2p5_ambient_aerosol_particles",
        aliases=("pm2.5", "pm2_5", "pm2p5", "pm_25", "pm_2.5", "pm_2_5"),
        thresholds=(5, 9, 12, 15, 20, 25, 35, 55),
    ),
    _pollutant(
        "pm10",
        "PM10",
        "ug/m3",
        "pm10_ambient_aerosol_particles",
        aliases=("pm_10",),
        thresholds=(20, 35, 54, 100, 154),
    ),
    _pollutant(
        "o3",
        "Ozone",
        "ppb",
        "ozone",
        aliases=("ozone", "go3"),
        daily="max8",
        thresholds=(30, 40, 54, 60, 70, 85),
        molar_mass=47.997,
    ),
    _pollutant(
        "no2",
        "NO₂",
        "ppb",
        "nitrogen_dioxide",
        daily="max",
        thresholds=(10, 20, 35, 53, 100),
        molar_mass=46.005,
    ),
    _pollutant("nox", "NOx", "ppb", "nox_expressed_as_nitrogen", daily="max", molar_mass=46.005),
    _temperature("temperature", "Temperature", aliases=("temp", "t2m", "t2")),
    _temperature("tmin", "Minimum temperature", stamp="end", daily="min"),
    _temperature("tmax", "Maximum temperature", stamp="end", daily="max"),
    Variable("pressure", "Pressure", "hPa", ("inHg",), "air_pressure", bounds=(0, inf)),
    _wind("wind_speed", "Wind speed", "wind_speed", aliases=("wspd",), thresholds=(2, 5, 10, 15)),
    _wind("gust", "Gust", "wind_speed_of_gust", stamp="end", daily="max", thresholds=(10, 15, 25)),
    Variable(
        "wind_direction",
        "Wind direction",
        "degree",
        standard_name="wind_from_direction",
        aliases=("wdir",),
        bounds=(0, 360),
        circular=True,
        colours="twilight",
    ),
    Variable(
        "precipitation",
        "Precipitation",
        "mm",
        other_units=("inch",),
        standard_name="lwe_thickness_of_precipitation_amount",
        aliases=("precip", "rain"),
        bounds=(0, inf),
        stamp="end",
        daily="total",
        thresholds=(0.25, 1, 2.5, 6.35, 12.7, 25.4),
        colours="GnBu",
        family="gamma0",
    ),
    Variable(
        "relative_humidity",
        "Relative humidity",
        "%",
        standard_name="relative_humidity",
        aliases=("rh",),
        bounds=(0, 100),
        thresholds=(15, 30, 60, 90),
        colours="YlGnBu",
    ),
    Variable(
        "pbl_height",
        "Mixing height",
        "m",
        other_units=("ft",),
        standard_name="atmosphere_boundary_layer_thickness",
        aliases=("pblh", "hpbl", "blh"),
        bounds=(0, inf),
        thresholds=(250, 500, 1000, 2000),
        family="gamma",
    ),
    Variable(
        "shortwave",
        "Sunshine",
        "W/m2",
        standard_name="surface_downwelling_shortwave_flux_in_air",
        aliases=("swdown",),
        bounds=(0, inf),
        colours="inferno",
    ),
)
CATALOGUE = {variable.name: variable for variable in _VARIABLES}
_ALIASES = {alias: variable.name for variable in _VARIABLES for alias in variable.aliases}


def canonical_name(text: str) -> str:
    """The name that a column or field goes by: lower case, and safe as a folder's name."""
    name = re.sub(r"[^\w.]+", "_", text.strip().lower()).strip("_.")
    return _ALIASES.get(name, name.replace(".", "_"))


def describe(name: str, unit: str) -> Variable:
    """The catalogue's entry in the given units, or a plain one for any other variable."""
    if name in CATALOGUE:
        return CATALOGUE[name].in_units(unit)
    return Variable(name, name.replace("_", " ").capitalize(), unit)


def variable_of(data: xr.DataArray) -> Variable:
    return describe(str(data.name), data.attrs["units"])


def with_units(data: xr.DataArray, unit: str) -> xr.DataArray:
    if unit == data.attrs["units"]:
        return data
    values = variable_of(data).convert(data.values.astype(np.float64), unit)
    return data.copy(data=values.astype(np.float32)).assign_attrs(units=unit)
