"""CMAQ's and MCIP's files, in the conventions of the I/O API."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import selection
from trueplume.engine.readers.cf import attribute
from trueplume.engine.readers.cf_space import projected
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.lazy import computed
from trueplume.engine.readers.models.parts import RADIUS, clock, renamed, with_extras
from trueplume.engine.schema import units
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY
from trueplume.engine.schema.variables import CATALOGUE, canonical_name

_DIMS = ("TSTEP", "LAY", "ROW", "COL")
_A_DAY = 240000  # as HHMMSS
_LONGEST_FORECAST = 16  # days
_MISSING_BELOW = -9e36
_PARTICLES = {"pm25": "PM25_FRM PM25_TOT PM25 PM25_AVG PM2_5 PMIJ ATOTIJ", "pm10": "PM10 PM10_AVG"}
_DAILY_NAMES = _PARTICLES | {"o3": "O3_MDA8 MDA8O3 MDA8_O3 O3_8HRMAX"}
_NAMES = _PARTICLES | {
    "o3": "O3",
    "no2": "NO2",
    "nox": "NOX",
    "temperature": "TEMP2 TEMP1P5 SFC_TMP",
    "pressure": "PRSFC",
    "wind_speed": "WSPD10",
    "wind_direction": "WDIR10",  # MCIP has turned it to true north
    "relative_humidity": "RH",
    "pbl_height": "PBL PBLH",
    "shortwave": "RGRND SOL_RAD",
    "precipitation": "PRECIP",
}
_SUMS = {"nox": ("NO", "NO2"), "precipitation": ("RN", "RC")}


def as_cf(file: xr.Dataset, account: Account, hints: Hints) -> xr.Dataset:
    keys = [str(key) for key, data in file.items() if data.dims == _DIMS]
    step = _number(file, "TSTEP")
    _check(file, keys, step)
    held = {key: _at_surface(file[key]) for key in keys}
    times, daily = _times(file), step == _A_DAY
    usual = {
        name: computed(np.add, held[a], held[b], units=held[a].attrs["units"])
        for name, (a, b) in _SUMS.items()
        if not daily and a in held and b in held and held[a].attrs == held[b].attrs
    }
    held = {key: data for key, data in held.items() if key not in ("RN", "RC") or not usual}
    usual |= renamed(held, _DAILY_NAMES if daily else _NAMES, account)
    # Daily ozone is the highest 8-hour mean, so a plain daily O3 must not pass for it.
    others = {f"{key}_cmaq" if canonical_name(key) in CATALOGUE else key: held[key] for key in held}
    cf = _plane(file).assign(with_extras(usual, others, account, hints))
    if not daily:
        return cf.assign_coords(time=clock("TSTEP", times))

    days = times.astype("datetime64[D]")
    for name in cf.keys() - {"crs"}:
        cf[name].attrs |= DAILY
    if not (hints.issue_time or hints.lead is not None or 1 < len(days) <= _LONGEST_FORECAST):
        cf.coords["issued"] = clock("TSTEP", days, "forecast_reference_time")
        account.notes.append("A simulation: each day counts as issued at 00 UTC of its date.")
    return cf.assign_coords(time=clock("TSTEP", days))


def _number(file: xr.Dataset, name: str) -> float:
    try:
        return float(np.ravel(file.attrs[name])[0])
    except (KeyError, ValueError, IndexError) as error:
        raise TrueplumeError(f"This I/O API file lacks a number for its {name}.") from error


def _check(file: xr.Dataset, keys: list[str], step: float) -> None:
    if not keys:
        raise TrueplumeError("This I/O API file holds a boundary or points, and no grid.")
    if step == 0:
        raise TrueplumeError(
            f"This I/O API file holds {selection.listed(keys, 6)}, which do not change in time: it "
            "has no date and no forecast. Ingest the ACONC, CONC or METCRO2D file, which describes "
            "its own grid."
        )
    if step > _A_DAY:
        raise TrueplumeError(f"Its steps are {step // 10000:g} hours long. Give hours or days.")
    in_sigma = file.attrs.get("VGTYP") in (1, 2, 3, 7)
    if in_sigma and 0 < _number(file, "VGLVLS") < 0.99:
        raise TrueplumeError("Its lowest layer is aloft. Extract layer 1, at the ground.")


def _at_surface(data: xr.DataArray) -> xr.Variable:
    layer = data.variable[:, 0]
    unit = units.spelling(attribute(data, "units"))
    masked = computed(lambda v: np.where(v < _MISSING_BELOW, np.nan, v), layer, units=unit)
    masked.dims = ("TSTEP", "y", "x")
    return masked


def _times(file: xr.Dataset) -> np.ndarray:
    """A step that was never written has no date."""
    flags = np.nan_to_num(file["TFLAG"].values[:, 0]).astype(np.int64)
    stamps = [f"{day:07}{time:06}" for day, time in flags]
    return pd.to_datetime(stamps, format="%Y%j%H%M%S", errors="coerce").to_numpy("datetime64[s]")


def _plane(file: xr.Dataset) -> xr.Dataset:
    alpha, beta, gamma = (_number(file, f"P_{name}") for name in ("ALP", "BET", "GAM"))
    y, x = (
        _number(file, f"{axis}ORIG") + _number(file, f"{axis}CELL") * (np.arange(count) + 0.5)
        for axis, count in (("Y", file.sizes["ROW"]), ("X", file.sizes["COL"]))
    )
    kind, centre = _number(file, "GDTYP"), (_number(file, "YCENT"), _number(file, "XCENT"))
    if kind == 1:
        return xr.Dataset(coords={"lat": ("y", y), "lon": ("x", x)})
    projections: dict[float, dict] = {
        2: {"proj": "lcc", "lat_1": alpha, "lat_2": beta, "lat_0": centre[0]},
        6: {"proj": "stere", "lat_0": 90 * alpha, "lat_ts": beta},
        7: {"proj": "merc", "lat_ts": alpha},
    }
    if kind not in projections:
        raise TrueplumeError(
            f"Its grid has GDTYP {kind:g}. Trueplume reads 1 (latitude and longitude), "
            "2 (Lambert), 6 (polar stereographic) and 7 (Mercator)."
        )
    return projected(projections[kind] | {"lon_0": gamma, "R": RADIUS}, centre, y, x)
