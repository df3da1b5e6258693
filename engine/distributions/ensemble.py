"""Equally likely members, of which any may be missing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.engine.schema.variables import variable_of


def member_mean(forecast: xr.DataArray) -> xr.DataArray:
    """The ensemble mean; a forecast without members is its own."""
    if "member" not in forecast.dims:
        return forecast
    if variable_of(forecast).circular:
        angle = np.radians(forecast.astype(np.float64))
        east, north = (xr.apply_ufunc(part, angle).mean("member") for part in (np.sin, np.cos))
        mean = xr.apply_ufunc(np.arctan2, east, north) * (180 / np.pi) % 360
    else:
        mean = forecast.mean("member", dtype=np.float64)
    return mean.astype(np.float32).rename(forecast.name).assign_attrs(forecast.attrs)


def quantiles(values: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Along the last axis, as NumPy's `nanquantile` but without its Python loop over the cases."""
    ordered = np.sort(values)
    last = np.maximum((~np.isnan(ordered)).sum(-1, keepdims=True) - 1, 0)
    position = last * np.asarray(levels, float)
    below = np.take_along_axis(ordered, np.floor(position).astype(int), -1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), -1)
    return below + (above - below) * (position % 1)


@dataclass(frozen=True)
class Ensemble:
    values: xr.DataArray

    def mean(self) -> xr.DataArray:
        return member_mean(self.values)

    def quantile(self, levels: Sequence[float]) -> xr.DataArray:
        """Interpolated between the members present, from the lowest at 0 to the highest at 1."""
        variable, values = variable_of(self.values), self.values.transpose(..., "member")
        members = values.values
        if variable.circular:
            centre = self.mean().values[..., None]
            members = centre + variable.difference(members, centre)
        found = quantiles(members, levels).astype(np.float32)
        like = values.isel(member=0, drop=True).expand_dims(quantile=list(levels), axis=-1)
        return like.copy(data=found % 360 if variable.circular else found)

    def cdf(self, value: float) -> xr.DataArray:
        return (self.values <= value).where(self.values.notnull()).mean("member")

    def members(self) -> xr.DataArray:
        return self.values
