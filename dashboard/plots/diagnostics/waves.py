"""Wavelet power: through time, and its mean by period."""

from collections.abc import Mapping
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSHover, HoverTool
from markupsafe import Markup
from matplotlib.colors import to_hex, to_rgba_array

from trueplume.dashboard.plots import palette, scores, tables
from trueplume.dashboard.plots.look import Look, chart
from trueplume.engine.diagnostics.warping import WEEK
from trueplume.engine.diagnostics.wavelets import VOICES, Spectrum
from trueplume.engine.schema.layout import HOUR

PERCENT = palette.banded(np.array([1, 2, 5, 10, 20, 50, 100.0]), "viridis")  # of the variance
COLUMNS = 1100  # about a screen's pixels
_FADE = 0.7
_PERIODS = {6: "6 h", 24: "1 day", 72: "3 days", WEEK: "1 week", 720: "30 days"}
_MORE_PERIODS = {12: "12 h", 2 * WEEK: "2 weeks"}  # where there is room
_AS_PERIOD = """
    const hours = 2 ** value
    return hours < 48 ? `${hours.toFixed(0)} h` : `${(hours / 24).toFixed(1)} days`
"""


def power_legend() -> Markup:
    return tables.legend(PERCENT, "Power (% of variance)")


def aligned(start: np.datetime64, end: np.datetime64) -> dict[str, Any]:
    """Options for charts that stand above one another on one time axis."""
    borders = {"plot.min_border_left": 64, "plot.min_border_right": 14, "plot.min_border_top": 4}
    return {"xlim": (start, end), "xlabel": "", "backend_opts": borders}


def scalogram(
    waves: Spectrum, times: np.ndarray, variance: float, look: Look, unit: str
) -> hv.Overlay:
    """Greyed within a cone of influence, and blank in a gap."""
    width = -(-len(times) // COLUMNS)
    present = _summed(~np.isnan(waves.power), width)
    power = _summed(np.nan_to_num(waves.power), width) / np.where(present, present, np.nan)
    doubtful = 2 * _summed(waves.trusted, width) < present
    count = len(PERCENT.colours)
    shade = np.searchsorted(PERCENT.levels, 100 * power / variance) + count * doubtful
    haze = to_rgba_array([look.rule, look.muted]).mean(axis=0)
    greyed = list(map(to_hex, _FADE * haze + (1 - _FADE) * to_rgba_array(PERCENT.colours)))

    rows, half = np.log2(waves.periods), 0.5 / VOICES
    end = times[0] + power.shape[1] * width * (times[1] - times[0])
    layers = np.dstack([np.where(present, shade, np.nan), power]).astype(np.float32)[::-1]
    hover = HoverTool(
        tooltips=[("", "$x{%F}"), ("Period", "$y{custom}"), ("Power", f"@power{{0,0.0}} {unit}")],
        formatters={"$x": "datetime", "$y": CustomJSHover(code=_AS_PERIOD)},
    )
    bottom, top = rows[0] - half, rows[-1] + half
    image = hv.Image(layers, vdims=["shade", "power"], bounds=(times[0], bottom, end, top)).opts(
        cmap=PERCENT.colours + greyed, clim=(-0.5, 2 * count - 0.5), tools=[hover]
    )
    ticks = [(np.log2(hours), name) for hours, name in _PERIODS.items()]
    options: scores.Axis = {"yticks": ticks, "ylim": (bottom, top), "ylabel": "", "xaxis": None}
    return chart([image], look, show_grid=False, **aligned(times[0], times[-1]) | options)


def weekly_skill(
    table: pd.DataFrame, times: np.ndarray, colours: Mapping[str, str], look: Look
) -> hv.Overlay:
    """`table` is by each week's start, and is drawn at its middle."""
    middles = table.set_axis(table.index + WEEK // 2 * HOUR)
    low = np.floor(np.nanmin(table.to_numpy(), initial=0.8) * 5) / 5
    scale = {"ylim": scores.padded(np.array([low, 1])), "yticks": [low, (low + 1) / 2, 1]}
    options: scores.Axis = aligned(times[0], times[-1]) | scale
    return scores.lines(middles, colours, look, dates=12, ylabel="Agreement", **options)


def mean_power(
    spectra: Mapping[str, Spectrum], colours: Mapping[str, str], look: Look, heading: str
) -> hv.Overlay:
    table = pd.DataFrame({k: pd.Series(v.mean, v.periods.round(1)) for k, v in spectra.items()})
    table = table.where(table > 0).loc[: table.last_valid_index()]
    values = table.to_numpy()
    low, high = max(np.nanmin(values), np.nanmax(values) / 1e4) / 1.3, np.nanmax(values) * 1.3
    decades = 10 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    return scores.lines(
        table,
        colours,
        look,
        logx=True,
        logy=True,
        xticks=sorted((_PERIODS | _MORE_PERIODS).items()),
        yticks=np.outer(decades, [1, 2, 5]).ravel().tolist(),
        xlabel="Period",
        ylabel=heading,
        yformatter="%g",
        ylim=(low, high),
    )


def _summed(table: np.ndarray, width: int) -> np.ndarray:
    return np.add.reduceat(table, np.arange(0, table.shape[1], width), axis=1, dtype=np.float32)
