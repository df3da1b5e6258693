"""The operations that every probabilistic result offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

Points = Sequence[float] | np.ndarray
Narrowing = Callable[[xr.DataArray], xr.DataArray]


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """One distribution for each case, on any dimensions.

    Results are named after the variable. They are NaN where the forecast or the argument is.
    """

    @abstractmethod
    def mean(self) -> xr.DataArray: ...

    @abstractmethod
    def std(self) -> xr.DataArray: ...

    @abstractmethod
    def quantile(self, levels: Points) -> xr.DataArray:
        """Values along a new last dimension, `quantile`."""

    @abstractmethod
    def cdf(self, value: float | xr.DataArray, *, strictly: bool = False) -> xr.DataArray:
        """The probability of `value` or less; `strictly`, of less. They differ by a point mass."""

    @abstractmethod
    def density(self, values: Points) -> xr.DataArray:
        """Along a new last dimension, `value`. Point masses are left out."""

    @abstractmethod
    def members(self) -> xr.DataArray:
        """Equally likely values along `member`, each of which is one course of events."""

    @abstractmethod
    def crps(self, observed: xr.DataArray, *, fair: bool = False) -> xr.DataArray:
        """E|X − y| − E|X − X'|/2. `fair` scores an ensemble as a sample from a larger one."""

    def isel(self, **positions: Any) -> "Distribution":
        return self.narrowed(lambda part: part.isel(positions, missing_dims="ignore"))

    def sel(self, **labels: Any) -> "Distribution":
        return self.narrowed(
            lambda part: part.sel({dim: at for dim, at in labels.items() if dim in part.dims})
        )

    def reindex(self, **labels: Any) -> "Distribution":
        """On those labels. A case that it lacks is missing."""

        def laid_out(part: xr.DataArray) -> xr.DataArray:
            there = {dim: at for dim, at in labels.items() if dim in part.dims}
            return part.reindex(there, copy=False, fill_value=part.dtype == bool or np.nan)

        return self.narrowed(laid_out)

    def narrowed(self, narrow: Narrowing) -> "Distribution":
        arrays = {name: a for name, a in vars(self).items() if isinstance(a, xr.DataArray)}
        return replace(self, **{name: narrow(array) for name, array in arrays.items()})


def axis(name: str, points: Points) -> xr.DataArray:
    values = np.asarray(points, float)
    return xr.DataArray(values, {name: values})


def labelled(result: xr.DataArray, like: xr.DataArray, units: str = "{}") -> xr.DataArray:
    """With the variable's name and attributes. In `units`, braces stand for its own."""
    named = result.astype(np.float32, copy=False).rename(like.name)
    named.attrs = like.attrs | {"units": units.format(like.attrs["units"])}
    return named
