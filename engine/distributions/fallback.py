"""The raw forecast, standing in wherever a fitted distribution is lacking."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from trueplume.engine.distributions.base import Distribution, Narrowing, Points
from trueplume.engine.distributions.ensemble import Ensemble
from trueplume.engine.schema.variables import variable_of


def with_fallback(fitted: Distribution, raw: xr.DataArray) -> Distribution:
    """`fitted`, and `raw` where that is NaN. Narrowed to one case, it is simply one of the two."""
    members = raw if "member" in raw.dims else raw.expand_dims(member=["raw"], axis=-1)
    spare = Ensemble(members.copy(data=variable_of(raw).confine(members.values)))
    return _simplest(fitted, spare, fitted.mean().isnull())


def _simplest(fitted: Distribution, raw: Distribution, lacking: xr.DataArray) -> Distribution:
    if not (lacking & raw.members().notnull()).any():
        return fitted
    either = raw if lacking.all() else Fallback(fitted, raw, lacking)
    return Ensemble(either.members()) if isinstance(fitted, Ensemble) else either


@dataclass(frozen=True, eq=False)
class Fallback(Distribution):
    fitted: Distribution
    raw: Distribution
    lacking: xr.DataArray

    def mean(self) -> xr.DataArray:
        return self._either(lambda each: each.mean())

    def std(self) -> xr.DataArray:
        return self._either(lambda each: each.std())

    def quantile(self, levels: Points) -> xr.DataArray:
        return self._either(lambda each: each.quantile(levels))

    def cdf(self, value: float | xr.DataArray, *, strictly: bool = False) -> xr.DataArray:
        return self._either(lambda each: each.cdf(value, strictly=strictly))

    def density(self, values: Points) -> xr.DataArray:
        return self._either(lambda each: each.density(values))

    def crps(self, observed: xr.DataArray, *, fair: bool = False) -> xr.DataArray:
        return self._either(lambda each: each.crps(observed, fair=fair))

    def members(self) -> xr.DataArray:
        """Where the fitted members are more than the raw ones, those are repeated."""
        fitted, raw = self.fitted.members(), self.raw.members()
        raw = raw.isel(member=np.arange(fitted.sizes["member"]) % raw.sizes["member"])
        return fitted.where(~self.lacking, raw.drop_vars("member", errors="ignore"))

    def narrowed(self, narrow: Narrowing) -> Distribution:
        fitted, raw = self.fitted.narrowed(narrow), self.raw.narrowed(narrow)
        return _simplest(fitted, raw, narrow(self.lacking))

    def _either(self, operation: Callable[[Distribution], xr.DataArray]) -> xr.DataArray:
        return operation(self.fitted).fillna(operation(self.raw))
