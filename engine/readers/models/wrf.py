"""The output of WRF and WRF-Chem."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import winds
from trueplume.engine.readers.cf import attribute
from trueplume.engine.readers.cf_space import projected
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.lazy import computed
from trueplume.engine.readers.models.parts import RADIUS, clock, renamed, with_extras
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE, canonical_name

_DIMS = ("Time", "south_north", "west_east")
_NAMES = {
    "pm25": "PM2_5_DRY PM25 PM2_5",
    "pm10": "PM10",
    "o3": "O3",
    "no2": "NO2",
    "temperature": "T2",
    "pressure": "PSFC",
    "relative_humidity": "RH2",
    "pbl_height": "PBLH",
    "shortwave": "SWDOWN",
}


def as_cf(file: xr.Dataset, account: Account, hints: Hints) -> xr.Dataset:
    lat, lon = (_position(file[name]) for name in ("XLAT", "XLONG"))
    held = {}
    for key in file.variables.keys() - {"XLAT", "XLONG"}:
        data = file.variables[key].isel({"bottom_top": 0}, missing_dims="ignore")
        if data.dims == _DIMS:
            held[str(key)] = computed(np.asarray, data, units=attribute(file[key], "units"))
            held[str(key)].dims = ("Time", "y", "x")
    held = dict(sorted(held.items()))

    # Characters, or whole strings where xarray has joined them.
    times = _dates([b"".join(np.atleast_1d(row)) for row in file["Times"].values.astype("S")])
    cf = _plane(file, lat, lon).assign_coords(time=clock("Time", times))
    usual = renamed(held, _NAMES, account)
    if "no" in held and "no2" in usual:
        unit = usual["no2"].attrs["units"]
        usual["nox"] = computed(np.add, held.pop("no"), usual["no2"], units=unit)
    if {"U10", "V10"} <= held.keys():
        u, v = held.pop("U10"), held.pop("V10")
        bearing = xr.Variable(u.dims, np.broadcast_to(winds.bearing(lat, lon), u.shape))
        usual["wind_speed"] = computed(winds.speed, u, v, units="m/s")
        usual["wind_direction"] = computed(winds.direction, u, v, bearing, units="degree")
    if {"RAINC", "RAINNC"} <= held.keys() and len(times) > 1:
        usual["precipitation"] = _rain(held, float(file.attrs.get("BUCKET_MM", 0)))
        cf.coords["end"] = clock("step", times[1:])

    start = _dates([str(file.attrs.get("SIMULATION_START_DATE")).encode()])[0]
    if not (hints.issue_time or hints.lead is not None or np.isnat(start)):
        cf.coords["issued"] = clock((), start, "forecast_reference_time")
        account.notes.append(f"The run's start, {start}Z, is taken as its issue time.")
    others = {f"{key}_wrf" if canonical_name(key) in CATALOGUE else key: held[key] for key in held}
    return cf.assign(with_extras(usual, others, account, hints))


def _dates(stamps: list[bytes]) -> np.ndarray:
    texts = [stamp.decode("latin-1") for stamp in stamps]
    return pd.to_datetime(texts, format="%Y-%m-%d_%H:%M:%S", errors="coerce").to_numpy("M8[s]")


def _position(degrees: xr.DataArray) -> np.ndarray:
    first, last = (degrees.isel({"Time": end}, missing_dims="ignore").values for end in (0, -1))
    if not np.array_equal(first, last, equal_nan=True):
        raise TrueplumeError("This WRF nest moves. Ingest a domain that stays in place.")
    return first.astype(np.float64)


def _plane(file: xr.Dataset, lat: np.ndarray, lon: np.ndarray) -> xr.Dataset:
    """The projection serves only if it agrees with the positions, which `space_of` checks."""
    positions = {"lat": (("y", "x"), lat), "lon": (("y", "x"), lon)}
    try:
        names = ("MAP_PROJ", "TRUELAT1", "TRUELAT2", "STAND_LON", "DY", "DX")
        kind, true, second, meridian, dy, dx = (float(file.attrs[name]) for name in names)
        projections: dict[float, dict] = {
            1: {"proj": "lcc", "lat_0": true, "lat_1": true, "lat_2": second},
            2: {"proj": "stere", "lat_0": np.copysign(90, true).item(), "lat_ts": true},
            3: {"proj": "merc", "lat_ts": true},
        }
        projection = projections[kind] | {"lon_0": meridian, "R": RADIUS}
        y, x = np.arange(lat.shape[0]) * dy, np.arange(lat.shape[1]) * dx
        return projected(projection, (lat[0, 0], lon[0, 0]), y, x).assign_coords(positions)
    except (KeyError, ValueError, TrueplumeError):
        return xr.Dataset(coords=positions)


def _rain(held: dict[str, xr.Variable], bucket: float) -> xr.Variable:
    """Each step's, from totals since the start that spill into counted buckets."""
    sizes = {"RAINC": 1, "RAINNC": 1} | {"I_RAINC": bucket, "I_RAINNC": bucket}
    terms = {key: held.pop(key) for key in sizes if key in held}

    def difference(*values: np.ndarray) -> np.ndarray:
        pairs = zip(terms, values[::2], values[1::2], strict=True)
        return np.maximum(sum(sizes[key] * (now - before) for key, now, before in pairs), 0)

    steps = (term[part] for term in terms.values() for part in (slice(1, None), slice(-1)))
    rain = computed(difference, *steps, units="mm")
    rain.dims = ("step", "y", "x")
    return rain
