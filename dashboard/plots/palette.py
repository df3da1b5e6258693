"""Colour scales: bands of uneven width, open at both ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from matplotlib.ticker import MaxNLocator

from trueplume.dashboard.plots.look import LOOKS, Look
from trueplume.engine.aqi.scale import Category, Scale
from trueplume.engine.schema.variables import Variable

_BEYOND = np.array(
    [1 / 32, 1 / 4, 1, 4, 16, 64]
)  # further knots past each end, in lengths of the scale
# Each category deepens to its official colour, so that a clean day still shows its pattern.
_SHADES = ((0.12, 0.24, 0.38, 0.55), (0.3, 0.52, 0.76, 1), (0.75, 1))
# Fainter tints would undo the steps in lightness that tell its categories apart.
_ASSIST_SHADES = ((0.4, 0.6, 0.8, 1), (0.7, 0.8, 0.9, 1), (0.88, 1))
_ROUND = np.outer(10.0 ** np.arange(-3, 6), (1, 2, 5)).ravel()


@dataclass(frozen=True)
class Palette:
    levels: np.ndarray  # where each colour after the first begins
    colours: list[str]
    ticks: Sequence[int]  # the levels to label
    names: dict[str, int] = field(default_factory=dict)  # categories, with their number of bands

    @cached_property
    def knots(self) -> np.ndarray:
        first, last = self.levels[[0, -1]]
        beyond = _BEYOND * (last - first or 1)
        return np.concatenate([first - beyond[::-1], self.levels, last + beyond])

    @property
    def step(self) -> int:
        """The number of codes from one knot to the next."""
        return np.iinfo(np.uint16).max // len(self.knots)

    @property
    def by_code(self) -> list[str]:
        """The colour from each knot to the next."""
        further = len(_BEYOND) - 1
        return [*self.colours[:1] * further, *self.colours, *self.colours[-1:] * further]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Half the bytes of the values, which the knots give back to three figures. 0 is none."""
        codes = np.interp(values, self.knots, 1 + self.step * np.arange(len(self.knots)))
        return np.nan_to_num(codes).astype(np.uint16)

    def band(self, values: np.ndarray) -> np.ndarray:
        """The position of each value's colour, or -1."""
        bands = np.searchsorted(self.levels.astype(np.float32), values, side="right")
        return np.where(np.isnan(values), -1, bands)

    def colour(self, values: np.ndarray) -> np.ndarray:
        return np.array([*self.colours, "transparent"])[self.band(values)]

    @property
    def labels(self) -> dict[int, str]:
        return {tick: f"{self.levels[tick]:z.4g}".replace("-", "−") for tick in self.ticks}

    @property
    def spans(self) -> list[tuple[str, range, str]]:
        """Each category, with its bands and the colour in their middle."""
        ends = zip(self.names.items(), accumulate(self.names.values()), strict=True)
        return [
            (name, range(end - n, end), self.colours[end - (n + 1) // 2]) for (name, n), end in ends
        ]


def category_colour(category: Category, look: Look) -> str:
    """A scale without colours for colour-vision deficiency keeps its own."""
    return (look.assist and category.assist) or category.colour


def ink_on(colour: str) -> str:
    """Dark or white, whichever reads better on it."""
    luminance = np.dot(np.power(to_rgb(colour), 2.2), (0.2126, 0.7152, 0.0722))
    return LOOKS["light"].ink if luminance > 0.24 else "#FFFFFF"


def for_values(
    variable: Variable, scale: Scale, *values: np.ndarray, look: Look = LOOKS["light"]
) -> Palette:
    """The AQI's colours where it has any, and else bands that fit the values."""
    if bottoms := scale.bottoms(variable):
        return _of_categories(scale, list(bottoms.values()), look)
    if variable.circular:
        levels = np.arange(30.0, 360, 30)
    elif variable.family == "gamma0":
        levels = np.array(variable.thresholds)
    else:
        levels = even_levels(*_percentiles(values, (0.5, 99.5)))
    return banded(levels, variable.colours)


def for_differences(
    *differences: np.ndarray, colours: str = "RdBu_r", at_least: float = 0
) -> Palette:
    """Centred on zero, in steps of 1, 2 and 5, since smoke dwarfs all else."""
    (largest,) = _percentiles([np.abs(each) for each in differences], (99.8,))
    top = np.clip(np.searchsorted(_ROUND, max(largest, at_least) or 1), 5, len(_ROUND))
    return diverging(_ROUND[top - 5 : top], colours)


def diverging(steps: np.ndarray, colours: str) -> Palette:
    return banded(np.concatenate([-steps[::-1], steps]), colours)


def even_levels(lowest: float, highest: float) -> np.ndarray:
    return np.array(MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(lowest, highest))[1:-1]


def banded(levels: np.ndarray, colours: str) -> Palette:
    shades = colormaps[colours](np.linspace(0.04, 0.96, len(levels) + 1))
    return Palette(levels, [to_hex(shade) for shade in shades], range(len(levels)))


def _of_categories(scale: Scale, bottoms: Sequence[float], look: Look) -> Palette:
    levels: list[float] = []
    colours, ticks, names = [], [], {}
    tints = _ASSIST_SHADES if look.assist else _SHADES
    for position, (bottom, category) in enumerate(zip(bottoms, scale.categories, strict=False)):
        last = position == len(bottoms) - 1
        shades = (1, 1) if last else tints[min(position, len(tints) - 1)]
        top = 2 * bottom if last else bottoms[position + 1]
        ticks.append(len(levels) - 1)
        levels += list(np.linspace(bottom, top, len(shades), endpoint=False))
        full = np.array(to_rgb(category_colour(category, look)))
        colours += [to_hex(1 - shade * (1 - full)) for shade in shades]
        names[category.name] = len(shades)
    return Palette(np.round(levels[1:], 4), colours, ticks[1:], names)


def _percentiles(arrays: Sequence[np.ndarray], levels: Sequence[float]) -> np.ndarray:
    # An odd step, so that the sample does not follow a grid's columns.
    some = np.concatenate([each.ravel()[:: each.size // 50_000 | 1] for each in arrays])
    some = some[np.isfinite(some)]
    return np.percentile(some if len(some) else [0], levels)
