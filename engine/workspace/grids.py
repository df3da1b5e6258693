"""One variable's grids, in a file per cycle."""

from pathlib import Path

import numpy as np
import xarray as xr

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import TIME, is_daily
from trueplume.engine.schema.period import stamp
from trueplume.engine.workspace import cf
from trueplume.engine.workspace.files import Batch, naming_damage, remembered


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

    def add(self, batch: Batch, parts: list[xr.DataArray]) -> xr.DataArray:
        """Lay one cycle's parts over what is stored, in order, and return the whole."""
        cycle = cycle_of(parts[0])
        stored = [self.read(cycle)] if cycle in self.cycles else []
        whole, *later = stored + parts
        for part in later:
            _check_same_grid(whole, part)
            cells = {name: c for name, c in whole.coords.items() if {"y", "x"} & set(c.dims)}
            whole = part.assign_coords(cells).combine_first(whole).assign_attrs(part.attrs)
        if not (stored and whole.equals(stored[0])):
            cf.write(_as_cf(whole), batch.stage(self._path(cycle)))
        return whole

    def _path(self, cycle: np.datetime64) -> Path:
        return self._folder / f"{np.datetime_as_string(cycle, 'h')}.nc"


def cycle_of(grid: xr.DataArray) -> np.datetime64:
    return grid["cycle"].values.astype(TIME).flat[0]


def _as_cf(grid: xr.DataArray) -> xr.Dataset:
    data = grid.to_dataset().assign_attrs(grid.attrs)
    data[grid.name].attrs = cf.described(str(grid.name), grid.attrs["units"])
    return cf.with_projection(data, data.attrs.pop("crs_wkt", None))


def same_cells(first: xr.DataArray, second: xr.DataArray) -> bool:
    return all(
        first[name].shape == second[name].shape
        and np.allclose(first[name].values, second[name].values, 0, 1e-3, equal_nan=True)
        for name in ("latitude", "longitude")
    )


def _check_same_grid(first: xr.DataArray, second: xr.DataArray) -> None:
    same = set(first.dims) == set(second.dims) and is_daily(first) == is_daily(second)
    if not (same and same_cells(first, second)):
        raise TrueplumeError(
            f"Two different grids hold {first.name} issued at {stamp(cycle_of(first))}. "
            "Give one of them a name of its own with --source."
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
