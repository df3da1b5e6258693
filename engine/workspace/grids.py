"""One variable's grids, in a file per cycle."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import TIME, is_daily
from trueplume.engine.schema.period import stamp
from trueplume.engine.schema.variables import with_units
from trueplume.engine.workspace import cf
from trueplume.engine.workspace.files import Batch, naming_damage, remembered

_VALUES_AT_A_TIME = 2**23


class Grids:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def cycles(self) -> np.ndarray:
        return np.array(sorted(path.stem for path in self._folder.glob("????-??-??T??.nc")), TIME)

    def __bool__(self) -> bool:
        return bool(len(self.cycles))

    @property
    def attrs(self) -> dict[str, str]:
        return self.outline(self.cycles[-1]).attrs

    def outline(self, cycle: np.datetime64) -> xr.DataArray:
        """A cycle's coordinates and attributes, around values that are all NaN."""
        return _outline(self._path(cycle)).array

    def read(self, cycle: np.datetime64, **positions: slice) -> xr.DataArray:
        """A cycle, or the slices given for any of its dimensions."""
        path = self._path(cycle)
        outline = self.outline(cycle).isel(positions)
        with naming_damage(path), cf.LOCK, _open(path) as file:
            return outline.copy(deep=False, data=file[outline.name].isel(positions).values)

    def add(self, batch: Batch, parts: list[xr.DataArray], unit: str = "") -> xr.DataArray:
        """Lay one cycle's parts over what is stored, in order, and return the whole in `unit`.

        Parts are read a few leads at a time, so that the memory holds the cycle only once.
        """
        cycle, unit = cycle_of(parts[0]), unit or parts[-1].attrs["units"]
        stored = [self.outline(cycle)] if cycle in self.cycles else []
        whole = _spanning(stored + parts).assign_attrs(units=unit)
        for outline in stored:
            for leads in _blocks(outline):
                _lay(self.read(cycle, lead=leads), whole)
        changed = not stored or stored[0].shape != whole.shape
        for part in parts:
            for leads in _blocks(part):
                changed |= _lay(with_units(part.isel(lead=leads), unit), whole)
        # Parts that disagree may end where the stored cycle began.
        if changed and not (stored and len(parts) > 1 and self._holds(whole)):
            cf.write(_as_cf(whole), batch.stage(self._path(cycle)))
        return whole

    def remove(self, cycles: Iterable[np.datetime64]) -> None:
        """Delete cycles, inside `Workspace.writing`. Their values at the stations stay."""
        for cycle in cycles:
            self._path(cycle).unlink(missing_ok=True)

    def _holds(self, whole: xr.DataArray) -> bool:
        cycle = cycle_of(whole)
        return self.outline(cycle).shape == whole.shape and all(
            np.array_equal(self.read(cycle, lead=leads), whole.values[leads], equal_nan=True)
            for leads in _blocks(whole)
        )

    def _path(self, cycle: np.datetime64) -> Path:
        return self._folder / f"{np.datetime_as_string(cycle, 'h')}.nc"


def cycle_of(grid: xr.DataArray) -> np.datetime64:
    return grid["cycle"].values.astype(TIME).flat[0]


def _spanning(parts: list[xr.DataArray]) -> xr.DataArray:
    """A blank cycle with the leads and members of all parts."""
    first = parts[0].transpose("lead", ..., "y", "x")
    for part in parts[1:]:
        _check_same_grid(first, part)
    axes = {dim: np.unique(np.concatenate([p[dim] for p in parts])) for dim in first.dims[:-2]}
    cells = {name: c.variable for name, c in first.coords.items() if not set(c.dims) & set(axes)}
    blank = np.full((*map(len, axes.values()), *first.shape[-2:]), np.nan, np.float32)
    return xr.DataArray(blank, cells | axes, first.dims, first.name, first.attrs)


def _blocks(grid: xr.DataArray) -> list[slice]:
    count = grid.sizes["lead"]
    step = max(_VALUES_AT_A_TIME * count // grid.size, 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def _lay(part: xr.DataArray, whole: xr.DataArray) -> bool:
    """Put in the values that are not blank, and tell whether that changed any."""
    values, changed = part.compute().transpose(*whole.dims).values, False
    places = [np.searchsorted(whole[dim].values, part[dim].values) for dim in whole.dims[:-2]]
    for index, place in zip(np.ndindex(values.shape[:-2]), product(*places), strict=True):
        new, old = values[index].astype(np.float32, copy=False), whole.values[place]
        differs = (new != old) & ~np.isnan(new)
        np.copyto(old, new, where=differs)
        changed |= bool(differs.any())
    return changed


def _as_cf(grid: xr.DataArray) -> xr.Dataset:
    data = grid.to_dataset().assign_attrs(grid.attrs)
    data[grid.name].attrs = cf.described(str(grid.name), grid.attrs["units"])
    return cf.with_projection(data, data.attrs.pop("crs_wkt", None))


def same_cells(first: xr.DataArray, second: xr.DataArray) -> bool:
    return all(
        first[name].shape == second[name].shape
        and (
            np.array_equal(first[name].values, second[name].values)  # twenty times as quick
            or np.allclose(first[name].values, second[name].values, 0, 1e-3, equal_nan=True)
        )
        for name in ("latitude", "longitude")
    )


def _check_same_grid(first: xr.DataArray, second: xr.DataArray) -> None:
    same = set(first.dims) == set(second.dims) and is_daily(first) == is_daily(second)
    if not (same and same_cells(first, second)):
        raise TrueplumeError(
            f"Two different grids hold {first.name} issued at {stamp(cycle_of(first))}. "
            "Give one of them a name of its own with --source, or both the same --region."
        )


def _open(path: Path) -> xr.Dataset:
    file = xr.open_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False)
    renamed = file.rename({k: v for k, v in cf.OUR_NAMES.items() if k in file.coords})
    renamed.set_close(file.close)
    return renamed


class _Outline:
    def __init__(self, array: xr.DataArray) -> None:
        self.array = array
        self.nbytes = sum(coordinate.nbytes for coordinate in array.coords.values())


@remembered
def _outline(path: Path) -> _Outline:
    with cf.LOCK, _open(path) as file:
        stored = file[path.parent.name]
        coords = {name: (c.dims, c.values) for name, c in stored.coords.items()}
        coords |= {"cycle": ((), np.datetime64(path.stem, "s"))}
        coords |= {"lead": (("lead",), stored["lead"].values.astype(np.int64))}
        attrs = {key: file.attrs[key] for key in ("units", "period") if key in file.attrs}
        attrs |= {"crs_wkt": file["crs"].attrs["crs_wkt"]} if "crs" in file else {}
        blank = np.broadcast_to(np.float32(np.nan), stored.shape)
        return _Outline(xr.DataArray(blank, coords, stored.dims, stored.name, attrs))
