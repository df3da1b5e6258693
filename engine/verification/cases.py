"""What each case of a distribution adds to the probabilistic scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble
from trueplume.engine.schema.variables import Variable, variable_of, with_units

PIT_BINS = 10


@dataclass(frozen=True)
class Cases:
    """Those that have an observation, as flat arrays in the observations' unit."""

    forecast: Distribution
    observed: xr.DataArray

    @cached_property
    def counted(self) -> np.ndarray:
        return ~np.isnan(self.observed.values)

    @cached_property
    def outcomes(self) -> np.ndarray:
        return self.observed.values[self.counted]

    def crps(self, fair: bool) -> np.ndarray:
        return self._flat(self.forecast.crps(self._comparable, fair=fair)) * self._stretch

    def chance_above(self, threshold: float) -> np.ndarray:
        level = variable_of(self.observed).convert(threshold, self._variable.units)
        return 1 - self._flat(self.forecast.cdf(level))

    def spread(self) -> dict[str, np.ndarray]:
        levels = self.forecast.quantile([0.1, 0.25, 0.5, 0.75, 0.9])
        q10, q25, median, q75, q90 = self._shown(levels).T
        y = self.outcomes
        return {
            "median_miss": np.abs(median - y),
            "inside50": (q25 <= y) & (y <= q75),
            "inside80": (q10 <= y) & (y <= q90),
            "width50": q75 - q25,
            "width80": q90 - q10,
            "variance": (self._flat(self.forecast.std()) * self._stretch) ** 2,
            "square": (self._shown(self.forecast.mean()) - y) ** 2,
        }

    @cached_property
    def ordered(self) -> np.ndarray:
        """Sorted members, with the missing ones last. A mixture has evenly spaced quantiles."""
        if isinstance(self.forecast, Ensemble):
            return np.sort(self._shown(self.forecast.members()))
        return self._shown(self.forecast.quantile(np.arange(0.5, PIT_BINS - 1) / (PIT_BINS - 1)))

    def ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """The part of 0 to 1 that each observation falls in.

        That is its rank in an ensemble, and otherwise its probability integral transform.
        """
        if not isinstance(self.forecast, Ensemble):
            low, high = (self.forecast.cdf(self._comparable, strictly=s) for s in (True, False))
            return self._flat(low), self._flat(high)
        members, y = self.ordered, self.outcomes[:, None]
        places = (~np.isnan(members)).sum(1) + 1
        low, high = (members < y).sum(1), (members <= y).sum(1) + 1
        return low / places, high / places

    @cached_property
    def _variable(self) -> Variable:
        return variable_of(self.forecast.isel(cycle=[0]).mean())

    @property
    def _comparable(self) -> xr.DataArray:
        return with_units(self.observed, self._variable.units)

    @property
    def _stretch(self) -> float:
        zero, one = self._variable.convert(np.arange(2.0), self.observed.attrs["units"])
        return one - zero

    def _flat(self, values: xr.DataArray) -> np.ndarray:
        return values.transpose(*self.observed.dims, ...).values[self.counted]

    def _shown(self, values: xr.DataArray) -> np.ndarray:
        return self._flat(with_units(values, self.observed.attrs["units"]))
