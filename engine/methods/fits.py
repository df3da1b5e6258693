"""Fitted parameters as a Dataset: naming them, and laying them beside forecasts."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from trueplume.engine.methods.base import Task
from trueplume.engine.schema.errors import TrueplumeError

Layout = Mapping[str, tuple[str, xr.DataArray | None]]  # long names, and axes such as `member`


def size(layout: Layout) -> int:
    return sum(1 if axis is None else len(axis) for _, axis in layout.values())


def named(numbers: xr.DataArray, layout: Layout, task: Task) -> xr.Dataset:
    """A fit from the numbers along `parameter`, the last of which counts the training cases."""
    fit = xr.Dataset(attrs={"variable": task.variable.name, "units": task.variable.units})
    position = 0
    for name, (long_name, axis) in {**layout, "cases": ("training cases", None)}.items():
        if axis is None:
            values = numbers.isel(parameter=position)
        else:
            values = numbers.isel(parameter=slice(position, position + len(axis)))
            values = values.rename(parameter=axis.name).assign_coords({axis.name: axis})
        fit[name] = values.assign_attrs(long_name=long_name)
        position += 1 if axis is None else len(axis)
    return fit


def matched(fit: xr.Dataset, forecast: xr.DataArray, *needed: str) -> xr.Dataset:
    """A fit on the forecast's cycles, leads, stations and members, and NaN where it lacks one."""
    if absent := [name for name in needed if name not in fit]:
        raise TrueplumeError(f"The fit lacks {', '.join(absent)}. Is it another method's?")
    if fit.attrs.get("units", forecast.attrs["units"]) != forecast.attrs["units"]:
        raise TrueplumeError(
            f"The fit is for {fit.attrs['units']}, but the forecasts are in "
            f"{forecast.attrs['units']}. Convert them first."
        )
    for dim in ("cycle", "lead", "station", "member"):
        if dim not in fit.dims:
            continue
        if dim not in forecast.coords:
            cure = " A fit for grids needs local=false." * (dim == "station")
            raise TrueplumeError(f"The fit is for each {dim}, but the forecasts have none.{cure}")
        if dim in ("station", "member"):  # a table may have read them as numbers
            fit = fit.assign_coords({dim: fit[dim].values.astype(str)})
        labels = np.atleast_1d(forecast[dim].values)
        if dim == "member" and not set(labels) & set(fit[dim].values):
            raise TrueplumeError(
                f"The fit is for the members {', '.join(fit[dim].values)}, "
                f"but the forecasts have {', '.join(labels)}."
            )
        fit = fit.reindex({dim: labels}, copy=False)
        fit = fit if dim in forecast.dims else fit.squeeze(dim)
    return fit


def subject_of(forecasts: xr.Dataset) -> xr.DataArray:
    """The variable to correct, which comes before its predictors."""
    return next(iter(forecasts.values()))


def like(forecast: xr.DataArray, values: xr.DataArray) -> xr.DataArray:
    """Values with the forecast's name, attributes and order of dimensions."""
    ordered = values.transpose(*forecast.dims, ..., missing_dims="ignore")
    return ordered.rename(forecast.name).drop_attrs(deep=False).assign_attrs(forecast.attrs)


def as_components(members: xr.DataArray) -> xr.DataArray:
    return members.rename(member="component") if "member" in members.dims else members
