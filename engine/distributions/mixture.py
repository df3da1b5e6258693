"""Weighted sums of normal or gamma distributions, censored at the variable's bounds."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import xarray as xr

from trueplume.engine.distributions import mixture_kernels as kernels
from trueplume.engine.distributions.base import Distribution, Points, axis, labelled
from trueplume.engine.distributions.blocks import by_blocks
from trueplume.engine.schema.variables import variable_of

MEMBERS_WITHOUT_RAW = 20


@dataclass(frozen=True, eq=False)
class Mixture(Distribution):
    """Components lie along `component` of `location`, against which the rest broadcast.

    A component with a NaN drops out, and the others share its weight. One without scale is a point
    mass. Whatever falls beyond a physical bound is a mass at that bound.
    """

    gamma: ClassVar[bool] = False
    power: ClassVar[int] = 1

    weight: xr.DataArray | float
    location: xr.DataArray  # each component's mean; it carries the variable's name and units
    scale: xr.DataArray | float  # and its standard deviation
    _: KW_ONLY
    raw: xr.DataArray | None = None  # the ensemble whose ranks order `members`

    def mean(self) -> xr.DataArray:
        return self._each(kernels.moments, 1.0)

    def std(self) -> xr.DataArray:
        return self._each(kernels.moments, 2.0)

    def quantile(self, levels: Points) -> xr.DataArray:
        return self._along(kernels.quantile, axis("quantile", levels), "quantile")

    def cdf(self, value: float | xr.DataArray, *, strictly: bool = False) -> xr.DataArray:
        return labelled(self._each(kernels.cdf, value, strictly), self.location, "1")

    def density(self, values: Points) -> xr.DataArray:
        found = self._along(kernels.density, axis("value", values), "value")
        return labelled(found, self.location, "1/({})")

    def members(self) -> xr.DataArray:
        """Evenly spaced quantiles, in the order of the raw members: ensemble copula coupling.

        Without a raw ensemble, each member keeps to one quantile throughout.
        """
        raw = self.raw
        if raw is None or "member" not in raw.dims:
            numbers = np.arange(MEMBERS_WITHOUT_RAW, dtype=float)
            raw = xr.DataArray(numbers, {"member": [f"{number + 1:02.0f}" for number in numbers]})
        raw = raw.transpose(..., "member")
        ranks = raw.values.argsort(stable=True).argsort()
        levels = (raw.copy(data=ranks) + 0.5).where(raw.notnull()) / raw.count("member")
        return self._along(kernels.quantile, levels, "member")

    def crps(self, observed: xr.DataArray, *, fair: bool = False) -> xr.DataArray:
        return self._each(kernels.crps, observed)

    def weights(self) -> xr.DataArray:
        """Each component's share of each case; NaN for one that drops out."""
        weight = self.weight + 0 * self.location * self.scale
        weight = weight if "component" in weight.dims else weight.expand_dims("component")
        return labelled(weight / weight.sum("component"), self.location, "1")

    def components(self, values: Points) -> xr.DataArray:
        """The weighted densities on (..., component, value), which add up to `density`."""
        weights = self.weights()
        count = weights.sizes["component"]
        alone = [self.isel(component=[k]).density(values) for k in range(count)]
        found = weights * xr.concat(alone, "component")
        return labelled(found.transpose(..., "component", "value"), self.location, "1/({})")

    def _parameters(self) -> list[xr.DataArray | float]:
        return [self.weight, self.location, self.scale]

    def _table(self, *parameters: np.ndarray) -> np.ndarray:
        """The kernels' (case, part, 3) table, from (case, component) parameters."""
        return np.stack(parameters, axis=-1, dtype=np.float64)

    def _each(self, kernel: Callable, argument: float | xr.DataArray, *rest: Any) -> xr.DataArray:
        points = xr.DataArray(argument).expand_dims("point", axis=-1)
        return self._along(kernel, points, "point", *rest).squeeze("point")

    def _along(self, kernel: Callable, points: xr.DataArray, dim: str, *rest: Any) -> xr.DataArray:
        lower, upper = map(float, variable_of(self.location).bounds)
        form = kernels.Form(self.gamma, self.power, max(lower, 0.0) if self.gamma else lower, upper)

        def work(*block: np.ndarray) -> np.ndarray:
            table = np.ascontiguousarray(self._table(*block[:-1]))
            return kernel(form, table, np.array(block[-1], np.float64, order="C"), *rest)

        count = self.location.sizes.get("component", 1)
        parameters = [
            part if "component" in part.dims else part.expand_dims(component=count)
            for part in map(xr.DataArray, self._parameters())
        ]
        found = xr.apply_ufunc(
            lambda *arrays: by_blocks(work, *arrays),
            *parameters,
            points,
            input_core_dims=[["component"]] * len(parameters) + [[dim]],
            output_core_dims=[[dim]],
            join="inner",
        )
        cases = [name for name in self.location.dims if name != "component"]
        return labelled(found.transpose(*cases, ..., dim), self.location)


class NormalMixture(Mixture):
    """Of normal components."""


class GammaMixture(Mixture):
    """Of gamma components. One whose mean is not positive is a mass at zero."""

    gamma = True

    def _table(self, *parameters: np.ndarray) -> np.ndarray:
        weight, location, scale = parameters
        return super()._table(weight, np.maximum(location, 0), scale * (location > 0))


@dataclass(frozen=True, eq=False)
class Gamma0Mixture(GammaMixture):
    """Each component is zero with the probability `dry`, and otherwise has a gamma cube root.

    `location` and `scale` are those of the cube root.
    """

    power = 3

    dry: xr.DataArray | float

    def _parameters(self) -> list[xr.DataArray | float]:
        return [*super()._parameters(), self.dry]

    def _table(self, *parameters: np.ndarray) -> np.ndarray:
        weight, location, scale, dry = parameters
        wet = super()._table(weight * (1 - dry), location, scale)
        zero = np.zeros((len(wet), 1, 3))
        zero[:, 0, 0] = np.nansum(weight * dry + 0 * location * scale, axis=-1)
        return np.concatenate([wet, zero], axis=1)
