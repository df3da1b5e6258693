"""Dots for months, weeks, stations and single cases."""

from collections.abc import Mapping
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import HoverTool

from trueplume.dashboard.plots import palette, scores
from trueplume.dashboard.plots.look import Look, chart
from trueplume.dashboard.plots.palette import Palette
from trueplume.engine.schema.variables import Variable

MOST_CASES = 3000


def named(
    x: pd.Series, y: pd.Series, names: pd.Series, look: Look, chosen: object = None, **axes: Any
) -> hv.Overlay:
    """A dot for each name, with a ring round the one whose index is `chosen`."""
    table = pd.DataFrame({"x": x, "y": y, "name": names}).dropna()
    tips = [("", "@name"), (axes["xlabel"], "@x{0,0.00}"), (axes["ylabel"], "@y{0.00}")]
    size = float(np.clip(70 / np.sqrt(len(table)), 4, 8))
    dots = hv.Points(table.reset_index(drop=True), ["x", "y"], "name").opts(
        color=look.corrected, size=size, alpha=0.65, tools=[HoverTool(tooltips=tips, limit=1)]
    )
    ring = hv.Points(table.loc[table.index == chosen, ["x", "y"]].to_numpy()).opts(
        size=size + 9, fill_alpha=0, line_color=look.ink, line_width=2
    )
    return chart([dots, ring], look, **_limits(table["x"], table["y"]) | axes)


def errors(
    error: pd.Series,
    predictor: np.ndarray,
    biases: pd.DataFrame,
    colours: Mapping[str, str],
    look: Look,
    **axes: Any,
) -> hv.Overlay:
    """Single errors behind the mean in each class of the predictor."""
    x, y = _some(predictor, error.to_numpy())
    layers = [hv.Points((x, y)).opts(color=look.muted, size=3, alpha=_opacity(x), line_color=None)]
    layers.append(hv.HLines([0]).opts(color=look.ink, line_width=1))
    for name, colour in colours.items():
        curve = hv.Curve((biases.index.to_numpy(), biases[name].to_numpy()), label=name)
        layers.append(curve.opts(color=colour, line_width=2.5))
    shown = np.append(np.percentile(y, (1, 99)), biases[list(colours)].to_numpy())
    return chart(layers, look, **_limits(x, shown) | axes)


def shades(variable: Variable, values: np.ndarray) -> Palette:
    if variable.circular:
        return palette.banded(np.arange(45.0, 360, 45), variable.colours)
    levels = palette.even_levels(*np.nanpercentile(values, (2, 98)))
    return palette.banded(levels[:: len(levels) // 7 + 1], "viridis")


def coloured(
    series: pd.DataFrame, predictor: np.ndarray, colours: Palette, look: Look, **axes: Any
) -> hv.Overlay:
    """The corrected forecast against the observations."""
    x, y, by = _some(series["observed"].to_numpy(), series["corrected"].to_numpy(), predictor)
    dots = hv.Points((x, y, colours.colour(by)), vdims="shade").opts(
        fill_color="shade", size=4.5, alpha=0.75, line_color=look.muted, line_width=0.4
    )
    ends = scores.padded(np.append(x, y))
    perfect = hv.Curve((ends, ends)).opts(color=look.ink, line_width=1)
    return chart([dots, perfect], look, show_legend=False, xlim=ends, ylim=ends, **axes)


def _some(*columns: np.ndarray) -> np.ndarray:
    """Of the complete cases. They are drawn at random, since a stride could follow the day."""
    table = np.array(columns, np.float32)
    table = table[:, ~np.isnan(table).any(axis=0)]
    return np.random.default_rng(0).permutation(table, axis=1)[:, :MOST_CASES]


def _opacity(values: np.ndarray) -> float:
    return float(np.clip(12 / np.sqrt(len(values)), 0.2, 0.7))


def _limits(x: np.ndarray | pd.Series, y: np.ndarray | pd.Series) -> dict[str, Any]:
    return {
        "xlim": scores.padded(np.asarray(x, float)),
        "ylim": scores.padded(np.asarray(y, float)),
    }
