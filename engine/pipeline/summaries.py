"""The numbers that stand for a distribution in a file or on a map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import Variable, with_units


@dataclass(frozen=True)
class Summaries:
    """Thresholds and quantiles are in `unit`."""

    variable: Variable
    unit: str
    quantiles: Sequence[float] = ()
    above: Sequence[float] = ()
    below: Sequence[float] = ()
    categories: Mapping[str, float] = field(default_factory=dict)  # as `Scale.bottoms` gives them

    def __post_init__(self) -> None:
        self.variable.in_units(self.unit)  # refuses a wrong unit
        if not all(0 <= level <= 1 for level in self.quantiles):
            raise TrueplumeError("Quantiles lie from 0 to 1, as in --quantiles 0.1,0.9.")
        if not np.isfinite([*self.above, *self.below]).all():
            raise TrueplumeError("A threshold must be a number.")
        if self.variable.circular and (self.above or self.below):
            raise TrueplumeError("A direction is neither above nor below another.")

    def __bool__(self) -> bool:
        return bool(self.quantiles or self.above or self.below or self.categories)

    def of(self, spread: Distribution) -> xr.Dataset:
        """`quantiles`, and `probability_` with `above`, `below` or `category`, as asked for."""
        found, shown = xr.Dataset(), self.variable.in_units(self.unit)
        if self.quantiles:
            levels = list(dict.fromkeys(self.quantiles))
            found["quantiles"] = with_units(spread.quantile(levels), self.unit)
        for side, thresholds in {"above": self.above, "below": self.below}.items():
            if labels := list(dict.fromkeys(map(float, thresholds))):
                stored = (shown.convert(label, self.variable.units) for label in labels)
                chances = [
                    1 - spread.cdf(x) if side == "above" else spread.cdf(x, strictly=True)
                    for x in stored
                ]
                along = xr.DataArray(labels, dims=side, name=side, attrs={"units": self.unit})
                found[f"probability_{side}"] = xr.concat(chances, along).transpose(..., side)
        if self.categories:
            found["probability_category"] = category_chances(spread, self.categories).assign_coords(
                category=np.arange(1, len(self.categories) + 1, dtype=np.int32)
            )
        return found


def category_chances(days: Distribution, bottoms: Mapping[str, float]) -> xr.DataArray:
    """Along a new last dimension, `category`. The highest has no top."""
    below = [days.cdf(float(bottom), strictly=True) for bottom in [*bottoms.values()][1:]]
    edges = xr.concat([0 * below[0], *below, 0 * below[0] + 1], "category")
    return edges.diff("category").assign_coords(category=[*bottoms]).transpose(..., "category")
