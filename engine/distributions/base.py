"""The operations that every probabilistic result offers."""

from collections.abc import Sequence
from typing import Protocol

import xarray as xr


class Distribution(Protocol):
    def mean(self) -> xr.DataArray: ...

    def quantile(self, levels: Sequence[float]) -> xr.DataArray:
        """Values along a new last dimension, `quantile`."""

    def cdf(self, value: float) -> xr.DataArray:
        """The probability of `value` or less."""

    def members(self) -> xr.DataArray:
        """Equally likely values along `member`."""
