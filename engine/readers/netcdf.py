"""Grids and stations' series in NetCDF or Zarr."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import models, selection
from trueplume.engine.readers.cf import Field, attribute
from trueplume.engine.readers.cf_space import Space, space_of
from trueplume.engine.readers.cf_stations import Network
from trueplume.engine.readers.cf_time import Timing, timing_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.lazy import CycleArray
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY
from trueplume.engine.schema.variables import CATALOGUE, Variable, canonical_name

_DAMAGED = "The file is cut short or damaged. Copy it again."
_BY_STANDARD_NAME = {v.standard_name: v.name for v in reversed(CATALOGUE.values())} | {
    "mass_concentration_of_ozone_in_air": "o3",
    "mass_concentration_of_nitrogen_dioxide_in_air": "no2",
    "mass_fraction_of_ozone_in_air": "o3",
    "mass_fraction_of_nitrogen_dioxide_in_air": "no2",
    "precipitation_amount": "precipitation",
    "surface_air_pressure": "pressure",
}
_POSITIONS = {"lat", "latitude", "xlat", "nav_lat", "lon", "longitude", "xlong", "nav_lon"}
_AXES = _POSITIONS | {"time", "valid_time", "cycle", "lead", "member", "station", "x", "y", "tflag"}
_ROLES = {"cf_role", "sample_dimension", "instance_dimension"}
_NARROW = "The grid is one cell wide, so only a station right on it gets a value."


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
    how: dict = (
        {"engine": "zarr", "consolidated": False} if path.is_dir() else {"engine": "netcdf4"}
    )
    try:
        raw = xr.open_dataset(
            path, decode_cf=False, cache=False, create_default_indexes=False, **how
        )
    except KeyError as error:
        raise TrueplumeError("Its arrays do not name their dimensions, as CF needs.") from error
    except (OSError, RuntimeError, ValueError, TypeError) as error:
        raise TrueplumeError(_DAMAGED) from error
    if path.is_file() and _is_cut_short(path, raw):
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
    account = Account(origin, "grids", item="fields")
    file = models.as_cf(file, account, hints)
    network, grids = Network.of(file, hints), _Grids(account, hints)
    arrays: list[xr.DataArray] = []
    refusals: dict[str, TrueplumeError] = {}
    for key, name in _names(file, 1 if network else 2).items():
        data, variable = Field(file, file[key]), CATALOGUE.get(name) or Variable(name, name, "")
        # An unusable unit of a known variable stops the read, once its axes are understood.
        if name not in CATALOGUE and not hints.unit_for(name, _unit(data.data), []):
            refusals[name] = TrueplumeError(f"{key} has no unit. Give it with --units {name}=UNIT.")
            continue
        try:
            if network:
                found = network.series(data, variable, account, hints)
            else:
                found = grids.cycles(data, variable)
        except TrueplumeError as refusal:
            refusals[name] = refusal
            continue
        unit = hints.unit_for(name, _unit(data.data), account.notes)
        if canonical_name(key) != name:
            account.notes.append(f"{key} is read as {name}.")
        arrays += (array.rename(name).assign_attrs(units=unit) for array in found)

    # A file is refused if what it is evidently for cannot be read; else the rest is only noted.
    wanted = [name for name in refusals if name in CATALOGUE]
    if wanted and not any(array.name in CATALOGUE for array in arrays):
        raise refusals[wanted[0]]
    if not arrays:
        if faults := " or ".join(account.set_aside):
            raise TrueplumeError(f"No field can be used, owing to {faults}.")
        held = selection.listed(map(str, file.variables)) or "nothing"
        nothing = TrueplumeError(f"It holds {held}, but no values on a grid or at stations.")
        raise next(iter(refusals.values()), nothing)
    account.notes += (f"Ignored: {refusal}" for refusal in refusals.values())
    if network is None:
        if any(1 in array.shape[-2:] for array in arrays):
            account.notes.append(_NARROW)
        return Delivery(account, grids=arrays)
    observations = [array for array in arrays if "time" in array.dims]
    forecasts = [array for array in arrays if "cycle" in array.dims]
    account.kind, account.item = "forecasts" if forecasts else "observations", "values"
    return Delivery(account, network.table.dropna().sort_index(), observations, forecasts)


@dataclass
class _Grids:
    account: Account
    hints: Hints
    spaces: dict[tuple, Space] = field(default_factory=dict)

    def cycles(self, data: Field, variable: Variable) -> list[xr.DataArray]:
        kind = (data.data.dims, *(attribute(data.data, a) for a in ("grid_mapping", "coordinates")))
        space = self.spaces[kind] = self.spaces.get(kind) or space_of(data).cropped(self.hints)
        timing, members = timing_of(data, variable, self.hints), data.members()
        known = [*space.dims, *timing.positions, *(members[:1] if members and members[0] else ())]
        if len(set(known)) < len(known):
            raise TrueplumeError(f"{data.data.name} shares one axis between time, place or member.")
        source = data.at_surface(known, self.account.notes)
        attrs = space.attrs | (DAILY if timing.daily else {})
        return [g.assign_attrs(attrs) for g in _cycles(source, data, space, timing, self.account)]


def _names(file: xr.Dataset, least_dims: int) -> dict[str, str]:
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
        is_axis = is_axis or not _ROLES.isdisjoint(data.attrs)
        if data.ndim >= least_dims and data.dtype.kind in "iuf" and name and not is_axis:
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
