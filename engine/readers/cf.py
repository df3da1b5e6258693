"""Finds a NetCDF variable's axes: by CF attributes first, by customary names second."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.engine.schema.errors import TrueplumeError

_PRESSURE_UNITS = {"pa", "hpa", "mb", "mbar", "millibar", "millibars"}
_UPWARD_NAMES = {"height", "altitude", "heightaboveground", "bottom_top", "lay"}


def attribute(variable: xr.DataArray, name: str) -> str:
    return str(variable.attrs.get(name, "")).strip()


@dataclass
class Field:
    """A variable among the others of its file."""

    file: xr.Dataset
    data: xr.DataArray

    def find(
        self,
        standard_name: str | None,
        names: str,
        test: Callable[[xr.DataArray], bool] = lambda _: False,
    ) -> xr.DataArray | None:
        """An axis by its standard name, else by `test`, else by one of `names`."""
        own = {*self.data.dims, *attribute(self.data, "coordinates").split()}
        fitting = [
            self.file[name]
            for name, other in self.file.variables.items()
            if set(other.dims) <= set(self.data.dims) and name != self.data.name
        ]
        fitting.sort(key=lambda axis: axis.name not in own)
        found = [axis for axis in fitting if attribute(axis, "standard_name") == standard_name]
        found += filter(test, fitting)
        for name in names.split():
            found += (axis for axis in fitting if str(axis.name).lower() == name)
        return found[0] if found else None

    def members(self) -> tuple[str | None, np.ndarray] | None:
        """The ensemble's dimension, if it has one, and its members as text."""
        names = "realization number member ensemble ens ensemble_member"
        axis = self.find("realization", names)
        if axis is None:
            bare = [dim for dim in self.data.dims if str(dim).lower() in names.split()]
            if not bare:
                return None
            axis = self.data[bare[0]]
        if axis.ndim > 1:
            return None
        # GRIB converters number even a lone forecast.
        lone = axis.ndim == 0 and axis.name == "number" and axis.item() == 0
        if lone and not self.data.attrs.get("GRIB_totalNumber"):
            return None
        # CF's realizations are numbers, so their names come in a variable beside them.
        own = attribute(self.data, "coordinates").split()
        beside = (self.file[name] for name in own if name in self.file.variables and axis.ndim)
        texts = [each for each in beside if each.dims == axis.dims and each.dtype.kind in "OSUT"]
        found = labels(texts[0] if texts else axis)
        if len(set(found)) < len(found):
            raise TrueplumeError(f"Members repeat along {axis.name!r}. Give each its own label.")
        return (str(axis.dims[0]) if axis.ndim else None), found

    def at_surface(self, known: Collection, notes: list[str]) -> xr.Variable:
        """The variable at the lowest level of each axis that is not a known one."""
        levels = {str(dim): 0 for dim in self.data.dims if dim not in known}
        for dim in (dim for dim in levels if self.data.sizes[dim] != 1):
            levels[dim] = self._surface(dim)
            level = f"{dim} = {self.file[dim].values[levels[dim]]:g}"
            notes.append(f"{self.data.name}: took the level nearest the ground, {level}.")
        return self.data.variable.isel(levels)

    def _surface(self, dim: str) -> int:
        """The index of the level nearest the ground."""
        axis = self.file[dim]
        unit, positive = attribute(axis, "units").lower(), attribute(axis, "positive").lower()
        if axis.size and axis.dtype.kind in "iuf":
            downward = unit in _PRESSURE_UNITS or "sigma" in attribute(axis, "standard_name")
            if positive == "down" or downward:
                return int(axis.values.argmax())
            if positive == "up" or unit in ("m", "km") or dim.lower() in _UPWARD_NAMES:
                return int(axis.values.argmin())
        raise TrueplumeError(
            f"{self.data.name} has an axis {dim!r} of {axis.size} that is not a known time, member "
            "or level. Select one value of it, or give it a CF standard_name or 'positive'."
        )


def labels(variable: xr.DataArray) -> np.ndarray:
    return np.array([_label(value) for value in variable.values.ravel().tolist()], object)


def _label(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return f"{value:.15g}" if isinstance(value, float) else str(value).strip()
