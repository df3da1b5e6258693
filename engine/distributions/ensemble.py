"""Equally likely members, of which any may be missing."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import xarray as xr

from trueplume.engine.distributions.base import Distribution, Points, axis, labelled
from trueplume.engine.schema.variables import variable_of

Count = TypeVar("Count", float, xr.DataArray)


def average(data: xr.DataArray) -> xr.DataArray:
    """Over the members present. xarray's `mean` can warn of a case without any, in a thread."""
    return data.sum("member", dtype=np.float64) / data.count("member")


def member_mean(forecast: xr.DataArray) -> xr.DataArray:
    """The ensemble mean; a forecast without members is its own."""
    if "member" not in forecast.dims:
        return forecast
    if variable_of(forecast).circular:
        angle = np.radians(forecast.astype(np.float64))
        east, north = (average(xr.apply_ufunc(part, angle)) for part in (np.sin, np.cos))
        mean = xr.apply_ufunc(np.arctan2, east, north) * (180 / np.pi) % 360
    else:
        mean = average(forecast)
    return mean.astype(np.float32).rename(forecast.name).assign_attrs(forecast.attrs)


def quantiles(values: np.ndarray, levels: Points) -> np.ndarray:
    """Along the last axis, as NumPy's `nanquantile` but without its Python loop over the cases."""
    ordered = np.sort(values)
    last = np.maximum((~np.isnan(ordered)).sum(-1, keepdims=True) - 1, 0)
    position = last * np.asarray(levels, float)
    below = np.take_along_axis(ordered, np.floor(position).astype(int), -1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), -1)
    return below + (above - below) * (position % 1)


def bandwidth(members: Count) -> Count:
    """Silverman's kernel width for that many members, in their standard deviations."""
    return 1.06 * members**-0.2


@dataclass(frozen=True, eq=False)
class Ensemble(Distribution):
    values: xr.DataArray

    def mean(self) -> xr.DataArray:
        return member_mean(self.values)

    def std(self) -> xr.DataArray:
        variance = average(self._from(self.mean()) ** 2)
        return labelled(variance**0.5, self.values)

    def quantile(self, levels: Points) -> xr.DataArray:
        """Interpolated between the members present, from the lowest at 0 to the highest at 1."""
        variable, values = variable_of(self.values), self.values.transpose(..., "member")
        members = values.values
        if variable.circular:
            centre = self.mean().values[..., None]
            members = centre + variable.difference(members, centre)
        found = quantiles(members, levels).astype(np.float32)
        like = values.isel(member=0, drop=True).expand_dims(quantile=list(levels), axis=-1)
        return like.copy(data=found % 360 if variable.circular else found)

    def cdf(self, value: float | xr.DataArray, *, strictly: bool = False) -> xr.DataArray:
        if isinstance(value, xr.DataArray):  # or a member stored as 0.1 would not tie with 0.1
            value = value.astype(np.result_type(self.values.dtype, np.float32))
        below = self.values < value if strictly else self.values <= value
        count = self.values.count("member")
        share = below.sum("member") / count.where(count > 0)
        return labelled(share + 0 * np.sign(value), self.values, "1")

    def density(self, values: Points) -> xr.DataArray:
        """Smoothed by Gaussian kernels of Silverman's width."""
        variable, points, std = variable_of(self.values), axis("value", values), self.std()
        width = (std * bandwidth(self.values.count("member"))).where(std != 0, np.inf)
        bells = xr.apply_ufunc(np.exp, -0.5 * (self._from(points) / width) ** 2)
        density = average(bells) / (width * np.sqrt(2 * np.pi))
        possible = (points >= variable.bounds[0]) & (points <= variable.bounds[1])
        return labelled((density * possible).transpose(..., "value"), self.values, "1/({})")

    def members(self) -> xr.DataArray:
        return self.values

    def crps(self, observed: xr.DataArray, *, fair: bool = False) -> xr.DataArray:
        """Over the members present in each case. Directions are compared the short way round."""
        from trueplume.engine.distributions.ensemble_crps import ensemble_crps  # needs numba

        score = xr.apply_ufunc(
            ensemble_crps,
            self.values,
            observed,
            kwargs={"fair": fair, "circular": variable_of(self.values).circular},
            input_core_dims=[["member"], []],
            join="inner",
        )
        return labelled(score, self.values)

    def _from(self, origin: xr.DataArray) -> xr.DataArray:
        return xr.apply_ufunc(variable_of(self.values).difference, self.values, origin)
