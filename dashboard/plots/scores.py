"""Charts of scores. Tables have a column per series, on an index that becomes an axis."""

from collections.abc import Collection, Mapping
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import HoverTool

from trueplume.dashboard.plots.look import Look, chart
from trueplume.dashboard.plots.timeline import FEWEST_DAYS, time_ticks
from trueplume.engine.schema.layout import DAY

MOST_DOTS = 40  # a longer curve is clearer without them
MOST_MONTH_LABELS = 5
Axis = dict[str, Any]
HOURS: Axis = {"xlabel": "Local standard hour", "xticks": list(range(0, 24, 3)), "xlim": (-1, 24)}
LEADS: Axis = {"xlabel": "Lead (h)"}
DATES: Axis = {"xlabel": ""}
_BINS = 70
_DOT = ["y", "series", "seen"]


def lines(
    table: pd.DataFrame,
    colours: Mapping[str, str],
    look: Look,
    *,
    level: float | None = None,
    dashed: Collection[str] = (),
    **options: Any,
) -> hv.Overlay:
    """With a rule at `level`, such as a score's best value."""
    x, dated = table.index.to_numpy(), isinstance(table.index, pd.DatetimeIndex)
    layers = [] if level is None else [hv.HLines([level]).opts(color=look.muted, line_width=1)]
    tips = [("", "@series"), (options.get("xlabel", ""), "@x{%F}" if dated else "@x")]
    for name, colour in colours.items():
        y, few = table[name].to_numpy(float), len(x) <= MOST_DOTS
        dash = "dashed" if name in dashed else "solid"
        curve = hv.Curve((x, y), label=name)
        curve.opts(color=colour, line_width=2 if few else 1.3, line_dash=dash)
        hover = HoverTool(
            tooltips=[*tips, (options.get("ylabel", ""), "@y{0.00}")],
            formatters={"@x": "datetime"},
            limit=1,
        )
        alone = np.isnan(np.r_[np.nan, y[:-1]]) & np.isnan(np.r_[y[1:], np.nan])
        dots = hv.Scatter((x, y, np.full(len(x), name), (few | alone) * 1.0), "x", _DOT)
        layers += [curve, dots.opts(color=colour, size=4.5, alpha="seen", tools=[hover])]
    values = np.append(table[list(colours)].to_numpy(float), [] if level is None else [level])
    usual: dict[str, Any] = {"ylim": padded(values), "padding": 0.03}
    if dated and len(x):
        spare = max((FEWEST_DAYS * DAY - np.ptp(x)) / 2, np.ptp(x) * usual["padding"])
        usual |= {"xformatter": time_ticks(), "xlim": (x.min() - spare, x.max() + spare)}
    return chart(layers, look, **usual | options)


def months(
    table: pd.DataFrame, colours: Mapping[str, str], look: Look, **options: Any
) -> hv.Overlay:
    """With a label for each of a few months, where a time axis would count days."""
    first, last = table.index[[0, -1]] + pd.to_timedelta([-15, 15], "D")
    ticks = table.index[:: -(-len(table) // MOST_MONTH_LABELS)].as_unit("ms").asi8.tolist()
    options |= {"xticks": ticks, "xlim": (first, last), "xformatter": time_ticks("%b %Y")}
    return lines(table, colours, look, **DATES | options)


def ranked(
    table: pd.DataFrame, colours: Mapping[str, str], look: Look, **options: Any
) -> hv.Overlay:
    """A row of dots for each name on the index."""
    rows, names = -np.arange(len(table)), table.index.to_numpy(str)
    layers = []
    for name, colour in colours.items():
        hover = HoverTool(tooltips=[("", "@series"), ("@row", "@x{0.00}")], limit=1)
        columns = (table[name].to_numpy(float), rows, names, np.full(len(rows), name))
        dots = hv.Points(columns, vdims=["row", "series"], label=name)
        layers.append(dots.opts(color=colour, size=9, alpha=0.85, tools=[hover]))
    ticks = list(zip(rows.tolist(), names.tolist(), strict=True))
    limits: dict[str, Any] = {"xlim": padded(table.to_numpy(float)), "ylim": (0.4 - len(rows), 0.6)}
    return chart(layers, look, yticks=ticks, ylabel="", **limits | options)


def histogram(shares: np.ndarray, kind: str, colour: str, look: Look) -> hv.Overlay:
    """Of ranks or of the PIT, with a rule where every bar should end."""
    bins, percent = len(shares), 100 * shares
    edges = np.arange(bins + 1) + 0.5 if kind == "rank" else np.linspace(0, 100, bins + 1)
    hover = HoverTool(tooltips=[("Cases", "@top{0.0}%")])
    layers = [
        hv.Histogram((edges, percent)).opts(color=colour, line_color=look.paper, tools=[hover]),
        hv.HLines([100 / bins]).opts(color=look.ink, line_width=1, line_dash="dashed"),
    ]
    xlabel = "Rank of the observation" if kind == "rank" else "Percentile of the observation"
    top = max(1.08 * percent.max(), 200 / bins)
    limits: dict[str, Any] = {"xlim": (edges[0], edges[-1]), "ylim": (0, top)}
    return chart(layers, look, xlabel=xlabel, ylabel="Cases (%)", **limits)


def reliability(bins: pd.DataFrame, colours: Mapping[str, str], look: Look) -> hv.Overlay:
    """Of `Tally.diagrams`. A dot grows with its cases."""
    layers = [hv.Curve(([0, 100], [0, 100])).opts(color=look.muted, line_width=1)]
    tips = [("", "@method"), ("Forecast", "@x{0}%"), ("Happened", "@y{0}%"), ("Cases", "@count")]
    for name, rows in bins.groupby("method", sort=False):
        rows = rows.assign(x=100 * rows["forecast"], y=100 * rows["observed"])
        rows["size"] = 3 + 2 * np.log10(rows["count"])
        dots = hv.Scatter(rows, "x", ["y", "size", "count", "method"])
        layers += [
            hv.Curve(rows, "x", "y", label=name).opts(color=colours[name], line_width=1.8),
            dots.opts(color=colours[name], size="size", tools=[HoverTool(tooltips=tips, limit=1)]),
        ]
    labels: dict[str, Any] = {"xlabel": "Forecast chance (%)", "ylabel": "It happened (%)"}
    return chart(layers, look, xlim=(-3, 103), ylim=(-4, 104), show_legend=False, **labels)


def density(forecast: np.ndarray, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges and the (forecast, observed) counts of a scatter with too many cases for dots."""
    there = ~np.isnan(observed)
    low, high = np.percentile(observed[there][:: there.sum() // 200_000 | 1], (0.05, 99.9))
    edges = np.linspace(low - 0.05 * (high - low), high + 0.1 * (high - low) + 1e-3, _BINS + 1)
    row, column = (
        np.floor((values[there] - edges[0]) / (edges[1] - edges[0])).astype(np.int32)
        for values in (forecast, observed)
    )
    inside = (np.minimum(row, column) >= 0) & (np.maximum(row, column) < _BINS)
    counts = np.bincount((row * _BINS + column)[inside], minlength=_BINS**2)
    return edges, counts.reshape(_BINS, _BINS)


def scatter(
    edges: np.ndarray, counts: np.ndarray, colour: str, look: Look, **options: Any
) -> hv.Overlay:
    centres, ends = (edges[1:] + edges[:-1]) / 2, (edges[0], edges[-1])
    shades = [
        f"{colour}{opacity:02x}" for opacity in (25 + 230 * np.linspace(0, 1, 24) ** 2).astype(int)
    ]
    tips = [("Observed", "$x{0.0}"), ("Forecast", "$y{0.0}"), ("Cases", "@image{0,0}")]
    cases = hv.Image((centres, centres, np.where(counts, counts, np.nan)), rtol=0.01).opts(
        cmap=shades, cnorm="log", clim=(1, max(counts.max(), 2)), tools=[HoverTool(tooltips=tips)]
    )
    perfect = hv.Curve((ends, ends)).opts(color=look.ink, line_width=1)
    return chart([cases, perfect], look, xlim=ends, ylim=ends, **options)


def padded(values: np.ndarray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    margin = (high - low) * 0.07 or 0.5
    return low - margin, high + margin
