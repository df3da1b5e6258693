"""Gridded forecasts in CF NetCDF."""

import warnings
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers.cf import Field, attribute
from trueplume.engine.readers.cf_space import Space, space_of
from trueplume.engine.readers.cf_time import Timing, timing_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.lazy import CycleArray
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY
from trueplume.engine.schema.variables import CATALOGUE, Variable, canonical_name

_DAMAGED = "The NetCDF file is cut short or damaged. Copy it again."
_BY_STANDARD_NAME = {v.standard_name: v.name for v in reversed(CATALOGUE.values())} | {
    "mass_concentration_of_ozone_in_air": "o3",
    "mass_concentration_of_nitrogen_dioxide_in_air": "no2",
    "precipitation_amount": "precipitation",
    "surface_air_pressure": "pressure",
}
_POSITIONS = {"lat", "latitude", "xlat", "nav_lat", "lon", "longitude", "xlong", "nav_lon"}
_AXES = _POSITIONS | {"time", "valid_time", "cycle", "lead", "member", "station", "x", "y", "tflag"}


def read(path: Path, hints: Hints) -> Delivery:
    file = _open(path)
    try:
        return _deliver(path.name, file, hints)
    except Exception as error:
        file.close()
        if isinstance(error, OSError | RuntimeError):
            raise TrueplumeError(_DAMAGED) from error
        raise


def _open(path: Path) -> xr.Dataset:
    try:
        raw = xr.open_dataset(
            path, engine="netcdf4", decode_cf=False, cache=False, create_default_indexes=False
        )
    except (OSError, RuntimeError, ValueError) as error:
        raise TrueplumeError(_DAMAGED) from error
    if _is_cut_short(path, raw):
        raw.close()
        raise TrueplumeError(_DAMAGED)
    for variable in raw.variables.values():
        # What was never written holds the library's default, which xarray takes for a number.
        if variable.dtype.kind == "f" and not {"_FillValue", "missing_value"} & set(variable.attrs):
            variable.attrs["_FillValue"] = variable.dtype.type(netCDF4.default_fillvals["f8"])
    return xr.decode_cf(raw, decode_times=False, decode_timedelta=False, decode_coords=False)


def _is_cut_short(path: Path, raw: xr.Dataset) -> bool:
    """The NetCDF library reads zeros past the end of a classic file, where SciPy's reader fails."""
    with path.open("rb") as file:
        signature = file.read(4)
    if signature not in (b"CDF\x01", b"CDF\x02"):
        return signature == b"CDF\x05" and raw.nbytes > path.stat().st_size
    from scipy.io import netcdf_file

    with warnings.catch_warnings(action="ignore"):  # about closing a half-read file
        try:
            netcdf_file(path, mmap=True).close()
        except (ValueError, IndexError, TypeError):
            return True
    return False


def _deliver(origin: str, file: xr.Dataset, hints: Hints) -> Delivery:
    delivery = Delivery(Account(origin, "grids", item="fields"))
    notes = delivery.account.notes
    spaces: dict[tuple, Space] = {}
    refusals: dict[str, TrueplumeError] = {}
    for key, name in _names(file).items():
        data = Field(file, file[key])
        kind = (data.data.dims, *(attribute(data.data, a) for a in ("grid_mapping", "coordinates")))
        try:
            space = spaces[kind] = spaces.get(kind) or space_of(data).cropped(hints)
            timing = timing_of(data, CATALOGUE.get(name) or Variable(name, name, ""), hints)
            source = _at_surface(data, space, timing, notes)
        except TrueplumeError as refusal:
            refusals[name] = refusal
            continue
        if not (unit := hints.unit_for(name, _unit(data.data), notes)):
            refusals[name] = TrueplumeError(f"{key} has no unit. Give it with --units {name}=UNIT.")
            continue
        if canonical_name(key) != name:
            notes.append(f"{key} is read as {name}.")
        attrs = {"units": unit, **space.attrs, **(DAILY if timing.daily else {})}
        for grid in _cycles(source, data, space, timing, delivery.account):
            grid.name, grid.attrs = name, dict(attrs)
            delivery.grids.append(grid)

    # A file is refused if what it is evidently for cannot be read; else the rest is only noted.
    wanted = [name for name in refusals if name in CATALOGUE]
    if wanted and not any(grid.name in CATALOGUE for grid in delivery.grids):
        raise refusals[wanted[0]]
    if not delivery.grids:
        if faults := " or ".join(delivery.account.set_aside):
            raise TrueplumeError(f"No field can be used, owing to {faults}.")
        nothing = TrueplumeError("No variable is on a grid: it needs two horizontal dimensions.")
        raise next(iter(refusals.values()), nothing)
    notes += (f"Ignored: {refusal}" for refusal in refusals.values())
    if any(1 in space.latitude.shape for space in spaces.values()):
        notes.append("The grid is one cell wide, so only a station right on it gets a value.")
    return delivery


def _names(file: xr.Dataset) -> dict[str, str]:
    """The file's fields, and what Trueplume calls them."""
    auxiliary = {
        name
        for variable in file.variables.values()
        for key in ("bounds", "coordinates")
        for name in str(variable.attrs.get(key, "")).split()
    }
    names: dict[str, str] = {}
    for key, data in file.data_vars.items():
        name = canonical_name(str(key))
        is_axis = key in auxiliary or name in _AXES or attribute(data, "standard_name") in _AXES
        if data.ndim >= 2 and data.dtype.kind in "iuf" and name and not is_axis:
            names[str(key)] = name if name not in names.values() else f"{name}_{len(names)}"
    for key, name in names.items():
        standard = _standard_name(file[key])
        if name not in CATALOGUE and standard and standard not in names.values():
            names[key] = standard
    return names


def _standard_name(data: xr.DataArray) -> str | None:
    name = _BY_STANDARD_NAME.get(attribute(data, "standard_name") or "-")
    for method, extreme in (("time: min", "tmin"), ("time: max", "tmax")):
        if name == "temperature" and method in attribute(data, "cell_methods"):
            return extreme
    return name


def _unit(data: xr.DataArray) -> str:
    unit = attribute(data, "units")
    # A bare 1 would pass for a mole fraction.
    by_mass = unit == "1" and attribute(data, "standard_name").startswith("mass_fraction")
    return "kg/kg" if by_mass else unit


def _at_surface(data: Field, space: Space, timing: Timing, notes: list[str]) -> xr.Variable:
    """The variable without the axes that are not space, time or member."""
    members = data.members()
    known = [*space.dims, *timing.positions, *(members[:1] if members and members[0] else ())]
    if len(set(known)) < len(known):
        raise TrueplumeError(f"{data.data.name} shares one axis between time, place or member.")
    levels = {}
    for dim in (str(dim) for dim in data.data.dims if dim not in known):
        levels[dim] = 0 if data.data.sizes[dim] == 1 else data.surface(dim)
        if data.data.sizes[dim] > 1:
            level = data.file[dim].values[levels[dim]]
            notes.append(f"{data.data.name}: took the level nearest the ground, {dim} = {level:g}.")
    return data.data.variable.isel(levels)


def _cycles(
    source: xr.Variable, data: Field, space: Space, timing: Timing, account: Account
) -> list[xr.DataArray]:
    fields = pd.DataFrame({"cycle": timing.cycle, "lead": timing.lead})
    account.read += len(fields)
    for fault, mask in timing.faults.items():
        if count := int(mask[fields.index].sum()):
            account.set_aside[fault] += count
            fields = fields[~mask[fields.index]]
    if count := int(fields.duplicated().sum()):
        account.set_aside["a later field for the same hour"] += count
    fields = fields.drop_duplicates(keep="last").sort_values(["cycle", "lead"])

    axis = data.members()
    labels = sorted(axis[1]) if axis else []
    members = (axis[0], np.argsort(axis[1])) if axis else None
    grids = []
    for cycle, group in fields.groupby("cycle"):
        leads = {dim: index[group.index] for dim, index in timing.positions.items()}
        array = CycleArray(account.name, source, leads, members, space)
        grids.append(array.grid(space, cycle, group["lead"].to_numpy(), labels))
    return grids
